import chess
import numpy as np
from random_positions import wandered

from annchess.kernel.convert import position_of
from annchess.kernel.fen_writer import fens_of


def test_fens_are_those_of_python_chess():
    boards = list(wandered(seed=1, games=10))
    boards += [
        chess.Board("r3k2r/8/8/8/3pP3/8/6p1/4K3 b q e3 0 1"),
        chess.Board("r3k2r/8/8/pP6/8/8/8/R3K2R w Kk a6 0 10"),
        chess.Board("4k3/8/8/8/8/8/8/R3K3 b Q - 100 1000000"),
    ]
    rows = np.array([position_of(board) for board in boards])
    assert fens_of(rows) == [board.fen() for board in boards]
    assert fens_of(rows[:0]) == []
