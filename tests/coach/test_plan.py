"""What each topic costs, on simulated grades, and the points that are lost with no bad move."""

from types import SimpleNamespace

import numpy as np
import pytest
from made_up_games import game_of, pgn_of

from annchess.coach.graded import grade_person
from annchess.coach.grading import Grades
from annchess.coach.mistakes import situations_of
from annchess.coach.person import load_person
from annchess.coach.report import results
from annchess.coach.report.calibration import calibrated
from annchess.coach.report.costs import costs_of
from annchess.coach.report.plan import Planner
from annchess.coach.study import Study
from annchess.coach.topics import ALL_KINDS, TOPICS
from annchess.games.pgn.reader import EVERYTHING
from annchess.models.about import PeerFit
from annchess.support.runner import ThreadRunner

GAMES, MOVES = 60, 30
LOSS = 0.25
KINDS = np.array(ALL_KINDS)


def person_of(games):
    return load_person(pgn_of(games), "Ann", EVERYTHING, None, repeats=True)


def ann(**tags):
    lines = ["e4 c5", "e4 e6", "d4 d5", "c4 e5"]
    return person_of(game_of(lines[n % 4], Black=f"{n}", **tags if n < 20 else {}) for n in range(GAMES))


@pytest.fixture(scope="module")
def person():
    return ann()


def simulated(person, seed, harm=lambda grades, situations: 1):
    """Grades of someone who errs as their peers do, times `harm`. A stronger player errs a fifth less."""
    random = np.random.default_rng(seed)
    count = GAMES * MOVES
    game, move = np.divmod(np.arange(count), MOVES)
    expected = np.tile(
        np.where(KINDS == "other", 0.05, np.where(KINDS == "hanging", 0.03, 0.008)), (count, 1)
    )
    grades = SimpleNamespace(
        game=game,
        ply=2 * move,
        phase=move // 11,
        time_left=np.full(count, np.nan),
        chance=random.random(count),
    )
    chances = expected * harm(grades, situations_of(person, grades))
    kind = (chances.cumsum(axis=1) < random.random((count, 1))).sum(axis=1)
    unused = dict.fromkeys(("seconds", "themes", "better", "reply", "stronger_errs", "accuracy"))
    return Grades(
        **vars(grades),
        **unused,
        loss=LOSS * (kind < len(KINDS)),
        kind=kind.clip(max=len(KINDS) - 1),
        expected=expected,
        peer_loss=LOSS * expected,
        stronger_loss=0.8 * LOSS * expected,
        last_chance=np.full(GAMES, 0.5),
    )


def test_someone_like_their_peers_gets_the_usual_plan_and_no_trait(person):
    found = [costs_of(person, simulated(person, seed), 0) for seed in range(6)]
    assert sum(costs.is_personal(topic) for costs in found for topic in TOPICS) <= 1
    usual = 0.2 * LOSS * 0.03 * MOVES
    assert sum(low < usual < high for low, high in (costs.interval("hanging") for costs in found)) >= 5
    assert sum("hanging" in costs.ranking()[:3] for costs in found) >= 5


@pytest.mark.parametrize(
    ("topic", "harm"),
    [
        ("forks", lambda grades, situations: 1 + 4 * (KINDS == "forks")),
        ("endings", lambda grades, situations: 1 + 1.5 * situations["endings"][:, None]),
        ("converting", lambda grades, situations: 1 + 1.5 * situations["converting"][:, None]),
    ],
)
def test_a_planted_weakness_comes_first_and_is_counted_once(person, topic, harm):
    grades = simulated(person, 0, harm)
    costs = costs_of(person, grades, 0)
    assert costs.ranking()[0] == topic and costs.is_personal(topic) and costs.chance_among(topic, 1) > 0.9
    in_all = (grades.loss.sum() - grades.stronger_loss.sum()) / GAMES
    assert 0.8 * in_all < sum(map(costs.mean, TOPICS)) < 1.1 * in_all


def test_one_bad_opening_is_named(person):
    grades = simulated(
        person, 0, lambda grades, at: 1 + 4 * (at["openings"] & (grades.game % 4 == 1))[:, None]
    )
    costs = costs_of(person, grades, 0)
    assert (costs.ranking()[0], costs.worst_opening) == ("openings", "French Defense as White")


