import json
import re
import shlex
import shutil
import tracemalloc
from dataclasses import replace
from html import unescape
from pathlib import Path

import numpy as np
import pytest

from annchess import SarsaSettings, build_player, inspect_model
from annchess.cluster.store.store import Store
from annchess.interface.cli import run
from annchess.interface.report.run import write_report
from annchess.kernel.slots import SLOTS
from annchess.models.library import load_model
from annchess.pipeline.data.dataset import Dataset
from annchess.pipeline.data.patterns import read_index, read_patterns
from annchess.pipeline.recipes.poster.assemble import corrections
from annchess.pipeline.recipes.poster.expand import pattern_file
from annchess.pipeline.recipes.poster.settings import PosterSettings
from annchess.pipeline.train import train
from annchess.pipeline.training import groups, networks, rprop
from annchess.pipeline.training.run_record import read_records, slots_published
from annchess.policies.networks import Networks
from annchess.support.errors import StoreError, UsageError
from annchess.support.folders import PACKAGE_DATA

SMALL = PosterSettings(hidden=(8,), epochs=15, min_examples=20)
FLAGS = ["--recipe", "poster", "--name", "small", "--hidden", "8", "--epochs", "15", "--min-examples", "20"]


def preprocess(pgn, store, address):
    place = ["--store", str(store), "--scheduler", address]
    assert run(["preprocess", str(pgn), *place, "--held-out", "0.1", "--patterns"]) == 0


@pytest.fixture(scope="module")
def original(habitual_pgn, cluster, scheduler_address, tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("store"))
    preprocess(habitual_pgn, store, scheduler_address)
    return store, train(store, "small", SMALL, cluster=cluster)


@pytest.fixture
def store(original, tmp_path):
    """A copy of a store with one finished run."""
    return Store(shutil.copytree(original[0].url, tmp_path / "store"))


@pytest.fixture
def model_bytes(original):
    return Path(original[1].model).read_bytes()


@pytest.fixture
def command(store, scheduler_address, capsys):
    def call(name, *arguments, status=0):
        place = ["--scheduler", scheduler_address] if name == "train" else []
        assert run([name, "--store", store.url, *place, *map(str, arguments)]) == status
        return capsys.readouterr()

    return call


def paths(store, pattern):
    return sorted(Path(store.url).rglob(pattern))


def test_the_model_learns_and_the_run_is_recorded(original):
    store, done = original
    assert done.trained + done.fallbacks == done.networks == SLOTS
    assert done.held_out_top1 > 0.1  # of about 30 legal moves
    used = load_model(done.model).arrays["patterns_used"]
    assert done.patterns == used.sum()
    assert 0 < done.fallbacks == (used.sum(axis=1) == 0).sum() < SLOTS
    (record,) = read_records(store)
    assert (record.state, record.failures, slots_published(store, record)) == ("finished", [], SLOTS)
    curve = record.curves["1856 networks"]
    assert len(curve) == SMALL.epochs + 1
    assert curve[-1]["held_out_loss"] < curve[0]["held_out_loss"]
    assert len(paths(store, "*.group")) >= 16


def test_the_model_records_each_networks_patterns_and_held_out_gain(original):
    store, done = original
    found, dataset = inspect_model(done.model), Dataset.open(store)
    assert sum(slot.trained for slot in found.slots) == SLOTS - done.fallbacks
    assert found.gain > 0
    files = [pattern_file(dataset, shard) for shard in dataset.shards]
    patterns = read_patterns(store, files, rates=SMALL.rates(read_index(store, files).counts))
    arrays, checked = found.model.arrays, 0
    shifts = corrections(arrays["patterns_used"], arrays["patterns_seen"])
    for number, own in patterns.by_slot():
        (training, held_out), slot = own.split(), found.slots[number]
        if slot.trained and len(held_out):
            logits = (
                Networks.from_arrays(arrays).logits(held_out.slots, held_out.inputs / 10) - shifts[number]
            )
            ours, fallback = (
                -np.log(np.where(held_out.played, chance, 1 - chance)).mean()
                for chance in (1 / (1 + np.exp(-logits)), training.played.mean())
            )
            assert (slot.patterns, slot.held_out_patterns) == (len(training), len(held_out))
            assert slot.gain == pytest.approx(fallback - ours, abs=0.02)  # the weights were rounded since
            assert slot.curve[-1]["training"] > slot.curve[0]["training"]
            checked += 1
    assert checked > 20


