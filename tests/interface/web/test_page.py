"""The board in real Chromium, used with the mouse, the keyboard and a finger."""

import contextlib
import io
import random
import re

import chess
import chess.pgn
import pytest
from board_driver import Tab, chromium
from playwright.sync_api import expect

from annchess.model.library import load_model, person_path

MARKUP = "<img src=x onerror=alert(1)><b>Eve</b>"
SCHOLARS_MATE = f"""[Event "<i>Club</i> night"]
[White "{MARKUP}"]
[Black "Bob"]
[WhiteElo "1500"]
[BlackElo "1400"]
[Site "https://lichess.org/x"]
[Result "1-0"]

1. e4 e5 2. Bc4 {{ <script>alert(2)</script> }} (2. Nf3 Nc6) Nc6 3. Qh5 Nf6 4. Qxf7# 1-0
"""


@pytest.fixture(scope="module")
def desktop():
    with chromium() as browser:
        yield browser.new_context(viewport={"width": 1120, "height": 660}, reduced_motion="reduce")


@pytest.fixture
def open_tab(desktop, server):
    tabs = []

    def open_one(view="play", **device):
        """A `device` gets a browser context of its own."""
        context = desktop.browser.new_context(reduced_motion="reduce", **device) if device else desktop
        tabs.append(Tab(context, server.address, view))
        return tabs[-1]

    yield open_one
    faults = [fault for tab in tabs for fault in tab.faults]
    for tab in tabs:
        with contextlib.closing(tab.page if tab.page.context is desktop else tab.page.context):
            faults += tab.page.evaluate("localStorage.clear(), [toast.textContent].filter(Boolean)")
    assert not faults


def replayed(sans, fen=chess.STARTING_FEN):
    board = chess.Board(fen)
    for san in sans:
        board.push_san(san)
    return board


def paste_fen(tab, fen):
    tab.page.get_by_label("FEN").fill(fen)
    tab.page.keyboard.press("Enter")


def drop(tab, name, text):
    files = tab.page.evaluate_handle(
        """([name, text]) => {
            const data = new DataTransfer();
            data.items.add(new File([text], name));
            return data;
        }""",
        [name, text],
    )
    tab.page.dispatch_event("main > *", "drop", {"dataTransfer": files})


def test_a_whole_game_ends_in_mate_and_downloads(open_tab, api):
    seeded = next(
        each["id"] for each in api.get("players").json()["players"] if each["name"] == "random:seed=1"
    )
    tab, board = open_tab(), chess.Board()
    tab.new_game(seeded)
    while not board.is_game_over():
        move = board.push_san(tab.advice()[0][0])
        tab.drag(move.uci()[:2], move.uci()[2:4])
        if move.promotion:
            tab.page.keyboard.press(move.uci()[4])
        if not board.is_game_over():
            board.push_san(tab.moves(board.ply() + 1)[-1])
    expect(tab.status).to_have_text("You won")
    expect(tab.page.locator(".result")).to_contain_text("White wins by checkmate")
    expect(tab.page.locator(".square.check")).to_have_attribute(
        "data-square", chess.square_name(board.king(False))
    )
    assert tab.position() == board.board_fen()
    game = chess.pgn.read_game(io.StringIO(tab.download()))
    assert list(game.mainline_moves()) == board.move_stack
    assert [game.headers[tag] for tag in ("White", "Black", "Result")] == ["You", "random:seed=1", "1-0"]


def test_castling_en_passant_and_under_promotion(open_tab):
    tab, fen = open_tab("analyse"), "r3k2r/1P1p4/8/4P3/8/8/8/R3K2R w KQkq - 0 1"
    paste_fen(tab, fen)
    expect(tab.board).to_have_attribute("data-fen", fen)
    tab.click("e1")
    marked = tab.page.locator(".square.target").evaluate_all("(all) => all.map((one) => one.dataset.square)")
    assert set(marked) == {"a1", "c1", "d1", "d2", "e2", "f2", "f1", "g1", "h1"}
    tab.click("g1")
    tab.drag("d7", "d5")
    tab.moves(2)
    tab.drag("e5", "d6")
    tab.moves(3)
    tab.drag("e8", "h8")  # through the rook's line, so it is refused
    tab.drag("h8", "h7")
    tab.moves(4)
    tab.click("b7", "a8")
    tab.button("white rook").click()
    assert tab.moves(5) == ["O-O", "d5", "exd6", "Rh7", "bxa8=R+"]
    assert tab.position() == "R3k3/7r/3P4/8/8/8/8/R4RK1"
    assert tab.page.locator(".square.last").count() == 2

    tab.page.keyboard.press("Home")
    tab.drag("e1", "a1")
    assert tab.moves(1) == ["O-O-O"]
    assert tab.position() == replayed(["O-O-O"], fen).board_fen()


