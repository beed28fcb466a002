"""Dividing the moves of some games by the mover's rating."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from annchess.games.games import Games, Site, Speed

FEWEST_POSITIONS = 300
FIRST_PLY = 10
"""Earlier moves are known by heart, and say little about a player's errors."""
BAND_WIDTH = 400
_EDGES = (350, *range(500, 4000, BAND_WIDTH))
"""The ratings at which bands begin. Beginners have narrower ones, so that the lowest strength has its own."""


@dataclass(frozen=True)
class Band:
    """The moves made at one speed by people whose ratings on one scale lie within BAND_WIDTH points."""

    scale: str
    speed: str
    rating: int
    """The mean of the movers' ratings."""
    moves: np.ndarray
    """A sample of the band's, as indices into the games' moves."""
    games: np.ndarray
    """The indices of the games that have a move of the band."""


def fewest_moves(positions: int) -> int:
    """Return the moves that a band needs in order to count, when a sample of `positions` is wanted."""
    return max(FEWEST_POSITIONS, positions // 2)


def bands_in(games: Games, positions: int, random: np.random.Generator) -> Iterator[Band]:
    """Yield each rating scale's bands at its commonest speed, weakest first.

    Each has a sample of at most `positions` moves. A band with too few moves is left out.
    """
    game_of_move = games.game_of_move()
    ratings = games.ratings[game_of_move, games.mover_of_move()].astype(np.int64)
    usable = games.chosen & (ratings > 0) & (games.ply_of_move() >= FIRST_PLY)
    for site in Site:
        on_site = np.flatnonzero(usable & (games.sources == site)[game_of_move])
        if not len(on_site):
            continue
        speeds = games.speeds[game_of_move[on_site]]
        speed = Speed(int(np.bincount(speeds).argmax()))
        at_speed = on_site[speeds == speed]
        band_numbers = np.searchsorted(_EDGES, ratings[at_speed], "right")
        for number in np.unique(band_numbers):
            moves = at_speed[band_numbers == number]
            if len(moves) < fewest_moves(positions):
                continue
            sample = np.sort(random.permutation(moves)[:positions])
            yield Band(
                scale=site.name.lower(),
                speed=speed.name.lower(),
                rating=round(float(ratings[sample].mean())),
                moves=sample,
                games=np.unique(game_of_move[moves]),
            )
