"""`annchess uci`: be a UCI engine."""

import click

from annchess.interface.options.common import common_options
from annchess.interface.uci.pipes import run_engine
from annchess.players.spec import Spec


@click.command("uci")
@click.argument("spec", default="advisor")
@common_options
def command(spec: str) -> None:
    """Be a UCI engine that plays as SPEC, by default the advisor.

    The program annchess-uci does the same, for GUIs that start an engine without arguments.
    """
    run_engine(Spec.parse(spec))
