"""Runs long jobs in child processes, so that the server never loads TensorFlow and can cancel them."""

import logging.handlers
import multiprocessing
import secrets
import signal
import threading
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from typing import Any

from annchess.games.sources.inputs import Sources
from annchess.interface.web.failures import for_page, reason_of
from annchess.interface.web.positions import Json
from annchess.support.errors import UsageError
from annchess.support.progress import ProgressListener

Work = Callable[[Any, ProgressListener], Json | Iterator[Json]]
"""A picklable function from games, and a listener to its progress, to the keys of its finished status.

One that yields them instead has each in the status at once, while it works on.
"""
_MOST_WARNINGS = 1000


def _work_in_child(work: Work, games: Sources, to_server: Connection) -> None:
    """Do a job, and send each change of its status down the pipe. A child process runs this."""
    # Ctrl-C reaches the whole process group, and it is the server that ends this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logged = logging.handlers.BufferingHandler(_MOST_WARNINGS)
    logging.getLogger("annchess").addHandler(logged)
    stages = set()

    def send_progress(stage: str, share: float) -> None:
        stages.add(stage)
        to_server.send({"stage": stage, "share": share})

    try:
        result = work(games, send_progress)
        if isinstance(result, Iterator):
            for keys in result:
                to_server.send(keys)
            result = {}
        messages = dict.fromkeys(record.getMessage() for record in logged.buffer)
        # What a stage has shown, such as a wait for a busy site, is over by now.
        warnings = [for_page(text) for text in messages if not any(text in stage for stage in stages)]
        to_server.send({"state": "done", "warnings": warnings, **result})
    except BrokenPipeError:
        pass  # The server is gone.
    except Exception as error:
        to_server.send({"state": "failed", "error": reason_of(error)})


class Job:
    """One piece of work in a process of its own, which starts at once.

    `status` has its `id`, the `labels`, and a `state`: running with a `stage` and the `share` done, failed
    with an `error`, cancelled, or done with `warnings` and the keys that the work returned.
    """

    def __init__(self, work: Work, games: Sources, **labels: object) -> None:
        self.id = secrets.token_hex(8)
        self.status = {"id": self.id, "state": "running", "stage": "starting", "share": 0, **labels}
        self.end_was_seen = False
        """Whether a page has been given the final status."""
        self._state_once_ended: str | None = None
        context = multiprocessing.get_context("spawn")
        self._from_child, to_server = context.Pipe(duplex=False)
        self._process = context.Process(target=_work_in_child, args=(work, games, to_server), daemon=True)
        self._process.start()
        to_server.close()
        self._listener = threading.Thread(target=self._follow_child, daemon=True)
        self._listener.start()

    @property
    def is_running(self) -> bool:
        return self.status["state"] == "running"

    def show(self) -> Json:
        """Return the status for a page to show, and note if that is the final one."""
        status = self.status
        self.end_was_seen = status["state"] != "running"
        return status

    def _follow_child(self) -> None:
        """Keep `status` up to date until the child process ends, with or without a last word."""
        try:
            while True:
                self.status = self.status | self._from_child.recv()
        except (EOFError, OSError):
            self._from_child.close()
            self._process.join()
        if not self.is_running:
            return
        if self._state_once_ended:
            self.status = self.status | {"state": self._state_once_ended}
            return
        error = (
            f"It stopped with status {self._process.exitcode}, perhaps for lack of memory. "
            "`annchess doctor` checks the installation."
        )
        self.status = self.status | {"state": "failed", "error": error}

    def cancel(self, state: str = "cancelled") -> None:
        """End the job's process if it still runs, and wait until the status has taken this `state`."""
        self._state_once_ended = state
        self._process.terminate()
        self._listener.join()


class Jobs:
    """The jobs that each make one `product`, one at a time: each takes a core and much memory."""

    def __init__(self, product: str) -> None:
        self._product = product
        self._lock = threading.Lock()
        self._by_id: dict[str, Job] = {}

    @property
    def is_busy(self) -> bool:
        return any(job.is_running for job in list(self._by_id.values()))

    def start(self, work: Work, games: Sources, **labels: object) -> Job:
        """Start and return a job whose status includes `labels`. Raises UsageError while another runs."""
        with self._lock:
            if self.is_busy:
                raise UsageError(f"Another {self._product} is being made. Wait for it, or cancel it.")
            job = Job(work, games, **labels)
            self._by_id[job.id] = job
        return job

    def find(self, id: str) -> Job:
        """Return the job with this id. Raises UsageError if this run of the server started none such."""
        if id not in self._by_id:
            raise UsageError(f"The server was restarted while it made the {self._product}. Start again.")
        return self._by_id[id]

    def unseen(self) -> Json | None:
        """Return the status of the newest job while it runs, and until a page has seen how it ended.

        This is how a tab finds a job that another began, or one that has since been closed.
        """
        with self._lock:
            newest = next(reversed(self._by_id.values()), None)
        return newest.status if newest and not newest.end_was_seen else None

    def close(self) -> None:
        """End any job that is running, as the server stops."""
        with self._lock:
            for job in self._by_id.values():
                # A page that was told "cancelled" would not take the job up again after a restart.
                job.cancel("running")
