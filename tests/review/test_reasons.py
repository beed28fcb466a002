"""The sentence that is chosen for a move, with real judges and with lines that are given."""

import chess
import pytest
from chess.engine import Cp, Mate

from annchess.games.notation import parse_moves
from annchess.review import wording
from annchess.review.evidence.differences import difference_between
from annchess.review.evidence.settling import Win, settled_win
from annchess.review.explanation import EXPLANATION
from annchess.review.judge import judge_spec, started_judge
from annchess.review.judging import Assessment, judge_move, played_out
from annchess.review.reasons import reason_for

QUEEN_ON_A5 = "1rb1k2r/p3ppbp/2pp2p1/q2NP1B1/5P2/1B6/PPPQ2PP/2KR3R b k - 0 14"
FRIED_LIVER = "r1bqkb1r/ppp2ppp/2n2n2/3Pp1N1/2B5/8/PPPP1PPP/RNBQK2R b KQkq - 0 5"


@pytest.fixture(scope="module", params=["stockfish:nodes=50000", "alphabeta:nodes=100000"])
def any_judge(request):
    with started_judge(judge_spec(request.param)) as judge:
        yield judge


@pytest.fixture(scope="module")
def judge():
    with started_judge(judge_spec("stockfish:nodes=20000")) as judge:
        yield judge


def line(board, moves, centipawns):
    return Assessment(Cp(centipawns), tuple(parse_moves(board, moves)))


@pytest.mark.parametrize(
    ("fen", "move", "words"),
    [
        (QUEEN_ON_A5, "cxd5", "cxd5 takes a knight, but hangs the queen on a5 to Qxa5."),
        ("r4rk1/pp3pbp/6p1/2Q1p3/2q5/5P2/PP2RBPP/R5K1 b - - 0 21", "Qd3", "misses Qxe2, which wins a rook."),
        ("2r3k1/2q1pp1p/b2p2p1/p1PP4/r6Q/7P/4BPP1/2R1R1K1 b - - 0 1", "dxc5", "Rxh4, which wins the queen"),
        ("6k1/2q1npp1/4p1np/1Q6/1B1pB3/P2P2PP/5PK1/8 b - - 0 35", "e5", "Qe8+, which wins a knight"),
        (
            "1rb1k2r/p3ppbp/3p2p1/q2pP1B1/5P2/1B6/PPPQ2PP/2KR3R w k - 0 15",
            "exd6",
            "exd6 misses Qxa5, which wins the queen.",
        ),
        ("1rb1k2r/p3ppbp/3P2p1/q2p2B1/5P2/1B6/PPPQ2PP/2KR3R b k - 0 15", "exd6", "hangs the queen on a5"),
        (
            "r3k2r/p2qbppp/1p2p3/2p1Pn2/PnPp1P1P/1P1P1N2/4Q1P1/RNB1K2R w KQkq - 1 13",
            "Ba3",
            "ignores the threat of Ng3, which forks the queen and the rook, and wins a rook",
        ),
    ],
)
@pytest.mark.slow
def test_the_biggest_true_fact_is_named(any_judge, fen, move, words):
    board = chess.Board(fen)
    judged = judge_move(any_judge, board, board.parse_san(move))
    reason = reason_for(board, judged.best, judged.played, any_judge)
    assert words in reason.text
    assert EXPLANATION.fullmatch(reason.text)


def test_material_that_a_line_gives_away_needlessly_is_not_counted(judge):
    board = chess.Board("6k1/2q1npp1/4p1np/1Q6/1B1pB3/P2P2PP/5PK1/8 b - - 0 35")
    best = line(board, "Qd8 Qc5 Nf5 Bxf5", -150)
    generous = line(board, "e5 Qe8+ Nf8 Bxe7 Qxe7 Qxe7 g6 a4 Kg7", -700)
    reason = reason_for(board, best, generous, judge)
    assert -4 <= reason.gain <= -3
    assert "queen" not in reason.text


def test_a_pawn_that_comes_straight_back_is_not_called_lost(judge):
    board = chess.Board("r1bqkbnr/1ppp1ppp/p1n5/1B2p3/4P3/5N2/PPPP1PPP/RNBQK2R w KQkq - 0 4")
    board.push_san("Bxc6")
    played = line(board, "dxc6 Nxe5 Qd4 Nf3 Qxe4+ Qe2", -90)
    assert reason_for(board, line(board, "bxc6 d3 d6 O-O", 0), played, judge).gain == 0


