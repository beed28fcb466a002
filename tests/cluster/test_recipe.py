"""The manual's recipe for several machines, run as it is typed, works and lets no stranger in."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hosts import connected_hosts, environment_for, start_store
from servers import S3Server, until

from annchess.support.zstd import zstd

MANUAL = Path(__file__).parents[2] / "docs" / "cluster.md"
KEYS = ".annchess-cluster"
GREETING = b"pickle-protocol"
"""Part of what Dask sends first to whomever it has let in."""


def scripts_under(heading):
    section = MANUAL.read_text().partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"```sh\n(.*?)```", section, re.DOTALL)


def open_ports(host):
    """The addresses at which other hosts can connect to this one."""
    listing = subprocess.run(host.command("ss", "-Hltn"), capture_output=True, text=True, check=True).stdout
    addresses = [line.split()[3].rpartition(":") for line in listing.splitlines()]
    return {f"{host.address}:{port}" for interface, _, port in addresses if interface != "127.0.0.1"}


def greeting(visitor, address):
    """What a host hears at an address when it shows its own key, and then sends an empty message."""
    client = f"openssl s_client -quiet -connect {address} -cert {KEYS}/cert.pem -key {KEYS}/key.pem"
    return subprocess.run(
        visitor.command(*client.split()), input=bytes(8), capture_output=True, timeout=120
    ).stdout


@pytest.mark.hosts
@pytest.mark.slow
def test_the_recipe_by_hand(tmp_path):
    (make_key,) = scripts_under("Make a key")
    start_scheduler, start_workers = scripts_under("Start the scheduler and the workers")
    (use_cluster,) = scripts_under("Connect annchess")
    with connected_hosts(tmp_path / "hosts", ["head", "node", "laptop", "stranger"]) as hosts:
        head, node, laptop, stranger = hosts.values()
        environment = environment_for(laptop) | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "OMP_NUM_THREADS": "1",  # which `nproc` takes for the number of cores
        }
        for host in (laptop, stranger):
            assert host.start("sh", "-ec", make_key).wait() == 0
        for host, script in ((head, start_scheduler), (node, start_workers)):
            shutil.copytree(laptop.folder / KEYS, host.folder / KEYS)
            host.start("sh", "-ec", script, **environment)

        start_store(laptop, environment)
        (laptop.folder / "games.pgn.zst").write_bytes(zstd.compress(b"1. e4 e5 2. Nf3 *\n"))
        until(lambda: "Starting worker compute stream" in (head.folder / "log").read_text(), "the worker")
        use_cluster = use_cluster.replace("s3://bucket/", f"s3://{S3Server.bucket}/")
        status = laptop.start("sh", "-ec", use_cluster, **environment).wait()
        said = (laptop.folder / "log").read_text()
        assert status == 0 and "1 worker on tls://head:8786." in said, said

        addresses = open_ports(head) | open_ports(node)
        assert len(addresses) == 3, "a scheduler, a nanny and a worker"
        for address in addresses:
            assert GREETING in greeting(laptop, address)
            assert greeting(stranger, address) == b""
