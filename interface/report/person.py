"""The report on one person in words: as JSON, as text, and as the view that the page and the board show."""

import shutil
import textwrap
from dataclasses import asdict
from typing import Any

from annchess.coach.grading import STRONGER_BY
from annchess.coach.report.examples import Example
from annchess.coach.report.plan import Cost
from annchess.coach.report.report import PlayerReport
from annchess.coach.report.significance import LEVEL
from annchess.coach.report.topics import FEWEST_ROW_GAMES, Row
from annchess.interface.options.shell import command_line
from annchess.players.ratings import rating_text
from annchess.support.text import counted, printable

_TITLES = {
    "kind": "Kinds of mistake",
    "opening": "By opening, in the first 20 moves",
    "phase": "By phase",
    "colour": "By colour",
    "time left": "By time left",
    "position": "By position",
}
_COSTS_TEXT = (
    f"Each size is what you lose beyond a player who is {STRONGER_BY} points stronger and has your "
    "positions, with a 90% interval. A won game is one point."
)
_METHOD = (
    "A mistake loses at least 10 points of winning chance in a short search. Peers are the model at the "
    f"same rating, in the same positions. At most {LEVEL:.0%} of players with no weakness get a finding by "
    "chance, and likewise a strength. A score is that of the games which reach the row, with what the "
    "ratings predict in brackets."
)
_UNCORRECTED = (
    "This model was never fitted to real people's results, so its peers and its rating are uncorrected. "
    "The rating may be further off than its interval says."
)
_WIDTH = 100
"""Of a line in the terminal, if that is no narrower."""


def _rating_sentences(report: PlayerReport) -> str:
    """Return the estimated rating with its interval, or nothing if there is none or the tags already say."""
    rating = report.rating
    if rating.estimate is None or report.tagged_rating:
        return ""
    return (
        f"The moves and results suggest a rating of {rating_text(rating.estimate, rating.scale)} "
        f"(95% interval: {rating.low} to {rating.high})."
    )


def _plan_heading(report: PlayerReport) -> str:
    """Return what the plan is for: the step from the person's rating to that of the stronger player."""
    rating = report.tagged_rating or report.rating.estimate
    if not rating:
        return "What to work on"
    rounded = round(rating, -1)
    return f"What stands between {rounded} and {rounded + STRONGER_BY}"


def _hundredfold(points: float) -> str:
    """Return points a game as points in 100 games, with a decimal only if there would be little else."""
    hundredfold = round(100 * points, 1) + 0.0  # the sum turns −0.0 into 0.0
    return (f"{hundredfold:.0f}" if abs(hundredfold) >= 9.95 else f"{hundredfold:.1f}").replace("-", "−")


def _size(cost: Cost) -> str:
    """Return a cost and its interval in words."""
    interval = f"{_hundredfold(cost.low)} to {_hundredfold(cost.high)}"
    return f"{_hundredfold(cost.cost)} points in 100 games ({interval})"


def _drill(report: PlayerReport, topic: str) -> str:
    """Return the command that makes the drills of a topic."""
    games = [*(report.sources or ["GAMES"])]
    if not all(source.lower().endswith(f":{report.name.lower()}") for source in games):
        games += ["--player", report.name]
    if report.speeds:
        games += ["--speed", ",".join(report.speeds)]
    if topic == "openings":
        return command_line("annchess", "prepare", *games, "--repair")
    return command_line("annchess", "puzzles", *games, "--drills", "--theme", topic)


def _cards_text(report: PlayerReport) -> str:
    """Return a sentence on the cards that are due, or nothing if none is."""
    if not report.cards_due:
        return ""
    return f"{counted(report.cards_due, 'card')} {'is' if report.cards_due == 1 else 'are'} due."


def _model_notes(report: PlayerReport) -> list[str]:
    """Return what a reader must know about the model behind the report's figures, if anything."""
    return [_UNCORRECTED] if report.tables and not report.calibrated else []


def _verdict(report: PlayerReport) -> str:
    """Return what stands in for findings when there are none, or else nothing."""
    if report.findings or not report.tables:
        return ""
    return "No row of these tables is worse than your peers' by more than chance."


def _cells(row: Row, of_kind: bool) -> list[str]:
    """Return a row's cells as text. A row `of_kind` of mistake has no score."""
    cells = [row.name, f"{row.games:,}"]
    if not of_kind:
        score = "" if row.score is None else f"{row.score:.0%}"
        if row.expected_score is not None:
            score += f" ({row.expected_score:.0%})"
        cells.append(score)
    return [*cells, f"{row.mistakes:,}", f"{row.expected_mistakes:,.0f}"]


def _table_view(report: PlayerReport, name: str) -> dict[str, Any]:
    """Return one of the report's tables as `title`, `heads` and `rows`, without rows of a few games.

    A row has its `cells`, a `mark`, its `games` and the `plies` at which to open those.
    """
    marks = {strength.topic: "strength" for strength in report.strengths}
    marks |= {finding.topic: "weakness" for finding in report.findings}
    of_kind = name == "kind"
    middle_heads = [] if of_kind else ["Score"]
    return {
        "title": _TITLES[name],
        "heads": ["", "Games", *middle_heads, "Mistakes", "Peers"],
        "rows": [
            {
                "cells": _cells(row, of_kind),
                "mark": marks.get(row.name),
                "games": row.numbers,
                "plies": row.plies,
            }
            for row in report.tables[name]
            if row.games >= FEWEST_ROW_GAMES
        ],
    }


