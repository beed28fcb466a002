"""From trained shared layers and networks to a model: the book, and what held-out games decide."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from annchess.games.games import Games, Site
from annchess.kernel.slots import SLOTS
from annchess.models.about import About, RatingRange
from annchess.models.file import Model, PlaySettings
from annchess.pipeline.data.dataset import Shard, read_shard
from annchess.pipeline.data.examples import Examples
from annchess.pipeline.recipes.standard.book import Lookup, common_book
from annchess.pipeline.recipes.standard.layer_training import SharedRounds
from annchess.pipeline.recipes.standard.network_patterns import with_lookahead
from annchess.pipeline.recipes.standard.predictions import Scores
from annchess.pipeline.training.batch_plan import held_out_examples
from annchess.policies.networks import Networks
from annchess.policies.standard.book import BANDS, NO_BANDS, Book
from annchess.policies.standard.lookahead import LOOKAHEAD_FEATURES
from annchess.policies.standard.parts import StandardParts

_A = 0.5
"""Until a sweep says better. The networks see exchanges, so a greedy evaluation should seldom win."""
_CORRECTION_SCALES = (0.1, 0.2, 0.4, 0.6, 0.8, 1.0)
_USUAL_CORRECTION_SCALE = 0.6
"""For a model without look-ahead, when no held-out game can choose."""
_TUNING_POSITIONS = 100_000
_FEWEST_TUNING_PROBES = 2000
_TRAINING_PROBES_TO_A_TUNING_PROBE = 8
_BOOK_GAMES = 1_000_000
_RATING_LIMIT = 4000
_RARE_RATINGS = 0.005
"""The share of the ratings at either end that does not count as trained."""


class _Learned(NamedTuple):
    """What a model takes from counting games, and not from gradient descent."""

    book: Book
    play: PlaySettings
    elo_range: dict[str, RatingRange]
    """The ratings that were trained on, by the name of their scale."""


class _Tuning(NamedTuple):
    """What held-out games decide."""

    correction_scale: float
    book: Book
    """With its weight."""
    figures: dict[str, Any] | None
    """JSON: the log-loss and the accuracy as each part is added. None without held-out games."""


def assemble(rounds: SharedRounds, shards: Sequence[Shard], networks_name: str, model_name: str) -> None:
    """Store a model under `model_name`, made from the last checkpoint and the games in `shards`.

    `networks_name` is where the store has the 1856 networks' arrays, with any `common` network.
    """
    stored = rounds.store.get_arrays(networks_name)
    networks = Networks.from_arrays(stored)
    common_network = stored.get("common")
    base = rounds.base()

    learned = _count_games(rounds, shards)
    if base:
        learned = _with_base(learned, base)
    tuning = _tune(rounds, shards, networks, common_network, learned.book)

    parts = StandardParts(
        rounds.final_weights(),
        networks.scaled(tuning.correction_scale),
        tuning.book,
        rounds.settings.groups,
        rounds.probe(),
        common_network,
        rounds.settings.thrifty,
    )
    about = About(
        elo_range=learned.elo_range,
        replicas=rounds.replicas,
        held_out=tuning.figures,
        correction_scale=tuning.correction_scale,
    )
    model = replace(parts.model(learned.play, about), nnue=base.nnue if base else None)
    rounds.store.put(model_name, model.to_bytes())


def _count_games(rounds: SharedRounds, shards: Sequence[Shard]) -> _Learned:
    """Return the book and the ratings of up to about a million of the games that are not held out.

    The model is to play at the median rating of the commonest scale.
    """
    rating_counts = np.zeros((len(Site), _RATING_LIMIT), np.int64)

    def training_games() -> Iterator[Games]:
        """Yield the games a shard at a time, and count their ratings on the way."""
        stride = math.ceil(sum(shard.games for shard in shards) / _BOOK_GAMES)
        for shard in shards[::stride]:
            games = read_shard(rounds.store, shard)
            games = games.take(~rounds.data_split.held_out(games))
            np.add.at(rating_counts, (games.sources[:, None], games.ratings.clip(0, _RATING_LIMIT - 1)), 1)
            yield games

    bands = BANDS if rounds.settings.rating_bands else NO_BANDS
    book = common_book(training_games(), rounds.settings.book_plies, bands)

    elo_range = {}
    medians = {}
    for site in Site:
        cumulative = np.cumsum(rating_counts[site, 1:])  # a rating of 0 is unknown
        if cumulative[-1]:
            ranks = cumulative[-1] * np.array([_RARE_RATINGS, 0.5, 1 - _RARE_RATINGS])
            low, medians[site], high = (1 + np.searchsorted(cumulative, ranks)).tolist()
            elo_range[site.name.lower()] = RatingRange(low, high)
    commonest = Site(rating_counts.sum(axis=1).argmax())
    play = PlaySettings(a=_A, elo=medians.get(commonest), scale=commonest.name.lower())
    return _Learned(book, play, elo_range)


def _with_base(learned: _Learned, base: Model) -> _Learned:
    """Add what a base model knew to what the new games gave: its book, its tuned A and its ratings."""
    book = learned.book
    base_book = StandardParts.of(base).book
    if np.array_equal(base_book.bands, book.bands):
        # Not the sum, which would count the games of an earlier leg again.
        book = base_book.with_entries(book.entries, book.counts, np.maximum)

    play = base.play
    if learned.play.elo:
        play = replace(play, elo=learned.play.elo, scale=learned.play.scale)

    elo_range = dict(learned.elo_range)
    for scale, old in base.about.elo_range.items():
        new = elo_range.get(scale, old)
        elo_range[scale] = RatingRange(min(old.low, new.low), max(old.high, new.high))
    return _Learned(book, play, elo_range)


def _tune(
    rounds: SharedRounds, shards: Sequence[Shard], networks: Networks, common: np.ndarray | None, book: Book
) -> _Tuning:
    """Choose the scale of the networks' corrections and the book's weight on held-out positions.

    `common` holds the parameters of the common network, which a model with look-ahead has.
    """
    probes = rounds.settings.lookahead
    wanted = _TUNING_POSITIONS
    if probes:
        wanted = min(max(probes // _TRAINING_PROBES_TO_A_TUNING_PROBE, _FEWEST_TUNING_PROBES), wanted)
    examples = held_out_examples(rounds.store, rounds.data_split, shards, wanted)
    if not len(examples):
        return _Tuning(1.0 if probes else _USUAL_CORRECTION_SCALE, book, None)

    with rounds.trainer_with(rounds.final_weights()) as trainer:
        scores = trainer.score(examples)
    if probes:
        scores = with_lookahead(scores, examples, rounds.nnue(), rounds.settings.thrifty)

    corrections = scores.corrections(networks)
    # All the slots move at once, each as if its rivals stood still, so together they overshoot.
    scale = min(
        _CORRECTION_SCALES, key=lambda scale: scores.log_loss(scores.probabilities(scale * corrections))
    )
    probabilities = scores.probabilities(scale * corrections)
    lookup = Lookup.of(book, examples, scores)
    book_weight = lookup.best_book_weight(probabilities, scores.played, book)

    by_part = {
        "shared_layers": scores.probabilities(),
        "with_networks": probabilities,
        "with_book": lookup.blended(probabilities, book_weight),
    }
    if common is not None:
        by_part |= _ablations(scores, examples, networks.scaled(scale), common)
    figures: dict[str, Any] = {"positions": len(examples)}
    for part, predicted in by_part.items():
        figures[part] = {"log_loss": scores.log_loss(predicted), "top1": scores.top1(predicted)}
    return _Tuning(scale, replace(book, book_weight=book_weight), figures)


def _ablations(
    scores: Scores, examples: Examples, networks: Networks, common: np.ndarray
) -> dict[str, np.ndarray]:
    """Return the scored moves' probabilities with the `common` network in every slot, and with no search."""
    one_network = Networks.zeros(networks.sizes)
    one_network.assign(np.arange(SLOTS), common)
    without_features = replace(scores, inputs=scores.inputs[:, :-LOOKAHEAD_FEATURES])
    unsearched = with_lookahead(without_features, examples, None)
    return {
        "with_one_network": scores.probabilities(scores.corrections(one_network)),
        "without_search": scores.probabilities(unsearched.corrections(networks)),
    }
