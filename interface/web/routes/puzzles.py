"""Practising a person's cards."""

from collections.abc import Sequence
from typing import Annotated

import chess
from fastapi import APIRouter, Query
from pydantic import Field

from annchess.coach.puzzles import decks
from annchess.coach.puzzles.cards import KIND_TITLES, Card
from annchess.coach.puzzles.deck_files import Entry
from annchess.coach.puzzles.playouts import next_turn, opponent_of
from annchess.coach.puzzles.questions import Question, afterword, playout_prompt, questions_of
from annchess.coach.puzzles.themes import seconds_allowed, theme_title
from annchess.coach.topics import TOPICS
from annchess.interface.web import limits, roster
from annchess.interface.web.failures import for_page
from annchess.interface.web.positions import (
    Body,
    Json,
    Position,
    ShortText,
    UciMove,
    describe_move,
    describe_position,
)
from annchess.interface.web.services import Shared
from annchess.support.errors import UsageError

router = APIRouter()


class Answer(Body):
    """Whether the first try at the card with this id succeeded."""

    card: ShortText
    solved: bool
    theme: ShortText | None = None
    """The one that is being drilled."""
    attempts: int = Field(ge=0)
    """How many the card had when it was set, which tells an answer that is sent twice."""
    seconds_ago: float = Field(default=0, ge=0)
    """How long the answer has waited for the server."""


class Playout(Body):
    """The moves so far from the position of the card with this id. The last is the solver's."""

    card: ShortText
    moves: list[UciMove] = Field(min_length=1, max_length=limits.GAME_PLIES)


def _plies(board: chess.Board, moves: Sequence[chess.Move]) -> list[Json]:
    """Describe each of some moves from a board. Raises ValueError for an illegal one."""
    ahead = board.copy(stack=False)
    plies = []
    for move in moves:
        plies.append(describe_move(ahead, ahead.parse_uci(move.uci())))
        ahead.push(move)
    return plies


def _describe_board(board: chess.Board) -> Json:
    """Return the position in which a board's moves `start`, and those moves as `plies`."""
    return {"start": describe_position(board.root()), "plies": _plies(board.root(), board.move_stack)}


def _describe_question(question: Question) -> Json:
    """Return a question's board, `prompt` and `move`, and the moves `accepted` or whether it is `safe`."""
    (move,) = _plies(question.board, [question.move])
    return _describe_board(question.board) | {
        "prompt": question.prompt,
        "move": move,
        "accepted": [each.uci() for each in question.accepted],
        "safe": question.is_safe,
    }


def _questions(card: Card, attempts: int) -> list[Json]:
    """Describe a card's questions. A game to play out is one that has only a board and a prompt."""
    if card.kind == "playout":
        return [_describe_board(card.board()) | {"prompt": playout_prompt(card), "safe": None}]
    return [_describe_question(question) for question in questions_of(card, attempts)]


def _describe_card(entry: Entry) -> Json:
    """Return all that the page needs to set a card and to mark the answers, so that it can do so alone."""
    card = entry.card
    topics = [theme for theme in card.themes if theme in TOPICS]
    return {
        "id": card.id,
        "kind": card.kind,
        "title": card.title or KIND_TITLES[card.kind],
        "colour": chess.COLOR_NAMES[card.colour],
        "questions": _questions(card, entry.schedule.attempts),
        "lenient": card.lenient,
        "line": _plies(card.board(), card.line),
        "afterword": afterword(card),
        "themes": [theme_title(theme) for theme in topics or card.themes],
        "rating": card.rating,
        "tags": card.tags,
        "url": card.url if card.url and card.url.startswith("https://") else None,
        "attempts": entry.schedule.attempts,
        "missed": entry.schedule.failures > 0,
    }


@router.get("/decks")
def listing() -> Json:
    """Return a summary of each of the `decks`, and the `problems` of those that cannot be read."""
    found, problems = decks.listing()
    return {"decks": [deck.summary() for deck in found], "problems": list(map(for_page, problems))}


@router.get("/decks/{id}")
def next_card(
    id: str, theme: str | None = None, ahead: bool = False, skip: Annotated[tuple[str, ...], Query()] = ()
) -> Json:
    """Return a deck's summary for a theme, with the next `card` or None, and any `seconds` that it allows.

    The `titles` are those of the themes that are worth offering.
    """
    deck = decks.load(id)
    entry = deck.next_entry(theme, ahead, skip)
    with decks.damaged_card(deck):
        card = _describe_card(entry) if entry else None
    summary = deck.summary(theme)
    offered = [name for name in (*TOPICS, "repertoire") if name in summary["themes"]]
    titles = {name: theme_title(name) for name in ([*offered, theme] if theme else offered)}
    return summary | {"card": card, "seconds": seconds_allowed(theme), "titles": titles}


@router.post("/decks/{id}")
def answer(id: str, given: Answer) -> Json:
    """Record an attempt at a card, and return its deck's summary."""
    deck = decks.load(id)
    deck.answer(
        given.card, given.solved, theme=given.theme, attempts=given.attempts, seconds_ago=given.seconds_ago
    )
    return deck.summary(given.theme)


@router.post("/decks/{id}/reply")
async def reply(id: str, game: Playout, services: Shared) -> Json:
    """Return the opponent's `reply` in a game that is played out, and at its end whether it is `solved`."""

    def think() -> Json:
        playouts = [card for card in decks.load(id).cards if card.kind == "playout" and card.id == game.card]
        if not playouts:
            raise UsageError("The deck has no such position to play out.")
        card = playouts[0]
        board = Position(fen=card.fen, moves=game.moves).board()
        if board.turn == card.colour:
            raise UsageError("It is your move.")
        opponent = roster.Entry(id="playout", name="The opponent", spec=str(opponent_of(card)))
        turn = next_turn(
            card, board, lambda now: services.pool.choose(opponent, card.id, now), services.judge
        )
        ply = describe_move(board, turn.reply) if turn.reply else None
        return {"reply": ply, "solved": turn.solved, "text": turn.text}

    return await services.run_slow(think)


@router.delete("/decks/{id}")
def delete(id: str) -> Json:
    """Delete a deck with its progress."""
    decks.delete(id)
    return {}
