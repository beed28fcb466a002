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


@pytest.mark.parametrize(("easy", "hard", "correlation"), [(600, 2000, "1.00"), (2000, 600, "-1.00")])
def test_difficulty_is_compared_with_the_puzzles_ratings(tmp_path, easy, hard, correlation):
    back_rank_mate = "6k1/p4ppp/8/8/8/8/5PPP/4R1K1 b - - 0 30,a7a6 e1e8"
    queen_sacrifice = "r6k/p5pp/7N/3Q4/8/8/6PP/7K b - - 0 30,a7a6 d5g8 a8g8 h6f7"
    puzzles = tmp_path / "puzzles.csv"
    puzzles.write_text(f"PuzzleId,FEN,Moves,Rating\na,{back_rank_mate},{easy}\nb,{queen_sacrifice},{hard}\n")
    output = CliRunner().invoke(main, ["difficulty", str(puzzles)], catch_exceptions=False).output
    assert f"Rank correlation: {correlation}, in 2 puzzles" in output
