"""The shared layers, as the network that is trained in rounds."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

import numpy as np

from annchess.features.groups import Groups
from annchess.model.shared_weights import first_weights
from annchess.pipeline.recipes.standard.settings import StandardSettings
from annchess.pipeline.training.rounds import Rounds, State

if TYPE_CHECKING:
    from annchess.pipeline.training.trainer import Trainer


class SharedRounds(Rounds[StandardSettings]):
    weight_decay = 0.03
    groups: Groups = ()

    def first_weights(self) -> State:
        shape = self.settings
        sizes = shape.width, shape.blocks, shape.square_width, shape.channels, shape.move_width
        return first_weights(*sizes, np.random.default_rng([self.seed, 2]))

    def trainer_with(self, weights: State) -> AbstractContextManager["Trainer"]:
        from annchess.pipeline.recipes.standard.trainer import SharedTrainer

        return SharedTrainer.holding(weights, self.groups)
