"""Turning a leak into a repair: what is played, why it is wrong, and what to play instead."""

import chess
import chess.pgn

from annchess.coach.openings import is_named, name_at, numbered
from annchess.coach.repair.leaks import Leak
from annchess.coach.repair.remedies import Mender
from annchess.coach.repair.results import GameLink, Remedy, Repair, board_after
from annchess.games.pgn.export import pgn_text
from annchess.review.judging import Error, assess_move, error_of, played_out
from annchess.review.reasons import reason_for

_COMMON = 0.15
"""The advice says how many stronger players choose a move, if it is at least this share."""


def _habit(leak: Leak, reached: int) -> str:
    """Return a sentence on how often the person plays which wrong moves in a position that they reach."""
    usual, *others = leak.wrong_moves
    text = f"You played {numbered(leak.board, usual.move)} in {len(usual.games):,} of {reached:,} games"
    if others:
        moves = " or ".join(leak.board.san(wrong.move) for wrong in others)
        text += f", and went wrong with {moves} in {len(leak.games) - len(usual.games):,} more"
    return f"{text}."


def _what_is_wrong(leak: Leak, remedy: Remedy, mender: Mender) -> str:
    """Return why the usual wrong move is worse than the remedy, and its name if it has one."""
    board = leak.board
    wrong = leak.wrong_moves[0]
    best = wrong.judgement.best
    played = wrong.judgement.played
    better = best if remedy.move == best.moves[0] else assess_move(mender.judge, board, remedy.move)
    reason = reason_for(board, better, played, mender.judge) if error_of(better, played) else None
    sentences = [reason.text] if reason else []
    sentences.append(
        f"Your winning chance is {played.chance:.0%} after {board.san(wrong.move)}, "
        f"and {remedy.chance:.0%} after {board.san(remedy.move)}."
    )
    after = played_out(board, [wrong.move])
    if wrong.judgement.error is Error.INACCURACY and is_named(after):
        sentences.append(f"It is a known line ({name_at(after)}), so you may choose to keep it.")
    return " ".join(sentences)


def _advice(board: chess.Board, remedy: Remedy, mender: Mender, level: str) -> str:
    """Return what to play, with what speaks for it. `level` is the rating of the stronger players."""
    in_repertoire = remedy.move in mender.known(board)
    sentences = [f"Play {remedy.san}, as your repertoire says." if in_repertoire else f"Play {remedy.san}."]
    found = len(mender.tree.games_with(board, remedy.move))
    if found:
        sentences.append(f"You found it in {found:,} of these games.")
    if remedy.stronger_share >= _COMMON:
        sentences.append(f"The model expects {remedy.stronger_share:.0%} of {level} to choose it.")
    return " ".join(sentences)


def repair_of(leak: Leak, mender: Mender, level: str, games_studied: int) -> Repair:
    """Find the remedy for a leak. `level` names the stronger players, as in `players at Lichess 1700`."""
    board = leak.board
    tree = mender.tree
    usual = leak.wrong_moves[0]
    played = usual.judgement.played
    assert usual.judgement.error
    remedy = mender.remedy(board, avoid=[wrong.move for wrong in leak.wrong_moves])
    return Repair(
        colour=chess.COLOR_NAMES[board.turn],
        moves=tuple(board.move_stack),
        san=chess.Board().variation_san(board.move_stack),
        fen=board.fen(),
        opening=name_at(board) or name_at(played_out(board, [usual.move])),
        played=usual.move,
        played_san=numbered(board, usual.move),
        count=len(usual.games),
        wrong=len(leak.games),
        reached=tree.games(board),
        score=tree.score(leak.games),
        error=usual.judgement.error.name.lower(),
        chance=played.chance,
        loss=usual.loss,
        cost=leak.total_loss / games_studied,
        refutation=played.moves[1] if played.moves[1:] else None,
        better=remedy.move,
        remedy=remedy,
        replies=mender.replies(played_out(board, [remedy.move])),
        habit=_habit(leak, tree.games(board)),
        text=_what_is_wrong(leak, remedy, mender),
        advice=_advice(board, remedy, mender, level),
        games=tuple(GameLink.to(tree.person, game) for game in leak.games),
    )


def chapter_of(repair: Repair) -> str:
    """Return a repair as one game of PGN: the better move with its replies, and the wrong one beside it."""
    game = chess.pgn.Game.from_board(board_after(repair.moves))
    game.headers.update(
        Event=f"Opening repairs: {repair.opening}",
        Result="*",
        Annotator="annchess",
        Orientation=repair.colour,
    )
    position = game.end()
    better = position.add_variation(repair.better)
    better.comments = [repair.advice]
    for reply in repair.replies:
        met = better.add_variation(reply.move)
        met.comments = [f"{reply.probability:.0%} likely"]
        if reply.answer:
            met.add_variation(reply.answer.move)
    wrong = position.add_variation(repair.played, nags=[Error[repair.error.upper()].value])
    wrong.comments = [f"{repair.habit} {repair.text}"]
    return pgn_text(game)
