"""How far a bare king is from mate: exact against a king and one piece, and an estimate against more.

The tables come from retrograde analysis with one bitboard for all 64 squares of the bare king. That takes
a few hundredths of a second, so they are never stored.
"""

import functools

import numpy as np

from annchess.kernel.attacks import king_attacks
from annchess.kernel.bits import FILE_A, FILE_H, bit, count, lowest, shr, widen, without_lowest
from annchess.kernel.jit import inline, jit
from annchess.kernel.moves import attacks_from
from annchess.kernel.position import PAWN, QUEEN, ROOK, Position, piece_on

NO_MATE = 127
_STRONG_TO_MOVE, _BARE_TO_MOVE = 0, 1


@inline
def _neighbours(squares: int) -> int:
    sideways = (squares & ~FILE_H) << 1 | shr(squares & ~FILE_A, 1)
    return sideways | (sideways | squares) << 8 | shr(sideways | squares, 8)


@jit
def _lost_squares(kind: int, king: int, piece: int, won: int) -> int:
    """Where the bare king, to move, is mated or can only step to the squares in `won`."""
    checked = attacks_from(kind, piece, bit(king))
    free = ~(checked | king_attacks(king))
    possible = ~(king_attacks(king) | bit(king) | bit(piece))
    return possible & ~_neighbours(free & ~won) & (checked | _neighbours(free))


@jit
def _won_squares(kind: int, king: int, piece: int, lost: np.ndarray) -> int:
    """Where the bare king can stand so that the other side has a move to a position in `lost`."""
    checked, won = attacks_from(kind, piece, bit(king)), 0
    steps = king_attacks(king) & ~bit(piece)
    while steps:
        won |= lost[kind, lowest(steps), piece]
        steps = without_lowest(steps)
    if kind != PAWN:
        targets = checked & ~bit(king)
        while targets:
            won |= lost[kind, king, lowest(targets)]
            targets = without_lowest(targets)
    elif piece >= 48:
        won |= lost[QUEEN, king, piece + 8] | lost[ROOK, king, piece + 8]
    elif king != piece + 8:
        won |= lost[PAWN, king, piece + 8]
        if piece < 16:
            won |= lost[PAWN, king, piece + 16] & ~bit(piece + 8)
    return won & ~(checked | king_attacks(king) | bit(king) | bit(piece))


@jit
def _solve(plies: np.ndarray, decided: np.ndarray) -> None:
    """Work back from the mates, one ply a pass, until a pass decides nothing new."""
    ply, growing = 0, True
    while growing:
        turn, growing = _STRONG_TO_MOVE if ply & 1 else _BARE_TO_MOVE, False
        lost = decided[_BARE_TO_MOVE]
        for kind in (PAWN, ROOK, QUEEN):
            margin = 8 if kind == PAWN else 0
            for king in range(64):
                for piece in range(margin, 64 - margin):
                    if piece == king:
                        continue
                    if turn == _STRONG_TO_MOVE:
                        squares = _won_squares(kind, king, piece, lost)
                    else:
                        squares = _lost_squares(
                            kind, king, piece, decided[_STRONG_TO_MOVE, kind, king, piece]
                        )
                    fresh = squares & ~decided[turn, kind, king, piece]
                    decided[turn, kind, king, piece] = squares
                    while fresh:
                        plies[turn, kind, king, piece, lowest(fresh)] = ply
                        fresh, growing = without_lowest(fresh), True
        ply += 1


@functools.cache
def mate_tables() -> np.ndarray:
    """int8[2, 6, 64, 64, 64]: plies to mate, or NO_MATE.

    The indices are whether the bare king is to move, the piece's type, and the squares of the
    stronger king, the piece and the bare king, seen from the stronger side.
    """
    plies = np.full((2, QUEEN + 1, 64, 64, 64), NO_MATE, np.int8)
    _solve(plies, np.zeros(plies.shape[:-1], np.int64))
    return plies


@inline
def plies_to_mate(position: Position, tables: np.ndarray) -> int:
    """The quickest mate of a bare king by any one piece if the others were absent, or NO_MATE."""
    if count(position.them) == 1:
        turn, strong, view = _STRONG_TO_MOVE, position.us, 0
    elif count(position.us) == 1:
        turn, strong, view = _BARE_TO_MOVE, position.them, 56
    else:
        return NO_MATE
    king, bare = lowest(position.kings & strong) ^ view, lowest(position.kings & ~strong) ^ view
    quickest, pieces = widen(NO_MATE), strong & ~position.kings
    while pieces:
        piece = lowest(pieces)
        pieces = without_lowest(pieces)
        quickest = min(quickest, widen(tables[turn, piece_on(position, piece), king, piece ^ view, bare]))
    return quickest
