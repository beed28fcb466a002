"""Made-up games of a person called Ann, who plays as the model expects of her rating but for one weakness."""

import random
from collections.abc import Callable

import chess
import chess.pgn

from annchess.games.games import Site, Speed
from annchess.kernel.convert import decode, line_of
from annchess.models.library import load_model
from annchess.policies.by_recipe import policy_of
from annchess.policies.context import Context
from annchess.review.evidence.material import lead_of
from annchess.review.evidence.material_search import exchange_gain
from annchess.review.evidence.threats import passed

_RATINGS = (1200, 1500, 1800)
_SECONDS = 300
_MOST_PLIES = 160
_RESIGNING_DEFICIT = 12
"""Pawns."""
_FLAG_SHARE = 0.35
"""Of the games of someone whose weakness is the clock, so many end on time if they last long enough."""

Lapse = Callable[[chess.Board], list[chess.Move]]
"""Gives the moves among which a person with some weakness chooses in a lapse, if there can be one."""


def _free_pieces(board: chess.Board | None) -> list[chess.Move]:
    """Return the captures that win at least two pawns' worth on their own square."""
    return (
        [move for move in board.generate_legal_captures() if exchange_gain(board, move) >= 2] if board else []
    )


def _after(board: chess.Board, move: chess.Move) -> chess.Board:
    """Return the position after a move."""
    after = board.copy(stack=False)
    after.push(move)
    return after


def _quiet_moves(board: chess.Board) -> list[chess.Move]:
    """Return the moves that capture nothing, and do not put the piece where it is lost."""
    return [
        move for move in board.legal_moves if not board.is_capture(move) and exchange_gain(board, move) >= 0
    ]


def _hanging(board: chess.Board) -> list[chess.Move]:
    """Return the moves that put a piece where it is lost."""
    return [move for move in board.legal_moves if exchange_gain(board, move) <= -2]


def _threats(board: chess.Board) -> list[chess.Move]:
    """Return the moves that leave a threatened piece to be taken."""
    threats = set(_free_pieces(passed(board)))
    return [
        move for move in _quiet_moves(board) if threats and threats & {*_free_pieces(_after(board, move))}
    ]


def _free_material(board: chess.Board) -> list[chess.Move]:
    """Return the safe moves that pass up a free piece, unless taking it would only be taking back."""
    if not _free_pieces(board) or lead_of(board, board.turn) < -1:
        return []
    return [move for move in _quiet_moves(board) if not _free_pieces(_after(board, move))]


def _any_move_if(condition: Callable[[chess.Board], bool]) -> Lapse:
    """Return the lapse of choosing among all moves where a condition holds."""
    return lambda board: list(board.legal_moves) if condition(board) else []


WEAKNESSES: dict[str, tuple[Lapse, float]] = {
    "hanging": (_hanging, 0.04),
    "threats": (_threats, 0.2),
    "free-material": (_free_material, 0.6),
    "endings": (
        _any_move_if(lambda board: (board.occupied & ~board.pawns & ~board.kings).bit_count() <= 6),
        0.4,
    ),
    "openings": (_any_move_if(lambda board: 4 <= board.ply() < 18), 0.4),
    "converting": (_any_move_if(lambda board: lead_of(board, board.turn) >= 3), 0.5),
    "clock": (lambda _board: [], 0),
}
"""By the topic that should come first: the lapse, and its probability in each position that allows it."""


def _game(weakness: str, ann: chess.Color, rating: int, dice: random.Random) -> chess.pgn.Game:
    """Play one game, with its result and its `Termination`."""
    policy = policy_of(load_model(), lookahead=False)
    context = Context(rating, Site.LICHESS, Speed.BLITZ, rating)
    lapse, probability = WEAKNESSES[weakness]
    flags_at = dice.randrange(40, 70) if weakness == "clock" and dice.random() < _FLAG_SHARE else _MOST_PLIES
    board = chess.Board()
    termination = "Normal"
    loser = None
    while not board.is_game_over() and board.ply() < _MOST_PLIES and loser is None:
        if board.turn == ann and board.ply() >= flags_at:
            termination = "Time forfeit"
            loser = ann
        elif lead_of(board, board.turn) <= -_RESIGNING_DEFICIT and not _free_pieces(board):
            loser = board.turn
        elif board.turn == ann and dice.random() < probability and (moves := lapse(board)):
            board.push(dice.choice(moves))
        else:
            prediction = policy.predict_one(line_of(board), context)
            [move] = dice.choices(prediction.moves, prediction.probabilities.tolist())
            board.push(decode(move, board.turn))
    game = chess.pgn.Game.from_board(board)
    game.headers["Termination"] = termination
    if loser is not None:
        game.headers["Result"] = "0-1" if loser == chess.WHITE else "1-0"
    return game


def planted_games(weakness: str, count: int, seed: int) -> bytes:
    """Return as PGN some Lichess blitz games of Ann, who has one of the WEAKNESSES."""
    dice = random.Random(seed)
    rating = dice.choice(_RATINGS)
    texts = []
    for number in range(count):
        ann = chess.COLORS[number % 2]
        game = _game(weakness, ann, rating, dice)
        game.headers.update(
            Site=f"https://lichess.org/game{number:04}",
            White="Ann" if ann == chess.WHITE else f"Guest {number}",
            Black="Ann" if ann == chess.BLACK else f"Guest {number}",
            WhiteElo=str(rating),
            BlackElo=str(rating),
            TimeControl=f"{_SECONDS}+0",
        )
        texts.append(str(game))
    return "\n\n".join(texts).encode()
