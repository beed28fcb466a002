"""Keeping a judge's verdicts on one person's openings, most of which next week's run will ask for again."""

import contextlib
from collections.abc import Iterator
from typing import Any

import chess

from annchess.coach.game_cache import GameCache
from annchess.models.identity import PersonId
from annchess.players.base import Decision, Limit, Variation
from annchess.players.spec import Spec
from annchess.review.judging import Judge
from annchess.support.records import digest

_MOST_KEPT = 10_000


def _as_json(decision: Decision) -> list[Any]:
    """Return a decision's lines, each as its moves in UCI, its centipawns and its moves to mate."""
    return [[" ".join(map(str, line.moves)), line.centipawns, line.mate] for line in decision.variations]


def _decision_in(lines: list[Any]) -> Decision:
    """Undo `_as_json`."""
    variations = tuple(
        Variation(tuple(map(chess.Move.from_uci, moves.split())), centipawns, mate)
        for moves, centipawns, mate in lines
    )
    return Decision(variations[0].moves[0], variations)


@contextlib.contextmanager
def keeping_verdicts(judge: Judge, spec: Spec, person: PersonId) -> Iterator[Judge]:
    """Give a judge that answers as `judge` does, from earlier runs if it can. `spec` is that judge's.

    The verdicts are saved when the block ends, also if it is interrupted.
    """
    # Another version of an engine has the same spec, but hardly the same whole search.
    signature = judge(chess.Board(), Limit())
    cache = GameCache("openings", str(spec), _as_json(signature), signature.nodes)
    verdicts: dict[str, Any] = cache.get(digest(person.key)) or {}

    def kept_judge(board: chess.Board, limit: Limit) -> Decision:
        key = digest(board.root().fen(), list(map(str, board.move_stack)), repr(limit))
        verdicts[key] = verdicts.pop(key, None) or _as_json(judge(board, limit))  # the last used come last
        return _decision_in(verdicts[key])

    try:
        yield kept_judge
    finally:
        cache.put(digest(person.key), dict(list(verdicts.items())[-_MOST_KEPT:]))
