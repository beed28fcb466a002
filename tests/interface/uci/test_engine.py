"""The protocol, with the engine in this process."""

import logging
import queue
import threading

import chess
import pytest
from small_model import opinionated_model

from annchess.interface.uci import worker
from annchess.interface.uci.engine import Engine
from annchess.interface.uci.options import DEFAULTS, OPTIONS, spec_of
from annchess.interface.uci.replies import info_lines
from annchess.interface.uci.requests import parse_go
from annchess.interface.uci.stopgap import stopgap
from annchess.models.library import person_path
from annchess.players.base import Decision, Limit, Variation
from annchess.players.random_mover import RandomMover
from annchess.players.spec import Spec
from annchess.registry.players import build_player

MATE_IN_ONE = "6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1"


class Host:
    def __init__(self, spec):
        self.lines = queue.Queue()
        self.engine = Engine(Spec.parse(spec), lambda *lines: [*map(self.lines.put, lines)], self.lines.put)

    def ask(self, *commands, until="bestmove"):
        for command in commands:
            assert self.engine.handle(command)
        lines = []
        while not lines or not lines[-1].startswith(until):
            if "Compiling" not in (line := self.lines.get(timeout=600)):
                lines.append(line)
        return lines

    def move(self, *commands):
        return self.ask(*commands, "go")[-1].split()[1]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("uci") / "a model, small.annchess"
    opinionated_model(1).save(path)
    return path


@pytest.fixture
def start():
    hosts = []
    yield lambda spec: hosts.append(Host(spec)) or hosts[-1]
    for host in hosts:
        host.engine.close()


@pytest.fixture
def host(start, model):
    started = start(f'advisor:model="{model}"')
    started.move()
    return started


def best_of(spec, board):
    return build_player(spec).choose(board).move.uci()


def test_it_plays_as_the_advisor_does_through_a_game_and_a_take_back(host, model):
    board, spec = chess.Board(), f'advisor:model="{model}"'
    for ply in range(30):
        if ply == 20:
            board.pop()
        *_, info, last = host.ask(
            f"position startpos moves {' '.join(map(str, board.move_stack))}", "go depth 3"
        )
        move = best_of(spec, board)
        assert last == f"bestmove {move}" and " score " in info and info.endswith(f" pv {move}")
        board.push_uci(move)


def test_multipv_searchmoves_and_wdl(host):
    options = "setoption name multipv value 3", "setoption name UCI_ShowWDL value TRUE"
    *infos, _ = host.ask(*options, "go nodes 1")
    fields = [line.split() for line in infos]
    assert [words[words.index("multipv") + 1] for words in fields] == ["1", "2", "3"]
    assert all(sum(map(int, words[words.index("wdl") + 1 :][:3])) == 1000 for words in fields)
    *infos, _ = host.ask("go searchmoves a2a3 e2e5 h2h3 wtime -5 btime 0")
    assert {line.split()[-1] for line in infos} == {"a2a3", "h2h3"}


@pytest.mark.parametrize("spec", ["depth0", "alphabeta:depth=2", "stockfish:depth=2"])
def test_any_player_reports_a_mate(start, spec):
    *_, info, last = start(spec).ask(f"position fen {MATE_IN_ONE}", "go")
    assert " score mate 1 " in info and last == "bestmove a1a8"


def test_a_player_without_scores_still_reports_one(start):
    lines = start("random").ask("position fen 7k/P7/8/8/8/8/8/K7 w - - 0 1", "go searchmoves a7a8r")
    assert " score cp 500 " in lines[-2] and lines[-1] == "bestmove a7a8r"


@pytest.mark.parametrize(
    ("go", "release"), [("infinite", "stop"), ("ponder", "ponderhit"), ("ponder", "stop")]
)
def test_bestmove_is_held(host, go, release):
    host.ask(f"go {go}", until="info")
    assert host.ask("isready", until="readyok") == ["readyok"]
    assert host.ask(release)[-1].startswith("bestmove")
    assert host.ask(release, "isready", until="readyok") == ["readyok"]


def test_a_running_search_is_stopped(start):
    host = start("alphabeta")
    host.ask("go infinite", until="info depth")
    assert not any(line.startswith("bestmove") for line in host.ask("isready", until="readyok"))
    assert chess.Move.from_uci(host.ask("stop")[-1].split()[1]) in chess.Board().legal_moves


