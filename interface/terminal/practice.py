"""Practising a deck's cards in the terminal."""

import contextlib
import functools
import time

import chess
import click

from annchess.coach.puzzles.cards import Card
from annchess.coach.puzzles.deck_files import Entry
from annchess.coach.puzzles.decks import Deck, damaged_card
from annchess.coach.puzzles.playouts import next_turn, opponent_of
from annchess.coach.puzzles.questions import Question, afterword, playout_prompt, questions_of
from annchess.coach.puzzles.themes import seconds_allowed
from annchess.games.notation import parse_move
from annchess.interface.options.common import echo
from annchess.interface.report.puzzles import deck_text
from annchess.interface.terminal.diagram import diagram
from annchess.registry.players import build_player
from annchess.review.judge import judge_spec, started_judge
from annchess.review.judging import Judge, judge_move
from annchess.support.errors import MoveError
from annchess.support.text import counted

_HELP = "Type a move, such as Nf3. Type show to give a card up, skip to leave it for later, or quit."
_ANSWERS = {"y": True, "yes": True, "safe": True, "n": False, "no": False, "not safe": False}


class _Quit(Exception):
    """The user has had enough, or the input has ended."""


class _Skip(Exception):
    """The user leaves the card for another sitting."""


class Practice:
    """One sitting with a deck, or with its cards of one `theme`. `plain` draws the board in letters."""

    def __init__(self, deck: Deck, theme: str | None, plain: bool) -> None:
        self._deck = deck
        self._theme = theme
        self._plain = plain
        self._seconds = seconds_allowed(theme)
        self._started = contextlib.ExitStack()
        self._results: list[bool] = []
        self._is_recorded = False
        """Whether the open card has its result. Only the first counts."""

    @functools.cached_property
    def _judge(self) -> Judge:
        """The default judge, which is started when it is first asked and ends with `run`."""
        return self._started.enter_context(started_judge(judge_spec()))

    def run(self, most: int, ahead: bool) -> None:
        """Set up to `most` cards that are due, and with `ahead` others after them, until the user quits."""
        echo(deck_text(self._deck, self._theme))
        finished: set[str] = set()
        with self._started, contextlib.suppress(_Quit):
            while len(self._results) < most and (
                entry := self._deck.next_entry(self._theme, ahead, finished)
            ):
                if not self._results and not finished:
                    echo(f"{_HELP} You have {self._seconds} seconds a move." if self._seconds else _HELP)
                if self._set(entry):
                    finished.add(entry.card.id)
        if self._results:
            tried = counted(len(self._results), "card")
            echo(f"\nYou solved {sum(self._results)} of {tried} at the first try.")
            echo(deck_text(self._deck, self._theme))
        elif self._deck.later(self._theme) and not self._deck.due(self._theme):
            echo("Add --ahead to practise them now.")

    def _set(self, entry: Entry) -> bool:
        """Go through one card, and return whether this sitting is done with it."""
        card = entry.card
        with damaged_card(self._deck):
            questions = questions_of(card, entry.schedule.attempts)
            closing = afterword(card)
        self._is_recorded = False
        echo(f"\nCard {len(self._results) + 1}. {card.title}".rstrip())
        try:
            if card.kind == "playout":
                self._play_out(card)
            for question in questions:
                self._show(question.board, card)
                if question.is_safe is None:
                    self._ask_for_move(card, question)
                else:
                    self._ask_if_safe(card, question)
        except _Skip:
            return True
        self._record(card, True)
        echo(" ".join([closing, card.url or ""]).strip())
        return self._results[-1] or card.kind == "playout"

    def _record(self, card: Card, solved: bool) -> None:
        """Save the card's result at once, so that quitting does not undo a failure."""
        if not self._is_recorded:
            self._deck.answer(card, solved, theme=self._theme)
            self._results.append(solved)
        self._is_recorded = True

    def _show(self, board: chess.Board, card: Card) -> None:
        """Print the board from the person's side, and the move that led to it."""
        click.echo(f"\n{diagram(board, card.colour, self._plain)}\n")  # `echo` would drop colours
        earlier = board.copy(stack=2)
        while earlier.move_stack:
            last_move = earlier.pop()
            if last_move:  # and not a pass
                echo(f"After {earlier.variation_san([last_move])}.")
                break

    def _read(self, card: Card, prompt: str) -> str:
        """Return the next line that is not blank. An answer that comes too late fails the card."""
        asked = time.monotonic()
        text = ""
        while not text or text.lower() in ("help", "?"):
            if text:
                echo(_HELP)
            try:
                text = input(prompt).strip()
            except EOFError:
                raise _Quit from None
            except UnicodeDecodeError:
                echo("That is not text in this terminal's encoding.")
        if text.lower() in ("quit", "exit", "q"):
            raise _Quit
        if text.lower() == "skip":
            raise _Skip
        spent = time.monotonic() - asked
        if self._seconds and spent > self._seconds and not self._is_recorded:
            echo(f"Too slow: that took {spent:.0f} seconds.")
            self._record(card, False)
        return text

    def _read_move(self, card: Card, board: chess.Board) -> chess.Move | None:
        """Return the next legal move that is typed, or None if the user gives up."""
        while True:
            text = self._read(card, f"{chess.COLOR_NAMES[board.turn].title()}'s move: ")
            if text.lower() in ("show", "resign"):
                return None
            try:
                return parse_move(board, text)
            except MoveError as error:
                echo(str(error))

    def _is_right(self, card: Card, question: Question, move: chess.Move) -> bool:
        if move in question.accepted:
            return True
        return card.lenient and not judge_move(self._judge, question.board, move).error

    def _ask_for_move(self, card: Card, question: Question) -> None:
        """Ask until the user finds a right move or gives up."""
        board = question.board
        echo(question.prompt)
        while (move := self._read_move(card, board)) and not self._is_right(card, question, move):
            self._record(card, False)
            echo(f"Not {board.san(move)}. Try again, or type show.")
        if move is None:
            self._record(card, False)
            echo(f"The answer is {board.san(question.move)}.")
        elif move != question.move and card.kind == "opening":
            echo(f"{board.san(move)} is good too. The line has {board.san(question.move)}.")
        else:
            echo(f"Yes, {board.san(move)}.")

    def _ask_if_safe(self, card: Card, question: Question) -> None:
        """Ask once whether a move is safe. The next question says the answer."""
        while (text := self._read(card, f"{question.prompt} (yes or no) ").lower()) not in (
            *_ANSWERS,
            "show",
        ):
            pass
        is_right = _ANSWERS.get(text) == question.is_safe
        if not is_right:
            self._record(card, False)
        if text != "show":
            echo("Right." if is_right else "Wrong.")

    def _play_out(self, card: Card) -> None:
        """Play the card's position against its opponent, to the end or until the user gives up."""
        board = chess.Board(card.fen)
        self._show(card.board(), card)
        echo(playout_prompt(card))
        with build_player(opponent_of(card)) as opponent:
            while move := self._read_move(card, board):
                board.push(move)
                turn = next_turn(card, board, opponent.choose, self._judge)
                if turn.reply:
                    board.push(turn.reply)
                self._show(board, card)
                if turn.solved is not None:
                    echo(turn.text)
                    self._record(card, turn.solved)
                    return
        self._record(card, False)
