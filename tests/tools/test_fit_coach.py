"""Fitting the constants behind the two ratings."""

import json
from dataclasses import replace

import chess
import numpy as np
import pytest
from click.testing import CliRunner
from made_up_games import game_of, pgn_of
from small_model import opinionated_model

from annchess.coach.constants import NEUTRAL
from annchess.coach.person import load_person
from annchess.coach.puzzles.difficulty import difficulty_terms
from annchess.coach.report import rating
from annchess.coach.topics import ALL_KINDS
from annchess.games.games import Site
from annchess.games.notation.puzzles import Puzzle
from annchess.games.pgn import load_games
from annchess.games.pgn.reader import EVERYTHING
from annchess.models.about import RatingFit
from annchess.models.library import COACHING_PATH, load_model
from annchess.support.runner import ThreadRunner
from tools.fit_coach import fit_constants, fit_kinds, fit_puzzles, fit_rating, main, people_in, weights_hash

MODEL = opinionated_model(about={"elo_range": dict.fromkeys(("fide", "lichess", "chesscom"), (600, 2400))})
SITES = ("Oslo", "https://lichess.org/x", "Chess.com")


def likelihoods(own, opponents, games=30):
    tried = rating.ratings_tried(MODEL, Site.FIDE)
    log_sums = [-(((tried - peak) / 900) ** 2) for peak in (own, opponents)]
    return rating.Likelihoods(np.full((games, 2), 15), np.tile(log_sums, (games, 1, 1)))


def person_of(*games):
    return load_person(pgn_of(games), "Ann", EVERYTHING, None, lambda *_: None, repeats=True)


def test_a_model_that_overrates_everyone_is_corrected():
    text = str(game_of("Nf3 Nf6 Ng1 Ng8 " * 5, White="P", Black="?", Site="S", WhiteElo="E", BlackElo="E"))
    games = (
        text.replace('"P"', f'"{site} {elo}"').replace('"S"', f'"{site}"').replace('"E"', f'"{elo}"')
        for site in SITES
        for elo in [900, 1100, 1300, 1500, 1700, 1900] * 30
    )
    people = list(people_in(load_games(pgn_of(games)), ("Oslo 900", "?"), np.random.default_rng(0)))
    assert len(people) == 17 and all(one.games.chosen.sum() == 30 * 10 for one in people)
    peaks = [one.usual_rating() + 200 for one in people]
    found = [likelihoods(peak + (-1) ** number * 100, peak) for number, peak in enumerate(peaks)]
    fitted = fit_rating(people, found, MODEL)
    assert np.array(fitted.lines["chesscom"]) @ [1, 1600] == pytest.approx(1400, abs=25)
    assert [fitted.pool, fitted.style] == pytest.approx([0, 100], abs=25)


@pytest.mark.parametrize(
    ("results", "opponents", "expected"),
    [
        (["1/2-1/2"] * 48, 48, [1445, 1560, 1675]),
        (["1-0", "1-0", "1-0", "0-1"] * 12, 48, [1595, 1720, 1845]),
        (["1/2-1/2"] * 48, 1, [1485, 1660, 1840]),
        (["*"] * 48, 48, [1555, 1775, 1990]),
    ],
    ids=["level", "a score of 75%", "one opponent", "no results"],
)
def test_opponents_count_as_far_as_they_are_many_and_the_score_is_known(results, opponents, expected):
    constants = replace(NEUTRAL, rating=RatingFit(lines={"fide": (0, 1)}, style=110, pool=35))
    model = replace(MODEL, about=replace(MODEL.about, coaching=constants))
    games = [
        game_of("e4", White="Ann", Black=f"{n % opponents}", Result=end) for n, end in enumerate(results)
    ]
    found = rating.estimate_rating(person_of(*games), likelihoods(1800, 1500, 48), model, 0)
    assert [found.low, found.estimate, found.high] == pytest.approx(expected, abs=15)


