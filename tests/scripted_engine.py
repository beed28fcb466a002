"""A tiny engine that plays its first legal move, with a quirk or a fault chosen by its first argument.

The second argument is a file that gets every command received, after a line with the process's id.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

SCRIPT = Path(__file__).resolve()

GAVIOTA_BANNER = """Gaviota-like 1.0
There is NO WARRANTY of any kind
# mode = winboard/xboard
tellusererror main book set to "on" but file was not found
"""
GAVIOTA_OPTIONS = """option name OwnBook type check default true
option name Book use type check default true
option name Book file 1 type string default
option name Book Restart type button
option name Log type check default true
option name Mute_plies type spin default 8 min 1 max 64
option name SMP depth (min) type spin default 4 min 0 max 10
option name SMP width (min) default type spin default 1 min 1 max 5
option name TB Endgame type combo default Gaviota var Gaviota var none
id name Gaviota-like 1.0"""


def cmd(behaviour, log):
    """What a spec's `cmd` holds to start this script."""
    return f"('{sys.executable}' '{SCRIPT}' {behaviour} '{log}')"


def pids(log):
    lines = log.read_text().splitlines() if log.exists() else []
    return [int(line.split()[1]) for line in lines if line.startswith("pid ")]


def survivors(log):
    """The processes that wrote to a log and are still there, after a patient wait."""
    import psutil

    def runs(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 30
    while (left := list(filter(runs, pids(log)))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return left


def say(text):
    print(text, flush=True)


class Engine:
    def __init__(self, behaviour, log):
        self.behaviour, self.log = behaviour, log
        self.options, self.mode, self.fen, self.moves = {}, None, None, []
        self.has_game = False

    def note(self, line):
        with self.log.open("a") as file:
            print(line, file=file)

    def board(self):
        import chess

        board = chess.Board(self.fen or chess.STARTING_FEN)
        for move in self.moves:
            board.push_uci(move)
        return board

    def uci(self, _words):
        self.mode = "uci"
        if self.behaviour == "mute":
            time.sleep(600)
        say(GAVIOTA_OPTIONS if self.behaviour == "gaviota" else "id name Scripted")
        say("uciok")

    def xboard(self, _words):
        self.mode = "xboard"
        say("feature done=0\n")

    def isready(self, _words):
        say("readyok")

    def ucinewgame(self, _words):
        self.has_game = True

    def setoption(self, words):
        name, _, value = " ".join(words[1:]).partition(" value ")
        self.options[name] = value

    def position(self, words):
        start, _, moves = " ".join(words).partition(" moves ")
        self.fen, self.moves = start[4:] if start.startswith("fen") else None, moves.split()

    def setboard(self, words):
        if words[0].count("Q") > 2:
            say(f"Error (wrong FEN or EPD): {' '.join(words)}")
        else:
            self.fen, self.moves = " ".join(words), []

    def undo(self, _words):
        del self.moves[-1:]

    def score(self, _words):
        if self.mode == "xboard":
            board = self.board()
            lead = board.occupied_co[board.turn].bit_count() - board.occupied_co[not board.turn].bit_count()
            say(f"===> {lead:.2f} ({256 * lead})")

    def go(self, _words):
        self.misbehave()
        move = min((move.uci() for move in self.board().legal_moves), default="0000")
        if self.behaviour == "gaviota":
            if self.options.get("Log") != "false":
                Path("gaviota.log").write_text("a log")
            if not self.has_game or "true" in (
                self.options.get(key, "true") for key in ("OwnBook", "Book use")
            ):
                sys.exit("out of book")
        if self.behaviour != "gaviota" or self.options.get("Mute_plies") == "1":
            say(f"info hashfull 0\ninfo depth 1 score cp 12 nodes 5 pv {move} a1a1 \ninfo string score cp 99")
        say("bestmove " + {"illegal": "e1e8", "null": "0000", "blank": ""}.get(self.behaviour, move))

    def misbehave(self):
        if self.behaviour == "hang":
            child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(600)"])
            self.note(f"pid {child.pid}\nhanging")
            time.sleep(600)
        while self.behaviour == "babble":
            say("info string thinking")
            time.sleep(0.001)
        if self.behaviour == "crash" or (self.behaviour == "crash-once" and "go" not in self.earlier):
            sys.exit("segmentation fault")
        while self.log.with_suffix(".pause").exists() and self.log.read_text().count("ucinewgame") > 6:
            self.note("paused")
            time.sleep(600)

    def run(self):
        self.earlier = self.log.read_text().split() if self.log.exists() else []
        self.note(f"pid {os.getpid()}")
        if self.behaviour == "dead":
            sys.exit("no licence")
        if self.behaviour == "gaviota":
            say(GAVIOTA_BANNER)
            Path("learn.dat").write_text("left in the working directory")
        for line in sys.stdin:
            self.note(line.strip())
            word, *words = line.split() or [""]
            if word == "quit":
                return
            if self.behaviour == "gaviota" and word[1:2].isdigit():
                self.moves.append(word)
            if word not in ("board", "note", "run") and hasattr(self, word):
                getattr(self, word)(words)


if __name__ == "__main__":
    Engine(sys.argv[1], Path(sys.argv[2])).run()
