"""The move table: which of the 1856 networks judges a move.

Slots are the (origin, target) pairs of a piece that moves as queen and knight, in ascending order, with
each square to itself: 1792 + 64. A queen promotion is the plain pawn move. The 66 under-promotions take
the 64 spare slots, and a7xb8=B and h7xg8=B borrow a7-g1 and h7-b1, which no pawn can play. So no two
moves that are legal together share a slot.
"""

import hashlib

import chess
import numpy as np

from annchess.kernel.attacks import KNIGHT_STEPS, QUEEN_STEPS, reach
from annchess.kernel.jit import inline

SLOTS = 1856


def _code(uci: str) -> int:
    move = chess.Move.from_uci(uci)
    return move.from_square | move.to_square << 6 | (move.promotion or 0) << 12


def _build() -> tuple[np.ndarray, np.ndarray]:
    reached = [
        reach(square, QUEEN_STEPS) | reach(square, KNIGHT_STEPS, 1) | 1 << square for square in range(64)
    ]
    moves = [
        origin | target << 6 for origin in range(64) for target in range(64) if reached[origin] >> target & 1
    ]
    slot_of_move = np.full(1 << 15, -1, np.int16)
    slot_of_move[moves] = np.arange(SLOTS)
    borrowed = {_code("a7b8b"): _code("a7g1"), _code("h7g8b"): _code("h7b1")}
    spare = iter([slot for slot, move in enumerate(moves) if move & 63 == move >> 6])
    for step in [move for move in moves if 48 <= move & 63 < 56 and 7 <= (move >> 6) - (move & 63) <= 9]:
        if step >> 6 < 56:
            continue
        slot_of_move[step | chess.QUEEN << 12] = slot_of_move[step]
        for piece in (chess.KNIGHT, chess.BISHOP, chess.ROOK):
            promotion = step | piece << 12
            if promotion in borrowed:
                slot_of_move[promotion] = slot_of_move[borrowed[promotion]]
            else:
                slot = slot_of_move[promotion] = next(spare)
                slot_of_move[moves[slot]] = -1
                moves[slot] = promotion
    return slot_of_move, np.array(moves, np.uint16)


SLOT_OF_MOVE, MOVE_OF_SLOT = _build()
"""int16[32768], -1 for what is no move; and uint16[SLOTS], each slot's own move."""

MOVE_TABLE = hashlib.sha256(SLOT_OF_MOVE.astype("<i2").tobytes()).hexdigest()[:16]
"""Recorded in models, so that one made with another table is refused."""


@inline
def slot_of(move: int) -> int:
    return SLOT_OF_MOVE[move & 0x7FFF]


def slot_name(slot: int) -> str:
    """A slot's move in UCI, as White plays it."""
    move = int(MOVE_OF_SLOT[slot])
    return chess.Move(move & 63, move >> 6 & 63, move >> 12 or None).uci()
