"""The small searches whose results the 1856 networks see.

Stored models were trained on exactly these results, so this search is apart from the engine's, and any change
to them needs a new PROBE. It starts from an empty table and counts nodes, never time.
"""

from typing import Any, TypeAlias

import numpy as np

from annchess.evaluation.nnue.accumulator import fill, update
from annchess.evaluation.nnue.network import Nnue, network_output
from annchess.kernel.attacks import bishop_attacks, knight_attacks, rook_attacks, their_pawn_attacks
from annchess.kernel.bits import bit, count, lowest, widen
from annchess.kernel.endings import insufficient_material
from annchess.kernel.exchange import EXCHANGE_VALUES, exchange
from annchess.kernel.jit import inline, jit
from annchess.kernel.moves import MAX_MOVES, generate_between
from annchess.kernel.pointers import aligned_zeros
from annchess.kernel.position import (
    FIELDS,
    NO_MOVE,
    QUEEN,
    checkers,
    key,
    load,
    origin_of,
    piece_on,
    play,
    promotion_of,
    store,
    target_of,
    turned,
    victim_of,
)

PROBE = "probe-v1"
THRIFTY_PROBE = "thrifty-v1"
"""The same, but for leaving out the deepest search where it seldom changes what people play."""
DEPTHS = (0, 1, 2, 4, 6)
"""Plies searched after a candidate move; 0 is quiescence alone."""
MATE = 32_000
"""A mate scores this, less its plies."""
DECIDED = 30_000
"""Scores beyond this are mates."""
SKIPPED, LIKELY, FOUND = range(3)
"""A move is no candidate, one for its probability, or one because it beats all those in a shallow search."""

ALWAYS, IF_CONTESTED, NEVER = range(3)
"""When the deepest search is run. A position is contested if two candidates are not hopeless.

A candidate that is not searched so deeply keeps its score from the search before.
"""

Searches: TypeAlias = dict[tuple[bytes, int], tuple[np.ndarray, np.ndarray]]
"""One position's results from `probe`, by their set of likely moves and by when the deepest search is run.

A move's score depends on the other candidates, with which it shares a table, so only whole sets are reused.
"""

_LIKELY_MOVES = 6
"""The most moves that are candidates for their probability."""
_LEAST_LOGIT = -4.0
"""After the first two candidates, each one's logit less the first's must be at least this."""
_SCAN_STEP = 2
"""The index in DEPTHS at which all other moves are scanned for a better one."""
_SCAN_MARGIN = 40
"""Centipawns by which such a move must beat the candidates."""
_HOPELESS = 200
"""Centipawns behind the best, from which the deepest search is skipped."""
_NODES = 2_500
"""The most nodes of one move's search to one depth."""
_WINDOW = 30
"""Centipawns on either side of the first aspiration window."""
_MAX_PLY = 24
_PAST = 100
"""The game's earlier positions that are kept, to find repetitions."""
_TABLE_ENTRIES = 8192
_SQUARES_OF_MOVE = 4095
"""The bits of a kernel move that hold its origin and target."""

# The bounds of a table entry, as bits: an exact score is both.
_LOWER = 1
_UPPER = 2
_EXACT = _LOWER | _UPPER

# The ranks by which moves are ordered. All history scores lie below them.
_NOISY = 1 << 28
_KILLER = 1 << 27
_CHECK = 1 << 26

State: TypeAlias = Any
"""A record of _STATE: the NNUE, the nodes left, a frame for each ply, and the tables."""
_FRAME = np.dtype(
    [
        ("row", "i8", FIELDS),
        ("accumulator", "i8"),  # an address
        ("reversible", "i8"),  # plies since a capture, a pawn move or a pass
        ("passed", "i8"),  # whether a null move led here
        ("killer", "i8"),
        ("moves", "u2", MAX_MOVES),
        ("ranks", "i4", MAX_MOVES),
    ],
    align=True,
)
_ENTRY = np.dtype([("key", "i8"), ("move", "u2"), ("score", "i2"), ("depth", "i2"), ("bound", "i2")])
_STATE = np.dtype(
    [
        ("weights", "i8"),  # an address
        ("width", "i8"),
        ("nodes_left", "i8"),
        ("keys", "i8", _PAST + _MAX_PLY + 1),
        ("frames", _FRAME, _MAX_PLY + 1),
        ("history", "i4", (2, 4096)),
        ("table", _ENTRY, _TABLE_ENTRIES),
    ],
    align=True,
)


@jit
def _descend(state: State, ply: int, move: int) -> None:
    """Play a kernel move from the frame at `ply` into the next frame, and count a node. NO_MOVE passes."""
    frame = state.frames[ply]
    child = state.frames[ply + 1]
    position = load(frame.row[:])
    after = play(position, move) if move else turned(position)
    store(after, child.row[:])
    update(state.weights, state.width, position, move, frame.accumulator, child.accumulator)
    child.reversible = min(frame.reversible + 1, after.quiet_plies) if move else 0
    child.passed = not move
    state.keys[_PAST + ply + 1] = key(after)
    state.nodes_left -= 1


