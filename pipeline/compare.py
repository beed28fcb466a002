"""`compare`: a store's runs side by side, measured on games that none of them was trained on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from annchess.cluster.runner import runner_for
from annchess.cluster.store.store import Store
from annchess.games.games import Games
from annchess.measure.accuracy.accuracy import Accuracy, Comparison, measure_accuracies
from annchess.measure.accuracy.asking import FROM_PLY, Asking
from annchess.measure.accuracy.baselines import Baselines
from annchess.models.file import Model
from annchess.models.library import load_model
from annchess.pipeline.data.dataset import Dataset, Split
from annchess.pipeline.data.held_out_games import POSITIONS, held_out_sample, training_counts
from annchess.pipeline.inspection import trained_slots
from annchess.pipeline.named_runs import model_of_run
from annchess.pipeline.recipes.registry import RECIPES
from annchess.pipeline.settings import usual_value
from annchess.pipeline.training.curves import still_improving
from annchess.pipeline.training.run_record import RunRecord, read_records
from annchess.players.spec import Spec
from annchess.policies.by_recipe import predicts_moves
from annchess.policies.networks import Networks
from annchess.registry.needs import models_named, parts_of
from annchess.support.errors import InputError, StoreError, UsageError
from annchess.support.records import digest

if TYPE_CHECKING:
    from annchess.cluster.connect import Where


@dataclass(frozen=True)
class ComparedRun:
    """One run of a comparison."""

    name: str
    settings: dict[str, Any]
    """All of them, with its `recipe`, its `seed` and how many `games` the store had."""
    parameters: int
    """The weights and biases that it learned."""
    cpu_seconds: float
    """Of its workers' tasks, over all attempts."""
    accuracy: Accuracy
    """Of its networks without the evaluation, which is at A = 0."""
    lead: Comparison | None
    """Its figures less the first run's, with paired intervals. None for the first run."""
    record: RunRecord


@dataclass(frozen=True)
class RunComparison:
    """What `compare` found."""

    runs: tuple[ComparedRun, ...]
    differing: tuple[str, ...]
    """The names of the settings in which the runs differ."""
    baselines: Baselines
    """On the same positions."""
    notes: tuple[str, ...]
    """Sentences on how to read the result."""


def compare(
    store: Store | str | Path,
    names: Sequence[str],
    *,
    positions: int = POSITIONS,
    seed: int = 0,
    cluster: "Where" = None,
) -> RunComparison:
    """Measure two or more of a store's runs on about `positions` positions of games that all held out.

    The first run is the one that the others are set against. `seed` decides the resampling for intervals.
    """
    if isinstance(names, str) or len(names) < 2 or len(set(names)) < len(names):
        raise UsageError("Give the names of two or more different runs. `annchess status` lists them.")
    store = Store.at(store)
    dataset = Dataset.open(store)
    paths = [model_of_run(store, name) for name in names]
    stored_records = read_records(store)
    records = []
    parameters = []
    for name, path in zip(names, paths, strict=True):
        model = load_model(path)
        records.append(_comparable_record(name, model, stored_records))
        parameters.append(parameter_count(model))

    games = _unseen_games(store, dataset, records, positions, FROM_PLY)
    specs = [str(Spec("advisor", {"model": path, "a": "0"})) for path in paths]
    asking = Asking(from_ply=FROM_PLY, seed=seed)
    counts = training_counts(store, dataset, games)
    accuracies = measure_accuracies(specs, games, asking, runner_for(cluster), counts)
    runs = tuple(
        ComparedRun(
            name=name,
            settings=_settings_of(record),
            parameters=count,
            cpu_seconds=record.cpu_seconds,
            accuracy=accuracy,
            lead=None if name == names[0] else accuracy.versus(accuracies[0]),
            record=record,
        )
        for name, record, count, accuracy in zip(names, records, parameters, accuracies, strict=True)
    )
    return RunComparison(runs, _differing(runs), accuracies[0].baselines, _notes(runs, dataset))


def games_unseen_by(store: Store, specs: Iterable[str], positions: int, from_ply: int) -> Games:
    """Return held-out games of a store, with about `positions` moves from `from_ply` on, to measure specs on.

    If the specs use models that the store's runs made, these are games that all those runs held out.
    """
    stored_records = read_records(store)
    records = []
    for spec in specs:
        for part in parts_of(Spec.parse(spec)):
            for reference in models_named(part).values():
                record = _record_of(load_model(reference), stored_records)
                if record:
                    records.append(record)
    return _unseen_games(store, Dataset.open(store), records, positions, from_ply)