@pytest.mark.parametrize(
    ("position", "said"),
    [
        ("startpos moves f2f3 e7e5 g2g4 d8h4", "mate 0"),
        ("fen 7k/5Q2/6K1/8/8/8/8/8 b - -", "cp 0"),
        ("startpos moves e2e5", "e2e5 is not legal"),
        ("fen nonsense", "Cannot read the FEN"),
        ("fen 8/8/8/8/8/8/8/K7 w - - 0 1", "missing king"),
        ("fen 7k/8/8/8/8/P7/PPPPPPPP/K7 w - - 0 1", "more than 8 pawns"),
        ("", "Write position"),
    ],
)
def test_positions_without_a_move(host, position, said):
    lines = host.ask(f"position {position}", "go")
    assert said in lines[0] and lines[-1] == "bestmove 0000"
    assert host.move(f"joho \tposition  fen {MATE_IN_ONE}\r\n", "", "nonsense") == "a1a8"


def test_options_change_the_player(host, model):
    saved = person_path("Some One")
    opinionated_model(2).save(saved)
    try:
        assert any(line.endswith("var some-one") for line in host.ask("uci", until="uciok"))
        assert host.move("setoption name Person value some-one") == best_of(
            "advisor:model=some-one", chess.Board()
        )
    finally:
        host.move("setoption name Person value none")
        saved.unlink()
    position = f"position fen {MATE_IN_ONE}"
    blind = best_of(f'advisor:model="{model}",a=0', chess.Board(MATE_IN_ONE))
    assert (
        host.move(position, f"setoption name Model value {model}", "setoption name A value 0")
        == blind
        != "a1a8"
    )
    assert host.move("setoption name Player value depth0:eval=material") == "a1a8"


@pytest.mark.parametrize(
    "option",
    ["Model value nowhere", "A value -1", "Player value x:y", "MultiPV value many", "Nonesuch value 1"],
)
def test_a_bad_option_is_reported_and_changes_nothing(host, option):
    before = host.move()
    lines = host.ask(f"setoption name {option}", "go")
    assert lines[0].startswith("info string Error") and lines[-1] == f"bestmove {before}"
    assert len(host.ask("setoption name Evaluation value material", "go")) == 2


def test_options_add_up_to_a_spec():
    def spec(base, **values):
        return str(spec_of(DEFAULTS | values, Spec.parse(base)))

    weakest = OPTIONS["uci_elo"].parse("1")
    assert (
        spec("advisor:a=1", UCI_Elo=weakest, Hash="512", Threads="4", SyzygyPath="./syzygy/") == "advisor:a=1"
    )
    assert spec("alphabeta", UCI_Elo=weakest, UCI_LimitStrength="true") == "advisor:strength=300"
    assert spec("advisor", UCI_Opponent="GM 2800 human A 1") == "advisor:opponent_elo=2800"
    assert spec("advisor", UCI_Opponent="none none computer 1234") == "advisor"
    assert spec("alphabeta", Hash="512", A="3", Threads="2") == "alphabeta:hash=512,threads=2"
    assert spec("alphabeta", EvalFile="net") == "alphabeta:nnue=net"
    assert spec("alphabeta:nnue=net", Evaluation="classic") == "alphabeta:eval=classic"
    assert spec("depth0:eval=gaviota,cmd=x", Evaluation="classic") == "depth0:eval=classic"


@pytest.mark.parametrize("paced", [True, False])
def test_a_persons_pace_is_kept_only_on_request_and_obeys_stop(start, monkeypatch, paced):
    decided = threading.Event()

    def choose(self, board, limit, control=None):
        if limit.clock:
            decided.set()
        return Decision(next(iter(board.legal_moves)), seconds=3000)

    monkeypatch.setattr(RandomMover, "choose", choose)
    host = start("random")
    host.ask(f"setoption name HumanPace value {paced}", "isready", until="readyok")
    host.engine.handle("go wtime 9000000 btime 9000000")
    if paced:
        assert decided.wait(600)
        with pytest.raises(queue.Empty):
            host.lines.get(timeout=0.2)
        host.engine.handle("stop")
    assert host.ask()[-1].startswith("bestmove")


def test_limits_come_mixed():
    text = "wtime 9000 btime 2000 binc 100 frobnicate depth 9 mate 2 nodes x movestogo 0 movetime 1000"
    limit = parse_go(text.split(), chess.Board().mirror(), 0.25, 2).limit
    assert limit == Limit(time=0.75, depth=4, clock=1.75, increment=0.1, opponent_clock=9, lines=2)


def test_perft(host):
    kiwipete = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"
    lines = host.ask(f"position fen {kiwipete}", "go perft 3", until="Nodes")
    assert len(lines) == 48 + 2 and "e1g1: 2059" in lines and lines[-1] == "Nodes searched: 97862"


