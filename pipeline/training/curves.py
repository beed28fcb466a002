"""Reading a run's learning curves: what their axes measure, and whether they were still improving."""

from collections.abc import Mapping, Sequence

import numpy as np

from annchess.pipeline.settings import flag_of
from annchess.pipeline.training.run_record import RunRecord

NETWORKS = "1856 networks"
COMMON_NETWORK = "common network"
"""The names of two stages of training, and of their curves."""
_EPOCH_CURVES = (NETWORKS, COMMON_NETWORK)
_LAST_SHARE = 0.2
_LEAST_GAIN = 0.005
"""A curve is still improving if its held-out loss fell by this share of itself in its last fifth."""
_FEWEST_POINTS = 3


def unit_of(curve: str) -> str:
    """Return what the `x` of a curve counts, from the curve's name: "loss, by positions" gives positions."""
    _, separator, unit = curve.partition(", by ")
    if separator:
        return unit
    return "epochs" if curve in _EPOCH_CURVES else "rounds"


def recent_gain(points: Sequence[Mapping[str, float]]) -> float:
    """Return the share of a curve's held-out loss that its last fifth removed, or 0 if that is not known."""
    measured = [point for point in points if "held_out_loss" in point]
    if len(measured) < _FEWEST_POINTS:
        return 0.0
    xs = [point["x"] for point in measured]
    lowest_so_far = np.minimum.accumulate([point["held_out_loss"] for point in measured])
    earlier = np.interp((1 - _LAST_SHARE) * xs[-1], xs, lowest_so_far)
    return float(1 - lowest_so_far[-1] / earlier) if earlier > 0 else 0.0


def _setting_that_lengthens(curve: str, record: RunRecord) -> str:
    """Return the name of the setting that decides how long one of a run's curves goes on."""
    if curve == COMMON_NETWORK and record.recipe == "poster" and not record.has_one_network:
        return "common_epochs"
    return "passes" if unit_of(curve) == "rounds" and "passes" in record.settings else "epochs"


def still_improving(record: RunRecord) -> list[str]:
    """Return a sentence for each of a run's curves that was still improving when the run ended."""
    sentences = []
    for curve, points in record.curves.items():
        gain = recent_gain(points)
        if gain < _LEAST_GAIN:
            continue
        unit = unit_of(curve)
        setting = _setting_that_lengthens(curve, record)
        remedy = f"More {flag_of(setting)}" if setting in record.settings else "A longer run"
        sentences.append(
            f'The curve "{curve}" was still improving: its held-out loss fell by {gain:.1%} in the last '
            f"fifth of its {unit}. {remedy} may help."
        )
    return sentences
