"""The saved people as the board knows them: by the names that their user typed."""

import itertools
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from annchess.interface.web.positions import Json, sendable
from annchess.models.file import Model
from annchess.models.identity import PersonId
from annchess.models.library import person_path, saved_imitation, saved_path
from annchess.players.ratings import SCALE_NAMES
from annchess.support.errors import InputError, UsageError
from annchess.support.folders import people_folder
from annchess.support.records import JsonFormat, locked

_NAMES_FILE = JsonFormat("annchess-names", 1, "a list of partners' names")
"""It holds the spellings, since a model's own file name has no capitals or punctuation."""
_SUGGESTED_LETTERS = 40
"""Of a person's name, which leaves room for the site in the name of a file."""


def _names_path() -> Path:
    return people_folder() / "names.json"


def normalised(name: str) -> str:
    """Return a typed name as valid Unicode with single spaces, and with accents joined to their letters.

    macOS and some keyboards send an accent as a character of its own, which a file's name would drop.
    """
    valid = name.encode(errors="replace").decode()
    return " ".join(unicodedata.normalize("NFC", valid).split())


def _names_in(stored: Json) -> dict[str, str]:
    return {stem: str(name) for stem, name in sendable(stored["names"]).items()}


def typed_names() -> dict[str, str]:
    """Return the partners' names as they were typed, by the stem of each one's file."""
    try:
        return _NAMES_FILE.read(_names_path(), _names_in)
    except (OSError, InputError):  # They are only spellings.
        return {}


def name_of(stem: str, names: dict[str, str]) -> str:
    """Return a partner's name as it is in `typed_names()`, or else one made from its file's stem."""
    return names.get(stem) or stem.replace("-", " ").title()


def taken_by(name: str) -> str | None:
    """Return the name of the partner whose file a new partner called `name` would replace, if any."""
    path = person_path(name)
    return name_of(path.stem, typed_names()) if path.exists() else None


def require_free(name: str) -> None:
    """Raise UsageError if a new partner with this name would replace another."""
    taken = taken_by(name)
    if taken is not None:
        raise UsageError(f"You already have a partner called {taken}. Choose another name.")


def _possible_names(person: PersonId) -> Iterator[str]:
    """Yield ever longer names for a person's partner: `alex`, `alex (Lichess)`, `alex (Lichess 2)`..."""
    name = person.name[:_SUGGESTED_LETTERS]
    site = SCALE_NAMES[person.site]
    yield name
    yield f"{name} ({site})"
    for number in itertools.count(2):
        yield f"{name} ({site} {number})"


def _is_free(name: str) -> bool:
    """Return whether `name` can name a partner, and names none yet."""
    try:
        return taken_by(name) is None
    except UsageError:
        return False


def suggested_name(identities: Sequence[PersonId]) -> str:
    """Return the name of the partner of the person with these identities, or else a name that is free."""
    stem = saved_imitation(identities)
    if stem is not None:
        return name_of(stem, typed_names())
    return next(name for name in _possible_names(identities[0]) if _is_free(name))


def _remember(name: str) -> None:
    """Note how a saved partner's name is spelled, and forget the names of those gone. Hold the lock."""
    names = typed_names() | {person_path(name).stem: name}
    kept = {stem: spelled for stem, spelled in names.items() if saved_path(stem).exists()}
    _NAMES_FILE.write(_names_path(), {"names": kept})


def save(model: Model, name: str, replace: bool) -> None:
    """Save a partner as `name`. If that has been taken meanwhile, `replace` it or raise UsageError."""
    with locked(people_folder()):
        if not replace:
            require_free(name)
        model.save(person_path(name))
        _remember(name)


def rename(stem: str, name: str) -> None:
    """Give the partner whose file has this stem a new name. Raises UsageError if another has that name."""
    old = saved_path(stem)
    new = person_path(name)
    with locked(people_folder()):
        is_same_file = new.exists() and new.samefile(old)
        if not is_same_file:
            require_free(name)
        old.rename(new)
        _remember(name)
