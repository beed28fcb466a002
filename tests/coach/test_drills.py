import io
import json
from types import SimpleNamespace

import chess
import chess.pgn
import pytest
from made_up_cards import PLAYOUT, moves
from made_up_games import FALLS_FOR_IT, MISSES_THE_MATE, game_of, pgn_of

import annchess
from annchess.coach.puzzles import choice, making
from annchess.coach.puzzles.cards import Card
from annchess.coach.puzzles.drills import drill_for
from annchess.coach.puzzles.good_moves import good_moves
from annchess.coach.puzzles.lichess import TOP_UP, lichess_cards
from annchess.coach.puzzles.playouts import MOVES_TO_HOLD, next_turn
from annchess.coach.puzzles.questions import questions_of
from annchess.games.notation.puzzles import read_puzzles
from annchess.interface.cli import run
from annchess.players.base import Decision, Variation
from annchess.review.judge import judge_spec, started_judge
from annchess.review.judging import judge_move
from annchess.support.errors import InputError
from tools.check_cards import check_cards

QUICK = "stockfish:depth=8"
TWO_WAYS = "e4 e5 Nf3 Nc6 d3 Qg5 a3 Qg6"
RATED = {"WhiteElo": "1250", "BlackElo": "1250", "Site": "Chess.com", "TimeControl": "600"}
GAMES = pgn_of(
    [
        game_of(TWO_WAYS, "White", "0-1", **RATED),
        game_of(FALLS_FOR_IT, "Black", "1-0", **RATED),
        game_of("e4 e5 Nf3 Qh4 Nxh4", "Black", "1-0", Termination="Guest won on time", **RATED),
        game_of(MISSES_THE_MATE, "Black", **RATED),
    ]
)


@pytest.fixture(scope="module")
def found():
    return annchess.puzzles(GAMES, "Ann", judge=QUICK, drills=True)


def test_each_mistake_gives_the_card_that_suits_it(found):
    cards = {card.game: card for card in found.puzzles}
    assert [cards[game].kind for game in range(4)] == ["better", "threat", "safe", "puzzle"]
    assert set(cards[0].accepted) == set(moves("c1g5 f3g5"))
    # Several defences against this mate are neither good nor bad, so only the threat is asked for.
    assert [question.accepted for question in questions_of(cards[1])] == [moves("h5f7")]
    assert (cards[2].accepted, cards[2].last_move, cards[2].colour) == (moves("f3h4"), cards[2].played, False)
    for game, theme in enumerate(["free-material", "threats", "clock", "mates"]):
        assert theme in cards[game].themes
    assert all(card.board().fen() == card.fen for card in found.puzzles)


def test_a_threat_with_clear_defences_asks_for_one_too():
    board = game_of("d4 d5 Nf3 Nf6 Bg5 h6 Bh4 g5").end().board()
    with started_judge(judge_spec(QUICK)) as judge:
        card = drill_for(board, judge_move(judge, board, board.parse_san("e3")), judge)
    assert [question.accepted for question in questions_of(card)] == [moves("g5h4"), moves("h4g3")]


def test_a_move_that_met_the_strongest_threat_is_not_asked_about_as_a_threat():
    """Qg8 stops Qxg7#, and loses to Qxh6+."""
    board = chess.Board("r4r1k/pp2p1b1/6pp/6p1/3B4/2PQ4/qP4PP/4R1K1 w - - 0 25")
    board.push_san("Qxg6")
    with started_judge(judge_spec(QUICK)) as judge:
        card = drill_for(board, judge_move(judge, board, board.parse_san("Qg8")), judge)
    assert (card.kind, card.solution) == ("safe", moves("g6h6"))


def test_a_spoiled_win_is_played_out_at_the_persons_rating(found):
    (card,) = found.playouts
    assert (card.game, card.theme, card.strength, card.scale) == (0, "win", 1200, "chesscom")
    assert card.text == "In the game you played a3, and lost."


def test_the_files_hold_every_right_move(found, tmp_path):
    (tmp_path / "cards.csv").write_text(found.csv(), newline="")
    games = io.StringIO(found.pgn())
    for card, row in zip(
        [card for card in found.puzzles if card.last_move], read_puzzles(tmp_path / "cards.csv"), strict=True
    ):
        row.board.push(row.moves[0])
        assert (row.board.fen(), row.moves[1:]) == (card.fen, card.solution)
        assert " ".join(map(str, card.accepted)) in found.csv()
    for card in found.puzzles:
        game = chess.pgn.read_game(games)
        assert tuple(node.move for node in game.variations[: len(card.accepted)]) == card.accepted


