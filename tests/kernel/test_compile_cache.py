import shutil

import pytest

from annchess.kernel import compile_cache
from annchess.kernel.jit import jit


def doubled(number):
    return 2 * number


def compiles():
    """Whether a new process would have to compile the function. It must work either way."""
    function = jit(doubled)
    assert function(21) == 42
    return not function.stats.cache_hits


@pytest.mark.parametrize("share", [0, 0.5])
def test_a_truncated_file_is_rebuilt(tmp_path, monkeypatch, share):
    monkeypatch.setattr(compile_cache, "folder_for", lambda source: tmp_path)
    assert [compiles(), compiles()] == [True, False]
    (file,) = tmp_path.glob("*.nbc")
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    assert [compiles(), compiles()] == [True, False]


def test_signatures_that_were_compiled_apart_can_share_a_folder(tmp_path, monkeypatch):
    for argument in (1, 1.5):
        monkeypatch.setattr(compile_cache, "folder_for", lambda source: tmp_path / str(argument))  # noqa: B023
        jit(doubled)(argument)
    shutil.copytree(tmp_path / "1", tmp_path / "1.5", dirs_exist_ok=True)
    function = jit(doubled)
    assert (function(2), function(1.25), len(function.stats.cache_hits)) == (4, 2.5, 2)


called = None


def plus_one(number):
    return called(number) + 1


@pytest.mark.parametrize("damaged", [False, True])
def test_a_callee_is_kept_for_other_callers_and_python_can_still_call_it(tmp_path, monkeypatch, damaged):
    monkeypatch.setattr(compile_cache, "folder_for", lambda source: tmp_path)
    first = jit(doubled)
    monkeypatch.setitem(globals(), "called", first)
    assert jit(plus_one)(20) == 41
    assert not first.signatures
    for file in tmp_path.glob("*plus_one*"):
        file.unlink()
    if damaged:
        (file,) = tmp_path.glob("*.nbc")
        file.write_bytes(file.read_bytes()[:100])
    second = jit(doubled)
    monkeypatch.setitem(globals(), "called", second)
    assert jit(plus_one)(30) == 61
    assert bool(second._callee.stats.cache_hits) != damaged
    assert second(4) == 8
