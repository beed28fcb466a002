"""One person's games, newest first, with the tags that lead back to each."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import chess
import chess.pgn
import numpy as np

from annchess.games.games import RESULT_TEXTS, Games, Result, Site, Speed
from annchess.games.people import identify, identities
from annchess.games.pgn import Report, Selection, read_games
from annchess.games.pgn.export import one_line
from annchess.games.sources.accounts import Account, download_newest, incomplete_of
from annchess.games.sources.base import GameSource
from annchess.games.sources.inputs import Sources, find_sources
from annchess.kernel.convert import START, board_of, decode_all
from annchess.models.identity import PersonId
from annchess.support.errors import UsageError
from annchess.support.progress import ProgressListener

_USUAL_DOWNLOAD = 1000
"""How many games of an account to fetch when all are wanted."""
_TAGS = ("Event", "Site", "Date", "UTCTime", "WhiteElo", "BlackElo", "TimeControl", "Termination", "Link")
_GAME_URL = re.compile(r"https://(?:lichess\.org|www\.chess\.com)/[\w/-]{4,80}", re.ASCII)


@dataclass(frozen=True)
class Person:
    """One person's n games, newest first."""

    names: tuple[str, ...]
    """As the games spell them, commonest first."""
    games: Games
    """n games, with only the person's moves chosen."""
    sides: np.ndarray
    """int64[n]: 0 where they had White, and 1 for Black."""
    numbers: np.ndarray
    """int64[n]: each game's place among all that were read, from 0."""
    tags: tuple[dict[str, str], ...]
    """For each game, the few tags that identify it."""
    incomplete: tuple[str, ...] = ()
    """A sentence for each way in which an account's games are missing or stale."""

    def __len__(self) -> int:
        return len(self.games)

    def take(self, which: np.ndarray | slice) -> "Person":
        """Return the person with only the games that a mask, indices or a slice pick, in that order."""
        picked = np.arange(len(self))[which]
        return replace(
            self,
            games=self.games.take(picked),
            sides=self.sides[picked],
            numbers=self.numbers[picked],
            tags=tuple(self.tags[game] for game in picked),
        )

    @property
    def identities(self) -> list[PersonId]:
        """Each site and name under which they played these games, the commonest first."""
        own_names = self.games.players[np.arange(len(self)), self.sides].tolist()
        sites = [Site(site).name.lower() for site in self.games.sources.tolist()]
        counts = Counter(map(PersonId, sites, own_names))
        return [identity for identity, _games in counts.most_common()]

    def key(self, game: int) -> str:
        """Return a name for a game and the person's side in it, which is the same in every run."""
        return f"{int(self.games.hashes[game]) % 2**64:016x}{'wb'[self.sides[game]]}"

    @property
    def from_the_start(self) -> np.ndarray:
        """bool[n]: the games that began in the usual position."""
        return (self.games.starts == START).all(axis=1)

    @cached_property
    def scores(self) -> np.ndarray:
        """float64[n]: 1, 0.5 or 0 for the person, and NaN for a game with no result."""
        whites = np.where(self.games.results == Result.UNKNOWN, np.nan, self.games.results / 2)
        return np.where(self.sides, 1 - whites, whites)

    @cached_property
    def ratings(self) -> np.ndarray:
        """int64[n, 2]: their own and their opponent's; 0 where unknown."""
        return np.where(self.sides[:, None], self.games.ratings[:, ::-1], self.games.ratings).astype(np.int64)

    @property
    def site(self) -> Site:
        """Where most of the games were played."""
        return Site(int(np.bincount(self.games.sources).argmax()))

    @property
    def speed(self) -> Speed:
        """The speed of most of the games at their usual `site`."""
        return Speed(int(np.bincount(self.games.speeds[self.games.sources == self.site]).argmax()))

    @property
    def usual(self) -> np.ndarray:
        """bool[n]: the games at their usual site and speed, since each has a rating of its own."""
        return (self.games.sources == self.site) & (self.games.speeds == self.speed)

    def usual_rating(self, newest: int | None = None) -> int | None:
        """Return the median of their rating tags in the `usual` games, or in the `newest` of those."""
        known = self.ratings[self.usual & (self.ratings[:, 0] > 0), 0][:newest]
        return round(np.median(known)) if len(known) else None

    def url(self, game: int) -> str | None:
        """Return the address of a game's page on Lichess or Chess.com, or None.

        No other address is returned, so that it is safe as a link and in a CSV cell.
        """
        for tag in ("Link", "Site"):
            address = self.tags[game].get(tag, "")
            if _GAME_URL.fullmatch(address):
                return address
        return None

    def board(self, game: int, ply: int | None = None) -> chess.Board:
        """Return a board on which the first `ply` moves of a game have been played, by default all."""
        board = board_of(self.games.starts[game])
        first, end = self.games.offsets[game : game + 2]
        for move in decode_all(self.games.moves[first:end][:ply], board.turn):
            board.push(move)
        return board

    def headers(self, game: int) -> dict[str, str]:
        """Return a game's tags with its players and result, each fit to be written into PGN."""
        white, black = self.games.players[game].tolist()
        result = RESULT_TEXTS[self.games.results[game]]
        tags = self.tags[game] | {"White": white, "Black": black, "Result": result}
        return {name: one_line(value) for name, value in tags.items() if value}

    def record(self, game: int) -> chess.pgn.Game:
        """Return a game as python-chess holds it, with its `headers` and its clocks."""
        record = chess.pgn.Game.from_board(self.board(game))
        record.headers.update(self.headers(game))
        clocks = self.games.clocks[self.games.offsets[game] :].tolist()
        for node, clock in zip(record.mainline(), clocks, strict=False):
            node.set_clock(None if np.isnan(clock) else round(clock, 1))
        return record


