"""Runs side by side, their names as specs, and the baselines that their figures stand beside."""

import json
import re
import shlex
import shutil
from collections import Counter
from pathlib import Path

import chess
import numpy as np
import pytest

import annchess
from annchess.cluster.store.store import Store
from annchess.interface.cli import run
from annchess.interface.report.next_steps import after_preprocess
from annchess.kernel.convert import board_of, decode
from annchess.pipeline.data.dataset import Dataset, Split, held_out, read_shard
from annchess.pipeline.named_runs import resolve_run_names
from annchess.players.spec import Spec

SETTINGS = annchess.PreprocessSettings(held_out=0.2)


@pytest.fixture(scope="module")
def trained(habitual_pgn, cluster, tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("compared") / "my store")
    annchess.preprocess(habitual_pgn, store, SETTINGS, cluster=cluster)
    runs = {}
    for name, hidden, epochs in (("brief", 2, 2), ("longer", 4, 15)):
        settings = annchess.PosterSettings(hidden=(hidden,), epochs=epochs, min_examples=20)
        runs[name] = annchess.train(store, name, settings, cluster=cluster)
    return store, runs


@pytest.fixture
def store(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Store(shutil.copytree(trained[0].url, tmp_path / "my store"))


@pytest.fixture
def call(store, capsys):
    def call(*words, status=0):
        assert run([*words, "--store", "my store"]) == status
        said = capsys.readouterr()
        if status:
            return said.err
        return json.loads(said.out) if "--json" in words else said.out

    return call


def games_in(store):
    [shard] = Dataset.open(store).shards
    return read_shard(store, shard)


def test_compare_train_and_accuracy_give_the_same_figures(trained, call):
    result = call("compare", "brief", "longer", "--json")
    brief, longer = result["runs"]
    assert result["differing"] == ["hidden", "epochs"]
    assert (longer["name"], longer["settings"]["hidden"]) == ("longer", [4])
    assert longer["top1"] == trained[1]["longer"].held_out_top1
    assert longer["parameters"] == trained[1]["longer"].trained * (64 * 4 + 4 + 4 + 1)
    assert (
        0
        < longer["cpu_seconds"]
        <= sum(sum(one.values()) for one in trained[1]["longer"].record.workers.values())
    )
    assert "difference" not in brief
    assert longer["difference"] == pytest.approx(longer["top1"] - brief["top1"])
    alone = call("accuracy", "longer:a=0", "--vs", "advisor:model=brief,a=0", "--json")
    for key in ("top1", "difference", "difference_low", "difference_high"):
        assert alone[key] == longer[key]
    assert alone["baselines"] == result["baselines"]
    assert result["baselines"]["commonest"] == trained[1]["longer"].baselines.commonest


def test_the_baselines_are_those_that_python_chess_finds(store):
    games = games_in(store)
    is_held_out = held_out(games, Dataset.open(store))
    plays = Counter(decode(move, chess.WHITE) for move in games.take(~is_held_out).moves)
    found = annchess.compare(store, ["brief", "longer"])
    table = found.runs[0].accuracy.predictions
    chances = []
    surely_commonest = 0
    perhaps_commonest = 0
    for row, played in zip(table.rows, table.played, strict=True):
        board = board_of(row)
        legal = list((board if board.turn else board.mirror()).legal_moves)
        most = max(plays[move] for move in legal)
        tied = [move for move in legal if plays[move] == most]
        chances.append(1 / len(legal))
        surely_commonest += tied == [decode(played, chess.WHITE)]
        perhaps_commonest += decode(played, chess.WHITE) in tied
    assert found.baselines.random == pytest.approx(np.mean(chances))
    assert 0 < surely_commonest <= round(found.baselines.commonest * len(table)) <= perhaps_commonest
    assert found.runs[0].accuracy.move_counts.plays.sum() == plays.total()


def test_games_that_a_run_saw_are_never_measured(store, call, cluster, habitual_pgn):
    resplit = annchess.PreprocessSettings(held_out=0.5, seed=7)
    annchess.preprocess(habitual_pgn, store, resplit, cluster=cluster)
    annchess.train(store, "new", annchess.PosterSettings(hidden=(2,), epochs=1), cluster=cluster)
    games = games_in(store)
    old_side = held_out(games, Split(0, 0.2))
    both = games.take(old_side & held_out(games, Split(7, 0.5)))
    found = annchess.compare(store, ["brief", "new"])
    assert np.array_equal(found.runs[0].accuracy.predictions.played, both.moves[both.ply_of_move() >= 10])
    assert any(note.startswith("brief: It was trained on another version") for note in found.notes)
    assert call("accuracy", "brief:a=0", "--json")["games"] == old_side.sum() > len(both)


def test_a_store_that_holds_nothing_unseen_is_refused(store, call, cluster, tmp_path):
    (tmp_path / "short.pgn").write_text("1. e4 e5 *\n")
    annchess.preprocess(tmp_path / "short.pgn", store, SETTINGS, cluster=cluster, replace=True)
    assert "holds no game out" in call("compare", "brief", "longer", status=1)


def test_the_page_stands_alone(call):
    text = call("compare", "brief", "longer", "--out", "page.html")
    page = Path("page.html").read_text(encoding="utf-8")
    assert re.findall(r'(?:src|href)="(\w*)', page) == ["data", "data"]
    for fact in ("--hidden", "Parameters", "CPU time", "commonest move", "still improving"):
        assert fact in page and fact in text
    assert str(Path.cwd()) not in page


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["compare", "brief"], "two or more"),
        (["compare", "brief", "brief"], "two or more"),
        (["compare", "brief", "lnoger"], "It has: brief, longer."),
        (["accuracy", "lnoger"], "It has: brief, longer."),
        (["inspect", "lnoger"], "It has: brief, longer."),
        (["accuracy", "brief", "--min-elo", "2000"], "Filters choose among the games of files"),
    ],
)
def test_wrong_calls_say_what_to_change(call, words, said):
    assert said in call(*words, status=2)


