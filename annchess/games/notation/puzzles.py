"""Lichess's puzzle CSV, also after a spreadsheet has saved it."""

import csv
import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import chess

from annchess.games.notation.epd import EpdRecord, epd_records
from annchess.games.notation.moves import parse_moves
from annchess.games.sources.records import FilePath, Lines, numbered_lines, usable_records
from annchess.kernel.fen import parse_fen
from annchess.support.errors import MoveError
from annchess.support.text import plain

_LICHESS_COLUMNS = ("id", "fen", "moves", "rating", "ratingdeviation", "popularity", "nbplays", "themes")
_DELIMITERS = ",;\t|"
_LONGEST_ROW = 1 << 16
_PIECES = re.compile(r"(\w+/){7}\w+(\s[^,;|]*)?")
_PUZZLE_ROW = re.compile(r'(?i)/\w+ [wb] [\w -]*"?[,;\t|][ "]*([a-h][1-8]){2}\w? ([a-h][1-8]){2}')


@dataclass(frozen=True)
class Puzzle:
    """One row of Lichess's puzzle CSV."""

    id: str
    board: chess.Board
    """The position before the opponent's move."""
    moves: tuple[chess.Move, ...]
    """The opponent's move, and then the solution with the replies to it."""
    rating: int | None
    themes: tuple[str, ...]
    line: int


@dataclass(frozen=True)
class _Layout:
    """How the rows of a puzzle file are arranged, as one of its lines shows."""

    delimiter: str
    columns: list[str]
    from_header: bool
    """The line named the columns, and was not a puzzle itself."""


def _layout(line: str) -> _Layout | None:
    """Return the layout that a header or a row with a FEN shows, or None for any other line."""
    for delimiter in _DELIMITERS:
        cells = next(csv.reader([line[:_LONGEST_ROW]], delimiter=delimiter, skipinitialspace=True))
        names = [re.sub(r"[\W_]|^puzzle", "", cell.lower().strip()) for cell in cells]
        if "fen" in names and "moves" in names:
            return _Layout(delimiter, names, from_header=True)
        for place, cell in enumerate(cells[:-1]):
            if _PIECES.fullmatch(cell.strip()):
                # Lichess's columns, with the id just before the FEN if there is room for it.
                columns = [*[""] * (place - 1), *_LICHESS_COLUMNS] if place else list(_LICHESS_COLUMNS[1:])
                return _Layout(delimiter, columns, from_header=False)
    return None


def _rating(cell: str) -> int | None:
    """Return the rating in a cell such as `1850`, `1,850` or `1850.0`, or None if it has none."""
    try:
        rating = float(re.sub(r"^(\d)[ ,.'](?=\d{3}\b)", r"\1", cell).replace(",", "."))
    except ValueError:
        return None
    return round(rating) if 0 < rating < 10_000 else None


class PuzzleRows:
    """Reads the lines of a puzzle file in order, and remembers the layout that they have shown."""

    def __init__(self, is_wanted: Callable[[int | None, Sequence[str]], bool] | None = None) -> None:
        """`is_wanted` picks rows by their rating and themes, before the slow reading of their moves."""
        self._is_wanted = is_wanted
        self._layout: _Layout | None = None

    def parse(self, number: int, line: str) -> Puzzle | None:
        """Read line `number`. Returns None unless it is a wanted row. Raises UsageError for a bad one."""
        line = "\t".join(map(plain, line.split("\t")))
        if not line.strip(f' "{_DELIMITERS}') or line.startswith("#"):
            return None
        shown = _layout(line) if not self._layout or "fen" in line.lower() else None
        if shown and shown.from_header:
            self._layout = shown
            return None
        self._layout = self._layout or shown
        if not self._layout:
            return None

        rows = csv.DictReader(
            [line[:_LONGEST_ROW]],
            self._layout.columns,
            restval="",
            delimiter=self._layout.delimiter,
            skipinitialspace=True,
        )
        row = next(rows)
        rating = _rating(row.get("rating", ""))
        themes = tuple(row.get("themes", "").split())
        if self._is_wanted and not self._is_wanted(rating, themes):
            return None
        board = parse_fen(row.get("fen", ""))
        moves = tuple(parse_moves(board, row.get("moves", "")))
        if len(moves) < 2:
            raise MoveError("A puzzle needs the opponent's move and at least one move of its solution.")
        return Puzzle(
            id=row.get("id", "").strip() or str(number),
            board=board,
            moves=moves,
            rating=rating,
            themes=themes,
            line=number,
        )


def _puzzles(path: FilePath, lines: Lines, limit: int | None) -> list[Puzzle]:
    """Return the first `limit` puzzles in the numbered lines of the file `path`, as `read_puzzles` does."""
    needs = "Each row needs the columns FEN and Moves."
    return usable_records(path, lines, PuzzleRows().parse, "puzzle", needs, limit)


def _is_puzzle_line(line: str) -> bool:
    """Return whether a line is the header or a row of puzzle CSV, and so is not EPD."""
    layout = _layout(line)
    return bool(_PUZZLE_ROW.search(line)) or (layout is not None and layout.from_header)


def read_puzzles(path: FilePath, limit: int | None = None) -> list[Puzzle]:
    """The first `limit` puzzles. Warns of lines that it leaves out; raises InputError if none is usable."""
    return _puzzles(path, numbered_lines(path), limit)


def read_epd_or_puzzles(path: FilePath, limit: int | None = None) -> list[EpdRecord] | list[Puzzle]:
    """Return the first `limit` positions or puzzles, whichever the file holds. It may be a pipe."""
    lines = numbered_lines(path)
    head = list(itertools.islice(lines, 50))
    all_lines = itertools.chain(head, lines)
    if any(_is_puzzle_line(line) for _, line in head):
        return _puzzles(path, all_lines, limit)
    return epd_records(path, all_lines, limit)
