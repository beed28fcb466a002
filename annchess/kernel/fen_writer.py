"""FENs for many kernel rows at once, without a `chess.Board` for each."""

import numpy as np

from annchess.kernel.jit import inline, jit
from annchess.kernel.position import Position, load, piece_on

_LONGEST = 128
"""Bytes: 71 for the pieces, 10 for the next three fields, and two counters of up to 19 digits."""
_PIECES = np.frombuffer(b" pnbrqk PNBRQK", np.uint8)
_CASTLING = np.array([[7, ord("K")], [0, ord("Q")], [63, ord("k")], [56, ord("q")]])
"""Each rook's square from White's side, and its letter."""


@inline
def _put(letter: int, text: np.ndarray, at: int) -> int:
    text[at] = letter
    return at + 1


@jit
def _put_number(number: int, text: np.ndarray, at: int) -> int:
    power = 1
    while number // power >= 10:
        power *= 10
    while power:
        at = _put(ord("0") + number // power % 10, text, at)
        power //= 10
    return at


@jit
def _put_pieces(position: Position, text: np.ndarray, at: int) -> int:
    black = position.ply & 1
    whites = position.them if black else position.us
    for rank in range(7, -1, -1):
        empty = 0
        for file in range(8):
            square = (8 * rank + file) ^ (56 * black)
            piece = piece_on(position, square)
            if piece and empty:
                at = _put(ord("0") + empty, text, at)
            if piece:
                at = _put(_PIECES[piece + 7 * (whites >> square & 1)], text, at)
            empty = 0 if piece else empty + 1
        if empty:
            at = _put(ord("0") + empty, text, at)
        at = _put(ord("/") if rank else ord(" "), text, at)
    return at


@jit
def _lines(rows: np.ndarray) -> np.ndarray:
    text, at = np.empty(len(rows) * _LONGEST, np.uint8), 0
    for row in rows:
        position = load(row)
        mirror = 56 * (position.ply & 1)
        at = _put_pieces(position, text, at)
        at = _put(ord(" "), text, _put(ord("b") if mirror else ord("w"), text, at))
        for right in range(len(_CASTLING)):
            if position.castling >> (_CASTLING[right, 0] ^ mirror) & 1:
                at = _put(_CASTLING[right, 1], text, at)
        if not position.castling:
            at = _put(ord("-"), text, at)
        at = _put(ord(" "), text, at)
        if position.en_passant:
            at = _put(ord("a") + (position.en_passant & 7), text, at)
            at = _put(ord("1") + ((position.en_passant ^ mirror) >> 3), text, at)
        else:
            at = _put(ord("-"), text, at)
        at = _put_number(position.quiet_plies, text, _put(ord(" "), text, at))
        at = _put_number(position.ply // 2 + 1, text, _put(ord(" "), text, at))
        at = _put(ord("\n"), text, at)
    return text[:at]


def fens_of(rows: np.ndarray) -> list[str]:
    """The FEN of each row of int64[n, FIELDS], as python-chess writes it."""
    return _lines(np.ascontiguousarray(rows)).tobytes().decode("ascii").splitlines()
