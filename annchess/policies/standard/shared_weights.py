"""The names and shapes of the shared layers' weights. Matrices are [inputs, units]."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from annchess.kernel.slots import SLOTS
from annchess.policies.features.move_features import MOVE_FEATURES
from annchess.policies.features.position_features import PLANES, SCALARS, WIDE_PLANES
from annchess.policies.standard.groups import CLOCKS, Groups, width_of
from annchess.policies.think_time import BINS

MOVE_VECTOR = 32
"""The numbers that describe a move to its own network."""
SUMMARY = 16
"""The numbers that describe the position to every move's network."""
STANDING_FEATURES = 7
"""The numbers that tell the shortlist how likely a move is beside its rivals."""
WIDEST = 4096
"""The most inputs of a hidden layer, which bounds the scratch arrays of compiled code."""
_PREFIX = "shared."
_THINK_WIDTH = 64


class Sizes(NamedTuple):
    """The settings that decide the shapes of the shared layers."""

    width: int
    """Units of the trunk."""
    blocks: int
    """Residual blocks of the trunk."""
    square_width: int
    """What the trunk tells each square."""
    channels: int
    """Those of the first convolution. The second has half as many."""
    move_width: int
    """Units of each move's hidden layer."""
    shortlist_width: int = 0
    """Units of the layers that look again at the likeliest moves, or 0 if there are none."""


class _Layer(NamedTuple):
    """A layer's shape, and how its weights start. Its inputs and units come in runs, which each may grow."""

    inputs: tuple[int, ...]
    units: tuple[int, ...]
    spread: float
    """The standard deviation of its first weights."""
    has_bias: bool = True

    @property
    def shape(self) -> tuple[int, int]:
        return sum(self.inputs), sum(self.units)


