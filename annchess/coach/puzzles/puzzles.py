"""Puzzles from a person's mistakes: positions where they missed the one clearly best move."""

import chess
from chess.engine import Cp

from annchess.coach.puzzles.cards import Card, position_of
from annchess.coach.screen import SCREEN_DEPTH
from annchess.kernel.board_endings import ending_of
from annchess.players.base import Limit
from annchess.review.judging import Assessment, Judge, Judgement, assess, assess_move, played_out
from annchess.review.only_moves import FEWEST_CHOICES, HOLDING, WINNING, outclassed_rival
from annchess.review.reasons import reason_for

_CLEAR = 0.2
"""The winning chance by which a solution beats every other move."""
_SLACK = 400
"""The centipawns by which WINNING and HOLDING give way as the strictness of a test falls from 1 to 0."""
_GLANCE = 0.6
"""The strictness of the first screening search. The second is halfway between this and 1."""
_MOST_MOVES = 3
"""Of the solver's, in a solution."""
_TACTIC_NAMES = {"fork": "fork", "pin": "pin", "skewer": "skewer", "discoveredAttack": "discovered attack"}
"""The themes that a puzzle's `theme` names after its goal."""


def _stands_alone(best: Assessment, second: Assessment, strictness: float = 1.0) -> bool:
    """Return whether the `best` line of a position holds or wins, and is clearly better than the `second`.

    A `strictness` under 1 asks for only that share of the usual gap, as suits a shallow search.
    """
    if best.chance - second.chance < strictness * _CLEAR:
        return False
    slack = round(_SLACK * (1 - strictness))
    is_only_win = best.score.is_mate() or second.score <= Cp(WINNING.cp + slack)
    return is_only_win and best.score >= Cp(HOLDING.cp - slack)


def _solution(judge: Judge, board: chess.Board) -> tuple[chess.Move, ...]:
    """Return the moves of both sides that solve the puzzle on a board, or none if it has no one solution.

    A win goes on for as long as each of the solver's moves is the only one. Holding on takes one move.
    Another move may win more slowly only where the solution goes all the way to mate.
    """
    line: tuple[chess.Move, ...] = ()
    only_wins: tuple[chess.Move, ...] = ()
    has_other_wins = False
    for _ in range(_MOST_MOVES):
        position = played_out(board, line)
        if ending_of(position):
            break
        best = assess(judge, position)[0]
        if line and best.score <= WINNING:
            break
        rival = outclassed_rival(judge, position, _stands_alone)
        if not rival:
            break
        line += best.moves[:1]
        if played_out(board, line).is_checkmate():
            return line
        has_other_wins |= rival.score > WINNING
        if not has_other_wins:
            only_wins = line
        replies = assess_move(judge, position, best.moves[0]).moves[1:2]
        if best.score <= WINNING or not replies:
            break
        line += replies
    return only_wins


def is_promising(screen: Judge, board: chess.Board, played: chess.Move) -> bool:
    """Return whether there is a choice, and two cheap searches find that a move not played stands alone."""
    if board.legal_moves.count() < FEWEST_CHOICES:
        return False
    for depth, strictness in ((SCREEN_DEPTH, _GLANCE), (SCREEN_DEPTH + 3, (1 + _GLANCE) / 2)):
        best, second = assess(screen, board, Limit(depth=depth, lines=2))
        if best.moves[0] == played or not _stands_alone(best, second, strictness):
            return False
    return True


def _theme(
    board: chess.Board, solution: tuple[chess.Move, ...], best: Assessment, themes: tuple[str, ...]
) -> str:
    """Return what a solution achieves: `mate`, `defence`, or `advantage` with any tactic after a comma."""
    if played_out(board, solution).is_checkmate():
        return "mate"
    if best.score <= WINNING:
        return "defence"
    tactics = [_TACTIC_NAMES[theme] for theme in themes if theme in _TACTIC_NAMES]
    return f"advantage, {tactics[0]}" if tactics else "advantage"


def puzzle_for(board: chess.Board, judgement: Judgement, judge: Judge) -> Card | None:
    """Return the puzzle on a board, if a single move is good there and it is not the one that was played.

    The `judgement` must be of the position without its history, as the solver will see it.
    """
    start = board.copy(stack=False)
    best = judgement.best
    if not judgement.error or not _stands_alone(best, judgement.played):
        return None
    solution = _solution(judge, start)
    if not solution:
        return None
    fault = reason_for(start, best, judgement.played, judge)
    assert fault is not None  # an error always has a reason
    merit = reason_for(start, best, best, judge)
    themes = merit.themes if merit else ()
    return Card(
        **position_of(board),
        solution=solution,
        theme=_theme(board, solution, best, themes),
        themes=themes,
        played=judgement.played.moves[0],
        text=fault.text,
    )
