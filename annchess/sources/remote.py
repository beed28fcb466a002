"""Sources behind a URL."""

import contextlib
import hashlib
from collections.abc import Iterator
from typing import IO, Any

from annchess.credentials import redact
from annchess.errors import InputError
from annchess.sources.archives import games_among
from annchess.sources.base import GameSource, explained

_HASHED_BYTES = 1 << 20


class RemoteFile(GameSource):
    """A file of any fsspec file system."""

    worker_readable = True

    def __init__(self, url: str) -> None:
        self.url, self.name = url, redact(url)
        self.streamed = url.lower().startswith("http")  # web servers need not serve ranges

    @property
    def address(self) -> str:
        return self.name + "?" * ("?" in self.url and "?" not in self.name)

    def locate(self) -> tuple[Any, str]:
        """Its file system, and its path there."""
        import aiohttp  # slow to import, and most inputs are local
        import fsspec

        patience = aiohttp.ClientTimeout(total=None, sock_connect=30, sock_read=120)  # a dump takes hours
        return fsspec.url_to_fs(
            self.url, **({"client_kwargs": {"timeout": patience}} if self.streamed else {})
        )

    @contextlib.contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        system, path = self.locate()
        with system.open(path, "rb", **({"block_size": 0} if self.streamed else {})) as stream:
            if self.streamed:
                stream.seekable = lambda: False
            self.size = size if isinstance(size := getattr(stream, "size", None), int) else None
            yield stream

    def fingerprint(self) -> str | None:
        """It is known by its size, its first megabyte and the version that its server reports."""
        with explained(self.name), self.open() as stream:
            system, path = self.locate()
            keys = ("ETag", "Last-Modified", "LastModified", "mtime", "created")
            version = next(filter(None, map(system.info(path).get, keys)), None)
            if self.size is None and not version:
                return None
            head = b""
            while len(head) < _HASHED_BYTES and (block := stream.read(_HASHED_BYTES - len(head))):
                head += block
        return hashlib.sha256(repr((self.size, version)).encode() + head).hexdigest()[:32]


def remote_sources(url: str) -> list[GameSource]:
    """A file, the PGN files below a folder, or the files that match a glob."""
    system, path = RemoteFile(url).locate()
    if "::" in url or system.isfile(path):
        return [RemoteFile(url)]
    if system.isdir(path):
        return list(map(RemoteFile, games_among(url, list(map(system.unstrip_protocol, system.find(path))))))
    if matched := sorted(file for file in system.glob(path) if system.isfile(file)):
        return [RemoteFile(system.unstrip_protocol(file)) for file in matched]
    raise InputError(f"No file matches {redact(url)}. Check the URL and your access to it.")