@pytest.mark.parametrize(
    ("fen", "best", "played", "scores", "text"),
    [
        (
            FRIED_LIVER,
            "Na5 Bb5+ c6 dxc6 bxc6 Bd3",
            "Nxd5 Nxf7 Kxf7 Qf3+ Ke6 Nc3 Nb4 O-O",
            (0, -120),
            "Nxd5 allows Nxf7, and the king is driven out to e6: Nxf7 Kxf7 Qf3+ Ke6.",
        ),
        (
            "r1bqkbnr/pppp1ppp/2n5/4p3/2B1P3/5N2/PPPP1PPP/RNBQK2R b KQkq - 3 3",
            "Bc5 c3 Nf6 d3",
            "Ke7 d3 d6 c3",
            (0, -200),
            "Ke7 loses the right to castle, which Bc5 keeps.",
        ),
        (
            "r2q1rk1/ppp2ppp/2n5/8/8/2N5/PPP2PPP/R2Q1RK1 w - - 0 12",
            "a3 a6 Rb1 Rb8",
            "g4 a6 a3 Rb8",
            (0, -100),
            "g4 loosens the pawn cover of White's king on the g-file, which a3 avoids.",
        ),
        (
            "r3k3/pp3ppp/2n5/8/1b6/2N5/PPP1N1PP/R4K2 w - - 0 20",
            "Ne4 Ke7 Kf2 Rd8",
            "Ng3 Bxc3 bxc3 Ke7 Kf2 Rd8",
            (-100, -200),
            "Ng3 leaves White with doubled pawns on the c-file, which Ne4 avoids: Bxc3 bxc3.",
        ),
        (
            "8/2r1k3/5p2/p7/P7/1P6/3R1PK1/8 b - - 0 40",
            "Rb7 Rd3 Ke6 Kf3",
            "Rd7 Rxd7+ Kxd7 Kf3 Ke6 Ke4",
            (-30, -500),
            "Rd7 trades into a lost pawn ending: Rxd7+ Kxd7.",
        ),
        (
            "8/8/4k3/8/8/4K3/4P3/8 w - - 0 1",
            "Ke4 Kd6 Kf5 Ke7",
            "Kd3 Kd5 e4+ Ke5",
            (600, 0),
            "Kd3 turns a won ending into a drawn one, where Ke4 keeps the win: Ke4 Kd6 Kf5.",
        ),
        (
            "r4rk1/pp3ppp/8/8/8/8/PP3PPP/R4RK1 w - - 0 20",
            "h3 h6 a3 a6",
            "Kh1 h6 a3 a6",
            (20, -50),
            "Kh1 is weaker than h3, which keeps the evaluation at +0.20 rather than -0.50: h3 h6 a3 a6.",
        ),
    ],
)
def test_a_quiet_error_gets_a_difference_between_the_lines(judge, fen, best, played, scores, text):
    board = chess.Board(fen)
    lines = line(board, best, scores[0]), line(board, played, scores[1])
    reason = reason_for(board, *lines, judge)
    assert reason.text == text
    assert reason.kind == "positional"
    assert EXPLANATION.fullmatch(text)


ROOKS = "6k1/5pp1/3p3p/8/8/7P/Pr3PP1/3R2K1 w - - 0 30"
LOOSE_PAWNS = "6k1/r4pp1/1p1p3p/8/8/7P/PR3PP1/3R2K1 w - - 0 30"
LOSES_A2 = "Re1 Rxa2 Re3 Ra4 g3 Kf8"
WINS_D6 = "Rxd6 b5 g3 Kf8 Kg2 Ke7"


@pytest.mark.parametrize(
    ("fen", "best", "played", "words"),
    [
        (ROOKS, "a4 Rb6 a5 Ra6 Ra1 Kf8", LOSES_A2, "Re1 hangs the pawn on a2"),
        (ROOKS, "Rxd6 Rxa2 Rd7 Ra4 g3 Kf8", LOSES_A2, "Re1 is weaker than Rxd6"),
        (LOOSE_PAWNS, WINS_D6, "Kf1 Ra6 Ke2 Kf8 Ke3 Ke7", "Kf1 misses Rxd6, which wins a pawn"),
        (LOOSE_PAWNS, WINS_D6, "Kf1 Kf8 Rxd6 Ke7 Rd1 Ra6", "Kf1 puts off taking the pawn on d6"),
        (LOOSE_PAWNS, WINS_D6, "Rxb6 Rxa2 Kf1 Kf8 g3 Ke7", "Rxb6 lets Rxa2 take the pawn on a2"),
    ],
)
def test_a_pawn_is_no_reason_if_both_lines_lose_or_take_one(judge, fen, best, played, words):
    board = chess.Board(fen)
    assert reason_for(board, line(board, best, 650), line(board, played, 400), judge).text.startswith(words)