def report_json(report: PlayerReport) -> dict[str, Any]:
    """Return what `report --json` prints, but for `out`. Cited games have a title and an address only."""
    fields = asdict(report)
    for priority, described in zip(report.priorities, fields["priorities"], strict=True):
        described |= {"size": _size(priority), "drill": _drill(report, priority.topic)}
    for finding in fields["findings"]:
        for example in finding["examples"]:
            example |= {"move": example["played"], "best": example["better"]}
    cited = {number: {"title": game.title, "url": game.url} for number, game in report.cited.items()}
    return fields | {"cited": cited}


def report_view(report: PlayerReport) -> dict[str, Any]:
    """Return the report's fields with the words and the cells that the page and the board both show."""
    tables = [_table_view(report, name) for name in _TITLES if name in report.tables]
    return report_json(report) | {
        "plan_heading": _plan_heading(report),
        "costs_text": _COSTS_TEXT,
        "costs": [
            asdict(cost) | {"size": _size(cost), "figure": _hundredfold(cost.cost)} for cost in report.costs
        ],
        "cards_text": _cards_text(report),
        "rating_text": _rating_sentences(report),
        "notes": [*report.incomplete, *_model_notes(report)],
        "verdict": _verdict(report),
        "method": _METHOD if tables else "",
        "tables": [table for table in tables if table["rows"]],
        "cited": {number: asdict(game) for number, game in report.cited.items()},
    }


def _wrapped(text: str, indent: str = "") -> list[str]:
    """Return a text as lines that fit the terminal. The first begins with `indent`, and the rest line up."""
    width = min(shutil.get_terminal_size((_WIDTH, 0)).columns, _WIDTH)
    return textwrap.wrap(
        printable(text),
        width,
        initial_indent=indent,
        subsequent_indent=" " * len(indent),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _example_lines(report: PlayerReport, example: Example) -> list[str]:
    """Return an example as an item of a list, with its game's address at that move, or else its title."""
    game = report.cited[example.game]
    where = game.title
    if game.url:
        where = f"{game.url}#{example.ply}" if "lichess.org" in game.url else game.url
    return _wrapped(f"{example.text} ({where})", "   - ")


def _plan_lines(report: PlayerReport) -> list[str]:
    """Return the plan as lines: each priority with its examples and its drill, and how sure it all is."""
    if not report.priorities:
        return []
    lines = ["", f"{_plan_heading(report)}:"]
    for number, priority in enumerate(report.priorities, 1):
        lines += ["", *_wrapped(f"{priority.title}: {_size(priority)}", f"{number}. ")]
        lines += _wrapped(f"{priority.evidence} {priority.text}", "   ")
        for example in priority.examples:
            lines += _example_lines(report, example)
        lines.append(f"   Drill it: {printable(_drill(report, priority.topic))}")
    return [*lines, "", *_wrapped(f"{_COSTS_TEXT} {report.plan_text}")]


def _week_lines(report: PlayerReport) -> list[str]:
    """Return the lines on what has happened since the last report, with the costliest moments."""
    lines = []
    if report.progress:
        lines += ["", *_wrapped(report.progress.text)]
        for movement in report.progress.priorities:
            lines += _wrapped(f"{movement.title}: {movement.text}", "   - ")
    if report.moments:
        lines += ["", "The costliest moments of your latest games:"]
        for moment in report.moments:
            lines += _example_lines(report, moment)
    if report.trends:
        accuracies = " ".join(f"{point.accuracy or 0:4.0f}" for point in report.trends)
        mistakes = " ".join(f"{point.mistakes:4.1f}" for point in report.trends)
        lines += ["", f"Trends, by {report.trends[0].games} games, the oldest first:"]
        lines += [f"   Accuracy, %            {accuracies}", f"   Mistakes in 100 moves  {mistakes}"]
    if report.cards_due:
        lines += ["", f"{_cards_text(report)} Play them with `annchess practise`."]
    return lines


def _peers_lines(report: PlayerReport) -> list[str]:
    """Return the lines on weaknesses and strengths beside the person's peers, if any stands out."""
    texts = [f"A weakness. {finding.text}" for finding in report.findings]
    texts += [f"A strength. {strength.text}" for strength in report.strengths]
    lines = [line for text in texts for line in _wrapped(text, "   - ")]
    return ["", "Beside others of your rating:", *lines] if lines else []


def report_lines(report: PlayerReport) -> list[str]:
    """Return the lines that `report` prints: the summary, the plan, the week, and the findings."""
    opening = [f"{report.name}. {report.summary}", _rating_sentences(report), *_model_notes(report)]
    lines = [line for text in opening for line in _wrapped(text)]
    return [*lines, *_plan_lines(report), *_week_lines(report), *_peers_lines(report), ""]
