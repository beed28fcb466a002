"""A chess move advisor that anyone can train on their own games."""

from pathlib import Path

__version__ = "0.1.0"

# In a checkout, `pipeline`, `cluster` and `interface` lie beside this package and not inside it.
_checkout = Path(__file__).resolve().parent.parent
if (_checkout / "pyproject.toml").exists() and (_checkout / "pipeline").is_dir():
    __path__.append(str(_checkout))