def test_a_reload_keeps_the_game_then_take_back_hint_and_resign(open_tab):
    tab = open_tab()
    tab.new_game("level-beginner", "Black", clock="5+3")
    tab.moves(1)
    tab.drag("g8", "f6")
    played = tab.moves(3)
    tab.page.reload()
    assert tab.moves(3) == played
    assert tab.position() == replayed(played).board_fen()
    assert tab.centre("a8")[1] > tab.centre("a1")[1]
    expect(tab.page.locator('.seat[data-colour="black"] .clock.running')).to_have_text(re.compile("^4:"))

    tab.button("Take back").click()
    assert tab.moves(1) == played[:1]
    tab.button("Hint").click()
    hinted = tab.page.locator('[data-layer="hint"] .arrow').get_attribute("data-move")
    expect(tab.status).to_have_text(f"Try {replayed(played[:1]).san(chess.Move.from_uci(hinted))}")
    tab.button("Flip board").click()
    assert tab.centre("a8")[1] < tab.centre("a1")[1]
    tab.button("Resign").click()
    tab.button("Really?").click()
    expect(tab.page.locator(".result")).to_contain_text("White wins by resignation")
    assert '[TimeControl "300+3"]' in tab.download()


def test_a_move_made_early_waits_and_a_flag_falls(open_tab):
    tab = open_tab(color_scheme="dark")
    tab.page.clock.install()
    tab.new_game(clock="1+0")
    held = []
    tab.page.route("**/api/reply", lambda route: held.append(route), times=1)
    with tab.page.expect_request("**/api/reply"):
        tab.drag("g1", "f3")
    tab.drag("b1", "c3")
    expect(tab.page.locator(".square.premove")).to_have_count(2)
    held[0].continue_()
    assert tab.moves(4)[::2] == ["Nf3", "Nc3"]
    expect(tab.page.locator('.seat[data-colour="white"] .clock.running')).to_be_visible()
    tab.page.clock.fast_forward(61_000)
    expect(tab.page.locator(".result")).to_contain_text("Black wins on time")


def test_a_position_set_up_by_hand(open_tab):
    tab = open_tab("setup")
    tab.button("Clear").click()
    tab.button("Place a white king").click()
    tab.click("g6")
    tab.button("Place a white rook").hover()
    tab.page.mouse.down()
    tab.page.mouse.move(*tab.centre("b2"))
    tab.page.mouse.up()
    tab.button("Play from here").click()
    expect(tab.page.locator(".problem")).to_contain_text("Black has no king")
    tab.button("Place a black king").click()
    tab.click("h8")
    tab.button("Move pieces").first.click()
    tab.drag("b2", "a1")
    tab.button("Play from here").click()
    tab.button("Start game").click()
    expect(tab.board).to_have_attribute("data-fen", "7k/8/6K1/8/8/8/8/R7 w - - 0 1")
    tab.drag("a1", "a8")
    expect(tab.status).to_have_text("You won")
    assert '[FEN "7k/8/6K1/8/8/8/8/R7 w - - 0 1"]' in tab.download()


def test_a_bad_fen_is_explained_and_loses_nothing(open_tab):
    tab = open_tab()
    tab.drag("e2", "e4")
    played = tab.moves(2)
    tab.button("New game").click()
    for fen, reason in (("<b>nonsense</b>", "FEN"), ("8/8/8/8/8/8/8/K7 w - - 0 1", "Black has no king")):
        tab.page.get_by_label("Starting position").fill(fen)
        tab.button("Start game").click()
        expect(tab.page.locator("dialog .problem")).to_contain_text(reason)
        assert tab.page.locator(".problem b").count() == 0
    tab.page.keyboard.press("Escape")
    assert tab.moves() == played


