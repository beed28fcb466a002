import random
from collections import Counter
from dataclasses import replace
from unittest import mock

import chess
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_positions import board_after, scattered, wandered
from small_model import opinionated_model

from annchess.advisor.advice import advice_of
from annchess.advisor.advisor import Advisor
from annchess.advisor.sparring.levels import LEVELS
from annchess.advisor.temperature import move_distribution
from annchess.evaluation.base import BoardEvaluation
from annchess.measure.matches.game import play_game
from annchess.players.base import Limit
from annchess.policies.poster.policy import PosterPolicy
from annchess.registry.players import build_player
from annchess.support.errors import MoveError, PositionError, UsageError


@pytest.fixture(scope="module")
def advisor_with(tmp_path_factory):
    path = tmp_path_factory.mktemp("advisor") / "small.annchess"
    about = {"elo_range": {"fide": [1400, 2800], "lichess": [800, 2400]}, "opens_in_proportion": 2}
    opinionated_model(about=about, elo=2000).save(path)
    return lambda keys="": build_player(f'advisor:model="{path}",{keys}')


def first_moves(player, games=12):
    moves = []
    for _ in range(games):
        player.new_game()
        moves.append(player.choose(chess.Board()).move)
    return moves


@pytest.mark.parametrize("keys", ["a=0", "a=2", "a=0.7,eval=material", "a=4,eval=quiescent"])
@pytest.mark.slow
def test_the_highest_score_wins(advisor_with, keys):
    advisor = advisor_with(keys)
    for board in wandered(1, 3):
        before, advice = board.copy(), advisor.advise(board)
        scores = [move.score for move in advice.moves]
        assert scores == [move.output + advice.a * move.evaluation for move in advice.moves]
        assert scores == sorted(scores, reverse=True)
        assert Counter(move.move for move in advice.moves) == Counter(board.legal_moves)
        assert advisor.choose(board).move == advice.moves[0].move
        lines = advisor.choose(board, Limit(lines=3)).variations
        assert [line.moves[0] for line in lines] == [move.move for move in advice.moves[:3]]
        assert (board, board.move_stack) == (before, before.move_stack)


def test_special_moves_can_be_chosen(advisor_with):
    board = chess.Board("r3k2r/8/8/8/3pP3/8/6p1/4K3 b kq e3 0 1")
    for player in (advisor_with(), build_player("depth0"), build_player("random")):
        for san in ("O-O", "O-O-O", "dxe3", "g1=Q+", "g1=R+", "g1=B", "g1=N"):
            move = board.parse_san(san)
            assert player.choose(board, Limit(root_moves=(move,))).move == move
    assert advisor_with().choose(chess.Board("6nb/5Ppk/7p/8/8/3K4/8/1B4R1 w - - 0 1")).variations[0].mate == 1


def test_without_a_the_evaluation_is_not_asked():
    model = opinionated_model(a=0)
    assert Advisor(model, evaluation=BoardEvaluation(lambda board: 1 / 0)).choose(chess.Board()).move


def test_one_advice_encodes_and_predicts_its_position_once():
    advisor = build_player("advisor:elo=1500")
    with (
        mock.patch.object(advisor.policy, "encode", wraps=advisor.policy.encode) as encode,
        mock.patch.object(advisor.policy, "predict", wraps=advisor.policy.predict) as predict,
    ):
        advice = advisor.advise(chess.Board(), Limit(clock=100))
    assert advice.wdl and advice.think_seconds
    assert encode.call_count == predict.call_count == 1


def test_settings_are_laid_over_the_models():
    model = opinionated_model(a=0.5, eval="material", elo=2000)
    assert Advisor(model, elo=1500).play == replace(model.play, elo=1500, scale="lichess")
    with pytest.raises(UsageError, match="fide, lichess, chesscom"):
        Advisor(model, scale="uscf")


def test_an_evaluation_of_ones_own():
    def fear_of_h4(board):
        return -50 if board.piece_at(chess.H4) else 0

    advisor = Advisor(opinionated_model(), evaluation=BoardEvaluation(fear_of_h4))
    best = advisor.advise(chess.Board()).moves[0]
    assert (best.san, best.evaluation) == ("h4", 5)


@pytest.mark.parametrize("pieces", ["KQk", "KRk", "KRRk", "KQPPk", "KPPPPk", "KRBk"])
@pytest.mark.slow
def test_won_endings_are_won_whatever_the_networks_say(advisor_with, pieces):
    advisor, generator = advisor_with("eval=quiescent,a=2"), random.Random(2)
    with build_player("stockfish:depth=4") as stockfish:
        for _ in range(4):
            board = scattered(pieces, generator)
            players = (advisor, stockfish) if board.turn else (stockfish, advisor)
            game = play_game(*players, board)
            assert (game.result, game.reason) == ("1-0" if board.turn else "0-1", "checkmate"), board.fen()


