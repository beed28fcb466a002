"""Which positions each replica of a network sees in each round.

The batch plan depends only on the games, the settings, the seed and the number of replicas.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from annchess.cluster.store.store import Store
from annchess.games.games import Games, Site, plies_played
from annchess.pipeline.data.dataset import Dataset, Shard, Split, held_out, read_shard
from annchess.pipeline.data.examples import Examples
from annchess.support.sampling import share_of

ROUND_STEPS = 50
"""About how many gradient steps a replica takes in a round."""
_SLICES_IN_AN_ASSIGNMENT = 32
_EARLY_PLIES = 8
_EARLY_SHARE = 0.25
"""The first plies repeat so often that a quarter of them teaches as much as all."""
_UNFOCUSED_SHARE = 1 / 3
_MOST_HELD_OUT_SHARDS = 128


class ShardSlice(NamedTuple):
    """Every `stride`-th move of a shard from `first`, so that few positions come from any one game."""

    shard: Shard
    first: int
    stride: int
    online_only: bool = False


Assignment = Sequence[ShardSlice]
"""What one replica trains on in one round."""


@dataclass(frozen=True)
class DataSplit:
    """Every game is held out, reserved for the 1856 networks, or trained on in rounds."""

    split: Split
    reserved_share: float
    focus: int = 0
    """If not 0, only a sample of the moves is trained on, but all of online players below this rating."""

    def held_out(self, games: Games) -> np.ndarray:
        """Return bool[games]: which games are only measured on."""
        return held_out(games, self.split)

    def reserved(self, games: Games) -> np.ndarray:
        """Return bool[games]: which games are kept for the 1856 networks alone."""
        drawn = share_of(games.hashes, self.split.seed, "reserved") < self.reserved_share
        return drawn & ~self.held_out(games)

    def shared(self, games: Games) -> np.ndarray:
        """Return bool[games]: which games are trained on in rounds."""
        return ~(self.held_out(games) | self.reserved(games))

    def focused(self, contexts: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Return bool[n]: which moves of CONTEXT[n] the `focus` keeps. Without one, it keeps all."""
        if not self.focus:
            return np.ones(len(contexts), bool)
        in_focus = (contexts["site"] != Site.FIDE) & (contexts["elo"] > 0) & (contexts["elo"] < self.focus)
        return in_focus | (random.random(len(contexts)) < _UNFOCUSED_SHARE)


@dataclass(frozen=True)
class TrainingSchedule:
    """How much of a store's games is shown, and in what portions."""

    dataset: Dataset
    data_split: DataSplit
    passes: float
    batch: int
    """Positions in a gradient step."""
    online_weight: int = 1
    """How many times a pass shows the online games."""

    @property
    def positions(self) -> float:
        """About how many positions are shown in all the passes."""
        once = training_positions(self.dataset, self.online_weight)
        return self.passes * once * (1 - self.data_split.reserved_share)


def _shard_positions(shard: Shard, is_held_out: bool, online_only: bool = False) -> int:
    """Return how many of a shard's positions are held out, or how many are not."""
    sites = [site for site in Site if site != Site.FIDE or not online_only]
    return sum(shard.counts[site][is_held_out] for site in sites)


def _showings(dataset: Dataset, online_weight: int) -> list[tuple[Shard, bool]]:
    """Return each shard as often as a pass shows it, with whether only its online games are shown."""
    showings = []
    for repeat in range(online_weight):
        showings += [(shard, repeat > 0) for shard in dataset.shards]
    return showings


def training_positions(dataset: Dataset, online_weight: int = 1) -> int:
    """Return how many positions one pass shows, if it shows the online games `online_weight` times."""
    showings = _showings(dataset, online_weight)
    return sum(_shard_positions(shard, False, online_only) for shard, online_only in showings)


def plan_batches(schedule: TrainingSchedule, replicas: int, seed: int) -> list[list[Assignment]]:
    """Shuffle a schedule's positions into assignments, and return them by round and then by replica."""
    assignment_size = ROUND_STEPS * schedule.batch
    slices = []
    for shard, online_only in _showings(schedule.dataset, schedule.online_weight):
        positions = _shard_positions(shard, False, online_only)
        stride = math.ceil(positions * _SLICES_IN_AN_ASSIGNMENT / assignment_size)
        slices += [ShardSlice(shard, first, stride, online_only) for first in range(stride)]

    random = np.random.default_rng([seed, 1])
    order = np.concatenate([random.permutation(len(slices)) for _ in range(math.ceil(schedule.passes))])
    order = order[: math.ceil(schedule.passes * len(slices))]

    rounds = max(1, round(schedule.positions / assignment_size / replicas))
    assignments: list[Assignment] = []
    for indices in np.array_split(order, rounds * replicas):
        assignments.append([slices[index] for index in indices])
    return [assignments[first : first + replicas] for first in range(0, len(assignments), replicas)]


@functools.lru_cache(maxsize=256)
def _cached_games(store: Store, shard: Shard) -> Games:
    """Return a shard's games without the players' names, which would be most of the cache's memory."""
    games = read_shard(store, shard)
    return replace(games, players=np.zeros((len(games), 2), "U1"))


def examples_in(
    store: Store, data_split: DataSplit, assignment: Assignment, random: np.random.Generator
) -> Examples:
    """Return an assignment's positions, shuffled and ready to train on. It must have a slice.

    Held-out and reserved games are left out, and so are most of the first plies of a game.
    """
    parts = []
    for shard_slice in assignment:
        games = _cached_games(store, shard_slice.shard)
        wanted_games = data_split.shared(games)
        if shard_slice.online_only:
            wanted_games &= games.sources != Site.FIDE
        moves = np.arange(shard_slice.first, len(games.moves), shard_slice.stride)
        game = np.searchsorted(games.offsets, moves, "right") - 1
        is_early = moves - games.offsets[game] + plies_played(games.starts)[game] < _EARLY_PLIES
        is_sampled = ~is_early | (random.random(len(moves)) < _EARLY_SHARE)
        kept = games.chosen[moves] & wanted_games[game] & is_sampled
        parts.append(Examples.of(games, moves[kept]))
    examples = Examples.join(parts)
    return examples.take(data_split.focused(examples.contexts, random)).for_training(random)


def held_out_examples(store: Store, data_split: DataSplit, shards: Sequence[Shard], most: int) -> Examples:
    """Return up to about `most` held-out positions, evenly spread over the shards. There may be none."""
    useful = [shard for shard in shards if _shard_positions(shard, True)]
    if not useful:
        useful = [shards[0]]  # which gives empty columns of the right types
    sampled = useful[:: math.ceil(len(useful) / _MOST_HELD_OUT_SHARDS)]
    stride = math.ceil(sum(_shard_positions(shard, True) for shard in sampled) / most)
    odd_stride = stride | 1  # so that both colours are sampled
    parts = []
    for shard in sampled:
        games = _cached_games(store, shard)
        games = games.take(data_split.held_out(games))
        parts.append(Examples.of(games, np.flatnonzero(games.chosen)[::odd_stride]))
    return Examples.join(parts)
