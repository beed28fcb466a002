"""Results that are stored with the games that they came from, under `openings` in the home."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from annchess.support.errors import InputError
from annchess.support.folders import home_folder
from annchess.support.records import JsonFormat, locked

Record = TypeVar("Record")


@dataclass(frozen=True)
class Shelf(Generic[Record]):
    """One kind of result. Each has an id, and at least the files `ID.json` and `ID.pgn.zst`."""

    name: str
    """Of its folder."""
    format: JsonFormat
    parse: Callable[[dict[str, Any]], Record]

    @property
    def folder(self) -> Path:
        return home_folder("openings") / self.name

    def path(self, id: str, ending: str = ".json") -> Path:
        """Return one of the files of a result. Raises InputError if none could have this id."""
        if not re.fullmatch(r"[0-9a-f]{16}", id):
            raise InputError(f"{id!r} is not the name of {self.format.description}.")
        return self.folder / f"{id}{ending}"

    def games_path(self, id: str) -> Path:
        """Return the file of a result's games."""
        return self.path(id, ".pgn.zst")

    def find(self, id: str) -> Record | None:
        """Return the result with this id, or None. Raises InputError if its file cannot be understood."""
        try:
            return self.format.read(self.path(id), self.parse)
        except FileNotFoundError:
            return None

    def load(self, id: str) -> Record:
        """Return the result with this id. Raises InputError if it is gone or cannot be understood."""
        record = self.find(id)
        if record is None:
            raise InputError(f"This has been deleted. Make {self.format.description} again.")
        return record

    def write(self, id: str, fields: Mapping[str, Any]) -> None:
        """Store a result. Hold the lock on `folder`. Raises WriteError."""
        self.format.write(self.path(id), fields)

    def listing(self) -> tuple[dict[str, Record], list[str]]:
        """Return the results by their ids, and a sentence for each file that cannot be read."""
        records = {}
        problems = []
        for path in sorted(self.folder.glob("*.json")):
            try:
                records[path.stem] = self.load(path.stem)
            except (InputError, OSError) as error:
                problems.append(str(error))
        return records, problems

    def delete(self, id: str) -> None:
        """Delete all the files of a result."""
        with locked(self.folder):
            for path in self.folder.glob(self.path(id, ".*").name):
                path.unlink(missing_ok=True)
