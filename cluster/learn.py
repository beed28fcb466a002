"""The other learners: AlphaZero, Expert Iteration, SARSA and Q-learning."""

import dataclasses
import hashlib
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from annchess.alphazero import network
from annchess.cluster.recipes.alphazero import learn_by_self_play, learn_supervised
from annchess.cluster.recipes.linear import learn_linear
from annchess.cluster.runtime.connect import Where
from annchess.cluster.training.jobs import Job, carry_out, recipe_of
from annchess.cluster.training.run import Run
from annchess.credentials import redact
from annchess.errors import UsageError
from annchess.matches.specs import identity
from annchess.model import linear
from annchess.model.file import Model
from annchess.model.library import load_model
from annchess.pipeline.recipes.alphazero.settings import AlphaZeroSettings, SelfPlaySettings, TowerSettings
from annchess.pipeline.recipes.linear.lessons import COMPILED
from annchess.pipeline.recipes.linear.settings import QLearningSettings, SarsaSettings
from annchess.pipeline.store.checkpoints import checkpoint_name
from annchess.pipeline.store.run_record import RunRecord
from annchess.pipeline.store.store import Store
from annchess.players.spec import Spec

LearnerSettings = AlphaZeroSettings | SelfPlaySettings | SarsaSettings | QLearningSettings

LEARNERS = {
    "alphazero": AlphaZeroSettings,
    "self-play": SelfPlaySettings,
    "sarsa": SarsaSettings,
    "qlearning": QLearningSettings,
}
_FIGURES = ("held_out_top1", "elo_above_random", "promoted", "piece_values")
_WORK: dict[str, Callable[[Run, Any], Model]] = {
    "alphazero": learn_supervised,
    "self-play": learn_by_self_play,
    "sarsa": learn_linear,
    "qlearning": learn_linear,
}


@dataclass(frozen=True)
class Learning:
    model: str
    """The model's path or URL in the store."""
    seconds: float
    record: RunRecord

    @property
    def spec(self) -> str:
        return str(Spec(self.record.player, {"model": self.model}))

    @property
    def figures(self) -> dict[str, Any]:
        """Those that apply to the learner."""
        return {name: self.record.figures[name] for name in _FIGURES if name in self.record.figures}


def _first_network(settings: TowerSettings, seed: int) -> Model:
    asked = settings.blocks, settings.channels
    if not settings.start:
        return network.model_of(network.first_weights(*asked, np.random.default_rng([seed, 2])))
    weights = network.weights_of(load_model(settings.start))
    blocks, channels = network.shape_of(weights)
    if settings.blocks not in (blocks, TowerSettings.blocks) or settings.channels not in (
        channels,
        TowerSettings.channels,
    ):
        raise UsageError(
            f"The model to start from has {blocks} blocks of {channels} channels. "
            "Leave out --blocks and --channels."
        )
    return network.model_of(weights)


def learn(
    store: Store | str | Path,
    name: str,
    settings: LearnerSettings,
    *,
    seed: int = 0,
    cluster: Where = None,
    replace: bool = False,
    out: Path | str | None = None,
) -> Learning:
    """As `train`, for the learner that the settings belong to. Only `AlphaZeroSettings` needs games."""
    began, recipe = time.monotonic(), recipe_of(settings, LEARNERS)
    if isinstance(settings, TowerSettings):
        first = _first_network(settings, seed)
        blocks, channels = network.shape_of(first.arrays)
        settings = dataclasses.replace(
            settings, blocks=blocks, channels=channels, start=redact(settings.start)
        )
        marks = [first.inputs, hashlib.sha256(first.to_bytes()).hexdigest() if settings.start else ""]
    else:
        first, opponent = linear.model_of(np.zeros(linear.SHAPE)), Spec.parse(settings.opponent)
        marks = [first.inputs, *([] if str(opponent) in COMPILED else identity(opponent))]

    def from_the_first(run: Run) -> Model:
        run.store.put_plain(checkpoint_name(run.folder, 0), first.to_bytes())
        return _WORK[recipe](run, settings)

    shown = {
        key: redact(value) if isinstance(value, str) else value for key, value in asdict(settings).items()
    }
    job = Job(
        recipe,
        shown,
        marks,
        from_the_first,
        isinstance(settings, AlphaZeroSettings),
        marked_by_content=("start",),
    )
    store = Store.at(store)
    record, _ = carry_out(job, store, name, seed, cluster, replace, out)
    return Learning(store.url_of(record.model or ""), time.monotonic() - began, record)
