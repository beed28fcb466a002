"""A preparation as JSON and as text."""

from typing import Any

import chess

from annchess.coach.opening_tree import Branch
from annchess.coach.openings import name_at
from annchess.coach.prepare.lines import PreparedLine
from annchess.coach.prepare.preparation import Preparation
from annchess.interface.options.common import table
from annchess.support.text import counted

_MOVES_SHOWN = 10


def branch_json(branch: Branch) -> dict[str, Any]:
    """Return a branch's fields, with the move in UCI."""
    return vars(branch) | {"move": branch.move.uci()}


def line_json(line: PreparedLine) -> dict[str, Any]:
    """Return a line's fields, with the moves in UCI."""
    return vars(line) | {"moves": [move.uci() for move in line.moves]}


def preparation_json(found: Preparation) -> dict[str, Any]:
    """Return what `prepare --json` prints, but for `out`."""
    return {
        "id": found.id,
        "name": found.names[0],
        "site": found.person.site,
        "colour": found.colour,
        "fen": found.board.fen(),
        "opening": name_at(found.board),
        "games": found.games,
        "moves": list(map(branch_json, found.moves)),
        "predicted": [{"move": move.uci(), "probability": share} for move, share in found.predicted.items()],
        "lines": list(map(line_json, found.lines)),
        "incomplete": list(found.incomplete),
    }


def _moves_table(found: Preparation) -> str:
    """Return a table of the commonest moves in the position, with their games and the person's score."""
    rows = [["they play" if found.predicted else "they meet", "games", "their score"]]
    for branch in found.moves[:_MOVES_SHOWN]:
        score = "" if branch.score is None else f"{branch.score:.0%}"
        rows.append([branch.san, f"{branch.count:,}", score])
    return table(rows)


def preparation_lines(found: Preparation) -> list[str]:
    """Return the lines of text that `prepare` prints: what was played in the position, and what to play."""
    heading = f"{found.names[0]} as {found.colour.title()}"
    if found.board.move_stack:
        heading += f" after {chess.Board().variation_san(found.board.move_stack)} ({name_at(found.board)})"
    lines = [f"{heading}: {counted(found.games, 'game')}."]
    if found.moves:
        lines.append(_moves_table(found))
    for line in found.lines:
        lines += ["", line.opening] if line.opening else [""]
        lines += [
            f"  {line.san}",
            f"  You can expect {line.expected_score:.0%}. {line.basis}",
            f"  {line.text}",
        ]
    return lines
