"""The themes by which cards are chosen: the topics of a report, and motifs under Lichess's names."""

import re
from collections.abc import Iterable

from annchess.coach.topics import TOPICS
from annchess.support.errors import UsageError

MOTIFS = (
    *("hangingPiece", "fork", "pin", "skewer", "discoveredAttack", "doubleCheck", "capturingDefender"),
    *("deflection", "trappedPiece", "promotion", "defensiveMove"),
    *("mate", "mateIn1", "mateIn2", "mateIn3", "mateIn4", "mateIn5"),
    *("backRankMate", "smotheredMate", "anastasiaMate", "arabianMate", "hookMate", "bodenMate"),
    *("doubleBishopMate", "dovetailMate"),
)
"""Those that explanations can name. A file of Lichess's puzzles has more."""
TIMED_THEME = "clock"
SECONDS_A_MOVE = 15
"""What a drill on the TIMED_THEME allows."""


def _letters(name: str) -> str:
    """Return a name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name).casefold()


def match_theme(typed: str, themes: Iterable[str] = ()) -> str | None:
    """Return the topic, the motif or the one of `themes` that a user typed in any spelling, or None."""
    return next((name for name in (*TOPICS, *MOTIFS, *themes) if _letters(name) == _letters(typed)), None)


def theme_named(typed: str, themes: Iterable[str] = ()) -> str:
    """Return what `match_theme` does. Raises UsageError if there is no such theme."""
    theme = match_theme(typed, themes)
    if theme is None:
        raise UsageError(
            f"There is no theme {typed!r}. Choose a topic ({', '.join(TOPICS)}), "
            "or a motif such as fork, pin or backRankMate."
        )
    return theme


def theme_title(theme: str) -> str:
    """Return a theme as a heading shows it: `Hanging pieces` for a topic, `Back rank mate` for a motif."""
    if theme in TOPICS:
        return TOPICS[theme].title
    return re.sub(r"[A-Z]|\d+", r" \g<0>", theme).capitalize()


def seconds_allowed(theme: str | None) -> int | None:
    """Return the seconds that a drill on `theme` allows for each answer, or None if it has no limit."""
    return SECONDS_A_MOVE if theme == TIMED_THEME else None
