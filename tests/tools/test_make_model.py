"""The script that makes the shipped model."""

from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from annchess import load_model
from annchess.advisor.sparring.strength import curves_of
from annchess.policies.standard.parts import StandardParts
from annchess.support.folders import PACKAGE_DATA
from annchess.support.zstd import zstd
from tools.make_model import main

SMALL_MODEL = Path(__file__).parents[1] / "formats/v1/standard.annchess"


@pytest.mark.slow
def test_it_goes_from_a_folder_and_a_base_to_a_calibrated_model(tmp_path):
    with zstd.open(PACKAGE_DATA / "demo.pgn.zst", "rt") as file:
        text = file.read(60_000).rpartition("[Event")[0]
    (tmp_path / "games").mkdir()
    rated = text.replace("[Result", '[WhiteElo "310"]\n[BlackElo "290"]\n[Result')
    (tmp_path / "games/games.pgn").write_text(rated)
    base = load_model(SMALL_MODEL)
    base = replace(base, play=replace(base.play, elo=2222, a=1.25))
    base.save(tmp_path / "base.annchess")

    paths = f"{tmp_path}/games --base {tmp_path}/base.annchess --store {tmp_path}/store --out {tmp_path}/made"
    result = CliRunner().invoke(main, f"{paths} --passes 0.2 --lookahead 200 --positions 300".split())

    assert result.exit_code == 0, result.output
    made = load_model(tmp_path / "made")
    parts = StandardParts.of(made)
    assert parts.thrifty
    assert parts.weights["shortlist.logit"].any()
    assert made.play == base.play
    assert curves_of(made)["fide"].fitted[1] == pytest.approx(300, abs=5)
