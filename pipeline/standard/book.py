"""Counting the moves of games into a book, and choosing how far to trust it."""

import itertools
from collections.abc import Iterable

import numpy as np

from annchess.games import Games
from annchess.kernel.bits import widen
from annchess.kernel.jit import jit
from annchess.kernel.moves import legal_moves
from annchess.kernel.position import load, replay
from annchess.model.book import PERSON, Book, circle_of, count_moves, entry_of

_MOST_ENTRIES = 1_500_000
_DOUBTS = (0.5, 1, 1.5, 2, 3, 5, 8, 15, 30)
_SHARES = (0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.97)


@jit
def _entries(
    starts: np.ndarray, offsets: np.ndarray, moves: np.ndarray, circles: np.ndarray, plies: int
) -> np.ndarray:
    """int64[plies, games], with 0 past a game's end and for moves whose circle is negative."""
    entries = np.zeros((plies, len(starts)), np.int64)
    for game in range(len(starts)):
        line = moves[offsets[game] : min(offsets[game] + plies, offsets[game + 1])]
        trail = replay(starts[game], line)
        for ply in range(len(line)):
            circle = circles[offsets[game] + ply]
            if circle >= 0:
                entries[ply, game] = entry_of(load(trail[ply]), circle, widen(line[ply]))
    return entries


@jit
def circles_of(ratings: np.ndarray, sources: np.ndarray) -> np.ndarray:
    circles = np.empty(len(ratings), np.int64)
    for index in range(len(ratings)):
        circles[index] = circle_of(widen(ratings[index]), widen(sources[index]))
    return circles


def common_book(batches: Iterable[Games], plies: int) -> Book:
    """The positions that a circle reached at least twice within so many plies, or more often if too many."""
    tables = [np.zeros((plies, 0), np.int64)]
    for games in batches:
        game = games.game_of_move()
        ratings = games.ratings[game, games.mover_of_move()].astype(np.int64)
        circles = np.where(games.chosen, circles_of(ratings, games.sources[game].astype(np.int64)), -1)
        tables.append(_entries(games.starts, games.offsets, games.moves, circles, plies))
    # Ply by ply, to bound the memory. Few transpositions reach a position at another ply.
    columns = [np.zeros((3, 0), np.int64)]
    for ply in range(plies):
        entries = np.concatenate([table[ply] for table in tables])
        entries, counts = np.unique(entries[entries != 0], return_counts=True)
        position = np.unique(entries >> 16, return_inverse=True)[1]
        visits = np.bincount(position, counts)[position].astype(np.int64)
        columns.append(np.stack([entries, counts, visits])[:, visits >= 2])
    entries, counts, visits = np.hstack(columns)
    kept = visits > (np.sort(visits)[-_MOST_ENTRIES] if len(visits) > _MOST_ENTRIES else 0)
    return Book.of(entries[kept], counts[kept])


def personal_entries(games: Games, plies: int) -> np.ndarray:
    """int64[plies, games]: the book entries of the chosen moves as one person's, and 0 for the others."""
    return _entries(games.starts, games.offsets, games.moves, np.where(games.chosen, PERSON, -1), plies)


@jit
def _counts(
    entries: np.ndarray, counts: np.ndarray, rows: np.ndarray, circles: np.ndarray, moves: int
) -> np.ndarray:
    found, filled = np.empty(moves), 0
    for index in range(len(rows)):
        for count in count_moves(entries, counts, rows[index], circles[index], legal_moves(rows[index])):
            found[filled] = count
            filled += 1
    return found


def counts_in(book: Book, rows: np.ndarray, circles: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """float64[m]: the count of every legal move of some positions, whose moves end at `ends`."""
    return _counts(book.entries, book.counts, rows, circles, int(ends[-1]))


def blended(
    probabilities: np.ndarray, counts: np.ndarray, totals: np.ndarray, trust: np.ndarray
) -> np.ndarray:
    """`annchess.model.book.blend` for many moves at once; `totals` is the count of each one's position."""
    doubt, most = trust.T
    return probabilities + most * (counts - totals * probabilities) / (totals + doubt)


def best_trust(probabilities: np.ndarray, counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The `doubt` and `most` that make some played moves likeliest. With no evidence, no trust."""
    choices = np.array([(doubt, most) for most, doubt in itertools.product(_SHARES, _DOUBTS)])
    scores = [np.log(blended(probabilities, counts, totals, trust) + 1e-12).sum() for trust in choices]
    return choices[np.argmax(scores)]
