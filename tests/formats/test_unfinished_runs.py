"""Runs that the first release left unfinished go on from where they stopped."""

import shutil
import tarfile
from pathlib import Path

import pytest

from annchess import InputError, PosterSettings, StandardSettings, Store, inspect_model, train
from annchess.pipeline.training.run_record import read_records

V1 = Path(__file__).parent / "v1"


@pytest.fixture
def store(tmp_path):
    """With a `standard` run stopped after one round of two, and a `poster` run after three groups."""
    shutil.copytree(V1 / "store", tmp_path / "store")
    with tarfile.open(V1 / "unfinished-runs.tar.xz") as runs:
        runs.extractall(tmp_path / "store")
    return Store(tmp_path / "store")


def test_standard_trains_only_its_last_round(store, cluster):
    (first,) = Path(store.url).rglob("000001.bin")
    written = first.stat().st_mtime_ns
    shape = {"width": 8, "blocks": 0, "square_width": 1, "channels": 2, "move_width": 8, "hidden": (1,)}
    settings = StandardSettings(**shape, batch=1, passes=1.2, replicas=1, epochs=1)
    # The store has too few games for any network, which shows only after the rounds.
    with pytest.raises(InputError, match="Too few games"):
        train(store, "standard", settings, cluster=cluster)
    (record,) = (record for record in read_records(store) if record.name == "standard")
    assert sorted(path.name for path in first.parent.iterdir()) == ["000001.bin", "000002.bin"]
    assert first.stat().st_mtime_ns == written
    assert [point["x"] for point in record.curves["shared layers"]] == [1, 2]
    assert (record.stage, len(record.failures)) == ("1856 networks", 1)


def test_poster_trains_only_its_missing_groups(store, cluster):
    groups = store.list("runs/poster")
    published = sum(len(store.get_arrays(name)["slots"]) for name in groups if name.endswith(".group"))
    done = train(store, "poster", PosterSettings(hidden=(1,), epochs=1, min_examples=1), cluster=cluster)
    assert 0 < done.trained == 1856 - done.fallbacks - published < 1856 - done.fallbacks
    assert (done.patterns, done.record.failures) == (134, [])
    found = inspect_model(done.model)
    assert {bool(slot.curve) for slot in found.slots if slot.trained} == {True, False}
    assert "of its networks" in found.notes[0]
