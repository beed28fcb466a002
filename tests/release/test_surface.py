"""Programs written against a release keep working: all that it offered is still there, and more may be."""

import json
from pathlib import Path

import pytest
from release.surface import PARTS

RELEASES = [json.loads(path.read_text()) for path in sorted(Path(__file__).parent.glob("[0-9]*.json"))]


def breaks(old, new, path=""):
    """What a caller of `old` would miss in `new`."""
    if isinstance(old, dict):
        for key, value in old.items():
            yield from breaks(value, new[key], f"{path}/{key}") if key in new else [f"{path}/{key} is gone"]
        if path.endswith("/defaults"):
            yield from (f"{path}/{k} is required" for k in new.keys() - old.keys() if new[k] == "required")
        if path.endswith("/flags"):
            yield from (f"{path}/{k} is required" for k in new.keys() - old.keys() if new[k]["required"])
    elif isinstance(old, list):
        yield from (f"{path} lacks {item}" for item in old if item not in new)
    elif path.endswith("/positional"):
        if new.split()[: len(old.split())] != old.split():
            yield f"{path} was {old} and is {new}"
    elif new != old and old != "required" and not (path.endswith("/required") and old):
        yield f"{path} was {old} and is {new}"


@pytest.mark.parametrize("part", PARTS)
def test_what_was_released_is_still_offered(part):
    offered = PARTS[part]()
    assert RELEASES and all(release[part] for release in RELEASES)
    assert not [lost for release in RELEASES for lost in breaks(release[part], offered)]


@pytest.mark.parametrize(
    ("change", "count"),
    [
        ({"positional": "a b c", "defaults": {"a": "1", "b": "2", "c": "3"}, "fields": ["z", "a"]}, 0),
        ({"positional": "b a"}, 1),
        ({"defaults": {"a": "required"}}, 1),
        ({"defaults": {"a": "required", "b": "3"}}, 1),
        ({"defaults": {"a": "required", "b": "2", "c": "required"}}, 1),
        ({"fields": []}, 1),
    ],
)
def test_only_additions_pass(change, count):
    old = {"positional": "a b", "defaults": {"a": "required", "b": "2"}, "fields": ["a"]}
    assert len(list(breaks(old, old | change))) == count
