"""The shipped model as an opponent."""

import io
import statistics
from dataclasses import replace
from unittest import mock

import chess
import chess.pgn
import numpy as np
import pytest

from annchess import Clock, Limit, ModelError, build_player, load_model, play_game
from annchess.advisor.sparring.moves import move_chances
from annchess.advisor.sparring.strength import curves_of
from annchess.alphabeta.player import AlphaBeta
from annchess.kernel.convert import line_of
from annchess.measure.matches.record import pgn_of
from annchess.models.about import About, Imitated
from annchess.players.base import NO_LIMIT

LOST = "r4rk1/ppp2ppp/2n5/3q4/8/8/PP3PPP/6K1 w - - 0 25"
DEAD_LEVEL = "8/4k3/4b1p1/5p1p/5P1P/4B1P1/4K3/8 w - - 20 60"
BLITZ = Limit(clock=150, opponent_clock=150)


def decisions(spec, board, count, limit=NO_LIMIT):
    with build_player(f"{spec},seed=1") as player:
        return [player.choose(board, limit) for _ in range(count)]


def chances_and_evaluations(keys, board):
    player = build_player(f"advisor:{keys}")
    line = line_of(board)
    prediction = player.policy.predict_one(line, player.context)
    evaluations = player.evaluation.after(line, prediction.moves)
    return player.chances(prediction, evaluations), evaluations


def chance_of_allowing_mate(keys):
    chances, evaluations = chances_and_evaluations(keys, after("e4 e5 Qh5 Nc6 Bc4"))
    return chances @ (evaluations < -10)


def after(moves):
    board = chess.Board()
    for san in moves.split():
        board.push_san(san)
    return board


def test_a_stronger_player_sees_more_threats():
    weak, club, master = (chance_of_allowing_mate(f"strength={rating}") for rating in (600, 1500, 2400))
    assert weak > 2 * club > 2 * master


def test_raising_a_makes_a_strength_more_careful():
    assert chance_of_allowing_mate("strength=300,a=0.2") == chance_of_allowing_mate("strength=300") > 0.05
    assert chance_of_allowing_mate("strength=300,a=1") == 0


def test_without_temperature_a_strength_plays_its_best_score():
    board = after("e4 e5 Nf3")
    best = build_player("advisor:strength=900").advise(board).moves[0].move
    assert {each.move for each in decisions("advisor:strength=900,temperature=0", board, 20)} == {best}


def test_an_extrapolated_strength_is_said_when_it_is_built(caplog):
    build_player("advisor:strength=600")
    assert "Lichess 600 is extrapolated" in caplog.text


def test_however_hot_it_plays_no_move_that_nobody_would():
    chances = move_chances(np.array([0.7, 0.297, 0.003]), np.array([0.1, 0, 0]), 100, 3)
    assert chances[2] == 0 and chances[1] / chances[0] == pytest.approx(np.exp(0.3), rel=0.01)


@pytest.mark.parametrize(
    "damage", [{"temperature": 0}, {"care": -1}, {"resigns": [0.1]}, {"elo": "x"}, {"more": 1}]
)
def test_damaged_strengths_are_refused(damage):
    model = load_model()
    stored = model.about.strength
    points = [point | damage for point in stored["scales"]["lichess"]["points"]]
    about = About(strength=stored | {"scales": {"lichess": {"speed": "blitz", "points": points}}})
    with pytest.raises(ModelError, match="Calibrate it again"):
        curves_of(replace(model, about=about))


@pytest.mark.slow
def test_it_is_quick_on_a_recapture_and_when_short_of_time():
    def mean_seconds(board, limit=BLITZ, count=40):
        return np.mean([each.seconds for each in decisions("advisor:strength=1800", board, count, limit)])

    opening = "e4 e5 Nf3 Nc6 Bc4 Bc5 c3 Nf6 d3 d6 O-O O-O Re1 a6 Bb3 Ba7 h3 h6 Nbd2 Be6"
    crisis = after(f"{opening} Nf1 d5 Bc2 dxe4 dxe4 Nh5 Ng3 Nf4 Nxe5")
    assert 2 * mean_seconds(after(f"{opening} Bxe6")) < mean_seconds(crisis)
    assert mean_seconds(crisis, Limit(clock=5, opponent_clock=150)) < 1
    assert mean_seconds(crisis, Limit(clock=2, opponent_clock=150), 1) == 0
    assert mean_seconds(crisis, Limit(clock=5000, opponent_clock=5000)) > 5 * mean_seconds(crisis)
    assert decisions("advisor:strength=1800", crisis, 1)[0].seconds is None


def test_a_match_charges_the_time_without_waiting():
    white, black = (build_player("advisor:strength=1500,resign=false,draws=false") for _ in range(2))
    played = play_game(white, black, chess.Board(), clock=Clock(3600), seed=1)
    clocks = [node.clock() for node in chess.pgn.read_game(io.StringIO(pgn_of(played, {}))).mainline()]
    assert clocks[::2] == sorted(clocks[::2], reverse=True) and 0 < clocks[-1] < 3400


@pytest.mark.slow
def test_it_resigns_only_when_lost_and_allowed_and_the_opponent_has_time():
    def resigned(keys="", fen=LOST, limit=BLITZ):
        return sum(
            each.resigns for each in decisions(f"advisor:strength=2000{keys}", chess.Board(fen), 60, limit)
        )

    assert 0 < resigned() < 50
    assert not resigned(",resign=false") + resigned(limit=Limit(clock=150, opponent_clock=5))
    assert not resigned(fen="q5rk/6pp/7N/8/8/8/5PPP/6K1 w - - 0 30")  # far behind, but it mates


