"""The stages of the standard recipe."""

import functools
import hashlib
import logging

from annchess.cluster.training.networks import train_networks
from annchess.cluster.training.rounds import train_in_rounds
from annchess.cluster.training.run import Run
from annchess.model.file import Model
from annchess.pipeline.data.patterns import has_patterns
from annchess.pipeline.recipes.standard.assemble import assemble, expand_reserved, final_weights, pattern_file
from annchess.pipeline.recipes.standard.rounds import SharedRounds
from annchess.pipeline.recipes.standard.settings import StandardSettings

log = logging.getLogger(__name__)


def _patterns(run: Run, rounds: SharedRounds) -> list[str]:
    """The files of the networks' patterns, which are named after the shared layers that they came from."""
    run.stage("standard patterns")
    weights = b"".join(weight.tobytes() for _, weight in sorted(final_weights(rounds).items()))
    weights_hash = hashlib.sha256(weights).hexdigest()[:16]
    files = {shard: pattern_file(rounds, weights_hash, shard) for shard in run.dataset.shards}
    if missing := [shard for shard, name in files.items() if not has_patterns(run.store, name)]:
        task = functools.partial(expand_reserved, rounds, weights_hash, len(files))
        list(run.cluster.run(task, missing, "standard patterns"))
    return list(files.values())


def train_standard(run: Run, settings: StandardSettings) -> Model:
    schedule = settings.schedule(run.dataset)
    rounds = train_in_rounds(run, "shared layers", SharedRounds, settings, schedule, settings.replicas)
    networks, _ = train_networks(run, _patterns(run, rounds), settings.networks)

    run.stage("book and tuning")
    networks_name, model_name = f"{rounds.folder}/networks.bin", f"{rounds.folder}/model.bin"
    run.store.put_arrays(networks_name, networks.arrays())
    task = functools.partial(assemble, rounds, run.dataset.shards, networks_name)
    list(run.cluster.run(task, [model_name], "book and tuning"))
    model = Model.from_bytes(run.store.get(model_name), run.store.url_of(model_name))
    if earned := model.about.get("held_out"):
        run.note(held_out_parts=earned)
        losses = (earned[part]["log_loss"] for part in ("shared_layers", "with_networks", "with_book"))
        log.info(
            "Held-out log-loss: shared layers %.4f, with the networks %.4f, with the book %.4f.", *losses
        )
    return model
