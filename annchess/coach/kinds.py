"""Naming the kind of a mistake from two lines of a search, quickly enough for every move of every peer."""

import chess

from annchess.coach.topics import OTHER
from annchess.review.evidence.material import VALUES, Moves, victim_of
from annchess.review.evidence.material_search import exchange_gain
from annchess.review.evidence.motifs import motifs_in
from annchess.review.evidence.threats import passed
from annchess.review.judging import Assessment, is_mated, is_mating

_PLIES = 4
"""Material is counted after so many plies, or after the captures that directly follow them."""
_LONGEST_MATE = 4
"""Moves. Nobody is expected to see a longer one."""
LINE_MOTIFS = {"pin", "skewer", "discoveredAttack", "doubleCheck"}


def _worth(board: chess.Board, move: chess.Move) -> int:
    """Return the pawns' worth that a move captures, and that it gains by promoting."""
    victim = victim_of(board, move)
    return (VALUES[victim] if victim else 0) + (VALUES[move.promotion] - 1 if move.promotion else 0)


def _gain(board: chess.Board, moves: Moves, plies: int) -> tuple[int, Moves]:
    """Return the pawns' worth that the side to move gains in `plies` of a line, and the moves counted.

    Captures that directly follow are counted too.
    """
    ahead = board.copy(stack=False)
    gain = 0
    for ply, move in enumerate(moves):
        worth = _worth(ahead, move)
        if ply >= plies and not worth:
            return gain, moves[:ply]
        if worth and ply == len(moves) - 1:  # the line may stop in the middle of an exchange
            worth = max(exchange_gain(ahead, move), 0)
        gain += worth if ahead.turn == board.turn else -worth
        ahead.push(move)
    return gain, moves


def _themes(board: chess.Board, moves: Moves) -> tuple[str, ...]:
    """Return the names of the motifs that the side to move uses in its first two moves of a line."""
    return tuple(motif.theme for motif in motifs_in(board, moves) if motif.ply <= 2)


def _wins_outright(board: chess.Board, move: chess.Move, beyond: int = 0) -> bool:
    """Return whether a move is a capture that gains more than `beyond` pawns on its own square."""
    return board.is_capture(move) and exchange_gain(board, move) > beyond


def _kind_of_loss(board: chess.Board, moves: Moves) -> tuple[str, tuple[str, ...]]:
    """Return the kind and the themes of the first move of a line in which the other side wins material."""
    move, reply = moves[:2]
    after = board.copy(stack=False)
    after.push(move)
    is_plain = _wins_outright(after, reply, beyond=_worth(board, move))
    if is_plain and victim_of(after, reply) != chess.PAWN:
        themes: tuple[str, ...] = ("hangingPiece",)
    else:
        themes = _themes(after, moves[1:])
    if "fork" in themes:
        return "forks", themes
    if not is_plain:
        return ("pins" if LINE_MOTIFS.intersection(themes) else OTHER), themes
    turned = passed(board)
    was_on = turned is not None and turned.is_legal(reply) and _wins_outright(turned, reply)
    return ("threats" if was_on and reply.to_square != move.to_square else "hanging"), themes


def _kind_of_miss(board: chess.Board, moves: Moves, gain: int) -> tuple[str, tuple[str, ...]]:
    """Return the kind and the themes of passing up a line that wins `gain` pawns' worth."""
    if _wins_outright(board, moves[0], beyond=gain // 2):
        return "free-material", ("hangingPiece",)
    themes = _themes(board, moves)
    return ("tactics" if themes or gain > 1 else OTHER), themes


def kind_of(board: chess.Board, best: Assessment, played: Assessment) -> tuple[str, tuple[str, ...]]:
    """Return which of ALL_KINDS the first move of `played` is, as a mistake, and its Lichess themes.

    Both lines are taken on trust.
    """
    moves_to_mate = abs(played.score.mate() or 0)
    if is_mated(played.score) and moves_to_mate <= _LONGEST_MATE:
        return "king-safety", ("mate", f"mateIn{moves_to_mate}")
    moves_to_mate = best.score.mate() or 0
    if is_mating(best.score) and moves_to_mate <= _LONGEST_MATE:
        return "mates", ("mate", f"mateIn{moves_to_mate}")
    played_gain, played_moves = _gain(board, played.moves, _PLIES)
    best_gain, best_moves = _gain(board, best.moves, _PLIES - 1)
    if best_gain <= played_gain:
        return OTHER, ()
    if len(played_moves) > 1 and -played_gain >= max(best_gain, 1):
        return _kind_of_loss(board, played_moves)
    if best_gain > 0:
        return _kind_of_miss(board, best_moves, best_gain)
    return OTHER, ()
