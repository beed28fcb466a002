"""Settings records whose fields carry their own help and range, so that flags can be made from them."""

import math
import operator
import os
from collections.abc import Iterable
from dataclasses import field, fields
from typing import Any

from annchess.errors import UsageError


def setting(default: Any, help: str, least: float = -math.inf, most: float = math.inf) -> Any:
    """A dataclass field whose number, or tuple of numbers, lies from `least` to `most`."""
    return field(default=default, metadata={"help": help, "min": least, "max": most})


def _as_type_of(default: Any, value: Any) -> Any:
    """A run is named after its settings as JSON, in which 2 and 2.0 would differ."""
    if isinstance(default, tuple):
        return tuple(map(operator.index, value if isinstance(value, Iterable) else (value,)))
    if isinstance(default, str):
        return os.fspath(value)
    if isinstance(value, str) or type(default)(value) != value:
        raise TypeError
    return type(default)(value)


def check_settings(settings: Any) -> None:
    """Give each field its default's type, and raise UsageError for one outside its `min` and `max`."""
    for entry in fields(settings):
        flag, value = f"--{entry.name.replace('_', '-')}", getattr(settings, entry.name)
        try:
            value = _as_type_of(entry.default, value)
        except (TypeError, ValueError, OverflowError):
            raise UsageError(f"{flag} must be a value like {entry.default!r}, not {value!r}.") from None
        object.__setattr__(settings, entry.name, value)
        least, most = entry.metadata["min"], entry.metadata["max"]
        for number in value if isinstance(value, tuple) else (value,):
            if isinstance(number, int | float) and not (least <= number <= most and abs(number) < math.inf):
                bounds = f"at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
                raise UsageError(f"{flag} must be {bounds}, not {number}.")