def test_a_model_that_expects_too_little_of_strong_players_is_corrected():
    steps = np.linspace(-3, 3, 60)
    expected = np.full((60, len(ALL_KINDS)), 50.0)
    own = expected * np.exp(-0.05 * steps)[:, None] * [1.5, *[1] * (len(ALL_KINDS) - 1)]
    kinds = fit_kinds(own, expected, steps)
    assert kinds["hanging"] == pytest.approx((1.5, -0.05), abs=0.003)
    assert kinds["other"] == pytest.approx((1, -0.05), abs=0.003)


def test_the_constants_were_fitted_on_the_shipped_model():
    assert json.loads(COACHING_PATH.read_text())["model"] == weights_hash(load_model())


def test_the_rating_tags_are_not_read():
    first, second = (
        rating.log_likelihoods(person_of(game_of("e4 e5 Nf3", "Black", **tags)), load_model())
        for tags in ({"WhiteElo": "2400", "BlackElo": "900"}, {})
    )
    assert first.moves.tolist() == [[1, 2]]
    assert (first.log_sums == second.log_sums).all() and np.ptp(first.log_sums[0, rating.OWN]) > 0


def test_the_weights_of_a_puzzles_rating_are_recovered():
    puzzles = []
    for line in ["a3", "h4", "Nf3", "d4", "b4 a6 Nc3", "c4 h6 g3", "f3 a6 a3 h6 h3"]:
        board = game_of(f"e4 e5 {line}").end().board()
        last, *solution = board.move_stack[1:]
        before, start = (game_of(moves).end().board() for moves in ("e4", "e4 e5"))
        real = round(difficulty_terms(start, solution, MODEL) @ [1000, -100, 300])
        puzzles.append(Puzzle(line, before, (last, *solution), real, (), 0))
    assert fit_puzzles(puzzles, MODEL).weights == pytest.approx([1000, -100, 300], abs=3)


@pytest.mark.slow
def test_another_model_gets_its_constants_in_a_copy(tmp_path):
    opinionated_model().save(tmp_path / "mine.annchess")
    games = (
        game_of("f3 e6 g4 a6 " + "Nc3 Nc6 Nb1 Nb8 " * 4, WhiteElo="1500", BlackElo="1500") for _ in range(30)
    )
    (tmp_path / "in.pgn").write_bytes(pgn_of(games))
    rows = (
        f"{chess.STARTING_FEN},e2e4 {moves},{elo}"
        for moves, elo in [("e7e5", 900), ("a7a6", 1500), ("d7d5 e4d5 d8d5", 2000)]
    )
    (tmp_path / "in.csv").write_text("\n".join(["FEN,Moves,Rating", *rows]))
    call = [f"{tmp_path}/in.pgn", "--puzzles", f"{tmp_path}/in.csv", "--model", f"{tmp_path}/mine.annchess"]
    shipped = COACHING_PATH.read_bytes()
    assert "needs --out" in CliRunner().invoke(main, call).output
    assert (
        CliRunner()
        .invoke(main, [*call, "--out", f"{tmp_path}/fitted.annchess"], catch_exceptions=False)
        .exit_code
        == 0
    )
    constants = load_model(tmp_path / "fitted.annchess").about.coaching
    assert (constants.rating.lines, constants.puzzles.samples, constants.peers.moves) == ({}, 3, 200)
    assert COACHING_PATH.read_bytes() == shipped


def test_kept_parts_stay_as_they_are():
    person = person_of(game_of("f3 e6 g4 a6", White="Ann", WhiteElo="1500", BlackElo="1500"))
    constants = replace(NEUTRAL, rating=RatingFit(lines={"fide": (0, 1)}, style=110, pool=35))
    model = replace(MODEL, about=replace(MODEL.about, coaching=constants))
    assert fit_constants(model, [person], [], ("peers", "rating", "puzzles"), ThreadRunner()) == constants
