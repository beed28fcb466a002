"""Training a model from a store: naming the run, resuming it, and publishing what it makes."""

import contextlib
import dataclasses
import importlib.metadata
import logging
import platform
import re
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from annchess import __version__
from annchess.cluster.connect import Where, connect
from annchess.cluster.poster import train_poster
from annchess.cluster.preprocess import verified_dataset
from annchess.cluster.run import Run
from annchess.errors import ModelError, StoreError, UsageError
from annchess.kernel.slots import SLOTS
from annchess.model.file import Model
from annchess.model.inputs import ENCODING
from annchess.model.library import SUFFIX
from annchess.model.poster import INPUTS
from annchess.pipeline.dataset import Dataset
from annchess.pipeline.held_out import held_out_hits
from annchess.pipeline.patterns import DamagedPatterns
from annchess.pipeline.poster.settings import PosterSettings
from annchess.pipeline.records import RunRecord, read_record
from annchess.pipeline.standard.settings import StandardSettings
from annchess.pipeline.store import Store, digest

log = logging.getLogger(__name__)

RecipeSettings = StandardSettings | PosterSettings
_NAME = re.compile(r"\w([\w .+=,-]{0,58}\w)?")
_LIBRARIES = ("tensorflow", "numpy", "numba", "chess", "dask", "distributed", "fsspec")


@dataclass(frozen=True)
class Training:
    model: str
    """The model's path or URL."""
    networks: int
    trained: int
    """How many of the networks this call published; the others were there already."""
    fallbacks: int
    """How many of the networks had too few examples, and give their recipe's default."""
    patterns: int
    """The "yes" and "no" patterns that the networks learned from."""
    held_out_top1: float | None
    """None if the store holds no games out."""
    seconds: float
    record: RunRecord


def train(
    store: Store,
    name: str,
    settings: RecipeSettings,
    seed: int = 0,
    cluster: Where = None,
    replace: bool = False,
    out: Path | None = None,
) -> Training:
    """Train `models/NAME.annchess` by the recipe that the settings belong to, doing only what is missing.

    `out` receives a copy. Without `replace`, no model from other settings or data is overwritten.
    """
    began = time.monotonic()
    if not _NAME.fullmatch(name):
        raise UsageError(f"{name!r} cannot name a model. Use up to 60 letters, digits, dots and dashes.")
    record = _open_record(store, name, settings, seed, Dataset.open(store))
    location = f"models/{name}{SUFFIX}"
    if out is not None:
        _require_free(out, record, replace)
    model, trained = _finished_model(store, location, record, replace), 0
    if model is not None and record.state == "finished":
        log.info("%s is already trained with these settings and games.", name)
    else:
        with connect(cluster) as workers:
            workers.check_store(store)
            dataset = verified_dataset(workers, store)
            run = Run(workers, store, dataset, _open_record(store, name, settings, seed, dataset))
            model = _carry_out(run, settings, location, replace)
            record, trained = run.record, run.trained
    if out is not None:
        model.save(out)
    fallbacks, patterns, top1 = (record.figures[key] for key in ("fallbacks", "patterns", "held_out_top1"))
    seconds = time.monotonic() - began
    return Training(store.url_of(location), SLOTS, trained, fallbacks, patterns, top1, seconds, record)


def _open_record(store: Store, name: str, settings: RecipeSettings, seed: int, dataset: Dataset) -> RunRecord:
    """The record that an earlier sitting left, or a new one."""
    recipe = "poster" if isinstance(settings, PosterSettings) else "standard"
    key = digest(
        recipe, asdict(settings), seed, dataset.fingerprint, ENCODING if recipe == "standard" else INPUTS
    )
    versions = {"annchess": __version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[library] = importlib.metadata.version(library)
    now = time.time()
    record = RunRecord(name, key, recipe, asdict(settings), seed, dataset.describe(), versions, now, now)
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
    if model.recipe != record.recipe:
        return f"the {model.recipe} recipe"
    old, new = {**before.get("settings", {}), "seed": before.get("seed")}, record.settings
    changed = [
        key for key, value in {**new, "seed": record.seed}.items() if digest(old.get(key)) != digest(value)
    ]
    flags = ", ".join(f"--{key.replace('_', '-')} was {old.get(key)}" for key in changed)
    return f"other settings ({flags})" if changed else "other games"


def _require_free(out: Path, record: RunRecord, replace: bool) -> None:
    if out.exists() and not out.is_file():
        raise UsageError(f"{out} is a folder or a device. Give --out the name of a file.")
    if replace or not out.exists() or not out.stat().st_size:
        return
    with contextlib.suppress(ModelError):
        if _run_of(Model.from_bytes(out.read_bytes(), str(out))) == record.key:
            return
    raise UsageError(f"{out} exists and is not from this run. Choose another --out, or give --replace.")


def _carry_out(run: Run, settings: RecipeSettings, location: str, replace: bool) -> Model:
    """Train, measure and publish, with the record saying at every moment how things stand."""
    record = run.record
    record.state, record.model = "running", None
    try:
        run.stage("starting")
        model = _measured(run, _train_despite_damage(run, settings))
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


def _train_despite_damage(run: Run, settings: RecipeSettings) -> Model:
    from annchess.cluster.standard import train_standard

    damaged: set[str] = set()
    while True:
        try:
            if isinstance(settings, PosterSettings):
                return train_poster(run, settings)
            return train_standard(run, settings)
        except DamagedPatterns as error:
            if str(error) in damaged:
                raise StoreError(f"{error} Writing it again did not help: check the store's disk.") from error
            damaged.add(str(error))
            run.failed(f"{error} It is being written again.")


def _measured(run: Run, model: Model) -> Model:
    """The model with its held-out accuracy and its origin written into it."""
    run.stage("measuring held-out accuracy")
    record = run.record
    played, predicted = held_out_hits(run.store, run.dataset, model)
    top1 = float(predicted.sum() / played.sum()) if played.any() else None
    record.by_slot |= {"played": played.tolist(), "predicted": predicted.tolist()}
    run.note(held_out_top1=top1, held_out_positions=int(played.sum()))
    origin = {
        "key": record.key,
        "settings": record.settings,
        "seed": record.seed,
        "games": run.dataset.games,
        "positions": run.dataset.positions,
        "patterns": record.figures["patterns"],
        "held_out_top1": top1,
    }
    return dataclasses.replace(model, about={**model.about, "run": origin})
