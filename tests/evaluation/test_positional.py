import chess
import pytest
from random_positions import wandered

from annchess.evaluation.positional import positional
from annchess.kernel.convert import position_of
from annchess.kernel.position import Position


def worth(fen):
    return positional(Position(*position_of(chess.Board(fen)).tolist()))


def test_a_pass_negates_all_but_the_tempo():
    tempo = worth(chess.STARTING_FEN)
    for board in wandered(3, games=3):
        if not board.is_check():
            passed = board.copy(stack=False)
            passed.push(chess.Move.null())
            assert abs(worth(board.fen()) + worth(passed.fen()) - 2 * tempo) <= 1


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ("4k3/p6p/8/3P4/8/8/8/4K2N w", "4k3/p3p3/8/3P4/8/8/8/4K2N w"),  # a passed pawn
        ("4k3/ppp5/8/8/8/8/PPP5/4K3 w", "4k3/ppp5/8/8/8/P7/P1P5/4K3 w"),  # a sound structure
        ("rqr1k3/5ppp/8/8/8/8/5PPP/RQR3K1 w", "rqr1k3/5ppp/8/8/5PPP/8/8/RQR3K1 w"),  # a shield
        ("7k/8/8/P7/8/8/8/7K w", "2k5/8/8/P7/8/8/8/7K w"),  # outside the square
        ("7k/8/5K2/8/8/8/8/R7 w", "8/8/5K2/8/3k4/8/8/R7 w"),  # a cornered king
        ("k7/8/2K5/8/8/8/4B3/4N3 w", "7k/8/5K2/8/8/8/4B3/4N3 w"),  # in the bishop's corner
    ],
)
def test_prefers(better, worse):
    assert worth(better) > worth(worse) + 20


@pytest.mark.parametrize("fen", ["4k3/8/8/8/8/8/8/1N2K1N1 w", "4k3/4b3/8/8/8/8/8/R3K3 w"])
def test_material_that_cannot_win_counts_for_little(fen):
    assert abs(worth(fen)) < 80
