"""What 0.3.0 stored in training: a store, a model of `--inputs moves`, and a thrifty one."""

import json
import tarfile
from pathlib import Path

import chess
import pytest

from annchess import Store, build_player
from annchess.interface.cli import run
from annchess.pipeline.data.dataset import Dataset, read_shard

V3 = Path(__file__).parent / "v3"
EXPECTED = json.loads((V3 / "expected.json").read_text())


@pytest.fixture(autouse=True)
def unpacked(tmp_path, monkeypatch):
    with tarfile.open(V3 / "files.tar.xz") as files:
        files.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("model", EXPECTED["advice"])
def test_each_model_gives_the_advice_that_it_gave(model):
    advice = build_player(f"advisor:model={model}").advise(chess.Board())
    expected = EXPECTED["advice"][model]
    assert {move.san: move.probability for move in advice.moves} == pytest.approx(expected, abs=1e-4)
    assert len(set(expected.values())) > 5


def test_the_store_opens_whole():
    store = Store("store")
    assert read_shard(store, Dataset.open(store).shards[0]).hashes.tolist() == EXPECTED["hashes"]


@pytest.mark.parametrize("name", EXPECTED["runs"])
def test_a_finished_run_is_not_trained_again(name, scheduler_address, capsys):
    train = f"train --store store --name {name} {EXPECTED['runs'][name]} --json"
    assert run([*train.split(), "--scheduler", scheduler_address]) == 0
    assert json.loads(capsys.readouterr().out)["trained"] == 0
