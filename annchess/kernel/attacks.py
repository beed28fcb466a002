"""Which squares a piece attacks. "Our" pawns always move up the board."""

from collections.abc import Sequence

import numpy as np

from annchess.kernel.bits import FILE_A, FILE_H, bit, flip, minus, shr, signed, widen
from annchess.kernel.jit import inline

Steps = Sequence[tuple[int, int]]

KNIGHT_STEPS: Steps = [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)]
QUEEN_STEPS: Steps = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]


def reach(square: int, steps: Steps, distance: int = 7, blockers: int = 0) -> int:
    """The squares reached by repeating each (file, rank) step. For building tables only."""
    board = 0
    for file_step, rank_step in steps:
        for n in range(1, distance + 1):
            file, rank = square % 8 + n * file_step, square // 8 + n * rank_step
            if not (0 <= file < 8 and 0 <= rank < 8):
                break
            board |= 1 << (8 * rank + file)
            if blockers >> (8 * rank + file) & 1:
                break
    return board


def _table(steps: Steps, distance: int = 7) -> np.ndarray:
    return np.array([signed(reach(square, steps, distance)) for square in range(64)], np.int64)


_KNIGHT = _table(KNIGHT_STEPS, 1)
_KING = _table(QUEEN_STEPS, 1)
_FILE = _table([(0, 1), (0, -1)])
_DIAGONAL = _table([(1, 1), (-1, -1)])
_ANTIDIAGONAL = _table([(1, -1), (-1, 1)])
_FIRST_RANK = np.array(
    [reach(file, [(1, 0), (-1, 0)], blockers=inner << 1) for inner in range(64) for file in range(8)],
    np.uint8,
)


@inline
def knight_attacks(square: int) -> int:
    return _KNIGHT[square & 63]


@inline
def king_attacks(square: int) -> int:
    return _KING[square & 63]


@inline
def our_pawn_attacks(pawns: int) -> int:
    return ((pawns & ~FILE_A) << 7) | ((pawns & ~FILE_H) << 9)


@inline
def their_pawn_attacks(pawns: int) -> int:
    return shr(pawns & ~FILE_H, 7) | shr(pawns & ~FILE_A, 9)


@inline
def _along(line: int, square: int, occupied: int) -> int:
    # Hyperbola quintessence: magic tables are too large for numba to cache as constants.
    blockers = occupied & line
    return (minus(blockers, bit(square)) ^ flip(minus(flip(blockers), bit(square ^ 56)))) & line


@inline
def bishop_attacks(square: int, occupied: int) -> int:
    square &= 63
    return _along(_DIAGONAL[square], square, occupied) | _along(_ANTIDIAGONAL[square], square, occupied)


@inline
def rook_attacks(square: int, occupied: int) -> int:
    square &= 63
    rank_start = square & 56
    inner = shr(occupied, rank_start + 1) & 63
    return _along(_FILE[square], square, occupied) | (
        widen(_FIRST_RANK[8 * inner + (square & 7)]) << rank_start
    )


@inline
def between(first: int, second: int) -> int:
    """The squares strictly between two squares on one line, or none if they share no line."""
    ends = bit(first) | bit(second)
    if rook_attacks(first, ends) & ends:
        return rook_attacks(first, ends) & rook_attacks(second, ends)
    if bishop_attacks(first, ends) & ends:
        return bishop_attacks(first, ends) & bishop_attacks(second, ends)
    return 0
