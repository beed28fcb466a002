"""The opening that a game's opponent keeps to: a named one, or the user's own lines."""

import functools
from collections.abc import Sequence
from typing import Annotated

import chess.pgn
from fastapi import APIRouter, Request
from pydantic import Field

from annchess.advisor.book import Book, PgnBook
from annchess.advisor.named_openings import opening_named, openings_like
from annchess.games.pgn import Report
from annchess.interface.web import limits
from annchess.interface.web.positions import Json, Position, ShortText
from annchess.interface.web.services import Shared
from annchess.interface.web.uploads import annotated_games
from annchess.support.errors import InputError

router = APIRouter()

BookText = Annotated[str, Field(max_length=limits.BOOK_CHARACTERS)]
_NAMES_OFFERED = 30
_BOOKS_KEPT = 8


class BookChoice(Position):
    """The position that a game starts from, and an opening's `name` or else the `pgn` of some lines."""

    name: ShortText = ""
    pgn: BookText = ""


def _lines_in(content: bytes) -> Sequence[chess.pgn.Game]:
    """Return the games in a file. Raises InputError unless every one of their lines can be played."""
    report = Report()
    games = list(annotated_games(content, report))
    if report.problems:
        raise InputError(f"These lines cannot be used: {report.problems[0]}.")
    if report.games > len(games):
        raise InputError(f"The board takes up to {limits.TOKENS_READ:,} moves and comments in its lines.")
    if any(game.cut_variations for game in games):
        raise InputError("These lines cannot be used: a variation has an illegal move.")
    return games


@functools.lru_cache(_BOOKS_KEPT)
def book_in(pgn: str) -> Book:
    """Return the book of a PGN text. Raises InputError unless every one of its lines can be played."""
    return PgnBook(_lines_in(pgn.encode(errors="replace")))


@router.post("/lines")
async def lines(request: Request, services: Shared) -> Json:
    """Return the lines in a file as a bare `pgn` text. The browser would read any file as UTF-8."""
    texts = []
    for game in await services.run_slow(_lines_in, await request.body()):
        exporter = chess.pgn.StringExporter(headers="FEN" in game.headers, comments=False)
        texts.append(game.accept(exporter))
    pgn = "\n\n".join(texts)
    if len(pgn) > limits.BOOK_CHARACTERS:
        raise InputError(f"The lines may have up to {limits.BOOK_CHARACTERS // 1000} kB.")
    return {"pgn": pgn}


@router.get("/openings")
def openings(search: ShortText = "") -> Json:
    """Return the `names` of some openings that fit what has been typed so far."""
    return {"names": [opening.name for opening in openings_like(search)[:_NAMES_OFFERED]]}


@router.post("/book")
def book(choice: BookChoice) -> Json:
    """Return the `pgn` that a game's replies are to be asked with, and a named opening's `name` and `eco`."""
    chosen = vars(opening_named(choice.name)) if choice.name else {"pgn": choice.pgn}
    if not book_in(chosen["pgn"]).weights(choice.board()):
        raise InputError("That opening has no move in the game's starting position.")
    return chosen
