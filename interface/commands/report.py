"""`annchess report`: what one person should work on, and how that is going."""

from pathlib import Path

import click

from annchess.cluster.settings import ClusterSettings
from annchess.coach.study import DEFAULT_GAMES
from annchess.games.pgn import Selection
from annchess.interface.api.coaching import report
from annchess.interface.options.cluster import cluster_options
from annchess.interface.options.coaching import judge_option, model_option, person_options
from annchess.interface.options.common import emit, result_options, seed_option
from annchess.interface.options.outputs import OUTPUT
from annchess.interface.report.person import report_json, report_lines
from annchess.interface.report.person_page import report_page
from annchess.interface.report.unsaved import printing_if_saving_fails
from annchess.support.files import write_output


@click.command()
@person_options(DEFAULT_GAMES, needs_sources=False)
@click.option("--out", type=OUTPUT, metavar="FILE.html", help="Write the whole report as one page.")
@judge_option
@model_option
@seed_option
@cluster_options
@result_options
def command(
    sources: tuple[str, ...],
    players: tuple[str, ...],
    max_games: int,
    selection: Selection,
    out: Path | None,
    judge: str | None,
    model: str | None,
    seed: int,
    cluster_settings: ClusterSettings,
    as_json: bool,
) -> None:
    """Say which three things cost a person the most points, and how they have moved since last time.

    PGN may also be lichess:NAME or chesscom:NAME. With none, it fetches the new games of the person of the
    last report, or of the remembered --player.
    """
    found = report(
        sources,
        players,
        selection=selection,
        max_games=max_games,
        judge=judge,
        model=model,
        seed=seed,
        cluster=cluster_settings,
    )
    result = report_json(found) | {"out": None}
    text = "\n".join(report_lines(found))
    if out:
        with printing_if_saving_fails(as_json, result, text):
            write_output(out, report_page(found))
        result["out"] = str(out)
        text += f"\nThe boards, charts and games are in {out}"
    else:
        text += "\n--out FILE.html adds boards, charts and the games."
    emit(as_json, result, text)
