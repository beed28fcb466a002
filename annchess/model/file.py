"""The model file: a zip of NumPy arrays and one JSON description. Loading it never runs code."""

import io
import json
import zipfile
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from annchess.errors import ModelError
from annchess.files import write_output
from annchess.kernel.slots import MOVE_TABLE

FORMAT = "annchess-model"
VERSION = 1
_DESCRIPTION = "model.json"


@dataclass(frozen=True, kw_only=True)
class PlaySettings:
    """How a model plays when the spec does not say."""

    a: float = 2.0
    eval: str = "classic"
    temperature: float = 0.0
    elo: int | None = None
    """Whose moves to predict; None for a model that ignores ratings."""
    scale: str = "fide"
    """The rating scale of `elo`: a `Site` in lower case."""
    speed: str = "unknown"
    """A `Speed` in lower case."""


@dataclass(frozen=True)
class Model:
    recipe: str
    """`standard`, `poster`, `alphazero` or `linear`: what reads the arrays."""
    inputs: str
    """The name of the input encoding that the networks were trained on."""
    arrays: dict[str, np.ndarray]
    play: PlaySettings = PlaySettings()
    about: dict[str, Any] = field(default_factory=dict)
    """JSON: the settings, data and figures of the run. `elo_range` maps a scale to its trained range."""

    def require_inputs(self, computed: str) -> None:
        if self.inputs != computed:
            raise ModelError(f"The model's inputs are {self.inputs!r}, and this annchess has {computed!r}.")

    def same_networks(self, other: "Model") -> bool:
        """True also where a sweep has tuned one of the two."""
        ours, theirs = self.arrays, other.arrays
        return ours.keys() == theirs.keys() and all(np.array_equal(ours[name], theirs[name]) for name in ours)

    def to_bytes(self) -> bytes:
        """The same model always gives the same bytes."""
        description = {
            "format": FORMAT,
            "version": VERSION,
            "move_table": MOVE_TABLE,
            "recipe": self.recipe,
            "inputs": self.inputs,
            "play": asdict(self.play),
            "about": self.about,
        }
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr(
                zipfile.ZipInfo(_DESCRIPTION), json.dumps(description, indent=1, allow_nan=False)
            )
            for name, array in sorted(self.arrays.items()):
                member = io.BytesIO()
                np.save(member, array, allow_pickle=False)
                archive.writestr(zipfile.ZipInfo(f"{name}.npy"), member.getvalue(), zipfile.ZIP_DEFLATED, 1)
        return content.getvalue()

    @staticmethod
    def from_bytes(content: bytes, origin: str) -> "Model":
        """`origin` names the file in error messages."""
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                description = json.loads(archive.read(_DESCRIPTION))
                _require_readable(description, origin)
                arrays = {
                    name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
                    for name in archive.namelist()
                    if name.endswith(".npy")
                }
            play = PlaySettings(**description["play"])
            return Model(description["recipe"], description["inputs"], arrays, play, description["about"])
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            KeyError,
            TypeError,
            ValueError,
            RuntimeError,
        ) as error:
            raise ModelError(
                f"{origin} is damaged or is not an annchess model ({error}). Copy or train it again."
            ) from error

    def save(self, path: Path | str) -> None:
        """Write the file whole or not at all."""
        try:
            write_output(path, self.to_bytes())
        except OSError as error:
            raise ModelError(str(error)) from error


def _require_readable(description: dict[str, Any], origin: str) -> None:
    if description["format"] != FORMAT:
        raise ValueError(f"its format is {description['format']!r}")
    if description["version"] > VERSION:
        raise ModelError(
            f"{origin} has model format {description['version']}, and this annchess reads up to {VERSION}. "
            "Upgrade annchess."
        )
    if description["move_table"] != MOVE_TABLE:
        raise ModelError(f"{origin} uses move table {description['move_table']}, not {MOVE_TABLE}.")
