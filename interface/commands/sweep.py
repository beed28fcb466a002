"""`annchess sweep`."""

import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from annchess.cluster.store.store import Store
from annchess.interface.options.common import emit
from annchess.interface.options.match import MatchFlags, match_options, numbers_in
from annchess.interface.options.outputs import INPUT, OUTPUT, Output, replace_option
from annchess.interface.options.shell import command_line
from annchess.interface.report.matches import sweeps_json, sweeps_text
from annchess.interface.report.sweep_files import PLOT_SUFFIXES, write_csv, write_plot
from annchess.interface.report.unsaved import printing_if_saving_fails
from annchess.measure.matches.conditions import Conditions
from annchess.measure.sweep import DEFAULT_VALUES, Sweep, baseline_for, play_sweeps
from annchess.models.file import Model
from annchess.models.library import DEFAULT_PATH, SUFFIX, load_model, locate
from annchess.players.spec import Spec
from annchess.support.credentials import redact
from annchess.support.errors import ModelError, UsageError
from annchess.support.files import check_output

_LONGER_MATCH = 4
"""A match of this many times the games has an interval half as wide."""


def _same_networks(first: str, second: str | Path) -> bool:
    """Return whether two references name models that have the same networks. False if one is no model."""
    try:
        return load_model(first).same_networks(load_model(second))
    except ModelError:
        return False


def _destination(spec: str, save_as: str | None, replace: bool) -> str:
    """Return the path or URL for a spec's tuned model, by default its own. Refuses to lose another file."""
    swept = locate(Spec.parse(spec).options.get("model"))
    if save_as is None and "://" not in swept and Path(swept).resolve() == DEFAULT_PATH.resolve():
        raise UsageError("The shipped model is never changed. Use --save-as FILE for a tuned copy.")
    otherwise = "is not this model. Choose another --save-as, or give --replace."
    destination = save_as or swept
    if "://" not in destination:
        return str(check_output(destination, replace, lambda path: _same_networks(swept, path), otherwise))
    folder, _, name = destination.rpartition("/")
    if Store(folder).has(name) and not replace and not _same_networks(swept, destination):
        raise UsageError(f"{redact(destination)} exists and {otherwise}")
    return destination


def _destinations(specs: Sequence[str], save: bool, save_as: str | None, replace: bool) -> list[str | None]:
    """Return where each spec's tuned model goes, or None for each. Refuses unless all can be saved."""
    if not save and save_as is None:
        return [None] * len(specs)
    if save_as is not None and len(specs) > 1:
        raise UsageError(
            "--save-as names one file, but --also sweeps several advisors. "
            "Use --save to store each A in its own model, or sweep them one at a time."
        )
    destinations = [_destination(spec, save_as, replace) for spec in specs]
    places = [place if "://" in place else os.path.realpath(place) for place in destinations]
    for place in places:
        if places.count(place) > 1:
            raise UsageError(
                f"Several of the advisors play {redact(place)}, which can store only one A. "
                "Leave out --save, or sweep them one at a time with --save-as."
            )
    return [*destinations]


def _unplayed_openings(sweep: Sweep) -> int:
    """Return how many of the openings neither the sweep nor its confirmation played."""
    confirmation_games = len(sweep.confirmed.games) if sweep.confirmed else 0
    return max(0, len(sweep.fresh_openings) - math.ceil(confirmation_games / 2))


def _replay_note(sweep: Sweep, conditions: Conditions) -> list[str]:
    """Return a line that says when a match would replay the sweep, if that used most of the openings."""
    unplayed = _unplayed_openings(sweep)
    if not sweep.confirmed or 2 * unplayed >= len(conditions.ordered_openings()):
        return []
    when = f"after its first {2 * unplayed:,} games" if unplayed else "from its first game"
    return [f"A match on these openings would go over the sweep's ground {when}. Give it other --openings."]


def _larger_values(sweep: Sweep) -> list[float]:
    """Return the values to try next if the best A is the largest of several, and otherwise none."""
    if len(sweep.matches) > 1 and sweep.best_a == max(sweep.matches):
        return [sweep.best_a * factor for factor in (1, 2, 4, 8, 16)]
    return []


