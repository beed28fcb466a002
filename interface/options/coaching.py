"""The flags of the commands that judge people's moves."""

import click

from annchess.interface.options.common import Decorator, stack

judge_option = click.option(
    "--judge", metavar="SPEC", help="Who scores the moves.  [default: Stockfish, or else alphabeta]"
)
model_option = click.option(
    "--model", metavar="MODEL", help="Who predicts people's moves.  [default: the shipped model]"
)


def person_options(games: int | None) -> Decorator:
    """`sources`, `players`, `max_games` (by default `games`) and a `selection` of whole games."""
    # Imported here, so that `advise` does not load the reader.
    from annchess.interface.options.selection import selection_options_only

    return stack(
        click.argument("sources", metavar="PGN...", nargs=-1, required=True),
        click.option(
            "--player",
            "players",
            multiple=True,
            metavar="NAME",
            help="Whose games; repeat it for other names.  [default: the account's, or the obvious person]",
        ),
        click.option(
            "--games",
            "max_games",
            type=click.IntRange(1, 10**9),
            default=games,
            metavar="N",
            help="Take their newest N games.",
        ),
        selection_options_only("since", "until", "speeds", "no_bots", "no_abandoned"),
    )
