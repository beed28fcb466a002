"""The report's text and tables. Everything in it comes from the run's record."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from html import escape
from typing import Any

import numpy as np

from annchess.interface.options.settings import arguments_of, value_text
from annchess.interface.options.shell import command_line
from annchess.interface.report.figures import board_map, curve_image, square_maps_image
from annchess.kernel.slots import SLOTS, slot_name
from annchess.model.library import SUFFIX
from annchess.pipeline.store.run_record import RunRecord
from annchess.pipeline.store.store import Store

_FEWEST_TO_SHADE = 3
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 64rem;
       margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #ddd }
table { border-collapse: collapse; margin: .6rem 0 }
th, td { text-align: left; vertical-align: top; padding: .15rem 1.4rem .15rem 0; overflow-wrap: anywhere }
tr + tr { border-top: 1px solid #eee }
pre { background: #f3f3f0; padding: .8rem; white-space: pre-wrap; overflow-wrap: anywhere }
img { max-width: 100% }
.maps { display: flex; flex-wrap: wrap; gap: 1.5rem }
figure { margin: 0; flex: 1 1 22rem }
svg text { font-size: 11px; fill: #555 }
.ramp { display: inline-block; width: 7rem; height: .7rem }
"""


def write_report(store: Store, record: RunRecord) -> str:
    """Put a finished run's report beside its model. Returns its path or URL."""
    name = f"models/{record.name}.html"
    store.put_plain(name, _page(store, record).encode(errors="replace"))
    return store.url_of(name)


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{key}: {value_text(inner)}" for key, inner in value.items()) or "none"
    if isinstance(value, float):
        return f"{value:.6g}"
    return "none" if value is None else value_text(value)


def _table(rows: Iterable[Sequence[Any]], heads: Sequence[str] = ()) -> str:
    lines = [("th", heads)] if heads else []
    lines += [("td", row) for row in rows]
    cells = ("".join(f"<{tag}>{escape(_text(cell))}</{tag}>" for cell in row) for tag, row in lines)
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"


def _facts(facts: Mapping[str, Any]) -> str:
    return _table((name.replace("_", " "), value) for name, value in facts.items())


def _summary(store: Store, record: RunRecord) -> str:
    figures = {
        name: value for name, value in record.figures.items() if name not in ("piece_values", "square_maps")
    }
    facts: dict[str, Any] = {"model": store.url_of(record.model or ""), "recipe": record.recipe}
    top1, positions = figures.pop("held_out_top1", None), figures.pop("held_out_positions", None)
    if record.data["games"]:
        facts["held-out accuracy"] = "not measured: no games are held out" if top1 is None else f"{top1:.1%}"
    if top1 is not None and positions:
        error = 100 * (top1 * (1 - top1) / positions) ** 0.5
        facts["held-out accuracy"] += f" on {positions:,} positions (standard error about {error:.1f} points)"
    if record.has_networks:
        facts["patterns"] = f"{figures.pop('patterns'):,}"
        facts["networks"] = f"{SLOTS}, of which {figures.pop('fallbacks')} fall back to the default"
    facts["started"] = f"{datetime.fromtimestamp(record.started, UTC):%Y-%m-%d %H:%M} UTC"
    facts["time taken"] = timedelta(seconds=round(record.seconds))
    return _facts(facts | figures)


def _weights(record: RunRecord) -> str:
    values = record.figures["piece_values"]
    in_pawns = {
        piece: f"{value / values['pawn']:.2f}" for piece, value in values.items() if values["pawn"] > 0
    }
    rows = ((piece, f"{value:.4f}", in_pawns.get(piece)) for piece, value in values.items())
    return (
        "<p>Each piece's worth on its average square, where a win is 1.</p>"
        + _table(rows, ("Piece", "Worth", "In pawns"))
        + "<p>How much better or worse each square is, seen from the piece's own side.</p>"
        + square_maps_image(record.figures["square_maps"])
    )


