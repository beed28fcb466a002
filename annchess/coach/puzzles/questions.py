"""What a card asks, question by question, in the same words on the board and in the terminal."""

from dataclasses import dataclass

import chess

from annchess.coach.puzzles.cards import Card, Moves
from annchess.coach.puzzles.playouts import MOVES_TO_HOLD
from annchess.players.ratings import rating_text
from annchess.review.judging import played_out

_PROMPTS = {
    "puzzle": "Find the move that you missed.",
    "lichess": "Find the best move.",
    "opening": "Play the move of your line.",
}


@dataclass(frozen=True)
class Question:
    """One step of a card. It asks for a move on `board`, or else whether `move` is safe there."""

    board: chess.Board
    prompt: str
    move: chess.Move
    """The answer that is shown, or the move that is asked about."""
    accepted: Moves = ()
    """Every right answer, if it asks for a move."""
    is_safe: bool | None = None
    """The right answer, if it asks whether the move is safe."""


def _side(colour: chess.Color) -> str:
    return chess.COLOR_NAMES[colour].title()


def _for_solution(card: Card, prompt: str) -> list[Question]:
    """Return a question for each of the solver's moves in the solution. Any mate answers one."""
    alternatives = [card.accepted, *card.accepted_later]
    board = card.board()
    questions = []
    for ply, move in enumerate(card.solution):
        if ply % 2 == 0:
            given = alternatives[ply // 2] if ply // 2 < len(alternatives) else ()
            mates = [each for each in board.legal_moves if played_out(board, [each]).is_checkmate()]
            accepted = tuple(dict.fromkeys([move, *given, *mates]))
            questions.append(Question(board.copy(), "Go on." if ply else prompt, move, accepted))
        board.push_uci(move.uci())
    return questions


def _threat_questions(card: Card) -> list[Question]:
    """Return the questions of a `threat` card: what is threatened, and on some cards how to meet it."""
    opponent = _side(not card.colour)
    prompt = f"What is {opponent}'s strongest threat? Play it, as if you had passed."
    if card.is_for_opponent:
        return _for_solution(card, prompt)
    turned = played_out(card.board(), [chess.Move.null()])
    seeing = Question(turned, prompt, card.threats[0], card.threats)
    threat = turned.san(card.threats[0])
    return [seeing, *_for_solution(card, f"{opponent} threatens {threat}. Find a good answer.")]


def _safety_questions(card: Card, attempts: int) -> list[Question]:
    """Return the two questions of a `safe` card: whether a move is safe, and what punishes the one played.

    Half of the time the first is about a move that is safe, so that its answer cannot be guessed.
    """
    before = card.board()
    played = before.pop()
    asked = played
    if card.safe_move and (int(card.id[1:], 16) >> attempts % 40) % 2:
        asked = card.safe_move
    first = Question(before, f"Is {before.san(asked)} safe?", asked, is_safe=asked != played)
    verdict = f"{before.san(played)} is not safe."
    if first.is_safe:
        verdict = f"{before.san(asked)} is safe, but you played {before.san(played)}."
    return [first, *_for_solution(card, f"{verdict} Show how {_side(not before.turn)} punishes it.")]


def questions_of(card: Card, attempts: int = 0) -> list[Question]:
    """Return the questions of a card that has been tried so many times. A `playout` card has none."""
    if card.kind == "safe":
        return _safety_questions(card, attempts)
    if card.kind == "threat":
        return _threat_questions(card)
    if card.kind == "better" and card.played:
        return _for_solution(card, f"You played {card.board().san(card.played)}. Find a better move.")
    if card.kind == "opening" and card.played:
        return _for_solution(
            card, f"You have played {card.board().san(card.played)} here. Find a better move."
        )
    return _for_solution(card, _PROMPTS.get(card.kind, "Find a good move."))


def playout_prompt(card: Card) -> str:
    """Return what a `playout` card asks for."""
    opponent = f"an opponent rated {rating_text(card.strength or 0, card.scale)}"
    if card.theme == "win":
        return f"You are winning. Win this against {opponent}."
    return (
        f"This ending can be held. Draw it, or keep it level for {MOVES_TO_HOLD} moves, against {opponent}."
    )


def afterword(card: Card) -> str:
    """Return what is said once a card is over: what happened in the game, and which moves are right."""
    text = card.text
    if card.played and card.kind not in ("opening", "playout"):
        text = f"In the game, {text}"
    if len(card.accepted) > 1:
        board = card.board()
        *others, last = map(board.san, card.accepted)
        listed = f"{', '.join(others)} and {last}"
        text += f" The right answers are {listed}." if card.is_for_opponent else f" {listed} are good."
    return text.strip()
