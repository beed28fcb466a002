"""The server, through HTTP: its guards, its limits and its life as a process."""

import concurrent.futures
import contextlib
import http.client
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import chess
import chess.svg
import httpx
import psutil
import pytest
from board_driver import Server, client_of, serving
from servers import until
from shipped_model import copy_shipped_model

import annchess.interface.web.app
from annchess.advisor.settings import curve_for, resolve
from annchess.interface.cli import run
from annchess.interface.web import limits, roster
from annchess.interface.web.failures import Stopping
from annchess.interface.web.jobs import Jobs
from annchess.interface.web.pool import PlayerPool
from annchess.interface.web.roster import Entry, Roster
from annchess.models.library import load_model, person_path
from annchess.players.ratings import SCALE_NAMES
from annchess.players.spec import Spec
from annchess.support.errors import UsageError


def player_id(api, name):
    return next(each["id"] for each in api.get("players").json()["players"] if each["name"] == name)


def refusal(response, status=400):
    assert response.status_code == status, response.text
    return response.json()["error"]


def test_it_listens_on_loopback_and_loads_no_tensorflow(server):
    process = psutil.Process(server.pid)
    assert [each.laddr.ip for each in process.net_connections() if each.status == "LISTEN"] == ["127.0.0.1"]
    code = "import sys, annchess.interface.web.server; print({'tensorflow', 'dask'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.test"},
        {"Host": "localhost.other.test:80"},
        {"Host": "localhost@other.test"},
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_foreign_hosts_and_origins_are_refused(api, server, headers):
    assert refusal(api.post("position", json={}, headers=headers), 403)
    assert refusal(api.get(server.url, headers=headers), 403)


def test_its_own_origin_is_let_in_by_any_loopback_name(api):
    for host in ("localhost:9000", "[::1]:9000"):
        assert api.post("position", json={}, headers={"Host": host, "Origin": f"http://{host}"}).is_success


def test_the_page_needs_nothing_from_elsewhere_and_writes_no_markup(api, server):
    assert "default-src 'self'" in api.get(server.url).headers["content-security-policy"]
    page = Path(annchess.interface.web.app.__file__).parent / "page"
    for file in page.rglob("*.*"):
        assert not re.search(
            r"https?://(?!www\.w3\.org/2000/svg)|HTML\b", file.read_text(encoding="utf-8")
        ), file
    assert api.get(f"{server.url}pieces/bN.svg").text == chess.svg.piece(chess.Piece.from_symbol("n"))
    assert api.get(f"{server.url}%2e%2e/app.py").status_code == 404


def test_an_empty_id_does_not_lead_to_the_list(api):
    assert api.get("saved").is_success
    assert api.get("saved/").status_code == 404


def test_a_file_of_the_page_is_sent_again_only_if_the_browser_has_another(api, server):
    script, style = (api.get(f"{server.url}{name}") for name in ("main.js", "style/base.css"))
    assert script.headers["content-type"] == "text/javascript; charset=utf-8"
    assert script.headers["cache-control"] == "no-cache"

    same = api.get(script.url, headers={"If-None-Match": script.headers["etag"]})
    other = api.get(script.url, headers={"If-None-Match": style.headers["etag"]})

    assert (same.status_code, same.content) == (304, b"")
    assert (other.status_code, other.content) == (200, script.content)


@pytest.mark.parametrize(
    "name", ["uci:cmd=some-program", "advisor:model=some/file", "partner-../x", "judge", ""]
)
def test_a_request_cannot_name_a_program_or_a_path(api, name):
    assert "does not offer" in refusal(api.post("reply", json={"player": name}))
    assert "does not offer" in refusal(api.post("advice", json={"adviser": name}))
    assert "no longer has" in refusal(api.post("people", json={"uploads": [name]}))


def test_pgn_text_is_never_taken_for_a_path(api, tmp_path):
    (file := tmp_path / "private.pgn").write_text("1. e4 e5 *")
    assert "No usable games" in refusal(api.post("games", content=str(file)))
    assert "No usable games" in refusal(api.post("uploads", content=str(file)))
    assert "No usable games" in api.post("review", json={"pgn": str(file)}).json()["error"]


def test_a_broken_game_is_named_by_its_line(api):
    assert "line 2: illegal move" in refusal(api.post("games", content="1. e4 e5\n2. Ke3 *"))


@pytest.mark.parametrize(
    ("path", "body", "reason"),
    [
        ("position", {"moves": ["e2e5"]}, "not a legal move"),
        ("position", {"moves": ["0000"]}, "not a legal move"),
        ("position", {"moves": "e2e4"}, "moves"),
        ("position", {"moves": ["g1f3"] * (limits.GAME_PLIES + 1)}, "at most"),
        ("position", {"fen": "\ud800"}, ""),
        ("position", [], "The request"),
        ("move", {"text": "Ke2"}, "Ke2"),
        ("advice", {"a": float("nan")}, "a:"),
        ("advice", {"elo": -5}, "elo:"),
        ("advice", {"adviser": "random"}, "no networks"),
        ("reply", {"player": "random", "cmd": "x"}, "cmd"),
        ("reply", {"player": "random", "fen": "R6k/8/6K1/8/8/8/8/8 b - - 0 1"}, "over"),
        ("imitations", {"uploads": ["x"], "players": ["x"], "name": "../"}, "cannot name a model"),
    ],
)
def test_a_bad_request_gets_its_reason(api, path, body, reason):
    sent = api.post(path, content=json.dumps(body), headers={"Content-Type": "application/json"})
    assert reason in refusal(sent)


