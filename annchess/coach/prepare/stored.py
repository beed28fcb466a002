"""Stored preparations: the lines against one person with one colour, and the games to find more from."""

import io
import time
from collections.abc import Sequence
from dataclasses import dataclass

import chess.pgn
from pydantic import TypeAdapter

from annchess.coach.kept_games import keep_games
from annchess.coach.person import Person
from annchess.coach.prepare.lines import PreparedLine
from annchess.coach.prepare.preparation import Preparation
from annchess.coach.puzzles.cards import Moves
from annchess.coach.shelf import Shelf
from annchess.games.names import matches
from annchess.models.identity import PersonId
from annchess.support.errors import UsageError
from annchess.support.records import JsonFormat, digest, locked


@dataclass(frozen=True)
class Search:
    """What one run of `prepare` found."""

    before: Moves
    """From the usual start to the position at which its lines begin."""
    lines: tuple[PreparedLine, ...]
    pgn: str


def _graft(node: chess.pgn.GameNode, other: chess.pgn.GameNode) -> None:
    """Add below a node the moves below `other` that it lacks, with their comments."""
    for child in other.variations:
        if not node.has_variation(child.move):
            node.add_variation(child.move)
        twin = node.variation(child.move)
        twin.comments = twin.comments or child.comments
        _graft(twin, child)


@dataclass(frozen=True)
class StoredPreparation:
    """All that has been prepared against one person, for when they have one colour."""

    site: str
    name: str
    names: tuple[str, ...]
    """Every spelling in their games."""
    colour: str
    saved: float
    """In seconds since 1970."""
    incomplete: tuple[str, ...]
    searches: tuple[Search, ...]
    """The newest first."""

    @property
    def person(self) -> PersonId:
        return PersonId(self.site, self.name)

    def game(self) -> chess.pgn.Game:
        """Return one game with the lines of all the searches. The newest gives its main line."""
        game, *older = (chess.pgn.read_game(io.StringIO(search.pgn)) for search in self.searches)
        assert game is not None
        for other in filter(None, older):
            _graft(game, other)
        return game


_JSON = TypeAdapter(StoredPreparation)
PREPARATIONS = Shelf(
    "preparations", JsonFormat("annchess-preparation", 1, "a preparation"), _JSON.validate_python
)


def store(found: Preparation, games: Person | None) -> str:
    """Add lines to what is stored against a person, in place of any from the same moves, and return its id.

    `games` replace the stored ones, unless they are None. Raises WriteError, and InputError if the file that
    is there cannot be understood.
    """
    id = digest(found.person.key, found.colour)
    search = Search(tuple(found.board.move_stack), found.lines, found.pgn)
    with locked(PREPARATIONS.folder):
        earlier = PREPARATIONS.find(id)
        others = [each for each in earlier.searches if each.before != search.before] if earlier else []
        if games is not None:
            keep_games(PREPARATIONS.games_path(id), games)
        stored = StoredPreparation(
            site=found.person.site,
            name=found.person.name,
            names=found.names,
            colour=found.colour,
            saved=time.time(),
            incomplete=found.incomplete,
            searches=(search, *others),
        )
        PREPARATIONS.write(id, _JSON.dump_python(stored, mode="json"))
    return id


def stored_against(players: Sequence[str], colour: str) -> tuple[str, StoredPreparation]:
    """Return the id of the preparation against the person who is named, and the preparation.

    A name may also be `SITE:NAME` or an id. It is the one for `colour`, if they have that. Raises UsageError
    unless the names fit one person, or there are no names and only one person.
    """
    everyone, problems = PREPARATIONS.listing()

    def is_meant(id: str, stored: StoredPreparation, name: str) -> bool:
        in_full = (id, f"{stored.site}:{stored.name}".casefold())
        return name.casefold() in in_full or any(matches(name, spelling) for spelling in stored.names)

    meant = {
        id: stored
        for id, stored in everyone.items()
        if not players or any(is_meant(id, stored, name) for name in players)
    }
    if len({stored.person for stored in meant.values()}) == 1:
        return max(meant.items(), key=lambda entry: entry[1].colour == colour)
    people = ", ".join(sorted({f"{each.site}:{each.name}" for each in (meant or everyone).values()}))
    stored_ones = f"Or give --player for a stored preparation: {people}." if people else ""
    raise UsageError(" ".join(filter(None, ["Name a PGN file or an account.", stored_ones, *problems])))
