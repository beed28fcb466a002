"""What may befall a side in one line and not in the other, such as an attack, a threat or a weak pawn.

Each is looked for twice: as something that an error allows, and as something that it misses.
"""

from collections.abc import Callable
from dataclasses import replace

import chess

from annchess.review.evidence import features
from annchess.review.evidence.contrast import (
    ANY,
    HORIZON,
    SERIOUS,
    SHOWN_PLIES,
    SLIGHT,
    Contrast,
    Difference,
    is_ending,
)
from annchess.review.evidence.features import king_of, rank_for
from annchess.review.evidence.material import (
    VALUES,
    lead_of,
    piece_on,
    prizes_in,
    victim_of,
)
from annchess.review.evidence.material_search import exchange_gain, forced_gain
from annchess.review.evidence.motifs import pins_held_by
from annchess.review.evidence.threats import capture_threats, forcing_threats, mate_threat

_SEVENTH_RANK = 6
_SOUND_SACRIFICE = range(100, 800)
"""Centipawns for the side that makes it. With a greater lead, a judge gives material away for no reason."""


def _king_hunt(contrast: Contrast) -> Difference | None:
    """Find checks that drive the victim's king up the board, or a run of checks that attacks it."""
    line = contrast.line
    checks = line.checks(contrast.blow)
    if not checks or checks[0] > contrast.blow + 2 or contrast.victims_score > 0 or is_ending(line.boards[0]):
        return None
    last = min(checks[-1] + 2, len(line.moves))
    if not line.boards[last].pieces(chess.QUEEN, not contrast.victim):
        return None
    king = king_of(line.boards[last], contrast.victim)
    king_otherwise = king_of(contrast.other.boards[-1], contrast.victim)
    if rank_for(contrast.victim, king) >= 2 and rank_for(contrast.victim, king_otherwise) == 0:
        return Difference("king drawn out", line.shown(last), king)
    # Checks that only trade pieces are no attack.
    is_pressing = checks[0] == contrast.blow and not all(map(line.is_taken, checks))
    if is_pressing and len(checks) > max(len(contrast.other.checks(contrast.blow)), 1):
        return Difference("attack", line.shown(checks[-1] + 1))
    return None


def _sacrifice(contrast: Contrast) -> Difference | None:
    """Find that one of the first two moves against the victim gives up a piece, and keeps an advantage."""
    line = contrast.line
    if -contrast.victims_score not in _SOUND_SACRIFICE:
        return None
    for ply in range(contrast.blow, min(contrast.blow + 3, len(line.moves) - 2), 2):
        board = line.boards[ply]
        offer = line.moves[ply]
        if not line.is_taken(ply) or exchange_gain(board, offer) > -2 or offer in contrast.other.moves:
            continue
        was_attacked = any(threat.to_square == offer.from_square for threat in capture_threats(board))
        if was_attacked or board.is_check():
            continue
        is_regained = lead_of(line.boards[-1], contrast.victim) <= lead_of(board, contrast.victim)
        if is_regained:
            return Difference("combination", line.moves, ply=ply)
        return Difference("sacrifice" if ply == contrast.blow else "prepared sacrifice", line.moves, ply=ply)
    return None


def _quiet_blow(contrast: Contrast) -> chess.Move | None:
    """Return the first move against the victim, unless it is safely taken or both lines have it alike."""
    line = contrast.line
    if len(line.moves) <= contrast.blow + 1:
        return None
    blow, answer = line.moves[contrast.blow : contrast.blow + 2]
    after = line.boards[contrast.blow + 1]
    if answer.to_square == blow.to_square and exchange_gain(after, answer) >= 0:
        return None
    attacked_pieces = after.attacks(blow.to_square) & ~after.pawns
    hits_moved_piece = contrast.blow == 1 and line.moves[0].to_square in attacked_pieces
    is_common = blow in contrast.other.moves[contrast.blow : contrast.blow + 3]
    return None if is_common and not hits_moved_piece else blow


