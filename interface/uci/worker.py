"""The thread that loads the player and thinks with it, so that commands are always answered."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, cast

import chess

from annchess.interface.compiling import cache_is_empty, compiling_in_turn
from annchess.interface.uci.options import DEFAULTS, spec_of
from annchess.interface.uci.replies import remark, scored
from annchess.models.library import load_model
from annchess.players.base import Limit, Player
from annchess.players.ratings import DEFAULT_SCALE
from annchess.players.spec import Spec
from annchess.registry.players import build_player
from annchess.support.garbage import without_long_pauses

PATIENCE = 7.0
"""Seconds of loading that `isready` waits for. Some hosts give up after ten."""

GRACE = 1.5
"""Seconds that `quit` leaves for last answers, and as many for the player to close."""

POLL = 0.005


def _spec_to_play(values: Mapping[str, str], base: Spec) -> Spec:
    """Return `spec_of(values, base)`, without UCI_Opponent's rating if the player's is on another scale.

    Hosts send that option by themselves before every game, so it must never be the cause of an error.
    """
    spec = spec_of(values, base)
    without_opponent = spec_of({**values, "UCI_Opponent": DEFAULTS["UCI_Opponent"]}, base)
    if spec == without_opponent or "scale" in spec.options:
        return spec
    from annchess.advisor.settings import resolve  # late, because `uci` is answered before NumPy loads

    settings = resolve(without_opponent, load_model(spec.options.get("model")))
    return spec if settings.play.scale == DEFAULT_SCALE else without_opponent


def _warmed(spec: Spec) -> Player:
    """Return the spec's player, after it has run all its compiled code once."""
    player = build_player(spec)
    board = chess.Board()
    try:
        for move in ("a2a3", "h7h6"):
            scored(player.choose(board, Limit(time=0.05, depth=2, nodes=200)), board, player, show_wdl=True)
            board.push_uci(move)
        player.new_game()
    except BaseException:
        player.close()
        raise
    return player


def _ratings_played(spec: Spec, player: Player) -> list[str]:
    """Return a sentence for each rating that an advisor is set to, naming its scale, as UCI cannot."""
    if spec.kind != "advisor":
        return []
    from annchess.advisor.advisor import Advisor  # late, because `uci` is answered before NumPy loads

    settings = cast(Advisor, player).settings
    sentences = []
    if settings.playing_strength:
        sentences.append(f"Playing at the strength {settings.playing_strength}.")
    if "elo" in spec.options:
        sentences.append(f"Predicting the moves of people rated {settings.predicted_rating}.")
    return sentences


class Worker:
    """Runs jobs in order. `fail` is called if the first player cannot be built, as nothing can be played."""

    def __init__(self, base: Spec, send: Callable[..., None], fail: Callable[[Exception], None]) -> None:
        self._base = base
        self._send = send
        self._fail = fail
        self._thread = ThreadPoolExecutor(1, "player")
        self._values = dict(DEFAULTS)
        self._spec = base
        self._player: Player | None = None
        self._empty_cache = cache_is_empty()
        self.compiling = False
        self._loading_since = time.monotonic()
        self._loaded = self._thread.submit(self._load, {})

    @property
    def loading(self) -> bool:
        return not self._loaded.done()

    @property
    def cold(self) -> bool:
        """Whether loading will take tens of seconds and not one."""
        return self.compiling or self._empty_cache

    def set_option(self, name: str, value: str) -> None:
        """Queue an option's change, which rebuilds the player if it changes the spec."""
        if not self.loading:
            self._loading_since = time.monotonic()
        self._loaded = self._thread.submit(self._load, {name: value})

    def wait_until_loaded(self, unless: Callable[[], bool] = lambda: False) -> None:
        """Wait until the player is loaded, `unless()` is true, or PATIENCE has passed since loading began.

        Patience is spent once for each spell of loading: later, the host's clock may be running.
        """
        while self.loading and not unless() and time.monotonic() < self._loading_since + PATIENCE:
            wait([self._loaded], 10 * POLL)

    def submit(self, job: Callable[[Player], Any]) -> Future[Any]:
        """Queue a job that gets the player. It is skipped if no player could be built."""

        def run() -> None:
            if self._player is not None:
                job(self._player)

        return self._thread.submit(run)

    def close(self) -> None:
        """Close the player, unless that means waiting for the compiler."""
        closed = self.submit(lambda player: player.close())
        self._thread.shutdown(wait=False)
        if not self.loading:
            wait([closed], GRACE)

    def _load(self, change: dict[str, str]) -> None:
        """Apply changed options, and build the player that they add up to. On failure, keep the old one."""
        values = self._values | change
        previous = self._player
        try:
            spec = _spec_to_play(values, self._base)
            if previous is None or spec != self._spec:
                with without_long_pauses(), compiling_in_turn(self._note_compiling):
                    self._player = _warmed(spec)
                if previous:
                    previous.close()
                for sentence in _ratings_played(spec, self._player):
                    self._send(remark(sentence))
            self._values = values
            self._spec = spec
        except Exception as error:
            if previous is None:
                self._fail(error)
            else:
                self._send(remark(f"Error: {error} {', '.join(change)} stays as it was."))
        finally:
            self.compiling = self._empty_cache = False

    def _note_compiling(self) -> None:
        """Record that loading has to compile, and tell the host."""
        self.compiling = True
        self._send(remark("Compiling, which happens once. `annchess doctor` does it ahead of a game."))
