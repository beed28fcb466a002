"""The coach's jobs, each from a person's games to what the page shows."""

from typing import Literal

from pydantic import Field

from annchess.coach.puzzles import decks
from annchess.games.pgn import Selection
from annchess.games.pgn.limits import MAX_TAG_BYTES
from annchess.games.sources.inputs import Sources
from annchess.interface.api import coaching as coach
from annchess.interface.report.person import report_view
from annchess.interface.report.person_page import report_page
from annchess.interface.web import preparations
from annchess.interface.web.positions import Body, Colour, Json
from annchess.support.progress import ProgressListener


class CoachOptions(Body):
    """What the coach is to make, and for whom."""

    job: Literal["report", "prepare", "puzzles"]
    player: str = Field(default="", max_length=MAX_TAG_BYTES)
    """The person's name in the games. An account needs none."""
    speed: Literal["", "bullet", "blitz", "rapid", "classical", "correspondence"] = ""
    """Empty for games of every speed."""
    colour: Colour = "white"
    """For a preparation, the colour that the person has."""
    moves: str = Field(default="", max_length=2000)
    """For a preparation, the moves after which it starts."""


def _result(options: CoachOptions, judge: str, games: Sources, progress: ProgressListener) -> Json:
    """Return the report or the preparation that `options` ask for, or add puzzles and say to which `deck`."""
    players = [options.player] if options.player else []
    selection = Selection(speeds=[options.speed] if options.speed else [])
    if options.job == "report":
        report = coach.report(games, players, selection=selection, judge=judge, progress=progress)
        return report_view(report) | {"html": report_page(report).decode()}
    if options.job == "prepare":
        return preparations.make(
            games,
            players,
            colour=options.colour,
            moves=options.moves,
            selection=selection,
            judge=judge,
            progress=progress,
        )
    found = coach.puzzles(games, players, selection=selection, judge=judge, progress=progress)
    deck_id = None
    if found.puzzles:
        deck_id = decks.add(found.person, found.puzzles, found.incomplete)
    return {"name": found.name, "games": found.games, "deck": deck_id}


def run(options: CoachOptions, judge: str, games: Sources, progress: ProgressListener) -> Json:
    """Do one of the coach's jobs with the judge that has this spec, and return its `result` for the page."""
    return {"result": _result(options, judge, games, progress)}
