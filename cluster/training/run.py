"""A training run in progress: what a recipe works with, and where it reports."""

import logging
import math
import time
from collections.abc import Callable
from typing import Any

from annchess.cluster.runtime.connect import Cluster
from annchess.pipeline.data.dataset import Dataset
from annchess.pipeline.store.run_record import RunRecord
from annchess.pipeline.store.store import Store

log = logging.getLogger(__name__)

_SAVE_EVERY = 2.0


class Run:
    """Reports go into the run's record, which `status` and the HTML report read."""

    def __init__(self, cluster: Cluster, store: Store, dataset: Dataset, record: RunRecord) -> None:
        self.cluster, self.store, self.dataset, self.record = cluster, store, dataset, record
        self.name, self.seed, self.folder = record.name, record.seed, record.folder
        self.trained = 0
        """The networks trained in this attempt."""
        self._saved_at = time.monotonic()
        # A borrowed cluster has done other work, which is not this run's.
        self._failures_seen = len(cluster.failures)
        self._seconds_seen = {worker: dict(stages) for worker, stages in cluster.seconds_by_worker.items()}

    def stage(self, label: str) -> None:
        self.record.stage = label
        self.save()

    def point(self, curve: str, x: float, **values: float) -> None:
        """Add to a learning curve. Values that were given for the same `x` before are replaced."""
        points = {point["x"]: point for point in self.record.curves.get(curve, [])}
        finite = {name: float(value) for name, value in values.items() if math.isfinite(value)}
        points[float(x)] = {**points.get(float(x), {}), "x": float(x), **finite}
        self.record.curves[curve] = [points[at] for at in sorted(points)]
        self.save_soon()

    def note(self, **figures: Any) -> None:
        """Record JSON values for the report."""
        self.record.figures.update(figures)
        self.save_soon()

    def failed(self, message: str) -> None:
        """Report a failure that the run survives."""
        log.warning("%s", message)
        self.record.failures.append(message)
        self.save_soon()

    def has_sound(self, name: str, is_sound: Callable[[Store, str], bool] = Store.intact) -> bool:
        """Whether an object can be used. One that is there but damaged is reported."""
        if is_sound(self.store, name):
            return True
        if self.store.has(name):
            self.failed(f"{self.store.url_of(name)} is damaged, and is not used.")
        return False

    def save_soon(self) -> None:
        if time.monotonic() - self._saved_at >= _SAVE_EVERY:
            self.save()

    def save(self) -> None:
        record, now = self.record, time.monotonic()
        record.seconds += now - self._saved_at
        record.updated, self._saved_at = time.time(), now
        record.failures += self.cluster.failures[self._failures_seen :]
        self._failures_seen = len(self.cluster.failures)
        for worker, stages in self.cluster.seconds_by_worker.items():
            seen = self._seconds_seen.setdefault(worker, {})
            for stage, seconds in stages.items():
                if more := seconds - seen.get(stage, 0.0):
                    totals = record.workers.setdefault(worker, {})
                    totals[stage], seen[stage] = totals.get(stage, 0.0) + more, seconds
        record.save(self.store)
