"""What an error and the best move themselves do differently, such as trading, castling or developing."""

from collections.abc import Callable
from dataclasses import replace

import chess

from annchess.review.evidence.contrast import (
    ANY,
    SERIOUS,
    SHOWN_PLIES,
    SLIGHT,
    Difference,
    Line,
    is_ending,
)
from annchess.review.evidence.features import king_of, rank_for
from annchess.review.evidence.material import (
    lead_of,
    piece_on,
)
from annchess.review.evidence.material_search import exchange_gain
from annchess.review.evidence.threats import capture_threats

_OPENING_MOVES = 15


def _distance_from_centre(square: chess.Square) -> int:
    """Return how many king's moves a square is from the four central ones."""
    return min(chess.square_distance(square, centre) for centre in chess.SquareSet(chess.BB_CENTER))


def _sleeping_minors(board: chess.Board, side: chess.Color) -> chess.SquareSet:
    """Return the knights and bishops of `side` that are on its first rank."""
    first_rank = chess.BB_RANK_1 if side == chess.WHITE else chess.BB_RANK_8
    return chess.SquareSet((board.knights | board.bishops) & board.occupied_co[side] & first_rank)


def _reach(board: chess.Board, square: chess.Square) -> int:
    """Return how many squares the piece on `square` could move to, pins and checks aside."""
    own = board.occupied_co[board.color_at(square) == chess.WHITE]
    return len(board.attacks(square) & ~own)


def _bad_trade(best: Line, played: Line) -> Difference | None:
    """Find a trade of pieces that has a drawback, or one that the best line makes while ahead."""
    lead = lead_of(played.boards[0], played.boards[0].turn)
    if best.trade and not played.trade and lead >= 2:
        return replace(best.trade, name="trade when ahead")
    if not played.trade or best.trade or played.moves[0] in best.moves:
        return None
    if lead <= -2:
        return replace(played.trade, name="trade when behind")
    if played.trade.pieces[0] == chess.QUEEN and best.boards[1].is_check():
        return replace(played.trade, name="trade ends attack")
    if played.boards[0].is_capture(played.moves[0]):
        recapture = played.moves[1]
        for threat in capture_threats(played.boards[2]):
            victim = piece_on(played.boards[2], threat.to_square)
            if threat.from_square == recapture.to_square and victim != chess.PAWN:
                return Difference("recapture with tempo", played.moves[:2], threat.to_square, (victim,))
    return played.trade if len(set(played.trade.pieces)) > 1 and lead < 2 else None


def _wrong_capturer(best: Line, played: Line) -> Difference | None:
    """Find that both moves capture on the same square, with different pieces."""
    board = played.boards[0]
    move = played.moves[0]
    better = best.moves[0]
    if move.to_square != better.to_square or move.from_square == better.from_square:
        return None
    if not (board.is_capture(move) and board.is_capture(better)):
        return None
    piece = piece_on(board, better.from_square)
    return Difference("wrong capturer", best.shown(SHOWN_PLIES - 1), better.from_square, (piece,))


def _is_forcing(line: Line, ply: int) -> bool:
    """Return whether a line has a check or a capture at `ply`."""
    if ply >= len(line.moves):
        return False
    return line.boards[ply].is_capture(line.moves[ply]) or line.boards[ply + 1].is_check()


def _in_between_move(best: Line, played: Line) -> Difference | None:
    """Find a check or a capture that should precede the capture played, or that precedes the recapture."""
    square = played.moves[0].to_square
    if not played.boards[0].is_capture(played.moves[0]) or best.moves[0].to_square == square:
        return None
    takes_next = [move.to_square == square for move in best.moves[1:3]] == [False, True]
    if _is_forcing(best, 0) and takes_next and _is_forcing(best, 2):
        return Difference("in-between move", best.shown(3))
    if not _is_forcing(played, 1) or played.is_taken(0) or played.moves[1] in best.moves[1:2]:
        return None
    for ply, move in enumerate(played.moves[2:], 2):
        if move.from_square == square:
            return None
        if move.to_square == square:
            return Difference("in-between move", played.shown(ply + 1))
    return None


