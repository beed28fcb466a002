"""Opening compressed files by their content, as streams."""

import bz2
import contextlib
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple

import stream_unzip
import zstandard

from annchess.credentials import redact
from annchess.errors import InputError

_BLOCK = 1 << 20
CUT_OFF = (EOFError, stream_unzip.TruncatedDataError)
_ZIP_DAMAGE = (zipfile.BadZipFile, stream_unzip.DataError, stream_unzip.UncompressError)
DAMAGE = (*CUT_OFF, *_ZIP_DAMAGE, zlib.error, lzma.LZMAError, zstandard.ZstdError, gzip.BadGzipFile)
"""What reading a cut-off or corrupt archive raises."""

_DEEPEST = 4
_ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")  # a frame, or a skippable one
_OPENERS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9][1\x17]": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
}
_ZIP = (b"PK\3\4", b"PK\5\6")
_PGN_NAME = re.compile(r".*\.(pgn(\.txt)?|zst|zstd|gz|bz2|xz|zip)", re.IGNORECASE | re.DOTALL)

_CHESSBASE = (
    "a ChessBase database. Export it as PGN: in ChessBase, make a new database with the file type PGN "
    "and copy the games into it"
)
_SCID = "a SCID database. Export it as PGN: open it in SCID and choose Tools > Export All Filter Games > PGN"
_BY_SUFFIX = {
    **dict.fromkeys(
        [".cbh", ".cbv", ".cbz", ".cbg", ".cbf", ".cbone", ".2cbh", ".2cbg", ".2cbz"], _CHESSBASE
    ),
    **dict.fromkeys([f".s{part}{version}" for part in "ign" for version in "345"], _SCID),
}
_BY_CONTENT = {
    b"Scid.s": _SCID,
    b"\0\0\x2c\0\x2e\x01": _CHESSBASE,
    b"\0\0\x24\0\x2e\x01": _CHESSBASE,
    b"7z\xbc\xaf\x27\x1c": "a 7-Zip archive. Unpack it first",
    b"Rar!\x1a\x07": "a RAR archive. Unpack it first",
    b"%PDF-": "a PDF document. Save its games as PGN text",
}


class Document(NamedTuple):
    """One text, to be read to its end before the next is asked for."""

    name: str
    blocks: Iterator[bytes]


class _Stream(io.RawIOBase):
    """Blocks of bytes as a file."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._ready = blocks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def read(self, size: int = _BLOCK) -> bytes:
        while not self._ready:
            if (block := next(self._blocks, None)) is None:
                return b""
            self._ready = memoryview(block)
        taken, self._ready = self._ready[:size], self._ready[size:]
        return bytes(taken)

    def peek(self, size: int) -> bytes:
        """The next `size` bytes, or as many as there are. They stay to be read."""
        while len(self._ready) < size and (block := next(self._blocks, None)) is not None:
            self._ready = memoryview(bytes(self._ready) + block)
        return bytes(self._ready[:size])


def is_games_name(name: str) -> bool:
    """Whether a file in a folder or an archive is named like PGN, and is not hidden."""
    return bool(_PGN_NAME.fullmatch(name)) and not PurePosixPath(name).name.startswith(".")


def refuse_database(name: str, head: bytes = b"") -> None:
    """Raise InputError, with the way to get PGN out of it, for a format that is known and cannot be read."""
    by_content = (what for magic, what in _BY_CONTENT.items() if head.startswith(magic))
    if what := _BY_SUFFIX.get(PurePosixPath(name).suffix.lower()) or next(by_content, None):
        raise InputError(f"{name} is {what}.")


def games_among(folder: str, files: Sequence[str]) -> list[str]:
    """Those of a folder's files that are named like PGN, sorted. Raises InputError if there is none."""
    if found := sorted(file for file in files if is_games_name(file.replace(os.sep, "/"))):
        return found
    for file in sorted(files):
        refuse_database(file)
    raise InputError(f"{redact(folder)} holds no .pgn, .zst, .gz, .bz2, .xz or .zip files. Name the files.")