def test_no_move_to_choose(advisor_with):
    mated = board_after(chess.STARTING_FEN, "f3 e5 g4 Qh4#")
    for player in (advisor_with(), build_player("depth0"), build_player("random")):
        assert advice_of(player, mated).moves == ()
        with pytest.raises(PositionError, match="no legal move"):
            player.choose(mated)


def test_temperature_takes_a_fresh_seed_unless_given_one(advisor_with):
    assert len(set(first_moves(advisor_with("elo=1500")))) == 1
    assert len(set(first_moves(advisor_with("temperature=2"), 30))) > 1
    assert len(set(first_moves(advisor_with("temperature=2,seed=3")))) == 1
    assert len(set(first_moves(build_player("random"), 30))) > 1


def test_a_book_position_is_played_in_proportion(advisor_with, monkeypatch):
    predict = PosterPolicy.predict

    def with_book(self, encoded, contexts):
        (prediction,) = predict(self, encoded, contexts)
        shares = np.zeros_like(prediction.probabilities)
        shares[:2] = 0.75, 0.25
        return [replace(prediction, probabilities=shares, habits=shares)]

    monkeypatch.setattr(PosterPolicy, "predict", with_book)
    advisor = advisor_with("seed=1")
    counts = Counter(advisor.choose(chess.Board()).move for _ in range(1000))
    assert sorted(counts.values()) == pytest.approx([250, 750], abs=50)
    assert len({advisor.choose(board_after(chess.STARTING_FEN, "e4 e5")).move for _ in range(30)}) == 1
    assert len(set(first_moves(advisor_with("temperature=0"), 30))) == 1


def test_the_distribution_by_hand():
    probabilities = np.array([0.5, 0.3, 0.195, 0.005])
    outputs, evaluations = 2 * probabilities - 1, np.array([0, -0.1, -0.3, 0])
    plain = move_distribution(outputs, probabilities, evaluations, 0, 1)
    assert plain == pytest.approx(np.array([0.5, 0.3, 0.195, 0]) / 0.995)
    assert move_distribution(outputs, probabilities, evaluations, 2, 0.5) == pytest.approx(
        [25 / 29, 4 / 29, 0, 0]
    )
    assert move_distribution(outputs, probabilities, evaluations, 2, 0).tolist() == [1, 0, 0, 0]


@given(st.integers(0, 999), st.floats(0, 100), st.floats(0, 1e6))
@pytest.mark.slow
def test_the_best_score_is_always_the_likeliest(seed, a, temperature):
    generator = np.random.default_rng(seed)
    probabilities = generator.dirichlet(np.full(12, 0.1)).astype(np.float32)
    outputs, evaluations = 2 * probabilities - 1, generator.normal(0, 0.3, 12)
    shares = move_distribution(outputs, probabilities, evaluations, a, temperature)
    scores = outputs + a * evaluations
    assert shares.sum() == pytest.approx(1) and shares.min() >= 0
    assert shares[scores == scores.max()].max() == shares.max()


@pytest.mark.parametrize(
    "keys",
    [
        "a=-1",
        "a=nan",
        "eval=oracle",
        "level=god",
        "temperature=x",
        "elo=1.5",
        "depth=3",
        "eval=learned",
        "strength=299",
        "resign=true",
    ],
)
def test_wrong_keys(advisor_with, keys):
    with pytest.raises(UsageError, match=keys.split("=")[0]):
        advisor_with(keys)


def test_depth0_is_greedy_unless_quiescent():
    board = board_after(chess.STARTING_FEN, "e4 e5 Qh5 Nc6")
    assert board.is_capture(build_player("depth0").choose(board).move)
    assert not board.is_capture(build_player("depth0:eval=quiescent").choose(board).move)
    assert len(set(first_moves(build_player("depth0:eval=material")))) == 1


def test_the_learned_evaluation_of_the_shipped_model():
    board = board_after(chess.STARTING_FEN, "e4 e5 Nf3 Qg5")
    weak, strong = (build_player(f"advisor:eval=learned,elo={elo}").advise(board) for elo in (1500, 2700))
    worth = {move.san: move.evaluation for move in strong.moves}
    assert worth["Nxg5"] > worth["a3"] + 0.05
    assert sum(strong.wdl) == pytest.approx(1, abs=1e-5)
    assert {move.san: move.evaluation for move in weak.moves} == worth and weak.wdl == strong.wdl


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.slow
def test_a_level_does_not_repeat_one_game(level):
    advisor, games = build_player(f"advisor:level={level}"), set()
    for seed in range(5):
        advisor.new_game(seed)
        board = chess.Board()
        for _ in range(40):
            if not board.is_game_over():
                board.push(advisor.choose(board).move)
        games.add(board.fen())
    assert len(games) == 5


@pytest.mark.parametrize("spec", ["advisor", "depth0", "random"])
def test_illegal_root_moves_are_refused(spec):
    with pytest.raises(MoveError):
        build_player(spec).choose(chess.Board(), Limit(root_moves=(chess.Move.from_uci("a1a5"),)))
