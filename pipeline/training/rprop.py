"""iRprop- (Igel and Hüsken) in TensorFlow, and the training of slots' networks with it.

A network's whole training is one call of an XLA graph that serves every slot. The graph walks the patterns
in chunks, so only one chunk is ever held as floats, and it stays in the processor's cache with the weights.
As a call sees one network, a result cannot depend on how the slots were grouped.

A network's parameters are one vector, float32[W + U]: all its W weights, and then the biases of its U units.
"""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annchess.pipeline.data.patterns import Patterns
from annchess.pipeline.training.network_settings import GROW, MAX_STEP, MIN_STEP, SHRINK, NetworkSettings
from annchess.pipeline.training.scaling import Scaling, Sums, first_parameters, folded, scaling_of, unfolded
from annchess.pipeline.training.tensorflow_setup import ON_GPU, tf
from annchess.policies.networks import layer_spans, row_lengths

ATTEMPTS = 3

_CHUNK = 8192 if ON_GPU else 128
"""Patterns that go through the network at once."""
_LEAST_CAPACITY = 131_072
"""XLA compiles for two seconds for each shape, so patterns are padded to this length times a power of 2.
The padding is never visited."""
_LEAST_HISTORY_ROWS = 256
"""For the same reason, all trainings of fewer epochs keep a history of one length."""
_ALIGNMENT = 64
"""TensorFlow needs a tensor's address to be a multiple of this."""


@dataclass(frozen=True)
class Fit:
    """One network's training. Each curve is float32[epochs + 1], a weighted sum over the patterns."""

    parameters: np.ndarray | None
    """float32[W + U] from the epoch with the lowest objective; None if every attempt diverged."""
    divergences: int
    training_losses: np.ndarray
    held_out_losses: np.ndarray
    held_out_right: np.ndarray
    """The held-out patterns whose "yes" or "no" it got right."""
    weights: np.ndarray
    """float64[2]: the total weight of the training and of the held-out patterns, to divide the curves by."""
    best_epoch: int

    def mean_losses(self, less: np.ndarray | float = 0.0) -> np.ndarray:
        """Return float64[epochs + 1, 2]: the training and the held-out loss a pattern, or NaN for no pattern.

        `less` is taken off the two sums before they are divided.
        """
        sums = np.stack([self.training_losses, self.held_out_losses], axis=1)
        with np.errstate(invalid="ignore"):
            return (sums - less) / self.weights


class Chunks(NamedTuple):
    """A slot's patterns as the graph takes them: first those to train on, then the held-out ones."""

    inputs: tf.Tensor
    """[chunks, _CHUNK, width], in the type that they are stored in."""
    targets: tf.Tensor
    """float32[chunks, 3, _CHUNK]: `played`, `weights` and `bases`, as in `Patterns`. Padding weighs 0."""
    training_end: np.ndarray
    held_out_end: np.ndarray
    """int32: one past the last chunk of each kind."""


class _Layers(NamedTuple):
    """A network's parameters, or their gradients, from the first layer to the last."""

    matrices: list[tf.Tensor]
    biases: list[tf.Tensor]


class _Search(NamedTuple):
    """What one epoch hands to the next. The first four tensors are float32[W + U]."""

    parameters: tf.Tensor
    signs: tf.Tensor
    steps: tf.Tensor
    best_parameters: tf.Tensor
    lowest_objective: tf.Tensor
    history: tf.Tensor
    """float32[rows, 4], by epoch: the objective, and then the three curves of `Fit`. Later rows are 0."""


