import html
import json
import re
from types import SimpleNamespace

import chess
import numpy as np
import pytest
from chess_sites import dated
from made_up_games import careless_as_black, game_of, pgn_of

import annchess
from annchess.coach.person import load_person
from annchess.coach.pupils import forget_pupil, list_pupils
from annchess.coach.report.significance import LEVEL, differences
from annchess.coach.report.topics import expected_scores, topics_of
from annchess.coach.topics import ALL_KINDS
from annchess.interface.cli import run

QUICK = "stockfish:depth=6"
OPENINGS = ["e4 c5", "e4 e6", "d4 d5", "c4 e5"]
GAMES, MOVES = 80, 30


def person_of(sources, most=None, selection=annchess.Selection(), players="Ann"):  # noqa: B008
    return load_person(sources, players, selection, most, lambda *_: None)


@pytest.fixture(autouse=True)
def nobody_is_remembered():
    for pupil in list_pupils():
        forget_pupil(pupil.id)


@pytest.fixture(scope="module")
def person():
    games = (
        game_of(OPENINGS[n // 2 % 4], ("White", "Black")[n % 2], Date=f"{1900 + n}") for n in range(GAMES)
    )
    return person_of(pgn_of(games))


def found_in(person, seed, harm=lambda grades: 1, losses=slice(0)):
    """The findings for simulated mistakes, which come in runs, at the peers' rate times `harm`."""
    random, count = np.random.default_rng(seed), GAMES * MOVES
    game, move = np.divmod(np.arange(count), MOVES)
    expected = random.dirichlet(np.ones(len(ALL_KINDS)), count) * random.uniform(0, 0.24, (count, 1))
    grades = SimpleNamespace(
        game=game,
        ply=2 * move,
        phase=move // 12,
        time_left=1 - move / MOVES,
        chance=random.random(count),
        expected=expected,
    )
    draws = np.repeat(random.random((count // 2, len(ALL_KINDS))), 2, axis=0)
    draws = np.where(random.random((count, 1)) < 0.6, draws, random.random(draws.shape))
    grades.loss = np.ones(count)
    grades.mistakes = 1.0 * (draws < expected * harm(grades))
    scores = 1.0 * (random.random(GAMES) < expected_scores(person))
    scores[losses] = 0
    found = differences(topics_of(person, grades), grades, scores, expected_scores(person), 1)
    return [(one.topic.name, one.in_results) for one in found]


@pytest.mark.parametrize("harm", [1, 2])
@pytest.mark.slow
def test_no_weakness_gives_few_findings_however_much_they_err(person, harm):
    assert sum(bool(found_in(person, seed, lambda _: harm)) for seed in range(60)) <= 60 * LEVEL


@pytest.mark.parametrize(
    ("name", "where"),
    [
        ("Endgame", lambda grades: grades.phase[:, None] == 2),
        ("Under a tenth", lambda grades: grades.time_left[:, None] < 0.1),
        ("Walking into forks", lambda grades: np.array(ALL_KINDS) == "forks"),
    ],
)
def test_a_planted_weakness_is_found_once(person, name, where):
    assert found_in(person, 0, lambda grades: 1 + 3 * where(grades)) == [(name, False)]


@pytest.mark.parametrize("seed", range(3))
def test_no_point_from_sixteen_games_of_one_opening_is_found(seed):
    lines = ["e4 e6"] * 16 + ["e4 e5 Nf3", "d4 d5 c4", "c4 e5", "e4 c5"] * 16
    sides = ["Black"] * 16 + ["White"] * 32 + ["Black"] * 32
    games = (
        game_of(line, side, Date=f"{2000 - n}")
        for n, (line, side) in enumerate(zip(lines, sides, strict=True))
    )
    assert found_in(person_of(pgn_of(games)), seed, losses=slice(16)) == [("French Defense as Black", True)]


def test_bad_results_are_found_without_more_mistakes(person):
    assert found_in(person, 0, losses=person.sides == 1) == [("Black", True)]


@pytest.mark.slow
def test_from_an_account_to_a_page(sites, tmp_path, capsys):
    sites.accounts["ann"] = dated(games := careless_as_black(plies=32))
    out = tmp_path / "report.html"
    assert run(["report", "lichess:ann", "--out", str(out), "--judge", QUICK, "--json"]) == 0
    found, page = json.loads(capsys.readouterr().out), out.read_text(encoding="utf-8")
    rating, finding = found["rating"], found["findings"][0]
    assert (found["games"], rating["scale"], found["tagged_rating"]) == (20, "lichess", 1800)
    assert rating["low"] < rating["estimate"] < rating["high"]
    assert finding["topic"] in ("Black", "Hanging pieces") and finding["examples"]  # both were planted
    for example in finding["examples"]:
        node = list(games[19 - example["game"]].mainline())[example["ply"]]
        assert (node.parent.board().fen(), node.move.uci()) == (example["fen"], example["move"])
        assert chess.Board(example["fen"]).turn == chess.BLACK
    assert [row["games"] for row in found["tables"]["colour"]] == [10, 10]
    assert found["progress"] is None and len(found["moments"]) == 3
    assert [len(priority["examples"]) for priority in found["priorities"]] == [3, 3, 3]
    for priority in found["priorities"]:
        assert priority["low"] <= priority["cost"] <= priority["high"] and priority["text"] in html.unescape(
            page
        )
        for example in priority["examples"]:
            node = list(games[19 - example["game"]].mainline())[example["ply"]]
            assert (node.parent.board().fen(), node.move.uci()) == (example["fen"], example["played"])
            assert chess.Move.from_uci(example["better"]) in set(node.parent.board().legal_moves) - {
                node.move
            }
            assert f'href="https://lichess.org/game{19 - example["game"]:04}"' in page
    assert "suggest a rating" not in page and not re.search(r"<(script|img|link)[^>]* (src|href)=", page)
    assert "<i>" not in page and "&lt;i&gt;Guest" in page


def test_too_few_games_claim_nothing():
    report = annchess.report(pgn_of(careless_as_black(4)), "Ann", judge=QUICK)
    assert (report.games, report.findings, report.tables, report.rating.estimate) == (4, (), {}, None)
    assert b"Too few games" in annchess.report_page(report)


@pytest.mark.slow
def test_the_rating_is_of_the_usual_speed_alone():
    games = careless_as_black(22)
    for number, game in enumerate(games):
        game.headers.update(Site="https://lichess.org/x", TimeControl="60+0" if number < 3 else "600+0")
    mixed, rapid = (annchess.report(pgn_of(some), "Ann", judge=QUICK) for some in (games, games[3:]))
    assert mixed.rating == rapid.rating and rapid.rating.estimate


def test_the_newest_games_of_a_speed_are_downloaded_and_counted_once(sites):
    games = [
        game_of("e4 e5", result="1-0", Black=str(n), TimeControl="60" if n > 5 else "300") for n in range(100)
    ]
    sites.accounts["ann"] = dated(games)
    found = person_of(["lichess:ann", pgn_of(games[3:5])], 4, annchess.Selection(speeds="blitz"), ())
    assert (found.names, found.games.players[:, 1].tolist()) == (("Ann",), ["5", "4", "3", "2"])


@pytest.mark.parametrize(
    ("flags", "status", "said"),
    [
        (["--player", "Anne"], 1, "Similar names"),
        (["--player", "Ann", "--judge", "random"], 2, "gives no score"),
        (["--player", "Ann", "--model", "nobody"], 1, "no model"),
    ],
)
def test_bad_calls_are_refused(flags, status, said, tmp_path, capsys):
    (path := tmp_path / "in.pgn").write_bytes(pgn_of([game_of("e4 e5")]))
    assert run(["report", str(path), "--out", str(tmp_path / "out.html"), *flags]) == status
    assert said in capsys.readouterr().err and list(tmp_path.iterdir()) == [path]
