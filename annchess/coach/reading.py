"""Reading the newest games of some sources, in memory that does not grow with the sources."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from annchess.games.games import Games
from annchess.games.people import count_players
from annchess.games.pgn import Report, Selection
from annchess.games.pgn.chunks import split_games
from annchess.games.pgn.reader import parse
from annchess.games.pgn.tags import Tags
from annchess.games.sources.accounts import Account
from annchess.games.sources.base import GameSource

_CHUNK_BYTES = 1 << 20
_TAGS = ("Event", "Site", "Date", "UTCTime", "WhiteElo", "BlackElo", "TimeControl", "Termination", "Link")


@dataclass(frozen=True)
class ReadGames:
    """n games, in the order in which they were read."""

    games: Games
    tags: list[dict[str, str]]
    """For each game, the few tags that identify it."""
    origins: np.ndarray
    """int64[n]: the index of each game's source."""
    numbers: np.ndarray
    """int64[n]: each game's place among all that were read, from 0."""

    def newest_first(self) -> np.ndarray:
        """Return int64[n]: the games' indices by date and time. Of equals, the one read first comes first."""
        times = list(
            zip(self.games.dates.tolist(), (tags.get("UTCTime", "") for tags in self.tags), strict=True)
        )
        return np.array(sorted(range(len(times)), key=times.__getitem__, reverse=True), np.int64)

    def take(self, indices: np.ndarray) -> "ReadGames":
        """Return the games at some indices."""
        tags = [self.tags[game] for game in indices.tolist()]
        return ReadGames(self.games.take(indices), tags, self.origins[indices], self.numbers[indices])

    @staticmethod
    def join(parts: Sequence["ReadGames"]) -> "ReadGames":
        """Return the games of one or more parts as one, in order."""
        return ReadGames(
            games=Games.join([part.games for part in parts]),
            tags=[tags for part in parts for tags in part.tags],
            origins=np.concatenate([part.origins for part in parts]),
            numbers=np.concatenate([part.numbers for part in parts]),
        )


@dataclass(frozen=True)
class Reading:
    """The outcome of one pass over some sources."""

    kept: ReadGames
    has_all: bool
    """Whether `kept` holds every game that was asked for, and not only the newest."""
    players: list[tuple[str, int]]
    """Every name in the games read, with its number of games, commonest first."""
    report: Report
    """How many games were read, and what was left out."""


def _few_tags(text: bytes, spans: np.ndarray) -> list[dict[str, str]]:
    """Return the _TAGS of each game that `spans` locates in a chunk's text."""
    every = Tags(text, spans).of_games(range(len(spans)))
    return [{name: tags[name] for name in _TAGS if name in tags} for tags in every]


def read_newest(
    sources: Sequence[GameSource], selection: Selection, room: int | None = None, names: Collection[str] = ()
) -> Reading:
    """Read the selected games of the sources, and keep the newest `room` of them, or for None all.

    With `names`, only games that have one of those exact names are kept. Raises InputError if the sources
    hold nothing at all.
    """
    report = Report()
    players: Counter[str] = Counter()
    parts: list[ReadGames] = []
    has_all = True
    oldest_kept = 0
    for origin, source in enumerate(sources):
        from_source = 0
        for chunk in split_games(source, _CHUNK_BYTES):
            batch, spans = parse(chunk, selection, with_tags=False)
            games = batch.games
            is_wanted = (
                np.isin(games.players, list(names)).any(axis=1) if names else np.ones(len(games), bool)
            )
            from_source += int(is_wanted.sum())
            # Tags cost more than moves, so they are read only for games that may be kept.
            picked = np.flatnonzero(is_wanted & (games.dates >= oldest_kept))
            tags = _few_tags(chunk.text, spans[picked])
            parts.append(
                ReadGames(games.take(picked), tags, np.full(len(picked), origin), report.games + picked)
            )
            report.add(batch)
            players.update(dict(count_players(games)))
            if room is not None and sum(len(part.games) for part in parts) > room:
                so_far = ReadGames.join(parts)
                parts = [so_far.take(np.sort(so_far.newest_first()[:room]))]
                oldest_kept = parts[0].games.dates.min()
                has_all = False
            if isinstance(source, Account) and room is not None and from_source > room:
                break  # its games come newest first
    if not parts:
        report.require_games()
    return Reading(ReadGames.join(parts), has_all, players.most_common(), report)
