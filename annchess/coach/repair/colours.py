"""Telling which colour each chapter of a repertoire is for, which most exports do not say."""

import logging
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import chess

from annchess.coach.opening_tree import OpeningTree
from annchess.coach.repair.chapters import Chapter, Step

log = logging.getLogger(__name__)

_OWNER = re.compile(
    r"\b(?:for|as|with|my) (white|black)\b(?!['’])"
    r"|\b(white|black) (?:repertoire|openings?|vs|against)\b"
    r"|^(white|black) *(?:$|[:(–-]|\.pgn)"
    r"|\brepertoire\W+(white|black)\b(?!['’]| \w)",
    re.IGNORECASE,
)
"""Matches `The Caro-Kann for Black` and `white.pgn`, but not `Black plays 3...c5` or `Black's sidelines`."""
_CLEAR_MARGIN = 3
_CLEAR_RATIO = 3


def _named_in(title: str) -> chess.Color | None:
    """Return the one colour that a title says its lines are for, if it does."""
    words = re.sub(r"(?<=\w)[_-](?=\w)", " ", title)
    named = {"".join(groups).lower() for groups in _OWNER.findall(words)}
    return named.pop() == "white" if len(named) == 1 else None


def _votes(steps: Sequence[Step]) -> dict[chess.Color, int]:
    """Count the signs of each colour: the owner makes a line's last move, and the opponent branches."""
    positions = {step.before for step in steps}
    edges = {(step.before, step.move): step for step in steps if not step.is_refuted}
    votes = dict.fromkeys(chess.COLORS, 0)
    seen = set()
    for step in edges.values():
        if step.before in seen:
            votes[not step.mover] += 1
        seen.add(step.before)
        if step.after not in positions:
            votes[step.mover] += 1
    return votes


def _by_shape(steps: Sequence[Step]) -> chess.Color | None:
    """Return the colour that the `_votes` of some lines clearly favour, if they do."""
    votes = _votes(steps)
    for colour in chess.COLORS:
        if votes[colour] >= max(_CLEAR_RATIO * votes[not colour], votes[not colour] + _CLEAR_MARGIN):
            return colour
    return None


def _resemblance(chapter: Chapter, colour: chess.Color, tree: OpeningTree) -> float:
    """Return how many of a colour's moves in the main line the person plays, each by its share."""
    board = chapter.start.copy()
    total = 0.0
    for step in chapter.steps:
        if not step.is_main:
            break
        if step.mover == colour and tree.games(board):
            total += len(tree.games_with(board, step.move)) / tree.games(board)
        board.push(step.move)
    return total


def _likelier(chapter: Chapter, trees: Mapping[chess.Color, OpeningTree]) -> chess.Color:
    """Return the colour that a chapter's shape and the person's games suggest."""
    support: dict[chess.Color, float] = dict(_votes(chapter.steps))
    for colour, tree in trees.items():
        support[colour] += _resemblance(chapter, colour, tree)
    if support[chess.WHITE] == support[chess.BLACK]:
        log.warning(
            "Nothing shows which colour the chapter %r of %s is for, so it is taken to be White's. If it is "
            "not, put `for Black` in its title.",
            chapter.title,
            chapter.file,
        )
    return support[chess.WHITE] >= support[chess.BLACK]


def _stated(chapter: Chapter) -> chess.Color | None:
    """Return the colour that a chapter's tags or titles, or its file's name, say that it is for."""
    if chapter.orientation:
        return chapter.orientation == "white"
    named = map(_named_in, (chapter.file, chapter.study, chapter.title))
    return next((colour for colour in named if colour is not None), None)


def colours_of(
    chapters: Sequence[Chapter], trees: Mapping[chess.Color, OpeningTree], asked: chess.Color | None
) -> list[chess.Color]:
    """Return the colour that each of one file's chapters is for. `trees` has the person's games by colour.

    What the file states comes first, then the shape of the chapter, that of its whole study, and the games.
    If that leaves no chapter for the colour that was `asked` for, all are taken to be for it.
    """
    steps_by_study: defaultdict[str, list[Step]] = defaultdict(list)
    for chapter in chapters:
        steps_by_study[chapter.study] += chapter.steps
    shapes = {
        study: [_by_shape([step for step in steps if step.is_main]), _by_shape(steps)]
        for study, steps in steps_by_study.items()
    }
    clear = []
    for chapter in chapters:
        signs = [_stated(chapter), _by_shape(chapter.steps), *shapes[chapter.study]]
        clear.append(next((colour for colour in signs if colour is not None), None))
    if asked is not None:
        if all(colour == (not asked) for colour in clear):
            return [asked] * len(chapters)
        return [asked if colour is None else colour for colour in clear]
    return [
        _likelier(chapter, trees) if colour is None else colour
        for chapter, colour in zip(chapters, clear, strict=True)
    ]
