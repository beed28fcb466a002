"""The limits of one move: merging a spec's with the caller's, and turning a game clock into seconds."""

import math
import time
from dataclasses import dataclass, replace
from typing import TypeVar

from annchess.players.base import Control, Limit
from annchess.players.spec import Spec

Bound = TypeVar("Bound", int, float)

_MOVES_AHEAD = 25
"""Under sudden death, every move plans as if this many were left."""
_RESERVE = 0.03
"""Seconds of the clock that are never spent, for delays outside the search."""
_INCREMENTS_KEPT, _MOST_KEPT = 5, 0.5
"""A long game lives on its increment, with the clock at the reserve. More in hand then costs no strength."""


@dataclass(frozen=True)
class Allowance:
    """Seconds for one move; infinite when it is untimed."""

    target: float
    """What a usual move should take."""
    most: float
    """When to stop, whatever the state of the search."""


def limit_of(spec: Spec) -> Limit:
    """A spec's `time`, `depth` and `nodes`."""
    return Limit(
        time=spec.number("time", None, 0.001, 1e9),
        depth=spec.integer("depth", None, 1),
        nodes=spec.integer("nodes", None, 1),
    )


def _least(*bounds: Bound | None) -> Bound | None:
    return min((bound for bound in bounds if bound is not None), default=None)


def tightest(own: Limit, given: Limit, default: Limit) -> Limit:
    """The caller's limit within the player's own; `default` bounds a search that neither of them does."""
    if given.infinite:
        own = Limit()
    elif all(bound is None for limit in (own, given) for bound in (limit.time, limit.depth, limit.nodes)):
        own = default if given.clock is None else own
    return replace(
        given,
        time=_least(own.time, given.time),
        depth=_least(own.depth, given.depth),
        nodes=_least(own.nodes, given.nodes),
    )


def only_depth(limit: Limit) -> bool:
    """Such a search starts with no memory of earlier ones, so that a position always gets the same move."""
    others = limit.time, limit.nodes, limit.clock
    return limit.depth is not None and not limit.infinite and all(bound is None for bound in others)


def allot(limit: Limit) -> Allowance:
    target = most = math.inf
    if limit.infinite:
        return Allowance(target, most)
    if limit.clock is not None:
        increment = max(limit.increment, 0.0)
        spare = max(limit.clock - _RESERVE - min(_INCREMENTS_KEPT * increment, _MOST_KEPT), 0.0)
        moves = min(limit.moves_to_go or _MOVES_AHEAD, 2 * _MOVES_AHEAD)
        target = spare / max(moves, 1) + 0.75 * increment
        # The increment arrives only after the move, so no share of it may exceed the clock.
        most = min(3 * target, spare * (0.8 if moves <= 1 else 0.5))
    if limit.time is not None:
        most = min(most, max(limit.time, 0.0))
    return Allowance(min(target, most), most)


class TimeManager:
    """Times one move from now, or from the end of pondering."""

    def __init__(self, limit: Limit, control: Control) -> None:
        self.allowance = allot(limit)
        self._control = control
        self._started = time.perf_counter()

    def expired(self, effort: float = math.inf) -> bool:
        """Whether the search must end: it was stopped, or has had `effort` times its target, or its most."""
        if self._control.stop.is_set():
            return True
        if self._control.pondering.is_set():
            self._started = time.perf_counter()
            return False
        target, most = self.allowance.target, self.allowance.most
        # Time that is fixed for the move cannot be saved for later, so all of it is used.
        return time.perf_counter() - self._started >= (
            min(effort * target, most) if 0 < target < most else most
        )
