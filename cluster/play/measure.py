"""Accuracy and test suites for a spec: in this process, or on a cluster when one is named."""

import functools
from collections.abc import Callable, Sequence, Sized
from typing import TYPE_CHECKING, TypeVar

from annchess.analysis.accuracy import Accuracy, counted_moves, measure_accuracy
from annchess.analysis.suite import Attempt, Question, attempt_suite
from annchess.cluster.runtime.progress import Progress
from annchess.cluster.runtime.settings import ClusterSettings
from annchess.errors import InputError
from annchess.games import Games
from annchess.notation import Puzzle
from annchess.players.base import Player
from annchess.players.registry import build_player
from annchess.players.spec import Spec

if TYPE_CHECKING:
    from annchess.cluster.runtime.connect import Where
    from annchess.cluster.runtime.players import SharedSpec

Part = TypeVar("Part", bound=Sized)
Result = TypeVar("Result")

_PART = 20


def _on_worker(spec: "SharedSpec", measure: Callable[[Player, Part], Result], part: Part) -> Result:
    with build_player(spec.on_worker()) as player:
        return measure(player, part)


def stays_here(where: "Where") -> bool:
    """Whether short work runs in this process: it does unless a scheduler or several workers are named."""
    if isinstance(where, ClusterSettings):
        return where.workers in (None, 1) and not where.scheduler and not where.scheduler_file
    return where is None


def _measure(
    spec: str, measure: Callable[[Player, Part], Result], parts: Sequence[Part], where: "Where", unit: str
) -> list[Result]:
    """One result for each part, in order. Dask is imported only if it is used."""
    progress, results = Progress("Measuring", sum(map(len, parts)), unit), []
    if stays_here(where):
        with build_player(spec) as player, progress:
            for part in parts:
                results.append(measure(player, part))
                progress.advance(len(part))
        return results
    from annchess.cluster.runtime.connect import connect
    from annchess.cluster.runtime.players import share_specs

    parsed = Spec.parse(spec)
    with connect(where) as cluster, progress:
        task = functools.partial(_on_worker, share_specs(cluster, [parsed])[0], measure)
        return list(cluster.run_in_order(task, parts, progress, len))


def accuracy(
    spec: str,
    games: Games,
    *,
    from_ply: int = 10,
    history: bool = True,
    seed: int = 0,
    cluster: "Where" = None,
) -> Accuracy:
    """How often the spec's first choice is the move that was played."""
    if not counted_moves(games, from_ply).any():
        raise InputError(f"The games have no move to measure after ply {from_ply}. Lower --from-ply.")
    parts = [games.take(slice(start, start + _PART)) for start in range(0, len(games), _PART)]
    measure = functools.partial(measure_accuracy, from_ply=from_ply, history=history, seed=seed)
    return sum(_measure(spec, measure, parts, cluster, "games"), Accuracy())


def suite(
    spec: str, problems: Sequence[Question | Puzzle], seed: int = 0, cluster: "Where" = None
) -> list[Attempt]:
    """The spec's attempt at each problem from `read_suite`, in order."""
    parts = [problems[start : start + _PART] for start in range(0, len(problems), _PART)]
    done = _measure(spec, functools.partial(attempt_suite, seed=seed), parts, cluster, "positions")
    return [attempt for attempts in done for attempt in attempts]
