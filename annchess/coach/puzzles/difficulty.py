"""A puzzle's rating: that at which the model's chance of finding the whole solution passes a half.

The odds of a solution grow about evenly with rating, so they say where that is even if it lies outside the
model's range.
"""

from collections.abc import Sequence

import chess
import numpy as np

from annchess.coach.constants import SOLVER_RATINGS, constants_of
from annchess.games.games import Site, Speed
from annchess.kernel.convert import encode, line_of
from annchess.models.file import Model
from annchess.policies.by_recipe import policy_of
from annchess.policies.context import Context
from annchess.review.judging import played_out
from annchess.review.peers import shares_by_rating

_SOLVERS = Context(site=Site.LICHESS, speed=Speed.RAPID)
_LEAST_CHANCE = 1e-4
_MOST_CHANCE = 0.999
_EASIEST = 400
_HARDEST = 3000


def difficulty_terms(
    board: chess.Board, solution: Sequence[chess.Move], model: Model, accepted: Sequence[chess.Move] = ()
) -> np.ndarray:
    """Return float64[3], which a model's weights turn into the rating of the puzzle on `board`.

    They are 1, the mean log-odds that the whole solution is found, and the log of the solver's moves. The
    first move may also be any of those that are `accepted`.
    """
    policy = policy_of(model, lookahead=False)
    solvers_plies = range(0, len(solution), 2)
    chances = np.ones(len(SOLVER_RATINGS))
    for ply in solvers_plies:
        # Whoever solves a puzzle sees only the move before it.
        line = line_of(played_out(board.copy(stack=1), solution[:ply]))
        right = dict.fromkeys([solution[ply], *(accepted if ply == 0 else ())])
        moves = [encode(move, board.turn) for move in right]
        chances *= sum(shares_by_rating(policy, line, move, _SOLVERS, SOLVER_RATINGS) for move in moves)
    chances = chances.clip(_LEAST_CHANCE, _MOST_CHANCE)
    log_odds = np.log(chances / (1 - chances))
    return np.array([1, log_odds.mean(), np.log(len(solvers_plies))])


def puzzle_rating(
    board: chess.Board, solution: Sequence[chess.Move], model: Model, accepted: Sequence[chess.Move] = ()
) -> int:
    """Return the rating of the puzzle on `board`, on the scale of Lichess's puzzles."""
    rating = difficulty_terms(board, solution, model, accepted) @ constants_of(model).puzzles.weights
    return round(np.clip(rating, _EASIEST, _HARDEST))
