"""Results that are kept for each game, so that a game is worked on once."""

import contextlib
import logging
from typing import Any

from annchess import __version__
from annchess.support.errors import DamagedFileError, NewerFileError, WriteError
from annchess.support.folders import home_folder
from annchess.support.records import JsonFormat, digest

log = logging.getLogger(__name__)

_FORMAT = JsonFormat("annchess-grades", 1, "a game's grades")


class GameCache:
    """One sort of result, as a JSON value under each key, in the home's `grades` folder.

    `made_by` names all that the results depend on beside their keys, such as the judge and the model. A
    change in that, or a new release, starts a new folder. Anything here can be worked out again, so a file
    that cannot be read counts as missing, and one that cannot be written costs a warning.
    """

    def __init__(self, sort: str, *made_by: Any) -> None:
        self._folder = home_folder("grades") / f"{sort}-{digest(__version__, *made_by)}"
        self._has_warned = False

    def get(self, key: str) -> Any:
        """Return the value that is kept under a key, or None."""
        with contextlib.suppress(OSError, DamagedFileError, NewerFileError):
            return _FORMAT.read(self._folder / f"{key}.json", _checked_value)
        return None

    def put(self, key: str, value: Any) -> None:
        """Keep a value under a key, which must be fit for a file's name."""
        try:
            _FORMAT.write(self._folder / f"{key}.json", {"digest": digest(value), "value": value})
        except WriteError as error:
            if not self._has_warned:
                log.warning("%s These games will have to be graded again next time.", error)
            self._has_warned = True


def _checked_value(stored: dict[str, Any]) -> Any:
    """Return the value in a file's object. Raises ValueError if it is not what was written."""
    if digest(stored["value"]) != stored["digest"]:
        raise ValueError("changed since it was written")
    return stored["value"]
