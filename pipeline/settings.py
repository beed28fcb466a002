"""Settings records whose fields carry their own help and range, so that flags can be made from them."""

import math
import operator
import os
from collections.abc import Iterable
from dataclasses import Field, field, fields
from typing import Any

from annchess.support.errors import UsageError


def setting(
    default: Any, help: str, least: float = -math.inf, most: float = math.inf, *, names_file: bool = False
) -> Any:
    """Return a dataclass field with this default and help, whose numbers lie from `least` to `most`.

    A setting that `names_file` stays out of a run's key. The recipe's `key_inputs` give the file's content
    instead, however its path is spelled.

    The default of a setting that is added to a released recipe must train as before, because a stored run
    that lacks the setting is taken to have had the default.
    """
    return field(default=default, metadata={"help": help, "min": least, "max": most, "file": names_file})


def dependent_setting(usual: Any, help: str, least: float = -math.inf, most: float = math.inf) -> Any:
    """Return a field as `setting` does, whose default depends on other settings and is most often `usual`.

    It is None unless given, until the record or its recipe fills it in.
    """
    return field(default=None, metadata={**setting(usual, help, least, most).metadata, "usual": usual})


def usual_value(entry: Field[Any]) -> Any:
    """Return the value that a setting has when no flag at all is given. Its type is the setting's type."""
    return entry.metadata.get("usual", entry.default)


def fill_dependent_settings(settings: Any, **defaults: Any) -> None:
    """Give each dependent setting that was not given its value in `defaults`, or else its usual one."""
    for entry in fields(settings):
        if entry.default is None and getattr(settings, entry.name) is None:
            object.__setattr__(settings, entry.name, defaults.get(entry.name, usual_value(entry)))


def flag_of(name: str) -> str:
    """Return the flag that gives a setting, such as `--learning-rate` for `learning_rate`."""
    return f"--{name.replace('_', '-')}"


def file_settings(settings: Any) -> dict[str, str]:
    """Return the fields of a settings record that name a file, by name. An unused one is empty."""
    return {entry.name: getattr(settings, entry.name) for entry in fields(settings) if entry.metadata["file"]}


def check_settings(settings: Any) -> None:
    """Give each field of a frozen settings record its default's type, in place.

    Raises UsageError for a value that does not fit that type, or lies outside the field's range.
    """
    for entry in fields(settings):
        flag = flag_of(entry.name)
        given = getattr(settings, entry.name)
        if given is None and entry.default is None:
            continue
        try:
            value = _as_type_of(usual_value(entry), given)
        except (TypeError, ValueError, OverflowError):
            raise UsageError(f"{flag} must be a value like {usual_value(entry)!r}, not {given!r}.") from None
        object.__setattr__(settings, entry.name, value)
        if isinstance(value, str):
            continue
        numbers = value if isinstance(value, tuple) else (value,)
        for number in numbers:
            _check_range(flag, number, entry.metadata["min"], entry.metadata["max"])


def _as_type_of(default: Any, value: Any) -> Any:
    """Return `value` converted to the type of `default`. Raises TypeError if that would change its meaning.

    A run's key is a hash of its settings as JSON, in which 2 and 2.0 would differ.
    """
    if isinstance(default, tuple):
        items = value if isinstance(value, Iterable) else (value,)
        return tuple(map(operator.index, items))
    if isinstance(default, str):
        return os.fspath(value)
    if isinstance(value, str) or type(default)(value) != value:
        raise TypeError
    return type(default)(value)


def _check_range(flag: str, number: float, least: float, most: float) -> None:
    """Raise a UsageError that names `flag` unless `number` is finite and lies from `least` to `most`."""
    if least <= number <= most and abs(number) < math.inf:
        return
    bounds = f"at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
    raise UsageError(f"{flag} must be {bounds}, not {number}.")
