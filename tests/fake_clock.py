"""A calendar that a test turns, in its own process and in those of the board's jobs.

`time.time` itself is left alone. Dask sets deadlines by the real function and Tornado waits for them by the
patched one, so a cluster that other tests share would fall asleep for as long as the two differ.
"""

import datetime
import functools
import time
import types

from annchess.coach.prepare import stored
from annchess.coach.puzzles import decks
from annchess.coach.report import entry
from annchess.games.sources import chesscom
from annchess.interface.web import jobs, repairs

_READERS_OF_THE_DATE = (chesscom, decks, entry, repairs, stored)
_real_work_in_child = jobs._work_in_child


def set_clock(replace, now):
    """The modules that store dates get them from `now()`. `replace` is a function like `setattr`."""
    for module in _READERS_OF_THE_DATE:
        replace(module, "time", types.SimpleNamespace(time=now))


def _work_in_child(offset, *arguments):
    set_clock(setattr, lambda: time.time() + offset)
    _real_work_in_child(*arguments)


def set_date(monkeypatch, day):
    """From now on the clock runs on from local noon of `day`, which is YYYY-MM-DD."""
    offset = datetime.datetime.fromisoformat(f"{day}T12:00").timestamp() - time.time()
    set_clock(monkeypatch.setattr, lambda: time.time() + offset)
    monkeypatch.setattr(jobs, "_work_in_child", functools.partial(_work_in_child, offset))
