"""Coming back to the coach: what is remembered, and the progress that it shows."""

import json
import os
import time

import pytest
from chess_sites import dated
from made_up_games import MISSES_THE_MATE, careless_as_black, game_of, pgn_of

import annchess
from annchess.coach import pupils
from annchess.coach.grading import Grader
from annchess.coach.report.history import GameFigures, History
from annchess.interface.cli import run
from annchess.support.errors import InputError

QUICK = "stockfish:depth=6"
NOON = time.mktime((2025, 3, 3, 12, 0, 0, 0, 0, -1))
WEEK = 7 * 24 * 3600


@pytest.fixture
def home(monkeypatch, tmp_path):
    monkeypatch.setenv("ANNCHESS_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def figures(first, count, hanging, speed=2):
    """Games newest first, one a year, of which each has so many hanging pieces."""
    years = reversed(range(first, first + count))
    return [
        GameFigures(f"{n}", 10_000 * n, speed, 0, 1, 80, 25, hanging, {"hanging": hanging}) for n in years
    ]


def test_a_priority_is_followed_from_when_it_became_one():
    history = History().after_report(figures(1900, 40, 2), ["hanging"], NOON)
    history = history.after_report(figures(1940, 3, 0), ["hanging", "forks"], NOON + WEEK)
    assert [moved.verdict for moved in history.progress(True).priorities] == ["unclear"]
    history = history.after_report(figures(1943, 17, 0), ["forks"], NOON + 2 * WEEK)
    progress = history.progress(True)
    assert (progress.since, progress.new_games) == ("2025-03-10", 17)
    hanging, forks = progress.priorities
    assert (hanging.before, hanging.after, hanging.verdict, forks.verdict) == (2, 0, "better", "unclear")
    assert "0 times in the 20 games" in hanging.text and "would give 40" in hanging.text
    assert [point.mistakes for point in history.trends()] == [8, 8, 8, 8, 0, 0]


def test_the_same_games_or_older_ones_do_not_use_up_the_week():
    history = History().after_report(figures(1900, 10, 1), ["hanging"], NOON)
    history = history.after_report(figures(1905, 10, 1), ["forks"], NOON + WEEK)
    again = history.after_report(figures(1880, 35, 1), ["pins"], NOON + 2 * WEEK)
    assert len(again.visits) == 2 and again.week() == history.week() and len(again.week()) == 5
    progress = again.progress(False)
    assert (progress.new_games, progress.games, progress.priorities[0].topic) == (0, 5, "hanging")


def test_games_of_another_speed_are_no_baseline():
    history = History().after_report(figures(1900, 30, 3, speed=1), ["hanging"], NOON)
    history = history.after_report(figures(1930, 30, 0, speed=3), ["hanging"], NOON + WEEK)
    assert history.at_speeds({3}).progress(True).priorities == ()


@pytest.mark.slow
def test_one_command_fetches_and_grades_only_the_new_games(sites, home, monkeypatch, capsys):
    games = dated(careless_as_black(14, plies=32))
    sites.accounts["ann"] = games[:11]
    first = annchess.report("lichess:ann", judge=QUICK, selection=annchess.Selection(speeds="blitz"))
    assert first.progress is None and pupils.last_report("lichess-ann") == first

    sites.accounts["ann"] = games
    graded = []
    grade = Grader.grade
    monkeypatch.setattr(Grader, "grade", lambda *arguments: graded.append(1) or grade(*arguments))
    assert run(["report", "--judge", QUICK, "--json"]) == 0
    second = json.loads(capsys.readouterr().out)
    assert (second["games"], second["progress"]["new_games"], len(graded)) == (14, 3, 3)
    moved = [movement["topic"] for movement in second["progress"]["priorities"]]
    assert moved == [priority.topic for priority in first.priorities] != []
    assert second["moments"] and all(moment["game"] < 3 for moment in second["moments"])
    assert pupils.load_pupil("lichess-ann").selection == annchess.Selection(speeds="blitz")

    assert run(["report", "--player", "ann", "--judge", QUICK]) == 0
    assert "There are no new games" in capsys.readouterr().out and len(graded) == 3


def test_a_folder_is_remembered_from_anywhere_and_brings_its_new_files(home, tmp_path, monkeypatch):
    (folder := tmp_path / "games").mkdir()
    (folder / "1.pgn").write_bytes(pgn_of([game_of("e4 e5", Date="2020")]))
    monkeypatch.chdir(tmp_path)
    annchess.report("games", "Ann", judge=QUICK)
    monkeypatch.chdir(home)
    (folder / "2.pgn").write_bytes(pgn_of([game_of(MISSES_THE_MATE, "Black", Date="2021")]))
    report = annchess.report(judge=QUICK)
    assert (report.games, report.progress.new_games, report.moments[0].better) == (2, 1, "h4f2")


def test_no_secret_is_remembered():
    assert pupils.lasting_names("https://example.org/a.pgn") == ("https://example.org/a.pgn",)
    assert pupils.lasting_names(["lichess:ann", "https://example.org/a.pgn?token=abc"]) == ()


@pytest.mark.parametrize(
    ("is_known", "flags", "said"),
    [
        (False, [], "nobody yet"),
        (True, ["--player", "Bea"], "only ann"),
        (True, [], "cannot be fetched again"),
    ],
)
def test_a_week_with_nothing_to_fetch_says_what_to_do(home, capsys, is_known, flags, said):
    if is_known:
        annchess.report(pgn_of([game_of("e4 e5")]), "Ann", judge=QUICK)
    assert run(["report", *flags]) == 2
    assert said in " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize("content", ["{", '{"version": 99}', '{"version": 1, "id": 3}'])
def test_a_history_that_cannot_be_read_is_left_alone(home, caplog, content):
    (path := home / "pupils" / "ann" / "person.json").parent.mkdir(parents=True)
    path.write_text(content)
    assert annchess.report(pgn_of([game_of("e4 e5")]), "Ann", judge=QUICK).progress is None
    problems = []
    assert pupils.list_pupils(problems) == [] and problems[0] in caplog.text and path.read_text() == content


def test_an_id_cannot_lead_out_of_the_folder(home):
    with pytest.raises(InputError):
        pupils.forget_pupil(os.pardir)