def test_bodies_have_limits_even_when_their_length_is_not_declared(api):
    declared = api.post("position", json={"fen": " " * 10**6})
    assert (declared.status_code, declared.headers["X-Limit-Megabytes"]) == (413, "1")
    chunks = (b" " * 10**6 for _ in range(limits.UPLOAD_MEGABYTES + 1))
    undeclared = api.post("uploads", content=chunks)
    assert (undeclared.status_code, undeclared.headers["X-Limit-Megabytes"]) == (413, "50")


@pytest.mark.parametrize(
    ("game", "result", "reason"),
    [
        ({"fen": "7k/5Q2/6K1/8/8/8/8/8 b - - 0 1"}, "1/2-1/2", "stalemate"),
        ({"moves": ["g1f3", "g8f6", "f3g1", "f6g8"] * 2}, "1/2-1/2", "threefold repetition"),
        ({"forfeit": {"loser": "black", "reason": "resignation"}}, "1-0", "resignation"),
        ({"forfeit": {"loser": "white", "reason": "time"}}, "0-1", "time"),
        (
            {"fen": "7k/8/8/8/8/8/8/KQ6 w - - 0 1", "forfeit": {"loser": "white", "reason": "time"}},
            "1/2-1/2",
            "time",
        ),
    ],
)
def test_endings(api, game, result, reason):
    outcome = api.post("position", json=game).json()["outcome"]
    assert (outcome["result"], outcome["reason"]) == (result, reason)
    nodes = [{"parent": parent, "uci": uci, "san": ""} for parent, uci in enumerate(game.get("moves", []))]
    tree = {"start": {"fen": game.get("fen", chess.STARTING_FEN)}, "nodes": nodes, "end": len(nodes)}
    sheet = {"id": "1", "kind": "play", "tree": tree, "forfeit": game.get("forfeit")}
    assert f'[Result "{result}"]' in api.post("export", json=sheet).json()["pgn"]


def test_advice_is_the_advisors_and_a_finished_game_has_none(api, capsys):
    assert run(["advise", "advisor:a=1.5,elo=2100", "--moves", "e4 c5", "--json"]) == 0
    served = api.post("advice", json={"moves": ["e2e4", "c7c5"], "a": 1.5, "elo": 2100}).json()["moves"]
    for ours, theirs in zip(served, json.loads(capsys.readouterr().out)["moves"], strict=True):
        assert ours == pytest.approx({key: theirs[key] for key in ours}, abs=1e-4)
    for path in ("advice", "ratings"):
        assert api.post(path, json={"fen": "R6k/8/6K1/8/8/8/8/8 b - - 0 1"}).json()["moves"] == []


def test_advice_and_its_chart_follow_the_clock(api):
    query = {"moves": ["a2a3", "h7h5", "b2b4", "a7a6"], "scale": "lichess"}
    for path in ("advice", "ratings"):
        calm, hurried = (
            api.post(path, json=query | {"times": {"own": own, "other": 170, "increment": 0}}).json()["moves"]
            for own in (170, 2)
        )
        assert calm != hurried


def test_every_player_offered_moves_on_a_clock(api):
    times = {"own": 1, "other": 1, "increment": 0}
    for player in api.get("players").json()["players"]:
        reply = api.post("reply", json={"moves": ["e2e4"], "player": player["id"], "times": times}).json()
        assert " w " in reply["fen"], player


def test_twenty_games_at_once_stay_apart(api):
    players = ["level-beginner", "level-club", "advisor", "random"]

    def play(number):
        board = chess.Board()
        board.push(list(board.legal_moves)[number])
        while board.ply() < 12 and not board.is_game_over():
            game = {"moves": [move.uci() for move in board.move_stack]}
            advised = {row["move"] for row in api.post("advice", json=game).json()["moves"]}
            assert advised == {move.uci() for move in board.legal_moves}
            reply = api.post(
                "reply", json={**game, "player": players[number % 4], "game": str(number)}
            ).json()
            board.push_uci(reply["uci"])
            assert reply["fen"] == board.fen()
        return board.fen()

    with concurrent.futures.ThreadPoolExecutor(20) as threads:
        assert len(set(threads.map(play, range(20)))) == 20


def test_thinking_stops_at_the_limit_and_blocks_nobody_meanwhile(monkeypatch):
    pool = PlayerPool()
    slow = Entry(id="slow", name="Slow", spec="alphabeta:time=3600")
    monkeypatch.setattr(limits, "THINKING_SECONDS", 3600)
    with concurrent.futures.ThreadPoolExecutor() as threads:
        endless = threads.submit(pool.choose, slow, "first", chess.Board())
        until(lambda: pool.searches, "the search to start")
        monkeypatch.setattr(limits, "THINKING_SECONDS", 0.1)
        assert pool.choose(slow, "second", chess.Board()).move in chess.Board().legal_moves
        assert not endless.done()
        pool.close()
        assert isinstance(endless.exception(), Stopping)


