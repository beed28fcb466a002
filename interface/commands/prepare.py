"""`annchess prepare`: lines to play against one person, or the repairs of their own openings."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from annchess.coach.prepare.entry import DEFAULT_TURNS
from annchess.coach.repair.entry import REPAIR_GAMES
from annchess.coach.study import Study
from annchess.interface.api.coaching import prepare, repair
from annchess.interface.options.coaching import judge_option, person_options
from annchess.interface.options.common import emit, result_options, seed_option
from annchess.interface.options.outputs import INPUT, OUTPUT
from annchess.interface.report.preparation import preparation_json, preparation_lines
from annchess.interface.report.repairs import repairs_json, repairs_lines
from annchess.interface.report.unsaved import printing_if_saving_fails
from annchess.interface.web.repairs import make_for_command
from annchess.support.errors import UsageError
from annchess.support.files import write_output


def _refuse_flags_of_a_preparation() -> None:
    """Raise UsageError if a flag was typed that means nothing for a repair."""
    for flag in ("moves", "turns"):
        if click.get_current_context().get_parameter_source(flag) is ParameterSource.COMMANDLINE:
            raise UsageError(f"--{flag} is for lines against someone. Leave it out, or leave out --repair.")


@click.command()
@person_options(None, needs_sources=False)
@click.option(
    "--colour",
    "--color",
    type=click.Choice(["white", "black"], case_sensitive=False),
    help="The colour that they have.  [required; with --repair, both by default]",
)
@click.option("--moves", default="", metavar='"e4 c5"', help="Start after these moves.")
@click.option(
    "--turns", type=click.IntRange(1, 12), default=DEFAULT_TURNS, help="How many of your moves to look ahead."
)
@click.option(
    "--repair",
    "repairing",
    is_flag=True,
    help="Find where their own lines go wrong, and make drills of them.",
)
@click.option(
    "--repertoire",
    type=INPUT,
    multiple=True,
    metavar="FILE.pgn",
    help="Repair, and also find where each game left these lines. Repeat it for more files.",
)
@click.option("--out", type=OUTPUT, metavar="FILE.pgn", help="Write the lines, with their variations.")
@judge_option
@click.option(
    "--model",
    type=INPUT,
    metavar="MODEL",
    help="Who predicts the moves.  [default: an opponent's saved imitation, or the shipped model]",
)
@click.option("--workers", type=click.IntRange(1), expose_value=False, help="Ignored: it needs one core.")
@click.option("--scheduler", metavar="ADDRESS", expose_value=False, help="Ignored: it runs on this machine.")
@seed_option
@result_options
def command(
    max_games: int | None,
    colour: str | None,
    moves: str,
    turns: int,
    repairing: bool,
    repertoire: tuple[str, ...],
    out: Path | None,
    as_json: bool,
    **study: Any,
) -> None:
    """Find the lines that score best against a person, or with --repair, where their own openings go wrong.

    PGN may also be lichess:NAME or chesscom:NAME. A preparation is stored: leave PGN out to add lines to it.
    """
    if repairing or repertoire:
        _refuse_flags_of_a_preparation()
        if colour or repertoire or max_games:
            repairs = repair(
                colour=colour, repertoire=repertoire, max_games=max_games or REPAIR_GAMES, **study
            )
        else:
            repairs = make_for_command(Study(max_games=REPAIR_GAMES, **study))
        result = repairs_json(repairs)
        lines = repairs_lines(repairs)
        pgn = repairs.pgn
    elif colour is None:
        raise UsageError("Give --colour for the colour that they have, or --repair for their own openings.")
    else:
        found = prepare(colour=colour, moves=moves, turns=turns, max_games=max_games, **study)
        result = preparation_json(found)
        lines = preparation_lines(found)
        pgn = found.pgn
    result["out"] = None
    text = "\n".join(lines)
    if out and pgn:
        with printing_if_saving_fails(as_json, result, text):
            write_output(out, pgn)
        result["out"] = str(out)
        text += f"\nWrote the lines to {out}"
    elif out:
        text += f"\nThere is no line to write to {out}."
    emit(as_json, result, text)
