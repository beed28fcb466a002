import io
import json
import random
from collections import defaultdict

import chess
import chess.pgn
import numpy as np
import pytest
from made_up_games import FALLS_FOR_IT, game_of, pgn_of

import annchess
from annchess.coach.kept_games import keep_games
from annchess.coach.opening_tree import OpeningTree
from annchess.coach.person import load_person
from annchess.coach.prepare.stored import PREPARATIONS
from annchess.interface.cli import run
from annchess.pipeline.imitate.subject import find_subject

QUICK = "stockfish:depth=10"
POINTS = {"1-0": 0, "1/2-1/2": 0.5, "0-1": 1}


def shuffled_game(dice):
    """Few moves in any order, so that games transpose, repeat positions and are alike."""
    board, moves = chess.Board(), ["g1f3", "f3g1", "d2d4", "c2c4", "g8f6", "f6g8", "e7e6", "d7d5"]
    for _ in range(dice.randint(1, 7)):
        board.push(dice.choice([one for one in map(chess.Move.from_uci, moves) if board.is_legal(one)]))
    return game_of(board.move_stack, "Black", dice.choice([*POINTS, "*"]))


def test_the_tree_equals_a_count_by_python_chess():
    dice, counted = random.Random(0), defaultdict(dict)
    games = [shuffled_game(dice) for _ in range(150)]
    for number, game in enumerate(games):
        for node in [game, *game.mainline()]:
            counted[node.board().epd()].setdefault(number, node.next() and node.next().move)
    # The second source only repeats games of the first.
    person = load_person(
        [pgn_of(games), pgn_of(games[:9])], "Ann", annchess.Selection(), None, lambda *_: 0, True
    )
    tree = OpeningTree(person)
    for epd, visits in counted.items():
        board, expected = chess.Board(epd), {}
        for move in filter(None, set(visits.values())):
            results = [games[number].headers["Result"] for number in visits if visits[number] == move]
            points = [POINTS[result] for result in results if result != "*"]
            expected[move] = len(results), pytest.approx(sum(points) / len(points)) if points else None
        assert tree.games(board) == len(visits)
        assert {one.move: (one.count, one.score) for one in tree.branches(board)} == expected
    assert len(counted) > 50


@pytest.mark.slow
def test_a_trap_is_offered_as_a_gamble_beside_sound_lines(tmp_path, capsys):
    (tmp_path / "in.pgn").write_bytes(
        pgn_of([game_of(FALLS_FOR_IT, "Black", "1-0")] * 12 + [game_of("d4 d5")])
    )
    flags = ["--colour", "black", "--moves", "e4 e5 Bc4 Nc6", "--turns", "2", "--judge", QUICK, "--json"]
    assert (
        run(
            [
                "prepare",
                str(tmp_path / "in.pgn"),
                "--player",
                "Ann",
                "--out",
                str(tmp_path / "out.pgn"),
                *flags,
            ]
        )
        == 0
    )
    found = json.loads(capsys.readouterr().out)
    assert (found["games"], found["moves"]) == (12, [{"move": "d1h5", "san": "Qh5", "count": 12, "score": 0}])
    trap, *others = found["lines"]
    assert (trap["moves"], trap["gamble"], trap["slip"]) == (["d1h5", "g8f6", "h5f7"], True, 1)
    assert (trap["games"], trap["counts"]) == (12, [12, 12, 12])
    assert (trap["opening"], trap["basis"]) == ("Bishop's Opening", "It rests on 12 games, to its end.")
    assert all(line["games"] == 0 and line["basis"].startswith("None of their games") for line in others)
    assert trap["expected_score"] > 0.8 and 0.02 <= trap["cost"] < 0.15
    assert "3. Qh5 leaves you" in trap["text"] and "go wrong with 3... Nf6" in trap["text"]
    assert any(not line["gamble"] and len(line["moves"]) > line["known_plies"] for line in others)

    game = chess.pgn.read_game(io.StringIO((tmp_path / "out.pgn").read_text()))
    assert not game.errors and game.headers["Black"] == "Ann"
    for line in found["lines"]:
        node = list(game.mainline())[3]
        for move in line["moves"]:
            node = node.variation(chess.Move.from_uci(move))
        assert line["text"] in " ".join(" ".join(node.comments).split())


def test_their_own_habit_is_predicted_and_answered():
    games = pgn_of([game_of("b4 e5 Bb2", result="1-0")] * 9)
    found = annchess.prepare(games, "Ann", colour="white", turns=1, judge="stockfish:depth=2")
    assert next(iter(found.predicted)).uci() == "b2b4"
    assert {line.moves[0].uci() for line in found.lines if line.probability > 0} >= {"b2b4"}
    assert all(len(line.moves) % 2 == 0 for line in found.lines)


