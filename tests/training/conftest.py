import random

import chess
import chess.pgn
import pytest


def habitual_game(seed):
    """A player with habits that a network can learn: the best capture if there is one, else pawns first."""
    dice, board = random.Random(seed), chess.Board()

    def liking(move):
        pawn = board.piece_type_at(move.from_square) == chess.PAWN
        return 2 * (board.piece_type_at(move.to_square) or 0) + pawn + 1.2 * dice.random()

    while len(board.move_stack) < 40 and (moves := list(board.legal_moves)):
        board.push(max(moves, key=liking))
    game = chess.pgn.Game.from_board(board)
    game.headers["White"] = f"Player {seed}"
    return game


@pytest.fixture(scope="session")
def habitual_pgn(tmp_path_factory):
    # The name must reach the report as text.
    path = tmp_path_factory.mktemp("games") / "r&d's games.pgn"
    path.write_text("\n\n".join(str(habitual_game(seed)) for seed in range(240)), encoding="utf-8")
    return path
