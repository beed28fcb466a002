"""Chunks of PGN on their way through the store: sent as text, kept as parsed games."""

import dataclasses
import hashlib
import json
import uuid
from dataclasses import dataclass
from typing import Any

import numpy as np
import zstandard

from annchess.games import CLOCK_COLUMNS, Games
from annchess.pgn import Chunk, Problem, Report, Selection, read_chunk
from annchess.pipeline.data.dataset import VERSION
from annchess.pipeline.store.store import Store, digest

_EXAMPLES = 100


@dataclass(frozen=True)
class ChunkRef:
    """A chunk that a worker is to parse."""

    key: str
    sent_as: str | None
    """Where its text waits in the store; None if it has been parsed before."""


@dataclass(frozen=True)
class ChunkIndex:
    """What a parsed chunk holds, without its moves."""

    hashes: np.ndarray
    """int64[n]: of its usable games."""
    skipped: int
    filtered: int
    kinds: dict[str, int]
    """How many problems there were of each kind."""
    problems: tuple[Problem, ...]
    """The first of each kind. `file` holds only what follows the input's name, for a member of a zip."""
    unchecked: dict[str, int] = dataclasses.field(default_factory=dict)
    """As in a `Report`. Stored only if there are any."""

    def add_to(self, report: Report, file: str) -> None:
        before = report.kinds.copy()
        named = [dataclasses.replace(problem, file=file + problem.file) for problem in self.problems]
        report.count(len(self.hashes), self.skipped, self.filtered, 0, named)
        before.update(self.kinds)
        report.kinds = before
        report.unchecked.update(self.unchecked)


def filters_of(selection: Selection) -> dict[str, Any]:
    """The fields that differ from their defaults and have an effect, as JSON."""
    usual = Selection(seed=selection.seed if selection.sample == 1 else 0)
    changed = {name: value for name, value in vars(selection).items() if value != getattr(usual, name)}
    return json.loads(json.dumps(changed))


def selection_of(filters: dict[str, Any]) -> Selection:
    fields: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in filters.items()
    }
    return Selection(**fields)


def key_of(chunk: Chunk, member: str, selection: Selection, version: int = VERSION) -> str:
    """A hash of all that decides the parsed chunk. The file's name and compression are no part of it."""
    text = hashlib.sha256(chunk.text).hexdigest()
    return digest(
        version, text, member, chunk.first_line, chunk.language, chunk.damage, filters_of(selection)
    )


def names_of(key: str) -> tuple[str, str]:
    """A parsed chunk's games, and its index, which is written last."""
    return f"pieces/{key}.bin", f"pieces/{key}.index"


def send(store: Store, folder: str, chunk: Chunk, member: str, key: str) -> ChunkRef:
    """Put a chunk where a worker can fetch it, unless it has been parsed already."""
    if store.intact(names_of(key)[1]):
        return ChunkRef(key, None)
    name = f"{folder}/{uuid.uuid4().hex}"
    details = {
        "file": member,
        "first_line": chunk.first_line,
        "language": chunk.language,
        "damage": chunk.damage,
    }
    text = np.frombuffer(zstandard.compress(chunk.text, 1), np.uint8)
    store.put_arrays(name, {"text": text, "spans": chunk.spans, "details": np.array(json.dumps(details))})
    return ChunkRef(key, name)


def parse_chunk(store: Store, selection: Selection, ref: ChunkRef, version: int = VERSION) -> int:
    """A worker's task. Returns how many usable games the chunk has."""
    games_name, index_name = names_of(ref.key)
    if ref.sent_as is None or store.intact(index_name):
        return len(read_index(store, ref.key).hashes)
    sent = store.get_arrays(ref.sent_as)
    text = zstandard.decompress(sent["text"].tobytes())
    batch = read_chunk(Chunk(text=text, spans=sent["spans"], **json.loads(sent["details"].item())), selection)
    report = Report(_EXAMPLES)
    report.add(batch)
    summary = {
        "skipped": report.skipped,
        "filtered": report.filtered,
        "kinds": report.kinds,
        "problems": [dataclasses.asdict(problem) for problem in report.problems],
        **({"unchecked": report.unchecked} if report.unchecked else {}),
    }
    left_out = CLOCK_COLUMNS if version == 1 else ()
    columns = {name: column for name, column in batch.games.arrays().items() if name not in left_out}
    store.put_arrays(games_name, columns, compress=True)
    index = {"hashes": batch.games.hashes, "summary": np.array(json.dumps(summary).encode())}
    store.put_arrays(index_name, index)
    return len(batch.games)


def read_index(store: Store, key: str) -> ChunkIndex:
    index = store.get_arrays(names_of(key)[1])
    summary = json.loads(index["summary"].item())
    problems = tuple(Problem(**problem) for problem in summary.pop("problems"))
    return ChunkIndex(index["hashes"], problems=problems, **summary)


def read_parsed(store: Store, key: str) -> Games:
    return Games(**store.get_arrays(names_of(key)[0]))
