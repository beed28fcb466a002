import csv
import dataclasses
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import chess.pgn
import psutil
import pytest
from random_nnue import noisy_weights
from scripted_engine import cmd, pids, survivors
from shipped_model import copy_shipped_model
from small_model import opinionated_model

from annchess import Conditions, Opening, match, sweep
from annchess.cluster.store.store import Store
from annchess.evaluation.nnue.file import model_of
from annchess.interface.cli import run
from annchess.measure.matches.game import PlayedGame
from annchess.measure.matches.results import Match
from annchess.measure.selfplay.games import probabilities_of
from annchess.measure.sweep import Sweep
from annchess.models.library import DEFAULT_PATH, load_model
from annchess.players.base import Variation
from annchess.players.spec import Spec
from annchess.support.errors import UsageError
from annchess.support.zstd import zstd

MATE_IN_ONE = "7k/8/6K1/8/8/8/8/R7 w - - 0 1"


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("annchess.interface.api.measuring.cache_folder", lambda: tmp_path / "cache")


@pytest.fixture
def call(scheduler_address, capsys):
    """Runs a command on the shared workers, and gives its JSON, or its error."""

    def call(*arguments, status=0, scheduler=scheduler_address):
        found = run([*map(str, arguments), "--scheduler", scheduler, "--json"])
        out, err = capsys.readouterr()
        assert found == status, err
        return err if status else json.loads(out)

    return call


def games_in(path):
    with zstd.open(path, "rt") if path.suffix == ".zst" else path.open() as file:
        games = list(iter(lambda: chess.pgn.read_game(file), None))
    assert not any(game.errors for game in games)
    return games


def moves_in(path):
    return [list(game.mainline_moves()) for game in games_in(path)]


def test_a_match_plays_each_opening_with_both_colours(call, tmp_path):
    result = call("match", "stockfish:depth=1", "random", "--games", 6, "--pgn", "out/games.pgn")
    assert (result["wins"], result["score"], result["pentanomial"]) == (6, 1, [0, 0, 0, 0, 3])
    assert result["elo"] is result["elo_high"] is None
    games = games_in(tmp_path / "out/games.pgn")
    assert [game.headers["White"] for game in games] == ["stockfish:depth=1", "random"] * 3
    assert all(game.end().board().result() == game.headers["Result"] for game in games)
    openings = [tuple(game.mainline_moves())[:8] for game in games]
    assert openings[::2] == openings[1::2]
    assert len(set(openings)) == 3
    assert not list((tmp_path / "cache").rglob("*.json"))


def test_the_seed_and_not_the_cluster_decides_the_games(call, stock_cluster, tmp_path):
    arguments = "match", "random", "depth0", "--games", 9
    result = call(*arguments, "--pgn", "a.pgn")
    call(*arguments, "--pgn", "b.pgn.zst", scheduler=stock_cluster)
    call(*arguments, "--pgn", "c.pgn", "--seed", 1)
    assert moves_in(tmp_path / "a.pgn") == moves_in(tmp_path / "b.pgn.zst") != moves_in(tmp_path / "c.pgn")
    assert (result["wins"] + result["draws"] + result["losses"], sum(result["pentanomial"])) == (9, 4)


def test_a_match_on_a_clock_from_a_fen_notices_repeats(call, tmp_path):
    result = call(
        "match", "stockfish", "depth0", "--fen", MATE_IN_ONE, "--tc", "30+0.5", "--games", 4, "--pgn", "g"
    )
    assert (result["wins"], result["losses"], result["repeated_pairs"]) == (2, 2, 1)
    headers = games_in(tmp_path / "g")[0].headers
    assert (headers["FEN"], headers["TimeControl"]) == (MATE_IN_ONE, "30+0.5")


def test_the_sprt_stops_at_the_first_pair_that_decides(call):
    arguments = "match", "depth0", "random", "--sprt", "0,100"
    result = call(*arguments)
    assert result["sprt"]["verdict"] == "H1"
    assert call(*arguments, "--games", result["games"] - 2)["sprt"]["verdict"] == "inconclusive"


