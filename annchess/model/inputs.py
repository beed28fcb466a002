"""The inputs of the shared layers, made the same way for training and for play."""

from typing import NamedTuple

import numpy as np

from annchess.kernel.bits import widen
from annchess.kernel.board_inputs import NUMBERS, PLANES, write_numbers, write_planes
from annchess.kernel.jit import jit
from annchess.kernel.move_facts import FACTS, write_facts
from annchess.kernel.position import load, origin_of, piece_on, target_of

ENCODING = "planes32-numbers64-facts184-v1"


class Inputs(NamedTuple):
    """One position with k of its moves."""

    planes: np.ndarray
    """int64[PLANES]: bitboards."""
    numbers: np.ndarray
    """int8[NUMBERS]."""
    facts: np.ndarray
    """int8[k, FACTS]."""
    arrivals: np.ndarray
    """int32[k]: 64 * (piece - 1) + target."""


@jit
def inputs_of(trail: np.ndarray, played: np.ndarray, mover: np.ndarray, moves: np.ndarray) -> Inputs:
    """`trail` and `played` are a Line; `mover` is int64 (rating or 0, Source, Speed)."""
    position = load(trail[-1])
    planes, numbers = np.empty(PLANES, np.int64), np.empty(NUMBERS, np.int8)
    write_planes(position, played, planes)
    write_numbers(trail, played, mover, numbers)
    facts, arrivals = np.empty((len(moves), FACTS), np.int8), np.empty(len(moves), np.int32)
    write_facts(trail, played, moves, facts)
    for index in range(len(moves)):
        move = widen(moves[index])
        arrivals[index] = 64 * (piece_on(position, origin_of(move)) - 1) + target_of(move)
    return Inputs(planes, numbers, facts, arrivals)
