"""Cutting any input into pieces of whole games, which workers can read without the file."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from annchess.kernel.san import ENGLISH, LANGUAGES
from annchess.pgn.alphabet import as_array, normalise
from annchess.pgn.limits import Fault
from annchess.pgn.movetext import read_lines
from annchess.pgn.scan import BY_END_OF_FILE, ENDING, FAULT, LOOKAHEAD, START, STATE, WHERE, scan
from annchess.pgn.tags import Tags
from annchess.sources.archives import DAMAGE, Document, documents
from annchess.sources.inputs import Sources, explained, find_files, name_of, opened

PIECE_BYTES = 4 << 20
_SAMPLE_BYTES = 1 << 20


@dataclass(frozen=True)
class Chunk:
    """Consecutive games of one file, found but not yet parsed."""

    file: str
    text: bytes
    """Tidy text, starting with the last byte of the piece before."""
    spans: np.ndarray
    """int64[n, 6]: where the games are in the text, as `scan` gives it."""
    first_line: int
    """The line in the file of the text's first byte."""
    language: int
    """Of the whole file's piece letters: an index into LANGUAGES."""
    damage: str | None = None
    """Why the file ends early, after this piece."""
    index: int = 0
    """Counts the pieces of each file that was named."""
    progress: float | None = None
    """Roughly the share of that file which is done after this piece, if its size is known."""

    @property
    def games(self) -> int:
        return len(self.spans)


def _scan(text: bytes, size: int, state: np.ndarray) -> tuple[np.ndarray, int]:
    spans = np.empty((size // 128 + 64, 6), np.int64)  # so that a flood of tiny games makes more pieces
    found, stop = scan(as_array(text), 1, 1 + size, state, spans)
    return spans[:found].copy(), stop


def _language_of(text: bytes) -> int:
    """English, unless one other language makes more of the first games legal than any else."""
    spans, stop = _scan(text, _SAMPLE_BYTES, np.zeros(1, STATE))
    starts, refused = Tags(text, spans).starts(spans[:, FAULT] == 0)
    spans[list(refused), FAULT] = Fault.VARIANT
    legal = []
    for language in range(len(LANGUAGES)):
        tried = spans.copy()
        read_lines(as_array(text)[:stop], tried, starts, language, False)
        legal.append(np.count_nonzero(tried[:, FAULT] == 0))
        if legal[ENGLISH] == np.count_nonzero(spans[:, FAULT] == 0):
            break
    return legal.index(max(legal)) if legal.count(max(legal)) == 1 else ENGLISH


def _pieces_of(document: Document, size: int) -> Iterator[tuple[Chunk, float]]:
    """Each piece, with the share of the text read so far that is now in pieces."""
    damage = None

    def sound_chunks() -> Iterator[bytes]:
        nonlocal damage
        try:
            yield from document.chunks
        except DAMAGE as error:
            what = "cut off" if isinstance(error, EOFError) else f"corrupt or cut off ({error})"
            damage = (
                f"the archive is {what}; the games before this line are kept. Fetch it again for the rest"
            )

    chunks, state = normalise(sound_chunks()), np.zeros(1, STATE)
    text, line, done, language, ended = b"\n", 0, 0, None, False
    while True:
        parts, missing = [text], max(size, _SAMPLE_BYTES) + LOOKAHEAD - len(text)
        while missing > 0 and not ended:
            chunk = next(chunks, None)
            ended = chunk is None
            parts.append(chunk or b"")
            missing -= len(parts[-1])
        text = b"".join(parts)
        language = _language_of(text) if language is None else language
        spans, stop = _scan(text, size, state)
        last = ended and stop >= len(text)
        if damage and len(spans) and spans[-1, ENDING] == BY_END_OF_FILE:
            spans[-1, [FAULT, WHERE]] = Fault.CUT_OFF, spans[-1, START]
        if len(spans) or (last and damage):
            piece = Chunk(document.name, text[:stop], spans, line, language, damage if last else None)
            yield piece, (done + stop) / (done + len(text))
        if last:
            return
        line += text.count(b"\n", 0, stop - 1)
        text, done = text[stop - 1 :], done + stop - 1


def split_games(sources: Sources, size: int = PIECE_BYTES) -> Iterator[Chunk]:
    """Pieces of about `size` bytes of text, made as they are asked for.

    The games, their line numbers and their problems are the same for every size.
    """
    for file in find_files(sources):
        with explained(file), opened(file) as (stream, length):
            index, damaged = 0, False
            for document in documents(name_of(file), stream):
                for piece, share in _pieces_of(document, size):
                    if damaged and not piece.games:  # a zip file's member has said so already
                        continue
                    progress = min(share * stream.tell() / length, 1.0) if length else None
                    yield dataclasses.replace(piece, index=index, progress=progress)
                    index, damaged = index + 1, piece.damage is not None
