"""One person's strengths and weaknesses, from their graded moves."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import chess
import numpy as np

from annchess.coach.constants import constants_of, fitted_constants
from annchess.coach.grading import Grades
from annchess.coach.kinds import kind_of
from annchess.coach.person import Person
from annchess.coach.report.rating import RatingEstimate
from annchess.coach.report.significance import STRENGTH, WEAKNESS, Difference, differences
from annchess.coach.report.topics import KIND_TITLES, Row, Topic, expected_scores, row_of, topics_of
from annchess.coach.topics import ALL_KINDS
from annchess.games.pgn.export import pgn_text
from annchess.models.file import Model
from annchess.policies.context import Context
from annchess.review.explanation import explanation_of
from annchess.review.judging import Judge, judge_move
from annchess.support.text import counted

FEWEST_GAMES = 10
FEWEST_MOVES = 150
_MOST_FINDINGS = 5
_MOST_STRENGTHS = 3
_MOST_CITED = 8
"""Games a finding."""
_MOST_EXAMPLES = 3
_MOST_TRIES = 5
"""How many of a finding's mistakes the judge is asked to confirm as examples."""


@dataclass(frozen=True)
class Example:
    """A mistake that the judge has confirmed."""

    game: int
    """Its game's place among all the games read, from 0."""
    ply: int
    """How many moves came before it."""
    fen: str
    move: str
    """In UCI, as is `best`."""
    best: str
    text: str


@dataclass(frozen=True)
class Finding:
    """A weakness or a strength."""

    text: str
    topic: str
    """The name of its row in the tables."""
    games: tuple[int, ...]
    """Some that show it, the clearest first: their places among all the games read, from 0."""
    examples: tuple[Example, ...] = ()


@dataclass(frozen=True)
class CitedGame:
    """A game that a finding names."""

    title: str
    colour: str
    """The person's."""
    url: str | None
    pgn: str


@dataclass(frozen=True)
class PlayerReport:
    """One person's strengths and weaknesses beside their peers."""

    name: str
    games: int
    summary: str
    rating: RatingEstimate
    """From the moves and results, and no rating tag."""
    tagged_rating: int | None
    """The median of their rating tags, on the same scale as `rating`."""
    findings: tuple[Finding, ...] = ()
    """Weaknesses, the surest first."""
    strengths: tuple[Finding, ...] = ()
    tables: dict[str, tuple[Row, ...]] = field(default_factory=dict)
    """By `colour`, `opening`, `phase`, `time left`, `position` and `kind`."""
    cited: dict[int, CitedGame] = field(default_factory=dict)
    """The games that findings and strengths name."""
    calibrated: bool = True
    """Whether the model has constants that correct its peers and its rating. If not, both are as it says."""
    incomplete: tuple[str, ...] = ()
    """A sentence for each way in which an account's games are missing or stale."""


def is_enough(person: Person) -> bool:
    """Return whether there are enough of the person's games and moves for a report to claim anything."""
    return len(person) >= FEWEST_GAMES and person.games.chosen.sum() >= FEWEST_MOVES


def empty_report(person: Person, model: Model) -> PlayerReport:
    """Return the report on too few games, which only says how many are needed."""
    summary = (
        f"Too few games to say anything: {counted(len(person), 'game')}, with "
        f"{counted(person.games.chosen.sum(), 'move')} of theirs. A report needs {FEWEST_GAMES} games "
        f"and {FEWEST_MOVES} moves, and finds more from 100 games on."
    )
    return PlayerReport(
        name=person.names[0],
        games=len(person),
        summary=summary,
        rating=RatingEstimate(None, None, None, person.site.name.lower()),
        tagged_rating=person.usual_rating(),
        calibrated=fitted_constants(model) is not None,
        incomplete=person.incomplete,
    )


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


def _worst_moves(difference: Difference, person: Person, grades: Grades) -> np.ndarray:
    """Return indices into `grades`: in each game the mistake that best shows a weakness, the worst first.

    The worst is the dearest that is least shared by peers. For bad results, any mistake in a game that the
    person did not win will do.
    """
    topic = difference.topic
    if difference.in_results:
        not_won = person.scores[grades.game] < 1
        shows_it = grades.mistakes.any(axis=1) & np.isin(grades.game, topic.games) & not_won
    else:
        shows_it = (grades.mistakes * topic.cells).any(axis=1)
    moves = np.flatnonzero(shows_it)
    avoided_by_peers = 1 - grades.expected[moves].sum(axis=1)
    worst_first = moves[np.argsort(-grades.loss[moves] * avoided_by_peers, kind="stable")]
    _, first_of_each_game = np.unique(grades.game[worst_first], return_index=True)
    return worst_first[np.sort(first_of_each_game)]


