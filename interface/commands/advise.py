"""`annchess advise`: rank the legal moves of a position."""

import contextlib
import logging
from collections.abc import Sequence
from dataclasses import asdict, replace

import chess
import click

from annchess.advisor.advice import Advice, MoveAdvice, advice_of
from annchess.advisor.advisor import Advisor
from annchess.games.notation import parse_move, parse_moves
from annchess.interface.options.coaching import judge_option
from annchess.interface.options.common import emit, result_options, seed_option, table
from annchess.interface.options.outputs import INPUT
from annchess.interface.report.explanations import GLYPHS, described
from annchess.interface.warm_up import compiling_ahead
from annchess.kernel.board_endings import ending_of
from annchess.kernel.fen import parse_fen
from annchess.models.library import load_model
from annchess.players.base import Limit, Player
from annchess.players.spec import Spec
from annchess.registry.players import build_player
from annchess.review.judge import judge_spec, started_judge
from annchess.review.peers import unrated_context
from annchess.review.remarks import Remarks, remarks_on, tempting_moves

log = logging.getLogger(__name__)

_COLUMNS = {"output": "+.3f", "probability": ".1%", "evaluation": "+.3f", "score": "+.3f"}
_SHORT_LIST = 5
"""How many moves the table begins with unless `--top` is given."""


def _cell(move: MoveAdvice, column: str) -> str:
    """Return a move's figure for one of _COLUMNS as text, which is empty if the player has none."""
    value = getattr(move, column)
    return "" if value is None else format(value, _COLUMNS[column])


def _heading(advice: Advice, board: chess.Board, rating: str | None) -> str:
    """Return the sentences above the table. `rating` says whose moves the probabilities are of, if known."""
    sentences = [f"{chess.COLOR_NAMES[board.turn].title()} to move"]
    if advice.wdl:
        win, draw, loss = advice.wdl
        sentences[0] += f": win {win:.0%}, draw {draw:.0%}, loss {loss:.0%}"
    if rating:
        sentences.append(f"Probabilities are for {rating}")
    if advice.a is not None:
        sentences.append(f"score = output + {advice.a:g} * evaluation, where a pawn is 0.1")
    if advice.think_seconds is not None:
        sentences.append(f"Expected think time: {advice.think_seconds:.1f} s")
    return ". ".join(sentences) + "."


def _short_list(advice: Advice, remarks: Remarks | None, asked: list[chess.Move]) -> list[MoveAdvice]:
    """Return the first few moves of the advice, and any later one that a line under the table speaks of."""
    mentioned = set(asked)
    if remarks:
        mentioned.add(remarks.best.moves[0])
        mentioned.update(explanation.move for explanation in remarks.explanations)
    later = [row for row in advice.moves[_SHORT_LIST:] if row.move in mentioned]
    return [*advice.moves[:_SHORT_LIST], *later]


def _move_table(moves: Sequence[MoveAdvice], remarks: Remarks | None) -> str:
    """Return ranked moves as a table of the figures that the player has, with `?` marks on errors."""
    columns = [name for name in _COLUMNS if any(getattr(move, name) is not None for move in moves)]
    explanations = remarks.explanations if remarks else ()
    glyphs = {why.move: GLYPHS[why.error] for why in explanations if why.error}
    rows = [["move", *columns]]
    for move in moves:
        rows.append([move.san + glyphs.get(move.move, ""), *(_cell(move, name) for name in columns)])
    return table(rows)


def _compiling_for(spec: Spec, searches: bool) -> contextlib.AbstractContextManager[None]:
    """Return a block in which the shipped advisor's code, and if `searches` alpha-beta's, compiles ahead."""
    is_shipped_advisor = spec.kind == "advisor" and "model" not in spec.options
    return compiling_ahead(searches) if is_shipped_advisor else contextlib.nullcontext()


def _advice(player: Player, board: chess.Board, top: int | None, clock: float | None, seed: int) -> Advice:
    """Return the player's `top` moves, or all for None. `clock` is the seconds left to the side to move."""
    sees_clocks = isinstance(player, Advisor) and player.policy.sees_clocks
    if clock is not None and not sees_clocks:
        log.warning("--clock changes nothing: it needs an advisor whose model has `--inputs clocks`.")
    if isinstance(player, Advisor):
        # Its advice is not random, and a new game would compile the search that finishes games.
        advice = player.advise(board, Limit(clock=clock))
        return replace(advice, moves=advice.moves[:top])
    player.new_game(seed)
    return advice_of(player, board, top)


