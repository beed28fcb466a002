"""`--config`: a TOML file whose keys are flags, at the top level or under a command's name."""

import tomllib
from pathlib import Path

import click

from annchess.errors import UsageError


def apply_config(context: click.Context, _option: click.Parameter, path: str | None) -> None:
    if path is None:
        return
    try:
        settings = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read the settings in {path}: {error}") from error
    settings |= settings.get(context.info_name or "", {})
    context.default_map = {key.replace("-", "_"): value for key, value in settings.items()}
