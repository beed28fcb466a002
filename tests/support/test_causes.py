"""What users read when a download fails, whichever library made it."""

import errno
import http.server
import re
import socket
import types

import pytest
import urllib3
from servers import serving_http

from annchess.games.pgn import load_games
from annchess.interface.web.failures import reason_of
from annchess.models.library import load_model
from annchess.support.errors import AnnchessError

LIBRARY_WORDS = re.compile(r"[a-z][A-Z]\w+\(|Errno|Error|_ssl|url=|secret")


class Handler(http.server.BaseHTTPRequestHandler):
    """Fails in the server's `way`, whatever is asked."""

    def handle(self):
        self.connection.recv(1 << 16)
        answers = {
            "hangs up": b"",
            "babbles": b"SSH-2.0-OpenSSH\r\n\r\n",
            "loops": b"HTTP/1.0 302 Found\r\nLocation: /again\r\nContent-Length: 0\r\n\r\n",
            "refuses": b"HTTP/1.0 400 Bad Request\r\nContent-Length: 0\r\n\r\n",
        }
        self.wfile.write(answers[self.server.way])


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setattr(urllib3.util.retry, "time", types.SimpleNamespace(sleep=lambda seconds: None))
    monkeypatch.setenv("ANNCHESS_HOME", str(tmp_path))
    with serving_http(Handler, monkeypatch) as running:
        yield running


def messages(url, monkeypatch):
    """What reading games, an account and a model from the server at `url` each fail with."""
    monkeypatch.setenv("ANNCHESS_LICHESS_URL", url)
    found = []
    for read, name in (
        (load_games, f"{url}/games?key=secret"),
        (load_games, "lichess:ann"),
        (load_model, f"{url}/model?key=secret"),
    ):
        with pytest.raises(AnnchessError) as failure:
            read(name)
        found.append(str(failure.value))
    return found


@pytest.mark.parametrize(
    ("way", "scheme", "cause"),
    [
        ("hangs up", "http", "the server closed the connection"),
        ("babbles", "http", "the server's answer is not HTTP"),
        ("babbles", "https", "no secure connection could be made"),
        ("loops", "http", "the server redirects without end"),
        ("refuses", "http", "the server answers 400 Bad Request"),
    ],
)
def test_a_failing_server_is_described_in_plain_words(server, monkeypatch, way, scheme, cause):
    server.way = way
    for message in messages(server.url.replace("http", scheme), monkeypatch):
        assert f": {cause}." in message
        assert not LIBRARY_WORDS.search(message)


def test_being_offline_is_named_and_an_account_names_no_url(server, monkeypatch):
    def offline(*_, **__):
        raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")

    monkeypatch.setattr(socket, "getaddrinfo", offline)
    for_games, for_account, for_model = messages(server.url.replace("127.0.0.1", "localhost"), monkeypatch)
    assert "no internet connection" in for_games
    assert "no internet connection" in for_model
    assert for_account == (
        "Cannot update lichess:ann: the server's name was not found, as happens with no internet connection. "
        "Check your connection, and try again."
    )


def test_the_board_words_the_systems_errors():
    denied = PermissionError(errno.EACCES, "Permission denied", "/games/1.json")
    assert reason_of(denied) == "Cannot use /games/1.json: Permission denied."
