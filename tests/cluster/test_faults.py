"""Kills workers, the scheduler and the client at random moments, and expects undisturbed results.

ANNCHESS_KILLS=20 tries every victim in every stage. ANNCHESS_FAULT_SEED chooses other moments.
"""

import json
import os
import random
import signal
import subprocess
import sys
import time
import uuid

import chess
import numpy as np
from servers import StockCluster, kill

from annchess.interface.cli import run
from annchess.model.library import load_model
from annchess.pipeline.data.dataset import Dataset
from annchess.pipeline.store.store import Store

KILLS = int(os.environ.get("ANNCHESS_KILLS", "3"))
SEED = int(os.environ.get("ANNCHESS_FAULT_SEED", "0"))
STAGES = ("preprocess", "poster", "match", "standard", "sweep")
VICTIMS = ("scheduler", "workers", "client", "ctrl-c")


def write_games(folder):
    dice = random.Random(0)
    folder.mkdir()
    for file in range(12):
        games = []
        for game in range(15):
            board = chess.Board()
            while len(board.move_stack) < 24 and (moves := list(board.legal_moves)):
                board.push(dice.choice(moves[:8]))
            games.append(f'[White "{file}.{game}"]\n\n{" ".join(map(str, board.move_stack))} *\n')
        (folder / f"{file:02}.pgn").write_text("\n".join(games))


def arguments(stage, games, store, folder):
    """Only the client has `games` and `folder`."""
    model = folder / "poster.annchess"
    train = ["train", "--name", stage, "--recipe", stage, "--hidden", 4, "--epochs", 5]
    play = ["--games", 16, "--pgn", folder / f"{stage}.pgn"]
    command = {
        "preprocess": ["preprocess", games, "--held-out", 0.1],
        "poster": [*train, "--out", model],
        "standard": [*train, "--width", 16, "--move-width", 16, "--batch", 32, "--replicas", 2],
        "match": ["match", f"advisor:model={model}", "depth0", *play],
        "sweep": ["sweep", f"advisor:model={model}", "--values", "0,2", *play],
    }[stage]
    return [*map(str, command), "--store", store.url, "--seed", "5", "--json"]


def moves_in(pgn):
    return [line for line in pgn.read_text().splitlines() if not line.startswith("[")]


def strike(victim, client, stock, dice):
    """Kill, and then put the cluster right as its owner would. Returns how the client must end."""
    if victim in ("client", "ctrl-c"):
        client.send_signal(signal.SIGKILL if victim == "client" else signal.SIGINT)
        return -signal.SIGKILL if victim == "client" else 130
    alive = [worker for worker in stock.workers if worker.poll() is None]
    doomed = alive if victim == "scheduler" else dice.sample(alive, dice.randint(1, len(alive)))
    for process in [stock.scheduler, *doomed] if victim == "scheduler" else doomed:
        kill(process)
    if victim == "scheduler":
        client.wait(300)
        stock.start_scheduler()
    for _ in doomed:
        stock.add_worker()
    return 1 if victim == "scheduler" else 0


def run_under_fire(command, store, objects, victims, stock, dice, folder):
    """Run a command to its end, striking as it writes its `objects`. Returns the victims that it outran."""
    command = [sys.executable, "-m", "annchess", *command, "--scheduler", stock.address, "--wait", "5m"]
    before = len(store.list())
    moments = sorted(dice.randint(1, max(1, objects * 2 // 3)) for _ in victims)
    waiting = list(victims)
    while True:
        with (folder / "log").open("w+") as log:
            client = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, cwd=folder)
            try:
                expected, victim, deadline = 0, None, time.monotonic() + 900
                while waiting and expected == 0 and client.poll() is None:
                    assert time.monotonic() < deadline, (folder / "log").read_text()
                    time.sleep(dice.uniform(0.02, 0.2))
                    joined = "Dashboard" in (folder / "log").read_text()
                    if joined and len(store.list()) - before >= moments[0] and client.poll() is None:
                        victim, _ = waiting.pop(0), moments.pop(0)
                        expected = strike(victim, client, stock, dice)
                output = client.communicate(timeout=900)[0]
            finally:
                kill(client)
        said = (folder / "log").read_text()
        assert "Traceback" not in said, said
        if output:  # It reached its end, perhaps just before the blow.
            json.loads(output)
            return [*([victim] if expected else []), *waiting]
        assert client.returncode == expected != 0, said
        assert victim != "scheduler" or "Lost the connection to the scheduler" in said, said


def test_every_stage_survives_and_gives_the_undisturbed_result(
    scheduler_address, s3_url, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)  # A sweep writes its table and chart to the working folder.
    dice, games = random.Random(SEED), tmp_path / "games"
    write_games(games)
    stages = STAGES[: max(3, KILLS)]
    victims = {stage: [] for stage in stages}
    for number in range(KILLS):
        victims[stages[number % len(stages)]].append(VICTIMS[number % len(VICTIMS)])

    calm, reference, objects = tmp_path / "calm", Store(tmp_path / "calm" / "store"), {}
    for stage in stages:
        before = len(reference.list())
        assert run([*arguments(stage, games, reference, calm), "--scheduler", scheduler_address]) == 0
        objects[stage] = len(reference.list()) - before

    with StockCluster(tmp_path / "cluster") as stock:
        stock.add_worker()
        stock.add_worker()
        # A stage may finish before its blow falls, which is then dealt in another round.
        for attempt in range(5 + KILLS):
            folder, store = tmp_path / f"round-{attempt}", Store(f"{s3_url}/{uuid.uuid4().hex}")
            folder.mkdir()
            for stage in stages:
                command = arguments(stage, games, store, folder)
                span = objects[stage] // (attempt + 1)
                victims[stage] = run_under_fire(command, store, span, victims[stage], stock, dice, folder)

            assert Dataset.open(store) == Dataset.open(reference)
            models = [load_model(str(place / "poster.annchess")).arrays for place in (calm, folder)]
            np.testing.assert_equal(*models)
            for stage in {"match", "sweep"} & set(stages):
                assert moves_in(folder / f"{stage}.pgn") == moves_in(calm / f"{stage}.pgn")
            if not any(victims.values()):
                return
    raise AssertionError(f"These blows never landed: {victims}")
