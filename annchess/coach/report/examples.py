"""Choosing the moves that show a topic, and having the judge confirm and explain them."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass

import chess
import numpy as np

from annchess.coach.game_cache import GameCache
from annchess.coach.grading import Grades
from annchess.coach.kinds import LINE_MOTIFS
from annchess.coach.mistakes import Mistake
from annchess.coach.person import Person
from annchess.coach.topics import KINDS, OTHER
from annchess.review.judging import Judge, judge_move
from annchess.review.reasons import IGNORED_THREAT, Reason, reason_for

_MOST_TRIES = 9
"""How many moves the judge is asked about for one set of examples."""
_LONG_THINKS = 2
"""How many of a game's longest thoughts are tried as the example of a loss on time."""


@dataclass(frozen=True)
class Example:
    """A move of the person's that shows something, as the judge has confirmed."""

    game: int
    """Its game's place among all the games read, from 0."""
    ply: int
    """How many moves came before it."""
    fen: str
    played: str
    """In UCI, as are `better` and `reply`."""
    better: str
    reply: str | None
    """The opponent's answer, where that shows what is wrong with the move."""
    text: str
    colour: str
    """The person's."""
    loss: float
    """The winning chance that it cost, from 0 to 1."""


@dataclass(frozen=True)
class _Verdict:
    """What the judge says of one move. It is kept as JSON."""

    better: str
    loss: float
    kind: str | None = None
    """One of ALL_KINDS, by the reason that is given. None if the move is no error."""
    reply: str | None = None
    text: str = ""


def _kind_shown(board: chess.Board, reason: Reason) -> str:
    """Return which of ALL_KINDS the reason for an error describes."""
    if reason.kind == "missed material":
        is_plain = board.is_capture(reason.line[0]) and set(reason.themes) <= {"hangingPiece"}
        return "free-material" if is_plain else "tactics"
    if reason.kind == "hanging":
        return "threats" if IGNORED_THREAT in reason.themes else "hanging"
    if reason.kind == "tactic":
        return "pins" if LINE_MOTIFS.intersection(reason.themes) else OTHER
    return {"fork": "forks", "mate": "king-safety", "missed mate": "mates"}.get(reason.kind, OTHER)


def _verdict_of(judge: Judge, board: chess.Board, move: chess.Move) -> _Verdict:
    """Ask the judge about a move, and explain it if it is an error."""
    judgement = judge_move(judge, board, move)
    better = judgement.best.moves[0]
    loss = round(max(judgement.best.chance - judgement.played.chance, 0), 4)
    reason = reason_for(board, judgement.best, judgement.played, judge) if judgement.error else None
    if reason is None:
        return _Verdict(better.uci(), loss)
    is_punished = reason.line[:1] == (move,) and len(reason.line) > 1
    text = reason.text
    if not is_punished and reason.line and reason.kind == "missed material":
        better = reason.line[0]  # the sentence may name a simpler win than the judge's own
    if board.san(better) not in text.partition(" ")[2]:
        text += f" Better was {board.san(better)}."
    reply = reason.line[1].uci() if is_punished else None
    return _Verdict(better.uci(), loss, _kind_shown(board, reason), reply, text)


def _numbered(board: chess.Board, text: str) -> str:
    """Return a text that begins with a move on `board`, with the move's number in front."""
    return f"{board.fullmove_number}{'.' if board.turn == chess.WHITE else '...'} {text}"


def duration_text(seconds: float) -> str:
    """Return a time in seconds, or in minutes if it is long."""
    if seconds >= 120:
        return f"{seconds / 60:.0f} minutes"
    return "1 second" if round(seconds) == 1 else f"{seconds:.0f} seconds"