def _next_step(sweep: Sweep, conditions: Conditions, save: bool) -> str:
    """Return the command that follows a sweep: a better sweep, a longer match, or a game against the best.

    `save` says whether this sweep had `--save`. The command plays the bundled openings.
    """
    same_conditions = []
    if conditions.clock:
        same_conditions += ["--tc", str(conditions.clock)]
    if conditions.seed:
        same_conditions += ["--seed", str(conditions.seed)]
    baseline = baseline_for(sweep.advisor).display_name
    fresh = sweep.against_evaluation
    is_open = fresh is None or fresh.estimate.score_low <= 0.5 <= fresh.estimate.score_high
    games = _LONGER_MATCH * max(conditions.games, Conditions.games)
    if not conditions.openings:  # the match would share the bundled ones with the sweep
        games = min(games, 2 * _unplayed_openings(sweep))

    def another_sweep(values: Iterable[float], opponent: str) -> list[str]:
        """Return the words of a sweep that differs from this one only in its values and its opponent."""
        listed = ",".join(f"{a:g}" for a in values)
        words = ["sweep", sweep.name, "--values", listed, "--games", str(conditions.games), *same_conditions]
        if opponent != baseline:
            words += ["--against", opponent]
        return [*words, "--save"] if save else words

    larger = _larger_values(sweep)
    if sweep.is_one_sided:
        purpose = "Tell the values apart against an equal, which is the advisor itself:"
        words = another_sweep(sweep.matches, sweep.tuned.display_name)
    elif larger and not conditions.openings:
        purpose = "Try larger values:"
        words = another_sweep(larger, sweep.against)
    elif is_open and games > conditions.games:
        purpose = "Settle it with more games, on other openings:"
        words = ["match", sweep.tuned.display_name, baseline, "--games", str(games), *same_conditions]
    else:
        purpose = "Play against it:"
        words = ["play", sweep.tuned.display_name]
    return f"Next:\n  # {purpose}\n  {command_line('annchess', *words)}"


def _save(model: Model, destination: str) -> None:
    """Write a model to a path or a URL."""
    if "://" in destination:
        folder, _, name = destination.rpartition("/")
        Store(folder).put_plain(name, model.to_bytes())
    else:
        model.save(Path(destination))


@click.command("sweep")
@click.argument("spec", default="advisor", type=INPUT)
@click.option(
    "--against", metavar="SPEC", type=INPUT, help="The opponent.  [default: depth0 with SPEC's evaluation]"
)
@click.option(
    "--also", multiple=True, metavar="SPEC", type=INPUT, help="Sweep this too, in the same table and plot."
)
@click.option("--values", default=",".join(f"{a:g}" for a in DEFAULT_VALUES), help="The values of A.")
@click.option(
    "--games", type=click.IntRange(1, 10**7), default=Conditions.games, metavar="N", help="For each value."
)
@click.option("--csv", type=OUTPUT, default="sweep.csv", metavar="FILE", help="Write the table here.")
@click.option("--plot", type=OUTPUT, default="sweep.png", metavar="FILE", help="PNG, SVG or PDF.")
@click.option("--save", is_flag=True, help="Store the best A, with its evaluation, in each swept model.")
@click.option(
    "--save-as", type=Output(SUFFIX, updates="spec"), help="Store them in a copy of the model instead."
)
@replace_option
@match_options
def command(
    spec: str,
    against: str | None,
    also: tuple[str, ...],
    values: str,
    games: int,
    csv: Path,
    plot: Path,
    save: bool,
    save_as: str | None,
    replace: bool,
    flags: MatchFlags,
    as_json: bool,
) -> None:
    """Tune A: play an advisor at each value on the same openings.

    The best value then plays fresh openings, which shows whether it beats the evaluation alone.

    \b
      annchess sweep mine --store chess --games 200 --save
      annchess sweep advisor:eval=stockfish --against stockfish:depth=1 --values 1,2,4,8
    """
    if plot.suffix.lower() not in PLOT_SUFFIXES:
        raise UsageError(f"The name of --plot must end in one of {', '.join(PLOT_SUFFIXES)}.")
    specs = [flags.spec(text) for text in (spec, *also)]
    opponent = None if against is None else flags.spec(against)
    destinations = _destinations(specs, save, save_as, replace)
    numbers = numbers_in(values, "--values", "0,0.5,1,2,4")
    conditions = flags.conditions(games)
    with flags.venue() as venue:
        sweeps = play_sweeps(specs, opponent, numbers, conditions, venue)
        lines = [sweeps_text(sweeps), *_replay_note(sweeps[0], conditions)]
        with printing_if_saving_fails(as_json, sweeps_json(sweeps, [None] * len(sweeps)), "\n".join(lines)):
            for sweep, destination in zip(sweeps, destinations, strict=True):
                if destination:
                    _save(sweep.tuned_model(), destination)
                    lines.append(f"Saved A = {sweep.best_a:g} in {redact(destination)}.")
            write_csv(sweeps, csv)
            write_plot(sweeps, plot)
        lines += [f"Wrote {csv} and {plot}.", "", _next_step(sweeps[0], conditions, save)]
        saved = [redact(destination) if destination else None for destination in destinations]
        emit(as_json, {**sweeps_json(sweeps, saved), "csv": str(csv), "plot": str(plot)}, "\n".join(lines))
