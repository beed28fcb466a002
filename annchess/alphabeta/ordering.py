"""Move ordering: the table's move, sound captures, killers, quiet moves by history, losing captures.

Moves are generated in stages, because most nodes are refuted before the quiet ones are needed.
"""

import numpy as np

from annchess.alphabeta.state import Frame, State, placing_of
from annchess.kernel.attacks import bishop_attacks, knight_attacks, rook_attacks, their_pawn_attacks
from annchess.kernel.bits import RANK_1, RANK_8, bit, lowest, widen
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

WORTH = np.array([0, 100, 330, 330, 520, 1000, 0, 0], np.int64)
UNLISTED, NOISY_LISTED, ALL_LISTED = range(3)
SOUND = 1 << 28
KILLER = 1 << 20
LOSING = -(1 << 28)
_HISTORY_MOST = 8192
_FORCING = 5000
"""What a check, or a step out of a pawn's attack, is worth in history."""


@inline
def is_quiet(position: Position, move: int) -> bool:
    return not (victim_of(position, move) or promotion_of(move))


@inline
def checks_directly(frame: Frame, position: Position, move: int) -> bool:
    """Whether the moved piece itself gives check. Known once the quiet moves are listed."""
    return (frame.checks[piece_on(position, origin_of(move))] & bit(target_of(move))) != 0


@inline
def history_of(state: State, frame: Frame, position: Position, move: int) -> int:
    side = position.ply & 1
    return state.history[side, move & 4095] + state.replies[side, frame.arrival, placing_of(position, move)]


@inline
def _noisy_rank(position: Position, move: int) -> int:
    if 0 < promotion_of(move) < QUEEN:
        return LOSING
    gain = WORTH[victim_of(position, move)] + WORTH[promotion_of(move)]
    return SOUND + 8 * gain - piece_on(position, origin_of(move))


@inline
def _list_more(state: State, frame: Frame, position: Position, first: int) -> None:
    """Append the next stage's moves, but for `first`, and rank them."""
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
    menaced = their_pawn_attacks(position.pawns & position.them)
    for index in range(start, end):
        move = widen(frame.moves[index])
        if move == first or not (noisy or is_quiet(position, move)):
            continue
        if frame.prior_row >= 0:
            rank = (
                state.priors[frame.prior_row, slot_of(move)] + history_of(state, frame, position, move) // 4
            )
        elif noisy:
            rank = _noisy_rank(position, move)
        elif move == frame.killers[0] or move == frame.killers[1]:
            rank = KILLER + (move == frame.killers[0])
        else:
            escapes = (((menaced & ~pawns) >> origin_of(move)) & 1) - ((menaced >> target_of(move)) & 1)
            rank = history_of(state, frame, position, move)
            rank += _FORCING * (checks_directly(frame, position, move) + escapes)
        frame.moves[frame.listed], frame.ranks[frame.listed] = move, rank
        frame.listed += 1
    frame.stage += 1


@inline
def begin_moves(frame: Frame, first: int) -> None:
    """Start a node's moves with `first`, which is legal or NO_MOVE."""
    frame.stage, frame.taken, frame.listed = UNLISTED, 0, first != NO_MOVE
    frame.moves[0], frame.ranks[0] = first, 2 * SOUND


@inline
def drop_quiet_moves(frame: Frame, position: Position) -> None:
    """Of the moves that wait, keep only the checks and the losing captures."""
    kept = frame.taken
    for index in range(frame.taken, frame.listed):
        move = widen(frame.moves[index])
        frame.moves[kept], frame.ranks[kept] = move, frame.ranks[index]
        kept += (frame.ranks[index] < LOSING // 2) | checks_directly(frame, position, move)
    frame.listed = kept


@jit
def next_move(state: State, frame: Frame, first: int, last_stage: int) -> int:
    """The best move not yet handed out, or NO_MOVE. Its rank is then `frame.ranks[frame.taken - 1]`."""
    position, taken = load(frame.row[:]), frame.taken
    while True:
        best, rank = taken, LOSING - 1
        for index in range(taken, frame.listed):
            if frame.ranks[index] > rank:
                best, rank = index, widen(frame.ranks[index])
        if rank < SOUND and frame.stage < last_stage:
            _list_more(state, frame, position, first)
            continue
        if rank < LOSING:
            return NO_MOVE
        move = widen(frame.moves[best])
        risks_more = WORTH[piece_on(position, origin_of(move))] > WORTH[victim_of(position, move)]
        if SOUND <= rank < 2 * SOUND and risks_more and exchange(position, move) < 0:
            frame.ranks[best] = rank - SOUND + LOSING
            continue
        frame.moves[best], frame.ranks[best] = frame.moves[taken], frame.ranks[taken]
        frame.moves[taken], frame.ranks[taken] = move, rank
        frame.taken += 1
        return move


@inline
def _nudged(value: int, bonus: int) -> int:
    """Values approach ±_HISTORY_MOST, so that old results fade."""
    return value + bonus - value * abs(bonus) // _HISTORY_MOST


@jit
def reward_refutation(state: State, frame: Frame, depth: int) -> None:
    """The last move handed out was quiet and refuted the node: favour it over the quiet ones before it."""
    position = load(frame.row[:])
    refutation, side = widen(frame.moves[frame.taken - 1]), position.ply & 1
    if refutation != frame.killers[0]:
        frame.killers[1], frame.killers[0] = frame.killers[0], refutation
    for index in range(frame.taken):
        move = widen(frame.moves[index])
        if is_quiet(position, move):
            bonus = min(150 * depth - 80, 1400) * (1 if move == refutation else -1)
            reply = side, frame.arrival, placing_of(position, move)
            state.history[side, move & 4095] = _nudged(widen(state.history[side, move & 4095]), bonus)
            state.replies[reply] = _nudged(widen(state.replies[reply]), bonus)
