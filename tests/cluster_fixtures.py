"""Real clusters and a real S3 server, which tests share."""

import contextlib
import os
import uuid

import pytest
from servers import S3_KEY, S3_SECRET, S3Server, StockCluster, free_ports


@pytest.fixture(scope="session", autouse=True)
def s3_port():
    """Points every process at the test server before any starts, whatever the user's own settings."""
    (port,) = free_ports(1)
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_", "DASK_"))]:
        del os.environ[name]
    os.environ.update(
        AWS_ACCESS_KEY_ID=S3_KEY,
        AWS_SECRET_ACCESS_KEY=S3_SECRET,
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{port}",
        AWS_DEFAULT_REGION="us-east-1",
        AWS_EC2_METADATA_DISABLED="true",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        AWS_MAX_ATTEMPTS="1",
    )
    return port


@pytest.fixture(scope="session")
def s3_server(s3_port, tmp_path_factory):
    with S3Server(tmp_path_factory.mktemp("s3"), s3_port) as server:
        yield server


@pytest.fixture
def s3_url(s3_server):
    """An empty store on the S3 server."""
    return f"s3://{s3_server.bucket}/{uuid.uuid4().hex}"


@contextlib.contextmanager
def lending_keys(security, folder):
    """Lets this process and those it starts join a local cluster, through Dask's own TLS settings."""
    import dask

    (folder / "cert.pem").write_text(security.tls_client_cert)
    (folder / "key.pem").write_text(security.tls_client_key)
    variables = {
        "DASK_DISTRIBUTED__COMM__TLS__CA_FILE": str(folder / "cert.pem"),
        "DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT": str(folder / "cert.pem"),
        "DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY": str(folder / "key.pem"),
    }
    settings = {
        name.removeprefix("DASK_").lower().replace("__", "."): file for name, file in variables.items()
    }
    with pytest.MonkeyPatch.context() as patch, dask.config.set(settings):
        for name, file in variables.items():
            patch.setenv(name, file)
        yield


@pytest.fixture(scope="session")
def cluster(s3_port, tmp_path_factory):
    """Two local workers. Pass it as `cluster=` to the Python API."""
    from annchess.cluster.connect import ClusterSettings, connect

    with (
        connect(ClusterSettings(workers=2)) as shared,
        lending_keys(shared.client.security, tmp_path_factory.mktemp("keys")),
    ):
        yield shared


@pytest.fixture(scope="session")
def scheduler_address(cluster):
    """The same two workers, for `--scheduler`."""
    return cluster.client.scheduler.address


@pytest.fixture(scope="module")  # Few files use it, and it takes a share of a core even when idle.
def stock_cluster(s3_port, tmp_path_factory):
    """The address of a `dask scheduler` with two `dask worker`s, each in a folder of its own."""
    with StockCluster(tmp_path_factory.mktemp("stock")) as stock:
        stock.add_worker()
        stock.add_worker()
        stock.await_workers(2)
        yield stock.address
