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


@pytest.mark.parametrize("kind", ["*.nbi", "*.nbc"], ids=["index", "data"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_truncated_file_is_rebuilt(tmp_path, monkeypatch, kind, share):
    monkeypatch.setattr(compile_cache, "folder_for", lambda source: tmp_path)
    assert [compiles(), compiles()] == [True, False]
    (file,) = tmp_path.glob(kind)
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    assert [compiles(), compiles()] == [True, False]