def _layers(sizes: Sizes, groups: Groups = ()) -> dict[str, _Layer]:
    """Return the layers that predict moves and outcomes, by name, in the order in which they are drawn."""
    width, blocks, square_width, channels, move_width, _ = sizes
    trunk = (width,)
    hidden = (move_width,)
    layers = {"board": _Layer((64 * WIDE_PLANES + _scalars(groups),), trunk, 200**-0.5)}
    for block in range(blocks):
        layers[f"block{block}.up"] = _Layer(trunk, trunk, 1.4 * width**-0.5)
        layers[f"block{block}.down"] = _Layer(trunk, trunk, 0.3 * width**-0.5)
    both_ends = 2 * (square_width, channels // 2)
    layers |= {
        "summary": _Layer(trunk, (SUMMARY,), width**-0.5),
        "outcome": _Layer((SUMMARY,), (3,), 0.05),
        "squares": _Layer(trunk, 64 * (square_width,), 0.5 * width**-0.5),
        "context": _Layer(trunk, hidden, 0.5 * width**-0.5),
        "near1": _Layer((9 * PLANES,), (channels,), 40**-0.5),
        "near2": _Layer(9 * (channels,), (channels // 2,), (9 * channels) ** -0.5),
        "facts": _Layer((MOVE_FEATURES + width_of(groups, "move"),), hidden, 50**-0.5, has_bias=False),
        "ends": _Layer(both_ends, hidden, 0.7 * sum(both_ends) ** -0.5, has_bias=False),
        "arrivals": _Layer((6 * 64,), hidden, 0, has_bias=False),
        "move": _Layer(hidden, (MOVE_VECTOR,), 1.4 * move_width**-0.5),
        "slots": _Layer((SLOTS,), (MOVE_VECTOR + 1,), 0, has_bias=False),
        "any_slot": _Layer((1,), (MOVE_VECTOR + 1,), 0.05, has_bias=False),
    }
    return layers | _shortlist_layers(sizes, groups)


def _scalars(groups: Groups) -> int:
    """Return how many scalars describe a position to a model with these feature groups."""
    return SCALARS + width_of(groups, "position")


def _shortlist_layers(sizes: Sizes, groups: Groups) -> dict[str, _Layer]:
    """Return the layers that look again at the likeliest moves, by name. At first they change no logit."""
    if not sizes.shortlist_width:
        return {}
    units = (sizes.shortlist_width,)
    hidden = (sizes.move_width,)
    scalars = (_scalars(groups),)
    return {
        "shortlist.move": _Layer(hidden, units, 0.6 * sizes.move_width**-0.5, has_bias=False),
        "shortlist.standing": _Layer((STANDING_FEATURES,), units, 0.2, has_bias=False),
        "shortlist.rivals": _Layer(hidden, units, 0.35 * sizes.move_width**-0.5, has_bias=False),
        "shortlist.scalars": _Layer(scalars, units, 0),
        "shortlist.gate": _Layer(scalars, units, 0, has_bias=False),
        "shortlist.up": _Layer(units, units, 1.4 * sizes.shortlist_width**-0.5, has_bias=False),
        "shortlist.down": _Layer(units, units, 0.3 * sizes.shortlist_width**-0.5, has_bias=False),
        "shortlist.logit": _Layer(units, (1,), 0, has_bias=False),
    }


def _think_layers(groups: Groups) -> dict[str, _Layer]:
    """Return the layers that predict the time spent, by name. Only a model that sees the clocks has any."""
    if CLOCKS not in groups:
        return {}
    return {
        "think.scalars": _Layer((_scalars(groups),), (_THINK_WIDTH,), 0.1),
        "think.move": _Layer((MOVE_VECTOR + SUMMARY + 2,), (_THINK_WIDTH,), 0.05, has_bias=False),
        "think": _Layer((_THINK_WIDTH,), (BINS,), 0.02),
    }


def _drawn(layers: Mapping[str, _Layer], random: np.random.Generator) -> dict[str, np.ndarray]:
    """Return random float32 weights for the layers, with biases of zero under `NAME.bias`."""
    weights = {}
    for name, layer in layers.items():
        weights[name] = random.standard_normal(layer.shape, np.float32) * np.float32(layer.spread)
        if layer.has_bias:
            weights[f"{name}.bias"] = np.zeros(sum(layer.units), np.float32)
    return weights


def first_weights(sizes: Sizes, random: np.random.Generator) -> dict[str, np.ndarray]:
    """Return random weights to start training from, with no feature groups."""
    weights = _drawn(_layers(sizes), random)
    # So that a rating, site or speed that no game has changes nothing.
    weights["board"][-SCALARS:] = 0
    return weights


def pad_weights(weights: Mapping[str, np.ndarray], groups: Groups) -> dict[str, np.ndarray]:
    """Return weights for a longer list of feature groups. They ignore the new ones until trained."""
    layers = _layers(sizes_of(weights), groups) | _think_layers(groups)
    padded = _drawn(_think_layers(groups), np.random.default_rng(0)) | dict(weights)
    for name, layer in layers.items():
        padded[name] = np.pad(padded[name], ((0, sum(layer.inputs) - len(padded[name])), (0, 0)))
    return padded


def _places(old_runs: tuple[int, ...], new_runs: tuple[int, ...]) -> np.ndarray:
    """Return the indices of a layer's old inputs or units once each run of them has grown at its end."""
    starts = np.cumsum([0, *new_runs[:-1]])
    return np.concatenate([start + np.arange(length) for start, length in zip(starts, old_runs, strict=True)])


def grow_weights(
    weights: Mapping[str, np.ndarray], groups: Groups, sizes: Sizes, random: np.random.Generator
) -> dict[str, np.ndarray]:
    """Return weights of larger `sizes` that predict the same as these, which are for the same `groups`.

    A new unit has random inputs, so that it can learn. No old unit reads it until then.
    """
    old_sizes = sizes_of(weights)
    new_layers = _layers(sizes, groups)
    grown = pad_weights(first_weights(sizes, random), groups)
    grown |= {name: weight for name, weight in weights.items() if name.startswith("think")}
    for block in range(old_sizes.blocks, sizes.blocks):
        grown[f"block{block}.down"][:] = 0
    for name, old in _layers(old_sizes, groups).items():
        inputs = _places(old.inputs, new_layers[name].inputs)
        units = _places(old.units, new_layers[name].units)
        grown[name][:, units] = 0
        grown[name][np.ix_(inputs, units)] = weights[name]
        if old.has_bias:
            grown[f"{name}.bias"][units] = weights[f"{name}.bias"]
    return grown


def blocks_in(names: Iterable[str]) -> int:
    """Return how many residual blocks the trunk has, given the names of the weights."""
    return sum(name.startswith("block") and name.endswith(".up") for name in names)


def sizes_of(weights: Mapping[str, np.ndarray]) -> Sizes:
    """Return the sizes that some weights were made with."""
    return Sizes(
        width=weights["board"].shape[1],
        blocks=blocks_in(weights),
        square_width=weights["squares"].shape[1] // 64,
        channels=weights["near1"].shape[1],
        move_width=weights["facts"].shape[1],
        shortlist_width=len(weights.get("shortlist.logit", ())),
    )


def to_arrays(weights: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return the weights as a model stores them: as float16, under its array names."""
    return {_PREFIX + name: weight.astype(np.float16) for name, weight in weights.items()}


def from_arrays(arrays: Mapping[str, np.ndarray], groups: Groups) -> dict[str, np.ndarray]:
    """Return the float32 weights in a model's arrays, by layer.

    Compiled code checks no bounds, so a shape that does not fit the `groups` raises ValueError here.
    """
    weights = {
        name.removeprefix(_PREFIX): np.ascontiguousarray(array, np.float32)
        for name, array in arrays.items()
        if name.startswith(_PREFIX)
    }
    sizes = sizes_of(weights)
    if (
        max(sizes.width, sizes.move_width, 9 * sizes.channels, sizes.square_width, sizes.shortlist_width)
        > WIDEST
    ):
        raise ValueError("a layer is too wide")
    for name, layer in (_layers(sizes, groups) | _think_layers(groups)).items():
        units = sum(layer.units)
        bias = weights[f"{name}.bias"] if layer.has_bias else np.zeros(units)
        if weights[name].shape != layer.shape or bias.shape != (units,):
            raise ValueError(f"layer {name} has shape {weights[name].shape}, not {layer.shape}")
        if not np.isfinite(weights[name].sum() + bias.sum()):
            raise ValueError(f"layer {name} holds values that are not numbers")
    return weights
