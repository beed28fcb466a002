"""What every evaluation is, and the rules of the game that all of them see."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import chess
import numpy as np

from annchess.kernel.bits import widen
from annchess.kernel.convert import Line, board_of
from annchess.kernel.endings import MATED, ONGOING, ending, ending_of_history
from annchess.kernel.jit import jit
from annchess.kernel.moves import MAX_MOVES
from annchess.kernel.position import FIELDS, load, play, store

MATE = 20.0
CENTIPAWNS = 1000
"""In one unit of evaluation: a pawn is 0.1."""


@jit
def _outcomes_after(history: np.ndarray, moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row after each move, and how the game then stands by rule."""
    rows, endings = np.empty((len(moves), FIELDS), np.int64), np.empty(len(moves), np.int64)
    scratch = np.empty(MAX_MOVES, np.uint16)
    for index in range(len(moves)):
        child = play(load(history[-1]), widen(moves[index]))
        store(child, rows[index])
        endings[index] = ending(child, history, scratch)
    return rows, endings


class Evaluation(ABC):
    """Used by one thread at a time. A subclass gives `values`; mate and draws by rule are added here."""

    @abstractmethod
    def values(self, rows: np.ndarray) -> np.ndarray:
        """float64[n]: the value to the side to move of each unfinished position in int64[n, FIELDS]."""

    def values_after(self, row: np.ndarray, moves: np.ndarray, children: np.ndarray) -> np.ndarray:
        """The `values` of `children`, which `moves` lead to from `row`, for those that gain by knowing so."""
        return self.values(children)

    def value(self, line: Line) -> float:
        """The value of a line's last position to the side to move."""
        state = ending_of_history(line.history)
        if state == ONGOING:
            return float(self.values(line.history[-1:])[0])
        return -MATE if state == MATED else 0.0

    def after(self, line: Line, moves: np.ndarray) -> np.ndarray:
        """float64[k]: the value to the mover of the position after each of the legal moves in uint16[k]."""
        rows, endings = _outcomes_after(line.history, moves)
        value, unfinished = (endings == MATED) * MATE, endings == ONGOING
        if unfinished.any():
            value[unfinished] -= self.values_after(line.history[-1], moves[unfinished], rows[unfinished])
        return value

    def after_best(self, line: Line, moves: np.ndarray, outputs: np.ndarray, a: float) -> np.ndarray:
        """Like `after`, but it need be exact only for the highest `output + a * evaluation`.

        The other values may be too high, though never by enough to win.
        """
        return self.after(line, moves)

    def moves_to_mate(self, value: float) -> int | None:
        """The mate that a value from `after` proves, in moves: negative if the mover is to be mated."""
        return 1 if value == MATE else None

    def close(self) -> None:  # noqa: B027
        """End any process that the evaluation started."""


class BoardEvaluation(Evaluation):
    """An evaluation made from a function that gives a board's value in pawns to the side to move."""

    def __init__(self, pawns: Callable[[chess.Board], float]) -> None:
        self._pawns = pawns

    def values(self, rows: np.ndarray) -> np.ndarray:
        value = np.array([self._pawns(board_of(row)) for row in rows], np.float64) * 100 / CENTIPAWNS
        return np.clip(value, 1 - MATE, MATE - 1)
