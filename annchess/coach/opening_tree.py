"""A person's opening tree with one colour, joined across transpositions."""

import statistics
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

import chess
import numpy as np

from annchess.coach.openings import position_key, position_keys
from annchess.coach.person import Person
from annchess.kernel.convert import decode, encode, line_of
from annchess.kernel.position import NO_MOVE
from annchess.models.file import Model
from annchess.policies.context import Context
from annchess.policies.policy import Policy
from annchess.review.peers import unrated_context
from annchess.support.errors import UsageError

_HALF_LIFE = 100
"""Visits to a position. People change their openings, so newer games say more of the next one."""
_PRIOR_GAMES = 2.0
"""How many of their own games the model's opinion is worth."""
_UNLIKELY = 0.05
_RECENT_GAMES = 50
"""How many of the person's newest games give the rating at which the model predicts their moves."""


@dataclass(frozen=True)
class Branch:
    """A move that was played in a position, by either side."""

    move: chess.Move
    san: str
    count: int
    score: float | None
    """For the person, in those of the games that have a result."""


class Visit(NamedTuple):
    """One game's first time in a position."""

    game: int
    """An index into the person's games."""
    ply: int
    move: int
    """The kernel move that followed, or NO_MOVE if the game ended there."""


def colour_named(name: str) -> chess.Color:
    """Return the colour `white` or `black`. Raises UsageError for any other name."""
    if name not in ("white", "black"):
        raise UsageError(f"colour must be white or black, not {name!r}.")
    return name == "white"


def recent_context(person: Person, model: Model) -> Context:
    """Return the person's recent rating, site and speed, against an equal. Unrated, it is the model's."""
    rating = person.usual_rating(_RECENT_GAMES)
    if rating:
        return Context(rating, person.site, person.speed, rating)
    return replace(unrated_context(model), speed=person.speed)


class OpeningTree:
    """What was played in each position of a person's games, and how they scored.

    A game that repeats a position counts there once, with the move that it first played.
    """

    def __init__(self, person: Person) -> None:
        self.person = person
        finished = person.scores[~np.isnan(person.scores)]
        self.usual_score = float(finished.sum() + _PRIOR_GAMES / 2) / (len(finished) + _PRIOR_GAMES)
        """Their mean score, drawn a little towards a half."""
        self._visits: dict[bytes, list[Visit]] = defaultdict(list)
        """By each position's key, newest first."""
        for game in range(len(person)):
            line = person.games.line(game)
            moves = [*line.moves.tolist(), NO_MOVE]
            for ply, key in enumerate(position_keys(line.history)):
                visits = self._visits[key]
                if not visits or visits[-1].game != game:
                    visits.append(Visit(game, ply, moves[ply]))

    def visits(self, board: chess.Board) -> list[Visit]:
        """Return a visit for each game that reached the board's position, newest first."""
        return self._visits.get(position_key(board), [])

    def _finished_scores(self, games: list[int]) -> np.ndarray:
        """Return the person's score in those of the games that have a result."""
        scores = self.person.scores[games]
        return scores[~np.isnan(scores)]

    def score(self, games: list[int]) -> float | None:
        """Return the person's mean score in some games, or None if none of them has a result."""
        scores = self._finished_scores(games)
        return float(scores.mean()) if len(scores) else None

    def games_with(self, board: chess.Board, move: chess.Move) -> list[int]:
        """Return the games in which a move was played in the board's position, newest first."""
        return [visit.game for visit in self.visits(board) if visit.move == encode(move, board.turn)]

    def games(self, board: chess.Board) -> int:
        """Return how many games reached the board's position."""
        return len(self.visits(board))

    def results(self, board: chess.Board) -> np.ndarray:
        """Return the person's score in each finished game that reached the board's position."""
        return self._finished_scores([visit.game for visit in self.visits(board)])

    def branches(self, board: chess.Board) -> list[Branch]:
        """Return the moves played in the board's position: commonest first, and of equals the newest."""
        games_by_move = defaultdict(list)
        for visit in self.visits(board):
            if visit.move != NO_MOVE:
                games_by_move[decode(visit.move, board.turn)].append(visit.game)
        branches = [
            Branch(move, board.san(move), len(games), self.score(games))
            for move, games in games_by_move.items()
        ]
        return sorted(branches, key=lambda branch: -branch.count)

    def has_given_up(self, board: chess.Board, move: chess.Move) -> bool:
        """Return whether a move was played here, but for too many visits since for that to be chance."""
        played = [visit.move == encode(move, board.turn) for visit in self.visits(board)]
        since = played.index(True)
        earlier_share = sum(played) / (len(played) - since + _PRIOR_GAMES)
        return (1 - earlier_share) ** since < _UNLIKELY

    def usual_order(self, board: chess.Board) -> chess.Board:
        """Return the position with the moves by which most games came to it. Some game must have."""
        visits = self.visits(board)
        games = self.person.games
        orders = [games.moves[games.offsets[game] :][:ply].tobytes() for game, ply, _move in visits]
        visit = visits[orders.index(statistics.mode(orders))]
        return self.person.board(visit.game, visit.ply)

    def predicted(self, board: chess.Board, policy: Policy, context: Context) -> dict[chess.Move, float]:
        """Return each legal move's probability, likeliest first: the policy's, moved towards the games."""
        prediction = policy.predict_one(line_of(board), context)
        played = np.array([visit.move for visit in self.visits(board) if visit.move != NO_MOVE], np.uint16)
        recency = 0.5 ** (np.arange(len(played)) / _HALF_LIFE)
        times_played = (prediction.moves[:, None] == played) @ recency
        total = times_played.sum() + _PRIOR_GAMES
        shares = (times_played + _PRIOR_GAMES * prediction.probabilities) / total
        order = np.argsort(-shares, kind="stable")
        return {decode(prediction.moves[index], board.turn): float(shares[index]) for index in order}
