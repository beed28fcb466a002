import httpx
import pytest
from board_driver import serving


@pytest.fixture(scope="session")
def server(private_home):
    with serving("advisor", "random:seed=1") as process:
        yield process


@pytest.fixture
def api(server):
    with httpx.Client(base_url=f"{server.address}api/", timeout=300, trust_env=False) as client:
        yield client
