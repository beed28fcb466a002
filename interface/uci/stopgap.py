"""A passable move from python-chess alone, for when the player is not ready and the clock runs."""

from collections.abc import Sequence

import chess

from annchess.players.base import Decision, Variation

_CENTIPAWNS = (0, 100, 320, 330, 500, 900, 0)
_MATE = 100_000


def material_lead(board: chess.Board, side: chess.Color) -> int:
    return sum(
        _CENTIPAWNS[piece]
        * (board.pieces_mask(piece, side).bit_count() - board.pieces_mask(piece, not side).bit_count())
        for piece in chess.PIECE_TYPES
    )


def _centrality(square: chess.Square) -> int:
    return 7 - (abs(2 * chess.square_file(square) - 7) + abs(2 * chess.square_rank(square) - 7)) // 2


def _value(board: chess.Board, move: chess.Move) -> int:
    """Material after the move and the opponent's best capture, with a nudge towards the centre."""
    side, piece = board.turn, board.piece_type_at(move.from_square)
    board.push(move)
    try:
        if not any(board.legal_moves):
            return _MATE if board.is_check() else 0
        loss = 0
        for capture in board.generate_legal_moves(to_mask=board.occupied_co[side]):
            gain = _CENTIPAWNS[board.piece_type_at(capture.to_square) or 0]
            if board.is_attacked_by(side, capture.to_square):
                gain -= _CENTIPAWNS[board.piece_type_at(capture.from_square) or 0]
            loss = max(loss, gain)
        develops = piece in (chess.PAWN, chess.KNIGHT, chess.BISHOP)
        nudge = 1 + _centrality(move.to_square) - _centrality(move.from_square) if develops else 0
        return material_lead(board, side) - loss + nudge
    finally:
        board.pop()


def stopgap(board: chess.Board, root_moves: Sequence[chess.Move] = ()) -> Decision:
    value = {move: _value(board, move) for move in root_moves or list(board.legal_moves)}
    move = max(value, key=value.__getitem__)
    variation = Variation((move,), mate=1) if value[move] == _MATE else Variation((move,), value[move])
    return Decision(move, (variation,), 1, len(value))
