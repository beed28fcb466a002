"""Repertoires as they are exported, where games left them, and their drills."""

import random

import chess
import pytest
from made_up_games import game_of, pgn_of

import annchess
from annchess.coach.opening_tree import OpeningTree
from annchess.coach.person import load_person
from annchess.coach.puzzles import decks
from annchess.coach.repair import chapters
from annchess.coach.repair.chapters import read_files
from annchess.coach.repair.drills import repertoire_cards
from annchess.coach.repair.repertoire import repertoires_in

LICHESS_STUDY = b"""[Event "Openings: Introduction"]
[Site "https://lichess.org/study/abcdefgh/aaaaaaaa"]
[Result "*"]
[Variant "Standard"]

{ Only words. }
 *


[Event "Openings: Italian"]
[Site "https://lichess.org/study/abcdefgh/bbbbbbbb"]
[Result "*"]

1. e4 { [%cal Gg1f3] Best by test. } 1... e5 (1... c5 2. c3 (2. Nf3) 2... d5 3. exd5) (1... e6 2. d3)
2. Nf3 Nc6 (2... d6 3. d4) (2... f6? 3. Nxe5!) 3. Bc4 Nf6 (3... Nd4 4. Nxd4 (4. Nxe5? Qg5 5. Nxf7)) 4. d3 *


[Event "Openings: Later"]
[Result "*"]
[FEN "r1bqkb1r/pppp1ppp/2n2n2/4p3/2B1P3/3P1N2/PPP2PPP/RNBQK2R b KQkq - 0 4"]
[SetUp "1"]

4... Be7 5. O-O *
"""
CHESSABLE_COURSE = b"""[Event "The Solid Caro-Kann"]
[White "Introduction"]
[Black "Welcome"]
[Result "*"]

{Read this first.} 1. Z0 (1. e4 c6 {Solid @@StartBracket@@and sound@@EndBracket@@.<br/>} 2. -- d5) *

[Event "The Solid Caro-Kann"]
[White "1. Advance"]
[Black "4.Nf3"]
[Result "*"]

1. e4 c6 2. d4 d5 3. e5 Bf5 4. Nf3 e6 *

[Event "The Solid Caro-Kann"]
[White "2. Exchange"]
[Black "Main line"]
[Result "*"]

1. e4 c6 2. d4 d5 3. exd5 cxd5 *

[Event "The Solid Caro-Kann"]
[White "3. Sidelines"]
[Black "An overview"]
[Result "*"]

1. e4 c6 2. -- (2. Nc3 d5) (2. c4 d5) *
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ANNCHESS_HOME", str(tmp_path / "home"))


def trees_of(*games):
    person = load_person(pgn_of(games or [game_of("a3")]), "Ann", annchess.Selection(), None)
    return {colour: OpeningTree(person.take(person.sides != colour)) for colour in chess.COLORS}


def read(source, *games):
    return repertoires_in(read_files(source), trees_of(*games))


def sans_after(repertoire, moves):
    board = game_of(moves).end().board()
    return [board.san(each.move) for each in repertoire.moves(board)]


def checked(games, repertoire):
    return annchess.repair(pgn_of(games), "Ann", repertoire=repertoire, judge="stockfish:nodes=2000")


def test_a_lichess_study_gives_its_lines_but_not_its_warnings(caplog):
    [(colour, study)] = read(LICHESS_STUDY).items()
    assert colour == chess.WHITE and [chapter.title for chapter in study.chapters] == ["Italian", "Later"]
    assert sans_after(study, "e4") == ["e5", "c5", "e6"]
    assert sans_after(study, "e4 c5") == ["c3", "Nf3"]
    assert sans_after(study, "e4 e5 Nf3 f6") == ["Nxe5"]
    assert sans_after(study, "e4 e5 Nf3 Nc6 Bc4 Nd4") == ["Nxd4"]
    assert sans_after(study, "e4 e5 Nf3 Nc6 Bc4 Nd4 Nxe5") == []
    assert sans_after(study, "e4 e5 Bc4 Nf6 d3 Nc6 Nf3 Be7") == ["O-O"]
    assert study.moves(chess.Board())[0].comment == "Best by test."
    assert not caplog.text


def test_a_chessable_course_gives_the_lines_behind_its_null_moves(caplog):
    [(colour, course)] = read(CHESSABLE_COURSE).items()
    assert colour == chess.BLACK
    assert sans_after(course, "e4 c6") == ["d4", "Nc3", "c4"]
    assert sans_after(course, "e4 c6 d4 d5") == ["e5", "exd5"]
    [first] = course.moves(game_of("e4").end().board())
    assert (first.comment, first.chapter) == ("Solid (and sound).", "Introduction – Welcome")
    assert not caplog.text


def test_an_illegal_move_costs_only_the_rest_of_its_line(caplog):
    [study] = read(b'[Event "For White"]\n\n1. e4 e5 (1... c5 2. c3) 2. Nf3 Nc6 3. Bb6 a6 *').values()
    assert sans_after(study, "e4 c5") == ["c3"] and sans_after(study, "e4 e5") == ["Nf3"]
    assert "illegal move 3. Bb6" in caplog.text


@pytest.mark.parametrize("content", [b"", b"Dear diary", b'[Event "Words"]\n\n{ No moves. } *'])
def test_a_file_without_lines_is_refused(content):
    with pytest.raises(annchess.InputError, match="has no moves"):
        read_files(content)


def test_a_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(chapters, "MOST_BOOK_MOVES", 20)
    with pytest.raises(annchess.InputError, match="limit of 20 moves"):
        read_files(CHESSABLE_COURSE)


@pytest.mark.parametrize(
    ("tags", "file", "games", "colour"),
    [
        ('[Orientation "black"]', "a.pgn", [], chess.BLACK),
        ('[Event "The Open Games for Black: 2.Nf3"]', "a.pgn", [], chess.BLACK),
        ("", "my_black_repertoire.pgn", [], chess.BLACK),
        ("", "Black.pgn", [], chess.BLACK),
        ('[Event "Italian: Black plays 2...Nc6"]', "a.pgn", [], chess.WHITE),
        ('[Event "Italian: How to deal with Black\'s ideas"]', "a.pgn", [], chess.WHITE),
        ("", "a.pgn", [game_of("e4 e5 Nf3 Nc6", "Black"), game_of("d4")], chess.BLACK),
    ],
)
def test_a_single_line_gets_its_colour_from_tags_names_or_games(tmp_path, tags, file, games, colour):
    (tmp_path / file).write_text(f"{tags}\n\n1. e4 e5 2. Nf3 Nc6 3. Bc4 *")
    assert list(read(tmp_path / file, *games)) == [colour]


def test_one_file_may_hold_both_colours_and_a_named_colour_beats_a_guess():
    both = read(LICHESS_STUDY + b"\n" + CHESSABLE_COURSE)
    assert {colour: len(each.chapters) for colour, each in both.items()} == {chess.WHITE: 2, chess.BLACK: 4}
    only_black = {chess.BLACK: trees_of()[chess.BLACK]}
    for content, count in [(LICHESS_STUDY + b"\n" + CHESSABLE_COURSE, 4), (LICHESS_STUDY, 2)]:
        assert len(repertoires_in(read_files(content), only_black)[chess.BLACK].chapters) == count


def test_each_game_says_where_it_left_and_who_left():
    lines = {
        "e4 e5 Nf3 Nc6 Bb5 a6": ("player", "3. Bb5"),
        "e4 e5 Nf3 Nc6 Bb5 Nf6": ("player", "3. Bb5"),
        "e4 c6 d4": ("opponent", "1... c6"),
        "e4 c6 Nf3": ("opponent", "1... c6"),
        "e4 e5 Bc4 Nf6 d3 Nc6 Nf3 Bc5": ("opponent", "4... Bc5"),
        "e4 e6 d3 d5": ("repertoire", "2... d5"),
        "e4 c5 Nf3": (None, ""),
    }
    found = checked([*map(game_of, lines), game_of("d4 d5", "Black")], LICHESS_STUDY)
    assert [(each.by, each.played_san) for each in found.game_departures] == list(lines.values())
    assert found.repertoires[0].left_by == {"player": 2, "opponent": 3, "repertoire": 1}
    lapse, gap, *_ = found.departures
    assert lapse.text == "You played 3. Bb5 in 2 of 2 games. Your repertoire has 3. Bc4."
    assert (gap.opening, gap.count, gap.reached) == ("Caro-Kann Defense", 2, 7)
    assert gap.text.endswith(f"A sound one is {gap.answer.san}.")
    first = next(card for card in found.cards if "repertoire" in card.themes)
    assert chess.Board().variation_san(first.solution) == "1. e4 e5 2. Nf3 Nc6 3. Bc4"
    assert first.text.startswith(lapse.text)


def random_repertoire(dice):
    """Lines of a few moves in any order, so that they transpose and repeat positions."""
    moves = [
        *map(
            chess.Move.from_uci,
            ["g1f3", "f3g1", "d2d4", "c2c4", "e2e3", "g8f6", "f6g8", "e7e6", "d7d5", "c7c6"],
        )
    ]
    lines = []
    for _ in range(8):
        board = chess.Board()
        for _ in range(dice.randint(2, 10)):
            board.push(dice.choice([move for move in moves if board.is_legal(move)]))
        lines.append(game_of(board.move_stack, Orientation="black"))
    return lines


@pytest.mark.parametrize("seed", range(5))
def test_the_cards_ask_for_every_turn_of_the_repertoire_once(seed):
    lines = random_repertoire(random.Random(seed))
    known = {}
    for node in (node for line in lines for node in line.mainline() if node.turn() == chess.WHITE):
        known.setdefault(node.parent.board().epd(), set()).add(node.move)
    asked = []
    for card in repertoire_cards(read(pgn_of(lines))[chess.BLACK], trees_of()[chess.BLACK], []):
        board = card.board()
        alternatives = iter([card.accepted, *card.accepted_later])
        for move in card.solution:
            if board.turn == chess.BLACK:
                assert {move, *next(alternatives)} == known[board.epd()]
                asked.append(board.epd())
            board.push_uci(move.uci())
        assert board.turn == chess.WHITE
    assert sorted(asked) == sorted(known)


def test_a_new_repertoire_takes_only_the_cards_that_it_contradicts():
    def lines_after(pgn):
        deck = decks.load(checked([game_of("e4 e5", "Black")], b'[Orientation "black"]\n\n' + pgn).deck)
        return {card.board().variation_san(card.solution) for card in deck.cards}

    assert lines_after(b"1. e4 c6 2. d4 d5") == {"1... c6 2. d4 d5"}
    assert lines_after(b"1. d4 f5") == {"1... c6 2. d4 d5", "1... f5"}
    assert lines_after(b"1. e4 e6") == {"1... e6", "1... f5"}
