"""Measuring what the shipped model sees."""

import re

import pytest
from click.testing import CliRunner

from tools.measure_model import main

pytestmark = pytest.mark.slow


def test_it_counts_the_mates_and_pieces_that_people_took(tmp_path):
    tags = '[Site "https://lichess.org/x"]\n[WhiteElo "1200"]\n[BlackElo "1200"]\n'
    endings = ["4. Qxf7#", "4. Qxf7#", "4. Qxf7#", "4. a3 Nxh5"] * 100
    games = [
        f'{tags}[Round "{number}"]\n[White "{number}"]\n\n1. e4 e5 2. Qh5 Nc6 3. Bc4 Nf6 {ending} *\n\n'
        for number, ending in enumerate(endings)
    ]
    (tmp_path / "games.pgn").write_text("".join(games))

    output = CliRunner().invoke(main, ["prizes", str(tmp_path / "games.pgn")], catch_exceptions=False).output

    rows = re.findall(r"(\w+) .*, lichess from 1100: people (\S+)%, model (\S+)%, in (\d+) positions", output)
    assert [(prize, people, count) for prize, people, _, count in rows] == [
        ("mates", "75.0", "400"),
        ("captures", "100.0", "100"),
    ]
    assert all(30 < float(model) <= 100 for _, _, model, _ in rows)


def test_the_shipped_model_does_not_jump_as_the_rating_moves():
    output = CliRunner().invoke(main, ["steps"], catch_exceptions=False).output
    assert 0 < float(re.search(r"is (\S+) points", output)[1]) < 5
