import io
import json
import shutil
import subprocess
import sys
from unittest.mock import ANY

import chess
import chess.pgn
import pytest
from chess.engine import Cp, Mate, MateGiven
from small_model import opinionated_model

import annchess
from annchess.games.games import Site, Speed
from annchess.interface.cli import run
from annchess.players.base import Decision, Variation
from annchess.policies.context import Context
from annchess.review.annotation import annotate_game
from annchess.review.judging import Error, classify, winning_chance
from annchess.review.review import contexts_in, review_game

QUICK = "stockfish:depth=6"
GAME = """[Event "Club \\"night\\""]
[Site "https://lichess.org/x"]
[White "Åsa"]
[Black "Bob"]
[Result "1-0"]
[WhiteElo "1500"]
[BlackElo "1200"]
[Mood "calm"]

{ Before it all. } 1. e4 { [%clk 0:05:00] My move. } 1... e5 { [%eval 9.99] } 2. Bc4 $1
( 2. Nf3 { Usual. } Nc6 ( 2... d6 ) ) 2... Nc6 3. Qh5 Nf6 { Oops. } 4. Qxf7# 1-0
"""
SHORT = '[White "Second"]\n\n1. f3 e5 2. g4!? Qh4# 0-1\n'


@pytest.fixture
def annotate(tmp_path, capsys):
    def annotated(text, *flags):
        (tmp_path / "in.pgn").write_text(text, encoding="utf-8")
        assert (
            run(["annotate", str(tmp_path / "in.pgn"), "--out", str(tmp_path / "out.pgn"), "--json", *flags])
            == 0
        )
        return json.loads(capsys.readouterr().out), (tmp_path / "out.pgn").read_text(encoding="utf-8")

    return annotated


def mainline(text):
    game = chess.pgn.read_game(io.StringIO(text))
    assert not game.errors
    return game, list(game.mainline())


def test_winning_chances():
    assert winning_chance(Cp(100)) == pytest.approx(0.591, abs=5e-4)
    extremes = (Cp(0), Cp(-(10**6)), Mate(3), Mate(-3), Mate(0), MateGiven)
    assert [winning_chance(score) for score in extremes] == [0.5, 0, 1, 0, 0, 1]


@pytest.mark.parametrize(
    ("before", "after", "error"),
    [
        # From an even position, 5, 10 and 15 points are 54.5, 110.1 and 168.1 centipawns.
        (Cp(0), Cp(-54), None),
        (Cp(0), Cp(-55), Error.INACCURACY),
        (Cp(0), Cp(-110), Error.INACCURACY),
        (Cp(0), Cp(-111), Error.MISTAKE),
        (Cp(0), Cp(-168), Error.MISTAKE),
        (Cp(0), Cp(-169), Error.BLUNDER),
        (Cp(1500), Cp(1000), None),
        (Cp(0), Cp(300), None),
        (Cp(-700), Mate(-2), Error.BLUNDER),
        (Cp(-701), Mate(-2), Error.MISTAKE),
        (Cp(-1000), Mate(-2), Error.INACCURACY),
        (Mate(2), Cp(700), Error.BLUNDER),
        (Mate(2), Cp(701), Error.MISTAKE),
        (Mate(2), Cp(1000), Error.INACCURACY),
        (Mate(2), Mate(-1), Error.BLUNDER),
        (Mate(2), Mate(9), None),
        (Mate(1), MateGiven, None),
        (Mate(-9), Mate(-1), None),
    ],
)
def test_errors_are_classed_as_lichess_does(before, after, error):
    assert classify(before, after) == error


def test_the_owners_notes_stay_beside_the_verdicts(annotate, tmp_path):
    result, text = annotate(GAME, "--judge", QUICK)
    assert (result["games"], result["blunders"]) == (1, 1)
    (original, _), (game, nodes) = mainline(GAME), mainline(text)
    assert dict(game.headers) == {**original.headers, "Annotator": "annchess", "AnnchessScores": ANY}
    assert game.comments == ["Before it all.", ANY]
    assert (nodes[0].clock(), "My move." in " ".join(nodes[0].comments)) == (300, True)
    assert nodes[1].eval().white() == Cp(999)
    assert nodes[2].nags == {1}
    assert "( 2. Nf3 { Usual. } 2... Nc6 ( 2... d6 ) )" in " ".join(text.split())

    blunder = nodes[5]
    better = blunder.parent.variations[1]
    assert blunder.nags == {chess.pgn.NAG_BLUNDER}
    assert blunder.eval().white() == Mate(1)
    assert f"Blunder. {better.san()} was best" in blunder.comments[0]
    assert "% of players rated Lichess 1200 would have found it" in blunder.comments[0]
    assert "Oops." in blunder.comments
    assert not nodes[6].nags

    checked = subprocess.run(
        ["pgn-extract", "-r", tmp_path / "out.pgn"], capture_output=True, errors="replace"
    )
    assert "1 game matched out of 1" in checked.stderr
    assert "Line number" not in checked.stderr
    assert annotate(text, "--judge", QUICK)[1] == text


