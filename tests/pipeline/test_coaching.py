"""Fitting the constants behind the two ratings."""

import numpy as np
import pytest
from made_up_games import game_of, pgn_of
from small_model import opinionated_model

from annchess.analysis.coaching import rating
from annchess.analysis.coaching.difficulty import difficulty_terms
from annchess.games import Site
from annchess.model.library import load_model
from annchess.notation.puzzles import Puzzle
from annchess.pgn import load_games
from annchess.pipeline.coaching import fit_puzzles, fit_rating, samples_of

MODEL = opinionated_model(about={"elo_range": dict.fromkeys(("fide", "lichess", "chesscom"), (600, 2400))})
SITES = ("Oslo", "https://lichess.org/x", "Chess.com")


def likelihoods(peak, games=30):
    return np.tile([30, *(-(((rating.ratings_tried(MODEL, Site.FIDE) - peak) / 900) ** 2))], (games, 1))


def test_a_model_that_overrates_everyone_is_corrected(monkeypatch):
    text = str(game_of("Nf3 Nf6 Ng1 Ng8 " * 5, White="P", Site="S", WhiteElo="E"))
    games = (
        text.replace('"P"', f'"{site} {elo}"').replace('"S"', f'"{site}"').replace('"E"', f'"{elo}"')
        for site in SITES
        for elo in [900, 1100, 1300, 1500, 1700, 1900] * 30
    )
    samples = list(samples_of(load_games(pgn_of(games)), ("Oslo 900",), np.random.default_rng(0)))
    assert len(samples) == 17 and all(one.games.chosen.sum() == 30 * 10 for one in samples)
    fitted = fit_rating(samples, [likelihoods(one.rating + 200) for one in samples], MODEL)
    monkeypatch.setattr(rating, "constants", lambda _: fitted | {"spread": 100})
    found = rating.estimate_rating(likelihoods(1600), MODEL, Site.CHESSCOM, 0)
    assert [found.low, found.estimate, found.high] == pytest.approx([1204, 1400, 1596], abs=25)


def test_the_rating_tags_are_not_read():
    tagged, bare = (
        load_games(pgn_of([game_of("e4 e5 Nf3", **tags)]))
        for tags in ({"WhiteElo": "2400", "BlackElo": "900"}, {})
    )
    first, second = (rating.log_likelihoods(games, load_model(), Site.FIDE) for games in (tagged, bare))
    assert first[0, 0] == 3 and (first == second).all() and np.ptp(first[0, 1:]) > 0


def test_the_weights_of_a_puzzles_rating_are_recovered():
    puzzles = []
    for line in ["a3", "h4", "Nf3", "d4", "b4 a6 Nc3", "c4 h6 g3", "f3 a6 a3 h6 h3"]:
        board = game_of(f"e4 e5 {line}").end().board()
        last, *solution = board.move_stack[1:]
        before, start = (game_of(moves).end().board() for moves in ("e4", "e4 e5"))
        real = round(difficulty_terms(start, solution, MODEL) @ [1000, -100, 300])
        puzzles.append(Puzzle(line, before, (last, *solution), real, (), 0))
    assert fit_puzzles(puzzles, MODEL)["weights"] == pytest.approx([1000, -100, 300], abs=3)
