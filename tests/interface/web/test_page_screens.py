"""Every screen at every size: what fits, what stays still, and what axe-core finds.

ANNCHESS_SCREENSHOTS names a folder to get a picture of each.
"""

import os

import pytest
from board_driver import AXE, DESKTOP, FIREFOX, SERIOUS, SIDEWAYS, THOROUGH, UPRIGHT
from playwright.sync_api import expect
from shipped_model import copy_shipped_model

from annchess.models.library import person_path

GAME = """[Event "Club night"]
[White "Ann Archer"]
[Black "Bob Baker"]
[WhiteElo "1500"]
[BlackElo "1400"]
[Result "1-0"]

1. e4 e5 ( 1... c5 2. Nf3 { The open Sicilian. } ( 2. c3 d5 ) 2... d6 3. d4 ( 3. Bb5+ ) ( 3. c3 ) )
2. Bc4 { Aiming at f7. } Nc6 3. Qh5 Nf6 4. Qxf7# 1-0
"""
_OUT_OF_REACH = """(selector) => [...document.querySelectorAll(selector)].filter((element) => {
    const { left, top, right, bottom, width } = element.getBoundingClientRect();
    const seen = ([x, y]) => element.contains(document.elementFromPoint(x, y));
    return width && ![[left + 4, top + 4], [right - 4, bottom - 4]].every(seen);
}).map((element) => element.ariaLabel ?? element.textContent)"""
_MAIN_CONTROLS = "nav a, .board, .steps button, .actions button, .exits button, .panel > header .primary"
_MUST_BE_IN_SIGHT = dict.fromkeys(["play", "analyse", "setup", "watch"], _MAIN_CONTROLS) | {
    "review": f"{_MAIN_CONTROLS}, .verdict > *",
    "moment-tried": ".status, .moment > *, .actions button",
    "moments": ".status, .moment > *, .actions button",
    "hint": ".aside, .actions button",
    "blunder": ".feedback p, .feedback button",
    "new-game": ".opening-problem > *",
}
"""What a player must see whole without scrolling, by screen."""


def screens(tab, board):
    """Goes through them, and yields the name of each."""
    page = tab.page

    def dismiss():
        page.evaluate("document.querySelector('#toast .bare')?.click()")

    def settled():
        dismiss()
        tab.advice()
        expect(page.locator(".rating-chart")).to_be_attached()

    tab.go("Games")
    expect(page.locator(".empty")).to_contain_text("None yet")
    yield "no-games"
    tab.go("Play")
    tab.press("New game")
    page.get_by_label("Opening", exact=True).fill("najdorf")
    tab.press("Start game")
    expect(tab.dialog).to_contain_text("Which one?")
    yield "new-game"
    tab.keys("Escape")
    tab.new_game(board.id_of("random:seed=1"), clock="10+0")
    if FIREFOX:  # its driver scrolls whatever it presses to the middle
        page.locator(".side-by").evaluate("(side) => side.scrollTo(0, 0)")
    tab.drag("e2", "e4")
    tab.moves(2)
    settled()
    yield "play"
    tab.go("Analyse")
    tab.drop({"game.pgn": GAME})
    tab.moves(7)
    tab.keys("ArrowRight", "ArrowDown", "ArrowRight", "ArrowDown")
    settled()
    yield "analyse"
    tab.press("Promote or delete this move")
    yield "menu"
    tab.press("Delete from here")
    yield "undo"
    tab.press("Open")
    yield "open"
    tab.keys("Escape")
    tab.press("Set up")
    tab.drag("h1", "h3")
    dismiss()
    yield "setup"
    tab.go("Watch")
    tab.keys("s", "s", "s")
    tab.moves(3)
    settled()
    yield "watch"
    tab.go("Review")
    yield "review-form"
    tab.drop({"two.pgn": f"{GAME}\n1. d4 d5 *"})
    expect(page.locator(".choices li")).to_have_count(2)
    yield "review-choice"
    tab.hit(page.locator(".choices button").first)
    expect(page.locator(".title")).to_contain_text("Judged by")
    tab.keys("End", "ArrowLeft")
    settled()
    yield "review"
    tab.press("Key moments")
    tab.press("3… Nf6??")
    expect(tab.status).to_have_text("Black to move")
    tab.drag("a7", "a6")
    expect(tab.status).to_contain_text("Try again")
    yield "moment-tried"
    tab.press("Answer")
    expect(tab.status).to_have_text("The answer")
    yield "moments"
    tab.press("Whole review")
    tab.keys("?")
    yield "keys"
    tab.keys("Escape")
    tab.go("Games")
    expect(page.locator(".games li")).to_have_count(4)
    yield "games"
    tab.hit(page.get_by_label("Delete").first)
    yield "confirm"
    tab.keys("Escape")
    tab.go("Partners")
    tab.drop({"club.pgn": GAME})
    expect(page.locator(".total")).to_contain_text("It will learn")
    yield "partners"
    tab.press("Rename Old Friend")
    yield "rename"
    tab.keys("Escape")
    tab.go("Play")
    settled()
    yield "paused"
    tab.press("New game")
    page.get_by_label("explain my blunders").check()
    page.get_by_label("Starting position").fill("3rk3/8/8/8/8/8/3P4/Q3K3 w - - 0 1")
    tab.press("Start game")
    tab.press("Hint")
    expect(tab.button("Show move")).to_be_visible()
    dismiss()
    yield "hint"
    page.locator(".move-box").scroll_into_view_if_needed()
    tab.drag("a1", "d4")
    expect(page.locator(".feedback")).to_be_visible()
    yield "blunder"
    tab.press("Try again")
    board.restart("advisor")
    expect(page.locator(".panel .notice")).to_be_visible()
    dismiss()
    yield "absent"
    board.stop()
    expect(page.locator("#outage")).to_be_visible()
    yield "outage"