def test_a_finished_game_has_no_lines_and_a_wrong_call_is_named():
    games = pgn_of([game_of(FALLS_FOR_IT, "Black", "1-0")])
    found = annchess.prepare(games, "Ann", colour="black", moves=FALLS_FOR_IT, judge="alphabeta:depth=1")
    assert (found.games, found.moves, found.lines) == (1, (), ())
    with pytest.raises(annchess.InputError, match="Ann has White in none"):
        annchess.prepare(games, "Ann", colour="white", judge="alphabeta:depth=1")
    with pytest.raises(annchess.MoveError, match="e5"):
        annchess.prepare(games, "Ann", colour="black", moves="e5")


def test_a_line_that_opens_with_their_mistake_names_it():
    games = pgn_of([game_of(FALLS_FOR_IT, "Black", "1-0")] * 12)
    found = annchess.prepare(games, "Ann", colour="black", moves="e4 e5 Bc4 Nc6 Qh5", turns=1, judge=QUICK)
    mate = found.lines[0]
    assert (mate.san, mate.slip, mate.gamble) == ("3... Nf6 4. Qxf7#", 0, False)
    assert "go wrong with 3... Nf6" in mate.text and "no mistake" not in mate.text


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ANNCHESS_HOME", str(tmp_path / "home"))


def test_a_preparation_is_extended_when_its_file_is_gone(home, tmp_path, capsys):
    def prepared(*arguments):
        assert run(["prepare", *arguments, "--turns", "1", "--judge", "stockfish:depth=2", "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    games = [game_of("e4 c5 Nf3 d6", "Black")] * 3 + [
        game_of("e4 c5 Nf3 g6", "Black"),
        game_of(FALLS_FOR_IT, "Black"),
    ]
    games += [game_of("f3 e5 g4 Qh4#"), game_of("d4")]
    (tmp_path / "in.pgn").write_bytes(pgn_of(games))
    first = prepared(str(tmp_path / "in.pgn"), "--player", "Ann", "--colour", "black", "--moves", "e4 c5")
    (tmp_path / "in.pgn").unlink()
    [open_sicilian] = [line for line in first["lines"] if line["moves"][0] == "g1f3"]
    assert open_sicilian["basis"] == "It rests on 4 games, 3 of them as far as 2... d6."
    assert first["opening"] == "Sicilian Defense"

    for _ in range(2):
        more = prepared("--player", "ann", "--colour", "black", "--moves", FALLS_FOR_IT)
    assert (more["id"], more["games"]) == (first["id"], 1)
    stored = PREPARATIONS.load(first["id"])
    assert [len(search.before) for search in stored.searches] == [7, 2]
    game = stored.game()
    assert game.end().board().is_checkmate()
    for search in stored.searches:
        for line in search.lines:
            node = game
            for move in (*search.before, *line.moves):
                node = node.variation(move)

    assert len(find_subject(PREPARATIONS.games_path(first["id"]), stored.names, exact=True).games) == 5

    other_colour = prepared("--colour", "white", "--moves", "f3 e5 g4 Qh4#")
    assert other_colour["games"] == 1 and other_colour["id"] != first["id"]
    assert run(["prepare", "--player", "Bob", "--colour", "white"]) == 2
    assert "stored preparation: fide:Ann" in capsys.readouterr().err


def test_a_preparation_that_cannot_be_read_is_named_and_not_written_over(home, caplog):
    def prepare():
        games = pgn_of([game_of(FALLS_FOR_IT, "Black")])
        return annchess.prepare(games, "Ann", colour="black", moves=FALLS_FOR_IT, judge="stockfish:depth=1")

    path = PREPARATIONS.path(prepare().id)
    path.write_text('{"version": 2}')
    assert prepare().id is None and "saved by a newer annchess" in caplog.text
    assert path.read_text() == '{"version": 2}'
    assert PREPARATIONS.listing() == ({}, [f"{path} was saved by a newer annchess. Upgrade to open it."])


def test_kept_games_read_as_the_same_games(tmp_path):
    tags = {"Site": "https://lichess.org/abcdefgh", "UTCDate": "2024.03.09", "TimeControl": "180+2"}
    timed = game_of(
        "e4 d5 e5 f5 exf6 Nc6 fxg7 Bf5 gxh8=N Qd7 Nf3 O-O-O", "Black", "0-1", WhiteElo="1500", **tags
    )
    for number, node in enumerate(timed.mainline()):
        node.set_clock(179.5 - number)
    set_up = chess.pgn.read_game(
        io.StringIO('[White "Ann"]\n[FEN "4k3/8/8/8/8/8/8/4K2R b K - 0 9"]\n\nKd7 O-O')
    )
    odd_name = b'\n\n[White "Ann"]\n[Black "a \\"b\\" \\\\"]\n[Date "1999.??.??"]\n\n1. d4 1-0\n'

    def person_in(source):
        return load_person(source, "Ann", annchess.Selection(), None, repeats=True)

    person = person_in(pgn_of([timed, set_up, set_up]) + odd_name)
    keep_games(tmp_path / "kept.pgn.zst", person)
    kept = person_in(tmp_path / "kept.pgn.zst")
    assert len(kept) == 4 and 'a "b" \\' in kept.games.players
    np.testing.assert_equal(kept.games.arrays(), person.games.arrays())
