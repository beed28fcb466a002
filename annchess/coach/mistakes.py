"""A person's mistakes one by one, with their topics, and how much each is worth learning."""

from dataclasses import dataclass

import chess
import numpy as np

from annchess.coach.grading import MISTAKE, Grades
from annchess.coach.person import Person
from annchess.coach.topics import ALL_KINDS, OTHER
from annchess.games.games import black_to_move
from annchess.kernel.convert import decode
from annchess.kernel.position import NO_MOVE
from annchess.measure.accuracy.predictions import PHASES

WINNING = 0.75
"""A winning chance of about three pawns."""
WORSE = 0.35
TIME_TROUBLE = 0.15
"""A share of the time at the start."""
OPENING_PLIES = 20
_STILL_WON = 0.8
"""A mistake that leaves this much of a winning chance has not changed the game."""


@dataclass(frozen=True)
class Mistake:
    """A move that loses at least MISTAKE by the screen. That is shallow, so ask a judge before showing it."""

    game: int
    """An index into the person's games."""
    ply: int
    """How many moves of that game came before it."""
    played: chess.Move
    better: chess.Move
    reply: chess.Move | None
    """The opponent's best answer to the move played."""
    chance: float
    """The person's winning chance before the move."""
    loss: float
    peer_errs: float
    """The probability that a player of their rating makes any mistake in the position."""
    stronger_errs: float
    """The same for one who is 300 points stronger."""
    topics: tuple[str, ...]
    """Keys of TOPICS: its kind, if it has one, and then its situations."""
    themes: tuple[str, ...]
    """Its motifs, under the names of Lichess's puzzle themes."""
    seconds: float | None
    """How long the move took."""
    worth: float
    """High if it cost much, a stronger player mostly avoids it, and it changed the game."""


def situations_of(person: Person, grades: Grades) -> dict[str, np.ndarray]:
    """Return for each of SITUATIONS bool[n]: the graded moves that were played in it."""
    is_ending = grades.phase == PHASES.index("endgame")
    is_early = (grades.phase == PHASES.index("opening")) & (grades.ply < OPENING_PLIES)
    return {
        "clock": grades.time_left < TIME_TROUBLE,
        "endings": is_ending,
        "openings": is_early & person.from_the_start[grades.game],
        "converting": grades.chance >= WINNING,
        "defending": grades.chance < WORSE,
    }


def mistakes_of(person: Person, grades: Grades, least_loss: float = MISTAKE) -> list[Mistake]:
    """Return the person's moves that lose at least `least_loss`, the most worth learning first."""
    situations = situations_of(person, grades)
    games = person.games
    mistakes = []
    for row in np.flatnonzero(grades.loss >= least_loss).tolist():
        game = int(grades.game[row])
        ply = int(grades.ply[row])
        turn = (black_to_move(games.starts[game]) + ply) % 2 == 0
        kind = ALL_KINDS[grades.kind[row]]
        topics = [] if kind == OTHER else [kind]
        topics += [name for name, moves in situations.items() if moves[row]]
        chance = float(grades.chance[row])
        loss = float(grades.loss[row])
        stronger_errs = min(float(grades.stronger_errs[row]), 1.0)
        reply = int(grades.reply[row])
        seconds = float(grades.seconds[row])
        mistakes.append(
            Mistake(
                game=game,
                ply=ply,
                played=decode(games.moves[games.offsets[game] + ply], turn),
                better=decode(grades.better[row], turn),
                reply=None if reply == NO_MOVE else decode(reply, not turn),
                chance=chance,
                loss=loss,
                peer_errs=min(float(grades.expected[row].sum()), 1.0),
                stronger_errs=stronger_errs,
                topics=tuple(topics),
                themes=tuple(grades.themes[row].split()),
                seconds=None if np.isnan(seconds) else seconds,
                worth=loss * (1 - stronger_errs) * (0.5 if chance - loss >= _STILL_WON else 1),
            )
        )
    return sorted(mistakes, key=lambda mistake: -mistake.worth)
