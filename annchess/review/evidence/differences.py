"""Checked differences between the line of an error and the best line, where neither wins material by force.

A difference must show in the first few moves of one line and be absent from the other. A small one is not
offered as the reason for a large loss.
"""

import chess

from annchess.review.evidence.choices import CHOICES
from annchess.review.evidence.contrast import HORIZON, SHOWN_PLIES, Contrast, Difference, Line, is_ending
from annchess.review.evidence.harms import HARMS, LATER_HARMS
from annchess.review.evidence.settling import centipawns_of
from annchess.review.judging import Assessment, played_out

_WON = 250
_DRAWN = 40
"""Centipawns."""


def draw_in(board: chess.Board, best: Assessment, played: Assessment) -> Difference | None:
    """Return the draw by stalemate, repetition or another rule that the line `played` allows, or None."""
    after = played_out(board, played.moves[:1])
    if after.is_stalemate():
        return Difference("stalemate", played.moves[:1])
    if abs(centipawns_of(played.score)) > 1 or centipawns_of(best.score) <= 0:
        return None
    if after.halfmove_clock >= 100:
        return Difference("fifty moves", played.moves[:1])
    checks = 0
    ahead = played_out(board, [])
    for plies, move in enumerate(played.moves[: 2 * HORIZON], 1):
        ahead.push(move)
        checks += ahead.turn == board.turn and ahead.is_check()
        shown = played.moves[:plies]
        if ahead.is_stalemate():
            return Difference("stalemate trick", shown)
        if ahead.is_insufficient_material():
            return Difference("insufficient material", shown)
        if checks == plies // 2 and (checks >= 3 or (checks == 2 and ahead.is_repetition(2))):
            return Difference("perpetual check", shown)
        if plies <= HORIZON and ahead.is_repetition(2):
            return Difference("repetition", shown)
    return None


def _spoilt_ending(best: Line, played: Line) -> Difference | None:
    """Find that an ending changes its result, or that the move trades into a pawn ending that does."""
    if best.centipawns >= _WON and played.centipawns <= -_WON:
        change = "won to lost"
    elif best.centipawns >= _WON and abs(played.centipawns) <= _DRAWN:
        change = "won to drawn"
    elif abs(best.centipawns) <= _DRAWN and played.centipawns <= -_WON:
        change = "drawn to lost"
    else:
        return None
    start = played.boards[0]
    if played.trade and start.occupied != start.pawns | start.kings:
        traded = played.boards[len(played.trade.moves)]
        if traded.occupied == traded.pawns | traded.kings:
            outcome = "lost" if played.centipawns <= -_WON else "drawn"
            return Difference(f"{outcome} pawn ending", played.trade.moves)
    return Difference(change, best.shown(SHOWN_PLIES - 1)) if is_ending(start) else None


def difference_between(board: chess.Board, best: Assessment, played: Assessment) -> Difference | None:
    """Return the gravest difference between the two lines that can account for the loss, or None."""
    best_line = Line(board, best)
    played_line = Line(board, played)
    loss = best_line.centipawns - played_line.centipawns
    spoilt = _spoilt_ending(best_line, played_line)
    if spoilt:
        return spoilt
    allowed = Contrast(played_line, best_line, victim=board.turn)
    missed = Contrast(best_line, played_line, victim=not board.turn)
    for find, most in HARMS:
        difference = (find(allowed) or find(missed)) if loss <= most else None
        if difference:
            return difference
    for compare, most in CHOICES:
        difference = compare(best_line, played_line) if loss <= most else None
        if difference:
            return difference
    for find, most in LATER_HARMS:
        difference = (find(allowed) or find(missed)) if loss <= most else None
        if difference:
            return difference
    return None
