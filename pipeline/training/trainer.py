"""Gradient descent on examples in this process, for any network."""

import contextlib
import ctypes
import functools
import math
import os
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, Self

import numpy as np
from llvmlite import binding

from annchess.pipeline.data.examples import Examples
from annchess.pipeline.training.soap import Soap
from annchess.pipeline.training.tensorflow_setup import ON_GPU, tf

Arrays = Mapping[str, np.ndarray]
Tensors = Mapping[str, tf.Tensor]

_in_use = threading.Lock()


def _has_fast_bfloat16() -> bool:
    """Only oneDNN multiplies bfloat16 quickly, and only with these instructions: twice as fast as float32."""
    features = binding.get_host_cpu_features()
    one_dnn = sys.platform == "linux" and os.environ.get("TF_ENABLE_ONEDNN_OPTS") != "0"
    return one_dnn and not ON_GPU and bool(features.get("avx512bf16") or features.get("amx-bf16"))


FAST_FLOAT = tf.bfloat16 if _has_fast_bfloat16() else tf.float32


def _keep_freed_memory() -> None:
    """glibc hands every large tensor back to the system, and each step then pays to fault it in again."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3
        for option, size in ((trim_threshold, 2**29), (top_pad, 2**26), (mmap_threshold, 2**25)):
            mallopt(option, size)


class Trainer(ABC):
    """The graphs for one shape of network. Get one from `holding`."""

    def __init__(self, shapes: Mapping[str, tuple[int, ...]], batch_signature: Any) -> None:
        _keep_freed_memory()
        self._weights = {name: tf.Variable(tf.zeros(shape)) for name, shape in shapes.items()}
        self._compiled = functools.partial(tf.function, input_signature=[batch_signature], autograph=False)
        self._gradients = self._compiled(self._differentiate)

    @classmethod
    @contextlib.contextmanager
    def holding(cls, weights: Arrays, *arguments: Hashable) -> Iterator[Self]:
        """This process's trainer, with these weights. Its graphs take seconds to build, so it is kept."""
        with _in_use:
            trainer = _kept(
                cls, tuple(sorted((name, weight.shape) for name, weight in weights.items())), *arguments
            )
            trainer.load(weights)
            yield trainer

    @abstractmethod
    def _batch(self, examples: Examples) -> Any:
        """The arrays of one step."""

    @abstractmethod
    def _losses(self, weights: Tensors, batch: Any) -> tuple[tf.Tensor, tf.Tensor]:
        """What to minimise, and the loss to report."""

    @abstractmethod
    def _is_rotated(self, name: str, inputs: int) -> bool:
        """Whether the optimiser rotates a matrix with this many rows."""

    @abstractmethod
    def measure(self, examples: Examples) -> dict[str, float]:
        """`held_out_top1`, `held_out_loss` and any other figure for the learning curves."""

    @functools.cached_property
    def optimiser(self) -> Soap:
        matrices = {name: weight.shape[0] for name, weight in self._weights.items() if len(weight.shape) == 2}
        rotated = [name for name, inputs in matrices.items() if self._is_rotated(name, inputs)]
        return Soap(self._weights, FAST_FLOAT, rotated)

    def _narrow_weights(self) -> dict[str, tf.Tensor]:
        return {name: tf.cast(weight.read_value(), FAST_FLOAT) for name, weight in self._weights.items()}

    def _differentiate(self, batch: Any) -> tuple[dict[str, tf.Tensor], tf.Tensor]:
        weights = self._narrow_weights()
        with tf.GradientTape() as tape:
            tape.watch(weights)
            objective, reported = self._losses(weights, batch)
        return tape.gradient(objective, weights), reported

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
            gradients, loss = self._gradients(self._batch(examples.take(picked)))
            total += float(loss)
            if not math.isfinite(total):
                break
            if step % 4 == 0 or (first and step < 10):
                self.optimiser.observe(gradients)
            if first and step in (0, 10):
                self.optimiser.refresh()
            self.optimiser.step(gradients, *map(tf.constant, map(float, (rate((step + 0.5) / steps), decay))))
        return total / max(steps, 1)


@functools.lru_cache(maxsize=1)
def _kept(kind: Any, shapes: tuple[tuple[str, tuple[int, ...]], ...], *arguments: Hashable) -> Any:
    return kind(dict(shapes), *arguments)