@pytest.mark.parametrize(("behaviour", "forfeits"), [("hang", 2), ("illegal", 2), ("crash-once", 1)])
def test_a_faulty_engine_loses_that_game_only(behaviour, forfeits, call, tmp_path):
    log = tmp_path / "log"
    engine = f"uci:cmd={cmd(behaviour, log)},depth=1,timeout={0.2 if behaviour == 'hang' else 60}"
    result = call("match", engine, "random", "--games", 2)
    assert result["losses"] >= result["endings"]["rules infraction"] == forfeits
    assert not survivors(log)


def test_a_failed_handshake_plays_no_game_and_keeps_the_old_file(call, tmp_path):
    (tmp_path / "old.pgn").write_text("precious")
    working, dead = (f"uci:cmd={cmd(kind, tmp_path / kind)}" for kind in ("plain", "dead"))
    assert "no licence" in call("match", working, dead, "--pgn", "old.pgn", "--replace", status=1)
    assert (tmp_path / "old.pgn").read_text() == "precious"
    assert "go" not in (tmp_path / "plain").read_text().split()
    assert not survivors(tmp_path / "plain")


def test_an_engine_that_only_the_client_has_is_a_clear_error(call, stock_cluster, tmp_path):
    (tmp_path / "engine").symlink_to(sys.executable)
    error = call("match", "random", "uci:cmd=./engine", status=1, scheduler=stock_cluster)
    assert "On worker" in error
    assert "./engine was not found" in error


def test_a_model_that_only_the_client_has_reaches_the_workers(call, stock_cluster, tmp_path, monkeypatch):
    shutil.copy(DEFAULT_PATH, "my, model.annchess")
    monkeypatch.setenv("ANNCHESS_HOME", str(tmp_path))
    copy_shipped_model(tmp_path / "people" / "tal.annchess")
    model_of(noisy_weights(), {}).save("net")
    nested = "mpc:base=(depth0:nnue=net),opponent=(advisor:model=tal)"
    arguments = "match", "advisor:model='my, model.annchess'", nested, "--fen", MATE_IN_ONE, "--games", 2
    assert call(*arguments, scheduler=stock_cluster)["games"] == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("match random nobody", "kinds are"),
        ("match random depth0:evil=1", "no key 'evil'"),
        ("match random random --games 0", "--games"),
        ("match random random --tc fast", "time control"),
        ("match random random --fen nonsense", "nonsense"),
        ("match random random --fen x --openings y", "not both"),
        ("match random random --sprt 5", "ELO0,ELO1"),
        ("match random random --sprt 0,300", "230"),
        ("match random random --pgn .", "Cannot write"),
        ("sweep depth0", "Only an advisor"),
        ("sweep --values 1,x", "--values"),
        ("sweep --values 1,nan", "values of A"),
        ("sweep --save", "--save-as"),
        ("sweep --also advisor:eval=classic --save-as x", "several advisors"),
        ("sweep --plot a.txt", ".png"),
        ("tournament random", "two players"),
        ("tournament random depth0 --anchor stockfish=5", "not playing"),
        ("tournament random depth0 --anchor 1500", "--anchor"),
        ("selfplay --out x.pgn", "--games N or --openings N"),
        ("selfplay random --games 1 --out x.pgn", "scores its moves"),
    ],
)
def test_wrong_calls(arguments, message, call):
    assert message in call(*arguments.split(), status=2)


def test_a_store_keeps_games_and_only_for_the_same_settings(cluster, tmp_path):
    store, log = Store(tmp_path / "store"), tmp_path / "log"
    weights = tmp_path / "weights"
    weights.write_text("first")

    def games_played(games, seed=0, fresh=False):
        log.write_text("")
        result = match(
            f"uci:cmd={cmd('illegal', log)[:-1]} '{weights}')",
            "random",
            Conditions(games, seed=seed),
            cluster=cluster,
            store=store,
            fresh=fresh,
        )
        assert result.losses == games
        return log.read_text().split().count("go")

    assert [games_played(2), games_played(4), games_played(4), games_played(2, seed=1)] == [2, 2, 0, 2]
    for file in (tmp_path / "store").rglob("2-3.json"):
        file.write_text(file.read_text().replace("1-0", "0-1"))
    assert [games_played(4), games_played(2, fresh=True)] == [2, 2]
    weights.write_text("retrained")
    assert games_played(2) == 2


