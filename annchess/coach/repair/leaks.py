"""Following the lines that a person plays, commonest first, to where each first goes wrong."""

import heapq
import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import chess

from annchess.coach.opening_tree import OpeningTree
from annchess.coach.openings import is_named, position_key
from annchess.coach.repair.repertoire import Repertoire
from annchess.games.games import Site, Speed
from annchess.kernel.convert import encode, line_of
from annchess.models.library import load_model
from annchess.players.base import Limit
from annchess.policies.by_recipe import policy_of
from annchess.policies.context import Context
from annchess.review.judging import Error, Judge, Judgement, assess, judge_move, played_out
from annchess.support.progress import Progress

MOST_POSITIONS = 200
"""Of the person's turns with one colour. With 1,000 games, roughly those that they reach three times."""
_FEWEST_GAMES = 2
"""A position must be reached so often to be in a line of theirs, and go wrong so often to be a leak."""
_USUAL_SHARE = 0.1
_USUAL_COUNT = 5
"""A move is theirs if it has this share of the games in its position, or this many."""
_OPENING_PLIES = 30
_GLANCE = Limit(nodes=12_000)
_SUSPECT = 0.035
"""A move that seems to lose this much winning chance at a glance gets the judge's full search."""
_MASTERS = Context(2500, Site.FIDE, Speed.CLASSICAL, 2500)
_MAIN_LINE_SHARE = 0.25
_NAMED_LINE_SHARE = 0.05


@dataclass(frozen=True)
class WrongMove:
    """An error that the person plays."""

    judgement: Judgement
    games: list[int]
    """Indices into the tree's games, newest first."""

    @property
    def move(self) -> chess.Move:
        return self.judgement.played.moves[0]

    @property
    def loss(self) -> float:
        """The winning chance that it gives up."""
        return max(self.judgement.best.chance - self.judgement.played.chance, 0.0)


@dataclass(frozen=True)
class Leak:
    """A position in which the person has gone wrong more than once."""

    board: chess.Board
    wrong_moves: list[WrongMove]
    """The commonest first."""

    @property
    def games(self) -> list[int]:
        """Those with any of the wrong moves, newest first."""
        return sorted(game for wrong in self.wrong_moves for game in wrong.games)

    @property
    def total_loss(self) -> float:
        """The winning chance that was given up, summed over the games."""
        return sum(wrong.loss * len(wrong.games) for wrong in self.wrong_moves)


def loss_at_a_glance(judge: Judge, board: chess.Board, move: chess.Move) -> float:
    """Return roughly the winning chance that a move gives up, from searches that take a few milliseconds."""
    best = assess(judge, board, _GLANCE)[0]
    if move == best.moves[0]:
        return 0.0
    return best.chance - assess(judge, played_out(board, [move]), _GLANCE)[0].behind(move).chance


def _is_main_line(board: chess.Board, move: chess.Move) -> bool:
    """Return whether the shipped model expects masters to play a move. With a name, a few will do."""
    least_share = _NAMED_LINE_SHARE if is_named(played_out(board, [move])) else _MAIN_LINE_SHARE
    prediction = policy_of(load_model(), lookahead=False).predict_one(line_of(board), _MASTERS)
    return prediction.probability_of(encode(move, board.turn)) >= least_share


def own_moves(tree: OpeningTree, board: chess.Board) -> list[chess.Move]:
    """Return the moves that the person plays in a position, without rare ones and those given up."""
    least = min(_USUAL_COUNT, _USUAL_SHARE * tree.games(board))
    usual = [branch.move for branch in tree.branches(board) if branch.count >= least]
    return [move for move in usual if not tree.has_given_up(board, move)]


@dataclass(frozen=True)
class Suspect:
    """A position in which the person seems, at a glance, to have gone wrong more than once."""

    board: chess.Board
    moves: list[chess.Move]
    total_loss: float
    """As a `Leak` has it, but from the glance."""