def test_the_sliders_rerank_and_every_network_is_drawn(open_tab):
    tab, fen = open_tab("analyse"), "r1bqkbnr/pppp1ppp/2n5/4p3/2B1P3/5N2/PPPP1PPP/RNBQK2R b KQkq - 3 3"
    paste_fen(tab, fen)
    expect(tab.board).to_have_attribute("data-fen", fen)
    best = chess.Board(fen).parse_san(tab.advice()[0][0])
    expect(tab.page.locator('[data-layer="advice"] .arrow.green')).to_have_attribute("data-move", best.uci())
    tab.page.get_by_role("radio", name="Every network").check()
    legal = {move.uci() for move in chess.Board(fen).legal_moves}
    labels = tab.page.locator(".shapes .label")
    expect(labels).to_have_count(len(legal))
    assert set(labels.evaluate_all("(all) => all.map((one) => one.dataset.move)")) == legal

    def ranking_at(slider, value, shown):
        tab.page.get_by_role("slider", name=slider).fill(value)
        expect(tab.page.locator(".slider", has_text=slider).locator("output")).to_contain_text(shown)
        return tab.advice()

    orders = []
    for a in (0, 10):
        rows = ranking_at("Evaluation weight A", str(a), f"{a}.0")
        numbers = [[float(cell.replace("−", "-")) for cell in (row[1], row[3], row[4])] for row in rows]
        assert all(total == pytest.approx(output + a * worth, abs=0.12) for output, worth, total in numbers)
        assert [total for *_, total in numbers] == sorted((total for *_, total in numbers), reverse=True)
        orders.append([row[0] for row in rows])
    assert orders[0] != orders[1]
    ends = [tab.page.get_by_role("slider", name="Rating").get_attribute(end) for end in ("min", "max")]
    assert ranking_at("Rating", ends[0], ends[0]) != ranking_at("Rating", ends[1], ends[1])
    expect(tab.page.locator(".rating-chart polyline").nth(1)).to_be_attached()

    tab.page.get_by_role("switch").uncheck()
    expect(tab.page.locator('[data-layer="advice"] > *')).to_have_count(0)
    tab.drag("d2", "d4", button="right")
    expect(tab.page.locator('[data-layer="sketch"] .arrow')).to_have_attribute("data-move", "d2d4")


def test_the_keyboard_alone(open_tab):
    tab = open_tab("analyse")
    paste_fen(tab, "7k/4P3/8/8/8/8/4K3/8 w - - 0 1")
    expect(tab.square("e2")).to_have_attribute("aria-label", "e2, white king")
    tab.square("e2").focus()
    keys = tab.page.keyboard
    for key in [*["ArrowUp"] * 5, "Enter", "ArrowUp", "Enter"]:
        keys.press(key)
    expect(tab.button("white queen")).to_be_focused()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        keys.press(key)
    tab.moves(1)
    expect(tab.square("e8")).to_be_focused()
    keys.type("mKg8\n")
    expect(tab.page.locator(".problem").first).to_contain_text("Kg8")
    keys.type("h8h7\n")
    assert tab.moves(2) == ["e8=R+", "Kh7"]
    for key in ("Escape", "ArrowLeft"):
        keys.press(key)
    assert tab.position() == "4R2k/8/8/8/8/8/4K3/8"
    expect(tab.page.locator("#announcer")).to_have_text("White played e8=R+")


