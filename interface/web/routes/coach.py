"""Starting and following a report, a preparation or a search for puzzles."""

from functools import partial

from fastapi import APIRouter

from annchess.interface.web import coaching
from annchess.interface.web.positions import Json
from annchess.interface.web.routes.accounts import GameSources
from annchess.interface.web.services import Shared

router = APIRouter()


class CoachRequest(coaching.CoachOptions, GameSources):
    """What the coach is to make, and from which games."""


@router.post("/coaching")
def start(request: CoachRequest, services: Shared) -> Json:
    """Start one of the coach's jobs, and return its status."""
    work = partial(coaching.run, request, services.roster.judge.spec)
    return services.coaching.start(work, request.sources(services), job=request.job).status


@router.get("/coaching")
def unseen(services: Shared) -> Json:
    """Return the coach's `job` that is running, or whose end no page has seen, or None."""
    return {"job": services.coaching.unseen()}


@router.get("/coaching/{id}")
def status(id: str, services: Shared) -> Json:
    """Return the status of one of the coach's jobs."""
    return services.coaching.find(id).show()


@router.delete("/coaching/{id}")
def cancel(id: str, services: Shared) -> Json:
    """Cancel one of the coach's jobs, and return its last status."""
    job = services.coaching.find(id)
    job.cancel()
    return job.status
