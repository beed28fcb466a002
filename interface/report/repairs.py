"""The repairs of a person's openings as JSON and as text."""

import shlex
from typing import Any

from pydantic import TypeAdapter

from annchess.coach.repair.results import Departure, GameDeparture, OpeningRepairs, Repair
from annchess.interface.options.common import table
from annchess.support.text import counted

_REPAIRS = TypeAdapter(tuple[Repair, ...])
_DEPARTURES = TypeAdapter(tuple[Departure, ...])
_GAME_DEPARTURES = TypeAdapter(tuple[GameDeparture, ...])
_OPENINGS_SHOWN = 6
"""For each colour."""
_FEWEST_GAMES = 4
"""A score over fewer games says nothing."""
_DEPARTURES_SHOWN = 5
"""Of each kind."""
_GAMES_SHOWN = 10
DEPARTURE_HEADINGS = {
    "player": "Where you left it",
    "opponent": "Where your opponents left it",
    "repertoire": "Where it ends",
}
_LEAVERS = {"player": "you", "opponent": "opponent", "repertoire": "it had ended", None: "nobody"}


def repairs_json(found: OpeningRepairs) -> dict[str, Any]:
    """Return what `prepare --repair --json` prints, but for `out`."""
    by_game = _GAME_DEPARTURES.dump_python(found.game_departures, mode="json")
    return {
        "name": found.person.name,
        "site": found.person.site,
        "games": found.games,
        "level": found.level,
        "summary": found.summary,
        "openings": [vars(record) for record in found.openings],
        "repairs": _REPAIRS.dump_python(found.repairs, mode="json"),
        "repertoires": [vars(summary) for summary in found.repertoires],
        "departures": _DEPARTURES.dump_python(found.departures, mode="json"),
        "game_departures": [departure.pop("link") | departure for departure in by_game],
        "cards": len(found.cards),
        "deck": found.deck,
        "incomplete": list(found.incomplete),
    }


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def _openings_lines(found: OpeningRepairs) -> list[str]:
    """Return a table of the commonest openings with each colour, or nothing if none is common."""
    rows = []
    for colour in ("white", "black"):
        common = [each for each in found.openings if each.colour == colour and each.games >= _FEWEST_GAMES]
        for each in common[:_OPENINGS_SHOWN]:
            rows.append([f"{each.opening} as {colour.title()}", each.games, _percent(each.score), each.wrong])
    return ["", table([["opening", "games", "score", "to repair"], *rows])] if rows else []


def _repair_lines(number: int, repair: Repair) -> list[str]:
    """Return one repair: the line, what they play there, and what to play."""
    scored = "" if repair.score is None else f" You scored {repair.score:.0%} in them."
    lines = [repair.san, repair.habit + scored, repair.text, repair.advice]
    for reply in repair.replies:
        answer = f": answer {reply.answer.san}" if reply.answer else ""
        lines.append(f"  {reply.san} ({reply.probability:.0%} likely){answer}")
    heading = f"{number}. As {repair.colour.title()}: {repair.opening}"
    return ["", heading, *(f"   {line}" for line in lines if line)]


def _repertoire_lines(found: OpeningRepairs) -> list[str]:
    """Return how the games kept to the repertoire, the commonest departures, and the newest games'."""
    lines = [line for summary in found.repertoires for line in ("", summary.text)]
    for leaver, heading in DEPARTURE_HEADINGS.items():
        departures = [each for each in found.departures if each.by == leaver]
        if departures:
            lines += ["", f"{heading}:"]
        for each in departures[:_DEPARTURES_SHOWN]:
            name = f" ({each.opening})" if each.opening else ""
            lines += [f"  As {each.colour.title()}, {each.san or 'at the start'}{name}", f"    {each.text}"]
        if departures[_DEPARTURES_SHOWN:]:
            lines.append(f"  and {len(departures) - _DEPARTURES_SHOWN:,} more")
    rows = [
        [each.link.title, _LEAVERS[each.by], each.played_san, each.link.url or ""]
        for each in found.game_departures[:_GAMES_SHOWN]
    ]
    if rows:
        lines += ["", table([["newest games", "left by", "with", ""], *rows], left=range(4))]
    if found.game_departures[_GAMES_SHOWN:]:
        lines.append(f"--json lists all {len(found.game_departures):,} games, and so does the board.")
    return lines


def repairs_lines(found: OpeningRepairs) -> list[str]:
    """Return the lines of text that `prepare --repair` prints."""
    lines = [f"The openings of {found.person.name}. {found.summary}", *_openings_lines(found)]
    for number, repair in enumerate(found.repairs, 1):
        lines += _repair_lines(number, repair)
    lines += _repertoire_lines(found)
    if found.deck:
        cards = counted(len(found.cards), "card")
        person = f"{found.person.site}:{found.person.name}"
        command = shlex.join(["annchess", "practise", person, "--theme", "openings"])
        lines += ["", f"Practise the {cards} under Coach in `annchess serve`, or with: {command}"]
    return lines
