"""How long the list of games and a save take with many saved games.

Run it as `PYTHONPATH=tests python tests/interface/web/measure_games.py`.
"""

import concurrent.futures
import json
import os
import random
import tempfile
import time
from pathlib import Path

import chess
import chess.pgn
import psutil
from board_driver import client_of, serving

from annchess.interface.web.trees import describe_game

GAMES = 20_000
PLIES = 80
SECONDS_BETWEEN_SAVES = 0.1


def random_game():
    chance = random.Random(0)
    board = chess.Board()
    while board.ply() < PLIES and not board.is_game_over():
        board.push(chance.choice(list(board.legal_moves)))
    return {"kind": "play", **describe_game(chess.pgn.Game.from_board(board))}


def timed(request, *arguments, **options):
    """The seconds that a request takes, and its answer."""
    start = time.perf_counter()
    answer = request(*arguments, **options).raise_for_status().json()
    return time.perf_counter() - start, answer


def cpu_seconds(server):
    return sum(psutil.Process(server.pid).cpu_times()[:2])


def measure(label, game, whole=True):
    """Start a server, and time its first list with a save beside it. If `whole`, go on until all are read."""
    with serving() as server, client_of(server) as api, concurrent.futures.ThreadPoolExecutor() as threads:
        api.get("players")
        cpu_before = cpu_seconds(server)
        first = threads.submit(timed, api.get, "saved?limit=20")
        saves = []
        while not saves or not first.done():
            edits = {"measure": time.time_ns()}
            saves.append(timed(api.put, "saved/a", json=game | {"id": "a", "edits": edits})[0])
            concurrent.futures.wait([first], SECONDS_BETWEEN_SAVES)
        seconds, listing = first.result()
        cpu = cpu_seconds(server) - cpu_before
        print(f"{label}: first list {seconds:.2f} s, the slowest of {len(saves)} saves {max(saves):.2f} s")
        print(f"  the server's CPU time for both {cpu:.2f} s")
        if not whole:
            return
        rest = []
        while listing["unread"]:
            seconds, listing = timed(api.get, "saved?limit=20")
            rest.append(seconds)
        if rest:
            print(f"  {len(rest)} more lists in {sum(rest):.0f} s, the slowest in {max(rest):.2f} s")
        seconds, listing = timed(api.get, "saved?limit=20&search=player+1999")
        print(f"  a search of {listing['total']:,} games {seconds:.2f} s")


def write_games(home, game):
    folder = Path(home, "games")
    folder.mkdir(parents=True)
    for number in range(GAMES):
        stored = {"version": 1, "game": game | {"tags": {"White": f"Player {number}"}}}
        (folder / f"{number}.json").write_text(json.dumps(stored))


def main():
    game = random_game()
    with tempfile.TemporaryDirectory() as home:
        os.environ["ANNCHESS_HOME"] = home
        write_games(home, game)
        measure("no index", game)
        measure("after a restart", game)


if __name__ == "__main__":
    main()
