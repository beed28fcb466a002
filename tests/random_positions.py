"""Seeded boards for the tests of evaluations and players."""

import random

import chess


def wandered(seed, games, plies=120):
    """Every seventh position of random games, with its moves."""
    generator = random.Random(seed)
    for _ in range(games):
        board = chess.Board()
        while board.ply() < plies and not board.is_game_over():
            if board.ply() % 7 == 0:
                yield board.copy()
            board.push(generator.choice(list(board.legal_moves)))


def scattered(pieces, generator):
    """A legal position of these pieces, White's in upper case, with White to move; half are mirrored."""
    while True:
        board = chess.Board.empty()
        for symbol, square in zip(pieces, generator.sample(chess.SQUARES, len(pieces)), strict=True):
            board.set_piece_at(square, chess.Piece.from_symbol(symbol))
        if board.is_valid() and not board.is_game_over():
            return board.mirror() if generator.random() < 0.5 else board


def board_after(fen, moves=""):
    board = chess.Board(fen)
    for move in moves.split():
        board.push_san(move)
    return board
