"""Between centipawns and chances, by the curve that Lichess fitted to its games."""

import math

import numpy as np

_STEEPNESS = 0.00368208
_SUREST = 0.999
_DRAW_MARGIN = 100


def expected_score(centipawns: float) -> float:
    """From 0 to 1: a lead of one pawn gives 0.591."""
    return (1 + math.tanh(_STEEPNESS * centipawns / 2)) / 2


def expected_scores(centipawns: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(_STEEPNESS * centipawns / 2)) / 2


def centipawns_of(expected: np.ndarray | float) -> np.ndarray:
    """The inverse of `expected_score`, within about 19 pawns either way."""
    bounded = np.clip(expected, 1 - _SUREST, _SUREST)
    return np.log(bounded / (1 - bounded)) / _STEEPNESS


def outcomes_of(centipawns: float) -> tuple[float, float, float]:
    """A rough win, draw and loss, for a player that has only a score."""
    win, loss = expected_score(centipawns - _DRAW_MARGIN), expected_score(-centipawns - _DRAW_MARGIN)
    return win, 1 - win - loss, loss
