"""What each topic costs a person: the points a game that they lose there beyond a stronger player.

The graded moves are divided into cells, by kind of mistake, situations and opening. In each cell the person
is taken to lose what peers do, times one personal factor for each thing that the cell has, and one for all
cells. The factors start at 1 and move as far as the games demand, which is a Bayesian Poisson regression.

A cell's cost then has two parts. What peers lose there beyond a stronger player goes to the cell's owner: its
kind, or if it has none its first situation. What the person loses beyond peers is shared among the factors
that cause it. So no point counts twice, and pieces that are hung only in endings count for endings.
"""

from dataclasses import dataclass

import numpy as np

from annchess.coach.grading import Grades
from annchess.coach.mistakes import situations_of
from annchess.coach.person import Person
from annchess.coach.report import results
from annchess.coach.report.topics import FEWEST_GAMES, games_by_opening
from annchess.coach.topics import ALL_KINDS, KINDS, OTHER, SITUATIONS, TOPICS

_DRAWS = 400
_SWEEPS = 12
_LOG_FACTORS = np.sinh(np.linspace(-4, 4.8, 111)) / 10
"""The values that a factor's logarithm may take. They lie closest together near 0."""
_SPREAD_OVERALL = 0.15
_SPREAD_OF_KINDS = 0.1
_SPREAD_OF_SITUATIONS = 0.06
_SPREAD_OF_OPENINGS = 0.1
"""How far people's factors lie from 1, as the scale of their logarithms. These are judged, and not fitted."""
_DEGREES_OF_FREEDOM = 3
"""Those follow Student's t, whose long tails let one real weakness stand out in full."""
_UNITS = np.array([0.2 if kind == OTHER else 0.35 for kind in ALL_KINDS])
"""By kind, the loss that is as much evidence as one event of a Poisson process."""
_RESULT_UNIT = 0.6
_SPREAD_OF_RESULTS = 0.6
"""These two are for the points that are lost with no bad move, in which people differ severalfold."""
_NOBODY = len(TOPICS)
"""As an index into TOPICS, it stands for none of them."""
_TOPIC_NUMBERS = {name: number for number, name in enumerate(TOPICS)}
_SURELY = 0.99
"""A topic is called personal at this probability, since a dozen are tried."""


@dataclass(frozen=True)
class Costs:
    """Draws of what each of the T TOPICS costs a person, in points a game, from all that the games allow."""

    draws: np.ndarray
    """float64[draws, T]."""
    beyond_peers: np.ndarray
    """float64[draws, T]: the part of each that comes from the topic's own factors."""
    worst_opening: str | None
    """The opening that causes most of the cost of `openings`, if one does."""

    def mean(self, topic: str) -> float:
        """Return the best estimate of a topic's cost."""
        return float(self.draws[:, _TOPIC_NUMBERS[topic]].mean())

    def interval(self, topic: str) -> tuple[float, float]:
        """Return the range that holds a topic's cost with a probability of 90%."""
        low, high = np.quantile(self.draws[:, _TOPIC_NUMBERS[topic]], [0.05, 0.95]).tolist()
        return min(low, self.mean(topic)), max(high, self.mean(topic))

    def ranking(self) -> list[str]:
        """Return all the topics, the costliest first."""
        return sorted(TOPICS, key=lambda topic: -self.mean(topic))

    def chance_among(self, topic: str, places: int) -> float:
        """Return the probability that a topic is truly among the `places` costliest."""
        costlier = (self.draws > self.draws[:, [_TOPIC_NUMBERS[topic]]]).sum(axis=1)
        return float((costlier < places).mean())

    def is_personal(self, topic: str) -> bool:
        """Return whether the person does worse in a topic than their peers by more than chance."""
        return bool((self.beyond_peers[:, _TOPIC_NUMBERS[topic]] > 0).mean() >= _SURELY)


