"""A real `annchess serve`, real Chromium, and a user's hands on the page."""

import contextlib
import os
import re
import shutil
import subprocess
import sys

import chess
from playwright.sync_api import expect, sync_playwright
from servers import kill

PATIENCE_MS = 180_000
"""A first request may wait for the compiler."""
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextlib.contextmanager
def serving(*arguments, **options):
    """Gives the server's process, with its `address`."""
    command = [sys.executable, "-m", "annchess", "serve", "--port", "0", "--no-open", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            found = re.search(r"http://\S+", process.stdout.readline())
            assert found, "the server did not start"
            process.address = found[0]
            yield process
        finally:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(30)
            kill(process)


@contextlib.contextmanager
def chromium():
    names = [os.environ.get("ANNCHESS_CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    assert program, "Install Chromium, or name it in ANNCHESS_CHROMIUM."
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_QUIET)


class Tab:
    def __init__(self, context, address, view="play"):
        self.page = context.new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.faults = []
        """Script errors, server errors, and requests for anything but the server."""
        self.page.on("pageerror", lambda error: self.faults.append(error.stack))
        self.page.on("response", lambda answer: answer.status >= 403 and self.faults.append(answer.url))
        self.page.on(
            "console", lambda line: "Content Security" in line.text and self.faults.append(line.text)
        )
        self.page.goto(f"{address}#{view}")
        self.board = self.page.locator(".board")
        self.status = self.page.locator(".status")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def square(self, name):
        return self.page.locator(f'.square[data-square="{name}"]')

    def centre(self, square):
        box = self.square(square).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def click(self, *squares):
        for square in squares:
            self.page.mouse.click(*self.centre(square))

    def drag(self, origin, target, button="left"):
        mouse = self.page.mouse
        mouse.move(*self.centre(origin))
        mouse.down(button=button)
        mouse.move(*self.centre(target))
        mouse.up(button=button)

    def new_game(self, opponent="random", colour="White", fen="", clock="None"):
        self.button("New game").click()
        self.page.get_by_label("Opponent").select_option(opponent)
        self.page.get_by_role("radio", name=colour, exact=True).check()
        self.page.get_by_role("radio", name=clock, exact=True).check()
        self.page.get_by_label("Starting position").fill(fen)
        self.button("Start game").click()
        expect(self.page.locator("dialog")).to_have_count(0)

    def moves(self, count=None):
        """The move list, once it has `count` plies."""
        listed = self.page.locator(".move > span")
        if count is not None:
            expect(listed).to_have_count(count)
        return listed.all_text_contents()

    def position(self):
        """The pieces that are really drawn, read from where they are on the screen."""
        drawn = self.page.evaluate(
            """() => [...document.querySelectorAll(".pieces [data-on]")].map((piece) => {
                const { x, y, width } = piece.getBoundingClientRect();
                const under = document.elementsFromPoint(x + width / 2, y + width / 2);
                return [under.find((element) => element.dataset.square).dataset.square, piece.dataset.piece];
            })"""
        )
        board = chess.BaseBoard.empty()
        for square, (colour, kind) in drawn:
            board.set_piece_at(
                chess.parse_square(square), chess.Piece.from_symbol(kind if colour == "w" else kind.lower())
            )
        assert len(board.piece_map()) == len(drawn)
        return board.board_fen()

    def advice(self):
        """The table's rows, once they are for the position on the board."""
        rows = self.page.locator(".ranking tbody")
        expect(rows).to_have_attribute("data-fen", self.board.get_attribute("data-fen"))
        return rows.evaluate(
            "(body) => [...body.rows].map((row) => [...row.cells].map((cell) => cell.textContent))"
        )

    def download(self, button="PGN"):
        with self.page.expect_download() as download:
            self.button(button).click()
        return download.value.path().read_text(encoding="utf-8")
