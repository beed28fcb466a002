"""A person's puzzles, as PGN and as Lichess's CSV."""

import csv
import io
from dataclasses import dataclass

import chess
import chess.pgn

from annchess.coach.puzzles import decks
from annchess.coach.puzzles.cards import Card
from annchess.coach.topics import TOPICS
from annchess.games.pgn.export import pgn_text
from annchess.models.identity import PersonId

_LICHESS_GOALS = {"mate": "mate", "advantage": "advantage", "defence": "defensiveMove"}


def _lichess_themes(card: Card) -> str:
    """Return a card's goal, if it has one, and its motifs as Lichess lists them, with spaces between."""
    goal = _LICHESS_GOALS.get(card.theme.partition(",")[0])
    motifs = [theme for theme in card.themes if theme not in TOPICS]
    return " ".join(dict.fromkeys([goal, *motifs] if goal else motifs))


def _record(card: Card) -> chess.pgn.Game:
    """Return a card as a game. The solution is the main line, with the other right moves as variations.

    The last variation is the move that was played, unless the position has the opponent to move.
    """
    game = chess.pgn.Game.from_board(chess.Board(card.fen))
    game.headers.update({name: card.tags[name] for name in ("Date", "White", "Black") if name in card.tags})
    game.headers.update(Event=f"Puzzle {card.id}", Site=card.url or "?", Result="*")
    game.headers.update(PuzzleRating=str(card.rating or "?"), Themes=_lichess_themes(card))
    end = game.add_line(card.solution)
    for move in card.accepted:
        if move != card.solution[0]:
            game.add_variation(move).comments = ["Also right."]
    if card.is_for_opponent:
        game.comments = ["Punish the last move." if card.last_move else "Play what is threatened."]
        end.comments = [card.text]
    elif card.played:
        played = game.add_variation(
            card.played, nags=[chess.pgn.NAG_BLUNDER if card.kind == "puzzle" else chess.pgn.NAG_MISTAKE]
        )
        played.comments = [f"As played. {card.text}"]
    return game


@dataclass(frozen=True)
class PuzzleSet:
    """The cards from one person's games."""

    name: str
    person: PersonId
    """Whose they are: the site and name of most of the games. A namesake on another site is someone else."""
    games: int
    """How many were searched."""
    puzzles: tuple[Card, ...]
    """Those of the newest games first, or with drills the most worth learning. Any of Lichess's come last."""
    calibrated: bool = True
    """Whether the model has constants that fit the puzzles' ratings to Lichess's."""
    incomplete: tuple[str, ...] = ()
    """A sentence for each way in which an account's games are missing or stale."""
    playouts: tuple[Card, ...] = ()
    """Positions to play out, which no file holds."""

    def add_to_deck(self) -> decks.Deck:
        """Add the cards to the person's deck, which is begun if need be, and return it."""
        return decks.load(decks.add(self.person, [*self.puzzles, *self.playouts], self.incomplete))

    def pgn(self) -> str:
        """Return a game for each puzzle, with the solution as its main line and the move played beside it."""
        return "".join(pgn_text(_record(puzzle)) for puzzle in self.puzzles)

    def csv(self) -> str:
        """Return the puzzles in Lichess's columns, where each starts a move early, with the opponent's.

        If any has several right first moves, a last column lists those of each. A card that begins with a
        pass has no such move, and is left out.
        """
        has_choices = any(len(card.accepted) > 1 for card in self.puzzles)
        columns = ["PuzzleId", "FEN", "Moves", "Rating", "Themes", "GameUrl"]
        text = io.StringIO()
        rows = csv.DictWriter(text, [*columns, "Accepted"] if has_choices else columns, extrasaction="ignore")
        rows.writeheader()
        for card in self.puzzles:
            if not card.last_move:
                continue
            earlier = card.board()
            moves = (earlier.pop(), *card.solution)
            rows.writerow(
                {
                    "PuzzleId": card.id,
                    "FEN": earlier.fen(),
                    "Moves": " ".join(map(str, moves)),
                    "Rating": card.rating,
                    "Themes": _lichess_themes(card),
                    "GameUrl": card.url,
                    "Accepted": " ".join(map(str, card.accepted)),
                }
            )
        return text.getvalue()
