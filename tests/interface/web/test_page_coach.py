"""Accounts in place of files, and what the page says of them, in a real browser."""

import threading

import pytest
from board_driver import THOROUGH, look
from chess_sites import dated
from made_up_games import FALLS_FOR_IT, MISSES_THE_MATE, MISSES_THE_QUEEN, game_of
from playwright.sync_api import expect


@pytest.fixture
def coach(sites, open_tab):
    return open_tab("coach")


def test_accounts_stand_in_for_files_and_the_board_explains(coach, sites):
    page = coach.page
    sites.accounts["ann"] = dated([game_of(FALLS_FOR_IT, "Black", "1-0")])
    coach.go("Partners")
    page.get_by_label("Account name").fill("nobody")
    coach.press("Fetch")
    expect(page.locator(".problem")).to_contain_text("Lichess has no account nobody")
    page.get_by_label("Account name").fill("ann")
    coach.keys("Enter")
    expect(page.locator(".files li")).to_have_text(["lichess:ann"])

    coach.go("Review")
    page.get_by_label("Account name").fill("chesscom:ann")
    coach.press("Fetch")
    expect(page.locator(".title")).to_contain_text("Judged by")
    coach.keys("End", "ArrowLeft")
    expect(page.locator(".why")).to_contain_text("Nf6 ignores a threat, and allows mate in 1: Qxf7#.")
    expect(page.locator(".judged")).to_contain_text("Best: Qxf7# (mate in 1). Likeliest: ")
    expect(page.locator(".ranking [data-glyph]").first).to_be_visible()
    if THOROUGH:
        look(coach, "explained")
    coach.press("Analyse")
    expect(page.locator(".judged")).to_contain_text("Last move: blunder. Nf6 ignores a threat")


def test_the_page_says_when_it_waits_and_when_games_are_missing(coach, sites, monkeypatch):
    page = coach.page
    sites.accounts["ann"] = dated(
        [game_of(MISSES_THE_MATE, "Black", "1-0"), game_of(MISSES_THE_QUEEN, "White", "0-1")], hours=100
    )
    seen = threading.Event()
    monkeypatch.setattr("annchess.games.sources.accounts.time.sleep", lambda _: seen.wait(60))

    def fault(path):
        if len(sites.paths) == 1:
            return 429, "", {"Retry-After": 2}
        return (404,) if "2024/02" in path else None

    sites.faults = fault
    coach.go("Review")
    page.get_by_label("Account name").fill("chesscom:ann")
    coach.press("Fetch")
    expect(page.locator(".warning:visible")).to_contain_text("Chess.com is busy. Waiting")
    look(coach, "waiting")
    seen.set()
    expect(page.locator(".choices li")).to_have_count(1)
    expect(page.locator(".warning:visible")).to_contain_text("2024-02")
    look(coach, "missing")

    coach.go("Partners")
    page.get_by_label("Account name").fill("chesscom:ann")
    coach.press("Fetch")
    expect(page.locator(".warning:visible")).to_contain_text("2024-02")
    look(coach, "partner-missing")

    coach.go("Coach")
    coach.press("Opponents")
    page.get_by_label("Account name").fill("chesscom:ann")
    coach.choose("They have Black")
    page.get_by_label("After the moves").fill("e4 e5 Bc4 Nc6 Qh5 Nf6")
    coach.press("Find lines")
    expect(page).to_have_title("Prepare · annchess")
    coach.reload()
    expect(page.locator("main .warning")).to_contain_text("2024-02")

    coach.go("Coach")
    expect(page.locator(".kept li")).to_contain_text("They have black")
    look(coach, "opponents")
    coach.hit(page.get_by_role("button", name="Delete the preparation against Ann"))
    coach.press("Delete")
    expect(page.locator(".kept li")).to_have_count(0)
