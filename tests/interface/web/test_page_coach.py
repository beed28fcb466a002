"""From an account name to a report, preparation and puzzles, in a real browser."""

import re
import threading

import pytest
from board_driver import THOROUGH, look
from chess_sites import dated
from made_up_games import FALLS_FOR_IT, MISSES_THE_MATE, MISSES_THE_QUEEN, careless_as_black, game_of, pgn_of
from playwright.sync_api import expect


@pytest.fixture
def coach(sites, open_tab):
    tab = open_tab("coach")

    def ask(job, button, name="Ann", site="Lichess"):
        tab.page.get_by_label("Site").select_option(label=site)
        tab.page.get_by_label("Account name").fill(name)
        tab.choose(job)
        if button:
            tab.press(button)

    tab.ask = ask
    return tab


def test_a_report_leads_to_the_games_that_show_it(coach, sites):
    page = coach.page
    sites.accounts["ann"] = dated(careless_as_black())
    coach.ask("Report", "Make report", "no one")
    expect(page.locator(".problem")).to_contain_text("is not the name of a Lichess account")
    coach.ask("Report", "Make report", "https://www.chess.com/member/Ann")
    expect(page.locator("progress")).to_be_visible()
    coach.reload()
    expect(page.locator(".findings").first).to_contain_text(re.compile("As Black: |Hanging material: "))
    assert sites.paths[0] == "/pub/player/ann/games/archives"
    expect(page.locator(".report")).to_contain_text("The moves and results suggest a rating of Lichess")
    expect(page.locator(".weakness").first).to_be_visible()
    assert not page.locator(".report i:not(.diagram *)").count()
    look(coach, "report")
    assert "<h1>Report on Ann</h1>" in coach.download("Download")

    example = page.locator(".findings .reopen").first
    move = example.inner_text().split()[1]
    coach.hit(example)
    expect(page.locator(".title")).to_contain_text("Judged by")
    expect(page.locator(".verdict")).to_contain_text(move)
    expect(page.locator(".tally")).to_contain_text("White’s moves are not marked")


def test_accounts_stand_in_for_files_and_the_board_explains(coach, sites):
    page = coach.page
    sites.accounts["ann"] = dated([game_of(FALLS_FOR_IT, "Black", "1-0")])
    coach.drop({"mine.pgn": pgn_of([game_of("e4 e5"), game_of("d4 d5", Black="Bob")]).decode()})
    expect(page.get_by_label("Whose games").locator(":checked")).to_have_text("Ann (2 games)")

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
    coach.ask("Puzzles", "Make puzzles", site="Chess.com")
    expect(coach.status).to_have_text("Black to move")
    coach.reload()
    expect(page.locator(".puzzle .warning")).to_contain_text("2024-02")
    look(coach, "puzzle-missing")