def test_the_command_keeps_a_theme_in_the_deck_and_judges_nothing_twice(found, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(making, "card_for", None)
    (tmp_path / "in.pgn").write_bytes(GAMES)
    call = ["puzzles", str(tmp_path / "in.pgn"), "--player", "Ann", "--judge", QUICK, "--drills", "--json"]
    assert run([*call, "--theme", "King safety"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert [(card["kind"], len(card["accepted"])) for card in printed["puzzles"]] == [("threat", 1)]
    deck = annchess.open_deck("chesscom:ann")
    assert [card.id for card in deck.due("king-safety")] == [printed["puzzles"][0]["id"]]
    assert run([*call, "--theme", "frks"]) == 2
    assert run([*call, "--from", str(tmp_path / "none.csv")]) == 1


def test_the_checker_agrees_with_right_cards_and_catches_wrong_ones(found):
    (better,) = (card for card in found.puzzles if card.kind == "better")
    wrong = Card(fen=better.fen, solution=moves("c1g5"), accepted=moves("c1g5 a2a3"))
    with started_judge(judge_spec(QUICK)) as judge:
        assert all(held == made for held, made in check_cards(found.puzzles, judge).values())
        assert list(check_cards([wrong], judge).values()) == [(1, 2), (0, 1), (0, 1)]


def test_each_game_has_its_turn_before_further_mistakes_and_smaller_errors(monkeypatch):
    monkeypatch.setattr(choice, "MOST_DRILLS", 8)

    def error(game, loss, stronger_errs=0.1):
        return SimpleNamespace(game=game, loss=loss, stronger_errs=stronger_errs)

    errors = [
        *[error(0, 0.3)] * 5,
        error(1, 0.5, 0.8),
        error(1, 0.4, 0.7),
        error(1, 0.2),
        error(1, 0.07),
        error(2, 0.06),
    ]
    chosen = [(each.game, each.loss) for each in choice.worth_a_drill(errors)]
    assert chosen == [*[(0, 0.3)] * 4, (1, 0.2), (0, 0.3), (1, 0.4), (1, 0.07)]


def judge_of(scores):
    """A judge of the first position, for whom these moves have these scores and every other loses."""

    def judge(board, limit):
        if board.turn == chess.BLACK:
            played = chess.Move(*chess.SquareSet(board.occupied ^ chess.Board().occupied))
            reply = next(iter(board.legal_moves))
            return Decision(reply, variations=(Variation((reply,), -scores.get(played.uci(), -500)),))
        best = max(limit.root_moves or board.legal_moves, key=lambda move: scores.get(move.uci(), -500))
        return Decision(best, variations=(Variation((best,), scores.get(best.uci(), -500)),))

    return judge


@pytest.mark.parametrize(
    ("scores", "good"),
    [
        ({"e2e4": 0, "d2d4": -50, "c2c4": -95}, "e2e4 d2d4"),
        ({"e2e4": 0, "d2d4": -70}, ""),
        (dict.fromkeys(["a2a4", "b2b4", "c2c4", "d2d4", "e2e4"], 0), ""),
    ],
    ids=["a clear gap", "a move near the line", "too many good moves"],
)
def test_a_position_is_fair_only_with_a_gap_after_a_few_good_moves(scores, good):
    assert good_moves(judge_of(scores), chess.Board()) == moves(good)


@pytest.mark.parametrize(
    ("goal", "fen", "move", "solved"),
    [
        ("win", "7k/5K2/8/8/8/8/8/6Q1 w - - 0 1", "Qg6", False),
        ("draw", "7k/5K2/8/8/8/8/8/6Q1 w - - 0 1", "Qg6", True),
        ("draw", "r7/8/8/8/8/1k6/7P/2K5 w - - 0 1", "Kb1", None),
        ("draw", "7r/8/8/8/8/1k6/P7/1K6 w - - 0 1", "Ka1", False),
    ],
)
def test_a_game_that_is_played_out_ends_by_its_goal(goal, fen, move, solved):
    board = chess.Board(fen)
    board.push_san(move)
    reply = Decision(moves("h8h1" if move == "Ka1" else "a8a7")[0])
    card = Card(kind="playout", fen=fen, theme=goal)
    assert next_turn(card, board, lambda _: reply, None).solved is solved


@pytest.mark.parametrize(("score", "solved"), [(50, True), (300, None)])
def test_an_ending_is_held_only_while_it_is_still_level(score, solved):
    board = chess.Board(PLAYOUT.fen)
    board.push_san("Ra2")
    board.move_stack *= 2 * MOVES_TO_HOLD - 1
    reply = moves("h8h7")[0]
    decision = Decision(reply, variations=(Variation((reply,), score),))
    card = Card(kind="playout", fen=PLAYOUT.fen, theme="draw")
    assert next_turn(card, board, lambda _: decision, lambda *_: decision).solved is solved


def lichess_rows(count):
    """Mates in one from different positions, rated 500, 510 and so on. Every other one is also a fork."""
    yield "PuzzleId,FEN,Moves,Rating,RatingDeviation,Popularity,NbPlays,Themes,GameUrl,OpeningTags\n"
    for number in range(count):
        board = chess.Board("6k1/8/6K1/8/8/8/8/RR6 b - - 0 1")
        for bit, square in enumerate(chess.SquareSet(0xFCFC00)):
            if number >> bit & 1:
                board.set_piece_at(square, chess.Piece.from_symbol("P"))
        themes = "fork mateIn1" if number % 2 else "mateIn1"
        yield f"{number:05},{board.fen()},g8h8 a1a8,{500 + 10 * number},80,90,100,{themes},,\n"


def test_a_top_up_takes_untried_puzzles_of_the_theme_near_the_rating(tmp_path, caplog):
    path = tmp_path / "lichess.csv"
    path.write_text("".join([*lichess_rows(200), "a row/that is never reached,fork\n"]))
    cards = lichess_cards(path, ["mates"], 1000, [])
    assert len(cards) == TOP_UP and all(850 <= card.rating <= 1150 for card in cards)
    assert {(card.accepted, card.themes[0]) for card in cards} == {(moves("a1a8 b1b8"), "mates")}
    assert not caplog.records

    forks = lichess_cards(path, ["forks"], 1000, [card.id for card in cards])
    assert len(forks) == TOP_UP and all(
        "fork" in card.themes and 700 <= card.rating <= 1300 for card in forks
    )
    assert {card.id for card in forks}.isdisjoint(card.id for card in cards)
    with pytest.raises(InputError, match="no usable puzzle of the theme pins"):
        lichess_cards(path, ["pins"], 1000, [])
