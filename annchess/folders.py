"""Where annchess keeps files between runs."""

import os
from pathlib import Path

import platformdirs

PACKAGE_DATA = Path(__file__).parent / "data"


def cache_folder() -> Path:
    """Compiled code and downloaded models; safe to delete."""
    return Path(os.environ.get("ANNCHESS_CACHE") or platformdirs.user_cache_dir("annchess", False))


def people_folder() -> Path:
    """The models that `imitate` saves by name."""
    return Path(os.environ.get("ANNCHESS_HOME") or platformdirs.user_data_dir("annchess", False)) / "people"
