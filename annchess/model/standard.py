"""The `standard` recipe in play: the shared layers, each move's own network, and the book."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from annchess.features.inputs import ENCODING, inputs_of
from annchess.features.position_features import PLANES, SCALARS, write_planes, write_scalars
from annchess.kernel.bits import widen
from annchess.kernel.convert import Line
from annchess.kernel.jit import jit
from annchess.kernel.moves import legal_moves
from annchess.kernel.position import load
from annchess.kernel.slots import slot_of
from annchess.model import shared_weights
from annchess.model.book import PERSON, Book, blend, count_moves, population_of
from annchess.model.file import Model, PlaySettings
from annchess.model.networks import Networks, run_networks
from annchess.model.policy import Context, MoveScores
from annchess.model.shared_layers import Layers, arrange, run_layers, trunk_of

_NETWORK_INPUTS = shared_weights.MOVE_VECTOR + shared_weights.SUMMARY


def standard_model(
    weights: Mapping[str, np.ndarray],
    networks: Networks,
    book: Book,
    play: PlaySettings,
    about: dict[str, Any],
) -> Model:
    arrays = shared_weights.to_arrays(weights) | networks.narrowed().arrays() | book.arrays()
    return Model("standard", ENCODING, arrays, play, about)


def parts_of(model: Model) -> tuple[dict[str, np.ndarray], Networks, Book]:
    model.require_inputs(ENCODING)
    networks = Networks.from_arrays(model.arrays)
    if networks.sizes[0] != _NETWORK_INPUTS:
        raise ValueError(f"the networks have {networks.sizes[0]} inputs, not {_NETWORK_INPUTS}")
    return shared_weights.from_arrays(model.arrays), networks, Book.from_arrays(model.arrays)


@jit
def _probabilities(logits: np.ndarray, corrections: np.ndarray) -> np.ndarray:
    """Each network's sigmoid(m + c), renormalised; m is the logit less the log-sum-exp of its rivals."""
    weights, best, total, yes = np.empty(len(logits)), -np.inf, 0.0, 0.0
    for logit in logits:
        best = max(best, logit)
    for index in range(len(logits)):
        weights[index] = math.exp(logits[index] - best)
        total += weights[index]
    for index in range(len(logits)):
        raised = weights[index] * math.exp(min(corrections[index], 50.0))
        weights[index] = raised / (raised + max(total - weights[index], 1e-12))
        yes += weights[index]
    for index in range(len(logits)):
        weights[index] /= yes
    return weights


@jit
def _score(
    layers: tuple,
    networks: tuple,
    book: tuple,
    history: np.ndarray,
    played: np.ndarray,
    who: tuple[int, int, int],
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray | None]:
    moves, context = legal_moves(history[-1]), np.array(who)
    logits, seen = run_layers(Layers(*layers), inputs_of(history, played, context, moves), moves)
    slots = np.empty(len(moves), np.int16)
    for index in range(len(moves)):
        slots[index] = slot_of(widen(moves[index]))
    sizes, weights, scales, biases = networks
    shares = _probabilities(logits, run_networks(sizes, weights, scales, biases, slots, seen))
    entries, counts, book_weight = book
    population = population_of(context[0], context[1])
    blend(
        shares,
        count_moves(entries, counts, history[-1], population, moves),
        book_weight[population, 0],
        book_weight[population, 1],
    )
    habits = count_moves(entries, counts, history[-1], widen(PERSON), moves)
    known = blend(shares, habits, book_weight[PERSON, 0], book_weight[PERSON, 1])
    outputs, probabilities = np.empty(len(moves), np.float32), np.empty(len(moves), np.float32)
    for index in range(len(moves)):
        outputs[index], probabilities[index] = 2 * shares[index] - 1, shares[index]
    return moves, outputs, probabilities, habits if known else None


@jit
def _summaries(layers: tuple, rows: np.ndarray, who: tuple[int, int, int]) -> np.ndarray:
    planes, scalars = np.empty(PLANES, np.int64), np.empty(SCALARS, np.int8)
    context, no_moves = np.array(who), np.empty(0, np.uint16)
    summaries = np.empty((len(rows), shared_weights.SUMMARY), np.float32)
    for index in range(len(rows)):
        write_planes(load(rows[index]), no_moves, planes)
        write_scalars(rows[index : index + 1], no_moves, context, scalars)
        for unit, value in enumerate(trunk_of(Layers(*layers), planes, scalars)[1]):
            summaries[index, unit] = value
    return summaries


def _who(context: Context) -> tuple[int, int, int]:
    return int(context.elo), int(context.source), int(context.speed)


class StandardPolicy:
    def __init__(self, model: Model) -> None:
        weights, networks, book = parts_of(model)
        # Plain tuples, which numba recognises much faster than named ones.
        self._layers = tuple(arrange(weights))
        self._networks = networks.compiled
        self._book = book.entries, book.counts, book.book_weight
        self._outcome = weights["outcome"], weights["outcome.bias"]

    def score(self, line: Line, context: Context) -> MoveScores:
        return MoveScores(*_score(self._layers, self._networks, self._book, *line, _who(context)))

    def outcomes(self, rows: np.ndarray, context: Context) -> np.ndarray:
        logits = _summaries(self._layers, rows, _who(context)) @ self._outcome[0] + self._outcome[1]
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)
