"""Training the shared layers in rounds. Each step publishes under a name derived from its inputs.

In a round every replica starts from the same checkpoint and takes its own steps. Their mean change is then
applied with Nesterov momentum. A checkpoint holds the weights, that momentum and the optimiser's state.
"""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from annchess.errors import AnnchessError
from annchess.model.shared_weights import first_weights
from annchess.pipeline.dataset import Shard
from annchess.pipeline.standard.batches import Examples
from annchess.pipeline.standard.deal import ROUND_STEPS, Cut, Roles, examples_in, held_out_examples
from annchess.pipeline.standard.scores import Scores
from annchess.pipeline.standard.settings import StandardSettings
from annchess.pipeline.store import Store

_WEIGHT_DECAY = 0.03
_MOMENTUM = 0.6
_DECAYING_SHARE = 0.85
_ATTEMPTS = 3
_PROGRESS_POSITIONS = 8192


def section(arrays: Mapping[str, np.ndarray], name: str) -> dict[str, np.ndarray]:
    return {
        key.removeprefix(f"{name}/"): array for key, array in arrays.items() if key.startswith(f"{name}/")
    }


def _sections(**sections: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {f"{name}/{key}": array for name, arrays in sections.items() for key, array in arrays.items()}


@dataclass(frozen=True)
class Rounds:
    """All that the steps need to know about a run."""

    store: Store
    folder: str
    roles: Roles
    settings: StandardSettings
    seed: int
    replicas: int
    count: int

    def checkpoint(self, done: int) -> str:
        return f"{self.folder}/checkpoints/{done:06d}.bin"

    def replica_folder(self, number: int) -> str:
        return f"{self.folder}/replicas/{number:06d}"

    def _result(self, number: int, replica: int) -> str:
        lone = self.replicas == 1
        return self.checkpoint(number + 1) if lone else f"{self.replica_folder(number)}/{replica}.bin"

    def state_after(self, done: int) -> dict[str, np.ndarray]:
        if done:
            return self.store.get_arrays(self.checkpoint(done))
        shape = self.settings
        sizes = shape.width, shape.blocks, shape.square_width, shape.channels, shape.move_width
        return _sections(weights=first_weights(*sizes, np.random.default_rng([self.seed, 2])))

    def _rate(self, done: float) -> float:
        """A short warm-up, a plateau, and a straight line down to nothing."""
        warm_up = min(30 / ROUND_STEPS, self.count / 10)
        return self.settings.learning_rate * min(done / warm_up, 1, (1 - done / self.count) / _DECAYING_SHARE)

    def train_replica(self, number: int, dealt: tuple[int, Sequence[Cut]]) -> tuple[int, float, int]:
        """Returns the positions seen, their mean loss, and how often training diverged and began again."""
        from annchess.pipeline.standard.trainer import trainer_with

        replica, hand = dealt
        start = self.state_after(number)
        if not hand:  # more replicas than there is data for
            self.store.put_arrays(self._result(number, replica), start)
            return 0, 0.0, 0
        examples = examples_in(
            self.store, self.roles, hand, np.random.default_rng([self.seed, number, replica])
        )
        for attempt in range(_ATTEMPTS):
            with trainer_with(section(start, "weights")) as trainer:
                trainer.optimiser.restore(section(start, "optimiser"))
                rate = functools.partial(self._slowed_rate, number, attempt)
                loss = trainer.train(examples, self.settings.batch, rate, _WEIGHT_DECAY, first=number == 0)
                state = _sections(weights=trainer.weights(), optimiser=trainer.optimiser.state())
            if math.isfinite(loss) and all(np.isfinite(array).all() for array in state.values()):
                self.store.put_arrays(self._result(number, replica), state)
                return len(examples), loss, attempt
        raise AnnchessError("The shared layers diverged again and again. Train with a lower --learning-rate.")

    def _slowed_rate(self, number: int, attempt: int, share: float) -> float:
        return self._rate(number + share) / 10**attempt

    def merge(self, number: int) -> None:
        """Make the next checkpoint from the results of a round's replicas."""
        start = self.state_after(number)
        merged: dict[str, np.ndarray] = {}
        for replica in range(self.replicas):
            for name, array in self.store.get_arrays(self._result(number, replica)).items():
                merged[name] = merged.get(name, 0) + array / self.replicas
        # Momentum repeats a change, which would only overshoot when the rounds are too few to correct it.
        momentum = min(_MOMENTUM, 1 - 1 / self.replicas) if number and self.count >= 8 else 0
        for name, before in section(start, "weights").items():
            change = merged[f"weights/{name}"] - before
            velocity = merged[f"velocity/{name}"] = momentum * start.get(f"velocity/{name}", 0) + change
            merged[f"weights/{name}"] = before + change + momentum * velocity
        self.store.put_arrays(self.checkpoint(number + 1), merged)

    def measure(self, shards: Sequence[Shard], done: int) -> tuple[float, float]:
        """The held-out log-loss and top-1 accuracy of a checkpoint. There must be held-out positions."""
        from annchess.pipeline.standard.trainer import trainer_with

        with trainer_with(section(self.state_after(done), "weights")) as trainer:
            scores = Scores.join(list(trainer.score(_progress_sample(self.store, self.roles, tuple(shards)))))
        return scores.log_loss(probabilities := scores.probabilities()), scores.top1(probabilities)


@functools.lru_cache(maxsize=1)
def _progress_sample(store: Store, roles: Roles, shards: tuple[Shard, ...]) -> Examples:
    return held_out_examples(store, roles, shards, _PROGRESS_POSITIONS)
