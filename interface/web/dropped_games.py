"""The games that were dropped on the Coach for a person, kept so that later files add to them.

Each person has one file in `dropped` in the home. It holds only their own games, without comments.
"""

import time
from collections.abc import Sequence
from pathlib import Path

from annchess.coach import pupils
from annchess.coach.kept_games import keep_games
from annchess.coach.person import load_person
from annchess.games.pgn.reader import EVERYTHING
from annchess.support.folders import home_folder
from annchess.support.progress import ProgressListener
from annchess.support.records import locked

_LONGEST_REPORT_SECONDS = 86_400
"""A newer file may belong to a report that another server is still making."""


def _folder() -> Path:
    return home_folder("dropped")


def path_of(pupil_id: str) -> Path:
    return _folder().absolute() / f"{pupil_id}.pgn.zst"


def holds(source: str) -> bool:
    """Return whether one of a pupil's sources is a file of dropped games, which gains none by itself."""
    return Path(source).parent == _folder().absolute()


def _discard_abandoned() -> None:
    """Delete the games of people whose first report was cancelled or failed. Hold the lock."""
    unreadable: list[str] = []
    in_use = {path_of(pupil.id) for pupil in pupils.list_pupils(unreadable)}
    if unreadable:  # Any file may be theirs.
        return
    for path in set(_folder().absolute().glob("*.pgn.zst")) - in_use:
        if time.time() - path.stat().st_mtime > _LONGEST_REPORT_SECONDS:
            path.unlink()


def keep(files: Sequence[bytes], players: Sequence[str], progress: ProgressListener) -> str:
    """Add a person's games in some files to those that are kept for them, and return their id as a pupil."""
    person = load_person(files, players, EVERYTHING, None, progress)
    pupil_id = pupils.id_of(person)
    path = path_of(pupil_id)
    with locked(_folder()):
        _discard_abandoned()
        known = pupils.find_pupil(pupil_id)
        if known and path.exists():
            person = load_person([*files, path], [*person.names, *known.players], EVERYTHING, None, progress)
        keep_games(path, person)
    return pupil_id


def delete(pupil_id: str) -> None:
    """Delete the games that are kept for a pupil, if there are any."""
    path_of(pupil_id).unlink(missing_ok=True)