def test_ctrl_c_and_a_killed_worker_lose_no_game_and_leave_no_engine(call, tmp_path):
    log, pause = tmp_path / "log", tmp_path / "log.pause"
    pause.touch()
    arguments = [
        "match",
        f"uci:cmd={cmd('plain', log)},time=500",
        "depth0",
        "--games",
        "12",
        "--store",
        "kept",
    ]
    command = [sys.executable, "-m", "annchess", *arguments, "--workers", "1", "--no-dashboard"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0) as client:

        def await_pause(number):
            while not log.exists() or log.read_text().count("paused") < number:
                assert client.poll() is None, client.stderr.read()
                time.sleep(0.1)

        await_pause(1)
        psutil.Process(pids(log)[-1]).parent().kill()
        await_pause(2)
        family = psutil.Process(client.pid).children(recursive=True)
        os.killpg(client.pid, signal.SIGINT)
        assert "Traceback" not in client.stderr.read()
    assert client.returncode == 130
    assert not survivors(log)
    _, alive = psutil.wait_procs(family, 10)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
    pause.unlink()

    def moves_asked(*more):
        log.write_text("")
        call(*arguments, *more)
        return log.read_text().split().count("go")

    assert 0 < moves_asked("--pgn", "resumed.pgn") < moves_asked("--pgn", "whole.pgn", "--fresh")
    assert moves_in(tmp_path / "resumed.pgn") == moves_in(tmp_path / "whole.pgn")


def test_a_sweep_writes_its_files_and_saves_the_best(call, tmp_path):
    model = load_model()
    dataclasses.replace(model, play=dataclasses.replace(model.play, a=77)).save(tmp_path / "m.annchess")
    spec = "advisor:model=m.annchess,eval=material"
    result = call("sweep", spec, "--values", "1000,0.5,0.5", "--games", 4, "--save", "--pgn", "g.pgn")
    assert result["against"] == "depth0:eval=material"
    assert [row["a"] for row in result["rows"]] == [0.5, 1000]
    assert result["best_a"] == max(result["rows"], key=lambda row: row["score"])["a"]
    assert not result["distinguishable"]
    assert result["confirmed"]["games"] == 4
    assert result["beats_evaluation"] == (result["confirmed"]["low"] > 0.5)
    rows = list(csv.DictReader((tmp_path / "sweep.csv").read_text().splitlines()))
    assert [float(row["score"]) for row in rows] == [row["score"] for row in result["rows"]]
    assert (tmp_path / "sweep.png").read_bytes().startswith(b"\x89PNG")
    openings = [moves[:8] for moves in moves_in(tmp_path / "g.pgn")]
    assert openings[:4] == openings[4:]
    saved = load_model("m.annchess").play
    assert (saved.a, saved.eval) == (result["best_a"], "material")


def short_openings(count):
    """Positions that the fifty-move rule ends within two plies, told apart by their move numbers."""
    return [Opening(f"7k/6pp/8/8/8/8/8/K7 w - - 99 {60 + number}") for number in range(count)]


def starts(*matches):
    return {game.fen for one in matches for game in one.games}


def test_a_sweep_its_confirmation_and_the_next_match_share_no_opening(cluster):
    conditions = Conditions(4, openings=short_openings(6), seed=3)
    result = sweep("advisor:eval=material", values=[0, 1], conditions=conditions, cluster=cluster)
    later = match(str(result.tuned), result.against, conditions, cluster=cluster)
    assert result.confirmed is result.against_evaluation
    assert (result.confirmed.first, result.confirmed.second) == (later.first, later.second)
    assert len(starts(*result.matches.values())) == 2
    assert len(starts(*result.matches.values(), result.confirmed, later)) == 6


