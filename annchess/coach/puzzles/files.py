"""A person's puzzles, as PGN and as Lichess's CSV."""

import csv
import io
from dataclasses import dataclass

import chess
import chess.pgn

from annchess.coach.puzzles.cards import Card
from annchess.games.pgn.export import pgn_text
from annchess.models.identity import PersonId

_LICHESS_GOALS = {"mate": "mate", "advantage": "advantage", "defence": "defensiveMove"}


def _lichess_themes(puzzle: Card) -> str:
    """Return the puzzle's goal and its motifs as Lichess lists them, with spaces between."""
    goal = _LICHESS_GOALS[puzzle.theme.partition(",")[0]]
    return " ".join(dict.fromkeys([goal, *puzzle.themes]))


def _record(puzzle: Card) -> chess.pgn.Game:
    """Return the puzzle as a game: the solution is the main line, and the move played a variation."""
    game = chess.pgn.Game.from_board(chess.Board(puzzle.fen))
    game.headers.update(
        {name: puzzle.tags[name] for name in ("Date", "White", "Black") if name in puzzle.tags}
    )
    game.headers.update(Event=f"Puzzle {puzzle.id}", Site=puzzle.url or "?", Result="*")
    game.headers.update(PuzzleRating=str(puzzle.rating), Themes=_lichess_themes(puzzle))
    game.add_line(puzzle.solution)
    if puzzle.played:
        played = game.add_variation(puzzle.played, nags=[chess.pgn.NAG_BLUNDER])
        played.comments = [f"As played. {puzzle.text}"]
    return game


@dataclass(frozen=True)
class PuzzleSet:
    """The puzzles from one person's games."""

    name: str
    person: PersonId
    """Whose they are: the site and name of most of the games. A namesake on another site is someone else."""
    games: int
    """How many were searched."""
    puzzles: tuple[Card, ...]
    """Those of the newest games first."""
    calibrated: bool = True
    """Whether the model has constants that fit the puzzles' ratings to Lichess's."""
    incomplete: tuple[str, ...] = ()
    """A sentence for each way in which an account's games are missing or stale."""

    def pgn(self) -> str:
        """Return a game for each puzzle, with the solution as its main line and the move played beside it."""
        return "".join(pgn_text(_record(puzzle)) for puzzle in self.puzzles)

    def csv(self) -> str:
        """Return the puzzles in Lichess's columns, where each starts a move early, with the opponent's."""
        text = io.StringIO()
        rows = csv.writer(text)
        rows.writerow(["PuzzleId", "FEN", "Moves", "Rating", "Themes", "GameUrl"])
        for puzzle in self.puzzles:
            moves = " ".join(move.uci() for move in (*puzzle.lead_in, *puzzle.solution))
            themes = _lichess_themes(puzzle)
            rows.writerow([puzzle.id, puzzle.earlier_fen, moves, puzzle.rating, themes, puzzle.url])
        return text.getvalue()
