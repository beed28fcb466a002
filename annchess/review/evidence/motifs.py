"""The tactical motifs of a winning line, under the names of Lichess's puzzle themes.

A motif counts only if the line makes use of it: a fork must end in the capture of a forked piece.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import chess

from annchess.review.evidence.material import VALUES, Moves, boards_along, piece_on, value_on, victim_of
from annchess.review.evidence.material_search import exchange_gain

_SOON = 4
"""Plies within which an attacked piece must fall."""


@dataclass(frozen=True)
class Motif:
    """One tactical idea in a line."""

    theme: str
    ply: int
    """The index in the line of the move that carries it out."""
    pieces: tuple[chess.PieceType, ...] = ()
    """The opponent's pieces that it works on, in the order in which a sentence names them."""
    square: chess.Square | None = None
    """The square that a defender no longer guards."""
    exploits: bool = False
    """Whether the move makes use of a pin, rather than making it."""


@dataclass(frozen=True)
class Pin:
    """Three squares on a line: a slider, the piece that it pins, and the dearer piece behind that."""

    slider: chess.Square
    pinned: chess.Square
    behind: chess.Square


class _Line:
    """A line of play whose first mover is the winner, with the position before each move and at the end."""

    def __init__(self, board: chess.Board, moves: Moves) -> None:
        self.moves = moves
        self.boards = boards_along(board, moves)
        self.winner = board.turn
        self.loser = not board.turn
        self.mates = self.boards[-1].is_checkmate()

    def fall_of(self, square: chess.Square, ply: int) -> int | None:
        """Return the ply that soon captures the loser's piece which is on `square` after `ply`, or None."""
        for later in range(ply + 1, min(ply + _SOON + 1, len(self.moves))):
            move = self.moves[later]
            if move.from_square == square:
                square = move.to_square
            elif move.to_square == square:
                return later
        return None

    def is_mate(self, ply: int) -> bool:
        """Return whether the move at `ply` gives mate."""
        return self.mates and ply == len(self.moves) - 1

    def lands_safely(self, ply: int) -> bool:
        """Return whether the piece that moves at `ply` cannot be captured on its new square."""
        square = chess.BB_SQUARES[self.moves[ply].to_square]
        return not any(self.boards[ply + 1].generate_legal_captures(to_mask=square))


def _is_target(board: chess.Board, attacker: chess.Square, square: chess.Square) -> bool:
    """Return whether the piece on `square` must fear the one on `attacker`, being dearer or undefended."""
    owner = board.color_at(square) == chess.WHITE
    return value_on(board, square) > value_on(board, attacker) or not board.is_attacked_by(owner, square)


def _sliders(board: chess.Board, side: chess.Color) -> chess.SquareSet:
    """Return the squares of the bishops, rooks and queens of `side`."""
    return chess.SquareSet((board.bishops | board.rooks | board.queens) & board.occupied_co[side])


def _behind(board: chess.Board, slider: chess.Square, front: chess.Square) -> chess.Square | None:
    """Return the square of the piece of the same side that stands next behind `front`, seen from `slider`."""
    side = board.color_at(front) == chess.WHITE
    for square in chess.SquareSet(chess.ray(slider, front) & board.occupied_co[side]):
        if chess.between(slider, square) & board.occupied == chess.BB_SQUARES[front]:
            return square
    return None


def pins_held_by(board: chess.Board, side: chess.Color) -> Iterator[Pin]:
    """Yield the pins that the sliders of `side` hold, against the king or another piece worth winning."""
    for slider in _sliders(board, side):
        for front in board.attacks(slider) & board.occupied_co[not side]:
            behind = _behind(board, slider, front)
            if behind is None or value_on(board, behind) <= value_on(board, front):
                continue
            guards = board.attackers(not side, behind) - chess.SquareSet([front])
            if value_on(board, behind) > value_on(board, slider) or not guards:
                yield Pin(slider, front, behind)


def _hanging_piece(line: _Line, ply: int) -> Motif | None:
    """Find a piece, not a pawn, that the line's first move takes for nothing."""
    board = line.boards[ply]
    victim = victim_of(board, line.moves[ply])
    if ply > 0 or victim is None or victim == chess.PAWN:
        return None
    is_free = line.lands_safely(ply) or exchange_gain(board, line.moves[ply]) >= VALUES[victim]
    return Motif("hangingPiece", ply, (victim,)) if is_free else None


