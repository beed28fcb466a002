"""Looking never changes a game, and what the page says of one is true."""

import datetime
import re
import threading

import chess
from board_driver import UPRIGHT, client_of
from playwright.sync_api import expect
from servers import until

from annchess.interface.web import game_index
from annchess.interface.web.saved import Scoresheet
from annchess.registry.players import build_player

ENDING = "7k/8/6K1/8/8/8/8/R7 w - - 0 1"
SCHOLARS_MATE = "1. e4 e5 2. Bc4 (2. Nf3 Nc6) Nc6 3. Qh5 Nf6 4. Qxf7# 1-0"


def stored(board):
    return board.services.saved.index.listing().games


def test_a_finished_game_is_only_ever_changed_as_a_copy(open_tab, board):
    tab = open_tab()
    tab.new_game(fen=ENDING)
    tab.play("Ra8#")
    expect(tab.status).to_have_text("You won")
    tab.keys("Home")
    tab.play("Rb1")
    tab.press("Take back")
    tab.expect_list("Ra8# (Rb1)")
    expect(tab.page.locator(".result")).to_contain_text("White wins by checkmate")

    tab.press("Take back")
    expect(tab.toast).to_contain_text("This is a copy")
    expect(tab.status).to_have_text("Your move")
    tab.keys("z")
    expect(tab.page.locator(".result")).to_contain_text("White wins by checkmate")

    tab.press("Analyse")
    tab.keys("End", "Delete")
    assert tab.moves(1) == ["Rb1"]
    tab.go("Games")
    expect(tab.page.locator(".games li")).to_have_count(4)
    assert {(game["kind"], game["opening"], game["result"]) for game in stored(board)} == {
        ("play", "Ra8#", "1-0"),
        ("play", "", None),
        ("analyse", "Ra8#", "1-0"),
        ("analyse", "Rb1", None),
    }


def test_a_clock_waits_in_a_reopened_game_and_while_the_server_is_away(open_tab, board):
    tab = open_tab()
    tab.page.clock.install()
    tab.new_game(clock="1+0")
    tab.play("e4")
    tab.moves(2)
    running = tab.page.locator(".clock.running")
    own = tab.page.locator('.seat[data-colour="white"] .clock')
    expect(own).to_have_class(re.compile("running"))
    tab.page.clock.fast_forward(15_000)
    tab.press("New game")
    tab.press("Start game")
    tab.go("Games")
    tab.hit(tab.page.locator(".reopen"))
    expect(tab.status).to_have_text("Paused")
    left = own.text_content()
    assert left <= "0:45"
    tab.page.clock.fast_forward(120_000)
    tab.reload()
    expect(own).to_have_text(left)

    tab.press("Resume")
    expect(running).to_have_count(1)
    board.stop()
    expect(tab.status).to_have_text("Paused")
    left = own.text_content()
    tab.page.clock.fast_forward(120_000)
    board.start()
    expect(tab.page.locator("#outage")).to_be_hidden()
    expect(own).to_have_text(left)
    assert not running.count()
    assert [game["result"] for game in stored(board)] == [None]


def test_a_game_is_dated_by_its_first_move_and_found_by_date_and_result(open_tab, board):
    with client_of(board) as api:
        for number in range(5):
            game = {"id": str(number), "kind": "play", "edits": {"a": 1}, "tags": {"Date": "2020.01.05"}}
            assert api.put(f"saved/{number}", json=game | {"tree": {}}).is_success
    tab = open_tab()
    tab.page.clock.set_fixed_time(datetime.datetime(2021, 3, 1, 12))
    tab.new_game(fen=ENDING)
    tab.page.clock.set_fixed_time(datetime.datetime(2021, 3, 4, 12))
    tab.play("Ra8#")
    expect(tab.status).to_have_text("You won")
    tab.page.clock.set_fixed_time(datetime.datetime(2021, 3, 9, 12))
    tab.keys("Home")
    tab.play("Rb1")
    assert '[Date "2021.03.04"]' in tab.download()
    tab.go("Games")
    games = tab.page.locator(".page:not([aria-busy]) .games li")
    for words in ("1-0", "4 march 2021", "2021-03", "1–0 random"):
        tab.page.get_by_label("Search players").fill(words)
        expect(games).to_have_text([re.compile("Played 4 Mar 2021")])
    tab.page.get_by_label("Search players").fill("2020.01")
    expect(games).to_have_text([re.compile("Played 5 Jan 2020")] * 5)


def test_a_review_says_what_it_left_out_and_keeps_what_the_user_changed(open_tab):
    tab = open_tab("review")
    held = []
    tab.page.route("**/api/review", lambda route: held.append(route), times=1)
    tab.page.get_by_label("Mark the moves of").select_option("white")
    tab.drop({"game.pgn": SCHOLARS_MATE})
    title = tab.page.locator(".title")
    expect(title).to_contain_text("Judging move 1 of 4")
    tab.keys("ArrowRight", "ArrowRight", "ArrowDown", "Delete")
    until(lambda: tab.page.evaluate("1") and held, "the request")
    held[0].continue_()
    expect(title).to_contain_text("Judged by")
    assert "(Nf3 Nc6)" not in tab.listed()
    expect(tab.page.locator(".tally")).to_contain_text("Black’s moves are not marked")

    speed = tab.page.get_by_label("Speed")
    tab.advice()
    tab.answered("advice", lambda: speed.select_option("bullet"), '"speed":"bullet"')
    rating = tab.page.get_by_role("slider", name="Rating")
    tab.answered("advice", lambda: rating.fill("1250"), '"elo":1250')
    tab.reload()
    tab.advice()
    expect(speed).to_have_value("bullet")
    expect(rating).to_have_value("1250")

    tab.drop({"cut.pgn": '[Result "1-0"]\n\n1. e4 e5 (1... Ke7) 2. Qh5 Ke7 3. Qx'})
    expect(tab.page.locator(".flaw")).to_contain_text(
        re.compile("moves may be missing.*cuts 1 variation short")
    )
    expect(tab.button("1 blunder")).to_be_visible()