def _remarks(
    player: Player, board: chess.Board, moves: list[chess.Move], asked: list[chess.Move], judge: Spec
) -> Remarks:
    """Have the spec `judge` check `moves`, and the moves that the user `asked` about.

    How many people would play each is by the player's own model and rating, or else by a club player's.
    """
    if isinstance(player, Advisor):
        model = player.model
        context = player.context
    else:
        model = load_model()
        context = unrated_context(model)
    with started_judge(judge) as judging:
        return remarks_on(board, moves, judging, model, context, asked)


def _remark_lines(remarks: Remarks, advice: Advice, board: chess.Board, asked: list[chess.Move]) -> list[str]:
    """Return the lines under the table: a better move, each error, and an answer to each move `asked`."""
    best = remarks.best.moves[0]
    lines = []
    if best != advice.moves[0].move:
        preference = f"A deeper search prefers {board.san(best)} ({remarks.verdict()})."
        if advice.moves[0].probability is not None:
            preference += " The table leans on what people play, which may be less good."
        lines.append(preference)
    for explanation in remarks.explanations:
        lines.append(f"{(explanation.error or 'good move').capitalize()}: {explanation.text}")
    explained = {explanation.move for explanation in remarks.explanations}
    for move in asked:
        if move not in explained:
            lines.append(f"The search finds nothing wrong with {board.san(move)}.")
    return lines


@click.command("advise")
@click.argument("spec", type=INPUT, default="advisor")
@click.option("--fen", metavar="FEN", help="The position.  [default: the start of a game]")
@click.option(
    "--moves", default="", metavar='"e4 e5"', help="Moves played from there, in SAN or coordinates."
)
@click.option(
    "--top",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"Show the N best moves.  [default: {_SHORT_LIST} and any that are explained, or all with --json]",
)
@click.option(
    "--clock", type=click.FloatRange(min=0), metavar="SECONDS", help="The time left to the side to move."
)
@click.option(
    "--why", "doubted", multiple=True, metavar="MOVE", help="Also say what this move loses, or wins."
)
@click.option(
    "--explain/--no-explain", default=True, help="Have the judge check the first and likeliest moves."
)
@judge_option
@seed_option
@result_options
def command(
    spec: str,
    fen: str | None,
    moves: str,
    top: int | None,
    clock: float | None,
    doubted: tuple[str, ...],
    explain: bool,
    judge: str | None,
    seed: int,
    as_json: bool,
) -> None:
    """Rank the legal moves of a position as SPEC does, by default the advisor, and say which are errors.

    Give the moves rather than a FEN where you can: the networks see the last moves, and the evaluation
    sees repetitions.
    """
    board = chess.Board() if fen is None else parse_fen(fen)
    for move in parse_moves(board.copy(), moves):
        board.push(move)
    asked = [parse_move(board, text) for text in doubted]
    ending = ending_of(board)
    judging = (explain or bool(asked)) and not ending
    judged_by = judge_spec(judge)
    searches = judging and judged_by.kind == "alphabeta"
    remarks = None
    with _compiling_for(Spec.parse(spec), searches), build_player(spec) as player:
        advice = _advice(player, board, top, clock, seed)
        if judging:
            checked = tempting_moves(advice.moves) if explain else []
            remarks = _remarks(player, board, checked, asked, judged_by)

    settings = player.settings if isinstance(player, Advisor) else None
    rating = settings.predicted_rating if settings else None
    result = {
        "fen": board.fen(),
        "a": advice.a,
        "elo": settings.play.elo if settings and rating else None,
        "scale": settings.play.scale if settings and rating else None,
        "wdl": advice.wdl,
        "think_seconds": advice.think_seconds,
        "ending": ending.reason if ending else None,
        "moves": [asdict(move) | {"move": move.move.uci()} for move in advice.moves],
        **(described(remarks, board) if remarks else {"best": None, "explanations": []}),
    }
    lines = []
    if ending:
        lines.append(f"The game is over: {ending.result}, {ending.reason}.")
    if advice.moves:
        shown = advice.moves if top else _short_list(advice, remarks, asked)
        lines += [_heading(advice, board, rating), _move_table(shown, remarks)]
        total = len(advice.moves)
        if len(shown) < total:
            lines.append(f"These are {len(shown)} of {total} moves. --top {total} shows them all.")
    if remarks:
        lines += _remark_lines(remarks, advice, board, asked)
    emit(as_json, result, "\n".join(lines))
