"""A chess move advisor that anyone can train on their own games.

The names in `__all__` are the public API. Each is imported on first use, so that play never loads Dask or
TensorFlow, and `--help` loads nothing.
"""

import importlib
from pathlib import Path
from typing import Any

__version__ = "0.1.0"

# In a checkout, `pipeline`, `cluster` and `interface` lie beside this package and not inside it.
_checkout = Path(__file__).resolve().parent.parent
if (_checkout / "pyproject.toml").exists() and (_checkout / "pipeline").is_dir():
    __path__.append(str(_checkout))

_MODULES = {
    "Conditions": "cluster.games",
    "match": "cluster.matches",
    "sweep": "cluster.matches",
    "tournament": "cluster.matches",
    "accuracy": "cluster.measure",
    "preprocess": "cluster.preprocess",
    "ClusterSettings": "cluster.settings",
    "train": "cluster.train",
    "AnnchessError": "errors",
    "BoardEvaluation": "evaluation.base",
    "Sprt": "matches.sprt",
    "load_model": "model.library",
    "load_games": "pgn",
    "Selection": "pgn",
    "imitate": "pipeline.imitate",
    "PosterSettings": "pipeline.poster.settings",
    "PreprocessSettings": "pipeline.preprocess_settings",
    "StandardSettings": "pipeline.standard.settings",
    "Store": "pipeline.store",
    "Advisor": "players.advisor",
    "Player": "players.base",
    "Limit": "players.base",
    "Decision": "players.base",
    "build_player": "players.table",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'annchess' has no attribute {name!r}")
    return getattr(importlib.import_module(f"annchess.{_MODULES[name]}"), name)
