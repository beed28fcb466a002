"""What 0.2.0 stored: a store with clocks and look-ahead, its models, and a user's home folder."""

import json
import tarfile
from pathlib import Path

import chess
import pytest

from annchess import Limit, Store, build_player, load_games
from annchess.advisor.advice import advice_of
from annchess.coach.puzzles import decks
from annchess.interface.cli import run
from annchess.interface.web import partners
from annchess.pipeline.data.dataset import Dataset, read_shard
from annchess.pipeline.data.patterns import read_patterns
from annchess.pipeline.recipes.nnue.labels import Labels

V2 = Path(__file__).parent / "v2"
EXPECTED = json.loads((V2 / "expected.json").read_text())


@pytest.fixture(autouse=True)
def unpacked(tmp_path, monkeypatch, sites):
    with tarfile.open(V2 / "files.tar.xz") as files:
        files.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ANNCHESS_HOME", str(tmp_path / "home"))


@pytest.fixture
def board():
    board = chess.Board()
    for move in ("e4", "e5", "Nf3"):
        board.push_san(move)
    return board


@pytest.mark.parametrize("spec", EXPECTED["advice"])
def test_each_kind_of_model_gives_the_advice_that_it_gave(spec, board):
    field, expected = EXPECTED["advice"][spec]
    with build_player(spec) as player:
        found = {move.san: getattr(move, field) for move in advice_of(player, board).moves}
    assert found == pytest.approx(expected, abs=1e-4)
    assert len(set(expected.values())) > 5


def test_a_person_keeps_their_pace_name_and_puzzles(board):
    advice = build_player("advisor:model=ann").advise(board, Limit(clock=200))
    assert advice.think_seconds == pytest.approx(EXPECTED["think_seconds"], rel=1e-3)
    assert partners.typed_names() == {"ann": "ANN"}
    assert [entry.schedule.failures for entry in decks.load(EXPECTED["deck"]).waiting()] == [0, 1]


@pytest.mark.parametrize("account", ["lichess:Ann", "chesscom:Ann"])
def test_an_account_opens_without_its_site(account):
    assert sorted(load_games(account).hashes.tolist()) == sorted(EXPECTED["hashes"])


def test_the_store_opens_whole():
    store = Store("store")
    games = read_shard(store, Dataset.open(store).shards[0])
    assert (games.hashes.tolist(), games.clocks.sum()) == (EXPECTED["hashes"], EXPECTED["clocks"])
    ((name, count),) = EXPECTED["patterns"].items()
    assert len(read_patterns(store, [name])) == count
    assert sum(len(Labels(**store.get_arrays(name)).scores) for name in store.list("labels")) >= 300


def test_its_finished_run_is_not_trained_again(scheduler_address, capsys):
    shape = (
        "--width 8 --blocks 0 --square-width 1 --channels 2 --move-width 8 --hidden 1 --batch 16 --epochs 3"
    )
    inputs = (
        "--inputs clocks,opponent,chesscom,evaluation --rating-bands --lookahead 200 --nnue nnue.annchess"
    )
    train = f"train --store store --name looking {shape} {inputs} --replicas 1 --reserved 0.4 --json"
    assert run([*train.split(), "--scheduler", scheduler_address]) == 0
    assert json.loads(capsys.readouterr().out)["trained"] == 0
