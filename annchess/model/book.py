"""A table of positions that the training games really reached, and the moves played in them.

A network that sees each game once cannot remember opening theory, and a count can. Players are kept in
populations, because masters and online amateurs do not play the same lines.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from annchess.kernel.bits import shr, widen
from annchess.kernel.jit import inline, jit
from annchess.kernel.position import Position, key, load, mix

MASTERS, CLUB, ONLINE, PERSON = range(4)
POPULATIONS = 4
_MASTER_RATING = 2100
DEFAULT_BOOK_WEIGHT = (3.0, 0.6)
_PREFIX = "book."


@inline
def population_of(rating: int, site: int) -> int:
    """Unrated games over the board count as masters': most are from before ratings."""
    return ONLINE if site else CLUB if 0 < rating < _MASTER_RATING else MASTERS


@inline
def entry_of(position: Position, population: int, move: int) -> int:
    """40 bits of hash and then the move, so that sorting brings a position's moves together."""
    return shr(mix(key(position) ^ population), 24) << 16 | move


@jit
def count_moves(
    entries: np.ndarray, counts: np.ndarray, row: np.ndarray, population: int, moves: np.ndarray
) -> np.ndarray:
    """float64[len(moves)]: how often the population played each move in a position."""
    wanted, found = entry_of(load(row), population, widen(0)), np.zeros(len(moves))
    low, high = 0, len(entries)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if entries[middle] < wanted else (low, middle)
    while low < len(entries) and entries[low] >> 16 == wanted >> 16:
        for index in range(len(moves)):
            if moves[index] == entries[low] & 0xFFFF:
                found[index] = counts[low]
        low += 1
    return found


@jit
def blend(probabilities: np.ndarray, counts: np.ndarray, prior_games: float, most: float) -> bool:
    """Mix a position's counts into its probabilities, and leave in `counts` the part that they gave.

    Returns whether there were any.
    """
    total = counts.sum()
    if total == 0:
        return False
    share = most * total / (total + prior_games)
    for index in range(len(counts)):
        counts[index] *= share / total
        probabilities[index] = (1 - share) * probabilities[index] + counts[index]
    return True


@dataclass(frozen=True)
class Book:
    entries: np.ndarray
    """int64[n], ascending: see `entry_of`."""
    counts: np.ndarray
    """uint32[n]."""
    book_weight: np.ndarray
    """float64[POPULATIONS, 2]: `prior_games` and `most`. N games weigh most·N / (N + prior_games)."""

    @staticmethod
    def of(entries: np.ndarray, counts: np.ndarray, book_weight: np.ndarray | None = None) -> "Book":
        """From entries in any order, adding up those that repeat."""
        distinct, which = np.unique(entries.astype(np.int64), return_inverse=True)
        totals = np.bincount(which, counts, len(distinct)).astype(np.uint32)
        return Book(
            distinct,
            totals,
            np.tile(DEFAULT_BOOK_WEIGHT, (POPULATIONS, 1)) if book_weight is None else book_weight,
        )

    def arrays(self) -> dict[str, np.ndarray]:
        # The gaps between sorted hashes compress, and the hashes do not.
        gaps, moves = np.diff(self.entries >> 16, prepend=0), self.entries.astype(np.uint16)
        columns = {"gaps": gaps.view(np.uint8).reshape(-1, 8).T.copy(), "moves": moves}
        return {
            _PREFIX + n: a for n, a in {**columns, "counts": self.counts, "trust": self.book_weight}.items()
        }

    @staticmethod
    def from_arrays(arrays: Mapping[str, np.ndarray]) -> "Book":
        gaps, moves, counts, book_weight = (
            arrays[_PREFIX + name] for name in ("gaps", "moves", "counts", "trust")
        )
        entries = np.cumsum(np.ascontiguousarray(gaps.T).view("<i8").ravel()) << 16 | moves.astype(np.uint16)
        if entries.shape != counts.shape or book_weight.shape != (POPULATIONS, 2):
            raise ValueError("the book's columns differ in length")
        return Book(entries, counts.astype(np.uint32), book_weight.astype(np.float64))
