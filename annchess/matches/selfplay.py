"""Varied openings, and games that a player plays from them against itself."""

import random
from collections.abc import Iterable

import chess

from annchess.errors import EngineError, UsageError
from annchess.matches.game import Opening, PlayedGame, derived_seed, ending_of, play_game
from annchess.players.base import Limit, Player
from annchess.players.spec import Spec
from annchess.players.table import build_player

OPENING_PLIES = 8
LEVEL = 70
"""The most centipawns by which a balanced opening favours either side."""
_CANDIDATES = Limit(nodes=2000, lines=5)
_TOLERANCE = 30
"""The most centipawns by which a move of an opening is worse than the best."""


class _Openings:
    """Random walks among the moves that a player finds nearly best."""

    def __init__(self, player: Player, plies: int, seed: int) -> None:
        self._player, self._plies, self._seed = player, plies, seed
        self._good_moves: dict[tuple[chess.Move, ...], list[chess.Move]] = {}

    def _candidates(self, board: chess.Board) -> list[chess.Move]:
        # From a clean slate, so that the answer does not depend on the walks before.
        self._player.new_game(self._seed)
        decision = self._player.choose(board, _CANDIDATES)
        if not decision.variations:
            raise UsageError(
                "Self-play needs a player that scores its moves, such as stockfish or alphabeta."
            )
        scores = {
            line.moves[0]: line.centipawns for line in decision.variations if line.centipawns is not None
        }
        best = max(scores.values(), default=0)
        return [move for move, score in scores.items() if score >= best - _TOLERANCE] or [decision.move]

    def walk(self, number: int) -> chess.Board:
        board, chance = chess.Board(), random.Random(derived_seed(self._seed, "opening", number))
        while len(board.move_stack) < self._plies and not ending_of(board):
            if (line := tuple(board.move_stack)) not in self._good_moves:
                self._good_moves[line] = self._candidates(board)
            board.push(chance.choice(self._good_moves[line]))
        return board


def _is_level(judge: Player, board: chess.Board, seed: int) -> bool:
    if ending_of(board):
        return False
    judge.new_game(seed)
    lines = judge.choose(board).variations
    return bool(lines) and lines[0].centipawns is not None and abs(lines[0].centipawns) <= LEVEL


def _unfinished(board: chess.Board) -> PlayedGame:
    line = Opening.of(board)
    return PlayedGame(line.fen, line.moves, 0, "*", "", "unterminated")


def balanced_openings(spec: Spec, numbers: Iterable[int], plies: int, seed: int) -> list[PlayedGame | None]:
    """One try for each number: None where the player's search at its own limits finds a side ahead."""
    with build_player(spec) as player:
        boards = map(_Openings(player, plies, seed).walk, numbers)
        return [_unfinished(board) if _is_level(player, board, seed) else None for board in boards]


def self_play(spec: Spec, numbers: Iterable[int], plies: int, seed: int) -> list[PlayedGame]:
    games = []
    with build_player(spec) as player:
        openings = _Openings(player, plies, seed)
        for number in numbers:
            game = play_game(player, player, openings.walk(number), seed=derived_seed(seed, "game", number))
            if game.termination != "normal":
                raise EngineError(game.reason)
            games.append(game)
    return games
