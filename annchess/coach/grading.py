"""Each of a person's moves beside what the model expects there of their peers, and of stronger players."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeAlias

import chess
import numpy as np
from chess.engine import Cp, Mate, PovScore

from annchess.alphabeta.scores import from_search
from annchess.coach.kinds import kind_of
from annchess.coach.person import Person
from annchess.coach.screen import Screen, Screened
from annchess.coach.topics import ALL_KINDS, OTHER
from annchess.games.games import BASE, Games
from annchess.kernel.convert import Line, board_of, decode_all, turn_of
from annchess.kernel.moves import legal_moves
from annchess.kernel.position import NO_MOVE
from annchess.measure.accuracy.predictions import phases_of
from annchess.policies.context import Context, contexts_of
from annchess.policies.policy import Policy
from annchess.policies.think_time import seconds_spent
from annchess.review.judging import COSTS, Assessment, Error, winning_chance
from annchess.review.performance import performances
from annchess.support.runner import stop_if_cancelled

MISTAKE = COSTS[Error.MISTAKE]
LEAST_LOSS = COSTS[Error.INACCURACY]
"""A smaller loss is within the screen's own error, and counts as none."""
STRONGER_BY = 300
"""Rating points."""
_SURELY_SEARCHED = 0.1
"""A move with this probability is always searched, and a rarer one with a chance in proportion."""
_SURELY_SEARCHED_AT_A_MISTAKE = 0.02
"""There the figures of the one position matter, and not only their sum over many."""
_DECIMALS = 4

Searches: TypeAlias = dict[str, list[Any]]
"""What the screen has found in one game, as JSON. None of it depends on a model.

The key `PLY` holds the score and the moves of the best line there. `PLY MOVE` holds those of the line that
begins with a kernel move, followed for a mistake by its kind and its themes.
"""
GameGrades: TypeAlias = dict[str, list[Any]]
"""The columns of `Grades` for one game, as JSON, without `game`."""


@dataclass(frozen=True)
class Grades:
    """A person's n moves that were not forced, in g games. K is len(ALL_KINDS).

    Chances and losses are shares of a point. A mistake loses at least MISTAKE.
    """

    game: np.ndarray
    """int64[n]: the index of the move's game."""
    ply: np.ndarray
    """int64[n]: how many moves of that game came before it."""
    phase: np.ndarray
    """int64[n]: an index into PHASES."""
    time_left: np.ndarray
    """float64[n]: the mover's, as a share of their time at the start. NaN if unknown."""
    seconds: np.ndarray
    """float64[n]: how long the move took. NaN if unknown."""
    chance: np.ndarray
    """float64[n]: the mover's winning chance before the move."""
    loss: np.ndarray
    """float64[n]: how much of that chance the move lost, or 0 if that is under LEAST_LOSS."""
    kind: np.ndarray
    """int64[n]: an index into ALL_KINDS. It is that of OTHER for a move that is no mistake."""
    themes: np.ndarray
    """str[n]: a mistake's Lichess themes, with spaces between them."""
    better: np.ndarray
    """int64[n]: the screen's choice, as a kernel move."""
    reply: np.ndarray
    """int64[n]: its answer to the move played, or NO_MOVE."""
    expected: np.ndarray
    """float64[n, K]: the probability that a peer makes a mistake of each kind."""
    peer_loss: np.ndarray
    """float64[n, K]: the loss that is expected of a peer, by kind."""
    stronger_loss: np.ndarray
    """float64[n, K]: the same for a player who is STRONGER_BY rating points better."""
    stronger_errs: np.ndarray
    """float64[n]: the probability that such a player makes any mistake."""
    last_chance: np.ndarray
    """float64[g]: the person's winning chance on the board when each game ended."""
    accuracy: np.ndarray
    """float64[g]: theirs in each game, from 0 to 100. NaN if they made no move."""

    @property
    def mistakes(self) -> np.ndarray:
        """float64[n, K]: 1 under the kind of a mistake."""
        return np.eye(len(ALL_KINDS))[self.kind] * (self.loss >= MISTAKE)[:, None]

    @property
    def own_loss(self) -> np.ndarray:
        """float64[n, K]: the move's loss, under its kind."""
        return np.eye(len(ALL_KINDS))[self.kind] * self.loss[:, None]

    @staticmethod
    def of_games(games: Sequence[GameGrades]) -> "Grades":
        """Return the grades of several games as one, with the games numbered in order."""
        lengths = [len(game["ply"]) for game in games]
        columns: dict[str, np.ndarray] = {"game": np.repeat(np.arange(len(games)), lengths)}
        for name in _STORED_COLUMNS:
            values = [value for game in games for value in game[name]]
            columns[name] = np.array(values, _COLUMN_TYPES.get(name, float))
        for name in ("expected", "peer_loss", "stronger_loss"):
            columns[name] = columns[name].reshape(-1, len(ALL_KINDS))
        return Grades(**columns)


