"""What the reader needs of a source of games."""

import contextlib
import ftplib
import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import IO

from annchess.support.causes import cause_of
from annchess.support.credentials import redact
from annchess.support.errors import AnnchessError, InputError

_REFUSALS = (FileNotFoundError, PermissionError, ImportError, ftplib.error_perm)
_LASTING = (*_REFUSALS, TypeError, ValueError, LookupError, ArithmeticError, AttributeError, RuntimeError)
"""The failures of a server or a URL that waiting will not repair."""


class OutageError(InputError):
    """A failure of a file's server, which waiting may repair."""


class GameSource(ABC):
    """One file's worth of games, plain or compressed. It must be picklable.

    A new kind needs a `name`, `open` and an entry in `annchess.games.sources.inputs.SCHEMES`.
    """

    name: str
    """How messages name it, without any secret."""
    size: int | None = None
    """In bytes, if known. Opening it may find that out."""
    repeatable = True
    """False for a pipe, which gives its content once."""

    @property
    def address(self) -> str:
        """What tells it from other sources, from whichever folder it is named."""
        return self.name

    @abstractmethod
    def open(self) -> contextlib.AbstractContextManager[IO[bytes]]:
        """Open its bytes. The file needs `read`, `seekable` and, if the size is known, `tell`."""

    def stamp(self) -> str | None:
        """Return a quick sign by which a worker knows that it sees the same content, or else None."""
        return None

    def fingerprint(self) -> str | None:
        """Return a hash of its content, or None for a pipe. Hashing costs little beside parsing."""
        if not self.repeatable:
            return None
        digest = hashlib.sha256()
        with explained(self.name), self.open() as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
        return digest.hexdigest()[:32]


@contextlib.contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn a failure to read a source into an InputError. Each kind of URL has exceptions of its own."""
    try:
        yield
    except (AnnchessError, MemoryError):
        raise
    except Exception as error:
        remote = "://" in name or "::" in name
        if not (remote or isinstance(error, OSError)):
            raise
        cause = error.__cause__ if remote and error.__cause__ else error
        reason = "it does not exist" if isinstance(cause, FileNotFoundError) else cause_of(cause)
        remedy = "Check the URL and your access to it" if remote else "Check the path and its permissions"
        may_pass = remote and "::" not in name and not isinstance(error, _LASTING)
        kind = OutageError if may_pass else InputError

        raise kind(f"Cannot read {redact(name)}: {reason}. {remedy}.") from error
