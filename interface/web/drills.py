"""Making a person's cards in a job of the board."""

from collections.abc import Sequence

from annchess.games.pgn import Selection
from annchess.games.sources.inputs import Sources
from annchess.interface.api.coaching import puzzles
from annchess.support.progress import ProgressListener


def add_drills(
    sources: Sources, players: Sequence[str], selection: Selection, judge: str, progress: ProgressListener
) -> str | None:
    """Add the cards from a person's newest games to their deck. Returns its id, or None if none was found."""
    found = puzzles(sources, players, selection=selection, judge=judge, progress=progress, drills=True)
    return found.add_to_deck().id if found.puzzles or found.playouts else None
