"""What a model's `about["slots"]` records of each network's training.

A gain is in nats a pattern: the yes/no log-loss of the slot's fallback less that of its network. With
look-ahead it is stored against the shared layers alone, and the fallback is the network at epoch 0.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from annchess.kernel.slots import SLOTS

_CURVE_POINTS = 16


@dataclass(frozen=True)
class SlotHistory:
    """NaN stands for what was not measured."""

    epochs: np.ndarray
    """int[e]: those at which the curves are kept."""
    patterns: np.ndarray
    """float[SLOTS]: trained on; 0 for a fallback."""
    held_out_patterns: np.ndarray
    """float[SLOTS]."""
    gains: np.ndarray
    """float[SLOTS]: on the held-out patterns, at the epoch that was kept."""
    curves: np.ndarray
    """float[SLOTS, e, 2]: the gain on the training and on the held-out patterns."""

    @staticmethod
    def empty(epochs: int = 0) -> "SlotHistory":
        kept = np.unique(np.linspace(0, epochs, _CURVE_POINTS).round().astype(int))
        patterns, held_out, gains = np.full((3, SLOTS), np.nan)
        return SlotHistory(kept, patterns, held_out, gains, np.full((SLOTS, len(kept), 2), np.nan))

    def since_first_epoch(self) -> "SlotHistory":
        """With the gains of the network that training started from taken off."""
        first = self.curves[:, 0, 1]
        # Curves are stored to three digits, and a smaller difference is only their rounding.
        gains = np.where(np.isclose(self.gains, first, rtol=0.005, atol=0), 0, self.gains - first)
        return replace(self, gains=gains, curves=self.curves - self.curves[:, :1])

    def to_json(self) -> dict[str, Any]:
        """A curve is one string of numbers, since a list would take a line for each and slow every load."""

        def column(values: np.ndarray, convert: Any) -> list[Any]:
            return [None if math.isnan(value) else convert(value) for value in values.tolist()]

        return {
            "epochs": self.epochs.tolist(),
            "patterns": column(self.patterns, int),
            "held_out_patterns": column(self.held_out_patterns, int),
            "gains": column(self.gains, lambda gain: float(f"{gain:.4g}")),
            "curves": [
                None if np.isnan(curve).all() else " ".join(f"{gain:.3g}" for gain in curve.flat)
                for curve in self.curves
            ],
        }

    @staticmethod
    def from_json(content: Mapping[str, Any]) -> "SlotHistory":
        """Raises KeyError, TypeError or ValueError if it does not fit."""
        epochs = np.array(content["epochs"], int).ravel()
        columns = np.array([content[name] for name in ("patterns", "held_out_patterns", "gains")], float)
        curves = np.array(
            [str.split(curve or "nan " * 2 * len(epochs)) for curve in content["curves"]], float
        )
        patterns, held_out, gains = columns.reshape(3, SLOTS)
        return SlotHistory(epochs, patterns, held_out, gains, curves.reshape(SLOTS, len(epochs), 2))