@dataclass(frozen=True)
class _Cells:
    """C cells of graded moves, with F factors, in g games. All cells have the first factor."""

    has_factor: np.ndarray
    """bool[C, F]."""
    spreads: np.ndarray
    """float64[F]."""
    topic_of_factor: np.ndarray
    """int64[F]: an index into TOPICS, or _NOBODY for a factor whose share goes to each cell's owner."""
    openings: list[str]
    """The names of the last factors."""
    owners: np.ndarray
    """int64[C]: an index into TOPICS, or _NOBODY."""
    units: np.ndarray
    """float64[C]."""
    own: np.ndarray
    """float64[g, C]: the person's loss, as `peers` and `stronger` are those of the others."""
    peers: np.ndarray
    stronger: np.ndarray


def _cells_of(person: Person, grades: Grades) -> _Cells:
    """Divide the graded moves into cells, and add up each game's losses in each."""
    situations = situations_of(person, grades)
    openings = {name: games for name, games in games_by_opening(person).items() if len(games) >= FEWEST_GAMES}
    circumstances = [situations[name] for name in SITUATIONS]
    circumstances += [situations["openings"] & np.isin(grades.game, games) for games in openings.values()]
    groups, group_of_move = np.unique(np.column_stack(circumstances), axis=0, return_inverse=True)

    def by_game(losses: np.ndarray) -> np.ndarray:
        """Return float64[g, C], the sums of float64[n, K]. A cell is one kind of mistake in one group."""
        sums = np.zeros((len(person), len(groups), len(ALL_KINDS)))
        np.add.at(sums, (grades.game, group_of_move.ravel()), losses)
        return sums.reshape(len(person), -1)

    kinds = np.tile(np.arange(len(ALL_KINDS)), len(groups))
    in_group = groups.repeat(len(ALL_KINDS), axis=0)
    in_situation = in_group[:, : len(SITUATIONS)]
    first_situation = np.where(in_situation.any(axis=1), len(KINDS) + in_situation.argmax(axis=1), _NOBODY)
    factors = [(_NOBODY, _SPREAD_OVERALL)]
    factors += [(_TOPIC_NUMBERS.get(kind, _NOBODY), _SPREAD_OF_KINDS) for kind in ALL_KINDS]
    factors += [(_TOPIC_NUMBERS[name], _SPREAD_OF_SITUATIONS) for name in SITUATIONS]
    factors += [(_TOPIC_NUMBERS["openings"], _SPREAD_OF_OPENINGS)] * len(openings)
    return _Cells(
        has_factor=np.column_stack(
            [np.ones(len(kinds), bool), np.eye(len(ALL_KINDS), dtype=bool)[kinds], in_group]
        ),
        spreads=np.array([spread for _topic, spread in factors]),
        topic_of_factor=np.array([topic for topic, _spread in factors]),
        openings=list(openings),
        owners=np.where(kinds < len(KINDS), kinds, first_situation),
        units=_UNITS[kinds],
        own=by_game(grades.own_loss),
        peers=by_game(grades.peer_loss),
        stronger=by_game(grades.stronger_loss),
    )


def _log_prior(spread: float) -> np.ndarray:
    """Return the logarithm of each of _LOG_FACTORS' weight before any game is seen, up to a constant."""
    density = -(_DEGREES_OF_FREEDOM + 1) / 2 * np.log1p((_LOG_FACTORS / spread) ** 2 / _DEGREES_OF_FREEDOM)
    return density + np.log(np.gradient(_LOG_FACTORS))


