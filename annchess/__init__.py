"""A chess move advisor that anyone can train on their own games.

The names in `__all__`, which `__init__.pyi` lists, are the public API. Each is imported on first use, so that
play never loads Dask or TensorFlow, and `--help` loads nothing.
"""

from pathlib import Path

import lazy_loader

__version__ = "0.3.0"

# In a checkout, `pipeline`, `cluster` and `interface` lie beside this package and not inside it.
_checkout = Path(__file__).resolve().parent.parent
if (_checkout / "pyproject.toml").exists() and (_checkout / "pipeline").is_dir():
    __path__.append(str(_checkout))

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
