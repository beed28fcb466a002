"""The flags of the commands that judge people's moves."""

import click

from annchess.interface.options.common import Decorator, stack
from annchess.interface.options.outputs import INPUT

judge_option = click.option(
    "--judge",
    type=INPUT,
    metavar="SPEC",
    help="Who scores the moves.  [default: Stockfish, or else alphabeta]",
)
model_option = click.option(
    "--model", type=INPUT, metavar="MODEL", help="Who predicts people's moves.  [default: the shipped model]"
)


def person_options(games: int | None, needs_sources: bool = True) -> Decorator:
    """Return the flags that give a command `sources`, `players`, `max_games` and a `selection` of games.

    `games` is the default of `max_games`.
    """
    # Imported here, so that `advise` does not load the reader.
    from annchess.interface.options.selection import selection_options_only

    return stack(
        click.argument(
            "sources",
            type=INPUT,
            metavar="PGN..." if needs_sources else "[PGN...]",
            nargs=-1,
            required=needs_sources,
        ),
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
