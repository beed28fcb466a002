"""Search scores: centipawns for the side to move, or MATE less the plies to mate."""

from collections.abc import Iterable

import chess

from annchess.kernel.jit import inline
from annchess.players.base import Variation

MATE = 32000
DECIDED = 30000
"""Scores beyond this are mates."""
INFINITE = MATE + 1


def variation_of(moves: Iterable[chess.Move], score: int) -> Variation:
    if abs(score) <= DECIDED:
        return Variation(tuple(moves), centipawns=score)
    plies = MATE - abs(score)
    return Variation(tuple(moves), mate=(plies + 1) // 2 if score > 0 else -(plies // 2))


def score_of(variation: Variation) -> int | None:
    if variation.mate is not None:
        return MATE - (2 * variation.mate - 1) if variation.mate > 0 else -MATE - 2 * variation.mate
    return None if variation.centipawns is None else max(-DECIDED, min(variation.centipawns, DECIDED))


@inline
def one_ply_earlier(score: int) -> int:
    """A position's score as the side that moved into it sees it."""
    return -score + (score > DECIDED) - (score < -DECIDED)
