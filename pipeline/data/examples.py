"""Chosen positions of stored games, in the compact form that every network's batches are made from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from annchess.games import Games, Result, stack_policies
from annchess.kernel.jit import jit
from annchess.kernel.position import FIELDS, load, replay, store

_HIDDEN_SHARE = 0.06
"""How often training hides the history, the rating or the speed, each of which a bare FEN lacks."""


@dataclass(frozen=True)
class Examples:
    """n positions of some games."""

    moves: np.ndarray
    """uint16: the games' moves, game after game."""
    starts: np.ndarray
    """int64[games, FIELDS]."""
    rows: np.ndarray
    """int64[n, 8]: game, its first move, ply, plies of history shown, rating, Site, Speed, outcome.

    The outcome is 0, 1 or 2 where the mover won, drew or lost, and -1 where it is unknown.
    """
    policies: np.ndarray
    """uint32[n, k]: as in `Games`."""

    @staticmethod
    def of(games: Games, moves: np.ndarray) -> "Examples":
        """The positions before some moves, given as indices into `games.moves`."""
        game = np.searchsorted(games.offsets, moves, "right") - 1
        ply = moves - games.offsets[game]
        mover, result = (ply + games.starts[game, -1]) & 1, games.results[game].astype(np.int64)
        outcome = np.where(result == Result.UNKNOWN, -1, np.where(mover == 0, 2 - result, result))
        about = games.ratings[game, mover], games.sources[game], games.speeds[game]
        columns = game, games.offsets[game], ply, ply, *about, outcome
        rows = np.stack(columns, axis=1).astype(np.int64)
        return Examples(games.moves, games.starts, rows, games.policies[moves])

    @staticmethod
    def join(parts: Sequence["Examples"]) -> "Examples":
        rows, games, moves = [], 0, 0
        for part in parts:
            rows.append(part.rows + np.array([games, moves, 0, 0, 0, 0, 0, 0]))
            games, moves = games + len(part.starts), moves + len(part.moves)
        starts = np.concatenate([part.starts for part in parts])
        policies = stack_policies([part.policies for part in parts])
        return Examples(
            np.concatenate([part.moves for part in parts]), starts, np.concatenate(rows), policies
        )

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def movers(self) -> np.ndarray:
        """int64[n, 3]: rating or 0, Site and Speed."""
        return self.rows[:, 4:7]

    @property
    def played(self) -> np.ndarray:
        """uint16[n]: the move made in each position."""
        return self.moves[self.rows[:, 1] + self.rows[:, 2]]

    def take(self, which: np.ndarray | slice) -> "Examples":
        return replace(self, rows=np.ascontiguousarray(self.rows[which]), policies=self.policies[which])

    def for_training(self, random: np.random.Generator) -> "Examples":
        """Shuffled, and with a share of the histories, ratings and speeds hidden."""
        shuffled = self.take(random.permutation(len(self)))
        for column in (3, 4, 6):
            shuffled.rows[random.random(len(self)) < _HIDDEN_SHARE, column] = 0
        return shuffled

    def positions(self) -> np.ndarray:
        """int64[n, FIELDS]."""
        return _positions(self.starts, self.moves, self.rows)


@jit
def _positions(starts: np.ndarray, moves: np.ndarray, rows: np.ndarray) -> np.ndarray:
    positions = np.empty((len(rows), FIELDS), np.int64)
    for index in range(len(rows)):
        game, offset, ply = rows[index, 0], rows[index, 1], rows[index, 2]
        store(load(replay(starts[game], moves[offset : offset + ply])[-1]), positions[index])
    return positions
