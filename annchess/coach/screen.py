"""The screen: a shallow search that scores single moves quickly, and alike on every machine."""

import functools
import hashlib
from dataclasses import dataclass

from annchess.alphabeta.evaluators import build_evaluator
from annchess.alphabeta.scores import DECIDED, INFINITE
from annchess.alphabeta.search_thread import SearchThread
from annchess.alphabeta.transpositions import attach_table
from annchess.evaluation.chances import expected_score
from annchess.kernel.convert import Line
from annchess.kernel.position import NO_MOVE
from annchess.kernel.slots import SLOT_OF_MOVE
from annchess.players.evaluation_names import SEARCH_DEFAULT

SCREEN = "alphabeta:hash=1"
"""The same search as a player's spec."""
SCREEN_DEPTH = 6
_DEPTHS = (2, 4, SCREEN_DEPTH)
_TABLE_BUCKETS = 2048
_MOST_NODES = 300_000
"""No position of a real game comes near it."""


@functools.cache
def screen_version() -> str:
    """Return a digest of the screen's depths and of its evaluation's weights."""
    return hashlib.sha256(bytes(_DEPTHS) + build_evaluator(SEARCH_DEFAULT).weights.tobytes()).hexdigest()


@dataclass(frozen=True)
class Screened:
    """A line that the screen found."""

    score: int
    """A search score, for the side that begins the line."""
    moves: tuple[int, ...]
    """Kernel moves."""

    @property
    def chance(self) -> float:
        """The winning chance of the side that begins the line, from 0 to 1."""
        return float(self.score > 0) if abs(self.score) > DECIDED else expected_score(self.score)


class Screen:
    """Searches for one thread. No result depends on an earlier search, so each can be stored alone.

    It drives the compiled search itself, since the `alphabeta` player spends longer on its threads and
    boards than so shallow a search takes.
    """

    def __init__(self) -> None:
        self._thread = SearchThread(build_evaluator(SEARCH_DEFAULT), plain=False)
        state = self._thread.state
        self._table = attach_table(state, megabytes=1)[:_TABLE_BUCKETS]
        state.table_mask = _TABLE_BUCKETS - 1
        self._memories = [self._table, state.history, state.continuations, state.follow_ups]
        self._root = state.frames[0]

    def search(self, line: Line, move: int | None = None) -> Screened:
        """Return the best line that begins with a kernel `move`, or with any, at the end of `line`.

        That position must have a legal move.
        """
        state = self._thread.state
        for memory in self._memories:
            memory.fill(0)
        self._thread.prepare(line, _MOST_NODES)
        state.root_allowed = move is None
        if move is not None:
            state.root_allowed[SLOT_OF_MOVE[move]] = True
        found = None
        for depth in _DEPTHS:
            state.root_depth = depth
            state.root_first = found.moves[0] if found else NO_MOVE
            state.node_limit = _MOST_NODES if found else 2**62
            score = self._thread.search(state, 0, depth, -INFINITE, INFINITE)
            if state.stopped:
                break
            found = Screened(score, tuple(self._root.pv[: self._root.pv_length].tolist()))
        assert found is not None
        return found
