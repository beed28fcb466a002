"""Generating self-play games and balanced openings on the workers."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from annchess.cluster.connect import Where, connect
from annchess.cluster.players import SharedSpec, share_specs
from annchess.cluster.progress import Progress
from annchess.cluster.worker import cancelled
from annchess.errors import UsageError
from annchess.matches.game import PlayedGame
from annchess.matches.record import open_pgn, pgn_of
from annchess.matches.selfplay import OPENING_PLIES, balanced_openings, self_play
from annchess.players.spec import Spec

__all__ = ["generate_games", "generate_openings"]

Made = TypeVar("Made")

GAMES_PLAYER = "stockfish:nodes=1000,hash=1"
OPENINGS_JUDGE = "stockfish:nodes=12000,hash=1"
_BATCH = 50
_MOST_FRUITLESS_TRIES = 500


def _make(make: Callable[[Spec, Iterable[int]], list[Made]], spec: SharedSpec, numbers: range) -> list[Made]:
    def while_wanted() -> Iterator[int]:
        for number in numbers:
            if cancelled():
                raise RuntimeError("the games were cancelled")
            yield number

    return make(spec.on_worker(), while_wanted())


@contextlib.contextmanager
def _making(
    make: Callable[[Spec, Iterable[int]], list[Made]],
    spec: str,
    batches: Iterable[range],
    where: Where,
    progress: Progress,
) -> Iterator[Iterator[Made]]:
    """Gives what the batches make in their order, so that the file does not depend on the workers."""

    def in_order(results: Iterator[tuple[range, list[Made]]]) -> Iterator[Made]:
        waiting, due = {}, 0
        for numbers, made in results:
            waiting[numbers.start] = made
            while due in waiting:
                yield from waiting[due]
                due += len(waiting.pop(due))

    player = Spec.parse(spec)
    with connect(where) as cluster:
        task = functools.partial(_make, make, share_specs(cluster, [player])[0])
        with (
            progress,
            contextlib.closing(cluster.run(task, batches, "Self-play", progress, lambda _: 0)) as results,
        ):
            yield in_order(results)


def generate_games(
    count: int,
    out: Path,
    spec: str = GAMES_PLAYER,
    plies: int = OPENING_PLIES,
    seed: int = 0,
    cluster: Where = None,
) -> int:
    """Write games of a player against itself, each from its own opening. Returns their number of moves."""
    positions, progress = 0, Progress("Self-play", count, "games")
    make = functools.partial(self_play, plies=plies, seed=seed)
    batches = (range(start, min(start + _BATCH, count)) for start in range(0, count, _BATCH))
    with _making(make, spec, batches, cluster, progress) as games, open_pgn(out) as file:
        for number, game in enumerate(games, 1):
            tags = {"Event": "annchess selfplay", "Round": str(number), "White": spec, "Black": spec}
            file.write(pgn_of(game, tags))
            positions += len(game.moves.split())
            progress.advance()
    return positions


def generate_openings(
    count: int,
    out: Path,
    spec: str = OPENINGS_JUDGE,
    plies: int = OPENING_PLIES,
    seed: int = 0,
    cluster: Where = None,
) -> int:
    """Write lines that end in different positions, which the player finds level. Returns their moves."""
    make = functools.partial(balanced_openings, plies=plies, seed=seed)
    size = min(_BATCH, count)
    batches = (range(start, start + size) for start in itertools.count(0, size))
    seen: set[str] = set()
    fruitless, progress = 0, Progress("Self-play", count, "openings")
    with _making(make, spec, batches, cluster, progress) as openings, open_pgn(out) as file:
        while len(seen) < count:
            if (fruitless := fruitless + 1) > _MOST_FRUITLESS_TRIES:
                raise UsageError(
                    f"Only {len(seen)} level openings were found. Ask for fewer, or for more plies."
                )
            if (opening := next(openings)) and (position := opening.board().epd()) not in seen:
                seen.add(position)
                fruitless = 0
                line = PlayedGame(opening.fen, opening.moves, 0, "*", "", "unterminated")
                file.write(pgn_of(line, {"Event": "annchess opening", "Round": str(len(seen))}))
                progress.advance()
    return count * plies
