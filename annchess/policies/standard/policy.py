"""The `standard` recipe in play: the shared layers, each move's own network, and the book.

Compiled functions here take plain tuples, which numba recognises much faster than named ones.
"""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from annchess.kernel.bits import widen
from annchess.kernel.convert import Line
from annchess.kernel.jit import jit
from annchess.kernel.moves import legal_moves
from annchess.kernel.position import load
from annchess.kernel.slots import slot_of
from annchess.models.file import Model
from annchess.policies.context import Context
from annchess.policies.features.position_features import PLANES, SCALARS, write_planes, write_scalars
from annchess.policies.networks import Networks, run_networks
from annchess.policies.policy import Encoded, Policy, Prediction
from annchess.policies.standard.book import blend_books
from annchess.policies.standard.groups import CLOCKS, OPPONENT, Sample, features_per
from annchess.policies.standard.inputs import Inputs, inputs_of, side_by_side
from annchess.policies.standard.lookahead import lookahead_features, searched_scores
from annchess.policies.standard.parts import NETWORK_INPUTS, StandardParts
from annchess.policies.standard.probe import Searches
from annchess.policies.standard.shared_layers import Layers, arrange, convolutions_of, run_layers, trunk_of
from annchess.policies.standard.shared_weights import SUMMARY
from annchess.policies.standard.shortlist import Shortlist, arrange_shortlist, reconsider
from annchess.policies.standard.think_time import think_time_shares
from annchess.policies.think_time import SECONDS

_NOBODY = Context().array
_LARGEST_CORRECTION = 50.0
"""A network's output is cut off here, so that its exponential stays finite."""


@jit
def _probabilities(logits: np.ndarray, corrections: np.ndarray) -> np.ndarray:
    """Return float64[k]: each move's probability, from its shared logit and its own network's correction.

    A network says yes with probability sigmoid(m + c), where m is the move's logit less the log-sum-exp of
    its rivals' and c is the correction. These are then scaled to sum to 1.
    """
    highest = -np.inf
    for logit in logits:
        highest = max(highest, logit)
    weights = np.empty(len(logits))
    total = 0.0
    for index in range(len(logits)):
        weights[index] = math.exp(logits[index] - highest)
        total += weights[index]
    total_yes = 0.0
    for index in range(len(logits)):
        corrected = weights[index] * math.exp(min(corrections[index], _LARGEST_CORRECTION))
        rivals = max(total - weights[index], 1e-12)
        weights[index] = corrected / (corrected + rivals)
        total_yes += weights[index]
    for index in range(len(logits)):
        weights[index] /= total_yes
    return weights


