"""`annchess play`: a game in the terminal."""

import contextlib
import random
import sys

import chess
import click

from annchess.interface.options.common import common_options
from annchess.interface.options.outputs import INPUT
from annchess.interface.terminal.diagram import can_paint
from annchess.players.spec import Spec
from annchess.support.errors import UsageError


def _start(fen: str | None, resume: str | None) -> chess.Board:
    """Return the board to play from: a FEN, the end of the last game in the file `resume`, or the start."""
    from annchess.kernel.fen import parse_fen

    if fen is not None and resume is not None:
        raise UsageError("Give --fen or --resume, not both.")
    if resume is None:
        return chess.Board() if fen is None else parse_fen(fen)
    from annchess.games.pgn import read_annotated

    *_, last = read_annotated(resume)
    return last.end().board()


def _users_side(colour: str | None, board: chess.Board, seed: int | None) -> chess.Color:
    """Return the side that `--colour` names or draws, or the side to move on `board` if it was not given."""
    if colour is None:
        return board.turn
    if colour == "random":
        return random.Random(seed).choice(chess.COLORS)
    return chess.WHITE if colour == "white" else chess.BLACK


@click.command()
@click.argument("spec", type=INPUT, default="advisor")
@click.option(
    "--colour",
    "--color",
    type=click.Choice(["white", "black", "random"], case_sensitive=False),
    help="Your side.  [default: the side to move]",
)
@click.option("--fen", help="Start from this position.")
@click.option("--resume", type=INPUT, metavar="PGN", help="Go on from the end of this file's last game.")
@click.option("--plain", is_flag=True, help="Draw the board in letters, with no colours.")
@click.option("--feedback", is_flag=True, help="After a blunder, say why and offer another try.")
@click.option("--seed", type=click.IntRange(0, 2**63 - 1), help="Makes the opponent repeat its choices.")
@common_options
def command(
    spec: str,
    colour: str | None,
    fen: str | None,
    resume: str | None,
    plain: bool,
    feedback: bool,
    seed: int | None,
) -> None:
    """Play against SPEC in the terminal.

    annchess play advisor:level=casual --colour black
    """
    from annchess.interface.terminal.game import TerminalGame
    from annchess.registry.players import build_player

    board = _start(fen, resume)
    side = _users_side(colour, board, seed)
    name = Spec.parse(spec).display_name
    if sys.stdin.isatty():
        with contextlib.suppress(ImportError):
            import readline  # noqa: F401 (importing it gives `input` editing and history)
    with build_player(spec) as opponent:
        opponent.new_game(seed)
        TerminalGame(opponent, name, board, side, plain or not can_paint(), feedback).run()
