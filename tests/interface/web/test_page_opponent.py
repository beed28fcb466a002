"""An opponent that takes its time, resigns and offers draws."""

import json
import re

import chess
from playwright.sync_api import expect
from servers import until

from annchess.support.errors import EngineError

LOST = "r4rk1/ppp2ppp/2n5/3q4/8/8/PP3PPP/6K1 b - - 0 25"


def replies_with(tab, **manner):
    """Within the page, as Firefox's driver cannot pass a request's body on."""
    script = f"""{{
        const real = fetch;
        window.fetch = async (address, options) => {{
            const answer = await real(address, options);
            if (!String(address).endsWith("/reply")) return answer;
            return Response.json({{ ...(await answer.json()), ...{json.dumps(manner)} }});
        }};
        null;
    }}"""
    tab.page.add_init_script(script)
    tab.page.evaluate(script)


def test_it_resigns_unless_the_user_wants_games_played_out(open_tab):
    tab = open_tab()
    replies_with(tab, resigns=True)
    tab.new_game()
    tab.play("e4")
    expect(tab.page.locator(".result")).to_contain_text("White wins by resignation")
    tab.press("New game")
    tab.page.get_by_label("may resign").uncheck()
    tab.press("Start game")
    tab.reload()
    tab.play("e4")
    tab.moves(2)


def test_draws_are_offered_declined_agreed_and_played_on(open_tab):
    tab = open_tab()
    tab.new_game("strength-1600")
    tab.press("Draw")
    expect(tab.toast).to_contain_text("declines the draw")
    tab.new_game("strength-1600", "Black", LOST)
    tab.press("Draw")
    expect(tab.status).to_have_text("Draw by agreement")
    tab.press("Play on")
    expect(tab.status).to_have_text("Your move")

    held = []
    tab.page.route("**/api/draw", lambda route: held.append(route), times=1)
    tab.press("Draw")
    tab.go("Analyse")
    with tab.page.expect_response("**/api/draw"):
        held[0].fulfill(json={"accepted": True})
    tab.play("e4")
    tab.go("Play")
    expect(tab.status).to_have_text("Your move")

    replies_with(tab, offers_draw=True)
    tab.new_game()
    tab.play("e4")
    expect(tab.status).to_have_text("Draw offered")
    tab.press("Accept")
    expect(tab.status).to_have_text("Draw by agreement")
    assert '[Result "1/2-1/2"]' in tab.download()


def test_an_offer_made_while_the_opponent_thinks_is_answered_before_its_move(open_tab):
    tab = open_tab()
    tab.new_game()
    held = {}
    for name in ("reply", "draw"):
        tab.page.route(f"**/api/{name}", lambda route: held.update({route.request.url.split("/")[-1]: route}))
    tab.play("e4")
    tab.press("Draw")
    until(lambda: tab.page.evaluate("1") and len(held) == 2, "both requests")
    tab.page.clock.install()
    with tab.page.expect_response("**/api/reply"):
        held["reply"].continue_()
    tab.page.clock.run_for(1000)
    held["draw"].fulfill(json={"accepted": True})
    expect(tab.status).to_have_text("Draw by agreement")
    expect(tab.toast).to_contain_text("Drawn by agreement")
    assert tab.moves() == ["e4"]


def test_in_watch_a_resignation_is_the_new_players_and_a_dead_engine_stops_the_game(
    open_tab, board, monkeypatch
):
    tab = open_tab("watch")
    black = tab.page.get_by_label("Black player")
    black.select_option("random")
    tab.button("Step").click(click_count=3, delay=20)
    tab.moves(3)

    def die(*_):
        raise EngineError("It ended with status 1. Its last lines: 'info depth 3 score cp 20'.")

    with monkeypatch.context() as patched:
        patched.setattr(board.services.pool, "choose", die)
        tab.press("Play")
        expect(tab.toast.locator("span").first).to_have_text(
            re.compile(r"^Random has stopped working\.[^:]*$")
        )
        expect(tab.status).to_have_text("Paused")
    tab.faults.clear()
    tab.press("Dismiss")

    black.select_option("depth0")
    replies_with(tab, resigns=True)
    tab.press("Step")
    expect(tab.status).to_have_text("Game over")
    assert '[Black "Random / Evaluation alone"]' in tab.download()


def test_on_a_clock_it_spends_the_time_that_it_names(open_tab, api):
    times = {"own": 100, "other": 100, "increment": 0}
    assert 0 < api.post("reply", json={"player": "level-club", "times": times}).json()["seconds"] <= 20

    tab = open_tab()
    tab.page.clock.install()
    asked = tab.answered("advice", lambda: tab.new_game(clock="10+0"), "times")
    assert asked["times"] == {"own": 600, "other": 600, "increment": 0}
    tab.play("e4")
    tab.moves(2)
    replies_with(tab, seconds=200)
    with tab.page.expect_response("**/api/reply"):
        tab.play("Ke2")
    while len(tab.moves()) < 4:
        tab.page.clock.fast_forward(20_000)
    kept = tab.page.evaluate(
        "JSON.parse(Object.entries(sessionStorage).find(([key]) => /play/.test(key))[1])"
    )
    assert 300 < kept["tree"]["nodes"][-1]["clock"] <= 400
    assert chess.Board(tab.board.get_attribute("data-fen")).turn
