"""Temporal-difference learning over whole games, compiled.

A move's value is the mover's `linear_value` after it, or 1 for a mate and 0 for a draw by rule.
The only rewards are 1, 0 and -1 at the end of the game.
"""

from typing import NamedTuple

import numpy as np

from annchess.kernel.bits import widen
from annchess.kernel.endings import MATED, ONGOING, ending, ending_of_history
from annchess.kernel.jit import inline, jit
from annchess.kernel.moves import MAX_MOVES, generate
from annchess.kernel.position import load, play, store
from annchess.kernel.random import random_bits
from annchess.model.linear import add_gradient, linear_value

LEARNER, RANDOM, GREEDY, OUTSIDER = range(4)
"""Who sits at a side. GREEDY plays fixed weights, and an OUTSIDER's moves come from the interpreter."""
MOST_PLIES = 400


class Rule(NamedTuple):
    on_policy: bool
    """SARSA if set, else Q-learning."""
    step: float
    discount: float
    epsilon: float


class Table(NamedTuple):
    """A game in progress."""

    history: np.ndarray
    """int64[MOST_PLIES + 1, FIELDS]."""
    moves: np.ndarray
    """uint16[MOST_PLIES]."""
    seats: np.ndarray
    """int64[2]: who has the even plies, and who the odd."""
    rival: np.ndarray
    """A GREEDY opponent's weights."""
    seed: np.ndarray
    """int64[1], which advances."""


@inline
def _uniform(seed: np.ndarray) -> float:
    return random_bits(seed, 53) * 2.0**-53


@jit
def _draw(seed: np.ndarray, choices: int) -> int:
    return int(_uniform(seed) * choices)


@jit
def action_values(weights: np.ndarray, history: np.ndarray, moves: np.ndarray) -> tuple[np.ndarray, int]:
    """The value of each move in a history's last position, and the index of a mate among them, or -1."""
    values, scratch, mate = np.empty(len(moves)), np.empty(MAX_MOVES, np.uint16), -1
    for index in range(len(moves)):
        after = play(load(history[-1]), widen(moves[index]))
        state = ending(after, history, scratch)
        values[index] = -linear_value(weights, after) if state == ONGOING else 1.0 * (state == MATED)
        mate = index if state == MATED else mate
    return values, mate


@jit
def _greedy(values: np.ndarray, mate: int, seed: np.ndarray) -> int:
    """A linear value can pass 1, so a mate is preferred outright. Ties are broken by chance."""
    best, ties = 0, 0
    for index in range(len(values)):
        if values[index] > values[best]:
            best, ties = index, 1
        elif values[index] == values[best]:
            ties += 1
            best = best if _draw(seed, ties) else index
    return best if mate < 0 else mate


@jit
def _move_towards(weights: np.ndarray, after: np.ndarray, target: float, step: float) -> None:
    """One gradient step for the move that led to the row `after`, in which the other side is to move."""
    add_gradient(weights, load(after), -step * (target + linear_value(weights, load(after))))


@jit
def update(weights: np.ndarray, after: np.ndarray, taken: float, greedy: float, rule: Rule) -> None:
    """Learn of the mover's last move from the values of its next: the one `taken`, and the `greedy` one."""
    following = taken if rule.on_policy else greedy
    _move_towards(weights, after, rule.discount * min(max(following, -1.0), 1.0), rule.step)


@jit
def play_on(weights: np.ndarray, table: Table, ply: int, rule: Rule) -> tuple[int, bool]:
    """Play and learn until the end or an OUTSIDER's turn. Returns the ply, and whether the game is over."""
    history, legal = table.history, np.empty(MAX_MOVES, np.uint16)
    state = ending_of_history(history[: ply + 1])
    while state == ONGOING and ply < MOST_PLIES:
        seat = table.seats[ply & 1]
        if seat == OUTSIDER:
            return ply, False
        moves = legal[: generate(load(history[ply]), legal)]
        choice = _draw(table.seed, len(moves))
        if seat != RANDOM:
            values, mate = action_values(
                weights if seat == LEARNER else table.rival, history[: ply + 1], moves
            )
            best = _greedy(values, mate, table.seed)
            if seat == GREEDY or _uniform(table.seed) >= rule.epsilon:
                choice = best
            if seat == LEARNER and ply >= 2:
                update(weights, history[ply - 1], values[choice], values[best], rule)
        table.moves[ply] = moves[choice]
        store(play(load(history[ply]), widen(moves[choice])), history[ply + 1])
        ply += 1
        state = ending_of_history(history[: ply + 1])
    # The move that ended the game had its true value already. The other side's last move learns it now.
    if state != ONGOING and ply >= 2 and table.seats[ply & 1] == LEARNER:
        _move_towards(weights, history[ply - 1], -1.0 if state == MATED else 0.0, rule.step)
    return ply, True
