"""What is remembered of a person from one report to the next, and the progress and trends that it shows."""

import datetime
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from annchess.coach.grading import MISTAKE, Grades
from annchess.coach.mistakes import situations_of
from annchess.coach.person import Person
from annchess.coach.report.results import ran_out_of_time
from annchess.coach.topics import ALL_KINDS, KINDS, TOPICS
from annchess.support.text import counted

_MOST_GAMES = 5000
"""How many games' figures are remembered. The oldest go first."""
_BASELINE_GAMES = 200
_FIRST_WEEK_GAMES = 20
_FEWEST_COMPARED = 5
_Z_95 = 1.96
_TREND_POINTS = 12
_TREND_STEPS = (10, 20, 25, 50)
"""Games to a point of a trend: the fewest with which all the games fit."""


@dataclass(frozen=True)
class GameFigures:
    """The few figures of one game that progress and trends need."""

    key: str
    date: int
    """YYYYMMDD, with zeros for unknown parts."""
    speed: int
    visit: int
    """The index of the visit at which the game was new. It is 0 for an old game that turned up later."""
    score: float | None
    accuracy: float | None
    moves: int
    mistakes: int
    counts: dict[str, int]
    """The mistakes by topic, without zeros. A fallen flag counts as one of the clock's."""


@dataclass(frozen=True)
class Visit:
    """A report that was the first, or that found new games."""

    time: float
    """In seconds since 1970."""
    priorities: tuple[str, ...]


@dataclass(frozen=True)
class Movement:
    """How often a priority's mistakes happened, in a game, before it became one and since."""

    topic: str
    title: str
    before: float
    after: float
    verdict: str
    """`better` or `worse` if the change is more than chance, and otherwise `unclear`."""
    text: str


@dataclass(frozen=True)
class Progress:
    """What has happened since an earlier report."""

    since: str
    """That report's date, as YYYY-MM-DD."""
    games: int
    """How many games have been played since."""
    new_games: int
    """How many of them this report is the first to see. With none, the rest is as it was last time."""
    text: str
    priorities: tuple[Movement, ...]
    """Those of the earlier report."""


@dataclass(frozen=True)
class TrendPoint:
    """The figures of some consecutive games."""

    first: str | None
    """The date of the first, as YYYY-MM-DD or as much of that as is known."""
    last: str | None
    games: int
    accuracy: float | None
    """From 0 to 100."""
    mistakes: float
    """In 100 moves."""
    score: float | None


def _known(value: float) -> float | None:
    """Return a number as a plain float, or None for NaN."""
    return None if math.isnan(value) else float(value)


def figures_of(person: Person, grades: Grades) -> list[GameFigures]:
    """Return the figures of each of the person's games, as of a first visit."""

    def by_game(moves: np.ndarray) -> np.ndarray:
        """Return int64[games]: how many of the moves that the mask bool[n] picks are in each game."""
        return np.bincount(grades.game[moves], minlength=len(person))

    is_mistake = grades.loss >= MISTAKE
    in_topic = {kind: grades.kind == ALL_KINDS.index(kind) for kind in KINDS} | situations_of(person, grades)
    counts = {topic: by_game(is_mistake & moves) for topic, moves in in_topic.items()}
    counts["clock"] += ran_out_of_time(person, grades)
    moves = by_game(np.ones_like(is_mistake))
    mistakes = by_game(is_mistake)
    return [
        GameFigures(
            key=person.key(game),
            date=int(person.games.dates[game]),
            speed=int(person.games.speeds[game]),
            visit=0,
            score=_known(person.scores[game]),
            accuracy=_known(grades.accuracy[game]),
            moves=int(moves[game]),
            mistakes=int(mistakes[game]),
            counts={topic: int(count[game]) for topic, count in counts.items() if count[game]},
        )
        for game in range(len(person))
    ]


def _day(time: float) -> str:
    """Return the local date of a moment, as YYYY-MM-DD."""
    return datetime.datetime.fromtimestamp(time).date().isoformat()


def _date_text(date: int) -> str | None:
    """Return YYYYMMDD as YYYY-MM-DD without its unknown parts, or None if all are."""
    parts = (f"{date // 10_000:04}", f"{date // 100 % 100:02}", f"{date % 100:02}")
    return "-".join(part for part in parts if int(part)) if date >= 10_000 else None


def _movement(topic: str, before: Sequence[GameFigures], after: Sequence[GameFigures]) -> Movement:
    """Compare a topic's mistakes in two sets of games, of which neither is empty."""
    earlier, later = (np.array([game.counts.get(topic, 0) for game in games]) for games in (before, after))
    both = np.concatenate([earlier, later])
    # Counts vary at least as a Poisson process does, whatever a few games suggest.
    error = math.sqrt(max(both.var(), both.mean()) * (1 / len(earlier) + 1 / len(later)))
    change = later.mean() - earlier.mean()
    verdict = "unclear"
    if min(len(earlier), len(later)) >= _FEWEST_COMPARED and abs(change) > _Z_95 * error:
        verdict = "better" if change < 0 else "worse"
    comment = {
        "better": "That is a real improvement.",
        "worse": "That is worse by more than chance.",
        "unclear": "The difference may be chance." if change else "",
    }[verdict]
    text = (
        f"{counted(later.sum(), 'time')} in the {counted(len(later), 'game')} since it became a priority, "
        f"where your earlier rate would give {earlier.mean() * len(later):.0f}. {comment}"
    )
    return Movement(
        topic=topic,
        title=TOPICS[topic].title,
        before=round(float(earlier.mean()), 3),
        after=round(float(later.mean()), 3),
        verdict=verdict,
        text=text.rstrip(),
    )


