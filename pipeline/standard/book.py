"""Counting the moves of games into a book, and choosing how far to trust it."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from annchess.games import Games
from annchess.kernel.bits import widen
from annchess.kernel.jit import jit
from annchess.kernel.moves import legal_moves
from annchess.kernel.position import load, replay
from annchess.model.book import CIRCLES, PERSON, USUAL_TRUST, Book, circle_of, count_moves, entry_of
from annchess.pipeline.examples import Examples
from annchess.pipeline.standard.scores import Scores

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


def _blended(
    probabilities: np.ndarray, counts: np.ndarray, totals: np.ndarray, trust: np.ndarray
) -> np.ndarray:
    """`annchess.model.book.blend` for many moves at once; `totals` is the count of each one's position."""
    doubt, most = trust.T
    return probabilities + most * (counts - totals * probabilities) / (totals + doubt)


@dataclass(frozen=True)
class Lookup:
    """What a book holds for each of the m legal moves of some scored positions; all arrays are [m]."""

    counts: np.ndarray
    totals: np.ndarray
    """The count of the move's whole position."""
    circles: np.ndarray

    @staticmethod
    def of(book: Book, examples: Examples, scores: Scores, personal: bool = False) -> "Lookup":
        """In the movers' own circles, or in the book of one person."""
        circles = circles_of(examples.movers[:, 0].copy(), examples.movers[:, 1].copy())
        if personal:
            circles[:] = PERSON
        counts = _counts(book.entries, book.counts, examples.positions(), circles, len(scores.logits))
        of_move = np.repeat(circles, np.diff(scores.ends, prepend=0))
        return Lookup(counts, scores.over_positions(np.add, counts), of_move)

    def blended(self, probabilities: np.ndarray, trust: np.ndarray) -> np.ndarray:
        return _blended(probabilities, self.counts, self.totals, trust[self.circles])

    def best_trust(
        self, probabilities: np.ndarray, played: np.ndarray, shares: Sequence[float] = _SHARES
    ) -> np.ndarray:
        """The `Book.trust` that makes the played moves likeliest. With no hit, the usual one."""
        choices = np.array([(doubt, most) for most, doubt in itertools.product(shares, _DOUBTS)], np.float64)
        evidence = probabilities[played], self.counts[played], self.totals[played]
        likelihoods = [
            np.bincount(self.circles[played], np.log(_blended(*evidence, trust) + 1e-12), CIRCLES)
            for trust in choices
        ]
        hits = np.bincount(self.circles[played], self.totals[played], CIRCLES)
        usual = USUAL_TRUST[0], max(USUAL_TRUST[1], min(shares))
        return np.where(hits[:, None] > 0, choices[np.argmax(likelihoods, axis=0)], usual)
