"""The static evaluations of Stockfish and Gaviota, for many positions in one exchange."""

import re
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

import chess
import numpy as np

from annchess.engines.locate import engine_command
from annchess.engines.process import EngineProcess
from annchess.engines.uci import HANDSHAKE_SECONDS, UciEngine
from annchess.errors import EngineError, UsageError
from annchess.kernel.convert import START, board_of

MOST_CENTIPAWNS = 10_000


class StaticEvaluator(ABC):
    """Safe to share between threads. After a failure, the next call starts a new process."""

    def __init__(self, command: Sequence[str]) -> None:
        self._command = command
        self._process: EngineProcess | None = None
        self._lock = threading.Lock()
        try:
            self.evaluate(START[np.newaxis])
        except EngineError as error:
            raise EngineError(f"Cannot get a static evaluation from {' '.join(command)}: {error}") from None

    @abstractmethod
    def _start(self) -> EngineProcess: ...

    @abstractmethod
    def _exchange(self, process: EngineProcess, boards: list[chess.Board]) -> list[float]:
        """Centipawns for the side to move."""

    def evaluate(self, rows: np.ndarray) -> np.ndarray:
        """int32[n]: centipawns for the side to move in each kernel row. Blind to mate and to draws."""
        boards = [board_of(row) for row in rows]
        with self._lock:
            try:
                self._process = self._process or self._start()
                values = self._exchange(self._process, boards) if boards else []
            except BaseException:
                if self._process:
                    self._process.kill()
                self._process = None
                raise
        return np.rint(np.clip(values, -MOST_CENTIPAWNS, MOST_CENTIPAWNS)).astype(np.int32)

    def close(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process:
            process.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _next_match(process: EngineProcess, pattern: re.Pattern[str]) -> re.Match[str]:
    deadline = time.monotonic() + HANDSHAKE_SECONDS
    while (line := process.receive(deadline)) is not None:
        if found := pattern.match(line):
            return found
    raise EngineError(f"{process.name} gave no evaluation within {HANDSHAKE_SECONDS:g} s.")


class _Stockfish(StaticEvaluator):
    _FINAL = re.compile(r"(?:Final|Total) evaluation:?\s+([+-]?\d+\.\d+)")
    _SEARCH = re.compile(r"info .*?score (cp|mate) (-?\d+)|bestmove")

    def _start(self) -> EngineProcess:
        engine = UciEngine(self._command)
        engine.configure({"hash": "1"})
        return engine.process

    def _exchange(self, process: EngineProcess, boards: list[chess.Board]) -> list[float]:
        # `eval` refuses a position in check, which gets a search instead. The searches go last, since
        # `eval` would not wait for one; `ucinewgame` does wait, and makes each independent of the others.
        order = sorted((board.is_check(), index) for index, board in enumerate(boards))
        quiet, checked = "position fen {}\neval", "ucinewgame\nposition fen {}\ngo depth 1"
        process.send(*((checked if check else quiet).format(boards[index].fen()) for check, index in order))
        values = [0.0] * len(boards)
        for check, index in order:
            if check:
                values[index] = self._searched(process)
            else:
                values[index] = float(_next_match(process, self._FINAL)[1]) * (
                    100 if boards[index].turn else -100
                )
        return values

    def _searched(self, process: EngineProcess) -> float:
        value = 0
        while (found := _next_match(process, self._SEARCH))[1]:
            value = int(found[2])
            if found[1] == "mate":
                value = MOST_CENTIPAWNS if value > 0 else -MOST_CENTIPAWNS
        return value


class _Gaviota(StaticEvaluator):
    _SCORE = re.compile(r"===>\s*\S+\s*\(\s*([+-]?\d+)\)|Error \(wrong FEN.*")

    def _start(self) -> EngineProcess:
        process = EngineProcess(self._command, "Gaviota", private_folder=True)
        process.send("xboard", "new", "force")  # `score` exists only in this mode
        return process

    def _exchange(self, process: EngineProcess, boards: list[chess.Board]) -> list[float]:
        process.send(*(f"setboard {board.fen()}\nscore" for board in boards))
        values = []
        for _ in boards:
            found = _next_match(process, self._SCORE)
            if not found[1]:  # it would go on to score the position before
                raise EngineError(f"Gaviota refuses a position: {found[0]}")
            values.append(int(found[1]) * 100 / 256)
        return values


_EVALUATORS: dict[str, type[_Stockfish | _Gaviota]] = {"stockfish": _Stockfish, "gaviota": _Gaviota}


def open_static_evaluator(name: str, cmd: str | None = None) -> StaticEvaluator:
    """Start `stockfish` or `gaviota` and check that it evaluates."""
    if name not in _EVALUATORS:
        raise UsageError(f"Only {' and '.join(_EVALUATORS)} have a static evaluation, not {name!r}.")
    return _EVALUATORS[name](engine_command(name, cmd))
