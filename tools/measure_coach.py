"""Measures the coach, for "The coach" in docs/results.md. Give it an ANNCHESS_HOME of its own."""

import itertools
import os
import statistics
import time
from collections import Counter
from collections.abc import Iterator, Sequence

import click
import numpy as np

import annchess
from annchess.coach.constants import constants_of
from annchess.coach.game_cache import GameCache
from annchess.coach.graded import grade_person, usual_context
from annchess.coach.grading import Grades
from annchess.coach.person import Person, load_person, person_in
from annchess.coach.puzzles.difficulty import puzzle_rating
from annchess.coach.reading import read_newest
from annchess.coach.report.calibration import calibrated
from annchess.coach.report.costs import costs_of
from annchess.coach.report.examples import Examples
from annchess.coach.report.plan import EXAMPLES, PRIORITIES, Planner, Priority
from annchess.coach.report.rating import estimate_rating, log_likelihoods
from annchess.coach.study import Study
from annchess.games.notation.puzzles import read_puzzles
from annchess.games.pgn.reader import EVERYTHING
from annchess.games.sources.inputs import find_sources
from annchess.registry.identity import identity
from annchess.review.judge import judge_spec, started_judge
from annchess.review.judging import Judge, played_out
from annchess.support.runner import ThreadRunner
from tools.planted_games import WEAKNESSES, planted_games

_QUIET = Study(sources=(), listener=lambda *_: None)
_FEW_GAMES = 30
_HALF = 100
_CLOSE_RATING = 200
_MOST_PUZZLES = 5000

judge_option = click.option("--judge", metavar="SPEC", help="Who confirms the examples.")
people_options = [
    click.argument("own_files", metavar="PGN...", nargs=-1),
    click.option(
        "--among", metavar="PGN", help="Also take the people of this file, those with most games first."
    ),
    click.option(
        "--not-in", multiple=True, metavar="PGN", help="Leave out those of them who are in this file."
    ),
    click.option("--people", "most", default=30, help="How many people to take."),
]


def _people(
    own_files: Sequence[str], among: str | None, not_in: Sequence[str], games: int
) -> Iterator[Person]:
    """Yield the person of each of `own_files`, and then those `among` others, with their newest `games`."""
    for file in own_files:
        yield load_person(file, (), EVERYTHING, games)
    if not among:
        return
    trained = {name for file in not_in for name in annchess.load_games(file).players.ravel().tolist()}
    reading = read_newest(find_sources(among), EVERYTHING)
    for name, count in reading.players:
        if count >= games and name not in trained:
            yield person_in(reading.kept, [name], {}).take(slice(games))


def _grades(person: Person) -> Grades:
    """Return a person's calibrated grades by the shipped model."""
    model = annchess.load_model()
    grades = grade_person(person, _QUIET, ThreadRunner(), model)
    return calibrated(
        grades, person, person.usual_rating() or usual_context(person, model).elo, constants_of(model).peers
    )


def _plan(person: Person, judge: Judge, named: str | None) -> tuple[Priority, ...]:
    """Return a person's priorities, as their report has them."""
    grades = _grades(person)
    examples = Examples(person, grades, judge, GameCache("verdicts", identity(judge_spec(named)), 0))
    return Planner(person, grades, costs_of(person, grades, seed=0), examples).priorities()


def _with_people(command: click.Command) -> click.Command:
    """Give a command the `people_options`."""
    for option in people_options:
        option(command)
    return command


@click.group(help=__doc__)
def main() -> None:
    """Run one measurement."""


@_with_people
@main.command()
@judge_option
def complete(
    own_files: tuple[str, ...], among: str | None, not_in: tuple[str, ...], most: int, judge: str | None
) -> None:
    """Count the people who get three priorities, each with three examples, from 30 games."""
    outcomes = []
    with started_judge(judge_spec(judge)) as started:
        for person in itertools.islice(_people(own_files, among, not_in, _FEW_GAMES), most):
            plan = _plan(person, started, judge)
            outcomes.append([len(priority.examples) for priority in plan] == [EXAMPLES] * PRIORITIES)
            described = ", ".join(f"{one.topic} {one.cost:.3f} ({len(one.examples)})" for one in plan)
            click.echo(f"{person.names[0]}, rated {person.usual_rating()}: {described}")
    click.echo(f"Complete plans: {sum(outcomes)} of {len(outcomes)}")