def test_the_summaries_count_no_fallback_as_trained(original, store, command):
    counts = (
        f"{SLOTS - original[1].fallbacks} of 1856 trained, and {original[1].fallbacks} left at the fallback"
    )
    again = command("train", *FLAGS).out
    assert counts in again and f"found {original[1].trained} of them trained already" in again
    assert counts in command("status").out
    assert counts in store.get_plain("models/small.html").decode()


def test_one_process_and_other_groups_give_the_networks_of_two_workers(original, monkeypatch):
    store, done = original
    dataset = Dataset.open(store)
    files = [pattern_file(dataset, shard) for shard in dataset.shards]
    counts, alone = read_index(store, files).counts, Networks.zeros((64, 8, 1))
    monkeypatch.setattr(groups, "_GROUPS", 3)
    monkeypatch.setattr(groups, "_PATTERNS_IN_MEMORY", 1000)
    for group in groups.plan_groups(counts, SMALL.networks, SMALL.rates(counts)):
        trained = groups.NetworkTasks(store, tuple(files), SMALL.networks, 0).train_group(64, group)
        alone.assign(trained.slots, trained.parameters)
    shared = Networks.from_arrays(load_model(done.model).arrays)
    assert np.array_equal(alone.narrowed().weights, shared.weights)
    assert np.array_equal(alone.biases[:, :-1], shared.biases[:, :-1])


def test_a_finished_run_trains_nothing_and_prints_the_promised_keys(original, command, model_bytes, tmp_path):
    for _ in range(2):
        result = json.loads(command("train", *FLAGS, "--out", tmp_path / "new/copy", "--json").out)
    assert (result["networks"], result["trained"], result["patterns"]) == (SLOTS, 0, original[1].patterns)
    assert result["seconds"] > 0
    assert Path(result["model"]).read_bytes() == (tmp_path / "new/copy").read_bytes() == model_bytes


def test_an_interrupted_run_keeps_its_groups(original, store, cluster, model_bytes, monkeypatch):
    store.delete("models")
    store.delete("runs")
    with monkeypatch.context() as patch:
        patch.setattr(networks, "_report_divergence", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            train(store, "small", SMALL, cluster=cluster)
    (record,) = read_records(store)
    kept = slots_published(store, record)
    assert record.state == "interrupted"
    assert 16 <= kept < SLOTS
    done = train(store, "small", SMALL, cluster=cluster)
    assert 0 < done.trained < original[1].trained
    assert Path(done.model).read_bytes() == model_bytes


def test_whatever_is_damaged_is_made_again(store, cluster, model_bytes):
    group = max(paths(store, "*.group"), key=lambda path: path.stat().st_size)
    lost = len(store.get_arrays(group.relative_to(store.url).as_posix())["slots"])
    patterns = paths(store, "patterns/*/*.bin")[0]
    for path in (group, *paths(store, "*.annchess"), *paths(store, "runs/*/*.json")):
        path.write_bytes(path.read_bytes()[:200])
    patterns.write_bytes(bytes(patterns.stat().st_size))
    done = train(store, "small", SMALL, cluster=cluster)
    assert done.trained == lost > 0
    assert Path(done.model).read_bytes() == model_bytes
    assert {group.name, patterns.stem} <= set(re.findall(r"[\w.-]+", " ".join(done.record.failures)))


@pytest.mark.parametrize(
    ("change", "said"),
    [(["--epochs", "3"], "--epochs was 15"), (["--seed", "4"], "--seed was 0")],
)
def test_other_settings_never_replace_a_model_unasked(store, command, model_bytes, change, said):
    error = command("train", *FLAGS, *change, status=2).err
    assert said in error
    assert "--replace" in error
    assert paths(store, "*.annchess")[0].read_bytes() == model_bytes


def test_more_games_reuse_old_patterns_and_no_networks(
    store, cluster, scheduler_address, model_bytes, tmp_path
):
    before = {path: path.stat().st_mtime_ns for path in paths(store, "patterns/*/*")}
    (tmp_path / "more.pgn").write_text("1. e4 e5 2. Nf3 Nc6 *\n")
    preprocess(tmp_path / "more.pgn", store, scheduler_address)
    assert before.items() < {path: path.stat().st_mtime_ns for path in paths(store, "patterns/*/*")}.items()
    with pytest.raises(UsageError, match="other games"):
        train(store, "small", SMALL, cluster=cluster)
    store.delete("patterns")
    done = train(store, "small", SMALL, cluster=cluster, replace=True)
    assert done.trained == SLOTS - done.fallbacks
    assert Path(done.model).read_bytes() != model_bytes


def test_s3_gives_the_same_model_as_a_folder(habitual_pgn, cluster, scheduler_address, s3_url, model_bytes):
    preprocess(habitual_pgn, s3_url, scheduler_address)
    done = train(Store(s3_url), "small", SMALL, cluster=cluster)
    assert done.model == f"{s3_url}/models/small.annchess"
    assert load_model(done.model).to_bytes() == model_bytes


def test_divergence_is_reported(store, cluster, monkeypatch):
    """The workers cannot be patched, so one group is trained here, with networks that always diverge."""
    store.delete("models")
    path = max(paths(store, "*.group"), key=lambda path: path.stat().st_size)
    path.unlink()
    fit = rprop.fit_network
    monkeypatch.setattr(
        rprop, "fit_network", lambda slot, own, how, *rest: fit(slot, own, replace(how, decay=np.nan), *rest)
    )
    monkeypatch.setattr(
        cluster, "as_completed", lambda task, items, *rest, **more: ((item, task(item)) for item in items)
    )
    before = read_records(store)[0].figures["fallbacks"]
    done = train(store, "small", SMALL, cluster=cluster)
    (failure,) = done.record.failures
    assert "diverged every time" in failure
    assert done.fallbacks - before == len(re.findall("[a-h][1-8][a-h][1-8]", failure)) > 0


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--name", "../up"], "cannot name a model"),
        (["--name", ""], "cannot name a model"),
        (["--recipe", "poster", "--hidden", "wide"], "whole numbers"),
        (["--recipe", "poster", "--epochs", "0"], "--epochs must be"),
        (["--recipe", "standard", "--max-patterns", "500"], "not a setting of the standard recipe"),
        (["--recipe", "standard", "--name", "small"], "from the poster recipe"),
        (["--out", "."], "is a folder"),
        (["--out", __file__], "exists and is not from this run"),
    ],
)
def test_wrong_calls_say_what_to_change(command, arguments, said):
    assert said in command("train", *arguments, status=2).err


