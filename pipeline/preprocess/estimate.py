"""The dry run of `preprocess`: doing the real work on a sample, and scaling it up."""

import contextlib
import tempfile
import time
from dataclasses import dataclass

import numpy as np

from annchess.errors import UsageError
from annchess.games import Games
from annchess.pgn import Report, read_chunk, split_games
from annchess.pgn.chunks import PIECE_BYTES
from annchess.pipeline.data.chunks import selection_of
from annchess.pipeline.data.dataset import Split, write_shard
from annchess.pipeline.data.preprocess_settings import PreprocessSettings
from annchess.pipeline.recipes.poster.expand import expand_shard
from annchess.pipeline.store.store import Store
from annchess.sources.inputs import STANDARD_INPUT, Sources, explained, find_files, name_of, opened

_SAMPLE_PIECES = 6
_SAMPLE_GAMES = 2000
_FRUITLESS_PIECES = 100
"""How far to look for a game that passes a narrow filter."""


@dataclass(frozen=True)
class Estimate:
    """For an empty store. Duplicates are not looked for."""

    games: int
    skipped: int
    filtered: int
    positions: int
    patterns: int
    disk_bytes: int
    core_seconds: float
    sampled: float
    """The share of the input that was read."""


def estimate(sources: Sources, settings: PreprocessSettings, games_only: bool = False) -> Estimate:
    """Read the start of some of the files. Nothing is written but a temporary folder."""
    empty = settings.empty_dataset()
    selection = selection_of(empty.selection)
    files = find_files(sources)
    sizes = [_size(file) for file in files]
    report, samples, seconds, bytes_read = Report(), [], 0.0, 0.0
    pieces_each = max(1, _SAMPLE_PIECES // len(files))
    text_read = 0
    for number in _spread(len(files)):
        share = 1.0
        with contextlib.closing(split_games(files[number])) as pieces:  # type: ignore[type-var]
            for piece in pieces:
                if not text_read:
                    read_chunk(piece, selection)  # Loading the compiled code is no cost of the games.
                started = time.process_time()
                batch = read_chunk(piece, selection)
                seconds += time.process_time() - started
                report.add(batch)
                samples.append(batch.games.take(slice(_SAMPLE_GAMES)))
                text_read += len(piece.text)
                if piece.index + 1 >= (pieces_each if report.games else _FRUITLESS_PIECES):
                    share = 1.0 if next(pieces, None) is None else piece.progress or 1.0
                    break
        bytes_read += share * sizes[number]
        if text_read >= (_SAMPLE_PIECES if report.games else _FRUITLESS_PIECES) * PIECE_BYTES:
            break
    sampled = min(1.0, bytes_read / sum(sizes)) if bytes_read else 1.0
    if sampled == 1:
        report.require_games()
    scale = 1 / sampled
    if settings.max_games and report.games:
        scale = min(scale, settings.max_games / report.games)
    patterns = disk = storing = 0.0
    if report.games:
        pool = Games.join(samples)
        games = pool.take(np.linspace(0, len(pool) - 1, min(len(pool), _SAMPLE_GAMES)).astype(int))
        patterns, disk, storing = report.games / len(games) * _costs(games, empty.split, games_only)
    counts = (report.games, report.skipped, report.filtered, report.positions, patterns, disk)
    found, skipped, filtered, positions, patterns, disk = (round(scale * count) for count in counts)
    return Estimate(found, skipped, filtered, positions, patterns, disk, scale * (seconds + storing), sampled)


def _size(file: str | bytes) -> int:
    size = None
    if file != STANDARD_INPUT:
        with explained(file), opened(file) as (_, size):
            pass
    if size is None:
        raise UsageError(f"A dry run needs the size of {name_of(file)}, which is unknown. Name a file.")
    return size


def _spread(count: int) -> list[int]:
    """All the numbers below `count`, in an order whose every start covers the range evenly."""
    return sorted(range(count), key=lambda number: number * 0.6180339887 % 1)


def _costs(games: Games, split: Split, games_only: bool) -> np.ndarray:
    """The patterns, bytes and seconds that storing some games takes."""
    with tempfile.TemporaryDirectory(prefix="annchess-") as folder:
        store = Store(folder)
        if not games_only:
            expand_shard(store, split, write_shard(store, games.take(slice(1)), split))
            store.delete("games")
            store.delete("patterns")
        started = time.process_time()
        shard = write_shard(store, games, split)
        # Games are stored twice: as they were read, and as shards.
        seconds, disk = time.process_time() - started, store.list()[shard.name].size
        patterns = 0 if games_only else expand_shard(store, split, shard)
        seconds += time.process_time() - started
        return np.array([patterns, disk + sum(entry.size for entry in store.list().values()), seconds])
