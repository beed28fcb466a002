"""Where annchess keeps files between runs, in folders that only their owner can open.

Windows has no such permission bits. There, a user's profile and all in it are private already.
"""

import atexit
import contextlib
import functools
import logging
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Collection
from pathlib import Path

import platformdirs

log = logging.getLogger(__name__)

PACKAGE_DATA = Path(__file__).parents[1] / "data"

PRIVATE_FILE = 0o600
PRIVATE_FOLDER = 0o700
_OTHERS_ACCESS = stat.S_IRWXG | stat.S_IRWXO
_OTHERS_WRITE = stat.S_IWGRP | stat.S_IWOTH

HOME_PARTS = (
    "people",
    "accounts",
    "dropped",
    "games",
    "puzzles",
    "reports",
    "board",
    "openings",
    "receipts",
    "grades",
    "pupils",
)
"""The subfolders that annchess makes in its home."""
_CACHE_PARTS = ("numba", "matches", "compiling.lock")

_temporary_caches: list[str] = []


def _named_home() -> Path:
    """Return where the home is, without touching the disk. Raises FileNotFoundError if there can be none."""
    try:
        name = os.environ.get("ANNCHESS_HOME") or platformdirs.user_data_dir("annchess", False)
        return Path(name).expanduser()
    except RuntimeError:
        name = os.environ.get("ANNCHESS_HOME") or "~"
        raise FileNotFoundError(
            f"There is no home folder for {name}. Set ANNCHESS_HOME to a folder of your own."
        ) from None


def home_folder(part: str | None = None) -> Path:
    """Return the folder of the user's own data, ANNCHESS_HOME, or its subfolder `part`.

    The home is created and made private if that is possible. A subfolder appears when it is first written to.
    """
    assert part is None or part in HOME_PARTS, f"add {part!r} to HOME_PARTS"
    home = _named_home()
    with contextlib.suppress(OSError):  # a home that cannot be changed may still be read
        home.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        _make_private(home, HOME_PARTS)
    return home / part if part else home


def people_folder() -> Path:
    """Return the folder of the models that `imitate` saves by name."""
    return home_folder("people")


def is_in_home(path: Path) -> bool:
    """Return whether `path` is one of the home's subfolders or lies in one, and so has to be private."""
    try:
        home = _named_home()
    except FileNotFoundError:
        return False
    real_path = Path(os.path.realpath(path))
    return any(real_path.is_relative_to(os.path.realpath(home / part)) for part in HOME_PARTS)


def make_folder(folder: Path) -> None:
    """Create a folder and its missing parents. Those in the home are private."""
    if folder.is_dir():
        return
    if not is_in_home(folder):
        folder.mkdir(parents=True, exist_ok=True)
        return
    home_folder()
    make_folder(folder.parent)
    folder.mkdir(PRIVATE_FOLDER, exist_ok=True)


def _is_open_to_others(path: Path) -> bool:
    """Return whether `path` exists, belongs to this user, and gives other users any access."""
    if sys.platform == "win32" or not path.exists():
        return False
    status = path.stat()
    return status.st_uid == os.geteuid() and bool(status.st_mode & _OTHERS_ACCESS)


def _shut_out_others(path: Path) -> None:
    """Take all access to one of this user's files or folders away from other users."""
    if _is_open_to_others(path):
        path.chmod(stat.S_IMODE(path.stat().st_mode) & ~_OTHERS_ACCESS)


def _is_dedicated(folder: Path, parts: Collection[str]) -> bool:
    """Return whether `folder` holds nothing but `parts`, and is neither a user's home nor like /tmp."""
    if folder.stat().st_mode & stat.S_ISVTX:
        return False
    if os.path.realpath(folder) == os.path.realpath(os.path.expanduser("~")):  # noqa: PTH111
        return False
    return all(entry.name in parts or entry.name == ".DS_Store" for entry in folder.iterdir())


def _make_private(folder: Path, parts: Collection[str]) -> None:
    """Shut other users out of `folder` and all in it, or only out of its `parts` if it has other uses."""
    open_places = [
        place for place in (*(folder / part for part in parts), folder) if _is_open_to_others(place)
    ]
    if not open_places:
        return
    if _is_dedicated(folder, parts):
        inside = [path for path in folder.rglob("*") if not path.is_symlink()]
        open_places = [*inside, *open_places]
    elif folder in open_places:
        open_places.remove(folder)
    for place in open_places:
        with contextlib.suppress(OSError):  # it has just been deleted, or the disk has no permissions
            _shut_out_others(place)


def cache_folder() -> Path:
    """Return the folder of compiled code and unfinished matches, ANNCHESS_CACHE. It is safe to delete."""
    return _usable_cache(os.environ.get("ANNCHESS_CACHE"))


@functools.cache
def _usable_cache(chosen: str | None) -> Path:
    """Return a cache in the `chosen` or the usual place, or a temporary one if that place will not do."""
    try:
        return _safe_cache(Path(chosen or platformdirs.user_cache_dir("annchess", False)).expanduser())
    except (OSError, RuntimeError) as error:  # a read-only home, or none
        log.warning(
            "There is no cache (%s), so every start compiles again. "
            "Set ANNCHESS_CACHE to a writable folder of your own.",
            error,
        )
    temporary = tempfile.mkdtemp(prefix="annchess-")
    os.environ["ANNCHESS_CACHE"] = temporary  # for workers to inherit
    _temporary_caches.append(temporary)
    return Path(temporary)


def _safe_cache(folder: Path) -> Path:
    """Prepare and return a writable folder, at or in `folder`, in which no other user can plant code.

    Raises OSError if there can be none.
    """
    folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
    if sys.platform != "win32":
        if folder.stat().st_mode & stat.S_ISVTX:  # as in /tmp, where nobody can rename another's folder
            folder = folder / f"annchess-{os.geteuid()}"
            folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
            if folder.is_symlink():
                raise PermissionError(f"{folder} is a link")
        if not folder.stat().st_mode & stat.S_IWOTH:  # or else closing it might come too late
            _make_private(folder, _CACHE_PARTS)
        status = folder.stat()
        if status.st_uid != os.geteuid() or status.st_mode & _OTHERS_WRITE:
            raise PermissionError(f"other users can write to {folder}")
    tempfile.TemporaryFile(dir=folder).close()
    return folder


@atexit.register
def remove_private_caches() -> None:
    """Delete the temporary caches. A process that leaves by `os._exit` must call this itself."""
    for folder in _temporary_caches:
        shutil.rmtree(folder, ignore_errors=True)
