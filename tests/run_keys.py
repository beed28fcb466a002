"""Runs as 0.1.0 and 0.2.0 stored them: the settings, and the keys that seed 7 and `formats/v1/store` gave."""

from pathlib import Path
from typing import NamedTuple

V1 = Path(__file__).parent / "formats/v1"
SEED = 7

ADDED_TO_STANDARD_IN_0_2_0 = (
    "rating_bands",
    "inputs",
    "base",
    "base_rate",
    "cooldown",
    "networks_only",
    "lookahead",
    "nnue",
    "slot_decay",
)


class ReleasedRun(NamedTuple):
    recipe: str
    changes: dict
    key: str
    unrecorded: tuple = ()
    """The settings that the release did not have."""


_ADDED_TO_STANDARD_LATER = ("shortlist_width", "focus", "thrifty", "base_share")
_SMALL_STANDARD = {"width": 16, "passes": 2, "hidden": (4, 2), "book_plies": 0}
RELEASED_RUNS = {
    "standard, 0.1.0": ReleasedRun(
        "standard",
        _SMALL_STANDARD,
        "39e5cd6ace1fecf1",
        (*ADDED_TO_STANDARD_IN_0_2_0, *_ADDED_TO_STANDARD_LATER),
    ),
    "standard, 0.2.0": ReleasedRun("standard", _SMALL_STANDARD, "39e5cd6ace1fecf1", _ADDED_TO_STANDARD_LATER),
    "look-ahead": ReleasedRun(
        "standard",
        {"base": V1 / "standard.annchess", "rating_bands": True, "lookahead": 9},
        "eab480487c7a2b0e",
        _ADDED_TO_STANDARD_LATER,
    ),
    "poster": ReleasedRun(
        "poster",
        {"hidden": (8,), "decay": 1, "min_examples": 2},
        "b7eefd0a1ded4944",
        ("inputs", "one_network", "common_epochs"),
    ),
    "alphazero": ReleasedRun(
        "alphazero", {"positions": 5000, "captures": False, "blocks": 1}, "683d9568d7414ca2"
    ),
    "self-play": ReleasedRun(
        "self-play", {"start": V1 / "alphazero.annchess", "generations": 2}, "4f0c5de2bce88b23"
    ),
    "sarsa": ReleasedRun("sarsa", {"games": 500, "opponent": "self"}, "2950e4d698c4854b"),
    "qlearning": ReleasedRun("qlearning", {"epsilon": 0.2, "opponent": "depth0"}, "8dd0ba972875544a"),
}
