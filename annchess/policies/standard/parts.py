"""What the arrays of a `standard` model hold, and putting them together again."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from annchess.evaluation.nnue import file as nnue
from annchess.evaluation.nnue.network import Nnue
from annchess.models.about import About
from annchess.models.file import Model, PlaySettings
from annchess.policies.networks import Networks, row_lengths
from annchess.policies.standard import shared_weights
from annchess.policies.standard.book import Book
from annchess.policies.standard.groups import EVALUATION, Groups, encoding_of, groups_in
from annchess.policies.standard.lookahead import LOOKAHEAD_FEATURES
from annchess.policies.standard.probe import PROBE, THRIFTY_PROBE
from annchess.support.errors import ModelError

NETWORK_INPUTS = shared_weights.MOVE_VECTOR + shared_weights.SUMMARY
"""What each move's network sees of the shared layers. With look-ahead, LOOKAHEAD_FEATURES more follow."""
_PROBE_PREFIX = "probe."
_COMMON_NETWORK = "networks.common"


@dataclass(frozen=True)
class StandardParts:
    """The parts of a `standard` model, checked to fit together."""

    weights: Mapping[str, np.ndarray]
    """Those of the shared layers, by name."""
    networks: Networks
    book: Book
    groups: Groups = ()
    """The inputs that it has beyond those of every `standard` model."""
    probe: Model | None = None
    """The NNUE of the look-ahead and of the `evaluation` inputs; None for a model with neither."""
    common: np.ndarray | None = None
    """float32[W + U]: with look-ahead, the parameters of the network that all 1856 started from."""
    thrifty: bool = False
    """Whether the look-ahead leaves out its deepest search where that does not pay."""

    @staticmethod
    def of(model: Model) -> "StandardParts":
        """Take a model apart. Unknown inputs raise ModelError, and arrays that do not fit ValueError."""
        encoding, _, probe_version = model.inputs.partition("/")
        if probe_version not in ("", PROBE, THRIFTY_PROBE):
            raise ModelError(
                f"The model looks ahead with {probe_version!r}, and this annchess has {PROBE!r} "
                f"and {THRIFTY_PROBE!r}."
            )
        looks_ahead = bool(probe_version)
        groups = groups_in(encoding)

        networks = Networks.from_arrays(model.arrays)
        inputs = NETWORK_INPUTS + LOOKAHEAD_FEATURES if looks_ahead else NETWORK_INPUTS
        if networks.sizes[0] != inputs:
            raise ValueError(f"the networks have {networks.sizes[0]} inputs, not {inputs}")

        probe = _stored_probe(model) if looks_ahead or EVALUATION in groups else None
        common = None
        if looks_ahead:
            common = model.arrays[_COMMON_NETWORK].reshape(sum(row_lengths(networks.sizes)))
        weights = shared_weights.from_arrays(model.arrays, groups)
        book = Book.from_arrays(model.arrays)
        return StandardParts(weights, networks, book, groups, probe, common, probe_version == THRIFTY_PROBE)

    @property
    def nnue(self) -> Nnue | None:
        """The `probe`, packed anew for compiled code."""
        return Nnue.packed(self.probe.arrays) if self.probe else None

    def model(self, play: PlaySettings, about: About) -> Model:
        """Return the model that holds these parts, with its weights narrowed as files store them."""
        arrays = shared_weights.to_arrays(self.weights)
        arrays |= self.networks.narrowed().arrays()
        arrays |= self.book.arrays()
        inputs = encoding_of(self.groups)
        if self.probe:
            # It is kept apart from any NNUE that the model plays with, which a sweep may replace.
            arrays |= {_PROBE_PREFIX + name: array for name, array in self.probe.arrays.items()}
        if self.common is not None:
            arrays[_COMMON_NETWORK] = self.common
            inputs = f"{inputs}/{THRIFTY_PROBE if self.thrifty else PROBE}"
        return Model("standard", inputs, arrays, play, about)


def _stored_probe(model: Model) -> Model:
    """Return the NNUE that a model's look-ahead and `evaluation` inputs use, as a checked model."""
    arrays = {
        name.removeprefix(_PROBE_PREFIX): array
        for name, array in model.arrays.items()
        if name.startswith(_PROBE_PREFIX)
    }
    return nnue.load_nnue(None, Model(nnue.RECIPE, nnue.INPUTS, arrays))
