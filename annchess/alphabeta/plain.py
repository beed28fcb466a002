"""Textbook alpha-beta: a fixed depth and no guesses, so its value is exactly that of minimax."""

from annchess.alphabeta.ordering import ALL_LISTED, begin_moves, next_move
from annchess.alphabeta.scores import INFINITE, MATE
from annchess.alphabeta.state import PAST, State, count_node, descend, drawn, evaluate, extend_line
from annchess.kernel.bits import widen
from annchess.kernel.jit import jit
from annchess.kernel.moves import generate
from annchess.kernel.position import NO_MOVE, key, load
from annchess.kernel.slots import slot_of


@jit
def search_plainly(state: State, ply: int, depth: int, alpha: int, beta: int) -> int:
    """As `pvs.search`."""
    frame, child = state.frames[ply], state.frames[ply + 1]
    position = load(frame.row[:])
    frame.line_length = 0
    state.keys[PAST + ply] = key(position)
    count_node(state)
    if generate(position, frame.moves[:]) == 0:
        return -MATE + ply if frame.in_check else 0
    if ply and drawn(state, frame, position, ply, widen(0)):
        return 0
    if depth == 0:
        return evaluate(state, position)
    best, first = -INFINITE, widen(NO_MOVE) if ply else state.root_first
    begin_moves(frame, first)
    while True:
        move = next_move(state, frame, first, widen(ALL_LISTED))
        if not move:
            break
        if not ply and not state.root_allowed[slot_of(move)]:
            continue
        descend(frame, position, move, child)
        score = -search_plainly(state, ply + 1, depth - 1, -beta, -alpha)
        if state.halted:
            break
        best = max(best, score)
        if score > alpha:
            alpha = score
            extend_line(frame, move, child)
            if not ply:
                state.root_score = score
            if alpha >= beta:
                break
    return best
