"""Settling a line: finding what one side wins against the defence that keeps the most.

A judge's line is a poor witness. In a decided position every move loses alike, so the loser gives pieces
away and the winner is in no hurry to take them. At each turn the material search therefore proposes moves
that would keep or win more, the judge says which are nearly as good as its own, and those are followed too.
"""

from dataclasses import dataclass

import chess
from chess.engine import Score

from annchess.players.base import Limit
from annchess.review.evidence.material import Moves, haul_of, lead_of, to_end_of_exchange, victim_of
from annchess.review.evidence.material_search import exchange_gain, forced_gain, forced_gains
from annchess.review.judging import Assessment, Judge, assess, is_mated, is_mating, played_out

_LONGEST_LINE = 9
"""Plies. A win that takes longer is not claimed."""
_LONGEST_FOR_A_PAWN = 5
"""Plies. Over more, too many other defences would have to be ruled out."""
_LONGEST_ASIDE = 5
"""Plies that show why a recapture fails."""
_LASTING_PLIES = 6
"""A gain must survive so many more plies of the judge's line."""
_SHORTEST_LOOK = 3
"""Plies. A line with fewer left is searched further before it vouches for a gain."""
_NODES = 20_000
"""For each further search."""
_MOST_SEARCHES = 12
"""For one line. If they do not settle it, nothing is claimed."""
_DEFENCES = 2
"""How many other defences are followed at each turn."""
_NEAR_CENTIPAWNS = 100
_NEAR_SHARE = 0.35
"""A move is near the best if it is within _NEAR_CENTIPAWNS, plus this share of the best's score."""
_DECIDED_CENTIPAWNS = 500
_MATE_CENTIPAWNS = 2000
_PIECE = 3
"""Pawns."""
_PLY_COST = 0.4
"""Pawns. Of two ways to win, the longer must win so much more for each further ply."""


@dataclass(frozen=True)
class Win:
    """A line that ends in a quiet position, and the pawns' worth that its winner has gained by then."""

    moves: Moves
    gain: int


def centipawns_of(score: Score) -> int:
    """Return a score in centipawns, where a mate, or any greater lead, counts as twenty pawns."""
    centipawns = score.score(mate_score=100 * _MATE_CENTIPAWNS)
    return max(-_MATE_CENTIPAWNS, min(centipawns, _MATE_CENTIPAWNS))


def _slack(gain: int) -> int:
    """Return the pawns by which a gain may be off: a pawn more or less is nothing beside a piece."""
    return 1 if gain >= _PIECE else 0


