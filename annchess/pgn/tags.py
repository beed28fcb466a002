"""Tags, a column at a time: compiled code finds the values, and each distinct one is interpreted once."""

# numba compiles `in` to a loop.
# ruff: noqa: SIM109

import functools
import re
import struct
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from annchess.errors import PositionError
from annchess.fen import parse_fen
from annchess.games import Result, Site
from annchess.kernel.bits import widen
from annchess.kernel.convert import START as USUAL_START
from annchess.kernel.convert import position_of
from annchess.kernel.jit import jit
from annchess.pgn.alphabet import NEWLINE, as_array, peek, restore
from annchess.pgn.limits import Fault
from annchess.pgn.scan import BODY, START, STOP
from annchess.pgn.spelling import result_at
from annchess.pgn.time_controls import means_minutes, parse_time_control, timing
from annchess.pgn.tokens import END, LOOSE_TAG, TAG, key_of, tag_at, token
from annchess.text import plain

NAME_LENGTH = 64
_LONGEST_VALUE = 4 * NAME_LENGTH
_ORDINARY_CHESS = {"", "standard", "fromposition", "normal", "chess", "standardchess", "classical"}
_TIMING = np.dtype([("control", np.float32, 2), ("speed", np.uint8)])
_remembered = functools.lru_cache(maxsize=1 << 14)

# The columns of the table of all tags. The tag starts at _TAG, and its value lies from _FROM to _TO.
_GAME, _KEY, _TAG, _FROM, _TO = range(5)


@jit
def _find_tags(text: np.ndarray, spans: np.ndarray) -> np.ndarray:
    room = 0
    for game in range(len(spans)):
        room += (spans[game, BODY] - spans[game, START]) // 3 + 1
    table, found = np.empty((room, 5), np.int64), 0
    for game in range(len(spans)):
        first = spans[game, START]
        header, at, kind = text[first : spans[game, BODY]], widen(0), TAG
        while kind != END:
            kind, start, at, key = token(header, at)
            if kind == TAG or kind == LOOSE_TAG:
                _, _, value, value_stop, _ = tag_at(header, start)
                table[found, _GAME], table[found, _KEY], table[found, _TAG] = game, key, first + start
                table[found, _FROM], table[found, _TO] = first + value, first + value_stop
                found += 1
    return table[:found]


@jit
def _column(text: np.ndarray, table: np.ndarray, key: int, games: int) -> np.ndarray:
    """Each game's first value of one tag, a line each."""
    out, size, row = np.empty(games * (_LONGEST_VALUE + 1), np.uint8), 0, 0
    for game in range(games):
        wanted = True
        while row < len(table) and table[row, _GAME] == game:
            if wanted and table[row, _KEY] == key:
                wanted = False
                for at in range(table[row, _FROM], min(table[row, _TO], table[row, _FROM] + _LONGEST_VALUE)):
                    out[size] = peek(text, at)
                    size += 1
            row += 1
        out[size] = NEWLINE
        size += 1
    return out[:size]