@_with_people
@main.command()
def halves(own_files: tuple[str, ...], among: str | None, not_in: tuple[str, ...], most: int) -> None:
    """Count how often the costliest topic of 100 games is among the three costliest of the 100 beside them.

    Each person counts twice, once for each half's first topic. The plan that is the same for everyone is the
    three topics that are most often first, which is the best such plan in hindsight.
    """
    pairs = []
    for person in itertools.islice(_people(own_files, among, not_in, 2 * _HALF), most):
        parts = (person.take(slice(_HALF)), person.take(slice(_HALF, None)))
        newer, older = (costs_of(part, _grades(part), seed=0).ranking()[:PRIORITIES] for part in parts)
        click.echo(f"{person.names[0]}, rated {person.usual_rating()}: {' '.join(newer)} | {' '.join(older)}")
        pairs += [(newer, older), (older, newer)]
    held = sum(one[0] in other for one, other in pairs)
    same_for_all = Counter(one[0] for one, _other in pairs).most_common(PRIORITIES)
    topics = [topic for topic, _count in same_for_all]
    click.echo(f"The first of one half is among the other's three: {held} of {len(pairs)}")
    click.echo(f"It is among {', '.join(topics)}: {sum(count for _, count in same_for_all)} of {len(pairs)}")
    click.echo(
        f"{topics[0]} is among a half's three: {sum(topics[0] in one for one, _ in pairs)} of {len(pairs)}"
    )


@_with_people
@main.command()
def rating(own_files: tuple[str, ...], among: str | None, not_in: tuple[str, ...], most: int) -> None:
    """Compare the rating that is estimated from 30 games with the one in their tags."""
    model = annchess.load_model()
    errors = []
    covered = 0
    for person in itertools.islice(_people(own_files, among, not_in, _FEW_GAMES), most):
        usual = person.take(person.usual)
        tagged = usual.usual_rating()
        found = estimate_rating(usual, log_likelihoods(usual, model), model, seed=0)
        if tagged and found.estimate and found.low and found.high:
            errors.append(abs(found.estimate - tagged))
            covered += found.low <= tagged <= found.high
            click.echo(f"{person.names[0]}, rated {tagged}: {found.estimate} ({found.low} to {found.high})")
    if not errors:
        raise click.ClickException("Nobody has both a rating in their games and enough moves to estimate it.")
    close = sum(error <= _CLOSE_RATING for error in errors)
    median = statistics.median(errors)
    click.echo(f"Within {_CLOSE_RATING}: {close} of {len(errors)}, with a median error of {median:.0f}")
    click.echo(f"The interval holds the rating: {covered} of {len(errors)}")


def _ranks(values: Sequence[float]) -> list[float]:
    """Return each value's rank, from 0. Equal values share the mean of their ranks."""
    ordered = np.sort(values)
    first = np.searchsorted(ordered, values, "left")
    last = np.searchsorted(ordered, values, "right") - 1
    return list((first + last) / 2)


@main.command()
@click.argument("source", metavar="CSV")
def difficulty(source: str) -> None:
    """Print the rank correlation of the puzzles' estimated ratings with those that Lichess gives them."""
    model = annchess.load_model()
    estimates = []
    ratings = []
    for puzzle in read_puzzles(source, _MOST_PUZZLES):
        if puzzle.rating:
            opponents_move, *solution = puzzle.moves
            estimates.append(puzzle_rating(played_out(puzzle.board, [opponents_move]), solution, model))
            ratings.append(puzzle.rating)
    if len(set(estimates)) < 2 or len(set(ratings)) < 2:
        raise click.ClickException("A correlation needs puzzles whose ratings and estimates differ.")
    correlation = statistics.correlation(_ranks(estimates), _ranks(ratings))
    click.echo(f"Rank correlation: {correlation:.2f}, in {len(ratings)} puzzles")


@main.command()
@click.option("--games", default=30, help="For each made-up person.")
@click.option("--rounds", default=3, help="How many people have each weakness.")
@click.option(
    "--weakness", "weaknesses", multiple=True, type=click.Choice(WEAKNESSES), default=list(WEAKNESSES)
)
@click.option("--first-seed", default=0)
@judge_option
def planted(games: int, rounds: int, weaknesses: tuple[str, ...], first_seed: int, judge: str | None) -> None:
    """Count how often a weakness that is planted in the model's own games is the first priority."""
    outcomes = []
    with started_judge(judge_spec(judge)) as started:
        for seed, weakness in enumerate(weaknesses * rounds, first_seed):
            person = load_person(planted_games(weakness, games, seed), "Ann", EVERYTHING, None)
            plan = _plan(person, started, judge)
            outcomes.append(plan[0].topic == weakness)
            click.echo(f"{weakness}: {', '.join(f'{one.topic} {one.cost:.3f}' for one in plan)}")
    click.echo(f"First: {sum(outcomes)} of {len(outcomes)}")


@main.command()
@click.argument("source", metavar="PGN")
@judge_option
def speed(source: str, judge: str | None) -> None:
    """Time a first report on 200 games, and then one with 20 newer games. The home must be empty."""
    person = load_person(source, (), EVERYTHING, 220)
    texts = [f"{person.record(game)}\n\n".encode() for game in range(len(person))]
    for label, games in (("First report", texts[20:]), ("20 new games", texts)):
        wall = time.perf_counter()
        cpu = sum(os.times()[:4])
        annchess.report_page(annchess.report(b"".join(games), person.names, judge=judge))
        click.echo(f"{label}: {time.perf_counter() - wall:.1f} s, {sum(os.times()[:4]) - cpu:.1f} s of CPU")


if __name__ == "__main__":
    main()
