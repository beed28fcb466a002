"""The life of any run that ends in a model: naming it, resuming it, and publishing what it makes."""

import contextlib
import dataclasses
import importlib.metadata
import logging
import platform
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from annchess import __version__
from annchess.cluster.data.preprocess import verified_dataset
from annchess.cluster.runtime.connect import Where, connect
from annchess.cluster.training.run import Run
from annchess.errors import ModelError, StoreError, UsageError
from annchess.files import writable
from annchess.model.file import Model
from annchess.model.library import SUFFIX
from annchess.pipeline.data.dataset import Dataset
from annchess.pipeline.store.run_record import RunRecord, read_record
from annchess.pipeline.store.store import Store, digest

log = logging.getLogger(__name__)

NAME = re.compile(r"\w([\w .+=,-]{0,58}\w)?")
_LIBRARIES = ("tensorflow", "numpy", "numba", "chess", "dask", "distributed", "fsspec")
_NO_GAMES = Dataset((), 0, 0.0, {})


@dataclass(frozen=True)
class Job:
    recipe: str
    settings: dict[str, Any]
    marks: Any
    """JSON for whatever else decides the result, such as the input encoding."""
    work: Callable[[Run], Model]
    reads_games: bool = True
    marked_by_content: tuple[str, ...] = ()
    """Settings that name a file. The marks stand for them, however the path is spelled."""


def recipe_of(settings: Any, recipes: Mapping[str, type]) -> str:
    for recipe, kind in recipes.items():
        if isinstance(settings, kind):
            return recipe
    known = ", ".join(kind.__name__ for kind in recipes.values())
    raise UsageError(f"The settings must be one of {known}, and not {type(settings).__name__}.")


def carry_out(
    job: Job, store: Store, name: str, seed: int, cluster: Where, replace: bool, out: Path | str | None
) -> tuple[RunRecord, int]:
    """Do what is missing of `models/NAME.annchess`. Returns its record, and the networks trained just now."""
    if not NAME.fullmatch(name):
        raise UsageError(f"{name!r} cannot name a model. Use up to 60 letters, digits, dots and dashes.")
    dataset = Dataset.open(store) if job.reads_games else _NO_GAMES
    record, location = _open_record(store, name, job, seed, dataset), f"models/{name}{SUFFIX}"
    out = None if out is None else writable(out)
    earlier = None if out is None else _earlier_copy(out, record, replace)
    model, trained = _finished_model(store, location, record, replace), 0
    if model is not None and record.state == "finished":
        log.info("%s is already trained with these settings%s.", name, " and games" * job.reads_games)
    else:
        with connect(cluster) as workers:
            workers.check_store(store)
            dataset = verified_dataset(workers, store) if job.reads_games else dataset
            run = Run(workers, store, dataset, _open_record(store, name, job, seed, dataset))
            model = _work_and_publish(run, job, location, replace)
            record, trained = run.record, run.trained
    if out is not None and earlier is None:
        model.save(out)
    elif earlier is not None and not earlier.same_networks(model):
        raise UsageError(
            f"{out} holds another outcome of these settings, as from other replicas or another processor. "
            f"The new one is {store.url_of(location)}. Choose another --out, or give --replace."
        )
    elif earlier is not None and earlier.play != model.play:
        log.warning("%s has these networks already, and keeps its own A. --replace overwrites it.", out)
    return record, trained


def _open_record(store: Store, name: str, job: Job, seed: int, dataset: Dataset) -> RunRecord:
    """The record that an earlier attempt left, or a new one."""
    settings = {name: value for name, value in job.settings.items() if name not in job.marked_by_content}
    key = digest(job.recipe, settings, seed, dataset.fingerprint, job.marks)
    versions = {"annchess": __version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[library] = importlib.metadata.version(library)
    now = time.time()
    record = RunRecord(name, key, job.recipe, job.settings, seed, dataset.describe(), versions, now, now)
    return read_record(store, f"{record.folder}.json") or record


def _run_of(model: Model) -> str | None:
    return model.about.get("run", {}).get("key")


def _finished_model(store: Store, location: str, record: RunRecord, replace: bool) -> Model | None:
    """The run's own model, if the store has it whole. Another run's model there is an error."""
    if not store.has(location):
        return None
    content = store.get_plain(location)
    try:
        model = Model.from_bytes(content, store.url_of(location))
    except ModelError as error:
        if error.__cause__ is None and not replace:  # whole, but from another version
            raise
        log.warning("%s is damaged and will be made again.", store.url_of(location))
        return None
    if _run_of(model) == record.key:
        return model
    if not replace:
        raise UsageError(
            f"{store.url_of(location)} is a finished model from {_difference(model, record)}. "
            "Choose another --name, or give --replace to overwrite it."
        )
    return None


def _difference(model: Model, record: RunRecord) -> str:
    before = model.about.get("run", {})
    if (recipe := before.get("recipe", model.recipe)) != record.recipe:
        return f"the {recipe} recipe"
    old, new = {**before.get("settings", {}), "seed": before.get("seed")}, record.settings
    changed = [
        key for key, value in {**new, "seed": record.seed}.items() if digest(old.get(key)) != digest(value)
    ]
    flags = ", ".join(f"--{key.replace('_', '-')} was {old.get(key)}" for key in changed)
    return f"other settings ({flags})" if changed else "other games or inputs"


def _earlier_copy(out: Path, record: RunRecord, replace: bool) -> Model | None:
    """This run's model at `out`, which a sweep may have tuned since. None if the file may be written."""
    if out.exists() and not out.is_file():
        raise UsageError(f"{out} is a folder or a device. Give --out the name of a file.")
    if replace or not out.exists() or not out.stat().st_size:
        return None
    with contextlib.suppress(ModelError):
        if _run_of(earlier := Model.from_bytes(out.read_bytes(), str(out))) == record.key:
            return earlier
    raise UsageError(f"{out} exists and is not from this run. Choose another --out, or give --replace.")


def _work_and_publish(run: Run, job: Job, location: str, replace: bool) -> Model:
    """The record says at every moment how things stand."""
    record = run.record
    record.state, record.model = "running", None
    try:
        run.stage("starting")
        model = _with_origin(run, job.work(run))
        # Asked again, because another run may have finished under this name meanwhile.
        if (published := _finished_model(run.store, location, record, replace)) is None:
            run.store.put_plain(location, model.to_bytes())
        record.state, record.model = "finished", location
        run.stage("finished")
        return published or model
    except BaseException as error:
        record.state = "failed" if isinstance(error, Exception) else "interrupted"
        if isinstance(error, Exception):
            record.failures.append(str(error))
        with contextlib.suppress(StoreError):
            run.save()
        raise


def _with_origin(run: Run, model: Model) -> Model:
    record = run.record
    origin: dict[str, Any] = {
        "key": record.key,
        "recipe": record.recipe,
        "settings": record.settings,
        "seed": record.seed,
        "games": run.dataset.games,
        "positions": run.dataset.positions,
    }
    origin |= {name: value for name, value in record.figures.items() if name in ("patterns", "held_out_top1")}
    return dataclasses.replace(model, about={**model.about, "run": origin})
