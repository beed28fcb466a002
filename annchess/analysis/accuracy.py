"""How often a player's first choice is the move that was played."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from annchess.alphazero.player import AlphaZero
from annchess.features.context import Context
from annchess.games import Games, Site, Speed
from annchess.kernel.convert import Line, board_of, decode
from annchess.players.advisor import Advisor
from annchess.players.base import Limit, Player
from annchess.players.baselines import Depth0

_RANKED = 3


@dataclass(frozen=True)
class Accuracy:
    """Counts, which add up over batches of games."""

    positions: int = 0
    first: int = 0
    among_three: int | None = 0
    """None for a player that gives one move."""

    @property
    def top1(self) -> float:
        return self.first / max(self.positions, 1)

    @property
    def top3(self) -> float | None:
        return None if self.among_three is None else self.among_three / max(self.positions, 1)

    def __add__(self, other: "Accuracy") -> "Accuracy":
        three = (
            None
            if self.among_three is None or other.among_three is None
            else self.among_three + other.among_three
        )
        return Accuracy(self.positions + other.positions, self.first + other.first, three)


def _context(advisor: Advisor, games: Games, game: int, side: int) -> Context:
    """The advisor's own settings where the user gave them, else the game's, else the model's."""
    own, given = advisor.context, advisor.given
    rating = 0 if "elo" in given else int(games.ratings[game, side])
    # A rating means something only on its own scale, so the two come from the same place.
    source = Site(games.sources[game]) if rating and "scale" not in given else own.site
    return Context(rating or own.elo, source, own.speed if "speed" in given else Speed(games.speeds[game]))


def _advisors_choices(
    advisor: Advisor, games: Games, game: int, plies: list[int], history: bool
) -> Iterator[list[bool]]:
    positions, moves = games.line(game)
    contexts, first_side = [_context(advisor, games, game, side) for side in range(2)], int(positions[0, -1])
    for ply in plies:
        since = 0 if history else ply
        ranked = advisor.rank(
            Line(positions[since : ply + 1], moves[since:ply]), contexts[(first_side + ply) & 1]
        )
        yield (ranked[:_RANKED] == moves[ply]).tolist()


def _players_choices(
    player: Player, games: Games, game: int, plies: list[int], history: bool
) -> Iterator[list[bool]]:
    # Asking a search for several lines would change its first choice.
    limit = Limit(lines=_RANKED if isinstance(player, Depth0) else 1)
    board, wanted = board_of(games.starts[game]), set(plies)
    for ply, code in enumerate(games.line(game).moves):
        played = decode(code, board.turn)
        if ply in wanted:
            decision = player.choose(board if history else board.copy(stack=False), limit)
            yield [decision.move == played, *(line.moves[0] == played for line in decision.variations[1:])]
        board.push(played)


def counted_moves(games: Games, from_ply: int) -> np.ndarray:
    """bool[m]: the moves that accuracy is measured on."""
    return games.chosen & (games.ply_of_move() >= from_ply)


def measure_accuracy(
    player: Player, games: Games, from_ply: int = 10, history: bool = True, seed: int = 0
) -> Accuracy:
    """Over the games' chosen moves, after `from_ply` plies. An advisor's temperature plays no part."""
    counted = counted_moves(games, from_ply)
    player = player.predictor() if isinstance(player, AlphaZero) else player
    first = among_three = 0
    for game in range(len(games)):
        plies = np.flatnonzero(counted[games.offsets[game] : games.offsets[game + 1]]).tolist()
        if isinstance(player, Advisor):
            choices = _advisors_choices(player, games, game, plies, history)
        else:
            player.new_game((seed ^ int(games.hashes[game])) % 2**63)
            choices = _players_choices(player, games, game, plies, history)
        for hits in choices:
            first, among_three = first + hits[0], among_three + any(hits)
    return Accuracy(int(counted.sum()), first, among_three if isinstance(player, Advisor | Depth0) else None)
