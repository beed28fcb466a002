"""A position as text."""

import os
import sys

import chess
import click

# From the 256 colours that every terminal has. Each pair is for light squares, then dark.
_SQUARES = (180, 137)
_LAST_MOVE = (143, 100)
_CHECK = 167
_INK = {chess.WHITE: 231, chess.BLACK: 16}
_TEXT_STYLE = "\ufe0e"
"""Keeps the pawn from becoming an emoji."""


def can_paint() -> bool:
    """Return whether standard output is a terminal that can show colours and chess figures, and may."""
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    # Of Windows's consoles, only its Terminal takes colour codes without being asked to.
    if os.name == "nt" and "WT_SESSION" not in os.environ:
        return False
    return sys.stdout.isatty() and sys.stdout.encoding.lower().startswith("utf")


def _letter(board: chess.Board, square: chess.Square) -> str:
    """Return a square as three characters: its piece's letter, or a dot, between spaces."""
    piece = board.piece_at(square)
    return f" {piece.symbol() if piece else '.'} "


def _background(board: chess.Board, square: chess.Square) -> int:
    """Return a square's terminal colour, which marks a king in check and the squares of the last move."""
    if square == board.king(board.turn) and board.is_check():
        return _CHECK
    light, dark = _SQUARES
    if board.move_stack and board.peek() and square in (board.peek().from_square, board.peek().to_square):
        light, dark = _LAST_MOVE
    return dark if chess.BB_SQUARES[square] & chess.BB_DARK_SQUARES else light


def _painted(board: chess.Board, square: chess.Square) -> str:
    """Return a square as three columns of coloured terminal text, with its piece as a figure."""
    paper = _background(board, square)
    piece = board.piece_at(square)
    if piece is None:
        return click.style("   ", bg=paper)
    # Both sides take the solid figures, since the outlined ones are too faint to read.
    figure = chess.Piece(piece.piece_type, chess.BLACK).unicode_symbol()
    return click.style(f" {figure}{_TEXT_STYLE} ", fg=_INK[piece.color], bg=paper)


def diagram(board: chess.Board, below: chess.Color, plain: bool) -> str:
    """Return the board as lines of text, with the side `below` at the bottom.

    It has coloured squares and figures, or if `plain` letters, with White's in capitals.
    """
    files = range(8) if below == chess.WHITE else range(7, -1, -1)
    ranks = reversed(files)
    draw = _letter if plain else _painted
    rows = []
    for rank in ranks:
        squares = "".join(draw(board, chess.square(file, rank)) for file in files)
        rows.append(f" {rank + 1} {squares}")
    rows.append("   " + "".join(f" {chess.FILE_NAMES[file]} " for file in files))
    return "\n".join(row.rstrip() for row in rows)
