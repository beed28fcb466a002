"""A position as text."""

import chess
import click

# From the 256 colours that every terminal has. Each pair is for light squares, then dark.
_SQUARES = (180, 137)
_LAST_MOVE = (143, 100)
_CHECK = 167
_INK = {chess.WHITE: 231, chess.BLACK: 16}
_TEXT_STYLE = "\ufe0e"
"""Keeps the pawn from becoming an emoji."""


def _letter(board: chess.Board, square: chess.Square) -> str:
    piece = board.piece_at(square)
    return f" {piece.symbol() if piece else '.'} "


def _painted(board: chess.Board, square: chess.Square) -> str:
    last = board.peek() if board.move_stack else None
    shades = _LAST_MOVE if last and square in (last.from_square, last.to_square) else _SQUARES
    paper = shades[bool(chess.BB_SQUARES[square] & chess.BB_DARK_SQUARES)]
    if square == board.king(board.turn) and board.is_check():
        paper = _CHECK
    if not (piece := board.piece_at(square)):
        return click.style("   ", bg=paper)
    # Both sides take the solid figures, since the outlined ones are too faint to read.
    figure = chess.Piece(piece.piece_type, chess.BLACK).unicode_symbol()
    return click.style(f" {figure}{_TEXT_STYLE} ", fg=_INK[piece.color], bg=paper)


def diagram(board: chess.Board, below: chess.Color, plain: bool) -> str:
    """In coloured squares and figures, or if `plain` in letters with White's in capitals."""
    files = range(8) if below == chess.WHITE else range(7, -1, -1)
    draw = _letter if plain else _painted
    rows = [
        f" {rank + 1} " + "".join(draw(board, chess.square(file, rank)) for file in files)
        for rank in reversed(files)
    ]
    rows.append("   " + "".join(f" {chess.FILE_NAMES[file]} " for file in files))
    return "\n".join(row.rstrip() for row in rows)