def _fork(line: _Line, ply: int) -> Motif | None:
    """Find a move that attacks two pieces at once, of which one then falls."""
    after = line.boards[ply + 1]
    forker = line.moves[ply].to_square
    attacked = after.attacks(forker) & after.occupied_co[line.loser]
    targets = [square for square in attacked if _is_target(after, forker, square)]
    if line.mates or ply + 2 >= len(line.moves):
        return None
    reply = line.moves[ply + 1]
    if reply.to_square == forker and exchange_gain(after, reply) >= 0:
        return None
    # A piece that was safely defended may become a target when the other one is attended to.
    won = [
        square
        for square in attacked
        if square in targets or line.moves[ply + 2] == chess.Move(forker, square)
    ]
    won = [square for square in won if line.fall_of(square, ply) is not None]
    if not won:
        return None
    prize = max(won, key=lambda square: value_on(after, square))
    is_last_capture = (line.fall_of(prize, ply) or 0) >= len(line.moves) - 2
    if piece_on(after, prize) == chess.PAWN and not is_last_capture:
        return None
    others = [square for square in targets if square != prize and piece_on(after, square) != chess.PAWN]
    if not others:
        return None
    other = max(others, key=lambda square: value_on(after, square))
    pieces = sorted((piece_on(after, prize), piece_on(after, other)), reverse=True)
    return Motif("fork", ply, tuple(pieces))


def _skewer(line: _Line, ply: int) -> Motif | None:
    """Find an attack on a piece that steps aside, and so gives up one behind it that is worth no more."""
    if ply + 2 >= len(line.moves):
        return None
    attack, retreat, capture = line.moves[ply : ply + 3]
    after = line.boards[ply + 1]
    slider = attack.to_square
    front = retreat.from_square
    if capture.from_square != slider or slider not in _sliders(after, line.winner):
        return None
    if front not in after.attacks(slider) or _behind(after, slider, front) != capture.to_square:
        return None
    if value_on(after, front) < value_on(after, capture.to_square):
        return None
    return Motif("skewer", ply, (piece_on(after, front), piece_on(after, capture.to_square)))


def _cannot_flee(line: _Line, ply: int, pin: Pin) -> bool:
    """Return whether a pin that stands after `ply` costs the pinned piece, or the one behind it."""
    after = line.boards[ply + 1]
    if ply + 2 >= len(line.moves) or after.is_check():
        return False
    reply, capture = line.moves[ply + 1 : ply + 3]
    if reply.from_square == pin.pinned and capture == chess.Move(pin.slider, pin.behind):
        return True
    takes_pinner = reply == chess.Move(pin.pinned, pin.slider)
    if takes_pinner and value_on(after, pin.pinned) < value_on(after, pin.slider):
        return False
    fall = line.fall_of(pin.pinned, ply)
    if fall is None or piece_on(after, pin.pinned) == chess.PAWN:
        return False
    stays_on_line = chess.BB_SQUARES[line.moves[fall].to_square] & chess.ray(pin.slider, pin.behind)
    newly_attacked = pin.pinned in after.attacks(line.moves[ply].to_square)
    return bool(stays_on_line) and newly_attacked


def _cannot_defend(line: _Line, ply: int, pin: Pin) -> bool:
    """Return whether only the pin keeps its piece from taking the one moved at `ply`, or blocking mate."""
    after = line.boards[ply + 1]
    move = line.moves[ply]
    reach = after.attacks(pin.pinned) - chess.SquareSet.ray(pin.slider, pin.behind)
    is_absolute = piece_on(after, pin.behind) == chess.KING
    if line.is_mate(ply):
        blocks = chess.between(move.to_square, pin.behind) if piece_on(after, pin.pinned) != chess.PAWN else 0
        return is_absolute and bool(reach & (chess.BB_SQUARES[move.to_square] | blocks))
    if move.to_square not in reach:
        return False
    reply = line.moves[ply + 1 : ply + 2]
    if reply and reply[0].to_square == move.to_square:
        punished = line.moves[ply + 2 : ply + 3] == (chess.Move(pin.slider, pin.behind),)
        return reply[0].from_square == pin.pinned and punished
    at_stake = value_on(after, move.to_square)
    if after.is_attacked_by(line.winner, move.to_square):
        at_stake -= value_on(after, pin.pinned)
    victim = victim_of(line.boards[ply], move)
    is_forcing = victim is not None or after.is_check()
    return (is_absolute or is_forcing) and (at_stake > 0 or (at_stake == 0 and victim is not None))


def _pin(line: _Line, ply: int) -> Motif | None:
    """Find a pinned piece that cannot flee from this move, or cannot defend against it."""
    after = line.boards[ply + 1]
    for pin in pins_held_by(after, line.winner):
        if _cannot_flee(line, ply, pin) or _cannot_defend(line, ply, pin):
            pieces = (piece_on(after, pin.pinned), piece_on(after, pin.behind))
            return Motif("pin", ply, pieces, exploits=pin.slider != line.moves[ply].to_square)
    return None


def _double_check(line: _Line, ply: int) -> Motif | None:
    """Find a check by two pieces at once."""
    return Motif("doubleCheck", ply) if len(line.boards[ply + 1].checkers()) > 1 else None


