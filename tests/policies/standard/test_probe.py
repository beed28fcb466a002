"""The look-ahead's searches. Stored models depend on their exact results."""

import zlib

import chess
import numpy as np
import pytest
from small_model import material_nnue

from annchess.evaluation.nnue.network import Nnue
from annchess.games.games import Site
from annchess.kernel.convert import decode, line_of
from annchess.kernel.moves import legal_moves
from annchess.policies.context import Context
from annchess.policies.standard.lookahead import CANDIDATE, SEARCHED, lookahead_features
from annchess.policies.standard.probe import (
    ALWAYS,
    FOUND,
    IF_CONTESTED,
    LIKELY,
    MATE,
    NEVER,
    PROBE,
    SKIPPED,
    THRIFTY_PROBE,
    probe,
)

NNUE = Nnue.packed(material_nnue().arrays)


def probed(board, *likely):
    """By SAN: each move's kind and its scores."""
    history = line_of(board).history
    moves = legal_moves(history[-1])
    sans = [board.san(decode(move, board.turn)) for move in moves]
    logits = np.float32([9 * (san in likely) for san in sans])
    kinds, scores = probe(NNUE, history, moves, logits)
    return dict(zip(sans, zip(kinds.tolist(), scores.tolist(), strict=True), strict=True))


def after(moves):
    board = chess.Board()
    for move in moves.split():
        board.push_san(move)
    return board


@pytest.mark.parametrize(
    ("moves", "mate"), [("f3 e5 g4", "Qh4#"), ("e4 c6 d4 d5 Nc3 dxe4 Nxe4 Nd7 Qe2 Ngf6", "Nd6#")]
)
def test_a_mate_in_one_is_always_a_candidate(moves, mate):
    found = probed(after(moves), "a6", "h6", "a3", "h3")
    assert found.pop(mate) == (FOUND, [MATE - 1] * 5)
    assert sorted(kind for kind, _ in found.values())[-3:] == [SKIPPED, LIKELY, LIKELY]


def test_depth_tells_a_trap_from_a_plain_blunder():
    found = probed(after("f3 e5"), "g4", "Nc3")
    assert found["g4"][1][0] > -300 and found["g4"][1][1:] == [2 - MATE] * 4
    assert all(abs(score) < 300 for score in found["Nc3"][1])
    fork = probed(chess.Board("r3k3/7p/8/1N6/8/8/P6P/4K3 b - - 0 1"), "h6", "Kd7")
    assert fork["h6"][1][0] > -50 and fork["h6"][1][2] < fork["Kd7"][1][2] - 250


def test_a_repetition_is_a_draw():
    board = chess.Board("6k1/8/8/8/8/8/8/Q5K1 w - - 0 1")
    for move in ("Qa2+", "Kh8", "Qa1+", "Kg8"):
        board.push_san(move)
    found = probed(board, "Qa2+", "Qb2")
    assert found["Qa2+"][1] == [0] * 5 and found["Qb2"][1][-1] > 600


def test_the_results_are_those_that_models_were_trained_on(games):
    line, checksum, total = games.line(3), 0, 0.0
    for ply in range(5, len(line.moves), 4):
        history = line.history[: ply + 1]
        moves = legal_moves(history[-1])
        logits, context = np.float32(moves % 13), Context(1500, 1, 2, clock=30_000).array
        checksum = zlib.crc32(probe(NNUE, history, moves, logits)[1].tobytes(), checksum)
        features = lookahead_features(NNUE, history, context, moves, logits)
        plain = lookahead_features(None, history, context, moves, logits)
        assert np.array_equal(features[:, :SEARCHED], plain[:, :SEARCHED]) and not plain[:, SEARCHED:].any()
        assert len(moves) == 1 or 2 <= features[:, CANDIDATE].sum() <= 7
        total += np.abs(features).sum(axis=0) @ np.arange(1, features.shape[1] + 1)
    assert (PROBE, checksum, total) == ("probe-v1", 2867159808, pytest.approx(69094.03, rel=1e-5))


def test_the_deepest_search_can_be_kept_for_contested_positions(games):
    line = games.line(3)
    cases = set()
    for ply in range(5, len(line.moves)):
        history = line.history[: ply + 1]
        moves = legal_moves(history[-1])
        logits = np.float32(9 * (moves == line.moves[ply]) + moves % 3)
        (kinds, whole), (_, contested), (_, shallow) = (
            probe(NNUE, history, moves, logits, deepest=deepest) for deepest in (ALWAYS, IF_CONTESTED, NEVER)
        )
        assert np.array_equal(shallow, whole[:, [0, 1, 2, 3, 3]])
        if not np.array_equal(whole, shallow):
            best, second = np.sort(whole[kinds != SKIPPED, 3])[:-3:-1]
            is_contested = best - second < 200
            assert np.array_equal(contested, whole if is_contested else shallow)
            cases.add(is_contested)
    assert cases == {True, False}


def thrifty_features(games, elo, site=Site.LICHESS):
    line = games.line(3)
    features = []
    for ply in range(5, len(line.moves), 4):
        history = line.history[: ply + 1]
        moves = legal_moves(history[-1])
        logits = np.float32(moves % 13)
        features.append(
            lookahead_features(NNUE, history, Context(elo, site).array, moves, logits, thrifty=True)
        )
    return np.concatenate(features)[:, SEARCHED:]


def test_a_thrifty_look_ahead_fades_the_deepest_search_in_with_the_rating(games):
    weak, low, middle, high = (thrifty_features(games, elo) for elo in (900, 1600, 1700, 2000))
    assert np.array_equal(weak, low)
    assert np.abs(high - low).max() > 0.1
    assert middle == pytest.approx(0.75 * low + 0.25 * high, abs=1e-5)
    assert np.array_equal(high, thrifty_features(games, 0))
    assert np.array_equal(high, thrifty_features(games, 1400, Site.FIDE))
    totals = [np.abs(features).sum(axis=0) @ np.arange(1, features.shape[1] + 1) for features in (low, high)]
    assert (THRIFTY_PROBE, totals) == ("thrifty-v1", pytest.approx([24927.43, 24860.22], rel=1e-5))
