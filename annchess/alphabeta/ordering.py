"""Move ordering: the hash move, good captures, killers, quiet moves by history, bad captures.

Moves are generated in stages, because most nodes are refuted before the quiet ones are needed.
"""

import numpy as np

from annchess.alphabeta.stack import piece_to
from annchess.alphabeta.state import Frame, State
from annchess.kernel.attacks import bishop_attacks, knight_attacks, rook_attacks, their_pawn_attacks
from annchess.kernel.bits import RANK_1, RANK_8, bit, lowest, widen, without_lowest
from annchess.kernel.exchange import exchange
from annchess.kernel.jit import inline, jit
from annchess.kernel.moves import generate_between
from annchess.kernel.position import (
    BISHOP,
    KNIGHT,
    NO_MOVE,
    PAWN,
    QUEEN,
    ROOK,
    Position,
    load,
    origin_of,
    piece_on,
    promotion_of,
    target_of,
    victim_of,
)
from annchess.kernel.slots import slot_of

CAPTURE_VALUES = np.array([0, 100, 330, 330, 520, 1000, 0, 0], np.int64)
UNLISTED, NOISY_LISTED, ALL_LISTED = range(3)
GOOD_CAPTURE = 1 << 28
KILLER = 1 << 20
BAD_CAPTURE = -(1 << 28)
_MAX_HISTORY = 8192
_FORCING_BONUS = 5000
"""The history bonus of a check. A piece's step out of a lesser one's attack gets twice as much."""


@inline
def is_quiet(position: Position, move: int) -> bool:
    return not (victim_of(position, move) or promotion_of(move))


@inline
def checks_directly(frame: Frame, position: Position, move: int) -> bool:
    """Whether the moved piece itself gives check. Known once the quiet moves are listed."""
    return (frame.checks[piece_on(position, origin_of(move))] & bit(target_of(move))) != 0


@inline
def history_of(state: State, frame: Frame, position: Position, move: int) -> int:
    side, arrival = position.ply & 1, piece_to(position, move)
    return (
        state.history[side, move & 4095]
        + state.continuations[side, frame.last_move, arrival]
        + state.follow_ups[side, frame.own_move, arrival]
    )


@inline
def _attacks_by_lesser_pieces(position: Position) -> tuple[int, int, int]:
    """The squares on which a cheaper enemy could take our minor piece, our rook, and our queen."""
    occupied, by_pawns = position.us | position.them, their_pawn_attacks(position.pawns & position.them)
    pieces, by_minors, by_rooks = position.them & (position.knights | position.bishops | position.rooks), 0, 0
    while pieces:
        square = lowest(pieces)
        pieces = without_lowest(pieces)
        if position.rooks & bit(square):
            by_rooks |= rook_attacks(square, occupied)
        elif position.knights & bit(square):
            by_minors |= knight_attacks(square)
        else:
            by_minors |= bishop_attacks(square, occupied)
    return by_pawns, by_pawns | by_minors, by_pawns | by_minors | by_rooks


@inline
def _mvv_lva(position: Position, move: int) -> int:
    if 0 < promotion_of(move) < QUEEN:
        return BAD_CAPTURE
    gain = CAPTURE_VALUES[victim_of(position, move)] + CAPTURE_VALUES[promotion_of(move)]
    return GOOD_CAPTURE + 8 * gain - piece_on(position, origin_of(move))


@inline
def _list_more(state: State, frame: Frame, position: Position, hash_move: int) -> None:
    """Append the next stage's moves, but for `hash_move`, with their priorities."""
    noisy, start = frame.stage == UNLISTED, frame.listed
    occupied, pawns = position.us | position.them, position.pawns & position.us
    promoters = pawns & (RANK_1 << 48)
    origins, targets = (position.us, position.them) if noisy else (~promoters, ~occupied)
    end = start + generate_between(position, origins, targets, frame.moves[start:])
    if noisy and (promoters or position.en_passant):
        targets = RANK_8 & ~occupied | (bit(position.en_passant) if position.en_passant else 0)
        end += generate_between(position, pawns, targets, frame.moves[end:])
    if not noisy:
        king = lowest(position.kings & position.them)
        frame.checks[PAWN], frame.checks[KNIGHT] = their_pawn_attacks(bit(king)), knight_attacks(king)
        frame.checks[BISHOP], frame.checks[ROOK] = (
            bishop_attacks(king, occupied),
            rook_attacks(king, occupied),
        )
        frame.checks[QUEEN] = frame.checks[BISHOP] | frame.checks[ROOK]
    for_minors, for_rooks, for_queens = (0, 0, 0) if noisy else _attacks_by_lesser_pieces(position)
    for index in range(start, end):
        move = widen(frame.moves[index])
        if move == hash_move or not (noisy or is_quiet(position, move)):
            continue
        if frame.prior_row >= 0:
            priority = (
                state.priors[frame.prior_row, slot_of(move)] + history_of(state, frame, position, move) // 4
            )
        elif noisy:
            priority = _mvv_lva(position, move)
        elif move == frame.killers[0] or move == frame.killers[1]:
            priority = KILLER + (move == frame.killers[0])
        else:
            piece = piece_on(position, origin_of(move))
            danger = for_queens if piece == QUEEN else for_rooks if piece == ROOK else for_minors
            leaves, enters = (danger >> origin_of(move)) & 1, (danger >> target_of(move)) & 1
            escapes = -enters if piece == PAWN else 2 * (leaves - enters)
            priority = history_of(state, frame, position, move)
            priority += _FORCING_BONUS * (checks_directly(frame, position, move) + escapes)
        frame.moves[frame.listed], frame.priorities[frame.listed] = move, priority
        frame.listed += 1
    frame.stage += 1


