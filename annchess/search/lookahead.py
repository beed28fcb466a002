"""One candidate move of MPC-MC, as a task that any executor can run, in this process or another."""

import atexit
import contextlib
import functools
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import chess

from annchess.endings import ending_of
from annchess.errors import UsageError
from annchess.players.base import Control, Decision, Limit, Player
from annchess.players.table import build_player
from annchess.search.scores import MATE, one_ply_earlier, score_of


@dataclass(frozen=True)
class Outlook:
    """A line, and its score for the side to move at its start."""

    moves: tuple[chess.Move, ...]
    score: int
    nodes: int = 0


@dataclass(frozen=True)
class Crew:
    base: Player
    opponent: Player
    """The very same player when their specs are equal."""


class Crews:
    """Players for tasks to borrow. Sent to another process, it becomes that process's own pool."""

    def __init__(self, base: str, opponent: str) -> None:
        self.base, self.opponent = base, opponent
        self._idle: list[Crew] = []
        self._players = contextlib.ExitStack()

    def __reduce__(self) -> tuple[Any, ...]:
        return _crews_of_process, (self.base, self.opponent)

    @contextlib.contextmanager
    def borrow(self, seed: int) -> Iterator[Crew]:
        """Players with nothing in memory, so that results do not depend on who ran what before."""
        try:
            crew = self._idle.pop()
        except IndexError:
            base = self._players.enter_context(build_player(self.base))
            alike = self.opponent == self.base
            crew = Crew(base, base if alike else self._players.enter_context(build_player(self.opponent)))
        try:
            for player in {crew.base, crew.opponent}:
                player.new_game(seed)
            yield crew
        finally:
            self._idle.append(crew)

    def close(self) -> None:
        self._idle.clear()
        self._players.close()


@functools.cache
def _crews_of_process(base: str, opponent: str) -> Crews:
    crews = Crews(base, opponent)
    atexit.register(crews.close)
    return crews


class Halt(threading.Event):
    """Stops the tasks in this process. Those elsewhere get one that is never set, and end at their limit."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Halt, ()


@dataclass(frozen=True)
class Lookahead:
    """What all the tasks of one move share."""

    crews: Crews
    board: chess.Board
    limit: Limit
    """For each call of a player."""
    seed: int
    halt: Halt

    def outlook(self, move: chess.Move, plies: int) -> Outlook:
        """The worth of a move when the base judges the position `plies` plies on, the move included."""
        with self.crews.borrow(self.seed) as crew:
            return self._after(crew, self.board.copy(), move, plies, ours=True)

    def _after(self, crew: Crew, board: chess.Board, move: chess.Move, plies: int, ours: bool) -> Outlook:
        board.push(move)
        outlook = self._position(crew, board, plies - 1, not ours)
        board.pop()
        return Outlook((move, *outlook.moves), one_ply_earlier(outlook.score), outlook.nodes)

    def _position(self, crew: Crew, board: chess.Board, plies: int, ours: bool) -> Outlook:
        if self.halt.is_set():
            return Outlook((), 0)  # nobody waits for it any more
        if ending_of(board):
            return Outlook((), -MATE if board.is_checkmate() else 0)
        control = Control(stop=self.halt)
        if plies == 0:
            return outlook_of(crew.base.choose(board, self.limit, control), self.crews.base)
        if ours:
            options = [self._after(crew, board, move, plies, ours) for move in list(board.legal_moves)]
            best = max(options, key=lambda option: option.score)
            return Outlook(best.moves, best.score, sum(option.nodes for option in options))
        reply = crew.opponent.choose(board, self.limit, control)
        outlook = self._after(crew, board, reply.move, plies, ours)
        return Outlook(outlook.moves, outlook.score, outlook.nodes + reply.nodes)


def outlook_of(decision: Decision, spec: str) -> Outlook:
    score = score_of(decision.variations[0]) if decision.variations else None
    if score is None:
        raise UsageError(f"mpc: the base {spec} gives no score. Choose one that does, such as alphabeta.")
    return Outlook(decision.variations[0].moves, score, decision.nodes)
