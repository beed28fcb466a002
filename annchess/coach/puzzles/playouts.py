"""Playing out a position that a person spoiled: choosing the positions, and running such a game."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import chess

from annchess.advisor.sparring.levels import STRENGTHS
from annchess.coach.mistakes import WINNING
from annchess.coach.puzzles.cards import Card, position_of
from annchess.kernel.board_endings import DRAW, ending_of
from annchess.players.base import Decision
from annchess.players.spec import Spec
from annchess.review.judging import Judge, assess, played_out

_TENABLE = 0.4
"""The least winning chance of an ending that should have been held."""
MOVES_TO_HOLD = 20
"""After so many moves, a defender who still has a tenable position has held it."""
_SHORTEST_MATE = 4
"""Moves. A shorter mate is a puzzle, and no game."""


def playout_for(board: chess.Board, goals: Sequence[str], judge: Judge) -> Card | None:
    """Return the card on which the side to move has to `win` or to `draw`, if the judge finds that fair.

    The goal must be one of `goals`. The card has no opponent yet.
    """
    start = board.copy(stack=False)
    if ending_of(start):
        return None
    best = assess(judge, start)[0]
    moves_to_mate = best.score.mate()
    if best.chance < _TENABLE or (moves_to_mate is not None and moves_to_mate < _SHORTEST_MATE):
        return None
    goal = "win" if best.chance >= WINNING else "draw"
    return Card(kind="playout", **position_of(board), theme=goal) if goal in goals else None


def against(card: Card, rating: int, scale: str) -> Card:
    """Return a `playout` card with the opponent who is nearest in strength to a rating on a scale."""
    least, greatest = STRENGTHS
    return replace(card, strength=min(max(rating, least), greatest), scale=scale)  # type: ignore[arg-type]


def opponent_of(card: Card) -> Spec:
    """Return the spec of the player who takes the other side of a `playout` card."""
    return Spec("advisor", {"strength": str(card.strength), "scale": card.scale})


@dataclass(frozen=True)
class Turn:
    """What follows a move of the solver's in a game that is played out."""

    reply: chess.Move | None = None
    solved: bool | None = None
    """None while the game goes on."""
    text: str = ""
    """How it ended."""


def _by_rule(card: Card, board: chess.Board) -> Turn | None:
    """Return the end of a game that is over on the board, or None."""
    ending = ending_of(board)
    if ending is None:
        return None
    if ending.result == DRAW:
        return Turn(solved=card.theme == "draw", text=f"Drawn by {ending.reason}.")
    has_won = board.turn != card.colour
    return Turn(solved=has_won, text="You won by checkmate." if has_won else "You lost by checkmate.")


def next_turn(
    card: Card, board: chess.Board, choose: Callable[[chess.Board], Decision], judge: Judge
) -> Turn:
    """Return what follows the solver's last move on `board`, whose moves begin at the card's `fen`.

    `choose` gives the opponent's decisions.
    """
    ended = _by_rule(card, board)
    if ended:
        return ended
    is_long_enough = card.theme == "draw" and len(board.move_stack) >= 2 * MOVES_TO_HOLD - 1
    if is_long_enough and 1 - assess(judge, board)[0].chance >= _TENABLE:
        return Turn(solved=True, text="You have held it.")
    decision = choose(board)
    if decision.resigns:
        return Turn(solved=True, text="Your opponent resigns.")
    ended = _by_rule(card, played_out(board, [decision.move]))
    return replace(ended or Turn(), reply=decision.move)
