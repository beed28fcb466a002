"""Seeded random use of the page in two tabs, with reloads and outages of the server."""

import json
import os
import random
import re
from collections import Counter

import chess
from board_driver import SNAPSHOT, THOROUGH, board_of, replayed
from game_ledger import LOG_VERSIONS, Intent, Ledger, Version
from playwright.sync_api import expect
from servers import until

ACTIONS = 2000 if THOROUGH else 120
SEED = int(os.environ.get("ANNCHESS_SEED", "19"))
KEYS = [*"fabhunsvpzy?", "Space", "Enter", "Escape", "Delete", "Home", "End"]
KEYS += ["ArrowLeft"] * 5 + ["ArrowRight", "ArrowUp", "ArrowDown"]
FENS = [
    "7k/8/6K1/8/8/8/8/R7 w - - 0 1",
    "r3k2r/1P1p4/8/4P3/8/8/6p1/R3K2R b KQkq - 0 9",
    "8/8",
    chess.STARTING_FEN,
]
FILES = [
    '[White "Ann"]\n[Black "Bob"]\n\n1. f3 e5 (1... d5 2. g4 (2. e4)) 2. g4 { Oh. } Qh4# 0-1',
    "1. d4 *\n\n1. c4 c5 *",
    "no game",
]
DELETING = {"Delete from here", "Undo", "Redo", "Delete", "z", "y"}
"""Like the next two, these are labels of buttons and names of keys."""
EDITING = {"Take back", "Try again", "Make main line", "Promote variation", "u", "p"}
PLAYING = {"Resume", "Go on", "Play on", "Play", "Step", "Draw", "Accept", "Really?", "advice", "move", "s"}
PLAYING |= {"Enter", "Space", "Take back", "Try again", "Undo", "Redo", "u", "z", "y"}
# What was hit counts, and not what was aimed at: a message may have covered that, or the page have moved.
_LOG_CLICKS = """{
    window.clicks = [];
    addEventListener("click", ({ target }) => {
        const button = target.closest("button");
        const label = target.closest(".ranking") ? "advice" : (button?.ariaLabel ?? button?.textContent);
        clicks.push([label ?? "", target.closest("[data-id]")?.dataset.id ?? ""]);
    }, true);
}"""
_LOOK = f"""() => {{
    const versions = sessionStorage.versions ?? "";
    sessionStorage.removeItem("versions");
    return {{
        versions,
        clicks: clicks.splice(0),
        view: document.title.split(" ")[0].toLowerCase(),
        game: document.querySelector(".moves") && ({SNAPSHOT})(),
        corners: ["a1", "h8"].map((name) => {{
            const box = document.querySelector(`[data-square=${{name}}]`)?.getBoundingClientRect();
            return box && [box.x + box.width / 2, box.y + box.height / 2];
        }}),
        dialog: Boolean(document.querySelector("dialog[open]")),
        failure: document.querySelector("#toast.failure:not([hidden])")?.textContent,
    }};
}}"""
_AIM = """([selector, share]) => {
    const top = document.querySelector("dialog[open]") ?? document;
    const usable = [...top.querySelectorAll(selector)].filter(
        (one) => one.checkVisibility() && !one.disabled && one.textContent !== "Make partner");
    const target = usable[Math.floor(share * usable.length)];
    if (!target) return null;
    target.scrollIntoView({ block: "nearest" });
    const { x, y, width, height } = target.getBoundingClientRect();
    return [x + width / 2, y + height / 2];
}"""


def read_list(text):
    """Every line of a move list, as a tuple of moves, and the one that leads to the current move."""
    lines, current, line, outer = set(), (), (), []
    for token in re.findall(r"\(… |[()]|[^\s()]+", text):
        if token.startswith("("):
            outer.append(line)
            line = line[:-1] if token == "(" else line
        elif token == ")":
            line = outer.pop()
        else:
            lines.add(line := (*line, token.strip("<>")))
            current = line if token.startswith("<") else current
    return lines, current


