"""Looking ahead against one person: we choose our moves, and theirs come with their probabilities."""

from dataclasses import dataclass, field

import chess
import numpy as np

from annchess.coach.opening_tree import OpeningTree
from annchess.kernel.board_endings import DRAW, ending_of
from annchess.players.base import Limit
from annchess.policies.context import Context
from annchess.policies.policy import Policy
from annchess.review.judging import Judge, assess, assess_moves, played_out

RISKY = 0.03
"""A move of ours that gives up this much winning chance, if they answer well, is not sound."""
_RECKLESS = 0.2
"""A move of ours that gives up this much is not tried at all."""
_DEPTH = 7
_WIDTHS = (5, 3, 2)
"""How many moves we try at our first turns. Later it is one."""
_LIKELY_REPLY = 0.03
_MOST_REPLIES = 6
_LEAST_REACH = 0.1
"""A reply that is less likely than this, counting from our first move, is scored and not followed."""
_PRIOR_GAMES = 30
"""How many of their results in a position count as much as the search's score."""


@dataclass
class Node:
    """The position after a move. Chances and values are ours, from 0 to 1."""

    move: chess.Move
    chance: float
    """By the search."""
    estimate: float
    """`chance`, corrected by their results from there."""
    probability: float = 1.0
    """Of their move."""
    cost: float = 0.0
    """Of our move, beside the best one."""
    ours: bool = True
    """Whether the move is ours."""
    children: list["Node"] = field(default_factory=list)

    def options(self, sound: bool) -> list["Node"]:
        """Return our answers to this move of theirs, best first. With `sound`, risky ones are left out."""
        allowed = [child for child in self.children if not sound or child.cost < RISKY]
        return sorted(allowed, key=lambda child: -child.value(sound))

    def value(self, sound: bool) -> float:
        """Return our expected score, if we go on with any moves or only with `sound` ones."""
        if not self.children:
            return self.estimate
        if not self.ours:
            return max(child.value(sound) for child in self.children if not sound or child.cost < RISKY)
        # Their unlikely replies are taken to be as good as their best.
        unlikely = 1 - sum(child.probability for child in self.children)
        over_likely = sum(child.probability * child.value(sound) for child in self.children)
        return unlikely * self.estimate + over_likely


class Expectimax:
    """Grows a tree of `Node`s. Their moves come from their games and a policy, and `screen` scores all."""

    def __init__(self, tree: OpeningTree, policy: Policy, context: Context, screen: Judge) -> None:
        self.tree = tree
        self._policy = policy
        self._context = context
        self._screen = screen

    def replies(self, board: chess.Board) -> dict[chess.Move, float]:
        """Return each legal move's probability, likeliest first. On our turn it is their opponents'."""
        return self.tree.predicted(board, self._policy, self._context)

    def _node(self, board: chess.Board, move: chess.Move, chance: float, ours: bool) -> Node:
        """Return the node after a move of ours or theirs on `board`, given our `chance` there by a search."""
        after = played_out(board, [move])
        ending = ending_of(after)
        if ending:
            final_score = 0.5 if ending.result == DRAW else float(ours)
            return Node(move, final_score, final_score, ours=ours)
        # What they score there below their usual, as far as the position does not explain it.
        surprises = self.tree.usual_score - self.tree.results(after) - (chance - 0.5)
        estimate = chance + surprises.sum() / (len(surprises) + _PRIOR_GAMES)
        return Node(move, chance, float(np.clip(estimate, 0, 1)), ours=ours)

    def our_moves(self, board: chess.Board, turn: int) -> list[Node]:
        """Return the best move, and the most promising of the search's others and of those that people play.

        `turn` counts our moves from 0, and later turns get fewer.
        """
        width = _WIDTHS[turn] if turn < len(_WIDTHS) else 1
        best_lines = assess(self._screen, board, Limit(depth=_DEPTH, lines=width))
        lines = {line.moves[0]: line for line in best_lines}
        met = []
        if width > 1:
            met = [branch.move for branch in self.tree.branches(board)[: width + 2]]
            likeliest = list(self.replies(board))[:width]
            unsearched = [move for move in [*likeliest, *met] if move not in lines]
            lines |= assess_moves(self._screen, board, unsearched, depth=_DEPTH)
        nodes = [self._node(board, move, line.chance, ours=True) for move, line in lines.items()]
        best, *others = sorted(nodes, key=lambda node: -node.chance)
        for node in others:
            node.cost = best.chance - node.chance
        playable = [node for node in others if node.cost < _RECKLESS]
        # Their habits lie behind the moves that they meet most, and only a search finds a trap in them.
        met_most = met[: width // 2]
        playable.sort(key=lambda node: (node.move not in met_most, -node.estimate))
        return [best, *playable[: width - 1]]

    def their_moves(self, board: chess.Board, most: int = _MOST_REPLIES) -> list[Node]:
        """Return their likeliest move and their other likely ones, at `most` so many, likeliest first."""
        shares = self.replies(board)
        likeliest, *others = list(shares)[:most]
        likely = [likeliest, *(move for move in others if shares[move] >= _LIKELY_REPLY)]
        lines = assess_moves(self._screen, board, likely, depth=_DEPTH - 1)
        nodes = []
        for move in likely:
            node = self._node(board, move, 1 - lines[move].chance, ours=False)
            node.probability = shares[move]
            nodes.append(node)
        return nodes

    def grow(self, node: Node, before: chess.Board, turns: int, turn: int = 0, reach: float = 1.0) -> None:
        """Fill in the tree below `node`, a move of ours on `before`, until we have made `turns` moves.

        `turn` says which of our moves it is, from 0, and `reach` how likely they are to let us get there.
        """
        board = played_out(before, [node.move])
        node.children = [] if ending_of(board) else self.their_moves(board)
        for reply in node.children:
            after = played_out(board, [reply.move])
            reply_reach = reach * reply.probability
            if turn + 1 < turns and reply_reach >= _LEAST_REACH and not ending_of(after):
                reply.children = self.our_moves(after, turn + 1)
                for answer in reply.children:
                    self.grow(answer, after, turns, turn + 1, reply_reach)