def test_a_large_file_at_out_is_refused_without_being_read(store, tmp_path):
    out = tmp_path / "film.annchess"
    with out.open("wb") as file:
        file.truncate(200_000_000)
    tracemalloc.start()
    try:
        with pytest.raises(UsageError, match="not from this run"):
            train(store, "small", SMALL, out=out)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 20_000_000


def test_an_empty_store_says_to_preprocess(tmp_path, capsys):
    assert run(["train", "--store", str(tmp_path)]) == 1
    assert "preprocess" in capsys.readouterr().err


def test_a_config_file_gives_settings_and_flags_beat_it(command, tmp_path):
    config = tmp_path / "train.toml"
    config.write_text('[train]\nrecipe = "poster"\nhidden = [8]\nepochs = 2\nmin-examples = 20\n')
    result = command("train", "--config", config, "--name", "small", "--epochs", 15, "--json")
    assert json.loads(result.out)["trained"] == 0


def test_the_report_stands_alone_and_its_command_repeats_the_run(
    store, scheduler_address, capsys, monkeypatch
):
    monkeypatch.chdir(Path(store.url).parent)
    (record,) = read_records(store)
    record.failures.append("<script>alert(1)</script>")
    page = Path(write_report(store, record)).read_text(encoding="utf-8")
    assert "<script" not in page
    assert set(re.findall(r'(?:src|href)="(\w*)', page)) == {"data"}
    assert "r&amp;d&#39;s games.pgn" in page
    assert page.count("<title>e2e4: ") == 2
    for fact in (record.data["inputs"][0]["sha256"], record.versions["tensorflow"], *record.workers):
        assert fact in page
    _, *arguments = shlex.split(unescape(re.search("<pre>(.*)</pre>", page)[1]))
    assert run([*arguments, "--scheduler", scheduler_address, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["trained"] == 0


def test_the_report_of_an_earlier_version_s_record_holds_no_folders(store, habitual_pgn):
    (record,) = read_records(store)
    record.data["inputs"][0]["name"] = str(habitual_pgn)
    record.failures.append(f"{store.url_of('runs/small/0.bin')} is damaged.")
    page = Path(write_report(store, record)).read_text(encoding="utf-8")
    assert "0.bin is damaged." in page
    assert str(habitual_pgn.parents[1]) not in page


def test_a_full_disk_at_the_report_still_prints_the_result(store, command, monkeypatch):
    def fail(*_):
        raise StoreError("The disk is full.")

    monkeypatch.setattr(Store, "put_plain", fail)
    said = command("train", *FLAGS, "--json", status=1)
    assert json.loads(said.out)["model"] == store.url_of("models/small.annchess")
    assert "disk is full" in said.err


@pytest.mark.parametrize(("recipe", "games"), [("poster", 3), ("poster", 20), ("standard", 3)])
def test_too_few_games_fail_and_leave_no_model(recipe, games, scheduler_address, tmp_path, capsys):
    place = ["--store", str(tmp_path), "--scheduler", scheduler_address]
    assert run(["preprocess", str(PACKAGE_DATA / "demo.pgn.zst"), "--max-games", str(games), *place]) == 0
    small = ["--width", "16", "--square-width", "4", "--channels", "4", "--move-width", "16"]
    assert run(["train", "--recipe", recipe, *(small if recipe == "standard" else []), *place]) == 1
    said = capsys.readouterr()
    assert f"Too few games to train on: with {games} games" in said.err
    assert not Store(tmp_path).list("models")
    assert [record.state for record in read_records(Store(tmp_path))] == ["failed"]


def test_export_writes_the_poster_format(store, command, tmp_path):
    out = tmp_path / "e2e4.pat"
    result = json.loads(command("export-snns", "e2e4", "--out", out, "--json").out)
    header, *patterns = re.split(r"# Input pattern \d+:\n", out.read_text())
    assert header.startswith("SNNS pattern definition file V3.2\n")
    assert f"No. of patterns : {len(patterns)}\nNo. of input units : 64\nNo. of output units : 1\n" in header
    lines = [pattern.splitlines() for pattern in patterns]
    assert [[pattern[-1] for pattern in lines].count(answer) for answer in ("1", "-1")] == [
        result["yes"],
        result["no"],
    ]
    pawns, nothing = " ".join(["0.1"] * 8), " ".join(["0.0"] * 8)
    start = ["0.5 0.4 0.3 0.9 1 0.3 0.4 0.5", pawns, *[nothing] * 4, pawns.replace("0.", "-0.")]
    assert [*start, "-0.5 -0.4 -0.3 -0.9 -1 -0.3 -0.4 -0.5"] in [pattern[:8] for pattern in lines]

    store.delete("patterns")
    again = command("export-snns", "e7e5", "--black").out
    assert re.split(r"# Input pattern \d+:\n", again)[1:] == patterns


@pytest.mark.parametrize(("move", "status"), [("e2e2", 2), ("a1c8", 2), ("1856", 2), ("Nf3", 2), ("a1h8", 1)])
def test_export_refuses_what_is_no_slot_or_has_no_patterns(command, move, status):
    assert move in command("export-snns", move, status=status).err


def test_a_run_is_the_same_however_its_numbers_are_typed(store, cluster):
    alike = PosterSettings(hidden=[8], epochs=15.0, min_examples=np.int64(20), decay=3)
    assert train(store, "small", alike, cluster=cluster).trained == 0


@pytest.mark.parametrize("wrong", [{"epochs": 1.5}, {"epochs": "2"}, {"hidden": [0]}, {"first_step": None}])
def test_settings_of_the_wrong_type_are_refused(wrong):
    with pytest.raises(UsageError, match=f"--{next(iter(wrong)).replace('_', '-')} must be"):
        PosterSettings(**wrong)


def test_another_learners_settings_are_refused(store):
    with pytest.raises(UsageError, match="not SarsaSettings"):
        train(store, "small", SarsaSettings())


def test_training_again_keeps_a_tuned_copy(store, cluster, tmp_path, caplog):
    out = tmp_path / "a, b.annchess"
    done = train(store, "small", SMALL, cluster=cluster, out=out)
    model = load_model(out)
    replace(model, play=replace(model.play, a=7.0)).save(out)
    train(store, "small", SMALL, cluster=cluster, out=out)
    assert load_model(out).play.a == 7
    assert build_player(replace(done, model=str(out)).spec).play.a == 7
    assert "keeps its own A" in caplog.text

    replace(model, arrays=model.arrays | {"networks.biases": model.arrays["networks.biases"] + 1}).save(out)
    with pytest.raises(UsageError, match="another outcome"):
        train(store, "small", SMALL, cluster=cluster, out=out)
    train(store, "small", SMALL, cluster=cluster, out=out, replace=True)
    assert load_model(out).same_networks(model)
