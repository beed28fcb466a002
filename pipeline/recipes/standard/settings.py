"""What a `standard` run learns, apart from where it runs."""

from dataclasses import dataclass, replace

from annchess.pipeline.data.dataset import Dataset
from annchess.pipeline.settings import check_settings, dependent_setting, fill_dependent_settings, setting
from annchess.pipeline.training.batch_plan import DataSplit, TrainingSchedule, training_positions
from annchess.pipeline.training.network_settings import NetworkSettings
from annchess.policies.standard.groups import EVALUATION, GROUPS, Groups
from annchess.policies.standard.shared_weights import Sizes
from annchess.support.errors import UsageError

_ENOUGH_POSITIONS = 2_000_000
"""Without --passes, a small store is shown until the shared layers have seen this many."""
_MOST_PASSES = 4
_MOST_PASSES_WITH_BASE = 2
_COMMON_EPOCHS_FACTOR = 6


@dataclass(frozen=True, kw_only=True)
class StandardSettings:
    """The flags of `train --recipe standard`.

    With a `base`, a size that is not given is None until `base.resolved` fills in the base's.
    """

    width: int = dependent_setting(256, "Units in each shared board layer.", 8, 4096)
    blocks: int = dependent_setting(1, "Residual blocks after the first board layer.", 0, 16)
    square_width: int = dependent_setting(
        16, "Size of the vector that the board layers give each square.", 1, 128
    )
    channels: int = dependent_setting(32, "Channels of the first convolution; the second has half.", 2, 256)
    move_width: int = dependent_setting(128, "Units in the shared layer that sees each move.", 8, 1024)
    shortlist_width: int = dependent_setting(
        0, "Units in the shared layers that look again at the likeliest moves; 0 leaves them out.", 0, 1024
    )
    passes: float = setting(
        0.0, "Passes of the shared layers over the games; 0 picks 1 to 4 by size.", 0, 1000
    )
    online_weight: int = setting(1, "How many times each pass shows the online games.", 1, 100)
    focus: int = setting(
        0,
        "Show online players below this rating three times as often as the rest; 0 shows all alike.",
        0,
        4000,
    )
    batch: int = setting(1024, "Positions in a step of the shared layers.", 1, 65536)
    learning_rate: float = setting(0.006, "The shared layers' highest learning rate.", 1e-6, 1)
    replicas: int = setting(0, "Copies of the shared layers trained at once; 0 follows the workers.", 0, 256)
    reserved: float = setting(0.1, "Share of the games kept for the 1856 networks alone.", 0.001, 0.9)
    hidden: tuple[int, ...] = setting((16,), "Widths of each network's tanh layers.", 1, 4096)
    epochs: int = setting(30, "Rprop epochs for each network.", 1, 10_000)
    decay: float = setting(40.0, "Weight decay of each network, on its summed loss.", 0)
    book_plies: int = setting(40, "How deep the table of known positions goes; 0 leaves it out.", 0, 100)
    rating_bands: bool = setting(False, "Count that table by rating, and interpolate.")
    inputs: str = setting("", f"Further inputs, from {','.join(GROUPS)}.")
    base: str = setting("", "Go on from this model's weights, or from `shipped`.", names_file=True)
    base_rate: float = setting(0.2, "With --base, the share of the learning rate to use.", 1e-6, 1)
    base_share: float = setting(
        0.0, "With --base, end with an average of the shared layers in which the base has this share.", 0, 1
    )
    cooldown: float = setting(0.85, "The share of the run in which the learning rate falls to 0.", 0, 1)
    networks_only: bool = setting(False, "Leave the base's shared layers as they are.")
    lookahead: int = setting(
        0, "Give the networks small searches, run in this many positions, or in fewer with --focus.", 0
    )
    thrifty: bool = setting(False, "Leave out the deepest of those searches where it does not pay.")
    nnue: str = setting(
        "",
        "The NNUE of those searches and of the evaluation input, if not the base's.",
        names_file=True,
    )
    slot_decay: float = setting(1000.0, "With --lookahead, each network's decay towards the common one.", 0)

    def __post_init__(self) -> None:
        if not self.base:
            fill_dependent_settings(self)
        check_settings(self)
        names = dict.fromkeys(self.inputs.lower().replace(",", " ").split())
        for name in names:
            if name not in GROUPS:
                raise UsageError(f"--inputs takes {', '.join(GROUPS)}, and not {name!r}.")
        object.__setattr__(self, "inputs", ",".join(names))
        if self.networks_only and not self.base:
            raise UsageError("--networks-only needs a --base to take the shared layers from.")
        if self.base_share and not self.base:
            raise UsageError("--base-share needs a --base to average with.")
        if self.base_share and self.networks_only:
            raise UsageError("--base-share averages trained shared layers. Leave out --networks-only.")
        if self.thrifty and not (self.lookahead or self.base):
            raise UsageError("--thrifty is for --lookahead. Give that too.")
        if self.nnue and not (self.evaluates or self.base):
            raise UsageError("--nnue is for --lookahead and for --inputs evaluation. Give one of them too.")

    @property
    def sizes(self) -> Sizes:
        """The settings that decide the shapes of the shared layers."""
        return Sizes._make(getattr(self, name) for name in Sizes._fields)

    @property
    def groups(self) -> Groups:
        """The feature groups that --inputs names."""
        return tuple(GROUPS[name] for name in self.inputs.split(",") if name)

    @property
    def evaluates(self) -> bool:
        """Whether the model will carry an NNUE."""
        return self.lookahead > 0 or EVALUATION in self.groups

    def schedule(self, dataset: Dataset) -> TrainingSchedule:
        """Return how much of a store's games the shared layers are shown, and in what batches."""
        passes = self.passes
        if not passes:
            one_pass = max(training_positions(dataset, self.online_weight), 1)
            most = _MOST_PASSES_WITH_BASE if self.base else _MOST_PASSES
            passes = min(most, max(1, _ENOUGH_POSITIONS / one_pass))
        data_split = DataSplit(dataset.split, self.reserved, self.focus)
        return TrainingSchedule(dataset, data_split, passes, self.batch, self.online_weight)

    @property
    def networks(self) -> NetworkSettings:
        """How each of the 1856 networks is trained."""
        if self.lookahead:
            return replace(self.common_network, epochs=self.epochs, decay=self.slot_decay, first_step=0.002)
        return NetworkSettings(hidden=self.hidden, epochs=self.epochs, decay=self.decay)

    @property
    def common_network(self) -> NetworkSettings:
        """How the network that look-ahead trains first, on the patterns of all slots, is trained."""
        epochs = _COMMON_EPOCHS_FACTOR * self.epochs
        return NetworkSettings(hidden=self.hidden, epochs=epochs, decay=self.decay, input_spread=0.5)