def _draw_from(log_odds: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return float64[draws] of _LOG_FACTORS, by one row of their log-odds for each draw, or one for all."""
    cumulative = np.exp(log_odds - log_odds.max(axis=1, keepdims=True)).cumsum(axis=1)
    return _LOG_FACTORS[(cumulative < random.random((_DRAWS, 1)) * cumulative[:, -1:]).sum(axis=1)]


def _draw_log_factors(cells: _Cells, random: np.random.Generator) -> np.ndarray:
    """Return float64[draws, F]: the logarithms of the factors, each from its own chain of Gibbs steps."""
    observed = cells.own.sum(axis=0) / cells.units
    rates = np.tile(cells.peers.sum(axis=0) / cells.units, (_DRAWS, 1))
    log_factors = np.zeros((_DRAWS, len(cells.spreads)))
    log_priors = [_log_prior(spread) for spread in cells.spreads]
    for sweep in range(_SWEEPS):
        # The overall factor waits for one sweep, or it would take what belongs to a single weakness.
        for factor in range(1 if sweep == 0 else 0, len(cells.spreads)):
            inside = cells.has_factor[:, factor]
            without = rates[:, inside] / np.exp(log_factors[:, [factor]])
            log_odds = log_priors[factor] + observed[inside].sum() * _LOG_FACTORS
            log_odds = log_odds - np.outer(without.sum(axis=1), np.exp(_LOG_FACTORS))
            log_factors[:, factor] = _draw_from(log_odds, random)
            rates[:, inside] = without * np.exp(log_factors[:, [factor]])
    return log_factors


def _draw_result_losses(own: np.ndarray, usual: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return float64[draws]: the points a game lost with no bad move, from float64[g] own and usual ones."""
    log_odds = _log_prior(_SPREAD_OF_RESULTS)
    log_odds += (own.sum() * _LOG_FACTORS - usual.sum() * np.exp(_LOG_FACTORS)) / _RESULT_UNIT
    return usual.mean() * np.exp(_draw_from(log_odds[None], random))


def costs_of(person: Person, grades: Grades, seed: int) -> Costs:
    """Estimate what each topic costs a person, from their `calibrated` grades."""
    random = np.random.default_rng(seed)
    cells = _cells_of(person, grades)
    log_factors = _draw_log_factors(cells, random)
    # Other games would have brought other positions, for which a Bayesian bootstrap allows.
    game_weights = random.dirichlet(np.ones(len(person)), _DRAWS)
    peers = game_weights @ cells.peers
    # Someone who errs less than their peers in everything is compared with a player who does so too.
    stronger = game_weights @ cells.stronger * np.exp(np.minimum(log_factors[:, :1], 0))

    # A cell's excess is shared in proportion to its factors' logarithms (the log-mean Divisia index).
    log_ratios = log_factors @ cells.has_factor.T
    growth = np.divide(np.expm1(log_ratios), log_ratios, out=np.ones_like(log_ratios), where=log_ratios != 0)
    excess_per_log = peers * growth
    by_factor = log_factors * (excess_per_log @ cells.has_factor)
    is_general = cells.topic_of_factor == _NOBODY
    for_owners = peers - stronger + excess_per_log * ((log_factors * is_general) @ cells.has_factor.T)
    to_topic = np.eye(len(TOPICS) + 1)[:, : len(TOPICS)]
    beyond_peers = by_factor @ to_topic[cells.topic_of_factor]
    draws = for_owners @ to_topic[cells.owners] + beyond_peers

    kept_by_stronger = cells.stronger.sum() / max(cells.peers.sum(), 1e-9)
    for topic, own, usual in (
        ("clock", results.lost_on_time(person, grades), results.usually_lost_on_time(person)),
        ("converting", results.left_unclaimed(person, grades), np.full(len(person), results.USUAL_UNCLAIMED)),
    ):
        lost = _draw_result_losses(own, usual, random)
        draws[:, _TOPIC_NUMBERS[topic]] += lost - kept_by_stronger * usual.mean()
        beyond_peers[:, _TOPIC_NUMBERS[topic]] += lost - usual.mean()

    of_openings = by_factor[:, len(cells.spreads) - len(cells.openings) :]
    least = draws[:, _TOPIC_NUMBERS["openings"]].mean() / 2
    culprits = [
        (excess.mean(), name)
        for name, excess in zip(cells.openings, of_openings.T, strict=True)
        if excess.mean() > least and (excess > 0).mean() >= _SURELY
    ]
    return Costs(draws, beyond_peers, max(culprits)[1] if culprits else None)
