import contextlib
import gzip
import io
import json
import shutil
import sys
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler

import fsspec
import numpy as np
import pytest
from fsspec.implementations.memory import MemoryFileSystem
from hypothesis import given
from hypothesis import strategies as st
from servers import serving_http

from annchess.cluster.store.lock import exclusive
from annchess.cluster.store.store import Store
from annchess.games.games import Games, Site
from annchess.games.pgn import Selection
from annchess.games.sources.local import LocalFile
from annchess.interface.cli import run
from annchess.pipeline.data.dataset import MANIFESTS, Dataset, held_out, read_shard
from annchess.pipeline.preprocess.chunks import Parser, names_of
from annchess.pipeline.preprocess.duplicates import find_repeats
from annchess.pipeline.preprocess.preprocess import PreprocessSettings, preprocess, verified_dataset
from annchess.support.errors import InputError, StoreError


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


@pytest.fixture
def add(cluster, store):
    def add(*files, into=store, replace=False, **settings):
        return preprocess(
            files, into, PreprocessSettings(**settings), cluster=cluster, games_only=True, replace=replace
        )

    return add


def stored(store):
    return Games.join([read_shard(store, shard) for shard in Dataset.open(store).shards])


def numbers(store):
    return stored(store).players[:, 0].astype(int).tolist()


@given(st.lists(st.lists(st.integers(-9, 9), max_size=12), max_size=6), st.integers(6, 40))
@pytest.mark.slow
def test_repeats_are_all_but_the_first_of_each_hash_however_the_work_is_divided(chunks, task_games):
    summary = np.array(json.dumps({"skipped": 0, "filtered": 0, "kinds": {}, "problems": []}).encode())
    keys, hashes = list(map(str, range(len(chunks)))), [value for chunk in chunks for value in chunk]
    with tempfile.TemporaryDirectory() as folder:
        store = Store(folder)
        for key, chunk in zip(keys, chunks, strict=True):
            store.put_arrays(names_of(key)[1], {"hashes": np.array(chunk, np.int64), "summary": summary})
        firsts = list(find_repeats(store, "scratch", keys, len(hashes), map, task_games).first_copies(store))
    assert [size for size, _ in firsts] == list(map(len, chunks))
    kept = [chunk[place] for chunk, (_, places) in zip(chunks, firsts, strict=True) for place in places]
    assert kept == list(dict.fromkeys(hashes))


def test_workers_open_what_they_can_reach_and_are_sent_the_rest(add, store, pgn, tmp_path, monkeypatch):
    files, opened = [pgn("a.pgn", range(7000), padding=1300), pgn("b.pgn", range(6990, 7010))], []
    usual = LocalFile.open
    monkeypatch.setattr(LocalFile, "open", lambda self: opened.append(self.path) or usual(self))
    add(*files)
    assert not opened
    monkeypatch.setattr(LocalFile, "stamp", lambda self: "of a file that only the client has")
    add(*files, into=tmp_path / "sent")
    assert set(opened) == set(files)
    assert Dataset.open(Store(tmp_path / "sent")) == Dataset.open(store)


def test_workers_fetch_a_file_from_s3_themselves(add, store, pgn, s3_url, monkeypatch):
    Store(s3_url).put_plain("a.pgn", pgn("a.pgn", range(20)).read_bytes())
    monkeypatch.setattr(Parser, "split", None)  # in the client alone
    assert add(f"{s3_url}/a.pgn").games == 20


