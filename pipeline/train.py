"""`train` and `learn`: running the recipe that some settings belong to, and publishing its model."""

import contextlib
import dataclasses
import logging
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from annchess.cluster.connect import Where, connect
from annchess.cluster.store.probe import check_store
from annchess.cluster.store.store import Store
from annchess.kernel.slots import SLOTS
from annchess.measure.accuracy.baselines import Baselines
from annchess.models.about import Origin
from annchess.models.file import Model, read_description
from annchess.models.library import SUFFIX
from annchess.pipeline.data.dataset import Dataset
from annchess.pipeline.data.patterns import DamagedPatterns
from annchess.pipeline.preprocess.preprocess import verified_dataset
from annchess.pipeline.recipes.registry import RECIPES, recipes_for
from annchess.pipeline.recipes.standard.settings import StandardSettings
from annchess.pipeline.settings import file_settings
from annchess.pipeline.training.held_out import measure_held_out
from annchess.pipeline.training.identity import RunIdentity
from annchess.pipeline.training.run import Recipe, Run
from annchess.pipeline.training.run_record import RunRecord
from annchess.support.errors import ModelError, StoreError, UsageError
from annchess.support.files import check_output, is_stream

log = logging.getLogger(__name__)

NAME = re.compile(r"\w([\w .+=,-]{0,58}\w)?")
"""What a run and its model may be called."""
_STANDARD = StandardSettings()
_NO_GAMES = Dataset((), 0, 0.0, {})
_FIGURES_IN_MODEL = ("patterns", "held_out_top1")


@dataclass(frozen=True)
class Training:
    """What `train` made."""

    model: str
    """The model's path or URL."""
    networks: int
    """How many slots the model has."""
    trained: int
    """How many networks this call trained. That leaves out fallbacks, and those that were there already."""
    fallbacks: int
    """How many slots had too few examples or diverged, and give their recipe's default."""
    patterns: int
    """The "yes" and "no" patterns that the networks learned from."""
    held_out_top1: float | None
    """None if the store holds no games out."""
    seconds: float
    record: RunRecord

    @property
    def baselines(self) -> Baselines | None:
        """What `held_out_top1` has to beat. None if it is None, or the run's record is from release 0.2.0."""
        stored = self.record.figures.get("baselines")
        return Baselines(**stored) if stored else None

    @property
    def spec(self) -> str:
        """The spec of a player that uses the model."""
        return str(RECIPES[self.record.recipe].spec(self.model))


@dataclass(frozen=True)
class Learning:
    """What `learn` made."""

    model: str
    """The model's path or URL in the store."""
    seconds: float
    record: RunRecord

    @property
    def spec(self) -> str:
        """The spec of a player that uses the model."""
        return str(RECIPES[self.record.recipe].spec(self.model))

    @property
    def figures(self) -> dict[str, Any]:
        """The results that the learner measured, by name, such as `elo_above_random`."""
        measured = self.record.figures
        return {name: measured[name] for name in RECIPES[self.record.recipe].figures if name in measured}


def train(
    store: Store | str | Path,
    name: str | None = None,
    settings: Any = _STANDARD,
    *,
    seed: int = 0,
    cluster: Where = None,
    replace: bool = False,
    out: Path | str | None = None,
) -> Training:
    """Train `models/NAME.annchess` by the recipe that the settings belong to, doing only what is missing.

    The name defaults to the recipe's, and `out` receives a copy. Without `replace`, no model from other
    settings or data is overwritten. Raises InputError if the store has too few games to train on.
    """
    began = time.monotonic()
    recipe = _recipe_of(settings, recipes_for("train"))
    target = _Target(Store.at(store), recipe.name if name is None else name, replace, out)
    record, trained = _run_recipe(recipe, settings, seed, target, cluster)
    return Training(
        model=target.url,
        networks=SLOTS,
        trained=trained,
        fallbacks=record.figures["fallbacks"],
        patterns=record.figures["patterns"],
        held_out_top1=record.figures["held_out_top1"],
        seconds=time.monotonic() - began,
        record=record,
    )