_STORED_COLUMNS = [column.name for column in fields(Grades) if column.name != "game"]
_COLUMN_TYPES: dict[str, type] = {"themes": str} | dict.fromkeys(
    ("ply", "phase", "kind", "better", "reply"), np.int64
)


def sampling_weights(shares: np.ndarray, draws: np.ndarray, surely: float, played: np.ndarray) -> np.ndarray:
    """Return float64[k]: for each of k moves 0 if it is not searched, or else 1 over its chance of being so.

    With these weights, a sum over the searched moves estimates the sum over all without bias
    (Horvitz-Thompson). `shares` are the moves' probabilities, `draws` are uniform from 0 to 1, and the mask
    `played` marks the move that is searched anyway. With the same draws, two models pick much the same moves.
    """
    chances = np.where(played, 1, np.clip(shares / surely, 1e-12, 1))
    return (draws < chances) / chances


class _Position:
    """One position of a game, whose lines come from the game's `Searches` or are added to them."""

    def __init__(self, line: Line, screen: Screen, searches: Searches) -> None:
        self._line = line
        self._screen = screen
        self._searches = searches
        self._board: chess.Board | None = None

    def _entry(self, move: int | None) -> list[Any]:
        """Return the entry of `Searches` for a move, or for None that of the best line."""
        ply = len(self._line.moves)
        key = str(ply) if move is None else f"{ply} {move}"
        if key not in self._searches:
            found = self._screen.search(self._line, move)
            self._searches[key] = [found.score, list(found.moves)]
        return self._searches[key]

    def line_of(self, move: int | None) -> Screened:
        """Return the line that begins with a kernel move, or for None with any."""
        score, moves = self._entry(move)[:2]
        return Screened(score, tuple(moves))

    def best(self) -> Screened:
        """Return the line of the best move, searched alone as its rivals are, so that they compare fairly."""
        return self.line_of(self.line_of(None).moves[0])

    def _assessment(self, line: Screened) -> Assessment:
        """Return a line in python-chess's terms."""
        moves = decode_all(np.array(line.moves), turn_of(self._line))
        return Assessment(from_search(line.score), tuple(moves))

    def verdict(self, move: int) -> tuple[float, int, str]:
        """Return a move's `loss`, `kind` and `themes`, as `Grades` has them."""
        best = self.best()
        line = self.line_of(move)
        loss = round(best.chance - line.chance, _DECIMALS)
        if loss < MISTAKE:
            return (loss if loss >= LEAST_LOSS else 0.0), ALL_KINDS.index(OTHER), ""
        entry = self._entry(move)
        if len(entry) == 2:
            self._board = self._board or board_of(self._line.history[-1])
            kind, themes = kind_of(self._board, self._assessment(best), self._assessment(line))
            entry += [kind, " ".join(themes)]
        return loss, ALL_KINDS.index(entry[2]), entry[3]


def _expectations(
    position: _Position, moves: np.ndarray, weights: np.ndarray, shares: np.ndarray
) -> dict[str, Any]:
    """Return one row of the columns of `Grades` that say what peers and stronger players would do.

    `weights` are the `sampling_weights` of the k `moves`, and `shares` is float64[2, k]: their probabilities
    for a peer and for a stronger player.
    """
    losses = np.zeros((len(moves), len(ALL_KINDS)))
    for index in np.flatnonzero(weights).tolist():
        loss, kind, _themes = position.verdict(int(moves[index]))
        losses[index, kind] = loss
    peer_loss, stronger_loss = (shares * weights) @ losses
    peer_errs, stronger_errs = (shares * weights) @ (losses >= MISTAKE)
    row = {
        "expected": peer_errs,
        "peer_loss": peer_loss,
        "stronger_loss": stronger_loss,
        "stronger_errs": stronger_errs.sum(),
    }
    return {name: value.round(_DECIMALS).tolist() for name, value in row.items()}


def _with_stronger(context: np.ndarray) -> np.ndarray:
    """Return CONTEXT[2] for a CONTEXT[1]: the same, and one in which each rated player is stronger."""
    both = context.repeat(2)
    for name in ("elo", "opponent_elo"):
        if both[name][1]:
            both[name][1] += STRONGER_BY
    return both


def shares_of_time_left(games: Games) -> np.ndarray:
    """Return float64[m]: the mover's clock before each move, as a share of their time at the start, or NaN.

    Without a time control, the most that either clock shows in the game stands for the time at the start.
    """
    clocks = contexts_of(games, np.arange(len(games.moves)))["clock"]
    game = games.game_of_move()
    highest_clocks = np.zeros(len(games))
    np.maximum.at(highest_clocks, game, clocks)
    stated = 1000 * games.side_controls[game, games.mover_of_move(), BASE]
    start = np.where(stated > 0, stated, highest_clocks[game])
    return np.divide(clocks, start, out=np.full(len(clocks), np.nan), where=clocks > 0)