def test_a_phone_taps_drags_and_never_scrolls_sideways(open_tab):
    tab = open_tab("analyse", viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    for square in ("e2", "e4"):
        tab.page.touchscreen.tap(*tab.centre(square))
    tab.moves(1)
    finger = tab.page.context.new_cdp_session(tab.page)
    for kind, square in (("touchStart", "c7"), ("touchMove", "c6"), ("touchMove", "c5"), ("touchEnd", None)):
        points = [dict(zip("xy", tab.centre(square), strict=True))] if square else []
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert tab.moves(2) == ["e4", "c5"]
    for view in ("Play", "Watch", "Review", "Partners"):
        tab.page.get_by_role("link", name=view).tap()
        expect(tab.page).to_have_title(re.compile(view))
        assert tab.page.evaluate("document.documentElement.scrollWidth") == 360


def test_watching_steps_plays_and_pauses(open_tab):
    tab = open_tab("watch")
    tab.page.get_by_label("Black player").select_option("depth0")
    tab.button("Step").click()
    tab.moves(1)
    expect(tab.status).to_have_text("Paused")
    tab.page.get_by_role("radio", name="Fast").check()
    tab.button("Play").click()
    expect(tab.page.locator(".move").nth(4)).to_be_attached()
    tab.button("Pause").click()
    played = tab.moves()
    tab.page.wait_for_timeout(600)
    assert tab.moves() == played
    assert tab.position() == replayed(played).board_fen()
    assert '[Black "Evaluation alone"]' in tab.download()


def test_a_review_marks_the_blunder_and_keeps_markup_as_text(open_tab):
    tab = open_tab("review")
    tab.page.get_by_label("Or paste a game").fill("Dear reader, this is no game.")
    tab.button("Review game").click()
    expect(tab.page.locator(".problem")).to_contain_text("No usable games")
    drop(tab, "two.pgn", f"{SCHOLARS_MATE}\n1. d4 d5 *")
    tab.page.locator(".choices button", has_text=MARKUP).click()
    expect(tab.page.locator(".title")).to_contain_text("Judged by Stockfish")
    tab.page.reload()
    assert tab.moves(7)[-2:] == ["Nf6??", "Qxf7#"]
    tab.button("1 blunder").click()
    expect(tab.page.locator(".verdict")).to_contain_text(
        re.compile(r"Blunder\. \S+ was best\.\d+% of players rated 1400")
    )
    expect(tab.page.locator(".badge")).to_have_text("??")
    expect(tab.page.locator(".graph .dot.blunder")).to_have_count(1)

    expect(tab.page.locator('.seat[data-colour="white"] .name')).to_have_text(MARKUP)
    expect(tab.page.locator(".remarks p")).to_have_text(["<script>alert(2)</script>", "(2. Nf3 Nc6)"])
    assert tab.page.locator("main img, main script, .title i").count() == 0

    tab.drag("a2", "a3")
    assert tab.moves(7)[-1] == "a3"
    tab.button("Back to the game").click()
    annotated = chess.pgn.read_game(io.StringIO(tab.download("Annotated PGN")))
    assert annotated.headers["White"] == MARKUP
    assert list(annotated.mainline())[5].nags == {chess.pgn.NAG_BLUNDER}


def export(count, seed):
    """Games in which the person, as White, always opens 1. b4."""
    chance, games = random.Random(seed), []
    for number in range(count):
        board = replayed(["b4"])
        while board.ply() < 24 and not board.is_game_over():
            board.push(chance.choice(list(board.legal_moves)))
        game = chess.pgn.Game.from_board(board)
        game.headers.update(White=MARKUP, Black=f"Rival {number}", Result="1-0")
        games.append(str(game))
    return "\n\n".join(games)


def test_dropped_exports_become_a_partner(open_tab):
    tab = open_tab("partners")
    for seed in (1, 2):
        drop(tab, f"export{seed}.pgn", export(15, seed))
        expect(tab.page.locator(".choices li").first).to_have_text(f"{MARKUP}{15 * seed} games")
    tab.page.get_by_label("Partner’s name").fill("../Eve Two")
    tab.button("Make partner").click()
    expect(tab.page.locator("progress")).to_be_visible()
    tab.page.route("**/api/imitations/*", lambda route: route.abort(), times=1)
    tab.page.reload()
    expect(tab.page.locator("progress")).to_be_visible()
    expect(tab.page.locator("progress")).to_have_count(0, timeout=600_000)
    tab.button("Play ../Eve Two").click()
    assert load_model(str(person_path("Eve Two"))).recipe == "standard"
    tab.page.get_by_role("radio", name="Black").check()
    tab.button("Start game").click()
    assert tab.moves(1) == ["b4"]
    expect(tab.page.locator('.seat[data-colour="white"] .name')).to_have_text("Eve Two")
    person_path("Eve Two").unlink()


def test_twenty_tabs_keep_twenty_games(open_tab):
    tabs = [open_tab() for _ in range(20)]
    firsts = list(chess.Board().legal_moves)
    for tab in tabs:
        expect(tab.status).to_have_text("Your move")
    # Each tab is set to move at the same moment, so that all the requests are in flight together.
    moment = tabs[0].page.evaluate("Date.now()") + 3000
    for tab, move in zip(tabs, firsts, strict=True):
        tab.page.evaluate(
            """([move, moment]) => void setTimeout(() => {
                const box = document.querySelector(".move-box");
                box.value = move;
                box.form.requestSubmit();
            }, moment - Date.now())""",
            [move.uci(), moment],
        )
    for tab, move in zip(tabs, firsts, strict=True):
        board = replayed(tab.moves(2))
        assert board.move_stack[0] == move
        assert tab.position() == board.board_fen()
        assert all(board.parse_san(row[0]) for row in tab.advice())
