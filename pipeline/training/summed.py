"""One network for all slots, trained by Rprop on a gradient that the workers sum.

A sample of the patterns is stored in parts. In each epoch every part is a task that returns its gradient. The
client adds those up in a fixed order and takes the step, so any number of workers give the same result.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import numpy as np

from annchess.cluster.store.store import Store
from annchess.kernel.slots import SLOTS
from annchess.pipeline.data.patterns import Patterns, read_index, read_patterns
from annchess.pipeline.training.curves import COMMON_NETWORK
from annchess.pipeline.training.network_settings import GROW, MAX_STEP, MIN_STEP, SHRINK, NetworkSettings
from annchess.pipeline.training.run import Run
from annchess.pipeline.training.scaling import Scaling, Sums, first_parameters, folded, scaling_of
from annchess.support.errors import AnnchessError
from annchess.support.progress import Progress
from annchess.support.records import digest

if TYPE_CHECKING:
    from annchess.pipeline.training.rprop import Chunks

_PART_PATTERNS = 125_000
"""About the most in a part. Its task then takes ten times as long as Dask needs to hand it out."""
_PARTS_MULTIPLE = 4
"""The parts come in fours, so that two or four workers get equal shares."""
_KEPT_PARTS = 16
"""A worker keeps so many in memory, which is 0.8 GB, and reads any others again in every epoch."""
_EPOCHS_PER_CHECKPOINT = 10

_kept_parts: dict[tuple[Store, str], tuple["Chunks", np.ndarray]] = {}
"""The first that this worker read. Parts come round in turn, so keeping the latest would never find one."""


@dataclass
class _Search:
    """What one epoch hands to the next, as a checkpoint stores it. The first four are float32[W + U]."""

    parameters: np.ndarray
    signs: np.ndarray
    steps: np.ndarray
    best_parameters: np.ndarray
    history: np.ndarray
    """float64[epochs so far, 3]: the objective, and the mean loss of the training and held-out patterns."""

    def record(self, objective: float, training_loss: float, held_out_loss: float) -> None:
        """Add the figures of the current parameters, and keep those if their objective is the lowest yet."""
        if objective < self.history[:, 0].min(initial=np.inf):
            self.best_parameters = self.parameters
        self.history = np.vstack([self.history, [objective, training_loss, held_out_loss]])

    def step(self, gradient: np.ndarray, scaling: Scaling, units: int) -> None:
        """Take one iRprop- step, as `rprop.rprop_step` does. `units` is the width of the first layer."""
        signs = np.sign(scaling.whitened(gradient, units))
        agreement = signs * self.signs
        factors = np.select([agreement > 0, agreement < 0], [GROW, SHRINK], 1).astype(np.float32)
        self.steps = np.clip(self.steps * factors, MIN_STEP, MAX_STEP)
        self.signs = np.where(agreement < 0, 0, signs)
        self.parameters = self.parameters - scaling.whitened(self.signs * self.steps, units)


def _write_parts(store: Store, share: float, file_and_parts: tuple[str, Sequence[str]]) -> None:
    """Store a `share` of a pattern file's patterns, dealt out evenly among some parts' names."""
    file, parts = file_and_parts
    patterns = read_patterns(store, [file], rates=np.full((SLOTS, 2), share))
    for number, name in enumerate(parts):
        store.put_arrays(name, patterns.take(slice(number, None, len(parts))).columns())


def _scaling_of_part(store: Store, name: str, settings: NetworkSettings) -> Scaling:
    """Return how training scales the inputs, judged by the patterns of one part."""
    return scaling_of(store.get_arrays(name)["inputs"], settings, whiten=True)


def _chunks_of_part(store: Store, name: str) -> tuple["Chunks", np.ndarray]:
    """Return a part as `rprop.chunked` lays it out. A part's name says what it holds, so this can be kept."""
    from annchess.pipeline.training.rprop import chunked  # only workers load TensorFlow

    if (store, name) in _kept_parts:
        return _kept_parts[store, name]
    part = chunked(*Patterns(**store.get_arrays(name)).split())
    if len(_kept_parts) < _KEPT_PARTS:
        _kept_parts[store, name] = part
    return part


def _forget_parts() -> None:
    """Free the memory of this worker's parts."""
    _kept_parts.clear()


def _sums_of_part(
    store: Store, sizes: tuple[int, ...], scaling: Scaling, parameters: np.ndarray, name: str
) -> Sums:
    """Return the losses and the gradient of a network's `parameters` over the part `name`."""
    from annchess.pipeline.training.rprop import sums_over

    chunks, weights = _chunks_of_part(store, name)
    return sums_over(chunks, weights, sizes, scaling, parameters)


