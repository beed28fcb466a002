"""Training the 1856 networks on a store's games, by either recipe."""

import time
from dataclasses import asdict, dataclass
from pathlib import Path

from annchess.cluster.recipes.poster import train_poster
from annchess.cluster.runtime.connect import Where
from annchess.cluster.training.jobs import Job, carry_out, recipe_of
from annchess.cluster.training.run import Run
from annchess.errors import StoreError
from annchess.features.inputs import ENCODING
from annchess.kernel.slots import SLOTS
from annchess.model.file import Model
from annchess.model.poster import INPUTS
from annchess.pipeline.data.patterns import DamagedPatterns
from annchess.pipeline.recipes.poster.settings import PosterSettings
from annchess.pipeline.recipes.standard.settings import StandardSettings
from annchess.pipeline.store.run_record import RunRecord
from annchess.pipeline.store.store import Store
from annchess.pipeline.training.held_out import held_out_hits
from annchess.players.spec import Spec

RecipeSettings = StandardSettings | PosterSettings
RECIPES = {"standard": StandardSettings, "poster": PosterSettings}
_USUAL = StandardSettings()


@dataclass(frozen=True)
class Training:
    model: str
    """The model's path or URL."""
    networks: int
    trained: int
    """How many of the networks this call published; the others were there already."""
    fallbacks: int
    """How many of the networks had too few examples, and give their recipe's default."""
    patterns: int
    """The "yes" and "no" patterns that the networks learned from."""
    held_out_top1: float | None
    """None if the store holds no games out."""
    seconds: float
    record: RunRecord

    @property
    def spec(self) -> str:
        return str(Spec("advisor", {"model": self.model}))


def train(
    store: Store | str | Path,
    name: str | None = None,
    settings: RecipeSettings = _USUAL,
    *,
    seed: int = 0,
    cluster: Where = None,
    replace: bool = False,
    out: Path | str | None = None,
) -> Training:
    """Train `models/NAME.annchess` by the recipe that the settings belong to, doing only what is missing.

    The name defaults to the recipe's, and `out` receives a copy.
    Without `replace`, no model from other settings or data is overwritten.
    """
    began, recipe, store = time.monotonic(), recipe_of(settings, RECIPES), Store.at(store)
    job = Job(
        recipe,
        asdict(settings),
        INPUTS if recipe == "poster" else ENCODING,
        lambda run: _measured(run, _train_despite_damage(run, settings)),
    )
    record, trained = carry_out(job, store, recipe if name is None else name, seed, cluster, replace, out)
    fallbacks, patterns, top1 = (record.figures[key] for key in ("fallbacks", "patterns", "held_out_top1"))
    model, seconds = store.url_of(record.model or ""), time.monotonic() - began
    return Training(model, SLOTS, trained, fallbacks, patterns, top1, seconds, record)


def _train_despite_damage(run: Run, settings: RecipeSettings) -> Model:
    from annchess.cluster.recipes.standard import train_standard

    damaged: set[str] = set()
    while True:
        try:
            if isinstance(settings, PosterSettings):
                return train_poster(run, settings)
            return train_standard(run, settings)
        except DamagedPatterns as error:
            if str(error) in damaged:
                raise StoreError(f"{error} Writing it again did not help: check the store's disk.") from error
            damaged.add(str(error))
            run.failed(f"{error} It is being written again.")


def _measured(run: Run, model: Model) -> Model:
    """The model itself, once its held-out accuracy is in the run's record."""
    run.stage("measuring held-out accuracy")
    record = run.record
    played, predicted = held_out_hits(run.store, run.dataset, model)
    top1 = float(predicted.sum() / played.sum()) if played.any() else None
    record.by_slot |= {"played": played.tolist(), "predicted": predicted.tolist()}
    run.note(held_out_top1=top1, held_out_positions=int(played.sum()))
    return model
