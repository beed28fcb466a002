"""Finding all the good moves of a position, where they are clearly apart from the bad ones."""

import chess

from annchess.players.base import Limit
from annchess.review.judging import COSTS, Error, Judge, assess, assess_move

GOOD = COSTS[Error.INACCURACY]
"""A good move loses less winning chance than this."""
_BAD = 0.07
"""Every other move must lose this much, so that a deeper search seldom finds it good after all."""
_PLAINLY_BAD = 0.16
"""A move that one search finds to lose so much needs no second."""
_MOST_GOOD_MOVES = 4
"""With more, there is little to find."""


def good_moves(judge: Judge, board: chess.Board) -> tuple[chess.Move, ...]:
    """Return every good move, the judge's choice first, or none if the position would make an unfair card.

    It would if any move is neither clearly good nor clearly bad, if many are good, or if few are bad. Each
    move is searched both among its rivals and from the position after it, and the two must agree.
    """
    best = assess(judge, board)[0]
    good = [best.moves[0]]
    best_chances = (best.chance, assess_move(judge, board, best.moves[0]).chance)
    while len(good) <= _MOST_GOOD_MOVES:
        others = tuple(move for move in board.legal_moves if move not in good)
        if len(others) <= len(good):
            break
        rival = assess(judge, board, Limit(root_moves=others))[0]
        if min(best_chances) - rival.chance >= _PLAINLY_BAD:
            return tuple(good)
        chances = (rival.chance, assess_move(judge, board, rival.moves[0]).chance)
        if min(best_chances) - max(chances) >= _BAD:
            return tuple(good)
        if max(best_chances) - min(chances) >= GOOD:
            break
        good.append(rival.moves[0])
    return ()