@pytest.mark.parametrize(
    ("fen", "best", "played", "text"),
    [
        (
            "3r2k1/5ppp/8/3n4/8/8/5PPP/3QR1K1 w - - 0 30",
            "Qxd5 Rf8 Qd7 g6 h3 Kg7",
            "h3 h6 Qd4 Nf6 Qc4 Rd7",
            "h3 misses Qxd5, which wins a knight (if Rxd5, then Re8#).",
        ),
        (
            "r1bq1rk1/pppnbppp/4p3/3pP3/3P4/2NB1N2/PPP2PPP/R2QK2R w KQ - 0 9",
            "h4 c5 Bxh7+ Kxh7 Ng5+ Kg8",
            "a3 c5 O-O a6 Re1 b5",
            "a3 misses h4, and then the sacrifice Bxh7+: h4 c5 Bxh7+ Kxh7 Ng5+ Kg8.",
        ),
        (
            "r1bqkb1r/pppp1ppp/2n2n2/4p3/2B1P3/2N2N2/PPPP1PPP/R1BQK2R b KQkq - 5 4",
            "Nxe4 Nxe4 d5 Bd3 dxe4 Bxe4",
            "a6 d3 h6 a3 d6 h3",
            "a6 misses a combination with the temporary sacrifice Nxe4: Nxe4 Nxe4 d5 Bd3 dxe4 Bxe4.",
        ),
        (
            "r1bq1b1r/ppp2kpp/2n5/3np3/8/8/PPPP1PPP/RNBQK2R b KQ - 0 8",
            "Be6 O-O Bd6 d3 Rf8 Nc3",
            "Kg6 O-O Bd6 d3 Rf8 Nc3",
            "Kg6 brings the king out to g6 while White has a queen, which Be6 avoids.",
        ),
        (
            "rnbqkb1r/ppp2ppp/8/3pp3/2PPn3/5N2/PP3PPP/RNBQKB1R w KQkq - 0 6",
            "cxd5 Qxd5 Bd3 Nf6 O-O Be7",
            "a3 dxc4 Bxc4 Bd6 O-O O-O",
            "a3 allows dxc4, whereas cxd5 takes that pawn first: dxc4 Bxc4.",
        ),
        (
            "r3k2r/pp3ppp/2p5/8/8/5N2/PPP2PPP/R1bQ1RK1 w kq - 0 20",
            "Qe2+ Kf8 Raxc1 g6 a3 Kg7",
            "Rxc1 O-O a3 a6 h3 h6",
            "Rxc1 misses the in-between move Qe2+, which should come first: Qe2+ Kf8 Raxc1.",
        ),
        (
            "8/p5k1/6p1/3K4/8/8/r7/5R2 b - - 0 50",
            "g5 Ke4 Kg6 Rb1 a6 Rc1",
            "a6 Ke4 Ra3 Rb1 Rc3 Ra1",
            "a6 misses g5, which advances a passed pawn to g5.",
        ),
        (
            "r4rk1/pp3ppp/2n5/8/8/2N5/PP3PPP/R4RK1 w - - 0 20",
            "h3 h6 a3 a6 Kh2 Kh7",
            "Nb5 h6 Nc3 a6 a3 Kh7",
            "Nb5 loses time, since the knight goes straight back to c3: h6 Nc3.",
        ),
        (
            "8/5k2/8/8/8/1p6/r5PP/3R2K1 w - - 0 40",
            "Rd4 Rb2 h3 Kf6 Kh2 Ke5",
            "h3 Kf6 Kh2 b2 Rb1 Ke6",
            "h3 lets Black's passed pawn run to b2: Kf6 Kh2 b2.",
        ),
        (
            "r5k1/pp3ppp/8/8/P7/8/5PPP/2R3K1 w - - 0 30",
            "h3 h6 Kh2 Kh7 Kg3 Kg6",
            "Kf1 Rd8 Ke2 Rd4 Ke3 Rxa4",
            "Kf1 leaves the pawn on a4 to fall in the main line, which h3 avoids: Rd8 Ke2 Rd4 Ke3 Rxa4.",
        ),
        (
            "r2qr1k1/ppp2ppp/8/8/8/8/PPP2PPP/R2Q1RK1 w - - 0 20",
            "Qg4 c6 Rad1 Qc7 a3 a6",
            "a3 Qxd1 Raxd1 Rad8 h3 h6",
            "a3 allows a trade of queens, which Qg4 avoids: Qxd1 Raxd1.",
        ),
    ],
)
def test_the_point_of_a_sharp_line_is_shown(judge, fen, best, played, text):
    board = chess.Board(fen)
    assert reason_for(board, line(board, best, 300), line(board, played, 100), judge).text == text
    assert EXPLANATION.fullmatch(text)


