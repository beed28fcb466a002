"""`annchess selfplay`."""

import time
from pathlib import Path

import click

from annchess.cluster.selfplay import GAMES_PLAYER, OPENINGS_JUDGE, generate_games, generate_openings
from annchess.cluster.settings import ClusterSettings
from annchess.errors import UsageError
from annchess.interface.cluster_options import cluster_options
from annchess.interface.match_options import writable
from annchess.interface.options import emit, result_options, seed_option
from annchess.matches.selfplay import OPENING_PLIES


@click.command("selfplay", epilog=f"SPEC is {GAMES_PLAYER} for games, and {OPENINGS_JUDGE} for openings.")
@click.argument("spec", required=False)
@click.option("--games", type=click.IntRange(min=1), metavar="N", help="Play this many games.")
@click.option("--openings", type=click.IntRange(min=1), metavar="N", help="Or find this many level openings.")
@click.option("--plies", type=click.IntRange(1, 30), default=OPENING_PLIES, help="The length of an opening.")
@click.option(
    "--out", type=click.Path(path_type=Path), required=True, metavar="FILE", help="A .pgn or .pgn.zst file."
)
@seed_option
@cluster_options
@result_options
def command(
    spec: str | None,
    games: int | None,
    openings: int | None,
    plies: int,
    out: Path,
    seed: int,
    cluster_settings: ClusterSettings,
    as_json: bool,
) -> None:
    """Generate games of an engine against itself, or distinct balanced openings."""
    if games and not openings:
        noun, count, generate, usual = "games", games, generate_games, GAMES_PLAYER
    elif openings and not games:
        noun, count, generate, usual = "openings", openings, generate_openings, OPENINGS_JUDGE
    else:
        raise UsageError("Give either --games N or --openings N.")
    started, out = time.monotonic(), writable(out)
    positions = generate(count, out, spec or usual, plies, seed, cluster_settings)
    result = {noun: count, "positions": positions, "out": str(out), "seconds": time.monotonic() - started}
    emit(as_json, result, f"Wrote {count:,} {noun} with {positions:,} moves to {out}.")