def _first_capture(best: Line, played: Line) -> Difference | None:
    """Find that the best move takes the very piece which, after the move played, captures first."""
    board = played.boards[0]
    square = best.moves[0].to_square
    if len(played.moves) < 2 or played.moves[1].from_square != square or board.is_capture(played.moves[0]):
        return None
    if not played.boards[1].is_capture(played.moves[1]):
        return None
    return Difference("first capture", played.shown(2), square, (piece_on(board, square),))


def _delayed_capture(best: Line, played: Line) -> Difference | None:
    """Find that the best move takes something at once, which the line of the move played only takes later."""
    board = played.boards[0]
    square = best.moves[0].to_square
    if not board.piece_at(square) or board.is_capture(played.moves[0]) or board.is_castling(best.moves[0]):
        return None
    if exchange_gain(board, best.moves[0]) <= 0:
        return None
    for ply, move in enumerate(played.moves):
        if move.from_square == square:
            return None
        if move.to_square == square and ply % 2 == 0:
            return Difference("delayed capture", best.moves[:1], square, (piece_on(board, square),))
    return None


def _retreat(best: Line, played: Line) -> Difference | None:
    """Find that the piece played has to go straight back, in a line where the best move's piece stays."""
    move = played.moves[0]
    back = chess.Move(move.to_square, move.from_square)
    if played.moves[2:3] != (back,) or _is_forcing(played, 0) or played.boards[2].is_capture(back):
        return None
    if best.moves[2:3] == (chess.Move(best.moves[0].to_square, best.moves[0].from_square),):
        return None
    piece = piece_on(played.boards[0], move.from_square)
    return Difference("retreat", played.moves[:3], move.from_square, (piece,))


def _king_walk(best: Line, played: Line) -> Difference | None:
    """Find that only the move played takes the king up the board, in the face of a queen and other pieces."""
    board = played.boards[0]
    side = board.turn
    now = rank_for(side, king_of(board, side))
    after_best = rank_for(side, king_of(best.boards[1], side))
    after_played = rank_for(side, king_of(played.boards[1], side))
    if is_ending(board) or not board.pieces(chess.QUEEN, not side) or after_played <= max(now, after_best, 1):
        return None
    return Difference("king walk", played.moves[:1], played.moves[0].to_square)


def _has_both_queens(line: Line) -> bool:
    """Return whether each side still has a queen at the end of a line."""
    return all(line.boards[-1].pieces(chess.QUEEN, side) for side in chess.COLORS)


def _queen_trade(best: Line, played: Line) -> Difference | None:
    """Find that the reply to the move played forces the queens off, or that the best move trades them."""
    if best.trade and best.trade.pieces == (chess.QUEEN, chess.QUEEN) and _has_both_queens(played):
        return replace(best.trade, name="queen trade")
    shown = played.shown(SHOWN_PLIES)
    start = played.boards[0]
    end = played.boards[len(shown)]
    is_even = not end.queens and lead_of(end, start.turn) == lead_of(start, start.turn)
    by_queen = len(shown) > 1 and piece_on(played.boards[1], shown[1].from_square) == chess.QUEEN
    if is_even and by_queen and _is_forcing(played, 1) and _has_both_queens(best):
        plies = next(plies for plies, board in enumerate(played.boards) if not board.queens)
        return Difference("queen trade", played.shown(plies))
    return None


def _delayed_castling(best: Line, played: Line) -> Difference | None:
    """Find that the best move castles, and that the player does not soon do so after the move played."""
    castles_soon = any(map(chess.Board.is_castling, played.boards[::2], played.moves[::2]))
    is_delayed = played.boards[0].is_castling(best.moves[0]) and not castles_soon
    return Difference("castling delayed", best.moves[:1]) if is_delayed else None