def _unescaped(value: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", value) if "\\" in value else value


@_remembered
def _name(value: str) -> str:
    value = value.strip()
    return _unescaped(value[1:-1] if value[:1] + value[-1:] in ("“”", "''") else value)[:NAME_LENGTH]


@_remembered
def _rating(value: str) -> int:
    found = re.match(r"\W*(\d{3,4})(?!\d)", value, re.ASCII)
    return int(found[1]) if found and int(found[1]) < 4000 else 0


@_remembered
def date_of(value: str) -> int:
    """YYYYMMDD, with zeros for the parts that are unknown."""
    parts = re.findall(r"[0-9]+|\?+", value)[:3]
    if parts and len(parts[0]) == 8:
        parts = [parts[0][:4], parts[0][4:6], parts[0][6:]]
    elif len(parts) == 3 and len(parts[2]) == 4:
        parts.reverse()
    year, month, day = (int(part) if part.isdigit() else 0 for part in [*parts, "", "", ""][:3])
    if month > 12 >= day > 0:
        month, day = day, month
    if not 1000 <= year <= 9999:
        return 0
    return 10_000 * year + (100 * month + (day if day <= 31 else 0) if 1 <= month <= 12 else 0)


@_remembered
def _result(value: str) -> int:
    result = result_at(as_array(plain(value).replace("½", "1/2").strip(" “”'").encode()), 0)[0]
    return Result.UNKNOWN if result < 0 else result


def _site(site: str, link: str, fide_id: str) -> int:
    """Broadcasts, studies, event pages and bulletins ("chess.com INT") give FIDE ratings."""
    place = f"{site} {link}".lower()
    if "lichess" in place:
        relayed = "/broadcast/" in place or "/study/" in place or "lichess.org int" in place
        return Site.FIDE if relayed else Site.LICHESS
    if "chess.com" not in place or not re.search(r"(?<![\w-])chess\.com", place):
        return Site.FIDE
    relayed = "/events/" in place or "chess.com int" in place or (fide_id and "/game/" not in place)
    return Site.FIDE if relayed else Site.CHESSCOM


@_remembered
def _timing(white: str, black: str, event: str, site: int, in_minutes: bool) -> bytes:
    """A `_TIMING` record. Joining bytes is the quickest way to an array of them."""
    return struct.pack("=ffB", *timing(white, black, event, site, in_minutes))


@_remembered
def _is_variant(value: str) -> bool:
    return re.sub(r"[\W_]", "", value).lower() not in _ORDINARY_CHESS


@functools.lru_cache(maxsize=256)
def _start(fen: str) -> np.ndarray | str:
    try:
        return position_of(parse_fen(fen)) if fen.strip(" ?-") else USUAL_START
    except PositionError as error:
        return str(error)


class Tags:
    """The tags of n games. Pairs are (White, Black), as in `Games`."""

    def __init__(self, text: bytes, spans: np.ndarray) -> None:
        self._text, self._spans, self._games = text, spans, len(spans)
        self._table = _find_tags(as_array(text), spans)
        self._keys = np.ascontiguousarray(self._table[:, _KEY])

    def __len__(self) -> int:
        return self._games

    def has(self, name: str) -> bool:
        """Whether any game has this tag."""
        return key_of(name) in self._keys

    def values(self, name: str) -> list[str]:
        """Each game's value of a tag, or an empty string."""
        if not self.has(name):
            return [""] * self._games
        lines = _column(as_array(self._text), self._table, key_of(name), self._games)
        return restore(lines.tobytes()).split("\n")[:-1]

    def column(self, meaning: Callable[..., Any], dtype: Any, *names: str) -> np.ndarray:
        """`meaning` of each game's values of the named tags."""
        return np.fromiter(map(meaning, *map(self.values, names)), dtype, self._games)

    def of_games(self, games: Iterable[int]) -> tuple[dict[str, str], ...]:
        """All the tags of some games, in full."""
        bounds = np.searchsorted(self._table[:, _GAME], np.arange(self._games + 1))
        every: list[dict[str, str]] = []
        for game in games:
            every.append({})
            for tag, start, stop in self._table[bounds[game] : bounds[game + 1], _TAG:].tolist():
                name = restore(self._text[tag:start]).strip('[" ')
                every[-1].setdefault(name, _unescaped(restore(self._text[start:stop])))
        return tuple(every)

    @functools.cached_property
    def players(self) -> np.ndarray:
        return np.array([list(map(_name, self.values(side))) for side in ("White", "Black")], str).T

    @functools.cached_property
    def ratings(self) -> np.ndarray:
        return np.stack([self.column(_rating, np.int16, name) for name in ("WhiteElo", "BlackElo")], axis=1)

    @functools.cached_property
    def dates(self) -> np.ndarray:
        dates = self.column(date_of, np.int32, "Date")
        return dates if dates.all() else np.where(dates, dates, self.column(date_of, np.int32, "UTCDate"))

    @functools.cached_property
    def results(self) -> np.ndarray:
        return self.column(_result, np.uint8, "Result")

    @functools.cached_property
    def sites(self) -> np.ndarray:
        return self.column(_site, np.uint8, "Site", "Link", "WhiteFideId")

    @functools.cached_property
    def _timings(self) -> np.ndarray:
        white = black = self.values("TimeControl")
        if self.has("WhiteTimeControl") or self.has("BlackTimeControl"):
            white, black = (
                [own or both for own, both in zip(self.values(f"{side}TimeControl"), white, strict=True)]
                for side in ("White", "Black")
            )
        in_minutes = [False] * self._games
        # Servers always write seconds.
        for game in np.flatnonzero(self.sites == Site.FIDE).tolist() if any(white) else ():
            if (control := parse_time_control(white[game])) and control.bare:
                text = self._text[self._spans[game, START] : self._spans[game, STOP]]
                in_minutes[game] = means_minutes(control, text)
        records = map(_timing, white, black, self.values("Event"), self.sites.tolist(), in_minutes)
        return np.frombuffer(b"".join(records), _TIMING)

    @property
    def speeds(self) -> np.ndarray:
        return self._timings["speed"]

    @property
    def time_controls(self) -> np.ndarray:
        return self._timings["control"]

    def starts(self, wanted: np.ndarray) -> tuple[np.ndarray, dict[int, tuple[Fault, str]]]:
        """Each game's first position, and for each wanted game that has none in standard chess, why."""
        rows, refused = np.tile(USUAL_START, (self._games, 1)), {}
        variants, fens = self.values("Variant"), self.values("FEN")
        for game in np.flatnonzero(wanted).tolist() if any(variants) or any(fens) else ():
            if _is_variant(variants[game]):
                refused[game] = Fault.VARIANT, variants[game][:NAME_LENGTH]
            elif fens[game]:
                if isinstance(start := _start(fens[game]), str):
                    refused[game] = Fault.BAD_FEN, start
                else:
                    rows[game] = start
        return rows, refused
