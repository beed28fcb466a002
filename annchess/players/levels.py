"""Named levels of play. Importing this loads no compiled code."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Level:
    rating: int
    """How strongly the level plays with the shipped model, for `UCI_Elo`. The rest are the advisor's keys."""
    elo: int
    scale: str
    speed: str
    a: float
    eval: str
    temperature: float


# Weakest first. Every level has some temperature, so that none repeats one game.
LEVELS = {
    "beginner": Level(1070, 1100, "lichess", "blitz", 0.1, "quiescent", 1.4),
    "casual": Level(1470, 1400, "lichess", "blitz", 0.2, "quiescent", 0.9),
    "club": Level(1680, 1700, "lichess", "rapid", 0.5, "quiescent", 0.6),
    "expert": Level(1800, 2100, "fide", "unknown", 1.5, "quiescent", 0.45),
    "strongest": Level(1920, 2600, "fide", "unknown", 8.0, "quiescent", 0.3),
}


def level_near(rating: int) -> str:
    """The name of the level whose strength is nearest to a rating."""
    return min(LEVELS, key=lambda name: abs(LEVELS[name].rating - rating))
