"""The named patterns of checkmate, under the names of Lichess's puzzle themes."""

from collections.abc import Callable

import chess

from annchess.review.evidence.features import king_of


class _Mate:
    """A position in which the side to move is checkmated."""

    def __init__(self, board: chess.Board) -> None:
        self.board = board
        self.winner = not board.turn
        self.king = king_of(board, board.turn)
        self.checker = chess.msb(board.checkers_mask())
        self.checking_piece = board.piece_type_at(self.checker)
        self.neighbours = chess.SquareSet(chess.BB_KING_ATTACKS[self.king])
        self.flights = self.neighbours - chess.SquareSet(board.occupied_co[board.turn])
        """The squares next to the king that its own pieces leave free."""

    def guards(self, square: chess.Square, piece: chess.PieceType) -> chess.SquareSet:
        """Return the winner's pieces of one type that attack a square, also through the mated king."""
        occupied = self.board.occupied & ~chess.BB_SQUARES[self.king]
        return self.board.attackers(self.winner, square, occupied) & self.board.pieces(piece, self.winner)

    def is_rook_adjacent(self) -> bool:
        """Return whether a rook gives the check from next to the king."""
        return self.checking_piece == chess.ROOK and self.checker in self.neighbours

    def is_by_two_bishops(self) -> bool:
        """Return whether a bishop mates, and it and a second one take every flight square."""
        bishops = chess.SquareSet([self.checker])
        for square in self.flights:
            if not self.guards(square, chess.BISHOP):
                return False
            bishops |= self.guards(square, chess.BISHOP)
        return self.checking_piece == chess.BISHOP and len(bishops) > 1


def _back_rank(mate: _Mate) -> bool:
    """Return whether the king is mated along its first rank, shut in by its own pieces in front."""
    if mate.checking_piece == chess.QUEEN and mate.checker in mate.neighbours:
        return False  # she covers the squares in front herself
    rank = chess.BB_RANK_8 if mate.winner == chess.WHITE else chess.BB_RANK_1
    checkers = mate.board.checkers_mask()
    return bool(chess.BB_SQUARES[mate.king] & rank and checkers & rank and not mate.flights & ~rank)


def _smothered(mate: _Mate) -> bool:
    """Return whether a knight mates a king that its own pieces surround."""
    return mate.checking_piece == chess.KNIGHT and not mate.flights


def _arabian(mate: _Mate) -> bool:
    """Return whether a rook mates a cornered king, and one knight guards both the rook and the flight."""
    if not (chess.BB_SQUARES[mate.king] & chess.BB_CORNERS and mate.is_rook_adjacent()):
        return False
    knights = mate.guards(mate.checker, chess.KNIGHT)
    return any(len(mate.board.attacks(knight) & mate.neighbours) == 2 for knight in knights)


def _hook(mate: _Mate) -> bool:
    """Return whether a rook mates, guarded by a knight beside the king that a pawn guards in turn."""
    knights = mate.guards(mate.checker, chess.KNIGHT) & mate.neighbours
    return mate.is_rook_adjacent() and any(mate.guards(knight, chess.PAWN) for knight in knights)


def _anastasia(mate: _Mate) -> bool:
    """Return whether the king is mated along an edge file, between its own piece and a knight's guard."""
    edge = chess.BB_FILES[chess.square_file(mate.king)] & (chess.BB_FILE_A | chess.BB_FILE_H)
    inner_flights = mate.flights & ~edge
    if not chess.BB_SQUARES[mate.checker] & edge or len(inner_flights) != 2:
        return False
    return all(mate.guards(square, chess.KNIGHT) for square in inner_flights)


def _bishops_cross(mate: _Mate) -> bool:
    """Return whether the winner has a bishop on each side of the king's file."""
    files = [chess.square_file(square) for square in mate.board.pieces(chess.BISHOP, mate.winner)]
    return min(files) < chess.square_file(mate.king) < max(files)


def _boden(mate: _Mate) -> bool:
    """Return whether two bishops mate on crossing diagonals."""
    return mate.is_by_two_bishops() and _bishops_cross(mate)


def _double_bishop(mate: _Mate) -> bool:
    """Return whether two bishops mate on neighbouring diagonals."""
    return mate.is_by_two_bishops() and not _bishops_cross(mate)


def _dovetail(mate: _Mate) -> bool:
    """Return whether a queen mates from diagonally next to the king, whose own pieces fill both flights."""
    diagonal = chess.square_manhattan_distance(mate.king, mate.checker) == 2
    if mate.checking_piece != chess.QUEEN or mate.checker not in mate.neighbours or not diagonal:
        return False
    beyond_queen = mate.neighbours & chess.BB_KNIGHT_ATTACKS[mate.checker]
    return len(beyond_queen) == 2 and not beyond_queen & mate.flights


_PATTERNS: dict[str, Callable[[_Mate], bool]] = {
    "smotheredMate": _smothered,
    "backRankMate": _back_rank,
    "anastasiaMate": _anastasia,
    "arabianMate": _arabian,
    "hookMate": _hook,
    "bodenMate": _boden,
    "doubleBishopMate": _double_bishop,
    "dovetailMate": _dovetail,
}


def mate_pattern(board: chess.Board) -> str | None:
    """Return the theme that names the checkmate on the board, or None if it has no name or is no mate."""
    if not board.is_checkmate():
        return None
    mate = _Mate(board)
    return next((theme for theme, matches in _PATTERNS.items() if matches(mate)), None)
