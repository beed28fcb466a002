"""The shared layers: training and play compute the same."""

from dataclasses import replace

import chess
import numpy as np
import pytest
from small_model import material_nnue

from annchess.evaluation.nnue.network import Nnue
from annchess.games.games import Site
from annchess.games.pgn import load_games
from annchess.kernel.convert import Line, line_of
from annchess.models.about import About
from annchess.models.file import Model, PlaySettings
from annchess.pipeline.data.examples import Examples
from annchess.pipeline.recipes.standard.batches import batch_of
from annchess.pipeline.recipes.standard.book import Lookup, common_book
from annchess.pipeline.recipes.standard.network_patterns import with_lookahead
from annchess.pipeline.recipes.standard.predictions import Scores
from annchess.pipeline.recipes.standard.shared_layers import forward, think_logits
from annchess.pipeline.training.tensorflow_setup import tf
from annchess.policies.by_recipe import policy_of
from annchess.policies.context import Context
from annchess.policies.networks import Networks
from annchess.policies.standard.book import BANDS, NO_BANDS, Book
from annchess.policies.standard.groups import GROUPS
from annchess.policies.standard.lookahead import LOOKAHEAD_FEATURES
from annchess.policies.standard.parts import StandardParts
from annchess.policies.standard.shared_weights import (
    Sizes,
    first_weights,
    grow_weights,
    pad_weights,
    sizes_of,
)
from annchess.policies.think_time import SECONDS
from annchess.support.errors import ModelError

OUT_OF_BOOK = "r1bqk2r/ppp2ppp/2n2n2/2bpp3/2B1P3/P1PP1N2/1P3PPP/RNBQK2R w KQkq - 0 6"


def random_model(games, sizes, everything=False):
    """`everything` adds each feature group, rating bands and look-ahead."""
    random, groups = np.random.default_rng(0), tuple(GROUPS.values()) * everything
    weights = pad_weights(first_weights(Sizes(*sizes), random), groups)
    weights = {name: w + random.normal(0, 0.05, w.shape) for name, w in weights.items()}
    networks = Networks.zeros((48 + LOOKAHEAD_FEATURES * everything, 5, 1))
    networks.assign(np.arange(1856), random.normal(0, 0.2, networks.parameters().shape))
    book = common_book([games, games], 20, BANDS if everything else NO_BANDS)
    book.book_weight[:] = 3.0, 0.8
    lookahead = (material_nnue(), networks.parameters()[0]) if everything else ()
    model = StandardParts(weights, networks, book, groups, *lookahead).model(PlaySettings(), About())
    return Model.from_bytes(model.to_bytes(), "model")


@pytest.mark.parametrize(
    ("sizes", "everything"), [((21, 2, 3, 6, 40, 19), True), ((144, 0, 16, 32, 128), False)]
)
@pytest.mark.slow
def test_training_and_play_give_the_same_outputs(games, sizes, everything):
    games = replace(
        games,
        ratings=np.random.default_rng(0).integers(1300, 2100, games.ratings.shape),
        sources=np.full_like(games.sources, Site.CHESSCOM * everything),
        clocks=np.float32(170 - games.ply_of_move() % 150),
        time_controls=np.tile(np.float32([180, 2]), (len(games), 1)),
    )
    model = random_model(games, sizes, everything)
    parts, policy = StandardParts.of(model), policy_of(model)
    examples = Examples.of(games, np.arange(games.offsets[1]))
    batch, weights = (
        batch_of(examples, parts.groups, parts.nnue),
        {name: tf.constant(w) for name, w in parts.weights.items()},
    )
    outputs, real = forward(weights, batch), slice(batch.ends[-1])
    seen = np.hstack([outputs.vectors[real], outputs.summaries.numpy()[batch.owners[real]]])
    scores = Scores(outputs.logits.numpy()[real], batch.slots[real], seen, batch.played, batch.ends)
    if everything:
        scores = with_lookahead(scores, examples, Nnue.packed(parts.probe.arrays))
    trained = Lookup.of(parts.book, examples, scores).blended(
        scores.probabilities(scores.corrections(parts.networks)), parts.book.book_weight
    )

    line, contexts = games.line(0), list(map(Context.of, examples.contexts))
    lines = [Line(line.history[: n + 1], line.moves[:n]) for n in range(len(examples))]
    played = list(map(policy.predict_one, lines, contexts))
    assert np.concatenate([one.outputs for one in played]) == pytest.approx(2 * trained - 1, abs=1e-3)
    assert np.ptp(trained) > 0.3
    expected = tf.nn.softmax(outputs.outcomes[0]).numpy()
    assert policy.outcomes(line.history[:1], contexts[0])[0] == pytest.approx(expected, abs=1e-3)

    certain = [
        replace(one, probabilities=one.moves == move) for one, move in zip(played, line.moves, strict=True)
    ]
    seconds = [one.think_seconds for one in certain]
    if everything:
        shares = scores.probabilities()
        entropies = scores.over_positions(np.add, -shares * np.log(shares))
        doubts = (np.float32(values[scores.played]) for values in (-np.log(shares), entropies))
        bins = tf.nn.softmax(think_logits(weights, outputs, batch, *doubts)).numpy()
        expected = (bins * np.minimum(SECONDS, examples.contexts["clock"][:, None] / 1000)).sum(axis=1)
        assert seconds == pytest.approx(expected, rel=1e-3)
    else:
        assert set(seconds) == {None}