def _moves(record: RunRecord) -> str:
    patterns, played, predicted = (
        np.array(record.by_slot.get(name, [0] * SLOTS)) for name in ("patterns", "played", "predicted")
    )
    most = max(patterns.max(), 1)
    amounts = np.where(patterns > 0, np.log1p(patterns) / np.log1p(most), np.nan)
    accuracy = np.where(played >= _FEWEST_TO_SHADE, predicted / np.maximum(played, 1), np.nan)
    maps = board_map(
        "Patterns, on a log scale", amounts, lambda slot: f"{patterns[slot]:,} patterns", ("1", f"{most:,}")
    ) + board_map(
        "Held-out accuracy",
        accuracy,
        lambda slot: f"first choice in {predicted[slot]} of the {played[slot]} times it was played",
        ("0%", "100%"),
    )
    commonest = [
        (slot_name(slot), f"{patterns[slot]:,}", played[slot], f"{predicted[slot] / played[slot]:.0%}")
        for slot in np.argsort(-played, kind="stable")[:12]
        if played[slot]
    ]
    return (
        "<p>Each small board stands on the square that moves start from (red) and shows where they end, seen "
        "from the mover's side. Point at a move for its figures. Grey is a fallback on the first map, and a "
        f"move played fewer than {_FEWEST_TO_SHADE} times on the second. Under-promotions are left out.</p>"
        f'<div class="maps">{maps}</div>'
    ) + (_table(commonest, ("Commonest moves", "Patterns", "Played", "Predicted")) if commonest else "")


def _workers(record: RunRecord) -> str:
    stages = list(dict.fromkeys(stage for seconds in record.workers.values() for stage in seconds))
    rows = (
        (worker, *(f"{seconds.get(stage, 0):.1f}" for stage in stages), f"{sum(seconds.values()):.1f}")
        for worker, seconds in sorted(record.workers.items())
    )
    return "<p>Seconds spent in finished tasks.</p>" + _table(rows, ("Worker", *stages, "Total"))


def _command(store: Store, record: RunRecord) -> list[str]:
    if record.has_networks:
        words = ["train", "--recipe", record.recipe]
    else:
        learner = ["alphazero", "--self-play"] if record.recipe == "self-play" else [record.recipe]
        words = ["learn", *learner, "--out", f"{record.name}{SUFFIX}"]
    place = ["--store", str(store), "--name", record.name, "--seed", str(record.seed)]
    return ["annchess", *words, *place, *arguments_of(record.settings)]


def _repetition(store: Store, record: RunRecord) -> str:
    data = dict(record.data)
    inputs = [(one["name"], f"{one['games']:,}", one["sha256"]) for one in data.pop("inputs")]
    data["filters"] = data.pop("selection")
    games = (
        "<p>Preprocess these files with the seed, held-out share and filters below.</p>"
        f"{_table(inputs, ('File', 'Games', 'Hash of its content'))}{_facts(data)}"
    )
    replicas = "" if record.settings.get("replicas") else record.figures.get("replicas", "")
    chosen = replicas and f" The run chose its replicas: in a new store, give --replicas {int(replicas)}."
    return (
        f"{games if inputs else ''}<p>Train with these settings.{chosen}</p>"
        f"<pre>{escape(command_line(*_command(store, record)))}</pre>"
        f"<h3>Versions</h3>{_facts(record.versions)}"
    )


def _page(store: Store, record: RunRecord) -> str:
    curves = (f"<h3>{escape(name)}</h3>{curve_image(name, points)}" for name, points in record.curves.items())
    failures = "".join(f"<li>{escape(failure)}</li>" for failure in record.failures)
    sections = {
        "Learning curves": "".join(curves),
        **({"Patterns and accuracy by move": _moves(record)} if record.has_networks else {}),
        **({"What it learned": _weights(record)} if "square_maps" in record.figures else {}),
        "Time by worker": _workers(record),
        "Failures": f"<ul>{failures}</ul>" if failures else "<p>None.</p>",
        "To repeat this run": _repetition(store, record),
    }
    title = escape(f"annchess run {record.name}")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>{title}</h1>{_summary(store, record)}\n"
        + "".join(f"<h2>{heading}</h2>{content}\n" for heading, content in sections.items())
        + "</body></html>\n"
    )
