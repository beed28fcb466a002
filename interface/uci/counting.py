"""`go perft` and `bench`: counts in the form that Stockfish prints them."""

import threading
from collections.abc import Callable

import chess

from annchess.errors import UsageError

_DEEPEST = 20


def report_perft(board: chess.Board, depth: int, stop: threading.Event, send: Callable[..., None]) -> None:
    from annchess.kernel.convert import decode, position_of
    from annchess.kernel.moves import children, legal_moves, perft

    if depth > _DEEPEST:
        raise UsageError(f"The depth of perft is at most {_DEEPEST}.")
    row = position_of(board)
    moves, total = legal_moves(row), int(depth == 0)
    if depth:
        for move, child in zip(moves, children(row, moves), strict=True):
            if stop.is_set():
                raise UsageError("perft was stopped.")
            nodes = perft(child, depth - 1)
            send(f"{decode(move, board.turn).uci()}: {nodes}")
            total += nodes
    send("", f"Nodes searched: {total}")


def report_bench(send: Callable[..., None]) -> None:
    from annchess.search.bench import signature

    speed = signature()
    send(f"Nodes searched: {speed.nodes}", f"Nodes/second: {int(speed.per_second)}")