def test_a_large_file_is_cut_up_and_keeps_its_order_and_line_numbers(add, store, pgn):
    file = pgn("big.pgn", [*range(7000), *range(100)], padding=1300)
    with file.open("a") as text:
        text.write('[White "Broken"]\n\n1. e4 e4 *\n')
    done = add(file, held_out=0.1)
    assert (done.games, done.duplicates, done.skipped) == (7000, 100, 1)
    assert [(problem.file, problem.line) for problem in done.problems] == [(str(file), 7100 * 6 + 3)]
    dataset, games = Dataset.open(store), stored(store)
    assert len(dataset.inputs[0].pieces) == 3
    assert [shard.games for shard in dataset.shards] == [3500, 3500]
    assert numbers(store) == list(range(7000))
    held = held_out(games, dataset)
    assert 600 < held.sum() < 800
    counts = np.sum([shard.counts for shard in dataset.shards], axis=0)
    assert counts[Site.LICHESS, 1] == np.diff(games.offsets)[1::2][held[1::2]].sum()
    assert counts.sum() == done.positions == len(games.moves)
    assert not store.list("incoming")


def test_only_games_that_the_store_did_not_have_count_as_added(add, pgn):
    add(pgn("a.pgn", range(9)))
    changed = add(pgn("a.pgn", range(5, 12)))
    assert (changed.games, changed.added) == (12, 3)
    assert add(pgn("b.pgn", range(10, 14)), replace=True).added == 2


def test_adding_files_touches_nothing_old_and_ends_as_one_call_would(add, store, pgn, tmp_path):
    first, second = pgn("a.pgn", range(1200)), pgn("b.pgn", range(1100, 1300))
    add(first)
    before = {name: entry for name, entry in store.list().items() if not name.endswith("dataset.json")}
    (shard,) = Dataset.open(store).shards
    done = add(second)
    assert (done.games, done.added, done.duplicates) == (1300, 100, 100)
    assert before.items() <= store.list().items()
    assert Dataset.open(store).shards[0] == shard
    everything = store.list()
    assert add(second, first).added == 0
    assert store.list() == everything
    add(first, second, into=tmp_path / "at once")
    assert Dataset.open(Store(tmp_path / "at once")) == Dataset.open(store)