def _examples(
    topic: Topic, moves: np.ndarray, person: Person, grades: Grades, judge: Judge, model: Model
) -> Iterator[Example]:
    """Yield those of `moves`, indices into `grades`, that the judge confirms as mistakes of the topic."""
    context = Context(site=person.site, speed=person.speed)
    for game, ply in zip(grades.game[moves].tolist(), grades.ply[moves].tolist(), strict=True):
        board = person.board(game, ply + 1)
        move = board.pop()
        judgement = judge_move(judge, board, move)
        if not judgement.error:
            continue
        explanation = explanation_of(board, judgement.best, judgement.played, judge, model, context)
        kind, _themes = kind_of(board, judgement.best, judgement.played)
        if not explanation or (topic.table == "kind" and KIND_TITLES[ALL_KINDS.index(kind)] != topic.name):
            continue
        dots = "." if board.turn == chess.WHITE else "..."
        yield Example(
            game=int(person.numbers[game]),
            ply=ply,
            fen=board.fen(),
            move=move.uci(),
            best=explanation.best.uci(),
            text=f"{board.fullmove_number}{dots} {explanation.text}",
        )


def _weakness(difference: Difference, person: Person, grades: Grades, judge: Judge, model: Model) -> Finding:
    """Return a weakness as a finding, with examples that the judge confirms and other games that show it."""
    topic = difference.topic
    moves = _worst_moves(difference, person, grades)
    confirmed = _examples(topic, moves[:_MOST_TRIES], person, grades, judge, model)
    examples = tuple(itertools.islice(confirmed, _MOST_EXAMPLES))
    numbers = [example.game for example in examples]
    numbers += person.numbers[grades.game[moves]].tolist()
    if difference.in_results:
        lost = topic.games[person.scores[topic.games] == 0]
        numbers += person.numbers[lost].tolist()
    cited = tuple(dict.fromkeys(numbers))[:_MOST_CITED]
    return Finding(_sentence(difference, row_of(topic, person, grades)), topic.name, cited, examples)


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


def _cited_game(person: Person, number: int) -> CitedGame:
    """Return one of the person's games, given its place among all that were read, with a title."""
    game = person.numbers.tolist().index(number)
    record = person.record(game)
    tags = record.headers
    title = f"{tags['White']} – {tags['Black']}, {tags['Result']}"
    date = tags["Date"].replace(".??", "")
    if date != "????":
        title += f", {date}"
    colour = "black" if person.sides[game] else "white"
    return CitedGame(title, colour, person.url(game), pgn_text(record))


def _losses_on_time(person: Person) -> int:
    """Return how many games the person lost on time, by their `Termination` tags."""
    endings = [tags.get("Termination", "").lower() for tags in person.tags]
    on_time = np.array([ending.endswith(("time forfeit", " on time")) for ending in endings])
    return int(np.count_nonzero(on_time & (person.scores == 0)))


def _summary(person: Person, grades: Grades) -> str:
    """Return two sentences: the person's results, and their mistakes beside those of peers."""
    wins, draws, losses = (np.count_nonzero(person.scores == score) for score in (1, 0.5, 0))
    results = f"{counted(len(person), 'game')}: {wins:,} won, {draws:,} drawn and {losses:,} lost"
    on_time = _losses_on_time(person)
    if on_time:
        results += f" ({on_time:,} on time)"
    mistakes = f"{counted(round(grades.mistakes.sum()), 'mistake')} in {counted(len(grades.game), 'move')}"
    return f"{results}. {mistakes}, where peers would make {grades.expected.sum():,.0f}."


def _tables(topics: list[Topic], person: Person, grades: Grades) -> dict[str, tuple[Row, ...]]:
    """Return the topics' rows by the name of their table, with the commonest kinds of mistake first."""
    tables: dict[str, list[Row]] = {}
    for topic in topics:
        tables.setdefault(topic.table, []).append(row_of(topic, person, grades))
    tables["kind"].sort(key=lambda row: -row.mistakes)
    return {name: tuple(rows) for name, rows in tables.items()}


def report_of(
    person: Person, grades: Grades, rating: RatingEstimate, judge: Judge, model: Model
) -> PlayerReport:
    """Draw up the report from the grades that `model` gave the person's moves. The judge checks examples."""
    # People who choose an unlikely move choose it better than a model does.
    grades = replace(grades, expected=grades.expected * constants_of(model).peers.mistakes)
    topics = topics_of(person, grades)
    expected = expected_scores(person)
    weak = differences(topics, grades, person.scores, expected, WEAKNESS)[:_MOST_FINDINGS]
    strong = differences(topics, grades, person.scores, expected, STRENGTH)[:_MOST_STRENGTHS]
    findings = tuple(_weakness(difference, person, grades, judge, model) for difference in weak)
    strengths = tuple(_strength(difference, person, grades) for difference in strong)
    cited = [number for finding in findings + strengths for number in finding.games]
    return PlayerReport(
        name=person.names[0],
        games=len(person),
        summary=_summary(person, grades),
        rating=rating,
        tagged_rating=person.usual_rating(),
        findings=findings,
        strengths=strengths,
        tables=_tables(topics, person, grades),
        cited={number: _cited_game(person, number) for number in cited},
        calibrated=fitted_constants(model) is not None,
        incomplete=person.incomplete,
    )
