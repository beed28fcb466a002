"""Every command, and the board, gives a move the same verdict."""

import functools
import io
import json
import random

import chess
import chess.pgn
import pytest
from board_driver import Server, client_of

import annchess
from annchess.interface.cli import run
from annchess.interface.web import roster
from annchess.review.judging import COSTS

# Each is a position, the opponent's move there, and an error in reply.
CASES = [
    ("2r2rk1/p3bppp/1pp1pnb1/8/8/1B1PB1NP/PPP2PP1/R3R1K1 b - - 0 16", "c8d8", "e3b6"),
    ("r4rk1/pp2bppp/1q2pn2/8/7Q/2P2N1P/PP1B1PP1/3RR1K1 b - - 0 17", "e7c5", "e1e6"),
    ("1r4k1/pp3ppp/8/3N4/8/7P/PP3PP1/6K1 b - - 0 1", "b8c8", "a2a3"),
]
GLYPHS = {2: "mistake", 4: "blunder", 6: "inaccuracy"}


def game_of(case):
    fen, *moves = case
    game = chess.pgn.Game.from_board(chess.Board(fen))
    game.headers["White"] = "Ann"
    game.add_line(map(chess.Move.from_uci, moves))
    return game


def fen_of(case):
    return game_of(case).next().board().fen()


@pytest.mark.parametrize("judge", ["stockfish:nodes=4000", "alphabeta:nodes=8000"])
@pytest.mark.slow
def test_the_best_move_and_the_mark_are_the_same_everywhere(judge, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("ANNCHESS_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(roster, "default_judge", lambda: judge)

    def by_advise(case):
        assert run(["advise", "--fen", fen_of(case), "--why", case[2], "--judge", judge, "--json"]) == 0
        first = json.loads(capsys.readouterr().out)["explanations"][0]
        return first["best"], first["error"]

    def by_explain(case):
        explanation = annchess.explain(fen_of(case), case[2], judge=judge)
        return explanation.best.uci(), explanation.error

    @functools.cache
    def sentence_for(case):
        return annchess.explain(fen_of(case), case[2], judge=judge).text.partition(" The model")[0]

    def by_annotate(case):
        annchess.annotate(str(game_of(case)).encode(), tmp_path / "out.pgn", judge=judge)
        node = chess.pgn.read_game(io.StringIO((tmp_path / "out.pgn").read_text())).end()
        return node.parent.variations[1].move.uci(), GLYPHS[min(node.nags)]

    def by_review(case):
        lines = api.post("review", json={"pgn": str(game_of(case))}).text.splitlines()
        *_, last_move, end = map(json.loads, lines)
        assert f"White: accuracy {end['performance']['white']['accuracy']}%" in end["annotated"]
        return last_move["verdict"]["best"]["uci"], last_move["verdict"]["error"]

    def by_card(case):
        last = api.post("remarks", json={"fen": case[0], "moves": case[1:], "last": True}).json()["last"]
        return last["best"], last["error"]

    def by_report(case):
        (example,) = annchess.report(str(game_of(case)).encode(), "Ann", judge=judge).moments
        assert sentence_for(case) in example.text
        return example.better, next(error.name.lower() for error in COSTS if example.loss >= COSTS[error])

    askers = [by_advise, by_explain, by_annotate, by_review, by_card, by_report]
    questions = [(ask, case) for ask in askers for case in CASES]
    random.Random(1).shuffle(questions)
    verdicts = {case: set() for case in CASES}
    server = Server()
    server.start()
    try:
        with client_of(server) as api:
            for ask, case in questions:
                verdicts[case].add(ask(case))
    finally:
        server.stop()
    assert [len(distinct) for distinct in verdicts.values()] == [1, 1, 1], verdicts

    (puzzle,) = annchess.puzzles(str(game_of(CASES[2])).encode(), "Ann", judge=judge).puzzles
    assert verdicts[CASES[2]] == {(puzzle.solution[0].uci(), "blunder")}

    games = "\n\n".join(str(game_of(case)) for case in CASES[:2])
    drills = annchess.puzzles(games.encode(), "Ann", judge=judge, drills=True).puzzles
    assert drills
    for card in drills:
        (case,) = [case for case in CASES if case[2] == card.played.uci()]
        ((best, _),) = verdicts[case]
        assert sentence_for(case) in card.text
        assert (
            chess.Board(fen_of(case)).san(chess.Move.from_uci(best)) in card.text
            or card.accepted[0].uci() == best
        )
