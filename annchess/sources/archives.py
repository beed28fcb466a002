"""Opening compressed files by their content, as streams."""

import bz2
import contextlib
import gzip
import io
import lzma
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple

import zstandard

from annchess.errors import InputError

CHUNK = 1 << 20
DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zstandard.ZstdError, gzip.BadGzipFile, zipfile.BadZipFile)
"""What reading a cut-off or corrupt archive raises."""

_DEEPEST = 4
_ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")  # a frame, or a skippable one
_OPENERS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9][1\x17]": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
}
_ZIP_MEMBER, _ZIP_INDEX, _ZIP_END, _ZIP_SIZES = b"PK\3\4", b"PK\1\2", b"PK\5\6", b"PK\7\x08"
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
    chunks: Iterator[bytes]


class _Chunks(io.RawIOBase):
    """Chunks as a file, into which bytes can be put back."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._ready = chunks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def read(self, size: int = CHUNK) -> bytes:
        while not self._ready:
            if (chunk := next(self._chunks, None)) is None:
                return b""
            self._ready = memoryview(chunk)
        taken, self._ready = self._ready[:size], self._ready[size:]
        return bytes(taken)

    def exactly(self, size: int) -> bytes:
        """`size` bytes, or as many as there are."""
        taken = b""
        while len(taken) < size and (more := self.read(size - len(taken))):
            taken += more
        return taken

    def put_back(self, content: bytes) -> None:
        self._ready = memoryview(content + self._ready)


def is_games_name(name: str) -> bool:
    """Whether a file in a folder or an archive is named like PGN, and is not hidden."""
    return bool(_PGN_NAME.fullmatch(name)) and not PurePosixPath(name).name.startswith(".")


def refuse_database(name: str, head: bytes = b"") -> None:
    """Raise InputError, with the way to get PGN out of it, for a format that is known and cannot be read."""
    by_content = (what for magic, what in _BY_CONTENT.items() if head.startswith(magic))
    if what := _BY_SUFFIX.get(PurePosixPath(name).suffix.lower()) or next(by_content, None):
        raise InputError(f"{name} is {what}.")


def _unzstd(stream: _Chunks) -> Iterator[bytes]:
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
            if size >= CHUNK:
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
            while chunk := file.read1(CHUNK):  # `read` would lose what came before any damage
                yield chunk
        except OSError as error:
            if str(error) != "Invalid data stream":  # bz2 has no exception of its own
                raise
            raise zlib.error(str(error)) from error


def _member(stream: _Chunks, deflated: bool, size: int, checksum: int | None) -> Iterator[bytes]:
    inflater, found = zlib.decompressobj(-zlib.MAX_WBITS), 0
    while not inflater.eof if deflated else size:
        if not (content := stream.read(1 << 14 if deflated else min(size, CHUNK))):
            raise EOFError
        size -= len(content)
        chunk = inflater.decompress(content) if deflated else content
        found = zlib.crc32(chunk, found)
        yield chunk
    stream.put_back(inflater.unused_data)
    if checksum is not None and found != checksum:
        raise zipfile.BadZipFile("wrong checksum")


def _unsupported(name: str) -> InputError:
    return InputError(f"{name} is encrypted, or packed in a way that cannot be read here. Unpack it first.")


def _streamed_members(name: str, stream: _Chunks) -> Iterator[Document]:
    """The members of a zip file whose index is cut off, or out of reach at the end of a pipe."""
    while (header := stream.exactly(30))[:4] not in (_ZIP_INDEX, _ZIP_END):
        if len(header) < 30 or not header.startswith(_ZIP_MEMBER):
            raise EOFError
        flags, method, checksum, size, name_size, extra_size = struct.unpack("<6xHH4xII4xHH", header)
        member = stream.exactly(name_size).decode(errors="replace")
        extra, sizes_follow = stream.exactly(extra_size), flags & 8
        if size == 0xFFFFFFFF and extra.startswith(b"\1\0"):
            size = int.from_bytes(extra[12:20], "little")
        unsized = method == zipfile.ZIP_STORED and sizes_follow and not size and not member.endswith("/")
        if flags & 1 or method not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or unsized:
            raise _unsupported(name)
        chunks = _member(stream, method == zipfile.ZIP_DEFLATED, size, None if sizes_follow else checksum)
        yield Document(member, chunks)
        for _ in chunks:
            pass
        if sizes_follow:  # in 12 to 24 bytes
            after = stream.exactly(28)
            starts = [at for at in (12, 16, 20, 24) if after[at : at + 4] in (_ZIP_MEMBER, _ZIP_INDEX)]
            stream.put_back(after[starts[0] :] if starts else b"")


def _indexed_members(name: str, archive: zipfile.ZipFile) -> Iterator[Document]:
    def chunks(member: zipfile.ZipInfo) -> Iterator[bytes]:
        try:
            file = archive.open(member)
        except RuntimeError as error:
            raise _unsupported(name) from error
        except (ValueError, OverflowError, OSError) as error:  # the index points outside the file
            raise zipfile.BadZipFile(error) from error
        yield from _read_all(file)

    for member in archive.infolist():
        yield Document(member.filename, chunks(member))


def _unzip(name: str, stream: _Chunks, file: IO[bytes] | None, depth: int) -> Iterator[Document]:
    members = _streamed_members(name, stream)
    if file is not None and file.seekable():
        place = file.tell()
        with contextlib.suppress(zipfile.BadZipFile, NotImplementedError, ValueError):
            members = _indexed_members(name, zipfile.ZipFile(file))
        file.seek(place)
    others, found = [], False
    for member, chunks in members:
        path = PurePosixPath(member)
        text = path.suffix.lower() in ("", ".txt") and not member.endswith("/") and path.name[:1] != "."
        if is_games_name(member) or text:
            found |= not text
            yield from _documents(f"{name}/{member}", chunks, None, depth + 1)
        elif path.suffix.lower() in _BY_SUFFIX:
            others.append(member)
    if others and not found:
        refuse_database(f"{name}/{others[0]}")


def _failing(error: Exception) -> Iterator[bytes]:
    yield b""
    raise error


def _documents(name: str, chunks: Iterator[bytes], file: IO[bytes] | None, depth: int) -> Iterator[Document]:
    stream = _Chunks(chunks)
    try:
        head = stream.exactly(8)
        stream.put_back(head)
        refuse_database(name, head)
        opener = next((opener for magic, opener in _OPENERS.items() if re.match(magic, head)), None)
        if depth > _DEEPEST:
            raise InputError(f"{name} has archives nested more than {_DEEPEST} deep. Unpack it first.")
        if opener or _ZSTD.match(head):
            yield from _documents(
                name, _read_all(opener(stream)) if opener else _unzstd(stream), None, depth + 1
            )
        elif head.startswith((_ZIP_MEMBER, _ZIP_END)):
            yield from _unzip(name, stream, file, depth)
        else:
            yield Document(name, iter(stream.read, b""))
    except DAMAGE as error:
        yield Document(name, _failing(error))


def documents(name: str, file: IO[bytes]) -> Iterator[Document]:
    """The texts in a file: itself, what it decompresses to, or a zip file's members."""
    return _documents(name, iter(lambda: file.read(CHUNK >> 2), b""), file, 0)
