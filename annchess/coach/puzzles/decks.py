"""Each person's cards, and when each comes up next: one file a person, in `puzzles` in the home."""

import contextlib
import itertools
import re
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from annchess.coach.puzzles.cards import Card
from annchess.coach.puzzles.deck_files import Contents, Entry, read_deck_file, write_deck_file
from annchess.models.identity import PersonId, stem_of
from annchess.support.errors import DamagedFileError, InputError, UsageError
from annchess.support.folders import home_folder
from annchess.support.records import digest, locked

_CARDS_BEFORE_RETRY = 3
"""So many others come before a failed card comes back."""


@dataclass(kw_only=True)
class Deck(Contents):
    """One person's cards, as they were when the deck was opened or last answered."""

    id: str
    """The stem of its file."""

    @property
    def person(self) -> PersonId:
        return PersonId(self.site, self.name)

    @property
    def cards(self) -> list[Card]:
        return [entry.card for entry in self.entries]

    def waiting(self, theme: str | None = None) -> list[Entry]:
        """Return the entries that are due, in the order in which they come up."""
        now = time.time()
        return [each for each in self.entries if each.schedule.is_due(now) and each.card.has_theme(theme)]

    def later(self, theme: str | None = None) -> list[Entry]:
        """Return the entries that will fall due, the soonest first."""
        now = time.time()
        coming = [each for each in self.entries if (each.schedule.due or 0) > now]
        coming.sort(key=lambda each: each.schedule.due or 0)
        return [each for each in coming if each.card.has_theme(theme)]

    def due(self, theme: str | None = None) -> list[Card]:
        """Return the cards to practise now, in order, or only those that have a `theme`."""
        return [entry.card for entry in self.waiting(theme)]

    def next_entry(self, theme: str | None, ahead: bool, skipped: Collection[str]) -> Entry | None:
        """Return the first entry that is due, but for cards whose ids were `skipped`, or None.

        With `ahead`, those that are not due yet follow, beginning with the one that was tried longest ago.
        """
        entries = self.waiting(theme)
        if ahead:
            entries += sorted(self.later(theme), key=lambda entry: entry.schedule.last_review)
        return next((entry for entry in entries if entry.card.id not in skipped), None)

    def summary(self, theme: str | None = None) -> dict[str, Any]:
        """Return whose deck it is, and the counts of its cards, or of those that have a `theme`."""
        waiting = self.waiting(theme)
        later = self.later(theme)
        cards = [card for card in self.cards if card.has_theme(theme)]
        themes: dict[str, dict[str, int]] = {}
        for name in itertools.chain.from_iterable(card.themes for card in self.cards):
            themes.setdefault(name, {"cards": 0, "waiting": 0})["cards"] += 1
        for name in itertools.chain.from_iterable(card.themes for card in self.due()):
            themes[name]["waiting"] += 1
        return {
            "id": self.id,
            "name": self.name,
            "site": self.site,
            "incomplete": self.incomplete,
            "puzzles": len(cards),
            "waiting": len(waiting),
            "new": sum(not entry.schedule.attempts for entry in waiting),
            "later": len(later),
            "next_due": later[0].schedule.due if later else None,
            "themes": themes,
        }

    def answer(
        self,
        card: Card | str,
        solved: bool,
        *,
        theme: str | None = None,
        attempts: int | None = None,
        seconds_ago: float = 0,
    ) -> None:
        """Record and save whether the first try at a card, or at the card with this id, was right.

        A failed card comes back after three others of the `theme` that is being drilled. If the card has
        not had exactly so many `attempts` before, the answer is known already or out of date, and is ignored.
        """
        card_id = card if isinstance(card, str) else card.id
        with locked(_folder()):
            self.entries = _separate(self.id).entries
            entry = next((each for each in self.entries if each.card.id == card_id), None)
            if entry is None or attempts not in (None, entry.schedule.attempts):
                return
            self.entries.remove(entry)
            ahead = [] if solved else self.waiting(theme)
            if entry.card.kind != "playout":  # Nobody wants a whole game again so soon.
                ahead = ahead[:_CARDS_BEFORE_RETRY]
            # A solved card goes to the front, so that it comes before new ones when it is due again.
            self.entries.insert(self.entries.index(ahead[-1]) + 1 if ahead else 0, entry)
            entry.schedule = entry.schedule.after(solved, max(time.time() - seconds_ago, 0))
            _write(self)


def _folder() -> Path:
    return home_folder("puzzles")


def path_of(id: str) -> Path:
    """Return the file of the deck with this id. Raises InputError if no deck could have the id."""
    if not re.fullmatch(r"[0-9a-f]{16}", id):
        raise InputError(f"{id!r} is not the name of a set of puzzles.")
    return _folder() / f"{id}.json"


@contextlib.contextmanager
def damaged_card(deck: Deck) -> Iterator[None]:
    """Blame the deck's file if the block finds that a card's position or moves make no sense."""
    try:
        yield
    except (ValueError, LookupError) as error:
        raise DamagedFileError(f"{path_of(deck.id)} holds a damaged card.") from error


