"""Practising cards in a real browser."""

import time
from dataclasses import replace

import pytest
from board_driver import look
from made_up_cards import ANN, BETTER, FORK, LINE, PLAYOUT, SAFE, THREAT
from playwright.sync_api import expect
from servers import until

from annchess.coach.puzzles import decks, themes
from annchess.coach.puzzles.playouts import opponent_of
from annchess.coach.puzzles.questions import questions_of
from annchess.interface.web.routes import puzzles


@pytest.fixture
def drill(open_tab):
    def open_deck(*cards):
        deck = decks.add(ANN, cards)
        tab = open_tab("games")
        tab.page.evaluate("(id) => localStorage.setItem('annchess.2.deck', JSON.stringify(id))", deck)
        tab.page.evaluate("history.replaceState(null, '', '#puzzles')")
        tab.reload()
        tab.words = tab.page.locator(".question")
        return tab

    return open_deck


def results():
    """Each card's attempts and failures."""
    entries = decks.find(ANN).entries
    return {each.card.kind: (each.schedule.attempts, each.schedule.failures) for each in entries}


def test_each_kind_of_card_is_solved_and_a_failed_one_returns(drill):
    tab = drill(THREAT, SAFE, BETTER, LINE)
    expect(tab.words).to_contain_text("What is White's strongest threat?")
    expect(tab.page.locator(".arrow")).to_have_attribute("data-move", "d1h5")  # and nothing gives it away
    expect(tab.page.locator('.seat[data-colour="white"] .name')).to_have_text("<i>Guest</i>")
    tab.drag("h5", "f7")
    expect(tab.words).to_contain_text("White threatens Qxf7#.")
    look(tab, "threat")
    tab.press("Flip board")
    expect(tab.status).to_have_text("Black to move")
    tab.drag("d8", "e7")
    expect(tab.status).to_have_text("Solved")
    expect(tab.words).to_contain_text("g6, Qe7 and Qf6 are good")

    tab.keys("n")
    question = questions_of(SAFE)[0]
    expect(tab.status).to_have_text(question.prompt)
    look(tab, "safe")
    tab.press("Safe" if question.is_safe else "Not safe")
    tab.play("Nxh4")
    expect(tab.status).to_have_text("Solved")

    tab.press("Next")
    expect(tab.words).to_contain_text("You played a3.")
    tab.drag("h2", "h3")
    expect(tab.status).to_have_text("Not h3. Try again")
    tab.press("Solution")
    expect(tab.status).to_have_text("It will come back")

    tab.press("Next")
    expect(tab.words).to_contain_text("King's Knight Opening")
    tab.play("d4")
    expect(tab.words).to_contain_text("d4 is good too. The line has e4.")
    expect(tab.status).to_have_text("White to move")
    tab.play("Bc4")

    tab.press("Next")
    expect(tab.words).to_contain_text("You missed this one before")
    tab.play("Nxg5")
    tab.press("Next")
    expect(tab.words).to_contain_text("You solved 4 of 5 cards at the first try.")
    assert results() == {"threat": (1, 0), "safe": (1, 0), "better": (2, 1), "opening": (1, 0)}
    tab.press("Practise ahead")
    expect(tab.words).to_contain_text("What is White's strongest threat?")


def test_an_answer_outlasts_the_server_and_the_tab(drill, board, open_tab):
    tab = drill(FORK)
    tab.drag("d5", "e7")
    expect(tab.words).to_contain_text("Go on.")
    tab.click("e7")
    expect(tab.page.locator(".square.target")).not_to_have_count(0)
    board.stop()
    tab.click("c8")
    expect(tab.status).to_have_text("Solved")
    expect(tab.page.locator("#outage")).to_be_visible()
    given = time.time()
    tab.page.close()
    board.start()
    assert results() == {"puzzle": (0, 0)}
    open_tab("coach")
    until(lambda: results() == {"puzzle": (1, 0)}, "the answer", 60)
    assert decks.find(ANN).entries[0].schedule.last_review <= given + 0.5


def test_a_theme_is_drilled_against_the_clock_and_a_win_is_played_out(drill, monkeypatch):
    monkeypatch.setattr(themes, "SECONDS_A_MOVE", 1)
    # A rook down, it would now and then resign before the mate.
    monkeypatch.setattr(puzzles, "opponent_of", lambda card: f"{opponent_of(card)},resign=false")
    tab = drill(BETTER, FORK, replace(PLAYOUT, strength=600))
    tab.page.get_by_label("Theme").select_option(label="Missing free material")
    expect(tab.page.locator(".sitting small")).to_have_text("1 waiting")
    tab.press("Skip")
    tab.press("Try the rest")
    expect(tab.words).to_contain_text("You played a3.")
    tab.page.get_by_label("Theme").select_option(label="The clock")
    expect(tab.words).to_contain_text("Time is up.")
    tab.page.get_by_label("Theme").select_option(label="Converting won positions")
    expect(tab.words).to_contain_text("Win this against an opponent rated Lichess 600.")
    tab.play("Kf7")
    tab.moves(3)
    tab.reload()
    tab.moves(3)
    tab.play("Rh1")
    expect(tab.words).to_contain_text("You won by checkmate.")
    tab.press("Next")
    expect(tab.status).to_have_text("All done for now")
    assert results() == {"better": (0, 0), "puzzle": (1, 1), "playout": (1, 0)}
