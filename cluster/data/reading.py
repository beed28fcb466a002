"""Reading PGN on the workers. The client streams each file once and cuts it; the workers parse the pieces."""

import contextlib
import functools
import uuid
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from annchess.cluster.runtime.progress import Progress
from annchess.cluster.runtime.tasks import Cluster
from annchess.errors import InputError, StoreError
from annchess.pgn import Selection, split_games
from annchess.pipeline.data.chunks import ChunkRef, key_of, names_of, parse_chunk, send
from annchess.pipeline.data.dataset import Input
from annchess.pipeline.store.store import Store
from annchess.sources.inputs import name_of

File = str | bytes


@dataclass(frozen=True)
class ParsedChunk:
    file: int
    """An index into the files that were given."""
    key: str
    games: int


def local_size(file: File) -> int | None:
    if isinstance(file, bytes):
        return len(file)
    return Path(file).stat().st_size if file != "-" and "://" not in file and Path(file).is_file() else None


def input_name(file: File) -> str:
    """How a store knows a file, from whichever folder it is named."""
    is_path = isinstance(file, str) and local_size(file) is not None and not file.startswith("/dev/std")
    if is_path:
        return str(Path(str(file)).resolve())
    has_query = isinstance(file, str) and "?" in file and "?" not in name_of(file)
    return name_of(file) + "?" * has_query


@contextlib.contextmanager
def _incoming(store: Store) -> Iterator[str]:
    """A folder for the pieces in flight."""
    folder = f"incoming/{uuid.uuid4().hex}"
    try:
        yield folder
    finally:
        with contextlib.suppress(StoreError):
            Store(store.url, patience=0).delete(folder)


def read_files(
    cluster: Cluster, store: Store, files: Sequence[File], selection: Selection
) -> Generator[ParsedChunk, None, None]:
    """The files' pieces in order, each once it is parsed and stored. Only a few are read ahead."""
    if not files:
        return
    sizes = [local_size(file) or 0 for file in files]
    shares = [100 * size / sum(sizes) if all(sizes) else 100 / len(files) for size in sizes]
    waiting: deque[tuple[int, ChunkRef, float]] = deque()
    finished: dict[int, int] = {}

    def refs(folder: str) -> Iterator[ChunkRef]:
        for number, file in enumerate(files):
            done = 0.0
            for piece in split_games(file):
                member = piece.file.removeprefix(name_of(file))
                ref = send(store, folder, piece, member, key_of(piece, member, selection))
                waiting.append((number, ref, shares[number] * ((piece.progress or 0) - done)))
                done = piece.progress or 0
                yield ref

    measurable = "-" not in files
    progress = Progress("Reading games", 100 if measurable else None, "%" if measurable else "games")
    with _incoming(store) as folder, progress:
        task = functools.partial(parse_chunk, store, selection)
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


def read_again(cluster: Cluster, store: Store, one: Input, key: str, selection: Selection) -> None:
    """Mend a damaged piece, and any of the input's that are missing, from the original file."""
    index = names_of(key)[1]
    store.delete(index)
    if one.is_named:
        with (
            contextlib.suppress(InputError),
            contextlib.closing(read_files(cluster, store, [one.name], selection)) as pieces,
        ):
            for piece in pieces:
                if piece.key == one.pieces[-1]:
                    break
    if not store.has(index):
        raise StoreError(
            f"The games from {one.name} are damaged in {store}, and that file is gone or has changed. "
            "Run `annchess preprocess --replace` with all the files that the store should hold."
        )
