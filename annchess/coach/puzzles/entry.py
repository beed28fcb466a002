"""`puzzles`: searching a person's games for puzzles, a few games a task."""

import functools
import itertools

from annchess.coach.constants import fitted_constants
from annchess.coach.person import Person
from annchess.coach.puzzles.cards import Card
from annchess.coach.puzzles.files import PuzzleSet
from annchess.coach.puzzles.puzzles import find_puzzles
from annchess.coach.study import Study, map_batches
from annchess.models.library import load_model
from annchess.policies.by_recipe import policy_of
from annchess.registry.sharing import SharedSpec, share_specs
from annchess.review.judge import started_judge
from annchess.review.sharing import SharedModel, share_model
from annchess.support.runner import LazyRunner


def _search_task(judge_spec: SharedSpec, model: SharedModel, seed: int, batch: Person) -> list[Card]:
    """Return the puzzles in a batch of a person's games."""
    with started_judge(judge_spec.on_worker(), seed) as judge:
        return find_puzzles(batch, judge, model.load())


def puzzles_for(study: Study, workers: LazyRunner) -> PuzzleSet:
    """Find the positions of a person's newest games in which they missed the one clearly best move.

    A position that arose in several games gives one puzzle, from the newest of them.
    """
    judge_spec = study.judge_spec()
    model = load_model(study.model)
    policy_of(model)  # refuses a model that predicts no moves, before any download
    person = study.load_person()
    with workers as runner:
        [shared_judge] = share_specs(runner, [judge_spec])
        shared_model = share_model(runner, model, study.model)
        search = functools.partial(_search_task, shared_judge, shared_model, study.seed)
        batches = map_batches(runner, search, person, "Looking for puzzles", study.listener)
    distinct: dict[str, Card] = {}
    for puzzle in itertools.chain.from_iterable(batches):
        distinct.setdefault(puzzle.id, puzzle)
    return PuzzleSet(
        name=person.names[0],
        person=person.identities[0],
        games=len(person),
        puzzles=tuple(distinct.values()),
        calibrated=fitted_constants(model) is not None,
        incomplete=person.incomplete,
    )
