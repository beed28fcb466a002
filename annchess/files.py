"""Local files that users name for writing."""

import os
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from annchess.errors import UsageError

Result = TypeVar("Result")

PARTIAL = ".partial"
"""Ends the name of a file that is still being written."""
_SHARING_TRIES = 40 if sys.platform == "win32" else 0


def expanded(path: str | Path) -> Path:
    """With `~` as the home folder, which Windows shells leave to the program."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's raises for an unknown user)


def writable(path: str | Path) -> Path:
    """Refuse a file that cannot be written before the work, and not after. Permissions do not show locks."""
    path = expanded(path)
    existing = next(place for place in (path, *path.absolute().parents) if os.path.lexists(place))
    try:
        if existing != path:
            tempfile.TemporaryFile(dir=existing).close()
        elif path.is_file() or path.is_dir():  # opening a pipe would end its reader
            path.open("ab").close()
    except OSError as error:
        cause = "it is a folder" if path.is_dir() else error.strerror
        raise UsageError(
            f"Cannot write {path} ({cause}). Choose a file in a folder that you may write to."
        ) from error
    return path


def check_output(
    path: str | Path,
    replace: bool = True,
    is_ours: Callable[[Path], bool] = lambda path: False,
    otherwise: str = "would be lost. Choose another file, or give --replace.",
) -> Path:
    """Refuse an output before the work, and not after. Returns its path, with `~` expanded.

    Without `replace`, a file that has content must pass `is_ours`, or the error is "PATH exists and
    `otherwise`".
    """
    path = writable(path)
    if not replace and path.is_file() and path.stat().st_size and not is_ours(path):
        raise UsageError(f"{path} exists and {otherwise}")
    return path


def same_file(output: Path, source: str | Path) -> bool:
    return output.exists() and os.path.exists(expanded(source)) and output.samefile(expanded(source))  # noqa: PTH110


def despite_readers(action: Callable[[], Result]) -> Result:
    """Windows refuses to replace or delete a file while any program has it open, which is seldom for long."""
    for _ in range(_SHARING_TRIES):
        try:
            return action()
        except PermissionError:
            time.sleep(0.05)
    return action()


def write_whole(path: Path, content: bytes) -> None:
    """A reader sees the old file or the new one, also after a crash."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{uuid.uuid4().hex[:12]}{PARTIAL}")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        despite_readers(lambda: partial.replace(path))
    finally:
        partial.unlink(missing_ok=True)
