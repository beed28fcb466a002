"""Stored preparations and the repairs of one's own openings, in a real browser."""

import threading
from dataclasses import replace

from board_driver import UPRIGHT, client_of, look, replayed
from made_up_games import FALLS_FOR_IT, game_of, pgn_of
from playwright.sync_api import expect

import annchess
from annchess.interface.cli import run
from annchess.interface.web import repairs
from annchess.interface.web.routes import partners
from annchess.models.about import About
from annchess.models.library import load_model, person_path

JUDGE = "stockfish:nodes=3000"
GAMES = pgn_of([game_of(FALLS_FOR_IT, "Black", "1-0", White=f"<i>Guest {n}</i>") for n in range(6)])


def open_view(open_tab, view, key, id, **options):
    """Open a view on what is stored under an id, as a tab that remembers it does."""
    tab = open_tab("games", **options)
    tab.page.evaluate('([key, id]) => sessionStorage.setItem(`annchess.2.${key}`, `"${id}"`)', [key, id])
    tab.page.evaluate("(view) => (location.hash = view)", view)
    return tab


def never_finishing(_request, _games, progress):
    progress("Adapting the shared layers", 0.25)
    threading.Event().wait(120)


def test_a_stored_preparation_is_extended_and_played_on_a_phone(board, open_tab, monkeypatch):
    moves = "e4 e5 Bc4 Nc6 Qh5 Nf6"
    id = annchess.prepare(GAMES, "Ann", colour="black", moves=moves, turns=1, judge=JUDGE).id
    board.restart()
    tab = open_view(open_tab, "prepare", "preparation", id, size=UPRIGHT)
    page = tab.page
    expect(page.locator(".prepared li").first).to_contain_text("Bishop's Opening4. Qxf7#")
    expect(page.locator(".prepared li").first).to_contain_text("It rests on 6 games, to its end.")
    tab.keys("Home")
    for san, heading in [("e4", "They meet"), ("e5", "They play")]:
        expect(page.locator(".branches tr")).to_have_text([f"{heading}GamesTheir score", f"{san}60%"])
        tab.hit(page.locator(".branches tbody tr"))
    expect(page.locator(".advice header")).to_have_text("Reached in 6 gamesKing's Pawn Game")
    look(tab, "prepare")

    tab.hit(page.locator(".prepared .link").first)
    expect(tab.board).to_have_attribute("data-fen", replayed(FALLS_FOR_IT.split()).fen())
    tab.press("Lines from here")
    expect(page.locator(".prepared h3")).to_have_count(2)
    assert "4. Qxf7#" in tab.download()

    monkeypatch.setattr(partners, "_make_partner", never_finishing)
    tab.hit(page.locator(".prepared .plain").first)
    expect(page.get_by_text("Adapting the shared layers… 25%")).to_be_in_viewport(ratio=1)
    expect(page.locator("progress")).to_be_in_viewport(ratio=1)
    look(tab, "prepare-learning")
    tab.press("Cancel")
    expect(page.locator("progress")).to_have_count(0)

    replace(load_model(), about=About.from_json({"person": {"names": ["Ann"]}})).save(person_path("Ann"))
    tab.hit(page.locator(".prepared .plain").first)
    expect(page.locator('.seat[data-colour="black"] .name')).to_have_text("Ann")
    expect(page).to_have_title("Play · annchess")
    assert tab.moves()[:6] == moves.split()
    with client_of(board) as api:
        assert [row["id"] for row in api.get("preparations").json()["preparations"]] == [id]
        api.delete(f"preparations/{id}")
        assert "has been deleted" in api.get(f"preparations/{id}").json()["error"]
    assert not list(annchess.coach.prepare.stored.PREPARATIONS.folder.glob(f"{id}*"))


def test_a_commands_repairs_lead_to_their_games_a_repertoire_and_drills(board, open_tab, tmp_path):
    (tmp_path / "ann.pgn").write_bytes(GAMES)
    command = ["prepare", str(tmp_path / "ann.pgn"), "--player", "Ann", "--repair", "--judge", JUDGE]
    for partial in (["--games", "3"], ["--speed", "unknown"]):
        assert run([*command, *partial]) == 0
    assert repairs.listing() == ([], [])
    assert run(command) == 0
    [made], _problems = repairs.listing()
    tab = open_view(open_tab, "repairs", "repairs", made["id"])
    page = tab.page
    card = page.locator(".repair")
    expect(card).to_contain_text("You played 3... Nf6 in 6 of 6 games.")
    assert [arrow.get_attribute("data-move") for arrow in card.locator(".arrow").all()] == ["g8f6", "g7g6"]
    look(tab, "repairs")
    tab.press("Analyse")
    expect(tab.board).to_have_attribute("data-fen", replayed(FALLS_FOR_IT.split()[:5]).fen())
    assert tab.listed().startswith("e4 e5 Bc4 Nc6 <Qh5> g6 (Nf6 Qxf7#) Qf3")
    page.go_back()
    tab.press("6 games")
    tab.hit(tab.dialog.get_by_role("button", name="<i>Guest 0</i> – Ann, 1-0"))
    expect(tab.board).to_have_attribute("data-fen", replayed(FALLS_FOR_IT.split()[:6]).fen())
    page.go_back()

    expect(card).to_be_visible()
    tab.drop({"notes.txt": "Dear diary", "mine.pgn": "1. e4 e5 2. Bc4 (2. Nf3 Nc6) (2. d4 exd4) 2... Nf6"})
    expect(page.locator(".repairs .problem")).to_contain_text("notes.txt has no moves")
    expect(page.locator(".departures")).to_contain_text(
        "2... Nc6 in 6 of 6 games. Your repertoire has 2... Nf6."
    )
    assert run(command) == 0  # which must leave the check against the repertoire
    board.restart()
    tab.reload()
    expect(page.locator(".game-links b")).to_have_text(["You left it with 2... Nc6"] * 6)
    expect(page.locator(".repertoire-files b")).to_have_text(["mine.pgn"])
    look(tab, "repertoire")
    tab.press("Drill my repertoire")
    expect(tab.board).to_have_attribute("data-fen", replayed(["e4"]).fen())
