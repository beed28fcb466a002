"""Solving a person's puzzles."""

import chess
from fastapi import APIRouter

from annchess.interface.web import decks
from annchess.interface.web.positions import Body, Json, Word, describe_move, describe_position

router = APIRouter()


class Answer(Body):
    puzzle: Word
    solved: bool


def _described(card: decks.Card) -> Json:
    """`plies` are the opponent's last move and then the solution."""
    board, plies = chess.Board(card.puzzle["earlier_fen"]), []
    start = describe_position(board)
    for move in map(chess.Move.from_uci, [card.puzzle["last_move"], *card.puzzle["solution"]]):
        plies.append(describe_move(board, move))
        board.push(move)
    return card.puzzle | {"start": start, "plies": plies, "again": card.streak is not None}


@router.get("/decks")
def listing() -> Json:
    found, problems = decks.listing()
    return {"decks": found, "problems": problems}


@router.get("/decks/{id}")
def next_puzzle(id: str) -> Json:
    deck = decks.load(id)
    return deck.summary() | {"puzzle": next(map(_described, deck.waiting()), None)}


@router.post("/decks/{id}")
def answer(id: str, given: Answer) -> Json:
    return decks.answer(id, given.puzzle, given.solved).summary()


@router.delete("/decks/{id}")
def delete(id: str) -> Json:
    decks.delete(id)
    return {}
