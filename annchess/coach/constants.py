"""The constants that fit a model's predictions to real people. `tools/fit_coach.py` stores them in it."""

import hashlib

from annchess.measure.matches.elo import ELO_PER_LOGIT
from annchess.models.about import CoachConstants, PeerFit, PuzzleFit, RatingFit
from annchess.models.file import Model
from annchess.models.library import load_model

SOLVER_RATINGS = (1000, 1400, 1800)
"""The Lichess ratings at which the model tries a puzzle."""
UNCORRECTED_LINE = (0.0, 1.0)
"""The offset and slope that leave a rating as it is."""

NEUTRAL = CoachConstants(
    # The spreads are about the shipped model's. Without any, the interval would shrink to nothing.
    rating=RatingFit(lines={}, pool=120, style=110),
    peers=PeerFit(mistakes=1.0),
    # Elo's formula, between a puzzle and its solvers.
    puzzles=PuzzleFit(weights=(sum(SOLVER_RATINGS) / len(SOLVER_RATINGS), -ELO_PER_LOGIT, 0.0)),
)
"""These take a model at its word. Another model's corrections would be for another model's errors."""


def weights_hash(model: Model) -> str:
    """Return a hash of the model's arrays, which tells its results and constants from another's."""
    return hashlib.sha256(b"".join(array.tobytes() for _, array in sorted(model.arrays.items()))).hexdigest()


def fitted_constants(model: Model) -> CoachConstants | None:
    """Return the constants that were fitted for the model's arrays, or None if none were."""
    if model.about.coaching:
        return model.about.coaching
    # The shipped model's constants lie beside its file, so a plain copy of that file lacks them.
    shipped = load_model()
    return shipped.about.coaching if model.same_networks(shipped) else None


def constants_of(model: Model) -> CoachConstants:
    """Return the constants that were fitted for the model, or NEUTRAL if none were."""
    return fitted_constants(model) or NEUTRAL
