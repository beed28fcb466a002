"""The `alphabeta` player: iterative deepening over the compiled search."""

from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass

import chess
import numpy as np

from annchess.alphabeta.evaluators import Evaluator, attach_evaluator
from annchess.alphabeta.plain import search_plainly
from annchess.alphabeta.pvs import search
from annchess.alphabeta.scores import DECIDED, INFINITE, MATE
from annchess.alphabeta.stack import set_root
from annchess.alphabeta.state import new_state
from annchess.alphabeta.transpositions import AGES, attach_table
from annchess.errors import UsageError
from annchess.features.context import Context
from annchess.kernel.convert import Line, decode, decode_all, line_of, turn_of
from annchess.kernel.position import NO_MOVE
from annchess.kernel.slots import SLOT_OF_MOVE
from annchess.model.library import load_model
from annchess.model.policy import Policy, policy_of
from annchess.players.base import NO_LIMIT, Control, Decision, Limit, Player
from annchess.players.evaluations import IN_SEARCH, build_evaluator
from annchess.players.root import root_moves
from annchess.players.spec import Spec
from annchess.players.time_manager import TimeManager, limit_of, only_depth, tightest
from annchess.players.variations import variation_of
from annchess.search.lines import extended
from annchess.search.watch import wait_for

_DEFAULT = Limit(nodes=500_000)
_PLAIN_DEFAULT = Limit(depth=4)
_MAX_DEPTH = 100
_GRACE = 20_000
"""Nodes that depth 1 may take whatever the limits, so that there is a move with a score: a few ms."""
_WINDOW = 20
"""Centipawns either side of the last score."""
_ORDERING_NODES = (2_000, 200_000)
"""The nodes after which a search is long enough to repay the networks' time at plies 0 and 1."""


@dataclass(frozen=True)
class Ordering:
    """The networks that order the moves of the first `plies` plies, 1 or 2."""

    policy: Policy
    context: Context
    plies: int


@dataclass(frozen=True)
class _RootMove:
    score: int
    moves: np.ndarray
    """uint16[n]: its principal variation, which begins with it."""


def _node_limit(limit: Limit) -> int:
    return 2**62 if limit.nodes is None else max(min(limit.nodes, 2**62), 1)


