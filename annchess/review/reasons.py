"""Why a move is an error, or what a good move achieves: choosing the biggest and simplest fact to show."""

from dataclasses import dataclass

import chess

from annchess.review import wording
from annchess.review.evidence.differences import Difference, difference_between, draw_in
from annchess.review.evidence.material import VALUES, Moves, to_end_of_exchange, victim_of
from annchess.review.evidence.mates import mate_pattern
from annchess.review.evidence.motifs import Motif, motifs_in
from annchess.review.evidence.settling import Win, centipawns_of, settled_win
from annchess.review.evidence.threats import was_mate_threatened, was_threatened
from annchess.review.judging import Assessment, Judge, error_of, is_mated, is_mating, played_out

IGNORED_THREAT = "defensiveMove"
"""Lichess's theme for a position that calls for a defence."""
_SHORT_MATE = 3
"""Moves. Missing a longer mate matters less than losing a piece."""
_SPELLED_MATE = 5
"""Moves. A longer mate is not quoted."""
_PLAIN_PLIES = 4
"""A loss that begins with a capture and is over in so many plies is hanging material."""
_BETTER_LINE_PLIES = 4
_LEAST_CENTIPAWNS_A_PAWN = 30
_MOST_CENTIPAWNS_FOR_A_PAWN = 450
"""Material explains a loss in evaluation that is within these bounds."""


@dataclass(frozen=True)
class Reason:
    """The point of a move, in words and as a line."""

    kind: str
    """As in `Explanation.kind`."""
    text: str
    """One sentence that begins with the move."""
    line: Moves
    """What shows it, from before the move. For something missed, it begins with the better move."""
    themes: tuple[str, ...] = ()
    """The line's motifs, under the names of Lichess's puzzle themes."""
    gain: int = 0
    """The pawns' worth that the sentence says the mover wins in the line. It is negative for a loss."""


def _themes(motifs: list[Motif]) -> tuple[str, ...]:
    """Return the motifs' names."""
    return tuple(motif.theme for motif in motifs)


@dataclass(frozen=True)
class _Mate:
    """As much of a mating line as is quoted, and its names."""

    moves: Moves
    pattern: str | None
    motifs: list[Motif]
    themes: tuple[str, ...]


def _mate_in(board: chess.Board, moves: Moves) -> _Mate:
    """Name the mate in a line of the side to move. A long or unfinished one is cut to its first move."""
    end = played_out(board, moves)
    if not end.is_checkmate():
        return _Mate(moves[:1], None, [], ("mate",))
    length = (len(moves) + 1) // 2
    themes = ["mate", f"mateIn{min(length, _SPELLED_MATE)}"]
    if length > _SPELLED_MATE:
        return _Mate(moves[:1], None, [], tuple(themes))
    pattern = mate_pattern(end)
    if pattern:
        themes.append(pattern)
    motifs = motifs_in(board, moves)
    return _Mate(moves, pattern, motifs, (*themes, *_themes(motifs)))


def _allowed_mate(board: chess.Board, played: Assessment) -> Reason:
    """Describe a move that allows mate."""
    move = played.moves[0]
    after = played_out(board, [move])
    mate = _mate_in(after, played.moves[1:])
    words = wording.mate_words(after, mate.moves, mate.pattern, mate.motifs)
    if was_mate_threatened(board, mate.moves[0]):
        text = f"{board.san(move)} ignores a threat, and allows {words}"
        return Reason("mate", text, (move, *mate.moves), (*mate.themes, IGNORED_THREAT))
    return Reason("mate", f"{board.san(move)} allows {words}", (move, *mate.moves), mate.themes)


def _missed_mate(board: chess.Board, move: chess.Move, best: Assessment) -> Reason:
    """Describe a move that passes up the mate in `best`."""
    mate = _mate_in(board, best.moves)
    words = wording.mate_words(board, mate.moves, mate.pattern, mate.motifs)
    return Reason("missed mate", f"{board.san(move)} misses {words}", mate.moves, mate.themes)


def _win(board: chess.Board, move: chess.Move, win: Win, settled: bool) -> Reason:
    """Describe a line that wins material, which `move` either begins or misses."""
    motifs = motifs_in(board, win.moves)
    text = wording.win_sentence(board, move, win.moves, motifs, settled)
    kind = "wins material" if move == win.moves[0] else "missed material"
    return Reason(kind, text, win.moves, _themes(motifs), win.gain if settled else 0)


def _kind_of_loss(after: chess.Board, loss: Win, motifs: list[Motif]) -> str:
    """Return the `Reason.kind` of the first move of a line in which the other side wins material.

    `after` is the position after that move, and `motifs` are those of the rest of the line.
    """
    themes = set(_themes(motifs))
    if "fork" in themes:
        return "fork"
    is_plain = len(loss.moves) <= _PLAIN_PLIES and after.is_capture(loss.moves[1])
    return "hanging" if is_plain and themes <= {"hangingPiece", "pin"} else "tactic"


def _loss(board: chess.Board, loss: Win, settled: bool) -> Reason:
    """Describe the first move of a line in which the other side wins material."""
    move, reply = loss.moves[:2]
    after = played_out(board, [move])
    motifs = motifs_in(after, loss.moves[1:])
    taken = victim_of(board, move)
    cost = loss.gain + (VALUES[taken] if taken else 0)
    ignored = reply.to_square != move.to_square and was_threatened(board, reply, cost)
    themes = (*_themes(motifs), IGNORED_THREAT) if ignored else _themes(motifs)
    is_bare_capture = len(loss.moves) == 2 and not after.is_en_passant(reply) and not reply.promotion
    if settled and is_bare_capture and not move.promotion:
        text = wording.hanging_sentence(board, loss.moves, ignored)
    else:
        text = wording.loss_sentence(board, loss.moves, motifs, ignored, settled)
    return Reason(_kind_of_loss(after, loss, motifs), text, loss.moves, themes, -loss.gain if settled else 0)


