"""Search scores: centipawns for the side to move, or MATE less the plies to mate."""

from annchess.kernel.jit import inline

MATE = 32000
DECIDED = 30000
"""Scores beyond this are mates."""
INFINITE = MATE + 1


@inline
def one_ply_earlier(score: int) -> int:
    """A position's score as the side that moved into it sees it."""
    return -score + (score > DECIDED) - (score < -DECIDED)
