"""What `annchess advise` says of its player."""

import pytest

from annchess.alphabeta.player import AlphaBeta
from annchess.interface.cli import run

QUICK = ("--moves", "e4", "--top", "1", "--no-explain")


@pytest.mark.parametrize(
    ("spec", "rating"),
    [("advisor", (2488, "fide")), ("advisor:elo=1500", (1500, "lichess")), ("depth0", (None, None))],
)
def test_the_json_names_the_rating_and_its_scale(annchess_json, spec, rating):
    result = annchess_json("advise", spec, *QUICK)
    assert (result["elo"], result["scale"]) == rating


def test_the_text_names_the_rating_and_its_scale(capsys):
    assert run(["advise", "advisor:elo=1500", *QUICK]) == 0
    assert "Probabilities are for Lichess 1500." in capsys.readouterr().out


def test_it_builds_no_search_that_only_play_needs(monkeypatch):
    monkeypatch.setattr(AlphaBeta, "__init__", lambda *_, **__: pytest.fail("a search was built"))
    assert run(["advise", *QUICK]) == 0


def test_people_get_a_short_list_and_programs_every_move(capsys, annchess_json):
    def printed(*options):
        assert run(["advise", "--moves", "e4 e5", "--judge", "stockfish:nodes=2000", *options]) == 0
        return capsys.readouterr().out.splitlines()

    ranked = annchess_json("advise", "--moves", "e4 e5", "--no-explain")["moves"]
    sans = [move["san"] for move in ranked]
    assert len(sans) == 29
    short = printed("--why", "Ba6")
    assert [row.split()[0].rstrip("?!") for row in short[2:8]] == [*sans[:5], "Ba6"]
    assert short[8] == "These are 6 of 29 moves. --top 29 shows them all."
    assert [row.split()[0] for row in printed("--top", "29", "--no-explain")[2:]] == sans
