"""Finding and opening what the user named: files, folders, globs, standard input and URLs."""

import contextlib
import glob
import hashlib
import io
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from annchess.credentials import redact
from annchess.errors import AnnchessError, InputError, UsageError
from annchess.files import expanded
from annchess.sources.archives import is_games_name, refuse_database

Input = str | os.PathLike[str] | bytes
"""A file, folder, glob or URL; `-` for standard input; or, as bytes, the content of a file."""
Sources = Input | Sequence[Input]

STANDARD_INPUT = "-"
_URL = re.compile(r"[a-z][\w+.-]+(://|::)", re.IGNORECASE)
_WEB = re.compile(r"https?://", re.IGNORECASE)


def name_of(file: str | bytes) -> str:
    """How messages name a file. A URL's password and signature stay out of them."""
    if isinstance(file, bytes):
        return "<text>"
    return "<stdin>" if file == STANDARD_INPUT else redact(file)


@contextlib.contextmanager
def explained(file: str | bytes) -> Iterator[None]:
    """Turn a failure to read a file into an InputError. Each kind of URL has exceptions of its own."""
    try:
        yield
    except (AnnchessError, MemoryError):
        raise
    except Exception as error:
        remote = isinstance(file, str) and _URL.match(file)
        if not (remote or isinstance(error, OSError)):
            raise
        cause = error.__cause__ if remote and error.__cause__ else error
        reason = getattr(cause, "strerror", None) or getattr(cause, "message", None) or str(cause)
        if isinstance(cause, FileNotFoundError):
            reason = "it does not exist"
        remedy = "Check the URL and your access to it" if remote else "Check the path and its permissions"
        raise InputError(f"Cannot read {name_of(file)}: {redact(reason)}. {remedy}.") from error


def _filesystem(url: str) -> tuple[Any, str]:
    import fsspec  # slow to import, and most inputs are local

    if not _WEB.match(url):
        return fsspec.url_to_fs(url)
    import aiohttp

    patience = aiohttp.ClientTimeout(total=None, sock_connect=30, sock_read=120)  # a dump takes hours
    return fsspec.url_to_fs(url, client_kwargs={"timeout": patience})


def _games_among(folder: str, files: Sequence[str]) -> list[str]:
    if found := sorted(file for file in files if is_games_name(file.replace(os.sep, "/"))):
        return found
    for file in sorted(files):
        refuse_database(file)
    raise InputError(f"{name_of(folder)} holds no .pgn, .zst, .gz, .bz2, .xz or .zip files. Name the files.")


def _local_files(source: str) -> list[str]:
    path = expanded(source)
    if source and path.is_dir():
        below = (file for file in path.rglob("*") if file.is_file())
        shown = (file for file in below if not any(part[0] == "." for part in file.relative_to(path).parts))
        return _games_among(source, list(map(str, shown)))
    if source and path.exists():
        return [str(path) if source.startswith("~") else source]
    if matched := source and sorted(glob.glob(str(path), recursive=True)):  # noqa: PTH207
        files = [file for file in matched if not Path(file).is_dir()]
        return files or [file for folder in matched for file in _local_files(folder)]
    missing = "No file matches" if re.search(r"[*?]", source) else "There is no file or folder"
    raise InputError(f"{missing} {source or repr(source)}. Check the path.")


def _remote_files(url: str) -> list[str]:
    if _WEB.match(url) or "::" in url:
        return [url]
    system, path = _filesystem(url)
    if system.isfile(path):
        return [url]
    if system.isdir(path):
        return _games_among(url, [system.unstrip_protocol(file) for file in system.find(path)])
    if matched := sorted(file for file in system.glob(path) if system.isfile(file)):
        return [system.unstrip_protocol(file) for file in matched]
    raise InputError(f"No file matches {name_of(url)}. Check the URL and your access to it.")


def _listed(sources: Sources) -> Sequence[Input]:
    return [sources] if isinstance(sources, str | bytes | os.PathLike) else sources


def find_files(sources: Sources) -> list[Any]:
    """The files that the sources stand for, in order and once each. Content given as bytes stays bytes."""
    files: dict[object, str | bytes] = {}
    if not _listed(sources):
        raise UsageError("Name at least one PGN file, folder or URL, or - for standard input.")
    for place, source in enumerate(_listed(sources)):
        if isinstance(source, bytes) or source == STANDARD_INPUT:
            files[place if isinstance(source, bytes) else source] = source
            continue
        name = os.fspath(source)
        remote = _URL.match(name)
        with explained(name):
            for file in _remote_files(name) if remote else _local_files(name):
                refuse_database(name_of(file))
                files.setdefault(file if remote else Path(file).resolve(), file)
    return list(files.values())


@contextlib.contextmanager
def opened(file: str | bytes) -> Iterator[tuple[IO[bytes], int | None]]:
    """One of `find_files`' files, and its size if that is known."""
    if isinstance(file, bytes):
        yield io.BytesIO(file), len(file)
    elif file == STANDARD_INPUT:
        yield sys.stdin.buffer, None
    elif _URL.match(file):
        system, path = _filesystem(file)
        # Web servers need not serve ranges, so their files are streamed.
        options = {"block_size": 0} if _WEB.match(file) else {}
        with system.open(path, "rb", **options) as stream:
            size = getattr(stream, "size", None)
            yield (_Pipe(stream) if options else stream), size if isinstance(size, int) else None
    else:
        with Path(file).open("rb") as stream:
            yield stream, Path(file).stat().st_size if Path(file).is_file() else None


class _Pipe(io.BytesIO):
    """A download, which claims to be seekable and is not."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def read(self, size: int | None = -1) -> bytes:
        return self._stream.read(-1 if size is None else size)

    def tell(self) -> int:
        return self._stream.tell()

    def seekable(self) -> bool:
        return False


def fingerprint(file: str | bytes) -> str | None:
    """An identity for a file's content, whatever its name. None if it can be read only once.

    A local file is hashed whole, which costs little beside reading its games. A remote one is known by its
    size, its first megabyte and the version that its server reports.
    """
    remote = isinstance(file, str) and _URL.match(file)
    if isinstance(file, str) and not remote and (file == STANDARD_INPUT or not Path(file).is_file()):
        return None
    digest = hashlib.sha256()
    with explained(file), opened(file) as (stream, size):
        if isinstance(file, str) and remote:
            system, path = _filesystem(file)
            details = system.info(path)
            versions = [
                details.get(key) for key in ("ETag", "Last-Modified", "LastModified", "mtime", "created")
            ]
            if size is None and not any(versions):
                return None
            digest.update(repr((size, next(filter(None, versions), None))).encode())
        left = 1 << 20 if remote else sys.maxsize
        while left and (chunk := stream.read(min(left, 1 << 20))):
            digest.update(chunk)
            left -= len(chunk)
    return digest.hexdigest()[:32]
