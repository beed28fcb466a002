"""The `python` spec: a user's own player, made by a function or class that can be imported."""

import pkgutil

from annchess.errors import UsageError
from annchess.players.base import Player
from annchess.players.spec import Spec


def build_own(spec: Spec) -> Player:
    """Every key but `factory` is passed on as text."""
    options = dict(spec.options)
    if not (name := options.pop("factory", None)):
        raise UsageError("python needs factory=MODULE.NAME, a class or function that gives a Player.")
    try:
        factory = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(
            f"Cannot import {name}: {error}. Install it, or put its folder on PYTHONPATH."
        ) from error
    try:
        player = factory(**options)
    except TypeError as error:
        raise UsageError(f"Cannot make a player with {name}: {error}.") from error
    if not isinstance(player, Player):
        raise UsageError(f"{name} gave a {type(player).__name__}, which is not an annchess.Player.")
    return player
