"""The shared layers in play. The `standard` recipe's `shared_layers` computes the same in training."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from annchess.kernel.attacks import king_attacks
from annchess.kernel.bits import bit, lowest, widen, without_lowest
from annchess.kernel.jit import inline, vectorised
from annchess.kernel.position import origin_of, target_of
from annchess.kernel.slots import slot_of
from annchess.policies.features.position_features import ONE, PLANES, SCALARS, WIDE_PLANES
from annchess.policies.standard.inputs import Inputs
from annchess.policies.standard.products import add_product, add_rows, padded
from annchess.policies.standard.shared_weights import MOVE_VECTOR, SUMMARY, WIDEST, sizes_of

_SCRATCH = 64 * WIDE_PLANES + SCALARS + WIDEST
"""The length of the scratch arrays `rows` and `values`, which list a layer's inputs that are not zero."""


class Layers(NamedTuple):
    """The weights as float32[inputs, units], padded for speed. A layer's bias, if any, is its last row."""

    board: np.ndarray
    """From the wide planes and the scalars to the trunk."""
    blocks: np.ndarray
    """[2 * blocks, width + 1, width]: the two layers of each of the trunk's residual blocks."""
    summary: np.ndarray
    """From the trunk to the summary, which the heads and every move's network see."""
    squares: np.ndarray
    """[64, width + 1, square width], so that only the squares that some move touches are read."""
    context: np.ndarray
    """From the trunk to the hidden layer of every move."""
    near1: np.ndarray
    """The first 3×3 convolution of the planes."""
    near2: np.ndarray
    """The second."""
    ends: np.ndarray
    """[2 (origin, target), square width + near2's width, move width]."""
    move_features: np.ndarray
    """From a move's features to its hidden layer."""
    arrivals: np.ndarray
    """[6 * 64, move width]: what a piece type on a target square adds to a move's hidden layer."""
    move: np.ndarray
    """From a move's hidden layer to its vector."""
    slots: np.ndarray
    """[SLOTS, MOVE_VECTOR + 1]: from a move's vector to its logit. Here the bias is the last column."""


def arrange(weights: Mapping[str, np.ndarray]) -> Layers:
    """Return the weights that `shared_weights` names, laid out as `run_layers` reads them."""

    def with_bias(name: str, input_groups: int = 0) -> np.ndarray:
        """Return a layer above its bias. If its inputs come in `input_groups` groups, each is padded."""
        matrix = weights[name]
        units = matrix.shape[1]
        if input_groups:
            matrix = padded(matrix.reshape(input_groups, -1, units), 1).reshape(-1, units)
        return padded(np.vstack([matrix, weights[f"{name}.bias"]]), 1)

    sizes = sizes_of(weights)
    blocks = [with_bias(f"block{n}.{half}", 1) for n in range(sizes.blocks) for half in ("up", "down")]
    squares = with_bias("squares", 1)[:, : 64 * sizes.square_width]
    squares = squares.reshape(-1, 64, sizes.square_width).swapaxes(0, 1)
    ends = weights["ends"].reshape(2, -1, sizes.move_width)
    from_trunk = padded(ends[:, : sizes.square_width], 1)
    from_convolutions = padded(ends[:, sizes.square_width :], 1)
    return Layers(
        board=with_bias("board"),
        blocks=padded(np.stack(blocks) if blocks else np.zeros((0, sizes.width + 1, sizes.width))),
        summary=with_bias("summary", 1),
        squares=padded(squares, 2),
        context=with_bias("context", 1),
        near1=with_bias("near1"),
        near2=with_bias("near2", 9),
        ends=padded(np.concatenate([from_trunk, from_convolutions], axis=1), 2),
        move_features=padded(weights["facts"] / ONE, 1),
        arrivals=padded(weights["arrivals"], 1),
        move=with_bias("move", 1),
        slots=padded(weights["slots"] + weights["any_slot"]),
    )


@inline
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """Copy one vector into the start of another. A slice assignment would take far longer to compile."""
    for index in range(len(source)):
        target[index] = source[index]