def _idle_king(best: Line, played: Line) -> Difference | None:
    """Find that, in an ending without queens, only the best move brings the king nearer the centre."""
    board = played.boards[0]
    now = _distance_from_centre(king_of(board, board.turn))
    after_played = _distance_from_centre(king_of(played.boards[1], board.turn))
    after_best = _distance_from_centre(king_of(best.boards[1], board.turn))
    is_idle = is_ending(board) and not board.queens and after_best < min(now, after_played)
    return Difference("active king", best.moves[:1]) if is_idle else None


def _shut_in_bishop(best: Line, played: Line) -> Difference | None:
    """Find that the move played, unlike the best one, blocks a bishop that had room."""
    board, after = played.boards[:2]
    for bishop in board.pieces(chess.BISHOP, board.turn) & after.bishops & best.boards[1].bishops:
        is_blocked = _reach(after, bishop) < _reach(board, bishop)
        if is_blocked and _reach(after, bishop) <= 1 and _reach(best.boards[1], bishop) >= 4:
            return Difference("bishop shut in", played.moves[:1], bishop)
    return None


def _opening_rule(best: Line, played: Line) -> Difference | None:
    """Find a rule of the opening that only the best move keeps: develop, take the centre, spare the queen."""
    board = played.boards[0]
    move = played.moves[0]
    better = best.moves[0]
    if board.fullmove_number > _OPENING_MOVES or board.is_capture(move) or board.is_castling(move):
        return None
    piece = piece_on(board, move.from_square)
    better_piece = piece_on(board, better.from_square)
    sleeping = _sleeping_minors(board, board.turn)
    leaves_home = rank_for(board.turn, move.from_square) == 0 and rank_for(board.turn, move.to_square) >= 2
    if piece == chess.QUEEN != better_piece and leaves_home and len(sleeping) >= 3:
        return Difference("early queen", played.moves[:1])
    if better.from_square in sleeping and move.from_square not in sleeping:
        return Difference("development", best.moves[:1], better.from_square, (better_piece,))
    takes_centre = better_piece == chess.PAWN and chess.BB_SQUARES[better.to_square] & chess.BB_CENTER
    if (
        takes_centre
        and not board.is_capture(better)
        and not chess.BB_SQUARES[move.to_square] & chess.BB_CENTER
    ):
        return Difference("centre", best.moves[:1])
    return None


def _passive_piece(best: Line, played: Line) -> Difference | None:
    """Find that the piece played has far fewer moves than it has after the best move."""
    board, after = played.boards[:2]
    move = played.moves[0]
    better = best.moves[0]
    piece = piece_on(board, move.from_square)
    if piece in (chess.PAWN, chess.KING) or board.is_capture(move) or after.is_check():
        return None
    square_at_best = better.to_square if better.from_square == move.from_square else move.from_square
    if square_at_best not in chess.SquareSet(best.boards[1].occupied):  # the rook has castled
        return None
    reach = _reach(after, move.to_square)
    reach_at_best = _reach(best.boards[1], square_at_best)
    if piece == chess.KNIGHT and chess.square_file(move.to_square) in (0, 7) and reach < reach_at_best:
        return Difference("knight on rim", played.moves[:1])
    is_passive = 2 * reach <= reach_at_best and rank_for(board.turn, move.to_square) <= 2
    name = "passive piece" if better.from_square == move.from_square else "passive retreat"
    return Difference(name, played.moves[:1], move.from_square, (piece,)) if is_passive else None


CHOICES: tuple[tuple[Callable[[Line, Line], Difference | None], int], ...] = (
    (_bad_trade, SERIOUS),
    (_wrong_capturer, ANY),
    (_in_between_move, ANY),
    (_king_walk, ANY),
    (_first_capture, SERIOUS),
    (_queen_trade, SERIOUS),
    (_delayed_castling, SERIOUS),
    (_idle_king, SERIOUS),
    (_shut_in_bishop, SLIGHT),
    (_passive_piece, SERIOUS),
    (_retreat, SERIOUS),
    (_opening_rule, SLIGHT),
    (_delayed_capture, SERIOUS),
)
"""What the two first moves themselves may do differently, with the most centipawns that each accounts for."""
