"""Reading lines to play out of the search's tree, each checked by the judge for what it risks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import chess

from annchess.coach.openings import name_at, numbered
from annchess.coach.prepare.expectimax import RISKY, Expectimax, Node
from annchess.coach.puzzles.cards import Moves
from annchess.kernel.board_endings import ending_of
from annchess.review.judging import COSTS, Assessment, Error, Judge, assess, assess_move, played_out
from annchess.support.progress import Progress
from annchess.support.text import counted

_GAMBLE = 0.04
"""What a move must give up, if they find the answer, to be a gamble. Half as much will do for a trap."""
_TRAP = COSTS[Error.MISTAKE]
"""What a move of theirs must give up to be the mistake that a trap is set for."""
_MOST_STARTS = 3
"""Where it is their move, how many of their moves get lines. All but the first must be _LIKELY_START."""
_LIKELY_START = 0.1
_LINES = 5
_PLIES_PAST_THEIR_GAMES = 3
_MOST_PLIES = 24


@dataclass(frozen=True)
class PreparedLine:
    """A line to play against the person. Scores are for whoever prepares, from 0 to 1."""

    moves: Moves
    """From the position asked about: our choices, and their likeliest replies."""
    san: str
    opening: str
    """The name of the last named position on the way to its end."""
    games: int
    """How many of their games it rests on: those that reach the position after our first move."""
    counts: tuple[int, ...]
    """How many of their games reach the position after each move."""
    basis: str
    """A sentence on those games."""
    expected_score: float
    """After our first move, over all their replies."""
    probability: float
    """That they follow it to its end."""
    known_plies: int
    """How much of it their games show. The rest comes from their model."""
    slip: int | None
    """How many of its plies come before their first mistake, if it has one."""
    gamble: bool
    cost: float
    """What the riskiest move gives up beside the best one, if they find the answer."""
    text: str
    """Why it is a gamble or sound, and where they may go wrong."""


@dataclass(frozen=True)
class FoundLine:
    """A line, with the node of the search's tree for each of its moves."""

    line: PreparedLine
    path: list[Node]


def _basis(boards: Sequence[chess.Board], counts: Sequence[int], our_first: int) -> str:
    """Return a sentence on how many games a line rests on, and how far they follow it.

    `boards` are its positions from the first, `counts` the games that reach each, and `our_first` is the ply
    of our first move.
    """

    def move_into(ply: int) -> str:
        return numbered(boards[ply - 1], boards[ply].peek())

    games = max(counts[our_first + 1 :])
    if not games:
        return f"None of their games has {move_into(our_first + 1)}, so the rest is their model's guess."
    last = max(ply for ply, count in enumerate(counts) if count)
    reach = "to its end" if last == len(boards) - 1 else f"as far as {move_into(last)}"
    if counts[last] == games:
        return f"It rests on {counted(games, 'game')}, {reach}."
    return f"It rests on {counted(games, 'game')}, {counts[last]:,} of them {reach}."