def _write(deck: Deck) -> None:
    write_deck_file(path_of(deck.id), deck)


def _read(id: str) -> list[Deck]:
    """Return the decks in the file with this id: one, unless it is of version 1 and mixes sites."""
    try:
        return [Deck(id=id, **vars(contents)) for contents in read_deck_file(path_of(id))]
    except FileNotFoundError as error:
        raise InputError("Those puzzles have been deleted.") from error


def _read_all() -> tuple[list[list[Deck]], list[str]]:
    """Return the decks in each readable file, and a sentence for each other file."""
    files = []
    problems = []
    for path in sorted(_folder().glob("*.json")):
        try:
            files.append(_read(path.stem))
        except (InputError, OSError) as error:
            problems.append(str(error))
    return files, problems


def _find_or_begin(person: PersonId) -> Deck:
    """Return a person's deck, or an empty one whose id no file has, readable or not. Hold the lock."""
    for deck, *others in _read_all()[0]:
        if deck.person == person and not others:
            return deck
    candidates = (digest(person.key, attempt) for attempt in itertools.count())
    unused = next(id for id in candidates if not path_of(id).exists())
    return Deck(id=unused, name=person.name, site=person.site)  # type: ignore[arg-type]


def _separate(id: str) -> Deck:
    """Return the deck with this id, after moving other sites' puzzles to their own decks. Hold the lock.

    The largest part of a file of version 1 keeps the id, by which browsers remember the open deck.
    """
    own, *others = _read(id)
    for other in others:
        deck = _find_or_begin(other.person)
        known = {card.id for card in deck.cards}
        deck.entries += [entry for entry in other.entries if entry.card.id not in known]
        _write(deck)
    if others:
        _write(own)
    return own


def load(id: str) -> Deck:
    """Return a deck, and migrate its file if that mixes sites. Raises InputError if it cannot be read."""
    own, *others = _read(id)
    if not others:
        return own
    with locked(_folder()):
        return _separate(id)


def listing() -> tuple[list[Deck], list[str]]:
    """Return every deck, in order of name, and a sentence for each file that cannot be read."""
    files, problems = _read_all()
    mixed = [own.id for own, *others in files if others]
    if mixed:
        try:
            for id in mixed:
                load(id)
        except (InputError, OSError) as error:
            problems.append(str(error))
        else:
            files, problems = _read_all()
    decks = [own for own, *_ in files]
    return sorted(decks, key=lambda deck: (deck.name.casefold(), deck.site)), problems


def find(person: PersonId) -> Deck | None:
    """Return a person's deck, or None if they have none."""
    return next((deck for deck in listing()[0] if deck.person == person), None)


def open_deck(name: str | None = None) -> Deck:
    """Return the deck of the person called `name`, such as `alex` or `lichess:alex`, or else the only deck.

    Raises UsageError unless exactly one fits.
    """
    every, problems = listing()
    site, _, rest = (name or "").partition(":")
    fitting = [deck for deck in every if name is None or stem_of(deck.name) == stem_of(name)]
    fitting = fitting or [deck for deck in every if deck.person == PersonId(site.lower(), rest)]
    if len(fitting) == 1:
        return fitting[0]
    names = ", ".join(f"{deck.site}:{deck.name}" for deck in fitting or every)
    if fitting:
        message = f"Say whose deck to open: {names}."
    elif every:
        message = f"There is no deck of {name}. There are those of {names}."
    else:
        message = "There is no deck yet. Make one with `annchess puzzles GAMES --drills`."
    raise UsageError(" ".join([message, *problems]))


def cards_due(site: str, name: str) -> int:
    """Return how many cards wait for the person who has this name on this site."""
    deck = find(PersonId(site, name))
    return len(deck.due()) if deck else 0


def add(
    person: PersonId,
    cards: Sequence[Card],
    incomplete: Sequence[str] | None = None,
    replacing: str | None = None,
) -> str:
    """Add cards to a person's deck, and return its id. One that it has is renewed, and keeps its schedule.

    `incomplete` replaces what the deck says of missing games, unless it is None. The deck's cards that have
    the theme `replacing` are removed, unless they are among the new ones.
    """
    listing()  # separates any file in which this person's puzzles are mixed with a namesake's
    with locked(_folder()):
        deck = _find_or_begin(person)
        given = {card.id for card in cards}
        entries = {
            entry.card.id: entry
            for entry in deck.entries
            if entry.card.id in given or replacing not in entry.card.themes
        }
        for card in cards:
            entry = entries.setdefault(card.id, Entry(card))
            if not card.lenient:  # A card from a review says less than one that the deck has.
                entry.card = card
        deck.entries = list(entries.values())
        if incomplete is not None:
            deck.incomplete = list(incomplete)
        _write(deck)
    return deck.id


def delete(id: str) -> None:
    """Delete a deck, if it is still there."""
    with locked(_folder()):
        path_of(id).unlink(missing_ok=True)
