"""`annchess.report`, `puzzles`, `prepare`, `repair` and `annotate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from numba import config

from annchess.cluster.runner import runner_for
from annchess.coach.opening_tree import colour_named
from annchess.coach.prepare.entry import DEFAULT_TURNS, Encounter, prepare_against
from annchess.coach.prepare.preparation import Preparation
from annchess.coach.puzzles.entry import Wanted, puzzles_for
from annchess.coach.puzzles.files import PuzzleSet
from annchess.coach.repair.chapters import read_files
from annchess.coach.repair.entry import REPAIR_GAMES, repair_openings
from annchess.coach.repair.results import OpeningRepairs
from annchess.coach.report.entry import report_on
from annchess.coach.report.report import PlayerReport
from annchess.coach.study import DEFAULT_GAMES, Study
from annchess.games.pgn import Selection
from annchess.games.pgn.reader import EVERYTHING
from annchess.games.sources.inputs import Sources
from annchess.players.ratings import DEFAULT_SCALE
from annchess.review.annotate import Annotation, AnnotationSettings, annotate_games
from annchess.support.progress import ProgressListener

if TYPE_CHECKING:
    from annchess.cluster.connect import Where

THREADS = min(config.NUMBA_DEFAULT_NUM_THREADS, 4)
"""One a core, but no more than four: the searches run side by side, and the Python between them does not."""


def report(
    sources: Sources = (),
    players: Sequence[str] | str = (),
    *,
    selection: Selection = EVERYTHING,
    max_games: int | None = DEFAULT_GAMES,
    judge: str | None = None,
    model: str | Path | None = None,
    seed: int = 0,
    cluster: "Where" = None,
    progress: ProgressListener | None = None,
) -> PlayerReport:
    """Draw up a plan from the newest games of the person who has any name in `players`, and remember them.

    With no `sources`, it fetches the games of a remembered person again, by default the latest.
    The judge only checks the examples. `progress` gets each stage, and the share of it that is done.
    """
    study = Study(
        sources=sources,
        players=players,
        selection=selection,
        max_games=max_games,
        judge=judge,
        model=model,
        seed=seed,
        listener=progress,
    )
    return report_on(study, runner_for(cluster, THREADS))


def puzzles(
    sources: Sources,
    players: Sequence[str] | str = (),
    *,
    selection: Selection = EVERYTHING,
    max_games: int | None = DEFAULT_GAMES,
    judge: str | None = None,
    model: str | Path | None = None,
    seed: int = 0,
    cluster: "Where" = None,
    progress: ProgressListener | None = None,
    drills: bool = False,
    theme: str | None = None,
    top_up: str | Path | None = None,
) -> PuzzleSet:
    """Find the positions of a person's newest games in which they missed the one clearly best move.

    `drills` adds cards that accept any good move, and positions to play out. `theme` keeps only the cards
    of one topic or motif, and `top_up` names a file of Lichess's puzzles from which to add some.
    """
    study = Study(
        sources=sources,
        players=players,
        selection=selection,
        max_games=max_games,
        judge=judge,
        model=model,
        seed=seed,
        listener=progress,
    )
    return puzzles_for(study, Wanted(drills, theme, top_up), runner_for(cluster, THREADS))


def prepare(
    sources: Sources = (),
    players: Sequence[str] | str = (),
    *,
    colour: str,
    moves: str = "",
    turns: int = DEFAULT_TURNS,
    selection: Selection = EVERYTHING,
    max_games: int | None = None,
    judge: str | None = None,
    model: str | Path | None = None,
    seed: int = 0,
    progress: ProgressListener | None = None,
) -> Preparation:
    """Find what the person does with `colour` after `moves`, and lines to play against that.

    It looks `turns` of our moves ahead. The default model is their saved imitation, else the shipped one.
    The lines are stored with the games. Without `sources`, it adds to the preparation against `players`.
    """
    study = Study(
        sources=sources,
        players=players,
        selection=selection,
        max_games=max_games,
        judge=judge,
        model=model,
        seed=seed,
        listener=progress,
    )
    return prepare_against(study, Encounter(colour, moves, turns))


def repair(
    sources: Sources,
    players: Sequence[str] | str = (),
    *,
    colour: str | None = None,
    repertoire: Sources | None = None,
    selection: Selection = EVERYTHING,
    max_games: int | None = REPAIR_GAMES,
    judge: str | None = None,
    model: str | Path | None = None,
    seed: int = 0,
    progress: ProgressListener | None = None,
) -> OpeningRepairs:
    """Find where the lines that a person plays first go wrong, and add drills of them to the person's deck.

    Without a `colour` it looks at both. With a `repertoire` in PGN, it finds where each game left that.
    """
    only = None if colour is None else colour_named(colour)
    study = Study(
        sources=sources,
        players=players,
        selection=selection,
        max_games=max_games,
        judge=judge,
        model=model,
        seed=seed,
        listener=progress,
    )
    files = read_files(repertoire) if repertoire else []  # a wrong one should not wait for a download
    return repair_openings(study.load_person(repeats=True), study, only, files)


def annotate(
    sources: Sources,
    out: str | Path,
    players: Sequence[str] | str = (),
    *,
    judge: str | None = None,
    model: str | Path | None = None,
    elo: int | None = None,
    scale: str = DEFAULT_SCALE,
    max_games: int | None = None,
    seed: int = 0,
    cluster: "Where" = None,
    replace: bool = False,
) -> Annotation:
    """Review games and write them to `out`, in order. An interrupted run keeps those that it finished.

    With `players`, only their moves are marked, and the games of others are copied as they are. `elo` is
    on `scale`. Without `replace`, `out` must be new, or unchanged since an earlier `annotate` wrote it.
    """
    settings = AnnotationSettings(
        players=[players] if isinstance(players, str) else players,
        judge=judge,
        model=model,
        elo=elo,
        scale=scale,
        max_games=max_games,
        seed=seed,
        replace=replace,
    )
    return annotate_games(sources, out, settings, runner_for(cluster, THREADS))