@pytest.mark.parametrize("size", [UPRIGHT, SIDEWAYS, DESKTOP], ids=lambda size: "x".join(map(str, size)))
def test_every_screen_fits_and_is_accessible(open_tab, board, size):
    assert AXE.exists(), "Run `make tools` to install axe-core."
    copy_shipped_model(person_path("Old Friend"))
    tab, found, places = open_tab("partners", size), [], set()
    page, pictures = tab.page, os.environ.get("ANNCHESS_SCREENSHOTS")
    page.evaluate(AXE.read_text(encoding="utf-8"))
    # The short form checks the light colours on a desktop and the dark ones on a phone.
    themes = ["light", "dark"] if THOROUGH else {DESKTOP: ["light"], UPRIGHT: ["dark"], SIDEWAYS: []}[size]
    for name in screens(tab, board):
        problems = ["scrolls sideways"] * page.evaluate("document.documentElement.scrollWidth > innerWidth")
        if name in _MUST_BE_IN_SIGHT:
            problems += page.evaluate(_OUT_OF_REACH, _MUST_BE_IN_SIGHT[name])
        if tab.board.count() and (name not in ("setup", "moment-tried", "moments") or size != DESKTOP):
            places.add(str(tab.board.bounding_box()))
        for theme in themes:
            page.evaluate("(theme) => (document.documentElement.dataset.theme = theme)", theme)
            problems += page.evaluate(SERIOUS)
            if pictures:
                page.screenshot(path=f"{pictures}/{size[0]}-{theme}-{name}.png", caret="initial")
        found += [f"{name}: {problem}" for problem in problems]
    assert not found, "\n".join(found)
    assert len(places) == 1


@pytest.mark.parametrize("size", [UPRIGHT, SIDEWAYS], ids=["upright", "sideways"])
def test_the_board_never_jumps_on_a_phone(open_tab, size):
    tab = open_tab("analyse", size)
    place = tab.board.bounding_box()
    steps = [
        lambda: tab.hit(tab.page.locator(".ranking tbody tr").nth(3)),
        lambda: tab.choose("Every network"),
        lambda: tab.hit(tab.page.locator(".ranking tbody tr").last),
        lambda: tab.page.locator(".chart").scroll_into_view_if_needed(),
        lambda: tab.enter_fen("7k/8/6K1/8/8/8/8/R7 w - - 0 1"),
        lambda: tab.play("Ra8#"),
        lambda: tab.page.get_by_label("Type a move").press_sequentially("zz\n"),
        lambda: tab.hit(tab.page.get_by_role("switch")),
    ]
    for step in steps:
        tab.advice()
        step()
        assert tab.board.bounding_box() == place
