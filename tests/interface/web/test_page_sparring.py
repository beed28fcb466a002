"""Sparring that teaches: openings, feedback, hints, and the key moments afterwards."""

import re

from playwright.sync_api import expect

from annchess.interface.web import roster

SECOND_BISHOP = (
    '[WhiteElo "1000"]\n[Site "lichess.org"]\n'
    '[FEN "r4rk1/1b2bpp1/ppq1p3/2ppB2Q/5P2/1P2P3/P1PP2PP/R4RK1 w - - 1 17"]\n\n17. Bxg7 *'
)


def start_game(tab, opening, colour="White", coached=False):
    tab.press("New game")
    tab.page.get_by_label("Opponent").select_option("random")
    tab.choose(colour)
    tab.page.get_by_label("explain my blunders").set_checked(coached)
    tab.page.get_by_label("Opening", exact=True).fill(opening)
    tab.press("Start game")


def test_the_opponent_follows_a_named_opening_or_a_file_of_lines(open_tab, tmp_path):
    tab = open_tab()
    start_game(tab, "najd")
    expect(tab.dialog).to_contain_text("Which one?")
    expect(tab.dialog.locator("datalist option").first).to_have_attribute("value", re.compile("Najdorf"))
    tab.press("Sicilian Defense: Najdorf Variation")
    expect(tab.page.locator(".aside")).to_contain_text("Najdorf Variation: 1. e4 c5")
    start_game(tab, "ruy lopez", "Black")
    expect(tab.page.locator(".aside")).to_have_text("Ruy Lopez: 1. e4 e5 2. Nf3 Nc6 3. Bb5")
    for plies, san in ((1, "e5"), (3, "Nc6"), (5, "a6")):
        tab.moves(plies)
        tab.play(san)
    assert tab.moves(7)[:6] == ["e4", "e5", "Nf3", "Nc6", "Bb5", "a6"]
    expect(tab.page.locator(".aside")).to_be_hidden()

    start_game(tab, "1. a3 h6 (1... Ke7)")
    expect(tab.dialog.locator(".opening-problem")).to_contain_text("illegal move")
    (tmp_path / "lines.pgn").write_text("1. d4 a6 *\n\n1. a3 (1. h3 Nh6) h6 *", encoding="utf-16")
    tab.dialog.locator("[type=file]").set_input_files(tmp_path / "lines.pgn")
    tab.press("Start game")
    tab.moves(0)
    tab.reload()
    tab.play("h3")
    assert tab.moves(2) == ["h3", "Nh6"]


def test_a_blunder_is_explained_tried_again_and_drilled_after_the_game(open_tab):
    tab = open_tab()
    # The reply to a6 is given, since a random one might be the mate.
    start_game(tab, "1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 (3... a6 4. d3) 4. Qxf7#", "Black", coached=True)
    for plies, san in ((1, "e5"), (3, "Nc6"), (5, "Nf6")):
        tab.moves(plies)
        tab.play(san)
    expect(tab.page.locator(".feedback")).to_contain_text(re.compile("Nf6 .*mate"))
    assert len(tab.moves()) == 6
    expect(advice := tab.page.locator(".ranking")).to_be_hidden()
    tab.press("Try again")
    tab.press("Hint")
    expect(tab.page.locator(".aside")).to_contain_text("There is a threat")
    arrow = tab.page.locator('[data-layer="hint"] .arrow')
    assert not arrow.count()
    tab.press("Show move")
    expect(arrow).to_have_count(1)
    tab.play("a6")
    tab.press("Play on")
    tab.moves(7)
    tab.press("Take back")
    tab.play("Nf6")  # the same move again is meant
    expect(tab.status).to_have_text("You lost")
    expect(advice).to_be_visible()

    tab.press("Key moments")
    expect(tab.page.locator(".performance p")).to_have_text([re.compile(r"[\d.]+% accuracy\d+ mean")] * 2)
    tab.press("3… Nf6??")
    expect(tab.status).to_have_text("Black to move")
    assert not re.search("g6|Qe7|Qf6", tab.page.locator("main").inner_text())
    tab.drag("a7", "a6")
    expect(tab.status).to_have_text("Not a6. Try again")
    tab.play("Qe7")
    expect(tab.status).to_have_text("Yes, Qe7 is good")
    best = tab.page.locator(".moment b").first.text_content()

    tab.press("Add to drills")
    tab.press("Open drills")
    expect(tab.status).to_have_text("Black to move")
    tab.play("g6" if best == "Qe7" else "Qe7")
    expect(tab.status).to_have_text("Solved")

    tab.go("Review")
    tab.press("Whole review")
    verdict = tab.page.locator(".verdict")
    expect(verdict.locator(".themes")).to_contain_text("mate in 1")
    tab.keys("ArrowLeft")
    tab.play("h6")
    expect(verdict).to_contain_text("3… h6?? Blunder.")


def test_a_review_credits_a_good_move(open_tab, board, monkeypatch):
    monkeypatch.setattr(roster, "default_judge", lambda: "stockfish:nodes=50000")
    board.restart()
    tab = open_tab("review")
    tab.drop({"lasker.pgn": SECOND_BISHOP})
    expect(tab.page.locator(".title")).to_contain_text("Judged by")
    credited = tab.page.locator(".move.good")
    assert credited.count() == tab.page.locator(".dot.good").count() > 0
    tab.hit(credited.first)
    expect(tab.page.locator(".verdict")).to_contain_text("only good move")
    expect(tab.page.locator(".badge")).to_have_text("!")
    assert "accuracy" not in tab.page.locator(".moves").inner_text()
