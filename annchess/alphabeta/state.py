"""All that an alpha-beta search remembers, as one NumPy record.

Compiled code passes a record as a bare pointer, where every array would cost seven arguments and an
atomic reference count in each call.
"""

from typing import Any, TypeAlias

import numpy as np

from annchess.evaluation.classic import classic, material
from annchess.evaluation.positional import positional
from annchess.kernel.endings import insufficient_material
from annchess.kernel.jit import inline, jit
from annchess.kernel.moves import MAX_MOVES, generate
from annchess.kernel.position import (
    FIELDS,
    Position,
    checkers,
    key,
    load,
    origin_of,
    piece_on,
    play,
    store,
    target_of,
)
from annchess.kernel.slots import SLOTS

MAX_PLY = 120
PAST = 100
"""How many of the game's positions can matter to a repetition, given the fifty-move rule."""
PLACINGS = 7 * 64
"""A placing is `64 * piece + target`, with 0 for no move."""

POSITIONAL, CLASSIC, MATERIAL = range(3)

State: TypeAlias = Any
Frame: TypeAlias = Any

FRAME = np.dtype(
    [
        ("row", "i8", FIELDS),
        ("in_check", "?"),
        ("reversible", "i8"),  # plies since a capture, a pawn move or a pass
        ("static", "i8"),  # the evaluation
        ("arrival", "i8"),  # the placing that led here
        ("killers", "i8", 2),
        ("prior_row", "i8"),  # this node's row of `priors`, or -1
        ("checks", "i8", 8),  # by piece: the squares from which it would give check
        ("stage", "i8"),  # how far the moves have been generated
        ("taken", "i8"),  # moves[:taken] were handed out, and moves[taken:listed] wait
        ("listed", "i8"),
        ("moves", "u2", MAX_MOVES + 4),
        ("ranks", "i4", MAX_MOVES + 4),  # the highest is tried first
        ("line_length", "i8"),
        ("line", "u2", MAX_PLY + 4),  # the best line from here
    ],
    align=True,
)

STATE = np.dtype(
    [
        ("halted", "?"),  # set by another thread, or at the node limit
        ("nodes", "i8"),
        ("node_limit", "i8"),
        ("evaluation", "i8"),
        ("root_depth", "i8"),
        ("root_score", "i8"),  # that of frames[0].line, and the evaluation until there is one
        ("root_first", "i8"),  # the move to try first, or NO_MOVE
        ("root_allowed", "u1", SLOTS),
        ("table_address", "i8"),
        ("table_mask", "i8"),
        ("age", "i8"),
        ("keys", "i8", PAST + MAX_PLY + 2),  # the root's is keys[PAST]
        ("frames", FRAME, MAX_PLY + 2),
        ("history", "i2", (2, 4096)),  # by side, then origin and target
        ("replies", "i2", (2, PLACINGS, PLACINGS)),  # by side, the last placing and this one
        ("prior_rows", "i2", SLOTS),  # by root move: the row of `priors` for the replies to it, or -1
        ("priors", "i2", (MAX_MOVES + 1, SLOTS)),  # the networks' ranks, by slot; the root has row 0
    ],
    align=True,
)


def new_state() -> State:
    return np.zeros(1, STATE).view(np.recarray)[0]


@inline
def placing_of(position: Position, move: int) -> int:
    return 64 * piece_on(position, origin_of(move)) + target_of(move)


@inline
def enter(frame: Frame, position: Position) -> None:
    store(position, frame.row[:])
    frame.in_check = checkers(position) != 0


@jit
def set_root(state: State, history: np.ndarray) -> None:
    past = min(len(history) - 1, PAST)
    for back in range(past + 1):
        state.keys[PAST - back] = key(load(history[len(history) - 1 - back]))
    frame, position = state.frames[0], load(history[-1])
    enter(frame, position)
    frame.reversible, frame.prior_row = min(past, position.quiet_plies), -1
    state.root_score = evaluate(state, position)


@inline
def descend(frame: Frame, position: Position, move: int, child: Frame) -> None:
    after = play(position, move)
    enter(child, after)
    child.arrival = placing_of(position, move)
    child.reversible = min(frame.reversible + 1, after.quiet_plies)
    child.prior_row = -1


@inline
def count_node(state: State) -> None:
    if state.nodes < state.node_limit:
        state.nodes += 1
    else:
        state.halted = True


@inline
def extend_line(frame: Frame, move: int, child: Frame) -> None:
    frame.line[0] = move
    for index in range(child.line_length):
        frame.line[index + 1] = child.line[index]
    frame.line_length = child.line_length + 1


@inline
def evaluate(state: State, position: Position) -> int:
    if state.evaluation == POSITIONAL:
        return positional(position)
    return classic(position) if state.evaluation == CLASSIC else material(position)


@inline
def drawn(state: State, frame: Frame, position: Position, ply: int, recent: int) -> bool:
    """Drawn by rule, or by a first repetition of a position fewer than `recent` plies back.

    Inside the search one repetition is enough, because what was best once will be best again.
    """
    if position.quiet_plies >= 100:
        return not frame.in_check or generate(position, frame.moves[:]) > 0
    seen = 0
    for back in range(4, min(frame.reversible, PAST) + 1, 2):
        if state.keys[PAST + ply - back] == state.keys[PAST + ply]:
            seen += 2 if back < recent else 1
    return seen >= 2 or insufficient_material(position)