def _record_of(model: Model, records: Iterable[RunRecord]) -> RunRecord | None:
    """Return the latest finished record of the run that made a model, or None if there is none."""
    origin = model.about.run
    own = [record for record in records if origin and record.key == origin.key and record.state == "finished"]
    return own[-1] if own else None


def _comparable_record(name: str, model: Model, records: Sequence[RunRecord]) -> RunRecord:
    """Return the record of the run `name`, which made `model`. Refuses a run that cannot be compared."""
    if not predicts_moves(model):
        raise UsageError(
            f"{name} is a run of the {model.recipe} recipe, which does not predict moves. "
            "Compare such runs by their play, with `annchess match`."
        )
    record = _record_of(model, [record for record in records if record.name == name])
    if record is None:
        raise StoreError(
            f"The store has no record of the run that made {name}, so it cannot tell which games that saw. "
            "Run its train command again, or use `annchess accuracy --vs` on other games."
        )
    return record


def _unseen_games(
    store: Store, dataset: Dataset, records: Iterable[RunRecord], positions: int, from_ply: int
) -> Games:
    """Return a sample of the store's games that all the runs held out. Raises InputError if there are none.

    A game's side depends only on the game and the split. So a run never saw a game that its own split holds
    out, whichever version of the store it was trained on.
    """
    splits = {
        Split(record.data["seed"], record.data["held_out_share"])
        for record in records
        if record.data["games"]
    }
    games = held_out_sample(store, dataset, splits or {dataset.split}, positions, from_ply)
    if len(games):
        return games
    if splits <= {dataset.split}:
        cause = f"{store} holds no game out that has a move after ply {from_ply}"
    else:
        cause = f"No game in {store} was held out from all these runs, which had another --seed or --held-out"
    raise InputError(
        f"{cause}. Preprocess with a larger --held-out and train again, "
        "or give `annchess accuracy` a file of other games."
    )


def parameter_count(model: Model) -> int:
    """Return how many weights and biases a model learned. A slot that was left at its fallback has none."""
    arrays = model.arrays
    if "networks.sizes" not in arrays:
        return sum(array.size for array in arrays.values())
    count = sum(array.size for name, array in arrays.items() if name.startswith("shared."))
    if "networks.common" in arrays:
        count += arrays["networks.common"].size
    networks = Networks.from_arrays(arrays)
    trained = int(trained_slots(model).sum())
    return count + trained * (networks.weights.shape[1] + networks.biases.shape[1])


def _settings_of(record: RunRecord) -> dict[str, Any]:
    """Return all that a run was given, by name. A setting that is newer than the run had its default."""
    defaults = {field.name: usual_value(field) for field in fields(RECIPES[record.recipe].settings_type)}
    settings = defaults | record.settings
    if "replicas" in record.figures:
        settings["replicas"] = record.figures["replicas"]
    return {"recipe": record.recipe, **settings, "seed": record.seed, "games": record.data["games"]}


def _differing(runs: Sequence[ComparedRun]) -> tuple[str, ...]:
    """Return the names of the settings that have different values in two runs that both have them."""
    values: dict[str, set[str]] = {}
    for run in runs:
        for name, value in run.settings.items():
            values.setdefault(name, set()).add(digest(value))  # as JSON, where a tuple equals a list
    return tuple(name for name, distinct in values.items() if len(distinct) > 1)


def _notes(runs: Sequence[ComparedRun], dataset: Dataset) -> tuple[str, ...]:
    """Return sentences on runs that learned from other games, or were still improving."""
    notes = []
    for run in runs:
        data = run.record.data
        if data["games"] and data["fingerprint"] != dataset.fingerprint:
            notes.append(
                f"{run.name}: It was trained on another version of the store's games. "
                "Only games that every run held out are measured."
            )
        earlier_model = run.settings.get("base") or run.settings.get("start")
        if earlier_model:
            notes.append(f"{run.name}: It went on from {earlier_model}, which may have seen these games.")
        notes += [f"{run.name}: {sentence}" for sentence in still_improving(run.record)]
    return tuple(notes)