def _much_more_than(gain: int) -> int:
    """Return the least gain that is worth lengthening a line for, when it already shows `gain`."""
    return gain + max(2, (gain + 1) // 2)


def _is_near(score: Score, best: Score) -> bool:
    """Return whether a move with `score` is a fair alternative to one with the score `best`."""
    if is_mated(score):
        return False
    centipawns = centipawns_of(best)
    return centipawns_of(score) >= centipawns - _NEAR_CENTIPAWNS - _NEAR_SHARE * abs(centipawns)


def _merit(win: Win | None) -> float:
    """Return how good a win is to show: the greater and the shorter, the better."""
    return win.gain - _PLY_COST * len(win.moves) if win else -float("inf")


@dataclass(frozen=True)
class _Node:
    """A position on the way through a line."""

    board: chess.Board
    moves: Moves
    """Those that led here from the line's start."""
    onward: Assessment
    """The judge's line from here, scored for the side to move."""

    def along(self, line: Assessment) -> "_Node":
        """Return the node after the first move of `line`, which begins here."""
        first = line.moves[:1]
        return _Node(
            played_out(self.board, first), self.moves + first, Assessment(-line.score, line.moves[1:])
        )


class _OutOfSearchesError(Exception):
    """A line has too many defences to follow."""


class _Settler:
    """Settles lines from one position in favour of one side."""

    def __init__(self, board: chess.Board, winner: chess.Color, judge: Judge | None) -> None:
        self._start = board
        self._winner = winner
        self._judge = judge
        self._lead_at_start = lead_of(board, winner)
        self._searches = 0

    def settle(self, node: _Node) -> Win | None:
        """Return what the winner has gained at the first quiet position from `node` on, or None."""
        gain = self._gain(node.board)
        if node.board.is_game_over():
            return None
        is_one_pawn = gain == 1 and not haul_of(self._start, node.board, self._winner).has_piece
        if gain <= 0 or (is_one_pawn and len(node.moves) > _LONGEST_FOR_A_PAWN):
            return self._play_on(node)
        node = self._with_longer_line(node)
        gain_in_line = self._gain_in_line(node, _LASTING_PLIES)
        gain_by_force = self._gain_by_force(node)
        if not self._lasts(node, gain_in_line, gain_by_force):
            return self._play_on(node)
        is_winners_turn = node.board.turn == self._winner
        at_once = max(gain_by_force, self._gain_in_line(node, 1)) if is_winners_turn else gain
        in_prospect = max(at_once, gain_by_force, gain_in_line if gain < _PIECE else gain)
        if in_prospect >= _much_more_than(gain):
            longer = self._play_on(node)
            if longer and longer.gain >= _much_more_than(gain):
                return longer
            # More may be on its way, and then to name the little that is certain would miss the point.
            if (gain == 1 and longer is None) or at_once >= gain + _PIECE:
                return None
        here = Win(node.moves, gain)
        return here if is_winners_turn else self._against_best_defence(node, here)

    def _gain(self, board: chess.Board) -> int:
        """Return the pawns' worth that the winner has gained between the start and `board`."""
        return lead_of(board, self._winner) - self._lead_at_start

    def _gain_in_line(self, node: _Node, plies: int) -> int:
        """Return the winner's gain `plies` further down the judge's line, and any forcing moves on."""
        ahead = node.board.copy(stack=False)
        for ply, move in enumerate(node.onward.moves):
            is_forcing = (
                ahead.is_capture(move) or move.promotion or ahead.is_check() or ahead.gives_check(move)
            )
            if ply >= plies and not is_forcing:
                break
            ahead.push(move)
        return self._gain(ahead)

    def _gain_by_force(self, node: _Node) -> int:
        """Return the winner's gain once the material search has played on from `node`."""
        if node.board.turn == self._winner:
            return self._gain(node.board) + max(forced_gains(node.board, depth=2).values())
        return self._gain(node.board) - max(forced_gains(node.board, depth=1).values())

    def _lasts(self, node: _Node, gain_in_line: int, gain_by_force: int) -> bool:
        """Return whether a line may stop at `node`: the exchange is over, and the gain is not given back."""
        gain = self._gain(node.board)
        least = gain - _slack(gain)
        following = node.onward.moves[:1]
        if following and following[0].to_square == node.moves[-1].to_square:
            return False
        if node.board.turn == self._winner and (node.board.is_check() or gain_by_force < least):
            return False
        if len(node.onward.moves) < _SHORTEST_LOOK:
            return gain_by_force >= least and gain_in_line >= least
        # With the game decided, a judge gives back material that it could keep.
        decided = abs(centipawns_of(node.onward.score)) >= _DECIDED_CENTIPAWNS
        soon = played_out(node.board, to_end_of_exchange(node.board, node.onward.moves, 1))
        if self._gain(soon) < least and gain_by_force < least:
            return False
        return gain_in_line >= least or (decided and gain >= _PIECE and gain_by_force >= least)

    def _search(self, board: chess.Board, moves: list[chess.Move], lines: int = 1) -> list[Assessment]:
        """Return the judge's best `lines` among `moves`, or among all if there are none."""
        if self._judge is None:
            return []
        self._searches += 1
        if self._searches > _MOST_SEARCHES:
            raise _OutOfSearchesError
        return assess(self._judge, board, Limit(nodes=_NODES, root_moves=tuple(moves), lines=lines))

    def _with_longer_line(self, node: _Node) -> _Node:
        """Return the node with a line from a new search, if its own is nearly used up."""
        if len(node.onward.moves) >= _SHORTEST_LOOK:
            return node
        lines = self._search(node.board, [])
        return _Node(node.board, node.moves, lines[0]) if lines else node

    def _play_on(self, node: _Node) -> Win | None:
        """Return the win that follows one more move, which the side to move chooses to suit itself."""
        if len(node.moves) >= _LONGEST_LINE:
            return None
        if len(node.moves) < _SHORTEST_LOOK:
            node = self._with_longer_line(node)
        win = self.settle(node.along(node.onward)) if node.onward.moves else None
        if node.board.turn == self._winner:
            return self._by_simplest_capture(node, win)
        return self._against_best_defence(node, win) if win else None

    def _by_simplest_capture(self, node: _Node, win: Win | None) -> Win | None:
        """Return `win`, or the win by a sound capture at `node` if that is greater or much shorter."""
        board = node.board
        captures = [
            move
            for move in board.generate_legal_captures()
            if move not in node.onward.moves[:1]
            and victim_of(board, move) != chess.PAWN
            and exchange_gain(board, move) >= 0
        ]
        if not captures:
            return win
        gains = {move: forced_gain(board, move) for move in captures}
        capture = max(captures, key=gains.__getitem__)
        hoped = Win((*node.moves, capture), self._gain(board) + gains[capture])
        if gains[capture] < 2 or hoped.gain <= 0 or _merit(hoped) <= _merit(win):
            return win
        for line in self._search(board, [capture]):
            if _is_near(line.score, node.onward.score):
                return max(win, self.settle(node.along(line)), key=_merit)
        return win

    def _against_best_defence(self, node: _Node, win: Win) -> Win | None:
        """Return `win`, or what is left of it after a sound move at `node` that keeps more material."""
        if self._judge is None:
            return win
        gain = self._gain(node.board)
        followed = win.moves[len(node.moves) :][:1]
        left = {move: gain - regained for move, regained in forced_gains(node.board).items()}
        defences = [move for move in left if left[move] < win.gain and move not in followed]
        if not defences:
            return win
        for line in self._search(node.board, defences, min(_DEFENCES, len(defences))):
            if not _is_near(line.score, node.onward.score):
                continue
            least = win.gain - _slack(win.gain)
            other = self.settle(node.along(line))
            if other is None:
                if left[line.moves[0]] < least:
                    return None
            elif other.gain < least or (other.gain < win.gain and len(other.moves) <= len(win.moves)):
                win = other
        return win


def settled_win(
    board: chess.Board, line: Assessment, winner: chess.Color, judge: Judge | None, *, any_start: bool = False
) -> Win | None:
    """Return what `winner` wins by force after the first move of `line`, or None if that is unproven.

    With `any_start`, the winner is to move and may begin with a simpler capture that is nearly as good.
    With no judge, the line's moves are taken on trust, and only the place to stop is checked.
    """
    settler = _Settler(board, winner, judge)
    root = _Node(board, (), line)
    try:
        return settler.settle(root if any_start else root.along(line))
    except _OutOfSearchesError:
        return None


def first_gain(board: chess.Board, line: Assessment, winner: chess.Color) -> Win | None:
    """Return a judge's line up to the first exchange that leaves `winner` ahead for a while, or None.

    That proves no amount, but it shows how a motif is used in a line that cannot be settled.
    """
    for plies in range(1, min(len(line.moves) - 1, _LONGEST_LINE)):
        shown = to_end_of_exchange(board, line.moves, plies)
        later = to_end_of_exchange(board, line.moves, len(shown) + 2)
        gains = [
            lead_of(played_out(board, moves), winner) - lead_of(board, winner) for moves in (shown, later)
        ]
        if min(gains) > 0 and len(shown) <= _LONGEST_LINE:
            return Win(shown, gains[0])
    return None


def _punishment(board: chess.Board, line: Assessment) -> Moves:
    """Return a few moves with which the side to move mates or wins material, given the judge's line."""
    if is_mating(line.score) and len(line.moves) <= _LONGEST_ASIDE:
        return line.moves
    win = settled_win(board, line, board.turn, None)
    if win and win.gain > 1 and len(win.moves) <= _LONGEST_ASIDE:
        return win.moves
    first = line.moves[0]
    if board.is_capture(first) or board.gives_check(first):
        return to_end_of_exchange(board, line.moves, 1)
    gains = forced_gains(board)
    plainest = max(gains, key=lambda move: (gains[move], exchange_gain(board, move)))
    return (plainest,) if gains[plainest] > 1 else ()


def failed_recapture(board: chess.Board, moves: Moves, winner: chess.Color, judge: Judge) -> Moves:
    """Return the recapture that seems to undo the last move of a settled line, and what punishes it.

    The result is empty if the loser has no tempting recapture, or if the punishment cannot be shown.
    """
    end = played_out(board, moves)
    captures = end.generate_legal_captures(to_mask=chess.BB_SQUARES[moves[-1].to_square])
    tempting = tuple(move for move in captures if exchange_gain(end, move) > 0)
    if end.turn == winner or not tempting:
        return ()
    line = assess(judge, end, Limit(nodes=_NODES, root_moves=tempting))[0]
    taken_back = _Node(end, (), line).along(line)
    punishment = _punishment(taken_back.board, taken_back.onward) if taken_back.onward.moves else ()
    return taken_back.moves + punishment if punishment else ()
