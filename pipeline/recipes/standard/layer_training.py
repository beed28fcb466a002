"""The shared layers, as the network that is trained in rounds."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

import numpy as np

from annchess.evaluation.nnue.network import Nnue
from annchess.models.file import Model
from annchess.pipeline.recipes.standard.settings import StandardSettings
from annchess.pipeline.training.rounds import Rounds
from annchess.pipeline.training.state import State, section
from annchess.policies.standard.groups import CLOCKS
from annchess.policies.standard.parts import StandardParts
from annchess.policies.standard.shared_weights import first_weights, grow_weights, pad_weights

if TYPE_CHECKING:
    from annchess.pipeline.recipes.standard.trainer import SharedTrainer

BASE = "base.bin"
PROBE_EVALUATION = "probe.bin"
"""Copies in the run's folder of the files that the settings name, which workers may not see."""


class SharedRounds(Rounds[StandardSettings]):
    """The rounds of a `standard` run, and the models that its settings name."""

    weight_decay = 0.03

    @property
    def learning_rate(self) -> float:
        if self.settings.base:
            return self.settings.learning_rate * self.settings.base_rate
        return self.settings.learning_rate

    @property
    def cooldown(self) -> float:
        return self.settings.cooldown

    def _stored_copy(self, file_name: str) -> Model:
        """Return the model that the client has copied into the run's folder under `file_name`."""
        name = f"{self.run_folder}/{file_name}"
        return Model.from_bytes(self.store.get(name), self.store.url_of(name))

    def base(self) -> Model | None:
        """Return the model that the run goes on from, if there is one."""
        return self._stored_copy(BASE) if self.settings.base else None

    def probe(self) -> Model | None:
        """Return the file of the NNUE that the look-ahead or the evaluation input uses, if either is on."""
        return self._stored_copy(PROBE_EVALUATION) if self.settings.evaluates else None

    def nnue(self) -> Nnue | None:
        """Return the NNUE of the look-ahead or the evaluation input, ready to use, if either is on."""
        probe = self.probe()
        return Nnue.packed(probe.arrays) if probe else None

    def first_weights(self) -> State:
        """Return the base's weights grown to the run's sizes, or else random ones. New inputs weigh zero."""
        groups = self.settings.groups
        random = np.random.default_rng([self.seed, 2])
        base = self.base()
        if not base:
            return pad_weights(first_weights(self.settings.sizes, random), groups)
        return grow_weights(
            pad_weights(StandardParts.of(base).weights, groups), groups, self.settings.sizes, random
        )

    def _averaged_with_base(self, trained: State) -> State:
        """Return the average of trained weights with the first ones, which predict moves as the base does."""
        share = self.settings.base_share
        first = self.first_weights()
        if CLOCKS not in StandardParts.of(self._stored_copy(BASE)).groups:
            # The base predicts no times, so the layers for them started as noise.
            first |= {name: weight for name, weight in trained.items() if name.startswith("think")}
        return {name: share * first[name] + (1 - share) * weight for name, weight in trained.items()}

    def final_weights(self) -> State:
        """Return the last weights as the model stores them, so that the networks train on what play sees."""
        weights = section(self.state_after(self.count), "weights")
        if self.settings.base_share:
            weights = self._averaged_with_base(weights)
        return {name: weight.astype(np.float16) for name, weight in weights.items()}

    def trainer_with(self, weights: State) -> AbstractContextManager["SharedTrainer"]:
        from annchess.pipeline.recipes.standard.trainer import SharedTrainer

        return SharedTrainer.of(weights, self.settings.groups, self.nnue())
