import math
import shutil
from dataclasses import replace
from pathlib import Path

import chess
import numpy as np
import pytest

from annchess import build_player, inspect_model
from annchess.cluster.store.store import Store
from annchess.evaluation.nnue.file import load_nnue
from annchess.evaluation.nnue.network import Nnue
from annchess.interface.cli import run
from annchess.kernel.convert import Line, encode, line_of
from annchess.kernel.slots import SLOT_OF_MOVE, SLOTS
from annchess.models.library import load_model
from annchess.pipeline.recipes.poster.expand_moves import expand_moves
from annchess.pipeline.recipes.poster.settings import PosterSettings
from annchess.pipeline.train import train
from annchess.pipeline.training.curves import still_improving
from annchess.policies.by_recipe import policy_of
from annchess.policies.context import Context
from annchess.policies.features.move_values import VALUE_FEATURES, WIDE_LEAD
from annchess.policies.networks import Networks
from annchess.policies.poster.move_inputs import INPUT_SCALE, WIDTH, candidates_of, inputs_of
from annchess.support.errors import InputError, ModelError, UsageError

SMALL = PosterSettings(inputs="moves", hidden=(8,), epochs=8, common_epochs=25, decay=10.0, min_examples=20)


@pytest.fixture(scope="module")
def nnue():
    return Nnue.packed(load_nnue(None).arrays)


def expanded(games, nnue, slot_rate=1.0):
    held = np.arange(len(games)) == 0
    return expand_moves(games, nnue, held, np.full(SLOTS, slot_rate), np.random.default_rng(0))


def inputs_in_play(nnue, line):
    candidates = candidates_of(nnue, line, np.array([len(line.moves)]))
    return candidates.moves, inputs_of(line, candidates, np.arange(len(candidates.moves)))


def new_store(folder, pgn, address, *flags):
    place = ["--store", str(folder), "--scheduler", address]
    assert run(["preprocess", str(pgn), *place, "--games-only", "--held-out", "0.1", *flags]) == 0
    return Store(folder)


@pytest.fixture(scope="module")
def trained(habitual_pgn, cluster, scheduler_address, tmp_path_factory):
    store = new_store(tmp_path_factory.mktemp("store"), habitual_pgn, scheduler_address)
    return store, train(store, "small", SMALL, cluster=cluster)


@pytest.fixture(scope="module")
def one_network(trained, cluster):
    settings = PosterSettings(inputs="moves", one_network=True, hidden=(8,), epochs=20)
    return train(trained[0], "one", settings, cluster=cluster)


