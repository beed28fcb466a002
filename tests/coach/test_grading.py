"""Grading a person's moves, naming their mistakes, and keeping both."""

from dataclasses import fields

import chess
import numpy as np
import pytest
from chess.engine import Cp, Mate
from made_up_games import FALLS_FOR_IT, MISSES_THE_QUEEN, careless_as_black, game_of, pgn_of
from small_model import opinionated_model

from annchess.coach.graded import grade_person
from annchess.coach.grading import Grades, sampling_weights
from annchess.coach.kinds import kind_of
from annchess.coach.mistakes import mistakes_of
from annchess.coach.screen import Screen
from annchess.coach.study import Study
from annchess.games.games import Site
from annchess.policies.context import Context
from annchess.review.judging import Assessment
from annchess.support.runner import ThreadRunner


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    monkeypatch.setenv("ANNCHESS_HOME", str(tmp_path))
    return tmp_path


@pytest.fixture
def searches(monkeypatch):
    """A list that gains an entry with each search of the screen."""
    made = []
    search = Screen.search
    monkeypatch.setattr(Screen, "search", lambda *arguments: made.append(1) or search(*arguments))
    return made


def graded(games, **options):
    study = Study(sources=pgn_of(games), players="Ann", listener=lambda *_: None)
    person = study.load_person()
    return person, grade_person(person, study, ThreadRunner(), **options)


def assert_equal(one, other):
    for column in fields(Grades):
        np.testing.assert_array_equal(getattr(one, column.name), getattr(other, column.name))


def test_the_sample_of_unlikely_moves_is_unbiased():
    shares = np.array([0.5, 0.3, *[0.04] * 4, *[0.01] * 4])
    draws = np.random.default_rng(0).random((20_000, 10))
    weights = sampling_weights(shares, draws, 0.1, np.arange(10) == 9)
    assert weights.mean(axis=0) == pytest.approx(np.ones(10), abs=0.06)
    assert (weights[:, [0, 1, 9]] == 1).all() and (weights[:, 8] == 0).mean() > 0.85


@pytest.mark.parametrize(
    ("fen", "best", "played", "kind"),
    [
        ("4k3/8/2p5/8/8/2N5/P7/4K3 w - - 0 1", "a3 Ke7 a4", "Nd5 cxd5 a3", "hanging"),
        ("4k3/8/8/8/1p6/2N5/P7/4K3 w - - 0 1", "Ne4 Ke7 Kd2", "a3 bxc3 a4", "threats"),
        ("4k3/8/8/8/3n4/8/P7/R3K3 w - - 0 1", "Kd2 Ke7 a3", "a3 Nc2+ Kd2 Nxa1 a4", "forks"),
        ("4k3/8/8/8/7r/8/P7/R3K3 w - - 0 1", "Kd2 Ke7 a3", "a3 Rh1+ Kd2 Rxa1 a4", "pins"),
        ("4k3/8/8/3n4/8/2N5/P7/4K3 w - - 0 1", "Nxd5 Kd7 a3", "Ne4 Ke7 a3 Ke6", "free-material"),
        ("r3k3/8/8/3N4/8/8/7P/4K3 w - - 0 1", "Nc7+ Kd7 Nxa8 Kc6", "h3 Kd7 h4 Kd6", "tactics"),
        ("4k3/8/8/8/8/8/P7/4K3 w - - 0 1", "Kd2 Kd7 Kc3", "a4 Kd7 a5 Kc6", "other"),
        ("4k3/8/2p5/3n4/8/2N5/P7/4K3 w - - 0 1", "Ne4 Ke7 a3", "Nxd5 cxd5 a3 Kd7", "other"),
    ],
)
def test_a_mistake_is_named_by_its_two_lines(fen, best, played, kind):
    def line(score, text):
        board = chess.Board(fen)
        return Assessment(score, tuple(board.push_san(san) for san in text.split()))

    assert kind_of(chess.Board(fen), line(Cp(100), best), line(Cp(-200), played))[0] == kind
    assert kind_of(chess.Board(fen), line(Cp(100), best), line(Mate(-2), played))[0] == "king-safety"


@pytest.mark.parametrize(
    ("moves", "side", "played", "better", "kind"),
    [
        (FALLS_FOR_IT, "Black", "g8f6", None, "king-safety"),
        (MISSES_THE_QUEEN, "White", "d2d3", "f1g2", "free-material"),
        ("e4 e5 Bc4 Nc6 Qh5 Nf6 Qe2 a6", "White", "h5e2", "h5f7", "mates"),
    ],
)
def test_the_worst_mistake_of_a_game_is_found(moves, side, played, better, kind):
    person, grades = graded([game_of(moves, side)])
    worst = max(mistakes_of(person, grades), key=lambda mistake: mistake.loss)
    assert (worst.played.uci(), worst.topics[:2]) == (played, (kind, "openings"))
    assert better in (None, worst.better.uci()) and worst.stronger_errs < worst.peer_errs
    assert grades.accuracy[0] < 70


def test_only_new_games_are_searched_and_the_grades_are_the_same(searches, home, monkeypatch):
    games = careless_as_black(3)
    _, at_once = graded(games)
    for_all = len(searches)
    monkeypatch.setenv("ANNCHESS_HOME", str(home / "other"))
    graded(games[:2])
    assert_equal(graded(games)[1], at_once)
    assert len(searches) == 2 * for_all


def test_another_model_is_asked_again_but_its_searches_are_kept(searches, home):
    games = careless_as_black(2)
    _, shipped = graded(games)
    _, other = graded(games, model=opinionated_model())
    assert (shipped.loss == other.loss).all() and (shipped.expected != other.expected).any()
    for path in home.glob("grades/grades-*/*.json"):
        path.write_text(path.read_text().replace("0.0,", "0.5,"))
    searches.clear()
    assert_equal(graded(games)[1], shipped)
    assert not searches


def test_a_home_that_cannot_keep_grades_costs_a_warning(home, caplog):
    (home / "grades").write_text("in the way")
    assert len(graded(careless_as_black(2))[1].ply) > 10
    assert "graded again" in caplog.text


def test_an_unrated_game_elsewhere_is_graded_on_the_scale_of_the_usual_rating():
    moves = list(careless_as_black(2)[1].mainline_moves())
    rated, unrated = (
        graded([game_of(moves, **tags)], usual=Context(1200, Site.LICHESS))[1]
        for tags in ({"Site": "https://lichess.org/x", "WhiteElo": "1200"}, {"Site": "Oslo"})
    )
    assert rated.expected.any() and (rated.expected == unrated.expected).all()
