"""`annchess preprocess`."""

import dataclasses

import click

from annchess.cluster.settings import ClusterSettings
from annchess.cluster.store.store import Store
from annchess.games.pgn import Selection
from annchess.interface.options.cluster import cluster_options, store_option
from annchess.interface.options.common import emit, result_options, seed_option
from annchess.interface.options.outputs import INPUT
from annchess.interface.options.selection import selection_options
from annchess.interface.options.units import duration, size
from annchess.interface.report.next_steps import after_preprocess
from annchess.pipeline.named_runs import from_here
from annchess.pipeline.preprocess.estimate import Estimate, estimate
from annchess.pipeline.preprocess.preprocess import Preprocessing, preprocess
from annchess.pipeline.preprocess.settings import PreprocessSettings
from annchess.support.text import counted


@click.command()
@click.argument("sources", metavar="PGN...", nargs=-1, required=True, type=INPUT)
@store_option
@click.option(
    "--games-only/--patterns",
    default=True,
    help="Store only the games, or also the original poster's patterns, which `train` writes for itself.",
)
@click.option(
    "--held-out", type=float, default=PreprocessSettings.held_out, help="The share of games never trained on."
)
@click.option("--max-games", type=int, metavar="N", help="Keep only the first N different games.")
@click.option("--replace", is_flag=True, help="Forget the games that were added to the store before.")
@click.option("--dry-run", is_flag=True, help="Only estimate the games, disk and time.")
@selection_options
@seed_option
@cluster_options
@result_options
def command(
    sources: tuple[str, ...],
    store: Store,
    games_only: bool,
    held_out: float,
    max_games: int | None,
    replace: bool,
    dry_run: bool,
    selection: Selection,
    seed: int,
    cluster_settings: ClusterSettings,
    as_json: bool,
) -> None:
    """Add games to a store, for `train` to learn from.

    PGN is a file, folder, glob, URL or - for standard input, plain or compressed. The games may also be
    JSON, CSV or Parquet. The store keeps its earlier games, even those of a file that has changed. Files that
    it already has are not read again, and a run that was stopped goes on where it was.
    """
    settings = PreprocessSettings(selection, seed=seed, held_out=held_out, max_games=max_games)
    if dry_run:
        expected = estimate(sources, settings, games_only)
        emit(as_json, {"dry_run": True, **dataclasses.asdict(expected)}, _estimate_text(expected))
        return
    done = preprocess(
        sources, store, settings, cluster=cluster_settings, games_only=games_only, replace=replace
    )
    emit(as_json, dataclasses.asdict(done), _result_text(done, store, games_only))


def _result_text(done: Preprocessing, store: Store, games_only: bool) -> str:
    """Return what the store holds after a run, and what to do next, for a person to read."""
    lines = [
        f"{from_here(str(store))} holds {counted(done.games, 'game')} ({done.added:,} new) and "
        f"{counted(done.positions, 'position')}, {done.held_out_positions:,} of them held out."
    ]
    left_out = {"broken": done.skipped, "filtered": done.filtered, "duplicate": done.duplicates}
    if any(left_out.values()):
        listed = ", ".join(f"{count:,} {why}" for why, count in left_out.items() if count)
        lines.append(f"Left out, from all the store's files: {listed}.")
    if not games_only:
        lines.append(f"It has {counted(done.patterns, 'pattern')} for the poster recipe.")
    lines.append(f"That took {done.seconds:.1f} s.")
    return "\n".join([*lines, "", after_preprocess(store, done.positions - done.held_out_positions)])


def _estimate_text(expected: Estimate) -> str:
    """Return a dry run's estimate, for a person to read."""
    patterns = f", {counted(expected.patterns, 'pattern')}" if expected.patterns else ""
    return (
        f"Estimated from {expected.sampled:.1%} of the input, before duplicates are removed:\n"
        f"  {counted(expected.games, 'game')} ({expected.skipped:,} broken, {expected.filtered:,} filtered), "
        f"{counted(expected.positions, 'position')}{patterns}\n"
        f"  {size(expected.disk_bytes)} of disk, and {duration(expected.core_seconds)} of one core, "
        "which the workers share\nNothing was written."
    )
