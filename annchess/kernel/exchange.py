"""Static exchange evaluation: what a move wins or loses once both sides have captured on its square."""

import numpy as np

from annchess.kernel.bits import bit, lowest, shr
from annchess.kernel.jit import jit
from annchess.kernel.position import (
    KING,
    PAWN,
    Position,
    attackers,
    origin_of,
    piece_on,
    promotion_of,
    target_of,
    victim_of,
)

# Knight and bishop are equal, so that trading one for the other is neither a gain nor a loss.
EXCHANGE_VALUES = np.array([0, 1, 3, 3, 5, 9, 50, 0], np.int64)


@jit
def exchange(position: Position, move: int) -> int:
    """The mover's gain in pawns if both recapture, cheapest piece first, while it pays. Ignores pins."""
    origin, target = origin_of(move), target_of(move)
    standing = promotion_of(move) or piece_on(position, origin)
    victim = victim_of(position, move)
    balance = (
        EXCHANGE_VALUES[victim] + EXCHANGE_VALUES[standing] - EXCHANGE_VALUES[piece_on(position, origin)]
    )
    occupied = (position.us | position.them) ^ bit(origin)
    if victim == PAWN and not position.them & bit(target):
        occupied ^= shr(bit(target), 8)
    # Either side may stop, so the result is the running balance squeezed between what each can secure.
    floor, ceiling, their_turn = -99, 99, True
    while True:
        if their_turn:
            ceiling = min(ceiling, balance)
        else:
            floor = max(floor, balance)
        able = (
            attackers(position, target, occupied) & occupied & (position.them if their_turn else position.us)
        )
        if floor >= ceiling or not able:
            return max(floor, ceiling) if their_turn else min(floor, ceiling)
        balance += -EXCHANGE_VALUES[standing] if their_turn else EXCHANGE_VALUES[standing]
        for piece in range(PAWN, KING + 1):
            cheapest = able & position[piece - 1]
            if cheapest:
                occupied ^= bit(lowest(cheapest))
                standing = piece
                break
        their_turn = not their_turn
