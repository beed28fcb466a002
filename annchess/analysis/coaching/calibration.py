"""The few constants that turn the shipped model's opinions into ratings. `pipeline/coaching.py` fits them."""

import functools
import json
from typing import Any

from annchess.folders import PACKAGE_DATA

PATH = PACKAGE_DATA / "coaching.json"
VERSION = 1


@functools.cache
def constants(part: str) -> dict[str, Any]:
    """`rating` or `puzzles`."""
    return json.loads(PATH.read_bytes())[part]
