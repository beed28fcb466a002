"""Listing and searching the saved games, without reading all their files each time.

The summaries are kept in memory, and for the next start in one file beside the games. That file is only a
cache: an entry counts for as long as its game's file has the same inode, time and size.
"""

import calendar
import contextlib
import datetime
import json
import os
import threading
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from annchess.interface.web.failures import reason_of
from annchess.interface.web.positions import Json
from annchess.support.errors import AnnchessError, InputError
from annchess.support.folders import home_folder
from annchess.support.records import JsonFormat

_INDEX_FILE = JsonFormat("annchess-game-index", 1, "an index of saved games")
FILES_A_LISTING = 200
"""The most games that one listing reads. With fewer than this unindexed, the index is not written again."""


_Stamp = tuple[int, int, int]
"""What tells one version of a file from another: its time in nanoseconds, its inode and its size."""


class _Entry(NamedTuple):
    """What is known of one version of a game's file."""

    stamp: _Stamp
    kind: str
    when: float
    """When a game began, or an analysis or a review was last changed, in seconds since 1970."""
    words: str
    """What a search looks in. Each word follows a space."""
    summary: str
    """As JSON, which is parsed only for the few games that are shown."""


@dataclass(frozen=True)
class Listing:
    """The answer to a search."""

    games: list[Json]
    """The summaries of the newest games that fit."""
    found: int
    total: int
    """Of the games that have been read, whether they fit or not."""
    unread: int
    """Older files, which later listings will read."""
    problems: list[str]
    """A sentence for each file that cannot be read."""


def _searchable(text: str) -> str:
    """Return text in lower case and without accents, with results spelled as in PGN."""
    decomposed = unicodedata.normalize("NFKD", text.replace("½", "1/2").replace("–", "-"))
    return "".join(letter for letter in decomposed if not unicodedata.combining(letter)).casefold()


def _spellings(day: datetime.date) -> str:
    """Return a day as PGN, ISO 8601 and the page write it."""
    return f"{day:%Y.%m.%d} {day} {day.day} {calendar.month_name[day.month]} {day.year}"


def _words_of(summary: Json) -> str:
    """Return the searchable text of a game: its names, event, first moves, result and dates."""
    parts = [summary[key] or "" for key in ("white", "black", "event", "opening", "result")]
    if summary["result"] == "1/2-1/2":
        parts.append("draw")
    try:
        parts.append(_spellings(datetime.date.fromisoformat(summary["date"].replace(".", "-"))))
    except ValueError:  # partly or wholly unknown
        parts.append(summary["date"])
    if summary["kind"] in ("analyse", "review"):
        parts.append(_spellings(datetime.date.fromtimestamp(summary["saved"])))
    return " " + _searchable(" ".join(parts))


def _stamps_in(folder: Path) -> dict[str, _Stamp]:
    """Return the stamp of each game's file, by the game's id."""
    stamps = {}
    with contextlib.suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as files:
        for file in files:
            if not file.name.endswith(".json"):
                continue
            try:
                status = file.stat()
            except FileNotFoundError:  # deleted just now
                continue
            stamps[file.name.removesuffix(".json")] = (status.st_mtime_ns, status.st_ino, status.st_size)
    return stamps


def _entry_of(stamp: _Stamp, summary: Json) -> _Entry:
    """Return the entry of a game whose file has this stamp. Its summary gains when it was `saved`."""
    modified_ns = stamp[0]
    summary = summary | {"saved": modified_ns / 10**9}
    is_played = summary["kind"] in ("play", "watch")
    when = summary["began"] if is_played and summary["began"] else summary["saved"]
    return _Entry(stamp, summary["kind"], when, _words_of(summary), json.dumps(summary))


def _columns_of(entries: dict[str, _Entry]) -> Json:
    """Return the index file's object: the games' `ids`, and a list for each field of their entries."""
    columns = {field: [getattr(entry, field) for entry in entries.values()] for field in _Entry._fields}
    return {"ids": list(entries), **columns}


