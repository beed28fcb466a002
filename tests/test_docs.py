"""The manual's examples, run in the order of the pages in one folder, on tiny files and with few games."""

import io
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import chess.pgn
import click
import pytest
from chess_sites import dated
from made_up_games import careless_as_black

from annchess.interface.cli import annchess as commands
from annchess.interface.cli import run
from annchess.pipeline.recipes.poster.settings import PosterSettings
from annchess.support.folders import PACKAGE_DATA
from annchess.support.zstd import zstd

ROOT = Path(__file__).parent.parent
# The README comes first, because later pages use its store and its demo.
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
GUIDES = ("README", "poster", "improve", "cluster")
MEASUREMENTS = ("results", "model-card", "maintaining")
"""Their commands take hours, or files that are not here, and so are only parsed."""
NEVER_RUN = re.compile(
    r"annchess serve|lc0|SLURM" + ("" if os.environ.get("ANNCHESS_GAVIOTA") else "|gaviota")
)
"""`serve` never ends, and the others are not here."""
TESTED_ELSEWHERE = re.compile(
    r"lichess:|chesscom:|--base|annchess calibrate|annchess report --out|--inputs moves"
)
"""These are slow and have tests of their own, so outside the guides they are only parsed."""
SMALLER = {
    r"(--games |games=)\d+": r"\g<1>2",
    r"--values \S+": "--values 0,1",
    r"--tc \S+": "--tc 0.1+0.005",
    r"depth=[1-9]": "depth=1",
    r"nodes=\d+": "nodes=10",
    r"(alphazero:model=\S+)": r"\1,nodes=2",
    r"time=[\d.]+": "time=0.005",
}
SMALL = """
[preprocess]
held-out = 0.5
[train]
width = 16
move-width = 16
passes = 0.2
reserved = 0.5
hidden = 2
epochs = 1
[learn]
blocks = 0
channels = 2
positions = 300
teacher = "stockfish:depth=1"
epochs = 1
generations = 1
games = 2
nodes = 2
max-plies = 10
match-games = 0
[match]
fen = "{ending}"
[sweep]
fen = "{ending}"
[tournament]
fen = "{ending}"
games = 2
[annotate]
judge = "stockfish:depth=1"
[advise]
judge = "stockfish:depth=1"
[report]
judge = "stockfish:depth=2"
[puzzles]
judge = "stockfish:depth=2"
[prepare]
judge = "stockfish:depth=2"
""".format(ending="7k/6pp/8/8/8/8/6PP/7K w - - 96 60")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def command_lines(page):
    text = "\n".join(blocks(page, "sh")).replace("\\\n", "")
    return re.findall(r"^(?:PYTHONPATH=\. )?annchess .*", text, re.MULTILINE)


def bundled_games(count, plies=None):
    """The first bundled games as PGN, as if Tal had played them, and cut after so many plies."""
    games = []
    with zstd.open(PACKAGE_DATA / "demo.pgn.zst", "rt") as file:
        for number in range(count):
            game = chess.pgn.read_game(file)
            game.headers.update(
                White="Tal, Mihail", Black=f"Guest {number}", WhiteElo="2600", BlackElo="2000"
            )
            if plies:
                list(game.mainline())[:plies][-1].variations.clear()
            games.append(f"{game}\n\n".encode())
    return games


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    openings = bundled_games(100, plies=14)
    # Training refuses too few games, and the coach is slow with many.
    files = {
        "games.pgn": openings,
        "games.pgn.zst": bundled_games(100, plies=50),
        "selfplay.pgn.zst": bundled_games(100, plies=24),
        "lichess.pgn.zst": openings,
        "my-games.pgn": openings[:8],
        "tal.pgn.zst": openings[:8],
        "downloads/a.pgn": openings[:8],
    }
    for name, games in files.items():
        text = b"".join(games)
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(zstd.compress(text) if name.endswith("zst") else text)
    (folder / "wac.epd").write_text("7k/8/6K1/8/8/8/8/R7 w - - bm Ra8#;\n")
    (folder / "puzzles.csv").write_text(
        "PuzzleId,FEN,Moves,Rating\n1,6k1/8/6K1/8/8/8/8/R7 b - - 0 1,g8h8 a1a8,600\n"
    )
    (folder / "small.toml").write_text(SMALL)
    return folder


