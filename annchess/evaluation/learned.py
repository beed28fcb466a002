"""The `learned` evaluation: the shared layers' prediction of win, draw and loss."""

import numpy as np

from annchess.errors import UsageError
from annchess.evaluation.base import CENTIPAWNS, Evaluation
from annchess.evaluation.chances import centipawns_of
from annchess.kernel.convert import START
from annchess.model.policy import Mover, Policy


class Learned(Evaluation):
    def __init__(self, policy: Policy, mover: Mover) -> None:
        if policy.outcomes(START[None], mover) is None:
            raise UsageError(
                "This model has not learned who wins, so it has no eval=learned. "
                "Use a model of the standard recipe, or another evaluation."
            )
        self._policy, self._mover = policy, mover

    def values(self, rows: np.ndarray) -> np.ndarray:
        win, draw, _ = np.asarray(self._policy.outcomes(rows, self._mover), np.float64).T
        return centipawns_of(win + draw / 2) / CENTIPAWNS