class Monkey:
    """Uses one tab at random, and holds what the tab shows and keeps to the ledger's rules."""

    def __init__(self, tab, server, ledger, chance):
        self.tab = tab
        self.page = tab.page
        self.server = server
        self.ledger = ledger
        self.chance = chance
        self.open_games = {}
        """The last version that each view has held."""
        self.asked = set()
        """The buttons and keys that have been pressed since the last look."""
        self.playing = False
        """Whether the game in view has been played on, or set going, since it was opened."""
        self.seen_view = None
        self.deleted = set()
        self.to_delete = None
        self.page.add_init_script(LOG_VERSIONS + _LOG_CLICKS)
        self.page.evaluate("sessionStorage.clear()")
        tab.reload()
        self.look()

    def note_click(self, label, game_id):
        if label != "Delete":
            self.asked.add(label)
        elif game_id:
            self.to_delete = game_id
        else:  # the dialog that asks first
            self.deleted.add(self.to_delete)

    def check_versions(self, versions, view):
        """Check what the tab has held since the last look, and work out whether the user is still playing."""
        plays_now = bool(self.asked & PLAYING)
        has_left = view != self.seen_view or "reload" in self.asked
        for line in versions.splitlines():
            version = Version(json.loads(line))
            is_new = version.key not in self.ledger.held
            intent = Intent(
                self.playing or plays_now, bool(self.asked & EDITING), bool(self.asked & DELETING)
            )
            if (
                not self.ledger.note(self.open_games.get(version.kind), version, intent)
                and version.kind == view
            ):
                has_left = True
                plays_now |= is_new and view == "play"  # a new game starts by itself
            self.open_games[version.kind] = version
        self.playing = plays_now or (self.playing and not has_left)
        self.seen_view = view
        self.asked = set()

    def look(self):
        """Nothing has failed, no rule is broken, and the board and the move list show the kept game."""
        seen = self.page.evaluate(_LOOK)
        self.in_dialog = seen["dialog"]
        self.corners = seen["corners"]
        self.board = None
        failure = seen.get("failure")
        assert not failure or re.match("file.pgn: (No usable games|Cannot reach)", failure)
        assert not self.tab.faults
        for label, game_id in seen["clicks"]:
            self.note_click(label, game_id)
        if self.asked:
            print("   ", self.asked)
        self.check_versions(seen["versions"], seen["view"])
        if seen["game"] and (game := self.open_games.get(seen["view"])):
            drawn, listed = seen["game"]
            lines, current = read_list(listed)
            assert lines == game.lines, listed
            self.board = replayed(current, game.start)
            assert board_of(drawn) == self.board.board_fen(), listed

    def click(self, selector, **options):
        if point := self.page.evaluate(_AIM, [selector, self.chance.random()]):
            self.page.mouse.click(*point, **options)

    def centre(self, name):
        """Asking the page for each square would take most of the test's time."""
        steps = ord(name[0]) - ord("a"), int(name[1]) - 1
        return [
            first + (last - first) * step / 7 for first, last, step in zip(*self.corners, steps, strict=True)
        ]

    def drag(self, origin, target):
        for square, press in ((origin, self.page.mouse.down), (target, self.page.mouse.up)):
            self.page.mouse.move(*self.centre(square))
            press()

    def move(self):
        if not (self.board and (legal := list(self.board.legal_moves))):
            return self.view()
        self.asked.add("move")
        move = self.chance.choice(legal).uci()
        if self.chance.random() < 0.5:
            self.drag(move[:2], move[2:4])
        else:
            for square in (move[:2], move[2:4]):
                self.page.mouse.click(*self.centre(square))
        self.tab.keys(*move[4:])

    def slip(self):
        if all(self.corners):
            self.asked.add("move")
            self.drag(*self.chance.sample(chess.SQUARE_NAMES, 2))

    def key(self):
        key = self.chance.choice(KEYS)
        self.asked.add(key)
        self.tab.keys(key)

    def button(self):
        self.click(":is(main, dialog, #toast) :is(button:not(.moves *, .ranking *), input[type=radio])")

    def submit(self):
        self.click("[type=submit], .item, .choices button")

    def double_click(self):
        self.click("main button", click_count=2)

    def seek(self):
        self.click(".moves button, .ranking button")

    def menu(self):
        self.click(".moves button", button="right")

    def view(self):
        self.click("nav a")

    def select(self):
        self.page.evaluate(
            """(shares) => {
                const pick = (all, share) => all[Math.floor(share * all.length)];
                const top = document.querySelector("dialog[open]") ?? document;
                const all = [...top.querySelectorAll("select")];
                const select = pick(all.filter((one) => one.checkVisibility() && !one.disabled), shares[0]);
                const quick = (one) => !one.disabled && !/alphabeta|mcts|stockfish|gaviota/.test(one.value);
                const option = pick([...(select?.options ?? [])].filter(quick), shares[1]);
                if (!option) return;
                select.value = option.value;
                select.dispatchEvent(new Event("change", { bubbles: true }));
            }""",
            [self.chance.random(), self.chance.random()],
        )

    def fen(self):
        if self.page.evaluate(
            "document.querySelector('.entry .fen')?.focus(), document.activeElement.matches('.fen')"
        ):
            if self.chance.random() < 0.7:
                self.page.keyboard.insert_text(self.chance.choice(FENS))
            self.tab.keys("Enter", "Escape")

    def drop(self):
        self.tab.drop({"file.pgn": self.chance.choice(FILES)})

    def reopen(self):
        """Open the newest saved game, which the other tab may well have open too."""
        self.show("Games")
        if self.server.running:
            expect(self.page.locator(".page")).not_to_have_attribute("aria-busy", "true")
            self.click(".games li:first-child .reopen")

    def timed_game(self):
        """Chance alone would seldom fill in the form."""
        self.show("Play")
        self.click(".panel > header .primary")
        self.click(".new-game [aria-label=Clock] label + label input")
        self.submit()

    def resign(self):
        for _ in range(2):
            self.page.mouse.move(1, 1)
            self.click(".actions :nth-child(4)")

    def show(self, view):
        """Go there by the address, as a dialog may cover the links."""
        self.page.evaluate("(view) => void (location.hash = view)", view.lower())
        expect(self.page).to_have_title(f"{view} · annchess")
        self.look()

    def reload(self):
        self.bring_back()
        self.asked.add("reload")
        self.tab.reload()

    def stop(self):
        self.server.stop()

    def bring_back(self):
        if not self.server.running:
            self.server.start(
                *self.chance.choice([["advisor", "random:seed=1"], ["advisor:a=1", "random:seed=2"]])
            )

    def escape(self):
        self.tab.keys("Escape")

    def next_action(self, number):
        usual = {self.move: 36, self.key: 18, self.button: 16, self.view: 7, self.seek: 6, self.menu: 3}
        usual |= {
            self.slip: 3,
            self.select: 3,
            self.double_click: 3,
            self.fen: 2,
            self.drop: 2,
            self.resign: 1,
        }
        in_dialog = {self.submit: 5, self.button: 3, self.key: 1, self.select: 1, self.escape: 2}
        weights = in_dialog if self.in_dialog else usual
        (action,) = self.chance.choices(list(weights), list(weights.values()))
        # The tabs change places at every twelfth action, so both reopen the same game.
        planned = {1: self.timed_game, 11: self.reopen, 12: self.reopen, 30: self.reload}
        planned |= {40: self.stop, 50: self.bring_back}
        return planned.get(number % 60, action)


