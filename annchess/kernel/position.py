"""An immutable position, always seen from the side to move, and the making of moves.

The board is flipped after every move, so "we" always start on the first rank and the rules are written
for one colour. A move is `origin | target << 6 | promotion << 12` in the same view, with python-chess's
piece types. Castling is the king's move. Outside compiled code a position is a row of `FIELDS` int64.
"""

from typing import NamedTuple

import numpy as np

from annchess.kernel.attacks import (
    bishop_attacks,
    king_attacks,
    knight_attacks,
    our_pawn_attacks,
    rook_attacks,
    their_pawn_attacks,
)
from annchess.kernel.bits import RANK_1, bit, flip, lowest, shr, times, widen, without_lowest
from annchess.kernel.jit import inline, jit

EMPTY, PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = range(7)
NO_MOVE = 0
FIELDS = 12


class Position(NamedTuple):
    pawns: int
    knights: int
    bishops: int
    rooks: int
    queens: int
    kings: int
    us: int
    them: int
    castling: int
    """The rooks that may still castle."""
    en_passant: int
    """The target square of a legal en passant capture, or 0."""
    quiet_plies: int
    """Plies since the last capture or pawn move."""
    ply: int
    """Plies since White's first move: odd when Black is to move."""


@inline
def load(row: np.ndarray) -> Position:
    return Position(
        row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7], row[8], row[9], row[10], row[11]
    )


@inline
def store(position: Position, row: np.ndarray) -> None:
    for field in range(FIELDS):
        row[field] = position[field]


@inline
def origin_of(move: int) -> int:
    return move & 63


@inline
def target_of(move: int) -> int:
    return (move >> 6) & 63


@inline
def promotion_of(move: int) -> int:
    return (move >> 12) & 7


@inline
def piece_on(position: Position, square: int) -> int:
    odd = position.pawns | position.bishops | position.queens
    second = position.knights | position.bishops | position.kings
    third = position.rooks | position.queens | position.kings
    return ((odd >> square) & 1) | ((second >> square) & 1) << 1 | ((third >> square) & 1) << 2


@inline
def victim_of(position: Position, move: int) -> int:
    """The piece that a move captures, or EMPTY."""
    target = target_of(move)
    if position.en_passant and target == position.en_passant and position.pawns & bit(origin_of(move)):
        return PAWN
    return piece_on(position, target)


@inline
def attackers(position: Position, square: int, occupied: int) -> int:
    """The pieces of both sides that attack a square when `occupied` blocks the lines."""
    return (
        (their_pawn_attacks(bit(square)) & position.pawns & position.us)
        | (our_pawn_attacks(bit(square)) & position.pawns & position.them)
        | (knight_attacks(square) & position.knights)
        | (king_attacks(square) & position.kings)
        | (bishop_attacks(square, occupied) & (position.bishops | position.queens))
        | (rook_attacks(square, occupied) & (position.rooks | position.queens))
    )


@inline
def checkers(position: Position) -> int:
    """The pieces that give check to the side to move."""
    king = lowest(position.kings & position.us) & 63
    return attackers(position, king, position.us | position.them) & position.them


@inline
def turned(position: Position) -> Position:
    """The position after a pass: the same pieces with the other side to move."""
    return Position(
        flip(position.pawns),
        flip(position.knights),
        flip(position.bishops),
        flip(position.rooks),
        flip(position.queens),
        flip(position.kings),
        flip(position.them),
        flip(position.us),
        flip(position.castling),
        0,
        position.quiet_plies + 1,
        position.ply + 1,
    )


@jit
def en_passant_capturers(position: Position, target: int) -> int:
    """Our pawns that may legally capture en passant on `target`."""
    king, victim = lowest(position.kings & position.us) & 63, bit(target - 8)
    legal, candidates = 0, their_pawn_attacks(bit(target)) & position.pawns & position.us
    while candidates:
        pawn = bit(lowest(candidates))
        candidates = without_lowest(candidates)
        occupied = (position.us | position.them) ^ pawn ^ victim ^ bit(target)
        if not attackers(position, king, occupied) & position.them & ~victim:
            legal |= pawn
    return legal


@jit
def play(position: Position, move: int) -> Position:
    """The position after a legal move, seen from the other side."""
    origin, target = origin_of(move), target_of(move)
    source, landing = bit(origin), bit(target)
    piece = piece_on(position, origin)
    placed = promotion_of(move) or piece
    cleared, rook_hop, castling = source | landing, 0, position.castling & ~(source | landing)
    if piece == PAWN and position.en_passant and target == position.en_passant:
        cleared |= shr(landing, 8)
    elif piece == KING:
        castling &= ~RANK_1
        if origin == 4 and (target == 6 or target == 2):
            rook_hop = 0b10100000 if target == 6 else 0b00001001
    kept = ~cleared
    after = Position(
        flip(position.pawns & kept | (landing if placed == PAWN else 0)),
        flip(position.knights & kept | (landing if placed == KNIGHT else 0)),
        flip(position.bishops & kept | (landing if placed == BISHOP else 0)),
        flip((position.rooks & kept | (landing if placed == ROOK else 0)) ^ rook_hop),
        flip(position.queens & kept | (landing if placed == QUEEN else 0)),
        flip(position.kings & kept | (landing if placed == KING else 0)),
        flip(position.them & kept),
        flip((position.us & kept | landing) ^ rook_hop),
        flip(castling),
        0,
        0 if piece == PAWN or position.them & landing else position.quiet_plies + 1,
        position.ply + 1,
    )
    passed = (origin + 8) ^ 56
    if piece == PAWN and target - origin == 16 and en_passant_capturers(after, passed):
        return Position(*after[:9], passed, after.quiet_plies, after.ply)
    return after


@inline
def mix(value: int) -> int:
    """SplitMix64's finaliser: every bit of the result depends on every bit of the value."""
    value = times(value ^ shr(value, 30), -0x40A7B892E31B1A47)
    value = times(value ^ shr(value, 27), -0x6B2FB644ECCEEE15)
    return value ^ shr(value, 31)


@inline
def key(position: Position) -> int:
    """A hash of what makes two positions the same under the repetition rule. Stored in models' books."""
    state = position.castling | position.en_passant << 16 | (position.ply & 1) << 32
    odd = mix(position.pawns | position.bishops | position.queens)
    second = mix(odd ^ (position.knights | position.bishops | position.kings))
    third = mix(~position.us ^ mix(position.rooks | position.queens | position.kings))
    return mix(second ^ times(third, 0x2545F4914F6CDD1D) ^ state)


@jit
def replay(start: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Every position of a game as int64[len(moves) + 1, FIELDS], from its start row and legal moves."""
    history = np.empty((len(moves) + 1, FIELDS), np.int64)
    position = load(start)
    store(position, history[0])
    for ply in range(len(moves)):
        position = play(position, widen(moves[ply]))
        store(position, history[ply + 1])
    return history