@pytest.fixture
def small_demo(folder, monkeypatch):
    for module in ("pipeline", "interface.commands"):
        monkeypatch.setattr(f"annchess.{module}.demo.GAMES", folder / "selfplay.pgn.zst")
    monkeypatch.setattr("annchess.pipeline.demo.VALUES", (0.0, 8.0))
    monkeypatch.setattr("annchess.pipeline.demo.SWEEP_GAMES", 2)
    monkeypatch.setattr("annchess.pipeline.demo.MATCH_GAMES", 2)
    monkeypatch.setattr(
        "annchess.pipeline.demo.SETTINGS",
        PosterSettings(inputs="moves", hidden=(2,), epochs=1, common_epochs=2),
    )


@pytest.fixture
def as_here(folder, scheduler_address, s3_server, sites, small_demo, monkeypatch):
    """Turns an example's places into the test's own."""
    games = dated(careless_as_black())
    sites.accounts["ann"] = games
    bobs = [game.replace('"Ann"', '"Bob"') for game in games]
    sites.accounts["bob"] = [re.sub(r"https://lichess.org/\w+", "Chess.com", game) for game in bobs]
    monkeypatch.chdir(folder)
    monkeypatch.setenv("ANNCHESS_HOME", str(folder))
    monkeypatch.setenv("DASK_SCHEDULER_ADDRESS", scheduler_address)

    def as_here(text):
        text = text.replace("tcp://head:8786", scheduler_address)
        text = text.replace("lichess:NAME", "lichess:Ann").replace("chesscom:NAME", "chesscom:Bob")
        for pattern, smaller in SMALLER.items():
            text = re.sub(pattern, smaller, text)
        return text.replace("s3://bucket/", f"s3://{s3_server.bucket}/examples/")

    return as_here


def is_only_parsed(page, example):
    if page.stem in MEASUREMENTS or NEVER_RUN.search(example):
        return True
    return page.stem not in GUIDES and bool(TESTED_ELSEWHERE.search(example))


def parse(words):
    command = commands.get_command(click.Context(commands), words[0])
    command.make_parser(click.Context(command)).parse_args(words[1:])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_work(page, as_here, folder, monkeypatch, capsys):
    for script in blocks(page, "python"):
        compile(script, page.name, "exec")
        assert "from annchess." not in script
        if not is_only_parsed(page, script):
            path = folder / ("mine.py" if "class Checker" in script else "example.py")
            path.write_text(re.sub(r"Client\(n_workers.*?\)", "Client()", as_here(script)))
            done = subprocess.run([sys.executable, path], capture_output=True, text=True)
            assert (done.returncode, bool(done.stdout)) == (0, True), done.stderr
    for line in command_lines(page):
        words = shlex.split(as_here(line).partition("annchess ")[2], comments=True)
        if is_only_parsed(page, line):
            parse(words)
        elif line.startswith("PYTHONPATH"):
            own = os.environ | {"PYTHONPATH": "."}
            subprocess.run([sys.executable, "-m", "annchess", *words, "--workers", "1"], env=own, check=True)
        else:
            monkeypatch.setattr(sys, "stdin", io.StringIO("quit\n"))
            few = ["--games", "2"] if "--sprt" in words else []
            assert run([*words, *few, "--config", "small.toml"]) == 0, f"{line}\n{capsys.readouterr().err}"


def table_rows(page):
    """The cells of each row of a page's tables."""
    rows = re.findall(r"^\| (.*) \|$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [row.split(" | ") for row in rows]


def figures_in(text):
    return re.findall(r"\d+(?:[,.]\d+)*%?", text)


def test_the_readme_repeats_the_figures_of_the_results():
    """A row of the README's tables is named as one in the results, and has figures from it, in order."""
    results = table_rows(ROOT / "docs/results.md")
    repeated = [row for row in table_rows(ROOT / "README.md") if figures_in(row[1]) and "](" not in row[1]]
    assert len(repeated) >= 8
    for name, *cells in repeated:
        wanted = figures_in(" ".join(cells))
        # `in` uses an iterator up, so each figure is looked for after the one before.
        sources = [iter(figures_in(" ".join(row[1:]))) for row in results if row[0] == name]
        assert any(all(figure in source for figure in wanted) for source in sources), name
