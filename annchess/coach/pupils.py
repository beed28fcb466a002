"""The people whom the coach remembers: where their games come from, their history and their last report."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from annchess.coach.person import Person
from annchess.coach.report.history import History
from annchess.coach.report.report import PlayerReport
from annchess.games.pgn import Selection
from annchess.games.sources.accounts import Account
from annchess.games.sources.base import GameSource
from annchess.games.sources.inputs import Input, Sources, find_sources
from annchess.games.sources.local import LocalFile
from annchess.models.identity import stem_of
from annchess.support.credentials import redact
from annchess.support.errors import AnnchessError, InputError, UsageError
from annchess.support.files import expanded, writing_to
from annchess.support.folders import home_folder
from annchess.support.records import JsonFormat, digest

_PUPIL = JsonFormat("annchess-pupil", 1, "what the coach remembers of a person")
_REPORT = JsonFormat("annchess-report", 1, "a person's last report")
_ID = re.compile(r"\w[\w-]*")


@dataclass(frozen=True, kw_only=True)
class Pupil:
    """A person on whom there has been a report."""

    id: str
    name: str
    site: str
    """`lichess`, `chesscom` or `fide`."""
    updated: str
    """When the last report was made, in ISO form and UTC."""
    sources: tuple[str, ...]
    """Accounts, URLs and absolute paths. It is empty if the games came in a way that cannot be repeated."""
    players: tuple[str, ...]
    selection: Selection
    max_games: int | None
    """These four are what the last report was asked."""
    history: History = field(repr=False)


_PUPIL_JSON = TypeAdapter(Pupil)
_REPORT_JSON = TypeAdapter(PlayerReport)


def _folder(pupil_id: str) -> Path:
    """Return the folder of one pupil. Raises InputError for a text that is no pupil's id."""
    if not _ID.fullmatch(pupil_id):
        raise InputError(f"The coach knows nobody as {pupil_id[:60]!r}.")
    return home_folder("pupils") / pupil_id


def id_of(person: Person) -> str:
    """Return the id under which a person is remembered, which may be that of any of their accounts."""
    ids = [identity.key or digest(identity.name) for identity in person.identities]
    return next((known for known in ids if _folder(known).is_dir()), ids[0])


def find_pupil(pupil_id: str) -> Pupil | None:
    """Return the pupil with an id, or None. A file that cannot be read raises an AnnchessError."""
    path = _folder(pupil_id) / "person.json"
    try:
        return _PUPIL.read(path, _PUPIL_JSON.validate_python)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def load_pupil(pupil_id: str) -> Pupil:
    """Return the pupil with an id. Raises InputError if there is none."""
    pupil = find_pupil(pupil_id)
    if pupil is None:
        raise InputError(f"The coach knows nobody as {pupil_id[:60]!r}.")
    return pupil


def list_pupils(problems: list[str] | None = None) -> list[Pupil]:
    """Return all the pupils, the one with the latest report first. `problems` gets why any is left out."""
    pupils = []
    for path in sorted(home_folder("pupils").glob("*/person.json")):
        try:
            pupils.append(load_pupil(path.parent.name))
        except AnnchessError as error:
            if problems is not None:
                problems.append(str(error))
    return sorted(pupils, key=lambda pupil: pupil.updated, reverse=True)


def pupil_called(names: Sequence[str]) -> Pupil:
    """Return the pupil who has one of these ids or names, or with none the one with the latest report.

    Raises UsageError if there is no such pupil, or if their games cannot be fetched again.
    """
    problems: list[str] = []
    pupils = list_pupils(problems)
    wanted = {stem_of(name) for name in names}
    matching = [pupil for pupil in pupils if pupil.id in wanted] or [
        pupil for pupil in pupils if not names or wanted & {*map(stem_of, (pupil.name, *pupil.players))}
    ]
    remedy = "Name a PGN file or an account, such as lichess:NAME."
    if not matching:
        known = f"The coach remembers only {', '.join(pupil.id for pupil in pupils)}."
        raise UsageError(
            " ".join([*problems, known if pupils else "The coach remembers nobody yet.", remedy])
        )
    if names and len(matching) > 1:
        raise UsageError(
            f"That could be {' or '.join(pupil.id for pupil in matching)}. Give one with --player."
        )
    if not matching[0].sources:
        raise UsageError(f"The games of {matching[0].name} cannot be fetched again. {remedy}")
    return matching[0]


def _lasting_name(given: Input) -> str | None:
    """Return a name by which a source can be read again from any folder, or None if it has none.

    A folder or a glob stays one, so that it brings the files that are added later. No secret is kept.
    """
    if isinstance(given, bytes):
        return None
    source = find_sources(given)[0]
    if not source.repeatable:
        return None
    if isinstance(source, Account):
        return source.name
    if isinstance(given, GameSource):
        return source.address if isinstance(source, LocalFile) else None
    name = os.fspath(given)
    if isinstance(source, LocalFile) and not name.lower().startswith("file:"):
        return str(expanded(name).absolute())
    return name if redact(name) == name else None


def lasting_names(sources: Sources) -> tuple[str, ...]:
    """Return names by which the sources can be read again, or none unless all of them can."""
    listed = [sources] if isinstance(sources, str | bytes | os.PathLike | GameSource) else sources
    names = [name for name in map(_lasting_name, listed) if name]
    return tuple(names) if len(names) == len(listed) else ()


def save_pupil(pupil: Pupil, report: PlayerReport) -> None:
    """Store a pupil with their last report. Raises WriteError."""
    _REPORT.write(_folder(pupil.id) / "report.json", _REPORT_JSON.dump_python(report, mode="json"))
    _PUPIL.write(_folder(pupil.id) / "person.json", _PUPIL_JSON.dump_python(pupil, mode="json"))


def last_report(pupil_id: str) -> PlayerReport | None:
    """Return a pupil's last report as it was made, or None. A damaged one raises DamagedFileError."""
    try:
        return _REPORT.read(_folder(pupil_id) / "report.json", _REPORT_JSON.validate_python)
    except OSError:
        return None


def forget_pupil(pupil_id: str) -> None:
    """Delete a pupil's history and last report. Their cards and their downloaded games stay."""
    folder = _folder(pupil_id)
    if folder.is_dir():
        with writing_to(folder):
            shutil.rmtree(folder)
