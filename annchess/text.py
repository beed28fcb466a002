"""Text files as people have them: any byte order mark, encoding and line ends."""

import codecs
import re
import sys
from pathlib import Path

from annchess.errors import InputError
from annchess.files import expanded

SPACES = "\t\v\f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
DASHES = "‐‑‒–—―⁃−֊־᐀᠆⸗⸚⸺⸻⹀〜〰゠︱︲﹘﹣－"
INVISIBLE = "\0\x1a\x7f\xad\u180e\u200b\u200c\u200d\u200e\u200f\u2060\ufe0e\ufe0f\ufeff"
WINDOWS_CHARACTERS = bytes(range(256)).decode("cp1252", "replace")

_PLAIN = str.maketrans(dict.fromkeys(SPACES, " ") | dict.fromkeys(DASHES, "-") | dict.fromkeys(INVISIBLE))
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",  # before UTF-16's, which it starts with
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def wide_encoding(head: bytes) -> str | None:
    """The kind of UTF-16 or UTF-32 that a file starts in, with or without a mark, or None."""
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    even, odd = head[0:256:2], head[1:256:2]
    for high, low, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if high.count(0) > 0.6 * len(high) > 1 and low.count(0) < 0.1 * len(low):
            return encoding
    return None


def decode_text(content: bytes) -> str:
    """A file's text with `\\n` line ends, and without byte order marks, NUL and Ctrl-Z."""
    if encoding := wide_encoding(content):
        text = content.decode(encoding, "replace")
    else:
        try:
            text = content.decode()
        except UnicodeDecodeError:
            text = content.replace(codecs.BOM_UTF8, b"").decode("cp1252", "replace")
    return re.sub("\r\n?", "\n", re.sub("[\0\x1a\ufeff]", "", text))


def read_text(path: str | Path) -> str:
    """The text of a small local file, or of standard input for `-`."""
    try:
        return decode_text(sys.stdin.buffer.read() if path == "-" else expanded(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error


def plain(text: str) -> str:
    """Text with every kind of space as a space, every dash as a hyphen, and nothing invisible."""
    return text.translate(_PLAIN)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
