"""The Coach's jobs and its overview, without a browser."""

import os
import time

import pytest
from chess_sites import dated
from made_up_games import MISSES_THE_QUEEN, game_of, pgn_of

import annchess
from annchess.coach.pupils import list_pupils, load_pupil
from annchess.games.sources.lichess import LichessAccount
from annchess.interface.web import coach_home, coaching, dropped_games
from annchess.support.errors import InputError

JUDGE = "stockfish:nodes=1000"
ON_LICHESS = {"Site": "https://lichess.org/abcdefgh"}

pytestmark = pytest.mark.usefixtures("sites")  # which also gives an empty home


def ignore(*_):
    pass


def report(*games, **options):
    """Run a report's job as far as the stored report, and return its person in the overview."""
    key = next(coaching.run(coaching.CoachOptions(job="report", **options), JUDGE, games, ignore))["person"]
    return next(person for person in coach_home.overview()["people"] if person["key"] == key)


def games_of(person):
    return coach_home.describe_report(person["pupil"])["games"]


def test_later_files_and_an_account_join_a_persons_games(sites):
    first, second, online = (game_of(moves, **ON_LICHESS) for moves in ("e4 e5", "d4 d5", "c4 c5"))
    stranger = game_of("Nf3 Nf6", White="Cy")
    person = report(pgn_of([first, stranger]), player="Ann")
    assert (games_of(person), person["can_fetch"]) == (1, False)
    assert len(annchess.load_games(dropped_games.path_of(person["pupil"]))) == 1

    assert games_of(report(pgn_of([second]), pgn_of([first]), player="Ann")) == 2
    online.headers["Result"] = "1-0"
    sites.accounts["ann"] = dated([online])
    person = report(LichessAccount("ann"))
    assert (games_of(person), person["can_fetch"]) == (3, True)
    assert annchess.report(judge=JUDGE).games == 3  # the command line goes on with the same person

    coach_home.forget(person["key"])
    assert not coach_home.overview()["people"]
    assert not dropped_games.path_of(person["pupil"]).exists()


def test_a_week_keeps_the_speed_of_the_set_up():
    games = [game_of("e4 e5", TimeControl="60+0"), game_of("d4 d5", TimeControl="900+0")]
    person = report(pgn_of(games), player="Ann", speed="bullet")
    person = report(pupil=person["pupil"])
    assert (games_of(person), person["speed"]) == (1, "bullet")


def test_a_file_that_is_gone_does_not_block_new_games(tmp_path, caplog):
    path = tmp_path / "old.pgn"
    path.write_bytes(pgn_of([game_of("e4 e5")]))
    pupil = annchess.report(path, "Ann", judge=JUDGE).pupil
    path.unlink()
    with pytest.raises(InputError, match=r"old\.pgn"):
        report(pupil=pupil)
    assert games_of(report(pgn_of([game_of("d4 d5")]), player="Ann")) == 1
    assert "old.pgn is gone" in caplog.text
    assert load_pupil(pupil).sources == (str(dropped_games.path_of(pupil)),)


def test_only_the_games_of_an_abandoned_set_up_are_cleared_away():
    kept = dropped_games.path_of(report(pgn_of([game_of("e4 e5")]), player="Ann")["pupil"])
    abandoned = dropped_games.path_of(dropped_games.keep([pgn_of([game_of("d4 d5")])], ["Guest"], ignore))
    for path in (kept, abandoned):
        os.utime(path, (0, time.time() - 2 * 86_400))
    dropped_games.keep([pgn_of([game_of("c4 c5", White="Cy")])], ["Cy"], ignore)
    assert kept.exists()
    assert not abandoned.exists()
    assert [pupil.name for pupil in list_pupils()] == ["Ann"]


def test_a_person_from_the_command_line_gets_cards_and_repairs_when_they_are_asked_for(tmp_path):
    path = tmp_path / "games.pgn"
    path.write_bytes(pgn_of([game_of(MISSES_THE_QUEEN, "White", "0-1")]))
    pupil = annchess.report(path, "Ann", judge=JUDGE).pupil

    def opened(**options):
        (keys,) = coaching.run(coaching.CoachOptions(pupil=pupil, **options), JUDGE, [], ignore)
        return keys["result"]["opens"]

    drill = opened(job="cards", theme="free-material")
    repairs = opened(job="repair")
    (person,) = coach_home.overview()["people"]
    assert drill == {"view": "puzzles", "wish": {"deck": person["deck"]["id"], "theme": "free-material"}}
    assert repairs == {"view": "repairs", "wish": {"id": person["repairs"]["id"]}}
    assert person["deck"]["waiting"]
    coach_home.forget(person["key"])
    assert not coach_home.overview()["people"]
    assert path.exists()
