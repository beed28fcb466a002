import io
import itertools
import json
import sys
import time
from dataclasses import replace

import pytest
from made_up_cards import ANN, BETTER, FORK, LINE, PLAYOUT, SAFE, THREAT, moves

import annchess
from annchess.coach.puzzles import decks
from annchess.coach.puzzles.questions import questions_of
from annchess.interface.cli import run
from annchess.models.identity import PersonId


@pytest.fixture
def practise(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("ANNCHESS_HOME", str(tmp_path))

    def typed(cards, lines, *flags, status=0):
        if cards:
            decks.add(ANN, cards)
        monkeypatch.setattr(sys, "stdin", io.StringIO(lines.replace(", ", "\n")))
        assert run(["practise", *flags]) == status
        said = capsys.readouterr()
        return said.err if status else said.out

    return typed


def results():
    """Each card's attempts and failures."""
    entries = annchess.open_deck("lichess:ann").entries
    return {each.card.kind: (each.schedule.attempts, each.schedule.failures) for each in entries}


def test_any_right_answer_solves_each_kind_of_card(practise):
    safety = "yes" if questions_of(SAFE)[0].is_safe else "no"
    lines = f"Ne7, Nxc8, Ke9, Nxg5, Qxf7, Qe7, {safety}, Nxh4, d4, Bc4"
    said = practise([FORK, BETTER, THREAT, SAFE, LINE], lines)
    assert "You solved 5 of 5 cards" in said and "The next is due on" in said
    assert "White threatens Qxf7#. Find a good answer." in said
    assert "allows mate in 1: Qxf7#. g6, Qe7 and Qf6 are good." in said
    assert "Show how White punishes it." in said
    assert "d4 is good too. The line has e4." in said
    assert "Add --ahead" in practise([], "")
    assert "You solved 1 of 1 card" in practise([], "Bxg5", "--ahead", "--theme", "Free material")


def test_a_failure_is_saved_at_once_and_the_card_returns(practise):
    said = practise([BETTER, FORK, THREAT], "h3, show, skip, skip, Bxg5")
    assert "Not h3. Try again" in said and "The answer is Bxg5." in said and "1 of 2 cards" in said
    practise([], "a3, quit", "--theme", "fork")
    assert results() == {"better": (2, 1), "puzzle": (1, 1), "threat": (0, 0)}


def test_the_answer_to_is_it_safe_cannot_be_guessed():
    asked = [questions_of(SAFE, attempts)[0] for attempts in range(40)]
    assert {(each.prompt, each.is_safe) for each in asked} == {
        ("Is Nc6 safe?", True),
        ("Is Qh4 safe?", False),
    }
    assert 12 <= sum(each.is_safe for each in asked) <= 28


def test_the_clocks_drill_fails_a_slow_answer(practise, monkeypatch):
    monkeypatch.setattr(time, "monotonic", itertools.count(step=16).__next__)
    assert "Too slow" in practise([FORK], "Ne7, Nxc8", "--theme", "clock")
    assert "Too slow" not in practise([], "Ne7, Nxc8")
    assert results() == {"puzzle": (2, 1)}


def test_a_position_is_played_out_to_its_end(practise):
    said = practise([PLAYOUT], "Kf7, Rh1")
    assert "Win this against an opponent rated Lichess 1000." in said
    assert "You won by checkmate." in said or "Your opponent resigns." in said
    assert results() == {"playout": (1, 0)}


def test_the_judge_is_asked_about_a_card_from_a_review(practise):
    card = replace(BETTER, accepted=moves("c1g5"), lenient=True)
    said = practise([card], "h3, Nxg5")
    assert "Not h3." in said and "Yes, Nxg5." in said


def test_what_is_missing_or_ambiguous_is_named(practise):
    assert "annchess puzzles GAMES --drills" in practise([], "", status=2)
    assert "There is no theme 'frks'" in practise([FORK], "", "--theme", "frks", status=2)
    decks.add(PersonId("chesscom", "Ann"), [replace(BETTER, solution=moves("a1a8"))])
    assert "chesscom:Ann, lichess:Ann" in practise([], "", "ann", status=2)
    assert "holds a damaged card" in practise([], "", "chesscom:ann", status=1)
    listed = json.loads(practise([], "", "--json", "--theme", "tactics"))["decks"]
    assert [(deck["site"], deck["waiting"]) for deck in listed] == [("chesscom", 0), ("lichess", 1)]
