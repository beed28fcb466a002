"""The inputs of the shared layers, made the same way for training and for play."""

from typing import NamedTuple

import numpy as np

from annchess.features.move_features import MOVE_FEATURES, write_move_features
from annchess.features.position_features import PLANES, SCALARS, write_planes, write_scalars
from annchess.kernel.bits import widen
from annchess.kernel.jit import jit
from annchess.kernel.position import load, origin_of, piece_on, target_of

ENCODING = "planes32-numbers64-facts184-v1"


class Inputs(NamedTuple):
    """One position with k of its moves."""

    planes: np.ndarray
    """int64[PLANES]: bitboards."""
    scalars: np.ndarray
    """int8[SCALARS]."""
    move_features: np.ndarray
    """int8[k, MOVE_FEATURES]."""
    arrivals: np.ndarray
    """int32[k]: 64 * (piece - 1) + target."""


@jit
def inputs_of(history: np.ndarray, played: np.ndarray, context: np.ndarray, moves: np.ndarray) -> Inputs:
    """`history` and `played` are a Line; `context` is int64 (rating or 0, Site, Speed)."""
    position = load(history[-1])
    planes, scalars = np.empty(PLANES, np.int64), np.empty(SCALARS, np.int8)
    write_planes(position, played, planes)
    write_scalars(history, played, context, scalars)
    move_features, arrivals = np.empty((len(moves), MOVE_FEATURES), np.int8), np.empty(len(moves), np.int32)
    write_move_features(history, played, moves, move_features)
    for index in range(len(moves)):
        move = widen(moves[index])
        arrivals[index] = 64 * (piece_on(position, origin_of(move)) - 1) + target_of(move)
    return Inputs(planes, scalars, move_features, arrivals)
