"""The saved report, opened from its file with no server."""

import json

import chess
import pytest
from board_driver import new_profile
from made_up_games import careless_as_black, game_of, pgn_of
from playwright.sync_api import expect

import annchess

HOSTILE = "</script><img src=x>"
SPECIAL_MOVES = "e4 a6 e5 d5 exd6 Nf6 dxc7 e6 cxb8=Q Be7 Nf3 O-O"


@pytest.mark.slow
def test_boards_and_rows_open_their_games_on_a_phone(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("ANNCHESS_HOME", str(tmp_path / "home"))
    special = game_of(SPECIAL_MOVES, Black=HOSTILE)
    (tmp_path / "games.pgn").write_bytes(pgn_of([special, *careless_as_black(12, plies=32)]))
    report = annchess.report(tmp_path / "games.pgn", "Ann", judge="stockfish:depth=6")
    content = annchess.report_page(report)
    assert str(tmp_path).encode() not in content
    (tmp_path / "report.html").write_bytes(content)

    with new_profile(browser, (360, 700)) as profile:
        page = profile.new_page()
        faults, requests = [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

        def assert_shows(board, colour):
            drawn = page.locator("#pieces use[x]").evaluate_all(
                "all => all.map(use => [use.href.baseVal, use.x.baseVal.value, use.y.baseVal.value])"
            )
            squares = {
                chess.square(x // 45, 7 - y // 45) ^ (63 * (colour == "black")): name for name, x, y in drawn
            }
            assert squares == {
                square: f"#{chess.COLOR_NAMES[piece.color]}-{chess.piece_name(piece.piece_type)}"
                for square, piece in board.piece_map().items()
            }

        example = report.priorities[0].examples[0]
        page.locator(".priority .board").first.click()
        assert_shows(chess.Board(example.fen), example.colour)
        expect(page.locator("#remark")).to_contain_text("You played")
        page.keyboard.press("Escape")

        row = page.locator("tr[data-title=White]")
        row.get_by_role("button").click()
        expect(page.locator("#games li")).to_have_count(len(json.loads(row.get_attribute("data-games"))))
        page.locator("#games").get_by_text(HOSTILE).click()
        page.locator("#moves button").last.click()
        assert_shows(special.end().board(), "white")
        page.keyboard.press("ArrowLeft")
        assert_shows(special.end().parent.board(), "white")
        assert faults == [] and len(requests) == 1