def _discovered_attack(line: _Line, ply: int) -> Motif | None:
    """Find a move that uncovers a check, or an attack that wins a piece or leaves the mover free to."""
    move = line.moves[ply]
    before, after = line.boards[ply : ply + 2]
    if before.is_castling(move) or len(after.checkers()) > 1:
        return None
    following = line.moves[ply + 2 : ply + 3]
    for slider in _sliders(after, line.winner) - chess.SquareSet([move.to_square]):
        uncovered = (after.attacks(slider) - before.attacks(slider)) & after.occupied_co[line.loser]
        for target in uncovered:
            piece = piece_on(after, target)
            taken = following == (chess.Move(slider, target),)
            mover_takes = any(
                later.from_square == move.to_square and line.boards[ply + 2].is_capture(later)
                for later in following
            )
            distracts = piece != chess.PAWN and _is_target(after, slider, target) and mover_takes
            if piece == chess.KING or taken or distracts:
                return Motif("discoveredAttack", ply, (piece,))
    return None


def _needs_unguarded_square(line: _Line, ply: int) -> bool:
    """Return whether the move at `ply` mates, promotes or captures where a defender would have stopped it."""
    move = line.moves[ply]
    board = line.boards[ply]
    if line.is_mate(ply) or move.promotion:
        return True
    victim = victim_of(board, move)
    if victim is None or not (line.lands_safely(ply) or exchange_gain(board, move) >= VALUES[victim]):
        return False
    return value_on(board, move.from_square) >= VALUES[victim]


def _capturing_defender(line: _Line, ply: int) -> Motif | None:
    """Find the capture of a piece that guarded the square on which the next move wins."""
    if ply + 2 >= len(line.moves):
        return None
    capture, reply, blow = line.moves[ply : ply + 3]
    board = line.boards[ply]
    if board.color_at(capture.to_square) != line.loser or reply.to_square == blow.to_square:
        return None
    if blow.from_square == capture.to_square or blow.to_square not in board.attacks(capture.to_square):
        return None
    if not _needs_unguarded_square(line, ply + 2):
        return None
    return Motif("capturingDefender", ply, (piece_on(board, capture.to_square),), blow.to_square)


def _deflection(line: _Line, ply: int) -> Motif | None:
    """Find a move that draws or drives a piece away from the square on which the next move wins."""
    if ply + 2 >= len(line.moves):
        return None
    lure, reply, blow = line.moves[ply : ply + 3]
    after, answered = line.boards[ply + 1 : ply + 3]
    square = blow.to_square
    is_drawn = reply.to_square == lure.to_square
    is_forced = is_drawn or after.is_check() or reply.from_square in after.attacks(lure.to_square)
    guarded = square in after.attacks(reply.from_square) and square != reply.to_square
    if not (is_forced and guarded and _needs_unguarded_square(line, ply + 2)):
        return None
    if reply.to_square in line.boards[ply + 3].attackers(line.loser, square):
        return None
    guard = piece_on(after, reply.from_square)
    if guard == chess.KING and not (is_drawn or answered.is_capture(blow) or blow.promotion):
        return None
    return Motif("deflection", ply, (guard,), square)


def _is_trapped(board: chess.Board, square: chess.Square) -> bool:
    """Return whether a piece of the side to move is threatened, and loses material wherever it goes."""
    attackers = board.attackers(not board.turn, square)
    if board.is_check() or not any(_is_target(board, attacker, square) for attacker in attackers):
        return False
    if any(pin.pinned == square for pin in pins_held_by(board, not board.turn)):
        return False
    escapes = board.generate_legal_moves(from_mask=chess.BB_SQUARES[square])
    return all(exchange_gain(board, move) < 0 for move in escapes)


def _trapped_piece(line: _Line, ply: int) -> Motif | None:
    """Find a piece that has no safe square after this move, and soon falls."""
    after = line.boards[ply + 1]
    for square in chess.SquareSet(after.occupied_co[line.loser] & ~after.pawns & ~after.kings):
        if not line.mates and line.fall_of(square, ply) is not None and _is_trapped(after, square):
            # The trap may have closed some moves before, while the other side put off the loss.
            closed = ply
            while closed > 0 and line.moves[closed - 1].to_square != square:
                if not _is_trapped(line.boards[closed - 1], square):
                    break
                closed -= 2
            return Motif("trappedPiece", closed, (piece_on(after, square),))
    return None


def _promotion(line: _Line, ply: int) -> Motif | None:
    """Find a promotion."""
    return Motif("promotion", ply) if line.moves[ply].promotion else None


_FINDERS: tuple[Callable[[_Line, int], Motif | None], ...] = (
    _double_check,
    _discovered_attack,
    _skewer,
    _fork,
    _pin,
    _trapped_piece,
    _capturing_defender,
    _deflection,
    _promotion,
    _hanging_piece,
)
"""Where one move has several motifs, the first of these says the most about it."""


def motifs_in(board: chess.Board, moves: Moves) -> list[Motif]:
    """Return the motifs that the side to move uses in a line that wins material or mates, the earliest first.

    Each theme comes once.
    """
    line = _Line(board, moves)
    motifs: dict[str, Motif] = {}
    for ply in range(0, len(moves), 2):
        for find in _FINDERS:
            motif = find(line, ply)
            if motif:
                motifs.setdefault(motif.theme, motif)
    return sorted(motifs.values(), key=lambda motif: motif.ply)