@dataclass(frozen=True)
class _Reading:
    """Everybody's n games in some sources, in the order in which they were read."""

    games: Games
    tags: list[dict[str, str]]
    origins: np.ndarray
    """int64[n]: the index of each game's source."""
    report: Report
    """What was left out."""


def _read(sources: Sequence[GameSource], selection: Selection) -> _Reading:
    """Read the selected games of the sources. Raises InputError if the sources hold nothing at all."""
    report = Report()
    parts = []
    tags = []
    origins = []
    for origin, source in enumerate(sources):
        for batch in read_games(source, selection, tags=True):
            report.add(batch)
            parts.append(batch.games)
            for all_tags in batch.tags:
                tags.append({name: all_tags[name] for name in _TAGS if name in all_tags})
                origins.append(origin)
    if not parts:
        report.require_games()
    return _Reading(Games.join(parts), tags, np.array(origins, np.int64), report)


def _download_and_read(
    sources: Sequence[GameSource], selection: Selection, most: int | None, listener: ProgressListener | None
) -> _Reading:
    """Read the sources, and fetch more from their accounts until `most` games pass the selection.

    With no `most`, any one game is enough.
    """
    accounts = [source for source in sources if isinstance(source, Account)]
    to_download = most or _USUAL_DOWNLOAD

    def downloading(name: str, games: int) -> None:
        """Tell the listener how many games of an account have arrived."""
        if listener:
            listener(f"Downloading {name}", min(games / to_download, 1))

    while True:
        download_newest(accounts, to_download, downloading)
        if listener:
            listener("Reading the games", 0.0)
        reading = _read(sources, selection)
        if len(reading.games) >= (most or 1):
            return reading
        # Filters and variants may have left too few of those downloaded.
        has_more = any(account.has_older_games(selection.since or 0) for account in accounts)
        if not has_more or not all(source.repeatable for source in sources):
            return reading
        to_download *= 3


def _first_copies(reading: _Reading, repeats: bool) -> np.ndarray:
    """Return bool[n]: the games that are no copy of an earlier one.

    With `repeats`, a source's second game with the same moves is a copy only of another source's second.
    """
    is_first = np.zeros(len(reading.games), bool)
    seen = set()
    times_in_source: Counter[tuple[bytes | int, int]] = Counter()
    for game, identity in enumerate(identities(reading.games)):
        origin = int(reading.origins[game])
        occurrence = times_in_source[identity, origin] if repeats else 0
        times_in_source[identity, origin] += 1
        is_first[game] = (identity, occurrence) not in seen
        seen.add((identity, occurrence))
    return is_first


def _own_seats(
    reading: _Reading, sources: Sequence[GameSource], players: Sequence[str]
) -> tuple[tuple[str, ...], np.ndarray]:
    """Return the person's names, commonest first, and bool[n, 2]: the sides that they had in each game.

    With no `players`, it is the accounts' owner, or else the obvious person.
    """
    names_in_games = reading.games.players
    owners = {}
    if not players:
        owners = {origin: source.user for origin, source in enumerate(sources) if isinstance(source, Account)}
    lower_case = np.strings.lower(names_in_games)
    owners = {origin: user for origin, user in owners.items() if user.lower() in lower_case}
    names = identify(reading.games, players or list(owners.values()), verb="study")
    seats = np.isin(names_in_games, names)
    # The owner's name on one site may be an opponent's on the other.
    for origin, user in owners.items():
        in_account = reading.origins == origin
        seats[in_account] = lower_case[in_account] == user.lower()
    return tuple(name for name in names if name in names_in_games[seats]), seats


def load_person(
    sources: Sources,
    players: Sequence[str] | str,
    selection: Selection,
    most: int | None,
    listener: ProgressListener | None = None,
    repeats: bool = False,
) -> Person:
    """Read a person's newest `most` games. With no `players` it is the accounts' owner, or the obvious one.

    A game counts once. With `repeats`, one source may hold the same game more than once.
    """
    if most is not None and most < 1:
        raise UsageError(f"The number of games must be at least 1, not {most}.")
    found = find_sources(sources)
    reading = _download_and_read(found, selection, most, listener)
    reading.report.require_games()
    reading.report.warn()
    games = reading.games
    names, seats = _own_seats(reading, found, [players] if isinstance(players, str) else players)
    sides = seats.argmax(axis=1)
    is_own_move = games.mover_of_move() == sides[games.game_of_move()]
    in_all_games = Person(
        names=names,
        games=replace(games, chosen=games.chosen & is_own_move),
        sides=sides,
        numbers=np.arange(len(games)),
        tags=tuple(reading.tags),
        incomplete=incomplete_of(found),
    )
    kept = np.flatnonzero(seats.any(axis=1) & _first_copies(reading, repeats)).tolist()
    kept.sort(key=lambda game: (games.dates[game], reading.tags[game].get("UTCTime", "")), reverse=True)
    return in_all_games.take(np.array(kept[:most], np.int64))
