"""From dropped exports to a sparring partner."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Request
from pydantic import AfterValidator, Field

from annchess.games.people import count_own_games, own_games
from annchess.games.pgn.limits import MAX_TAG_BYTES
from annchess.games.sources.accounts import download_newest
from annchess.games.sources.inputs import Sources, find_sources
from annchess.interface.web import limits, partners
from annchess.interface.web.positions import Body, Json, ShortText
from annchess.interface.web.roster import partner_id
from annchess.interface.web.routes.accounts import GameSources
from annchess.interface.web.routes.jobs import job_routes
from annchess.interface.web.services import Services, Shared
from annchess.models.identity import identities_in
from annchess.models.library import person_path, saved_path
from annchess.support.progress import ProgressListener

router = APIRouter()
router.include_router(job_routes("/imitations", lambda services: services.imitations))

_PEOPLE_LISTED = 40
_MOST_NAMES = 1000

PartnerName = Annotated[ShortText, AfterValidator(partners.normalised)]
TagValue = Annotated[str, Field(max_length=MAX_TAG_BYTES)]


class Files(Body):
    """The ids of files that were sent before."""

    uploads: list[ShortText] = Field(min_length=1, max_length=limits.PARTNER_FILES)


class PeopleQuery(Files):
    """Asks who played the games in some files."""

    listed: int | None = Field(default=_PEOPLE_LISTED, ge=1)
    """None lists everyone."""


class Plan(Files):
    """A partner that might be made of the person who has the names in `players`."""

    players: list[TagValue] = Field(min_length=1, max_length=_MOST_NAMES)
    name: PartnerName = ""


class PartnerRequest(GameSources):
    """A partner to make of the person who has the names in `players`."""

    players: list[TagValue] = Field(min_length=1, max_length=_MOST_NAMES)
    name: PartnerName
    replace: bool = False
    """Whether it may take the place of a partner with that name."""
    exact: bool = False
    """Whether to leave out other spellings of `players`."""


class Renaming(Body):
    name: PartnerName


def _make_partner(request: PartnerRequest, games: Sources, progress: ProgressListener) -> Json:
    """Train and save a partner, in a job's process.

    Returns how many `games` it learned from, and the share of unseen moves predicted `before` and `after`.
    """
    from annchess.pipeline.imitate.imitate import imitate

    def report_download(account: str, games_so_far: int) -> None:
        progress(f"Downloading {account}", min(games_so_far / limits.ACCOUNT_GAMES, 1))

    sources = find_sources(games)
    download_newest(sources, limits.ACCOUNT_GAMES, report_download)
    imitation = imitate(sources, request.players, exact=request.exact, progress=progress)
    partners.save(imitation.model, request.name, request.replace)
    return {"games": imitation.games, "before": imitation.before, "after": imitation.after}


@router.post("/uploads")
async def upload(request: Request, services: Shared) -> Json:
    """Hold the file of games that is the request's body, and return its `id`."""
    content = await request.body()
    return {"id": await services.run_slow(services.uploads.keep, content)}


@router.delete("/uploads/{id}")
def discard(id: str, services: Shared) -> Json:
    """Forget a file that was sent."""
    services.uploads.discard(id)
    return {}


@router.post("/people")
def people(query: PeopleQuery, services: Shared) -> Json:
    """Return each name with the number of games that a partner would learn from, commonest first."""
    counts = count_own_games(services.uploads.games(query.uploads))
    return {
        "people": [{"name": name, "games": games} for name, games in counts[: query.listed]],
        "total": len(counts),
    }


@router.post("/plans")
def plan(plan: Plan, services: Shared) -> Json:
    """Return how many `games` a partner would learn from, its `name`, and whose name that is if `taken`.

    A plan without a name gets one that no other person's partner has.
    """
    games = services.uploads.games(plan.uploads)
    identities = identities_in(games, plan.players)
    name = plan.name
    if not name and identities:
        name = partners.suggested_name(identities)
    taken = partners.taken_by(name) if name else None
    return {"games": len(own_games(games, plan.players)), "name": name, "taken": taken}


def start_partner(request: PartnerRequest, games: Sources, services: Services) -> Json:
    """Start making a partner. Returns the job's status, in which `player` is the partner's future id."""
    player = partner_id(person_path(request.name).stem)
    if not request.replace:
        partners.require_free(request.name)
    work = partial(_make_partner, request)
    return services.imitations.start(work, games, name=request.name, player=player).status


@router.post("/imitations")
def start(request: PartnerRequest, services: Shared) -> Json:
    """Start making a partner from the request's games, and return the job's status."""
    person_path(request.name)  # a wrong name is refused before the games are looked for
    return start_partner(request, request.sources(services), services)


@router.put("/partners/{id}")
def rename(id: str, renaming: Renaming, services: Shared) -> Json:
    """Rename a partner, and return its new `id`."""
    partners.rename(services.roster.stem_of(id), renaming.name)
    return {"id": partner_id(person_path(renaming.name).stem)}


@router.delete("/partners/{id}")
def delete(id: str, services: Shared) -> Json:
    """Delete a partner's model."""
    saved_path(services.roster.stem_of(id)).unlink(missing_ok=True)
    return {}
