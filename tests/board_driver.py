"""A real `annchess serve`, a real browser, and a user's hands on the page."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import chess
import httpx
from playwright.sync_api import expect, sync_playwright
from servers import kill, until

from annchess.interface.web.server import BoardServer

FIREFOX = os.environ.get("ANNCHESS_BROWSER") == "firefox"
THOROUGH = bool(os.environ.get("ANNCHESS_THOROUGH"))
"""Run the long forms of the tests that have one."""
PATIENCE_MS = 180_000
"""A first request may wait for the compiler."""
DESKTOP, UPRIGHT, SIDEWAYS = (1440, 900), (360, 640), (740, 360)
_CHROMIUMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
"""The first has the same engine but no windows, and so opens a tab in half the time."""
_QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_QUIET_FIREFOX = {
    "browser.download.alwaysOpenPanel": False,  # it would take the keys
    "browser.download.panel.shown": True,
    "app.normandy.enabled": False,
    "app.update.enabled": False,
    "browser.safebrowsing.update.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "toolkit.telemetry.enabled": False,
    "ui.prefersReducedMotion": 1,
}
AXE = Path(__file__).parents[1] / ".tools/node_modules/axe-core/axe.min.js"
SERIOUS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id} ${node.target} ${node.failureSummary}`))"""
_DRAWN = """() => {
    const centre = (element) => {
        const { x, y, width } = element.getBoundingClientRect();
        return [x + width / 2, y + width / 2];
    };
    const squares = [...document.querySelectorAll(".square")].map((one) => [one.dataset.square, centre(one)]);
    return [...document.querySelectorAll(".pieces [data-on]")].map((piece) => {
        const [x, y] = centre(piece);
        return [squares.find(([, at]) => Math.hypot(at[0] - x, at[1] - y) < 3)?.[0], piece.dataset.piece];
    });
}"""
_LISTED = r"""() => {
    const read = (element) => {
        if (element.matches("button")) {
            const san = element.querySelector("span").textContent.match(/^[^ !?]+/)[0];
            return element.hasAttribute("aria-current") ? `<${san}>` : san;
        }
        const inner = [...element.children].map(read).filter(Boolean).join(" ");
        if (!element.matches(".line")) return inner;
        return element.matches(".onward > *") ? `( … ${inner} )` : `( ${inner} )`;
    };
    return read(document.querySelector(".moves")).replaceAll("( ", "(").replaceAll(" )", ")");
}"""
SNAPSHOT = f"() => [({_DRAWN})(), ({_LISTED})()]"
"""The pieces that are drawn and the move list, at one moment."""


