"""Judging a game's moves as Lichess does, and asking how many players would have done better."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum

import chess
import chess.pgn
import numpy as np
from chess.engine import Cp, Mate, PovScore, Score

from annchess.engines.locate import find_engine
from annchess.errors import UsageError
from annchess.evaluation.chances import expected_score
from annchess.features.context import Context, contexts_of
from annchess.games import Games, Site, Speed
from annchess.kernel.convert import encode, line_of
from annchess.model.file import Model
from annchess.model.policy import policy_of
from annchess.pgn import load_games
from annchess.players.base import Decision

_BEST_LINE_PLIES = 8
_CLUB_RATING = 1500
_HISTORY_PLIES = 100
"""No earlier position can still repeat. With the whole game, each move would cost more than the last."""


class Error(Enum):
    """The values are PGN's glyphs."""

    INACCURACY = chess.pgn.NAG_DUBIOUS_MOVE
    MISTAKE = chess.pgn.NAG_MISTAKE
    BLUNDER = chess.pgn.NAG_BLUNDER


_COSTS = {Error.BLUNDER: 0.15, Error.MISTAKE: 0.10, Error.INACCURACY: 0.05}


@dataclass(frozen=True)
class Verdict:
    """What the judge makes of one move."""

    before: PovScore
    after: PovScore
    best_line: tuple[chess.Move, ...]
    """The judge's choice in place of the move, and how it would go on."""
    error: Error | None
    found: float | None
    """For an error, the share of players who would have chosen the best move."""
    rating: int | None
    """The rating of those players; None if the model ignores ratings."""


def default_judge() -> str:
    """A spec. It counts nodes, not time, so that a busy machine gives the same verdicts."""
    return "stockfish:nodes=200000" if find_engine("stockfish") else "alphabeta:nodes=400000"


def winning_chance(score: Score) -> float:
    """From 0 to 1, for the side whose score it is."""
    centipawns = score.score()
    if centipawns is None:
        return float(score > Cp(0))
    return expected_score(centipawns)


def classify(before: Score, after: Score) -> Error | None:
    """How bad a move is that turns `before` into `after`, both from the mover's side."""
    allows_mate = not before.is_mate() and after.is_mate() and after < Cp(0)
    misses_mate = before.is_mate() and before > Cp(0) and not (after.is_mate() and after > Cp(0))
    if allows_mate or misses_mate:
        # Either matters less the more the game was decided anyway.
        decided = -before if allows_mate else after
        return (
            Error.INACCURACY if decided > Cp(999) else Error.MISTAKE if decided > Cp(700) else Error.BLUNDER
        )
    cost = winning_chance(before) - winning_chance(after)
    return next((error for error, least in _COSTS.items() if cost >= least), None)


def score_text(score: PovScore) -> str:
    """From White's side: `+0.35`, `#-3`, or `#` once mate is on the board."""
    white = score.white()
    centipawns = white.score()
    if centipawns is None:
        return f"#{white.mate() or ''}"
    return f"{centipawns / 100:+.2f}" if centipawns else "0.00"


def _analyse(
    board: chess.Board, judge: Callable[[chess.Board], Decision]
) -> tuple[PovScore, tuple[chess.Move, ...]]:
    if not any(board.generate_legal_moves()):
        return PovScore(Mate(0) if board.is_check() else Cp(0), board.turn), ()
    for best in judge(board.copy(stack=_HISTORY_PLIES)).variations[:1]:
        if best.mate is not None:
            return PovScore(Mate(best.mate), board.turn), best.moves
        if best.centipawns is not None:
            return PovScore(Cp(best.centipawns), board.turn), best.moves
    raise UsageError("The judge gives no score for its moves. Choose one that does, such as alphabeta.")


def _share_playing(move: chess.Move, board: chess.Board, model: Model, context: Context) -> float:
    scored = policy_of(model).score(line_of(board), context)
    return float(scored.probabilities[scored.moves == encode(move, board.turn)].sum())


def _unrated_context(model: Model) -> Context:
    """A club player, or the person whom the model imitates. A model's own default may be a grandmaster."""
    stored, trained = Context.stored_in(model.play), model.about.get("elo_range") or {}
    if not trained or "person" in model.about:
        return stored
    if "lichess" in trained:
        stored = replace(stored, site=Site.LICHESS, speed=Speed.BLITZ)
    low, high = trained.get(stored.site.name.lower(), (_CLUB_RATING, _CLUB_RATING))
    return replace(stored, elo=min(max(_CLUB_RATING, low), high))


def _as_read(game: chess.pgn.Game) -> Games:
    return load_games(game.accept(chess.pgn.StringExporter(variations=False)).encode())


def contexts_in(game: chess.pgn.Game, model: Model, elo: int | None) -> dict[chess.Color, Context]:
    """Who the tags say is playing. An unrated side is taken to match its opponent."""
    tagged = _as_read(game)
    white, black = tagged.ratings[0].tolist()
    if white or black:
        usual = Context(white or black, Site(tagged.sources[0]), Speed(tagged.speeds[0]))
    else:
        usual = _unrated_context(model)
    ratings = {chess.WHITE: white, chess.BLACK: black}
    return {colour: replace(usual, elo=elo or rating or usual.elo) for colour, rating in ratings.items()}


def _move_contexts(game: chess.pgn.Game, model: Model, elo: int | None) -> Iterator[Context]:
    """For each move of the main line: `contexts_in`, with the opponent's rating and the clocks."""
    tagged, sides, turn = _as_read(game), contexts_in(game, model, elo), game.turn()
    for known in map(Context.of, contexts_of(tagged, np.arange(len(tagged.moves)))):
        side, turn = sides[turn], not turn
        yield replace(
            known,
            elo=side.elo,
            site=side.site,
            speed=side.speed,
            opponent_elo=0 if elo else known.opponent_elo,
        )


def review_game(
    game: chess.pgn.Game, judge: Callable[[chess.Board], Decision], model: Model, elo: int | None = None
) -> Iterator[Verdict]:
    """A verdict on each move of the main line.

    `judge` is a player's `choose`, `model` predicts what people play, and `elo` replaces the game's ratings.
    """
    if game.is_end():
        return
    board = game.board()
    before, best_line = _analyse(board, judge)
    for move, context in zip(game.mainline_moves(), _move_contexts(game, model, elo), strict=True):
        turn, earlier = board.turn, board.copy(stack=_HISTORY_PLIES)
        board.push(move)
        after, reply = _analyse(board, judge)
        # The second search may see more than the first did, which is no fault of the judge's own move.
        error = None if move in best_line[:1] else classify(before.pov(turn), after.pov(turn))
        found = _share_playing(best_line[0], earlier, model, context) if error else None
        rating = context.elo if context.elo and model.about.get("elo_range") else None
        yield Verdict(before, after, best_line[:_BEST_LINE_PLIES], error, found, rating)
        before, best_line = after, reply
