"""A look at a model's 1856 networks, from its file alone."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import chess
import numpy as np

from annchess.games.notation.slots import parse_slot
from annchess.kernel.slots import SLOTS, slot_name
from annchess.models.file import Model
from annchess.models.library import load_model
from annchess.pipeline.recipes.poster.responses import square_responses
from annchess.pipeline.training.slot_history import SlotHistory
from annchess.policies.networks import Networks, layer_spans
from annchess.policies.poster.move_inputs import INPUTS as MOVE_INPUTS
from annchess.policies.poster.policy import INPUTS as POSTER_INPUTS
from annchess.support.errors import ModelError


@dataclass(frozen=True)
class Slot:
    """One move's network. None is what the model does not record, or what was not measured."""

    move: str
    """In UCI, as White plays it."""
    trained: bool
    """If not, the slot gives its recipe's fallback."""
    patterns: int | None
    held_out_patterns: int | None
    gain: float | None
    """Nats a held-out pattern: the fallback's yes/no log-loss less the network's."""
    curve: tuple[dict[str, float | None], ...]
    """Points of `epoch`, and the gain by then on the `training` and the `held_out` patterns."""


@dataclass(frozen=True)
class Inspection:
    """A model's 1856 networks, in the order of their slots."""

    model: Model = field(repr=False)
    slots: tuple[Slot, ...] = field(repr=False)
    notes: tuple[str, ...]
    """What the file does not record, and how to read what it does."""

    def slot(self, move: str, black: bool = False) -> Slot:
        """Return the network of a move in UCI. If it is Black's, that is White's mirrored move's."""
        return self.slots[parse_slot(move, black)]

    @property
    def gain(self) -> float | None:
        """The slots' mean gain, weighted by their held-out patterns; None if none was measured."""
        measured = [slot for slot in self.slots if slot.gain is not None]
        if not measured:
            return None
        gains = np.array([slot.gain for slot in measured])
        return float(np.average(gains, weights=[slot.held_out_patterns or 0 for slot in measured]))

    def responses(self, moves: Iterable[str] | None = None) -> dict[str, dict[str, float]]:
        """For a `poster` model's trained moves, by default all: each square's effect, the strongest first.

        An effect is the change in the logit when the square's input rises by one standard deviation, which is
        towards the mover's pieces. Other models, and those of `--inputs moves`, give nothing.
        """
        if self.model.inputs != POSTER_INPUTS:
            return {}
        wanted = range(SLOTS) if moves is None else map(parse_slot, moves)
        trained = [slot for slot in wanted if self.slots[slot].trained]
        effects_by_slot = square_responses(Networks.from_arrays(self.model.arrays), trained)
        return {slot_name(slot): _strongest_first(effects) for slot, effects in effects_by_slot.items()}


def _strongest_first(effects: np.ndarray) -> dict[str, float]:
    """Return 64 squares' effects by the squares' names, rounded, in order of falling size."""
    order = np.argsort(-np.abs(effects), kind="stable")
    return {chess.SQUARE_NAMES[square]: round(float(effects[square]), 3) for square in order}


def _known(value: float) -> float | None:
    """Return a figure, or None for the NaN that stands for an unrecorded one."""
    return float(value) if math.isfinite(value) else None


def _known_count(count: float) -> int | None:
    """Return a count, or None for the NaN that stands for an unrecorded one."""
    return int(count) if math.isfinite(count) else None


def _curve(epochs: np.ndarray, gains: np.ndarray) -> tuple[dict[str, float | None], ...]:
    """Return `Slot.curve` from float[epochs, 2], the training and held-out gains, without the unrecorded."""
    return tuple(
        {"epoch": epoch, "training": training, "held_out": _known(held_out)}
        for epoch, (training, held_out) in zip(epochs.tolist(), gains.tolist(), strict=True)
        if math.isfinite(training)
    )


