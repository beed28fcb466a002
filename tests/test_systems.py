"""What differs between machines: homes, caches, locked files and a TensorFlow that does not load."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from annchess import Store
from annchess.models import library
from annchess.support import partial
from annchess.support.folders import PACKAGE_DATA


@pytest.mark.slow
def test_without_a_cache_it_compiles_into_a_private_folder(tmp_path):
    (tmp_path / "file").touch()
    script = """
from annchess.support.folders import cache_folder
from annchess.kernel.position import mix
print(mix(0), any(cache_folder().rglob("*.nbc")), cache_folder())"""
    environment = os.environ | {"ANNCHESS_CACHE": str(tmp_path / "file" / "cache")}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    mixed, cached, folder = done.stdout.strip().split(" ", 2)
    assert (mixed, cached) == ("0", "True") and not Path(folder).exists()
    assert done.stderr.count("Set ANNCHESS_CACHE") == 1


def test_the_engine_leaves_no_private_cache_behind(tmp_path):
    (tmp_path / "file").touch()
    environment = os.environ | {"ANNCHESS_CACHE": str(tmp_path / "file" / "cache"), "TMPDIR": str(tmp_path)}
    command, said = [sys.executable, "-m", "annchess", "uci"], "position startpos\ngo movetime 1\nquit\n"
    done = subprocess.run(command, input=said, env=environment, capture_output=True, text=True)
    assert "Set ANNCHESS_CACHE" in done.stdout + done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


@pytest.mark.slow
def test_only_a_first_use_says_that_it_compiles(tmp_path):
    script = """
import logging
from annchess.kernel.position import mix
logging.basicConfig(level=logging.INFO)
mix(0)"""
    run = {"env": os.environ | {"ANNCHESS_CACHE": str(tmp_path)}, "capture_output": True, "text": True}
    said = [subprocess.run([sys.executable, "-c", script], check=True, **run).stderr for _ in range(2)]
    assert [text.count("Compiling") for text in said] == [1, 0]


@pytest.mark.parametrize("error", [PermissionError, FileNotFoundError])
def test_without_a_home_there_are_no_people(error, monkeypatch):
    def no_home():
        raise error

    monkeypatch.setattr(library, "people_folder", no_home)
    assert library.people() == []


def test_play_works_where_tensorflow_does_not_load(annchess, tmp_path):
    (tmp_path / "tensorflow.py").write_text("raise OSError('built for another processor')")
    broken = {"env": os.environ | {"PYTHONPATH": str(tmp_path)}}
    assert "e4" in annchess("advise", **broken).stdout
    said = annchess("imitate", PACKAGE_DATA / "demo.pgn.zst", status=1, **broken).stderr
    assert "Training needs TensorFlow, which does not load: built for another processor" in said


def test_a_file_that_a_reader_holds_is_replaced_once_it_is_free(tmp_path, monkeypatch):
    refusals, real = [PermissionError, PermissionError], Path.replace

    def as_on_windows(path, target):
        if refusals:
            raise refusals.pop()
        return real(path, target)

    monkeypatch.setattr(partial, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(Path, "replace", as_on_windows)
    Store(tmp_path).put_plain("record", b"new")
    assert (tmp_path / "record").read_bytes() == b"new" and not refusals


def test_a_store_takes_a_file_url_and_overlooks_macos_companions(tmp_path):
    store = Store((tmp_path / "my games").as_uri())
    store.put_plain("locks/a", b"")
    (tmp_path / "my games" / "locks" / "._a").touch()
    assert list(store.list()) == ["locks/a"]
