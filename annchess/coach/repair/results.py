"""What `repair` finds. Chances, scores and shares run from 0 to 1, and are the person's."""

from dataclasses import dataclass
from typing import Literal

import chess

from annchess.coach.person import Person
from annchess.coach.puzzles.cards import Card, Move, Moves
from annchess.models.identity import PersonId

Leaver = Literal["player", "opponent", "repertoire"]
"""Who ends a game's stay in the repertoire: either side by another move, or the repertoire by running out."""


@dataclass(frozen=True)
class GameLink:
    """One of the person's games."""

    game: int
    """Its place among all that were read, from 0."""
    key: str
    """A name for it that is the same in every run."""
    title: str
    url: str | None

    @staticmethod
    def to(person: Person, game: int) -> "GameLink":
        """Return the link to one of a person's games, by its index."""
        tags = person.headers(game)
        players = f"{tags.get('White', '?')} – {tags.get('Black', '?')}"
        date = tags.get("Date", "").replace("?", "").strip(".")
        title = ", ".join(filter(None, (players, date, tags["Result"].strip("*"))))
        return GameLink(int(person.numbers[game]), person.key(game), title, person.url(game))


@dataclass(frozen=True)
class Remedy:
    """A sound move that suits the person."""

    move: Move
    san: str
    """With its number."""
    chance: float
    """The winning chance after it."""
    stronger_share: float
    """The share of players 300 points stronger whom the model expects to play it."""
    accepted: Moves
    """It, and the other moves that the judge finds about as good."""


@dataclass(frozen=True)
class Reply:
    """A move that the person will meet, and what to answer."""

    move: Move
    san: str
    """With its number."""
    probability: float
    """From the opponents in their own games, and from the model at their rating."""
    answer: Remedy | None
    """None if the reply ends the game."""


@dataclass(frozen=True)
class Repair:
    """The first place at which a line that the person plays goes wrong."""

    colour: str
    moves: Moves
    """From the usual start to the position, in the order in which they mostly play them."""
    san: str
    """The same moves as text."""
    fen: str
    opening: str
    """The name of the last named position on the way."""
    played: Move
    """Their commonest wrong move there."""
    played_san: str
    count: int
    """The games in which they played it."""
    wrong: int
    """The games in which they played it or another wrong move."""
    reached: int
    """The games that reach the position."""
    score: float | None
    """In those of the wrong games that have a result."""
    error: str
    """What `played` is: an `inaccuracy`, a `mistake` or a `blunder`."""
    chance: float
    """The winning chance after `played`."""
    loss: float
    """The winning chance that `played` gives up beside the judge's best move."""
    cost: float
    """The losses of all the wrong games, for each game that was studied. Repairs are ranked by it."""
    refutation: Move | None
    """The judge's answer to `played`."""
    better: Move
    remedy: Remedy
    """More about `better`."""
    replies: tuple[Reply, ...]
    """To `better`, the likeliest first."""
    habit: str
    """A sentence on what they play, and how often."""
    text: str
    """What is wrong with that."""
    advice: str
    """What to play instead, and why that move."""
    games: tuple[GameLink, ...]
    """The wrong games, newest first."""


@dataclass(frozen=True)
class OpeningRecord:
    """How the person fares in one family of openings with one colour."""

    colour: str
    opening: str
    games: int
    score: float | None
    wrong: int
    """The games in which they went wrong in the position of a repair."""


@dataclass(frozen=True)
class GameDeparture:
    """Where one game left the repertoire."""

    link: GameLink
    colour: str
    by: Leaver | None
    """None if the game ended inside the repertoire."""
    ply: int
    """How many of its moves come before `played`."""
    played: Move | None
    played_san: str
    expected: Moves
    """The repertoire's moves there."""


@dataclass(frozen=True)
class Departure:
    """A move by which games left the repertoire, or a position in which it ran out."""

    colour: str
    by: Leaver
    moves: Moves
    """From the usual start to the last position in the repertoire."""
    san: str
    fen: str
    opening: str
    chapter: str
    """The one that has the first of `expected`."""
    played: Move | None
    """None where the repertoire ran out."""
    expected: Moves
    """The repertoire's moves there."""
    count: int
    reached: int
    """The games that reach the position."""
    score: float | None
    answer: Remedy | None
    """A move to add to the repertoire, against the commonest of the opponents' departures."""
    text: str
    games: tuple[GameLink, ...]


@dataclass(frozen=True)
class RepertoireSummary:
    """How the person's games with one colour kept to their repertoire."""

    colour: str
    files: tuple[str, ...]
    chapters: int
    games: int
    """Those that reach any of its positions."""
    left_by: dict[Leaver, int]
    text: str


@dataclass(frozen=True)
class OpeningRepairs:
    """Where one person's openings go wrong, and where their games left their repertoire."""

    person: PersonId
    """The site and name of most of their games."""
    games: int
    level: str
    """The rating of the stronger players whose moves are preferred, with its scale."""
    summary: str
    openings: tuple[OpeningRecord, ...]
    """The commonest first."""
    repairs: tuple[Repair, ...]
    """The costliest first."""
    repertoires: tuple[RepertoireSummary, ...]
    """One for each colour that the repertoire has chapters for."""
    departures: tuple[Departure, ...]
    """The person's own come first, then the opponents', and among each the commonest."""
    game_departures: tuple[GameDeparture, ...]
    """Newest first."""
    cards: tuple[Card, ...]
    """The drills of the repairs and of the repertoire."""
    deck: str | None
    """The id of the person's deck, if the cards have been added to it."""
    pgn: str
    """A game for each repair, fit to be a chapter of a study."""
    incomplete: tuple[str, ...]
    """A sentence for each way in which an account's games are missing or stale."""


def board_after(moves: Moves) -> chess.Board:
    """Return a board on which the moves have been played from the usual start."""
    board = chess.Board()
    for move in moves:
        board.push(move)
    return board
