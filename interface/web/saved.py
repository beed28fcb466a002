"""The user's past games: one JSON file each, in `games` in the home folder."""

import hashlib
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import chess
from pydantic import Field, model_validator

from annchess.interface.web.game_index import GameIndex
from annchess.interface.web.positions import Body, Forfeit, Json, ShortText, sendable
from annchess.interface.web.trees import Tree
from annchess.support.credentials import redact
from annchess.support.errors import InputError
from annchess.support.folders import home_folder
from annchess.support.records import JsonFormat, locked

_GAME_FILE = JsonFormat("annchess-game", 1, "a saved game")
_OPENING_PLIES = 6
_YEAR_3000 = 32_503_680_000
"""In seconds since 1970."""
_ID_PATTERN = r"[0-9a-f-]{1,40}"
_TAKEOVER = re.compile(r".* takes over as (?:White|Black)\.")
"""The comment with which the page marks a change of player."""
_PLAYER_IN_PGN = re.compile(r'(?<=\[(?:White|Black) ")[^\n]*(?="\])|\S+(?=\s+takes\s+over\s+as\s)')

TagName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]


class Scoresheet(Body):
    """A game or an analysis, as the page holds it."""

    id: str = Field(pattern=f"^{_ID_PATTERN}$")
    kind: Literal["play", "watch", "analyse", "review"]
    """The view that opens it."""
    edits: dict[ShortText, int] = Field(default={})
    """A version vector: how many changes each copy that was ever open has made, oldest copy first."""
    tags: dict[TagName, str] = Field(default={})
    tree: Tree
    forfeit: Forfeit | None = None
    state: dict[str, Any] = Field(default={})
    """The view's own: the players and the clock, or the verdicts."""

    @model_validator(mode="after")
    def _redact_players(self) -> Self:
        """Take URLs' secrets out of the players' names. Games saved by 0.2.0 name players by whole specs."""
        for tag in self.tags.keys() & {"White", "Black"}:
            self.tags[tag] = redact(self.tags[tag])
        for player in (self.state.get("white"), self.state.get("black")):
            if isinstance(player, dict) and isinstance(player.get("name"), str):
                player["name"] = redact(player["name"])
        if isinstance(self.state.get("pgn"), str):
            self.state["pgn"] = _PLAYER_IN_PGN.sub(lambda found: redact(found[0]), self.state["pgn"])
        for node in self.tree.nodes:
            if node.by:
                node.by = redact(node.by)
            for index, comment in enumerate(node.comments):
                if _TAKEOVER.fullmatch(comment):
                    node.comments[index] = redact(comment)
        return self

    def editors_ahead_of(self, other: "Scoresheet") -> list[str]:
        """Return the names of the open copies that have made changes which `other` lacks."""
        return [editor for editor, count in self.edits.items() if count > other.edits.get(editor, 0)]

    def keeps_record_of(self, earlier: "Scoresheet") -> bool:
        """Return False if `earlier` was a finished game, and this has other moves, clocks or result."""
        result = earlier.tree.last().result
        if not result:
            return True
        own_line = [(node.uci, node.clock) for node in self.tree.main_line()]
        earlier_line = [(node.uci, node.clock) for node in earlier.tree.main_line()]
        return own_line == earlier_line and self.tree.last().result == result

    def summary(self) -> Json:
        """Return what the list of games shows of this one."""
        tree = self.tree
        main_line = tree.main_line()
        # Every move but the first from a position starts a variation, and so does any move after the end.
        continued = {node.parent for node in tree.nodes} - {tree.end}
        began = self.state.get("began")
        return {
            "id": self.id,
            "kind": self.kind,
            "white": self.tags.get("White", ""),
            "black": self.tags.get("Black", ""),
            "event": self.tags.get("Event", ""),
            "date": self.tags.get("Date", ""),
            "began": began if isinstance(began, int | float) and 0 < began < _YEAR_3000 else None,
            "result": tree.last().result,
            "plies": len(main_line),
            "variations": len(tree.nodes) - len(continued),
            "opening": " ".join(node.san for node in main_line[:_OPENING_PLIES]),
            "fen": tree.last().fen,
            "flipped": tree.flipped,
        }


def _scoresheet_in(stored: Json, id: str) -> Scoresheet:
    """Return the game in a file's object, under this id. Raises ValueError if the page could not list it."""
    game = Scoresheet.model_validate(sendable(stored["game"]) | {"id": id})
    chess.Board(game.tree.last().fen)
    return game


class SavedGames:
    """The folder of saved games, which other servers may be using too."""

    def __init__(self) -> None:
        self.index = GameIndex(lambda id: self.load(id).summary())

    @property
    def folder(self) -> Path:
        return home_folder("games")

    def _path(self, id: str) -> Path:
        """Return the file of the game with this id. Raises InputError if no game could have the id."""
        if not re.fullmatch(_ID_PATTERN, id):
            raise InputError(f"{id!r} is not the name of a saved game.")
        return self.folder / f"{id}.json"

    def revision(self) -> str:
        """Return a text that changes whenever a game is saved or deleted, also by another server."""
        try:
            return str(self.folder.stat().st_mtime_ns)
        except OSError:  # no game yet, or no home
            return ""

    def load(self, id: str) -> Scoresheet:
        """Return a saved game. Raises InputError if it is gone, damaged or of a newer version."""
        try:
            return _GAME_FILE.read(self._path(id), lambda stored: _scoresheet_in(stored, id))
        except FileNotFoundError as error:
            raise InputError("That game has been deleted.") from error

    def save(self, game: Scoresheet) -> str:
        """Store a game without losing any other version of it, and return the id that it is stored under.

        A late request changes nothing. A copy that has parted from the stored one, as in a second tab, goes
        under an id of its own, the same each time. So does one whose stored file cannot be read, and one
        that would change the record of a finished game.
        """
        id = game.id
        with locked(self.folder):
            while self._path(id).exists():
                try:
                    stored = self.load(id)
                except (InputError, OSError):
                    ahead = list(game.edits)
                else:
                    ahead = game.editors_ahead_of(stored)
                    if not ahead:
                        return id
                    if not stored.editors_ahead_of(game) and game.keeps_record_of(stored):
                        break
                id = hashlib.sha256(ascii([id, ahead[:1]]).encode()).hexdigest()[:20]
            _GAME_FILE.write(self._path(id), {"game": game.model_dump(exclude_unset=True, exclude={"id"})})
            self.index.forget(id)
        return id

    def delete(self, id: str) -> None:
        """Delete a saved game, if it is still there."""
        self._path(id).unlink(missing_ok=True)
