"""The `standard` recipe in play: the shared layers, each move's own network, and the book."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from annchess.features.context import Context
from annchess.features.groups import Groups, Sample, encoding_of, group_features, groups_in
from annchess.features.inputs import Inputs, inputs_of, side_by_side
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
from annchess.model.policy import MoveScores
from annchess.model.shared_layers import Layers, arrange, run_layers, trunk_of

_NETWORK_INPUTS = shared_weights.MOVE_VECTOR + shared_weights.SUMMARY
_NO_FEATURES = np.zeros((1, 0), np.int8)


@dataclass(frozen=True)
class StandardParts:
    """What a `standard` model's arrays hold."""

    weights: Mapping[str, np.ndarray]
    """Of the shared layers."""
    networks: Networks
    book: Book
    groups: Groups = ()

    @staticmethod
    def of(model: Model) -> "StandardParts":
        groups, networks = groups_in(model.inputs), Networks.from_arrays(model.arrays)
        if networks.sizes[0] != _NETWORK_INPUTS:
            raise ValueError(f"the networks have {networks.sizes[0]} inputs, not {_NETWORK_INPUTS}")
        weights = shared_weights.from_arrays(model.arrays, groups)
        return StandardParts(weights, networks, Book.from_arrays(model.arrays), groups)

    def model(self, play: PlaySettings, about: dict[str, Any]) -> Model:
        arrays = shared_weights.to_arrays(self.weights) | self.networks.narrowed().arrays()
        return Model("standard", encoding_of(self.groups), arrays | self.book.arrays(), play, about)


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
def _logits(
    layers: tuple,
    history: np.ndarray,
    played: np.ndarray,
    contexts: np.ndarray,
    of_position: np.ndarray,
    of_moves: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The legal moves and `run_layers` of them. The last two arguments are the `group_features`."""
    moves = legal_moves(history[-1])
    planes, scalars, features, arrivals = inputs_of(history, played, contexts[0], moves)
    scalars, features = side_by_side(scalars.reshape(1, -1), of_position)[0], side_by_side(features, of_moves)
    logits, seen = run_layers(Layers(*layers), Inputs(planes, scalars, features, arrivals), moves)
    return moves, logits, seen


@jit
def _score(
    networks: tuple,
    book: tuple,
    row: np.ndarray,
    contexts: np.ndarray,
    moves: np.ndarray,
    logits: np.ndarray,
    seen: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    slots = np.empty(len(moves), np.int16)
    for index in range(len(moves)):
        slots[index] = slot_of(widen(moves[index]))
    sizes, weights, scales, biases = networks
    shares = _probabilities(logits, run_networks(sizes, weights, scales, biases, slots, seen))
    entries, counts, book_weight = book
    population = population_of(widen(contexts[0]["elo"]), widen(contexts[0]["site"]))
    common = count_moves(entries, counts, row, population, moves)
    blend(shares, common, book_weight[population, 0], book_weight[population, 1])
    habits = count_moves(entries, counts, row, widen(PERSON), moves)
    known = blend(shares, habits, book_weight[PERSON, 0], book_weight[PERSON, 1])
    outputs, probabilities = np.empty(len(moves), np.float32), np.empty(len(moves), np.float32)
    for index in range(len(moves)):
        outputs[index], probabilities[index] = 2 * shares[index] - 1, shares[index]
    return outputs, probabilities, habits if known else None


@jit
def _summaries(layers: tuple, rows: np.ndarray, contexts: np.ndarray, more: np.ndarray) -> np.ndarray:
    """float32[n, SUMMARY] for positions without history. `more` is their feature groups."""
    planes, scalars = np.empty(PLANES, np.int64), np.empty(SCALARS + more.shape[1], np.int8)
    no_moves, summaries = np.empty(0, np.uint16), np.empty((len(rows), shared_weights.SUMMARY), np.float32)
    for index in range(len(rows)):
        write_planes(load(rows[index]), no_moves, planes)
        write_scalars(rows[index : index + 1], no_moves, contexts[index], scalars)
        for column, value in enumerate(more[index]):
            scalars[SCALARS + column] = value
        for unit, value in enumerate(trunk_of(Layers(*layers), planes, scalars)[1]):
            summaries[index, unit] = value
    return summaries


class StandardPolicy:
    def __init__(self, model: Model) -> None:
        parts = StandardParts.of(model)
        self._groups, self._outcome = parts.groups, (parts.weights["outcome"], parts.weights["outcome.bias"])
        # Plain tuples, which numba recognises much faster than named ones.
        self._layers = tuple(arrange(parts.weights))
        self._networks = parts.networks.compiled
        self._book = parts.book.entries, parts.book.counts, parts.book.book_weight

    def _group_features(self, line: Line, context: Context) -> tuple[np.ndarray, np.ndarray]:
        if not self._groups:
            return _NO_FEATURES, _NO_FEATURES
        moves = legal_moves(line.history[-1])
        sample = Sample(line.history[-1:], context.array, moves, np.array([len(moves)], np.int32))
        return group_features(self._groups, sample)

    def score(self, line: Line, context: Context) -> MoveScores:
        moves, logits, seen = _logits(
            self._layers, *line, context.array, *self._group_features(line, context)
        )
        row = line.history[-1]
        return MoveScores(moves, *_score(self._networks, self._book, row, context.array, moves, logits, seen))

    def outcomes(self, rows: np.ndarray, context: Context) -> np.ndarray:
        contexts = context.array.repeat(len(rows))
        sample = Sample(rows, contexts, np.empty(0, np.uint16), np.zeros(len(rows), np.int32))
        summaries = _summaries(self._layers, rows, contexts, group_features(self._groups, sample)[0])
        logits = summaries @ self._outcome[0] + self._outcome[1]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)