class LineFinder:
    """Finds the lines to play from `board`. The search proposes them, and the stronger judge checks them."""

    def __init__(self, search: Expectimax, judge: Judge, board: chess.Board) -> None:
        self._search = search
        self._judge = judge
        self._board = board

    def _best(self, board: chess.Board) -> Assessment:
        """Return the judge's best line on a board."""
        return assess(self._judge, board)[0]

    def _loss(self, board: chess.Board, move: chess.Move) -> float:
        """Return the winning chance, from 0 to 1, that a move gives up beside the judge's."""
        best = self._best(board)
        if move == best.moves[0]:
            return 0.0
        return max(best.chance - assess_move(self._judge, board, move).chance, 0.0)

    def _judges_move(self, board: chess.Board) -> Node:
        """Return the judge's move for us on a board, as a node with no children."""
        best = self._best(board)
        return Node(best.moves[0], best.chance, best.chance)

    def _may_stand(self, board: chess.Board, node: Node, sound: bool) -> bool:
        """Return whether our move `node` loses little by the judge, or, unless `sound`, is a meant gamble.

        The short search that chose it overlooks some answers.
        """
        loss = self._loss(board, node.move)
        if sound:
            return loss < _GAMBLE / 2
        if loss < _GAMBLE:
            return True
        was_known_risky = node.cost >= RISKY
        return was_known_risky or node.value(sound=False) >= self._best(board).chance + _TRAP

    def _path(self, start: Sequence[Node], first: Node, sound: bool) -> list[Node]:
        """Return `start`, our `first` move, and then their likeliest replies and our best answers.

        It goes a little past the end of their games. Any move of ours that may not stand is replaced by the
        judge's, though `first` is only if the line must be `sound`.
        """
        path = list(start)
        board = played_out(self._board, [node.move for node in start])
        plies_past_games = 0
        node = first
        while True:
            is_checked = sound or node is not first
            if node.ours and is_checked and not self._may_stand(board, node, sound):
                node = self._judges_move(board)
            path.append(node)
            board.push(node.move)
            plies_past_games = 0 if self._search.tree.games(board) else plies_past_games + 1
            is_long = plies_past_games >= _PLIES_PAST_THEIR_GAMES or len(path) >= _MOST_PLIES
            if ending_of(board) or (node.ours and is_long and not node.children):
                return path
            if node.ours:
                node = node.children[0] if node.children else self._search.their_moves(board, most=1)[0]
            else:
                node = node.options(sound)[0] if node.children else self._judges_move(board)

    def _gamble_text(self, board: chess.Board, move: chess.Move) -> str:
        """Return a sentence on what our move on `board` risks, and how likely they are to punish it."""
        after = played_out(board, [move])
        best = self._best(board)
        refutation = self._best(after)
        text = f"A gamble: {numbered(board, move)} leaves you {1 - refutation.chance:.0%}"
        if refutation.moves:
            answer = refutation.moves[0]
            text += (
                f" if they find {numbered(after, answer)} ({self._search.replies(after)[answer]:.0%} likely)"
            )
        return f"{text}, where {numbered(board, best.moves[0])} keeps {best.chance:.0%}."

    def _described(self, path: list[Node], sound: bool) -> FoundLine:
        """Return a path as a line, with its risks and their mistakes. `sound` is as it was for `_path`."""
        moves = tuple(node.move for node in path)
        boards = [played_out(self._board, moves[:ply]) for ply in range(len(moves) + 1)]
        losses = [self._loss(boards[ply], move) for ply, move in enumerate(moves)]
        our_plies = [ply for ply, node in enumerate(path) if node.ours]
        slips = [ply for ply, node in enumerate(path) if not node.ours and losses[ply] >= _TRAP]
        trap_ply = next((ply for ply in slips if ply > our_plies[0]), 0)
        gambles = [ply for ply in our_plies if losses[ply] >= (_GAMBLE / 2 if ply < trap_ply else _GAMBLE)]
        riskiest = max(gambles or our_plies, key=lambda ply: losses[ply])

        if gambles:
            text = self._gamble_text(boards[riskiest], moves[riskiest])
        elif slips:
            text = "Sound: your moves are no gamble."
        else:
            text = "Sound: it needs no mistake of theirs."
        slip = slips[0] if slips else None
        if slip is not None:
            mistake = numbered(boards[slip], moves[slip])
            text += f" They may go wrong with {mistake} ({path[slip].probability:.0%} likely)."

        counts = [self._search.tree.games(board) for board in boards]
        known = [ply for ply, count in enumerate(counts) if count]
        line = PreparedLine(
            moves=moves,
            san=self._board.variation_san(moves),
            opening=name_at(boards[-1]),
            games=max(counts[our_plies[0] + 1 :]),
            counts=tuple(counts[1:]),
            basis=_basis(boards, counts, our_plies[0]),
            expected_score=path[our_plies[0]].value(sound or not gambles),
            probability=math.prod(node.probability for node in path),
            known_plies=max(known, default=0),
            slip=slip,
            gamble=bool(gambles),
            cost=losses[riskiest],
            text=text,
        )
        return FoundLine(line, path)

    def _lines_after(self, start: list[Node], root: Node, wanted: int) -> list[FoundLine]:
        """Return the `wanted` best lines, and a sound one too if they are all gambles.

        Each is `start`, which is one move of theirs or none, and then one of our moves below `root`.
        """
        paths = [self._path(start, first, sound=False) for first in root.options(sound=False)[:wanted]]
        lines = [self._described(path, sound=False) for path in paths]
        if all(found.line.gamble for found in lines):
            path = self._path(start, root.options(sound=True)[0], sound=True)
            lines.append(self._described(path, sound=True))
        return lines

    def _starts(self, their_move: bool) -> list[list[Node]]:
        """Return what may come before our first move: each likely move of theirs, or else nothing.

        Starts after which the game is over are left out.
        """
        if ending_of(self._board):
            return []
        if not their_move:
            return [[]]
        likeliest, *others = self._search.their_moves(self._board, _MOST_STARTS)
        likely = [likeliest, *(node for node in others if node.probability >= _LIKELY_START)]
        return [[node] for node in likely if not ending_of(played_out(self._board, [node.move]))]

    def find(self, their_colour: chess.Color, turns: int, progress: Progress) -> list[FoundLine]:
        """Search `turns` of our moves ahead, and return distinct lines. `progress` advances by up to 100.

        Their likeliest start gets several lines, and each other start gets one.
        """
        starts = self._starts(self._board.turn == their_colour)
        lines: dict[tuple[chess.Move, ...], FoundLine] = {}
        for number, start in enumerate(starts):
            board = played_out(self._board, [node.move for node in start])
            root = start[0] if start else Node(chess.Move.null(), 0.5, 0.5, ours=False)
            root.children = self._search.our_moves(board, turn=0)
            step = 100 / len(starts) / (len(root.children) + 2)  # the judge's checks take about two steps
            for first in root.children:
                self._search.grow(first, board, turns)
                progress.advance(step)
            wanted = _LINES - len(starts) if number == 0 else 1
            for found in self._lines_after(start, root, wanted):
                lines.setdefault(found.line.moves, found)
            progress.advance(2 * step)
        return list(lines.values())
