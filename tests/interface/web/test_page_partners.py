"""Making, renaming and deleting sparring partners in a real browser."""

import random
import unicodedata

import chess.pgn
from board_driver import replayed
from playwright.sync_api import expect
from servers import until
from shipped_model import copy_shipped_model

from annchess import Advisor
from annchess.models.library import load_model, people, person_path

EVE = "<img src=x onerror=alert(1)>Eve"


def export(name, count, seed):
    """Games in which the person, as White, always opens 1. b4."""
    chance, games = random.Random(seed), []
    for number in range(count):
        board = replayed(["b4"])
        while board.ply() < 24 and not board.is_game_over():
            board.push(chance.choice(list(board.legal_moves)))
        game = chess.pgn.Game.from_board(board)
        game.headers.update(White=name, Black=f"Rivál {seed}-{number}", Result="1-0")
        games.append(str(game))
    return "\n\n".join(games)


def names(tab):
    return tab.page.locator(".choices li")


def test_files_names_and_ticks(open_tab, board):
    tab = open_tab("partners")
    ann = export("Ann", 6, 1)
    tab.drop({"ann.pgn": ann, "photo.jpg": "JFIF", "again.pgn": ann, "ANN.pgn": export("ANN", 2, 2)})
    expect(tab.page.locator(".files li")).to_have_text(["ann.pgn", "again.pgn", "ANN.pgn"])
    expect(tab.page.locator(".problem")).to_contain_text("photo.jpg: No usable games")
    expect(names(tab).first).to_have_text("Ann6 games")
    tab.hit(names(tab).nth(1).locator("input"))
    expect(total := tab.page.locator(".total")).to_have_text("It will learn from 8 games of Ann / ANN.")

    tab.drop({"bob.pgn": export("Bob", 45, 3)})
    expect(names(tab).first).to_have_text("Bob45 games")
    expect(ticked := names(tab).filter(has=tab.page.locator(":checked"))).to_have_text(
        ["Ann6 games", "ANN2 games"]
    )
    expect(tab.page.locator(".short-list")).to_contain_text("40 of 56 shown")
    tab.press("Show more")
    expect(names(tab)).to_have_count(56)
    tab.page.get_by_label("Search the names").fill("rival 3-44")
    expect(names(tab)).to_have_text(["Ann6 games", "ANN2 games", "Rivál 3-441 game"])

    with tab.page.expect_response("**/api/people"):
        board.restart()
    tab.reload()
    expect(ticked).to_have_count(2)
    tab.press("Remove ANN.pgn")
    expect(total).to_have_text("It will learn from 6 games of Ann.")


def test_a_partner_is_made_from_just_the_ticked_name_and_replaces_only_when_told(open_tab):
    copy_shipped_model(path := person_path("Zoë McÉve"))
    tab, other = open_tab("partners"), open_tab("partners")
    files = {
        "first.pgn": export(EVE, 15, 1),
        "second.pgn": export(EVE, 15, 2),
        "not.pgn": export(EVE.upper(), 9, 3),
    }

    def ask():
        tab.drop(files)
        expect(tab.page.locator(".total")).to_have_text(f"It will learn from 30 games of {EVE}.")
        tab.page.get_by_label("Partner’s name").fill(unicodedata.normalize("NFD", "../Zoë McÉve"))
        tab.press("Make partner")
        expect(tab.dialog).to_contain_text("You already have a partner called")

    ask()
    tab.press("Replace")
    expect(tab.page.locator("progress")).to_be_visible()
    tab.page.route("**/api/imitations/*", lambda route: route.abort(), times=1)
    tab.reload()
    expect(tab.page.locator("progress")).to_be_visible()
    expect(tab.page.locator("progress")).to_have_count(0, timeout=600_000)
    expect(tab.page.get_by_label("Progress")).to_contain_text("It learned from 30 games")
    assert load_model(path).about.person.names == (EVE,)
    expect(other.page.locator(".partners b")).to_have_text(["../Zoë McÉve"])

    made = path.read_bytes()
    ask()
    tab.press("Cancel")
    tab.press("Play ../Zoë McÉve")
    tab.choose("Black")
    tab.press("Start game")
    # The board draws the opening by chance, so the model itself is asked what it learned.
    assert len(tab.moves(1)) == 1
    assert Advisor(load_model(path)).advise(chess.Board()).moves[0].san == "b4"
    expect(tab.page.locator('.seat[data-colour="white"] .name')).to_have_text("../Zoë McÉve")
    assert path.read_bytes() == made


def test_partners_are_renamed_and_deleted_in_every_tab(open_tab):
    for name in ("ann", "bob"):
        copy_shipped_model(person_path(name))
    tab, playing = open_tab("partners"), open_tab()
    playing.new_game("partner-ann")
    playing.page.get_by_label("Adviser").select_option("partner-ann")
    tab.press("Rename Ann")
    tab.page.get_by_label("New name").fill("BOB")
    tab.keys("Enter")
    expect(tab.dialog).to_contain_text("You already have a partner called Bob")
    tab.page.get_by_label("New name").fill("José Weiß-O’Neil")
    tab.keys("Enter")
    expect(tab.page.locator(".partners b")).to_have_text(["Bob", "José Weiß-O’Neil"])
    expect(playing.page.get_by_label("Adviser").locator(":checked")).to_have_text("José Weiß-O’Neil")
    playing.play("e4")
    playing.moves(2)

    tab.press("Delete Bob")
    tab.press("Cancel")
    tab.press("Delete José Weiß-O’Neil")
    tab.press("Delete")
    expect(tab.page.locator(".partners b")).to_have_text(["Bob"])
    assert people() == ["bob"]
    expect(playing.page.locator(".panel .notice")).to_be_visible()
    assert len(playing.moves()) == 2
    assert playing.advice()


def test_advice_from_a_partner_who_is_deleted_meanwhile_is_no_failure(open_tab):
    copy_shipped_model(person_path("ann"))
    tab = open_tab("analyse")
    tab.advice()
    held = []
    tab.page.route("**/api/advice", lambda route: held.append(route), times=1)
    adviser = tab.page.get_by_label("Adviser")
    adviser.select_option("partner-ann")
    until(lambda: tab.page.evaluate("0") or held, "the request for advice")
    person_path("ann").unlink()
    expect(adviser).not_to_have_value("partner-ann")
    held[0].continue_()
    tab.play("e4")
    assert tab.advice()
    expect(tab.toast).to_be_hidden(timeout=1)


def test_a_draw_offer_to_a_partner_who_is_deleted_meanwhile_is_no_failure(open_tab):
    copy_shipped_model(person_path("ann"))
    tab = open_tab()
    tab.new_game("partner-ann")
    tab.play("e4")
    tab.moves(2)
    held = []
    tab.page.route("**/api/draw", lambda route: held.append(route), times=1)
    tab.press("Draw")
    until(lambda: tab.page.evaluate("0") or held, "the offer")
    person_path("ann").unlink()
    tab.answered("draw", held[0].continue_)
    expect(tab.page.locator(".panel .notice")).to_be_visible()
    expect(tab.toast).to_be_hidden(timeout=1)
