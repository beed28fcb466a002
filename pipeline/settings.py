"""Settings records whose fields carry their own help and range, so that flags can be made from them."""

import math
from dataclasses import field, fields
from typing import Any

from annchess.errors import UsageError


def setting(default: Any, help: str, least: float = -math.inf, most: float = math.inf) -> Any:
    """A dataclass field whose number, or tuple of numbers, lies from `least` to `most`."""
    return field(default=default, metadata={"help": help, "min": least, "max": most})


def check_ranges(settings: Any) -> None:
    """Raise UsageError for a field outside the `min` and `max` of its metadata."""
    for entry in fields(settings):
        least, most = entry.metadata.get("min", -math.inf), entry.metadata.get("max", math.inf)
        value = getattr(settings, entry.name)
        for number in value if isinstance(value, tuple) else (value,):
            if isinstance(number, int | float) and not (least <= number <= most and abs(number) < math.inf):
                bounds = f"at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
                raise UsageError(f"--{entry.name.replace('_', '-')} must be {bounds}, not {number}.")