def learn(
    store: Store | str | Path,
    name: str,
    settings: Any,
    *,
    seed: int = 0,
    cluster: Where = None,
    replace: bool = False,
    out: Path | str | None = None,
) -> Learning:
    """Train `models/NAME.annchess` by the learner that the settings belong to, doing only what is missing.

    `replace` and `out` are as for `train`. Learners that play their own games need none in the store.
    """
    began = time.monotonic()
    recipe = _recipe_of(settings, recipes_for("learn"))
    target = _Target(Store.at(store), name, replace, out)
    record, _ = _run_recipe(recipe, settings, seed, target, cluster)
    return Learning(target.url, time.monotonic() - began, record)


def _recipe_of(settings: Any, recipes: Mapping[str, Recipe]) -> Recipe:
    """Return the one of `recipes` that takes such settings. Raises UsageError if none does."""
    for recipe in recipes.values():
        if isinstance(settings, recipe.settings_type):
            return recipe
    known = ", ".join(recipe.settings_type.__name__ for recipe in recipes.values())
    raise UsageError(f"The settings must be one of {known}, and not {type(settings).__name__}.")


@dataclass(frozen=True)
class _Target:
    """Where a run's model goes."""

    store: Store
    name: str
    replace: bool
    """Whether another run's model may be overwritten."""
    out: Path | str | None
    """A local file that also gets the model."""

    def __post_init__(self) -> None:
        if not NAME.fullmatch(self.name):
            raise UsageError(
                f"{self.name!r} cannot name a model. Use up to 60 letters, digits, dots and dashes."
            )

    @property
    def location(self) -> str:
        """The model's name within the store."""
        return f"models/{self.name}{SUFFIX}"

    @property
    def url(self) -> str:
        """The model's path or URL."""
        return self.store.url_of(self.location)

    def finished_model(self, identity: RunIdentity) -> Model | None:
        """Return the run's own model if the store has it whole, and None if it is still to be made.

        Without `replace`, another run's model in its place raises UsageError.
        """
        if not self.store.has(self.location):
            return None
        try:
            model = Model.from_bytes(self.store.get_plain(self.location), self.url)
        except ModelError as error:
            is_from_another_version = error.__cause__ is None
            if is_from_another_version and not self.replace:
                raise
            log.warning("%s is damaged and will be made again.", self.url)
            return None
        if identity.matches(model.about.run):
            return model
        if not self.replace:
            raise UsageError(
                f"{self.url} is a finished model from {identity.difference_from(model)}. "
                "Choose another --name, or give --replace to overwrite it."
            )
        return None

    def checked_out(self, identity: RunIdentity) -> Path | None:
        """Return the path of `out`, if there is one. Raises UsageError if this run may not write there."""
        if self.out is None:
            return None
        out = check_output(
            self.out,
            self.replace,
            is_ours=lambda path: _own_copy(path, identity) is not None,
            otherwise="is not from this run. Choose another --out, or give --replace.",
            inputs=file_settings(identity.settings).values(),
        )
        if is_stream(out):
            raise UsageError(f"{out} is a pipe or a device. Give --out the name of a file.")
        return out

    def copy(self, model: Model, out: Path, identity: RunIdentity) -> None:
        """Save the run's model at `out`. Without `replace`, an earlier copy stays, as it may be tuned."""
        earlier = None if self.replace else _own_copy(out, identity)
        if earlier is None:
            try:
                self.checked_out(identity)  # again, since a file may have come there during a long run
                model.save(out)
            except (ModelError, UsageError) as error:
                raise type(error)(f"{error} The model is safe in {self.url}.") from error
        elif not earlier.same_networks(model):
            raise UsageError(
                f"{out} holds another outcome of these settings, as from other replicas or another "
                f"processor. The new one is {self.url}. Choose another --out, or give --replace."
            )
        elif earlier.play != model.play:
            log.warning("%s has these networks already, and keeps its own A. --replace overwrites it.", out)


