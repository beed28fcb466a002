"""`annchess calibrate`."""

import logging
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from annchess.cluster.runner import runner_for
from annchess.cluster.settings import ClusterSettings
from annchess.engines.locate import find_engine
from annchess.games.pgn import Selection, load_games
from annchess.interface.options.cluster import cluster_options
from annchess.interface.options.common import emit, result_options, seed_option, table
from annchess.interface.options.outputs import INPUT, Output
from annchess.interface.options.selection import selection_options
from annchess.models.file import Model
from annchess.models.library import SUFFIX, load_model
from annchess.pipeline.calibrate.bands import FEWEST_POSITIONS
from annchess.pipeline.calibrate.calibrate import CalibrateSettings, Comparison, calibrate
from annchess.pipeline.calibrate.errors import FIGURES
from annchess.players.ratings import SCALE_NAMES
from annchess.players.spec import Spec
from annchess.support.errors import UsageError, WriteError

log = logging.getLogger(__name__)


def _comparison_table(bands: Sequence[Comparison]) -> str:
    """Return the text that sets each band's errors beside the model's."""
    rows: list[list[object]] = [
        ["Scale", "Speed", "Rating", "Positions", "Blunders", "Mistakes", "Mean loss"]
    ]
    for band in bands:
        figures = [f"{band.people[name]:.1%} / {band.model[name]:.1%}" for name in FIGURES]
        rows.append([SCALE_NAMES[band.scale], band.speed, band.rating, band.positions, *figures])
    return f"People / the model, in the same positions:\n\n{table(rows)}"


def _save(fitted: Model, out: Path) -> None:
    """Write the fitted model to `out`. If that fails, keep it in a temporary folder and raise WriteError."""
    try:
        fitted.save(out)
    except WriteError as error:
        try:
            rescued = Path(tempfile.mkdtemp(prefix="annchess-"), out.name)
            fitted.save(rescued)
        except (OSError, WriteError):
            raise error from None
        raise WriteError(f"{error} The fitted model is kept as {rescued}.") from error
    log.info("Wrote %s.", out)


@click.command("calibrate")
@click.argument("sources", type=INPUT, metavar="PGN...", nargs=-1, required=True)
@click.option("--model", type=INPUT, metavar="MODEL", help="A standard model.  [default: the shipped one]")
@click.option(
    "--out",
    type=Output(makes=SUFFIX),
    metavar="FILE",
    help="Fit, and write the model with its strengths here.",
)
@click.option(
    "--judge",
    type=INPUT,
    metavar="SPEC",
    help="Who scores the moves.  [default: stockfish:depth=8, or else alphabeta:depth=6]",
)
@click.option(
    "--positions",
    type=click.IntRange(FEWEST_POSITIONS, 10**5),
    default=CalibrateSettings.positions,
    metavar="N",
    help="How many to sample from each band of ratings.",
)
@click.option(
    "--spread", type=click.FloatRange(0.1, 4), default=1.0, help="Set high strengths this much further apart."
)
@click.option("--games", "most_games", type=click.IntRange(min=1), metavar="N", help="Use the first N games.")
@selection_options
@seed_option
@cluster_options
@result_options
def command(
    sources: tuple[str, ...],
    model: str | None,
    out: Path | None,
    judge: str | None,
    positions: int,
    spread: float,
    most_games: int | None,
    selection: Selection,
    seed: int,
    cluster_settings: ClusterSettings,
    as_json: bool,
) -> None:
    """Fit `strength` so that a model errs, resigns and draws as the people in some games do.

    Without --out, it only compares the strengths that the model has with these people.

    annchess calibrate games.pgn --model mine.annchess --speed blitz --out calibrated.annchess
    """
    if spread != 1 and not out:
        raise UsageError("--spread shapes a new fit, so it needs --out.")
    judge = judge or ("stockfish:depth=8" if find_engine("stockfish") else "alphabeta:depth=6")
    settings = CalibrateSettings(
        judge=Spec.parse(judge), fit=out is not None, positions=positions, spread=spread, seed=seed
    )
    start = load_model(model)
    games = load_games(sources, selection, most_games)
    fitted, bands = calibrate(start, games, settings, runner_for(cluster_settings))
    result = {"model": str(out) if out else None, "bands": [asdict(band) for band in bands]}
    emit(as_json, result, _comparison_table(bands))
    if out:
        _save(fitted, out)
