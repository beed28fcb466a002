"""The parts into which a report divides a person's moves, and their figures."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import chess
import numpy as np

from annchess.coach.grading import Grades
from annchess.coach.openings import opening_of
from annchess.coach.person import Person
from annchess.coach.topics import ALL_KINDS, KINDS
from annchess.measure.accuracy.predictions import PHASES

FEWEST_GAMES = 5
"""A topic is tested only if it has so many games."""
FEWEST_ROW_GAMES = 4
"""A row of fewer games would only show chance."""
_MOSTLY = 0.9
_OPENING_PLIES = 40
"""The mistakes of so many plies count against a game's opening."""
_MOST_OPENINGS = 16
_WHITES_EDGE = 20
"""In rating points."""
KIND_TITLES = (*(kind.title for kind in KINDS.values()), "Other mistakes")
"""In the order of ALL_KINDS."""
_COLOURS = ("White", "Black")
_TIMES = {
    "Over half": (0.5, np.inf, "With over half the time left"),
    "A quarter to a half": (0.25, 0.5, "With a quarter to a half of the time left"),
    "A tenth to a quarter": (0.1, 0.25, "With a tenth to a quarter of the time left"),
    "Under a tenth": (0, 0.1, "In time trouble, with under a tenth of the clock left"),
}
"""By a row's name: the least share of the clock, the share at which the next row begins, and the words."""
_STANDINGS = {"Better": (0.65, np.inf), "Level": (0.35, 0.65), "Worse": (0, 0.35)}
"""By a row's name: the least winning chance, and the chance at which the next row begins."""


@dataclass(frozen=True)
class Topic:
    """A part of a person's n graded moves, or one of the K kinds of mistake: one row of a report."""

    table: str
    """`colour`, `opening`, `phase`, `time left`, `position` or `kind`."""
    name: str
    subject: str
    """How a sentence about it begins."""
    cells: np.ndarray
    """bool[n, K]: its moves, and its kinds of mistake."""
    games: np.ndarray
    """int64: the games that have such a move."""
    whole_games: bool = False
    """Whether it is known before the game is played out, so that its results can be judged."""


@dataclass(frozen=True)
class Row:
    """A topic's figures. A score is None where there is no result, or it would mean nothing."""

    name: str
    games: int
    score: float | None
    expected_score: float | None
    """From the two players' ratings."""
    moves: int
    mistakes: int
    expected_mistakes: float
    """Of peers, in the same positions."""
    numbers: tuple[int, ...]
    """Its games, that with its worst mistake first: their places among all the games read, from 0."""
    plies: tuple[int, ...]
    """For each of those, how many moves came before its worst mistake in the row, or else its first move."""


def expected_scores(person: Person) -> np.ndarray:
    """Return float64[games]: the person's score by Elo's formula. An unrated player counts as an equal."""
    own, other = person.ratings.T
    lead = np.where((own > 0) & (other > 0), own - other, 0)
    lead += np.where(person.sides, -_WHITES_EDGE, _WHITES_EDGE)
    return 1 / (1 + 10 ** (-lead / 400))


def _cells_of(moves: np.ndarray) -> np.ndarray:
    """Return bool[n, K]: every kind of mistake, in the moves that the mask bool[n] picks."""
    return np.outer(moves, np.ones(len(ALL_KINDS), bool))


def _colour_topics(person: Person, grades: Grades) -> Iterator[Topic]:
    """Yield a topic for their games as White, and one for those as Black."""
    for side, colour in enumerate(_COLOURS):
        had_colour = person.sides == side
        cells = _cells_of(had_colour[grades.game])
        yield Topic("colour", colour, f"As {colour}", cells, np.flatnonzero(had_colour), whole_games=True)


def games_by_opening(person: Person) -> dict[str, np.ndarray]:
    """Return int64: the games of each of their commonest openings, such as `French Defense as Black`."""
    games_by_name = defaultdict(list)
    for game, side in enumerate(person.sides.tolist()):
        opening = opening_of(person.games.line(game))
        if opening:
            games_by_name[f"{opening} as {_COLOURS[side]}"].append(game)
    commonest = sorted(games_by_name, key=lambda name: -len(games_by_name[name]))
    return {name: np.array(games_by_name[name]) for name in commonest[:_MOST_OPENINGS]}