@jit
def _board_inputs(
    convolutions: tuple, line: tuple, nobody: np.ndarray, moves: np.ndarray, group_features: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return what the shared layers see of a line, whoever is to move.

    That is the planes, move features and arrivals of `Inputs`, and then the result of `convolutions_of`.
    `convolutions` is the layers `near1` and `near2`, `nobody` is any CONTEXT[1], and `group_features` is
    int8[k, width] for the k legal `moves`.
    """
    history, played = line
    inputs = inputs_of(history, played, nobody[0], moves)
    convolved = convolutions_of(convolutions[0], convolutions[1], inputs.planes, moves)
    return inputs.planes, side_by_side(inputs.move_features, group_features), inputs.arrivals, convolved


@jit
def _run_shared_layers(
    layers: tuple,
    shortlist: tuple,
    line: tuple,
    moves: np.ndarray,
    board_inputs: tuple,
    context: np.ndarray,
    group_features: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the shared layers' logits and network inputs in one context, and the scalars that they saw.

    `board_inputs` is from `_board_inputs`, `context` is CONTEXT[1], and `group_features` is int8[1, width].
    """
    history, played = line
    planes, move_features, arrivals, convolved = board_inputs
    base_scalars = np.empty((1, SCALARS), np.int8)
    write_scalars(history, played, context[0], base_scalars[0])
    scalars = side_by_side(base_scalars, group_features)[0]
    inputs = Inputs(planes, scalars, move_features, arrivals)
    logits, network_inputs, hidden = run_layers(Layers(*layers), inputs, convolved, moves)
    reconsider(Shortlist(*shortlist), scalars, moves, hidden, logits)
    return logits, network_inputs, scalars


@jit
def _run_networks_and_book(
    networks: tuple,
    book: tuple,
    row: np.ndarray,
    context: np.ndarray,
    moves: np.ndarray,
    logits: np.ndarray,
    network_inputs: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Return the outputs, probabilities and habits of a `Prediction`, from the shared layers' results.

    `networks` and `book` are their records' `compiled` forms, `row` is the position, and `context` is
    CONTEXT[1].
    """
    slots = np.empty(len(moves), np.int16)
    for index in range(len(moves)):
        slots[index] = slot_of(widen(moves[index]))
    sizes, weights, scales, biases = networks
    shares = _probabilities(logits, run_networks(sizes, weights, scales, biases, slots, network_inputs))
    habits, has_habits = blend_books(shares, book, row, context[0], moves)

    outputs = np.empty(len(moves), np.float32)
    probabilities = np.empty(len(moves), np.float32)
    for index in range(len(moves)):
        outputs[index] = 2 * shares[index] - 1
        probabilities[index] = shares[index]
    return outputs, probabilities, habits if has_habits else None


@jit
def _summaries(
    layers: tuple, rows: np.ndarray, contexts: np.ndarray, group_features: np.ndarray
) -> np.ndarray:
    """Return float32[n, SUMMARY]: the trunk's summary of n positions, each seen without its earlier moves.

    `contexts` is CONTEXT[n], and `group_features` is int8[n, width].
    """
    planes = np.empty(PLANES, np.int64)
    scalars = np.empty(SCALARS + group_features.shape[1], np.int8)
    no_moves = np.empty(0, np.uint16)
    summaries = np.empty((len(rows), SUMMARY), np.float32)
    for index in range(len(rows)):
        write_planes(load(rows[index]), no_moves, planes)
        write_scalars(rows[index : index + 1], no_moves, contexts[index], scalars)
        for column, value in enumerate(group_features[index]):
            scalars[SCALARS + column] = value
        _trunk, summary = trunk_of(Layers(*layers), planes, scalars)
        for unit, value in enumerate(summary):
            summaries[index, unit] = value
    return summaries


@dataclass(slots=True)
class _EncodedPosition:
    """All that a `standard` model needs of one position, whoever is to move."""

    line: tuple[np.ndarray, np.ndarray]
    """A `Line`, as a plain tuple."""
    sample: Sample
    """The position and its legal moves, as the feature groups take them."""
    board_inputs: tuple
    """From `_board_inputs`."""
    searches: Searches = field(default_factory=dict)
    """The look-ahead's results so far. Contexts that choose the same candidates share them."""


@dataclass(slots=True)
class _Heads:
    """Computes a prediction's outcome and think times, from what the shared layers gave for it."""

    policy: "StandardPolicy"
    rows: np.ndarray
    """int64[1, FIELDS]: the position."""
    context: np.void
    scalars: np.ndarray
    network_inputs: np.ndarray
    logits: np.ndarray

    def outcome(self) -> tuple[float, float, float]:
        """Return the chances of win, draw and loss in the position alone, between equals with no clock."""
        context = Context.of(self.context)
        equals = Context(site=context.site, speed=context.speed)
        win, draw, loss = self.policy.outcomes(self.rows, equals)[0].tolist()
        return win, draw, loss

    def think_times(self) -> np.ndarray | None:
        """Return float32[k, BINS] as `Prediction.think_times`, or None if the model sees no clocks."""
        if not self.policy.sees_clocks:
            return None
        return think_time_shares(self.policy.head_weights, self.scalars, self.network_inputs, self.logits)

    def seconds_of_bins(self) -> np.ndarray:
        """Return float64[BINS]: the middle of each bin of think times, capped by the mover's clock."""
        clock = self.context["clock"] / 1000
        return np.minimum(SECONDS, clock) if clock else SECONDS


class StandardPolicy(Policy):
    """Runs the shared layers, corrects each move's logit by its own network, and blends in the book."""

    gains_from_threads = True

    def __init__(self, model: Model) -> None:
        parts = StandardParts.of(model)
        self.sees_clocks = CLOCKS in parts.groups
        self.sees_opponent = OPPONENT in parts.groups
        self.looks_ahead = parts.common is not None
        self.head_weights = {
            name: weight for name, weight in parts.weights.items() if name.startswith(("think", "outcome"))
        }
        """The layers that predict think times and outcomes, by name."""
        layers = arrange(parts.weights)
        self._layers = tuple(layers)
        self._shortlist = tuple(arrange_shortlist(parts.weights))
        self._convolutions = (layers.near1, layers.near2)
        self._groups = parts.groups
        self._networks = parts.networks.compiled
        self._networks_take_lookahead = self.looks_ahead
        self._book = parts.book.compiled
        self._nnue = parts.nnue
        self._thrifty = parts.thrifty

    def without_searches(self) -> "StandardPolicy":
        policy = copy.copy(self)
        policy.looks_ahead = False
        return policy

    def without_networks(self) -> "StandardPolicy":
        policy = self.without_searches()
        policy._networks = Networks.zeros((NETWORK_INPUTS, 1)).narrowed().compiled
        policy._networks_take_lookahead = False
        return policy

    def encode(self, lines: Sequence[Line]) -> Encoded:
        return [self._encode_line(line) for line in lines]

    def predict(self, encoded: Encoded, contexts: np.ndarray) -> list[Prediction]:
        if len(encoded) != len(contexts):
            raise ValueError(f"{len(encoded)} positions need as many contexts, not {len(contexts)}")
        return [
            self._predict_position(position, contexts[index : index + 1].copy())
            for index, position in enumerate(encoded)
        ]

    def outcomes(self, rows: np.ndarray, context: Context) -> np.ndarray:
        contexts = context.array.repeat(len(rows))
        sample = Sample(rows, contexts, np.empty(0, np.uint16), np.zeros(len(rows), np.int32), self._nnue)
        summaries = _summaries(self._layers, rows, contexts, features_per("position", self._groups, sample))
        logits = summaries @ self.head_weights["outcome"] + self.head_weights["outcome.bias"]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def _encode_line(self, line: Line) -> _EncodedPosition:
        """Work out the legal moves of a line's last position, their features, and the convolutions."""
        moves = legal_moves(line.history[-1])
        sample = Sample(line.history[-1:], _NOBODY, moves, np.array([len(moves)], np.int32), self._nnue)
        group_features = features_per("move", self._groups, sample)
        plain_line = (line.history, line.moves)
        board_inputs = _board_inputs(self._convolutions, plain_line, _NOBODY, moves, group_features)
        return _EncodedPosition(plain_line, sample, board_inputs)

    def _predict_position(self, position: _EncodedPosition, context: np.ndarray) -> Prediction:
        """Return the prediction for an encoded position in one context, given as CONTEXT[1]."""
        history, _played = position.line
        moves = position.sample.moves
        sample = Sample(position.sample.positions, context, moves, position.sample.ends, self._nnue)
        group_features = features_per("position", self._groups, sample)
        logits, network_inputs, scalars = _run_shared_layers(
            self._layers,
            self._shortlist,
            position.line,
            moves,
            position.board_inputs,
            context,
            group_features,
        )
        heads = _Heads(self, sample.positions, context[0], scalars, network_inputs, logits)

        searched = None
        if self._networks_take_lookahead:
            nnue = self._nnue if self.looks_ahead else None
            lookahead = lookahead_features(
                nnue, history, context, moves, logits, position.searches, self._thrifty
            )
            network_inputs = np.concatenate([network_inputs, lookahead], axis=1)
            if self.looks_ahead:
                searched = searched_scores(lookahead)

        outputs, probabilities, habits = _run_networks_and_book(
            self._networks, self._book, history[-1], context, moves, logits, network_inputs
        )
        return Prediction(moves, outputs, probabilities, habits, searched, heads)
