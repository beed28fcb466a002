"""Opening, extending and playing a stored preparation, for which its own copy of the games is enough."""

from functools import partial

from fastapi import APIRouter
from pydantic import Field

from annchess.coach.prepare.stored import PREPARATIONS
from annchess.games.sources.inputs import Sources
from annchess.interface.web import limits, partners, preparations
from annchess.interface.web.positions import Body, Json, Position, UciMove
from annchess.interface.web.routes.partners import PartnerRequest, start_partner
from annchess.interface.web.services import Shared
from annchess.support.progress import ProgressListener

router = APIRouter()


class Extension(Body):
    """The moves from the usual start to the position from which more lines are wanted."""

    moves: list[UciMove] = Field(max_length=limits.GAME_PLIES)


def _extend(id: str, colour: str, moves: str, judge: str, games: Sources, progress: ProgressListener) -> Json:
    """Add lines to a preparation, in a job's process. With no `games`, the stored ones are used."""
    preparations.make(games, [id], colour=colour, moves=moves, judge=judge, progress=progress)
    return {"result": {"opens": {"view": "prepare", "wish": {"id": id}}}}


@router.get("/preparations")
def listing() -> Json:
    """Return the stored `preparations`, and the `problems` of any that cannot be read."""
    rows, problems = preparations.listing()
    return {"preparations": rows, "problems": problems}


@router.get("/preparations/{id}")
def describe(id: str) -> Json:
    """Return a preparation with all its lines."""
    return preparations.describe(id)


@router.delete("/preparations/{id}")
def delete(id: str) -> Json:
    """Delete a preparation and its games."""
    preparations.delete(id)
    return {}


@router.post("/preparations/{id}/branches")
async def branches(id: str, position: Position, services: Shared) -> Json:
    """Return what was played in a position, in the games of a preparation."""
    return await services.run_slow(preparations.describe_branches, id, position.board())


@router.post("/preparations/{id}/lines")
def extend(id: str, extension: Extension, services: Shared) -> Json:
    """Start a job of the coach's that adds lines from a position, and return its status."""
    stored = PREPARATIONS.load(id)
    work = partial(_extend, id, stored.colour, " ".join(extension.moves), services.roster.judge.spec)
    return services.coaching.start(work, [], job="prepare", title=f"Preparing against {stored.name}").status


@router.post("/preparations/{id}/partner")
def imitate(id: str, services: Shared) -> Json:
    """Start making a partner who plays like the person of a preparation, and return the job's status."""
    stored = PREPARATIONS.load(id)
    name = partners.suggested_name([stored.person])
    request = PartnerRequest(players=list(stored.names), name=name, exact=True)
    return start_partner(request, [PREPARATIONS.games_path(id)], services)
