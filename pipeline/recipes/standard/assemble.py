"""From trained shared layers to a model: the networks' patterns, the book, and what held-out games decide."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from annchess.games import Games, Site
from annchess.model.book import Book
from annchess.model.file import PlaySettings
from annchess.model.networks import Networks
from annchess.model.standard import StandardParts
from annchess.pipeline.data.dataset import Shard, read_shard
from annchess.pipeline.data.examples import Examples
from annchess.pipeline.data.patterns import Patterns, write_patterns
from annchess.pipeline.recipes.standard.book import Lookup, common_book
from annchess.pipeline.recipes.standard.predictions import Scores
from annchess.pipeline.recipes.standard.rounds import SharedRounds
from annchess.pipeline.training.batch_plan import held_out_examples
from annchess.pipeline.training.rounds import section

_A = 0.5
"""Until a sweep says better. The networks see exchanges, so a greedy evaluation should seldom win."""
_USUAL_SCALE = 0.6
_SCALES = (0.1, 0.2, 0.4, 0.6, 0.8, 1.0)
_TUNING_POSITIONS = 100_000
_HELD_OUT_PATTERN_POSITIONS = 60_000
_BOOK_GAMES = 1_000_000


def pattern_file(rounds: SharedRounds, weights_hash: str, shard: Shard) -> str:
    return f"{rounds.folder}/patterns-{weights_hash}/{shard.key}"


def final_weights(rounds: SharedRounds) -> dict[str, np.ndarray]:
    """As the model will store them, so that the networks train on what they will see in play."""
    weights = section(rounds.state_after(rounds.count), "weights")
    return {name: weight.astype(np.float16) for name, weight in weights.items()}


def expand_reserved(rounds: SharedRounds, weights_hash: str, shards: int, shard: Shard) -> None:
    """Write a shard's patterns: from its reserved games, and from a few held-out ones for the curves."""
    from annchess.pipeline.recipes.standard.trainer import SharedTrainer

    games, random = read_shard(rounds.store, shard), np.random.default_rng([rounds.seed, int(shard.key, 16)])
    reserved, held_out = (
        np.flatnonzero(games.chosen & role(games)[games.game_of_move()])
        for role in (rounds.data_split.reserved, rounds.data_split.held_out)
    )
    held_out = random.permutation(held_out)[: math.ceil(_HELD_OUT_PATTERN_POSITIONS / shards)]
    with SharedTrainer.holding(final_weights(rounds), rounds.groups) as trainer:
        parts = [
            scores.patterns(random, held_out=moves is held_out)
            for moves in (reserved, held_out)
            for scores in trainer.score(Examples.of(games, moves).for_training(random))
        ]
    patterns = Patterns.join([Scores.of_nothing().patterns(random), *parts])
    write_patterns(rounds.store, pattern_file(rounds, weights_hash, shard), patterns)


def _training_games(rounds: SharedRounds, shards: tuple[Shard, ...], ratings: np.ndarray) -> Iterator[Games]:
    """Up to about _BOOK_GAMES of them, counting on the way their ratings into int64[Site, rating]."""
    for shard in shards[:: math.ceil(sum(shard.games for shard in shards) / _BOOK_GAMES)]:
        games = read_shard(rounds.store, shard)
        games = games.take(~rounds.data_split.held_out(games))
        np.add.at(ratings, (games.sources[:, None], games.ratings.clip(0, ratings.shape[1] - 1)), 1)
        yield games


def _ratings_trained(ratings: np.ndarray) -> tuple[PlaySettings, dict[str, list[int]]]:
    """The commonest scale with its median rating, and each scale's range but for 0.5% at either end."""
    below = np.cumsum(ratings[:, 1:], axis=1)
    quantiles = {
        site.name.lower(): (1 + np.searchsorted(below[site], below[site, -1] * np.array([0.005, 0.5, 0.995])))
        for site in Site
        if below[site, -1]
    }
    scale = Site(ratings.sum(axis=1).argmax()).name.lower()
    play = PlaySettings(a=_A, elo=int(quantiles[scale][1]) if scale in quantiles else None, scale=scale)
    return play, {name: [int(low), int(high)] for name, (low, _, high) in quantiles.items()}


def _tuned(
    scores: Scores, examples: Examples, networks: Networks, book: Book
) -> tuple[float, Book, dict[str, Any]]:
    """The scale of the corrections and the book's weight, and what each part then earns."""
    corrections = scores.corrections(networks)
    # All the slots move at once, each as if its rivals stood still, so together they overshoot.
    scale = min(_SCALES, key=lambda scale: scores.log_loss(scores.probabilities(scale * corrections)))
    probabilities, lookup = scores.probabilities(scale * corrections), Lookup.of(book, examples, scores)
    book_weight = lookup.best_book_weight(probabilities, scores.played)
    stages = {
        "shared_layers": scores.probabilities(),
        "with_networks": probabilities,
        "with_book": lookup.blended(probabilities, book_weight),
    }
    earned = {name: {"log_loss": scores.log_loss(p), "top1": scores.top1(p)} for name, p in stages.items()}
    return scale, replace(book, book_weight=book_weight), {"positions": len(examples), **earned}


def assemble(rounds: SharedRounds, shards: tuple[Shard, ...], networks_name: str, model_name: str) -> None:
    """Publish the model, from the last checkpoint and the stored networks."""
    from annchess.pipeline.recipes.standard.trainer import SharedTrainer

    weights, networks = final_weights(rounds), Networks.from_arrays(rounds.store.get_arrays(networks_name))
    ratings = np.zeros((len(Site), 4000), np.int64)
    book = common_book(_training_games(rounds, shards, ratings), rounds.settings.book_plies)
    play, elo_range = _ratings_trained(ratings)
    about: dict[str, Any] = {"elo_range": elo_range, "replicas": rounds.replicas}
    scale, examples = (
        _USUAL_SCALE,
        held_out_examples(rounds.store, rounds.data_split, shards, _TUNING_POSITIONS),
    )
    if len(examples):
        with SharedTrainer.holding(weights, rounds.groups) as trainer:
            scores = Scores.join(list(trainer.score(examples)))
        scale, book, about["held_out"] = _tuned(scores, examples, networks, book)
    parts = StandardParts(weights, networks.scaled(scale), book, rounds.groups)
    model = parts.model(play, about | {"correction_scale": scale})
    rounds.store.put(model_name, model.to_bytes())