def test_a_deep_perft_counts_in_parts(host):
    assert host.ask("position startpos", "go perft 5", until="Nodes")[-1] == "Nodes searched: 4865609"


@pytest.mark.parametrize("command", ["go perft 12", "bench"])
def test_counting_obeys_stop(host, command):
    assert host.ask(command, "isready", until="readyok") == ["readyok"]
    assert "was stopped" in host.ask("stop", until="info string")[-1]
    assert host.move()


def test_a_slow_start_costs_no_game(start, monkeypatch):
    compiled = threading.Event()
    monkeypatch.setattr(worker, "build_player", lambda spec: compiled.wait(600) and build_player(spec))
    monkeypatch.setattr(worker, "PATIENCE", 0.05)
    monkeypatch.setattr(worker, "cache_is_empty", lambda: True)
    host = start("depth0")
    try:
        assert host.ask("uci", "isready", until="readyok")[-2] == "uciok"
        monkeypatch.setattr(worker, "PATIENCE", 600)
        host.ask("ucinewgame", "isready", f"position fen {MATE_IN_ONE}", until="readyok")
        for commands in (
            ["go wtime 100"],
            ["go movetime 20"],
            ["go infinite", "stop"],
            ["go ponder wtime 0", "ponderhit"],
        ):
            lines = host.ask(*commands)
            assert "stopgap" in lines[0] and lines[-1] == "bestmove a1a8"
    finally:
        compiled.set()
    assert len(host.ask("go")) == 2


def test_a_failing_player_costs_no_game(start, monkeypatch):
    host = start("random")
    host.move()
    monkeypatch.setattr(RandomMover, "choose", lambda *_: 1 / 0)
    lines = host.ask(f"position fen {MATE_IN_ONE}", "go")
    assert "The player failed" in lines[0] and lines[-1] == "bestmove a1a8"


def test_the_stopgap_takes_only_what_is_free():
    assert stopgap(chess.Board("4k3/2p5/3r4/n7/8/8/3Q4/4K3 w - - 0 1")).move.uci() == "d2a5"


def test_each_multipv_line_has_its_own_score_in_the_players_order():
    liked, wins_a_queen = map(chess.Move.from_uci, ["b1c3", "f3g5"])
    decision = Decision(liked, (Variation((liked,), -51), Variation((wins_a_queen,), 900)))
    first, second = info_lines(decision, 1.0, show_wdl=False)
    assert "multipv 1 score cp -51 " in first and "multipv 2 score cp 900 " in second


def test_mcts_shows_no_move_that_it_has_not_tried(start):
    host = start("mcts")
    *infos, _ = host.ask("setoption name MultiPV value 20", "go nodes 4")
    assert len({line.split(" pv ")[1][:4] for line in infos}) == 3
    *infos, _ = host.ask(f"position fen {MATE_IN_ONE}", "go nodes 4")
    assert " score mate 1 " in infos[0] and not any("cp 20000" in line for line in infos)


def test_a_rating_is_announced_with_its_scale(start):
    host = start("advisor")
    lines = host.ask("setoption name UCI_Elo value 1500", "setoption name UCI_LimitStrength value true", "go")
    assert "info string Playing at the strength Lichess 1500." in lines
    assert "info string Playing at the strength FIDE 1500." in host.ask(
        "setoption name Scale value fide", "go"
    )


def test_the_opponents_rating_applies_whenever_it_is_on_the_players_scale(start):
    host = start("advisor")
    opponents = []

    def opponent_after(option):
        assert not any("Error" in line for line in host.ask(f"setoption name {option}", "go"))
        return opponents[-1]

    def build_and_note(spec):
        opponents.append(spec.options.get("opponent_elo"))
        return build_player(spec)

    with pytest.MonkeyPatch.context() as patch:
        host.move()
        opponents.append(None)
        patch.setattr(worker, "build_player", build_and_note)
        assert opponent_after("UCI_Opponent value none 1500 human Bob") is None  # its own is FIDE's
        assert opponent_after("UCI_LimitStrength value true") == "1500"
        assert opponent_after("UCI_LimitStrength value false") is None
        assert opponent_after("Scale value fide") == "1500"


def test_a_number_out_of_range_is_cut_and_that_is_said(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("annchess"), "propagate", True)
    assert OPTIONS["uci_elo"].parse("3000") == "2600"
    assert "so it is set to 2600" in caplog.text


def test_the_host_is_shown_no_password_and_no_control_character(host):
    spec = "advisor:model=https://ann:secret@localhost/m,\x9b31m"
    said = host.ask(f"setoption name Player value {spec}", until="info string Error")[-1]
    assert "https://localhost/m" in said and "secret" not in said and "\x9b" not in said