def test_a_piece_for_two_pawns_is_followed_further_than_one_pawn():
    board = chess.Board("6k1/p1p2ppp/1b1p4/1p6/1B1pP3/P2P4/1PPQ1PPP/6K1 b - - 0 15")
    trap = line(board, "a5 h3 axb4 Qxb4 h6 Qxb5 Kh7 g3 g6 Kg2 Kg7 h4 Kh7", 300)
    assert settled_win(board, trap, chess.BLACK, None) == Win(trap.moves[:6], 1)


def test_a_fork_whose_yield_is_unproven_is_named_without_an_amount(judge):
    board = chess.Board("2r3k1/pp3ppp/8/3N4/8/7P/PP3PP1/6K1 w - - 0 1")
    gives_much_back = line(board, "Ne7+ Kf8 Nxc8 Ke8 a3 Kd7 a4 Kxc8 b4 Kd7 a5 Kc6 a6 bxa6 b5+ axb5", 100)
    reason = reason_for(board, gives_much_back, line(board, "a3 Kf8 g3 h6 Kg2 a6", -300), judge)
    assert reason.text == "a3 misses Ne7+, which forks the king and the rook: Ne7+ Kf8 Nxc8."
    assert reason.gain == 0


@pytest.mark.parametrize(
    ("fen", "best", "played", "words"),
    [
        (
            "rnbqk1nr/ppp2ppp/4p3/3p4/1bPP4/P1N5/1P2PPPP/R1BQKBNR b KQkq - 0 4",
            "Bxc3+ bxc3 c5 e3 Nf6 Bd3",
            "Ba5 b4 Bxb4 axb4 dxc4 Nf3 Nf6 g3 h6 Bg2 a6 O-O O-O",
            "for at most two pawns",
        ),
        (
            "r1bq1rk1/ppp2ppp/8/3p4/4n3/2NB4/PPP2PPP/R2QK1NR w KQ - 0 9",
            "h3 h6 a3 a6 Kf1 Kh7",
            "Nxe4 dxe4 Be2 h6 a3 a6",
            "Nxe4 lets Black recapture with dxe4, which attacks the bishop on d3.",
        ),
        (
            "r4rk1/pp3ppp/8/2q5/8/4Q3/PP2KPPP/R6R b - - 0 20",
            "Qb5+ Kf3 h6 b3 a6 g3",
            "Qxe3+ Kxe3 h6 a3 a6 h3",
            "Qxe3+ trades queens, whereas Qb5+ keeps them on and goes after the king",
        ),
        (
            "r4rk1/pp3ppp/5n2/3n4/8/8/PP3PPP/R4RK1 b - - 0 20",
            "Nb4 h3 h6 g3 a6 Kg2",
            "Ne8 h3 h6 g3 a6 Kg2",
            "Ne8 puts the knight where it has far fewer moves than on f6",
        ),
    ],
)
def test_a_true_fact_is_not_worded_as_a_false_one(judge, fen, best, played, words):
    board = chess.Board(fen)
    assert words in reason_for(board, line(board, best, 0), line(board, played, -200), judge).text


def test_a_threat_to_a_pawn_that_is_simply_met_is_no_reason(judge):
    board = chess.Board("3r2k1/5ppp/8/P7/8/8/1P3PPP/4N1K1 b - - 0 30")
    best = line(board, "Ra8 b4 h6 h3 Kh7 g3", 0)
    assert "threatens" not in reason_for(board, best, line(board, "h6 b4 Kh7 h3 g6 g3", -150), judge).text


def test_a_long_mate_names_the_piece_that_it_begins_by_taking(judge):
    board = chess.Board("6k1/5ppp/2r5/8/8/8/2R3K1/8 b - - 0 40")
    mating = Assessment(Mate(13), tuple(parse_moves(board, "Rxc2+ Kg3")))
    reason = reason_for(board, mating, line(board, "Rd6 Rc3 h6", 300), judge)
    assert reason.text == "Rd6 misses a forced mate that starts with Rxc2+, taking the rook."


def test_a_small_difference_is_not_the_reason_for_a_large_loss(judge):
    board = chess.Board("r3k3/pp3ppp/2n5/8/1b6/2N5/PPP1N1PP/R4K2 w - - 0 20")
    played = line(board, "Ng3 Bxc3 bxc3 Ke7 Kf2 Rd8", -700)
    assert "is weaker than" in reason_for(board, line(board, "Ne4 Ke7 Kf2 Rd8", 0), played, judge).text


