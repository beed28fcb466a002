"""Runs `imitate` in a child process, so that the server never loads TensorFlow and can cancel it."""

import multiprocessing
import secrets
import signal
import threading
from collections.abc import Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from annchess.errors import UsageError
from annchess.interface.web.failures import reason_of


def _imitate(sources: Sequence[str], players: Sequence[str], out: Path, news: Connection) -> None:
    # Ctrl-C reaches the whole process group, and it is the server that ends this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        from annchess.pipeline.imitation.imitate import imitate

        made = imitate(
            sources, players, progress=lambda stage, share: news.send({"stage": stage, "share": share})
        )
        made.model.save(out)
        news.send({"state": "done", "games": made.games, "before": made.before, "after": made.after})
    except BrokenPipeError:
        pass  # The server is gone.
    except Exception as error:
        news.send({"state": "failed", "error": reason_of(error)})


class Imitation:
    """One run. Its `status` has a `state`: running, done, failed or cancelled."""

    def __init__(self, sources: Sequence[str], players: Sequence[str], out: Path, **labels: str) -> None:
        self.id = secrets.token_hex(8)
        self.status: dict[str, Any] = {
            "id": self.id,
            "state": "running",
            "stage": "starting",
            "share": 0,
            **labels,
        }
        self._cancelled = False
        context = multiprocessing.get_context("spawn")
        self._news, sender = context.Pipe(duplex=False)
        self._process = context.Process(target=_imitate, args=(sources, players, out, sender), daemon=True)
        self._process.start()
        sender.close()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    @property
    def running(self) -> bool:
        return self.status["state"] == "running"

    def _listen(self) -> None:
        try:
            while True:
                self.status = self.status | self._news.recv()
        except (EOFError, OSError):
            self._news.close()
            self._process.join()
        if self.running:
            error = (
                f"imitate stopped with status {self._process.exitcode}, perhaps for lack of memory. "
                "`annchess doctor` checks that TensorFlow loads."
            )
            ending = {"state": "cancelled"} if self._cancelled else {"state": "failed", "error": error}
            self.status = self.status | ending

    def cancel(self) -> None:
        self._cancelled = True
        self._process.terminate()
        self._listener.join()


class Imitations:
    """This server's runs, one at a time: each takes a core and much memory."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._runs: dict[str, Imitation] = {}

    def start(self, sources: Sequence[str], players: Sequence[str], out: Path, **labels: str) -> Imitation:
        with self._lock:
            if any(run.running for run in self._runs.values()):
                raise UsageError("Another partner is being made. Wait for it to finish, or cancel it.")
            run = Imitation(sources, players, out, **labels)
            self._runs[run.id] = run
            return run

    def find(self, id: str) -> Imitation:
        if id not in self._runs:
            raise UsageError("The server was restarted while it made the partner. Drop the games again.")
        return self._runs[id]

    def close(self) -> None:
        with self._lock:
            for run in self._runs.values():
                run.cancel()