def test_random_use_changes_only_what_was_asked_and_loses_nothing(open_tab, board, monkeypatch):
    ledger = Ledger(monkeypatch)
    chance = random.Random(SEED)
    monkeys = [Monkey(open_tab(view), board, ledger, chance) for view in ("play", "analyse")]
    done = Counter()
    for number in range(ACTIONS):
        if number % 12 == 0 or chance.random() < 0.1:
            monkeys.reverse()
            monkeys[0].page.bring_to_front()
            monkeys[0].look()
        active, other = monkeys
        action = active.next_action(number)
        print(number, active.seen_view, action.__name__)
        action()
        done[action.__name__] += 1
        other.look()
        active.look()
    active.bring_back()

    def all_is_saved():
        for monkey in monkeys:
            monkey.look()
        unsent = "Object.keys(localStorage).some((key) => key.includes('.unsent.'))"
        return not any(monkey.page.evaluate(unsent) for monkey in monkeys)

    def checked_files():
        until(all_is_saved, "the tabs to send their changes")
        return ledger.check_files(active.deleted | other.deleted)

    for monkey in reversed(monkeys):
        monkey.page.bring_to_front()
        monkey.show("Games")
    files = checked_files()
    assert files.keys() == {path.stem for path in board.services.saved.folder.glob("*.json")}
    assert len(files) >= ACTIONS / 50

    for id, stored in files.items():
        active.show("Games")
        expect(active.page.locator(".page")).not_to_have_attribute("aria-busy", "true")
        while not (entry := active.page.locator(f'[data-id="{id}"] .reopen')).count():
            assert active.tab.button("Show more").is_visible(), f"{stored.lines} is not listed"
            active.tab.press("Show more")
            expect(active.page.locator(".page")).not_to_have_attribute("aria-busy", "true")
        active.tab.hit(entry)
        expect(active.tab.board).to_be_visible()
        active.look()
        assert active.open_games[stored.kind].facts.line == stored.facts.line
    active.show("Games")
    checked_files()

    held = ledger.held.values()
    print(f"{dict(done)}; {len(files)} games in {len(held)} versions")
    print(f"{sum(bool(game.facts.result) for game in files.values())} finished,", end=" ")
    print(f"{sum(game.facts.seconds_spent is not None for game in files.values())} timed,", end=" ")
    print(f"{ledger.partings} saves that parted from another tab's")
