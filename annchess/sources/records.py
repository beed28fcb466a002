"""Files with one record a line, from any source and in any compression that games can come in."""

import itertools
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from annchess.errors import InputError, UsageError
from annchess.text import decode_text, wide_encoding

log = logging.getLogger(__name__)

Record = TypeVar("Record")
FilePath = str | os.PathLike[str]
Lines = Iterable[tuple[int, str]]
_LONGEST_LINE = 1 << 20
_EXAMPLES = 5


def _lines_in(chunks: Iterator[bytes]) -> Iterator[str]:
    ready = next(chunks, b"")
    if wide_encoding(ready):
        ready += b"".join(chunks)
    for chunk in chunks:
        lines, found, rest = (ready + chunk).rpartition(b"\n" if b"\n" in chunk else b"\r")
        if found:
            yield from decode_text(lines.removesuffix(b"\r")).split("\n")
        ready = rest[:_LONGEST_LINE]
    yield from decode_text(ready).split("\n")


def numbered_lines(path: FilePath) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    # Imported here, so that reading a FEN or a move does not load the PGN reader.
    from annchess.sources.archives import DAMAGE, documents
    from annchess.sources.inputs import explained, find_files, name_of, opened

    for file in find_files(path):
        with explained(file), opened(file) as (stream, _):
            for document in documents(name_of(file), stream):
                try:
                    yield from (pair for pair in enumerate(_lines_in(document.chunks), 1) if pair[1].strip())
                except DAMAGE as error:
                    raise InputError(f"{document.name} is cut off or corrupt. Fetch it again.") from error


def usable_records(
    path: FilePath,
    lines: Lines,
    parse: Callable[[int, str], Record | None],
    noun: str,
    needs: str,
    limit: int | None,
) -> list[Record]:
    """The first `limit` records. Warns of lines that `parse` refuses; raises InputError if none is left."""
    from annchess.sources.inputs import name_of

    name, examples, refused = name_of(os.fspath(path)), [], 0

    def parsed() -> Iterator[Record]:
        nonlocal refused
        for number, line in lines:
            try:
                if (record := parse(number, line)) is not None:
                    yield record
            except UsageError as error:
                refused += 1
                if refused <= _EXAMPLES:
                    examples.append(f"\n  {name}:{number}: {error}")

    records = list(itertools.islice(parsed(), limit))
    summary = f"Left out {refused:,} {'line' if refused == 1 else 'lines'}:{''.join(examples)}"
    if not records:
        raise InputError(f"{name} holds no usable {noun}. {summary if refused else needs}")
    if refused:
        log.warning("%s", summary)
    return records
