import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annchess.players import time_manager as clocks
from annchess.players.base import Control, Limit
from annchess.players.time_manager import Allowance, TimeManager, allot, tightest

DEFAULT = Limit(nodes=7)


@pytest.mark.parametrize(
    ("own", "asked", "expected"),
    [
        (Limit(), Limit(lines=2), Limit(nodes=7, lines=2)),
        (Limit(depth=3), Limit(), Limit(depth=3)),
        (Limit(depth=3, time=1), Limit(depth=5, time=0.5), Limit(depth=3, time=0.5)),
        (Limit(), Limit(clock=0), Limit(clock=0)),
        (Limit(depth=3), Limit(infinite=True), Limit(infinite=True)),
    ],
)
def test_the_tightest_limit_holds(own, asked, expected):
    assert tightest(own, asked, DEFAULT) == expected


@given(st.floats(-5, 1e4), st.floats(-1, 100), st.none() | st.integers(-1, 200))
def test_a_move_never_takes_the_whole_clock(left, increment, moves_to_go):
    allowance = allot(Limit(clock=left, increment=increment, moves_to_go=moves_to_go))
    assert 0 <= allowance.target <= allowance.most <= 0.8 * max(left, 0)


def test_the_clock_outlasts_a_stall_when_every_move_takes_its_most():
    left, stall = 5.0, 0.25
    for _ in range(500):
        left -= allot(Limit(clock=left, increment=0.05)).most + 0.015
        assert left > stall
        left += 0.05


def test_fixed_and_unlimited_time():
    assert allot(Limit(time=2)) == Allowance(2, 2)
    assert allot(Limit(depth=2)) == allot(Limit(time=2, infinite=True)) == Allowance(math.inf, math.inf)


def test_the_clock_starts_when_pondering_ends(monkeypatch):
    now, control = [0.0], Control()
    monkeypatch.setattr(clocks, "time", type("Time", (), {"perf_counter": lambda: now[0]}))
    control.pondering.set()
    clock = TimeManager(Limit(time=1), control)
    now[0] = 50
    assert not clock.expired()
    control.pondering.clear()
    now[0] = 50.9
    assert not clock.expired(0.5)
    now[0] = 51
    assert clock.expired()
