"""Reading an engine's `info` lines."""

import chess
import pytest

from annchess.engines.analysis import Analysis


def test_a_move_that_changes_rank_with_a_bound_keeps_its_line():
    analysis = Analysis()
    for line in (
        "info depth 6 multipv 1 score cp 30 pv e2e4",
        "info depth 6 multipv 2 score cp 20 pv d2d4",
        "info depth 7 multipv 1 score cp 25 pv d2d4",
        "info depth 7 multipv 2 score cp 10 upperbound pv e2e4",
    ):
        analysis.read(line)
    lines = analysis.decision(chess.Board(), chess.Move.from_uci("d2d4"), 2).variations
    assert [(line.moves[0].uci(), line.centipawns) for line in lines] == [("d2d4", 25), ("e2e4", 30)]


@pytest.mark.parametrize(
    ("printed", "expected"),
    [("score cp 900 pv e2e4", [("a2a3", None), ("e2e4", 900)]), ("score cp 900", [("a2a3", 900)])],
)
def test_a_move_that_was_never_printed_does_not_get_another_moves_score(printed, expected):
    analysis = Analysis()
    analysis.read(f"info depth 6 {printed}")
    lines = analysis.decision(chess.Board(), chess.Move.from_uci("a2a3"), 2).variations
    assert [(line.moves[0].uci(), line.centipawns) for line in lines] == expected


def test_a_move_that_returns_with_a_bound_does_not_get_its_shallow_score_back():
    analysis = Analysis()
    analysis.read("info depth 1 score cp 53 pv e2e4")
    analysis.read("info depth 13 score cp -260 pv d2d4 d7d5")
    analysis.read("info depth 14 score cp -240 lowerbound pv e2e4")
    decision = analysis.decision(chess.Board(), chess.Move.from_uci("e2e4"), 1)
    assert decision.variations[0].centipawns == -240
