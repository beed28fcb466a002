"""Starting and ending the stock Dask programs, SeaweedFS and HTTP servers, on the loopback interface only."""

import contextlib
import http.server
import json
import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

import psutil

S3_KEY = "dummy-key"
S3_SECRET = "dummy-secret-for-tests"
QUIET_DASK = {
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s",
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
}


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


@contextlib.contextmanager
def serving_http(handler, monkeypatch):
    """An HTTP server on a thread, at its `url`. The machine's proxy settings are cleared, to reach it."""
    for name in ("http_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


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
        return start(
            [sys.executable, "-m", "dask", program, *loopback, *flags], folder, **QUIET_DASK, **environment
        )


def weed_command(folder, address, ports):
    """SeaweedFS with one user, to be run in `folder`. The first of eight ports serves S3."""
    user = {"name": "tests", "credentials": [{"accessKey": S3_KEY, "secretKey": S3_SECRET}]}
    users = {"identities": [user | {"actions": ["Admin", "Read", "Write", "List"]}]}
    (folder / "users.json").write_text(json.dumps(users))
    services = [
        f"{name}.port{kind}" for name in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")
    ]
    flags = dict(zip(services, ports, strict=False)) | {
        "dir": ".",
        "ip": address,
        "ip.bind": address,
        "s3": "true",
        "s3.config": "users.json",
        "s3.port.iceberg": 0,
        "s3.localSocket": "s3.sock",
        "filer.localSocket": "filer.sock",
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 256,
        "volume.max": 32,
    }
    # Given more cores, it spins on them while it has nothing to do.
    return ["env", "GOMAXPROCS=1", "weed", "server", *(f"-{key}={value}" for key, value in flags.items())]


def make_bucket():
    """True once the server at AWS_ENDPOINT_URL has the bucket and takes a file."""
    import s3fs

    endpoint = urlsplit(os.environ["AWS_ENDPOINT_URL"])
    with contextlib.suppress(Exception):
        socket.create_connection((endpoint.hostname, endpoint.port)).close()
        files = s3fs.S3FileSystem(skip_instance_cache=True)
        files.makedirs(S3Server.bucket, exist_ok=True)
        files.pipe_file(f"{S3Server.bucket}/ready", b"yes")
        return True


class S3Server:
    bucket = "chess"

    def __init__(self, folder, port):
        self._folder = folder
        self._port = port

    def __enter__(self):
        ports = [self._port, *(port for port in free_ports(8) if port != self._port)]
        self.process = start(weed_command(self._folder, "127.0.0.1", ports), self._folder)

        def ready():
            assert self.process.poll() is None, (self._folder / "log").read_text()
            return make_bucket()

        try:
            until(ready, "the S3 server")
        except BaseException:
            kill(self.process)
            raise
        return self

    def __exit__(self, *_):
        kill(self.process)