def contexts_for(games: Games, usual: Context) -> np.ndarray:
    """Return CONTEXT[m] for all the games' moves, in which an unrated mover has the `usual` elo and site."""
    contexts = contexts_of(games, np.arange(len(games.moves)))
    unrated = (contexts["elo"] == 0) & games.chosen
    contexts["opponent_elo"][unrated & (contexts["site"] != usual.site)] = 0  # it is on another scale
    contexts["elo"][unrated] = usual.elo
    contexts["site"][unrated] = usual.site
    return contexts


@dataclass(frozen=True)
class Grader:
    """Grades games, on one thread. `usual` stands in where the person is unrated."""

    screen: Screen
    policy: Policy
    usual: Context
    seed: int

    def grade(self, one_game: Person, searches: Searches) -> GameGrades:
        """Grade a person's moves in their only game. Searches that `searches` lacks are added to it."""
        games = one_game.games
        whole = games.line(0)
        contexts = contexts_for(games, self.usual)
        known_beforehand = {
            "ply": games.ply_of_move(),
            "phase": phases_of(whole.history[:-1]),
            "time_left": shares_of_time_left(games),
            "seconds": seconds_spent(games, np.arange(len(games.moves))),
        }
        random = np.random.default_rng([self.seed, int(games.hashes[0]) % 2**63])
        columns: GameGrades = {name: [] for name in _STORED_COLUMNS}
        for ply in np.flatnonzero(games.chosen).tolist():
            stop_if_cancelled()
            line = Line(whole.history[: ply + 1], whole.moves[:ply])
            draws = random.random(len(legal_moves(line.history[-1])))
            if len(draws) > 1:
                row = self._grade_move(line, int(whole.moves[ply]), contexts[ply : ply + 1], draws, searches)
                row |= {
                    name: round(values[ply].item(), _DECIMALS) for name, values in known_beforehand.items()
                }
                for name, value in row.items():
                    columns[name].append(value)
        colour = chess.BLACK if one_game.sides[0] else chess.WHITE
        scores = self._scores(whole, colour, searches)
        accuracy = performances(scores, scores[0].turn)[colour].accuracy
        columns["last_chance"] = [round(winning_chance(scores[-1].pov(colour)), _DECIMALS)]
        columns["accuracy"] = [np.nan if accuracy is None else accuracy]
        return columns

    def _grade_move(
        self, line: Line, played: int, context: np.ndarray, draws: np.ndarray, searches: Searches
    ) -> dict[str, Any]:
        """Return the searched columns of `Grades` for the move `played` after `line`, in a CONTEXT[1]."""
        position = _Position(line, self.screen, searches)
        best = position.best()
        loss, kind, themes = position.verdict(played)
        peer, stronger = self.policy.predict(self.policy.encode([line]) * 2, _with_stronger(context))
        shares = np.array([peer.probabilities, stronger.probabilities], float)
        surely = _SURELY_SEARCHED_AT_A_MISTAKE if loss >= MISTAKE else _SURELY_SEARCHED
        weights = sampling_weights(shares.max(axis=0), draws, surely, peer.moves == played)
        if best.chance < LEAST_LOSS:  # there is nothing left to lose
            weights[:] = 0
        answers = position.line_of(played).moves[1:]
        return _expectations(position, peer.moves, weights, shares) | {
            "chance": round(best.chance, _DECIMALS),
            "loss": loss,
            "kind": kind,
            "themes": themes,
            "better": best.moves[0],
            "reply": answers[0] if answers else int(NO_MOVE),
        }

    def _scores(self, whole: Line, colour: chess.Color, searches: Searches) -> list[PovScore]:
        """Return the score of each position of a game, mostly from the searches of the moves of `colour`."""

        def position_at(ply: int) -> _Position:
            return _Position(Line(whole.history[: ply + 1], whole.moves[:ply]), self.screen, searches)

        first_mover = board_of(whole.history[0]).turn
        last_board = board_of(whole.history[-1])
        scores = []
        for ply in range(len(whole.history)):
            turn = first_mover == (ply % 2 == 0)
            if ply == len(whole.moves) and not any(last_board.generate_legal_moves()):
                scores.append(PovScore(Mate(0) if last_board.is_check() else Cp(0), turn))
            elif turn == colour or ply == 0:
                scores.append(PovScore(from_search(position_at(ply).best().score), turn))
            else:
                after_move = position_at(ply - 1).line_of(int(whole.moves[ply - 1]))
                scores.append(PovScore(from_search(after_move.score), colour))
        return scores
