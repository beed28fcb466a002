"""Sources on this machine: files, folders, globs, standard input, and content in memory."""

import contextlib
import glob
import io
import re
import sys
from pathlib import Path
from typing import IO

from annchess.errors import InputError
from annchess.files import expanded
from annchess.sources.archives import games_among
from annchess.sources.base import GameSource


class Content(GameSource):
    name = "<text>"

    def __init__(self, content: bytes) -> None:
        self._content, self.size = content, len(content)

    def open(self) -> IO[bytes]:
        return io.BytesIO(self._content)


class StandardInput(GameSource):
    name, repeatable = "<stdin>", False

    def open(self) -> contextlib.AbstractContextManager[IO[bytes]]:
        return contextlib.nullcontext(sys.stdin.buffer)


class LocalFile(GameSource):
    def __init__(self, name: str) -> None:
        self.name, self.path = name, Path(name).absolute()
        self.repeatable = self.path.is_file()
        self.size = self.path.stat().st_size if self.repeatable else None

    @property
    def address(self) -> str:
        return (
            str(self.path.resolve())
            if self.repeatable and not self.name.startswith("/dev/std")
            else self.name
        )

    def open(self) -> IO[bytes]:
        return self.path.open("rb")


def local_sources(name: str) -> list[GameSource]:
    """A file, the PGN files below a folder, or the files that match a glob."""
    path = expanded(name)
    if name and path.is_dir():
        below = (file for file in path.rglob("*") if file.is_file())
        shown = (file for file in below if not any(part[0] == "." for part in file.relative_to(path).parts))
        return list(map(LocalFile, games_among(name, list(map(str, shown)))))
    if name and path.exists():
        return [LocalFile(str(path) if name.startswith("~") else name)]
    if matched := name and sorted(glob.glob(str(path), recursive=True)):  # noqa: PTH207
        files = [file for file in matched if not Path(file).is_dir()]
        return list(map(LocalFile, files)) or [one for folder in matched for one in local_sources(folder)]
    missing = "No file matches" if re.search(r"[*?]", name) else "There is no file or folder"
    raise InputError(f"{missing} {name or repr(name)}. Check the path.")