def test_it_takes_a_draw_when_worse_or_when_nothing_is_left():
    player = build_player("advisor:strength=1700")
    assert player.accepts_draw(chess.Board(LOST), chess.WHITE)
    assert not player.accepts_draw(chess.Board(LOST), chess.BLACK)
    assert not player.accepts_draw(chess.Board(), chess.BLACK)
    assert player.accepts_draw(chess.Board(DEAD_LEVEL), chess.WHITE)
    assert not player.accepts_draw(chess.Board(DEAD_LEVEL), chess.WHITE, Limit(clock=60, opponent_clock=3))
    for clocks in (
        Limit(clock=2, opponent_clock=14),
        Limit(clock=60, opponent_clock=5, opponent_increment=2),
    ):
        assert player.accepts_draw(chess.Board(LOST), chess.WHITE, clocks)
    assert not build_player("advisor:strength=1700,draws=false").accepts_draw(chess.Board(LOST), chess.WHITE)


@pytest.mark.parametrize(("keys", "searches"), [("", True), ("lookahead=false", False)])
def test_without_look_ahead_nothing_searches(keys, searches):
    with (
        mock.patch.object(AlphaBeta, "choose", autospec=True, side_effect=AlphaBeta.choose) as search,
        build_player(f"advisor:{keys}") as player,
    ):
        player.choose(chess.Board("8/8/8/4k3/8/8/8/KR6 w - - 0 1"))
    assert search.called == searches


@pytest.mark.parametrize(("clock", "searches"), [(0.1, False), (60, True)])
def test_among_many_queens_a_short_clock_stops_the_searches(clock, searches):
    board = chess.Board("1QqQqQq1/r6Q/Q6q/q6Q/B2q4/q6Q/k6K/1qQ1QqRb w - - 0 1")
    with (
        build_player("advisor") as player,
        mock.patch.object(player.policy, "without_searches", wraps=player.policy.without_searches) as quick,
    ):
        decision = player.choose(board, Limit(clock=clock))
    assert decision.move in board.legal_moves
    assert quick.called != searches


def test_games_end_by_resignation_and_by_agreement():
    white, black = (build_player("advisor:strength=2000,scale=fide,finish=false") for _ in range(2))
    games = [
        play_game(white, black, chess.Board(fen), seed=seed)
        for fen in (LOST, DEAD_LEVEL)
        for seed in range(3)
    ]
    assert {("0-1", "resignation"), ("1/2-1/2", "agreement")} <= {
        (game.result, game.reason) for game in games
    }


@pytest.mark.parametrize("spec", ["advisor", "advisor:strength=1700"])
@pytest.mark.parametrize(
    ("fen", "result"),
    [
        ("8/8/8/7p/7P/K7/3qp3/3k4 b - - 5 64", "0-1"),
        ("3k3r/R6p/N3p3/B2p1np1/3P4/4P1P1/PPP3PP/5RK1 b - - 0 1", "1-0"),
    ],
)
@pytest.mark.slow
def test_far_ahead_it_mates_without_gifts_or_repetition(spec, fen, result):
    with build_player(spec) as ours, build_player("stockfish:depth=6") as theirs:
        sides = (ours, theirs) if result == "1-0" else (theirs, ours)
        games = [play_game(*sides, chess.Board(fen), seed=seed) for seed in range(5)]
    for game in games:
        assert (game.result, game.reason) == (result, "checkmate") and not game.moves.startswith("d2b4")
        board = chess.Board(fen)
        for move in game.moves.split():
            board.push_uci(move)
            assert not board.is_repetition(2)
    # A strength draws its moves at random, so one game's length says little.
    assert statistics.median(len(game.moves.split()) for game in games) < 40


@pytest.mark.parametrize(
    "fen",
    [
        "8/8/8/4k3/8/8/8/3QK3 w - - 0 1",
        "8/8/8/4k3/8/8/8/R3K3 w - - 0 1",
        "8/8/8/4k3/8/8/8/2B1KB2 w - - 0 1",
        "4k3/8/8/4K3/8/8/4P3/8 w - - 0 1",
        "1K1k4/1P6/8/8/8/8/r7/2R5 w - - 0 1",
    ],
    ids=["queen", "rook", "bishops", "pawn", "Lucena"],
)
@pytest.mark.slow
def test_a_master_wins_the_basic_endings(fen):
    with build_player("advisor:strength=2200") as ours, build_player("stockfish:depth=8") as theirs:
        assert play_game(ours, theirs, chess.Board(fen), seed=0).result == "1-0"


def test_an_imitated_person_draws_moves_as_their_rating_does_unless_told_otherwise(tmp_path):
    shipped = load_model()
    play = replace(shipped.play, elo=1500, scale="lichess", speed="blitz", a=0.5, temperature=2.0)
    about = replace(shipped.about, person=Imitated(names=("Ann",)))
    replace(shipped, play=play, about=about).save(tmp_path / "ann")

    def chances(keys):
        return chances_and_evaluations(keys, after("e4 e5 Qh5 Nc6 Bc4"))[0]

    assert chances(f"model={tmp_path / 'ann'}") == pytest.approx(chances("strength=1500"))
    assert chances(f"model={tmp_path / 'ann'},temperature=0").max() == 1
