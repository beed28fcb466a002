"""Where annchess keeps files between runs."""

import atexit
import functools
import logging
import os
import shutil
import tempfile
from pathlib import Path

import platformdirs

log = logging.getLogger(__name__)

PACKAGE_DATA = Path(__file__).parent / "data"


def cache_folder() -> Path:
    """Compiled code and unfinished matches; safe to delete."""
    return _usable_cache(os.environ.get("ANNCHESS_CACHE"))


@functools.cache
def _usable_cache(chosen: str | None) -> Path:
    try:
        folder = Path(chosen or platformdirs.user_cache_dir("annchess", False))
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        return folder
    except (OSError, RuntimeError) as error:  # a read-only home, or none
        log.warning(
            "There is no cache (%s), so every start compiles again. Set ANNCHESS_CACHE to a writable folder.",
            error,
        )
    # A new private folder, because cached code is run. Workers inherit it.
    private = os.environ["ANNCHESS_CACHE"] = tempfile.mkdtemp(prefix="annchess-")
    atexit.register(shutil.rmtree, private, ignore_errors=True)
    return Path(private)


def people_folder() -> Path:
    """The models that `imitate` saves by name."""
    return Path(os.environ.get("ANNCHESS_HOME") or platformdirs.user_data_dir("annchess", False)) / "people"
