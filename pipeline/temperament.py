"""Finding the A and temperature at which a model errs about as often as a person does."""

from dataclasses import dataclass, replace

import numpy as np

from annchess.evaluation.base import CENTIPAWNS
from annchess.evaluation.chances import expected_score
from annchess.evaluation.table import build_evaluation
from annchess.games import Games
from annchess.kernel.convert import Line
from annchess.model.file import Model, PlaySettings
from annchess.model.policy import Mover, policy_of
from annchess.players.temperature import move_distribution

_JUDGE = "quiescent"
_MISTAKE = 0.10
"""The loss of winning chances that counts as an error."""
_MOST_POSITIONS = 3000
# From careful to careless. At A = 0.1 a mate in one still outweighs any output.
_LADDER = (
    *((2.0, 0.4), (1.0, 0.5), (0.5, 0.6), (0.3, 0.7), (0.2, 0.8), (0.1, 0.8), (0.1, 0.9)),
    *((0.1, 1.0), (0.1, 1.1), (0.1, 1.25), (0.1, 1.4), (0.1, 1.6)),
)
_NATURAL = _LADDER.index((0.1, 1.0))


@dataclass(frozen=True)
class Temperament:
    play: PlaySettings
    person_errors: float
    """The share of the person's moves that are errors."""
    model_errors: float
    """The share expected of the model in the same positions."""


def fit_temperament(model: Model, games: Games, random: np.random.Generator) -> Temperament:
    """From the chosen moves of some games, which must have one."""
    policy, mover, judge = policy_of(model), Mover.stored_in(model.play), build_evaluation(_JUDGE)
    moves = random.permutation(np.flatnonzero(games.chosen))[:_MOST_POSITIONS]
    person, ladder = 0, np.zeros(len(_LADDER))
    for game, ply in zip(games.game_of_move()[moves], games.ply_of_move()[moves], strict=True):
        whole = games.line(game)
        line = Line(whole.trail[: ply + 1], whole.moves[:ply])
        scored = policy.score(line, mover)
        worth = judge.after(line, scored.moves)
        chances = np.array([expected_score(value * CENTIPAWNS) for value in worth])
        errors = chances <= chances.max() - _MISTAKE
        person += errors[scored.moves == whole.moves[ply]].sum()
        ladder += [
            move_distribution(scored.outputs, scored.probabilities, worth, *rung) @ errors for rung in _LADDER
        ]
    # Among rungs that the sample cannot tell apart, the one nearest to the plain probabilities.
    distance = np.abs(ladder - person)
    plausible = np.flatnonzero(distance <= distance.min() + 0.5 * np.sqrt(person + 1))
    rung = plausible[np.abs(plausible - _NATURAL).argmin()]
    a, temperature = _LADDER[rung]
    play = replace(model.play, a=a, temperature=temperature, eval=_JUDGE)
    return Temperament(play, float(person / len(moves)), float(ladder[rung] / len(moves)))
