"""`report`: estimating a person's rating and grading their moves in tasks, then drawing conclusions."""

import functools

from annchess.coach.graded import grade_person, usual_context
from annchess.coach.person import Person
from annchess.coach.report.rating import Likelihoods, estimate_rating, log_likelihoods
from annchess.coach.report.report import PlayerReport, empty_report, is_enough, report_of
from annchess.coach.study import Study, map_batches
from annchess.models.library import load_model
from annchess.policies.by_recipe import policy_of
from annchess.review.judge import started_judge
from annchess.review.sharing import SharedModel, share_model
from annchess.support.runner import LazyRunner

_RATED_GAMES = 60
"""How many of the newest games the rating is estimated from. More hardly narrow its interval."""


def _likelihoods_task(model: SharedModel, batch: Person) -> Likelihoods:
    """Return the `log_likelihoods` of a batch of a person's games."""
    return log_likelihoods(batch, model.load())


def report_on(study: Study, workers: LazyRunner) -> PlayerReport:
    """Find the strengths and weaknesses in a person's newest games. The judge only checks the examples."""
    model = load_model(study.model)
    policy_of(model)  # refuses a model that predicts no moves, before any download
    with started_judge(study.judge_spec(), study.seed) as judge:
        person = study.load_person()
        if not is_enough(person):
            return empty_report(person, model)
        with workers as runner:
            shared_model = share_model(runner, model, study.model)

            rated = person.take(person.usual).take(slice(_RATED_GAMES))
            rate = functools.partial(_likelihoods_task, shared_model)
            likelihoods = map_batches(runner, rate, rated, "Estimating the rating", study.listener)
            rating = estimate_rating(rated, Likelihoods.join(likelihoods), model, study.seed)

            grades = grade_person(person, study, runner, model, usual_context(person, model, rating.estimate))
        if study.listener:
            study.listener("Checking the examples", 1.0)
        return report_of(person, grades, rating, judge, model)