def test_the_games_depend_on_no_store_cluster_or_compression(add, store, pgn, s3_url, stock_cluster, capsys):
    plain = pgn("a.pgn", range(50))
    packed = plain.with_suffix(".gz")
    packed.write_bytes(gzip.compress(plain.read_bytes()))
    add(plain)
    place = ["--store", s3_url, "--scheduler", stock_cluster]
    assert run(["preprocess", str(packed), *place, "--patterns", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["patterns"] > result["positions"] == Dataset.open(store).positions
    assert Dataset.open(Store(s3_url)).fingerprint == Dataset.open(store).fingerprint


@pytest.mark.parametrize(
    ("failure", "patience", "said"),
    [
        (ConnectionError, 300, None),
        (ConnectionError, 0, "the server closed the connection"),
        (PermissionError, 300, "away"),
    ],
)
def test_a_files_server_is_waited_for_unless_it_refuses(
    add, pgn, tmp_path, monkeypatch, failure, patience, said
):
    fsspec.filesystem("memory").pipe("/outage.pgn", pgn("a.pgn", range(5)).read_bytes())
    failures, real_open = [failure("away")] * 2, MemoryFileSystem._open

    def flaky(*arguments, **options):
        if failures:
            raise failures.pop()
        return real_open(*arguments, **options)

    monkeypatch.setattr(MemoryFileSystem, "_open", flaky)
    with pytest.raises(InputError, match=said) if said else contextlib.nullcontext():
        assert add("memory://outage.pgn", into=Store(tmp_path / "store", patience=patience)).games == 5


def names(store):
    return [one.name for one in Dataset.open(store).inputs]


def test_a_reused_name_adds_its_games_and_a_moved_file_keeps_them(add, store, pgn, tmp_path):
    add(pgn("a.pgn", [1, 2, 3]), pgn("b.pgn", [3, 4]))
    add(pgn("a.pgn", [5]))
    assert numbers(store) == [1, 2, 3, 4, 5]
    assert add((tmp_path / "b.pgn").rename(tmp_path / "c.pgn")).duplicates == 1
    assert names(store) == ["../a.pgn", "../c.pgn", "../a.pgn"]


def test_a_file_that_has_only_grown_takes_the_place_of_its_earlier_reading(add, store, pgn):
    add(pgn("a.pgn", [1, 2]))
    done = add(pgn("a.pgn", [3, 1, 2]))
    assert (done.games, done.added, done.duplicates, names(store)) == (3, 1, 0, ["../a.pgn"])


def test_under_a_cap_a_reused_name_drops_no_game(add, store, pgn):
    add(pgn("a.pgn", [1, 2]), max_games=3)
    add(pgn("a.pgn", [3, 4, 1, 2]), max_games=3)
    assert numbers(store) == [1, 2, 3]


@pytest.mark.parametrize("cap", [None, 9])
def test_other_settings_need_each_file_as_it_was(add, store, pgn, cap):
    add(pgn("a.pgn", [1, 2]), max_games=cap)
    add(pgn("a.pgn", [1, 2]), max_games=cap, seed=1)
    with pytest.raises(StoreError, match=r"seed was 1, now 2.*--replace"):
        add(pgn("a.pgn", [3]), max_games=cap, seed=2)
    assert numbers(store) == [1, 2]


def test_a_store_without_its_list_of_files_drops_none_unasked(add, store, pgn):
    files = [pgn("a.pgn", [1]), pgn("b.pgn", [2])]
    add(*files)
    for name in MANIFESTS:
        store.put_plain(name, b"rubbish")
    with pytest.raises(StoreError, match="Name all its files"):
        add(files[0])
    assert add(*files).games == 2


def test_a_store_holds_no_absolute_path_and_finds_a_file_at_home_again(add, cluster, store, pgn, monkeypatch):
    home = pgn("a.pgn", []).with_name("anna-berg")
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    add(pgn("anna-berg/a.pgn", range(5)))
    assert names(store) == ["~/a.pgn"]
    assert Dataset.open(store).describe()["inputs"][0]["name"] == "a.pgn"
    assert not any(b"anna-berg" in store.get_plain(name) for name in store.list())
    store.delete("pieces")
    store.delete(Dataset.open(store).shards[0].name)
    verified_dataset(cluster, store)
    assert numbers(store) == list(range(5))


def test_a_chain_of_urls_is_stored_without_its_folders(add, store, tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("a.pgn", "1. e4 *")
    add(f"zip://a.pgn::{tmp_path}/all.zip")
    assert names(store) == ["zip://a.pgn::all.zip"]


def test_a_file_that_the_store_cannot_find_is_repaired_when_it_is_named(add, pgn, s3_url):
    store = Store(s3_url)
    file = pgn("a.pgn", range(5))
    add(file, into=store)
    store.delete("pieces")
    assert add(file, into=store).games == 5
    assert str(file.parent) not in names(store)[0]


def test_standard_input_adds_to_what_it_gave_before(add, store, pgn, monkeypatch):
    for games in ([1], [2], [1]):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(pgn("a.pgn", games).read_bytes())))
        assert add("-").duplicates == 0
    assert numbers(store) == [1, 2]


def test_other_settings_never_reuse_games_or_drop_files_unasked(add, store, pgn):
    first, second = pgn("a.pgn", range(6)), pgn("b.pgn", range(6, 9))
    no_draws = Selection(no_draws=True)
    add(first)
    assert add(first, selection=no_draws).filtered == 2
    with pytest.raises(StoreError, match=r"no-draws was True, now unset.*--replace"):
        add(second)
    assert numbers(store) == [0, 2, 3, 5]
    add(second, replace=True)
    assert numbers(store) == [6, 7, 8]


def test_the_cap_counts_different_games_and_ends_the_reading(add, store, pgn):
    files = [pgn(f"{n}.pgn", [0, 1, 0, n + 2, n + 100]) for n in range(30)]
    for _ in range(2):
        assert add(*files, max_games=7).games == 7
        assert numbers(store) == [0, 1, 2, 100, 3, 101, 4]
        assert len(Dataset.open(store).inputs) == 3
    assert len(store.list("pieces")) < 2 * 15
    assert add(files[-1], max_games=7).added == 0


@pytest.mark.parametrize(
    ("text", "selection", "cause"),
    [
        ("", Selection(), "empty"),
        ("1. e4 e4 *", Selection(), "illegal move"),
        ("1. e4 e5 *", Selection(min_elo=2000), "filters left out 1 game"),
        ("1. e4 e5 *", Selection(skip_plies=2), "filters leave none"),
    ],
)
def test_no_usable_game_is_an_error_that_says_why(add, store, tmp_path, text, selection, cause):
    (tmp_path / "bad.pgn").write_text(text)
    with pytest.raises(InputError, match=cause):
        add(tmp_path / "bad.pgn", selection=selection)
    assert Dataset.find(store) is None


def test_any_damage_is_repaired(add, store, pgn, tmp_path):
    file = pgn("a.pgn", range(20))
    add(file)
    dataset, names = Dataset.open(store), list(store.list())
    for damaged in [*([name] for name in names), names]:
        for name in damaged:
            (tmp_path / "store" / name).write_bytes(store.get_plain(name)[:-9])
        add(file)
        assert Dataset.open(store) == dataset
        assert numbers(store) == list(range(20))
    assert all(map(store.intact, names))


def test_training_repairs_a_shard_from_the_store_or_else_from_the_file(add, cluster, store, pgn):
    file = pgn("a.pgn", range(20))
    add(file)
    (shard,) = Dataset.open(store).shards
    store.delete("pieces")
    for _ in ("from the file", "from the pieces"):
        store.put_plain(shard.name, b"rubbish")
        assert verified_dataset(cluster, store).shards == (shard,)
        assert numbers(store) == list(range(20))
        file.unlink(missing_ok=True)
    store.delete("pieces")
    store.delete(shard.name)
    with pytest.raises(StoreError, match=r"a\.pgn are damaged.*file is gone"):
        verified_dataset(cluster, store)


def test_two_runs_at_once_both_leave_their_games(cluster, store, pgn):
    files = [pgn("a.pgn", range(10)), pgn("b.pgn", range(5, 15))]
    with ThreadPoolExecutor() as pool:
        list(
            pool.map(lambda file: preprocess(file, store.url, cluster=cluster.client, games_only=True), files)
        )
    assert sorted(numbers(store)) == list(range(15))


def test_the_lock_of_a_killed_run_is_broken(store):
    store.put("locks/left-behind", b"")
    with exclusive(store, stale_after=0.1):
        assert not store.has("locks/left-behind")


def test_the_dry_run_writes_nothing_and_comes_close(cluster, store, pgn, tmp_path, capsys):
    file = pgn("0.pgn", range(3000), padding=1300)
    files = [str(shutil.copy(file, tmp_path / f"{n}.pgn")) for n in range(1, 11)]
    assert run(["preprocess", *files, "--store", store.url, "--patterns", "--dry-run", "--json"]) == 0
    assert not (tmp_path / "store").exists()
    expected, real = (
        json.loads(capsys.readouterr().out),
        preprocess(file, store, cluster=cluster, games_only=False),
    )
    assert expected["sampled"] < 1
    for name in ("games", "positions", "patterns"):
        assert expected[name] == pytest.approx(10 * getattr(real, name), rel=0.05)
    assert expected["disk_bytes"] == pytest.approx(
        10 * sum(one.size for one in store.list().values()), rel=0.25
    )


def test_downloads_that_differ_in_their_query_are_all_kept_and_the_query_is_not(
    add, store, pgn, tmp_path, monkeypatch
):
    with serving_http(partial(SimpleHTTPRequestHandler, directory=tmp_path), monkeypatch) as server:
        for month in (1, 2):
            pgn("export", range(10 * month, 11 * month))
            add(f"{server.url}/export?month={month}&token=hunter2")
    assert numbers(store) == [10, 20, 21]
    assert not any(b"hunter2" in store.get_plain(name) for name in store.list())
