"""One person's games, newest first, with the tags that lead back to each."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import chess
import chess.pgn
import numpy as np

from annchess.coach.reading import ReadGames, Reading, read_newest
from annchess.games.games import RESULT_TEXTS, Games, Result, Site, Speed
from annchess.games.people import identify_among, identities
from annchess.games.pgn import Selection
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
_SPARE_GAMES = 100
"""Twice the games that are wanted, and so many more, leave room for copies and for other people's."""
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


def _download_and_read(
    sources: Sequence[GameSource],
    selection: Selection,
    most: int | None,
    room: int | None,
    listener: ProgressListener | None,
) -> Reading:
    """Read the sources, and fetch more from their accounts until `most` games pass the selection.

    With no `most`, any one game is enough. `room` is as in `read_newest`.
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
        reading = read_newest(sources, selection, room)
        if reading.report.games >= (most or 1):
            return reading
        # Filters and variants may have left too few of those downloaded.
        has_more = any(account.has_older_games(selection.since or 0) for account in accounts)
        if not has_more or not all(source.repeatable for source in sources):
            return reading
        to_download *= 3


def _first_copies(reading: ReadGames, repeats: bool) -> np.ndarray:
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


def _owners(reading: Reading, sources: Sequence[GameSource]) -> dict[int, str]:
    """Return, by the index of each account among the sources, its owner, if any game has that name."""
    names = {name.lower() for name, _games in reading.players}
    accounts = {origin: source for origin, source in enumerate(sources) if isinstance(source, Account)}
    return {origin: account.user for origin, account in accounts.items() if account.user.lower() in names}


def person_in(
    read: ReadGames, names: Sequence[str], owners: Mapping[int, str], repeats: bool = False
) -> Person:
    """Return the person who has these exact names, with each of their games once, unless it `repeats`.

    In the games of a source that is a key of `owners`, only that name is theirs.
    """
    games = read.games
    seats = np.isin(games.players, names)
    # The owner's name on one site may be an opponent's on the other.
    for origin, user in owners.items():
        in_account = read.origins == origin
        seats[in_account] = np.strings.lower(games.players[in_account]) == user.lower()
    sides = seats.argmax(axis=1)
    is_own_move = games.mover_of_move() == sides[games.game_of_move()]
    in_all_games = Person(
        names=tuple(name for name in names if name in games.players[seats]),
        games=replace(games, chosen=games.chosen & is_own_move),
        sides=sides,
        numbers=read.numbers,
        tags=tuple(read.tags),
    )
    is_kept = seats.any(axis=1) & _first_copies(read, repeats)
    order = read.newest_first()
    return in_all_games.take(order[is_kept[order]])


def _may_name_an_opponent(players: Sequence[str], sources: Sequence[GameSource]) -> bool:
    """Return whether a name may be of someone who is only in an account's older games."""
    users = {source.user.lower() for source in sources if isinstance(source, Account)}
    return bool(users) and not users.issuperset(name.lower() for name in players)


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
    # A pipe cannot be read again if the newest games turn out to be other people's.
    room = 2 * most + _SPARE_GAMES if most and all(source.repeatable for source in found) else None
    reading = _download_and_read(found, selection, most, room, listener)
    reading.report.require_games()
    reading.report.warn()
    wanted = [players] if isinstance(players, str) else list(players)
    owners = {} if wanted else _owners(reading, found)
    wanted = wanted or list(owners.values())
    if room and not reading.has_all and not owners and _may_name_an_opponent(wanted, found):
        reading = read_newest(found, selection)
    names = identify_among(reading.players, reading.report.games, wanted, exact=False, verb="study")
    person = person_in(reading.kept, names, owners, repeats)
    while most and room and len(person) < most and not reading.has_all:
        room *= 2
        reading = read_newest(found, selection, room, names)
        person = person_in(reading.kept, names, owners, repeats)
    return replace(person.take(slice(most)), incomplete=incomplete_of(found))
