"""A calendar that a test turns, in its own process and in those of the board's jobs."""

import datetime
import functools
import time

from annchess.interface.web import jobs

_real_time = time.time
_real_work_in_child = jobs._work_in_child


def _shifted(offset):
    return lambda: _real_time() + offset


def _work_in_child(offset, *arguments):
    time.time = _shifted(offset)
    _real_work_in_child(*arguments)


def set_date(monkeypatch, day):
    """From now on `time.time()` runs on from local noon of `day`, which is YYYY-MM-DD."""
    offset = datetime.datetime.fromisoformat(f"{day}T12:00").timestamp() - _real_time()
    monkeypatch.setattr(time, "time", _shifted(offset))
    monkeypatch.setattr(jobs, "_work_in_child", functools.partial(_work_in_child, offset))
