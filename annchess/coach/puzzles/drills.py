"""Cards that accept any good move: find a better move, see the threat, and is this move safe?"""

from dataclasses import replace

import chess

from annchess.coach.puzzles.cards import Card, position_of
from annchess.coach.puzzles.good_moves import good_moves
from annchess.review.evidence.material_search import exchange_gain, forced_gain
from annchess.review.evidence.threats import forcing_threats, mate_threat, passed
from annchess.review.judging import COSTS, Error, Judge, Judgement, played_out
from annchess.review.reasons import IGNORED_THREAT, Reason, reason_for

_STILL_OPEN = (0.25, 0.85)
"""The winning chances of an open game. The best move must keep the first, and a mistake lose the second."""
_PUNISHED = ("hanging", "fork", "tactic", "mate")
"""The kinds of error whose reason is a line in which the opponent wins material or mates."""


def _better_card(board: chess.Board, reason: Reason, judge: Judge) -> Card | None:
    """Return the card that asks for any good move on `board`, or None if there is no fair one."""
    start = board.copy(stack=False)
    accepted = good_moves(judge, start)
    if not accepted:
        return None
    return Card(
        kind="better",
        **position_of(board),
        solution=accepted[:1],
        accepted=accepted,
        line=reason.line if reason.line[:1] == accepted[:1] else (),
        text=reason.text,
    )


def _strongest_threats(board: chess.Board, reply: chess.Move) -> tuple[chess.Move, ...]:
    """Return the `reply` that the opponent threatens, and then every other move that would gain as much.

    Returns none if another threat is plainly stronger, as the move played may have met that one.
    """
    turned = passed(board)
    assert turned is not None  # a side that is in check ignores no threat
    gain = forced_gain(turned, reply)
    others = forcing_threats(board)
    mates_at_once = played_out(turned, [reply]).is_checkmate()
    if not mates_at_once and (mate_threat(board) or max(others.values(), default=0) > gain + 1):
        return ()
    return (reply, *(move for move in others if others[move] >= gain and move != reply))


def _threat_card(board: chess.Board, reason: Reason, better: chess.Move, judge: Judge) -> Card | None:
    """Return the card that asks what the opponent threatens, or None if there is no fair one.

    Where the good answers to the threat can be told from the bad, it goes on to ask for one.
    """
    reply = reason.line[1]
    threats = _strongest_threats(board, reply)
    if not threats:
        return None
    defence = _better_card(board, reason, judge)
    if defence:
        return replace(defence, kind="threat", threats=threats)
    turned = played_out(board, [chess.Move.null()])
    accepted = good_moves(judge, turned.copy(stack=False))
    if reply not in accepted:
        return None
    text = f"{reason.text} {board.san(better)} was better."
    return Card(
        kind="threat", **position_of(turned, plies=2), solution=(reply,), accepted=accepted, text=text
    )


def _safety_card(board: chess.Board, judgement: Judgement, reason: Reason, judge: Judge) -> Card | None:
    """Return the card that asks whether the move played is safe, and then what punishes it, or None."""
    after = played_out(board, reason.line[:1])
    accepted = good_moves(judge, after.copy(stack=False))
    if reason.line[1] not in accepted:
        return None
    best = judgement.best.moves[0]
    # The best move may be a sacrifice, or the least of several losses, and nobody would call that safe.
    is_safe = exchange_gain(board, best) >= 0 and forced_gain(board, best) >= 0
    return Card(
        kind="safe",
        **position_of(after, plies=2),
        solution=reason.line[1:2],
        accepted=accepted,
        line=reason.line[1:],
        safe_move=best if is_safe else None,
        text=f"{reason.text} {board.san(best)} was better.",
    )


def drill_for(board: chess.Board, judgement: Judgement, judge: Judge) -> Card | None:
    """Return the card that teaches the most about a mistake on `board`, or None if there is no fair one.

    The `judgement` must be of the position without its history, as the solver will see it.
    """
    best = judgement.best
    played = judgement.played
    least, most = _STILL_OPEN
    is_mistake = judgement.error and best.chance - played.chance >= COSTS[Error.MISTAKE]
    if not is_mistake or best.chance < least or played.chance > most:
        return None
    start = board.copy(stack=False)
    reason = reason_for(start, best, played, judge)
    assert reason is not None  # an error always has a reason
    if reason.kind not in _PUNISHED:
        card = _better_card(board, reason, judge)
    else:
        is_threat = IGNORED_THREAT in reason.themes
        card = _threat_card(board, reason, best.moves[0], judge) if is_threat else None
        card = card or _safety_card(board, judgement, reason, judge) or _better_card(board, reason, judge)
    if card is None or (not card.is_for_opponent and played.moves[0] in card.accepted):
        return None
    return replace(card, played=played.moves[0], themes=reason.themes)
