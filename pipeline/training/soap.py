"""SOAP (Vyas and others, 2024): Adam, run in the eigenbasis of each matrix's gradient covariance.

Board inputs are strongly correlated, which slows plain Adam. Unlike Muon's, this optimiser's costly part
is needed only once a round, which suits a CPU. Only the inputs' side is rotated: both sides gained nothing.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from annchess.pipeline.training.tensorflow_setup import tf

Tensors = Mapping[str, tf.Tensor]

_MOMENTUM, _SQUARES, _COVARIANCE = 0.9, 0.99, 0.98


class Soap:
    """`real` is the type of the gradients, and of the rotations. Weights not `rotated` get plain Adam."""

    def __init__(self, weights: Mapping[str, tf.Variable], real: tf.DType, rotated: Iterable[str]) -> None:
        self._weights, self._real = weights, real
        self._means = {name: tf.Variable(tf.zeros_like(weight)) for name, weight in weights.items()}
        self._squares = {name: tf.Variable(tf.zeros_like(weight)) for name, weight in weights.items()}
        self._steps = tf.Variable(0.0)
        sizes = {name: weights[name].shape[0] for name in rotated}
        self._covariances = {name: tf.Variable(tf.zeros([size, size])) for name, size in sizes.items()}
        self._bases = {name: tf.Variable(tf.eye(size, dtype=real)) for name, size in sizes.items()}
        self.step = tf.function(self._step, autograph=False)
        self.observe = tf.function(self._observe, autograph=False)
        # XLA fuses the element-wise work, but is slower than oneDNN at the products around it.
        self._adam = tf.function(self._adam_directions, jit_compile=True, autograph=False)
        self._apply = tf.function(self._descend, jit_compile=True, autograph=False)

    def _rotated(self, name: str, matrix: tf.Tensor, back: bool = False) -> tf.Tensor:
        return tf.matmul(self._bases[name], matrix, transpose_a=not back) if name in self._bases else matrix

    def _adam_directions(self, gradients: Tensors) -> Tensors:
        unbias = 1 / (1 - _SQUARES ** self._steps.assign_add(1.0))
        directions = {}
        for name, narrow in gradients.items():
            gradient = tf.cast(narrow, tf.float32)
            mean = self._means[name].assign(_MOMENTUM * self._means[name] + (1 - _MOMENTUM) * gradient)
            square = self._squares[name].assign(_SQUARES * self._squares[name] + (1 - _SQUARES) * gradient**2)
            # Just after a change of basis the squares can be far too small.
            direction = tf.clip_by_value(mean * tf.math.rsqrt(square * unbias + 1e-16), -1, 1)
            directions[name] = tf.cast(direction, self._real)
        return directions

    def _descend(self, directions: Tensors, rate: tf.Tensor, decay: tf.Tensor) -> None:
        for name, weight in self._weights.items():
            weight.assign(weight * (1 - rate * decay) - rate * tf.cast(directions[name], tf.float32))

    def _step(self, gradients: Tensors, rate: tf.Tensor, decay: tf.Tensor) -> None:
        directions = self._adam({name: self._rotated(name, gradient) for name, gradient in gradients.items()})
        self._apply({name: self._rotated(name, way, True) for name, way in directions.items()}, rate, decay)

    def _observe(self, gradients: Tensors) -> None:
        for name, covariance in self._covariances.items():
            product = tf.matmul(gradients[name], gradients[name], transpose_b=True)
            covariance.assign(_COVARIANCE * covariance + tf.cast(product, tf.float32))

    def _plain_means(self) -> dict[str, tf.Tensor]:
        return {
            name: self._rotated(name, tf.cast(mean, self._real), True) for name, mean in self._means.items()
        }

    def _take_bases(self, plain_means: Tensors) -> None:
        for name, covariance in self._covariances.items():
            matrix = covariance.numpy()
            # An input that was never active stays out of the rotation, so that its weights stay as they are.
            active = np.ix_(*[matrix.diagonal() > 0] * 2)
            basis = np.eye(len(matrix), dtype=np.float32)
            basis[active] = np.linalg.eigh(matrix[active])[1]
            self._bases[name].assign(tf.cast(basis, self._real))
        for name, mean in plain_means.items():
            self._means[name].assign(tf.cast(self._rotated(name, tf.cast(mean, self._real)), tf.float32))

    def refresh(self) -> None:
        """Move to the eigenbases of the gradients observed so far."""
        self._take_bases(self._plain_means())

    def _kept_as_they_are(self) -> dict[str, tf.Variable]:
        squares = {f"squares/{name}": square for name, square in self._squares.items()}
        covariances = {f"covariances/{name}": value for name, value in self._covariances.items()}
        return {"steps": self._steps, **squares, **covariances}

    def state(self) -> dict[str, np.ndarray]:
        """float32 arrays that can be averaged over replicas."""
        means = {f"means/{name}": tf.cast(mean, tf.float32) for name, mean in self._plain_means().items()}
        return {name: value.numpy() for name, value in {**means, **self._kept_as_they_are()}.items()}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Go on from a `state()`, with fresh bases. What it lacks starts from nothing."""
        for name, variable in self._kept_as_they_are().items():
            variable.assign(state[name] if name in state else tf.zeros_like(variable))
        self._take_bases(
            {name: state.get(f"means/{name}", tf.zeros_like(m)) for name, m in self._means.items()}
        )
