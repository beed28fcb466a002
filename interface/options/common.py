"""The flags and the output that all commands share."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click

from annchess.interface.options.config import apply_config

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def stack(*decorators: Decorator) -> Decorator:
    """Several click decorators as one, in reading order."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _configure(context: click.Context, option: click.Parameter, path: str | None) -> None:
    context.meta["config"] = path  # no output may replace it
    apply_config(context, option, path)


common_options = stack(
    click.option(
        "--config",
        metavar="FILE",
        is_eager=True,
        expose_value=False,
        callback=_configure,
        help="A TOML file of settings; flags beat it.",
    ),
    click.option("--debug", is_flag=True, expose_value=False, help="Show tracebacks."),
)

result_options = stack(
    click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object."),
    common_options,
)

seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**63 - 1), default=0, help="Decides all randomness."
)


def table(rows: Sequence[Sequence[object]], left: Sequence[int] = (0,)) -> str:
    """The rows as lines of text. The columns numbered in `left` are flush left, and the others right."""
    from tabulate import tabulate

    sides = ["left" if column in left else "right" for column in range(len(rows[0]))]
    return tabulate(rows, tablefmt="plain", disable_numparse=True, colalign=sides)


def emit(as_json: bool, result: Mapping[str, Any], text: str) -> None:
    """Print a command's result on standard output; everything else belongs on standard error."""
    click.echo(json.dumps(result, allow_nan=False) if as_json else text)
