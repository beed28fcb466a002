"""The report on one person: its record, and drawing it up from their graded moves."""

import itertools
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from annchess.coach.constants import constants_of, fitted_constants
from annchess.coach.game_cache import GameCache
from annchess.coach.grading import Grades
from annchess.coach.mistakes import Mistake, mistakes_of
from annchess.coach.person import Person
from annchess.coach.report.calibration import calibrated
from annchess.coach.report.costs import costs_of
from annchess.coach.report.examples import Example, Examples
from annchess.coach.report.findings import Finding, strengths_in, weaknesses_in
from annchess.coach.report.history import Progress, TrendPoint
from annchess.coach.report.plan import Cost, Planner, Priority
from annchess.coach.report.rating import RatingEstimate
from annchess.coach.report.results import lost_on_time, ran_out_of_time
from annchess.coach.report.topics import KIND_TITLES, Row, Topic, row_of, topics_of
from annchess.games.pgn.export import pgn_text
from annchess.models.file import Model
from annchess.review.judging import Judge
from annchess.support.text import counted

FEWEST_GAMES = 10
FEWEST_MOVES = 150
_MOMENTS = 3


@dataclass(frozen=True)
class CitedGame:
    """One of the games of a report."""

    title: str
    colour: str
    """The person's."""
    url: str | None
    pgn: str
    mistakes: dict[int, str]
    """By how many moves came before each of the person's mistakes, the screen's better move in UCI."""


@dataclass(frozen=True)
class PlayerReport:
    """What one person should work on, how that is going, and how they compare with their peers."""

    name: str
    games: int
    summary: str
    rating: RatingEstimate
    """From the moves and results, and no rating tag."""
    tagged_rating: int | None
    """The median of their rating tags, on the same scale as `rating`."""
    priorities: tuple[Priority, ...] = ()
    """The plan, the costliest first."""
    plan_text: str = ""
    """How sure their order is, and how personal they are."""
    costs: tuple[Cost, ...] = ()
    """Every topic that their games can show, the costliest first."""
    progress: Progress | None = None
    """None in a person's first report."""
    moments: tuple[Example, ...] = ()
    """The costliest of the new games, or in a first report of the newest."""
    trends: tuple[TrendPoint, ...] = ()
    cards_due: int = 0
    findings: tuple[Finding, ...] = ()
    """Weaknesses beside their peers, the surest first."""
    strengths: tuple[Finding, ...] = ()
    tables: dict[str, tuple[Row, ...]] = field(default_factory=dict)
    """By `colour`, `opening`, `phase`, `time left`, `position` and `kind`."""
    cited: dict[int, CitedGame] = field(default_factory=dict)
    """The report's games, by their places among all that were read."""
    calibrated: bool = True
    """Whether the model has constants that correct its peers and its rating. If not, both are as it says."""
    incomplete: tuple[str, ...] = ()
    """A sentence for each way in which an account's games are missing or stale."""
    pupil: str = ""
    """The id under which the person is remembered."""
    sources: tuple[str, ...] = ()
    """Names by which the games can be read again, if they have any."""
    speeds: tuple[str, ...] = ()
    """The only speeds that were asked for, if any were."""


def is_enough(person: Person) -> bool:
    """Return whether there are enough of the person's games and moves for a report to claim anything."""
    return len(person) >= FEWEST_GAMES and person.games.chosen.sum() >= FEWEST_MOVES


def _cited_game(person: Person, game: int, mistakes: list[Mistake]) -> CitedGame:
    """Return one of the person's games with a title, given their mistakes in it."""
    record = person.record(game)
    tags = record.headers
    title = f"{tags['White']} – {tags['Black']}, {tags['Result']}"
    date = tags["Date"].replace(".??", "")
    if date != "????":
        title += f", {date}"
    colour = "black" if person.sides[game] else "white"
    better = {mistake.ply: mistake.better.uci() for mistake in mistakes}
    return CitedGame(title, colour, person.url(game), pgn_text(record), better)


def _too_few_text(person: Person) -> str:
    """Return the summary of a report on too few games, which says how many are needed."""
    return (
        f"Too few games for a plan: {counted(len(person), 'game')}, with "
        f"{counted(person.games.chosen.sum(), 'move')} of theirs. It needs {FEWEST_GAMES} games "
        f"and {FEWEST_MOVES} moves, and is surer from 100 games on."
    )