def rprop_step(
    parameters: tf.Tensor, gradient: tf.Tensor, previous_signs: tf.Tensor, steps: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Take one iRprop- step. Return the new parameters, the signs to pass next time, and the new steps.

    All the tensors have one shape. A parameter whose gradient has changed its sign stays where it is.
    """
    signs = tf.sign(gradient)
    agreement = signs * previous_signs
    factors = tf.where(agreement > 0, GROW, tf.where(agreement < 0, SHRINK, 1.0))
    steps = tf.clip_by_value(steps * factors, MIN_STEP, MAX_STEP)
    signs = tf.where(agreement < 0, 0.0, signs)
    return parameters - signs * steps, signs, steps


def _layers_of(parameters: tf.Tensor, sizes: Sequence[int]) -> _Layers:
    """Cut float32[W + U] into the matrices and biases of a network whose layers have these sizes."""
    weight_count, _ = row_lengths(sizes)
    layers = _Layers([], [])
    for inputs, (weight_span, unit_span) in zip(sizes, layer_spans(sizes), strict=False):
        layers.matrices.append(tf.reshape(parameters[weight_span], (inputs, -1)))
        layers.biases.append(parameters[weight_count:][unit_span])
    return layers


def _forward(layers: _Layers, inputs: tf.Tensor) -> list[tf.Tensor]:
    """Return the values of every layer for float32[n, width], from those inputs to the logits, [n, 1]."""
    values = [inputs]
    for matrix, bias in zip(layers.matrices[:-1], layers.biases[:-1], strict=True):
        values.append(tf.tanh(values[-1] @ matrix + bias))
    values.append(values[-1] @ layers.matrices[-1] + layers.biases[-1])
    return values


def _backward(layers: _Layers, values: Sequence[tf.Tensor], errors: tf.Tensor) -> _Layers:
    """Return the gradient by each matrix and bias, from `_forward`'s values and the logits' gradient."""
    gradients = _Layers([], [])
    for layer in reversed(range(len(layers.matrices))):
        gradients.matrices.insert(0, tf.matmul(values[layer], errors, transpose_a=True))
        gradients.biases.insert(0, tf.reduce_sum(errors, axis=0))
        if layer > 0:
            by_outputs = tf.matmul(errors, layers.matrices[layer], transpose_b=True)
            errors = by_outputs * (1 - tf.square(values[layer]))
    return gradients


def _sum_over_chunks(layers: _Layers, chunks: Chunks, scaling: Scaling, training: bool) -> list[tf.Tensor]:
    """Return weighted sums over the training chunks, or over the held-out ones. The first is the loss.

    For training, the rest are its gradients by the matrices and then by the biases. Otherwise there is one
    more, the right answers.
    """

    def add_chunk(chunk: tf.Tensor, sums: list[tf.Tensor]) -> tuple[tf.Tensor, list[tf.Tensor]]:
        """Return the number of the next chunk, and the sums with this chunk's terms added."""
        inputs = (tf.cast(chunks.inputs[chunk], tf.float32) - scaling.centres) * scaling.factors
        values = _forward(layers, inputs)
        played, weights, bases = tf.unstack(chunks.targets[chunk])
        logits = values[-1][:, 0] + bases
        terms = [tf.reduce_sum(weights * (tf.nn.softplus(logits) - played * logits))]
        if training:
            errors = weights * (tf.sigmoid(logits) - played)
            gradients = _backward(layers, values, errors[:, None])
            terms += gradients.matrices + gradients.biases
        else:
            terms.append(tf.reduce_sum(weights * tf.where(logits > 0, played, 1 - played)))
        return chunk + 1, [total + term for total, term in zip(sums, terms, strict=True)]

    if training:
        first = tf.constant(0)
        end = chunks.training_end
        zeros = [tf.zeros(()), *map(tf.zeros_like, layers.matrices + layers.biases)]
    else:
        first = chunks.training_end
        end = chunks.held_out_end
        zeros = [tf.zeros(()), tf.zeros(())]
    _, sums = tf.while_loop(lambda chunk, _: chunk < end, add_chunk, (first, zeros))
    return sums


def _whitened(vector: tf.Tensor, scaling: Scaling, sizes: Sequence[int], whiten: tf.Tensor) -> tf.Tensor:
    """Do `Scaling.whitened` in the graph if `whiten` is true, for a network with these layer sizes."""
    if scaling.whitening is None:
        return vector

    def multiplied() -> tf.Tensor:
        end = sizes[0] * sizes[1]
        first_layer = scaling.whitening @ tf.reshape(vector[:end], sizes[:2])
        return tf.concat([tf.reshape(first_layer, [-1]), vector[end:]], 0)

    return tf.cond(whiten, multiplied, lambda: vector)


@functools.cache
def _gradient_graph(sizes: tuple[int, ...]) -> Callable[..., tf.Tensor]:
    """Return the compiled function that measures a network with these layer sizes, and takes no step."""

    def measure(parameters: tf.Tensor, chunks: Chunks, scaling: Scaling) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the `losses` and the `gradient` of `Sums`."""
        layers = _layers_of(parameters, sizes)
        loss, *gradients = _sum_over_chunks(layers, chunks, scaling, training=True)
        held_out_loss, _right = _sum_over_chunks(layers, chunks, scaling, training=False)
        return tf.stack([loss, held_out_loss]), tf.concat([tf.reshape(part, [-1]) for part in gradients], 0)

    return tf.function(measure, jit_compile=True, autograph=False)


def sums_over(
    chunks: Chunks, weights: np.ndarray, sizes: tuple[int, ...], scaling: Scaling, parameters: np.ndarray
) -> Sums:
    """Return the sums of a network's `parameters` over the `chunks` and `weights` that `chunked` gave."""
    losses, gradient = map(np.asarray, _gradient_graph(sizes)(parameters, chunks, scaling))
    return Sums(losses.astype(np.float64), weights, gradient)


@functools.cache
def _training_graph(sizes: tuple[int, ...], history_rows: int) -> Callable[..., tf.Tensor]:
    """Return the compiled function that trains a network with these layer sizes, for under so many epochs."""

    def train(
        start: tf.Tensor,
        anchor: tf.Tensor,
        epochs: tf.Tensor,
        chunks: Chunks,
        scaling: Scaling,
        whiten: tf.Tensor,
        decay: tf.Tensor,
        first_step: tf.Tensor,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Train from `start`, with decay towards `anchor`. Return the best parameters and the history."""

        def epoch(number: tf.Tensor, search: _Search) -> tuple[tf.Tensor, _Search]:
            """Measure the current parameters and take one step. Return the next epoch's number and state."""
            layers = _layers_of(search.parameters, sizes)
            loss, *gradients = _sum_over_chunks(layers, chunks, scaling, training=True)
            strayed = search.parameters - anchor
            objective = loss + decay / 2 * tf.reduce_sum(tf.square(strayed))
            gradient = tf.concat([tf.reshape(part, [-1]) for part in gradients], 0) + decay * strayed
            held_out_loss, held_out_right = _sum_over_chunks(layers, chunks, scaling, training=False)
            row = tf.stack([objective, loss, held_out_loss, held_out_right])
            is_best = objective < search.lowest_objective
            gradient = _whitened(gradient, scaling, sizes, whiten)
            parameters, signs, steps = rprop_step(search.parameters, gradient, search.signs, search.steps)
            if scaling.whitening is not None:
                parameters = search.parameters - _whitened(signs * steps, scaling, sizes, whiten)
            return number + 1, _Search(
                parameters,
                signs,
                steps,
                best_parameters=tf.where(is_best, search.parameters, search.best_parameters),
                lowest_objective=tf.where(is_best, objective, search.lowest_objective),
                history=tf.where(tf.range(history_rows)[:, None] == number, row, search.history),
            )

        zeros = tf.zeros_like(start)
        first = _Search(start, zeros, zeros + first_step, start, np.inf, tf.zeros((history_rows, 4)))
        # The extra pass measures what the last step did.
        _, last = tf.while_loop(lambda number, _: number <= epochs, epoch, (0, first))
        return last.best_parameters, last.history

    return tf.function(train, jit_compile=True, autograph=False)


def _padded(chunks: np.ndarray) -> tf.Tensor:
    """Return a tensor that starts with these chunks, and has room for the next capacity of patterns."""
    count = _LEAST_CAPACITY // _CHUNK
    while count < len(chunks):
        count *= 2
    if ON_GPU:
        return tf.pad(chunks, [[0, count - len(chunks)], [0, 0], [0, 0]])
    # Writing or copying the padding would take as long as training a small slot. So the tensor shares an
    # array's memory, whose untouched pages cost nothing.
    shape = (count, *chunks.shape[1:])
    size = math.prod(shape) * chunks.itemsize
    memory = np.empty(size + _ALIGNMENT, np.uint8)
    first = -memory.ctypes.data % _ALIGNMENT
    padded = memory[first : first + size].view(chunks.dtype).reshape(shape)
    padded[: len(chunks)] = chunks
    return tf.experimental.dlpack.from_dlpack(padded.__dlpack__())


def chunked(training: Patterns, held_out: Patterns) -> tuple[Chunks, np.ndarray]:
    """Return the patterns laid out for the graph, and float64[2]: the total weight of each of the two."""
    training_end = math.ceil(len(training) / _CHUNK)
    held_out_end = training_end + math.ceil(len(held_out) / _CHUNK)
    length = held_out_end * _CHUNK
    width = training.inputs.shape[1]
    inputs = np.zeros((length, width), training.inputs.dtype)
    targets = np.zeros((3, length), np.float32)
    played, weights, bases = targets
    total_weights = []
    for patterns, first_chunk in ((training, 0), (held_out, training_end)):
        span = slice(first_chunk * _CHUNK, first_chunk * _CHUNK + len(patterns))
        inputs[span] = patterns.inputs
        played[span] = patterns.played
        weights[span] = 1 if patterns.weights is None else patterns.weights
        bases[span] = 0 if patterns.bases is None else patterns.bases
        total_weights.append(weights[span].sum())

    chunks = Chunks(
        _padded(inputs.reshape(held_out_end, _CHUNK, width)),
        _padded(targets.reshape(3, held_out_end, _CHUNK).swapaxes(0, 1)),
        np.array(training_end, np.int32),
        np.array(held_out_end, np.int32),
    )
    return chunks, np.array(total_weights, np.float64)


def fit_network(
    slot: int, patterns: Patterns, settings: NetworkSettings, seed: int, prior: np.ndarray | None = None
) -> Fit:
    """Train one slot's network on its patterns. `slot` and `seed` decide the first weights.

    With the parameters of a `prior` network, it starts there instead, and decays towards them.
    A network diverges if its objective stops being a number, or ends at over twice where it began. It
    then starts again with other first weights and a tenth of the first step.
    """
    sizes = settings.layer_sizes(patterns.inputs.shape[1])
    train = _training_graph(sizes, max(settings.epochs + 1, _LEAST_HISTORY_ROWS))
    training, held_out = patterns.split()
    chunks, weights = chunked(training, held_out)
    whiten = settings.whiten_from is not None and len(training) >= settings.whiten_from
    scaling = scaling_of(training.inputs, settings, whiten)
    if settings.whiten_from is not None and not whiten:
        # Never used, but with a matrix in its place the slot shares the graph of those that are whitened.
        scaling = scaling._replace(whitening=np.eye(sizes[0], dtype=np.float32))
    epochs = np.array(settings.epochs, np.int32)
    decay = np.array(settings.decay, np.float32)
    for attempt in range(ATTEMPTS):
        if prior is None:
            start = first_parameters(sizes, settings, np.random.default_rng([seed, slot, attempt]))
            anchor = np.zeros_like(start)
        else:
            start = unfolded(prior, sizes, scaling, settings.input_scale)
            anchor = start
        first_step = np.array(settings.first_step / 10**attempt, np.float32)
        trained = train(start, anchor, epochs, chunks, scaling, np.array(whiten), decay, first_step)
        best, history = map(np.asarray, trained)
        objectives, training_losses, held_out_losses, held_out_right = history[: epochs + 1].T
        if np.isfinite(objectives).all() and objectives[-1] <= 2 * objectives[0] + 1:
            if settings.input_spread:
                best = folded(best, sizes, scaling, settings.input_scale)
            best_epoch = int(objectives.argmin())
            return Fit(best, attempt, training_losses, held_out_losses, held_out_right, weights, best_epoch)
    no_curve = np.zeros(settings.epochs + 1, np.float32)
    return Fit(None, ATTEMPTS, no_curve, no_curve, no_curve, np.zeros(2), best_epoch=0)
