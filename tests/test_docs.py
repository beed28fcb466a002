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
from small_model import opinionated_model

from annchess.interface.cli import annchess as commands
from annchess.interface.cli import run
from annchess.support.folders import PACKAGE_DATA
from annchess.support.zstd import zstd

ROOT = Path(__file__).parent.parent
# The README comes first, because later pages use its store.
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Measurements and package data take hours, or files that are not here. Nor are Gaviota, Lc0, SLURM
# and the chess sites.
# `serve` never ends, and `demo`, `calibrate`, `--base` and `--inputs moves` have their own tests.
# These are only parsed.
MEASUREMENTS = ("results", "model-card")
ONLY_PARSED = re.compile(
    r"gaviota|lc0|SLURM|lichess:|chesscom:|annchess/data|--base|annchess (serve|demo|calibrate)"
    r"|annchess report --out|--inputs moves|annchess-demo/store"
)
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
        "games.pgn.zst": openings[:8],
        "lichess.pgn.zst": openings,
        "my-games.pgn": openings[:8],
        "tal.pgn.zst": openings[:8],
        "downloads/a.pgn": openings[:8],
        "annchess-demo/games.pgn.zst": openings,
    }
    for name, games in files.items():
        text = b"".join(games)
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(zstd.compress(text) if name.endswith("zst") else text)
    opinionated_model().save(folder / "annchess-demo" / "demo.annchess")
    (folder / "wac.epd").write_text("7k/8/6K1/8/8/8/8/R7 w - - bm Ra8#;\n")
    (folder / "puzzles.csv").write_text(
        "PuzzleId,FEN,Moves,Rating\n1,6k1/8/6K1/8/8/8/8/R7 b - - 0 1,g8h8 a1a8,600\n"
    )
    (folder / "small.toml").write_text(SMALL)
    return folder


@pytest.fixture
def as_here(folder, scheduler_address, s3_server, monkeypatch):
    """Turns an example's places into the test's own."""
    monkeypatch.chdir(folder)
    monkeypatch.setenv("ANNCHESS_HOME", str(folder))
    monkeypatch.setenv("DASK_SCHEDULER_ADDRESS", scheduler_address)

    def as_here(text):
        text = text.replace("tcp://head:8786", scheduler_address)
        for pattern, smaller in SMALLER.items():
            text = re.sub(pattern, smaller, text)
        return text.replace("s3://bucket/", f"s3://{s3_server.bucket}/examples/")

    return as_here


def parse(words):
    command = commands.get_command(click.Context(commands), words[0])
    command.make_parser(click.Context(command)).parse_args(words[1:])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_work(page, as_here, folder, monkeypatch, capsys):
    for script in blocks(page, "python"):
        compile(script, page.name, "exec")
        assert "from annchess." not in script
        if not ONLY_PARSED.search(script):
            path = folder / ("mine.py" if "class Checker" in script else "example.py")
            path.write_text(re.sub(r"Client\(n_workers.*?\)", "Client()", as_here(script)))
            done = subprocess.run([sys.executable, path], capture_output=True, text=True)
            assert (done.returncode, bool(done.stdout)) == (0, True), done.stderr
    for line in command_lines(page):
        words = shlex.split(as_here(line).partition("annchess ")[2], comments=True)
        if page.stem in MEASUREMENTS or ONLY_PARSED.search(line):
            parse(words)
        elif line.startswith("PYTHONPATH"):
            own = os.environ | {"PYTHONPATH": "."}
            subprocess.run([sys.executable, "-m", "annchess", *words, "--workers", "1"], env=own, check=True)
        else:
            monkeypatch.setattr(sys, "stdin", io.StringIO("quit\n"))
            few = ["--games", "2"] if "--sprt" in words else []
            assert run([*words, *few, "--config", "small.toml"]) == 0, f"{line}\n{capsys.readouterr().err}"
