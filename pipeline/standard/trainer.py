"""Running and training the shared layers on examples, in this process."""

import contextlib
import ctypes
import functools
import math
import sys
import threading
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from annchess.kernel.board_inputs import NUMBERS, PLANES
from annchess.kernel.move_facts import FACTS
from annchess.pipeline.standard.batches import Batch, Examples
from annchess.pipeline.standard.scores import Scores
from annchess.pipeline.standard.shared_layers import FAST_FLOAT, Outputs, forward, losses
from annchess.pipeline.standard.soap import Soap
from annchess.pipeline.tensorflow_setup import tf

Arrays = Mapping[str, np.ndarray]

_OUTCOME_WEIGHT = 0.2
_SCORING_BATCH = 1024
_BATCH_SIGNATURE = Batch(**dict.fromkeys(Batch._fields, tf.TensorSpec([None], tf.int32)))._replace(
    planes=tf.TensorSpec([None, 64, PLANES], tf.uint8),
    numbers=tf.TensorSpec([None, NUMBERS], tf.int8),
    facts=tf.TensorSpec([None, FACTS], tf.int8),
    boosts=tf.TensorSpec([None], tf.float32),
)


def _keep_freed_memory() -> None:
    """glibc hands every large tensor back to the system, and each step then pays to fault it in again."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3
        for option, size in ((trim_threshold, 2**29), (top_pad, 2**26), (mmap_threshold, 2**25)):
            mallopt(option, size)


class Trainer:
    """The graphs for one shape of shared layers. Get one from `trainer_with`."""

    def __init__(self, shapes: Mapping[str, tuple[int, ...]]) -> None:
        _keep_freed_memory()
        self._weights = {name: tf.Variable(tf.zeros(shape)) for name, shape in shapes.items()}
        compiled = functools.partial(tf.function, input_signature=[_BATCH_SIGNATURE], autograph=False)
        self._gradients, self._outputs = compiled(self._differentiate), compiled(self._forward)

    @functools.cached_property
    def optimiser(self) -> Soap:
        return Soap(self._weights, FAST_FLOAT)

    def _narrow_weights(self) -> dict[str, tf.Tensor]:
        return {name: tf.cast(weight.read_value(), FAST_FLOAT) for name, weight in self._weights.items()}

    def _forward(self, batch: Batch) -> Outputs:
        return forward(self._narrow_weights(), batch)

    def _differentiate(self, batch: Batch) -> tuple[dict[str, tf.Tensor], tf.Tensor]:
        weights = self._narrow_weights()
        with tf.GradientTape() as tape:
            tape.watch(weights)
            move_loss, outcome_loss, _ = losses(forward(weights, batch), batch)
            loss = move_loss + _OUTCOME_WEIGHT * outcome_loss
        return tape.gradient(loss, weights), move_loss

    def load(self, weights: Arrays) -> None:
        for name, variable in self._weights.items():
            variable.assign(weights[name].astype(np.float32))

    def weights(self) -> dict[str, np.ndarray]:
        return {name: variable.numpy() for name, variable in self._weights.items()}

    def train(
        self, examples: Examples, batch: int, rate: Callable[[float], float], decay: float, first: bool
    ) -> float:
        """One pass in the given order, and its mean loss; `rate` maps the share done to the learning rate.

        `first` says that the optimiser has seen no gradient yet. Stops once the loss is not a number.
        """
        batch = min(batch, len(examples))
        steps, total = round(len(examples) / max(batch, 1)), 0.0
        for step in range(steps):
            # Wrapping round keeps every batch one size, and so its kernels prepared.
            picked = np.arange(step * batch, (step + 1) * batch) % len(examples)
            gradients, loss = self._gradients(examples.take(picked).batch(thinned=True))
            total += float(loss)
            if not math.isfinite(total):
                break
            if step % 4 == 0 or (first and step < 10):
                self.optimiser.observe(gradients)
            if first and step in (0, 10):
                self.optimiser.refresh()
            self.optimiser.step(gradients, *map(tf.constant, map(float, (rate((step + 0.5) / steps), decay))))
        return total / max(steps, 1)

    def score(self, examples: Examples) -> Iterator[Scores]:
        """Every legal move of the examples, a batch at a time."""
        for first in range(0, len(examples), _SCORING_BATCH):
            batch = examples.take(slice(first, first + _SCORING_BATCH)).batch()
            logits, vectors, summaries, _ = (output.numpy() for output in self._outputs(batch))
            real = slice(batch.ends[-1])
            inputs = np.hstack([vectors[real], summaries[batch.owners[real]]])
            yield Scores(logits[real], batch.slots[real].astype(np.int16), inputs, batch.played, batch.ends)


_in_use = threading.Lock()


@functools.lru_cache(maxsize=1)
def _trainer(shapes: tuple[tuple[str, tuple[int, ...]], ...]) -> Trainer:
    return Trainer(dict(shapes))


@contextlib.contextmanager
def trainer_with(weights: Arrays) -> Iterator[Trainer]:
    """This process's trainer, loaded with these weights. Building its graphs takes seconds, so it is kept."""
    with _in_use:
        trainer = _trainer(tuple(sorted((name, weight.shape) for name, weight in weights.items())))
        trainer.load(weights)
        yield trainer
