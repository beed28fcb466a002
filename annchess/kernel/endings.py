"""How a game ends by rule."""

import numpy as np

from annchess.kernel.bits import LIGHT_SQUARES, count
from annchess.kernel.jit import inline, jit
from annchess.kernel.moves import MAX_MOVES, generate
from annchess.kernel.position import Position, checkers, key, load

ONGOING, MATED, DRAWN = range(3)


@inline
def insufficient_material(position: Position) -> bool:
    if position.pawns | position.rooks | position.queens:
        return False
    if position.knights:
        return count(position.knights | position.bishops) == 1
    return not (position.bishops & LIGHT_SQUARES and position.bishops & ~LIGHT_SQUARES)


@jit
def repetitions(position: Position, earlier: np.ndarray) -> int:
    """How often a position stood in `earlier`, the rows of the positions that led up to it."""
    wanted, found = key(position), 0
    for back in range(4, min(position.quiet_plies, len(earlier)) + 1, 2):
        found += key(load(earlier[len(earlier) - back])) == wanted
    return found


@jit
def ending(position: Position, earlier: np.ndarray, scratch: np.ndarray) -> int:
    """MATED, DRAWN (stalemate, material, fifty moves, threefold repetition) or ONGOING.

    `earlier` is as for `repetitions`, and `scratch` is uint16[MAX_MOVES].
    """
    if generate(position, scratch) == 0:
        return MATED if checkers(position) else DRAWN
    if position.quiet_plies >= 100 or insufficient_material(position) or repetitions(position, earlier) >= 2:
        return DRAWN
    return ONGOING


@jit
def ending_of_history(history: np.ndarray) -> int:
    """The `ending` of the last position in int64[n, FIELDS]."""
    return ending(load(history[-1]), history[:-1], np.empty(MAX_MOVES, np.uint16))