def _games_by_first_moves(person: Person) -> dict[str, np.ndarray]:
    """Return int64: the games that began with each pair of moves, such as `1. e4 e5 as Black`."""
    games_by_name = defaultdict(list)
    for game in np.flatnonzero(person.from_the_start).tolist():
        moves = chess.Board().variation_san(person.board(game, 2).move_stack)
        games_by_name[f"{moves} as {_COLOURS[person.sides[game]]}"].append(game)
    return {name: np.array(games) for name, games in games_by_name.items()}


def _opening_topics(person: Person, grades: Grades) -> Iterator[Topic]:
    """Yield a topic for each of their commonest openings with one colour that has enough games to tell.

    First moves that lead to many names, as 1. e4 e5 does, are a topic too.
    """
    openings = games_by_opening(person)
    for name, games in _games_by_first_moves(person).items():
        under_one_name = max((np.isin(games, named).sum() for named in openings.values()), default=0)
        if len(games) >= 2 * FEWEST_GAMES and under_one_name < _MOSTLY * len(games):
            openings[name] = games
    for name, games in sorted(openings.items(), key=lambda opening: -len(opening[1])):
        if len(games) >= FEWEST_ROW_GAMES:
            moves = np.isin(grades.game, games) & (grades.ply < _OPENING_PLIES)
            yield Topic("opening", name, name, _cells_of(moves), games, whole_games=True)


def _circumstance_topics(grades: Grades) -> Iterator[Topic]:
    """Yield a topic for each phase of the game, each band of time left, and each standing on the board."""

    def topic(table: str, name: str, subject: str, moves: np.ndarray) -> Topic:
        """Return the topic of the moves that the mask bool[n] picks, and of the games that have one."""
        return Topic(table, name, subject, _cells_of(moves), np.unique(grades.game[moves]))

    for number, phase in enumerate(PHASES):
        yield topic("phase", phase.title(), f"In the {phase}", grades.phase == number)
    for name, (low, high, subject) in _TIMES.items():
        yield topic("time left", name, subject, (grades.time_left >= low) & (grades.time_left < high))
    for name, (low, high) in _STANDINGS.items():
        moves = (grades.chance >= low) & (grades.chance < high)
        yield topic("position", name, f"In {name.lower()} positions", moves)


def _kind_topics(grades: Grades) -> Iterator[Topic]:
    """Yield a topic for each kind of mistake, over all the moves."""
    for number, name in enumerate(KIND_TITLES):
        cells = np.zeros(grades.mistakes.shape, bool)
        cells[:, number] = True
        yield Topic("kind", name, name, cells, np.unique(grades.game))


def topics_of(person: Person, grades: Grades) -> list[Topic]:
    """Return every row of a report's tables: the parts that have any move, and all the kinds of mistake."""
    parts = [*_colour_topics(person, grades), *_opening_topics(person, grades), *_circumstance_topics(grades)]
    return [*(topic for topic in parts if topic.cells.any()), *_kind_topics(grades)]


def _worst_plies(topic: Topic, grades: Grades) -> dict[int, int]:
    """Return by game, worst first, the ply of a topic's worst mistake, or else of its first move."""
    losses = (grades.mistakes * topic.cells).sum(axis=1) * grades.loss
    moves = np.flatnonzero(losses if topic.table == "kind" else topic.cells.any(axis=1))
    plies: dict[int, int] = {}
    for move in moves[np.argsort(-losses[moves], kind="stable")].tolist():
        plies.setdefault(int(grades.game[move]), int(grades.ply[move]))
    if topic.whole_games:
        for game in topic.games.tolist():
            plies.setdefault(game, 0)
    return plies


def row_of(topic: Topic, person: Person, grades: Grades) -> Row:
    """Return a topic's figures. For a kind of mistake, the games are those in which it was made."""
    games = topic.games
    finished = games[~np.isnan(person.scores[games])]
    score = None
    expected_score = None
    if topic.table == "kind":
        games = np.unique(grades.game[(grades.mistakes * topic.cells).any(axis=1)])
    elif len(finished):
        score = float(person.scores[finished].mean())
        if topic.whole_games:
            expected_score = float(expected_scores(person)[finished].mean())
    plies = _worst_plies(topic, grades)
    return Row(
        name=topic.name,
        games=len(games),
        score=score,
        expected_score=expected_score,
        moves=int(topic.cells.any(axis=1).sum()),
        mistakes=round(grades.mistakes[topic.cells].sum()),
        expected_mistakes=float(grades.expected[topic.cells].sum()),
        numbers=tuple(int(person.numbers[game]) for game in plies),
        plies=tuple(plies.values()),
    )
