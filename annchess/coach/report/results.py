"""Points that are lost with no bad move: on time, or by ending a won game without winning it."""

import numpy as np

from annchess.coach.grading import Grades
from annchess.coach.mistakes import WINNING
from annchess.coach.person import Person
from annchess.games.games import BASE, Speed, black_to_move

_NEARLY_OUT = 0.05
"""With no `Termination` tag, a loser who was to move with under this share of their time lost on time."""
_FEWEST_TIMED_GAMES = 5
_USUAL_ON_TIME = {Speed.BULLET: 0.05, Speed.BLITZ: 0.02, Speed.RAPID: 0.01}
_USUAL_ON_TIME_IF_SLOWER = 0.01
USUAL_UNCLAIMED = 0.002
"""These are the points a game that people usually lose in the two ways. docs/results.md has their source."""


def _terminations(person: Person) -> np.ndarray:
    """Return str[games]: each game's `Termination` tag in small letters, or an empty text."""
    return np.array([tags.get("Termination", "").lower() for tags in person.tags], str)


def _last_clocks(person: Person) -> np.ndarray:
    """Return float64[games]: the person's clock after their last move, as a share of their time, or NaN."""
    games = person.games
    own_moves = np.flatnonzero(games.mover_of_move() == person.sides[games.game_of_move()])
    clocks = np.full(len(person), np.nan)
    clocks[games.game_of_move()[own_moves]] = games.clocks[own_moves]  # the last of each game stays
    base = games.side_controls[np.arange(len(person)), person.sides, BASE]
    return np.divide(clocks, base, out=np.full(len(person), np.nan), where=base > 0)


def ran_out_of_time(person: Person, grades: Grades) -> np.ndarray:
    """Return bool[games]: those in which the person's flag fell, whether that lost or drew the game."""
    terminations = _terminations(person)
    side_to_move = (black_to_move(person.games.starts) + np.diff(person.games.offsets)) % 2
    was_to_move = side_to_move == person.sides
    on_time = np.array(
        [ending.endswith(("time forfeit", " on time")) or "timeout" in ending for ending in terminations]
    )
    by_the_clocks = (
        (terminations == "") & was_to_move & (_last_clocks(person) < _NEARLY_OUT) & (grades.last_chance > 0)
    )
    return ((person.scores == 0) & (on_time | by_the_clocks)) | (
        (person.scores == 0.5) & on_time & was_to_move
    )


def lost_on_time(person: Person, grades: Grades) -> np.ndarray:
    """Return float64[games]: the winning chance on the board, less the result, where their flag fell."""
    return np.where(ran_out_of_time(person, grades), np.maximum(grades.last_chance - person.scores, 0), 0)


def usually_lost_on_time(person: Person) -> np.ndarray:
    """Return float64[games]: what people lose on time at each game's speed, or 0 if it would not show."""
    usual = [_USUAL_ON_TIME.get(speed, _USUAL_ON_TIME_IF_SLOWER) for speed in person.games.speeds.tolist()]
    would_show = (_terminations(person) != "") | ~np.isnan(_last_clocks(person))
    return np.where(would_show, usual, 0)


def time_used(person: Person, move: int) -> tuple[float, float] | None:
    """Return the median share of their time that the person has spent by a move, and that of their opponents.

    It is None if too few games show that.
    """
    games = person.games
    long_enough = np.flatnonzero(person.from_the_start & (np.diff(games.offsets) >= 2 * move))
    sides = np.column_stack([person.sides, 1 - person.sides])[long_enough]
    clocks = games.clocks[games.offsets[long_enough, None] + 2 * (move - 1) + sides]
    base = games.side_controls[long_enough[:, None], sides, BASE]
    is_known = (~np.isnan(clocks) & (base > 0)).all(axis=1)
    if is_known.sum() < _FEWEST_TIMED_GAMES:
        return None
    own, opponents = np.median(1 - clocks[is_known] / base[is_known], axis=0).clip(0).tolist()
    return own, opponents


def left_unclaimed(person: Person, grades: Grades) -> np.ndarray:
    """Return float64[games]: what was given up by drawing or resigning in a winning position."""
    was_played_out = ~ran_out_of_time(person, grades) & (
        np.strings.find(_terminations(person), "abandon") < 0
    )
    gave_it_up = was_played_out & (grades.last_chance >= WINNING) & (person.scores < 1)
    return np.where(gave_it_up, grades.last_chance - person.scores, 0)


def best_chances(person: Person, grades: Grades) -> np.ndarray:
    """Return float64[games]: the highest winning chance that the person kept through a move of their own."""
    best = grades.last_chance.copy()
    np.maximum.at(best, grades.game, grades.chance - grades.loss)
    return best
