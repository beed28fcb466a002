"""The Coach's home in a real browser: setting a person up, their weeks, and what must never be lost."""

import os
import re
import threading
from pathlib import Path

from board_driver import look
from chess_sites import dated
from fake_clock import set_date
from made_up_games import FALLS_FOR_IT, careless_as_black, game_of, pgn_of
from playwright.sync_api import expect

from annchess.coach.pupils import list_pupils


def finished(tab):
    """Wait for the end of the job that has just been started."""
    expect(tab.page.locator("progress")).to_be_visible()
    expect(tab.page.locator("progress")).to_have_count(0)
    assert not tab.page.locator(".problem:visible").all_text_contents()


def grades():
    """When each game's grades were written."""
    files = Path(os.environ["ANNCHESS_HOME"]).glob("grades/searches-*/*.json")
    return {file.name: file.stat().st_mtime_ns for file in files}


def test_from_an_account_to_a_drill_and_through_three_weeks(open_tab, board, sites, monkeypatch):
    games = careless_as_black(30)
    sites.accounts["ann"] = dated(games[:18], first="2024-02-20")
    set_date(monkeypatch, "2024-03-01")
    first = open_tab("coach")
    first.page.get_by_label("Account name").fill("no one")
    first.press("Make the plan")
    expect(first.page.locator(".problem:visible")).to_contain_text("is not the name of a Lichess account")
    first.page.get_by_label("Account name").fill("https://lichess.org/@/Ann")
    first.press("Make the plan")
    expect(first.page.locator("progress")).to_be_visible()
    first.page.close()

    tab = open_tab("coach")
    page = tab.page
    expect(page.get_by_label("Progress")).to_contain_text("Studying the games of Ann")
    finished(tab)
    priorities = page.locator(".priorities > li")
    expect(priorities).to_have_count(3)
    assert not page.locator(".person i:not(.diagram *)").count()  # the opponents' names hold markup
    assert "<h1>A plan for Ann</h1>" in tab.download("Download the report")

    example = priorities.first.locator(".example").first
    played = example.locator(".arrow.blunder").get_attribute("data-move")
    move = example.inner_text().split()[1]
    assert played[2:4] in move
    tab.hit(example)
    expect(page.locator(".verdict")).to_contain_text(move)
    expect(page.locator(".tally")).to_contain_text("moves are not marked")
    tab.go("Coach")
    tab.hit(page.get_by_text("By colour"))
    tab.hit(page.locator("details[open] tr", has_text="Black"))
    expect(tab.dialog.locator("li")).to_have_count(9)
    tab.hit(tab.dialog.locator("li button").first)
    expect(page).to_have_title("Review · annchess")

    tab.go("Coach")
    titles = priorities.locator("h3").all_text_contents()
    cards = int(page.locator(".cards-due b").inner_text().split()[0])
    tab.hit(priorities.first.get_by_role("button", name=re.compile(r"Drill \d+ card")))
    expect(page.get_by_label("Theme").locator(":checked")).to_contain_text(titles[0])
    tab.hit(page.get_by_role("button", name=re.compile("Solution|Give up")))
    expect(tab.button("Next")).to_be_enabled()

    def begin_week(day, played_from, new_games):
        """Restart the server on a later day, by which Ann has played more games, and ask for them."""
        board.stop()
        set_date(monkeypatch, day)
        sites.accounts["ann"] += dated(new_games, first=played_from)
        board.start()
        tab.go("Coach")
        tab.reload()
        expect(priorities).to_have_count(3)
        tab.press("Get new games")

    week = page.locator(".week")
    graded = grades()
    begin_week("2024-03-08", "2024-03-03", games[18:22])
    finished(tab)
    expect(week).to_contain_text("4 games since 2024-03-01")
    assert (len(graded), len(grades())) == (18, 22)
    assert graded.items() < grades().items()
    expect(week.locator(".movements b")).to_have_text(titles)
    assert {game[-10:] for game in week.locator(".example small").all_text_contents()} == {"2024.03.03"}
    assert int(page.locator(".cards-due b").inner_text().split()[0]) >= cards

    # The server restarts while the site has yet to answer, and the page takes the job up again by itself.
    asked = threading.Event()
    restarted = threading.Event()

    def hold(_path):
        asked.set()
        restarted.wait(60)

    sites.faults = hold
    begin_week("2024-03-15", "2024-03-10", games[22:26])
    assert asked.wait(120)
    board.restart()
    restarted.set()
    expect(week).to_contain_text("4 games since 2024-03-08")
    expect(tab.button("Get new games")).to_be_enabled()

    begin_week("2024-03-22", "2024-03-17", games[26:])
    finished(tab)
    expect(week).to_contain_text("4 games since 2024-03-15")
    expect(page.locator(".person-head")).to_contain_text("22 Mar 2024")
    expect(page.locator(".trend circle")).to_have_count(6)
    look(tab, "week")
    assert page.locator(".findings .example").count()


def test_no_drop_loses_a_file_and_any_tab_can_cancel_the_job(open_tab, sites):
    tab = open_tab("coach")
    page = tab.page
    files = page.locator(".files li:visible")
    problem = page.locator(".problem:visible")
    tab.press("Make the plan")
    expect(problem).to_have_text("Type the name of an account first.")
    tab.drop({"one.pgn": pgn_of([game_of("e4 e5")]).decode(), "photo.jpg": "JFIF"})
    expect(problem).to_contain_text("photo.jpg: No usable games")
    tab.drop({"two.pgn": pgn_of([game_of(FALLS_FOR_IT, Black="Bob")]).decode()})
    expect(files).to_have_text(["one.pgn", "two.pgn"])
    expect(page.get_by_role("combobox", name="Whose games").locator(":checked")).to_have_text("Ann (2 games)")

    cancelled = threading.Event()
    sites.faults = lambda _path: cancelled.wait(60) and None
    other = open_tab("coach")
    other.page.get_by_label("Account name").fill("bob")
    other.press("Make the plan")
    expect(other.page.locator("progress")).to_be_visible()
    other.page.close()
    tab.press("Make the plan")
    expect(problem).to_contain_text("Wait for it, or cancel it.")
    expect(page.get_by_label("Progress")).to_contain_text("Studying the games of bob")

    tab.drop({"notes.txt": "Buy milk."})
    expect(problem).to_contain_text("notes.txt: No usable games")
    look(tab, "files")
    tab.press("Cancel")
    expect(tab.button("Make the plan")).to_be_enabled()
    cancelled.set()
    expect(files).to_have_text(["one.pgn", "two.pgn"])
    assert not list_pupils()

    tab.press("Make the plan")
    expect(page.locator(".person")).to_contain_text("Too few games for a plan: 2 games")
    expect(tab.button("Add new games")).to_be_visible()
    look(tab, "few-games")
    expect(page.locator("progress")).to_have_count(0)
    tab.press("Forget Ann")
    tab.press("Forget")
    expect(tab.button("Make the plan")).to_be_visible()
    assert not files.count()
    assert not list_pupils()