def _capture(contrast: Contrast) -> Difference | None:
    """Find that the first move against the victim takes a free piece, or a free pawn that stays lost."""
    line = contrast.line
    ply = contrast.blow
    if len(line.moves) <= ply:
        return None
    move = line.moves[ply]
    victim = victim_of(line.boards[ply], move)
    taken_first = victim_of(line.boards[0], line.moves[0]) if ply == 1 else None
    is_recapture = taken_first and move.to_square == line.moves[0].to_square
    is_common = any(other.to_square == move.to_square for other in contrast.other.moves[ply : ply + 3 : 2])
    if not victim or is_recapture or is_common or line.boards[ply].is_en_passant(move):
        return None
    start = line.boards[0]
    other = contrast.other
    prizes = prizes_in(start, line.moves[: ply + 1], not contrast.victim)
    if prizes & prizes_in(start, other.moves, not contrast.victim):
        return None
    gain = exchange_gain(line.boards[ply], move)
    otherwise = (line.boards[ply], other.boards[len(other.shown(ply + 1))], other.boards[-1])
    lead_otherwise = min(lead_of(at, contrast.victim) for at in otherwise)
    stays_lost = lead_of(line.boards[-1], contrast.victim) < lead_otherwise
    if gain >= min(VALUES[victim], 2) and stays_lost:
        return Difference("capture", line.shown(ply + 1), move.to_square, (victim,))
    if gain >= VALUES[chess.KNIGHT] and not taken_first:
        return Difference("capture", line.moves, move.to_square, (victim,))
    return None


def _mating_threat(contrast: Contrast) -> Difference | None:
    """Find that the first move against the victim threatens mate, which none does in the other line."""
    plies = contrast.blow + 1
    threat = mate_threat(contrast.line.boards[plies]) if _quiet_blow(contrast) else None
    if not threat or any(map(mate_threat, contrast.other.boards[plies : plies + 1])):
        return None
    return Difference("mate threat", contrast.line.moves[:plies], move=threat)


def _is_carried_out(contrast: Contrast, threat: chess.Move) -> bool:
    """Return whether the pawn that `threat` would take does fall, and in this line only."""
    start = contrast.line.boards[0]
    winner = not contrast.victim
    falls = prizes_in(start, contrast.line.far_moves, winner)
    return threat.to_square in falls - prizes_in(start, contrast.other.far_moves, winner)


def _threat(least_gain: int) -> Callable[[Contrast], Difference | None]:
    """Return a finder for a first move against the victim that threatens to win at least `least_gain`."""

    def find(contrast: Contrast) -> Difference | None:
        """Find the greatest threat that is new: one that could not be carried out at once just as well."""
        blow = _quiet_blow(contrast)
        if not blow:
            return None
        before, after = contrast.line.boards[contrast.blow : contrast.blow + 2]
        if before.is_capture(blow) or piece_on(before, blow.from_square) == chess.KING:
            return None
        answer = contrast.line.moves[contrast.blow + 1]
        threats = forcing_threats(after)
        for threat in sorted(threats, key=lambda move: -threats[move]):
            is_old = before.is_legal(threat) and forced_gain(before, threat) > 0
            is_its_doing = threat.from_square == blow.to_square or threat.to_square in after.attacks(
                blow.to_square
            )
            # An attack on a piece that just steps away is only a gain of time.
            flees = answer.from_square == threat.to_square
            if threats[threat] < least_gain or not is_its_doing or is_old or flees:
                continue
            shown = contrast.line.moves[: contrast.blow + 1]
            if threat in capture_threats(after):
                if threats[threat] == 1 and not _is_carried_out(contrast, threat):
                    continue
                return Difference("threat", shown, threat.to_square, (piece_on(after, threat.to_square),))
            if threat.promotion:
                return Difference("promotion threat", shown, threat.to_square)
            # A pawn at the end of a combination is too slight to name, and too deep to see.
            if threats[threat] > 1:
                return Difference("combination threat", shown, move=threat)
        return None

    return find


def _pawn_break(contrast: Contrast) -> Difference | None:
    """Find that the first move against the victim is a pawn's step that challenges one of its pawns."""
    line = contrast.line
    if len(line.moves) <= contrast.blow:
        return None
    step = line.moves[contrast.blow]
    before, after = line.boards[contrast.blow : contrast.blow + 2]
    if piece_on(before, step.from_square) != chess.PAWN or before.is_capture(step) or step.promotion:
        return None
    challenged = after.attacks(step.to_square) & after.pieces(chess.PAWN, contrast.victim)
    if not challenged or step in contrast.other.moves[: contrast.blow + 3]:
        return None
    return Difference("pawn break", line.moves[: contrast.blow + 1], min(challenged))


