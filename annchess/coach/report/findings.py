"""Weaknesses and strengths beside a person's peers, in words and with the games that show them."""

import itertools
from dataclasses import dataclass

import numpy as np

from annchess.coach.grading import Grades
from annchess.coach.mistakes import mistakes_of
from annchess.coach.person import Person
from annchess.coach.report.examples import Example, Examples
from annchess.coach.report.significance import STRENGTH, WEAKNESS, Difference, differences
from annchess.coach.report.topics import KIND_TITLES, Row, Topic, expected_scores, row_of
from annchess.coach.topics import ALL_KINDS
from annchess.support.text import counted

_MOST_FINDINGS = 5
_MOST_STRENGTHS = 3
_MOST_CITED = 8
"""Games a finding."""
_MOST_EXAMPLES = 3


@dataclass(frozen=True)
class Finding:
    """A weakness or a strength."""

    text: str
    topic: str
    """The name of its row in the tables."""
    games: tuple[int, ...]
    """Some that show it, the clearest first: their places among all the games read, from 0."""
    examples: tuple[Example, ...] = ()


def _sentence(difference: Difference, row: Row) -> str:
    """Return the sentence that states a difference, with the figures of its topic's `row`."""
    subject = difference.topic.subject
    if difference.in_results:
        return (
            f"{subject}: a score of {row.score:.0%} in {counted(row.games, 'game')}, "
            f"where the ratings predict {row.expected_score:.0%}."
        )
    return (
        f"{subject}: {counted(row.mistakes, 'mistake')} in {counted(row.games, 'game')}, "
        f"where peers would make {row.expected_mistakes:.0f}."
    )


def _weakness(difference: Difference, person: Person, grades: Grades, examples: Examples) -> Finding:
    """Return a weakness as a finding, with examples that the judge confirms and other games that show it.

    For bad results, any mistake in a game that the person did not win will do.
    """
    topic = difference.topic
    if difference.in_results:
        shows_it = np.isin(grades.game, topic.games) & (person.scores[grades.game] < 1)
    else:
        shows_it = (grades.mistakes * topic.cells).any(axis=1)
    moves = set(zip(grades.game[shows_it].tolist(), grades.ply[shows_it].tolist(), strict=True))
    mistakes = [mistake for mistake in mistakes_of(person, grades) if (mistake.game, mistake.ply) in moves]
    kind = ALL_KINDS[KIND_TITLES.index(topic.name)] if topic.table == "kind" else None
    shown = tuple(itertools.islice(examples.confirmed(mistakes, kind), _MOST_EXAMPLES))
    games = [mistake.game for mistake in mistakes]
    if difference.in_results:
        games += topic.games[person.scores[topic.games] == 0].tolist()
    numbers = [example.game for example in shown] + person.numbers[games].tolist()
    cited = tuple(dict.fromkeys(numbers))[:_MOST_CITED]
    return Finding(_sentence(difference, row_of(topic, person, grades)), topic.name, cited, shown)


def _strength(difference: Difference, person: Person, grades: Grades) -> Finding:
    """Return a strength as a finding, with the games of the best results or of the most mistakes avoided."""
    topic = difference.topic
    if difference.in_results:
        merit = np.nan_to_num(person.scores)
    else:
        avoided = ((grades.expected - grades.mistakes) * topic.cells).sum(axis=1)
        merit = np.bincount(grades.game, avoided, len(person))
    best_games = topic.games[np.argsort(-merit[topic.games], kind="stable")][:_MOST_EXAMPLES]
    cited = tuple(person.numbers[best_games].tolist())
    return Finding(_sentence(difference, row_of(topic, person, grades)), topic.name, cited)


def weaknesses_in(
    topics: list[Topic], person: Person, grades: Grades, examples: Examples
) -> tuple[Finding, ...]:
    """Return the topics in which the person does worse than their peers by more than chance, surest first."""
    weak = differences(topics, grades, person.scores, expected_scores(person), WEAKNESS)[:_MOST_FINDINGS]
    return tuple(_weakness(difference, person, grades, examples) for difference in weak)


def strengths_in(topics: list[Topic], person: Person, grades: Grades) -> tuple[Finding, ...]:
    """Return the topics in which the person beats their peers by more than chance, surest first."""
    strong = differences(topics, grades, person.scores, expected_scores(person), STRENGTH)[:_MOST_STRENGTHS]
    return tuple(_strength(difference, person, grades) for difference in strong)
