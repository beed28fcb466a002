"""Whose games they are, what their clocks say, and whether they are all there."""

import json
from dataclasses import replace

import numpy as np
import pytest
from chess_sites import dated
from made_up_games import MISSES_THE_MATE, game_of, pgn_of
from small_model import opinionated_model

import annchess
from annchess.coach import reading
from annchess.coach.grading import shares_of_time_left
from annchess.coach.person import load_person
from annchess.games.sources.inputs import find_sources
from annchess.interface.cli import run
from annchess.models.about import About, Imitated
from annchess.models.identity import PersonId
from annchess.models.library import person_path

QUICK = "stockfish:depth=4"
LICHESS = "https://lichess.org/abcd1234"


def test_an_opponent_with_the_name_of_the_owners_other_account_is_somebody_else(sites):
    sites.accounts["ann"] = dated([game_of("e4 e5", result="1-0")])
    sites.accounts["bea"] = dated([game_of("d4 d5", "White", "1-0", Black="Bea")])
    person = load_person(["lichess:ann", "chesscom:bea"], (), annchess.Selection(), None)
    assert sorted(person.games.players[np.arange(2), person.sides]) == ["Ann", "Bea"]


@pytest.mark.parametrize(
    ("tag", "site", "imitation"), [(LICHESS, "lichess", "ann"), ("Chess.com", "chesscom", None)]
)
@pytest.mark.slow
def test_a_namesake_on_another_site_is_somebody_else(tag, site, imitation, monkeypatch, tmp_path):
    monkeypatch.setenv("ANNCHESS_HOME", str(tmp_path))
    person = Imitated(names=("Ann",), identities=(PersonId("lichess", "Ann"),))
    replace(opinionated_model(), about=About(person=person)).save(person_path("ann"))
    games = pgn_of([game_of("e4 e5", Site=tag)])
    assert annchess.prepare(games, "Ann", colour="white", turns=1, judge=QUICK).imitation == imitation
    assert annchess.puzzles(games, "Ann", judge=QUICK).person == PersonId(site, "Ann")


@pytest.mark.parametrize(
    ("clocks", "shares"),
    [
        ([180, 180, 90, 45, 9, 9], [1, 1, 1, 1, 0.5, 0.25]),
        ([90, 180, 45, 45, 9, 9], [1, 1, 1, 1, 0.5, 0.25]),
        ([0] * 6, [np.nan] * 6),
    ],
    ids=["usual", "berserk", "all zero"],
)
def test_time_left_is_a_share_of_what_the_mover_began_with(clocks, shares):
    game = game_of("e4 e5 Nf3 Nc6 Bb5 a6", Site=LICHESS, TimeControl="180+0")
    for node, clock in zip(game.mainline(), clocks, strict=True):
        node.set_clock(clock)
    assert shares_of_time_left(annchess.load_games(pgn_of([game]))) == pytest.approx(shares, nan_ok=True)


@pytest.mark.parametrize(
    ("command", "out", "flags"),
    [
        ("report", "out.html", []),
        ("puzzles", "out.pgn", []),
        ("prepare", "out.pgn", ["--colour", "black", "--turns", "1", "--moves", MISSES_THE_MATE]),
        ("annotate", "out.pgn", []),
    ],
)
@pytest.mark.slow
def test_results_say_when_an_account_is_out_of_date(command, out, flags, sites, tmp_path, capsys, caplog):
    sites.accounts["ann"] = dated([game_of(MISSES_THE_MATE, "Black", "1-0")])
    call = [command, "lichess:ann", "--judge", QUICK, "--out", str(tmp_path / out), "--json", *flags]
    assert run(call) == 0
    assert json.loads(capsys.readouterr().out)["incomplete"] == []

    sites.faults = lambda _path: (403,)
    assert run(call) == 0
    [sentence] = json.loads(capsys.readouterr().out)["incomplete"]
    assert sentence in caplog.text
    if command in ("report", "prepare"):
        assert sentence[-20:] in " ".join((tmp_path / out).read_text(encoding="utf-8").split())


@pytest.mark.parametrize("players", [(), "Ann", "Bea"])
def test_the_newest_games_are_found_without_keeping_the_rest(players, monkeypatch):
    monkeypatch.setattr(reading, "_CHUNK_BYTES", 4000)
    # Ann has most games, but the newest are all other people's, and Bea's are the oldest.
    years = np.random.default_rng(0).permutation(600) + 1400
    names = ["Bea" if year < 1410 else "Ann" if year < 1850 else f"p{year}" for year in years]
    template = str(game_of("e4 e5", White="WHITE", Black="BLACK", Date="YEAR"))
    games = pgn_of(
        template.replace("WHITE", name).replace("BLACK", f"q{year}").replace("YEAR", f"{year}")
        for name, year in zip(names, years, strict=True)
    )
    few, everything = (load_person(games, players, annchess.Selection(), most) for most in (5, None))
    assert few.numbers.tolist() == everything.numbers[:5].tolist() and few.names == everything.names
    kept = reading.read_newest(find_sources(games), annchess.Selection(), room=20).kept
    assert sorted(kept.games.dates // 10_000) == list(range(1980, 2000))


def test_an_account_is_read_only_as_far_as_its_owners_newest_games(sites, monkeypatch):
    sites.accounts["ann"] = dated([game_of("e4 e5", result="1-0", Black=f"p{n}") for n in range(300)])
    oldest = load_person("lichess:ann", (), annchess.Selection(), None).games.players[-1, 1]
    monkeypatch.setattr(reading, "_CHUNK_BYTES", 4000)
    assert load_person("lichess:ann", (), annchess.Selection(), 2).numbers.tolist() == [0, 1]
    assert reading.read_newest(find_sources("lichess:ann"), annchess.Selection(), 20).report.games < 100
    assert len(load_person("lichess:ann", str(oldest), annchess.Selection(), 2)) == 1
