"""The page of `inspect`."""

from collections.abc import Mapping, Sequence
from typing import Any

import chess
import numpy as np

from annchess.interface.report.figures import move_cells, pattern_map
from annchess.interface.report.render import render
from annchess.pipeline.inspection import Inspection, Slot


def inspection_page(
    found: Inspection,
    name: str,
    summary: Sequence[str],
    responses: Mapping[str, Mapping[str, float]],
    chosen: Slot | None,
) -> bytes:
    """`summary` is sentences for the top, and `responses` come from `found.responses()`."""
    slots = found.slots
    patterns, gains = np.array([[slot.patterns, slot.gain] for slot in slots], float).T
    maps: list[tuple[Any, ...]]
    if np.isnan(patterns).any():
        trained = np.array([1 if slot.trained else np.nan for slot in slots]) / 2
        maps = [
            ("Trained networks", move_cells(trained, lambda n: "trained" if slots[n].trained else "fallback"))
        ]
    else:
        maps = [pattern_map(patterns.astype(int))]
    if found.gain is not None:
        # Slots with few held-out patterns are far out by chance, and would flatten the scale.
        low, high = np.nanquantile(gains, [0.05, 0.95])
        shades = np.clip((gains - low) / (high - low or 1), 0, 1)
        cells = move_cells(
            shades, lambda n: "no gain measured" if np.isnan(gains[n]) else f"{gains[n]:+.4f} nats"
        )
        maps.append(("Held-out gain, nats", cells, f"{low:+.3g}", f"{high:+.3g}"))
    data = {
        slot.move: vars(slot)
        | {
            "curve": [list(point.values()) for point in slot.curve],
            "squares": slot.move in responses and [responses[slot.move][name] for name in chess.SQUARE_NAMES],
        }
        for slot in slots
    }
    return render(
        "inspection.html",
        title=f"The 1856 networks of {name}",
        summary=summary,
        maps=maps,
        sees_squares=bool(responses),
        slots=data,
        first=chosen.move if chosen else "e2e4",
    )
