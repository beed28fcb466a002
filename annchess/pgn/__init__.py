"""The one reader of games. docs/games.md says what it accepts."""

from annchess.pgn.annotated import read_annotated
from annchess.pgn.pieces import Piece, split_games
from annchess.pgn.problems import Batch, Problem, Report
from annchess.pgn.reader import load_games, read_games, read_piece
from annchess.pgn.selection import Selection
from annchess.pgn.sources import Sources, find_files, fingerprint

__all__ = [
    "Batch",
    "Piece",
    "Problem",
    "Report",
    "Selection",
    "Sources",
    "find_files",
    "fingerprint",
    "load_games",
    "read_annotated",
    "read_games",
    "read_piece",
    "split_games",
]
