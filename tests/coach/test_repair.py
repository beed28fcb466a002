"""Where a person's own lines go wrong."""

import io
import json

import chess
import chess.pgn
import pytest
from made_up_games import FALLS_FOR_IT, game_of, pgn_of

import annchess
from annchess.coach.puzzles import decks
from annchess.coach.puzzles.cards import Card
from annchess.coach.repair import entry
from annchess.coach.repair.drills import add_to_deck
from annchess.interface.cli import run
from annchess.models.identity import PersonId
from annchess.review.judge import judge_spec, started_judge
from annchess.review.judging import judge_move

QUICK = "stockfish:nodes=6000"
RATED = {
    "Site": "https://lichess.org/abcdefgh",
    "WhiteElo": "1200",
    "BlackElo": "1200",
    "TimeControl": "600+0",
}
SAME_BY_ANOTHER_ORDER = "e4 Nc6 Qh5 e5 Bc4 Nf6 Qxf7#"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ANNCHESS_HOME", str(tmp_path / "home"))


def as_black(*lines):
    """Ann's games, the newest first."""
    return pgn_of([game_of(line, "Black", "1-0", **RATED) for line in lines])


def repaired(games, **options):
    return annchess.repair(games, "Ann", judge=QUICK, progress=lambda *_: None, **options)


def test_a_habit_is_counted_mended_and_drilled(tmp_path, capsys):
    lines = [
        *[FALLS_FOR_IT] * 3,
        SAME_BY_ANOTHER_ORDER,
        "e4 e5 Bc4 Nc6 Qh5 g6",
        "e4 e5 Bc4 Nc6 Qh5 d6",
        "d4 d5",
    ]
    (tmp_path / "in.pgn").write_bytes(as_black(*lines))
    out = tmp_path / "out.pgn"
    command = ["prepare", str(tmp_path / "in.pgn"), "--player", "Ann", "--repair", "--judge", QUICK]
    assert run([*command, "--json", "--out", str(out)]) == 0
    found = json.loads(capsys.readouterr().out)
    [repair] = found["repairs"]
    assert repair["moves"] == ["e2e4", "e7e5", "f1c4", "b8c6", "d1h5"]
    assert (repair["played"], repair["better"], repair["opening"]) == ("g8f6", "g7g6", "Bishop's Opening")
    assert (repair["count"], repair["wrong"], repair["reached"], repair["score"]) == (4, 5, 6, 0)
    assert [game["game"] for game in repair["games"]] == [0, 1, 2, 3, 5]
    assert "allows mate in 1" in repair["text"] and "players at Lichess 1500" in repair["advice"]
    assert repair["replies"][0]["san"] == "4. Qf3"

    card = decks.load(found["deck"]).due("repairs")[0]
    assert card.board().fen() == repair["fen"] == card.fen
    assert [move.uci() for move in card.solution] == ["g7g6", "h5f3", repair["replies"][0]["answer"]["move"]]
    assert chess.Move.from_uci("g8f6") not in card.accepted
    with started_judge(judge_spec("stockfish:depth=10")) as judge:
        board = card.board()
        for move in card.solution:
            assert board.turn == chess.WHITE or judge_move(judge, board, move).error is None
            board.push(move)

    chapter = chess.pgn.read_game(io.StringIO(out.read_text()))
    better, wrong = list(chapter.mainline())[4].variations
    assert (better.san(), wrong.san(), wrong.nags) == ("g6", "Nf6", {chess.pgn.NAG_BLUNDER})

    decks.load(found["deck"]).answer(card, solved=True)
    assert run(command) == 0
    assert "You played 3... Nf6 in 4 of 6 games, and went wrong with d6 in 1 more." in capsys.readouterr().out
    deck = decks.load(found["deck"])
    assert len(deck.cards) == found["cards"] == len(deck.due()) + 1


def test_only_the_first_error_of_a_line_is_repaired():
    [repair] = repaired(as_black(*["e4 e5 Nf3 Ba3 Nxa3 Qh4 Nxh4"] * 2)).repairs
    assert repair.played_san == "2... Ba3"


def test_a_named_inaccuracy_does_not_hide_what_follows_and_a_repertoire_may_choose_it():
    games = pgn_of([game_of("g4 d5 Bg2 e5 Bxd5 Qxd5", **RATED)] * 2)
    found = repaired(games)
    assert {repair.played_san for repair in found.repairs} == {"1. g4"}  # it is worse than an inaccuracy
    games = pgn_of([game_of("e4 e5 f4 exf4 Ba6 Nxa6", **RATED)] * 2)
    judge = "stockfish:nodes=20000"
    blunder, gambit = annchess.repair(games, "Ann", judge=judge).repairs
    assert (blunder.played_san, gambit.played_san) == ("3. Ba6", "2. f4")
    assert "known line (King's Gambit)" in gambit.text
    [blunder] = annchess.repair(games, "Ann", judge=judge, repertoire=b"1. e4 e5 2. f4 exf4 3. Bc4").repairs
    assert blunder.advice.startswith("Play 3. Bc4, as your repertoire says.")


def test_a_single_slip_and_a_habit_that_was_given_up_are_no_repairs():
    mended = "e4 e5 Bc4 Nc6 Qh5 g6"
    assert not repaired(as_black(FALLS_FOR_IT, mended, mended)).repairs
    found = repaired(as_black(*[mended] * 4, *[FALLS_FOR_IT] * 5))
    assert (found.repairs, found.deck, found.pgn) == ((), None, "")
    assert repaired(as_black(*[FALLS_FOR_IT] * 5, *[mended] * 4)).repairs[0].count == 5


def test_a_card_stays_until_a_later_repair_chooses_another_move_for_it():
    def lines_after(*lines):
        games = [game_of(line).end().board().move_stack for line in lines]
        cards = [
            Card(kind="opening", fen=chess.STARTING_FEN, solution=tuple(moves), themes=("repairs",))
            for moves in games
        ]
        deck = decks.load(add_to_deck(PersonId("fide", "Ann"), cards, {}))
        return {chess.Board().variation_san(card.solution) for card in deck.cards}

    assert lines_after("e4 e5 Nf3", "e4 c5 c3") == {"1. e4 e5 2. Nf3", "1. e4 c5 2. c3"}
    assert lines_after("e4 e5 Bc4") == {"1. e4 e5 2. Bc4", "1. e4 c5 2. c3"}
    assert lines_after() == {"1. e4 e5 2. Bc4", "1. e4 c5 2. c3"}
    assert lines_after("d4") == {"1. d4"}


def test_a_second_run_asks_the_judge_only_who_it_is(monkeypatch):
    games = as_black(FALLS_FOR_IT, FALLS_FOR_IT)
    first = repaired(games)
    asked = []
    keeping = entry.keeping_verdicts

    def counting(judge, *others):
        return keeping(lambda board, limit: asked.append(board) or judge(board, limit), *others)

    monkeypatch.setattr(entry, "keeping_verdicts", counting)
    assert repaired(games) == first and first.repairs
    assert asked == [chess.Board()]


def test_a_wrong_call_is_named(tmp_path, capsys):
    games = tmp_path / "in.pgn"
    games.write_bytes(as_black("e4 e5"))
    for flags, status, message in [
        ([], 2, "Give --colour"),
        (["--repair", "--moves", "e4"], 2, "--moves is for lines against someone"),
        (["--repair", "--colour", "white"], 1, "Ann has no game with White"),
        (["--repertoire", str(tmp_path / "none.pgn")], 1, "none.pgn"),
    ]:
        assert run(["prepare", str(games), "--player", "Ann", *flags]) == status
        assert message in capsys.readouterr().err