def _stored_parts(run: Run, files: Sequence[str], folder: str, wanted: int, total: int) -> list[str]:
    """Have the workers store about `wanted` of the files' `total` patterns, and return the parts' names."""
    part_count = _PARTS_MULTIPLE * math.ceil(wanted / _PART_PATTERNS / _PARTS_MULTIPLE)
    file_count = min(len(files), max(part_count, math.ceil(len(files) * wanted / total)))
    sources = [files[number * len(files) // file_count] for number in range(file_count)]
    parts = [f"{folder}/part-{number}.bin" for number in range(max(part_count, file_count))]
    items = [(file, parts[number::file_count]) for number, file in enumerate(sources)]
    task = functools.partial(_write_parts, run.store, wanted / read_index(run.store, sources).counts.sum())
    with Progress("sampling patterns", file_count, brief=True) as progress:
        list(run.cluster.as_completed(task, items, progress, label=COMMON_NETWORK))
    return parts


def _first_search(run: Run, checkpoint: str, sizes: tuple[int, ...], settings: NetworkSettings) -> _Search:
    """Return the search in the store's object `checkpoint`, or else one that starts from random weights."""
    if run.has_sound(checkpoint):
        return _Search(**run.store.get_arrays(checkpoint))
    start = first_parameters(sizes, settings, np.random.default_rng(run.seed))
    steps = np.full_like(start, settings.first_step)
    return _Search(start, np.zeros_like(start), steps, start, np.empty((0, 3)))


def _trained(
    run: Run, parts: Sequence[str], checkpoint: str, sizes: tuple[int, ...], settings: NetworkSettings
) -> dict[str, np.ndarray]:
    """Train on some stored parts, and return the best `parameters`, the `history` and how many `patterns`."""
    scaling = run.cluster.run_one(
        functools.partial(_scaling_of_part, run.store, parts[0], settings), COMMON_NETWORK
    )
    search = _first_search(run, checkpoint, sizes, settings)
    passes = settings.epochs + 1  # the last measures what the last step did
    with Progress(COMMON_NETWORK, passes * len(parts), "parts", len(search.history) * len(parts)) as progress:
        while True:
            task = functools.partial(_sums_of_part, run.store, sizes, scaling.plain, search.parameters)
            sums = list(run.cluster.map(task, parts, progress))
            losses = np.sum([part.losses for part in sums], axis=0)
            weights = np.sum([part.weights for part in sums], axis=0)
            objective = losses[0] + settings.decay / 2 * np.square(search.parameters).sum()
            if not np.isfinite(objective):
                raise AnnchessError("The common network diverged. Train with a lower --first-step.")
            with np.errstate(invalid="ignore"):  # no pattern may be held out
                search.record(objective, *(losses / weights))
            if len(search.history) == passes:
                break
            gradient = np.sum([part.gradient for part in sums], axis=0) + settings.decay * search.parameters
            search.step(gradient, scaling, sizes[1])
            if len(search.history) % _EPOCHS_PER_CHECKPOINT == 0:
                run.store.put_arrays(checkpoint, vars(search))
            run.save_soon()
    parameters = folded(search.best_parameters, sizes, scaling, settings.input_scale)
    return {"parameters": parameters, "history": search.history, "patterns": np.array(int(weights[0]))}


def train_summed(
    run: Run, files: Sequence[str], settings: NetworkSettings, most_patterns: int
) -> tuple[np.ndarray, int]:
    """Train one network on about `most_patterns` from all slots of some files, unless the store has it.

    Returns its parameters, float32[W + U], and how many patterns it learned from. The files must have draws.
    """
    run.stage(COMMON_NETWORK)
    index = read_index(run.store, files)
    folder = f"{run.folder}/summed-{digest(index.checksum, asdict(settings), most_patterns)}"
    name = f"{folder}/network.bin"
    if not run.has_sound(name):
        run.cluster.on_every_worker(_forget_parts)  # those of an interrupted run
        total = int(index.counts.sum())
        parts = _stored_parts(run, files, folder, min(most_patterns, total), total)
        network = _trained(run, parts, f"{folder}/search.bin", settings.layer_sizes(index.width), settings)
        run.store.put_arrays(name, network)
        run.cluster.on_every_worker(_forget_parts)
    stored = run.store.get_arrays(name)
    for epoch, (_objective, loss, held_out_loss) in enumerate(stored["history"]):
        run.point(COMMON_NETWORK, epoch, loss=loss, held_out_loss=held_out_loss)
    return stored["parameters"], int(stored["patterns"])