@pytest.mark.parametrize(("openings", "reserved"), [(2, 1), (8, 2)])
def test_a_sweep_with_few_openings_keeps_some_fresh(openings, reserved, cluster):
    conditions = Conditions(16, openings=short_openings(openings) * 2)
    result = sweep("advisor:eval=material", "random", [1], conditions, cluster=cluster)
    assert (result.confirmed.second, result.against_evaluation.second) == ("random", "depth0:eval=material")
    assert starts(result.confirmed) == starts(result.against_evaluation)
    assert len(starts(result.confirmed)) == reserved
    assert len(starts(result.matches[1])) == openings - reserved
    assert len(starts(result.matches[1], result.confirmed)) == openings


def test_a_sweep_says_when_no_opening_is_left_and_what_comes_next(scheduler_address, capsys, tmp_path):
    (tmp_path / "two.epd").write_text(f"{MATE_IN_ONE}\n{MATE_IN_ONE.replace('R7', '1R6')}\n")
    arguments = ["sweep", "--values", "1", "--games", "2", "--seed", "7", "--scheduler", scheduler_address]
    assert run([*arguments, "--fen", MATE_IN_ONE]) == 0
    assert "not confirmed" in capsys.readouterr().out
    assert run([*arguments, "--openings", "two.epd"]) == 0
    printed = capsys.readouterr().out
    assert "the sweep's ground from its first game" in printed
    opponent = printed.splitlines()[0].removeprefix("Against ")
    expected = ["annchess", "match", "advisor:a=1", opponent, "--games", "400", "--seed", "7"]
    assert shlex.split(printed.splitlines()[-1]) == expected


def test_a_sweep_against_too_weak_an_opponent_leads_on_to_an_equal_one(scheduler_address, capsys):
    opinionated_model().save("mine.annchess")
    place = ["--scheduler", scheduler_address]
    arguments = ["--values", "500,1000", "--games", "4", "--against", "random", "--save", *place]
    assert run(["sweep", "mine.annchess:eval=nnue", *arguments]) == 0
    printed = capsys.readouterr().out
    assert "too weak to tell them apart" in printed
    next_words = shlex.split(printed.splitlines()[-1])[1:]
    itself = f"{next_words[1]},a={load_model('mine.annchess').play.a:g}"
    assert next_words[2:] == ["--values", "500,1000", "--games", "4", "--against", itself, "--save"]
    assert run([*next_words, *place, "--fen", MATE_IN_ONE]) == 0


def test_save_stores_every_swept_model_or_none(call):
    for name in "ab":
        opinionated_model().save(f"{name}.annchess")
    before = load_model("a.annchess").play
    first = "sweep", "advisor:model=a.annchess,eval=material", "--values", 77, "--games", 2, "--save"
    assert "only one A" in call(*first, "--also", "advisor:model=./a.annchess", status=2)
    assert "shipped" in call(*first, "--also", "advisor", status=2)
    assert load_model("a.annchess").play == before
    result = call(*first, "--also", "advisor:model=b.annchess,eval=classic", "--fen", MATE_IN_ONE)
    assert result["confirmed"] is result["beats_evaluation"] is None
    saved = [load_model(one["model"]).play for one in (result, *result["also"])]
    assert [(play.a, play.eval) for play in saved] == [(77, "material"), (77, "classic")]


def test_the_name_of_a_stores_run_is_a_player(call, cluster):
    opinionated_model().save("chess/models/mine.annchess")
    common = "--store", "chess", "--games", 2, "--fen", MATE_IN_ONE
    swept = call("sweep", "mine", "--against", "mine:a=0", "--values", 77, "--save", *common)
    assert load_model("chess/models/mine.annchess").play.a == 77
    assert swept["against"] == "advisor:model=chess/models/mine.annchess,a=0"
    assert call("match", "mine", "random", *common)["first"] == swept["spec"]
    ranked = call("tournament", "random", "mine", "--anchor", "mine=1234", *common)["players"]
    assert {player["name"]: player["elo"] for player in ranked}[swept["spec"]] == 1234
    conditions = Conditions(2, openings=[Opening(MATE_IN_ONE)])
    assert match("random", "mine", conditions, store="chess", cluster=cluster).second == swept["spec"]
    assert "It has: mine" in call("match", "mien", "random", *common, status=2)


