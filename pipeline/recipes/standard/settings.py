"""What a `standard` run learns, apart from where it runs."""

from dataclasses import dataclass

from annchess.pipeline.data.dataset import Dataset
from annchess.pipeline.settings import check_settings, setting
from annchess.pipeline.training.batch_plan import DataSplit, TrainingSchedule, training_positions
from annchess.pipeline.training.network_settings import NetworkSettings

_ENOUGH_POSITIONS = 2_000_000


@dataclass(frozen=True, kw_only=True)
class StandardSettings:
    width: int = setting(256, "Units in each shared board layer.", 8, 4096)
    blocks: int = setting(1, "Residual blocks after the first board layer.", 0, 16)
    square_width: int = setting(16, "Size of the vector that the board layers give each square.", 1, 128)
    channels: int = setting(32, "Channels of the first convolution; the second has half.", 2, 256)
    move_width: int = setting(128, "Units in the shared layer that sees each move.", 8, 1024)
    passes: float = setting(
        0.0, "Passes of the shared layers over the games; 0 picks 1 to 4 by size.", 0, 1000
    )
    online_weight: int = setting(1, "How many times each pass shows the online games.", 1, 100)
    batch: int = setting(1024, "Positions in a step of the shared layers.", 1, 65536)
    learning_rate: float = setting(0.006, "The shared layers' highest learning rate.", 1e-6, 1)
    replicas: int = setting(0, "Copies of the shared layers trained at once; 0 follows the workers.", 0, 256)
    reserved: float = setting(0.1, "Share of the games kept for the 1856 networks alone.", 0.001, 0.9)
    hidden: tuple[int, ...] = setting((16,), "Widths of each network's tanh layers.", 1, 4096)
    epochs: int = setting(30, "Rprop epochs for each network.", 1, 10_000)
    decay: float = setting(40.0, "Weight decay of each network, on its summed loss.", 0)
    book_plies: int = setting(40, "How deep the table of known positions goes; 0 leaves it out.", 0, 100)

    def __post_init__(self) -> None:
        check_settings(self)

    def schedule(self, dataset: Dataset) -> TrainingSchedule:
        once = max(training_positions(dataset, self.online_weight), 1)
        passes = self.passes or min(4, max(1, _ENOUGH_POSITIONS / once))
        return TrainingSchedule(
            dataset, DataSplit(dataset.split, self.reserved), passes, self.batch, self.online_weight
        )

    @property
    def networks(self) -> NetworkSettings:
        return NetworkSettings(hidden=self.hidden, epochs=self.epochs, decay=self.decay)
