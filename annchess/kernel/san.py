"""From what a written move says, its "shape", to the one legal move that fits it.

A shape packs the parts of `Nbxd7=Q` into one integer, in White's view, and knows nothing of the language
or the position. Its two letters are ASCII codes, or piece types where a figurine stood.
"""

import numpy as np

from annchess.kernel.bits import FILE_A, RANK_1, bit, widen
from annchess.kernel.jit import inline, jit, lean
from annchess.kernel.moves import MAX_MOVES, generate_between, sole_move
from annchess.kernel.position import (
    BISHOP,
    KING,
    KNIGHT,
    PAWN,
    QUEEN,
    ROOK,
    Position,
    checkers,
    load,
    piece_on,
    play,
    promotion_of,
    store,
    turned,
)

# Where each part starts. The target square is lowest; files and ranks count from 1, and 0 is "not given".
FILE, RANK, LEAD, PROMOTION = 6, 10, 14, 21
SHORT_CASTLING, LONG_CASTLING = 1 << 28, 1 << 29
SHOUTED = 1 << 30
"""Written all in capitals, so that the case of its first letter says nothing."""

ILLEGAL, AMBIGUOUS, NO_PROMOTION, UNKNOWN_LETTER = -1, -2, -3, -4

LANGUAGES = {
    "English": "PNBRQK",
    "German": " SLTDK",
    "French": " CFTDR",
    "Spanish": " CATDR",
    "Dutch": " PLTDK",
}
ENGLISH = 0

# What a small letter from a to h can be in a game, beside a file.
CAPITALS = 0
LOWER_CASE = 1  # a piece: `bxc3`
SHORT_LOWER_CASE = 2  # a piece even before a rank: `b1d2`


def _pieces_by_letter() -> np.ndarray:
    table = np.zeros((len(LANGUAGES), 128), np.uint8)
    for row, letters in zip(table, LANGUAGES.values(), strict=True):
        for piece, letter in enumerate(letters, PAWN):
            row[[piece, ord(letter), ord(letter.lower())]] = piece
    return table


_PIECES = _pieces_by_letter()
_A, _H, _NOVELTY = b"ahN"


@inline
def lead_of(shape: int) -> int:
    """The letter or figurine before the squares, or 0."""
    return (shape >> LEAD) & 127


@inline
def may_be_file(shape: int) -> bool:
    """Whether the first letter can be the file of departure, as in `bxc3`."""
    return _A <= lead_of(shape) <= _H and not (shape >> FILE) & 15


@inline
def is_coordinates(shape: int) -> bool:
    return may_be_file(shape) and (shape >> RANK) & 15 != 0


@inline
def piece_named(letter: int, language: int) -> int:
    return widen(_PIECES[language, letter & 127])


@inline
def _ours(position: Position, piece: int) -> int:
    if piece <= BISHOP:
        return position.pawns if piece == PAWN else position.knights if piece == KNIGHT else position.bishops
    return position.rooks if piece == ROOK else position.queens if piece == QUEEN else position.kings


@lean
def resolve(position: Position, shape: int, language: int, style: int, scratch: np.ndarray) -> int:
    """The move that a shape names, or a negative reason. `scratch` is uint16[MAX_MOVES]."""
    view = 56 if position.ply & 1 else 0
    target, lead = (shape & 63) ^ view, lead_of(shape)
    file, rank = (shape >> FILE) & 15, (shape >> RANK) & 15
    piece, target_file = piece_named(lead, language), FILE_A << (target & 7)
    origins = (FILE_A << (file - 1) if file else -1) & (RANK_1 << ((8 * rank - 8) ^ view) if rank else -1)
    home_king = position.kings & position.us & bit(4)
    if shape & (SHORT_CASTLING | LONG_CASTLING):
        origins, target = home_king, 6 if shape & SHORT_CASTLING else 2
    elif not lead:
        origins = position.pawns & target_file
    elif is_coordinates(shape):
        origins &= FILE_A << (lead - _A) | (
            _ours(position, piece) if piece and style == SHORT_LOWER_CASE else 0
        )
        if origins & home_king and position.castling & RANK_1 & bit(target):  # the king "takes" its rook
            target = 6 if target == 7 else 2
    elif may_be_file(shape):
        origins = position.pawns & (FILE_A << (lead - _A)) & ~(target_file if piece else 0)
        if piece and style != CAPITALS:
            origins |= _ours(position, piece)
    elif not piece:
        return UNKNOWN_LETTER
    else:
        origins &= _ours(position, piece)
        if (target == 2 or target == 6) and not (file and rank):  # `Kg1` is likelier a slip than castling
            origins &= ~home_king

    letter = (shape >> PROMOTION) & 127
    found = sole_move(position, origins, target)
    if found and not letter:
        return found
    promotion = piece_named(letter, language)
    if not promotion or (promotion == KING and is_coordinates(shape)):
        promotion = piece_named(letter, widen(ENGLISH))
    found = ILLEGAL
    for index in range(generate_between(position, origins, bit(target), scratch)):
        move = widen(scratch[index])
        if promotion_of(move) == promotion if promotion_of(move) else letter == 0 or letter == _NOVELTY:
            if found > 0:
                return AMBIGUOUS
            found = move
        elif found < 0 and not letter:
            found = NO_PROMOTION
    return found


@jit
def may_be_cut(position: Position, shape: int, language: int) -> bool:
    """Whether a shape names one of our pieces on its own square, as the first half of `Ng1-f3` does."""
    square = (shape & 63) ^ (56 if position.ply & 1 else 0)
    if shape & (SHORT_CASTLING | LONG_CASTLING | 255 << FILE) or not position.us & bit(square):
        return False
    return not lead_of(shape) or piece_named(lead_of(shape), language) == piece_on(position, square)


@jit
def step(row: np.ndarray, shape: int, passes: bool, language: int, after: np.ndarray) -> int:
    """Play one shape, or a pass, on a position row into `after`. Returns the move, 0 or a negative reason."""
    position, scratch = load(row), np.empty(MAX_MOVES, np.uint16)
    if passes:
        store(turned(position), after)
        return ILLEGAL if checkers(position) else 0
    move = resolve(position, shape, language, widen(CAPITALS), scratch)
    if move == ILLEGAL:
        move = resolve(position, shape, language, widen(LOWER_CASE), scratch)
    if move > 0:
        store(play(position, move), after)
    return move
