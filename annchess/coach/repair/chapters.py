"""A repertoire's chapters in PGN, as Lichess's studies, Chessable's courses and ChessBase export them."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

import chess
import chess.pgn

from annchess.advisor.book import MOST_BOOK_MOVES
from annchess.coach.openings import position_key
from annchess.games.pgn import Report
from annchess.games.pgn.annotated import read_chapters
from annchess.games.pgn.export import one_line
from annchess.games.sources.base import GameSource
from annchess.games.sources.inputs import Sources, find_sources
from annchess.support.errors import InputError
from annchess.support.text import counted

log = logging.getLogger(__name__)

_BAD_MARKS = {chess.pgn.NAG_MISTAKE, chess.pgn.NAG_BLUNDER}
_HARMLESS_PROBLEMS = ("null move", "no moves")
"""A chapter of prose has no move, or only a null move to hang its text on."""
_PROBLEMS_NAMED = 3
_MARKUP = re.compile(
    r"@@StartFEN@@[^@]*@@EndFEN@@|@@\w+@@|\[%[^\[\]]*\]|\[#\]|</?(?:br|p|b|i|em|strong) ?/?>"
)
"""Chessable's markers and HTML, and commands such as `[%cal Ge2e4]`."""


@dataclass(frozen=True)
class Step:
    """One move of a chapter."""

    parent: int | None
    """The index of the step before it, or None for a first move."""
    before: bytes
    """The `position_key` of the position in which it is played."""
    move: chess.Move
    after: bytes
    mover: chess.Color
    is_first: bool
    """Whether it continues its line, and does not begin a variation."""
    is_main: bool
    """Whether it is in the chapter's main line."""
    is_refuted: bool
    """Whether it is only shown to be bad: marked `?` or `??`, or `?!` at the start of a variation."""
    comment: str


@dataclass(frozen=True)
class Chapter:
    """One game of a repertoire's file, with all its variations."""

    file: str
    study: str
    title: str
    orientation: str
    """`white` or `black` if a tag says whose chapter it is. Otherwise it is empty."""
    start: chess.Board
    steps: tuple[Step, ...]
    """Every step comes after its parent, and the main line comes first."""


def _prose(node: chess.pgn.ChildNode) -> str:
    """Return the comments on a move as plain text."""
    text = " ".join([*node.starting_comments, *node.comments])
    text = text.replace("@@StartBracket@@", "(").replace("@@EndBracket@@", ")")
    return " ".join(one_line(_MARKUP.sub(" ", text)).split())


def _steps_of(game: chess.pgn.Game) -> Iterator[Step]:
    """Yield a game's moves, depth first. What follows a null move only shows a threat, and is left out."""
    start = game.board()
    unvisited = [(node, start, position_key(start), None) for node in reversed(game.variations)]
    main_line = set(game.mainline())
    index = 0
    while unvisited:
        node, board, key, parent = unvisited.pop()
        if not node.move:
            continue
        after = board.copy(stack=False)
        after.push(node.move)
        is_first = node is next(sibling for sibling in node.parent.variations if sibling.move)
        is_doubted = chess.pgn.NAG_DUBIOUS_MOVE in node.nags and not is_first
        step = Step(
            parent=parent,
            before=key,
            move=node.move,
            after=position_key(after),
            mover=board.turn,
            is_first=is_first,
            is_main=node in main_line,
            is_refuted=bool(node.nags & _BAD_MARKS) or is_doubted,
            comment=_prose(node),
        )
        yield step
        unvisited += [(child, after, step.after, index) for child in reversed(node.variations)]  # type: ignore[misc]
        index += 1


def _chapter_of(game: chess.pgn.Game, file: str) -> Chapter:
    """Return a game as a chapter.

    Lichess names it in `Event`, as `STUDY: CHAPTER`, and lately also in two tags of its own. Chessable has
    the course in `Event`, the chapter in `White` and the line in `Black`.
    """
    tags = {name.lower(): one_line(value).strip() for name, value in game.headers.items() if value != "?"}
    study, _, after_study = tags.get("event", "").partition(": ")
    players = " – ".join(filter(None, (tags.get("white"), tags.get("black"))))
    is_from_lichess = "/study/" in tags.get("site", "") + tags.get("chapterurl", "")
    if players and not is_from_lichess:
        study = tags.get("event", "")
        after_study = ""
    orientation = tags.get("orientation", tags.get("repertoirecolor", "")).lower()
    return Chapter(
        file=file,
        study=tags.get("studyname", study),
        title=tags.get("chaptername") or after_study or players or study,
        orientation=orientation if orientation in ("white", "black") else "",
        start=game.board(),
        steps=tuple(_steps_of(game)),
    )


@dataclass(frozen=True)
class RepertoireFile:
    """The chapters of one file."""

    chapters: Sequence[Chapter]
    colour: chess.Color | None = None
    """Whose they all are, if the user has said so."""


def chapters_in(source: GameSource, name: str) -> list[Chapter]:
    """Return a file's chapters that have moves, and warn of whatever had to be left out.

    `name` is what results call the file. Raises InputError if there is none, or if the file is too long.
    """
    report = Report()
    chapters = []
    cut_short = 0
    for game in read_chapters(source, report, MOST_BOOK_MOVES):
        chapter = _chapter_of(game, name)
        if chapter.steps:
            chapters.append(chapter)
            cut_short += game.cut_variations
    if not chapters:
        raise InputError(f"The repertoire {name} has no moves. {report.why_no_games()}")
    problems = [problem for problem in report.problems if problem.kind not in _HARMLESS_PROBLEMS]
    for problem in problems[:_PROBLEMS_NAMED]:
        log.warning("The repertoire lacks some or all of a chapter: %s.", problem)
    if len(problems) > _PROBLEMS_NAMED:
        log.warning("So it does of %s more.", counted(len(problems) - _PROBLEMS_NAMED, "chapter"))
    if cut_short:
        log.warning("In %s, a move that cannot be played cuts %s short.", name, counted(cut_short, "line"))
    return chapters


def read_files(sources: Sources) -> list[RepertoireFile]:
    """Read the files of a repertoire. Raises InputError for one that is missing or has no moves."""
    return [
        RepertoireFile(chapters_in(source, PurePath(source.name).name)) for source in find_sources(sources)
    ]
