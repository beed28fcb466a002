import json

import pytest

from annchess.interface.cli import run

GAMES = '[White "a"] [Date "2020.01.01"] 1. e4 1-0\n[White "b\\c"] [Date "2022.01.01"] 1. d4 d5 1/2-1/2\n'


@pytest.fixture
def check(tmp_path, capsys):
    def call(settings, *flags, encoding="utf-8"):
        (tmp_path / "games.pgn").write_text(GAMES)
        (tmp_path / "settings.toml").write_bytes(settings.encode(encoding))
        status = run(
            ["check", str(tmp_path / "games.pgn"), "--config", str(tmp_path / "settings.toml"), *flags]
        )
        output = capsys.readouterr()
        return output.err if status == 2 else json.loads(output.out)["positions"]

    return call


@pytest.mark.parametrize(
    ("settings", "positions"),
    [
        ("json = true", 3),
        ("json = true\nno-draws = true", 1),
        ("json = true\nMIN_PLIES = 1\n[Check]\nmin-plies = 2\n[train]\nname = 'x'", 2),
        ('json = true\nplayer = "a"', 1),
        ('json = true\nplayer = ["a", "z"]', 1),
        ("json = true\nsince = 2021-01-01", 2),
        ('json = true\nstore = "for another command"', 3),
        ("json = true\rplayer = 'b\\c'\r\0", 2),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_keys_are_flags(check, settings, positions, encoding):
    assert check(settings, encoding=encoding) == positions


def test_flags_beat_the_file(check):
    assert check("min-plies = 2", "--json", "--min-plies", "1") == 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("min-ply = 2", "unknown setting 'min-ply'. Did you mean 'min-plies'?"),
        ("[check]\nstore = 'x'", "unknown setting of check 'store'"),
        ("[chek]\nseed = 1", "Did you mean 'check'?"),
        ('seed = "many"', "seed = 'many' is wrong"),
        ("seed = 1.5", "seed = 1.5 is wrong"),
        ("seed = true", "must be a number or text"),
        ("seed = [1, 2]", "not a list"),
        ("moves = 3", "true or false"),
        ("seed = 1\nSeed = 2", "set twice"),
        ('player = "C:\\temp"', "single quotes"),
        ("seed = ", "is not TOML"),
        ("seed = 1\njson: True", "at line 2"),
        pytest.param("seed = " + "9" * 5000, "is not TOML", id="endless number"),
        pytest.param("seed = " + "[" * 3000, "is not TOML", id="endless brackets"),
    ],
)
def test_mistakes_are_named(check, settings, message):
    assert message in check(settings)


def test_replace_must_name_its_command(check):
    assert "such as [train]" in check("replace = true")
    assert check("json = true\n[train]\nreplace = true") == 3
