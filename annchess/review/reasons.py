"""Why a move is an error, or what a good move achieves: choosing the biggest and simplest fact to show."""

from dataclasses import dataclass, replace

import chess

from annchess.review import wording
from annchess.review.evidence.contrast import HORIZON, SHOWN_PLIES, Difference
from annchess.review.evidence.differences import difference_between, draw_in
from annchess.review.evidence.material import (
    VALUES,
    Moves,
    haul_of,
    prizes_in,
    to_end_of_exchange,
    victim_of,
)
from annchess.review.evidence.mates import mate_pattern
from annchess.review.evidence.motifs import Motif, motifs_in
from annchess.review.evidence.settling import Win, centipawns_of, failed_recapture, first_gain, settled_win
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
_PLAIN_MOTIFS = {"fork", "skewer", "trappedPiece", "capturingDefender"}
"""These win material by their nature. A pin or a discovered attack may only happen to be in a line."""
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


def _is_aimed_at_mover(board: chess.Board, moves: Moves) -> bool:
    """Return whether the second of the `moves` takes the piece that made the first, or chases it."""
    square = moves[0].to_square
    reply = moves[1]
    if reply.to_square == square:
        return True
    before_reply = played_out(board, moves[:1])
    attacks_it = square in played_out(before_reply, [reply]).attacks(reply.to_square)
    flees_or_falls = any(square in (later.from_square, later.to_square) for later in moves[2:4])
    return attacks_it and flees_or_falls and not before_reply.is_capture(reply)


def _loss(board: chess.Board, loss: Win, settled: bool) -> Reason:
    """Describe the first move of a line in which the other side wins material."""
    move, reply = loss.moves[:2]
    after = played_out(board, [move])
    motifs = motifs_in(after, loss.moves[1:])
    taken = victim_of(board, move)
    cost = loss.gain + (VALUES[taken] if taken else 0)
    ignored = not _is_aimed_at_mover(board, loss.moves) and was_threatened(board, reply, cost)
    themes = (*_themes(motifs), IGNORED_THREAT) if ignored else _themes(motifs)
    is_bare_capture = len(loss.moves) == 2 and not after.is_en_passant(reply) and not reply.promotion
    if settled and is_bare_capture and not move.promotion:
        text = wording.hanging_sentence(board, loss.moves, ignored)
    else:
        text = wording.loss_sentence(board, loss.moves, motifs, ignored, settled)
    return Reason(_kind_of_loss(after, loss, motifs), text, loss.moves, themes, -loss.gain if settled else 0)


def _outcome(board: chess.Board, line: Assessment, side: chess.Color) -> int:
    """Return the pawns' worth that `side` gains in a line that is taken on trust."""
    won = settled_win(board, line, side, None)
    if won:
        return won.gain
    lost = settled_win(board, line, not side, None)
    return -lost.gain if lost else 0


def _falls_anyway(board: chess.Board, win: Win, winner: chess.Color, other: Assessment) -> bool:
    """Return whether the winner soon takes the pieces of `win` in the `other` line too."""
    prizes = prizes_in(board, win.moves, winner)
    soon = to_end_of_exchange(board, other.moves, HORIZON)
    return bool(prizes) and prizes <= prizes_in(board, soon, winner)


def _pawns_taken(board: chess.Board, line: Assessment, side: chess.Color) -> int:
    """Return how many pawns `side` picks up in the first moves of a line, whatever it loses elsewhere."""
    prizes = prizes_in(board, to_end_of_exchange(board, line.moves, SHOWN_PLIES), side)
    return len(board.pieces(chess.PAWN, not side).intersection(prizes))


def _wins_piece(board: chess.Board, win: Win, winner: chess.Color) -> bool:
    """Return whether a win is of more than a pawn or two."""
    return win.gain >= VALUES[chess.KNIGHT] or haul_of(board, played_out(board, win.moves), winner).has_piece


def _explains(board: chess.Board, win: Win, winner: chess.Color, other: Assessment, centipawns: int) -> bool:
    """Return whether a win in one line, and not in the `other`, accounts for a loss of `centipawns`."""
    if centipawns < _LEAST_CENTIPAWNS_A_PAWN * min(win.gain, 3):
        return False
    in_other_line = _outcome(board, other, winner)
    swing = win.gain - in_other_line
    falls_anyway = _falls_anyway(board, win, winner, other)
    if _wins_piece(board, win, winner):
        return swing >= (2 if in_other_line > 1 or falls_anyway else 1)
    # Pawns often change hands in a line that cannot be settled, so its first moves count as they stand.
    if falls_anyway or _pawns_taken(board, other, winner) >= win.gain:
        return False
    if swing < (2 if in_other_line > 0 else 1):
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
    if loss and _explains(board, loss, not board.turn, best, centipawns):
        wins.append(loss)
    miss = settled_win(board, best, board.turn, judge, any_start=True)
    if miss and miss.moves[0] != played.moves[0] and _explains(board, miss, board.turn, played, centipawns):
        wins.append(miss)
    return max(wins, key=lambda win: win.gain, default=None)


def _material_error(board: chess.Board, move: chess.Move, win: Win, settled: bool) -> Reason:
    """Describe a win of material that `move` allows or misses."""
    return _loss(board, win, settled) if win.moves[0] == move else _win(board, move, win, settled)


def _with_recapture(board: chess.Board, reason: Reason, judge: Judge) -> Reason:
    """Add to a claim of material why the piece that moves last in its line is not simply taken."""
    winner = board.turn if reason.gain > 0 else not board.turn
    aside = failed_recapture(board, reason.line, winner, judge)
    if not aside:
        return reason
    return replace(reason, text=wording.with_aside(reason.text, played_out(board, reason.line), aside))


def _telling_motifs(board: chess.Board, move: chess.Move, win: Win) -> list[Motif]:
    """Return the motifs, other than a plain capture, of a win that `move` allows or misses."""
    start = 1 if win.moves[0] == move else 0
    motifs = motifs_in(played_out(board, win.moves[:start]), win.moves[start:])
    return [motif for motif in motifs if motif.theme != "hangingPiece"]


def _are_early(motifs: list[Motif]) -> bool:
    """Return whether there are motifs, and all lie in the winner's first two moves."""
    return bool(motifs) and all(motif.ply <= 2 for motif in motifs)


def _glimpsed_tactic(board: chess.Board, best: Assessment, played: Assessment) -> Win | None:
    """Return the start of either line if a plain motif against pieces gains material in it, or else None.

    The rest of the line may give some back, so no amount can be named.
    """
    centipawns = centipawns_of(best.score) - centipawns_of(played.score)
    for line, other, winner in ((played, best, not board.turn), (best, played, board.turn)):
        win = first_gain(board, line, winner)
        motifs = _telling_motifs(board, played.moves[0], win) if win else []
        if not win or not _are_early(motifs) or _falls_anyway(board, win, winner, other):
            continue
        is_plain = motifs[0].theme in _PLAIN_MOTIFS and chess.PAWN not in motifs[0].pieces
        if is_plain and _explains(board, win, winner, other, centipawns):
            return win
    return None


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
        return _with_recapture(board, _material_error(board, move, win, settled=True), judge)
    if is_mating(best.score):
        return _missed_mate(board, move, best)
    on_trust = _decisive_win(board, best, played, None)
    if on_trust and _are_early(_telling_motifs(board, move, on_trust)):
        return _material_error(board, move, on_trust, settled=False)
    tactic = _glimpsed_tactic(board, best, played)
    if tactic:
        return _material_error(board, move, tactic, settled=False)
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
        return _with_recapture(board, _win(board, move, win, settled=True), judge)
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