class Examples:
    """Finds examples in one person's games. The judge's verdicts are kept, so each is paid for once."""

    def __init__(self, person: Person, grades: Grades, judge: Judge, kept: GameCache) -> None:
        self._person = person
        self._grades = grades
        self._judge = judge
        self._kept = kept

    def _judged(self, game: int, ply: int) -> tuple[chess.Board, chess.Move, _Verdict]:
        """Return the position before a move, the move, and the judge's verdict on it."""
        board = self._person.board(game, ply + 1)
        move = board.pop()
        key = f"{self._person.key(game)}-{ply}"
        stored = self._kept.get(key)
        if stored is None:
            stored = asdict(_verdict_of(self._judge, board, move))
            self._kept.put(key, stored)
        return board, move, _Verdict(**stored)

    def _example(self, game: int, ply: int, text: str, loss: float) -> Example:
        """Return a move that has been judged as an example, given a text that begins with it."""
        board, move, verdict = self._judged(game, ply)
        return Example(
            game=int(self._person.numbers[game]),
            ply=ply,
            fen=board.fen(),
            played=move.uci(),
            better=verdict.better,
            reply=verdict.reply,
            text=_numbered(board, text),
            colour=chess.COLOR_NAMES[board.turn],
            loss=loss,
        )

    def confirmed(self, candidates: Iterable[Mistake], topic: str | None = None) -> Iterator[Example]:
        """Yield those of the first few candidates that the judge calls errors, from different games first.

        For a `topic` that is a kind of mistake, the judge's reason must be of that kind.
        """
        for mistake in itertools.islice(_other_games_first(candidates), _MOST_TRIES):
            _board, _move, verdict = self._judged(mistake.game, mistake.ply)
            if verdict.kind is None or (topic in KINDS and verdict.kind != topic):
                continue
            text = verdict.text + self._circumstances(mistake, verdict, topic)
            yield self._example(mistake.game, mistake.ply, text, verdict.loss)

    def _circumstances(self, mistake: Mistake, verdict: _Verdict, topic: str | None) -> str:
        """Return a sentence, after a space, on what makes a mistake an example of a topic, or nothing."""
        games = self._person.games
        clock = float(games.clocks[games.offsets[mistake.game] + mistake.ply])
        score = self._person.scores[mistake.game]
        if topic == "threats" and "threat" not in verdict.text:
            return " The threat was there before you moved."
        if topic == "clock" and not np.isnan(clock):
            return f" You had {duration_text(clock)} left."
        if topic == "converting" and score < 1:
            return f" You were winning, and {'drew' if score else 'lost'} the game."
        return ""

    def losses_on_time(self, lost: np.ndarray) -> Iterator[Example]:
        """Yield a long thought from each game that was lost on time, the costliest first.

        `lost` is float64[games], the points lost so. The thought is one that did not even find the best move.
        """
        for game in np.argsort(-lost, kind="stable")[: min(np.count_nonzero(lost), _MOST_TRIES)].tolist():
            example = self._loss_on_time(game, float(lost[game]))
            if example:
                yield example

    def _loss_on_time(self, game: int, loss: float) -> Example | None:
        """Return the example of one game in which the person's flag fell, or None if it has none."""
        grades = self._grades
        games = self._person.games
        rows = np.flatnonzero(grades.game == game)
        rows = rows[grades.better[rows] != games.moves[games.offsets[game] + grades.ply[rows]]]
        # Without clocks, the last moves show the position in which the flag fell.
        longest_first = rows[np.argsort(np.nan_to_num(grades.seconds[rows]), kind="stable")[::-1]]
        for row in longest_first[:_LONG_THINKS].tolist():
            ply = int(grades.ply[row])
            board, move, verdict = self._judged(game, ply)
            if verdict.better == move.uci():
                continue
            seconds = grades.seconds[row]
            took = "was among your last moves" if np.isnan(seconds) else f"took you {duration_text(seconds)}"
            text = (
                f"{board.san(move)} {took}, and {board.san(chess.Move.from_uci(verdict.better))} was better. "
                f"Your time ran out on move {self._person.board(game).fullmove_number}, "
                f"{_standing_text(grades.last_chance[game])}."
            )
            return self._example(game, ply, text, round(loss, 4))
        return None


def _standing_text(chance: float) -> str:
    """Return words for how a person stood on the board with this winning chance."""
    for least, words in ((0.75, "a winning"), (0.6, "a better"), (0.4, "a level")):
        if chance >= least:
            return f"in {words} position"
    return "in a worse position"


def _other_games_first(mistakes: Iterable[Mistake]) -> Iterator[Mistake]:
    """Yield the first of each game's mistakes in order, and then the rest."""
    games = set()
    later = []
    for mistake in mistakes:
        if mistake.game in games:
            later.append(mistake)
        else:
            games.add(mistake.game)
            yield mistake
    yield from later
