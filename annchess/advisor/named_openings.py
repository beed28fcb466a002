"""Openings by name. The names and their moves are those of lichess-org/chess-openings (CC0)."""

import csv
import functools
import re
import unicodedata
from dataclasses import dataclass

from annchess.support.errors import UsageError
from annchess.support.folders import PACKAGE_DATA
from annchess.support.zstd import zstd

_SUGGESTIONS = 4


@dataclass(frozen=True)
class NamedOpening:
    """An opening, with the moves from the usual start that define it."""

    eco: str
    name: str
    pgn: str
    """Such as `1. e4 c5`."""

    @property
    def family(self) -> str:
        """The name without its variation: `Sicilian Defense` for `Sicilian Defense: Najdorf Variation`."""
        return re.split("[:,]", self.name)[0]


def _words_in(name: str) -> tuple[str, ...]:
    """Return a name's words without case, accents or punctuation, and with `defence` spelled `defense`."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return tuple(re.findall(r"[a-z0-9]+", letters.replace("'", "").replace("defence", "defense")))


@functools.cache
def all_openings() -> tuple[NamedOpening, ...]:
    """Return every named line, the shortest first. Several lines may share a name."""
    with zstd.open(PACKAGE_DATA / "opening_names.tsv.zst", "rt", encoding="utf-8") as file:
        rows = [NamedOpening(**row) for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)]
    return tuple(sorted(rows, key=lambda row: len(row.pgn.split())))


@functools.cache
def named_openings() -> dict[tuple[str, ...], NamedOpening]:
    """Return each name's shortest line, by the words of the name. Shorter lines come first."""
    openings: dict[tuple[str, ...], NamedOpening] = {}
    for opening in all_openings():
        openings.setdefault(_words_in(opening.name), opening)
    return openings


def openings_like(text: str) -> list[NamedOpening]:
    """Return the openings in whose name every word of `text` begins a word, those with fewest words first."""
    typed = _words_in(text)
    fitting = [
        words
        for words in named_openings()
        if all(any(word.startswith(start) for word in words) for start in typed)
    ]
    return [named_openings()[words] for words in sorted(fitting, key=len)]


def opening_named(name: str) -> NamedOpening:
    """Return the opening with this whole name. Raises UsageError, with some like it, if there is none."""
    opening = named_openings().get(_words_in(name))
    if opening:
        return opening
    similar = "; ".join(each.name for each in openings_like(name)[:_SUGGESTIONS])
    advice = f"Give a whole name, such as: {similar}." if similar else "Give a name such as Italian Game."
    raise UsageError(f"No opening is named {name!r}. {advice}")
