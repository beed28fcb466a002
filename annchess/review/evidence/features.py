"""Lasting features of a position that count against one side, such as doubled pawns.

Each function takes a board and the side that suffers, and returns the squares that show the feature.
"""

import chess

_WINGS = chess.BB_FILE_A | chess.BB_FILE_B | chess.BB_FILE_C | chess.BB_FILE_G | chess.BB_FILE_H
_CENTRAL_FILES = chess.BB_FILE_C | chess.BB_FILE_D | chess.BB_FILE_E | chess.BB_FILE_F


def rank_for(side: chess.Color, square: chess.Square) -> int:
    """Return a square's rank as `side` sees it, from 0 for its own first rank to 7."""
    return chess.square_rank(square if side == chess.WHITE else chess.square_mirror(square))


def king_of(board: chess.Board, side: chess.Color) -> chess.Square:
    """Return the square of the king of `side`."""
    return chess.msb(board.pieces_mask(chess.KING, side))


def _pawns_near(board: chess.Board, side: chess.Color, square: chess.Square, *files: int) -> list[int]:
    """Return the squares of the pawns of `side` whose file is so many `files` from that of `square`."""
    pawns = board.pieces(chess.PAWN, side)
    return [pawn for pawn in pawns if abs(chess.square_file(pawn) - chess.square_file(square)) in files]


def _faces_pawn(board: chess.Board, side: chess.Color, square: chess.Square, *files: int) -> bool:
    """Return whether a pawn of `side`, so many `files` away, has yet to draw level with `square`."""
    pawns = _pawns_near(board, side, square, *files)
    return any(rank_for(side, pawn) < rank_for(side, square) for pawn in pawns)


def passed_pawns(board: chess.Board, side: chess.Color) -> set[chess.Square]:
    """Return the pawns of `side` that no pawn can stop."""
    return {pawn for pawn in board.pieces(chess.PAWN, side) if not _faces_pawn(board, not side, pawn, 0, 1)}


def enemy_passed_pawns(board: chess.Board, side: chess.Color) -> set[chess.Square]:
    """Return the other side's passed pawns that have reached their fourth rank."""
    return {pawn for pawn in passed_pawns(board, not side) if rank_for(side, pawn) <= 4}


def enemy_far_passed_pawns(board: chess.Board, side: chess.Color) -> set[chess.Square]:
    """Return the other side's passed pawns that are at most two steps from promoting."""
    return {pawn for pawn in passed_pawns(board, not side) if rank_for(side, pawn) <= 2}


def doubled_pawns(board: chess.Board, side: chess.Color) -> set[chess.Square]:
    """Return the pawns of `side` that share their file with another."""
    return {pawn for pawn in board.pieces(chess.PAWN, side) if len(_pawns_near(board, side, pawn, 0)) > 1}


def isolated_pawns(board: chess.Board, side: chess.Color) -> set[chess.Square]:
    """Return the pawns of `side` that have none on a neighbouring file and are not passed."""
    pawns = set(board.pieces(chess.PAWN, side)) - passed_pawns(board, side)
    return {pawn for pawn in pawns if not _pawns_near(board, side, pawn, 1)}


def stranded_king(board: chess.Board, side: chess.Color) -> set[chess.Square]:
    """Return the king of `side` if it is in the centre, may not castle, and faces a queen."""
    king = king_of(board, side)
    is_safe = board.has_castling_rights(side) or chess.BB_SQUARES[king] & _WINGS
    return set() if is_safe or not board.pieces(chess.QUEEN, not side) else {king}


def gaps_in_cover(board: chess.Board, side: chess.Color) -> set[chess.Square]:
    """Return the squares before a castled king that faces a queen, on whose files no pawn is near it."""
    king = king_of(board, side)
    if (
        rank_for(side, king) > 1
        or not chess.BB_SQUARES[king] & _WINGS
        or not board.pieces(chess.QUEEN, not side)
    ):
        return set()
    around = chess.SquareSet(chess.BB_KING_ATTACKS[king])
    ahead = [square for square in around if rank_for(side, square) > rank_for(side, king)]
    return {
        square
        for square in ahead
        if not any(rank_for(side, pawn) <= 2 for pawn in _pawns_near(board, side, square, 0))
    }


def enemy_bishop_pair(board: chess.Board, side: chess.Color) -> set[chess.Square]:
    """Return the other side's two bishops, if `side` has fewer."""
    bishops = set(board.pieces(chess.BISHOP, not side))
    return bishops if len(bishops) == 2 > len(board.pieces(chess.BISHOP, side)) else set()


def enemy_rooks_on_seventh(board: chess.Board, side: chess.Color) -> set[chess.Square]:
    """Return the other side's rooks on the second rank of `side`, if that still has pawns there."""
    rank = chess.BB_RANK_2 if side == chess.WHITE else chess.BB_RANK_7
    return set(board.pieces(chess.ROOK, not side) & rank) if board.pieces(chess.PAWN, side) & rank else set()


def enemy_rooks_on_open_files(board: chess.Board, side: chess.Color) -> set[chess.Square]:
    """Return the other side's rooks that hold a file with no pawn or rook of `side`, before the ending."""
    if len(board.pieces(chess.PAWN, side)) < 5:
        return set()
    obstacles = board.pawns | board.pieces_mask(chess.ROOK, side)
    rooks = board.pieces(chess.ROOK, not side)
    return {rook for rook in rooks if not chess.BB_FILES[chess.square_file(rook)] & obstacles}


def enemy_outposts(board: chess.Board, side: chess.Color) -> set[chess.Square]:
    """Return the other side's central knights that a pawn guards and no pawn of `side` can drive off."""
    return {
        knight
        for knight in board.pieces(chess.KNIGHT, not side) & _CENTRAL_FILES
        if 2 <= rank_for(side, knight) <= 3
        and board.attackers(not side, knight) & board.pawns
        and not _faces_pawn(board, side, knight, 1)
    }
