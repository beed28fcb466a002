"""Every writing flag of every command, aimed at each of the command's inputs."""

import ast
import os
import re
from pathlib import Path

import click
import pytest

from annchess import Conditions, UsageError, match
from annchess.interface import cli
from annchess.interface.options import outputs
from annchess.interface.options.outputs import Output
from annchess.support.files import write_output

ROOT = Path(__file__).parents[3]
PARAMETERS = {name: cli.annchess.get_command(None, name).params for name in cli.COMMANDS}
WRITING = [
    (name, one.opts[-1]) for name, all in PARAMETERS.items() for one in all if isinstance(one.type, Output)
]

# How a parameter that reads files can name one, by the parameter's name: its text, and the file.
GAMES = [
    ("games/in.pgn", "games/in.pgn"),
    ("games", "games/in.pgn"),
    ("g*/*.pgn", "games/in.pgn"),
    ("soft", "games/in.pgn"),
    ("hard", "games/in.pgn"),
    ("~/games/../games/in.pgn", "games/in.pgn"),
    ("file://HERE/games/in.pgn", "games/in.pgn"),
]
MODELS = [("model", "model"), ("Tal", "people/tal.annchess"), ("file://HERE/model", "model")]
SPECS = [
    *((f"advisor:model={text}", file) for text, file in MODELS),
    ("mpc:base=(linear:model=model)", "model"),
    ("uci:cmd=./engine", "engine"),
    ("uci:cmd=(./engine --weights=data)", "data"),
    ("stockfish:evalfile=data", "data"),
    ("python:factory=own_player.Player", "own_player.py"),
]
PLAIN = [("data", "data")]
READING = {
    **dict.fromkeys(("sources", "openings", "resume", "repertoire"), GAMES),
    **dict.fromkeys(("model", "base", "start", "nnue"), MODELS),
    **dict.fromkeys(
        ("spec", "specs", "first", "second", "against", "also", "judge", "vs", "teacher", "opponent"), SPECS
    ),
    **dict.fromkeys(
        ("config", "scheduler_file", "tls_ca_file", "tls_cert", "tls_key", "file", "input", "from"), PLAIN
    ),
    "store": [("store", "store/dataset.json"), ("store", f"store/games/{'0' * 16}.bin")],
}


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Gives what the files hold."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(outputs, "PACKAGE_DATA", tmp_path / "bundled")
    for name in ("HOME", "ANNCHESS_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in {file for ways in READING.values() for _, file in ways} | {"bundled/default.annchess"}:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"# {name}")
    Path("engine").chmod(0o755)
    Path("soft").symlink_to("games/in.pgn")
    os.link("games/in.pgn", "hard")
    return lambda: {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


def arguments(command, **given):
    """A command line with these parameters, and with some value for each other one that is required."""
    words = [command]
    for one in PARAMETERS[command]:
        usual = getattr(one.type, "choices", ["1" if "int" in one.type.name else f"some-{one.name}"])[0]
        if one.name in given or one.required:
            words += [*one.opts[-1:] * isinstance(one, click.Option), given.get(one.name, usual)]
    return words


@pytest.mark.parametrize(("command", "flag"), WRITING)
@pytest.mark.slow
def test_no_output_replaces_an_input(command, flag, files, capsys, tmp_path):
    (output,) = (one for one in PARAMETERS[command] if one.opts[-1] == flag)
    inputs = [one.name for one in PARAMETERS[command] if one.name in READING and "int" not in one.type.name]
    if output.type.inside:
        Path("folder").mkdir()
    before, tried = files(), 0
    for name in sorted({*inputs} - {output.name}):
        for text, file in READING[name]:
            if name == output.type.updates and text.startswith("advisor"):
                continue  # the tuned model may replace the one that was swept
            target = file
            if output.type.inside:
                (link := Path(target := "folder", output.type.inside[0])).symlink_to(tmp_path / file)
            given = {name: text.replace("HERE", str(tmp_path)), output.name: target}
            status = cli.run([*arguments(command, **given), "--replace"])
            assert (status, "is also an input" in capsys.readouterr().err) == (2, True), given
            if output.type.inside:
                link.unlink()
            tried += 1
    assert tried and files() == before


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("match advisor random --pgn bundled/default.annchess", "also an input"),
        ("sweep --csv new.png --plot ./new.png", "--csv and --plot both name"),
        ("sweep --save-as sweep.csv", "both name"),
        ("sweep --against advisor:model=memory://a/b --save-as memory://a/b --replace", "also an input"),
        ("match random random --pgn s3://bucket/games.pgn", "not a URL"),
    ],
)
def test_other_outputs_that_would_lose_something(line, said, files, capsys):
    assert cli.run(line.split()) == 2
    assert said in capsys.readouterr().err


