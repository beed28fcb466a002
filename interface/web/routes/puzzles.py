"""Solving a person's puzzles."""

import chess
from fastapi import APIRouter

from annchess.coach.puzzles import decks
from annchess.coach.puzzles.deck_files import Entry
from annchess.interface.web.failures import for_page
from annchess.interface.web.positions import Body, Json, ShortText, describe_move, describe_position
from annchess.support.errors import DamagedFileError

router = APIRouter()


class Answer(Body):
    """Whether the first attempt at the puzzle with this id succeeded."""

    puzzle: ShortText
    solved: bool


def _describe_card(entry: Entry) -> Json:
    """Return a card's puzzle with its `start`, its `plies`, and whether it has come up `again`.

    The plies are the opponent's last move and then the solution.
    """
    card = entry.card
    board = chess.Board(card.earlier_fen or card.fen)
    start = describe_position(board)
    plies = []
    for move in [*card.lead_in, *card.solution]:
        board.parse_uci(move.uci())
        plies.append(describe_move(board, move))
        board.push(move)
    return card.as_json() | {
        "id": card.id,
        "start": start,
        "plies": plies,
        "again": entry.schedule.failures > 0,
    }


@router.get("/decks")
def listing() -> Json:
    """Return a summary of each of the `decks`, and the `problems` of those that cannot be read."""
    found, problems = decks.listing()
    return {"decks": [deck.summary() for deck in found], "problems": list(map(for_page, problems))}


@router.get("/decks/{id}")
def next_puzzle(id: str) -> Json:
    """Return a deck's summary with the first `puzzle` that is due, or None."""
    deck = decks.load(id)
    waiting = deck.waiting()
    try:
        puzzle = _describe_card(waiting[0]) if waiting else None
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise DamagedFileError(f"{decks.path_of(id)} holds a damaged puzzle.") from error
    return deck.summary() | {"puzzle": puzzle}


@router.post("/decks/{id}")
def answer(id: str, given: Answer) -> Json:
    """Record an attempt at a puzzle, and return its deck's summary."""
    deck = decks.load(id)
    deck.answer(given.puzzle, given.solved)
    return deck.summary()


@router.delete("/decks/{id}")
def delete(id: str) -> Json:
    """Delete a deck with its progress."""
    decks.delete(id)
    return {}
