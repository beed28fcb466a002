"""Hosts in Linux namespaces, each with its own address, name and files, on a network that leads nowhere else.

They share only the installed programs and their compiled code.
"""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

from servers import QUIET_DASK, kill, start, until, weed_command

from annchess.support.folders import cache_folder

_SUBNET = "10.77.0"


def has_namespaces():
    """Containers and other systems may not allow them."""
    cable = "ip link add name switch type bridge && ip link add name one type veth peer name other"
    script = (
        f"{cable} && tc qdisc add dev one root tbf rate 1mbit burst 32k latency 1s && mount --bind /tmp /tmp"
    )
    trial = f"unshare --user --map-root-user --net --mount --uts sh -c '{script}'"
    return subprocess.run(trial, shell=True, capture_output=True).returncode == 0


def _holder(*command, setup):
    """A process that keeps its namespaces alive."""
    script = f"{setup} && echo ready && exec sleep infinity"
    holder = subprocess.Popen([*map(str, command), "sh", "-c", script], stdout=subprocess.PIPE)
    with holder.stdout:
        assert holder.stdout.readline(), setup
    return holder


def _inside(holder, *kinds):
    return ["nsenter", "--target", str(holder.pid), "--user", "--preserve-credentials", "--net", *kinds]


class Host:
    """It sees its own `folder` in place of the network's, and so no other host's."""

    def __init__(self, switch, root, name, number):
        self.name = name
        self.address = f"{_SUBNET}.{number}"
        self.folder = root / name
        self.folder.mkdir()
        self._switch = switch
        self._root = root
        self._started = []
        setup = f"mount --bind {self.folder} {root} && hostname {name}"
        self._holder = _holder(*_inside(switch), "unshare", "--net", "--mount", "--uts", setup=setup)
        cable = f"ip link add name {name} type veth peer name eth0 netns {self._holder.pid}"
        self._at_switch(f"{cable} && ip link set dev {name} master switch up")
        self.run(
            "sh",
            "-c",
            f"ip link set lo up && ip link set eth0 up && ip address add {self.address}/24 dev eth0",
        )

    def _at_switch(self, script):
        subprocess.run([*_inside(self._switch), "sh", "-c", script], check=True)

    def learn_names(self, hosts):
        lines = ["127.0.0.1 localhost", *(f"{host.address} {host.name}" for host in hosts)]
        (self.folder / "hosts").write_text("\n".join(lines) + "\n")
        self.run("mount", "--bind", "hosts", "/etc/hosts")

    def command(self, *words):
        places = f"HOME={self._root}", f"TMPDIR={self._root}", f"ANNCHESS_HOME={self._root}"
        return [
            *_inside(self._holder, "--mount", "--uts"),
            "env",
            "-C",
            *map(str, (self._root, *places, *words)),
        ]

    def run(self, *words):
        subprocess.run(self.command(*words), check=True)

    def start(self, *words, **environment):
        self._started.append(start(self.command(*words), self.folder, **environment))
        return self._started[-1]

    def plug(self, connected):
        self._at_switch(f"ip link set dev {self.name} {'up' if connected else 'down'}")

    def throttle(self, rate):
        """Both ways. None lifts the limit."""
        rule = f"add dev {{}} root tbf rate {rate} burst 32k latency 2s" if rate else "del dev {} root"
        self._at_switch(f"tc qdisc {rule.format(self.name)}")
        self.run("tc", "qdisc", *rule.format("eth0").split())

    def close(self):
        for process in [*self._started, self._holder]:
            kill(process)


@contextlib.contextmanager
def connected_hosts(root, names):
    """Gives a host for each name, all on one switch, and ends whatever they have started."""
    root.mkdir()
    with contextlib.ExitStack() as exits:
        setup = "ip link add name switch type bridge && ip link set switch up"
        switch = _holder("unshare", "--user", "--map-root-user", "--net", setup=setup)
        exits.callback(kill, switch)
        hosts = {}
        for number, name in enumerate(names, 1):
            hosts[name] = Host(switch, root, name, number)
            exits.callback(hosts[name].close)
        for host in hosts.values():
            host.learn_names(hosts.values())
        yield hosts


def start_store(host, environment):
    """Starts an S3 server on a host, and returns its process once it has the bucket."""
    server = host.start(*weed_command(host.folder, host.address, range(8333, 8341)), **environment)
    script = "from servers import *; until(make_bucket, 'the S3 server')"
    making = host.start(sys.executable, "-c", script, PYTHONPATH=str(Path(__file__).parent), **environment)
    assert making.wait() == 0, (host.folder / "log").read_text()
    return server


def environment_for(store):
    """What each host's programs need, given the host of the S3 server."""
    endpoint = f"http://{store.address}:8333"
    return QUIET_DASK | {"AWS_ENDPOINT_URL": endpoint, "ANNCHESS_CACHE": str(cache_folder())}


class Network:
    """An S3 server, a scheduler, two workers and a client, each on a host of its own."""

    worker_names = ("worker1", "worker2")

    def __init__(self, root):
        self._root = root
        self._running = {}

    def __enter__(self):
        with contextlib.ExitStack() as exits:
            names = ("store", "scheduler", "client", *self.worker_names)
            self.hosts = exits.enter_context(connected_hosts(self._root, names))
            self.scheduler = f"tcp://{self.hosts['scheduler'].address}:8786"
            self.environment = environment_for(self.hosts["store"])
            self.mend()
            self._exits = exits.pop_all()
        return self

    def __exit__(self, *_):
        self._exits.close()

    def program(self, name):
        return self._running[name]

    def upload(self, file, url):
        script = f"import s3fs, sys; s3fs.S3FileSystem().pipe_file({url!r}, sys.stdin.buffer.read())"
        command = self.hosts["store"].command(sys.executable, "-c", script)

        def is_taken():
            # SeaweedFS may refuse an upload while it is still making its first volumes.
            sending = subprocess.run(command, input=file.read_bytes(), env=os.environ | self.environment)
            return sending.returncode == 0

        until(is_taken, "the upload", seconds=60)

    def mend(self):
        """Start whatever is not running, as the cluster's owner would."""
        dask = (sys.executable, "-m", "dask")
        worker = (*dask, "worker", self.scheduler, "--nthreads", 1, "--no-nanny", "--memory-limit", 0)
        programs = {"scheduler": (*dask, "scheduler"), **dict.fromkeys(self.worker_names, worker)}
        for name, words in programs.items():
            if not self._is_running(name):
                self._running[name] = self.hosts[name].start(*words, "--no-dashboard", **self.environment)
        if not self._is_running("store"):
            self._running["store"] = start_store(self.hosts["store"], self.environment)

    def _is_running(self, name):
        return name in self._running and self.program(name).poll() is None
