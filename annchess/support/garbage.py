"""Sparing Python's garbage collector the objects that last as long as the process."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def without_long_pauses() -> Iterator[None]:
    """Keep full garbage collections, which stop every thread, away from the objects that the block makes.

    It is for a block that makes very many lasting ones, as compiling and importing TensorFlow do.
    """
    usual = gc.get_threshold()
    gc.set_threshold(*usual[:2], 2**30)
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(*usual)
