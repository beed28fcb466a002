import json
import os
import tarfile
from dataclasses import replace
from pathlib import Path

import chess
import pytest
from fake_clock import set_clock

from annchess.coach.puzzles import decks
from annchess.coach.puzzles.cards import Card
from annchess.models.identity import PersonId

ANN = PersonId("lichess", "Ann")
DAY = 86_400


def card(file, *themes):
    """A card that is called after the file of White's king."""
    board = chess.Board("4k3/8/8/8/8/8/8/8 w - - 0 1")
    board.set_piece_at(chess.parse_square(f"{file}1"), chess.Piece.from_symbol("K"))
    move = chess.Move.from_uci(f"{file}1{file}2")
    return Card(fen=board.fen(), solution=(move,), title=file, themes=themes)


def waiting(deck, theme=None):
    return "".join(each.title for each in decks.load(deck.id).due(theme))


def today():
    return decks.time.time()


@pytest.fixture
def wait(monkeypatch):
    """Stops the clock, and gives a function that puts it forward by so many days."""
    now = [1_800_000_000.0]
    set_clock(monkeypatch.setattr, lambda: now[0])
    return lambda days: now.insert(0, now[0] + days * DAY)


@pytest.fixture
def deck(tmp_path, monkeypatch):
    monkeypatch.setenv("ANNCHESS_HOME", str(tmp_path))
    return decks.load(decks.add(ANN, [card(file, "forks" if file in "ae" else "pins") for file in "abcde"]))


@pytest.fixture
def released(tmp_path, monkeypatch):
    """The path and the content of a deck that 0.2.0 wrote, with a new puzzle and a failed one."""
    with tarfile.open(Path(__file__).parents[1] / "formats/v2/files.tar.xz") as files:
        files.extractall(tmp_path, [each for each in files if "puzzles" in each.name])
    monkeypatch.setenv("ANNCHESS_HOME", str(tmp_path / "home"))
    (path,) = (tmp_path / "home/puzzles").glob("*.json")
    return path, json.loads(path.read_text())


def test_a_failed_card_returns_after_three_others_of_the_drill(deck):
    deck.answer(card("a"), False)
    assert waiting(deck) == "bcdae"
    deck.answer(card("a"), False, theme="forks")
    assert (waiting(deck, "forks"), waiting(deck, "pins")) == ("ea", "bcd")


def test_gaps_grow_with_each_success_and_shrink_after_a_failure(deck, wait):
    gaps = []
    for solved in (True, True, True, False, True):
        deck.answer(card("c"), solved)
        gaps.append(round((deck.summary()["next_due"] - today()) / DAY) if solved else 0)
        assert ("c" in waiting(deck)) != solved
        wait(gaps[-1])
        assert waiting(deck).startswith("c") == solved
    assert gaps == [2, 11, 46, 0, 3]


def test_an_answer_counts_once_and_from_when_it_was_given(deck, wait):
    other_tab = decks.load(deck.id)
    deck.answer(card("a"), True, attempts=0, seconds_ago=DAY)
    other_tab.answer(card("a"), False, attempts=0)
    other_tab.answer(card("b"), True, attempts=0)
    assert decks.load(deck.id).summary() == {
        "id": deck.id,
        "name": "Ann",
        "site": "lichess",
        "incomplete": [],
        "puzzles": 5,
        "waiting": 3,
        "new": 3,
        "later": 2,
        "next_due": today() + DAY,
        "themes": {"forks": {"cards": 2, "waiting": 1}, "pins": {"cards": 3, "waiting": 2}},
    }


def test_a_card_that_is_added_again_is_renewed_and_keeps_its_schedule(deck):
    deck.answer(card("b"), True)
    renewed = card("b", "pins", "endings")
    assert decks.add(PersonId("lichess", "ANN"), [renewed, card("f")], replacing="pins") == deck.id
    decks.add(ANN, [replace(card("b"), lenient=True)])
    assert (waiting(deck), decks.find(ANN).cards[0]) == ("aef", renewed)


