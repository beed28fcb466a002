"""The standard recipe on a real cluster."""

from dataclasses import replace

import chess
import chess.pgn
import numpy as np
import pytest

from annchess.cluster.data.preprocess import preprocess
from annchess.cluster.train import train
from annchess.folders import PACKAGE_DATA
from annchess.model.library import load_model
from annchess.pipeline.data.dataset import Dataset, read_shard
from annchess.pipeline.data.preprocess_settings import PreprocessSettings
from annchess.pipeline.recipes.standard.settings import StandardSettings
from annchess.pipeline.store.store import Store
from annchess.pipeline.training.batch_plan import DataSplit, examples_in, plan_batches

SMALL = StandardSettings(
    width=16,
    square_width=4,
    channels=4,
    move_width=16,
    batch=32,
    passes=1,
    replicas=2,
    reserved=0.3,
    epochs=5,
)


@pytest.fixture(scope="module")
def store(cluster, tmp_path_factory):
    store = Store(str(tmp_path_factory.mktemp("standard")))
    settings = PreprocessSettings(held_out=0.1, max_games=350)
    preprocess([str(PACKAGE_DATA / "demo.pgn.zst")], store, settings, cluster=cluster, games_only=True)
    return store


def test_a_pass_assigns_each_position_once_and_none_that_is_kept_back(store):
    dataset = Dataset.open(store)
    data_split, (shard,) = DataSplit(dataset.split, 0.3), dataset.shards
    games = read_shard(store, shard)
    assignments = [
        assignment for round_ in plan_batches(SMALL.schedule(dataset), 2, seed=0) for assignment in round_
    ]
    assigned = np.concatenate(
        [
            examples_in(store, data_split, assignment, np.random.default_rng(0)).rows
            for assignment in assignments
        ]
    )
    game, ply = assigned["game"] % len(games), assigned["ply"]
    assert not (data_split.held_out(games) | data_split.reserved(games))[game].any()
    wanted = data_split.shared(games)[games.game_of_move()] & (games.ply_of_move() >= 8)
    assert sorted((games.offsets[game] + ply)[ply >= 8]) == np.flatnonzero(wanted).tolist()


def test_it_learns_and_resumes_past_a_damaged_checkpoint(store, cluster, tmp_path):
    first = train(store, "small", SMALL, cluster=cluster)
    model = load_model(first.model)
    assert first.trained == 1856
    assert first.held_out_top1 > 0.2  # a random move scores 0.06
    assert model.about["replicas"] == 2

    newest = max(name for name in store.list(first.record.folder) if "/checkpoints/" in name)
    store.put_plain(newest, store.get_plain(newest)[:-100])
    store.delete("models/small.annchess")
    again = train(store, "small", SMALL, cluster=cluster)
    assert again.trained == 0
    assert any("damaged" in failure for failure in again.record.failures)
    assert load_model(again.model).to_bytes() == model.to_bytes()


def biased_game(random, liking):
    board = chess.Board()
    while len(board.move_stack) < 30 and (moves := list(board.legal_moves)):
        view = 0 if board.turn else 56
        likings = [liking[move.from_square ^ view, move.to_square ^ view] for move in moves]
        board.push(moves[np.argmax(likings + random.gumbel(size=len(moves)))])
    return str(chess.pgn.Game.from_board(board))


def test_the_networks_learn_a_bias_for_each_move_that_the_shared_layers_missed(cluster, tmp_path):
    random = np.random.default_rng(0)
    liking = random.normal(0, 2, (64, 64))
    games = "\n\n".join(biased_game(random, liking) for _ in range(200))
    (tmp_path / "games.pgn").write_text(games)
    preprocess(
        tmp_path / "games.pgn",
        tmp_path / "store",
        PreprocessSettings(held_out=0.2),
        cluster=cluster,
        games_only=True,
    )
    untrained = replace(SMALL, learning_rate=1e-6, passes=0.1, replicas=1, reserved=0.9, decay=1)
    earned = load_model(train(tmp_path / "store", "biased", untrained, cluster=cluster).model).about[
        "held_out"
    ]
    assert earned["with_networks"]["log_loss"] < earned["shared_layers"]["log_loss"] - 0.05


def test_three_games_are_enough_to_finish(cluster, tmp_path):
    store = Store(str(tmp_path))
    preprocess(
        [str(PACKAGE_DATA / "demo.pgn.zst")],
        store,
        PreprocessSettings(held_out=0, max_games=3),
        cluster=cluster,
    )
    done = train(store, "tiny", replace(SMALL, replicas=0, reserved=0.001), cluster=cluster)
    assert (done.fallbacks, done.held_out_top1) == (1856, None)