def test_a_run_s_name_stands_for_its_model(store, call):
    path = str(Path("my store/models/brief.annchess"))
    assert Spec.parse(resolve_run_names("brief:a=2", store)) == Spec("advisor", {"model": path, "a": "2"})
    nested = Spec.parse(resolve_run_names("mpc:base=(advisor:model=brief)", store))
    assert Spec.parse(nested.options["base"]).options == {"model": path}
    for unchanged in ("random", "advisor:model=default", "stockfish:model=brief", path):
        assert resolve_run_names(unchanged, store) == unchanged
    assert call("inspect", "brief", "--json")["recipe"] == "poster"


def suggested(text):
    return [shlex.split(line)[1:] for line in text.splitlines() if line.startswith("  annchess ")]


@pytest.mark.parametrize(
    ("positions", "runs"),
    [
        (500, ["--name standard --base shipped"]),
        (3000, ["--recipe poster --inputs moves --name moves", "--name standard --base shipped"]),
        (
            5_000_000,
            [
                "--recipe poster --inputs moves --name moves",
                "--recipe poster --name poster",
                "--name standard",
            ],
        ),
    ],
)
def test_the_runs_suggested_suit_the_size_of_the_store(store, positions, runs):
    assert [" ".join(words[1:-2]) for words in suggested(after_preprocess(store, positions))] == runs


def test_each_stage_s_next_commands_work_as_printed(call, habitual_pgn, scheduler_address, capsys):
    ending = "7k/8/6K1/8/8/8/8/R7 w - - 90 1"
    Path("small.toml").write_text(
        f'scheduler = "{scheduler_address}"\nhidden = 2\nepochs = 1\n'
        f'[sweep]\ngames = 2\nvalues = "1"\nfen = "{ending}"\n'
    )

    def follow(words):
        assert run([*words, "--config", "small.toml"]) == 0
        return suggested(capsys.readouterr().out)

    _moves, poster, _standard = follow(
        ["preprocess", str(habitual_pgn), "--held-out", "0.2", "--store", "my store"]
    )
    sweep, compare = follow(poster)
    assert compare[:3] == ["compare", "longer", "poster"]
    follow(sweep)
    assert annchess.load_model("my store/models/poster.annchess").play.a == 1
    [sweep] = follow(compare)
    follow(sweep)


def test_a_dry_run_writes_nothing_and_counts_the_workers(store, call):
    before = store.list()
    flags = ["--recipe", "poster", "--hidden", "2", "--epochs", "2", "--workers", "4"]
    result = call("train", *flags, "--dry-run", "--json")
    assert store.list() == before
    assert list(result["stages"]) == ["poster patterns", "1856 networks"]
    shared = sum(result["stages"].values())
    assert result["core_seconds"] - result["seconds"] == pytest.approx(shared * 3 / 4)
