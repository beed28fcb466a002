import chess
import chess.pgn
import numpy as np
import pytest
from shipped_model import copy_shipped_model

from annchess import build_player, load_games, load_model
from annchess.advisor.sparring.moves import move_chances
from annchess.advisor.sparring.strength import curves_of
from annchess.interface.cli import run
from annchess.models.file import Model
from annchess.pipeline.calibrate.bands import Band
from annchess.pipeline.calibrate.concessions import Concessions, concessions_in
from annchess.pipeline.calibrate.errors import Errors
from annchess.pipeline.calibrate.fit import fit_curve
from annchess.support.errors import WriteError
from annchess.support.folders import PACKAGE_DATA
from annchess.support.zstd import zstd

QUICK = "--positions 300 --judge stockfish:depth=2"


@pytest.fixture
def rated(tmp_path_factory):
    """Games of masters, with the ratings of beginners."""
    with zstd.open(PACKAGE_DATA / "demo.pgn.zst", "rt") as file:
        text = file.read(30_000).rpartition("[Event")[0]
    path = tmp_path_factory.mktemp("rated") / "games.pgn"
    path.write_text(text.replace("[Result", '[WhiteElo "750"]\n[BlackElo "700"]\n[Result'))
    return str(path)


def people_who_play_at(temperature, care, random):
    probabilities = random.dirichlet(np.full(6, 0.5), 3000)
    losses = random.exponential(0.05, probabilities.shape) * (1 - probabilities) ** 3
    judged = np.stack([losses >= 0.15, (losses >= 0.1) & (losses < 0.15), losses], axis=-1)
    chances = move_chances(probabilities, losses, temperature, care)
    played = (np.log(chances + 1e-30) + random.gumbel(size=chances.shape)).argmax(axis=1)
    return Errors(judged[np.arange(len(played)), played], judged, probabilities, losses)


@pytest.mark.slow
def test_the_fit_errs_as_the_people_do_and_goes_on_beyond_them():
    random = np.random.default_rng(0)
    errors = [people_who_play_at(*play, random) for play in ((1.6, 0), (0.7, 5))]
    bands = [Band("lichess", "blitz", rating, None, None) for rating in (1200, 2000)]
    conceded = [Concessions(np.array([1000, 1000, 10, 1000]), np.array([n, 2 * n, 9, 5])) for n in (10, 30)]
    curve = fit_curve(bands, errors, conceded, spread=1)

    def loss(curve, rating, band):
        return errors[band].expected(curve.at(rating).temperature, curve.at(rating).care)[-1]

    for band in range(2):
        assert loss(curve, bands[band].rating, band) == pytest.approx(
            errors[band].people[:, -1].mean(), rel=0.08
        )
    assert loss(curve, 2600, 1) < 0.9 * loss(curve, 2000, 1) and curve.fitted == (1200, 2000)
    spread = fit_curve(bands, errors, conceded, spread=1.5)
    assert loss(spread, 2000, 1) < loss(curve, 2000, 1)
    assert spread.at(1200) == curve.at(1200)
    assert curve.at(1600).resigns == pytest.approx((0.02, 0.04, 0))  # too few turns for the last


@pytest.mark.parametrize("play", [(1.6, 0), (0.7, 5)])
def test_a_single_band_is_fitted_too(play):
    errors = people_who_play_at(*play, np.random.default_rng(0))
    conceded = Concessions(np.full(4, 1000), np.full(4, 5))
    fitted = fit_curve([Band("fide", "unknown", 1800, None, None)], [errors], [conceded], spread=1).at(1800)
    assert errors.expected(fitted.temperature, fitted.care)[-1] == pytest.approx(
        errors.people[:, -1].mean(), rel=0.08
    )


def test_a_fallen_flag_or_a_mate_is_no_resignation():
    def conceded(moves, result, clock=100):
        game = node = chess.pgn.Game(
            {"Site": "https://lichess.org/x", "TimeControl": "180+0", "Result": result}
        )
        for san in moves.split():
            node = node.add_variation(node.board().parse_san(san))
            node.set_clock(clock)
        return concessions_in(load_games(str(game).encode()), np.random.default_rng(0)).conceded.sum()

    hung_queen = "e4 e5 Qh5 Nf6 a3 Nxh5"
    assert conceded(hung_queen, "0-1") == conceded(f"{hung_queen} a4", "0-1") == 1
    assert conceded(hung_queen, "0-1", clock=3) == conceded(hung_queen, "1-0") == 0
    assert conceded(f"{hung_queen} a4 Bc5 a5 Qh4 a6 Qxf2 Kd1 Qxf1", "0-1") == 0


def test_the_command_fits_one_scale_and_keeps_the_others(annchess_json, rated, tmp_path):
    flags = rated, *QUICK.split()
    out = tmp_path / "fitted.annchess"
    (unfitted,) = annchess_json("calibrate", *flags)["bands"]
    (band,) = annchess_json("calibrate", *flags, "--out", out)["bands"]
    gap_before, gap_after = (
        each["model"]["mean_loss"] - each["people"]["mean_loss"] for each in (unfitted, band)
    )
    # On so few positions the fit's prior holds it back, so it closes most of the gap and not all.
    assert abs(gap_after) < gap_before / 2

    curves = curves_of(load_model(out))
    strength = curves["fide"].at(band["rating"])
    assert strength.temperature < 1 and strength.care > 0  # better than their rating predicts
    assert curves["lichess"] == curves_of(load_model())["lichess"]
    assert curves["fide"].fitted == (band["rating"], band["rating"])
    assert build_player(f"advisor:model={out},strength=2000,scale=fide").play.elo == band["rating"]


def test_a_file_that_calibrate_did_not_make_is_kept(rated, tmp_path, capsys):
    out = tmp_path / "mine.annchess"
    copy_shipped_model(out)
    before = out.read_bytes()
    assert run(["calibrate", rated, *QUICK.split(), "--out", str(out)]) == 2
    assert "--replace" in capsys.readouterr().err
    assert out.read_bytes() == before


@pytest.mark.slow
def test_a_failed_save_loses_neither_the_figures_nor_the_fit(rated, tmp_path, capsys, monkeypatch):
    out = tmp_path / "fitted.annchess"
    save = Model.save

    def save_but_to_a_full_disk(model, path):
        if path == out:
            raise WriteError("No space left on device.")
        save(model, path)

    monkeypatch.setattr(Model, "save", save_but_to_a_full_disk)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert run(["calibrate", rated, *QUICK.split(), "--out", str(out)]) == 1
    (rescued,) = tmp_path.glob("annchess-*/fitted.annchess")
    printed = capsys.readouterr()
    assert "Mean loss" in printed.out and str(rescued) in printed.err
    assert curves_of(load_model(rescued))["fide"] != curves_of(load_model())["fide"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [("--games 1", "Give more rated games"), ("--positions 300 --judge random", "gives no score")],
)
@pytest.mark.slow
def test_what_cannot_be_fitted_is_named(flags, words, rated, capsys, tmp_path):
    assert run(["calibrate", rated, "--out", str(tmp_path / "out"), *flags.split()])
    assert words in capsys.readouterr().err and not list(tmp_path.iterdir())
