"""The Coach's home, its people's stored reports, and starting and following its jobs."""

from functools import partial

from fastapi import APIRouter

from annchess.coach.pupils import load_pupil
from annchess.interface.web import coach_home, coaching
from annchess.interface.web.positions import Json
from annchess.interface.web.routes.accounts import GameSources
from annchess.interface.web.routes.jobs import job_routes
from annchess.interface.web.services import Shared
from annchess.support.errors import UsageError

router = APIRouter()
router.include_router(job_routes("/coaching", lambda services: services.coaching))

_TITLES = {
    "report": "Studying the games of {}",
    "cards": "Making cards for {}",
    "repair": "Checking the openings of {}",
    "prepare": "Preparing against {}",
}


class CoachRequest(coaching.CoachOptions, GameSources):
    """What the coach is to make, and from which games."""

    def whose(self) -> str:
        """Return the name of the person whose games they are, for a title."""
        if self.pupil:
            return load_pupil(self.pupil).name
        return self.player or (self.account.name if self.account else "the player")


@router.get("/coach")
def overview() -> Json:
    """Return the coach's `people`, the `preparations`, and the `problems` of files that cannot be read."""
    return coach_home.overview()


@router.delete("/coach/{key}")
def forget(key: str, services: Shared) -> Json:
    """Delete all that the coach has made for one of its people."""
    if services.coaching.is_busy:
        raise UsageError("The coach is at work, and may store this person again. Wait for it, or cancel it.")
    coach_home.forget(key)
    return {}


@router.get("/pupils/{id}")
def report(id: str) -> Json:
    """Return a person's last report, as the page shows it."""
    return coach_home.describe_report(id)


@router.get("/pupils/{id}/page")
def saved_page(id: str) -> Json:
    """Return a person's last report as the `html` of a page that works alone."""
    return {"html": coach_home.saved_page(id)}


@router.post("/coaching")
def start(request: CoachRequest, services: Shared) -> Json:
    """Start one of the coach's jobs, and return its status, which has its `title` and its `uploads`."""
    games = [] if request.pupil else request.sources(services)
    work = partial(coaching.run, request, services.roster.judge.spec)
    title = _TITLES[request.job].format(request.whose())
    return services.coaching.start(work, games, job=request.job, title=title, uploads=request.uploads).status