class LeakFinder:
    """Looks for the leaks in the `tree` of a person's games with one colour.

    A glance at every move that they play picks the suspects, since a full search takes twenty times as long.
    """

    def __init__(
        self, tree: OpeningTree, colour: chess.Color, judge: Judge, repertoire: Repertoire | None
    ) -> None:
        self._tree = tree
        self._colour = colour
        self._judge = judge
        self._repertoire = repertoire
        self._suspects: dict[bytes, Suspect] = {}

    def _turns(self) -> Iterator[chess.Board]:
        """Yield the positions of their lines in which they are to move, the commonest first."""
        order = itertools.count()
        frontier = [(0, next(order), chess.Board())] if len(self._tree.person) else []
        seen = {position_key(chess.Board())}
        while frontier:
            _, _, board = heapq.heappop(frontier)
            if board.turn == self._colour:
                yield self._tree.usual_order(board)
                moves = own_moves(self._tree, board)
            else:
                moves = [branch.move for branch in self._tree.branches(board)]
            for move in moves:
                after = played_out(board, [move])
                games = self._tree.games(after)
                key = position_key(after)
                if games >= _FEWEST_GAMES and key not in seen and after.ply() < _OPENING_PLIES:
                    seen.add(key)
                    heapq.heappush(frontier, (-games, next(order), after))

    def suspects(self, progress: Progress) -> list[Suspect]:
        """Glance at their moves in their commonest positions. `progress` advances by MOST_POSITIONS."""
        turns = list(itertools.islice(self._turns(), MOST_POSITIONS))
        for board in turns:
            losses = {
                move: loss_at_a_glance(self._judge, board, move) for move in own_moves(self._tree, board)
            }
            counts = {
                move: len(self._tree.games_with(board, move)) for move in losses if losses[move] >= _SUSPECT
            }
            if sum(counts.values()) >= _FEWEST_GAMES:
                total_loss = sum(losses[move] * count for move, count in counts.items())
                self._suspects[position_key(board)] = Suspect(board, list(counts), total_loss)
            progress.advance()
        progress.advance(MOST_POSITIONS - len(turns))
        return list(self._suspects.values())

    def _confirmed(self, suspect: Suspect) -> Leak | None:
        """Return the leak, if the judge agrees.

        An inaccuracy that their repertoire has is their choice. One that masters play needs no repair, and is
        often the judge's own error.
        """
        board = suspect.board
        chosen = [each.move for each in self._repertoire.moves(board)] if self._repertoire else []
        wrong_moves = []
        for move in suspect.moves:
            judgement = judge_move(self._judge, board, move)
            is_excused = judgement.error is Error.INACCURACY and (
                move in chosen or _is_main_line(board, move)
            )
            if judgement.error and not is_excused:
                wrong_moves.append(WrongMove(judgement, self._tree.games_with(board, move)))
        leak = Leak(board, wrong_moves)
        return leak if len(leak.games) >= _FEWEST_GAMES else None

    def _ends_the_line(self, board: chess.Board, move: chess.Move) -> bool:
        """Return whether a move is one of a leak's, so that whatever follows is not the first to go wrong.

        An inaccuracy that has a name, such as a gambit, may be what they want to play. It must not hide the
        whole opening behind it.
        """
        suspect = self._suspects.get(position_key(board))
        leak = self._confirmed(suspect) if suspect and move in suspect.moves else None
        wrong = next((each for each in leak.wrong_moves if each.move == move), None) if leak else None
        if wrong is None:
            return False
        return wrong.judgement.error is not Error.INACCURACY or not is_named(played_out(board, [move]))

    def leak_at(self, suspect: Suspect) -> Leak | None:
        """Return the leak in a suspect's position, if it is one, and the first in its line."""
        board = chess.Board()
        for move in suspect.board.move_stack:
            if self._ends_the_line(board, move):
                return None
            board.push(move)
        return self._confirmed(suspect)
