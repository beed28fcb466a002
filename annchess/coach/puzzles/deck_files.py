"""The file that holds a deck, in this version of the format and in the first."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from annchess.coach.puzzles.cards import CARD_JSON, Card
from annchess.coach.puzzles.schedule import SECONDS_A_DAY, Schedule
from annchess.support.records import JsonFormat

_DECK_FILE = JsonFormat("annchess-puzzles", 2, "a set of puzzles")
_FIRST_GAPS = (1, 3, 7)
"""The days after which version 1 brought a failed puzzle back, for as long as it was then solved."""
_FIRST_THEMES = {
    "mate": "mate",
    "defence": "defensiveMove",
    "fork": "fork",
    "pin": "pin",
    "skewer": "skewer",
    "discovered attack": "discoveredAttack",
}
"""Lichess's names for the words of a puzzle's `theme`, which was all that version 1 said of its motifs."""


@dataclass
class Entry:
    """A card in a deck."""

    card: Card
    schedule: Schedule = field(default_factory=Schedule)


@dataclass(kw_only=True)
class Contents:
    """The cards of the person who has this name on this site."""

    name: str
    site: Literal["fide", "lichess", "chesscom"]
    entries: list[Entry] = field(default_factory=list)
    """In the order in which they come up."""
    incomplete: list[str] = field(default_factory=list)
    """What was missing or stale among the account's games when cards were last made."""


_CONTENTS_JSON = TypeAdapter(Contents)


def _valid_json(fields: Any) -> bytes:
    """Return JSON with `?` for what is not valid Unicode. Raises ValueError for a number that is infinite."""
    return json.dumps(fields, ensure_ascii=False, allow_nan=False).encode(errors="replace")


def _first_schedule(due: float | None, streak: int | None, saved: float) -> Schedule:
    """Return the schedule of a puzzle of version 1, in a file that was last `saved` at that time.

    `streak` counts the successes since a failure, and is None if there was none. FSRS is told of those
    attempts, and the puzzle keeps the date that it was given. One that was learned stays so.
    """
    if streak is None:
        return Schedule(due=due, attempts=int(due is None))
    gaps = [days * SECONDS_A_DAY for days in _FIRST_GAPS[:streak]]
    when = max(due - sum(gaps), 0) if due and gaps else saved
    schedule = Schedule().after(solved=False, now=when)
    for gap in gaps:
        schedule = schedule.after(solved=True, now=when)
        when += gap
    return replace(schedule, due=due)


def _first_card(puzzle: dict[str, Any]) -> Card:
    """Return the card for a puzzle of version 1."""
    themes = [_FIRST_THEMES[word] for word in puzzle["theme"].split(", ") if word in _FIRST_THEMES]
    return CARD_JSON.validate_json(_valid_json(puzzle | {"lead_in": [puzzle["last_move"]], "themes": themes}))


def _first_contents(deck: dict[str, Any], saved: float) -> list[Contents]:
    """Return a deck for each site in a deck of version 1, which held everyone of one name. Largest first."""
    # Imported here, since they load the compiled reader of games.
    from annchess.games.games import Site
    from annchess.games.pgn.tag_values import site_of

    by_site: dict[str, list[Entry]] = {}
    for stored in deck["cards"]:
        card = _first_card(stored["puzzle"])
        link = card.tags.get("Link", card.url or "")
        site = Site(site_of(card.tags.get("Site", ""), link, False)).name.lower()
        schedule = _first_schedule(stored["due"], stored["streak"], saved)
        by_site.setdefault(site, []).append(Entry(card, schedule))
    decks = []
    for site, entries in (by_site or {"fide": []}).items():
        empty = _CONTENTS_JSON.validate_json(_valid_json({"name": deck["name"], "site": site}))
        # Through JSON, so that the schedules are checked as those of this version are.
        decks.append(_CONTENTS_JSON.validate_json(_CONTENTS_JSON.dump_json(replace(empty, entries=entries))))
    return sorted(decks, key=lambda contents: -len(contents.entries))


def read_deck_file(path: Path) -> list[Contents]:
    """Return the decks in a file: one, unless it is of version 1 and mixes sites.

    Raises OSError, NewerFileError or DamagedFileError.
    """

    def parse(stored: dict[str, Any]) -> list[Contents]:
        deck = _valid_json(stored["deck"])
        if stored["version"] > 1:
            return [_CONTENTS_JSON.validate_json(deck)]
        try:
            return _first_contents(json.loads(deck), path.stat().st_mtime)
        except (OverflowError, OSError) as error:
            raise ValueError("a time out of range") from error

    return _DECK_FILE.read(path, parse)


def write_deck_file(path: Path, contents: Contents) -> None:
    """Write a deck, whole or not at all. Raises WriteError."""
    _DECK_FILE.write(path, {"deck": _CONTENTS_JSON.dump_python(contents, mode="json")})
