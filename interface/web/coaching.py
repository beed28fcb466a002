"""The coach's jobs. Each stores what it makes, and tells the page only where to find that."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from pydantic import Field

from annchess.coach import pupils
from annchess.coach.study import DEFAULT_GAMES, Study
from annchess.games.pgn import Selection
from annchess.games.pgn.limits import MAX_TAG_BYTES
from annchess.games.sources.accounts import Account
from annchess.games.sources.inputs import Input, find_sources
from annchess.interface.api import coaching as coach
from annchess.interface.web import dropped_games, preparations, repairs
from annchess.interface.web.coach_home import key_of
from annchess.interface.web.drills import add_drills
from annchess.interface.web.positions import Body, Colour, Json, ShortText
from annchess.models.identity import PersonId
from annchess.support.errors import InputError, WriteError
from annchess.support.progress import ProgressListener

log = logging.getLogger(__name__)


class CoachOptions(Body):
    """What the coach is to make, and for whom."""

    job: Literal["report", "cards", "repair", "prepare"]
    """A report brings the person's cards and the repairs of their openings up to date as well."""
    pupil: ShortText = ""
    """The id of a person who is set up, which stands for their games, their name and their speed."""
    player: str = Field(default="", max_length=MAX_TAG_BYTES)
    """The person's name in the games. An account needs none."""
    speed: Literal["", "bullet", "blitz", "rapid", "classical", "correspondence"] = ""
    """Empty for games of every speed."""
    theme: ShortText | None = None
    """For cards, the theme to drill once they are made."""
    colour: Colour = "white"
    """For a preparation, the colour that the person has."""
    moves: str = Field(default="", max_length=2000)
    """For a preparation, the moves after which it starts."""


def _study_of(options: CoachOptions, games: Sequence[Input]) -> Study:
    """Return which games a request means: a pupil's as they were set up, or else those that came with it."""
    if not options.pupil:
        players = [options.player] if options.player else []
        selection = Selection(speeds=[options.speed] if options.speed else [])
        return Study(sources=games, players=players, selection=selection, max_games=DEFAULT_GAMES)
    pupil = pupils.load_pupil(options.pupil)
    if not pupil.sources:
        raise InputError(f"The games of {pupil.name} were not kept. Drop them on this page again.")
    return Study(
        sources=pupil.sources, players=pupil.players, selection=pupil.selection, max_games=pupil.max_games
    )


def _still_there(names: Sequence[str]) -> list[str]:
    """Return those of a pupil's sources that still exist, and warn of the others."""
    existing = []
    for name in names:
        try:
            find_sources(name)
        except InputError:
            log.warning("%s is gone, so its games are left out from now on.", name)
        else:
            existing.append(name)
    return existing


def _set_up(study: Study, games: Sequence[Input], progress: ProgressListener) -> Study:
    """Return a study of a request's games that can be repeated later, with any that the person had before."""
    accounts = [source for source in games if isinstance(source, Account)]
    files = [source for source in games if isinstance(source, bytes)]
    sources = [account.name for account in accounts]
    if files:
        pupil_id = dropped_games.keep(files, study.players, progress)
        sources.append(str(dropped_games.path_of(pupil_id)))
    else:
        pupil_id = PersonId(accounts[0].scheme, accounts[0].user).key
    known = pupils.find_pupil(pupil_id)
    if known is None:
        return replace(study, sources=sources)
    sources = list(dict.fromkeys([*_still_there(known.sources), *sources]))
    players = [*known.players, *study.players]
    if players:  # With names, the owner of an account is no longer taken for granted.
        players += [source.user for source in find_sources(sources) if isinstance(source, Account)]
    return replace(study, sources=sources, players=list(dict.fromkeys(players)), max_games=known.max_games)


def _report(study: Study, judge: str, progress: ProgressListener) -> Json:
    """Make and store a report, and return its `pupil`'s id and their key as a `person` of the overview."""
    report = coach.report(
        study.sources,
        study.players,
        selection=study.selection,
        max_games=study.max_games,
        judge=judge,
        progress=progress,
    )
    pupil = pupils.find_pupil(report.pupil)
    if pupil is None:
        raise WriteError("The report could not be stored. Check that ANNCHESS_HOME can be written to.")
    return {"pupil": pupil.id, "person": key_of(pupil.site, pupil.name)}


def _opening(view: str, **wish: str | None) -> Json:
    """Return the `result` of a job, with which the page opens a view."""
    return {"result": {"opens": {"view": view, "wish": wish}}}


def _cards(study: Study, judge: str, progress: ProgressListener) -> str | None:
    """Add the cards from a person's games to their deck, and return its id, or None if none was found."""
    return add_drills(study.sources, study.players, study.selection, judge, progress)


def _repairs(study: Study, judge: str, progress: ProgressListener) -> str:
    """Make and store the repairs of a person's openings, and return their id."""
    return repairs.make(replace(study, judge=judge, listener=progress))


def _preparation(study: Study, options: CoachOptions, judge: str, progress: ProgressListener) -> str:
    """Make and store a preparation against a person, and return its id."""
    made = preparations.make(
        study.sources,
        study.players,
        colour=options.colour,
        moves=options.moves,
        selection=study.selection,
        judge=judge,
        progress=progress,
    )
    return made["preparation"]


def run(
    options: CoachOptions, judge: str, games: Sequence[Input], progress: ProgressListener
) -> Iterator[Json]:
    """Do one of the coach's jobs with the judge that has this spec, and yield the keys of its status.

    A report yields its `person` as soon as it is stored, so that the page shows it while the rest is made.
    """
    study = _study_of(options, games)
    if options.job == "report":
        if not options.pupil:
            study = _set_up(study, games, progress)
        yield _report(study, judge, progress)
        _cards(study, judge, progress)
        _repairs(study, judge, progress)
    elif options.job == "cards":
        deck = _cards(study, judge, progress)
        if deck is None:
            raise InputError("No mistake in these games makes a good card. More games may bring some.")
        yield _opening("puzzles", deck=deck, theme=options.theme)
    elif options.job == "repair":
        yield _opening("repairs", id=_repairs(study, judge, progress))
    else:
        yield _opening("prepare", id=_preparation(study, options, judge, progress))
