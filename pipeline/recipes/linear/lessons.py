"""A stretch of games from one checkpoint to the next, and what the weights say."""

import contextlib
from collections.abc import Callable
from typing import Any

import chess
import numpy as np

from annchess.errors import AnnchessError, EngineError
from annchess.kernel.convert import START, decode_all, encode
from annchess.kernel.moves import children
from annchess.kernel.position import FIELDS
from annchess.model.linear import ENDING, MATERIAL, OPENING, classic_weights
from annchess.pipeline.recipes.linear.episodes import (
    GREEDY,
    LEARNER,
    MOST_PLIES,
    OUTSIDER,
    RANDOM,
    Rule,
    Table,
    play_on,
)
from annchess.pipeline.recipes.linear.settings import LinearSettings
from annchess.players.base import Player
from annchess.players.registry import build_player
from annchess.players.spec import Spec
from annchess.sampling import derived_seed

COMPILED = {"self": LEARNER, "random": RANDOM, "depth0": GREEDY}
_LAST_STEP = 0.1


def _one_game(weights: np.ndarray, table: Table, rule: Rule, outsider: Player | None) -> None:
    ply, over = play_on(weights, table, 0, rule)
    board = chess.Board()
    while outsider and not over:
        for move in decode_all(table.moves[board.ply() : ply], board.turn):
            board.push(move)
        if not board.is_legal(move := outsider.choose(board).move):
            raise EngineError(f"The opponent played {move.uci()}, which is illegal in {board.fen()}.")
        table.moves[ply] = encode(move, board.turn)
        table.history[ply + 1] = children(table.history[ply], table.moves[ply : ply + 1])[0]
        ply, over = play_on(weights, table, ply + 1, rule)


def learn_from(
    weights: np.ndarray,
    games: range,
    settings: LinearSettings,
    opponent: Spec,
    seed: int,
    before_game: Callable[[], None] = lambda: None,
) -> np.ndarray:
    """The weights after some of a run's games. The learner has White in the even ones."""
    weights, seat = weights.copy(), COMPILED.get(str(opponent), OUTSIDER)
    history, moves = np.empty((MOST_PLIES + 1, FIELDS), np.int64), np.empty(MOST_PLIES, np.uint16)
    table = Table(history, moves, np.empty(2, np.int64), classic_weights(), np.empty(1, np.int64))
    history[0] = START
    with build_player(opponent) if seat == OUTSIDER else contextlib.nullcontext() as outsider:
        for game in games:
            before_game()
            table.seats[:] = (seat, LEARNER) if game % 2 else (LEARNER, seat)
            table.seed[0] = own_seed = derived_seed(seed, "episode", game)
            if outsider:
                outsider.new_game(own_seed)
            step = settings.learning_rate * _LAST_STEP ** (game / settings.games)
            rule = Rule(settings.on_policy, step, float(settings.discount), float(settings.epsilon))
            _one_game(weights, table, rule, outsider)
            if not np.abs(weights[MATERIAL, :, 0]).max() < 1e3:
                raise AnnchessError("The weights diverged. Learn with a lower --learning-rate.")
    return weights


def describe(weights: np.ndarray) -> dict[str, Any]:
    """As JSON: each piece's value on its average square, and how much better or worse each square is."""
    values, maps = {}, {}
    for piece, name in enumerate(map(chess.piece_name, chess.PIECE_TYPES)):
        squares = weights[OPENING : ENDING + 1, piece].copy()
        reached = slice(8, 56) if name == "pawn" else slice(64)
        average = squares[:, reached].mean(axis=1, keepdims=True)
        squares[:, reached] -= average
        if name != "king":
            values[name] = float(weights[MATERIAL, piece, 0] + average.mean())
        maps[name] = dict(zip(("opening", "ending"), squares.round(5).tolist(), strict=True))
    return {"piece_values": values, "square_maps": maps}