def _new_pin(contrast: Contrast) -> Difference | None:
    """Find that the first move against the victim pins a piece to the king or the queen."""
    blow = _quiet_blow(contrast)
    if not blow:
        return None
    board = contrast.line.boards[contrast.blow + 1]
    for pin in pins_held_by(board, not contrast.victim):
        pieces = (piece_on(board, pin.pinned), piece_on(board, pin.behind))
        if pin.slider == blow.to_square and pieces[0] != chess.PAWN and pieces[1] >= chess.QUEEN:
            return Difference("pin", contrast.line.moves[: contrast.blow + 1], pin.pinned, pieces)
    return None


def _tempo(contrast: Contrast) -> Difference | None:
    """Find that the first move against the victim attacks a piece, which then has to move."""
    blow = _quiet_blow(contrast)
    if not blow:
        return None
    line = contrast.line
    before, after = line.boards[contrast.blow : contrast.blow + 2]
    fleeing = line.moves[contrast.blow + 1]
    piece = piece_on(after, fleeing.from_square)
    if before.is_capture(blow) or after.is_capture(fleeing) or piece in (chess.PAWN, chess.KING):
        return None
    # If a check follows, the time was needed against that, and the check is the point.
    if contrast.blow + 2 in line.checks(contrast.blow):
        return None
    attacks = [move for move in capture_threats(after) if move.to_square == fleeing.from_square]
    if all(move.to_square in before.attacks(move.from_square) for move in attacks):
        return None
    return Difference("tempo", line.moves[: contrast.blow + 2], fleeing.from_square, (piece,))


def _double_attack(contrast: Contrast) -> Difference | None:
    """Find that the first move against the victim threatens two pieces or pawns, and gains by it."""
    blow = _quiet_blow(contrast)
    if not blow:
        return None
    after = contrast.line.boards[contrast.blow + 1]
    targets = [move.to_square for move in capture_threats(after) if move.from_square == blow.to_square]
    pieces = tuple(piece_on(after, square) for square in dict.fromkeys(targets))
    if len(pieces) < 2 or max(pieces[:2]) == chess.PAWN:
        return None
    if lead_of(contrast.line.boards[-1], contrast.victim) >= lead_of(after, contrast.victim):
        return None
    return Difference("double attack", contrast.line.moves[: contrast.blow + 1], pieces=pieces[:2])


def _feature(
    name: str, squares_of: Callable[[chess.Board, chess.Color], set[chess.Square]]
) -> Callable[[Contrast], Difference | None]:
    """Return a finder for a lasting feature that the victim gets in one line only."""

    def find(contrast: Contrast) -> Difference | None:
        """Find the move that brings the feature about, unless that is the victim's own later choice."""
        line = contrast.line
        at_start = squares_of(line.boards[0], contrast.victim)
        if len(squares_of(line.boards[-1], contrast.victim)) <= len(at_start):
            return None
        if len(squares_of(contrast.other.boards[-1], contrast.victim)) > len(at_start):
            return None
        for ply, move in enumerate(line.moves[:SHOWN_PLIES]):
            board, after = line.boards[ply : ply + 2]
            is_forcing = board.is_check() or board.is_capture(move) or after.is_check()
            if ply > contrast.blow and not is_forcing:
                return None
            shown = line.shown(ply + 1)
            end = line.boards[len(shown)]
            if all(len(squares_of(at, contrast.victim)) > len(at_start) for at in (after, end)):
                is_level = lead_of(end, contrast.victim) == lead_of(line.boards[0], contrast.victim)
                square = min(squares_of(end, contrast.victim) - at_start)
                return Difference(name, shown, square, ply=ply) if is_level else None
        return None

    return find


def _castling_lost(contrast: Contrast) -> Difference | None:
    """Find that the victim's king, which could still castle, is left in the centre for good."""
    if not contrast.line.boards[0].has_castling_rights(contrast.victim):
        return None
    return _feature("castling lost", features.stranded_king)(contrast)


def _passed_pawn(contrast: Contrast) -> Difference | None:
    """Find that the victim's opponent gets a passed pawn, or advances one that it had."""
    difference = _feature("passed pawn", features.enemy_passed_pawns)(contrast)
    if not difference:
        return None
    boards = contrast.line.boards
    before = features.passed_pawns(boards[0], not contrast.victim)
    after = features.passed_pawns(boards[len(difference.moves)], not contrast.victim)
    return difference if len(after) > len(before) else replace(difference, name="passed pawn advances")


