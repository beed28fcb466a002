"""`annchess advise`: rank the legal moves of a position."""

import logging
from dataclasses import asdict, replace

import chess
import click

from annchess.endings import ending_of
from annchess.fen import parse_fen
from annchess.interface.options.common import emit, result_options, seed_option, table
from annchess.notation import parse_moves
from annchess.players.advice import Advice, MoveAdvice, advice_of
from annchess.players.advisor import Advisor
from annchess.players.base import Limit, Player
from annchess.players.registry import build_player

log = logging.getLogger(__name__)

_COLUMNS = {"output": "+.3f", "probability": ".1%", "evaluation": "+.3f", "score": "+.3f"}


def _cell(move: MoveAdvice, name: str) -> str:
    return "" if (value := getattr(move, name)) is None else format(value, _COLUMNS[name])


def _table(advice: Advice, board: chess.Board) -> list[str]:
    heading = f"{chess.COLOR_NAMES[board.turn].title()} to move"
    if advice.wdl:
        heading += ": win {:.0%}, draw {:.0%}, loss {:.0%}".format(*advice.wdl)
    if advice.a is not None:
        heading += f". score = output + {advice.a:g} * evaluation, where a pawn is 0.1"
    if advice.think_seconds is not None:
        heading += f". Expected think time: {advice.think_seconds:.1f} s"
    columns = [name for name in _COLUMNS if any(getattr(move, name) is not None for move in advice.moves)]
    rows = [[move.san, *(_cell(move, name) for name in columns)] for move in advice.moves]
    return [f"{heading}.", table([["move", *columns], *rows])]


def _advice(player: Player, board: chess.Board, top: int | None, clock: float | None) -> Advice:
    if clock is not None and isinstance(player, Advisor) and "+clocks" in player.model.inputs:
        advice = player.advise(board, Limit(clock=clock))
        return replace(advice, moves=advice.moves[:top])
    if clock is not None:
        log.warning("--clock changes nothing: it needs an advisor whose model has `--inputs clocks`.")
    return advice_of(player, board, top)


@click.command("advise")
@click.argument("spec", default="advisor")
@click.option("--fen", metavar="FEN", help="The position.  [default: the start of a game]")
@click.option(
    "--moves", default="", metavar='"e4 e5"', help="Moves played from there, in SAN or coordinates."
)
@click.option("--top", type=click.IntRange(min=1), metavar="N", help="Show only the N best moves.")
@click.option(
    "--clock", type=click.FloatRange(min=0), metavar="SECONDS", help="The time left to the side to move."
)
@seed_option
@result_options
def command(
    spec: str, fen: str | None, moves: str, top: int | None, clock: float | None, seed: int, as_json: bool
) -> None:
    """Rank the legal moves of a position as SPEC does, by default the advisor.

    Give the moves rather than a FEN where you can: the networks see the last moves, and the evaluation
    sees repetitions.
    """
    board = chess.Board() if fen is None else parse_fen(fen)
    for move in parse_moves(board.copy(), moves):
        board.push(move)
    with build_player(spec) as player:
        player.new_game(seed)
        advice = _advice(player, board, top, clock)
    ending = ending_of(board)
    result = {
        "fen": board.fen(),
        "a": advice.a,
        "wdl": advice.wdl,
        "think_seconds": advice.think_seconds,
        "ending": ending.reason if ending else None,
        "moves": [asdict(move) | {"move": move.move.uci()} for move in advice.moves],
    }
    lines = [f"The game is over: {ending.result}, {ending.reason}."] if ending else []
    emit(as_json, result, "\n".join(lines + (_table(advice, board) if advice.moves else [])))
