"""A person's games on a chess site. They are kept, so later runs fetch only what is new, or work offline."""

import contextlib
import itertools
import logging
import math
import os
import re
import time
from abc import abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from typing import IO, TYPE_CHECKING, TypeVar, cast

from annchess.games.sources.base import GameSource
from annchess.games.sources.blocks import BlockFile
from annchess.games.sources.downloads import Downloads, Export, exports_in
from annchess.games.sources.watching import watch
from annchess.support.errors import InputError, UsageError, WriteError
from annchess.support.files import writing_to
from annchess.support.folders import PRIVATE_FILE, home_folder, make_folder
from annchess.support.text import counted, plain

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from annchess.games.sources.web import Body

log = logging.getLogger(__name__)

Result = TypeVar("Result")
Steps = Generator[None, None, Result]
"""Work that yields now and then, so that its caller can show progress or give it up, and returns a result."""

_USER = re.compile(r"[\w-]{1,50}", re.ASCII)
_SECONDS_A_LINE = 5
_ATTEMPTS = 5
"""How often a request is made while it brings nothing new."""
_BLOCK_BYTES = 1 << 16


class CutShort(InputError):
    """An answer that ended before it brought anything new. Asking again may help."""


class Account(GameSource):
    """A source whose games come newest first. It is brought up to date once, when it is first read."""

    scheme: str
    title: str
    usual_url: str

    def __init__(self, user: str) -> None:
        self.user = plain(user).strip().lstrip("@")
        if not _USER.fullmatch(self.user):
            raise UsageError(
                f"{user[:60]!r} is not the name of a {self.title} account, which has only letters, digits, "
                f"- and _. Write it like {self.scheme}:NAME."
            )
        self.name = f"{self.scheme}:{self.user}"
        self.incomplete: list[str] = []
        """After an update, a sentence for each thing that is missing or stale among the games asked for."""
        self.waiting: str | None = None
        """Why the update is pausing, while it is."""
        self.oldest_month: str | None = None
        """After an update, the month (YYYY-MM) that it went back to, or None if no older game can be had."""
        self._games_so_far = 0
        self._updated = False
        watch(self)

    @property
    def address(self) -> str:
        return self.name.lower()

    @abstractmethod
    def _fetch(self, kept: Downloads, most: float) -> Steps[None]:
        """Add to `kept` the games that are newer than its own, and then older ones until there are `most`.

        It sets `oldest_month` and `_games_so_far`, and adds to `incomplete` whatever it has to pass over.
        """

    @abstractmethod
    def _headers(self) -> dict[str, str]:
        """Return the headers that every request to the site has."""

    def _get(self, path: str, headers: Mapping[str, str]) -> "Body":
        """Return the site's answer for a path. Raises DownloadError for any status but success."""
        from annchess.games.sources.web import Body  # slow to import

        root = os.environ.get(f"ANNCHESS_{self.scheme.upper()}_URL", "").strip() or self.usual_url
        return Body(root.rstrip("/") + path, {**self._headers(), **headers}, waits_if_busy=False)

    def _games_in(self, body: "Body") -> Iterator[Export]:
        """Yield the whole games of an answer as they arrive. Then raise CutShort if it did not end well."""
        from annchess.games.sources.web import DownloadError

        breaks: list[DownloadError] = []

        def blocks() -> Iterator[bytes]:
            try:
                first = body.read(_BLOCK_BYTES)
                if first.strip() and not first.lstrip().startswith(b"["):
                    raise InputError(f"{self.title} sent something other than games. Check your connection.")
                yield first
                yield from iter(lambda: body.read(_BLOCK_BYTES), b"")
            except DownloadError as error:
                breaks.append(error)

        for game in exports_in(blocks()):
            if not game.is_whole:
                raise CutShort(f"{self.title}'s answer ends in the middle of a game. Try again later.")
            yield game
        if breaks:
            raise CutShort(f"The connection to {self.title} broke. Try again later.") from breaks[0]

    def _patiently(self, request: Callable[[], Steps[Result]]) -> Steps[Result]:
        """Return the result of `request`, making it again after an answer that is cut short or busy."""
        import tenacity  # slow to import

        from annchess.games.sources.web import BusyError

        pauses: list[tuple[BaseException | None, int]] = []

        def plan_pause(state: tenacity.RetryCallState) -> None:
            failure = state.outcome.exception() if state.outcome else None
            seconds = failure.seconds if isinstance(failure, BusyError) else state.attempt_number - 1
            pauses.append((failure, math.ceil(seconds)))

        # The pauses are taken here and not by tenacity, so that this goes on yielding through them.
        attempts = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type((CutShort, BusyError)),
            stop=tenacity.stop_after_attempt(_ATTEMPTS),
            before_sleep=plan_pause,
            reraise=True,
        )
        for attempt in attempts:
            if pauses:
                failure, seconds = pauses.pop()
                yield from self._pause(seconds, is_busy=isinstance(failure, BusyError))
            with attempt:
                result = yield from request()
        return result

    def _pause(self, seconds: int, is_busy: bool) -> Steps[None]:
        """Sleep, yielding every second. If the site said that it is busy, say so in `waiting` and the log."""
        if is_busy:
            self.waiting = f"{self.title} is busy. Waiting {seconds} s, as it asks."
            log.warning("%s", self.waiting)
        try:
            for _ in range(seconds):
                yield
                time.sleep(1)
        finally:
            self.waiting = None

    def _remedy_for(self, status: int | None) -> str | None:
        """Return what to tell the user about an HTTP status, or None if it has no usual cause."""
        if status in (404, 410):
            return f"{self.title} has no account {self.user}, or it is closed. Check the name."
        return None

    def _explain(self, error: InputError | WriteError) -> str:
        """Return sentences that say why an update failed."""
        status = getattr(error, "status", None)
        if remedy := self._remedy_for(status):
            return remedy
        # The user named an account, so the site's URL would tell them nothing.
        if reason := getattr(error, "reason", ""):
            advice = "Try again later" if status else "Check your connection, and try again"
            return f"Cannot update {self.name}: {reason}. {advice}."
        return f"Cannot update {self.name}. {error}"

    def _await_turn(self, lock: "BaseFileLock") -> Steps[None]:
        """Acquire the site's lock. While another holds it, say so in `waiting` and yield every second."""
        from filelock import Timeout  # slow to import

        try:
            while True:
                with contextlib.suppress(Timeout):
                    lock.acquire(timeout=1)
                    return
                if not self.waiting:
                    self.waiting = f"Waiting for another download from {self.title} to end."
                    log.warning("%s", self.waiting)
                yield
        finally:
            self.waiting = None

    def _fetch_in_turn(self, most: float) -> Steps[None]:
        """Run `_fetch` while no other thread or process downloads from the site, as both sites ask."""
        from filelock import FileLock  # slow to import

        folder = home_folder("accounts")
        # A server may go on with this in another thread.
        lock = FileLock(folder / f"{self.scheme}.lock", mode=PRIVATE_FILE, thread_local=False)
        with writing_to(folder):
            make_folder(folder)
            yield from self._await_turn(lock)
        try:
            yield from self._fetch(Downloads(self.scheme, self.user), most)
        finally:
            lock.release()

    def updating(self, most: int | None = None) -> Iterator[int]:
        """Download at least the newest `most` games, by default all, and keep yielding the number so far.

        If that fails, the kept games serve, and `incomplete` says so. With none, it raises InputError.
        """
        self.incomplete = []
        last_line = time.monotonic()
        try:
            for _ in self._fetch_in_turn(most or math.inf):
                if not self.waiting and time.monotonic() - last_line > _SECONDS_A_LINE:
                    log.info("Downloading %s: %s", self.name, counted(self._games_so_far, "game"))
                    last_line = time.monotonic()
                yield self._games_so_far
        except (InputError, WriteError) as error:
            kept = len(Downloads(self.scheme, self.user))
            if not kept:
                raise InputError(self._explain(error)) from error
            self.oldest_month = None
            self.incomplete.append(
                f"{self._explain(error)} Using the {counted(kept, 'game')} kept so far, which may not be all."
            )
        if not len(Downloads(self.scheme, self.user)):
            no_games = f"The {self.title} account {self.user} has no finished games."
            raise InputError(" ".join(self.incomplete) or no_games)
        for sentence in self.incomplete:
            log.warning("%s", sentence)
        self._updated = True

    def has_older_games(self, since: int) -> bool:
        """Return whether asking for more games may bring some from the date `since`, YYYYMMDD, or later."""
        return self.oldest_month is not None and int(self.oldest_month.replace("-", "")) >= since // 100

    def newest(self, most: int) -> bytes:
        """Return the newest `most` of the games that are kept, as PGN."""
        games = itertools.islice(Downloads(self.scheme, self.user).games(), most)
        return b"".join(game.text for game in games)

    def open(self) -> IO[bytes]:
        if not self._updated:
            download_newest([self], None)
        kept = Downloads(self.scheme, self.user)
        self.size = kept.size()
        return cast(IO[bytes], BlockFile(kept.texts()))


def download_newest(
    sources: Iterable[GameSource], most: int | None, progress: Callable[[str, int], None] = lambda *_: None
) -> None:
    """Bring the newest `most` games of each account among the sources up to date, or all of them for None.

    `progress` gets the account's name, with the reason for any pause, and the number of games so far.
    """
    for source in sources:
        if isinstance(source, Account):
            for games in source.updating(most):
                progress(f"{source.name}. {source.waiting}" if source.waiting else source.name, games)


def incomplete_of(sources: Iterable[GameSource]) -> tuple[str, ...]:
    """Return a sentence for each thing that is missing or stale in the accounts among sources once read."""
    accounts = (source for source in sources if isinstance(source, Account))
    return tuple(sentence for account in accounts for sentence in account.incomplete)