def _mean(values: Sequence[float | None], decimals: int) -> float | None:
    """Return the rounded mean of the values that are known, or None if none is."""
    known = [value for value in values if value is not None]
    return round(sum(known) / len(known), decimals) if known else None


def _trend_point(games: Sequence[GameFigures]) -> TrendPoint:
    """Return the figures of some games, which are given newest first."""
    moves = sum(game.moves for game in games)
    return TrendPoint(
        first=_date_text(games[-1].date),
        last=_date_text(games[0].date),
        games=len(games),
        accuracy=_mean([game.accuracy for game in games], 1),
        mistakes=round(100 * sum(game.mistakes for game in games) / max(moves, 1), 1),
        score=_mean([game.score for game in games], 3),
    )


def _week_text(week: Sequence[GameFigures], earlier: Sequence[GameFigures], since: str) -> str:
    """Return sentences on the results and the accuracy of the `week`'s games, beside `earlier` ones."""
    wins, draws, losses = (sum(game.score == score for game in week) for score in (1, 0.5, 0))
    text = f"{counted(len(week), 'game')} since {since}: {wins} won, {draws} drawn and {losses} lost."
    now, before = (_mean([game.accuracy for game in games], 1) for games in (week, earlier))
    if now is not None and before is not None:
        text += f" Your accuracy was {now:.1f}%, against {before:.1f}% before."
    return text


@dataclass(frozen=True)
class History:
    """All that a person's reports have seen."""

    visits: tuple[Visit, ...] = ()
    """The oldest first."""
    games: tuple[GameFigures, ...] = field(default=(), repr=False)
    """The newest first."""

    def after_report(
        self, figures: Sequence[GameFigures], priorities: Sequence[str], now: float
    ) -> "History":
        """Return the history with one more report, on games that are given newest first.

        A game is new if no report has seen it, nor a later game at its speed. A report with no new games
        takes the place of the last, so that asking twice does not use up a week.
        """
        visit_of = {game.key: game.visit for game in self.games}
        latest = {game.speed: game.date for game in reversed(self.games)}
        newest_of_all = max(latest.values(), default=0)
        seen_now = {}
        for game in figures:
            is_recent = game.date == 0 or game.date >= latest.get(game.speed, newest_of_all)
            visit = visit_of.get(game.key, len(self.visits) if is_recent else 0)
            seen_now[game.key] = replace(game, visit=visit)
        games = [*seen_now.values(), *(game for game in self.games if game.key not in seen_now)]
        games.sort(key=lambda game: (game.date, game.visit), reverse=True)

        # A report on too few games has no plan, and leaves the last one standing.
        planned = tuple(priorities) or (self.visits[-1].priorities if self.visits else ())
        if any(game.visit == len(self.visits) for game in games):
            visits = (*self.visits, Visit(now, planned))
        else:
            visits = (*self.visits[:-1], replace(self.visits[-1], priorities=planned))
        return History(visits, tuple(games[:_MOST_GAMES]))

    def at_speeds(self, speeds: set[int]) -> "History":
        """Return the history of the games at some speeds, since others would not compare."""
        return replace(self, games=tuple(game for game in self.games if game.speed in speeds))

    def week(self) -> list[GameFigures]:
        """Return the games that were new at the last visit, or after only one the newest few."""
        week = [game for game in self.games if game.visit == len(self.visits) - 1]
        return week if week and len(self.visits) > 1 else list(self.games[:_FIRST_WEEK_GAMES])

    def _up_to(self, visit: int) -> list[GameFigures]:
        """Return the newest of the games that were played before a visit."""
        return [game for game in self.games if game.visit <= visit][:_BASELINE_GAMES]

    def progress(self, has_new_games: bool) -> Progress:
        """Return what has happened since the visit before the last. It needs an earlier report."""
        last = len(self.visits) - 1
        week = [game for game in self.games if game.visit == last]
        nothing_new = f"There are no new games since {_day(self.visits[last].time)}."
        if not last or not week:
            return Progress(_day(self.visits[last].time), 0, 0, nothing_new, ())
        movements = []
        for topic in self.visits[last - 1].priorities:
            began = last - 1
            while began and topic in self.visits[began - 1].priorities:
                began -= 1
            if self._up_to(began):
                movements.append(
                    _movement(topic, self._up_to(began), [game for game in self.games if game.visit > began])
                )
        since = _day(self.visits[last - 1].time)
        text = _week_text(week, self._up_to(last - 1), since)
        if not has_new_games:
            return Progress(since, len(week), 0, f"{nothing_new} Before that, {text}", tuple(movements))
        return Progress(since, len(week), len(week), text, tuple(movements))

    def trends(self) -> tuple[TrendPoint, ...]:
        """Return the figures of two or more equal stretches of the newest games, the oldest first."""
        fitting = (step for step in _TREND_STEPS if len(self.games) < step * (_TREND_POINTS + 1))
        step = next(fitting, _TREND_STEPS[-1])
        starts = range(0, len(self.games) - step + 1, step)[:_TREND_POINTS]
        points = [_trend_point(self.games[start : start + step]) for start in reversed(starts)]
        return tuple(points) if len(points) > 1 else ()
