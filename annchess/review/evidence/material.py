"""Counting the material that changes hands in a line of play."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import chess

Moves = tuple[chess.Move, ...]

VALUES = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9, chess.KING: 100}
"""In pawns. The king's only ranks it above the rest."""


@dataclass(frozen=True)
class Haul:
    """What one side has won and given between two positions, without the even trades."""

    won: Counter[chess.PieceType]
    given: Counter[chess.PieceType]
    promoted: bool
    """Whether it has a piece that it lacked before. The pawn that became that piece is not in `given`."""
    conceded_promotion: bool
    """Whether the other side has."""

    @property
    def has_piece(self) -> bool:
        """Whether more than pawns were won."""
        return bool(self.won.keys() - {chess.PAWN})


def piece_on(board: chess.Board, square: chess.Square) -> chess.PieceType:
    """Return the type of the piece on a square that is known to be occupied."""
    piece = board.piece_type_at(square)
    assert piece is not None
    return piece


def value_on(board: chess.Board, square: chess.Square) -> int:
    """Return the worth, in pawns, of the piece on an occupied square."""
    return VALUES[piece_on(board, square)]


def victim_of(board: chess.Board, move: chess.Move) -> chess.PieceType | None:
    """Return the type of the piece that the move captures, or None."""
    return chess.PAWN if board.is_en_passant(move) else board.piece_type_at(move.to_square)


def lead_of(board: chess.Board, side: chess.Color) -> int:
    """Return by how many pawns `side` is ahead in material."""
    return sum(
        value * (board.pieces_mask(piece, side).bit_count() - board.pieces_mask(piece, not side).bit_count())
        for piece, value in VALUES.items()
    )


def boards_along(board: chess.Board, moves: Sequence[chess.Move]) -> list[chess.Board]:
    """Return the position before each of the moves, and the one after the last, without their history."""
    boards = [board.copy(stack=False)]
    for move in moves:
        boards.append(boards[-1].copy(stack=False))
        boards[-1].push(move)
    return boards


def to_end_of_exchange(board: chess.Board, moves: Moves, plies: int) -> Moves:
    """Return the first `plies` moves of a line, and any captures and promotions that directly follow them."""
    ahead = board.copy(stack=False)
    for ply, move in enumerate(moves):
        if ply >= plies and not (ahead.is_capture(move) or move.promotion):
            return moves[:ply]
        ahead.push(move)
    return moves


def prizes_in(board: chess.Board, moves: Moves, side: chess.Color) -> set[chess.Square]:
    """Return where the pieces stand on `board` that `side` wins in a line, rather than trades for.

    A piece is traded if it, or a recapture on its square, takes as much as it is worth.
    """
    origins = {square: square for square in chess.SquareSet(board.occupied_co[not side])}
    boards = boards_along(board, moves)
    worths = [VALUES[victim] if victim else 0 for victim in map(victim_of, boards, moves)]
    earned: Counter[chess.Square] = Counter()
    prizes = set()
    for ply, move in enumerate(moves):
        if boards[ply].turn != side:
            origin = origins.pop(move.from_square, move.from_square)
            origins[move.to_square] = origin
            earned[origin] += worths[ply]
        elif move.to_square in origins:
            origin = origins.pop(move.to_square)
            if ply + 1 < len(moves) and moves[ply + 1].to_square == move.to_square:
                earned[origin] += worths[ply + 1]
            if worths[ply] > earned[origin]:
                prizes.add(origin)
    return prizes


def _pieces(board: chess.Board, side: chess.Color) -> Counter[chess.PieceType]:
    """Return how many pieces of each type `side` has."""
    return Counter({piece: board.pieces_mask(piece, side).bit_count() for piece in chess.PIECE_TYPES})


def haul_of(before: chess.Board, after: chess.Board, side: chess.Color) -> Haul:
    """Return what `side` has won and given between two positions. A knight for a bishop is an even trade."""
    taken = _pieces(before, not side) - _pieces(after, not side)
    lost = _pieces(before, side) - _pieces(after, side)
    new_pieces = _pieces(after, side) - _pieces(before, side)
    their_new_pieces = _pieces(after, not side) - _pieces(before, not side)
    lost -= Counter({chess.PAWN: new_pieces.total()})
    won = taken - lost
    given = lost - taken
    for one, other in ((chess.KNIGHT, chess.BISHOP), (chess.BISHOP, chess.KNIGHT)):
        traded = min(won[one], given[other])
        won -= Counter({one: traded})
        given -= Counter({other: traded})
    return Haul(won, given, promoted=bool(new_pieces), conceded_promotion=bool(their_new_pieces))
