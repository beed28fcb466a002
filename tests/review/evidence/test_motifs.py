"""The motifs and the named mates that are found in a line."""

import chess
import pytest

from annchess.games.notation import parse_moves
from annchess.review.evidence.mates import mate_pattern
from annchess.review.evidence.motifs import motifs_in


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize(
    ("fen", "line", "themes"),
    [
        ("6k1/8/8/3n4/8/8/8/3R2K1 w", "Rxd5", ["hangingPiece"]),
        ("2r3k1/8/8/3N4/8/8/8/6K1 w", "Ne7+ Kf7 Nxc8", ["fork"]),
        ("2r3k1/8/8/3N4/8/8/8/6K1 w", "Ne7+ Kf7 Nd5", []),
        ("4k3/8/4n3/8/8/8/8/R5K1 w", "Re1 Kd8 Rxe6", ["pin"]),
        ("4k3/3p4/4n3/8/5P2/8/8/4R1K1 w", "f5 Kd8 fxe6", ["pin"]),
        ("3r1rk1/5pbp/1Q4p1/8/4R3/8/8/4R1K1 w", "Qxd8 Rxd8 Re8+ Bf8 Rxd8", ["fork"]),
        ("8/1q6/2k5/8/8/8/6K1/3B4 w", "Bf3+ Kb6 Bxb7 Kxb7", ["skewer"]),
        ("3q2k1/7p/8/8/8/3B4/8/3R2K1 w", "Bxh7+ Kxh7 Rxd8", ["discoveredAttack"]),
        ("4k3/7q/8/8/4N3/8/8/4R1K1 w", "Nf6+ Kd8 Nxh7", ["doubleCheck", "fork"]),
        ("6k1/6p1/5n2/3b2B1/8/8/8/3R2K1 w", "Bxf6 gxf6 Rxd5", ["capturingDefender"]),
        ("3qk3/5p2/8/8/2B5/8/8/3Q2K1 w", "Bxf7+ Kxf7 Qxd8", ["deflection"]),
        ("6k1/8/8/8/8/1P6/b1P5/3K3R w", "Kc1 Kg7 Kb2 Kg6 Kxa2", ["trappedPiece"]),
        ("7k/P7/8/8/8/8/8/6K1 w", "a8=Q+", ["promotion"]),
        ("6k1/2p5/3b4/8/4N3/8/8/6K1 w", "Nxd6 cxd6", []),
    ],
)
def test_a_motif_is_named_only_if_the_line_uses_it(fen, line, themes, mirrored):
    board = chess.Board(fen)
    moves = parse_moves(board, line)
    if mirrored:
        board = board.mirror()
        moves = [chess.Move(move.from_square ^ 56, move.to_square ^ 56, move.promotion) for move in moves]
    assert [motif.theme for motif in motifs_in(board, tuple(moves))] == themes


def test_a_trap_is_credited_to_the_move_that_closed_it():
    board = chess.Board("2kr4/Bp2b1pp/2p2pn1/4p3/P1N1P3/2P3P1/nP2KP1P/2RN4 w - - 1 19")
    moves = tuple(parse_moves(board, "Ra1 b5 Nd2 Kb7 Be3 Nxc3+ Nxc3"))
    assert [(motif.theme, motif.ply) for motif in motifs_in(board, moves)] == [("trappedPiece", 0)]


@pytest.mark.parametrize(
    ("fen", "theme"),
    [
        ("R5k1/5ppp/8/8/8/8/8/6K1 b", "backRankMate"),
        ("3Q2k1/5ppp/8/8/8/8/8/6K1 b", "backRankMate"),
        ("5Qk1/5ppp/8/2B5/8/8/8/6K1 b", None),
        ("6Qk/6pp/8/8/2B5/8/8/6K1 b", None),
        ("6rk/5Npp/8/8/8/8/8/6K1 b", "smotheredMate"),
        ("7k/7R/5N2/8/8/8/8/6K1 b", "arabianMate"),
        ("8/4N1pk/8/7R/8/8/8/6K1 b", "anastasiaMate"),
        ("4R3/4kp2/5N2/4P3/8/8/8/6K1 b", "hookMate"),
        ("2kr4/3p4/B7/8/5B2/8/8/6K1 b", "bodenMate"),
        ("7k/7p/8/3BB3/8/8/8/6K1 b", "doubleBishopMate"),
        ("8/8/3pp3/3pk3/5Q2/6K1/8/8 b", "dovetailMate"),
        ("R5k1/8/6K1/8/8/8/8/8 b", None),
    ],
)
def test_the_named_mates(fen, theme):
    board = chess.Board(fen)
    assert mate_pattern(board) == mate_pattern(board.mirror()) == theme