@inline
def begin_moves(frame: Frame, hash_move: int) -> None:
    """Start a node's moves with `hash_move`, which is legal or NO_MOVE."""
    frame.stage, frame.taken, frame.listed = UNLISTED, 0, hash_move != NO_MOVE
    frame.moves[0], frame.priorities[0] = hash_move, 2 * GOOD_CAPTURE


@inline
def drop_quiet_moves(frame: Frame, position: Position) -> None:
    """Of the moves that wait, keep only the checks and the bad captures."""
    kept = frame.taken
    for index in range(frame.taken, frame.listed):
        move = widen(frame.moves[index])
        frame.moves[kept], frame.priorities[kept] = move, frame.priorities[index]
        kept += (frame.priorities[index] < BAD_CAPTURE // 2) | checks_directly(frame, position, move)
    frame.listed = kept


@jit
def next_move(state: State, frame: Frame, hash_move: int, last_stage: int) -> int:
    """The best untried move, or NO_MOVE. Its priority is then `frame.priorities[frame.taken - 1]`."""
    position, taken = load(frame.row[:]), frame.taken
    while True:
        best, priority = taken, BAD_CAPTURE - 1
        for index in range(taken, frame.listed):
            if frame.priorities[index] > priority:
                best, priority = index, widen(frame.priorities[index])
        if priority < GOOD_CAPTURE and frame.stage < last_stage:
            _list_more(state, frame, position, hash_move)
            continue
        if priority < BAD_CAPTURE:
            return NO_MOVE
        move = widen(frame.moves[best])
        risks_more = (
            CAPTURE_VALUES[piece_on(position, origin_of(move))] > CAPTURE_VALUES[victim_of(position, move)]
        )
        if GOOD_CAPTURE <= priority < 2 * GOOD_CAPTURE and risks_more and exchange(position, move) < 0:
            frame.priorities[best] = priority - GOOD_CAPTURE + BAD_CAPTURE
            continue
        frame.moves[best], frame.priorities[best] = frame.moves[taken], frame.priorities[taken]
        frame.moves[taken], frame.priorities[taken] = move, priority
        frame.taken += 1
        return move


@inline
def _with_bonus(value: int, bonus: int) -> int:
    """Values approach ±_MAX_HISTORY, so that old results fade."""
    return value + bonus - value * abs(bonus) // _MAX_HISTORY


@jit
def update_histories(state: State, frame: Frame, depth: int) -> None:
    """The last move tried was quiet and caused a cutoff: favour it over the quiet ones before it."""
    position = load(frame.row[:])
    cutoff, side = widen(frame.moves[frame.taken - 1]), position.ply & 1
    if cutoff != frame.killers[0]:
        frame.killers[1], frame.killers[0] = frame.killers[0], cutoff
    for index in range(frame.taken):
        move = widen(frame.moves[index])
        if is_quiet(position, move):
            bonus = min(300 * depth - 100, 2000) * (1 if move == cutoff else -1)
            arrival = piece_to(position, move)
            continuation, follow_up = (side, frame.last_move, arrival), (side, frame.own_move, arrival)
            state.history[side, move & 4095] = _with_bonus(widen(state.history[side, move & 4095]), bonus)
            state.continuations[continuation] = _with_bonus(widen(state.continuations[continuation]), bonus)
            state.follow_ups[follow_up] = _with_bonus(widen(state.follow_ups[follow_up]), bonus)