def _entries_in(stored: Json) -> dict[str, _Entry]:
    """Return the entries in the index file's object, by their games' ids."""
    columns = stored | {"stamp": map(tuple, stored["stamp"])}
    rows = zip(*(columns[field] for field in _Entry._fields), strict=True)
    return dict(zip(stored["ids"], map(_Entry._make, rows), strict=True))


class GameIndex:
    """The summaries of the saved games. `summarise` reads one from the file of the game with an id."""

    def __init__(self, summarise: Callable[[str], Json]) -> None:
        self._summarise = summarise
        self._lock = threading.Lock()
        """Held by listings alone, so that no save waits for one."""
        self._entries: dict[str, _Entry] | None = None
        self._written: dict[str, _Entry] = {}
        self._just_saved: set[str] = set()
        self._problems: dict[str, tuple[_Stamp, str]] = {}

    def forget(self, id: str) -> None:
        """Have a game read again. Two quick saves may leave its file with the same stamp."""
        self._just_saved.add(id)

    def _current_entries(self, index_file: Path, stamps: dict[str, _Stamp]) -> dict[str, _Entry]:
        """Return the entries that still fit their files. The first call takes them from the index file."""
        if self._entries is None:
            with contextlib.suppress(OSError, InputError):  # then it is made again
                self._written = _INDEX_FILE.read(index_file, _entries_in)
            self._entries = self._written
        current = {id: entry for id, entry in self._entries.items() if stamps.get(id) == entry.stamp}
        while self._just_saved:
            current.pop(self._just_saved.pop(), None)
        return current

    def _read(self, id: str, stamp: _Stamp, entries: dict[str, _Entry]) -> None:
        """Read a game's file into `entries`, or note why that cannot be done."""
        try:
            summary = self._summarise(id)
        except (InputError, OSError) as error:
            self._problems[id] = (stamp, reason_of(error))
        else:
            entries[id] = _entry_of(stamp, summary)

    def _write_if_stale(self, index_file: Path, entries: dict[str, _Entry]) -> None:
        """Write the index if it lacks many games, or still describes one that was deleted."""
        lacking = sum(self._written.get(id) is not entry for id, entry in entries.items())
        if lacking >= FILES_A_LISTING or not self._written.keys() <= entries.keys():
            with contextlib.suppress(AnnchessError):  # a full disk must not hide the games
                _INDEX_FILE.write(index_file, _columns_of(entries))
            self._written = entries

    def listing(self, kind: str = "", search: str = "", limit: int | None = None) -> Listing:
        """Return the newest games, up to `limit`, of a `kind` if given, and with every word of `search`."""
        folder = home_folder("games")
        index_file = folder / "index"
        with self._lock:
            stamps = _stamps_in(folder)
            entries = self._current_entries(index_file, stamps)
            self._problems = {id: known for id, known in self._problems.items() if stamps.get(id) == known[0]}
            unknown = stamps.keys() - entries.keys() - self._problems.keys()
            for id in sorted(unknown, key=stamps.__getitem__, reverse=True)[:FILES_A_LISTING]:
                self._read(id, stamps[id], entries)
            unread = max(len(unknown) - FILES_A_LISTING, 0)
            self._entries = entries
            if not unread:
                self._write_if_stale(index_file, entries)
            problems = [reason for _, reason in self._problems.values()]

        found = [entry for entry in entries.values() if kind in ("", entry.kind)]
        for word in _searchable(search).split():
            # A number must begin a word, or the result 1-0 would be found in the date 2026-01-05.
            wanted = f" {word}" if word[0].isdigit() else word
            found = [entry for entry in found if wanted in entry.words]
        found.sort(key=lambda entry: entry.when, reverse=True)
        games = [json.loads(entry.summary) for entry in found[:limit]]
        return Listing(games, len(found), len(entries), unread, problems)