@jit
def _list_moves(state: State, ply: int, targets: int, table_move: int) -> int:
    """List and rank the legal moves onto the bitboard `targets` in the frame at `ply`. Return their number.

    The ranks put `table_move` first, then sound captures, the killer, direct checks, and the rest by history.
    """
    frame = state.frames[ply]
    position = load(frame.row[:])
    king = lowest(position.kings & position.them)
    occupied = position.us | position.them
    lines = rook_attacks(king, occupied)
    diagonals = bishop_attacks(king, occupied)
    pawns = their_pawn_attacks(bit(king))
    # By piece type: the squares from which it would give check.
    checking = (widen(0), pawns, knight_attacks(king), diagonals, lines, lines | diagonals, widen(0))
    listed = generate_between(position, widen(-1), targets, frame.moves[:])
    for index in range(listed):
        move = widen(frame.moves[index])
        victim = victim_of(position, move)
        if move == table_move:
            rank = 2 * _NOISY
        elif (victim or promotion_of(move) == QUEEN) and exchange(position, move) >= 0:
            rank = _NOISY + 8 * (victim + promotion_of(move)) - piece_on(position, origin_of(move))
        elif move == frame.killer:
            rank = _KILLER
        elif checking[piece_on(position, origin_of(move))] & bit(target_of(move)):
            rank = _CHECK
        else:
            rank = state.history[position.ply & 1, move & _SQUARES_OF_MOVE]
        frame.ranks[index] = rank
    return listed


@jit
def _pick_best(state: State, ply: int, index: int, listed: int) -> int:
    """Swap the best-ranked of the frame's moves from `index` to `listed` into `index`, and return it."""
    frame = state.frames[ply]
    best = index
    for other in range(index + 1, listed):
        if frame.ranks[other] > frame.ranks[best]:
            best = other
    frame.moves[index], frame.moves[best] = frame.moves[best], frame.moves[index]
    frame.ranks[index], frame.ranks[best] = frame.ranks[best], frame.ranks[index]
    return widen(frame.moves[index])