def test_the_same_name_on_another_site_has_its_own_deck(deck):
    decks.add(PersonId("chesscom", "Ann"), [card("h")])
    assert [decks.cards_due(site, "ann") for site in ("lichess", "chesscom", "fide")] == [5, 1, 0]


def test_the_list_reads_each_file_once(deck, monkeypatch):
    read = []
    read_bytes = Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read.append(path) or read_bytes(path))
    assert decks.listing() == ([deck], [])
    assert read == [decks.path_of(deck.id)]


def test_a_released_deck_keeps_all_that_its_puzzles_say(released):
    path, stored = released
    decks.add(PersonId("fide", "Ann"), [])
    assert json.loads(path.read_text())["version"] == 2
    cards = decks.load(path.stem).due()
    for old, new in zip(stored["deck"]["cards"], cards, strict=True):
        fields = new.as_json() | {"id": new.id, "last_move": new.last_move.uci()}
        assert old["puzzle"].items() <= fields.items()
        assert (new.board().fen(), new.accepted) == (new.fen, new.solution)
    assert cards[0].themes == ("mate",)


@pytest.mark.parametrize(
    ("streak", "days_left", "last_gap"),
    [(0, 0, 0), (1, 1, 1), (2, 2, 3), (3, 5, 7), (3, None, None), (None, None, None)],
)
def test_a_released_puzzle_keeps_its_date_and_its_history(released, wait, streak, days_left, last_gap):
    path, stored = released
    due = None if days_left is None else days_left and today() + days_left * DAY
    stored["deck"]["cards"] = [stored["deck"]["cards"][0] | {"due": due, "streak": streak}]
    path.write_text(json.dumps(stored))
    os.utime(path, (today(), today()))
    deck = decks.load(path.stem)
    assert [entry.schedule.due for entry in deck.entries] == [due]
    wait(1000 if days_left is None else days_left)
    assert bool(deck.due()) == (due is not None)
    if due is not None:
        deck.answer(deck.due()[0], True)
        assert last_gap < (deck.summary()["next_due"] - today()) / DAY <= 3 * last_gap + 1


def test_a_released_deck_that_mixes_sites_is_split_with_its_progress(released):
    path, stored = released
    fresh, failed = stored["deck"]["cards"]
    fresh["puzzle"]["tags"]["Site"] = "https://lichess.org/abcdefgh"
    failed["puzzle"]["tags"]["Site"] = "Chess.com"
    path.write_text(json.dumps(stored))

    (chesscom, lichess), problems = decks.listing()
    assert (chesscom.site, lichess.site, problems) == ("chesscom", "lichess", [])
    assert lichess.id == path.stem  # A browser remembers its open deck by this.
    assert decks.add(PersonId("chesscom", "ann"), chesscom.cards) == chesscom.id
    for deck, old, failures in ((lichess, fresh, 0), (chesscom, failed, 1)):
        (entry,) = decks.load(deck.id).entries
        assert (entry.card.id, entry.schedule.failures) == (old["puzzle"]["id"], failures)


def deck_of(entry):
    return {"deck": {"name": "Ann", "site": "lichess", "entries": [entry]}}


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"version": 99}, "newer annchess"),
        ({"version": 1}, "damaged"),
        ({"deck": []}, "damaged"),
        (deck_of({"card": {}}), "damaged"),
        (deck_of({"card": {"fen": "", "solution": [5]}}), "damaged"),
        (deck_of({"card": {"fen": ""}, "schedule": {"due": float("inf")}}), "damaged"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_kept_while_others_open(deck, change, said):
    path = decks.path_of(deck.id)
    text = json.dumps(json.loads(path.read_text()) | change)
    path.write_text(text)
    decks.add(ANN, [card("h")])
    (other,), (problem,) = decks.listing()
    assert waiting(other) == "h"
    assert said in problem
    assert path.name in problem
    assert path.read_text() == text
