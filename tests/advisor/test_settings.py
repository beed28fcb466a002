"""From a spec and a model to an advisor's settings."""

import subprocess
import sys
from dataclasses import replace

import pytest
from small_model import opinionated_model

from annchess import Advisor, UsageError, load_model
from annchess.advisor.settings import SPEEDS, resolve
from annchess.games.games import Site, Speed
from annchess.models.about import Imitated
from annchess.players.ratings import SCALE_NAMES
from annchess.players.spec import Spec


def settings_of(keys, model=None):
    return resolve(Spec.parse(f"advisor:{keys}"), model or load_model())


def person(**play):
    shipped = load_model()
    about = replace(shipped.about, person=Imitated(names=("Ann",)))
    return replace(shipped, play=replace(shipped.play, **play), about=about)


def trained_on(**ranges):
    return opinionated_model(about={"elo_range": ranges}, elo=2000, scale=next(iter(ranges)))


@pytest.mark.parametrize(
    ("level", "rating"),
    [("beginner", 900), ("casual", 1300), ("club", 1700), ("expert", 2100), ("strongest", 2500)],
)
@pytest.mark.parametrize("scale", ["", ",scale=fide"])
def test_a_level_is_a_name_for_a_strength(level, rating, scale):
    named = settings_of(f"level={level}{scale}")
    assert named == settings_of(f"strength={rating}{scale}")
    assert named.sparring.strength.rating == rating


@pytest.mark.parametrize(
    ("key", "value"),
    [("a", 0.2), ("a", 3.0), ("eval", "classic"), ("temperature", 0.1), ("elo", 1200), ("speed", "rapid")],
)
def test_a_key_overrides_one_setting_of_a_strength(key, value):
    level = settings_of("level=expert")
    changed = settings_of(f"level=expert,{key}={value}")
    assert (level.play.elo, level.play.scale, level.play.eval) == (2100, "lichess", "nnue")
    assert changed.play == replace(level.play, **{key: value})
    assert changed.sparring.strength == level.sparring.strength
    assert changed.finish


@pytest.mark.parametrize(
    ("keys", "rating"),
    [
        ("", (2488, "fide")),
        ("elo=1500", (1500, "lichess")),
        ("strength=1500", (1500, "lichess")),
        ("elo=1500,opponent_elo=1600", (1500, "lichess")),
        ("elo=1500,scale=fide", (1500, "fide")),
        ("opponent_elo=1600,scale=fide", (2488, "fide")),
    ],
)
def test_a_typed_rating_is_lichess_and_a_stored_one_keeps_its_scale(keys, rating):
    play = settings_of(keys).play
    assert (play.elo, play.scale) == rating


def test_the_scale_is_the_same_in_python_and_for_an_imitation():
    assert Advisor(load_model(), elo=1500).play.scale == "lichess"
    ann = person(elo=1200, scale="chesscom")
    assert settings_of("", ann).play.scale == "chesscom"
    assert settings_of("elo=1500", ann).play.scale == "lichess"


def test_two_ratings_on_different_scales_are_refused():
    with pytest.raises(UsageError, match=r"Lichess 1600.*FIDE 2488.*scale=fide"):
        settings_of("opponent_elo=1600")


@pytest.mark.parametrize("keys", ["elo=1500", "level=club", "scale=chesscom"])
def test_a_scale_that_the_model_never_learned_is_refused(keys):
    with pytest.raises(UsageError, match="Give scale=fide"):
        settings_of(keys, trained_on(fide=[1400, 2800]))


def test_a_model_without_strengths_borrows_the_shipped_ones():
    borrowed = settings_of("strength=1700", trained_on(lichess=[800, 2400]))
    assert borrowed.sparring == settings_of("strength=1700").sparring
    assert "borrows" in borrowed.notes[0]


def test_a_model_that_ignores_ratings_has_no_strength():
    with pytest.raises(UsageError, match="ignores ratings"):
        settings_of("level=club", opinionated_model())


@pytest.mark.parametrize(
    ("keys", "note"),
    [
        ("strength=600", "The strength Lichess 600 is extrapolated: games were fitted from 843 to 2600."),
        ("strength=300,scale=chesscom", None),
        ("elo=900,scale=fide", "FIDE 900 is outside the model's trained range, 1263 to 2809."),
        ("elo=900", None),
    ],
)
def test_what_was_not_fitted_or_trained_is_noted(keys, note):
    assert settings_of(keys).notes == ((note,) if note else ())


def test_an_imitation_takes_the_temperature_of_its_rating_and_keeps_the_rest():
    ann = person(elo=1500, scale="lichess", speed="blitz", a=0.1, temperature=2.0)
    temperature = settings_of("strength=1500").play.temperature
    assert settings_of("", ann).play == replace(ann.play, temperature=temperature)


def test_an_imitation_without_a_rating_keeps_its_stored_settings():
    ann = person(elo=None, a=0.1, temperature=2.0)
    settings = settings_of("", ann)
    assert settings.play == ann.play
    assert not settings.sparring.draws_by_strength


def test_the_words_of_specs_are_those_of_games():
    assert list(SCALE_NAMES) == [site.name.lower() for site in Site]
    assert list(SPEEDS) == [speed.name.lower() for speed in Speed]


def test_importing_the_settings_loads_no_compiled_code():
    code = "import sys, annchess.advisor.settings; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