def test_a_tuned_model_carries_the_nnue_that_it_was_tuned_for(call):
    (network := model_of(noisy_weights(), {})).save("net")
    arguments = "--values", 3, "--games", 2, "--fen", MATE_IN_ONE, "--save-as", "tuned"
    assert call("sweep", "advisor:nnue=net", *arguments)["against"] == "depth0:eval=nnue,nnue=net"
    tuned = load_model("tuned")
    assert tuned.play.eval == "nnue" and tuned.nnue.same_networks(network)


def test_several_sweeps_share_a_table_and_a_plot(call, tmp_path):
    specs = ["advisor:eval=material", "advisor:eval=classic", "advisor:eval=material,elo=1200"]
    common = "--values", "0,2", "--games", 2, "--fen", MATE_IN_ONE, "--plot", "all.svg"
    result = call("sweep", specs[0], "--also", specs[1], "--also", specs[2], *common)
    assert [(one["spec"], one["against"]) for one in result["also"]] == [
        (specs[1], "depth0:eval=classic"),
        (specs[2], "depth0:eval=material"),
    ]
    rows = list(csv.DictReader((tmp_path / "sweep.csv").read_text().splitlines()))
    assert [(row["spec"], row["a"]) for row in rows] == [(spec, a) for spec in specs for a in ("0.0", "2.0")]
    assert all(f"{spec} against" in (tmp_path / "all.svg").read_text(encoding="utf-8") for spec in specs)


def test_a_sweep_tells_values_apart_pair_by_pair():
    def scored(*pairs):
        results = {0: ("0-1", "1-0"), 1: ("1-0", "1-0"), 2: ("1-0", "0-1")}
        in_order = [result for wins in pairs for result in results[wins]]
        return Match(
            "a", "b", [PlayedGame("", str(n), 0, result, "", "") for n, result in enumerate(in_order)]
        )

    best, worse = scored(*[1, 2] * 5), scored(*[0, 1] * 5)
    close, tied = scored(*[1, 2] * 4, 1, 1), scored(*[2, 1] * 5)
    mixed = Sweep(Spec("advisor"), {0: worse, 1: best, 2: close, 4: tied})
    assert mixed.conclusion() == "The best A is 1, but at 95% it is not distinguishable from 2, 4."
    assert (
        "every other value at 95%. It lies at the end"
        in Sweep(Spec("advisor"), {0: worse, 1: best}).conclusion()
    )
    all_lost = {a: scored(*[0] * 10) for a in (0, 1)}
    assert "too strong to tell them apart" in Sweep(Spec("advisor"), all_lost).conclusion()


def test_a_tournament_ranks_and_anchors(call):
    result = call(
        "tournament", "random", "stockfish:depth=2", "depth0", "--games", 4, "--anchor", "random=200"
    )
    assert [player["name"] for player in result["players"]] == ["stockfish:depth=2", "depth0", "random"]
    assert result["players"][2]["elo"] == 200
    assert [pairing["games"] for pairing in result["matches"]] == [4, 4, 4]


def test_a_line_without_a_score_gets_no_share_of_the_policy():
    unscored = Variation((chess.Move.from_uci("a2a3"),))
    lost = Variation((chess.Move.from_uci("e2e4"),), centipawns=-500)
    assert probabilities_of([lost, unscored]) == {"e2e4": 1}
    assert probabilities_of([unscored]) == {}


def test_selfplay_makes_games_and_openings(call, tmp_path):
    call("selfplay", "stockfish:nodes=50", "--games", 2, "--out", "games.pgn.zst")
    first, second = games_in(tmp_path / "games.pgn.zst")
    assert first.end().board().result(claim_draw=True) == first.headers["Result"]
    assert list(first.mainline_moves())[:8] != list(second.mainline_moves())[:8]
    call("selfplay", "stockfish:nodes=5000", "--openings", 3, "--plies", 2, "--out", "book.pgn")
    assert len({game.end().board().epd() for game in games_in(tmp_path / "book.pgn")}) == 3
    assert call("match", "random", "depth0", "--openings", "book.pgn", "--games", 2)["games"] == 2


