"""Principal variation search, with quiescence, pruning and reductions.

numba caches a function that calls itself only if every such call has the very same argument types. So
these take nothing but the state and int64, and a constant argument goes through `widen`.
"""

import numpy as np

from annchess.alphabeta.evaluators import evaluate
from annchess.alphabeta.ordering import (
    ALL_LISTED,
    CAPTURE_VALUES,
    GOOD_CAPTURE,
    KILLER,
    NOISY_LISTED,
    begin_moves,
    checks_directly,
    drop_quiet_moves,
    history_of,
    is_quiet,
    next_move,
    update_histories,
)
from annchess.alphabeta.scores import DECIDED, INFINITE, MATE
from annchess.alphabeta.stack import count_node, drawn, make_move, make_null_move, update_pv
from annchess.alphabeta.state import MAX_PLY, PAST, State
from annchess.alphabeta.transpositions import (
    EXACT,
    LOWER,
    UPPER,
    bound_in,
    depth_in,
    move_in,
    probe,
    score_in,
    static_in,
    store_entry,
)
from annchess.kernel.bits import count, widen
from annchess.kernel.endings import insufficient_material
from annchess.kernel.exchange import exchange
from annchess.kernel.jit import inline, jit
from annchess.kernel.position import NO_MOVE, Position, key, load, promotion_of, target_of, victim_of
from annchess.kernel.slots import slot_of

_LOGS = np.log(np.maximum(np.arange(64), 1))
_REDUCTIONS = (0.75 + np.outer(_LOGS, _LOGS) / 2.3).astype(np.int8)
"""Late move reductions in plies, by depth and by the number of moves tried before."""
_PRUNING_DEPTH = 6
"""The greatest depth at which moves and nodes are pruned on the evaluation alone."""


@inline
def _faded(score: int, position: Position) -> int:
    """A lead fades as the fifty-move rule nears, which makes the search look for progress."""
    return score - score * (min(max(position.quiet_plies, 16), 100) - 16) // 128


@inline
def _cuts_off(entry: int, position: Position, ply: int, beta: int) -> bool:
    """Whether an entry answers a zero-window search. Its score knows nothing of the fifty-move rule."""
    needed = LOWER if score_in(entry, ply) >= beta else UPPER
    return position.quiet_plies < 90 and bound_in(entry) & needed != 0


@jit
def _quiescence(state: State, ply: int, alpha: int, beta: int) -> int:
    frame = state.frames[ply]
    position = load(frame.row[:])
    count_node(state)
    if state.stopped or ply >= MAX_PLY or insufficient_material(position):
        return 0
    position_key = key(position)
    entry = probe(state, position_key)
    if beta - alpha == 1 and _cuts_off(entry, position, ply, beta):
        return score_in(entry, ply)
    best = static_eval = -MATE + ply
    evaluation, best_move, complete = -INFINITE, widen(NO_MOVE), True
    if not frame.in_check:
        evaluation = static_in(entry) if entry else evaluate(state, frame, position)
        best = static_eval = _faded(evaluation, position)
        if best >= beta:
            return best
    begin_moves(frame, widen(NO_MOVE))
    while True:
        # Quiet moves are tried only until one gets out of check.
        last_stage = ALL_LISTED if best < -DECIDED else NOISY_LISTED
        move = next_move(state, frame, widen(NO_MOVE), widen(last_stage))
        if not move or (best >= -DECIDED and frame.priorities[frame.taken - 1] < GOOD_CAPTURE):
            break
        futility = static_eval + CAPTURE_VALUES[victim_of(position, move)] + 180
        if futility <= alpha and not (frame.in_check or promotion_of(move)):
            return max(best, futility)  # delta pruning: the later victims are no larger
        recaptures = target_of(move) == (frame.last_move & 63) ^ 56
        if ply > 2 * state.root_depth + 4 and not (recaptures or frame.in_check):
            complete = False
            continue  # or a board full of loose pieces would never finish depth 1
        make_move(state, frame, position, move, state.frames[ply + 1])
        best = max(best, -_quiescence(state, ply + 1, -beta, -max(alpha, best)))
        if state.stopped:
            return 0
        if best >= beta:
            best_move = move
            break
    if complete or best >= beta:
        bound = widen(LOWER if best >= beta else EXACT if best > alpha else UPPER)
        store_entry(state, position_key, ply, widen(0), bound, best, evaluation, best_move)
    return best