def _equal_to(parameters: np.ndarray, networks: Networks) -> np.ndarray:
    """Return bool[SLOTS]: which int8 networks have the first layer of one network's float32 `parameters`."""
    copies = Networks.zeros(networks.sizes)
    copies.assign(np.arange(SLOTS), parameters)
    first_layer, _units = layer_spans(networks.sizes)[0]
    same = copies.narrowed().weights[:, first_layer] == networks.weights[:, first_layer]
    return np.asarray(same.all(axis=1))


def _history_of(model: Model) -> SlotHistory:
    """Return what a model records of its networks' training, which may be nothing."""
    stored = model.about.slots
    return SlotHistory.empty() if stored is None else SlotHistory.from_json(stored)


def trained_slots(model: Model) -> np.ndarray:
    """Return bool[SLOTS]: which of a model's slots have a network of their own, and are no fallback."""
    patterns = _history_of(model).patterns
    networks = Networks.from_arrays(model.arrays)
    # A fallback's weights are all zero, and training starts from random ones.
    trained = np.asarray(networks.weights.any(axis=1))
    trained &= patterns != 0
    unrecorded = trained & np.isnan(patterns)
    if "networks.common" in model.arrays and unrecorded.any():
        # Where there is a common network, a fallback keeps that instead.
        trained &= ~(unrecorded & _equal_to(model.arrays["networks.common"], networks))
    return trained


def _slots(model: Model) -> tuple[Slot, ...]:
    """Return what a model's arrays and its record of training tell of each of the 1856 networks."""
    history = _history_of(model)
    trained = trained_slots(model)
    if "networks.common" in model.arrays:
        history = history.since_first_epoch()
    patterns = np.where(trained | np.isfinite(history.patterns), history.patterns, 0)
    if "patterns_used" in model.arrays:
        patterns = model.arrays["patterns_used"].reshape(SLOTS, 2).sum(axis=1)
    gains = history.gains
    return tuple(
        Slot(
            move=slot_name(slot),
            trained=bool(trained[slot]),
            patterns=_known_count(patterns[slot]),
            held_out_patterns=_known_count(history.held_out_patterns[slot]),
            gain=_known(gains[slot]),
            curve=_curve(history.epochs, history.curves[slot]),
        )
        for slot in range(SLOTS)
    )


def _notes(model: Model, slots: Iterable[Slot]) -> tuple[str, ...]:
    """Return sentences on what the model does not record of its trained slots, and how to read the gains."""
    trained = [slot for slot in slots if slot.trained]
    notes = []
    if model.inputs == MOVE_INPUTS and trained:
        notes.append(
            "Each network sees its move too. Its fallback is the common network that it started from."
        )
    elif model.inputs == MOVE_INPUTS:
        notes.append("No slot has a network of its own: one common network plays them all.")
    unrecorded = sum(not slot.curve for slot in trained)
    if unrecorded:
        lacks = "patterns, gain" if any(slot.patterns is None for slot in trained) else "gain"
        whose = "its networks" if unrecorded == len(trained) else f"{unrecorded:,} of its networks"
        why = "They are its base model's." if model.about.person else "An earlier version trained them."
        notes.append(f"This file does not record the {lacks} or learning curve of {whose}. {why}")
    unmeasured = sum(bool(slot.curve) and slot.gain is None for slot in trained)
    if unmeasured:
        notes.append(f"{unmeasured:,} of the trained networks had no held-out pattern, and so have no gain.")
    scale = model.about.correction_scale
    if scale not in (None, 1) and unrecorded < len(trained):
        notes.append(f"A gain is that of the network's whole output, of which play uses {scale:.0%}.")
    return tuple(notes)


def inspect_model(model: Model | str | Path | None = None) -> Inspection:
    """Return what a `standard` or `poster` model records of its networks.

    `model` may also be anything that `load_model` takes, and is by default the shipped one.
    """
    model = model if isinstance(model, Model) else load_model(model)
    if "networks.sizes" not in model.arrays:
        raise ModelError(f"A model of the {model.recipe} recipe has no 1856 networks. `train` makes those.")
    try:
        slots = _slots(model)
        return Inspection(model, slots, _notes(model, slots))
    except (KeyError, TypeError, ValueError) as error:
        raise ModelError(f"The model's networks are damaged ({error}). Copy or train it again.") from error
