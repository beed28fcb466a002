"""The shared layers: training and play compute the same, and the optimiser optimises."""

from dataclasses import replace

import chess
import numpy as np
import pytest

from annchess.errors import ModelError
from annchess.features.context import Context
from annchess.games import Site, Speed
from annchess.kernel.convert import Line, line_of
from annchess.model.book import Book
from annchess.model.file import Model, PlaySettings
from annchess.model.networks import Networks
from annchess.model.policy import policy_of
from annchess.model.shared_weights import first_weights
from annchess.model.standard import StandardParts
from annchess.pipeline.data.examples import Examples
from annchess.pipeline.recipes.standard.batches import batch_of
from annchess.pipeline.recipes.standard.book import Lookup, common_book
from annchess.pipeline.recipes.standard.predictions import Scores
from annchess.pipeline.recipes.standard.shared_layers import forward
from annchess.pipeline.training.soap import Soap
from annchess.pipeline.training.tensorflow_setup import tf


def random_model(games, sizes):
    random = np.random.default_rng(0)
    weights = first_weights(*sizes, random)
    weights = {name: w + random.normal(0, 0.05, w.shape) for name, w in weights.items()}
    networks = Networks.zeros((48, 5, 1))
    networks.assign(np.arange(1856), random.normal(0, 0.2, networks.parameters().shape))
    book = replace(common_book([games, games], 20), book_weight=np.tile([3.0, 0.8], (4, 1)))
    return Model.from_bytes(
        StandardParts(weights, networks, book).model(PlaySettings(), {}).to_bytes(), "model"
    )


@pytest.mark.parametrize("sizes", [(21, 2, 3, 6, 40), (144, 0, 16, 32, 128)])
def test_training_and_play_give_the_same_outputs(games, sizes):
    model = random_model(games, sizes)
    parts = StandardParts.of(model)
    weights, networks, book = parts.weights, parts.networks, parts.book
    games = replace(games, ratings=np.full_like(games.ratings, 1650), sources=np.zeros_like(games.sources))
    examples = Examples.of(games, np.arange(games.offsets[1]))
    batch = batch_of(examples)
    outputs, real = (
        forward({name: tf.constant(w) for name, w in weights.items()}, batch),
        slice(batch.ends[-1]),
    )
    seen = np.hstack([outputs.vectors[real], outputs.summaries.numpy()[batch.owners[real]]])
    scores = Scores(outputs.logits.numpy()[real], batch.slots[real], seen, batch.played, batch.ends)
    trained = Lookup.of(book, examples, scores).blended(
        scores.probabilities(scores.corrections(networks)), book.book_weight
    )

    line, context = games.line(0), Context(1650, Site.FIDE, Speed(games.speeds[0]))
    played = [
        policy_of(model).score(Line(line.history[: n + 1], line.moves[:n]), context)
        for n in range(len(examples))
    ]
    assert np.concatenate([one.outputs for one in played]) == pytest.approx(2 * trained - 1, abs=1e-3)
    assert np.ptp(trained) > 0.3
    expected = tf.nn.softmax(outputs.outcomes[0]).numpy()
    assert policy_of(model).outcomes(line.history[:1], context)[0] == pytest.approx(expected, abs=1e-3)


def test_no_legal_move_and_one(games):
    policy = policy_of(random_model(games, (16, 1, 2, 2, 16)))
    assert len(policy.score(line_of(chess.Board("7k/5Q2/6K1/8/8/8/8/8 b - - 0 1")), Context()).moves) == 0
    assert policy.score(
        line_of(chess.Board("7k/8/5K2/8/8/8/8/6R1 b - - 0 1")), Context()
    ).outputs.tolist() == [1]


@pytest.mark.parametrize("name", ["shared.move", "shared.board.bias", "shared.squares", "book.counts"])
def test_arrays_that_do_not_fit_are_refused(games, name):
    model = random_model(games, (16, 1, 2, 2, 16))
    with pytest.raises(ModelError, match="damaged"):
        policy_of(replace(model, arrays={**model.arrays, name: model.arrays[name][1:]}))


def test_other_inputs_are_refused_by_name(games):
    with pytest.raises(ModelError, match=r"inputs are 'other'.*planes32"):
        policy_of(replace(random_model(games, (16, 1, 2, 2, 16)), inputs="other"))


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


def test_soap_beats_adam_on_correlated_inputs_and_leaves_unused_ones():
    random = np.random.default_rng(0)
    inputs = (random.normal(size=(256, 1)) + 0.05 * random.normal(size=(256, 12))).astype(np.float32)
    inputs[:, -1] = 0
    wanted = inputs @ random.normal(size=(12, 8)).astype(np.float32)
    weight = tf.Variable(tf.zeros((12, 8)))
    soap = Soap({"layer": weight}, tf.float32, ["layer"])

    def error_left(rotate):
        weight.assign(tf.zeros_like(weight))
        soap.restore({})
        for step in range(200):
            gradient = {"layer": tf.constant(inputs.T @ (inputs @ weight.numpy() - wanted) / 256)}
            soap.observe(gradient)
            if rotate and step % 20 == 0:
                soap.refresh()
            soap.step(gradient, tf.constant(0.05 * (1 - step / 200)), tf.constant(0.0))
        return np.square(inputs @ weight.numpy() - wanted).mean()

    assert 3 * error_left(rotate=True) < error_left(rotate=False)
    assert not weight.numpy()[-1].any()
