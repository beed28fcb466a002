"""The settings of the poster recipe, and the sample of patterns that they choose."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from annchess.pipeline.settings import check_settings, dependent_setting, fill_dependent_settings, setting
from annchess.pipeline.training.network_settings import NetworkSettings
from annchess.policies.networks import row_lengths
from annchess.policies.poster import move_inputs
from annchess.policies.poster.policy import INPUT_SCALE, SQUARES
from annchess.support.errors import UsageError

MOVES = "moves"
_WIDTHS = {"squares": SQUARES, MOVES: move_inputs.WIDTH}
"""How many inputs a network has, by the name that --inputs takes."""
LEAST_POSITIONS_WITH_MOVES = 2000
MOST_SLOT_PATTERNS = 100_000
_MOVES_DEFAULTS = {
    "hidden": (32, 16),
    "epochs": 15,
    "decay": 100.0,
    "max_patterns": MOST_SLOT_PATTERNS,
    "min_examples": 2,
}
_ONE_NETWORK_DEFAULTS = _MOVES_DEFAULTS | {"epochs": 100, "decay": 20.0, "max_patterns": 2_000_000}
_NO_RATIO = 3.0
_WHITEN_FROM = 10_000
"""Patterns. A slot with fewer converges without it, in about the time that whitening takes."""

_COMMON_EPOCHS = 60
_COMMON_DECAY = 20.0
_COMMON_SHARE = 0.25
_LEAST_COMMON_PATTERNS = 200_000
_MOST_COMMON_PATTERNS = 2_000_000
"""The network that the slots start from learns from a share of their patterns, within these bounds."""

_MOST_WEIGHTS = 250_000
"""For one network: the client holds all 1856 as float32, which makes this 1.9 GB."""


@dataclass(frozen=True, kw_only=True)
class PosterSettings:
    """The flags of `train --recipe poster`. Some defaults depend on `inputs` and `one_network`."""

    inputs: str = setting(
        "squares", "`squares`, the original's 64, or `moves`, which adds facts about the move."
    )
    one_network: bool = setting(
        False, "With --inputs moves, train one network for all slots, to compare the 1856 with."
    )
    hidden: tuple[int, ...] = dependent_setting(
        (128, 128), "The widths of the tanh layers; 32,16 for --inputs moves.", 1, 1024
    )
    epochs: int = dependent_setting(
        25, "Rprop's passes over a slot's patterns; 15 for --inputs moves, 100 for --one-network.", 1, 100_000
    )
    common_epochs: int = setting(
        _COMMON_EPOCHS, "With --inputs moves, the epochs of the network that the 1856 start from.", 1, 100_000
    )
    decay: float = dependent_setting(
        3.0, "Weight decay, on the summed loss; 100 for --inputs moves, 20 for --one-network.", 0, 1e9
    )
    first_step: float = setting(0.01, "Rprop's first step.", 1e-6, 1)
    first_weights: float = setting(1.0, "The spread of the random first weights.", 1e-3, 100)
    no_ratio: float = setting(_NO_RATIO, 'The most "no" patterns for each "yes", of squares.', 0.1, 1000)
    max_patterns: int = dependent_setting(
        200_000,
        "About the most patterns that one network learns from; "
        "100000 for --inputs moves, 2000000 for --one-network.",
        100,
    )
    min_examples: int = dependent_setting(
        8, 'A slot with fewer "yes" or "no" patterns is not trained; 2 for --inputs moves.', 1
    )

    def __post_init__(self) -> None:
        self._fill_defaults()
        check_settings(self)
        if self.inputs not in _WIDTHS:
            raise UsageError(f"The poster recipe's --inputs is {' or '.join(_WIDTHS)}, not {self.inputs!r}.")
        if self.one_network and self.inputs != MOVES:
            raise UsageError("--one-network needs --inputs moves: squares do not say which move is meant.")
        if self.inputs == MOVES and self.no_ratio != _NO_RATIO:
            raise UsageError("--no-ratio is for squares. --inputs moves samples by how good a move is.")
        if self.common_epochs != _COMMON_EPOCHS and (self.inputs != MOVES or self.one_network):
            raise UsageError("--common-epochs is for the 1856 networks of --inputs moves. Use --epochs.")
        weights, _ = row_lengths((_WIDTHS[self.inputs], *self.hidden, 1))
        if not self.hidden or weights > _MOST_WEIGHTS:
            raise UsageError(f"--hidden must give at least one layer and at most {_MOST_WEIGHTS:,} weights.")

    @property
    def most_written(self) -> int:
        """About the most patterns that are written for one slot under `--inputs moves`."""
        # Runs that want no more than the default share their pattern files.
        return MOST_SLOT_PATTERNS if self.one_network else max(MOST_SLOT_PATTERNS, self.max_patterns)

    def _fill_defaults(self) -> None:
        """Give each dependent setting that was not given its default for these inputs, in place."""
        defaults: dict[str, Any] = {}
        if self.inputs == MOVES:
            defaults = _ONE_NETWORK_DEFAULTS if self.one_network else _MOVES_DEFAULTS
        fill_dependent_settings(self, **defaults)

    @property
    def networks(self) -> NetworkSettings:
        """How each of the 1856 networks is trained."""
        of_squares = NetworkSettings(
            hidden=tuple(self.hidden),
            epochs=self.epochs,
            decay=self.decay,
            first_step=self.first_step,
            first_weights=self.first_weights,
            zero_output=False,
            input_scale=INPUT_SCALE,
            input_spread=0.45,
            min_examples=self.min_examples,
        )
        if self.inputs != MOVES:
            return of_squares
        return replace(
            of_squares, input_scale=move_inputs.INPUT_SCALE, input_spread=0.5, whiten_from=_WHITEN_FROM
        )

    @property
    def common(self) -> NetworkSettings:
        """How the network for all slots is trained under `--inputs moves`."""
        if self.one_network:
            return self.networks
        return replace(self.networks, epochs=self.common_epochs, decay=_COMMON_DECAY)

    def common_patterns(self, counts: np.ndarray) -> int:
        """Return the most patterns that the network for all slots learns from, given the stored `counts`."""
        if self.one_network:
            return self.max_patterns
        return int(np.clip(_COMMON_SHARE * counts.sum(), _LEAST_COMMON_PATTERNS, _MOST_COMMON_PATTERNS))

    def rates(self, counts: np.ndarray) -> np.ndarray:
        """Return float64[SLOTS, 2]: the share to use of each slot's stored `counts` of "no" and "yes".

        With squares as inputs, the "no" are thinned to `no_ratio`. Then both are thinned to `max_patterns`.
        """
        stored_no, yes = counts.T
        most_no = np.inf if self.inputs == MOVES else np.maximum(self.no_ratio * yes, self.min_examples)
        no = np.minimum(stored_no, most_no)
        capped_share = self.max_patterns / np.maximum(no + yes, self.max_patterns)
        wanted = np.stack([no, yes], axis=1) * capped_share[:, None]
        return wanted / np.maximum(counts, 1)
