"""The judge's help with single moves: verdicts, hints, and drills made from a game's errors."""

from fastapi import APIRouter
from pydantic import Field

from annchess.coach.feedback import feedback_on, hint_for
from annchess.coach.puzzles import decks
from annchess.coach.puzzles.cards import Card, position_of
from annchess.coach.puzzles.difficulty import puzzle_rating
from annchess.interface.web import limits
from annchess.interface.web.positions import Json, Position, ShortText, UciMove
from annchess.interface.web.services import Shared
from annchess.interface.web.trees import scale_of
from annchess.models.identity import PersonId
from annchess.models.library import load_model
from annchess.support.errors import PositionError, UsageError

router = APIRouter()

_ABOUT_THE_REPLY = ("hanging", "fork", "tactic", "mate")
"""The kinds of error whose reason shows what the move allows, and so keeps the better move a secret."""
_TAGS_OF_A_DRILL = ("White", "Black", "Date")


class LastMove(Position):
    """A game whose last move is the one in question."""

    moves: list[UciMove] = Field(min_length=1, max_length=limits.GAME_PLIES)


class Drill(LastMove):
    """An error to practise, with the `name` of the person who made it and their game's `tags`."""

    name: ShortText = Field(min_length=1)
    tags: dict[str, str]


@router.post("/verdict")
async def verdict(game: LastMove, services: Shared) -> Json:
    """Return a move's `error` or None, the `best` move, the reason as `why`, and whether that `spoils` it."""

    def judge() -> Json:
        board = game.board()
        move = board.pop()
        feedback = feedback_on(services.judge, board, move)
        best = feedback.best.moves[0]
        reason = feedback.reason
        return {
            "error": feedback.error.name.lower() if feedback.error else None,
            "best": {"uci": best.uci(), "san": board.san(best)},
            "why": reason.text if reason else None,
            "spoils": reason is not None and reason.kind not in _ABOUT_THE_REPLY,
        }

    return await services.run_slow(judge)


@router.post("/hint")
async def hint(position: Position, services: Shared) -> Json:
    """Return a `clue` that names no move, and the `answer` with its move's `uci` and `san`."""

    def think() -> Json:
        board = position.board()
        if not any(board.legal_moves):
            raise PositionError("The game is over, so there is no move to hint at.")
        given = hint_for(services.judge, board)
        return {
            "clue": given.clue,
            "answer": given.answer,
            "uci": given.move.uci(),
            "san": board.san(given.move),
        }

    return await services.run_slow(think)


@router.post("/drills")
async def add_drill(drill: Drill, services: Shared) -> Json:
    """Add the position before an error to its maker's puzzles, and return the id of their `deck`.

    Other moves may be as good as its solution, so the puzzle is marked `lenient`, and the judge is asked.
    """

    def add() -> Json:
        board = drill.board()
        played = board.pop()
        if not board.move_stack:
            raise UsageError("A drill begins with the opponent's last move, and there is none.")
        feedback = feedback_on(services.judge, board, played)
        if not feedback.error or not feedback.reason:
            raise UsageError("The judge finds no error in that move.")
        solution = feedback.best.moves[:1]
        card = Card(
            kind="better",
            **position_of(board),
            lenient=True,
            solution=solution,
            rating=puzzle_rating(board, solution, load_model()),
            theme="key moment",
            played=played,
            text=feedback.reason.text,
            themes=feedback.reason.themes,
            tags={name: drill.tags[name] for name in _TAGS_OF_A_DRILL if name in drill.tags},
        )
        person = PersonId(scale_of(drill.tags), drill.name)
        return {"deck": decks.add(person, [card])}

    return await services.run_slow(add)