@pytest.mark.parametrize("small", [(21, 1, 3, 6, 20, 0), (21, 0, 3, 7, 20, 5)])
def test_a_grown_model_predicts_the_same_and_its_new_units_can_learn(games, small):
    model = random_model(games, small, everything=True)
    parts = StandardParts.of(model)
    large = Sizes(40, 2, 5, 12, 37, 18)
    weights = grow_weights(parts.weights, parts.groups, large, np.random.default_rng(1))
    grown = replace(parts, weights=weights).model(model.play, About())
    assert sizes_of(StandardParts.of(grown).weights) == large

    line = games.line(0)
    for plies in (0, 15, 30):
        start = Line(line.history[: plies + 1], line.moves[:plies])
        context = Context(1500).on_clock(50, 60)
        before, after = (policy_of(one).predict_one(start, context) for one in (model, grown))
        assert after.probabilities == pytest.approx(before.probabilities, abs=1e-5)
        assert after.outcome == pytest.approx(before.outcome, abs=1e-5)
        assert after.think_seconds == pytest.approx(before.think_seconds, rel=1e-4)
    for name in ("board", "near1", "facts", "block1.up", "shortlist.move"):
        assert weights[name][:, -1].any()


def test_the_searches_and_the_networks_can_each_be_left_out(games):
    model, line = random_model(games, (16, 1, 2, 2, 16), everything=True), line_of(chess.Board(OUT_OF_BOOK))
    whole, unsearched, shared = (
        policy_of(model, **left_out).predict_one(line, Context()).probabilities
        for left_out in ({}, {"lookahead": False}, {"networks": False})
    )
    assert min(np.abs(whole - unsearched).max(), np.abs(unsearched - shared).max()) > 1e-3
    parts = StandardParts.of(model)
    silent = replace(parts, networks=parts.networks.scaled(0)).model(model.play, About())
    assert policy_of(silent).predict_one(line, Context()).probabilities == pytest.approx(shared)


def test_with_rating_bands_the_book_changes_smoothly(games):
    # Below 2100 everyone opens with the a-pawn, and above it with the h-pawn.
    text = "".join(
        f'[White "{n}"]\n[WhiteElo "{elo}"]\n\n1. {"a3" if elo < 2100 else "h3"} *\n\n'
        for n, elo in enumerate([1950, 2350] * 20)
    )
    parts, line = StandardParts.of(random_model(games, (16, 1, 2, 2, 16))), line_of(chess.Board())

    def changes(bands):
        book = common_book([load_games(text.encode())], 1, bands)
        policy = policy_of(replace(parts, book=book).model(PlaySettings(), About()))
        shares = np.array(
            [policy.predict_one(line, Context(elo)).probabilities for elo in range(2000, 2401, 25)]
        )
        return np.abs(np.diff(shares, axis=0)).max(), np.abs(shares[-1] - shares[0]).max()

    assert changes(NO_BANDS)[0] > 0.4
    step, whole = changes(BANDS)
    assert step < 0.04 and whole > 0.4


def test_no_legal_move_and_one(games):
    policy = policy_of(random_model(games, (16, 1, 2, 2, 16)))
    assert (
        len(policy.predict_one(line_of(chess.Board("7k/5Q2/6K1/8/8/8/8/8 b - - 0 1")), Context()).moves) == 0
    )
    assert policy.predict_one(
        line_of(chess.Board("7k/8/5K2/8/8/8/8/6R1 b - - 0 1")), Context()
    ).outputs.tolist() == [1]


@pytest.mark.parametrize(
    "name",
    [
        "shared.move",
        "shared.board.bias",
        "shared.squares",
        "book.counts",
        "book.bands",
        "probe.output",
        "networks.common",
        "shared.think",
    ],
)
def test_arrays_that_do_not_fit_are_refused(games, name):
    model = random_model(games, (16, 1, 2, 2, 16), everything=True)
    with pytest.raises(ModelError, match="damaged"):
        policy_of(replace(model, arrays={**model.arrays, name: model.arrays[name][1:]}))


def test_other_inputs_are_refused_by_name(games):
    with pytest.raises(ModelError, match=r"inputs are 'other'.*planes32"):
        policy_of(replace(random_model(games, (16, 1, 2, 2, 16)), inputs="other"))
    later = random_model(games, (16, 1, 2, 2, 16), everything=True)
    with pytest.raises(ModelError, match="looks ahead with 'probe-v19'"):
        policy_of(replace(later, inputs=later.inputs + "9"))


def test_the_book_keeps_what_was_reached_twice(games):
    assert len(common_book([games.take(slice(1))], 10).entries) == 0
    book = Book.from_arrays(common_book([games.take(np.array([0, 0, 0]))], 10).arrays())
    assert book.counts.tolist() == [3] * 10
    assert (np.diff(book.entries) > 0).all()


def test_thinning_keeps_the_played_move_and_stands_for_the_rest(games):
    examples = Examples.of(games, np.arange(4000))
    whole, thinned = batch_of(examples), batch_of(examples, thinned=True)
    assert np.array_equal(whole.move_features[whole.played], thinned.move_features[thinned.played])
    assert thinned.ends[-1] < 0.9 * whole.ends[-1]
    assert np.exp(thinned.boosts[: thinned.ends[-1]]).sum() == pytest.approx(whole.ends[-1], rel=0.03)
