"""The patterns of the 1856 networks: what the trained shared layers, and the probe, say of reserved games."""

import hashlib
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from annchess.evaluation.nnue.network import Nnue
from annchess.games.games import Games
from annchess.kernel.bits import widen
from annchess.kernel.jit import jit
from annchess.kernel.moves import MAX_MOVES, generate, legal_moves
from annchess.kernel.position import checkers, load, play
from annchess.pipeline.data.dataset import Dataset, Shard, read_shard
from annchess.pipeline.data.examples import Examples
from annchess.pipeline.data.patterns import Patterns, write_patterns
from annchess.pipeline.recipes.standard.layer_training import SharedRounds
from annchess.pipeline.recipes.standard.predictions import Scores
from annchess.policies.context import contexts_of
from annchess.policies.standard.lookahead import LOOKAHEAD_FEATURES, lookahead_features
from annchess.policies.standard.probe import PROBE, THRIFTY_PROBE
from annchess.support.records import digest

_HELD_OUT_POSITIONS = 60_000
_PROBES_TO_A_HELD_OUT_PROBE = 20
_UNSEARCHED_SHARE = 0.15
"""Further positions are shown with no probe, so that the networks also serve `lookahead=false`."""
_MATE_SEARCH = 8
"""Too few positions have a mate in one to learn who sees it, so they come from so many times the sample."""


class _Sample(NamedTuple):
    """Positions of a shard that become patterns in the same way."""

    moves: np.ndarray
    """The moves made in them, as indices into the games' moves."""
    is_held_out: bool = False
    is_searched: bool = True
    """Whether a run with look-ahead probes them."""


@jit
def can_mate(positions: np.ndarray) -> np.ndarray:
    """Return bool[n]: whether the side to move has a mate in one, in each of int64[n, FIELDS]."""
    found = np.zeros(len(positions), np.bool_)
    moves = np.empty(MAX_MOVES, np.uint16)
    replies = np.empty(MAX_MOVES, np.uint16)
    for index in range(len(positions)):
        position = load(positions[index])
        for choice in range(generate(position, moves)):
            after = play(position, widen(moves[choice]))
            if checkers(after) != 0 and generate(after, replies) == 0:
                found[index] = True
    return found


def with_lookahead(scores: Scores, examples: Examples, nnue: Nnue | None, thrifty: bool = False) -> Scores:
    """Return the examples' scores with the look-ahead features after each move's inputs.

    The probe searches with `nnue`, and may be `thrifty`. With no NNUE nothing is searched, and the features
    say so.
    """
    features = [np.zeros((0, LOOKAHEAD_FEATURES), np.float32)]
    logits_by_position = np.split(scores.logits, scores.ends)[:-1]
    for index, logits in enumerate(logits_by_position):
        history = examples.history(index)
        context = examples.contexts[index : index + 1]
        moves = legal_moves(history[-1])
        features.append(lookahead_features(nnue, history, context, moves, logits, thrifty=thrifty))
    return replace(scores, inputs=np.hstack([scores.inputs, np.concatenate(features)]))


def pattern_folder(rounds: SharedRounds, dataset: Dataset) -> str:
    """Return the folder in the store for a run's patterns, which is named after its trained shared layers.

    Probes are dear, so patterns with look-ahead lie outside the run's folder, where other runs find them.
    """
    settings = rounds.settings
    weights = b"".join(weight.tobytes() for _, weight in sorted(rounds.final_weights().items()))
    weights_hash = hashlib.sha256(weights).hexdigest()[:16]
    nnue = rounds.nnue() if settings.lookahead else None
    if nnue is None:
        return f"{rounds.folder}/patterns-{weights_hash}"
    sample = [settings.lookahead, _MATE_SEARCH, settings.reserved, rounds.seed, dataset.fingerprint]
    if settings.focus:
        sample.append(settings.focus)
    probe = (THRIFTY_PROBE if settings.thrifty else PROBE, hashlib.sha256(nnue.weights.tobytes()).hexdigest())
    return f"patterns/{digest(weights_hash, settings.inputs, probe, sample)}"


def _samples(
    rounds: SharedRounds, games: Games, shards: int, positions: int, random: np.random.Generator
) -> list[_Sample]:
    """Choose the positions of one shard's games that give patterns.

    The whole store has so many `shards` and `positions`, over which the held-out sample and probes spread.
    """
    game_of_move = games.game_of_move()
    reserved = np.flatnonzero(games.chosen & rounds.data_split.reserved(games)[game_of_move])
    reserved = reserved[rounds.data_split.focused(contexts_of(games, reserved), random)]
    held_out = np.flatnonzero(games.chosen & rounds.data_split.held_out(games)[game_of_move])
    probes = rounds.settings.lookahead

    held_out_wanted: float = _HELD_OUT_POSITIONS
    if probes:
        held_out_wanted = min(probes / _PROBES_TO_A_HELD_OUT_PROBE, held_out_wanted)
    held_out = random.permutation(held_out)[: math.ceil(held_out_wanted / shards)]
    if not probes:
        return [_Sample(reserved), _Sample(held_out, is_held_out=True)]

    reserved = random.permutation(reserved)
    probed_share = min(probes / (rounds.settings.reserved * positions), 1)
    probed = math.ceil(len(reserved) * probed_share)
    further = reserved[probed : _MATE_SEARCH * probed]
    mates = further[can_mate(Examples.of(games, further).positions())]
    unsearched = reserved[len(reserved) - int(_UNSEARCHED_SHARE * probed) :]
    return [
        _Sample(np.append(reserved[:probed], mates)),
        _Sample(held_out, is_held_out=True),
        _Sample(unsearched, is_searched=False),
    ]


def expand_reserved(rounds: SharedRounds, folder: str, shards: int, positions: int, shard: Shard) -> None:
    """Write a shard's patterns into `folder`: from its reserved games, and a few held-out ones for curves.

    The whole store has so many `shards` and `positions`.
    """
    games = read_shard(rounds.store, shard)
    random = np.random.default_rng([rounds.seed, int(shard.key, 16)])
    samples = _samples(rounds, games, shards, positions, random)
    looks_ahead = rounds.settings.lookahead > 0
    nnue = rounds.nnue()

    parts = [Scores.of_nothing(LOOKAHEAD_FEATURES if looks_ahead else 0).patterns(random)]
    with rounds.trainer_with(rounds.final_weights()) as trainer:
        for sample in samples:
            for examples in Examples.of(games, sample.moves).for_training(random).batches():
                scores = trainer.score(examples)
                if looks_ahead:
                    searcher = nnue if sample.is_searched else None
                    scores = with_lookahead(scores, examples, searcher, rounds.settings.thrifty)
                parts.append(scores.patterns(random, sample.is_held_out))
    write_patterns(rounds.store, f"{folder}/{shard.key}", Patterns.join(parts))