def _own_copy(path: Path, identity: RunIdentity) -> Model | None:
    """Return the model in a local file if it came from this run, and None for any other file or none."""
    try:
        if not identity.matches(read_description(path).about.run):
            return None
        with path.open("rb") as file:
            return Model.read(file, str(path))
    except (ModelError, FileNotFoundError):
        return None


def _run_recipe(
    recipe: Recipe, settings: Any, seed: int, target: _Target, cluster: Where
) -> tuple[RunRecord, int]:
    """Do what is missing of a run. Return its record, and how many networks this call trained."""
    store = target.store
    settings = recipe.resolve(settings)
    dataset = Dataset.open(store) if recipe.reads_games else _NO_GAMES
    identity = RunIdentity(recipe.name, settings, seed, dataset, recipe.key_inputs(settings))
    out = target.checked_out(identity)
    model = target.finished_model(identity)
    record = identity.open_record(store, target.name, model.about.run if model else None)
    trained = 0
    if model is not None and record.state == "finished":
        games = " and games" if recipe.reads_games else ""
        log.info("%s is already trained with these settings%s.", target.name, games)
    else:
        with connect(cluster) as workers:
            check_store(workers, store)
            if recipe.reads_games:
                # The wait for workers may have been long, and the games may have changed in it.
                identity = dataclasses.replace(identity, dataset=verified_dataset(workers, store))
            model = target.finished_model(identity) if model else None
            record = identity.open_record(store, target.name, model.about.run if model else None)
            run = Run(recipe, workers, store, identity.dataset, record)
            model = _fit_and_publish(run, identity, target)
            trained = run.networks_trained
    if out is not None:
        target.copy(model, out, identity)
    return record, trained


def _fit_and_publish(run: Run, identity: RunIdentity, target: _Target) -> Model:
    """Make the run's model, put it in the store and return it. The record always says how things stand."""
    record = run.record
    record.state = "running"
    record.model = None
    try:
        run.stage("starting")
        model = _fit_despite_damage(run, identity.settings)
        if run.recipe.has_networks:
            measure_held_out(run, model)
        # Asked again, because another run may have finished under this name meanwhile.
        published = target.finished_model(identity)
        if published is None:
            published = _with_origin(model, run)
            run.store.put_plain(target.location, published.to_bytes())
        record.state = "finished"
        record.model = target.location
        run.stage("finished")
        return published
    except BaseException as error:
        if isinstance(error, Exception):
            record.state = "failed"
            record.failures.append(str(error))
        else:
            record.state = "interrupted"
        with contextlib.suppress(StoreError):
            run.save()
        raise


def _fit_despite_damage(run: Run, settings: Any) -> Model:
    """Return the model that the run's recipe makes, and start it again after each damaged pattern file.

    Whoever finds such a file withdraws it, so the recipe writes it anew. Damage to it again is a StoreError.
    """
    damaged: set[str] = set()
    while True:
        try:
            return run.recipe.fit(run, settings)
        except DamagedPatterns as error:
            if str(error) in damaged:
                raise StoreError(f"{error} Writing it again did not help: check the store's disk.") from error
            damaged.add(str(error))
            run.failed(f"{error} It is being written again.")


def _with_origin(model: Model, run: Run) -> Model:
    """Return the model with a description of the run that made it, and of how its networks learned."""
    record = run.record
    origin = Origin(
        key=record.key,
        recipe=record.recipe,
        settings=record.settings,
        seed=record.seed,
        games=run.dataset.games,
        positions=run.dataset.positions,
        other={name: record.figures[name] for name in _FIGURES_IN_MODEL if name in record.figures},
    )
    slots = run.slot_history.to_json() if run.slot_history else None
    return dataclasses.replace(model, about=dataclasses.replace(model.about, run=origin, slots=slots))
