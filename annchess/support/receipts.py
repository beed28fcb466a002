"""Receipts, which tell an output that annchess may replace from a file that somebody would miss.

A mark inside a file would survive the user's edits, and CSV has no room for one. So the home keeps a receipt
for each output: the name of the command and a hash of the content, filed under a hash of the path.
"""

import contextlib
import hashlib
import os
from pathlib import Path

from annchess.support.folders import home_folder
from annchess.support.partial import PartialFile, remove_abandoned

_VERSION = 1


def _receipt_path(output: Path) -> Path:
    """Return the file in the home that holds the receipt for whatever was last written at `output`."""
    place = os.fsencode(os.path.normcase(os.path.realpath(output)))
    return home_folder("receipts") / hashlib.sha256(place).hexdigest()[:32]


def _receipt(output: Path, command: str) -> bytes:
    """Return the receipt that `command` would get for writing what `output` holds now."""
    with output.open("rb") as file:
        content_hash = hashlib.file_digest(file, "sha256").hexdigest()
    return f"annchess-receipt {_VERSION} {command} {content_hash}\n".encode()


def keep_receipt(output: Path, command: str) -> None:
    """Note that `command` has just written `output`. If that fails, the next run merely needs --replace."""
    with contextlib.suppress(OSError):
        path = _receipt_path(output)
        remove_abandoned(path.parent)
        with PartialFile(path) as partial:
            partial.write(_receipt(output, command))
            partial.publish(path)


def has_receipt(output: Path, command: str) -> bool:
    """Return whether `output` is, byte for byte, what `command` last wrote there."""
    try:
        return _receipt_path(output).read_bytes() == _receipt(output, command)
    except OSError:
        return False
