"""Going on from another model: the settings that it decides, and what a run takes from it."""

import dataclasses
from typing import Any

from annchess.evaluation.nnue.file import load_nnue
from annchess.models.file import Model
from annchess.models.library import load_model
from annchess.pipeline.recipes.standard.settings import StandardSettings
from annchess.pipeline.settings import flag_of
from annchess.pipeline.training.identity import hash_of_weights
from annchess.policies.by_recipe import policy_of
from annchess.policies.standard.groups import EVALUATION, encoding_of
from annchess.policies.standard.parts import StandardParts
from annchess.policies.standard.probe import PROBE
from annchess.policies.standard.shared_weights import Sizes, sizes_of
from annchess.support.errors import ModelError, UsageError

_PROBES_TO_ADAPT = 20_000
"""The --lookahead of a run whose base has look-ahead, unless it is given."""


def load_base(settings: StandardSettings) -> Model:
    """Return the model that --base names. Raises ModelError if it is damaged or of another kind."""
    model = load_model(None if settings.base == "shipped" else settings.base)
    if model.recipe != "standard" or model.about.person:
        raise ModelError("--base takes a model made by `train --recipe standard`; this one is not.")
    policy_of(model)  # names any damage
    return model


def probe_evaluation(settings: StandardSettings) -> Model:
    """Return the NNUE that a run evaluates with: that of --nnue, else the base's, else the shipped one."""
    if settings.base and not settings.nnue:
        inherited = StandardParts.of(load_base(settings)).probe
        if inherited:
            return inherited
    return load_nnue(settings.nnue or None)


def _sizes_from(base: Sizes, settings: StandardSettings) -> dict[str, Any]:
    """Return a run's sizes by name: the base's, unless it gives larger ones. Others raise UsageError."""
    sizes = base._asdict()
    for name, given in settings.sizes._asdict().items():
        flag = flag_of(name)
        if given is None or given == sizes[name]:
            continue
        if given < sizes[name]:
            raise UsageError(f"The base model has {flag} {sizes[name]}, which can grow but not shrink.")
        if settings.networks_only:
            raise UsageError(
                f"A larger {flag} needs the shared layers to be trained. Leave out --networks-only."
            )
        sizes[name] = given
    return sizes


def resolved(settings: StandardSettings) -> StandardSettings:
    """Return the settings with the base's sizes, bands and look-ahead, and its inputs before any new ones.

    Raises UsageError for settings that contradict the base. Without a base they are returned as they are.
    """
    if not settings.base:
        return settings
    base = StandardParts.of(load_base(settings))
    sizes = _sizes_from(sizes_of(base.weights), settings)
    lookahead = settings.lookahead
    hidden = settings.hidden
    if base.common is not None:
        lookahead = lookahead or _PROBES_TO_ADAPT
        hidden = base.networks.sizes[1:-1]
        if settings.hidden not in (hidden, StandardSettings.hidden):
            raise UsageError(
                f"The base model has --hidden {hidden}, which cannot change. Leave out --hidden."
            )
    if settings.thrifty and not lookahead:
        raise UsageError("--thrifty is for --lookahead, which the base does not have. Give that too.")

    new_groups = [group for group in settings.groups if group not in base.groups]
    groups = [*base.groups, *new_groups]
    if settings.networks_only and new_groups:
        raise UsageError("New --inputs need the shared layers to be trained. Leave out --networks-only.")
    if settings.networks_only and settings.nnue and EVALUATION in groups:
        raise UsageError("The base's shared layers see its NNUE, so --networks-only cannot take another.")
    if settings.nnue and not (lookahead or EVALUATION in groups):
        raise UsageError("--nnue is for --lookahead and for --inputs evaluation, and the base has neither.")
    return dataclasses.replace(
        settings,
        **sizes,
        hidden=hidden,
        lookahead=lookahead,
        thrifty=settings.thrifty or base.thrifty,
        inputs=",".join(group.name for group in groups),
        rating_bands=settings.rating_bands or base.book.bands.size > 0,
    )


def key_inputs(settings: StandardSettings) -> str:
    """Return what enters a run's key beside its settings: the encoding, and hashes of the base and NNUE."""
    parts = [encoding_of(settings.groups)]
    if settings.base:
        parts.append(hash_of_weights(load_base(settings)))
    if settings.evaluates:
        parts += [PROBE, hash_of_weights(probe_evaluation(settings))]
    return " ".join(parts)
