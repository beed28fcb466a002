"""What the searches need to do with a game's line."""

import chess
import numpy as np

from annchess.errors import MoveError, PositionError
from annchess.kernel.convert import Line, encode
from annchess.kernel.moves import children, legal_moves
from annchess.players.base import Limit


def turn_of(line: Line) -> chess.Color:
    return not line.trail[-1, -1] & 1


def extended(line: Line, move: int) -> Line:
    """The line after one more kernel move."""
    moves = np.array([move], np.uint16)
    return Line(
        np.concatenate([line.trail, children(line.trail[-1], moves)]), np.concatenate([line.moves, moves])
    )


def root_moves(line: Line, limit: Limit) -> np.ndarray:
    """uint16[k], k > 0: the legal moves that the limit allows."""
    moves = legal_moves(line.trail[-1])
    if not len(moves):
        raise PositionError("The game is over: there is no legal move to choose.")
    if limit.root_moves:
        moves = moves[np.isin(moves, [encode(move, turn_of(line)) for move in limit.root_moves])]
        if not len(moves):
            raise MoveError(f"None of the moves to search is legal: {' '.join(map(str, limit.root_moves))}.")
    return moves