@inline
def _evaluate(state: State, ply: int) -> int:
    """Return the NNUE's centipawns for the side to move at `ply`, kept well short of a mate's score."""
    frame = state.frames[ply]
    score = network_output(state.weights, state.width, load(frame.row[:]), frame.accumulator)
    return max(-DECIDED // 2, min(score, DECIDED // 2))


@jit
def _quiesce(state: State, ply: int, alpha: int, beta: int) -> int:
    """Return centipawns for the side to move at `ply`, searching only sound captures and evasions."""
    position = load(state.frames[ply].row[:])
    if ply >= _MAX_PLY or state.nodes_left < 0:
        return _evaluate(state, ply)
    in_check = checkers(position) != 0
    static = -MATE + ply if in_check else _evaluate(state, ply)
    best = static
    if best >= beta:
        return best
    listed = _list_moves(state, ply, widen(-1) if in_check else position.them, widen(NO_MOVE))
    for index in range(listed):
        move = _pick_best(state, ply, index, listed)
        if best > -DECIDED and state.frames[ply].ranks[index] < _NOISY:
            break
        # Delta pruning: even winning the victim outright would not reach alpha.
        hope = static + 130 * EXCHANGE_VALUES[victim_of(position, move)] + 200
        if hope <= alpha and not (in_check or promotion_of(move)):
            continue
        _descend(state, ply, move)
        best = max(best, -_quiesce(state, ply + 1, -beta, -max(alpha, best)))
        if best >= beta:
            break
    return best


@jit
def _drawn(state: State, ply: int) -> bool:
    """Return whether the position at `ply` is drawn by repetition, material or the fifty-move rule.

    A first repetition counts: a person who repeats once is seldom trying to win.
    """
    frame = state.frames[ply]
    for back in range(4, min(frame.reversible, _PAST) + 1, 2):
        if state.keys[_PAST + ply - back] == state.keys[_PAST + ply]:
            return True
    position = load(frame.row[:])
    return insufficient_material(position) or (position.quiet_plies >= 100 and not checkers(position))


@jit
def _search(state: State, ply: int, depth: int, alpha: int, beta: int) -> int:
    """Return centipawns for the side to move at `ply`, by a principal variation search of `depth` plies.

    The score means nothing once the nodes have run out.
    """
    if _drawn(state, ply):
        return 0
    if depth <= 0 or ply >= _MAX_PLY or state.nodes_left < 0:
        return _quiesce(state, ply, alpha, beta)
    frame = state.frames[ply]
    position_key = state.keys[_PAST + ply]
    position = load(frame.row[:])
    principal = beta - alpha > 1
    entry = state.table[position_key & (_TABLE_ENTRIES - 1)]
    table_move = widen(NO_MOVE)
    table_score = widen(entry.score)
    if entry.key == position_key:
        table_move = widen(entry.move)
        needed_bound = _LOWER if table_score >= beta else _UPPER
        if not principal and entry.depth >= depth and entry.bound & needed_bound:
            return table_score

    in_check = checkers(position) != 0
    static = -MATE if in_check else _evaluate(state, ply)
    has_pieces = count(position.us & ~(position.pawns | position.kings)) > 0
    if not principal and static >= beta > -DECIDED and has_pieces:
        # Reverse futility pruning, and then null-move pruning.
        if depth <= 5 and static - 70 * depth >= beta:
            return static
        if depth >= 2 and not frame.passed:
            _descend(state, ply, widen(NO_MOVE))
            if -_search(state, ply + 1, depth - 4, -beta, 1 - beta) >= beta:
                return beta

    listed = _list_moves(state, ply, widen(-1), table_move)
    if not listed:
        return -MATE + ply if in_check else 0
    best = -MATE
    best_move = table_move
    bound = _UPPER
    for index in range(listed):
        move = _pick_best(state, ply, index, listed)
        quiet = frame.ranks[index] < _KILLER and not in_check
        if quiet and best > -DECIDED and depth <= 5:
            # Late-move and futility pruning, and then pruning by static exchange.
            late = index > (4 + depth * depth) // 2 and best > static - 120
            if (late or static + 60 + 80 * depth <= alpha) and frame.ranks[index] < _CHECK:
                break
            if exchange(position, move) < -(depth // 2) and (frame.ranks[index] < _CHECK or depth < 3):
                continue
        _descend(state, ply, move)
        checks = checkers(load(state.frames[ply + 1].row[:])) != 0
        child_depth = depth - 1
        if checks and ply < 8 and exchange(position, move) >= 0:
            child_depth += 1
        reduction = 0
        if quiet and not checks and depth >= 3 and index > principal:
            reduction = min(1 + (index > 2) + (index > 8) - principal, depth - 2)
        if index == 0:
            score = -_search(state, ply + 1, child_depth, -beta, -alpha)
        else:
            score = -_search(state, ply + 1, child_depth - reduction, -alpha - 1, -alpha)
            if score > alpha and reduction:
                score = -_search(state, ply + 1, child_depth, -alpha - 1, -alpha)
            if score > alpha and principal:
                score = -_search(state, ply + 1, child_depth, -beta, -alpha)
        best = max(best, score)
        if score > alpha:
            alpha = score
            best_move = move
            bound = _LOWER if score >= beta else _EXACT
            if score >= beta:
                if not victim_of(position, move):
                    frame.killer = move
                    for tried in range(index):
                        state.history[position.ply & 1, frame.moves[tried] & _SQUARES_OF_MOVE] -= depth
                    state.history[position.ply & 1, move & _SQUARES_OF_MOVE] += 2 * depth * depth
                break
    if state.nodes_left >= 0:
        # A mate's score depends on its ply, so only its move is kept.
        entry.key = position_key
        entry.move = best_move
        entry.score = best
        entry.depth = depth
        entry.bound = bound if abs(best) < DECIDED else 0
    return best


@jit
def _score_root_move(state: State, move: int, depth: int, guess: int) -> int:
    """Return the mover's centipawns after a root move, searched `depth` plies further.

    It uses aspiration windows around `guess`. If the nodes run out, the last bound stands.
    """
    state.nodes_left = _NODES
    margin = _WINDOW if depth > 1 else MATE
    _descend(state, widen(0), move)
    while True:
        low = max(guess - margin, -MATE)
        high = min(guess + margin, MATE)
        score = -_search(state, widen(1), depth, -high, -low)
        if state.nodes_left < 0 and depth:
            return guess
        if low < score < high or not depth:
            return score
        guess = score
        margin *= 4


@jit
def _add_better_move(
    state: State, moves: np.ndarray, kinds: np.ndarray, scores: np.ndarray, best: int
) -> int:
    """Scan the SKIPPED moves for one that clearly beats the score `best`, and return the best score then.

    The best such move becomes FOUND in `kinds`, and its row of `scores` is filled up to the scan's depth.
    """
    found = -1
    floor = min(best + _SCAN_MARGIN, max(best, DECIDED))
    depth = DEPTHS[_SCAN_STEP]
    for index in range(len(moves)):
        if kinds[index] == SKIPPED and floor < MATE - 1:
            move = widen(moves[index])
            state.nodes_left = _NODES
            _descend(state, widen(0), move)
            # The null window settles nearly all of them cheaply.
            if -_search(state, widen(1), widen(depth), -floor - 1, -floor) > floor:
                score = _score_root_move(state, move, widen(depth), floor)
                if score > floor:
                    found = index
                    floor = score
    if found < 0:
        return best
    kinds[found] = FOUND
    scores[found, _SCAN_STEP] = floor
    for step in range(_SCAN_STEP):
        scores[found, step] = _score_root_move(state, widen(moves[found]), DEPTHS[step], floor)
    return floor


@jit
def _is_contested(kinds: np.ndarray, scores: np.ndarray, step: int, best: int) -> bool:
    """Return whether two or more candidates are not hopeless beside the score `best`, at DEPTHS[step]."""
    contenders = 0
    for index in range(len(kinds)):
        contenders += kinds[index] != SKIPPED and scores[index, step] > best - _HOPELESS
    return contenders > 1


@jit
def _deepen_candidates(
    state: State, history: np.ndarray, moves: np.ndarray, deepest: int, kinds: np.ndarray, scores: np.ndarray
) -> None:
    """Search each candidate of the history's last position at all DEPTHS, by iterative deepening.

    It fills `scores`, int32[k, len(DEPTHS)], and may mark one more move as FOUND in `kinds`, int8[k].
    `deepest` says when to run the last search.
    """
    root = state.frames[0]
    position = load(history[-1])
    past = min(len(history) - 1, _PAST)
    for back in range(past + 1):
        state.keys[_PAST - back] = key(load(history[len(history) - 1 - back]))
    store(position, root.row[:])
    root.reversible = min(past, position.quiet_plies)
    fill(state.weights, state.width, position, root.accumulator)

    best = -MATE
    for step in range(len(DEPTHS)):
        leader = best
        best = -MATE
        is_last = step == len(DEPTHS) - 1
        is_wanted = not is_last or deepest == ALWAYS
        if is_last and deepest == IF_CONTESTED:
            is_wanted = _is_contested(kinds, scores, step - 1, widen(leader))
        for index in range(len(moves)):
            if kinds[index] != SKIPPED:
                score = widen(scores[index, step - 1]) if step else 0
                if is_wanted and (not is_last or score > leader - _HOPELESS):
                    score = _score_root_move(state, widen(moves[index]), DEPTHS[step], widen(score))
                scores[index, step] = score
                best = max(best, score)
        if step == _SCAN_STEP:
            best = _add_better_move(state, moves, kinds, scores, widen(best))


def _likely_moves(logits: np.ndarray) -> np.ndarray:
    """Return int8[k]: LIKELY for the two to six moves with the highest logits, and SKIPPED for the rest."""
    likeliest = np.argsort(-logits, kind="stable")[:_LIKELY_MOVES]
    close = np.count_nonzero(logits[likeliest] >= logits[likeliest[0]] + _LEAST_LOGIT)
    kinds = np.full(len(logits), SKIPPED, np.int8)
    kinds[likeliest[: max(2, close)]] = LIKELY
    return kinds


def _search_likely_moves(
    nnue: Nnue, history: np.ndarray, moves: np.ndarray, likely: np.ndarray, deepest: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return what `probe` does for the candidates in `likely`, searching from an empty table."""
    states = np.zeros(1, _STATE)
    states["weights"] = nnue.weights.ctypes.data
    states["width"] = nnue.width
    accumulator_size = 2 * nnue.width
    accumulators = aligned_zeros((_MAX_PLY + 1) * accumulator_size, np.int16)
    offsets = accumulators.itemsize * accumulator_size * np.arange(_MAX_PLY + 1)
    states["frames"]["accumulator"] = accumulators.ctypes.data + offsets

    kinds = likely.copy()
    scores = np.zeros((len(moves), len(DEPTHS)), np.int32)
    _deepen_candidates(states[0], history, moves, deepest, kinds, scores)
    return kinds, scores


def probe(
    nnue: Nnue,
    history: np.ndarray,
    moves: np.ndarray,
    logits: np.ndarray,
    earlier: Searches | None = None,
    deepest: int = ALWAYS,
) -> tuple[np.ndarray, np.ndarray]:
    """Search after the likeliest of k legal moves, and after any that is better, such as a mate in one.

    Returns int8[k], each move's kind, and int32[k, len(DEPTHS)]: centipawns for the mover, 0 if SKIPPED.
    `earlier` holds the results so far for the same history, which are reused and added to.
    `deepest` says when to run the last of DEPTHS.
    """
    if len(moves) < 2:
        return np.zeros(len(moves), np.int8), np.zeros((len(moves), len(DEPTHS)), np.int32)
    if earlier is None:
        earlier = {}
    likely = _likely_moves(logits)
    question = (likely.tobytes(), deepest)
    if question not in earlier:
        earlier[question] = _search_likely_moves(nnue, history, moves, likely, deepest)
    return earlier[question]