def _cover_lost(contrast: Contrast) -> Difference | None:
    """Find that a pawn leaves the front of the victim's king, rather than the king its pawns."""
    difference = _feature("cover", features.gaps_in_cover)(contrast)
    if not difference:
        return None
    start = contrast.line.boards[0]
    end = contrast.line.boards[len(difference.moves)]
    stays = king_of(start, contrast.victim) == king_of(end, contrast.victim)
    return difference if stays else None


def _furthest_passed_pawn(board: chess.Board, side: chess.Color) -> int:
    """Return the rank, as `side` sees it, of its most advanced passed pawn, or 0 if it has none."""
    return max((rank_for(side, pawn) for pawn in features.passed_pawns(board, side)), default=0)


def _running_pawn(contrast: Contrast) -> Difference | None:
    """Find that a passed pawn of the victim's opponent reaches its seventh rank, and stays there."""
    line = contrast.line
    runner = not contrast.victim
    if any(_furthest_passed_pawn(board, runner) == _SEVENTH_RANK for board in contrast.other.boards):
        return None
    if _furthest_passed_pawn(line.boards[-1], runner) < _SEVENTH_RANK:
        return None
    plies = next(
        plies
        for plies, board in enumerate(line.boards)
        if _furthest_passed_pawn(board, runner) == _SEVENTH_RANK
    )
    return Difference("running pawn", line.moves[:plies], line.moves[plies - 1].to_square, ply=plies - 1)


def _weak_pawn(contrast: Contrast) -> Difference | None:
    """Find a pawn of the victim's that falls for nothing in one line, and survives well into the other."""
    line = contrast.line
    other = contrast.other
    start = line.boards[0]
    winner = not contrast.victim
    lead_otherwise = max(lead_of(at, winner) for at in (start, other.boards[-1]))
    if len(other.moves) < HORIZON or lead_of(line.boards[-1], winner) <= lead_otherwise:
        return None
    prizes = prizes_in(start, line.moves, winner)
    if prizes_in(start, line.moves, contrast.victim) or prizes - set(
        start.pieces(chess.PAWN, contrast.victim)
    ):
        return None
    new_prizes = prizes - prizes_in(start, other.far_moves, winner)
    for ply in range(contrast.blow, len(line.moves), 2):
        square = line.moves[ply].to_square
        # A pawn that its owner pushes later in the line is given up by choice.
        origin = line.moves[0].from_square if contrast.blow and square == line.moves[0].to_square else square
        if origin in new_prizes and victim_of(line.boards[ply], line.moves[ply]) == chess.PAWN:
            # After other captures, the pawn may only be a part of what was traded.
            is_first = not any(map(chess.Board.is_capture, line.boards[1:ply], line.moves[1:ply]))
            return Difference("weak pawn", line.shown(ply + 1), square) if is_first else None
    return None


HARMS: tuple[tuple[Callable[[Contrast], Difference | None], int], ...] = (
    (_king_hunt, ANY),
    (_mating_threat, ANY),
    (_sacrifice, ANY),
    (_double_attack, ANY),
    (_capture, ANY),
    (_feature("far passed pawn", features.enemy_far_passed_pawns), ANY),
    (_threat(least_gain=2), ANY),
    (_castling_lost, SERIOUS),
    (_cover_lost, SERIOUS),
    (_passed_pawn, SERIOUS),
    (_new_pin, SERIOUS),
    (_feature("seventh rank", features.enemy_rooks_on_seventh), SERIOUS),
    (_tempo, SLIGHT),
    (_threat(least_gain=1), SERIOUS),
    (_feature("doubled pawns", features.doubled_pawns), SLIGHT),
    (_feature("isolated pawn", features.isolated_pawns), SLIGHT),
    (_pawn_break, SLIGHT),
    (_feature("outpost", features.enemy_outposts), SLIGHT),
    (_feature("bishop pair", features.enemy_bishop_pair), SLIGHT),
    (_feature("open file", features.enemy_rooks_on_open_files), SLIGHT),
)
"""What can befall either side, the gravest first, with the most centipawns that each accounts for."""

LATER_HARMS: tuple[tuple[Callable[[Contrast], Difference | None], int], ...] = (
    (_running_pawn, ANY),
    (_weak_pawn, SERIOUS),
)
"""The same, for what shows only after several moves that are not forced. They are the last resort."""
