"""A sweep of A: playing an advisor at several values, and then the best of them on fresh openings."""

import contextlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from annchess.advisor.settings import resolve
from annchess.evaluation.nnue.file import load_nnue
from annchess.measure.matches.conditions import Conditions, Venue
from annchess.measure.matches.game import Opening
from annchess.measure.matches.pairings import Event, play_event
from annchess.measure.matches.results import Match
from annchess.measure.matches.schedule import Pairing
from annchess.models.file import Model
from annchess.models.library import DEFAULT, load_model
from annchess.players.spec import Spec
from annchess.support.errors import UsageError

DEFAULT_VALUES = (0.0, 0.5, 1.0, 2.0, 4.0)
_ONE_SIDED_SCORE = 0.9
"""Where either side scores this much, values of A are hard to tell apart."""
_RESERVED_SHARE = 0.25
"""Of the openings, the values of A leave at least this share for the confirmation."""


def evaluation_of(advisor: Spec) -> str:
    """Return the name of the evaluation that an advisor's spec plays with. This starts no engine."""
    return resolve(advisor, load_model(advisor.options.get("model"))).play.eval


def baseline_for(advisor: Spec) -> Spec:
    """Return the `depth0` spec that plays with this advisor's evaluation and without its networks."""
    evaluation = evaluation_of(advisor)
    if evaluation == "nnue":
        model = advisor.options.get("model", DEFAULT)
        network = advisor.options.get("nnue") or (model if load_model(model).nnue else DEFAULT)
        return Spec("depth0", {"eval": evaluation, "nnue": network})
    needed = ("cmd", "model") if evaluation == "learned" else ("cmd",)
    options = {key: value for key, value in advisor.options.items() if key in needed}
    return Spec("depth0", {"eval": evaluation, **options})


def _with_a(advisor: Spec, a: float) -> Spec:
    """Return an advisor's spec with this value of A."""
    return advisor.with_options(a=f"{a:.12g}")


@dataclass(frozen=True)
class Sweep:
    """An advisor's matches against one opponent, on the same openings at each value of A."""

    advisor: Spec
    matches: Mapping[float, Match]
    """By the value of A, ascending."""
    fresh_openings: Sequence[Opening] = field(default=(), repr=False)
    """The openings that those matches did not use, in the order in which a confirmation takes them."""
    confirmed: Match | None = None
    """The best A against the same opponent on fresh openings. None if there was only one opening."""
    against_evaluation: Match | None = None
    """The best A against its evaluation alone on those openings: `confirmed`, if that is the opponent."""

    @property
    def name(self) -> str:
        """The advisor's spec, without secrets."""
        return self.advisor.display_name

    @property
    def against(self) -> str:
        """The opponent's name."""
        return self.matches[self.best_a].second

    @property
    def best_a(self) -> float:
        """The value of A with the highest score. Of equals the smallest, which is closest to the networks."""
        return max(self.matches, key=lambda a: self.matches[a].score)

    @property
    def tuned(self) -> Spec:
        """The advisor's spec with the best A."""
        return _with_a(self.advisor, self.best_a)

    @property
    def beats_evaluation(self) -> bool | None:
        """Whether the best A beats its evaluation alone on fresh openings, at 95%. None without any."""
        if self.against_evaluation is None:
            return None
        return self.against_evaluation.estimate.score_low > 0.5

    @property
    def rivals(self) -> list[float]:
        """The other values that the best does not beat at 95%."""
        best = self.matches[self.best_a]
        return [a for a, match in self.matches.items() if match is not best and not best.clearly_beats(match)]

    @property
    def is_one_sided(self) -> bool:
        """Whether the best A has rivals against an opponent who is too weak or too strong to part them."""
        score = self.matches[self.best_a].score
        return bool(self.rivals) and max(score, 1 - score) >= _ONE_SIDED_SCORE

    def conclusion(self) -> str:
        """Return sentences that name the best A, say how sure that is, and suggest what to try next."""
        best = self.best_a
        values = list(self.matches)
        if len(values) == 1:
            return f"Only A = {best:g} was played."
        if rivals := self.rivals:
            names = ", ".join(f"{a:g}" for a in rivals)
            text = f"The best A is {best:g}, but at 95% it is not distinguishable from {names}."
        else:
            text = f"The best A is {best:g}, and it beats every other value at 95%."
        if self.is_one_sided:
            fault = "weak" if self.matches[best].score > 0.5 else "strong"
            text += f" This opponent is too {fault} to tell them apart, so sweep --against a more equal one."
        elif best == values[-1] or best == values[0] > 0:
            beyond = "larger" if best == values[-1] else "smaller"
            text += f" It lies at the end of the range, so try {beyond} values."
        return text

    def tuned_model(self) -> Model:
        """Return the advisor's model with the best A, and with the evaluation that this A belongs to."""
        model = load_model(self.advisor.options.get("model"))
        evaluation = evaluation_of(self.advisor)
        if evaluation == "nnue":
            model = replace(model, nnue=load_nnue(self.advisor.options.get("nnue"), model))
        return replace(model, play=replace(model.play, a=self.best_a, eval=evaluation))