@pytest.mark.slow
def test_each_side_is_scored_in_the_json_the_file_and_the_text(annotate, tmp_path, capsys):
    others = '[White "Cy"]\n\n1. d4 *\n\n'
    one_move = '[White "Åsa"]\n\n1. e4 *\n'
    result, text = annotate(
        f"{others}{GAME}\n{one_move}", "--judge", QUICK, "--player", "asa", "--player", "bob"
    )
    whole, begun = result["per_game"]
    white, black = whole["white"], whole["black"]
    assert (whole["game"], black["name"], black["blunders"], begun["game"]) == (1, "Bob", 1, 2)
    assert black["accuracy"] < 50 < white["accuracy"] <= 100
    assert black["centipawn_loss"] > 300 > white["centipawn_loss"]
    assert (begun["black"]["accuracy"], begun["black"]["centipawn_loss"]) == (None, None)
    assert f"Black: accuracy {black['accuracy']}%, mean centipawn loss {black['centipawn_loss']}." in text
    assert text.count("Black: accuracy") == 1

    assert (
        run(["annotate", str(tmp_path / "in.pgn"), "--out", str(tmp_path / "all.pgn"), "--judge", QUICK]) == 0
    )
    assert f"Black Bob {black['accuracy']}% {black['centipawn_loss']} " in " ".join(
        capsys.readouterr().out.split()
    )


def test_only_one_persons_moves_are_marked_and_explained(annotate):
    fools = '[White "Åsa"]\n\n1. f3 e5 2. g4 Qh4# 0-1\n'
    result, text = annotate(f"{SHORT}\n{GAME}\n{fools}", "--judge", QUICK, "--player", "asa")
    file = io.StringIO(text)
    others, won, lost = (list(chess.pgn.read_game(file).mainline()) for _ in range(3))
    assert (result["games"], result["blunders"]) == (3, 1)
    assert [game["black"]["blunders"] for game in result["per_game"]] == [None, None]
    assert not any(node.comments for node in others + lost[1::2])
    assert (won[5].nags, won[5].comments, len(won[4].variations)) == (set(), ["Oops."], 1)
    assert "would have found it. g4 allows mate in 1: Qh4#." in lost[2].comments[0].replace("\n", " ")


def test_other_peoples_games_and_unreadable_ones_are_copied_as_they_are(annotate):
    others = (
        '[White "Cy"]\n[Zulu "1"]\n[Event "x"]\n\n1.e4!? {two  spaces} e5 +=\n2.Nf3 ; why not\n*\n\n'
        '[White "Broken"]\n\n1. e5 *\n\n'
        '[Variant "Atomic"]\n\n1. Nf3 f6 *\n\n'
    )
    result, text = annotate(others + SHORT, "--judge", QUICK, "--player", "Second")
    assert text.startswith(others) and "Blunder." in text
    assert (result["games"], result["skipped"]) == (2, 2)


def test_a_copy_gets_the_piece_letters_of_the_annotated_games(annotate):
    german = '[White "Cy"]\n\n1. Sf3 Sf6 2. Tg1 *\n\n[White "Second"]\n\n1. Sc3 Sc6 2. Tb1 *\n'
    _, text = annotate(german, "--judge", QUICK, "--player", "Second")
    assert "1. Nf3 Nf6 2. Rg1" in text and len(annchess.load_games(text.encode())) == 2


@pytest.mark.slow
def test_a_typed_rating_is_on_the_lichess_scale_wherever_the_game_was_played(annotate):
    over_the_board = GAME.replace("https://lichess.org/x", "Oslo")
    for flags, rating in (([], "Lichess 2000"), (["--scale", "fide"], "FIDE 2000")):
        _, nodes = mainline(annotate(over_the_board, "--judge", QUICK, "--elo", "2000", *flags)[1])
        assert f"players rated {rating} would" in nodes[5].comments[0]
    assert "rated FIDE 1200" in mainline(annotate(over_the_board, "--judge", QUICK)[1])[1][5].comments[0]


def test_a_scale_that_the_model_never_learned_is_refused(tmp_path):
    opinionated_model(about={"elo_range": {"fide": [1900, 2800]}}).save(tmp_path / "m.annchess")
    with pytest.raises(annchess.UsageError, match="learned no Lichess ratings"):
        annchess.annotate(SHORT.encode(), tmp_path / "out.pgn", model=tmp_path / "m.annchess", elo=2000)


@pytest.mark.slow
def test_threads_write_the_same_file_and_the_judge_is_named_without_its_path(annotate):
    games = f"{GAME}\n{SHORT}\n{GAME}"
    judge = f"uci:cmd={shutil.which('stockfish')},depth=6"
    result, text = annotate(games, "--judge", judge)
    assert annotate(games, "--judge", judge, "--workers", "1") == (result, text)
    assert "/" not in result["judge"]


