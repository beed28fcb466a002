"""The line of an error and the best line, set side by side so that they can be compared."""

from dataclasses import dataclass
from functools import cached_property

import chess

from annchess.review.evidence.material import (
    VALUES,
    Moves,
    boards_along,
    piece_on,
    to_end_of_exchange,
    victim_of,
)
from annchess.review.evidence.settling import centipawns_of
from annchess.review.judging import Assessment

SHOWN_PLIES = 4
"""A difference must begin to show within so many plies."""
HORIZON = 6
"""Plies for which it must last, and for which the other line must be free of it."""
_ENDING_PIECES = 10
"""In an ending, neither side has pieces worth more than so many pawns."""
SLIGHT = 250
SERIOUS = 400
ANY = 10_000
"""The most centipawns that a difference can account for."""


@dataclass(frozen=True)
class Difference:
    """Something that happens in one of the two lines, and not in the other."""

    name: str
    moves: Moves
    """What shows it. It begins with the best move if the difference is something missed."""
    square: chess.Square | None = None
    """Where it shows."""
    pieces: tuple[chess.PieceType, ...] = ()
    """Those that it concerns."""
    move: chess.Move | None = None
    """A move that is threatened at the end of `moves`."""
    ply: int = 0
    """The index in `moves` of the move that brings it about, where that may be a later one."""


class Line:
    """The first moves of one of the two lines, with the position before each of them and at their end."""

    def __init__(self, board: chess.Board, line: Assessment) -> None:
        self.centipawns = centipawns_of(line.score)
        self.moves = to_end_of_exchange(board, line.moves, HORIZON)
        self.boards = boards_along(board, self.moves)
        self.far_moves = to_end_of_exchange(board, line.moves, 2 * HORIZON)
        """Twice as many moves, to see what is only put off."""

    def shown(self, plies: int) -> Moves:
        """Return the first `plies` moves, and the rest of any exchange."""
        return to_end_of_exchange(self.boards[0], self.moves, plies)

    def is_taken(self, ply: int) -> bool:
        """Return whether the piece that moves at `ply` is captured by the next move."""
        return any(reply.to_square == self.moves[ply].to_square for reply in self.moves[ply + 1 : ply + 2])

    def checks(self, first_ply: int) -> list[int]:
        """Return the plies at which the side that moves at `first_ply` gives check."""
        plies = range(first_ply, min(len(self.moves), HORIZON), 2)
        return [ply for ply in plies if self.boards[ply + 1].is_check()]

    @cached_property
    def trade(self) -> Difference | None:
        """The even trade of pieces that the line's first move makes or offers, if there is one."""
        for ply in range(min(2, len(self.moves) - 1)):
            capture, recapture = self.moves[ply : ply + 2]
            taken = victim_of(self.boards[ply], capture)
            given = victim_of(self.boards[ply + 1], recapture)
            on_one_square = self.moves[0].to_square == capture.to_square == recapture.to_square
            if on_one_square and taken and given and VALUES[taken] == VALUES[given] > 1:
                pieces = (given, taken) if ply == 0 else (taken, given)
                return Difference("trade", self.shown(ply + 2), pieces=pieces)
        return None


@dataclass(frozen=True)
class Contrast:
    """One line, in which the side `victim` may come to harm, beside the line that was the alternative."""

    line: Line
    other: Line
    victim: chess.Color

    @property
    def blow(self) -> int:
        """The ply of the first move by the victim's opponent."""
        return 1 if self.line.boards[0].turn == self.victim else 0

    @property
    def victims_score(self) -> int:
        """The score of `line` for the victim, in centipawns."""
        return self.line.centipawns if self.blow == 1 else -self.line.centipawns


def is_ending(board: chess.Board) -> bool:
    """Return whether both sides are down to a few pieces."""
    pieces = board.occupied & ~board.pawns & ~board.kings
    return all(
        sum(VALUES[piece_on(board, square)] for square in chess.SquareSet(pieces & side)) <= _ENDING_PIECES
        for side in board.occupied_co
    )