def test_the_advice_heeds_a_specs_opponent(open_tab, board):
    specs = ["advisor:elo=1500,opponent_elo=800", "advisor:elo=1500,opponent_elo=2500"]
    board.restart(*specs)
    tab = open_tab("analyse")
    against_weak = tab.advice()
    tab.page.get_by_label("Adviser").select_option(board.services.roster.given[1].id)
    against_strong = build_player(specs[1]).advise(chess.Board()).moves[0]
    share = f"{against_strong.probability:.1%}"
    expect(tab.page.locator(".ranking tbody .share").first).to_have_text(share)
    assert against_weak[0][2] != share


def test_a_long_list_fills_in_by_itself_and_no_save_waits_for_it(open_tab, board, monkeypatch):
    with client_of(board) as api:
        for number in range(5):
            game = {"id": str(number), "kind": "play", "edits": {"a": 1}, "tree": {}}
            assert api.put(f"saved/{number}", json=game).is_success
    reading, may_go_on = threading.Event(), threading.Event()
    summary = Scoresheet.summary

    def slow_summary(game):
        reading.set()
        may_go_on.wait()
        return summary(game)

    monkeypatch.setattr(Scoresheet, "summary", slow_summary)
    monkeypatch.setattr(game_index, "FILES_A_LISTING", 2)
    try:
        tab = open_tab("games")
        until(reading.is_set, "the list to begin")
        tab.go("Analyse")
        tab.play("e4")
        until(lambda: len(list(board.services.saved.folder.glob("*.json"))) == 6, "the save", 60)
    finally:
        may_go_on.set()
    tab.go("Games")
    expect(tab.page.locator(".games li")).to_have_count(6)


def test_open_takes_a_fen_and_the_advice_keeps_the_focus(open_tab):
    tab = open_tab("analyse")
    tab.press("Open")
    tab.page.get_by_label("Or paste a game").fill(fen := "4k3/pppp4/8/8/8/8/PPPP4/4K3 w - - 0 1")
    tab.press("Analyse game")
    expect(tab.board).to_have_attribute("data-fen", fen)
    tab.advice()
    tab.keys("Tab")
    first = tab.page.locator(".ranking tbody button").first
    first.focus()
    tab.keys("Enter")
    tab.moves(1)
    tab.advice()
    expect(first).to_be_focused()


def test_a_phone_shows_the_last_move_the_ending_and_both_clocks(open_tab):
    tab = open_tab("play", UPRIGHT)
    tab.new_game(clock="10+0")
    tab.drag("e2", "e4")
    reply = tab.moves(2)[1]
    tab.page.locator(".side-by").evaluate("(side) => side.scrollTo(0, 0)")
    latest = tab.page.locator(".latest")
    expect(latest).to_have_text(f"1… {reply}")
    tab.press("Take back")
    expect(tab.toast).to_be_visible()
    for clock in tab.page.locator(".clock").all():
        assert clock.bounding_box()["y"] + clock.bounding_box()["height"] <= tab.toast.bounding_box()["y"]
    tab.press("Resign")
    tab.press("Really?")
    expect(latest).to_have_text("Black wins by resignation")
    expect(latest).to_be_in_viewport(ratio=1)


def test_a_slow_answer_does_not_pull_the_person_out_of_the_view_that_they_opened_since(open_tab):
    tab = open_tab("analyse")
    tab.play("e4", "e5")

    def leave_meanwhile(request, ask, view, leave=tab.go):
        held = []
        tab.page.route(f"**/api/{request}", lambda route: held.append(route), times=1)
        ask()
        until(lambda: tab.page.evaluate("1") and held, "the request")
        leave(view)
        with tab.page.expect_response(f"**/api/{request}") as answer:
            held[0].continue_()
        answer.value.finished()
        tab.page.evaluate("fetch('/').then(() => new Promise(requestAnimationFrame))")
        expect(tab.page).to_have_title(f"{view} · annchess")

    leave_meanwhile("tree", lambda: tab.press("Review"), "Games")
    leave_meanwhile("tree", lambda: tab.press("Review"), "Play")
    leave_meanwhile("tree", lambda: tab.drop({"game.pgn": SCHOLARS_MATE}), "Games")
    leave_meanwhile("saved/*", lambda: tab.hit(tab.page.locator(".reopen")), "Watch")
    leave_meanwhile("games", lambda: tab.drop({"two.pgn": "1. d4 *\n\n1. c4 *"}), "Analyse")
    expect(tab.dialog).to_have_count(0)
    leave_meanwhile("tree", lambda: tab.press("Review"), "Analyse", leave=lambda _: tab.press("Open"))
    expect(tab.dialog).to_be_visible()

    # Going ahead to the view that was asked for is no change of mind.
    tab.keys("Escape")
    leave_meanwhile("tree", lambda: tab.press("Review"), "Review")
    expect(tab.page.locator(".moves")).to_contain_text("e5")
