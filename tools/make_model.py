"""Make the shipped model: go on from a model with a folder of games, and then fit its strengths.

    python -m tools.make_model GAMES --base start.annchess --out made.annchess --skip-players names.txt

It prints each `annchess` command before it runs it. Run it again after an interruption, and training goes on
where it was. docs/model-card.md says which games and which base gave the shipped model.
"""

import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import TextIO

import click

from annchess.models.library import load_model
from annchess.pipeline.recipes.standard.base import load_base
from annchess.pipeline.recipes.standard.settings import StandardSettings

# Every leg keeps the first two, so that the held-out and the reserved games stay unseen by the shared layers.
_HELD_OUT = "--held-out 0.01"
_RESERVED = "--reserved 0.03"
_MIX = "--focus 2000 --online-weight 2"
_SHARED_LAYERS = "--shortlist-width 128 --batch 2048 --learning-rate 0.0035 --cooldown 0.9"
_BASE = "--base-rate 0.3 --base-share 0.3"
_STRENGTHS = "--speed blitz,unknown --judge stockfish:depth=7 --max-elo 2899 --spread 1.45"
"""Online strengths are for blitz. Few games over the board state a speed."""


def _annchess(*arguments: object, flags: str) -> None:
    """Run one command with these arguments and further `flags`, and exit with its status if it fails."""
    words = [*map(str, arguments), *flags.split()]
    click.echo(shlex.join(["annchess", *words]), err=True)
    status = subprocess.run([sys.executable, "-m", "annchess", *words], check=False).returncode
    if status:
        sys.exit(status)


@click.command(help=__doc__.partition("\n")[0])
@click.argument("games", type=click.Path(exists=True))
@click.option("--base", default="shipped", show_default=True, help="The model to go on from.")
@click.option("--out", required=True, help="Where to write the calibrated model.")
@click.option("--store", default="model-store", show_default=True, help="Where the work is kept.")
@click.option(
    "--skip-players",
    type=click.File(encoding="utf-8-sig"),
    help="A file with a name on each line. Only these people's opponents are learned from.",
)
@click.option("--passes", default=0.42, show_default=True, help="Passes of the shared layers.")
@click.option("--lookahead", default=720_000, show_default=True, help="As in `train`, before --focus.")
@click.option("--positions", default=3000, show_default=True, help="Positions a band, to fit the strengths.")
@click.option(
    "--seed", default=6, show_default=True, help="A further leg needs another, to see a new sample."
)
@click.option("--workers", default=1, show_default=True, help="Worker processes, and replicas in training.")
def main(
    games: str,
    base: str,
    out: str,
    store: str,
    skip_players: TextIO | None,
    passes: float,
    lookahead: int,
    positions: int,
    seed: int,
    workers: int,
) -> None:
    names = [line.strip() for line in skip_players or () if line.strip()]
    skipped = [f"--skip-player={name}" for name in names]
    where = f"--workers {workers}"
    run = f"leg-{seed}"

    _annchess("preprocess", games, "--store", store, *skipped, flags=f"{_HELD_OUT} {where}")
    amounts = f"--passes {passes} --lookahead {lookahead} --thrifty --seed {seed} --replicas {workers}"
    learning = f"{_RESERVED} {_MIX} {_SHARED_LAYERS} {_BASE} {amounts} {where}"
    _annchess("train", "--store", store, "--name", run, "--base", base, flags=learning)

    # `train` stores the games' median rating, but the advisor is to go on playing as the base does.
    trained = load_model(Path(store, "models", f"{run}.annchess"))
    uncalibrated = Path(store, f"{run}-uncalibrated.annchess")
    replace(trained, play=load_base(StandardSettings(base=base)).play).save(uncalibrated)

    fitting = f"{_STRENGTHS} --positions {positions} {where}"
    _annchess("calibrate", games, "--model", uncalibrated, "--out", out, *skipped, flags=fitting)


if __name__ == "__main__":
    main()
