"""Finding repeated games among any number, with the keys on disk and one bit for each game in memory."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

_RECORD = np.dtype([("hash", np.uint64), ("place", np.int64)])


class Repeats:
    """Which games in a sequence have the hash of an earlier one. `total` is about how many there are.

    The hashes are spread over files by their value, so that equal ones meet in a file small enough to sort.
    """

    def __init__(self, hashes: Iterable[np.ndarray], total: int, in_memory: int = 1 << 17) -> None:
        buckets = total // in_memory + 1
        with tempfile.TemporaryDirectory(prefix="annchess-") as folder:
            for records in _numbered(hashes, in_memory):
                total = max(total, int(records["place"][-1]) + 1)
                bucket_of = (records["hash"] % np.uint64(buckets)).astype(np.intp)
                ends = np.cumsum(np.bincount(bucket_of))
                assigned = np.split(records[np.argsort(bucket_of, kind="stable")], ends[:-1])
                for bucket, share in enumerate(assigned):
                    with Path(folder, str(bucket)).open("ab") as file:
                        file.write(share.tobytes())
            self._bits = np.zeros(total // 8 + 1, np.uint8)
            for path in Path(folder).iterdir():
                records = np.fromfile(path, _RECORD)
                _, firsts = np.unique(records["hash"], return_index=True)
                later = np.delete(records["place"], firsts)
                np.bitwise_or.at(self._bits, later >> 3, (1 << (later & 7)).astype(np.uint8))

    def between(self, start: int, stop: int) -> np.ndarray:
        """bool[stop - start]."""
        bits = np.unpackbits(self._bits[start // 8 : stop // 8 + 1], bitorder="little")
        return bits[start % 8 :][: stop - start].astype(bool)


def _numbered(hashes: Iterable[np.ndarray], size: int) -> Iterator[np.ndarray]:
    """The hashes with their places, about `size` at a time."""
    held: list[np.ndarray] = []
    flushed = place = 0
    for batch in hashes:
        records = np.empty(len(batch), _RECORD)
        records["hash"], records["place"] = batch.view(np.uint64), np.arange(place, place + len(batch))
        held.append(records)
        place += len(batch)
        if place - flushed >= size:
            yield np.concatenate(held)
            held, flushed = [], place
    if place > flushed:
        yield np.concatenate(held)
