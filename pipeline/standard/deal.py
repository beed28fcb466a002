"""Which positions each replica of the shared layers sees in each round.

The deal depends only on the games, the settings, the seed and the number of replicas.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from annchess.games import Games, Source
from annchess.pipeline.dataset import Dataset, Shard, Split, held_out, read_shard
from annchess.pipeline.standard.batches import Examples
from annchess.pipeline.standard.settings import StandardSettings
from annchess.pipeline.store import Store
from annchess.sampling import share_of

ROUND_STEPS = 50
_CUTS_IN_A_HAND = 32
_ENOUGH_POSITIONS = 2_000_000
# The first plies repeat so often that a quarter of them teaches as much as all.
_EARLY_PLIES, _EARLY_SHARE = 8, 0.25


class Cut(NamedTuple):
    """Every `stride`-th move of a shard from `first`, so that a hand has few positions from any one game."""

    shard: Shard
    first: int
    stride: int
    online_only: bool = False


@dataclass(frozen=True)
class Roles:
    """Every game is held out, reserved for the 1856 networks, or for the shared layers."""

    split: Split
    reserved_share: float

    def held_out(self, games: Games) -> np.ndarray:
        return held_out(games, self.split)

    def reserved(self, games: Games) -> np.ndarray:
        return (share_of(games.hashes, self.split.seed, "reserved") < self.reserved_share) & ~self.held_out(
            games
        )

    def shared(self, games: Games) -> np.ndarray:
        return ~(self.held_out(games) | self.reserved(games))


def _training_positions(shard: Shard, online_only: bool) -> int:
    return sum(shard.counts[source][False] for source in Source if not online_only or source != Source.FIDE)


def planned_positions(dataset: Dataset, settings: StandardSettings) -> tuple[float, float]:
    """The passes, and about how many positions they show."""
    kinds = [False] + [True] * (settings.online_weight - 1)
    positions = sum(_training_positions(shard, online) for shard in dataset.shards for online in kinds)
    passes = settings.passes or min(4, max(1, _ENOUGH_POSITIONS / max(positions, 1)))
    return passes, passes * positions * (1 - settings.reserved)


def deal(dataset: Dataset, settings: StandardSettings, replicas: int, seed: int) -> list[list[list[Cut]]]:
    """The hand of each replica in each round."""
    hand = ROUND_STEPS * settings.batch
    cuts = []
    for online_only in [False] + [True] * (settings.online_weight - 1):
        for shard in dataset.shards:
            stride = math.ceil(_training_positions(shard, online_only) * _CUTS_IN_A_HAND / hand)
            cuts += [Cut(shard, first, stride, online_only) for first in range(stride)]
    passes, positions = planned_positions(dataset, settings)
    random = np.random.default_rng([seed, 1])
    order = np.concatenate([random.permutation(len(cuts)) for _ in range(math.ceil(passes))])
    order = order[: math.ceil(passes * len(cuts))]
    rounds = max(1, round(positions / hand / replicas))
    hands = [[cuts[index] for index in part] for part in np.array_split(order, rounds * replicas)]
    return [hands[first : first + replicas] for first in range(0, len(hands), replicas)]


@functools.lru_cache(maxsize=128)
def _games(store: Store, shard: Shard) -> Games:
    games = read_shard(store, shard)
    return replace(games, players=np.zeros((len(games), 2), "U1"))  # the names are most of its memory


def examples_in(store: Store, roles: Roles, hand: Sequence[Cut], random: np.random.Generator) -> Examples:
    """A hand's positions, ready to train on. The hand must have a cut."""
    parts = []
    for cut in hand:
        games = _games(store, cut.shard)
        wanted = roles.shared(games) & ((games.sources != Source.FIDE) | (not cut.online_only))
        moves = np.arange(cut.first, len(games.moves), cut.stride)
        game = np.searchsorted(games.offsets, moves, "right") - 1
        early = moves - games.offsets[game] + games.starts[game, -1] < _EARLY_PLIES
        kept = games.chosen[moves] & wanted[game] & (~early | (random.random(len(moves)) < _EARLY_SHARE))
        parts.append(Examples.of(games, moves[kept]))
    return Examples.join(parts).for_training(random)


def held_out_examples(store: Store, roles: Roles, shards: Sequence[Shard], most: int) -> Examples:
    """About `most` held-out positions at the most, evenly spread over the shards."""
    shards = [shard for shard in shards if any(source[True] for source in shard.counts)] or shards[:1]
    shards = shards[:: math.ceil(len(shards) / 128)]
    stride = max(1, math.ceil(sum(source[True] for shard in shards for source in shard.counts) / most))
    parts = []
    for shard in shards:
        games = _games(store, shard)
        games = games.take(roles.held_out(games))
        parts.append(Examples.of(games, np.flatnonzero(games.chosen)[:: stride | 1]))
    return Examples.join(parts)