@jit
def search(state: State, ply: int, depth: int, alpha: int, beta: int) -> int:
    """The score of `frames[ply]`, or a bound on it outside the window. Meaningless once stopped."""
    frame, child = state.frames[ply], state.frames[ply + 1]
    position, pv_node = load(frame.row[:]), beta - alpha > 1
    frame.pv_length = 0
    state.keys[PAST + ply] = position_key = key(position)
    if ply:
        if drawn(state, frame, position, ply, ply):
            count_node(state)
            return 0
        if depth <= 0 or ply >= MAX_PLY:
            return _quiescence(state, ply, alpha, beta)
        alpha, beta = max(alpha, -MATE + ply), min(beta, MATE - ply - 1)
    count_node(state)
    if alpha >= beta or state.stopped:
        return alpha

    entry = probe(state, position_key)
    stored = score_in(entry, ply)
    if not pv_node and depth_in(entry) >= depth and _cuts_off(entry, position, ply, beta):
        return stored
    hash_move = move_in(entry) if ply else state.root_first
    evaluation = (
        -INFINITE if frame.in_check else static_in(entry) if entry else evaluate(state, frame, position)
    )
    frame.static_eval = static_eval = evaluation if frame.in_check else _faded(evaluation, position)
    improving = ply >= 2 and static_eval > state.frames[ply - 2].static_eval
    child.killers[0] = child.killers[1] = NO_MOVE
    pieces = count(position.us & ~(position.pawns | position.kings))

    if not pv_node and not frame.in_check and abs(beta) < DECIDED and pieces:
        expected = stored if bound_in(entry) & (LOWER if stored > static_eval else UPPER) else static_eval
        if (
            depth <= (_PRUNING_DEPTH if pieces > 1 else 1)
            and beta + 55 * depth - 35 * improving <= expected < DECIDED
        ):
            return (expected + beta) // 2  # reverse futility pruning
        if depth >= 2 and expected >= beta and frame.last_move:
            make_null_move(state, frame, position, child)
            new_depth = depth - 4 - depth // 4 - min((expected - beta) // 200, 2)
            score = -search(state, ply + 1, new_depth, -beta, 1 - beta)
            if score >= beta and depth >= (4 if pieces == 1 else 12):
                # Verification search: zugzwang is likely with one piece, and costly when deep.
                last_move, frame.last_move = frame.last_move, 0
                score = search(state, ply, max(new_depth, depth // 2), beta - 1, beta)
                frame.last_move = last_move
            if score >= beta:
                return beta if score > DECIDED else score
    if ply and depth >= 4 and not hash_move:
        depth -= 1  # internal iterative reduction: the next iteration will know a move to start with

    best, best_move, tried = -INFINITE, widen(NO_MOVE), 0
    begin_moves(frame, hash_move)
    while True:
        move = next_move(state, frame, hash_move, widen(ALL_LISTED))
        if not move:
            break
        if not ply and not state.root_allowed[slot_of(move)]:
            continue
        quiet, priority = is_quiet(position, move), frame.priorities[frame.taken - 1]
        prunable = (
            ply
            and best > -DECIDED
            and depth <= _PRUNING_DEPTH
            and priority < GOOD_CAPTURE
            and not frame.in_check
        )
        if prunable and pieces and frame.prior_row < 0 and not checks_directly(frame, position, move):
            # Late move pruning waits while every move so far loses material: a late one may be the defence.
            late = tried >= (5 + depth * depth) >> (not improving) and best > static_eval - 120
            futility = static_eval + 70 + 90 * depth
            if quiet and (late or futility <= alpha):
                best = max(best, futility) if futility <= alpha else best
                frame.taken -= 1
                drop_quiet_moves(frame, position)
                continue
            if exchange(position, move) < -(depth // 2 if quiet else depth):
                continue

        make_move(state, frame, position, move, child)
        if not ply:
            child.prior_row = state.prior_rows[slot_of(move)]
        new_depth = depth - 1
        if child.in_check and ply < 2 * state.root_depth and (depth == 1 or exchange(position, move) >= 0):
            new_depth += 1
        reduction = 0
        if depth >= 3 and tried > pv_node and priority < GOOD_CAPTURE:
            reduction = _REDUCTIONS[min(depth, 63), min(tried, 63)] + (not improving) - pv_node
            reduction -= (priority >= KILLER) + (child.in_check or frame.in_check)
            reduction -= (history_of(state, frame, position, move) + 3000) // 6000 if quiet else 1
            reduction = max(min(reduction, new_depth - 1), 0)
        score, nodes = INFINITE, state.nodes
        if reduction:
            score = -search(state, ply + 1, new_depth - reduction, -alpha - 1, -alpha)
        if tried and score > alpha:
            score = -search(state, ply + 1, new_depth, -alpha - 1, -alpha)
        if not tried or (pv_node and score > alpha):
            score = -search(state, ply + 1, new_depth, -beta, -alpha)
        tried += 1
        if not ply:
            state.root_nodes[slot_of(move)] += state.nodes - nodes
        if state.stopped:
            return 0

        best = max(best, score)
        if score > alpha:
            alpha, best_move = score, move
            if pv_node:
                update_pv(frame, move, child)
            if not ply:
                state.root_score = score
            if score >= beta:
                if quiet:
                    update_histories(state, frame, depth)
                break

    if not tried:
        return -MATE + ply if frame.in_check else 0
    if ply:  # the root's score may rest on only some of its moves
        bound = widen(LOWER if best >= beta else EXACT if best_move else UPPER)
        store_entry(state, position_key, ply, depth, bound, best, evaluation, best_move)
    return best
