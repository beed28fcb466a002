"""Preparations against a person, as the page shows them."""

import heapq
import io
import math

import chess
import chess.pgn

from annchess.coach.prepare.preparation import Preparation
from annchess.interface.report.preparation import branch_json, preparation_json
from annchess.interface.web import partners
from annchess.interface.web.positions import Json
from annchess.interface.web.roster import partner_id
from annchess.interface.web.trees import describe_game

_OPENING_TREE_POSITIONS = 2000


def _opening_tree(preparation: Preparation) -> Json:
    """Return the person's commonest `positions` by EPD, each with its games and moves.

    They are reached from the start and from the prepared position. `whole` says whether they are all.
    """
    repertoire = preparation.repertoire
    positions: dict[str, Json] = {}
    # A heap of FENs under their negated counts, so that the commonest comes first.
    frontier = sorted((-math.inf, fen) for fen in (preparation.board.fen(), chess.STARTING_FEN))
    while frontier and len(positions) < _OPENING_TREE_POSITIONS:
        _, fen = heapq.heappop(frontier)
        board = chess.Board(fen)
        if board.epd() in positions:
            continue
        branches = repertoire.branches(board)
        moves = [branch_json(branch) for branch in branches]
        positions[board.epd()] = {"games": repertoire.games(board), "moves": moves}
        for branch in branches:
            board.push(branch.move)
            heapq.heappush(frontier, (-branch.count, board.fen()))
            board.pop()
    return {"positions": positions, "whole": not frontier}


def describe_preparation(preparation: Preparation) -> Json:
    """Return a preparation with all that the page needs to explore it, and to play against its person."""
    game = chess.pgn.read_game(io.StringIO(preparation.pgn))
    assert game is not None
    return {
        **preparation_json(preparation),
        **_opening_tree(preparation),
        "tree": describe_game(game)["tree"],
        "before": [move.uci() for move in preparation.board.move_stack],
        "pgn": preparation.pgn,
        "names": preparation.names,
        "partner": partner_id(preparation.imitation) if preparation.imitation else None,
        "new_partner_name": partners.suggested_name([preparation.person]),
    }