def test_the_inputs_show_the_pawns_the_kings_and_the_rivals_from_the_movers_side(nnue):
    board = chess.Board("6k1/5p2/8/3r4/2Q5/8/P3P3/1K6 b - - 0 1")
    board.set_piece_at(chess.A4, chess.Piece.from_symbol("r"))
    moves, inputs = inputs_in_play(nnue, line_of(board))
    assert inputs.shape == (board.legal_moves.count(), WIDTH)
    pawns = {chess.square_name(8 + index): value for index, value in enumerate(inputs[0, 64:112]) if value}
    assert pawns == {"f2": 16, "a7": -16, "e7": -16}
    assert (inputs[0, 112:116] // 4).tolist() == [6, 0, 1, 7]
    assert inputs[0, 154] == int(10 * math.log(len(moves)))
    assert moves[inputs[:, -1] == 0].tolist() == [encode(chess.Move.from_uci("a4c4"), chess.BLACK)]


def test_patterns_have_the_inputs_that_play_computes(games, nnue):
    games = games.take(slice(2))
    games = replace(games, chosen=np.arange(len(games.moves)) % 3 > 0)
    cases = set()
    for index in np.flatnonzero(games.chosen):
        game = games.game_of_move()[index]
        ply = index - games.offsets[game]
        whole = games.line(game)
        moves, inputs = inputs_in_play(nnue, Line(whole.history[: ply + 1], whole.moves[:ply]))
        for move, row in zip(moves, inputs, strict=True):
            cases.add((SLOT_OF_MOVE[move], row.tobytes(), move == games.moves[index], game == 0))
    patterns = expanded(games, nnue)
    rows = map(np.ndarray.tobytes, patterns.inputs)
    assert set(zip(patterns.slots, rows, patterns.played, patterns.held_out, strict=True)) <= cases
    assert patterns.played.sum() == games.chosen.sum() < len(patterns)


@pytest.fixture(scope="module")
def passed_over(games, nnue):
    """int[positions, 3]: the moves not played that trail the best by much, by a little, and hardly at all."""
    counts = []
    for game in range(len(games)):
        line = games.line(game)
        candidates = candidates_of(nnue, line, np.arange(len(line.moves)))
        plies = np.repeat(candidates.plies, np.diff(candidates.ends, prepend=0))
        kinds = np.digitize(candidates.values[:, WIDE_LEAD], [-12, -3])
        in_game = np.zeros((len(line.moves), 3))
        np.add.at(in_game, (plies, kinds), candidates.moves != line.moves[plies])
        counts.append(in_game)
    return np.concatenate(counts)


@pytest.mark.parametrize("slot_rate", [1.0, 0.5, 0.2])
def test_base_logits_undo_the_sampling(games, nnue, passed_over, slot_rate):
    """Each count must lie within three standard deviations of what the stated rates give."""
    patterns = expanded(games, nnue, slot_rate)
    yes = slot_rate * len(passed_over)
    assert abs(patterns.played.sum() - yes) <= 3 * math.sqrt(yes * (1 - slot_rate))

    rates = np.array([0.015, 0.08, 0.25])
    kinds = np.digitize(patterns.inputs[:, -1 - VALUE_FEATURES + WIDE_LEAD], [-12, -3])
    np.testing.assert_allclose(patterns.bases, -np.log(rates[kinds]), rtol=1e-6)
    # A quarter of the positions give all the "no" patterns, so those of one position go together.
    chances = 4 * rates * slot_rate
    means = passed_over * chances
    variances = (means * (1 - chances) + means**2) / 4 - (means / 4) ** 2
    errors = np.bincount(kinds[~patterns.played]) - means.sum(axis=0) / 4
    assert (np.abs(errors) <= 3 * np.sqrt(variances.sum(axis=0))).all()
    assert np.quantile(patterns.draws, [0.25, 0.75]) == pytest.approx([0.25, 0.75], abs=0.03)


def test_the_networks_start_from_a_common_one_and_learn_more(trained):
    training = trained[1]
    assert 0 < training.trained == SLOTS - training.fallbacks
    common = training.record.curves["common network"]
    assert common[-1]["held_out_loss"] < common[0]["held_out_loss"] / 2
    inspection = inspect_model(training.model)
    assert sum(slot.trained for slot in inspection.slots) == training.trained
    for slot in inspection.slots:
        if slot.trained:
            assert slot.curve[0]["training"] == 0
    assert np.median([slot.curve[-1]["training"] for slot in inspection.slots if slot.trained]) > 0.01
    assert training.held_out_top1 > 0.4
    assert "common network" in inspection.notes[0]
    assert len(common) == 1 + SMALL.common_epochs
    assert still_improving(training.record)[0].endswith("More --common-epochs may help.")


def test_one_network_plays_every_slot_as_rprop_left_it(one_network, games, nnue):
    model = load_model(one_network.model)
    common = model.arrays["networks.common"]
    stored = Networks.from_arrays(model.arrays).parameters()
    assert (stored == stored[0]).all()
    # Storing may move a weight by half of an 8-bit step of its unit, and a bias not at all.
    ends = np.cumsum([WIDTH * 8, 8, 8])
    first_layer, last_layer, *_ = np.split(np.abs(common), ends)
    largest = [np.tile(first_layer.reshape(WIDTH, 8).max(axis=0), WIDTH), [last_layer.max()] * 8, [0] * 9]
    assert (np.abs(stored[0] - common) <= 0.501 * np.concatenate(largest) / 127).all()

    weights, output_weights, biases, output_bias = np.split(stored[0], ends)
    whole = games.line(0)
    for ply in range(0, 40, 3):
        line = Line(whole.history[: ply + 1], whole.moves[:ply])
        _, inputs = inputs_in_play(nnue, line)
        logits = (
            np.tanh(inputs * INPUT_SCALE @ weights.reshape(WIDTH, 8) + biases) @ output_weights + output_bias
        )
        prediction = policy_of(model).predict_one(line, Context())
        np.testing.assert_allclose(prediction.outputs, np.tanh(logits / 2), atol=2e-4)
        assert prediction.probabilities.sum() == pytest.approx(1)
    assert not any(slot.trained for slot in inspect_model(model).slots)


def test_the_model_plays_and_has_no_scores_for_a_finished_game(trained):
    assert build_player(trained[1].spec).choose(chess.Board()).move in chess.Board().legal_moves
    mated = line_of(chess.Board("7k/6Q1/6K1/8/8/8/8/8 b - - 0 1"))
    assert not len(policy_of(load_model(trained[1].model)).predict_one(mated, Context()).outputs)


def test_a_model_needs_the_nnue_that_it_carries(trained):
    model = load_model(trained[1].model)
    assert model.nnue.same_networks(load_nnue(None))
    with pytest.raises(ModelError, match="lacks the NNUE"):
        policy_of(replace(model, nnue=None))


def test_a_run_that_lost_a_file_of_each_stage_resumes_to_the_same_model(trained, cluster, tmp_path):
    folder = shutil.copytree(trained[0].url, tmp_path / "store")
    (folder / "models/small.annchess").unlink()
    for pattern in ("patterns/*/*.index", "runs/small/**/network.bin", "runs/small/**/0000-*.group"):
        next(folder.glob(pattern)).unlink()
    again = train(folder, "small", SMALL, cluster=cluster)
    assert again.trained < trained[1].trained
    assert Path(again.model).read_bytes() == Path(trained[1].model).read_bytes()


def test_too_few_games_are_refused(habitual_pgn, cluster, scheduler_address, tmp_path):
    store = new_store(tmp_path, habitual_pgn, scheduler_address, "--max-games", "5")
    with pytest.raises(InputError, match="Too few games"):
        train(store, "few", SMALL, cluster=cluster)


def test_defaults_follow_the_inputs_and_yield_to_what_is_given():
    assert PosterSettings().hidden == (128, 128)
    assert PosterSettings(inputs="moves").hidden == (32, 16)
    assert PosterSettings(inputs="moves", hidden=(128, 128)).hidden == (128, 128)
    assert PosterSettings(inputs="moves", one_network=True).epochs > PosterSettings(inputs="moves").epochs


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"inputs": "clocks"}, "squares or moves"),
        ({"one_network": True}, "needs --inputs moves"),
        ({"inputs": "moves", "no_ratio": 5}, "--no-ratio is for squares"),
        ({"common_epochs": 5}, "--common-epochs is for"),
        ({"inputs": "moves", "one_network": True, "common_epochs": 5}, "--common-epochs is for"),
        ({"inputs": "moves", "hidden": (1024,)}, "--hidden must"),
    ],
)
def test_settings_that_do_not_fit_the_inputs_are_refused(wrong, message):
    with pytest.raises(UsageError, match=message):
        PosterSettings(**wrong)
