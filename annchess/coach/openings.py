"""Naming a game's opening. Names are found by position, so the order of moves does not matter."""

import functools

import chess
import numpy as np

from annchess.advisor.named_openings import NamedOpening, all_openings
from annchess.games.pgn import load_games
from annchess.kernel.convert import START, Line, line_of, position_of
from annchess.kernel.position import QUIET_PLIES_COLUMN, white_to_move

_NAMED_PLIES = 40
"""No named line is longer."""


def position_keys(rows: np.ndarray) -> list[bytes]:
    """Return a key for each of n kernel rows, which is equal for equal positions whatever their counters."""
    keys = np.column_stack([rows[:, :QUIET_PLIES_COLUMN], white_to_move(rows)])
    return keys.view(f"V{keys.itemsize * keys.shape[1]}").ravel().tolist()


def position_key(board: chess.Board) -> bytes:
    """Return the `position_keys` key of a board's position."""
    return position_keys(position_of(board)[None])[0]


def numbered(board: chess.Board, move: chess.Move) -> str:
    """Return a move in SAN with its number, such as `3... Nf6`."""
    return board.variation_san([move])


@functools.cache
def _openings_by_position() -> dict[bytes, NamedOpening]:
    """Return the named openings by the `position_keys` of the positions that their moves reach."""
    openings = all_openings()
    games = load_games("".join(f'[Result "*"]\n\n{opening.pgn} *\n\n' for opening in openings).encode())
    ends = np.array([games.line(game).history[-1] for game in range(len(games))])
    return dict(zip(position_keys(ends), openings, strict=True))


def _last_named(line: Line) -> NamedOpening | None:
    """Return the opening of a line's last named position. It is None for a line from a set-up position."""
    if (line.history[0] != START).any():
        return None
    openings = _openings_by_position()
    latest_first = position_keys(line.history[_NAMED_PLIES::-1])
    return next((openings[key] for key in latest_first if key in openings), None)


def opening_at(board: chess.Board) -> NamedOpening | None:
    """Return the opening of the last named position that a board's moves pass through, if there is one."""
    return _last_named(line_of(board))


def name_at(board: chess.Board) -> str:
    """Return the whole name of the `opening_at` a board, or an empty string if it has none."""
    opening = opening_at(board)
    return opening.name if opening else ""


def is_named(board: chess.Board) -> bool:
    """Return whether the board's very position has a name."""
    return position_key(board) in _openings_by_position()


def opening_of(line: Line) -> str | None:
    """Return the family of a game's opening, such as `Sicilian Defense`, or None for a set-up position."""
    opening = _last_named(line)
    return opening.family if opening else None
