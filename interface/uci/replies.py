"""Writing `info` and `bestmove`."""

from dataclasses import replace

import chess

from annchess.interface.uci.stopgap import material_lead
from annchess.players.base import Decision, Player, Variation

_MATE = 10**6


def remark(text: object) -> str:
    """One `info string` line, whatever the text holds."""
    return "info string " + " ".join(str(text).split())


def scored(decision: Decision, board: chess.Board, player: Player | None, show_wdl: bool) -> Decision:
    """The decision with a score for every line, which hosts expect even of a player that computes none."""
    variations = decision.variations or (Variation((decision.move,)),)
    return replace(decision, variations=tuple(_scored(line, board, player, show_wdl) for line in variations))


def _scored(line: Variation, board: chess.Board, player: Player | None, show_wdl: bool) -> Variation:
    centipawns, mate, wdl = line.centipawns, line.mate, line.wdl
    unscored = centipawns is None and mate is None
    if not unscored and (wdl or not show_wdl):
        return line
    from annchess.evaluation.chances import centipawns_of, outcomes_of

    after = board.copy(stack=False)
    after.push(line.moves[0])
    if after.is_checkmate():
        centipawns, mate = None, 1
    if mate is not None:
        return Variation(line.moves, None, mate, (float(mate > 0), 0.0, float(mate <= 0)))
    if after.is_game_over():
        return Variation(line.moves, 0, None, (0.0, 1.0, 0.0))
    learned = getattr(player, "outcomes", None)
    if learned and (theirs := learned(after)):
        wdl = theirs[::-1]
    if centipawns is None:
        centipawns = (
            round(float(centipawns_of(wdl[0] + wdl[1] / 2))) if wdl else material_lead(after, board.turn)
        )
    return Variation(line.moves, centipawns, None, wdl or outcomes_of(centipawns))


def _strength(line: Variation) -> int:
    if line.mate is None:
        return line.centipawns or 0
    return _MATE - line.mate if line.mate > 0 else -_MATE - line.mate


def info_lines(decision: Decision, seconds: float, show_wdl: bool) -> list[str]:
    """One line for each variation of a `scored` decision."""
    nodes = max(decision.nodes, 1)
    effort = f"nodes {nodes} nps {int(nodes / max(seconds, 1e-3))} time {int(seconds * 1000)}"
    lines, shown = [], decision.variations[0]
    for number, line in enumerate(decision.variations, 1):
        # The advisor does not rank by evaluation alone, and hosts that sort by score must keep its order.
        shown = min(line, shown, key=_strength)
        score = f"cp {shown.centipawns}" if shown.mate is None else f"mate {shown.mate}"
        if show_wdl and line.wdl:
            win, not_lost = round(1000 * line.wdl[0]), min(round(1000 * (line.wdl[0] + line.wdl[1])), 1000)
            score += f" wdl {win} {not_lost - win} {1000 - not_lost}"
        moves = " ".join(move.uci() for move in line.moves)
        lines.append(
            f"info depth {max(decision.depth, 1)} multipv {number} score {score} {effort} pv {moves}"
        )
    return lines


def bestmove_line(decision: Decision) -> str:
    moves = decision.variations[0].moves
    ponder = f" ponder {moves[1].uci()}" if len(moves) > 1 and moves[0] == decision.move else ""
    return f"bestmove {decision.move.uci()}{ponder}"


def no_move_lines(board: chess.Board | None) -> list[str]:
    score = "mate 0" if board is not None and board.is_check() else "cp 0"
    return [f"info depth 0 score {score}", "bestmove 0000"]
