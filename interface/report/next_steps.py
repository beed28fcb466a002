"""The commands that each stage of an experiment suggests when it ends. They work as they are printed."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from annchess.cluster.store.store import Store
from annchess.interface.options.shell import command_line
from annchess.pipeline.named_runs import from_here, model_of_run, run_names
from annchess.pipeline.recipes.poster.settings import LEAST_POSITIONS_WITH_MOVES
from annchess.pipeline.training.run_record import RunRecord, read_records
from annchess.registry.players import KINDS

if TYPE_CHECKING:
    from annchess.pipeline.compare import RunComparison

_POSITIONS_FOR_ORIGINAL = 6000
"""About 70 games, which is safely above the least that the original poster recipe accepts."""
_POSITIONS_FOR_STANDARD = 4_000_000
"""About 50,000 games. From so many, `standard` beats every poster model even when it starts from nothing."""


def _steps(store: Store, commands: Mapping[str, list[str]]) -> str:
    """Return the lines that suggest commands on a store. `commands` has their words by their purposes."""
    lines = ["Next:"]
    for purpose, words in commands.items():
        line = command_line("annchess", *words, "--store", from_here(str(store)))
        lines += [f"  # {purpose}", f"  {line}"]
    return "\n".join(lines)


def _spec_of(store: Store, name: str) -> str:
    """Return the shortest spec of a store's run: its name, unless that is also a kind of player."""
    return model_of_run(store, name) if name.lower() in KINDS else name


def _free_name(wanted: str, taken: list[str]) -> str:
    """Return `wanted`, with a number after it if a run of that name has a model already."""
    name = wanted
    number = 1
    while name in taken:
        number += 1
        name = f"{wanted}-{number}"
    return name


def after_preprocess(store: Store, positions: int) -> str:
    """Return the runs that suit a store with so many `positions` to train on."""
    taken = run_names(store)
    poster = ["train", "--recipe", "poster"]
    standard = ["train", "--name", _free_name("standard", taken)]
    commands = {}
    if positions >= LEAST_POSITIONS_WITH_MOVES:
        purpose = "The poster's experiment, with networks that also see facts about their move:"
        commands[purpose] = [*poster, "--inputs", "moves", "--name", _free_name("moves", taken)]
    if positions >= _POSITIONS_FOR_ORIGINAL:
        commands["The experiment exactly as on the poster:"] = [
            *poster,
            "--name",
            _free_name("poster", taken),
        ]
    if positions >= _POSITIONS_FOR_STANDARD:
        commands["The model that predicts moves best:"] = standard
    else:
        purpose = (
            "The model that predicts moves best. With a store of this size, it starts from the shipped one:"
        )
        commands[purpose] = [*standard, "--base", "shipped"]
    return _steps(store, commands)


def after_train(store: Store, record: RunRecord) -> str:
    """Return the suggestions for a finished run: to tune its A, and to compare it with the run before it."""
    sweep = ["sweep", _spec_of(store, record.name), "--save"]
    commands = {"Find A, the weight of the evaluation beside these networks:": sweep}
    stored = run_names(store)
    others = [
        other.name
        for other in read_records(store)
        if other.name != record.name and other.name in stored and other.figures.get("held_out_top1")
    ]
    if others and record.figures.get("held_out_top1") is not None:
        commands["Set it beside the run before it:"] = ["compare", others[-1], record.name]
    return _steps(store, commands)


def after_compare(store: Store, found: "RunComparison") -> str:
    """Return the suggestion after a comparison: to find out how well its most accurate run plays."""
    best = max(found.runs, key=lambda run: run.accuracy.top1)
    if best.record.by_slot:
        purpose = f"See whether {best.name} also plays better than the evaluation alone:"
        return _steps(store, {purpose: ["sweep", _spec_of(store, best.name)]})
    return _steps(store, {f"See how {best.name} plays:": ["match", _spec_of(store, best.name), "depth0"]})