class AlphaBeta(Player):
    def __init__(
        self,
        limit: Limit = NO_LIMIT,
        evaluator: Evaluator | None = None,
        ordering: Ordering | None = None,
        megabytes: int = 16,
        plain: bool = False,
    ) -> None:
        self._limit, self._ordering, self._plain = limit, ordering, plain
        self._search = search_plainly if plain else search
        self._state = new_state()
        self._evaluator = attach_evaluator(self._state, evaluator or Evaluator())
        self._table = attach_table(self._state, megabytes)
        self._frames, self._root = self._state.frames, self._state.frames[0]  # views are slow to make
        self._thread = ThreadPoolExecutor(1)
        self._used = False
        self._warm_up()

    def _warm_up(self) -> None:
        """Compile or load everything now, and not on the clock."""
        line = line_of(chess.Board())
        self._prepare(line, NO_LIMIT)
        self._search(self._state, 0, 1, -INFINITE, INFINITE)
        extended(line, root_moves(line, NO_LIMIT)[0])
        if self._ordering:
            self._write_priors(self._ordering, line, 0)

    def new_game(self, seed: int | None = None) -> None:
        state = self._state
        if self._used:
            for memory in (self._table[: state.table_mask + 1], state.history, state.continuations):
                memory.fill(0)
        self._used, state.age, state.table_mask = False, 0, len(self._table) - 1

    def close(self) -> None:
        self._thread.shutdown()

    def choose(self, board: chess.Board, limit: Limit = NO_LIMIT, control: Control | None = None) -> Decision:
        control = control or Control()
        limit = tightest(self._limit, limit, _PLAIN_DEFAULT if self._plain else _DEFAULT)
        timer, line, state = TimeManager(limit, control), line_of(board), self._state
        depth = max(min(_MAX_DEPTH if limit.depth is None else limit.depth, _MAX_DEPTH), 1)
        if only_depth(limit):
            self.new_game()
            # A shallow search needs little of the table, and leaves little to clear.
            state.table_mask = min(len(self._table), 256 << depth) - 1
        elif state.table_mask != len(self._table) - 1:
            self.new_game()
        self._used = True
        self._prepare(line, limit)
        # Compiled code sees neither events nor Ctrl-C, so this thread watches and sets a flag in memory.
        deepening = self._thread.submit(self._deepen, line, depth, limit, timer, control)
        try:
            wait_for([deepening], lambda: timer.expired() and (state.root_depth > 1 or state.nodes > _GRACE))
        finally:
            state.stopped = True
            wait([deepening])
        return deepening.result()

    def _prepare(self, line: Line, limit: Limit) -> None:
        state = self._state
        state.stopped, state.nodes, state.age = False, 0, (state.age + 1) % AGES
        state.root_depth, state.node_limit = 1, max(_node_limit(limit), _GRACE)
        self._frames["killers"] = NO_MOVE
        state.prior_rows = -1
        set_root(state, line.history)

    def _deepen(
        self, line: Line, deepest: int, limit: Limit, timer: TimeManager, control: Control
    ) -> Decision:
        state, moves, turn = self._state, root_moves(line, limit), turn_of(line)
        fallback = decode(moves[0], turn)
        decision = Decision(fallback, (variation_of([fallback], int(state.root_score)),))
        found: list[_RootMove] = []
        ordered = steady = 0
        for depth in range(1, deepest + 1):
            if self._ordering and ordered < self._ordering.plies and state.nodes >= _ORDERING_NODES[ordered]:
                self._order(self._ordering, line, moves, ordered)
                ordered += 1
            earlier, found = found, self._iterate(moves, depth, found, max(limit.lines, 1))
            state.node_limit = _node_limit(limit)
            if not found:
                break
            decision = Decision(
                decode(found[0].moves[0], turn),
                tuple(variation_of(decode_all(each.moves, turn), each.score) for each in found),
                max(depth - 1, 1) if state.stopped else depth,
                int(state.nodes),
            )
            control.report(decision)
            before, best = (earlier or found)[0], found[0]
            steady = steady + 1 if best.moves[0] == before.moves[0] and best.score > before.score - 30 else 0
            plies_to_mate = MATE - abs(found[-1].score)
            settled = 2 * plies_to_mate + 2 <= depth and abs(best.score) > DECIDED
            forced = len(moves) == 1 and limit.clock is not None and depth >= 4
            # An iteration costs about as much as all before it, and a changing choice deserves more time.
            if state.stopped or settled or forced or timer.expired(max(1.0 - 0.1 * steady, 0.5)):
                break
        return decision

    def _iterate(
        self, moves: np.ndarray, depth: int, earlier: list[_RootMove], lines: int
    ) -> list[_RootMove]:
        """The best lines at one depth. When stopped, the earlier depth's fill the gaps."""
        state = self._state
        state.root_depth, state.root_allowed = depth, False
        state.root_allowed[SLOT_OF_MOVE[moves]] = True
        found: list[_RootMove] = []
        while len(found) < min(lines, len(moves)) and not state.stopped:
            if not (best := self._aspiration_search(depth, earlier[0] if earlier else None)):
                break
            found.append(best)
            state.root_allowed[SLOT_OF_MOVE[best.moves[0]]] = False
            earlier = [each for each in earlier if each.moves[0] != best.moves[0]]
        return [*sorted(found, key=lambda each: -each.score), *earlier][:lines]

    def _aspiration_search(self, depth: int, guess: _RootMove | None) -> _RootMove | None:
        """Search a narrow window around the guess, and widen it until the score falls inside."""
        state, root = self._state, self._root
        state.root_first = guess.moves[0] if guess else NO_MOVE
        alpha, beta, margin, best = -INFINITE, INFINITE, _WINDOW, None
        if guess and depth >= 5 and abs(guess.score) < DECIDED and not self._plain:
            alpha, beta = guess.score - margin, guess.score + margin
        while True:
            score = self._search(state, 0, depth, alpha, beta)
            if root.pv_length:
                best = _RootMove(int(state.root_score), root.pv[: root.pv_length].copy())
                state.root_first = best.moves[0]
            if state.stopped or alpha < score < beta:
                return best
            margin = 2 * margin if margin < 400 else 2 * INFINITE
            if score <= alpha:
                alpha, best = max(score - margin, -INFINITE), None
            else:
                beta = min(score + margin, INFINITE)

    def _order(self, ordering: Ordering, line: Line, moves: np.ndarray, ply: int) -> None:
        if ply == 0:
            self._write_priors(ordering, line, 0)
            self._root.prior_row = 0
            return
        for row, move in enumerate(moves, 1):
            if not self._state.stopped:
                self._write_priors(ordering, extended(line, move), row)
                self._state.prior_rows[SLOT_OF_MOVE[move]] = row

    def _write_priors(self, ordering: Ordering, line: Line, row: int) -> None:
        scores = ordering.policy.score(line, ordering.context)
        self._state.priors[row, SLOT_OF_MOVE[scores.moves]] = 2000 * np.log(scores.probabilities + 1e-6)


def build_alphabeta(spec: Spec) -> AlphaBeta:
    spec.allow("depth", "nodes", "time", "eval", "model", "order", "hash", "plain", "seed")
    spec.integer("seed", None)  # accepted like any player's, though nothing here is random
    limit, plain = limit_of(spec), spec.flag("plain", False)
    evaluation = spec.choice("eval", "classic" if plain else "quiescent", IN_SEARCH)
    megabytes = spec.integer("hash", 16, 1, 4096)
    plies = spec.integer("order", 1 if "model" in spec.options else 0, 0, len(_ORDERING_NODES))
    if plain and evaluation == "quiescent":
        raise UsageError("alphabeta: plain mode has no quiescence. Use eval=classic or eval=material.")
    ordering = None
    if plies or "model" in spec.options:
        model = load_model(spec.options.get("model"))
        ordering = Ordering(policy_of(model), Context.stored_in(model.play), plies) if plies else None
    return AlphaBeta(limit, build_evaluator(evaluation), ordering, megabytes, plain)
