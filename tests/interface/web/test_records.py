"""Whole games through HTTP: trees, their PGN, and the past games on disk."""

import bz2
import gzip
import io
import random
from pathlib import Path

import chess
import chess.pgn
import httpx
import pytest

from annchess.interface.web import limits

STORED = Path(__file__).parents[2] / "formats"


@pytest.fixture
def api(board):
    with httpx.Client(base_url=f"{board.address}api/", timeout=300, trust_env=False) as client:
        yield client


def sheet(api, pgn, **edits):
    return {"id": "1-2", "kind": "analyse", "edits": edits, **api.post("tree", json={"pgn": pgn}).json()}


def openings(api):
    return sorted(game["opening"] for game in api.get("saved").json()["games"])


def random_study(seed):
    chance, game = random.Random(seed), chess.pgn.Game()
    game.setup(chance.choice([chess.STARTING_FEN, "r3k2r/1P1p4/8/4P3/8/8/6p1/R3K2R b KQkq - 0 9"]))
    game.headers.update(White='Zoë "Z" \\ O’Neil', Result=chance.choice(["1-0", "*"]), Round="3")
    nodes = [game]
    for number in range(40):
        parent = chance.choice(nodes[-6:])
        if moves := [move for move in parent.board().legal_moves if not parent.has_variation(move)]:
            nodes.append(node := parent.add_variation(chance.choice(moves)))
            node.comments = [f"é {number} [%clk 0:01:00]"] * (number % 5 == 0)
            node.nags = {chance.randint(1, 19)} if number % 7 == 0 else set()
            node.starting_comments = ["or"] * (node.starts_variation() and number % 2)
    return game


def test_a_study_comes_back_as_it_went_in(api):
    for seed in range(12):
        game = random_study(seed)
        exported = api.post("export", json=sheet(api, str(game))).json()["pgn"]
        back = chess.pgn.read_game(io.StringIO(exported))
        for node in back.mainline():
            node.comments = [" ".join(text.split()) for text in node.comments]
        assert str(back).split() == str(game).split()


def test_moves_taken_back_to_the_start_are_written_as_words(api):
    game = sheet(api, "1. e4 e5 *") | {"kind": "play", "forfeit": {"loser": "white", "reason": "resignation"}}
    game["tree"]["end"] = 0
    assert (
        api.post("export", json=game)
        .json()["pgn"]
        .endswith("{ Not played: 1. e4 e5 } { resignation } 0-1\n\n")
    )


def test_no_version_of_a_game_is_lost_whatever_the_order_of_requests(api):
    versions = [
        sheet(api, "1. e4 *", a=1),
        sheet(api, "1. e4 e5 *", a=2),
        sheet(api, "1. e4 e5 2. f4 *", a=2, c=1),
        sheet(api, "1. e4 c5 *", a=1, b=1),
        sheet(api, "1. e4 c5 2. c3 *", a=1, b=2),
    ]
    for seed in range(8):
        for version in random.Random(seed).sample(versions, len(versions)):
            assert api.put("saved/1-2", json=version).is_success
        assert openings(api) == ["e4 c5 c3", "e4 e5 f4"]
        for game in api.get("saved").json()["games"]:
            api.delete(f"saved/{game['id']}")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ('{"format": "annchess-game", "version": 99}', "newer annchess"),
        ('{"form', "damaged"),
        ("[]", "damaged"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_never_overwritten(api, board, content, reason):
    board.services.saved.folder.mkdir(parents=True)
    (file := board.services.saved.folder / "1-2.json").write_text(content)
    assert api.put("saved/1-2", json=sheet(api, "1. e4 *", a=1)).is_success
    assert openings(api) == ["e4"]
    assert reason in api.get("saved").json()["problems"][0]
    assert file.read_text() == content


def test_each_format_of_a_saved_game_still_opens(api, board):
    board.services.saved.folder.mkdir(parents=True)
    (board.services.saved.folder / "a.json").write_bytes((STORED / "v1/game.json").read_bytes())
    pgn = api.post("export", json=api.get("saved/a").json()).json()["pgn"]
    assert "1. e4 { [%clk 0:05:00] } ( 1. d4 ) 1... e5" in pgn
    assert '[Result "0-1"]' in pgn


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"id": "../x"}, "id:"),
        ({"tags": {'Event "x"]\n[White': "y"}}, "tags"),
        ({"tree": {"end": 1}}, "no move with that number"),
        ({"tree": {"nodes": [{"parent": 1, "uci": "e2e4", "san": "e4"}]}}, "after its parent"),
        ({"tree": {"nodes": [{"parent": 0, "uci": "e2e5", "san": "e5"}]}}, "not a legal move"),
    ],
)
def test_a_bad_game_gets_its_reason(api, change, reason):
    answer = api.post("export", json={"id": "1", "kind": "play", "tree": {}} | change)
    assert (answer.status_code, reason in answer.json()["error"]) == (400, True)


def test_text_stays_text_and_games_have_limits(api, monkeypatch):
    game = sheet(api, "1. e4 *")
    game["tags"]["White"] = 'a"]\n[Black "b'
    game["tree"]["nodes"][0]["comments"] = ["} 1... e5 {"]
    back = chess.pgn.read_game(io.StringIO(api.post("export", json=game).json()["pgn"]))
    assert (back.headers["Black"], back.end().ply()) == ("?", 1)
    assert api.delete("saved/names").status_code == 400
    monkeypatch.setattr(limits, "GAME_MOVES", 2)
    assert "up to 2 moves" in api.post("tree", json={"pgn": "1. e4 (1. d4) e5 *"}).json()["error"]


@pytest.mark.parametrize("route", ["games", "uploads"])
def test_a_file_that_unpacks_hugely_is_refused_with_its_limit(api, monkeypatch, route):
    assert "times its size" in api.post(route, content=bz2.compress(b" " * 10**7)).json()["error"]
    monkeypatch.setattr(limits, "UNPACKED_MEGABYTES", 1)
    assert "limit of 1 MB" in api.post(route, content=gzip.compress(b"1. e4 *\n\n" * 120_000)).json()["error"]


def test_only_so_much_of_a_file_is_turned_into_games(api, monkeypatch):
    monkeypatch.setattr(limits, "TOKENS_READ", 100)
    game = "1. e4 " + "(1. d4) " * 20 + "*\n\n"
    listed = api.post("games", content=game * 50).json()
    assert 0 < len(listed["games"]) <= 5
    assert listed["more"]
    assert "limit of 100 moves" in api.post("tree", json={"pgn": "1. e4 " + "(1. d4) " * 200}).json()["error"]
