"""Reading an engine's `info` lines."""

import chess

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
