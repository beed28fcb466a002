"""Correcting what a model expects of peers and of stronger players, by what real people do."""

from dataclasses import replace

import numpy as np

from annchess.coach.grading import STRONGER_BY, Grades
from annchess.coach.mistakes import situations_of
from annchess.coach.person import Person
from annchess.coach.topics import ALL_KINDS
from annchess.games.games import Site
from annchess.models.about import PeerFit

_MIDDLE_RATING = 1500
_FITTED_RATINGS = (500, 2800)
_MOST_KEPT = 0.92
"""A stronger player loses at most this share of what peers do, even by a model that ignores ratings."""


def rating_steps(rating: float) -> float:
    """Return by how many times STRONGER_BY a rating is above the middle one. An unknown one, 0, is not."""
    if not rating:
        return 0.0
    return float(np.clip(rating, *_FITTED_RATINGS) - _MIDDLE_RATING) / STRONGER_BY


def calibrated(grades: Grades, person: Person, rating: int, fit: PeerFit) -> Grades:
    """Return the grades of a person with this rating, with the model's expectations corrected by `fit`."""
    ratios, slopes = np.array([fit.kinds.get(kind, (fit.mistakes, 0)) for kind in ALL_KINDS]).T
    scale = np.tile(ratios * np.exp(slopes * rating_steps(rating)), (len(grades.game), 1))
    if person.site == Site.FIDE:
        scale *= fit.over_the_board
    for name, moves in situations_of(person, grades).items():
        scale[moves] *= fit.situations.get(name, 1)
    peer_loss = grades.peer_loss * scale
    stronger_loss = grades.stronger_loss * scale * np.exp(slopes)
    if stronger_loss.sum() > _MOST_KEPT * peer_loss.sum():
        stronger_loss *= _MOST_KEPT * peer_loss.sum() / stronger_loss.sum()
    return replace(grades, expected=grades.expected * scale, peer_loss=peer_loss, stronger_loss=stronger_loss)
