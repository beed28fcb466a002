"""Choosing the sound move that suits a person, and the replies that they should be ready for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import chess

from annchess.coach.opening_tree import OpeningTree
from annchess.coach.openings import numbered
from annchess.coach.repair.leaks import loss_at_a_glance
from annchess.coach.repair.repertoire import Repertoire
from annchess.coach.repair.results import Remedy, Reply
from annchess.kernel.board_endings import ending_of
from annchess.kernel.convert import decode, line_of
from annchess.players.base import Limit
from annchess.policies.context import Context
from annchess.policies.policy import Policy
from annchess.review.judging import COSTS, Assessment, Error, Judge, assess, assess_move, played_out

_STRONGER_BY = 300
_HIGHEST_RATING = 2800
_SOUND = 0.02
"""A sound move gives up less than this much winning chance."""
_PLAYABLE = COSTS[Error.INACCURACY]
"""A move of their repertoire may give up nearly this much."""
_NATURAL = 0.05
"""A move is tried if stronger players and the person, together, give it this share."""
_MOST_TRIED = 4
_ALTERNATIVES = Limit(lines=8)
_ACCEPTABLE = 0.03
"""A drill accepts the moves that give up less than this."""
_LIKELY_REPLY = 0.1
_MOST_REPLIES = 3


def stronger_than(level: Context) -> Context:
    """Return the context of the players whose moves a person of this level should learn."""
    rating = min(level.elo + _STRONGER_BY, _HIGHEST_RATING) if level.elo else 0
    return replace(level, elo=rating, opponent_elo=rating)


def _within(lines: Sequence[Assessment], margin: float) -> list[chess.Move]:
    """Return the first moves of a search's lines that give up less winning chance than the margin."""
    return [line.moves[0] for line in lines if lines[0].chance - line.chance < margin]


@dataclass(frozen=True)
class Mender:
    """Finds moves for a person of the given `level`, whose games with one colour are in `tree`."""

    tree: OpeningTree
    judge: Judge
    policy: Policy
    level: Context
    repertoire: Repertoire | None

    def _stronger_shares(self, board: chess.Board) -> dict[chess.Move, float]:
        """Return the probability of each legal move among stronger players."""
        prediction = self.policy.predict_one(line_of(board), stronger_than(self.level))
        moves = [decode(move, board.turn) for move in prediction.moves]
        return dict(zip(moves, prediction.probabilities.tolist(), strict=True))

    def known(self, board: chess.Board) -> list[chess.Move]:
        """Return their repertoire's moves in a position."""
        return [each.move for each in self.repertoire.moves(board)] if self.repertoire else []

    def _natural(self, board: chess.Board, stronger: dict[chess.Move, float]) -> list[chess.Move]:
        """Return the few moves that stronger players like best, or that the person already plays here."""
        appeal = dict(stronger)
        for branch in self.tree.branches(board):  # A good move that they sometimes play is half learned.
            appeal[branch.move] += branch.count / (self.tree.games(board) + 1)
        natural = [move for move in appeal if appeal[move] >= _NATURAL]
        return sorted(natural, key=lambda move: -appeal[move])

    def remedy(self, board: chess.Board, avoid: Collection[chess.Move]) -> Remedy:
        """Return the move to play in place of those to `avoid`, checked by a search of its own.

        It is their repertoire's move, else the sound one that comes most naturally, else the judge's.
        """
        stronger = self._stronger_shares(board)
        best = assess(self.judge, board)[0]
        natural = [move for move in self._natural(board, stronger) if move not in avoid][:_MOST_TRIED]
        known = [move for move in self.known(board) if move not in avoid]
        chosen = best
        for move in [*known, *natural]:
            if move == best.moves[0]:
                break
            if move in known or loss_at_a_glance(self.judge, board, move) < _PLAYABLE:
                line = assess_move(self.judge, board, move)
                if best.chance - line.chance < (_PLAYABLE if move in known else _SOUND):
                    chosen = line
                    break
        move = chosen.moves[0]
        lines = assess(self.judge, board, _ALTERNATIVES)
        good = [each for each in _within(lines, _ACCEPTABLE) if each not in avoid]
        accepted = tuple(dict.fromkeys([move, best.moves[0], *good]))
        return Remedy(move, numbered(board, move), chosen.chance, stronger[move], accepted)

    def answer(self, board: chess.Board) -> Remedy:
        """Return a move as `remedy` does, but from one search of the best few, in a third of the time."""
        stronger = self._stronger_shares(board)
        lines = assess(self.judge, board, _ALTERNATIVES)
        known = [move for move in self.known(board) if move in _within(lines, _PLAYABLE)]
        natural = [move for move in self._natural(board, stronger) if move in _within(lines, _SOUND)]
        move = next(iter([*known, *natural]), lines[0].moves[0])
        chance = next(line.chance for line in lines if line.moves[0] == move)
        accepted = tuple(dict.fromkeys([move, *_within(lines, _ACCEPTABLE)]))
        return Remedy(move, numbered(board, move), chance, stronger[move], accepted)

    def replies(self, board: chess.Board) -> tuple[Reply, ...]:
        """Return the opponents' likeliest move in a position and their other likely ones, each answered."""
        if ending_of(board):
            return ()
        likeliest, *others = list(self.tree.predicted(board, self.policy, self.level).items())[:_MOST_REPLIES]
        replies = []
        for move, probability in [likeliest, *(each for each in others if each[1] >= _LIKELY_REPLY)]:
            after = played_out(board, [move])
            answer = None if ending_of(after) else self.answer(after)
            replies.append(Reply(move, numbered(board, move), probability, answer))
        return tuple(replies)