def test_losses_on_time_make_the_clock_first_with_no_bad_move():
    person = ann(Result="0-1", Termination="Time forfeit", TimeControl="60+0", Site="https://lichess.org/x")
    costs = costs_of(person, simulated(person, 0), 0)
    assert costs.ranking()[0] == "clock" and costs.is_personal("clock")


@pytest.mark.parametrize(
    ("result", "termination", "clock", "on_time", "unclaimed"),
    [
        ("0-1", "Time forfeit", 30, 0.9, 0),
        ("0-1", "Guest won on time", 30, 0.9, 0),
        ("1-0", "Ann won on time", 1, 0, 0),
        ("1/2-1/2", "Game drawn by timeout vs insufficient material", 1, 0.4, 0),
        ("0-1", "", 1, 0.9, 0),
        ("0-1", "", 30, 0, 0.9),
        ("1/2-1/2", "Game drawn by agreement", 1, 0, 0.4),
        ("0-1", "Guest won - game abandoned", 30, 0, 0),
        ("*", "", 1, 0, 0),
    ],
)
def test_points_lost_with_no_bad_move(result, termination, clock, on_time, unclaimed):
    game = game_of("e4 e5", result=result, Termination=termination, TimeControl="60+0")
    for node in game.mainline():
        node.set_clock(clock)
    person = person_of([game])
    grades = SimpleNamespace(last_chance=np.array([0.9]))
    assert results.lost_on_time(person, grades) == pytest.approx([on_time])
    assert results.left_unclaimed(person, grades) == pytest.approx([unclaimed])


def test_the_pace_is_that_of_each_side():
    games = [game_of("e4 e5 Nf3 Nc6 Bb5", side, TimeControl="100+0") for side in ["White", "Black"] * 3]
    for game in games:
        for node in game.mainline():
            is_anns = game.headers["Black" if node.turn() else "White"] == "Ann"
            node.set_clock(100 - (node.ply() + 1) // 2 * (20 if is_anns else 5))
    assert results.time_used(person_of(games), 2) == pytest.approx((0.4, 0.1))
    assert results.time_used(person_of(games), 3) is None


def test_the_stronger_player_is_corrected_at_their_own_rating_and_is_always_stronger(person):
    grades = simulated(person, 0)
    fitted = calibrated(grades, person, 1800, PeerFit(mistakes=1, kinds={"hanging": (2, -0.1)}))
    assert fitted.peer_loss[0, :2] / grades.peer_loss[0, :2] == pytest.approx([2 * np.exp(-0.1), 1])
    assert fitted.stronger_loss[0, :2] / grades.stronger_loss[0, :2] == pytest.approx([2 * np.exp(-0.2), 1])
    no_better = calibrated(
        Grades(**vars(grades) | {"stronger_loss": grades.peer_loss}), person, 0, PeerFit(mistakes=1)
    )
    assert (no_better.stronger_loss < no_better.peer_loss).all()


def test_a_repeated_error_that_the_judge_denies_does_not_use_up_its_tries():
    lines = ["e4 d5 exd5 Qxd5 Nc3 Qxg2 d3"] * 12 + [
        f"{first} e6 {second} Ba3 h3" for first, second in [("e4", "d4"), ("d4", "c4"), ("c4", "e4")]
    ]
    person = person_of(game_of(line, Black=f"{n}") for n, line in enumerate(lines))
    study = Study(sources=(), listener=lambda *_: None)
    grades = grade_person(person, study, ThreadRunner())

    def confirmed(candidates, topic):
        tried = list(candidates)[:9] if topic == "openings" else []
        return (SimpleNamespace(game=error.game, ply=error.ply) for error in tried if error.game >= 12)

    examples = SimpleNamespace(confirmed=confirmed, losses_on_time=lambda lost: ())
    priorities = Planner(person, grades, costs_of(person, grades, 0), examples).priorities()
    [opening] = (priority for priority in priorities if priority.topic == "openings")
    assert len(opening.examples) == 3 and "repeated a mistake" in opening.evidence
