"""The latest repairs of each person's openings, stored as the page shows them."""

import logging
import time
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from annchess.coach.kept_games import keep_games
from annchess.coach.person import Person, load_person
from annchess.coach.repair.entry import REPAIR_GAMES, repair_openings
from annchess.coach.repair.results import OpeningRepairs
from annchess.coach.shelf import Shelf
from annchess.coach.study import Study
from annchess.games.pgn.export import pgn_text
from annchess.games.pgn.reader import EVERYTHING
from annchess.games.sources.inputs import Sources
from annchess.interface.report.repairs import repairs_json
from annchess.interface.web import repertoires
from annchess.interface.web.failures import for_page
from annchess.interface.web.positions import Json, sendable
from annchess.support.errors import InputError, WriteError
from annchess.support.progress import ProgressListener
from annchess.support.records import JsonFormat, digest, locked

log = logging.getLogger(__name__)


class StoredRepairs(BaseModel):
    """What the last check of a person's openings found."""

    name: str
    site: str
    names: list[str]
    """Every spelling in their games."""
    made: float
    """In seconds since 1970."""
    repertoire: str
    """The `stamp` of the repertoire's files at that time."""
    found: Json
    """As `repairs_json` gives it."""
    pgn: str


REPAIRS = Shelf(
    "repairs", JsonFormat("annchess-repairs", 1, "a set of repairs"), StoredRepairs.model_validate
)


def repertoire_path(id: str) -> Path:
    """Return where the repertoire of the person with these repairs is kept."""
    return REPAIRS.path(id, ".repertoire")


def _id_of(person: Person) -> str:
    """Return the id under which a person's repairs are stored."""
    return digest(person.identities[0].key)


def _store(
    id: str, person: Person, found: OpeningRepairs, files: list[repertoires.KeptFile], *, has_new_games: bool
) -> None:
    """Store a person's repairs, which were made with the `files` of a repertoire. Raises WriteError."""
    stored = StoredRepairs(
        name=found.person.name,
        site=found.person.site,
        names=list(person.names),
        made=time.time(),
        repertoire=repertoires.stamp(files),
        found=sendable(repairs_json(found)),
        pgn=found.pgn,
    )
    with locked(REPAIRS.folder):
        if has_new_games:
            keep_games(REPAIRS.games_path(id), person)
        REPAIRS.write(id, stored.model_dump())


def _check(id: str, person: Person, study: Study, *, has_new_games: bool) -> None:
    """Repair a person's openings with their kept repertoire, and store the result under the id."""
    files = repertoires.load(repertoire_path(id))
    found = repair_openings(person, study, None, [each.read() for each in files])
    _store(id, person, found, files, has_new_games=has_new_games)


def make(study: Study) -> str:
    """Repair a person's openings with their kept repertoire, and return the id of the stored result."""
    person = replace(study, max_games=REPAIR_GAMES).load_person(repeats=True)
    _check(_id_of(person), person, study, has_new_games=True)
    return _id_of(person)


def make_for_command(study: Study) -> OpeningRepairs:
    """Return a person's repairs without a repertoire, and store them for the page if the home allows.

    They are not stored if they would show less than the page does: if filters leave games out, or if the
    page keeps a repertoire for the person.
    """
    person = study.load_person(repeats=True)
    found = repair_openings(person, study, None, [])
    if study.selection != EVERYTHING or repertoire_path(_id_of(person)).exists():
        return found
    try:
        _store(_id_of(person), person, found, [], has_new_games=True)
    except WriteError as error:
        log.warning("%s So the board will not show these repairs.", error)
    return found


def _kept_person(id: str) -> Person:
    """Return the person with the games from which their repairs were made."""
    stored = REPAIRS.load(id)
    person = load_person(REPAIRS.games_path(id), stored.names, EVERYTHING, None, repeats=True)
    return replace(person, incomplete=tuple(stored.found["incomplete"]))


def check_again(id: str, judge: str, games: Sources, progress: ProgressListener) -> Json:
    """Make repairs again from their own copy of the games, as a job does when the repertoire has changed."""
    _check(id, _kept_person(id), Study(sources=games, judge=judge, listener=progress), has_new_games=False)
    return {"result": {"opens": {"view": "repairs", "wish": {"id": id}}}}


def describe(id: str) -> Json:
    """Return what was found, the repertoire's `files`, and whether those have changed since, as `stale`."""
    stored = REPAIRS.load(id)
    files = repertoires.load(repertoire_path(id))
    return {
        **stored.found,
        "id": id,
        "made": stored.made,
        "pgn": stored.pgn,
        "files": [{"name": each.name, "colour": each.colour} for each in files],
        "stale": repertoires.stamp(files) != stored.repertoire,
    }


def game_with(id: str, key: str) -> Json:
    """Return the `pgn` of the game that has this key, and the person's `colour` in it."""
    person = _kept_person(id)
    for game in range(len(person)):
        if person.key(game) == key:
            return {
                "pgn": pgn_text(person.record(game)),
                "colour": "black" if person.sides[game] else "white",
            }
    raise InputError("That game is no longer among the newest. Reload the page.")


def listing() -> tuple[list[Json], list[str]]:
    """Return a summary of each person's repairs, newest first, and a sentence for each unreadable file."""
    stored, problems = REPAIRS.listing()
    rows = [
        {
            "id": id,
            "name": each.name,
            "site": each.site,
            "repairs": len(each.found["repairs"]),
            "made": each.made,
        }
        for id, each in sorted(stored.items(), key=lambda entry: -entry[1].made)
    ]
    return rows, list(map(for_page, problems))


def delete(id: str) -> None:
    """Delete a person's repairs with their games and repertoire, if they are still there. Cards stay."""
    REPAIRS.delete(id)
