"""Times and sizes as people write them."""

import math

import click


def parse_seconds(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    """A click callback for 90, 15m, 2h or forever."""
    if text is None:
        return None
    if text.lower() in ("forever", "inf"):
        return math.inf
    from dask.utils import parse_timedelta

    try:
        if text.strip() and (seconds := float(parse_timedelta(text))) >= 0:
            return seconds
    except (ValueError, KeyError, IndexError, OverflowError):
        pass
    raise click.BadParameter("give a time such as 90, 15m or 2h, or forever.")


def parse_size(_context: click.Context, _option: click.Parameter, text: str | None) -> int | None:
    """A click callback for 3GB or 512MiB."""
    if text is None:
        return None
    from dask.utils import parse_bytes

    try:
        return parse_bytes(text)
    except (ValueError, OverflowError):
        raise click.BadParameter("give a size such as 3GB.") from None


def duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"


def size(count: float) -> str:
    for unit, length in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= length:
            return f"{count / length:.1f} {unit}"
    return f"{count:.0f} B"