def _divide_openings(conditions: Conditions) -> tuple[list[Opening], list[Opening]]:
    """Return the openings that the values of A may play, and those that they leave fresh, each in order.

    Both come from the far end of a match's order, so that a later match with the same seed plays others.
    """
    backwards = list(dict.fromkeys(reversed(conditions.ordered_openings())))
    allowed = max(1, math.floor(len(backwards) * (1 - _RESERVED_SHARE)))
    used = min(allowed, math.ceil(conditions.games / 2))
    return backwards[:allowed], backwards[used:]


def play_pairs(
    name: str, pairs: Sequence[tuple[Spec, Spec]], conditions: Conditions, venue: Venue
) -> list[Match]:
    """Play each pair of a contender and its opponent in one event called `name`, and return their matches."""
    contenders = [contender for contender, _ in pairs]
    opponents: list[Spec] = []
    pairings = []
    for index, (_, opponent) in enumerate(pairs):
        if opponent not in opponents:  # entered once, so that games kept by single sweeps serve
            opponents.append(opponent)
        pairings.append(Pairing(index, len(contenders) + opponents.index(opponent)))
    return play_event(Event(name, contenders + opponents, pairings, conditions), venue)


def play_values(
    advisor_opponents: Sequence[tuple[Spec, Spec]],
    values: Sequence[float],
    conditions: Conditions,
    venue: Venue,
) -> list[Sweep]:
    """Play each advisor against its opponent at each of the ascending values, and return their sweeps.

    The sweeps are not confirmed.
    """
    openings, fresh_openings = _divide_openings(conditions)
    pairs = [(_with_a(advisor, a), opponent) for advisor, opponent in advisor_opponents for a in values]
    matches = iter(play_pairs("Sweep", pairs, replace(conditions, openings=openings, shuffle=False), venue))
    return [
        Sweep(advisor, {a: next(matches) for a in values}, fresh_openings) for advisor, _ in advisor_opponents
    ]


def confirm(sweep: Sweep, opponent: Spec, conditions: Conditions, venue: Venue) -> Sweep:
    """Return the sweep with the matches of its best A on its fresh openings, or as it is if it has none.

    The best of several scores is too high by luck, and these are not. `opponent` is the sweep's own.
    `conditions` gives the number of games, the clock and the seed.
    """
    if not sweep.fresh_openings:
        return sweep
    fresh = replace(conditions, openings=sweep.fresh_openings, shuffle=False)
    baseline = baseline_for(sweep.advisor)
    opponents = [opponent] if opponent == baseline else [opponent, baseline]
    pairings = [Pairing(0, index) for index, _ in enumerate(opponents, 1)]
    matches = play_event(Event("Confirmation", [sweep.tuned, *opponents], pairings, fresh), venue)
    return replace(sweep, confirmed=matches[0], against_evaluation=matches[-1])


def play_sweeps(
    specs: Sequence[str], against: str | None, values: Sequence[float], conditions: Conditions, venue: Venue
) -> list[Sweep]:
    """Play each advisor at each value of A, confirm its best on fresh openings, and return their sweeps.

    The opponent is the spec `against`, or for None each advisor's own evaluation alone. The venue's PGN
    receives the games of the values, and not those of the confirmation.
    """
    advisors = [Spec.parse(spec) for spec in specs]
    ascending = sorted(set(values))
    for advisor in advisors:
        if advisor.kind != "advisor":
            raise UsageError(
                f"Only an advisor has an A to tune, not {advisor.kind!r}. Try: sweep advisor:model=FILE"
            )
    if not ascending or not all(0 <= a < math.inf for a in ascending):
        raise UsageError("A sweep needs one or more values of A, from 0 up, such as 0,0.5,1,2,4.")
    opponents = [Spec.parse(against) if against else baseline_for(advisor) for advisor in advisors]
    with venue.workers as runner:
        started = replace(venue, workers=contextlib.nullcontext(runner))
        sweeps = play_values(list(zip(advisors, opponents, strict=True)), ascending, conditions, started)
        return [
            confirm(sweep, opponent, conditions, replace(started, pgn=None))
            for sweep, opponent in zip(sweeps, opponents, strict=True)
        ]
