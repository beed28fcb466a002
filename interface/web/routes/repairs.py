"""The repairs of a person's own openings, and the repertoire that their games are checked against."""

from functools import partial

from fastapi import APIRouter, Request

from annchess.games.pgn.export import one_line
from annchess.interface.web import repairs, repertoires
from annchess.interface.web.positions import Body, Colour, Json, ShortText
from annchess.interface.web.services import Shared

router = APIRouter()


class Owner(Body):
    """The colour that a repertoire's file is for, or None to tell from its lines."""

    colour: Colour | None


@router.get("/repairs")
def listing() -> Json:
    """Return each person's stored `repairs` in brief, and the `problems` of any that cannot be read."""
    rows, problems = repairs.listing()
    return {"repairs": rows, "problems": problems}


@router.get("/repairs/{id}")
def describe(id: str) -> Json:
    """Return one person's repairs, as `prepare --repair --json` has them, and their repertoire's files."""
    return repairs.describe(id)


@router.post("/repairs/{id}")
def check_again(id: str, services: Shared) -> Json:
    """Start a job of the coach's that checks the same games again, and return its status."""
    title = f"Checking the openings of {repairs.REPAIRS.load(id).name}"
    work = partial(repairs.check_again, id, services.roster.judge.spec)
    return services.coaching.start(work, [], job="repair", title=title).status


@router.delete("/repairs/{id}")
def delete(id: str) -> Json:
    """Delete one person's repairs, with their games and their repertoire."""
    repairs.delete(id)
    return {}


@router.get("/repairs/{id}/games/{key}")
async def game(id: str, key: ShortText, services: Shared) -> Json:
    """Return one of the games that repairs cite."""
    return await services.run_slow(repairs.game_with, id, key)


@router.post("/repertoire/{id}")
async def add_file(id: str, name: ShortText, request: Request, services: Shared) -> Json:
    """Add the file that is the request's body to the repertoire of the person with these repairs."""
    content = await request.body()
    await services.run_slow(repairs.REPAIRS.load, id)
    await services.run_slow(repertoires.add, repairs.repertoire_path(id), one_line(name), content)
    return {}


@router.put("/repertoire/{id}")
def set_colour(id: str, name: ShortText, owner: Owner) -> Json:
    """Say which colour one file of a repertoire is for."""
    repertoires.set_colour(repairs.repertoire_path(id), name, owner.colour)
    return {}


@router.delete("/repertoire/{id}")
def remove_file(id: str, name: ShortText) -> Json:
    """Take one file out of a repertoire."""
    repertoires.remove(repairs.repertoire_path(id), name)
    return {}
