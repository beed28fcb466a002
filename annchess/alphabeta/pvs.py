"""Principal variation search, with quiescence, pruning and reductions.

numba caches a function that calls itself only if every such call has the very same argument types. So
these take nothing but the state and int64, and a constant argument goes through `widen`.
"""

import numpy as np

from annchess.alphabeta.ordering import (
    ALL_LISTED,
    KILLER,
    NOISY_LISTED,
    SOUND,
    WORTH,
    begin_moves,
    checks_directly,
    drop_quiet_moves,
    history_of,
    is_quiet,
    next_move,
    reward_refutation,
)
from annchess.alphabeta.scores import DECIDED, INFINITE, MATE
from annchess.alphabeta.state import (
    MAX_PLY,
    PAST,
    Frame,
    State,
    count_node,
    descend,
    drawn,
    evaluate,
    extend_line,
)
from annchess.alphabeta.transpositions import (
    EXACT,
    LOWER,
    UPPER,
    bound_in,
    depth_in,
    move_in,
    probe,
    remember,
    score_in,
    static_in,
)
from annchess.kernel.bits import count, widen
from annchess.kernel.endings import insufficient_material
from annchess.kernel.exchange import exchange
from annchess.kernel.jit import inline, jit
from annchess.kernel.position import (
    NO_MOVE,
    Position,
    key,
    load,
    promotion_of,
    store,
    target_of,
    turned,
    victim_of,
)
from annchess.kernel.slots import slot_of

_LOGS = np.log(np.maximum(np.arange(64), 1))
_REDUCTIONS = (0.75 + np.outer(_LOGS, _LOGS) / 2.3).astype(np.int8)
"""Plies by depth and by the number of moves tried before."""
_SHALLOW = 6
"""The greatest depth at which moves and nodes are pruned on the evaluation alone."""


@inline
def _faded(score: int, position: Position) -> int:
    """A lead fades as the fifty-move rule nears, which makes the search look for progress."""
    return score - score * (min(max(position.quiet_plies, 16), 100) - 16) // 128


@jit
def _quiesce(state: State, ply: int, alpha: int, beta: int) -> int:
    frame = state.frames[ply]
    position = load(frame.row[:])
    count_node(state)
    if state.halted or ply >= MAX_PLY or insufficient_material(position):
        return 0
    best = static = -MATE + ply
    if not frame.in_check:
        best = static = _faded(evaluate(state, position), position)
        if best >= beta:
            return best
    begin_moves(frame, widen(NO_MOVE))
    while True:
        # Quiet moves are tried only until one gets out of check.
        last_stage = ALL_LISTED if best < -DECIDED else NOISY_LISTED
        move = next_move(state, frame, widen(NO_MOVE), widen(last_stage))
        if not move or (best >= -DECIDED and frame.ranks[frame.taken - 1] < SOUND):
            break
        hope = static + WORTH[victim_of(position, move)] + 180
        if hope <= alpha and not (frame.in_check or promotion_of(move)):
            return max(best, hope)  # the later victims are worth no more
        recaptures = target_of(move) == (frame.arrival & 63) ^ 56
        if ply > 2 * state.root_depth + 4 and not (recaptures or frame.in_check):
            continue  # or a board full of loose pieces would never finish depth 1
        descend(frame, position, move, state.frames[ply + 1])
        best = max(best, -_quiesce(state, ply + 1, -beta, -max(alpha, best)))
        if best >= beta or state.halted:
            break
    return best


@inline
def _pass(position: Position, child: Frame) -> None:
    store(turned(position), child.row[:])
    child.in_check, child.arrival, child.reversible, child.prior_row = False, 0, 0, -1


