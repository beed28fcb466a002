"""Compiling while a user waits: noticing it, and taking turns at it."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from annchess.support.folders import cache_folder

_LONGEST_TURN = 600
"""Seconds to wait for another engine before compiling anyway."""


def cache_is_empty() -> bool:
    """Return whether no compiled function is cached. This is known long before numba is imported."""
    return not any((cache_folder() / "numba").rglob("*.nbc"))


def on_first_compilation(call: Callable[[], None]) -> contextlib.AbstractContextManager[None]:
    """Return a context in which `call` runs before the first function that the cache lacks is compiled."""
    from numba.core import event

    class FirstCompilation(event.Listener):
        seen = False

        def on_start(self, _event: Any) -> None:
            if not self.seen:
                self.seen = True
                call()

        def on_end(self, _event: Any) -> None:
            pass

    return event.install_listener("numba:compile", FirstCompilation())


@contextlib.contextmanager
def compiling_in_turn(on_start: Callable[[], None]) -> Iterator[None]:
    """If anything in the block must be compiled, call `on_start` and wait for engines that began earlier.

    Engines that start together would each compile the same code; this way the others read it from the cache.
    """

    def wait() -> None:
        """Take the lock that engines compile under, and hold it to the end of the block."""
        on_start()
        from filelock import FileLock

        with contextlib.suppress(OSError, NotImplementedError):  # a timeout, or no locks on this disk
            turn.enter_context(FileLock(cache_folder() / "compiling.lock", _LONGEST_TURN, thread_local=False))

    with contextlib.ExitStack() as turn, on_first_compilation(wait):
        yield