def test_standard_input_is_an_input(annchess, files):
    with Path("data").open() as games:
        assert "also an input" in annchess("annotate", "-", "--out", "data", stdin=games, status=2).stderr


def test_a_match_from_python_spares_its_model(files):
    with pytest.raises(UsageError, match="also an input"):
        match("linear:model=model", "random", Conditions(2), pgn="model")


@pytest.mark.parametrize(
    "line",
    [
        "imitate games --player data --name data --out data",
        "match random random --store . --pgn games/in.pgn --replace",
        "sweep advisor:model=model --against advisor:model=model,a=0 --save-as model",
        "sweep advisor:model=memory://a/b --save-as memory://a/b",
        "sweep --save-as bundled/default.annchess --csv /dev/null --pgn /dev/null",
    ],
)
def test_what_loses_no_input_is_allowed(line, files):
    name, *words = line.split()
    with (
        cli.annchess.get_command(None, name).make_context(name, words) as context,
        outputs.guarded_outputs(context),
    ):
        assert Path("data").read_text() == "# data"


def test_every_parameter_that_names_a_file_is_an_output_or_a_known_input():
    """If this fails for a flag that writes, give it `type=OUTPUT`. One that reads gets `type=INPUT`,
    and goes into READING.
    """
    looks = re.compile(r"\b(FILE|FOLDER|PGN|MODEL|SPEC)\b|^(out|report|csv|plot|save_as|pgn)\b")
    unknown = [
        (command, one.opts[-1])
        for command, parameters in PARAMETERS.items()
        for one in parameters
        if isinstance(one.type, click.Path | click.File) or looks.search(f"{one.name} {one.metavar}")
        if not isinstance(one.type, Output) and not {one.name, one.opts[-1].lstrip("-")} & {*READING, "peer"}
    ]
    assert not unknown and len(WRITING) >= 10


def writes(call):
    name = getattr(call.func, "attr", getattr(call.func, "id", ""))
    modes = [
        word.value
        for word in (*call.args, *(key.value for key in call.keywords))
        if isinstance(word, ast.Constant)
    ]
    opens_to_write = name == "open" and any(re.fullmatch(r"[wax][bt+]*", str(mode)) for mode in modes)
    return opens_to_write or name in ("write_text", "write_bytes", "copyfile", "tofile")


@pytest.mark.slow
def test_only_files_py_writes_files():
    """Use `open_output` or `write_output`. The others here write only into temporary folders."""
    scratch = {"uploads.py", "duplicates.py", "playing.py", "signals.py"}
    writers = {
        path.name
        for folder in ("annchess", "pipeline", "cluster", "interface")
        for path in (ROOT / folder).rglob("*.py")
        if any(isinstance(node, ast.Call) and writes(node) for node in ast.walk(ast.parse(path.read_bytes())))
    }
    assert writers - scratch == {"files.py", "partial.py"}


@pytest.mark.parametrize(("command", "flag"), WRITING)
def test_no_output_replaces_a_file_of_the_users(command, flag, files):
    (output,) = (one for one in PARAMETERS[command] if one.opts[-1] == flag)
    assert any("--replace" in one.opts for one in PARAMETERS[command])
    if output.type.command_recognises:
        return  # the command's own tests give it models
    file = output.type.files("mine")[0]
    file.parent.mkdir(exist_ok=True)
    file.write_text("the only copy")
    name, *words = arguments(command, **{output.name: "mine"})
    parser = cli.annchess.get_command(None, name)
    with pytest.raises(UsageError, match="give --replace"):
        outputs.guarded_outputs(parser.make_context(name, [*words])).__enter__()
    with outputs.guarded_outputs(parser.make_context(name, [*words, "--replace"])):
        write_output(file, "ours")
    with outputs.guarded_outputs(parser.make_context(name, [*words])):
        write_output(file, "ours again")
    assert file.read_text() == "ours again"
