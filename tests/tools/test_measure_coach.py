"""Measuring the coach: its plan, and its puzzles' difficulty."""

import pytest
from click.testing import CliRunner

from tools.measure_coach import main


@pytest.mark.slow
def test_a_planted_weakness_comes_first():
    call = [
        "planted",
        "--weakness",
        "hanging",
        "--rounds",
        "1",
        "--games",
        "12",
        "--judge",
        "stockfish:depth=6",
    ]
    output = CliRunner().invoke(main, call, catch_exceptions=False).output
    assert "hanging: hanging" in output and "First: 1 of 1" in output


BACK_RANK_MATE = "6k1/p4ppp/8/8/8/8/5PPP/4R1K1 b - - 0 30,a7a6 e1e8"
QUEEN_SACRIFICE = "r6k/p5pp/7N/3Q4/8/8/6PP/7K b - - 0 30,a7a6 d5g8 a8g8 h6f7"


@pytest.mark.parametrize(
    ("easy", "hard", "message"),
    [
        ([600], [2000], "Rank correlation: 1.00, in 2 puzzles"),
        ([2000], [600], "Rank correlation: -1.00, in 2 puzzles"),
        ([600, 700, ""], [2000], "Rank correlation: 0.87, in 3 puzzles"),
        ([600, 700], [], "needs puzzles whose ratings and estimates differ"),
    ],
)
def test_difficulty_is_compared_with_the_puzzles_ratings(tmp_path, easy, hard, message):
    rows = [f"a,{BACK_RANK_MATE},{rating}" for rating in easy]
    rows += [f"b,{QUEEN_SACRIFICE},{rating}" for rating in hard]
    puzzles = tmp_path / "puzzles.csv"
    puzzles.write_text("\n".join(["PuzzleId,FEN,Moves,Rating", *rows]))
    output = CliRunner().invoke(main, ["difficulty", str(puzzles)], catch_exceptions=False).output
    assert message in output


def test_ratings_need_people():
    result = CliRunner().invoke(main, ["rating"], catch_exceptions=False)
    assert result.exit_code == 1 and "Nobody has" in result.output
