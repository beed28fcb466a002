"""Fits the constants behind `report` and the puzzles' ratings. docs/coach.md gives the command."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import click
import numpy as np
from tqdm import tqdm

from annchess.analysis.coaching import calibration
from annchess.analysis.coaching.difficulty import difficulty_terms
from annchess.analysis.coaching.grading import grade_games
from annchess.analysis.coaching.rating import likeliest_rating, log_likelihoods, ratings_tried
from annchess.analysis.judging import played_out
from annchess.errors import AnnchessError, InputError
from annchess.files import write_whole
from annchess.games import Games, Site
from annchess.model.file import Model
from annchess.model.library import load_model
from annchess.notation.puzzles import Puzzle, read_puzzles
from annchess.pgn import load_games

_GAMES, _BAND, _PEOPLE_A_BAND, _LEAST_PLIES = 30, 200, 2, 20
_FEWEST_SAMPLES, _GRADED_GAMES = 5, 2


@dataclass(frozen=True)
class Sample:
    """Games of one site and speed, with the moves of one rating chosen."""

    games: Games
    rating: float
    one_person: bool

    @property
    def site(self) -> Site:
        return Site(self.games.sources[0])


def _sample(games: Games, seats: np.ndarray, one_person: bool) -> Sample:
    """A seat is twice a game's index, plus its side."""
    taken = games.take(seats // 2)
    chosen = taken.mover_of_move() == (seats % 2)[taken.game_of_move()]
    return Sample(replace(taken, chosen=chosen), float(games.ratings.ravel()[seats].mean()), one_person)


def samples_of(games: Games, skipped: tuple[str, ...], random: np.random.Generator) -> Iterator[Sample]:
    """For each site, speed and band of ratings: a crowd with a game each, and a few people with many."""
    names, ratings = games.players.ravel(), games.ratings.ravel().astype(np.int64)
    usable = (ratings > 0) & ~np.isin(names, skipped) & (np.diff(games.offsets) >= _LEAST_PLIES).repeat(2)
    groups = np.stack(
        [games.sources.repeat(2), (games.speeds * (games.sources > 0)).repeat(2), ratings // _BAND]
    )
    used = set()
    for group in np.unique(groups[:, usable], axis=1).T:
        seats = random.permutation(np.flatnonzero(usable & (group == groups.T).all(axis=1)))
        crowd = seats[np.sort(np.unique(names[seats], return_index=True)[1])]
        if len(crowd) >= _GAMES:
            yield _sample(games, crowd[:_GAMES], False)
        often = [
            name
            for name, count in Counter(names[seats].tolist()).items()
            if count >= _GAMES and name not in used
        ]
        for name in often[:_PEOPLE_A_BAND]:
            used.add(name)
            yield _sample(games, seats[names[seats] == name][:_GAMES], True)


def fit_rating(samples: Sequence[Sample], likelihoods: Sequence[np.ndarray], model: Model) -> dict[str, Any]:
    """A line for each scale, and the `spread` of people about it that is not due to their few games."""
    raw = [
        likeliest_rating(own, ratings_tried(model, one.site), 0)
        for one, own in zip(samples, likelihoods, strict=True)
    ]
    likeliest, errors = np.array(raw).reshape(-1, 2).T
    ratings, people = np.array([one.rating for one in samples]), np.array([one.one_person for one in samples])
    lines, excess = {}, np.zeros(len(samples))
    for site in Site:
        there = np.array([one.site == site for one in samples], bool)
        if there.sum() < _FEWEST_SAMPLES or not people.any():
            raise InputError(
                f"Too few {site.name.lower()} games. Give several ratings, and people with many games."
            )
        slope, offset = np.polyfit(likeliest[there], ratings[there], 1)
        excess[there] = ((offset + slope * likeliest - ratings) ** 2 - (slope * errors) ** 2)[there]
        lines[site.name.lower()] = [round(offset), round(slope, 3)]
    return {"lines": lines, "spread": round(max(excess[people].mean(), 0) ** 0.5), "samples": len(samples)}


def fit_peers(samples: Sequence[Sample], model: Model) -> dict[str, Any]:
    """How many `mistakes` people make for each that the model expects of them."""
    grades = grade_games(Games.join([one.games.take(slice(_GRADED_GAMES)) for one in samples]), model, 0, 0)
    return {"mistakes": round(grades.mistakes.sum() / grades.expected.sum(), 2), "moves": len(grades.game)}


def fit_puzzles(puzzles: Sequence[Puzzle], model: Model) -> dict[str, Any]:
    """Least squares, stretched until our ratings spread as widely as the real ones."""
    rated = [one for one in puzzles if one.rating]
    terms = np.array(
        [difficulty_terms(played_out(one.board, one.moves[:1]), one.moves[1:], model) for one in rated]
    )
    ratings = np.array([one.rating for one in rated], float)
    weights = np.linalg.lstsq(terms, ratings)[0]
    weights *= ratings.std() / (terms @ weights).std()
    weights[0] += ratings.mean() - (terms @ weights).mean()
    return {"weights": weights.round(1).tolist(), "samples": len(rated)}


def save(**parts: dict[str, Any]) -> str:
    text = json.dumps({"version": calibration.VERSION, **parts}) + "\n"
    write_whole(calibration.PATH, text.encode())
    return text


@click.command(help=__doc__)
@click.argument("sources", metavar="PGN...", nargs=-1, required=True)
@click.option("--puzzles", required=True, metavar="CSV", help="Lichess's puzzles, with their ratings.")
@click.option(
    "--skip-player", "skipped", multiple=True, metavar="NAME", help="Keep this person for measuring."
)
@click.option("--model", metavar="MODEL", help="[default: the shipped model]")
def main(sources: tuple[str, ...], puzzles: str, skipped: tuple[str, ...], model: str | None) -> None:
    try:
        shipped = load_model(model)
        difficulty = fit_puzzles(read_puzzles(puzzles, 5000), shipped)
        samples = list(samples_of(load_games(sources), skipped, np.random.default_rng(0)))
        likelihoods = [log_likelihoods(one.games, shipped, one.site) for one in tqdm(samples, mininterval=10)]
        rating = fit_rating(samples, likelihoods, shipped)
        click.echo(save(rating=rating, peers=fit_peers(samples, shipped), puzzles=difficulty), nl=False)
    except AnnchessError as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
