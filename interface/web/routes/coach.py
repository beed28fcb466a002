"""Starting and following a report, a preparation or a search for puzzles."""

from functools import partial

from fastapi import APIRouter

from annchess.interface.web import coaching
from annchess.interface.web.positions import Json
from annchess.interface.web.routes.accounts import GamesNamed
from annchess.interface.web.services import Shared

router = APIRouter()


class Request(coaching.Wishes, GamesNamed):
    pass


@router.post("/coaching")
def start(asked: Request, services: Shared) -> Json:
    analysis = partial(coaching.run, asked, services.roster.judge.spec)
    return services.coaching.start(analysis, asked.sources(services), job=asked.job).status


@router.get("/coaching/{id}")
def progress(id: str, services: Shared) -> Json:
    return services.coaching.find(id).status


@router.delete("/coaching/{id}")
def cancel(id: str, services: Shared) -> Json:
    (job := services.coaching.find(id)).cancel()
    return job.status
