"""Outside engines as players: the specs `stockfish`, `gaviota` and `uci`."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

import chess

from annchess.engines.locate import KNOWN_ENGINES, engine_command
from annchess.engines.options import settings_in
from annchess.engines.search import search
from annchess.engines.uci import UciEngine
from annchess.errors import UsageError
from annchess.players.base import NO_LIMIT, Control, Decision, Limit, Player
from annchess.players.spec import Spec
from annchess.players.table import build_player

DEFAULT_SECONDS = 0.1
"""For a move, where neither the spec nor the caller sets any limit."""
_OWN_KEYS = ("cmd", "depth", "nodes", "time", "timeout")

Number = TypeVar("Number", int, float)


def _tightest(ours: Number | None, theirs: Number | None) -> Number | None:
    return min((limit for limit in (ours, theirs) if limit is not None), default=None)


class EnginePlayer(Player):
    """After any failure the process is killed, and the next call starts a new one."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._depth = spec.integer("depth", None, 1, 1000)
        self._nodes = spec.integer("nodes", None, 1)
        self._time = spec.number("time", None, 0.001, 1e6)
        self._timeout = spec.number("timeout", None, 0.001, 1e9)
        self._command = engine_command(spec.kind, spec.options.get("cmd"))
        self._engine: UciEngine | None = None
        self._lines = 1
        self._has_searched = False
        self.new_game()

    @contextlib.contextmanager
    def _running(self) -> Iterator[UciEngine]:
        try:
            if self._engine is None:
                self._engine = UciEngine(
                    self._command, patience=self._timeout or 0, private_folder=self._spec.kind == "gaviota"
                )
                settings = settings_in(self._spec, self._engine.options, _OWN_KEYS)
                self._lines = int(settings["multipv"]) if settings.get("multipv", "").isdigit() else 1
                self._engine.configure(settings)
                self._engine.new_game()
                self._has_searched = False
            yield self._engine
        except BaseException:
            if self._engine:
                self._engine.process.kill()
            self._engine = None
            raise

    def _within(self, limit: Limit) -> Limit:
        if limit.infinite:
            return Limit(infinite=True, root_moves=limit.root_moves, lines=limit.lines)
        depth, nodes = _tightest(self._depth, limit.depth), _tightest(self._nodes, limit.nodes)
        seconds = _tightest(self._time, limit.time)
        if all(bound is None for bound in (depth, nodes, seconds, limit.clock)):
            seconds = DEFAULT_SECONDS
        return replace(limit, depth=depth, nodes=nodes, time=seconds)

    def choose(self, board: chess.Board, limit: Limit = NO_LIMIT, control: Control | None = None) -> Decision:
        with self._running() as engine:
            if multipv := engine.options.get("multipv"):
                lines = min(max(limit.lines, self._lines), multipv.high)
                if engine.configure({"multipv": str(lines)}):
                    engine.wait_until_ready()
            self._has_searched = True
            return search(engine.process, board, self._within(limit), control, self._timeout)

    def new_game(self, seed: int | None = None) -> None:
        """UCI has no way to seed an engine."""
        with self._running() as engine:
            if self._has_searched:
                engine.new_game()
            self._has_searched = False

    def close(self) -> None:
        engine, self._engine = self._engine, None
        if engine:
            engine.process.close()


def build_engine(spec: Spec) -> Player:
    if spec.integer("depth", None, 0, 1000) != 0:
        return EnginePlayer(spec)
    # `go depth 0` is no static evaluation, so depth 0 means our own player with the engine's evaluation.
    if spec.kind not in KNOWN_ENGINES:
        raise UsageError("UCI has no search of depth 0. Use depth=1, or depth0:eval=stockfish or gaviota.")
    spec.allow("cmd", "depth")
    options = {key: value for key, value in spec.options.items() if key == "cmd"}
    return build_player(Spec("depth0", {"eval": spec.kind, **options}))
