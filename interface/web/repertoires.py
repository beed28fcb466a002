"""The repertoire files that a person has dropped on the board, kept beside their repairs."""

import base64
from pathlib import Path

from pydantic import BaseModel

from annchess.coach.repair.chapters import RepertoireFile, chapters_in
from annchess.games.sources.archives import check_unpacked_size
from annchess.games.sources.local import Content
from annchess.interface.web import limits
from annchess.interface.web.positions import Colour
from annchess.support.records import JsonFormat, digest, locked

_FORMAT = JsonFormat("annchess-repertoire", 1, "a repertoire")


class KeptFile(BaseModel):
    """One file of a repertoire, as it was sent."""

    name: str
    content: str
    """In base 64."""
    colour: Colour | None = None
    """Whose lines they are, if the user has said so."""

    def read(self) -> RepertoireFile:
        """Return its chapters. Raises InputError if it has none, or is too long."""
        content = base64.b64decode(self.content)
        check_unpacked_size(content, limits.UPLOAD_MEGABYTES * 10**6)
        source = Content(content)
        source.name = self.name
        return RepertoireFile(chapters_in(source, self.name), self.colour and self.colour == "white")


def load(path: Path) -> list[KeptFile]:
    """Return the files that are kept at `path`. Raises InputError if that cannot be understood."""
    try:
        return _FORMAT.read(path, lambda stored: [KeptFile.model_validate(each) for each in stored["files"]])
    except FileNotFoundError:
        return []


def stamp(files: list[KeptFile]) -> str:
    """Return a digest that changes with the files and their colours."""
    return digest([each.model_dump() for each in files])


def _write(path: Path, files: list[KeptFile]) -> None:
    _FORMAT.write(path, {"files": [each.model_dump() for each in files]})


def add(path: Path, name: str, content: bytes) -> None:
    """Keep a file in place of any with its name. One that is no repertoire raises InputError instead."""
    added = KeptFile(name=name, content=base64.b64encode(content).decode())
    added.read()
    with locked(path.parent):
        files = {each.name: each for each in load(path)}
        if name in files:
            added.colour = files[name].colour
        _write(path, list((files | {name: added}).values()))


def set_colour(path: Path, name: str, colour: Colour | None) -> None:
    """Note which colour a file's lines are for, or with None that they should tell."""
    with locked(path.parent):
        files = load(path)
        for each in files:
            if each.name == name:
                each.colour = colour
        _write(path, files)


def remove(path: Path, name: str) -> None:
    """Forget the file with this name."""
    with locked(path.parent):
        _write(path, [each for each in load(path) if each.name != name])
