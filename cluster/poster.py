"""The stages of the poster recipe."""

import functools
import logging

from annchess.cluster.connect import Cluster
from annchess.cluster.networks import train_sampled_networks
from annchess.cluster.run import Run
from annchess.model.file import Model
from annchess.pipeline.dataset import Dataset
from annchess.pipeline.patterns import read_index, whole_patterns
from annchess.pipeline.poster.assemble import poster_model
from annchess.pipeline.poster.expand import expand_shard, pattern_file, pattern_folder
from annchess.pipeline.poster.settings import PosterSettings
from annchess.pipeline.store import Store

log = logging.getLogger(__name__)


def ensure_patterns(cluster: Cluster, store: Store, dataset: Dataset) -> int:
    """Expand the shards whose patterns are missing or cut off. Returns how many patterns the store has."""
    folder = pattern_folder(dataset.split)
    whole = whole_patterns(store, folder)
    missing = [shard for shard in dataset.shards if pattern_file(dataset, shard) not in whole]
    if missing:
        task = functools.partial(expand_shard, store, dataset.split)
        for shard, patterns in cluster.run(task, missing, "poster patterns"):
            whole[pattern_file(dataset, shard)] = patterns
    return sum(whole[pattern_file(dataset, shard)] for shard in dataset.shards)


def train_poster(run: Run, settings: PosterSettings) -> Model:
    run.stage("poster patterns")
    ensure_patterns(run.cluster, run.store, run.dataset)
    files = [pattern_file(run.dataset, shard) for shard in run.dataset.shards]
    index = read_index(run.store, files)
    networks, used = train_sampled_networks(run, files, settings.networks, settings.rates(index.counts))
    if not used.any():
        log.warning("No move has enough examples to train on, so the model ignores the board. Add games.")
    return poster_model(networks, used, index.seen)
