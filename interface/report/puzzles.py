"""A person's cards and decks as JSON and as text."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from annchess.coach.puzzles.cards import KIND_TITLES, Card
from annchess.coach.puzzles.decks import Deck
from annchess.coach.puzzles.files import PuzzleSet
from annchess.coach.topics import TOPICS
from annchess.support.text import counted

_UNCORRECTED = "This model was never fitted to real puzzles, so these ratings are uncorrected."


def puzzle_json(puzzle: Card) -> dict[str, Any]:
    """Return a puzzle's fields and its `id`, with the moves in UCI."""
    last_move = puzzle.last_move.uci() if puzzle.last_move else None
    return {"id": puzzle.id, **puzzle.as_json(), "last_move": last_move}


def puzzle_set_json(found: PuzzleSet) -> dict[str, Any]:
    """Return what `puzzles --json` prints, but for `out` and `deck`."""
    return {
        "name": found.name,
        "site": found.person.site,
        "games": found.games,
        "puzzles": [puzzle_json(puzzle) for puzzle in found.puzzles],
        "playouts": [puzzle_json(card) for card in found.playouts],
        "calibrated": found.calibrated,
        "incomplete": list(found.incomplete),
    }


def _counts(names: Iterable[str]) -> str:
    """Return each name with how often it occurs, the commonest first: `forks 5, pins 2`."""
    return ", ".join(f"{name} {count}" for name, count in Counter(names).most_common())


def puzzle_set_text(found: PuzzleSet, drills: bool = False, theme: str | None = None) -> str:
    """Return a few lines on how many cards were found, of which kinds and themes, and how hard they are."""
    searched = f"{counted(found.games, 'game')} of {found.name}"
    own = [card for card in found.puzzles if card.kind != "lichess"]
    of_theme = f" of the theme {theme}" if theme else ""
    if own:
        ratings = [card.rating or 0 for card in own]
        lines = [
            f"Found {counted(len(own), 'card' if drills else 'puzzle')}{of_theme} in {searched}, "
            f"rated {min(ratings)} to {max(ratings)} on the scale of Lichess's puzzles."
        ]
    elif drills:
        lines = [f"In {searched}, no mistake{of_theme} makes a fair card. Give more games, or add --from."]
    else:
        lines = [
            f"In {searched}, no mistake{of_theme} has one clearly best move. Give more games, or --drills."
        ]
    if own and drills:
        topics = [name for card in own for name in card.themes if name in TOPICS]
        lines.append(f"  Kinds: {_counts(KIND_TITLES[card.kind].lower() for card in own)}")
        if topics:
            lines.append(f"  Themes: {_counts(topics)}")
    if found.playouts:
        lines.append(f"Found {counted(len(found.playouts), 'position')} to play out.")
    if len(found.puzzles) > len(own):
        lines.append(f"Took {counted(len(found.puzzles) - len(own), 'puzzle')} from the file.")
    if own and not found.calibrated:
        lines.append(_UNCORRECTED)
    return "\n".join(lines)


def deck_text(deck: Deck, theme: str | None = None) -> str:
    """Return a sentence or two on how many of a deck's cards are due, or when the next will be."""
    counts = deck.summary(theme)
    of_theme = f" of the theme {theme}" if theme else ""
    text = f"{deck.person} has {counted(counts['puzzles'], 'card')}{of_theme}"
    if counts["waiting"]:
        return f"{text}: {counts['waiting'] - counts['new']:,} to repeat now, and {counts['new']:,} new."
    if counts["next_due"] is None:
        return f"{text}."
    return f"{text}. The next is due on {datetime.fromtimestamp(counts['next_due']):%d %B at %H:%M}."


def due_topics_text(deck: Deck) -> str:
    """Return the topics of a deck's due cards with their counts, or nothing if none has a topic."""
    return _counts(name for card in deck.due() for name in card.themes if name in TOPICS)
