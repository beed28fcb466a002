"""`annchess accuracy`: agreement with the moves that people played."""

import math
from dataclasses import replace

import click

from annchess.cluster.play.measure import accuracy
from annchess.cluster.runtime.settings import ClusterSettings
from annchess.interface.options.cluster import cluster_options
from annchess.interface.options.common import emit, result_options, seed_option
from annchess.interface.options.selection import selection_options_without
from annchess.pgn import Selection, load_games


@click.command("accuracy")
@click.argument("spec")
@click.argument("sources", metavar="PGN...", nargs=-1, required=True)
@click.option("--player", "players", multiple=True, metavar="NAME", help="Count only this person's moves.")
@click.option("--games", "most_games", type=click.IntRange(min=1), metavar="N", help="Use the first N games.")
@click.option(
    "--from-ply", type=click.IntRange(0, 10**6), default=10, help="Skip this many plies of each game."
)
@click.option(
    "--history/--no-history", default=True, help="Show the moves so far, or each position as a bare FEN."
)
@selection_options_without("players", "own_moves", "skip_plies")
@seed_option
@cluster_options
@result_options
def command(
    spec: str,
    sources: tuple[str, ...],
    players: tuple[str, ...],
    most_games: int | None,
    from_ply: int,
    history: bool,
    selection: Selection,
    seed: int,
    cluster_settings: ClusterSettings,
    as_json: bool,
) -> None:
    """Measure how often SPEC's first choice is the move that was played.

    The rating is the spec's elo, else the mover's tag, else the model's default. Use advisor:a=0 to
    measure the networks alone. It runs in this process unless --workers or --scheduler is given.
    """
    games = load_games(sources, replace(selection, players=players, own_moves=bool(players)), most_games)
    found = accuracy(spec, games, from_ply=from_ply, history=history, seed=seed, cluster=cluster_settings)
    error = math.sqrt(found.top1 * (1 - found.top1) / found.positions)
    text = (
        f"{found.positions:,} positions from {len(games):,} games\n"
        f"First choice: {found.top1:.1%} (standard error {100 * error:.1f} points)"
    )
    if found.top3 is not None:
        text += f"\nAmong the first three: {found.top3:.1%}"
    emit(
        as_json,
        {"games": len(games), "positions": found.positions, "top1": found.top1, "top3": found.top3},
        text,
    )
