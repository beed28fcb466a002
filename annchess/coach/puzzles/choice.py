"""Choosing the moments of a person's games that the judge is to look at, since each takes it a second."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import chess
import numpy as np

from annchess.coach.grading import LEAST_LOSS, MISTAKE, Grades
from annchess.coach.mistakes import WINNING, WORSE, Mistake, mistakes_of
from annchess.coach.person import Person
from annchess.coach.puzzles.themes import TIMED_THEME
from annchess.coach.report.results import ran_out_of_time
from annchess.coach.topics import SITUATIONS

_STRONGER_MOSTLY_RIGHT = 0.5
"""A mistake is worth learning if a stronger player is less likely than this to go wrong there."""
FINDABLE = 0.25
"""A harder one is still of use if at least this share of stronger players get it right."""
_DRILLS_A_GAME = 4
MOST_DRILLS = 150
"""How many mistakes are tried for a drill card."""
MOST_PLAYOUTS = 6
"""How many positions are tried for playing out."""

Want = Literal["puzzle", "drill", "win", "win or draw"]
"""What may be made of a moment: only a puzzle, a puzzle or else a drill, or a game with such a goal."""


@dataclass(frozen=True)
class Moment:
    """A position of one of the person's games, with them to move."""

    want: Want
    game: int
    """An index into the person's games."""
    ply: int
    played: chess.Move | None
    """None where the game ended."""
    situations: tuple[str, ...]
    """Keys of SITUATIONS."""
    worth: float = 0.0
    """How much there is to learn from it."""


def _moment(want: Want, mistake: Mistake, on_time: np.ndarray) -> Moment:
    """Return the moment of a mistake. Any of a game in which their flag fell serves the timed drill."""
    situations = [topic for topic in mistake.topics if topic in SITUATIONS]
    if on_time[mistake.game] and TIMED_THEME not in situations:
        situations.append(TIMED_THEME)
    return Moment(want, mistake.game, mistake.ply, mistake.played, tuple(situations), mistake.worth)


def _may_have_theme(mistake: Mistake, on_time: np.ndarray, theme: str | None) -> bool:
    """Return whether the screen's view of a mistake suggests that its card will have the theme."""
    return theme in (None, *mistake.topics, *mistake.themes, *_moment("drill", mistake, on_time).situations)


def worth_a_drill(mistakes: Sequence[Mistake]) -> list[Mistake]:
    """Return up to MOST_DRILLS of some errors, which must come the most worth learning first.

    A few mistakes that a stronger player mostly avoids are taken from each game, the newest first, so that
    new games always give cards. Further and harder ones fill what room is left, and then a few smaller errors
    a game, since a master makes few mistakes that a screen sees.
    """
    taken: Counter[int] = Counter()
    first: list[Mistake] = []
    further: list[Mistake] = []
    smaller: list[Mistake] = []
    for mistake in sorted(mistakes, key=lambda mistake: (mistake.loss < MISTAKE, mistake.game)):
        is_mistake = mistake.loss >= MISTAKE
        if mistake.stronger_errs < _STRONGER_MOSTLY_RIGHT and taken[mistake.game] < _DRILLS_A_GAME:
            taken[mistake.game] += 1
            (first if is_mistake else smaller).append(mistake)
        elif is_mistake and 1 - mistake.stronger_errs >= FINDABLE:
            further.append(mistake)
    further.sort(key=lambda mistake: mistake.stronger_errs)
    return [*first, *further, *smaller][:MOST_DRILLS]


def _playouts(person: Person, grades: Grades, mistakes: Sequence[Mistake]) -> list[Moment]:
    """Return for each game the last moment before a win was spoiled, or else before an ending was lost."""
    on_time = ran_out_of_time(person, grades)
    by_game: dict[int, Moment] = {}
    for mistake in sorted(mistakes, key=lambda mistake: (mistake.chance >= WINNING, mistake.ply)):
        score = person.scores[mistake.game]
        left = mistake.chance - mistake.loss
        if score < 1 and mistake.chance >= WINNING > left:
            by_game[mistake.game] = _moment("win", mistake, on_time)
        elif score == 0 and "endings" in mistake.topics and mistake.chance >= WORSE > left:
            by_game[mistake.game] = _moment("win or draw", mistake, on_time)
    for game in np.flatnonzero(on_time & (grades.last_chance >= WINNING)).tolist():
        plies = int(np.diff(person.games.offsets)[game])
        by_game[game] = Moment("win", game, plies, None, (TIMED_THEME, "converting"))
    return [by_game[game] for game in sorted(by_game)]


def moments_to_judge(person: Person, grades: Grades, drills: bool, theme: str | None) -> list[Moment]:
    """Return the moments that may give a puzzle, in the games' order, and with `drills` any other card."""
    on_time = ran_out_of_time(person, grades)
    # A card shows the opponent's last move, so the first ply gives none.
    errors = [each for each in mistakes_of(person, grades, LEAST_LOSS) if each.ply > 0]
    fitting = [each for each in errors if _may_have_theme(each, on_time, theme)]
    for_drills = set(worth_a_drill(fitting)) if drills else set()
    moments = [
        _moment("drill" if each in for_drills else "puzzle", each, on_time)
        for each in fitting
        if each in for_drills or each.loss >= MISTAKE
    ]
    moments.sort(key=lambda moment: (moment.game, moment.ply))
    if drills:
        playouts = _playouts(person, grades, [each for each in errors if each.loss >= MISTAKE])
        moments += [each for each in playouts if theme in (None, *each.situations)][:MOST_PLAYOUTS]
    return moments
