"""From dropped exports to a sparring partner."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

from fastapi import APIRouter, Request
from pydantic import Field

from annchess.errors import UsageError
from annchess.interface.web import limits
from annchess.interface.web.jobs import Progress
from annchess.interface.web.positions import Body, Json, Word
from annchess.interface.web.roster import partner_id
from annchess.interface.web.services import Shared
from annchess.model.library import person_path
from annchess.sources.inputs import Sources

router = APIRouter()

_PEOPLE_LISTED = 40


class Files(Body):
    uploads: list[Word] = Field(min_length=1, max_length=limits.UPLOADS_KEPT)


class PartnerRequest(Files):
    players: list[Word] = Field(min_length=1, max_length=_PEOPLE_LISTED)
    name: Word
    replace: bool = False


@dataclass(frozen=True)
class Partner:
    games: int
    before: float
    after: float


def _make_partner(asked: PartnerRequest, games: Sources, progress: Progress) -> Partner:
    from annchess.pipeline.imitation.imitate import imitate

    made = imitate(games, asked.players, progress=progress)
    made.model.save(person_path(asked.name))
    return Partner(made.games, made.before, made.after)


@router.post("/uploads")
async def upload(request: Request, services: Shared) -> Json:
    return {"id": await services.slowly(services.uploads.keep, await request.body())}


@router.post("/people")
def people(files: Files, services: Shared) -> Json:
    counts = sum((services.uploads.find(id).people for id in files.uploads), Counter())
    return {"people": [{"name": name, "games": games} for name, games in counts.most_common(_PEOPLE_LISTED)]}


@router.post("/imitations")
def imitate(asked: PartnerRequest, services: Shared) -> Json:
    out = person_path(asked.name)
    if out.exists() and not asked.replace:
        raise UsageError(
            f"You already have a partner called {asked.name}. Choose another name, or replace it."
        )
    sources = [str(services.uploads.find(id).path) for id in asked.uploads]
    job = partial(_make_partner, asked)
    return services.imitations.start(job, sources, name=asked.name, player=partner_id(out.stem)).status


@router.get("/imitations/{id}")
def progress(id: str, services: Shared) -> Json:
    return services.imitations.find(id).status


@router.delete("/imitations/{id}")
def cancel(id: str, services: Shared) -> Json:
    (job := services.imitations.find(id)).cancel()
    return job.status