@contextlib.contextmanager
def serving(*arguments, **options):
    """Gives the server's process, with the `address` that it printed, and the `url` and `token` in that."""
    command = [sys.executable, "-m", "annchess", "serve", "--port", "0", "--no-open", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            found = re.search(r"http://\S+", process.stdout.readline())
            assert found, "the server did not start"
            process.address = found[0]
            process.url, process.token = process.address.split("#token=")
            yield process
        finally:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(30)
            kill(process)


def client_of(server):
    """An HTTP client for a server's API, with its token."""
    headers = {"Authorization": f"Bearer {server.token}"}
    return httpx.Client(base_url=f"{server.url}api/", headers=headers, timeout=300, trust_env=False)


class Server:
    """The server in a thread of this process, where it starts again in an instant, on the same port."""

    def __init__(self, *specs):
        self._port = 0
        self.specs = specs
        self.running = None

    def start(self, *specs):
        self.running = BoardServer(specs or self.specs, "127.0.0.1", self._port)
        self.address = self.running.address
        self.url = self.running.url
        self.token = self.running.access.token
        self.services = self.running.services
        self._port = httpx.URL(self.url).port
        self._thread = threading.Thread(target=self.running.run)
        self._thread.start()

    def stop(self):
        if self.running:
            until(lambda: self.running.started, "the server to start")
            self.running.should_exit = True
            self._thread.join()
            self.running = None

    def restart(self, *specs):
        self.stop()
        self.start(*specs)

    def id_of(self, name):
        return next(entry.id for entry in self.services.roster.entries() if entry.name == name)


def _program(variable, *names):
    found = next(filter(None, map(shutil.which, [os.environ.get(variable, ""), *names])), None)
    assert found, f"Install {names[0]}, or name it in {variable}."
    return found


@contextlib.contextmanager
def browsing():
    """Chromium, or Firefox if ANNCHESS_BROWSER says so. Its `downloads` are a folder."""
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as downloads:
        if FIREFOX:
            # This channel drives a stock Firefox, through WebDriver BiDi.
            kind, program = playwright.firefox, _program("ANNCHESS_FIREFOX", "firefox", "firefox-esr")
            options = {"channel": "moz-firefox", "firefox_user_prefs": _QUIET_FIREFOX}
        else:
            kind = playwright.chromium
            program = _program("ANNCHESS_CHROMIUM", *_CHROMIUMS)
            options = {"args": _QUIET_CHROMIUM}
        with kind.launch(executable_path=program, downloads_path=downloads, **options) as browser:
            browser.downloads = Path(downloads)
            yield browser


def new_profile(browser, size=(1120, 660)):
    """A context with storage of its own. One of a phone's size has a touch screen, where the driver can."""
    phone = {"has_touch": True, "is_mobile": True} if min(size) < 500 and not FIREFOX else {}
    return browser.new_context(
        viewport={"width": size[0], "height": size[1]}, reduced_motion="reduce", **phone
    )


def board_of(drawn):
    board = chess.BaseBoard.empty()
    for square, (colour, kind) in drawn:
        piece = chess.Piece.from_symbol(kind if colour == "w" else kind.lower())
        board.set_piece_at(chess.parse_square(square), piece)
    assert len(board.piece_map()) == len(drawn)
    return board.board_fen()


def replayed(sans, fen=chess.STARTING_FEN):
    board = chess.Board(fen)
    for san in sans:
        board.push_san(san)
    return board


_WATCH_REQUESTS = """{
    const real = fetch;
    window.answered = {};
    window.fetch = async (address, options) => {
        const answer = await real(address, options);
        if (typeof options?.body === "string") answered[address] = options.body;
        return answer;
    };
}"""


class Tab:
    def __init__(self, context, address, view="play"):
        self.page = context.new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.faults = []
        """Script errors, console errors and server errors."""
        self.page.on("pageerror", lambda error: self.faults.append(f"{error.message} {error.stack}"))
        if FIREFOX:  # Chromium's console says the same, and spares the driver an event for each request.
            self.page.on("response", lambda answer: self._check_answer(answer.status, answer.url))
        self.page.on("console", self._check_line)
        self.page.add_init_script(_WATCH_REQUESTS)
        self.page.goto(f"{address}#{view}")
        self.board = self.page.locator(".board")
        self.status = self.page.locator(".status")
        self.toast = self.page.locator("#toast")
        self.dialog = self.page.locator("dialog[open]")
        self.page.wait_for_selector("main > :not(noscript)", state="attached")

    def _check_answer(self, status, url):
        if status >= 403 and status != 503:
            self.faults.append(f"{status} {url}")

    def _check_line(self, line):
        # Chromium itself logs every refusal, and every request while the server is away.
        if refusal := re.match(r"Failed to load resource: .* status of (\d+)", line.text):
            self._check_answer(int(refusal[1]), line.location["url"])
        elif line.type == "error" and not line.text.startswith("Failed to load resource"):
            self.faults.append(line.text)

    def answered(self, route, action, fitting=""):
        """The JSON that an action sends to a route, once answered. Firefox shows the driver no bodies."""
        self.page.evaluate("answered = {}")
        action()

        def sent():
            body = self.page.evaluate("(route) => answered[`api/${route}`] ?? ''", route)
            return fitting in body and body

        return json.loads(until(sent, f"a request to {route}", PATIENCE_MS / 1000))

    def reload(self):
        self.page.reload()
        self.page.wait_for_selector("main > :not(noscript)", state="attached")

    def hit(self, locator, **options):
        """Click as a new action: a click where the pointer has stayed would be half of a double click."""
        self.page.mouse.move(1, 1)
        locator.click(**options)

    def press(self, name):
        self.hit(self.button(name))

    def choose(self, name):
        self.hit(self.page.get_by_role("radio", name=name, exact=True))

    def go(self, view):
        self.hit(self.page.get_by_role("link", name=view, exact=True))
        expect(self.page).to_have_title(f"{view} · annchess")

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def play(self, *sans):
        """Type moves, each once the one before is on the board."""
        box = self.page.get_by_label("Type a move")
        for san in sans:
            before = self.board.get_attribute("data-fen")
            box.fill(san)
            box.press("Enter")
            expect(self.board).not_to_have_attribute("data-fen", before)
        box.blur()

    def enter_fen(self, fen):
        self.page.get_by_label("FEN").fill(fen)
        self.keys("Enter")
        expect(self.board).to_have_attribute("data-fen", fen)
        self.keys("Escape")

    def drop(self, files):
        """`files` maps names to texts."""
        self.page.evaluate(
            """(files) => {
                const dataTransfer = new DataTransfer();
                for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
                document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
            }""",
            list(files.items()),
        )

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def square(self, name):
        return self.page.locator(f'.square[data-square="{name}"]')

    def centre(self, square):
        box = self.square(square).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def click(self, *squares):
        for square in squares:
            self.page.mouse.move(1, 1)
            self.page.mouse.click(*self.centre(square))

    def drag(self, origin, target, button="left"):
        mouse = self.page.mouse
        mouse.move(1, 1)
        mouse.move(*self.centre(origin))
        mouse.down(button=button)
        mouse.move(*self.centre(target))
        mouse.up(button=button)

    def new_game(self, opponent="random", colour="White", fen="", clock="None"):
        self.press("New game")
        self.page.get_by_label("Opponent").select_option(opponent)
        self.choose(colour)
        self.choose(clock)
        self.page.get_by_label("Starting position").fill(fen)
        self.press("Start game")
        expect(self.page.locator("dialog")).to_have_count(0)

    def moves(self, count=None):
        """The main line, once it has `count` plies."""
        listed = self.page.locator(".move > span")
        if count is not None:
            expect(listed).to_have_count(count)
        return listed.all_text_contents()

    def listed(self):
        """The whole move list, as in `e4 <e5> (c5 Nf3) (… Nf3)`: e5 is current, and … follows the end."""
        return self.page.evaluate(_LISTED)

    def expect_list(self, text):
        with contextlib.suppress(AssertionError):
            until(lambda: self.listed() == text, text, PATIENCE_MS / 1000)
        assert self.listed() == text

    def position(self):
        """The pieces that are really drawn, read from where they are on the screen."""
        return board_of(self.page.evaluate(_DRAWN))

    def advice(self):
        """The table's rows, once they are for the position on the board."""
        rows = self.page.locator(".ranking tbody")
        expect(rows).to_have_attribute("data-fen", self.board.get_attribute("data-fen"))
        return rows.evaluate(
            "(body) => [...body.rows].map((row) => [...row.cells].map((cell) => cell.textContent))"
        )

    def download(self, button="PGN"):
        """Firefox tells the driver of no download, so this watches the folder."""
        folder = self.page.context.browser.downloads
        for old in folder.iterdir():
            old.unlink()
        self.hit(self.button(button) if isinstance(button, str) else button)

        def arrived():
            self.page.evaluate("0")  # lets the driver handle the browser's events
            whole = [file for file in folder.iterdir() if file.suffix in ("", ".pgn", ".html")]
            return whole and whole[0].read_text(encoding="utf-8")

        return until(arrived, "the download", PATIENCE_MS / 1000)


def look(tab, name):
    """It fits and is accessible on a phone, and in the long form everywhere. See also test_page_screens."""
    page, usual, pictures = tab.page, tab.page.viewport_size, os.environ.get("ANNCHESS_SCREENSHOTS")
    page.evaluate(AXE.read_text(encoding="utf-8"))
    for width, height in [UPRIGHT, SIDEWAYS, DESKTOP] if THOROUGH else [UPRIGHT]:
        page.set_viewport_size({"width": width, "height": height})
        for theme in ["dark", "light"][: 1 + THOROUGH]:
            page.evaluate("(theme) => (document.documentElement.dataset.theme = theme)", theme)
            if pictures:
                page.screenshot(path=f"{pictures}/{width}-{theme}-{name}.png", full_page=True)
            assert not page.evaluate("document.documentElement.scrollWidth > innerWidth")
            assert not page.evaluate(SERIOUS)
    page.set_viewport_size(usual)
