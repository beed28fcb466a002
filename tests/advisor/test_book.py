import random
import struct
import sys

import chess
import chess.engine
import chess.pgn
import chess.polyglot
import pytest

from annchess.advisor import book as books
from annchess.advisor.book import book_of_line, read_book
from annchess.advisor.named_openings import named_openings, opening_named
from annchess.interface.uci.options import DEFAULTS, spec_of
from annchess.measure.matches.openings import read_openings
from annchess.players.base import Limit
from annchess.players.spec import Spec
from annchess.registry.identity import identity
from annchess.registry.needs import books_named, for_task, model_files
from annchess.registry.players import build_player
from annchess.support.errors import InputError, UsageError

LINES = "1. a3 h6 (1... h5 2. b3) 2. b3 Rh7 *\n\n1. a3 h6 *"
ODD_LINE = ("a3", "h6", "b3", "Rh7")


def after(*sans):
    board = chess.Board()
    for san in sans:
        board.push_san(san)
    return board


def polyglot(*entries):
    """Each entry is the moves to a position, a move there, and its weight."""
    rows = []
    for sans, uci, weight in entries:
        move = chess.Move.from_uci(uci)
        rows.append(
            (chess.polyglot.zobrist_hash(after(*sans)), move.from_square << 6 | move.to_square, weight, 0)
        )
    return b"".join(struct.pack(">QHHI", *row) for row in sorted(rows))


def weights(book, *sans):
    return {move.uci(): weight for move, weight in book.weights(after(*sans)).items()}


def test_a_pgn_book_has_its_variations_and_transpositions(tmp_path):
    (tmp_path / "lines.pgn").write_text(LINES)
    book = read_book(str(tmp_path / "lines.pgn"))
    assert weights(book, "a3") == {"h7h6": 2, "h7h5": 1}
    assert weights(book, "b3", "h6", "a3") == {"h8h7": 1}
    assert book.draw(after("e4"), random.Random(0)) is None


def test_a_polyglot_book_is_known_by_its_content_and_castles(tmp_path):
    italian = ("e4", "e5", "Nf3", "Nc6", "Bc4", "Bc5")
    (tmp_path / "book").write_bytes(polyglot(((), "a2a3", 3), ((), "h2h3", 0), (italian, "e1h1", 1)))
    book = read_book(str(tmp_path / "book"))
    assert weights(book) == {"a2a3": 3}
    assert weights(book, *italian) == {"e1g1": 1}


@pytest.mark.parametrize("keys", ["", ",level=club"])
def test_the_advisor_follows_its_book_and_then_plays_on(tmp_path, keys):
    (tmp_path / "lines.pgn").write_text(LINES)
    with build_player(f"advisor:book={tmp_path / 'lines.pgn'}{keys}") as player:
        player.new_game(1)
        assert {player.choose(after("a3")).move.uci() for _ in range(20)} == {"h7h6", "h7h5"}
        assert player.choose(after("e4", "e5", "Qh5", "Nf6", "Qxh7")).move.to_square == chess.H7
        only = chess.Move.from_uci("e2e4")
        assert player.choose(after(), Limit(root_moves=(only,))).move == only


def test_an_opening_is_named_loosely_and_over_uci():
    assert opening_named("grunfeld defence").pgn == "1. d4 Nf6 2. c4 g6 3. Nc3 d5"
    with pytest.raises(UsageError, match="such as: Sicilian Defense: Najdorf Variation"):
        opening_named("najdorf")
    with build_player(spec_of(DEFAULTS | {"Opening": "Amar Opening"}, Spec("advisor"))) as player:
        assert player.choose(after()).move.uci() == "g1h3"
    for opening in random.Random(0).sample(list(named_openings().values()), 50):
        assert len(book_of_line(opening.pgn).weights(after())) == 1


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("missing.pgn", None, "There is no file"),
        ("cut.bin", polyglot(((), "a2a3", 1))[:-3], "cut off"),
        ("empty.pgn", b"", "No usable games"),
        ("long.pgn", LINES.encode(), "may have 3 moves"),
    ],
)
def test_a_bad_book_is_refused_with_its_cause(tmp_path, monkeypatch, name, content, reason):
    monkeypatch.setattr(books, "MOST_BOOK_MOVES", 3)
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=reason):
        read_book(str(tmp_path / name))


@pytest.fixture
def two_books(tmp_path, monkeypatch):
    """The line 1. a3 h6 2. b3 Rh7, as `lines.pgn` and `lines.bin` in the current folder."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lines.pgn").write_text("1. a3 h6 2. b3 Rh7 *")
    entries = [(ODD_LINE[:ply], move.uci(), 1) for ply, move in enumerate(after(*ODD_LINE).move_stack)]
    (tmp_path / "lines.bin").write_bytes(polyglot(*entries))


@pytest.mark.slow
def test_the_engine_follows_either_kind_of_book_and_then_plays_on(two_books):
    with chess.engine.SimpleEngine.popen_uci(
        [sys.executable, "-m", "annchess", "uci"], timeout=600
    ) as engine:
        for name in ("lines.pgn", "lines.bin"):
            engine.configure({"BookFile": name, "Level": "club"})
            board = chess.Board()
            for _ in range(6):
                board.push(engine.play(board, chess.engine.Limit(nodes=1000), game=name).move)
            assert board.move_stack[:4] == after(*ODD_LINE).move_stack


def test_both_players_of_a_match_follow_their_books(two_books, tmp_path, annchess):
    (tmp_path / "start.epd").write_text(chess.Board().epd())
    players = ["advisor:strength=900,book=lines.pgn", "advisor:strength=2100,book=lines.bin"]
    annchess("match", *players, "--games", 2, "--workers", 1, "--openings", "start.epd", "--pgn", "m.pgn")
    with (tmp_path / "m.pgn").open() as file:
        for _ in range(2):
            moves = list(chess.pgn.read_game(file).mainline_moves())
            assert moves[:4] == after(*ODD_LINE).move_stack
            assert len(moves) > 4


def test_a_match_draws_openings_from_a_polyglot_book(tmp_path):
    (tmp_path / "book.bin").write_bytes(polyglot(((), "a2a3", 3), ((), "h2h3", 1), (("a3",), "h7h6", 1)))
    assert {opening.moves for opening in read_openings(tmp_path / "book.bin")} == {"a2a3 h7h6", "h2h3"}


def test_a_worker_gets_its_own_copy_of_the_book_and_a_changed_book_is_another_player(tmp_path):
    file = tmp_path / "lines.pgn"
    file.write_text(LINES)
    spec = Spec("advisor", {"book": str(file)})
    assert model_files(spec) == {str(file): file}
    assert for_task(spec, {str(file): tmp_path / "copy"}).options["book"] == str(tmp_path / "copy")
    before = identity(spec)
    file.write_text("1. e4 *")
    assert identity(spec) != before


@pytest.mark.parametrize("name", ["~no-such-user/book.bin", "b" * 300], ids=["unknown user", "too long"])
def test_a_name_that_no_file_can_have_is_refused_as_missing(name):
    assert books_named(Spec("advisor", {"book": name})) == {}
    with pytest.raises(InputError, match="There is no file"):
        books.read_book(name)
