"""Which of a person's differences from their peers are more than chance.

A topic must stand out both from the peers and from the person's other moves. So a person who is underrated,
or a model that expects too many mistakes of everyone, gives no finding.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from annchess.coach.grading import Grades
from annchess.coach.report.topics import FEWEST_GAMES, Topic

LEVEL = 0.05
"""At most this share of people with no weakness get any finding (Bonferroni), and likewise for strengths."""
WEAKNESS = 1
STRENGTH = -1
"""With WEAKNESS, the `sign` of a difference: more mistakes and worse results, or the opposite."""
_LEAST_RATIO = 1.25
"""A smaller difference may be the model's own error, however many games show it."""
_PRIOR_MISTAKES = 5
"""Where their other moves are few, the person is taken to be somewhat like their peers."""
_PRIOR_GAMES = 30
"""Likewise their other results are taken to be somewhat as their rating predicts."""
_CONTINUITY = 0.15
"""Points. It keeps the test of results to its level when the games are few."""


@dataclass(frozen=True)
class Difference:
    """A topic in which a person may differ from their peers."""

    topic: Topic
    in_results: bool
    """Else it is in the number of mistakes."""


def _deviance(observed: float, expected: float) -> float:
    """Return the Poisson deviance of an observed count from a positive expected one."""
    if observed <= 0:
        return 2 * expected
    return 2 * (observed * math.log(observed / expected) - observed + expected)


def _mistakes_z(topic: Topic, grades: Grades, unexplained: np.ndarray, sign: int) -> float:
    """Return the z-score of a topic's excess of mistakes (WEAKNESS) or lack of them (STRENGTH), or else 0.

    Only the `unexplained` cells, bool[n, K], count. The test is quasi-Poisson over games, since one
    oversight often spoils several moves.
    """
    inside = topic.cells & unexplained
    outside = unexplained & ~inside
    own_by_game = np.bincount(grades.game, (grades.mistakes * inside).sum(axis=1))
    peers_by_game = np.bincount(grades.game, (grades.expected * inside).sum(axis=1))
    games = np.count_nonzero(peers_by_game + own_by_game)
    mistakes = own_by_game.sum()
    expected = peers_by_game.sum()
    if games < FEWEST_GAMES or expected <= 0 or grades.expected[outside].sum() <= 0:
        return 0.0

    elsewhere = grades.mistakes[outside].sum() + _PRIOR_MISTAKES
    expected_elsewhere = grades.expected[outside].sum() + _PRIOR_MISTAKES
    ratio_elsewhere = elsewhere / expected_elsewhere
    usual_ratio = max(1, ratio_elsewhere) if sign == WEAKNESS else min(1, ratio_elsewhere)
    ratio = mistakes / expected
    observed = mistakes - sign / 2  # a continuity correction
    is_large = sign * (ratio - usual_ratio * _LEAST_RATIO**sign) > 0
    if not is_large or sign * (observed - usual_ratio * expected) <= 0:
        return 0.0

    squared_residuals = ((own_by_game - ratio * peers_by_game) ** 2).sum()
    dispersion = max(1, squared_residuals / max(mistakes, 1) * games / (games - 1))
    pooled_ratio = (observed + elsewhere) / (expected + expected_elsewhere)
    from_peers = _deviance(observed, expected)
    from_other_moves = _deviance(observed, pooled_ratio * expected)
    from_other_moves += _deviance(elsewhere, pooled_ratio * expected_elsewhere)
    return math.sqrt(max(min(from_peers, from_other_moves), 0) / dispersion)


def _binomial_deviance(points: float, games: float, share: float) -> float:
    """Return the deviance of so many points in so many games from an expected share of them."""
    return _deviance(points, games * share) + _deviance(games - points, games * (1 - share))


def _results_z(
    topic: Topic, scores: np.ndarray, expected: np.ndarray, unexplained: np.ndarray, sign: int
) -> float:
    """Return the z-score by which a topic's results are worse (WEAKNESS) or better (STRENGTH) than expected.

    The arrays have an entry for each game, and only the `unexplained` games count. It is the lesser of two
    likelihood ratio tests: against the ratings, and against the other games. A normal approximation would
    miss a long run of losses. Draws, which lower the variance, are ignored.
    """
    inside = np.isin(np.arange(len(scores)), topic.games) & unexplained
    outside = unexplained & ~inside
    games = inside.sum()
    if min(games, outside.sum()) < FEWEST_GAMES:
        return 0.0
    share = expected[inside].mean()
    points = scores[inside].sum() + sign * _CONTINUITY
    # The other games, as if they had been against the same opponents.
    other_games = outside.sum() + _PRIOR_GAMES
    other_share = np.clip(share + (scores - expected)[outside].sum() / other_games, 0.01, 0.99)
    if sign * (points / games - share) >= 0 or sign * (points / games - other_share) >= 0:
        return 0.0
    pooled = (points + other_share * other_games) / (games + other_games)
    from_other_games = _binomial_deviance(points, games, pooled)
    from_other_games += _binomial_deviance(other_share * other_games, other_games, pooled)
    return math.sqrt(min(_binomial_deviance(points, games, share), from_other_games))


def differences(
    topics: Sequence[Topic], grades: Grades, scores: np.ndarray, expected_scores: np.ndarray, sign: int
) -> list[Difference]:
    """Return the topics that are a WEAKNESS, or a STRENGTH, by more than chance, the surest first.

    `scores` and `expected_scores` are the person's in each game. Each difference takes its moves or games
    out of the later tests, or bad endgames would return as time trouble.
    """
    tested = [topic for topic in topics if len(topic.games) >= FEWEST_GAMES]
    candidates = [Difference(topic, in_results=False) for topic in tested]
    candidates += [Difference(topic, in_results=True) for topic in tested if topic.whole_games]
    # The tests of results are the fewer, and get half of the level to themselves.
    tests = Counter(candidate.in_results for candidate in candidates)
    least_z = {in_results: NormalDist().inv_cdf(1 - LEVEL / 2 / count) for in_results, count in tests.items()}
    unexplained_games = ~np.isnan(scores)
    # What kind of mistake, and when it is made, are two findings.
    unexplained_by_kind = np.ones(grades.mistakes.shape, bool)
    unexplained_by_circumstance = np.ones(grades.mistakes.shape, bool)

    def unexplained_cells(topic: Topic) -> np.ndarray:
        """Return bool[n, K]: the cells that no finding of the topic's own sort has taken out."""
        return unexplained_by_kind if topic.table == "kind" else unexplained_by_circumstance

    def z_score(candidate: Difference) -> float:
        """Return how far a candidate stands out in what is still unexplained."""
        if candidate.in_results:
            return _results_z(candidate.topic, scores, expected_scores, unexplained_games, sign)
        return _mistakes_z(candidate.topic, grades, unexplained_cells(candidate.topic), sign)

    found = []
    while candidates:
        margins = [z_score(candidate) - least_z[candidate.in_results] for candidate in candidates]
        if max(margins) < 0:
            break
        surest = candidates.pop(int(np.argmax(margins)))
        found.append(surest)
        unexplained_cells(surest.topic)[surest.topic.cells] = False
        if surest.topic.whole_games:
            unexplained_games[surest.topic.games] = False
    return found
