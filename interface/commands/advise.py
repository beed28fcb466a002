"""`annchess advise`: rank the legal moves of a position."""

from dataclasses import asdict

import chess
import click

from annchess.endings import ending_of
from annchess.fen import parse_fen
from annchess.interface.options.common import emit, result_options, seed_option, table
from annchess.notation import parse_moves
from annchess.players.advice import Advice, MoveAdvice, advice_of
from annchess.players.registry import build_player

_COLUMNS = {"output": "+.3f", "probability": ".1%", "evaluation": "+.3f", "score": "+.3f"}


def _cell(move: MoveAdvice, name: str) -> str:
    return "" if (value := getattr(move, name)) is None else format(value, _COLUMNS[name])


def _table(advice: Advice, board: chess.Board) -> list[str]:
    heading = f"{chess.COLOR_NAMES[board.turn].title()} to move"
    if advice.wdl:
        heading += ": win {:.0%}, draw {:.0%}, loss {:.0%}".format(*advice.wdl)
    if advice.a is not None:
        heading += f". score = output + {advice.a:g} * evaluation, where a pawn is 0.1"
    columns = [name for name in _COLUMNS if any(getattr(move, name) is not None for move in advice.moves)]
    rows = [[move.san, *(_cell(move, name) for name in columns)] for move in advice.moves]
    return [f"{heading}.", table([["move", *columns], *rows])]


@click.command("advise")
@click.argument("spec", default="advisor")
@click.option("--fen", metavar="FEN", help="The position.  [default: the start of a game]")
@click.option(
    "--moves", default="", metavar='"e4 e5"', help="Moves played from there, in SAN or coordinates."
)
@click.option("--top", type=click.IntRange(min=1), metavar="N", help="Show only the N best moves.")
@seed_option
@result_options
def command(spec: str, fen: str | None, moves: str, top: int | None, seed: int, as_json: bool) -> None:
    """Rank the legal moves of a position as SPEC does, by default the advisor.

    Give the moves rather than a FEN where you can: the networks see the last moves, and the evaluation
    sees repetitions.
    """
    board = chess.Board() if fen is None else parse_fen(fen)
    for move in parse_moves(board.copy(), moves):
        board.push(move)
    with build_player(spec) as player:
        player.new_game(seed)
        advice = advice_of(player, board, top)
    ending = ending_of(board)
    result = {
        "fen": board.fen(),
        "a": advice.a,
        "wdl": advice.wdl,
        "ending": ending.reason if ending else None,
        "moves": [asdict(move) | {"move": move.move.uci()} for move in advice.moves],
    }
    lines = [f"The game is over: {ending.result}, {ending.reason}."] if ending else []
    emit(as_json, result, "\n".join(lines + (_table(advice, board) if advice.moves else [])))