def _unzstd(stream: _Stream) -> Iterator[bytes]:
    # zstandard's readers end silently on a cut-off frame. This interface does not, but returns all that its
    # input gives at once, so it is fed a kilobyte at a time, which cannot give more than 32 MiB.
    decompressor = zstandard.ZstdDecompressor(max_window_size=1 << 31)
    frame, ready, size = None, [], 0
    try:
        while content := stream.read(1024):
            while content:
                frame = frame or decompressor.decompressobj()
                ready.append(frame.decompress(content))
                size += len(ready[-1])
                content, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
            if size >= _BLOCK:
                whole, ready, size = b"".join(ready), [], 0
                yield whole
        if frame:
            raise EOFError
    except DAMAGE:
        yield b"".join(ready)
        raise
    yield b"".join(ready)


def _read_all(file: Any) -> Iterator[bytes]:
    with file:
        try:
            while block := file.read1(_BLOCK):  # `read` would lose what came before any damage
                yield block
        except OSError as error:
            if str(error) != "Invalid data stream":  # bz2 has no exception of its own
                raise
            raise zlib.error(str(error)) from error


def _unsupported(name: str) -> InputError:
    return InputError(f"{name} is encrypted, or packed in a way that cannot be read here. Unpack it first.")


def _streamed_members(name: str, stream: _Stream) -> Iterator[Document]:
    """The members of a zip file whose index is cut off, or out of reach at the end of a pipe."""
    try:
        for member, _, blocks in stream_unzip.stream_unzip(iter(stream.read, b"")):
            yield Document(member.decode(errors="replace"), blocks)
            for _ in blocks:
                pass
    except (stream_unzip.UnsupportedFeatureError, stream_unzip.PasswordError) as error:
        raise _unsupported(name) from error


def _indexed_members(name: str, archive: zipfile.ZipFile) -> Iterator[Document]:
    def blocks(member: zipfile.ZipInfo) -> Iterator[bytes]:
        try:
            file = archive.open(member)
        except RuntimeError as error:
            raise _unsupported(name) from error
        except (ValueError, OverflowError, OSError) as error:  # the index points outside the file
            raise zipfile.BadZipFile(error) from error
        yield from _read_all(file)

    for member in archive.infolist():
        yield Document(member.filename, blocks(member))


def _unzip(name: str, stream: _Stream, file: IO[bytes] | None, depth: int) -> Iterator[Document]:
    members = _streamed_members(name, stream)
    if file is not None and file.seekable():
        place = file.tell()
        with contextlib.suppress(zipfile.BadZipFile, NotImplementedError, ValueError):
            members = _indexed_members(name, zipfile.ZipFile(file))
        file.seek(place)
    others, found = [], False
    for member, blocks in members:
        path = PurePosixPath(member)
        text = path.suffix.lower() in ("", ".txt") and not member.endswith("/") and path.name[:1] != "."
        if is_games_name(member) or text:
            found |= not text
            yield from _documents(f"{name}/{member}", blocks, None, depth + 1)
        elif path.suffix.lower() in _BY_SUFFIX:
            others.append(member)
    if others and not found:
        refuse_database(f"{name}/{others[0]}")


def _failing(error: Exception) -> Iterator[bytes]:
    yield b""
    raise error


def _documents(name: str, blocks: Iterator[bytes], file: IO[bytes] | None, depth: int) -> Iterator[Document]:
    stream = _Stream(blocks)
    try:
        head = stream.peek(8)
        refuse_database(name, head)
        opener = next((opener for magic, opener in _OPENERS.items() if re.match(magic, head)), None)
        if depth > _DEEPEST:
            raise InputError(f"{name} has archives nested more than {_DEEPEST} deep. Unpack it first.")
        if opener or _ZSTD.match(head):
            yield from _documents(
                name, _read_all(opener(stream)) if opener else _unzstd(stream), None, depth + 1
            )
        elif head.startswith(_ZIP):
            yield from _unzip(name, stream, file, depth)
        else:
            yield Document(name, iter(stream.read, b""))
    except DAMAGE as error:
        yield Document(name, _failing(error))


def documents(name: str, file: IO[bytes]) -> Iterator[Document]:
    """The texts in a file: itself, what it decompresses to, or a zip file's members."""
    return _documents(name, iter(lambda: file.read(_BLOCK >> 2), b""), file, 0)