def test_a_win_let_go_by_repetition(judge):
    start = chess.Board("6k1/5pp1/7p/8/8/1n6/5PPP/3R2K1 w - - 0 30")
    board = played_out(start, parse_moves(start, "Re1 Kh7 Rd1 Kg8 Re1 Kh7 Rd1 Nc5 Re1 Nb3 Rd1"))
    board.pop()
    judged = judge_move(judge, board, board.parse_san("Rd1"))
    assert "by repetition" in reason_for(board, judged.best, judged.played, judge).text


@pytest.mark.parametrize(
    ("fen", "best", "played", "name"),
    [
        (
            "2r3k1/2q2p2/4p1pp/4P3/p3Q3/np1B2P1/5P1P/4R1K1 w - - 0 33",
            "Qxa4 Qc3 Rd1 Rd8 Qxa3 Rxd3",
            "Qf4 b2 Qxa4 Qc3 Rd1 Rd8",
            "double attack",
        ),
        (
            "rnbqkb1r/pppp1ppp/8/4p3/3Pn3/5N2/PPP1QPPP/RNB1KB1R b KQkq - 1 4",
            "d5 Nxe5 Be7 f3 Nd6 Nc3 c6",
            "f5 Nxe5 Qe7 Be3 g6 f3 d6",
            "bishop shut in",
        ),
        (
            "rnbqkb1r/pppp2pp/8/4Np2/3Pn3/8/PPP1QPPP/RNB1KB1R b KQkq - 0 5",
            "Qe7 Qh5+ g6 Nxg6 hxg6 Qxh8 Ng3+ Be3 Nxh1",
            "Bb4+ c3 Be7 Qh5+ g6 Nxg6 Nf6 Qh3 Rg8",
            "tempo",
        ),
        (
            "5rk1/1b5p/nppp1qnb/p7/P1P1Pp1P/1P4P1/N1QPB3/2B1RRK1 w - - 4 22",
            "Qc3 Qe6 gxf4 Nc5 d4 Bg7 Qe3 Qxe4 Qxe4 Nxe4",
            "d3 Nc5 b4 Qd4+ Kh1 axb4 Nxb4 fxg3 Rxf8+ Bxf8 Bg4",
            "weak pawn",
        ),
    ],
)
def test_a_difference_that_is_beside_the_point_is_no_reason(fen, best, played, name):
    board = chess.Board(fen)
    lines = line(board, best, 50), line(board, played, -150)
    found = difference_between(board, *lines)
    assert name in wording._ALLOWED
    # The better move may still be credited with a pawn that it takes itself.
    assert found is None or found.name != name or (name, found.moves[0]) == ("weak pawn", lines[0].moves[0])


def test_a_gambit_pawn_is_won_back_and_not_won(judge):
    board = chess.Board("rnbqkbnr/pppp1ppp/8/8/4P3/2p5/PP3PPP/RNBQKBNR w KQkq - 0 4")
    best = line(board, "Nxc3 Nc6 Nf3 d6 Bc4 Nf6 O-O Be7", -30)
    played = line(board, "Bc4 cxb2 Bxb2 Bb4+ Nc3 d6 Nf3 Nf6", -120)
    assert "wins a pawn back" in reason_for(board, best, played, judge).text


def test_an_attack_on_the_piece_that_has_just_moved_was_no_threat_before(judge):
    board = chess.Board("r1b1k1nr/pppp1pp1/2n2q1p/2bN4/2B1P3/1Q3N2/PP3PPP/R1B1K2R b KQkq - 4 8")
    best = line(board, "Qd8 Be3 Bxe3 Nxe3 Qe7 Nd5 Qd8", -70)
    played = line(board, "Qd6 Bf4 Qg6 Nxc7+ Kf8 Nxa8 Qxe4+ Be3 Bxe3 fxe3 Nf6 O-O g6", -400)
    assert reason_for(board, best, played, judge).text.startswith("Qd6 allows Bf4")


def test_a_threat_stays_one_if_it_only_happens_to_attack_the_pawn_that_moved(judge):
    board = chess.Board("r3k2r/pp3ppp/8/3N4/8/8/PP3PPP/R4RK1 b - - 0 20")
    best = line(board, "Rd8 Nc3 Kd7 a3 Kc8 h3", -300)
    played = line(board, "a6 Nc7+ Kd7 Nxa8 Rxa8 a3 h6 h3 g6 Kh2 h5", -600)
    assert reason_for(board, best, played, judge).text.startswith("a6 ignores the threat of Nc7+")