def test_a_long_search_blocks_no_other_tab_and_ends_when_its_own_leaves(monkeypatch):
    monkeypatch.setattr(limits, "THINKING_SECONDS", 3600)
    server = Server("alphabeta:time=3600")
    server.start()
    pool = server.services.pool
    turn = {"player": server.services.roster.opponent.id}
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {server.token}"}
    try:
        with client_of(server) as api:
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", api.base_url.port)) as tab:
                tab.request("POST", "/api/reply", json.dumps(turn), headers)
                until(lambda: pool.searches, "the search to start")
                assert len(api.post("advice", json={}).json()["moves"]) == 20
                assert api.post("reply", json={"player": "level-club"}).is_success
                assert pool.searches == 1
            until(lambda: not pool.searches, "the search to stop")
    finally:
        server.stop()


def test_one_job_runs_at_a_time_and_can_be_cancelled():
    jobs = Jobs("partner")
    first = jobs.start(max, [])
    with pytest.raises(UsageError, match="Another partner"):
        jobs.start(max, [])
    first.cancel()
    assert jobs.unseen() == first.status  # until a page has been told
    assert first.show()["state"] == "cancelled"
    assert jobs.unseen() is None
    second = jobs.start(max, [])
    jobs.close()
    assert second.show()["state"] == "running"  # so that the page waits for the next server


@pytest.mark.parametrize("scale", SCALE_NAMES)
def test_the_strengths_span_what_was_fitted_on_each_scale_and_say_if_they_are_extrapolated(scale):
    low, high = curve_for(load_model(), scale).fitted
    offered = {
        int(entry.id.rpartition("-")[2]): entry
        for entry in Roster().entries()
        if entry.id.startswith("strength-") and SCALE_NAMES[scale] in entry.name
    }
    assert min(offered) <= low
    assert max(offered) >= high - 50
    for rating, entry in offered.items():
        assert entry.extrapolated == ("extrapolated" in entry.about) == (not low <= rating <= high)
        settings = resolve(Spec.parse(entry.spec), load_model())
        assert settings.playing_strength == f"{SCALE_NAMES[scale]} {rating}"


def test_the_strengths_that_saved_games_name_are_found_without_a_look_at_the_partners(monkeypatch):
    monkeypatch.setattr(roster, "people", lambda: pytest.fail("the people folder was read"))
    players = Roster(["depth0"])
    for id in [players.given[0].id, *(f"strength-{rating}" for rating in range(600, 2601, 200))]:
        assert players.find(id).id == id


def test_the_list_of_players_shows_no_password():
    specs = [
        f"mcts:model=https://ann:{password}@models.test/m.annchess" for password in ("hunter2", "sesame")
    ]
    described = [entry.describe() for entry in Roster(specs).given]
    assert len({each["id"] for each in described}) == 2
    assert "models.test" in described[0]["name"]
    assert not re.search("hunter2|sesame", str(described))


def test_without_stockfish_alphabeta_judges(monkeypatch):
    monkeypatch.setenv("ANNCHESS_STOCKFISH", "no-such-program")
    roster = Roster()
    assert roster.judge.spec.startswith("alphabeta")
    assert not [entry for entry in roster.entries() if "stockfish" in entry.spec]


@pytest.mark.slow
def test_partners_outlive_a_restart_and_ctrl_c_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("ANNCHESS_HOME", str(tmp_path))
    copy_shipped_model(person_path("Old Friend"))
    (scratch := tmp_path / "scratch").mkdir()
    with (
        serving(env=os.environ | {"TMPDIR": str(scratch)}, stderr=subprocess.PIPE) as server,
        client_of(server) as api,
    ):
        for player in (player_id(api, "Old Friend"), "stockfish-0"):
            assert api.post("reply", json={"player": player}).is_success
        upload = api.post("uploads", content='[White "Ann"]\n\n1. e4 *').json()["id"]
        wish = {"uploads": [upload], "players": ["Ann"], "name": "old friend"}
        assert "already have" in refusal(api.post("imitations", json=wish))
        # What is never on disk is not left there, whichever signal ends the server.
        assert not [file for file in tmp_path.rglob("*") if file.is_file() and b'"Ann"' in file.read_bytes()]
        engines = psutil.Process(server.pid).children(recursive=True)
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == 130
        assert "Traceback" not in server.stderr.read()
    assert engines
    assert not psutil.wait_procs(engines, 30)[1]
    assert not list(scratch.iterdir())


def test_a_bad_spec_or_a_taken_port_stops_it_at_once(server, capsys):
    assert run(["serve", "--port", "0", "advisor:colour=blue"]) == 2
    assert "has no key" in capsys.readouterr().err
    assert run(["serve", "--port", str(httpx.URL(server.url).port)]) == 1
    assert "Choose another --port" in capsys.readouterr().err
