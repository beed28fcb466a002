"""The result of preparing against one person, and its lines as PGN."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import chess
import chess.pgn

from annchess.coach.opening_tree import Branch, OpeningTree
from annchess.coach.person import Person
from annchess.coach.prepare.expectimax import Node
from annchess.coach.prepare.lines import FoundLine, PreparedLine
from annchess.games.pgn.export import one_line, pgn_text
from annchess.models.identity import PersonId
from annchess.support.text import counted

_LIKELY_SIDELINE = 0.15
"""A reply of theirs that leaves our lines is shown, with our answer, if it is at least this likely."""


@dataclass(frozen=True)
class Preparation:
    """What one person plays in a position, and the lines that score best against that."""

    names: tuple[str, ...]
    """The person's, commonest first."""
    colour: str
    """The person's: `white` or `black`."""
    board: chess.Board
    games: int
    """That reach the position."""
    moves: tuple[Branch, ...]
    """Played there, commonest first."""
    predicted: dict[chess.Move, float]
    """Where it is their move, the probability of each, likeliest first."""
    lines: tuple[PreparedLine, ...]
    """The best expected score first."""
    pgn: str
    """One game, with the lines and their sidelines as variations."""
    tree: OpeningTree = field(repr=False)
    """Its `games(board)` and `branches(board)` give `games` and `moves` for any other position."""
    person: PersonId
    """The site and name of most of their games."""
    imitation: str | None = None
    """The name of the person's saved imitation, if they have one."""
    incomplete: tuple[str, ...] = ()
    """A sentence for each way in which an account's games are missing or stale."""
    id: str | None = None
    """The name under which it is stored, or None if it could not be."""


def _add_path(
    record: chess.pgn.GameNode, path: Sequence[Node], tree: OpeningTree
) -> list[chess.pgn.GameNode]:
    """Add the moves of a path below `record` where they are not there yet, and return their PGN nodes.

    A move of theirs gets a comment with its probability and the number of their games that have it.
    """
    records: list[chess.pgn.GameNode] = []
    for node in path:
        if not record.has_variation(node.move):
            added = record.add_variation(node.move)
            if not node.ours:
                counts = {branch.move: branch.count for branch in tree.branches(record.board())}
                seen = counted(counts[node.move], "game") if node.move in counts else "new"
                added.comments = [f"{node.probability:.0%}, {seen}"]
        record = record.variation(node.move)
        records.append(record)
    return records


def _add_sidelines(record: chess.pgn.GameNode, our_move: Node, tree: OpeningTree) -> None:
    """Add below `record`, the PGN node of our move, their other likely replies with a sound answer each."""
    for reply in our_move.children:
        if reply.probability >= _LIKELY_SIDELINE and reply.children and not record.has_variation(reply.move):
            _add_path(record, [reply, reply.options(sound=True)[0]], tree)


def pgn_of_lines(
    board: chess.Board,
    lines: Sequence[FoundLine],
    tree: OpeningTree,
    person: Person,
    colour: chess.Color,
) -> str:
    """Return one game that reaches `board` and branches into the lines against a person who has `colour`."""
    name = person.names[0]
    game = chess.pgn.Game.from_board(board)
    game.headers["Event"] = one_line(f"Preparation against {name}")
    game.headers[chess.COLOR_NAMES[colour].title()] = one_line(name)
    game.headers.update(Result="*", Annotator="annchess")
    game.comments = [one_line(sentence) for sentence in person.incomplete]
    root = game.end()
    records_of_lines = [_add_path(root, found.path, tree) for found in lines]
    for found, records in zip(lines, records_of_lines, strict=True):
        line = found.line
        sentences = f"Expected score {line.expected_score:.0%}. {line.basis} {line.text}"
        records[-1].comments.append(f"{line.opening}. {sentences}" if line.opening else sentences)
        for record, node in zip(records, found.path, strict=True):
            if node.ours:
                _add_sidelines(record, node, tree)
    return pgn_text(game)
