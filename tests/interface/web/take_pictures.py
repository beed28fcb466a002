"""Takes the README's pictures from a real server in a real browser. docs/maintaining.md gives the command."""

import os
import sys
import tempfile
from pathlib import Path

from board_driver import Tab, browsing, new_profile, serving
from playwright.sync_api import expect

from tools.planted_games import planted_games

WINDOW = (1360, 780)
OPENING = "e4 e5 Nf3 Nc6 Bc4 Nf6 Ng5 d5 exd5 Nxd5"


def advice(tab, folder):
    """The advice after an error, with the judge's word on it."""
    tab.go("Analyse")
    tab.play(*OPENING.split())
    tab.advice()
    expect(tab.page.locator(".judged")).to_contain_text("Nxd5", timeout=30_000)
    expect(tab.page.get_by_role("img", name="From FIDE")).to_contain_text("Nxf7", timeout=30_000)
    tab.page.screenshot(path=folder / "board.png")


def plan(tab, folder):
    """The first priority of a made-up player who overlooks threats."""
    tab.go("Coach")
    tab.drop({"ann.pgn": planted_games("threats", 40, seed=0).decode()})
    tab.press("Make the plan")
    first = tab.page.locator(".priorities > li").first
    expect(first.get_by_role("button", name="Drill")).to_be_enabled(timeout=900_000)
    expect(tab.page.locator("progress")).to_have_count(0, timeout=900_000)
    first.screenshot(path=folder / "plan.png")


def main(folder):
    with (
        tempfile.TemporaryDirectory() as home,
        serving(env=os.environ | {"ANNCHESS_HOME": home}) as server,
        browsing() as browser,
    ):
        tab = Tab(new_profile(browser, WINDOW), server.address)
        advice(tab, folder)
        plan(tab, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
