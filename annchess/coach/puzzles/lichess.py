"""Topping up a drill from a file of Lichess's puzzles, which may have millions of rows."""

import heapq
import itertools
from collections.abc import Collection, Sequence

from annchess.coach.puzzles.cards import Card, position_of
from annchess.coach.topics import TOPICS
from annchess.games.notation.puzzles import Puzzle, PuzzleRows
from annchess.games.sources.records import FilePath, numbered_lines, usable_records
from annchess.review.judging import played_out

TOP_UP = 20
"""How many puzzles are taken."""
_NEAR_ENOUGH = 150
"""The reading stops once all the puzzles taken are within so many points of the rating."""
_PLENTIFUL_RATINGS = (600, 2600)
"""Beyond these, a search for near puzzles could run through the whole of Lichess's file."""


def _lichess_themes(theme: str) -> set[str]:
    """Return the themes of the Lichess puzzles that train a topic or a motif, in lower case."""
    return {name.lower() for name in (TOPICS[theme].lichess_themes if theme in TOPICS else [theme])}


def _card(puzzle: Puzzle, themes: Sequence[str]) -> Card:
    """Return the card for a puzzle, with those of the `themes` that it trains before its own."""
    board = played_out(puzzle.board, puzzle.moves[:1])
    solution = puzzle.moves[1 : len(puzzle.moves) // 2 * 2]  # It has to end with a move of the solver's.
    mates = [move for move in board.legal_moves if played_out(board, [move]).is_checkmate()]
    own_themes = {name.lower() for name in puzzle.themes}
    trained = [theme for theme in themes if _lichess_themes(theme) & own_themes]
    motifs = [name for name in puzzle.themes if name.isalnum()]  # They may be written into a CSV cell.
    is_lichess_id = puzzle.id.isascii() and puzzle.id.isalnum() and len(puzzle.id) == 5
    return Card(
        kind="lichess",
        **position_of(board),
        solution=solution,
        accepted=tuple(dict.fromkeys([solution[0], *mates])),
        rating=puzzle.rating,
        themes=tuple(dict.fromkeys([*trained, *motifs])),
        url=f"https://lichess.org/training/{puzzle.id}" if is_lichess_id else None,
    )


class _Nearest:
    """Keeps the TOP_UP puzzles of some themes that are nearest to a rating, among the lines it is fed."""

    def __init__(self, themes: Sequence[str], rating: int, known: Collection[str]) -> None:
        self._themes = themes
        self._wanted = set().union(*map(_lichess_themes, themes))
        self._rating = rating
        self._seen = set(known)
        self._rows = PuzzleRows(self._would_keep)
        self._kept: list[tuple[int, int, Card]] = []
        """A heap with the puzzle to drop first on top: each under its negated distance and order."""
        self._order = itertools.count()

    def _distance(self, rating: int | None) -> int:
        """Return how far a puzzle's rating is from the one wanted. An unrated one will just do."""
        return abs(rating - self._rating) if rating else _NEAR_ENOUGH

    def _would_keep(self, rating: int | None, themes: Sequence[str]) -> bool:
        if self._wanted.isdisjoint(map(str.lower, themes)):
            return False
        return len(self._kept) < TOP_UP or self._distance(rating) < -self._kept[0][0]

    def wants_more(self, _line: object) -> bool:
        return len(self._kept) < TOP_UP or -self._kept[0][0] > _NEAR_ENOUGH

    def feed(self, number: int, line: str) -> Card | None:
        """Read a line, and return its card if it is among the nearest so far. A bad one raises UsageError."""
        # Most lines can be passed over without being split. A header has no FEN, and so no slash.
        text = line.lower()
        if "/" in text and not any(theme in text for theme in self._wanted):
            return None
        puzzle = self._rows.parse(number, line)
        if puzzle is None:
            return None
        card = _card(puzzle, self._themes)
        if card.id not in self._seen:
            self._seen.add(card.id)
            heapq.heappush(self._kept, (-self._distance(card.rating), -next(self._order), card))
            if len(self._kept) > TOP_UP:
                heapq.heappop(self._kept)
        return card

    def cards(self) -> list[Card]:
        """Return the puzzles kept, the easiest first."""
        return sorted((card for *_, card in sorted(self._kept)), key=lambda card: card.rating or 0)


def lichess_cards(path: FilePath, themes: Sequence[str], rating: int, known: Collection[str]) -> list[Card]:
    """Return up to TOP_UP of a file's puzzles that train any of the `themes`, near to a `rating`.

    Those whose ids are `known` are passed over. The file is read only as far as it takes. Raises InputError
    if it has no puzzle of those themes.
    """
    lowest, highest = _PLENTIFUL_RATINGS
    nearest = _Nearest(themes, min(max(rating, lowest), highest), known)
    lines = itertools.takewhile(nearest.wants_more, numbered_lines(path))
    noun = f"puzzle of the theme {' or '.join(themes)}"
    usable_records(path, lines, nearest.feed, noun, "Each row needs the columns FEN, Moves and Themes.", None)
    return nearest.cards()
