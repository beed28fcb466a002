"""A person's puzzles as JSON and as text."""

from typing import Any

from annchess.coach.puzzles.cards import Card
from annchess.coach.puzzles.files import PuzzleSet
from annchess.support.text import counted

_UNCORRECTED = "This model was never fitted to real puzzles, so these ratings are uncorrected."


def puzzle_json(puzzle: Card) -> dict[str, Any]:
    """Return a puzzle's fields and its `id`, with the moves in UCI."""
    last_move = puzzle.last_move.uci() if puzzle.last_move else None
    return {"id": puzzle.id, **puzzle.as_json(), "last_move": last_move}


def puzzle_set_json(found: PuzzleSet) -> dict[str, Any]:
    """Return what `puzzles --json` prints, but for `out`."""
    return {
        "name": found.name,
        "site": found.person.site,
        "games": found.games,
        "puzzles": [puzzle_json(puzzle) for puzzle in found.puzzles],
        "calibrated": found.calibrated,
        "incomplete": list(found.incomplete),
    }


def puzzle_set_text(found: PuzzleSet) -> str:
    """Return a line or two on how many puzzles were found, and how hard they are."""
    searched = f"{counted(found.games, 'game')} of {found.name}"
    if not found.puzzles:
        return f"In {searched}, no mistake has one clearly best move. Give more games."
    ratings = [puzzle.rating for puzzle in found.puzzles if puzzle.rating]
    text = (
        f"Found {counted(len(ratings), 'puzzle')} in {searched}, "
        f"rated {min(ratings)} to {max(ratings)} on the scale of Lichess's puzzles."
    )
    return text if found.calibrated else f"{text}\n{_UNCORRECTED}"
