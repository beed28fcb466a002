"""From dropped exports to a sparring partner."""

from collections import Counter

import anyio
from fastapi import APIRouter, Request
from pydantic import Field

from annchess.errors import UsageError
from annchess.interface.web import limits
from annchess.interface.web.positions import Body, Json, Word
from annchess.interface.web.roster import partner_id
from annchess.interface.web.services import Shared
from annchess.model.library import person_path

router = APIRouter()

_PEOPLE_LISTED = 40


class Files(Body):
    uploads: list[Word] = Field(min_length=1, max_length=limits.UPLOADS_KEPT)


class Wish(Files):
    players: list[Word] = Field(min_length=1, max_length=_PEOPLE_LISTED)
    name: Word
    replace: bool = False


@router.post("/uploads")
async def upload(request: Request, services: Shared) -> Json:
    content = await request.body()
    return {
        "id": await anyio.to_thread.run_sync(services.uploads.keep, content, limiter=services.slow_threads)
    }


@router.post("/people")
def people(files: Files, services: Shared) -> Json:
    counts = sum((services.uploads.find(id).people for id in files.uploads), Counter())
    return {"people": [{"name": name, "games": games} for name, games in counts.most_common(_PEOPLE_LISTED)]}


@router.post("/imitations")
def imitate(wish: Wish, services: Shared) -> Json:
    out = person_path(wish.name)
    if out.exists() and not wish.replace:
        raise UsageError(
            f"You already have a partner called {wish.name}. Choose another name, or replace it."
        )
    sources = [str(services.uploads.find(id).path) for id in wish.uploads]
    return services.imitations.start(
        sources, wish.players, out, name=wish.name, player=partner_id(out.stem)
    ).status


@router.get("/imitations/{id}")
def progress(id: str, services: Shared) -> Json:
    return services.imitations.find(id).status


@router.delete("/imitations/{id}")
def cancel(id: str, services: Shared) -> Json:
    run = services.imitations.find(id)
    run.cancel()
    return run.status
