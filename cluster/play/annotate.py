"""Annotating games: in this process, or on a cluster when one is named."""

import contextlib
import functools
import itertools
from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from annchess.analysis.annotation import annotate_game
from annchess.analysis.review import Error, default_judge, review_game
from annchess.cluster.play.measure import stays_here
from annchess.cluster.runtime.progress import Progress
from annchess.credentials import redact
from annchess.files import open_output
from annchess.model.library import load_model
from annchess.pgn import Report, read_annotated
from annchess.players.registry import build_player
from annchess.players.spec import Spec
from annchess.sources.inputs import Sources

if TYPE_CHECKING:
    from annchess.cluster.runtime.connect import Where
    from annchess.cluster.runtime.players import SharedSpec

_Annotated = tuple[str, Counter[Error]]


@dataclass(frozen=True)
class Annotation:
    games: int
    skipped: int
    """Games that could not be read, and so are not in the output."""
    inaccuracies: int
    mistakes: int
    blunders: int
    judge: str


def _annotate_one(judge: Spec, people: Spec, elo: int | None, seed: int, pgn: str) -> _Annotated:
    game = next(read_annotated(pgn.encode()))
    # A judge of its own makes a game's verdicts the same however the work is divided.
    with build_player(judge) as player:
        player.new_game(seed)
        verdicts = list(review_game(game, player.choose, load_model(people.options["model"]), elo))
    return annotate_game(game, verdicts), Counter(verdict.error for verdict in verdicts if verdict.error)


def _on_worker(specs: "list[SharedSpec]", elo: int | None, seed: int, pgn: str) -> _Annotated:
    return _annotate_one(specs[0].on_worker(), specs[1].on_worker(), elo, seed, pgn)


def _in_order(
    games: Iterator[str], judge: Spec, people: Spec, elo: int | None, seed: int, where: "Where"
) -> Generator[_Annotated, None, None]:
    progress = Progress("Annotating", None, "games")
    if stays_here(where):
        with progress:
            for pgn in games:
                annotated = _annotate_one(judge, people, elo, seed, pgn)
                progress.advance()
                yield annotated
        return
    from annchess.cluster.runtime.connect import connect
    from annchess.cluster.runtime.players import share_specs

    with connect(where) as cluster, progress:
        task = functools.partial(_on_worker, share_specs(cluster, [judge, people]), elo, seed)
        yield from cluster.run_in_order(task, games, progress)


def annotate(
    sources: Sources,
    out: Path,
    judge: str | None = None,
    model: str | None = None,
    elo: int | None = None,
    most_games: int | None = None,
    seed: int = 0,
    cluster: "Where" = None,
) -> Annotation:
    """Review games and write them to `out`, in order. An interrupted run keeps those it finished."""
    judging, people = Spec.parse(judge or default_judge()), Spec("advisor", {"model": model or "default"})
    report, written, errors = Report(), 0, Counter[Error]()
    games: Iterator[str] = map(str, itertools.islice(read_annotated(sources, report=report), most_games))
    games = itertools.chain([next(games)], games)  # Unusable input fails before any worker starts.
    with (
        contextlib.closing(_in_order(games, judging, people, elo, seed, cluster)) as annotated,
        open_output(out, keep_unfinished=True) as file,
    ):
        for pgn, found in annotated:
            file.write(pgn)
            file.flush()
            written += 1
            errors += found
    report.warn()
    return Annotation(
        written,
        report.skipped,
        errors[Error.INACCURACY],
        errors[Error.MISTAKE],
        errors[Error.BLUNDER],
        redact(str(judging)),
    )
