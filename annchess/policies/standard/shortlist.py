"""The shortlist in play: a second look at the likeliest moves, which sees each one beside its rivals.

The layers before it score each move alone. They cannot know, say, that a piece which must retreat has six
squares that share one chance. The `standard` recipe's `shared_layers` computes the same in training.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from annchess.kernel.bits import widen
from annchess.kernel.jit import vectorised
from annchess.kernel.position import origin_of, target_of
from annchess.policies.features.position_features import ONE
from annchess.policies.standard.products import add_product, padded
from annchess.policies.standard.shared_weights import STANDING_FEATURES, WIDEST

SHORTLISTED = 6
"""How many moves get a second look. An amateur plays one of them nine times in ten."""
LEAST_LOG_PROBABILITY = -8.0
LEAST_SHARE = 1e-4
"""These keep the logarithms in a move's standing finite."""


class Shortlist(NamedTuple):
    """The weights as float32[inputs, units], padded for speed. With no shortlist there are no units."""

    move: np.ndarray
    """From a move's hidden layer."""
    standing: np.ndarray
    """From how likely it and the moves like it are."""
    rivals: np.ndarray
    """From the mean hidden layer of the shortlisted moves, by probability."""
    scalars: np.ndarray
    """From the position's scalars. The bias is its last row."""
    gate: np.ndarray
    """From the scalars, which hold the rating and the clock, to a factor for each unit."""
    up: np.ndarray
    down: np.ndarray
    """The two layers of a residual block."""
    logit: np.ndarray
    """[units, 1], to the change in the move's logit."""


def arrange_shortlist(weights: Mapping[str, np.ndarray]) -> Shortlist:
    """Return the shortlist's weights among those of the shared layers, as `reconsider` reads them."""
    if "shortlist.logit" not in weights:
        return Shortlist._make(np.zeros((0, 0), np.float32) for _ in Shortlist._fields)
    matrices = {name: weights[f"shortlist.{name}"] for name in Shortlist._fields}
    matrices["scalars"] = np.vstack([matrices["scalars"] / ONE, weights["shortlist.scalars.bias"]])
    matrices["gate"] = matrices["gate"] / ONE
    padded_axes = {"standing": (1,), "scalars": (1,), "gate": (1,), "logit": (0,)}
    return Shortlist._make(
        padded(matrix, *padded_axes.get(name, (0, 1))) for name, matrix in matrices.items()
    )


@vectorised
def _shares_of(logits: np.ndarray) -> np.ndarray:
    """Return float32[k]: the softmax of k logits."""
    highest = logits[0]
    for logit in logits:
        highest = max(highest, logit)
    shares = np.empty(len(logits), np.float32)
    total = 0.0
    for index in range(len(logits)):
        shares[index] = math.exp(logits[index] - highest)
        total += shares[index]
    for index in range(len(logits)):
        shares[index] /= total
    return shares


@vectorised
def _likeliest(logits: np.ndarray) -> np.ndarray:
    """Return the indices of the SHORTLISTED highest logits, or of all if there are fewer, highest first."""
    indices = np.empty(min(len(logits), SHORTLISTED), np.int64)
    for index in range(len(logits)):
        rank = 0
        for other in range(len(logits)):
            rank += (logits[other] > logits[index]) | ((logits[other] == logits[index]) & (other < index))
        if rank < SHORTLISTED:
            indices[rank] = index
    return indices


@vectorised
def _standing(moves: np.ndarray, shares: np.ndarray, index: int, highest_share: float) -> np.ndarray:
    """Return float32[STANDING_FEATURES] for one of the moves, whose probabilities are `shares`.

    They say how likely it is, and how likely are the moves of the same piece and those to the same square.
    """
    move = widen(moves[index])
    share = shares[index]
    same_piece = 0.0
    same_target = 0.0
    for other in range(len(moves)):
        same_piece += shares[other] * (origin_of(widen(moves[other])) == origin_of(move))
        same_target += shares[other] * (target_of(widen(moves[other])) == target_of(move))
    standing = np.empty(STANDING_FEATURES, np.float32)
    standing[0] = 2 * share
    standing[1] = math.log(max(share, math.exp(LEAST_LOG_PROBABILITY))) / 3
    standing[2] = 2 * highest_share
    standing[3] = 2 * (same_piece - share)
    standing[4] = 2 * (same_target - share)
    standing[5] = math.log((share + LEAST_SHARE) / (same_piece + LEAST_SHARE)) / 2
    standing[6] = math.log((share + LEAST_SHARE) / (same_target + LEAST_SHARE)) / 2
    return standing


@vectorised
def reconsider(
    layers: Shortlist, scalars: np.ndarray, moves: np.ndarray, hidden: np.ndarray, logits: np.ndarray
) -> None:
    """Correct the float32[k] `logits` of the likeliest of k moves, in place.

    `scalars` are the position's, and `hidden` is float32[k, units], each move's hidden layer.
    """
    width = len(layers.logit)
    if not width or not len(moves):
        return
    rows = np.empty(WIDEST, np.int64)
    values = np.empty(WIDEST, np.float32)
    shares = _shares_of(logits)
    shortlisted = _likeliest(logits)

    rivals = np.zeros(hidden.shape[1], np.float32)
    for index in shortlisted:
        for unit in range(len(rivals)):
            rivals[unit] += shares[index] * hidden[index, unit]
    common = layers.scalars[-1].copy()
    add_product(scalars, layers.scalars, common, rows, values)
    add_product(rivals, layers.rivals, common, rows, values)
    gates = np.zeros(width, np.float32)
    add_product(scalars, layers.gate, gates, rows, values)

    for index in shortlisted:
        sums = common.copy()
        add_product(hidden[index], layers.move, sums, rows, values)
        add_product(
            _standing(moves, shares, index, shares[shortlisted[0]]), layers.standing, sums, rows, values
        )
        for unit in range(width):
            sums[unit] = max(sums[unit] * (1 + gates[unit]), np.float32(0))
        inner = np.zeros(width, np.float32)
        add_product(sums, layers.up, inner, rows, values)
        for unit in range(width):
            inner[unit] = max(inner[unit], np.float32(0))
        add_product(inner, layers.down, sums, rows, values)
        for unit in range(width):
            logits[index] += sums[unit] * layers.logit[unit, 0]
