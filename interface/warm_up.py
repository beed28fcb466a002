"""Compiling the shipped advisor on several cores. Each helper process fills the cache with some parts."""

import contextlib
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence

import chess
import numpy as np
from numba import config

from annchess.interface.compiling import on_first_compilation
from annchess.kernel.convert import START, line_of
from annchess.kernel.moves import legal_moves
from annchess.models.library import load_model
from annchess.registry.players import build_player
from annchess.support.garbage import without_long_pauses


def _search() -> None:
    """Compile alpha-beta."""
    build_player("alphabeta:depth=2").choose(chess.Board())


def _evaluation() -> None:
    """Compile the shipped advisor's evaluation, and its prediction of the result."""
    from annchess.advisor.advisor import Advisor

    advisor = Advisor(load_model())
    advisor.evaluation.after(line_of(chess.Board()), legal_moves(START))
    advisor.outcomes(chess.Board())


def _probe() -> None:
    """Compile the shipped model's look-ahead, and nothing that comes before it in a prediction."""
    from annchess.policies.context import Context
    from annchess.policies.standard.lookahead import lookahead_features
    from annchess.policies.standard.parts import StandardParts

    nnue = StandardParts.of(load_model()).nnue
    line = line_of(chess.Board())
    moves = legal_moves(START)
    lookahead_features(nnue, line.history, Context().array, moves, np.zeros(len(moves), np.float32))


# The last that a command needs comes first, so that helpers and command meet in the middle.
_PARTS: dict[str, Callable[[], None]] = {"search": _search, "evaluation": _evaluation, "probe": _probe}


@contextlib.contextmanager
def _helper(parts: Sequence[str]) -> Iterator[None]:
    """Run, for the length of the block, a process that compiles the named `_PARTS` into the cache."""
    nothing = subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", __name__, *parts]
    with subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing) as process:
        try:
            yield
        finally:
            process.kill()


@contextlib.contextmanager
def compiling_ahead(search: bool) -> Iterator[None]:
    """If the block must compile, spare cores meanwhile do the advisor's later parts, and any `search`."""

    def start() -> None:
        """Share the parts between one helper process for each spare core."""
        parts = [part for part in _PARTS if search or part != "search"]
        count = min(config.NUMBA_NUM_THREADS - 1, len(parts))
        for first in range(count):
            helpers.enter_context(_helper(parts[first::count]))
        helpers.enter_context(without_long_pauses())

    with contextlib.ExitStack() as helpers, on_first_compilation(start):
        yield


if __name__ == "__main__":
    with without_long_pauses():
        for name in sys.argv[1:]:
            _PARTS[name]()