@pytest.mark.slow
def test_the_share_who_find_it_is_the_models_at_that_rating(annotate, capsys):
    _, nodes = mainline(annotate(GAME, "--judge", QUICK, "--elo", "2000")[1])
    spec = "advisor:elo=2000,scale=lichess,speed=unknown"
    assert run(["advise", spec, "--moves", "e4 e5 Bc4 Nc6 Qh5", "--json"]) == 0
    shares = {row["san"]: row["probability"] for row in json.loads(capsys.readouterr().out)["moves"]}
    assert f"{shares[nodes[4].variations[1].san()]:.0%} of players rated Lichess 2000" in nodes[5].comments[0]


@pytest.mark.slow
def test_alphabeta_judges_where_stockfish_is_missing(annotate, monkeypatch):
    monkeypatch.setenv("ANNCHESS_STOCKFISH", "no-such-program")
    result, text = annotate(SHORT)
    assert result["judge"].startswith("alphabeta")
    blunder = mainline(text)[1][2]
    assert "Blunder." in blunder.comments[0]
    assert blunder.eval().white() == Mate(-1)
    assert blunder.nags == {chess.pgn.NAG_SPECULATIVE_MOVE}


def test_a_forced_move_and_a_stalemate_from_a_set_up_position(annotate):
    _, text = annotate(
        '[FEN "7k/8/6K1/8/8/8/8/7Q b - - 0 1"]\n\n1... Kg8 2. Qf1 Kh8 3. Qf7 *', "--judge", QUICK
    )
    nodes = mainline(text)[1]
    assert not nodes[0].nags
    assert (nodes[-1].nags, nodes[-1].eval().white()) == ({chess.pgn.NAG_BLUNDER}, Cp(0))


def test_workers_write_the_same_file_and_bad_games_are_counted(annotate, scheduler_address):
    games = f'{GAME}\n[White "Broken"]\n\n1. e5 *\n\n{SHORT}'
    here = annotate(games, "--judge", QUICK)
    assert (here[0]["games"], here[0]["skipped"]) == (2, 1)
    assert annotate(games, "--judge", QUICK, "--scheduler", scheduler_address) == here


@pytest.mark.parametrize(
    ("text", "flags", "status", "reason"),
    [
        (GAME, ["--out", "in.pgn"], 2, "also an input"),
        (GAME, ["--out", "old.pgn", "--replace", "--judge", "random"], 2, "gives no score"),
        (GAME, ["--out", "old.pgn", "--replace", "--judge", QUICK, "--model", "nobody"], 1, "no model"),
        (GAME, ["--out", "old.pgn", "--replace", "--player", "Carol"], 1, "No game has the player 'Carol'"),
        ("Not chess.", ["--out", "old.pgn", "--replace"], 1, "No usable games"),
        (GAME, ["--out", "old.pgn"], 2, "give --replace"),
    ],
)
def test_a_failure_loses_nothing(tmp_path, monkeypatch, capsys, text, flags, status, reason):
    monkeypatch.chdir(tmp_path)
    files = {tmp_path / "in.pgn": text, tmp_path / "old.pgn": "earlier work"}
    for path, content in files.items():
        path.write_text(content, encoding="utf-8")
    assert run(["annotate", "in.pgn", *flags]) == status
    assert reason in capsys.readouterr().err
    assert {path: path.read_text(encoding="utf-8") for path in tmp_path.iterdir()} == files


@pytest.mark.parametrize(
    ("about", "mover"),
    [
        (
            {"elo_range": {"fide": [1900, 2800], "lichess": [800, 2400]}},
            Context(1500, Site.LICHESS, Speed.BLITZ),
        ),
        ({"elo_range": {"fide": [1900, 2800]}}, Context(1900)),
        ({"elo_range": {"lichess": [800, 2400]}, "person": {"names": ["Tal"]}}, Context(2450)),
    ],
)
def test_a_game_without_ratings_is_compared_with_club_players(about, mover):
    model = opinionated_model(about=about, elo=2450)
    assert list(contexts_in(mainline(SHORT)[0], model, None).values()) == [mover, mover]


@pytest.mark.slow
def test_the_work_grows_as_the_game_does():
    model = opinionated_model()

    def judge(board, _limit):
        """Every move but its own is a blunder. It reads the history, as real players do."""
        assert all(board.move_stack)
        move = next(iter(board.generate_legal_moves(board.pawns)))
        return Decision(move, (Variation((move,), 300),))

    def lines_run(plies):
        game, lines = chess.pgn.Game(), 0
        game.add_line(map(chess.Move.from_uci, ["g1f3", "g8f6", "f3g1", "f6g8"] * (plies // 4)))

        def count(*_):
            nonlocal lines
            lines += 1
            return count

        usual = sys.gettrace()
        sys.settrace(count if plies > 4 else usual)
        try:
            assert annotate_game(game, review_game(game, judge, model)).count("Blunder") == plies
        finally:
            sys.settrace(usual)
        return lines

    _, short, middle, long = map(lines_run, (4, 120, 200, 280))
    assert long - middle == pytest.approx(middle - short, rel=0.005)
