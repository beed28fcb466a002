"""Decides whom the board lets in.

Every run of the server has a new token, which the page keeps in `localStorage` and sends in a header. It is
no cookie, because a browser sends a host's cookies to all its ports, and so to other users' servers.

Two other credentials buy the token, but only for a process of the user who runs the server. Each can fall
into another user's hands, to whom it is then worthless:

- The token of an earlier run, so that open tabs outlast a restart. Whoever takes the port while the server
  is down receives it from those tabs.
- The launch code, with which the server opens a browser. Anyone can read it among the browser's arguments.
"""

import contextlib
import logging
import secrets
from typing import Any, NamedTuple

import psutil

from annchess.support.errors import AnnchessError, DamagedFileError
from annchess.support.folders import home_folder
from annchess.support.records import JsonFormat, locked

log = logging.getLogger(__name__)

_SECRET_BYTES = 16
_SECRET_FILE = JsonFormat("annchess-board-secret", 1, "the board's secret")


class Connection(NamedTuple):
    """The two ends of a TCP connection to the server, each as an IP address and a port."""

    client: tuple[str, int]
    server: tuple[str, int]


def is_from_this_user(connection: Connection) -> bool:
    """Return whether the client's end is a socket of a process that this process's user runs."""
    user = psutil.Process().username()
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):  # It has ended, or hides its sockets.
            if process.username() != user:
                continue
            if any((each.laddr, each.raddr) == connection for each in process.net_connections("tcp")):
                return True
    return False


def _equal(offered: str, secret: str) -> bool:
    """Compare two texts in a time that does not tell where they differ."""
    return secrets.compare_digest(offered.encode(), secret.encode())


def _secret_in(stored: dict[str, Any]) -> str:
    """Return the secret in a stored file's object. Raises ValueError unless it is one of the right size."""
    secret = bytes.fromhex(stored["secret"])
    if len(secret) != _SECRET_BYTES:
        raise ValueError("the secret has the wrong size")
    return secret.hex()


def _home_secret() -> str:
    """Return the hex digits that all tokens of this `ANNCHESS_HOME` start with, and store them if new."""
    new_secret = secrets.token_hex(_SECRET_BYTES)
    try:
        path = home_folder("board") / "secret.json"
        with locked(path.parent):
            with contextlib.suppress(FileNotFoundError, DamagedFileError):
                return _SECRET_FILE.read(path, _secret_in)
            _SECRET_FILE.write(path, {"secret": new_secret})
    except (AnnchessError, OSError) as error:  # a read-only home, or none
        log.warning("After a restart, open tabs will need the new address. %s", error)
    return new_secret


class Access:
    """The credentials of one run of the server."""

    def __init__(self) -> None:
        self._home_secret = _home_secret()
        self.token = f"{self._home_secret}-{secrets.token_hex(_SECRET_BYTES)}"
        """Lets anyone in. Its first part is the same in every run with this `ANNCHESS_HOME`."""
        self.launch_code = secrets.token_hex(_SECRET_BYTES)
        """Lets in one request of this user's."""
        self._launched = False

    def is_token(self, offered: str) -> bool:
        """Return whether a request's credential is this run's token."""
        return _equal(offered, self.token)

    def redeem(self, offered: str, connection: Connection) -> bool:
        """Return whether this user offers an earlier run's token or the launch code, which that uses up.

        For one of those two it reads the system's tables of sockets, so call it on a thread.
        """
        if not self._launched and _equal(offered, self.launch_code) and is_from_this_user(connection):
            self._launched = True
            return True
        home_part = offered.partition("-")[0]
        return _equal(home_part, self._home_secret) and is_from_this_user(connection)
