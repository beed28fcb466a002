"""Reading PGN on the workers. The client streams each file once and cuts it; the workers parse the chunks."""

import contextlib
import functools
import uuid
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

from annchess.cluster.runtime.progress import Progress
from annchess.cluster.runtime.tasks import Cluster
from annchess.errors import InputError, StoreError
from annchess.pgn import split
from annchess.pipeline.data.chunks import ChunkRef, key_of, names_of, parse_chunk, selection_of, send
from annchess.pipeline.data.dataset import Dataset, Input
from annchess.pipeline.store.store import Store
from annchess.sources.base import GameSource
from annchess.sources.inputs import find_sources


@dataclass(frozen=True)
class ParsedChunk:
    file: int
    """An index into the files that were given."""
    key: str
    games: int


@contextlib.contextmanager
def _incoming(store: Store) -> Iterator[str]:
    """A folder for the chunks in flight."""
    folder = f"incoming/{uuid.uuid4().hex}"
    try:
        yield folder
    finally:
        with contextlib.suppress(StoreError):
            Store(store.url, patience=0).delete(folder)


def read_files(
    cluster: Cluster, store: Store, files: Sequence[GameSource], dataset: Dataset
) -> Generator[ParsedChunk, None, None]:
    """The files' chunks in order, each once it is parsed and stored. Only a few are read ahead.

    The dataset gives the filters and the format.
    """
    if not files:
        return
    selection, version = selection_of(dataset.selection), dataset.version
    sizes = [file.size or 0 for file in files]
    shares = [100 * size / sum(sizes) if all(sizes) else 100 / len(files) for size in sizes]
    waiting: deque[tuple[int, ChunkRef, float]] = deque()
    finished: dict[int, int] = {}

    def refs(folder: str) -> Iterator[ChunkRef]:
        for number, file in enumerate(files):
            done = 0.0
            for chunk in split(file):
                member = chunk.file.removeprefix(file.name)
                ref = send(store, folder, chunk, member, key_of(chunk, member, selection, version))
                waiting.append((number, ref, shares[number] * ((chunk.progress or 0) - done)))
                done = chunk.progress or 0
                yield ref

    measurable = all(file.repeatable for file in files)
    progress = Progress("Reading games", 100 if measurable else None, "%" if measurable else "games")
    with _incoming(store) as folder, progress:
        task = functools.partial(parse_chunk, store, selection, version=version)
        results = cluster.run(task, refs(folder), "Reading games", progress, weight=lambda _: 0)
        games = 0
        with contextlib.closing(results):
            for ref, count in results:
                finished[id(ref)] = count
                if ref.sent_as:
                    store.delete(ref.sent_as)
                while waiting and id(waiting[0][1]) in finished:
                    number, ref, share = waiting.popleft()
                    count = finished.pop(id(ref))
                    games += count
                    progress.advance(share if measurable else count)
                    progress.note(f"{games:,} games" if measurable else "")
                    yield ParsedChunk(number, ref.key, count)
        progress.advance(100 - progress.done if measurable else 0)


def read_again(cluster: Cluster, store: Store, one: Input, key: str, dataset: Dataset) -> None:
    """Repair a damaged chunk, and any of the input's that are missing, from the original file."""
    index = names_of(key)[1]
    store.delete(index)
    if one.is_named:
        with (
            contextlib.suppress(InputError),
            contextlib.closing(read_files(cluster, store, find_sources(one.name), dataset)) as chunks,
        ):
            for chunk in chunks:
                if chunk.key == one.pieces[-1]:
                    break
    if not store.has(index):
        raise StoreError(
            f"The games from {one.name} are damaged in {store}, and that file is gone or has changed. "
            "Run `annchess preprocess --replace` with all the files that the store should hold."
        )
