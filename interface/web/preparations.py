"""Stored preparations against a person, as the page shows them."""

import functools
from collections.abc import Sequence
from pathlib import Path

import chess

from annchess.coach.opening_tree import OpeningTree
from annchess.coach.openings import name_at
from annchess.coach.person import load_person
from annchess.coach.prepare.stored import PREPARATIONS, Search
from annchess.games.pgn import Selection
from annchess.games.pgn.export import pgn_text
from annchess.games.pgn.reader import EVERYTHING
from annchess.games.sources.inputs import Sources
from annchess.interface.api import coaching as coach
from annchess.interface.report.preparation import branch_json, line_json
from annchess.interface.web.failures import for_page
from annchess.interface.web.positions import Json
from annchess.interface.web.roster import partner_id
from annchess.interface.web.trees import describe_game
from annchess.models.library import saved_imitation
from annchess.support.errors import WriteError
from annchess.support.progress import ProgressListener

_TREES_KEPT = 2


def make(
    games: Sources,
    players: Sequence[str],
    *,
    colour: str,
    moves: str,
    selection: Selection = EVERYTHING,
    judge: str,
    progress: ProgressListener,
) -> Json:
    """Prepare against a person, and return their `name` and the id of the stored `preparation`."""
    found = coach.prepare(
        games, players, colour=colour, moves=moves, selection=selection, judge=judge, progress=progress
    )
    if found.id is None:
        raise WriteError(f"The preparation could not be stored in {PREPARATIONS.folder}.")
    return {"preparation": found.id, "name": found.names[0]}


def listing() -> tuple[list[Json], list[str]]:
    """Return a summary of each preparation, the newest first, and a sentence for each unreadable file."""
    stored, problems = PREPARATIONS.listing()
    rows = [
        {
            "id": id,
            "name": each.name,
            "site": each.site,
            "colour": each.colour,
            "lines": sum(len(search.lines) for search in each.searches),
            "made": each.saved,
        }
        for id, each in sorted(stored.items(), key=lambda entry: -entry[1].saved)
    ]
    return rows, list(map(for_page, problems))


def delete(id: str) -> None:
    """Delete a preparation with its games, if it is still there."""
    PREPARATIONS.delete(id)


def _search_json(search: Search) -> Json:
    """Return one search's lines, with the moves `before` them, also as `san`."""
    return {
        "before": [move.uci() for move in search.before],
        "san": chess.Board().variation_san(search.before),
        "lines": list(map(line_json, search.lines)),
    }


def describe(id: str) -> Json:
    """Return a preparation with all that the page needs to explore it, and to play against its person."""
    stored = PREPARATIONS.load(id)
    game = stored.game()
    imitation = saved_imitation([stored.person])
    return {
        "id": id,
        "name": stored.name,
        "colour": stored.colour,
        "incomplete": stored.incomplete,
        "searches": list(map(_search_json, stored.searches)),
        "tree": describe_game(game)["tree"],
        "pgn": pgn_text(game),
        "partner": partner_id(imitation) if imitation else None,
    }


@functools.lru_cache(_TREES_KEPT)
def _tree_in(games: Path, _changed: int, names: tuple[str, ...], colour: str) -> OpeningTree:
    """Return the tree of a person's games with one colour. `_changed` tells the file's versions apart."""
    person = load_person(games, names, EVERYTHING, None, repeats=True)
    return OpeningTree(person.take(person.sides == (colour == "black")))


def describe_branches(id: str, board: chess.Board) -> Json:
    """Return a position's `opening`, how many of a preparation's `games` reach it, and their `moves`."""
    stored = PREPARATIONS.load(id)
    games = PREPARATIONS.games_path(id)
    tree = _tree_in(games, games.stat().st_mtime_ns, stored.names, stored.colour)
    moves = list(map(branch_json, tree.branches(board)))
    return {"opening": name_at(board), "games": tree.games(board), "moves": moves}
