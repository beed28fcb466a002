"""Files sent from the page, kept under names that the server chooses until it stops."""

import contextlib
import secrets
import tempfile
import threading
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from annchess.analysis.people import count_players
from annchess.errors import InputError
from annchess.interface.web import limits
from annchess.pgn import Report, read_games


@dataclass(frozen=True)
class Upload:
    path: Path
    people: Counter[str]
    """How many of its games each person played."""


def _people_in(content: bytes) -> Counter[str]:
    people, report = Counter[str](), Report()
    for batch in read_games(content):
        report.add(batch)
        if report.games + report.skipped > limits.UPLOAD_GAMES:
            raise InputError(
                f"The board takes up to {limits.UPLOAD_GAMES:,} games a file. Use `annchess imitate`."
            )
        people.update(dict(count_players(batch.games)))
    report.require_games()
    if not people:
        raise InputError("Its games name no players. Export them with their White and Black tags.")
    return people


class Uploads:
    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="annchess-", ignore_cleanup_errors=True)
        self._lock = threading.Lock()
        self._kept: dict[str, Upload] = {}

    def keep(self, content: bytes) -> str:
        """Store a file that holds games, and return its id."""
        id = secrets.token_hex(16)
        upload = Upload(Path(self._folder.name, f"{id}.pgn"), _people_in(content))
        upload.path.write_bytes(content)
        with self._lock:
            self._kept[id] = upload
            if len(self._kept) > limits.UPLOADS_KEPT:
                with contextlib.suppress(OSError):
                    self._kept.pop(next(iter(self._kept))).path.unlink()
        return id

    def find(self, id: str) -> Upload:
        if not (upload := self._kept.get(id)):
            raise InputError("The server no longer has one of these files. Remove them and drop them again.")
        return upload

    def close(self) -> None:
        self._folder.cleanup()
