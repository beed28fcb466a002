"""Having the judge make a card of each moment, in tasks, and keeping the cards for later runs."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import chess

from annchess.coach.constants import constants_of, weights_hash
from annchess.coach.game_cache import GameCache
from annchess.coach.kinds import kind_of
from annchess.coach.puzzles.cards import CARD_JSON, Card
from annchess.coach.puzzles.choice import Want
from annchess.coach.puzzles.difficulty import puzzle_rating
from annchess.coach.puzzles.drills import drill_for
from annchess.coach.puzzles.playouts import playout_for
from annchess.coach.puzzles.puzzles import is_promising, puzzle_for
from annchess.coach.screen import SCREEN
from annchess.coach.study import Study
from annchess.coach.topics import OTHER
from annchess.models.file import Model
from annchess.players.spec import Spec
from annchess.registry.sharing import SharedSpec, share_specs
from annchess.review.judge import judge_spec, started_judge
from annchess.review.judging import Judge, judge_move
from annchess.review.sharing import SharedModel, share_model
from annchess.support.progress import Progress
from annchess.support.records import digest
from annchess.support.runner import Runner, stop_if_cancelled

_RULES = 2
"""Raise it when a change in the code changes the cards."""
_ORDERS_PER_TASK = 8


@dataclass(frozen=True)
class Order:
    """All that a card depends on, beside the judge and the model."""

    want: Want
    board: chess.Board
    """With the opponent's last move, and no earlier one."""
    played: chess.Move | None

    @property
    def key(self) -> str:
        return digest(self.want, self.board.root().fen(), str(self.board.peek()), str(self.played))


def card_for(order: Order, screen: Judge, judge: Judge, model: Model) -> Card | None:
    """Return the card that an order asks for, with nothing yet about its game, or None if it has no fair one.

    The solver sees only the position, so the judge must not know of the game's repetitions either.
    """
    if order.want not in ("puzzle", "drill"):
        return playout_for(order.board, order.want.split(" or "), judge)
    assert order.played is not None
    start = order.board.copy(stack=False)
    may_be_puzzle = is_promising(screen, start, order.played)
    if not may_be_puzzle and order.want == "puzzle":
        return None
    judgement = judge_move(judge, start, order.played)
    card = puzzle_for(order.board, judgement, judge) if may_be_puzzle else None
    if card is None and order.want == "drill":
        card = drill_for(order.board, judgement, judge)
    if card is None:
        return None
    kind, _ = kind_of(start, judgement.best, judgement.played)
    topics = [] if kind == OTHER else [kind]
    if card.kind == "threat" and kind != "threats":
        topics.append("threats")
    rating = puzzle_rating(card.board(), card.solution, model, card.accepted)
    return replace(card, rating=rating, themes=(*topics, *card.themes))


def _task(judge: SharedSpec, model: SharedModel, seed: int, orders: Sequence[Order]) -> list[Card | None]:
    """Return the card for each of a few orders, or None."""
    cards = []
    with started_judge(judge.on_worker(), seed) as strong, started_judge(judge_spec(SCREEN)) as screen:
        for order in orders:
            stop_if_cancelled()
            cards.append(card_for(order, screen, strong, model.load()))
    return cards


def cards_for(
    orders: Sequence[Order], study: Study, judge: Spec, model: Model, runner: Runner
) -> list[Card | None]:
    """Return the card for each order, or None. Only the orders that no earlier run had cost time."""
    weights = list(constants_of(model).puzzles.weights)
    cache = GameCache("cards", _RULES, str(judge), weights_hash(model), weights, study.seed)
    cards: dict[str, Card | None] = {}
    for order in orders:
        kept = cache.get(order.key)
        if kept is not None:
            cards[order.key] = CARD_JSON.validate_python(kept) if kept else None
    missing = list({order.key: order for order in orders if order.key not in cards}.values())
    if missing:
        [shared_judge] = share_specs(runner, [judge])
        task = functools.partial(_task, shared_judge, share_model(runner, model, study.model), study.seed)
        starts = range(0, len(missing), _ORDERS_PER_TASK)
        batches = [missing[start : start + _ORDERS_PER_TASK] for start in starts]
        with Progress("Judging the mistakes", len(missing), "mistakes", listener=study.listener) as progress:
            made = itertools.chain.from_iterable(runner.map(task, batches, progress, len))
            for order, card in zip(missing, made, strict=True):
                cards[order.key] = card
                cache.put(order.key, card.as_json() if card else {})
    return [cards[order.key] for order in orders]
