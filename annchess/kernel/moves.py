"""Legal move generation, and perft to check it."""

import numpy as np

from annchess.kernel.attacks import (
    between,
    bishop_attacks,
    king_attacks,
    knight_attacks,
    our_pawn_attacks,
    rook_attacks,
)
from annchess.kernel.bits import RANK_3, RANK_7, RANK_8, bit, count, lowest, shr, widen, without_lowest
from annchess.kernel.jit import inline, jit
from annchess.kernel.position import (
    BISHOP,
    FIELDS,
    KING,
    KNIGHT,
    PAWN,
    QUEEN,
    ROOK,
    Position,
    attackers,
    checkers,
    en_passant_capturers,
    load,
    piece_on,
    play,
    store,
)

MAX_MOVES = 352
"""Nine queens, six rooks and a king cannot have more, so no position that `convert` accepts has."""


@inline
def attacks_from(piece: int, square: int, occupied: int) -> int:
    """The squares that one of our pieces attacks."""
    if piece == PAWN:
        return our_pawn_attacks(bit(square))
    if piece == KNIGHT:
        return knight_attacks(square)
    if piece == KING:
        return king_attacks(square)
    diagonal = bishop_attacks(square, occupied) if piece != ROOK else 0
    return diagonal | (rook_attacks(square, occupied) if piece != BISHOP else 0)


@jit
def shields(position: Position, square: int, snipers: int) -> int:
    """The pieces of either side that alone stand between a square and one of the `snipers`."""
    snipers &= (bishop_attacks(square, widen(0)) & (position.bishops | position.queens)) | (
        rook_attacks(square, widen(0)) & (position.rooks | position.queens)
    )
    found = 0
    while snipers:
        blockers = between(square, lowest(snipers)) & (position.us | position.them)
        snipers = without_lowest(snipers)
        if count(blockers) == 1:
            found |= blockers
    return found


@jit
def _king_targets(position: Position, wanted: int, in_check: bool) -> int:
    king = lowest(position.kings & position.us) & 63
    occupied = (position.us | position.them) ^ bit(king)
    candidates = king_attacks(king) & ~position.us
    if not in_check:
        if position.castling & 0x80 and not occupied & 0x60:
            candidates |= 0x40
        if position.castling & 0x01 and not occupied & 0x0E:
            candidates |= 0x04
    safe, candidates = 0, candidates & wanted
    while candidates:
        target = lowest(candidates)
        candidates = without_lowest(candidates)
        if attackers(position, target, occupied) & position.them:
            continue
        castles = not king_attacks(king) & bit(target)
        if not (castles and attackers(position, (king + target) >> 1, occupied) & position.them):
            safe |= bit(target)
    return safe


@jit
def generate_between(position: Position, origins: int, targets: int, moves: np.ndarray) -> int:
    """Write the legal moves from any of `origins` to any of `targets` into `moves`; return how many."""
    occupied, king = position.us | position.them, lowest(position.kings & position.us) & 63
    checks = checkers(position)
    answers = ~position.us
    if checks:
        answers = 0 if without_lowest(checks) else checks | between(king, lowest(checks))
    pinned = shields(position, king, position.them)
    passers = en_passant_capturers(position, position.en_passant) if position.en_passant else 0
    found, origins = 0, origins & position.us
    while origins:
        origin = lowest(origins)
        origins = without_lowest(origins)
        piece = piece_on(position, origin)
        if piece == KING:
            reached = _king_targets(position, targets, checks != 0)
        else:
            reached = attacks_from(piece, origin, occupied)
            if piece == PAWN:
                step = (bit(origin) << 8) & ~occupied
                reached = (reached & position.them) | step | (((step & RANK_3) << 8) & ~occupied)
            reached &= answers
            if pinned & bit(origin):
                lifted = occupied ^ bit(origin)
                slider = widen(ROOK if rook_attacks(king, lifted) & bit(origin) else BISHOP)
                reached &= attacks_from(slider, king, lifted) & attacks_from(slider, origin, occupied)
            if passers & bit(origin):
                reached |= bit(position.en_passant)
            reached &= targets
        while reached:
            move = origin | lowest(reached) << 6
            if piece == PAWN and reached & RANK_8:
                for promotion in range(QUEEN, PAWN, -1):
                    moves[found] = move | promotion << 12
                    found += 1
            else:
                moves[found] = move
                found += 1
            reached = without_lowest(reached)
    return found


@inline
def sole_move(position: Position, origins: int, target: int) -> int:
    """The legal move from `origins` to a square, if just one of them reaches it and no special rule applies.

    Otherwise 0, and `generate_between` must decide. This has hardly a branch, so it is quicker.
    """
    occupied, landing = position.us | position.them, bit(target)
    step = shr(landing & ~occupied, 8)
    pushers = (step | shr(step & RANK_3 & ~occupied, 8)) & position.pawns
    takers = attackers(position, target, occupied) & ~(0 if landing & occupied else position.pawns)
    mover = (pushers | takers) & origins & position.us
    special = (0 < target == position.en_passant) | (mover & position.pawns & RANK_7 != 0)
    king = target if mover & position.kings else lowest(position.kings & position.us) & 63
    checks = attackers(position, king, occupied & ~mover | landing) & position.them & ~landing
    return (
        0
        if special | (count(mover) != 1) | (checks | landing & position.us != 0)
        else lowest(mover) | target << 6
    )


@inline
def generate(position: Position, moves: np.ndarray) -> int:
    """Write every legal move into `moves` (uint16[MAX_MOVES]); return how many."""
    return generate_between(position, widen(-1), widen(-1), moves)


@jit
def legal_moves(row: np.ndarray) -> np.ndarray:
    """The legal moves of a position row, as uint16."""
    moves = np.empty(MAX_MOVES, np.uint16)
    return moves[: generate(load(row), moves)]


@jit
def children(row: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """The position after each move, as int64[len(moves), FIELDS]."""
    rows = np.empty((len(moves), FIELDS), np.int64)
    for index in range(len(moves)):
        store(play(load(row), widen(moves[index])), rows[index])
    return rows


@jit
def perft(row: np.ndarray, depth: int) -> int:
    """The number of move sequences of `depth` plies."""
    if depth <= 0:
        return 1
    # An explicit stack, because numba cannot cache recursive functions reliably.
    rows = np.empty((depth, FIELDS), np.int64)
    moves = np.empty((depth, MAX_MOVES), np.uint16)
    left = np.zeros(depth, np.int64)
    store(load(row), rows[0])
    left[0] = generate(load(row), moves[0])
    level, nodes = 0, 0
    while level >= 0:
        if level == depth - 1 or left[level] == 0:
            nodes += left[level]
            level -= 1
            continue
        left[level] -= 1
        position = play(load(rows[level]), widen(moves[level, left[level]]))
        level += 1
        store(position, rows[level])
        left[level] = generate(position, moves[level])
    return nodes
