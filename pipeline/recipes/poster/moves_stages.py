"""The stages of the poster recipe under `--inputs moves`."""

from dataclasses import replace

import numpy as np

from annchess.evaluation.nnue.file import load_nnue
from annchess.kernel.slots import SLOTS
from annchess.models.file import Model
from annchess.pipeline.data.patterns import read_index
from annchess.pipeline.recipes.poster.expand_moves import LABEL, ensure_move_patterns
from annchess.pipeline.recipes.poster.settings import LEAST_POSITIONS_WITH_MOVES, PosterSettings
from annchess.pipeline.training.networks import train_networks
from annchess.pipeline.training.run import Run
from annchess.pipeline.training.slot_history import HELD_OUT, SlotHistory
from annchess.pipeline.training.summed import train_summed
from annchess.policies.networks import Networks
from annchess.policies.poster.move_inputs import INPUTS, WIDTH
from annchess.support.errors import InputError


def _over_common_network(history: SlotHistory) -> SlotHistory:
    """Return a history with each gain measured from epoch 0, where a slot's network is the common one.

    Gains over the base logits are far larger, and the three digits that a model keeps would hide these.
    """
    at_start = history.curves[:, :1]
    return replace(history, gains=history.gains - at_start[:, 0, HELD_OUT], curves=history.curves - at_start)


def train_moves(run: Run, settings: PosterSettings) -> Model:
    """Expand the store's games where needed, train the networks on them, and return the model.

    One common network comes first. Each slot's own starts from it and decays towards it, so that a rare
    move needs only to learn how it differs. Raises InputError if the store has too few games.
    """
    positions = run.dataset.positions - run.dataset.held_out_positions
    if positions < LEAST_POSITIONS_WITH_MOVES:
        raise InputError(
            f"Too few games to train on: they have {positions:,} positions that are not held out, and "
            f"--inputs moves needs {LEAST_POSITIONS_WITH_MOVES:,}, which is about 25 whole games. Add games."
        )
    run.stage(LABEL)
    files = ensure_move_patterns(run.cluster, run.store, run.dataset, settings.most_written)
    counts = read_index(run.store, files).counts
    common, patterns = train_summed(run, files, settings.common, settings.common_patterns(counts))
    if settings.one_network:
        networks = Networks.zeros(settings.common.layer_sizes(WIDTH))
        networks.assign(np.arange(SLOTS), common)
        run.record.by_slot["patterns"] = [0] * SLOTS
        run.note(patterns=patterns, fallbacks=SLOTS)
    else:
        networks, _ = train_networks(run, files, settings.networks, settings.rates(counts), common)
        assert run.slot_history
        run.slot_history = _over_common_network(run.slot_history)
    arrays = networks.narrowed().arrays() | {"networks.common": common}
    return Model("poster", INPUTS, arrays, nnue=load_nnue(None))
