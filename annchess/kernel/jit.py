"""The one way to compile a function: numba, without the GIL, cached in the user's cache folder."""

import functools
import hashlib
import logging
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

import annchess
from annchess.folders import cache_folder

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])

_IMPORT = re.compile(r"^from annchess((?:\.\w+)+) import (\([^)]*\)|.*)", re.MULTILINE)


class _Notice(event.Listener):
    """Explains the wait, once, when one of our functions is not in the cache."""

    given = False

    def on_start(self, compiling: event.Event) -> None:
        if not self.given and compiling.data["dispatcher"].py_func.__module__.startswith("annchess."):
            self.given = True
            log.info("Compiling. This happens once for each part, and may take a minute.")

    def on_end(self, _compiling: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())


def _source_of(parts: list[str]) -> Path | None:
    candidates = (Path(root, *parts).with_suffix(".py") for root in annchess.__path__)
    return next((path for path in candidates if path.is_file()), None)


@functools.cache
def _sources_reached(source: Path) -> frozenset[Path]:
    """A file and every annchess module that it imports at top level, directly or not."""
    reached = {source}
    for dotted, names in _IMPORT.findall(source.read_text(encoding="utf-8")):
        parts = dotted[1:].split(".")
        for candidate in [parts, *([*parts, name] for name in re.findall(r"\w+", names))]:
            if imported := _source_of(candidate):
                reached |= _sources_reached(imported)
    return frozenset(reached)


@functools.cache
def _cache_for(source: Path) -> Path:
    # numba notices a change to a function's own file only, and would go on running the old code of a
    # callee from another file. So the folder is named after every file that the function can reach.
    digest = hashlib.sha256(numba.__version__.encode())
    for path in sorted(_sources_reached(source)):
        digest.update(path.read_bytes())
    return cache_folder() / "numba" / f"{source.stem}-{digest.hexdigest()[:16]}"


def _compiler(**options: Any) -> Callable[[Function], Function]:
    def compile_lazily(function: Function) -> Function:
        # numba reads this setting when it decorates, and other libraries' functions must not see ours.
        usual = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(_cache_for(Path(function.__code__.co_filename)))
        try:
            decorate = numba.njit(
                cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options
            )
            return cast(Function, decorate(function))
        finally:
            numba.config.CACHE_DIR = usual

    return compile_lazily


jit = _compiler()
"""For any compiled function."""

inline = _compiler(forceinline=True)
"""For small functions in hot loops."""

lean = _compiler(_nrt=False)
"""For functions that allocate nothing. Counting no references saves a third of the reader's time."""

vectorised = _compiler(fastmath=True)
"""For floating-point loops whose sums may be reordered."""