@pytest.mark.parametrize("engine", ["stockfish", pytest.param("gaviota", marks=pytest.mark.gaviota)])
def test_a_sweep_with_an_engines_evaluation_against_that_engine(engine, call):
    result = call(
        "sweep",
        f"advisor:eval={engine}",
        "--against",
        f"{engine}:depth=4",
        "--values",
        2,
        "--games",
        2,
        "--pgn",
        "g.pgn",
        "--plot",
        "p.svg",
    )
    assert result["rows"][0]["games"] == 2
    assert {game.headers["Termination"] for game in games_in(Path("g.pgn"))} == {"normal"}


@pytest.mark.parametrize("as_url", [False, True])
def test_save_as_spares_another_file(call, tmp_path, as_url):
    other = (tmp_path / "other").as_uri() if as_url else "other"
    (tmp_path / "other").write_text("somebody's work")
    sweep = ["sweep", "--values", "1", "--games", 2, "--fen", MATE_IN_ONE, "--save-as", other]
    assert "--replace" in call(*sweep, status=2)
    assert (tmp_path / "other").read_text() == "somebody's work"
    assert call(*sweep, "--replace")["model"] == call(*sweep)["model"] == other


def test_the_pgn_replaces_only_what_a_match_wrote(call, cluster, tmp_path):
    arguments = "match", "depth0", "depth0", "--fen", MATE_IN_ONE, "--games", 2, "--pgn", "games.pgn"
    (tmp_path / "games.pgn").write_text("1. e4 *")
    assert "--replace" in call(*arguments, status=2)
    with pytest.raises(UsageError, match="would be lost"):
        match("depth0", "depth0", cluster=cluster, pgn="games.pgn")
    assert (tmp_path / "games.pgn").read_text() == "1. e4 *"
    call(*arguments, "--replace")
    call(*arguments)
    assert len(games_in(tmp_path / "games.pgn")) == 2


def test_a_sweep_that_cannot_save_prints_its_result_and_keeps_its_games(scheduler_address, capsys, tmp_path):
    arguments = [
        "sweep",
        "--values",
        "1",
        "--games",
        "2",
        "--fen",
        MATE_IN_ONE,
        "--scheduler",
        scheduler_address,
    ]
    assert run([*arguments, "--csv", "/dev/full"]) == 1
    printed = capsys.readouterr()
    assert "Only A = 1 was played" in printed.out and "No space left" in printed.err
    assert list((tmp_path / "cache").rglob("*.json"))
    assert run(arguments) == 0
    assert not list((tmp_path / "cache").rglob("*.json"))


@pytest.mark.parametrize("keys", ["strength=1500", "level=expert"])
def test_a_sweep_at_a_strength_saves_a_beside_the_evaluation_that_played(keys, call):
    arguments = "--values", 3, "--games", 2, "--fen", MATE_IN_ONE, "--save-as", "tuned"
    assert load_model().play.eval != "nnue"
    assert call("sweep", f"advisor:{keys}", *arguments)["against"] == "depth0:eval=nnue,nnue=default"
    assert load_model("tuned").play.eval == "nnue"


def test_pairs_that_repeat_do_not_narrow_the_interval():
    results = ["1-0", "0-1", "1-0", "1-0", "0-1", "1-0", "1-0", "0-1"]
    games = [PlayedGame("", str(number), 0, result, "", "") for number, result in enumerate(results)]
    once, repeated = Match("a", "b", games), Match("a", "b", games * 50)
    assert repeated.repeated_pairs == 196
    assert repeated.estimate == once.estimate
    lost = Match("a", "b", [PlayedGame("", "", 0, result, "", "") for result in ("0-1", "1-0")] * 200)
    assert not repeated.clearly_beats(lost)
