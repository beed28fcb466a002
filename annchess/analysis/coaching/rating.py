"""A rating from moves alone: the one at which the model finds them likeliest, corrected on other people."""

from dataclasses import dataclass

import numpy as np

from annchess.analysis.coaching.calibration import constants
from annchess.analysis.peers import scores_by_rating, shares_of, trained_ratings
from annchess.features.context import Context, contexts_of
from annchess.games import Games, Site
from annchess.kernel.convert import Line
from annchess.model.file import Model
from annchess.model.policy import policy_of

STEPS = 7
_LEAST_PROBABILITY = 1e-4
_SOFTNESS = 0.005
"""Nats a move. Ratings this close to the likeliest share in the estimate, which smooths the steps."""
_FEWEST_MOVES, _RESAMPLES = 50, 500


@dataclass(frozen=True)
class RatingEstimate:
    """With its 95% interval. All three are None if there are too few games, or the model ignores ratings."""

    estimate: int | None
    low: int | None
    high: int | None
    scale: str


def ratings_tried(model: Model, site: Site) -> np.ndarray:
    trained = trained_ratings(model, site)
    return np.linspace(*trained, STEPS).round().astype(int) if trained else np.zeros(0, int)


def log_likelihoods(games: Games, model: Model, site: Site) -> np.ndarray:
    """float64[games, 1 + STEPS]: the moves counted, then their log-likelihood at each of `ratings_tried`.

    No rating tag is read. Opening moves count too: they cut the error by a seventh, while a search's count of
    mistakes added nothing.
    """
    policy, ratings = policy_of(model, lookahead=False), ratings_tried(model, site).tolist()
    sums = np.zeros((len(games), 1 + len(ratings)))
    for game in range(len(games)):
        line, first = games.line(game), games.offsets[game]
        plies = np.flatnonzero(games.chosen[first : games.offsets[game + 1]])
        for ply, context in zip(plies, contexts_of(games, first + plies), strict=True):
            seen = Line(line.history[: ply + 1], line.moves[:ply])
            shares = shares_of(line.moves[ply], scores_by_rating(policy, seen, Context.of(context), ratings))
            sums[game] += [1, *np.log(shares + _LEAST_PROBABILITY)]
    return sums


def likeliest_rating(likelihoods: np.ndarray, ratings: np.ndarray, seed: int) -> tuple[float, float]:
    """Before any correction, with its standard error from resampling the games."""
    games = len(likelihoods)
    counts = np.random.default_rng(seed).multinomial(games, np.full(games, 1 / games), _RESAMPLES)
    totals = np.vstack([np.ones(games), counts]) @ likelihoods
    means = totals[:, 1:] / np.maximum(totals[:, :1], 1)
    weights = np.exp((means - means.max(axis=1, keepdims=True)) / _SOFTNESS)
    found = weights @ ratings / weights.sum(axis=1)
    return float(found[0]), float(found[1:].std())


def estimate_rating(likelihoods: np.ndarray, model: Model, site: Site, seed: int) -> RatingEstimate:
    scale, ratings = site.name.lower(), ratings_tried(model, site)
    if not len(ratings) or likelihoods[:, 0].sum() < _FEWEST_MOVES:
        return RatingEstimate(None, None, None, scale)
    (likeliest, error), fitted = likeliest_rating(likelihoods, ratings, seed), constants("rating")
    offset, slope = fitted["lines"][scale]
    # People of one rating differ in style, which no number of games averages out.
    estimate, margin = offset + slope * likeliest, 1.96 * np.hypot(slope * error, fitted["spread"])
    middle, low, high = (max(int(round(estimate + side * margin, -1)), 100) for side in (0, -1, 1))
    return RatingEstimate(middle, low, high, scale)