def _summary(person: Person, grades: Grades) -> str:
    """Return two sentences: the person's results, and their mistakes beside those of peers."""
    wins, draws, losses = (np.count_nonzero(person.scores == score) for score in (1, 0.5, 0))
    results = f"{counted(len(person), 'game')}: {wins:,} won, {draws:,} drawn and {losses:,} lost"
    on_time = np.count_nonzero(ran_out_of_time(person, grades) & (person.scores == 0))
    if on_time:
        results += f" ({on_time:,} on time)"
    mistakes = f"{counted(round(grades.mistakes.sum()), 'mistake')} in {counted(len(grades.game), 'move')}"
    return f"{results}. {mistakes}, where peers would make {grades.expected.sum():,.0f}."


def _tables(topics: list[Topic], person: Person, grades: Grades) -> dict[str, tuple[Row, ...]]:
    """Return the topics' rows by the name of their table, with the commonest named kinds of mistake first."""
    tables: dict[str, list[Row]] = {}
    for topic in topics:
        tables.setdefault(topic.table, []).append(row_of(topic, person, grades))
    tables["kind"].sort(key=lambda row: (row.name == KIND_TITLES[-1], -row.mistakes))
    return {name: tuple(rows) for name, rows in tables.items()}


class Reporter:
    """Draws conclusions from the grades that `model` gave one person's moves.

    The judge checks the examples, and `verdicts` keeps what it says.
    """

    def __init__(
        self,
        person: Person,
        grades: Grades,
        rating: RatingEstimate,
        model: Model,
        judge: Judge,
        verdicts: GameCache,
    ) -> None:
        level = person.usual_rating() or rating.estimate or 0
        self._person = person
        self._grades = calibrated(grades, person, level, constants_of(model).peers)
        self._rating = rating
        self._is_calibrated = fitted_constants(model) is not None
        self._examples = Examples(person, self._grades, judge, verdicts)
        self._mistakes = mistakes_of(person, self._grades)

    def report(self, seed: int) -> PlayerReport:
        """Return all of the report that does not depend on earlier ones."""
        person = self._person
        grades = self._grades
        mistakes_by_game = defaultdict(list)
        for mistake in self._mistakes:
            mistakes_by_game[mistake.game].append(mistake)
        report = PlayerReport(
            name=person.names[0],
            games=len(person),
            summary=_too_few_text(person),
            rating=self._rating,
            tagged_rating=person.usual_rating(),
            cited={
                number: _cited_game(person, game, mistakes_by_game[game])
                for game, number in enumerate(person.numbers.tolist())
            },
            calibrated=self._is_calibrated,
            incomplete=person.incomplete,
        )
        if not is_enough(person):
            return report
        planner = Planner(person, grades, costs_of(person, grades, seed), self._examples)
        priorities = planner.priorities()
        topics = topics_of(person, grades)
        return replace(
            report,
            summary=_summary(person, grades),
            priorities=priorities,
            plan_text=planner.certainty(priorities),
            costs=planner.costs(priorities),
            findings=weaknesses_in(topics, person, grades, self._examples),
            strengths=strengths_in(topics, person, grades),
            tables=_tables(topics, person, grades),
        )

    def moments(self, keys: Collection[str]) -> tuple[Example, ...]:
        """Return the costliest moments of the games with these keys: mistakes, and losses on time."""
        person = self._person
        games = [game for game in range(len(person)) if person.key(game) in keys]
        # A mistake in a game that was won all the same cost nothing in the end.
        mistakes = [mistake for mistake in self._mistakes if mistake.game in games]
        mistakes.sort(key=lambda mistake: (person.scores[mistake.game] == 1, -mistake.loss))
        on_time = np.where(np.isin(np.arange(len(person)), games), lost_on_time(person, self._grades), 0)
        found = [
            *itertools.islice(self._examples.confirmed(mistakes), _MOMENTS),
            *itertools.islice(self._examples.losses_on_time(on_time), 1),
        ]
        return tuple(sorted(found, key=lambda example: -example.loss)[:_MOMENTS])
