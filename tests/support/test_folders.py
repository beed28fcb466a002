"""The home and the cache are closed to other users, and folders with other uses are left alone."""

import os
import stat

import pytest

from annchess.support.files import write_output, write_whole
from annchess.support.folders import cache_folder, home_folder, people_folder
from annchess.support.records import locked


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def open_to_others(folder):
    return [path for path in [folder, *folder.rglob("*")] if mode(path) & 0o077]


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ANNCHESS_HOME", str(tmp_path / "home"))
    usual = os.umask(0o022)
    yield tmp_path / "home"
    os.umask(usual)


def test_all_that_is_written_in_a_new_home_is_private(home):
    write_whole(home / "accounts" / "lichess-ann" / "2024-01.pgn", b"1. e4 *")
    write_output(home / "people" / "ann.annchess", b"model")
    with locked(home / "puzzles"):
        assert not open_to_others(home)
    write_output(home.parent / "report.html", "for others")
    assert mode(home.parent / "report.html") == 0o644


def test_an_open_home_is_closed(home):
    (home / "games").mkdir(parents=True)
    (home / "games" / "one.json").write_text("{}")
    (home.parent / "shared").write_text("")
    (home / "games" / "link").symlink_to(home.parent / "shared")
    assert home_folder() == home
    assert open_to_others(home) == [home / "games" / "link"]


@pytest.mark.parametrize("use", ["other files", "the user's home", "like /tmp"])
def test_in_a_folder_with_other_uses_only_our_subfolders_are_closed(home, use, monkeypatch):
    (home / "people").mkdir(parents=True)
    if use == "other files":
        (home / "thesis.tex").touch()
    elif use == "the user's home":
        monkeypatch.setenv("HOME", str(home))
    else:
        home.chmod(0o1777)
    before = mode(home)
    write_whole(home_folder("games") / "one.json", b"{}")
    assert mode(home) == before
    assert not open_to_others(people_folder()) + open_to_others(home / "games")


@pytest.mark.parametrize("permissions", [0o755, 0o775, 0o777, 0o1777])
def test_code_is_never_cached_where_others_could_have_written(permissions, tmp_path, monkeypatch):
    tmp_path.chmod(permissions)
    monkeypatch.setenv("ANNCHESS_CACHE", str(tmp_path))
    assert mode(cache_folder()) == 0o700
    assert (cache_folder() == tmp_path) == (not permissions & stat.S_IWOTH)


def test_a_home_under_an_unknown_user_is_refused_with_the_remedy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ANNCHESS_HOME", "~no-such-user/chess")
    with pytest.raises(FileNotFoundError, match=r"~no-such-user/chess\. Set ANNCHESS_HOME"):
        home_folder("games")
    write_output(tmp_path / "report.html", "needs no home")
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
