"""When a card comes up next, by the FSRS algorithm of spaced repetition."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Annotated

import fsrs
from pydantic import Field

SECONDS_A_DAY = 86_400
_AT_ONCE = (timedelta(0),)
# A failed card stays due until it is solved. Without fuzzing, the same answers give the same dates.
_SCHEDULER = fsrs.Scheduler(learning_steps=_AT_ONCE, relearning_steps=_AT_ONCE, enable_fuzzing=False)

Time = Annotated[float, Field(ge=0, le=10**11)]
"""Seconds since 1970."""


@dataclass(frozen=True, kw_only=True)
class Memory:
    """What FSRS knows of a card that has been tried."""

    state: fsrs.State
    stability: Annotated[float, Field(gt=0)]
    """The days after which the chance of solving the card has fallen to 90%."""
    difficulty: Annotated[float, Field(ge=1, le=10)]
    last_review: Time


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """One card's place in a person's practice."""

    due: Time | None = 0
    """None for a card that never comes up again."""
    attempts: Annotated[int, Field(ge=0)] = 0
    failures: Annotated[int, Field(ge=0)] = 0
    memory: Memory | None = None

    @property
    def last_review(self) -> float:
        """When the card was last tried, or 0 if that is unknown."""
        return self.memory.last_review if self.memory else 0

    def is_due(self, now: float) -> bool:
        return self.due is not None and self.due <= now

    def after(self, solved: bool, now: float) -> "Schedule":
        """Return the schedule that follows an attempt at the time `now`."""
        card = fsrs.Card(card_id=0)
        if memory := self.memory:
            now = max(now, memory.last_review)  # the clock may have been put back
            card = fsrs.Card(
                card_id=0,
                state=memory.state,
                step=None if memory.state == fsrs.State.Review else 0,
                stability=memory.stability,
                difficulty=memory.difficulty,
                last_review=datetime.fromtimestamp(memory.last_review, UTC),
            )
        rating = fsrs.Rating.Good if solved else fsrs.Rating.Again
        card, _ = _SCHEDULER.review_card(card, rating, datetime.fromtimestamp(now, UTC))
        assert card.stability is not None and card.difficulty is not None
        return replace(
            self,
            due=card.due.timestamp() if solved else 0,
            attempts=self.attempts + 1,
            failures=self.failures + (not solved),
            memory=Memory(
                state=card.state, stability=card.stability, difficulty=card.difficulty, last_review=now
            ),
        )
