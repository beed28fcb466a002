"""What the Coach's home shows: each person with all that is stored for them, and the preparations."""

from annchess.coach import pupils
from annchess.coach.puzzles import decks
from annchess.coach.report.report import PlayerReport
from annchess.games.games import Speed
from annchess.interface.report.person import report_view
from annchess.interface.report.person_page import cost_chart, report_page, trend_charts
from annchess.interface.web import dropped_games, preparations, repairs
from annchess.interface.web.failures import for_page
from annchess.interface.web.positions import Json, sendable
from annchess.models.identity import PersonId
from annchess.support.errors import InputError
from annchess.support.records import digest

_REPAIRS_SHOWN = 3


def key_of(site: str, name: str) -> str:
    """Return what the page calls a person. It is the same for their report, their cards and their repairs."""
    return PersonId(site, name).key or digest(name)


def _pupil_fields(pupil: pupils.Pupil) -> Json:
    """Return the fields of a person that come from their set-up, such as whether games can be fetched."""
    speeds = [Speed(int(speed)).name.lower() for speed in pupil.selection.speeds]
    return {
        "pupil": pupil.id,
        "updated": pupil.updated,
        "speed": speeds[0] if len(speeds) == 1 else None,
        "can_fetch": not all(map(dropped_games.holds, pupil.sources)),
    }


def _repairs_fields(id: str) -> Json:
    """Return the `summary` of some stored repairs, and the `costliest` of them as boards."""
    found = repairs.REPAIRS.load(id).found
    costliest = []
    for repair in found["repairs"][:_REPAIRS_SHOWN]:
        board = {name: repair[name] for name in ("fen", "played", "better", "opening")}
        costliest.append(board | {"text": f"{repair['habit']} Play {repair['remedy']['san']}."})
    return {"id": id, "summary": found["summary"], "costliest": costliest}


def _people(problems: list[str]) -> dict[str, Json]:
    """Return everyone who has a report, cards or repairs, by key. Unreadable files go into `problems`."""
    people: dict[str, Json] = {}

    def entry(site: str, name: str) -> Json:
        key = key_of(site, name)
        return people.setdefault(key, {"key": key, "name": name, "site": site})

    for pupil in reversed(pupils.list_pupils(problems)):
        entry(pupil.site, pupil.name).update(_pupil_fields(pupil))
    all_decks, deck_problems = decks.listing()
    for deck in all_decks:
        entry(deck.site, deck.name)["deck"] = deck.summary()
    all_repairs, repair_problems = repairs.listing()
    for row in all_repairs:
        entry(row["site"], row["name"])["repairs"] = _repairs_fields(row["id"])
    problems += [*deck_problems, *repair_problems]
    return people


def overview() -> Json:
    """Return the `people`, the `preparations`, and the `problems` of the files that cannot be read."""
    prepared, problems = preparations.listing()
    people = list(_people(problems).values())
    people.sort(key=lambda person: ("pupil" not in person, person["name"].casefold(), person["site"]))
    return sendable({"people": people, "preparations": prepared, "problems": list(map(for_page, problems))})


def forget(key: str) -> None:
    """Delete a person's report, history, dropped games, cards and repairs, as far as they have any."""
    person = _people([]).get(key, {})
    if "repairs" in person:
        repairs.delete(person["repairs"]["id"])
    if "deck" in person:
        decks.delete(person["deck"]["id"])
    if "pupil" in person:
        dropped_games.delete(person["pupil"])
        pupils.forget_pupil(person["pupil"])


def _last_report(pupil_id: str) -> PlayerReport:
    """Return a pupil's last report. Raises InputError if it is gone or damaged."""
    report = pupils.last_report(pupil_id)
    if report is None:
        raise InputError("This report has been deleted. Get or add games to make it again.")
    return report


def describe_report(pupil_id: str) -> Json:
    """Return a pupil's last report with the words and the charts of its saved page."""
    report = _last_report(pupil_id)
    charts = {"cost_chart": cost_chart(report.costs), "trend_charts": trend_charts(report.trends)}
    return sendable(report_view(report) | charts)


def saved_page(pupil_id: str) -> str:
    """Return a pupil's last report as an HTML page that needs no other file."""
    return report_page(_last_report(pupil_id)).decode()
