"""Home folders that were left by using each release in a browser, with what that release made of them."""

import json
import tarfile
from pathlib import Path

import chess
import pytest
from board_driver import Server, client_of

from annchess import build_player, load_games, open_deck

HERE = Path(__file__).parent
RELEASES = {"0.2.0": "v2", "0.3.0": "v3"}
STORED_KEYS = {
    "pupils": ("name", "games", "priorities", "costs", "moments", "tables", "cited"),
    "repairs": ("name", "games", "repairs", "openings", "files"),
    "preparations": ("name", "colour", "searches", "tree"),
}
"""By route, the keys whose values come from the stored files, and not from the date or the page's wording."""


@pytest.fixture
def expected(release, tmp_path, monkeypatch):
    """Makes a release's folder the home."""
    folder = HERE / RELEASES[release]
    with tarfile.open(folder / "home.tar.xz") as files:
        files.extractall(tmp_path)
    monkeypatch.setenv("ANNCHESS_HOME", str(tmp_path / "home"))
    return json.loads((folder / "home.json").read_text())


@pytest.fixture
def api(expected):
    server = Server("random")
    server.start()
    with client_of(server) as client:
        yield client
    server.stop()


def holds(found, stored):
    """Whether some JSON has all that `stored` has. A later release may add keys."""
    if isinstance(stored, dict):
        return all(key in found and holds(found[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(found) == len(stored) and all(map(holds, found, stored))
    return found == stored


@pytest.mark.parametrize("release", RELEASES)
def test_each_game_is_listed_and_gives_the_pgn_that_it_gave(api, expected):
    assert {game["id"] for game in api.get("saved").json()["games"]} == set(expected["games"])
    for id, pgn in expected["games"].items():
        exported = api.post("export", json=api.get(f"saved/{id}").json()).json()["pgn"]
        assert exported.split() == pgn.split()


@pytest.mark.parametrize("release", RELEASES)
def test_the_partner_is_offered_and_predicts_as_it_did(api, expected):
    assert any(player["name"].endswith("Ann") for player in api.get("players").json()["players"])
    advice = build_player("advisor:model=ann").advise(chess.Board())
    found = {move.san: move.probability for move in advice.moves}
    assert found == pytest.approx(expected["partner"], abs=1e-4)


@pytest.mark.parametrize("release", RELEASES)
def test_the_accounts_open_without_their_sites(expected, sites):
    for account, hashes in expected["accounts"].items():
        assert sorted(load_games(account).hashes.tolist()) == hashes


@pytest.mark.parametrize("release", ["0.2.0"])
def test_decks_without_a_site_keep_their_puzzles_and_attempts(expected):
    ann = open_deck("lichess:Ann")
    assert {entry.card.text: entry.schedule.failures for entry in ann.waiting()} == {
        "Qe7 misses mate in 1: Qxf2#.": 0,
        "d3 misses Bxg2, which wins the queen.": 1,
    }
    bob = open_deck("chesscom:Bob")
    assert [card.solution for card in bob.cards] == [(chess.Move.from_uci("f1g2"),)]


@pytest.mark.parametrize("release", ["0.3.0"])
def test_the_coach_shows_the_report_repairs_preparation_and_cards_that_it_showed(api, tmp_path):
    stored = json.loads((tmp_path / "routes.json").read_text())
    assert {route.partition("/")[0] for route in stored} == set(STORED_KEYS)
    for route, answer in stored.items():
        kept = {key: answer[key] for key in STORED_KEYS[route.partition("/")[0]]}
        assert all(kept.values())
        assert holds(api.get(route).json(), kept), route
    [deck_file] = tmp_path.glob("home/puzzles/*.json")
    entries = json.loads(deck_file.read_text())["deck"]["entries"]
    assert [card.fen for card in open_deck("lichess:Ann").cards] == [one["card"]["fen"] for one in entries]
