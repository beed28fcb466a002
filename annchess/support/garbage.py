"""Sparing Python's garbage collector the objects that last as long as the process."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def without_long_pauses() -> Iterator[None]:
    """Keep full garbage collections, which stop every thread, out of a block that makes many lasting objects.

    Compiling and importing TensorFlow are such blocks. Later collections pass over all that the process holds
    at the block's end, so use it only a few times in a process.
    """
    usual = gc.get_threshold()
    gc.set_threshold(*usual[:2], 2**30)
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(*usual)