def _outcome(board: chess.Board, line: Assessment) -> int:
    """Return the pawns' worth that the side to move gains in a line that is taken on trust."""
    won = settled_win(board, line, board.turn, None)
    if won:
        return won.gain
    lost = settled_win(board, line, not board.turn, None)
    return -lost.gain if lost else 0


def _explains(win: Win, in_other_line: int, centipawns: int) -> bool:
    """Return whether a win accounts for a loss of `centipawns`, given its winner's gain in the other line."""
    swing = win.gain - in_other_line
    if swing < (1 if in_other_line <= 0 else 2):
        return False
    if centipawns < _LEAST_CENTIPAWNS_A_PAWN * min(win.gain, 3):
        return False
    return win.gain > 1 or centipawns <= _MOST_CENTIPAWNS_FOR_A_PAWN


def _decisive_win(
    board: chess.Board, best: Assessment, played: Assessment, judge: Judge | None
) -> Win | None:
    """Return the material that `played` loses or misses, whichever is more, if that is why it is an error.

    The line of a loss begins with the move played. With no judge, the lines are taken on trust.
    """
    if is_mating(best.score):
        # Only losing a piece, and the game with it, is worse than missing a long mate.
        is_long = (best.score.mate() or 0) > _SHORT_MATE
        throws_away = is_long and centipawns_of(played.score) <= 0
        loss = settled_win(board, played, not board.turn, judge) if throws_away else None
        return loss if loss and loss.gain >= VALUES[chess.KNIGHT] else None
    centipawns = centipawns_of(best.score) - centipawns_of(played.score)
    wins = []
    loss = settled_win(board, played, not board.turn, judge)
    if loss and _explains(loss, -_outcome(board, best), centipawns):
        wins.append(loss)
    miss = settled_win(board, best, board.turn, judge, any_start=True)
    if miss and miss.moves[0] != played.moves[0] and _explains(miss, _outcome(board, played), centipawns):
        wins.append(miss)
    return max(wins, key=lambda win: win.gain, default=None)


def _material_error(board: chess.Board, move: chess.Move, win: Win, settled: bool) -> Reason:
    """Describe the `_decisive_win` that `move` allows or misses."""
    return _loss(board, win, settled) if win.moves[0] == move else _win(board, move, win, settled)


def _has_early_motif(board: chess.Board, move: chess.Move, win: Win) -> bool:
    """Return whether the `_decisive_win` that `move` allows or misses has a motif in its first two moves."""
    start = 1 if win.moves[0] == move else 0
    motifs = motifs_in(played_out(board, win.moves[:start]), win.moves[start:])
    telling = [motif for motif in motifs if motif.theme != "hangingPiece"]
    return bool(telling) and all(motif.ply <= 2 for motif in telling)


def _positional(board: chess.Board, best: Assessment, played: Assessment, difference: Difference) -> Reason:
    """Describe an error by a difference between its line and the best one."""
    text = wording.difference_sentence(board, played.moves[0], best.moves[0], difference)
    return Reason("positional", text, difference.moves)


def _error_reason(board: chess.Board, best: Assessment, played: Assessment, judge: Judge) -> Reason:
    """Say why `played` is worse than `best`. If nothing can be shown, give the better line and its score."""
    move = played.moves[0]
    if is_mated(played.score) and played.moves[1:]:
        return _allowed_mate(board, played)
    draw = draw_in(board, best, played)
    if draw and (draw.name == "stalemate" or not is_mating(best.score)):
        return _positional(board, best, played, draw)
    win = _decisive_win(board, best, played, judge)
    if win:
        return _material_error(board, move, win, settled=True)
    if is_mating(best.score):
        return _missed_mate(board, move, best)
    on_trust = _decisive_win(board, best, played, None)
    if on_trust and _has_early_motif(board, move, on_trust):
        return _material_error(board, move, on_trust, settled=False)
    difference = difference_between(board, best, played)
    if difference:
        return _positional(board, best, played, difference)
    shown = to_end_of_exchange(board, best.moves, _BETTER_LINE_PLIES)
    return Reason("positional", wording.comparison_sentence(board, best, played, shown), shown)


def _merit(board: chess.Board, played: Assessment, judge: Judge) -> Reason | None:
    """Say what a good move achieves, if it mates or wins material."""
    move = played.moves[0]
    if is_mating(played.score):
        mate = _mate_in(board, played.moves)
        text = wording.mating_sentence(board, mate.moves, mate.pattern, mate.motifs)
        return Reason("mates", text, mate.moves, mate.themes)
    win = settled_win(board, played, board.turn, judge)
    if win:
        return _win(board, move, win, settled=True)
    on_trust = settled_win(board, played, board.turn, None)
    if on_trust and motifs_in(board, on_trust.moves):
        return _win(board, move, on_trust, settled=False)
    return None


def reason_for(board: chess.Board, best: Assessment, played: Assessment, judge: Judge) -> Reason | None:
    """Say why the first move of `played` is an error beside that of `best`, or else what it achieves.

    An error always gets a reason. A good move gets None unless it mates or wins material. The judge is asked
    only short questions about defences, and never to revise the two verdicts.
    """
    if error_of(best, played):
        return _error_reason(board, best, played, judge)
    return _merit(board, played, judge)
