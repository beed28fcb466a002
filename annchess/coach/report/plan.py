"""The plan: the three topics in which a person has most to gain, with examples and what to do."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import chess
import numpy as np

from annchess.coach.grading import LEAST_LOSS, MISTAKE, Grades
from annchess.coach.mistakes import WINNING, Mistake, mistakes_of
from annchess.coach.person import Person
from annchess.coach.report import results
from annchess.coach.report.costs import Costs
from annchess.coach.report.examples import Example, Examples
from annchess.coach.report.topics import games_by_opening
from annchess.coach.topics import ALL_KINDS, KINDS, TOPICS
from annchess.support.text import counted

PRIORITIES = 3
EXAMPLES = 3
_RECENT_GAMES = 150
"""A mistake that lies so many games back is half as good an example, since the person recalls it less."""
_HASTY = 0.01
"""A move that took under this share of the time left was hasty: three seconds of five minutes."""
_LEAST_FOR_A_PATTERN = 5
_PACE_MOVE = 15
_SURE = 0.9
_LIKELY = 0.6
_MUCH_LESS = 5


@dataclass(frozen=True)
class Cost:
    """The points a game that a person loses in one topic beyond a stronger player, with a 90% interval."""

    topic: str
    title: str
    cost: float
    low: float
    high: float
    games: tuple[int, ...]
    """Those that show it, the clearest first: their places among all the games read, from 0."""
    plies: tuple[int, ...]
    """For each of those games, how many moves came before the position that shows it."""


@dataclass(frozen=True)
class Priority(Cost):
    """One of the three topics in which a person has most to gain."""

    text: str
    """What to do."""
    evidence: str
    """What happened in their games, in counts."""
    personal: bool
    """Whether they do worse here than their peers by more than chance."""
    chance_first: float
    """The probability that it is truly their costliest topic."""
    examples: tuple[Example, ...]


class Planner:
    """Draws up one person's plan from their `calibrated` grades, and the costs that follow from those."""

    def __init__(self, person: Person, grades: Grades, costs: Costs, examples: Examples) -> None:
        self._person = person
        self._grades = grades
        self._costs = costs
        self._examples = examples
        self._errors = mistakes_of(person, grades, LEAST_LOSS)
        self._lost_on_time = results.lost_on_time(person, grades)

    def _candidates(self, topic: str) -> list[Mistake]:
        """Return the person's errors in a topic, with those that would show it best first."""
        errors = [error for error in self._errors if topic in error.topics]
        if topic == "openings" and self._costs.worst_opening:
            games = games_by_opening(self._person)[self._costs.worst_opening]
            errors = [error for error in errors if error.game in games]

        times_played = Counter(map(self._moves_through, errors))

        def merit(error: Mistake) -> float:
            merit = error.worth / (1 + error.game / _RECENT_GAMES)
            if topic == "openings" and error.loss >= MISTAKE:  # learning a line mends one that comes back
                merit *= times_played[self._moves_through(error)]
            if topic == "converting":
                return merit * (3 if self._person.scores[error.game] < 1 else 1)
            is_about_a_motif = topic not in KINDS and error.topics[0] in KINDS
            return merit / 2 if is_about_a_motif and topic != "clock" else merit

        return sorted(errors, key=lambda error: -merit(error))

    def _moves_through(self, error: Mistake) -> bytes:
        """Return a game's moves up to and with an error, which are equal where an error was repeated."""
        first = self._person.games.offsets[error.game]
        return self._person.games.moves[first : first + error.ply + 1].tobytes()

    def _mistakes(self, topic: str) -> list[Mistake]:
        """Return the `_candidates` that lose enough to be called mistakes."""
        return [error for error in self._candidates(topic) if error.loss >= MISTAKE]

    def _flags_matter_most(self) -> bool:
        """Return whether losses on time make up most of what the clock costs."""
        beyond_usual = (self._lost_on_time - results.usually_lost_on_time(self._person)).mean()
        return bool(beyond_usual > self._costs.mean("clock") / 2)

    def _examples_of(self, topic: str, shown: set[tuple[int, int]]) -> Iterator[Example]:
        """Yield examples of a topic, apart from the games and plies `shown`. Repeated positions come last."""
        numbers = self._person.numbers
        unshown = (
            error for error in self._candidates(topic) if (numbers[error.game], error.ply) not in shown
        )
        # The judge gets few tries, and would say the same of each repetition.
        distinct: dict[bytes, Mistake] = {}
        repeated = []
        for error in unshown:
            if self._moves_through(error) in distinct:
                repeated.append(error)
            else:
                distinct[self._moves_through(error)] = error
        sources = [self._examples.confirmed(errors, topic) for errors in (list(distinct.values()), repeated)]
        if topic == "clock":
            sources.insert(
                0 if self._flags_matter_most() else len(sources),
                self._examples.losses_on_time(self._lost_on_time),
            )
        seen = set(shown)
        for example in itertools.chain(*sources):
            if (example.game, example.ply) not in seen:
                seen.add((example.game, example.ply))
                yield example

    def _cost(self, topic: str) -> Cost:
        """Return what a topic costs, and the games that show it."""
        plies: dict[int, int] = {}
        if topic == "clock":
            lengths = np.diff(self._person.games.offsets)
            flagged = np.flatnonzero(results.ran_out_of_time(self._person, self._grades)).tolist()
            plies = {
                game: int(lengths[game])
                for game in sorted(flagged, key=lambda game: -self._lost_on_time[game])
            }
        for mistake in self._mistakes(topic):
            plies.setdefault(mistake.game, mistake.ply)
        low, high = self._costs.interval(topic)
        return Cost(
            topic=topic,
            title=TOPICS[topic].title,
            cost=round(self._costs.mean(topic), 4),
            low=round(low, 4),
            high=round(high, 4),
            games=tuple(int(self._person.numbers[game]) for game in plies),
            plies=tuple(plies.values()),
        )

    def costs(self, priorities: tuple[Priority, ...]) -> tuple[Cost, ...]:
        """Return the costs of the `priorities` and of each topic that a game shows, costliest first."""
        chosen = {priority.topic for priority in priorities}
        return tuple(
            cost for cost in map(self._cost, self._costs.ranking()) if cost.games or cost.topic in chosen
        )

    def priorities(self) -> tuple[Priority, ...]:
        """Return the costliest topics that the person's games can show, the costliest first.

        A topic with too few examples gives way to the next, unless too few have enough.
        """
        found: dict[str, tuple[Example, ...]] = {}
        shown: set[tuple[int, int]] = set()
        for topic in self._costs.ranking():
            found[topic] = tuple(itertools.islice(self._examples_of(topic, shown), EXAMPLES))
            if len(found[topic]) == EXAMPLES:
                shown |= {(example.game, example.ply) for example in found[topic]}
            if len(shown) == PRIORITIES * EXAMPLES:
                break
        # A weakness that is plainly theirs keeps its place, however few moves the judge confirms.
        chosen = sorted(found, key=lambda topic: -EXAMPLES if self._is_plain(topic) else -len(found[topic]))
        return tuple(self._priority(topic, found[topic]) for topic in found if topic in chosen[:PRIORITIES])

    def _is_plain(self, topic: str) -> bool:
        """Return whether a topic is surely the person's costliest."""
        return self._costs.chance_among(topic, 1) >= _SURE

    def _priority(self, topic: str, examples: tuple[Example, ...]) -> Priority:
        """Return a topic as a priority."""
        fields = vars(self._cost(topic))
        if topic == "openings" and self._costs.worst_opening:
            fields["title"] = f"The opening: {self._costs.worst_opening}"
        return Priority(
            **fields,
            text=TOPICS[topic].advice,
            evidence=" ".join(self._evidence(topic)),
            personal=self._costs.is_personal(topic),
            chance_first=self._costs.chance_among(topic, 1),
            examples=examples,
        )

    def _evidence(self, topic: str) -> Iterator[str]:
        """Yield sentences that count what happened in a topic."""
        person = self._person
        mistakes = self._mistakes(topic)
        games = counted(len(person), "game")
        if topic == "clock":
            flagged = results.ran_out_of_time(person, self._grades)
            if flagged.any():
                not_worse = np.count_nonzero(flagged & (self._grades.last_chance >= 0.4))
                yield f"Your time ran out in {flagged.sum()} of {games}."
                if not_worse:
                    yield f"In {not_worse} of those you stood level or better on the board."
            if mistakes:
                yield f"You made {counted(len(mistakes), 'mistake')} in time trouble."
            used = results.time_used(person, _PACE_MOVE)
            if used:
                own, opponents = (f"{share:.0%}" for share in used)
                yield f"By move {_PACE_MOVE} you usually spend {own} of your time, and opponents {opponents}."
        elif topic == "converting":
            winning = (results.best_chances(person, self._grades) >= WINNING) & ~np.isnan(person.scores)
            spoiled = np.count_nonzero(winning & (person.scores < 1))
            yield f"You were winning in {counted(winning.sum(), 'game')}, and failed to win {spoiled}."
        elif topic in KINDS:
            in_games = len({mistake.game for mistake in mistakes})
            yield f"It happened {counted(len(mistakes), 'time')}, in {in_games} of your {games}."
            yield from self._patterns(topic, mistakes)
        else:
            in_games = len({mistake.game for mistake in mistakes})
            yield f"You made {counted(len(mistakes), 'mistake')} there, in {in_games} of your {games}."
            repeated = len(mistakes) - len(set(map(self._moves_through, mistakes)))
            if topic == "openings" and repeated:
                yield f"In {repeated} of them you repeated a mistake in the very same line."

    def _patterns(self, topic: str, mistakes: list[Mistake]) -> Iterator[str]:
        """Yield sentences that count what the mistakes of one kind have in common."""
        if len(mistakes) < _LEAST_FOR_A_PATTERN:
            return
        if topic in ("hanging", "threats"):
            victims = Counter(self._victim(mistake) for mistake in mistakes)
            officers = sum(victims[piece] for piece in (chess.ROOK, chess.QUEEN))
            pieces = officers + sum(victims[piece] for piece in (chess.KNIGHT, chess.BISHOP))
            if pieces > 1:
                yield f"{pieces} of them left a whole piece to be taken, and {officers} a rook or your queen."
        grades = self._grades
        games = self._person.games
        is_hasty = grades.seconds < _HASTY * games.clocks[games.offsets[grades.game] + grades.ply]
        hasty = np.count_nonzero(is_hasty & (grades.kind == ALL_KINDS.index(topic)))
        by_chance = is_hasty.mean() * len(mistakes)
        if hasty >= max(by_chance + 2 * by_chance**0.5, 3):
            yield f"You played {hasty} of them almost at once, with plenty of time left."

    def _victim(self, mistake: Mistake) -> chess.PieceType | None:
        """Return the type of the person's piece that the answer to a mistake captures, if any."""
        if mistake.reply is None:
            return None
        return self._person.board(mistake.game, mistake.ply + 1).piece_type_at(mistake.reply.to_square)

    def certainty(self, priorities: tuple[Priority, ...]) -> str:
        """Return sentences on how sure the order of the priorities is, and how far it is the person's own."""
        first = priorities[0]
        among_three = self._costs.chance_among(first.topic, PRIORITIES)
        if first.chance_first >= _SURE:
            order = "The first is clearly your costliest."
        elif first.chance_first >= _LIKELY:
            order = f"The first is probably your costliest ({_percent(first.chance_first)} likely)."
        else:
            order = (
                f"The order is not settled: the first is {_percent(first.chance_first)} likely to be your "
                f"costliest, and {_percent(among_three)} likely to be among your three costliest."
            )
        last = priorities[-1]
        if last.low <= 0 < first.low and last.cost < first.cost / _MUCH_LESS:
            order += " The last is small beside it, and may cost you nothing."
        ranking = self._costs.ranking()
        chosen = {priority.topic for priority in priorities}
        for topic in ranking[: ranking.index(last.topic)]:
            if topic not in chosen:
                order += f' "{TOPICS[topic].title}" may cost as much, but has too few clear examples.'
        personal = [
            priority.title[0].lower() + priority.title[1:] for priority in priorities if priority.personal
        ]
        if personal:
            return f"{order} You lose more than others of your rating to {' and to '.join(personal)}."
        return (
            f"{order} In none of them are you surely worse than others of your rating, so this is largely "
            "what anyone at your level has to gain. It grows more personal with more games."
        )


def _percent(share: float) -> str:
    """Return a probability to the nearest 5%, and never as a certainty."""
    return f"{min(max(5 * round(20 * share), 5), 95)}%"
