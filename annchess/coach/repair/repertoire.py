"""A repertoire for one colour: the moves that a person means to play, and those that they are ready for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import chess

from annchess.coach.opening_tree import OpeningTree
from annchess.coach.openings import position_key
from annchess.coach.repair.chapters import Chapter, RepertoireFile
from annchess.coach.repair.colours import colours_of


@dataclass
class BookMove:
    """A move of a repertoire, by either side."""

    move: chess.Move
    chapter: str
    """The title of the first chapter that has it."""
    comment: str = ""
    """The first that any chapter makes on it."""
    times_first: int = 0
    """How many lines go on with it, and not only offer it as a variation."""


class Repertoire:
    """The moves of some chapters by position, so that lines which transpose are joined."""

    def __init__(self, colour: chess.Color) -> None:
        self.colour = colour
        self.chapters: list[Chapter] = []
        self._moves: dict[bytes, dict[chess.Move, BookMove]] = {}
        """By the key of every position in it, including those in which a line ends."""

    def add(self, chapter: Chapter) -> None:
        """Add a chapter's lines, but not the moves that it tells its owner to avoid, or their sequels."""
        self.chapters.append(chapter)
        avoided = set()
        for index, step in enumerate(chapter.steps):
            if step.parent in avoided or (step.is_refuted and step.mover == self.colour):
                avoided.add(index)
                continue
            moves = self._moves.setdefault(step.before, {})
            known = moves.setdefault(step.move, BookMove(step.move, chapter.title))
            known.comment = known.comment or step.comment
            known.times_first += step.is_first
            self._moves.setdefault(step.after, {})

    def __contains__(self, key: bytes) -> bool:
        """Return whether it has the position with this `position_key`."""
        return key in self._moves

    def moves(self, board: chess.Board) -> list[BookMove]:
        """Return its moves in a position, the one that most lines go on with first."""
        return sorted(self._moves.get(position_key(board), {}).values(), key=lambda each: -each.times_first)


def repertoires_in(
    files: Sequence[RepertoireFile], trees: Mapping[chess.Color, OpeningTree]
) -> dict[chess.Color, Repertoire]:
    """Return a repertoire for each colour that the files have chapters for, among those that are studied.

    `trees` has the person's games with each of those colours, which help to tell whose lines they are.
    """
    only = next(iter(trees)) if len(trees) == 1 else None
    repertoires: dict[chess.Color, Repertoire] = {}
    for file in files:
        if file.colour is None:
            colours = colours_of(file.chapters, trees, only if len(files) == 1 else None)
        else:
            colours = [file.colour] * len(file.chapters)
        for chapter, colour in zip(file.chapters, colours, strict=True):
            if colour in trees:
                repertoires.setdefault(colour, Repertoire(colour)).add(chapter)
    return repertoires
