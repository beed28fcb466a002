"""Starting and ending the stock Dask programs and SeaweedFS, on the loopback interface only."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil

S3_KEY = "dummy-key"
S3_SECRET = "dummy-secret-for-tests"


def free_ports(count):
    with contextlib.ExitStack() as exits:
        sockets = [exits.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [one.getsockname()[1] for one in sockets]


def until(condition, what, seconds=300):
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return answer


def start(command, folder, **environment):
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "log").open("ab") as log:
        return subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )


def kill(process):
    """End a process that a test started, and its children, without warning."""
    if process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            parent = psutil.Process(process.pid)
            for one in [parent, *parent.children(recursive=True)]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    one.kill()
    process.wait()


class StockCluster:
    """`dask scheduler`, and `dask worker`s that each have their own working and temporary folder."""

    def __init__(self, folder, *scheduler_flags, protocol="tcp"):
        self.folder = folder
        self.scheduler_file = folder / "scheduler" / "scheduler.json"
        (self._port,) = free_ports(1)
        self.address = f"{protocol}://127.0.0.1:{self._port}"
        self.workers = []
        self._flags = ("--protocol", protocol, *scheduler_flags)
        self._started = 0

    def __enter__(self):
        self.start_scheduler()
        return self

    def __exit__(self, *_):
        for process in [*self.workers, self.scheduler]:
            kill(process)

    def start_scheduler(self):
        self.scheduler_file.unlink(missing_ok=True)
        flags = ("--port", self._port, "--scheduler-file", self.scheduler_file, *self._flags)
        self.scheduler = self._dask("scheduler", self.scheduler_file.parent, flags)
        until(self.scheduler_file.exists, "the scheduler")

    def add_worker(self, *flags, **environment):
        self._started += 1
        name = f"machine-{self._started}"
        folder = self.folder / name
        flags = (self.address, "--nthreads", 1, "--no-nanny", "--memory-limit", 0, "--name", name, *flags)
        environment = {"PYTHONPATH": str(Path(__file__).parent), "TMPDIR": str(folder), **environment}
        self.workers.append(self._dask("worker", folder, flags, **environment))
        return self.workers[-1]

    def await_workers(self, count):
        log = self.scheduler_file.with_name("log")
        until(lambda: log.read_text().count("Starting worker compute stream") >= count, "the workers")

    def _dask(self, program, folder, flags, **environment):
        loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        quiet = {
            "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s",
            "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
        }
        return start(
            [sys.executable, "-m", "dask", program, *loopback, *flags], folder, **quiet, **environment
        )


class S3Server:
    """SeaweedFS, with one bucket and one user."""

    bucket = "chess"

    def __init__(self, folder, port):
        self._folder = folder
        self._port = port

    def __enter__(self):
        import s3fs

        user = {"name": "tests", "credentials": [{"accessKey": S3_KEY, "secretKey": S3_SECRET}]}
        users = self._folder / "users.json"
        users.write_text(json.dumps({"identities": [user | {"actions": ["Admin", "Read", "Write", "List"]}]}))
        services = [f"{name}.port{kind}" for name in ("master", "volume", "filer") for kind in ("", ".grpc")]
        ports = [port for port in free_ports(8) if port != self._port]
        flags = dict(zip([*services, "s3.port.grpc"], ports, strict=False)) | {
            "dir": self._folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "s3": "true",
            "s3.port": self._port,
            "s3.config": users,
            "s3.port.iceberg": 0,
            "s3.localSocket": "s3.sock",
            "filer.localSocket": "filer.sock",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 32,
        }
        self.process = start(
            ["weed", "server", *(f"-{key}={value}" for key, value in flags.items())], self._folder
        )
        files = s3fs.S3FileSystem(skip_instance_cache=True)

        def ready():
            assert self.process.poll() is None, (self._folder / "log").read_text()
            with contextlib.suppress(Exception):
                socket.create_connection(("127.0.0.1", self._port)).close()
                files.makedirs(self.bucket, exist_ok=True)
                files.pipe_file(f"{self.bucket}/ready", b"yes")
                return True

        try:
            until(ready, "the S3 server")
        except BaseException:
            kill(self.process)
            raise
        return self

    def __exit__(self, *_):
        kill(self.process)
