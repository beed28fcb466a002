"""A card: one exercise, such as a puzzle, a threat to see or an opening line to repeat."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal

import chess
from pydantic import PlainSerializer, PlainValidator, TypeAdapter

Move = Annotated[chess.Move, PlainValidator(chess.Move.from_uci), PlainSerializer(chess.Move.uci)]
"""A move that JSON holds in UCI."""
Moves = tuple[Move, ...]
Kind = Literal["puzzle", "better", "threat", "safe", "playout", "opening", "lichess"]
KIND_TITLES: dict[Kind, str] = {
    "puzzle": "One solution",
    "better": "Find a better move",
    "threat": "See the threat",
    "safe": "Safety check",
    "playout": "Play it out",
    "opening": "Opening line",
    "lichess": "Lichess puzzle",
}


@dataclass(frozen=True, kw_only=True)
class Card:
    """One exercise. Whatever else it asks, `accepted` holds the right moves for the side to move in `fen`."""

    kind: Kind = "puzzle"
    fen: str
    solution: Moves = ()
    """It begins and ends with a move of the solver's. A `playout` has none."""
    accepted: Moves = ()
    """Every first move that is right. If none is given, that is only the solution's."""
    accepted_later: tuple[Moves, ...] = ()
    """The moves that may stand for the solver's second move of the solution, for the third, and so on."""
    lenient: bool = False
    """Whether `accepted` may lack good moves, so that the judge has to be asked about any other."""
    earlier_fen: str | None = None
    lead_in: Moves = ()
    """The moves that lead from `earlier_fen` to `fen`."""
    threats: Moves = ()
    """On a `threat` card that asks for a defence, what the opponent would play if the solver passed."""
    safe_move: Move | None = None
    """On a `safe` card, whose lead-in ends with the unsafe move, a move that would have been safe."""
    line: Moves = ()
    """What is shown afterwards: the solution and how it goes on, if that says more."""
    strength: int | None = None
    """On a `playout` card, the opponent's rating."""
    scale: Literal["fide", "lichess", "chesscom"] = "lichess"
    """The scale of that rating."""
    title: str = ""
    """Shown with the question, such as the name of an opening."""
    played: Move | None = None
    """The move that the person played in the game."""
    text: str = ""
    """Shown after the answer. For a mistake, it says what was wrong with the move played."""
    rating: int | None = None
    """On the scale of Lichess's puzzles."""
    theme: str = ""
    """A puzzle's goal: `mate`, `advantage` or `defence` and any tactic. A `playout` has `win` or `draw`."""
    themes: tuple[str, ...] = ()
    """The topics of a report's priorities that it drills, and its motifs under Lichess's names."""
    game: int | None = None
    """Its game's place among all that were read, from 0."""
    tags: dict[str, str] = field(default_factory=dict)
    url: str | None = None

    def __post_init__(self) -> None:
        if not self.accepted:
            object.__setattr__(self, "accepted", self.solution[:1])

    @cached_property
    def id(self) -> str:
        """A name that stays the same when the card is made again. Its `p` keeps it from looking a number.

        A mistake gives one card of whatever kind, so the position is enough. Opening lines may start alike.
        """
        identity = " ".join(self.fen.split()[:4])
        if self.kind in ("opening", "playout"):
            identity = " ".join([identity, self.kind, *map(str, self.solution)])
        return "p" + hashlib.sha256(identity.encode()).hexdigest()[:11]

    @property
    def last_move(self) -> chess.Move | None:
        """The move that led to `fen`, if it is known."""
        return self.lead_in[-1] if self.lead_in else None

    @property
    def is_for_opponent(self) -> bool:
        """Whether the move to find in `fen` is the opponent's, after the person's mistake or their pass."""
        return self.kind == "safe" or self.last_move == chess.Move.null()

    @property
    def colour(self) -> chess.Color:
        """The person's side."""
        return (self.fen.split()[1] == "w") != self.is_for_opponent

    def board(self) -> chess.Board:
        """Return the position of `fen`, with the lead-in as its moves. Raises ValueError for a bad one."""
        board = chess.Board(self.earlier_fen or self.fen)
        for move in self.lead_in:
            board.push_uci(move.uci())
        return board

    def as_json(self) -> dict[str, Any]:
        """Return the card's fields, with the moves in UCI."""
        return CARD_JSON.dump_python(self, mode="json")

    def has_theme(self, theme: str | None) -> bool:
        """Return whether the card belongs in a drill on `theme`. Every card does if that is None."""
        return theme is None or theme in self.themes


CARD_JSON = TypeAdapter(Card)


def position_of(board: chess.Board, plies: int = 1) -> dict[str, Any]:
    """Return a card's `fen`, `earlier_fen` and `lead_in` for a board, with so many of its last moves."""
    recent = board.copy(stack=plies)
    return {"fen": board.fen(), "earlier_fen": recent.root().fen(), "lead_in": tuple(recent.move_stack)}
