"""Measuring the plan, on games with a planted weakness."""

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
