"""`advise`, `accuracy` and `suite`, called as users call them."""

import json

import chess
import chess.pgn
import pytest
from small_model import opinionated_model

from annchess.features.context import Context
from annchess.games import Site, Speed
from annchess.interface.cli import run
from annchess.model.poster import PosterPolicy
from annchess.players.advice import advice_of
from annchess.players.registry import build_player

GAMES = """[White "Ann"]
[Black "Bob"]
[Site "https://lichess.org/abcdefgh"]
[TimeControl "300+0"]
[WhiteElo "1500"]
[Result "1-0"]

1. e4 e5 2. Nf3 d6 3. Bc4 Bg4 4. Nc3 g6 5. Nxe5 Bxd1 6. Bxf7+ Ke7 7. Nd5# 1-0

[White "Bob"]
[Black "Ann"]
[FEN "r3k2r/8/8/8/3pP3/8/6p1/4K3 b kq e3 0 1"]
[Result "*"]

1... dxe3 2. Ke2 O-O-O 3. Kxe3 g1=N *
"""
BACK_RANK = "6k1/5ppp/8/8/8/8/8/RR2K3"
FREE_QUEEN = "4k3/7p/8/3q4/4P3/8/7P/4K3 w - -"


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    path = tmp_path_factory.mktemp("measure") / "small.annchess"
    opinionated_model(elo=2000).save(path)
    return f'advisor:model="{path}"'


@pytest.fixture
def call(capsys):
    def result(*arguments, status=0):
        assert run([*map(str, arguments), "--json"]) == status, capsys.readouterr().err
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out)

    return result


@pytest.fixture
def pgn(tmp_path):
    (tmp_path / "games.pgn").write_text(GAMES)
    return tmp_path / "games.pgn"


def test_advise_shows_its_sum(call, spec):
    moves = call("advise", f"{spec},a=1.5", "--moves", "1. f3 e7e5 2. g4")["moves"]
    assert len(moves) == 30 and sum(move["probability"] for move in moves) == pytest.approx(1)
    assert (moves[0]["move"], moves[0]["san"], moves[0]["evaluation"]) == ("d8h4", "Qh4#", 20)
    assert all(move["score"] == move["output"] + 1.5 * move["evaluation"] for move in moves)


@pytest.mark.parametrize("other", ["depth0", "alphabeta:depth=2", "stockfish:depth=3"])
def test_advise_with_other_players(call, other):
    moves = call("advise", other, "--fen", FREE_QUEEN, "--top", 3)["moves"]
    assert len(moves) == 3 and moves[0]["san"] == "exd5" and moves[0]["output"] is None
    assert moves[0]["score"] > 0 > moves[1]["score"]


def test_advise_in_words(capsys, spec):
    assert run(["advise", spec, "--fen", FREE_QUEEN, "--top", "1"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ["White", "move", "exd5"]
    assert run(["advise", spec, "--moves", "f3 e5 g4 Qh4"]) == 0
    assert capsys.readouterr().out == "The game is over: 0-1, checkmate.\n"


def test_advise_refuses_bad_positions(call, spec):
    assert "e5" in call("advise", spec, "--moves", "e5", status=2)
    assert "king" in call("advise", spec, "--fen", "8/8/8/8/8/8/8/K7 w - -", status=2)


@pytest.mark.parametrize("keys", [",a=0", ",eval=quiescent,temperature=9", None])
def test_accuracy_agrees_with_asking_move_by_move(call, spec, pgn, keys):
    chosen, places = spec + keys if keys else "depth0", []
    with pgn.open() as file, build_player(chosen) as player:
        while game := chess.pgn.read_game(file):
            for node in game.mainline():
                ranked = [move.move for move in advice_of(player, node.parent.board()).moves]
                places.append(ranked.index(node.move))
    top1, top3 = (sum(place < top for place in places) / 18 for top in (1, 3))
    assert call("accuracy", chosen, pgn, "--from-ply", 0) == {
        "games": 2,
        "positions": 18,
        "top1": top1,
        "top3": top3,
    }


def test_accuracy_counts_the_right_moves(call, spec, pgn):
    assert call("accuracy", spec, pgn)["positions"] == 3
    assert call("accuracy", spec, pgn, "--from-ply", 0, "--player", "ann")["positions"] == 7 + 3
    assert call("accuracy", spec, pgn, "--from-ply", 0, "--games", 1)["positions"] == 13
    found = call("accuracy", "stockfish:depth=10", pgn)
    assert (found["top1"], found["top3"]) == (1, None)
    assert "--from-ply" in call("accuracy", spec, pgn, "--from-ply", 50, status=1)


def test_accuracy_tells_the_model_who_moves(call, spec, pgn, monkeypatch):
    asked, score = [], PosterPolicy.score
    monkeypatch.setattr(
        PosterPolicy,
        "score",
        lambda self, line, context: asked.append((len(line.moves), context)) or score(self, line, context),
    )
    call("accuracy", spec, pgn)
    assert asked[:2] == [
        (10, Context(1500, Site.LICHESS, Speed.BLITZ)),
        (11, Context(2000, Site.FIDE, Speed.BLITZ)),
    ]
    call("accuracy", f"{spec},elo=1100,scale=chesscom", pgn, "--no-history")
    assert set(asked[3:]) == {(0, Context(1100, Site.CHESSCOM, Speed.BLITZ))}


def test_a_cluster_gives_the_same_accuracy(call, spec, pgn, scheduler_address):
    arguments = "accuracy", spec, pgn, "--from-ply", 0
    assert call(*arguments, "--scheduler", scheduler_address) == call(*arguments)


def test_epd_suite(call, tmp_path):
    (tmp_path / "suite.csv").write_text(
        f'{FREE_QUEEN} bm exd5; id "found";\n{FREE_QUEEN} bm h3 h4; id "missed";\n'
        f'{FREE_QUEEN} am exd5; id "not avoided";\n{FREE_QUEEN} am h3;\n{FREE_QUEEN} id "no answer";\n'
        f'{FREE_QUEEN} bm e5; id "second best"; c0 "e5=10, exd5=4";\n'
        f'{FREE_QUEEN} c8 "10 3"; c9 "e4d5 h2h3";\n'
    )
    found = call("suite", "depth0", tmp_path / "suite.csv", "--failures")
    assert (found["positions"], found["solved"], found["points"], found["max_points"]) == (6, 3, 14, 20)
    assert [failure["id"] for failure in found["failures"]] == ["missed", "not avoided", "second best"]


@pytest.mark.parametrize("header", ["PuzzleId,FEN,Moves,Rating\n", ""])
def test_puzzles(call, tmp_path, header):
    (tmp_path / "puzzles.txt").write_text(
        f"{header}a,{BACK_RANK} b - - 0 1,g8h8 a1a8,650\nb,{BACK_RANK} b - - 0 1,g8h8 b1b8,790\n"
        "c,4k3/7p/3q4/8/4P3/8/7P/4K3 b - - 0 1,d6d5 e4d5 e8d7 e1f1,1200\n"
    )
    found = call("suite", "depth0", tmp_path / "puzzles.txt")
    assert (found["positions"], found["solved"]) == (3, 2), "either mate counts, and half a solution does not"
    assert [(band["low"], band["solved"]) for band in found["bands"]] == [(600, 2), (1200, 0)]


def test_a_suite_without_answers(call, tmp_path):
    (tmp_path / "plain.epd").write_text(FREE_QUEEN)
    assert "bm, am" in call("suite", "random", tmp_path / "plain.epd", status=1)
    assert "missing.epd" in call("suite", "random", tmp_path / "missing.epd", status=1)