@jit
def search(state: State, ply: int, depth: int, alpha: int, beta: int) -> int:
    """The score of `frames[ply]`, or a bound on it outside the window. Meaningless once halted."""
    frame, child = state.frames[ply], state.frames[ply + 1]
    position, principal = load(frame.row[:]), beta - alpha > 1
    frame.line_length = 0
    state.keys[PAST + ply] = position_key = key(position)
    if ply:
        if drawn(state, frame, position, ply, ply):
            count_node(state)
            return 0
        if depth <= 0 or ply >= MAX_PLY:
            return _quiesce(state, ply, alpha, beta)
        alpha, beta = max(alpha, -MATE + ply), min(beta, MATE - ply - 1)
    count_node(state)
    if alpha >= beta or state.halted:
        return alpha

    entry = probe(state, position_key)
    known = score_in(entry, ply)
    # A stored score knows nothing of the fifty-move rule.
    trusted = not principal and position.quiet_plies < 90 and depth_in(entry) >= depth
    if trusted and bound_in(entry) & (LOWER if known >= beta else UPPER):
        return known
    first = move_in(entry) if ply else state.root_first
    evaluation = -INFINITE if frame.in_check else static_in(entry) if entry else evaluate(state, position)
    frame.static = static = evaluation if frame.in_check else _faded(evaluation, position)
    improving = ply >= 2 and static > state.frames[ply - 2].static
    child.killers[0] = child.killers[1] = NO_MOVE
    pieces = count(position.us & ~(position.pawns | position.kings))

    if not principal and not frame.in_check and abs(beta) < DECIDED and pieces:
        expected = known if bound_in(entry) & (LOWER if known > static else UPPER) else static
        if (
            depth <= (_SHALLOW if pieces > 1 else 1)
            and beta + 85 * depth - 50 * improving <= expected < DECIDED
        ):
            return (expected + beta) // 2
        if depth >= 2 and expected >= beta and frame.arrival:
            _pass(position, child)
            left = depth - 4 - depth // 4 - min((expected - beta) // 200, 2)
            score = -search(state, ply + 1, left, -beta, 1 - beta)
            if score >= beta and depth >= (4 if pieces == 1 else 12):
                # Zugzwang is likely with one piece, and costly when deep: real moves must confirm the pass.
                arrival, frame.arrival = frame.arrival, 0
                score = search(state, ply, max(left, depth // 2), beta - 1, beta)
                frame.arrival = arrival
            if score >= beta:
                return beta if score > DECIDED else score
    if ply and depth >= 4 and not first:
        depth -= 1  # the next iteration will know a move to start with

    best, best_move, tried = -INFINITE, widen(NO_MOVE), 0
    begin_moves(frame, first)
    while True:
        move = next_move(state, frame, first, widen(ALL_LISTED))
        if not move:
            break
        if not ply and not state.root_allowed[slot_of(move)]:
            continue
        quiet, rank = is_quiet(position, move), frame.ranks[frame.taken - 1]
        prunable = ply and best > -DECIDED and depth <= _SHALLOW and rank < SOUND and not frame.in_check
        if prunable and pieces and frame.prior_row < 0 and not checks_directly(frame, position, move):
            # While every move so far loses material, one of the late ones may be the parry.
            late = tried >= (5 + depth * depth) >> (not improving) and best > static - 120
            hope = static + 70 + 90 * depth
            if quiet and (late or hope <= alpha):
                best = max(best, hope) if hope <= alpha else best
                frame.taken -= 1
                drop_quiet_moves(frame, position)
                continue
            if exchange(position, move) < -(depth // 2 if quiet else depth):
                continue

        descend(frame, position, move, child)
        if not ply:
            child.prior_row = state.prior_rows[slot_of(move)]
        left = depth - 1
        if child.in_check and ply < 2 * state.root_depth and (depth == 1 or exchange(position, move) >= 0):
            left += 1
        reduction = 0
        if depth >= 3 and tried > principal and rank < SOUND:
            reduction = _REDUCTIONS[min(depth, 63), min(tried, 63)] + (not improving) - principal
            reduction -= (rank >= KILLER) + (child.in_check or frame.in_check)
            reduction -= (history_of(state, frame, position, move) + 3000) // 6000 if quiet else 1
            reduction = max(min(reduction, left - 1), 0)
        score = INFINITE
        if reduction:
            score = -search(state, ply + 1, left - reduction, -alpha - 1, -alpha)
        if tried and score > alpha:
            score = -search(state, ply + 1, left, -alpha - 1, -alpha)
        if not tried or (principal and score > alpha):
            score = -search(state, ply + 1, left, -beta, -alpha)
        tried += 1
        if state.halted:
            return 0

        best = max(best, score)
        if score > alpha:
            alpha, best_move = score, move
            if principal:
                extend_line(frame, move, child)
            if not ply:
                state.root_score = score
            if score >= beta:
                if quiet:
                    reward_refutation(state, frame, depth)
                break

    if not tried:
        return -MATE + ply if frame.in_check else 0
    if ply:  # the root's score may rest on only some of its moves
        bound = widen(LOWER if best >= beta else EXACT if best_move else UPPER)
        remember(state, position_key, ply, depth, bound, best, evaluation, best_move)
    return best