@inline
def _rectify(values: np.ndarray) -> None:
    """Replace a vector's negative values by 0, in place."""
    for index in range(len(values)):
        values[index] = max(values[index], np.float32(0))


@vectorised
def _dense(vector: np.ndarray, layer: np.ndarray, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return `vector @ weights + bias` for a layer whose last row is its bias.

    `rows` and `values` are scratch, as in `add_product`.
    """
    sums = layer[-1].copy()
    add_product(vector, layer, sums, rows, values)
    return sums


@vectorised
def trunk_of(layers: Layers, planes: np.ndarray, scalars: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return float32[width], the output of the residual blocks, and float32[SUMMARY], its summary.

    `planes` is a position's bitboards, and `scalars` its int8 scalars with those of any feature groups.
    """
    rows = np.empty(_SCRATCH, np.int64)
    values = np.empty(_SCRATCH, np.float32)
    trunk = layers.board[-1].copy()
    count = 0
    for plane in range(WIDE_PLANES):
        squares = planes[plane]
        while squares:
            rows[count] = (lowest(squares) * WIDE_PLANES + plane) * len(trunk)
            values[count] = 1
            squares = without_lowest(squares)
            count += 1
    for number in range(len(scalars)):
        rows[count] = (64 * WIDE_PLANES + number) * len(trunk)
        values[count] = scalars[number] / ONE
        count += scalars[number] != 0
    add_rows(rows, values, count, layers.board, trunk)
    _rectify(trunk)
    for block in range(0, len(layers.blocks), 2):
        inner = _dense(trunk, layers.blocks[block], rows, values)
        _rectify(inner)
        change = _dense(inner, layers.blocks[block + 1], rows, values)
        for unit in range(len(trunk)):
            trunk[unit] = max(trunk[unit] + change[unit], np.float32(0))
    summary = _dense(trunk, layers.summary, rows, values)
    _rectify(summary)
    return trunk, summary


@vectorised
def _gather_around(
    square: int, offsets: np.ndarray, entries: np.ndarray, tap_size: int, rows: np.ndarray, values: np.ndarray
) -> int:
    """List in `rows` and `values` what a 3×3 convolution sums at a square. Return how many there are.

    `entries[:, offsets[s] : offsets[s + 1]]` holds the flat row and the value of each active channel of
    square s. `tap_size` is the number of weights for one of the nine neighbours.
    """
    count = 0
    neighbours = king_attacks(square) | bit(square)
    while neighbours:
        other = lowest(neighbours)
        neighbours = without_lowest(neighbours)
        tap = 3 * ((other >> 3) - (square >> 3) + 1) + (other & 7) - (square & 7) + 1
        first = offsets[other]
        for entry in range(offsets[other + 1] - first):
            source = np.uint64(first + entry)
            place = np.uint64(count + entry)
            rows[place] = tap * tap_size + np.int32(entries[0, source])
            values[place] = entries[1, source]
        count += offsets[other + 1] - first
    return count


@vectorised
def _convolve(
    grid: np.ndarray, layer: np.ndarray, wanted: int, rows: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """Return float32[64, units]: a 3×3 convolution of the positive entries of float32[64, channels].

    Only the squares in the bitboard `wanted` are computed, and the rest are 0. `rows` and `values` are
    scratch.
    """
    channels = grid.shape[1]
    width = layer.shape[1]
    offsets = np.zeros(65, np.int64)
    entries = np.empty((2, grid.size + 1), np.float32)
    count = np.uint64(0)
    for square in range(64):
        for channel in range(channels):
            entries[0, count] = channel * width
            entries[1, count] = grid[square, channel]
            count += np.uint64(grid[square, channel] > 0)
        offsets[square + 1] = count
    result = np.zeros((64, width), np.float32)
    while wanted:
        square = lowest(wanted)
        wanted = without_lowest(wanted)
        _copy(layer[-1], result[square])
        found = _gather_around(square, offsets, entries, channels * width, rows, values)
        add_rows(rows, values, found, layer, result[square])
    return result


@inline
def _origins_and_targets(moves: np.ndarray) -> tuple[int, int]:
    """Return two bitboards: the squares that some kernel moves leave, and those that they reach."""
    origins = 0
    targets = 0
    for move in moves:
        origins |= bit(origin_of(widen(move)))
        targets |= bit(target_of(widen(move)))
    return origins, targets


@vectorised
def convolutions_of(
    near1: np.ndarray, near2: np.ndarray, planes: np.ndarray, moves: np.ndarray
) -> np.ndarray:
    """Return float32[64, units]: two 3×3 convolutions of int64[PLANES], on the squares that `moves` touch."""
    rows = np.empty(_SCRATCH, np.int64)
    values = np.empty(_SCRATCH, np.float32)
    grid = np.empty((64, PLANES), np.float32)
    for square in range(64):
        for plane in range(PLANES):
            grid[square, plane] = (planes[plane] >> square) & 1
    origins, targets = _origins_and_targets(moves)
    first = _convolve(grid, near1, widen(-1), rows, values)
    return _convolve(first, near2, origins | targets, rows, values)


@vectorised
def run_layers(
    layers: Layers, inputs: Inputs, convolved: np.ndarray, moves: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each move's logit, its network's inputs and its hidden layer, before any shortlist.

    They are float32[k], float32[k, MOVE_VECTOR + SUMMARY] and float32[k, units].
    `convolved` is from `convolutions_of`, for the same position and the same k moves.
    """
    rows = np.empty(_SCRATCH, np.int64)
    values = np.empty(_SCRATCH, np.float32)
    trunk, summary = trunk_of(layers, inputs.planes, inputs.scalars)
    origins, targets = _origins_and_targets(moves)

    # No square is both an origin and a target, so each has one part in the moves that touch it.
    context = _dense(trunk, layers.context, rows, values)
    square_parts = np.zeros((64, len(context)), np.float32)
    square_width = layers.squares.shape[2]
    square_vector = np.empty(layers.ends.shape[1], np.float32)
    trunk_rows = np.empty(len(trunk), np.int64)
    trunk_values = trunk.copy()
    active = 0
    for unit in range(len(trunk)):
        trunk_rows[active] = unit * square_width
        trunk_values[active] = trunk[unit]
        active += trunk[unit] > 0
    for square in range(64):
        if (origins | targets) & bit(square):
            _copy(layers.squares[square, -1], square_vector)
            add_rows(trunk_rows, trunk_values, active, layers.squares[square], square_vector)
            _copy(convolved[square], square_vector[square_width:])
            if origins & bit(square):
                _copy(context, square_parts[square])
            add_product(
                square_vector, layers.ends[(targets >> square) & 1], square_parts[square], rows, values
            )

    logits = np.empty(len(moves), np.float32)
    network_inputs = np.empty((len(moves), MOVE_VECTOR + SUMMARY), np.float32)
    hidden_layers = np.empty((len(moves), len(context)), np.float32)
    for index in range(len(moves)):
        hidden = hidden_layers[index]
        move = widen(moves[index])
        origin = origin_of(move)
        target = target_of(move)
        arrival = inputs.arrivals[index]
        for unit in range(len(hidden)):
            hidden[unit] = (
                square_parts[origin, unit] + square_parts[target, unit] + layers.arrivals[arrival, unit]
            )
        add_product(inputs.move_features[index], layers.move_features, hidden, rows, values)
        _rectify(hidden)
        move_vector = network_inputs[index]
        slot_weights = layers.slots[slot_of(move)]
        _copy(layers.move[-1], move_vector)
        add_product(hidden, layers.move, move_vector, rows, values)
        logit = slot_weights[MOVE_VECTOR]
        for unit in range(MOVE_VECTOR):
            move_vector[unit] = max(move_vector[unit], np.float32(0))
            logit += move_vector[unit] * slot_weights[unit]
        logits[index] = logit
        _copy(summary, move_vector[MOVE_VECTOR:])
    return logits, network_inputs, hidden_layers
