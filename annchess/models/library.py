"""Finding a model: the shipped one, a person saved by name, a path or an fsspec URL.

Importing this loads no compiled code, so that a UCI engine can list its models at once.
"""

import contextlib
import functools
import io
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from annchess.models.about import CoachConstants
from annchess.models.identity import PersonId, stem_of
from annchess.support.causes import cause_of
from annchess.support.credentials import redact
from annchess.support.errors import ModelError, UsageError
from annchess.support.files import expanded
from annchess.support.folders import PACKAGE_DATA, people_folder

if TYPE_CHECKING:
    from annchess.models.file import Model

SUFFIX = ".annchess"
DEFAULT = "default"
DEFAULT_PATH = PACKAGE_DATA / f"{DEFAULT}{SUFFIX}"
NNUE_PATH = PACKAGE_DATA / f"nnue{SUFFIX}"
COACHING_PATH = PACKAGE_DATA / "coaching.json"
_BLOCK_BYTES = 1 << 25


def people() -> list[str]:
    """Return the names of the models in the user's folder, sorted."""
    try:
        return sorted(path.stem for path in people_folder().glob(f"*{SUFFIX}"))
    except OSError:  # a home that cannot be entered, or none
        return []


def saved_path(name: str) -> Path:
    """Return the file of a saved model, given its name exactly as `people` lists it."""
    return people_folder() / f"{name}{SUFFIX}"


def person_path(name: str) -> Path:
    """Return where to save a model under a name that the user chose: `Tal, Mihail` is `tal-mihail`."""
    stem = stem_of(name)
    if not stem or stem == DEFAULT:
        raise UsageError(f"{name!r} cannot name a model. Choose another, with letters or digits in it.")
    return saved_path(stem)


def _imitations() -> dict[str, tuple[PersonId, ...]]:
    """Return whom each readable saved model imitates, by the model's name, with the newest file first."""
    from annchess.models.file import read_description

    found = []
    for name in people():
        path = saved_path(name)
        with contextlib.suppress(ModelError, OSError):
            found.append((path.stat().st_mtime_ns, name, read_description(path).people))
    found.sort(key=lambda entry: entry[0], reverse=True)
    return {name: imitated for _modified, name, imitated in found}


def saved_imitation(identities: Sequence[PersonId]) -> str | None:
    """Return the name of the newest saved model that imitates a person, or None if there is none.

    `identities` are the person's sites and names, in order of preference.
    """
    imitations = _imitations()
    for person in identities:
        for name, imitated in imitations.items():
            if person in imitated:
                return name
    return None


def imitation_path(identities: Sequence[PersonId]) -> Path:
    """Return where to save an imitation that the user gave no name. `identities` are commonest first.

    It is named by the first one's key, unless a model of the same person already has their bare name. A file
    that holds anybody else, or anything else, is passed over by adding a number.
    """
    person = identities[0]
    imitations = _imitations()
    bare_name = stem_of(person.name)
    if person in imitations.get(bare_name, ()):
        return saved_path(bare_name)
    first_choice = person_path(person.key).stem
    name = first_choice
    number = 1
    while saved_path(name).exists() and person not in imitations.get(name, ()):
        number += 1
        name = f"{first_choice}-{number}"
    return saved_path(name)


def _saved_name(reference: str) -> str | None:
    """Return the name of the saved model that the user means, or None if there is none.

    A file's own name comes first. Then `lichess:alex` is that person's model, and `alex` is the model of the
    one person with that name. If there are several, it raises ModelError.
    """
    saved = people()
    wanted = stem_of(reference)
    if reference in saved:
        return reference
    if not wanted or "/" in reference or "\\" in reference:
        return None
    for name in saved:
        # A file that was copied into the folder can have any name.
        if stem_of(name) == wanted:
            return name

    models_by_person: dict[PersonId, str] = {}
    for name, imitated in _imitations().items():
        for person in imitated:
            if wanted in (person.key, stem_of(person.name)):
                models_by_person.setdefault(person, name)
    names = sorted(set(models_by_person.values()))
    if len(names) > 1:
        raise ModelError(
            f"{reference} could be several people. Give one of these models: {', '.join(names)}."
        )
    return names[0] if names else None


def locate(reference: str | None) -> str:
    """Return the absolute path or the URL that a spec's `model` stands for. None is the shipped model."""
    if not reference or reference == DEFAULT:
        return str(DEFAULT_PATH)
    if "://" in reference:
        return reference
    path = expanded(reference)
    if path.is_file():
        return str(path.resolve())
    name = _saved_name(reference)
    if name is not None:
        return str(saved_path(name))
    known = ", ".join([DEFAULT, *people()])
    raise ModelError(
        f"There is no model {reference}. Give a file made by train, learn or imitate, or one of: {known}."
    )


def load_model(reference: str | Path | None = None) -> "Model":
    """Return the model with a name, path or URL, by default the shipped one.

    Local files are kept in memory until they change, so treat the arrays as read-only.
    """
    location = locate(None if reference is None else str(reference))
    if "://" in location:
        return _fetch(location)
    try:
        status = Path(location).stat()
        return _read(location, status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise ModelError(f"Cannot read the model {location}: {cause_of(error)}.") from error


@functools.lru_cache(maxsize=4)
def _read(path: str, _modified: int, _size: int) -> "Model":
    """Return the model in a local file. Its time and size are arguments so that a change misses the cache."""
    from annchess.models.file import Model

    with Path(path).open("rb") as file:
        model = Model.read(file, path)
    if Path(path).resolve() != DEFAULT_PATH.resolve():
        return model
    # The shipped model's constants lie beside it, so that fitting them again does not change a 12 MB file.
    coaching = CoachConstants.from_json(json.loads(COACHING_PATH.read_bytes()))
    return replace(model, about=replace(model.about, coaching=coaching))


def _proxy_options(url: str) -> dict[str, dict[str, str]]:
    """Return fsspec's options, by protocol, that send a URL's HTTP through the environment's proxy, if any.

    aiohttp's own `trust_env` would also send the `default` password in ~/.netrc to any server.
    """
    from requests import utils

    options = {}
    for link in url.split("::"):
        protocol = link.partition("://")[0]
        if protocol in ("http", "https"):
            proxy = utils.select_proxy(link, utils.get_environ_proxies(link))
            if proxy:
                options[protocol] = {"proxy": utils.prepend_scheme_if_needed(proxy, "http")}
    return options


def _fetch(url: str) -> "Model":
    """Download and return the model at an fsspec URL. One that is too large is refused at once."""
    import fsspec

    from annchess.models.file import Model, require_small

    origin = redact(url)
    content = io.BytesIO()
    try:
        with fsspec.open(url, **_proxy_options(url)) as file:
            require_small(origin, getattr(file, "size", None) or 0)
            while block := file.read(_BLOCK_BYTES):
                content.write(block)
                require_small(origin, content.tell())
    except ModelError:
        raise
    except Exception as error:  # each file system has exceptions of its own
        raise ModelError(f"Cannot read the model {origin}: {cause_of(error)}.") from error
    return Model.read(content, origin)
