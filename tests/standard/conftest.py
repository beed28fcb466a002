import pytest

from annchess.folders import PACKAGE_DATA
from annchess.pgn import load_games


@pytest.fixture(scope="session")
def games():
    return load_games([PACKAGE_DATA / "demo.pgn.zst"], max_games=150)
