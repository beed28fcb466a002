"""Lichess and Chess.com on loopback, as their API documentation describes them."""

import contextlib
import datetime
import hashlib
import http.server
import json
import re
import threading
from urllib.parse import parse_qsl, urlsplit

import pytest
import urllib3


def _tag(game, name):
    return (re.search(rf'\[{name} "(.*)"\]', game) or ["", ""])[1]


def started(game):
    """In milliseconds. Lichess knows them, and its PGN shows only the seconds."""
    text = f"{_tag(game, 'UTCDate')} {_tag(game, 'UTCTime')} +0000"
    return round(1000 * datetime.datetime.strptime(text, "%Y.%m.%d %H:%M:%S %z").timestamp()) + 500


def dated(games, first="2024-01-30", hours=1):
    """python-chess games as PGN texts, each some hours after the one before."""
    for number, game in enumerate(games):
        moment = datetime.datetime.fromisoformat(first) + datetime.timedelta(hours=hours * number)
        day = f"{moment:%Y.%m.%d}"
        game.headers.update(Date=day, UTCDate=day, UTCTime=f"{moment:%H:%M:%S}")
    return list(map(str, games))


class _Handler(http.server.BaseHTTPRequestHandler):
    def answer(self, status, body="", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body.encode()), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())

    def send_games(self, games, **headers):
        self.server.sent += len(games)
        self.answer(200, "".join(f"{game}\n\n\n" for game in games), **headers)

    def lichess(self, user, query):
        since, until = int(query.get("since", 1356998400070)), int(query.get("until", 2**62))
        if min(since, until) < 1356998400070:
            return self.answer(400)
        games = [
            game
            for game in sorted(
                self.server.accounts[user.lower()], key=started, reverse=query.get("sort") != "dateAsc"
            )
            if since <= started(game) <= until
            and (query.get("ongoing") == "true" or _tag(game, "Termination") != "Unterminated")
            and (query.get("perfType") != "correspondence" or _tag(game, "TimeControl") == "-")
        ]
        if query.get("clocks") != "true":
            games = [re.sub(r"\{\s*\[%clk [^}]*\}", "", game) for game in games]
        self.send_games(games[: int(query.get("max", len(games)))])

    def chesscom(self, user, rest):
        by_month = {}
        for game in self.server.accounts[user]:
            by_month.setdefault(_tag(game, "UTCDate")[:7].replace(".", "/"), []).append(game)
        if rest == "archives":
            urls = [f"{self.server.url}/pub/player/{user}/games/{month}" for month in sorted(by_month)]
            return self.answer(200, json.dumps({"archives": urls}))
        games = by_month[rest.removesuffix("/pgn")]
        etag = f'"{hashlib.sha256("".join(games).encode()).hexdigest()}"'
        if self.headers["If-None-Match"] == etag:
            return self.answer(304)
        self.send_games(games, ETag=etag)

    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        server.paths.append(self.path)
        server.agents.add(self.headers["User-Agent"])
        if fault := server.faults.get(len(server.paths)):
            return self.answer(*fault)
        try:
            if found := re.fullmatch(r"/api/games/user/([\w-]+)", url.path):
                return self.lichess(found[1], dict(parse_qsl(url.query)))
            if found := re.fullmatch(r"/pub/player/([a-z0-9_-]+)/games/(archives|\d{4}/\d\d/pgn)", url.path):
                return self.chesscom(*found.groups())
        except KeyError:
            pass
        self.answer(404)

    def log_message(self, *_):
        pass


@pytest.fixture
def sites(monkeypatch, tmp_path):
    """`accounts` maps a name in lower case to its games, and `faults` a request's number to an answer."""
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url, server.accounts, server.faults = f"http://127.0.0.1:{server.server_port}", {}, {}
        server.paths, server.agents, server.waits, server.sent = [], set(), [], 0
        monkeypatch.setattr(urllib3.util.retry, "time", type("Clock", (), {"sleep": server.waits.append}))
        monkeypatch.setenv("ANNCHESS_HOME", str(tmp_path / "home"))
        for site in ("LICHESS", "CHESSCOM"):
            monkeypatch.setenv(f"ANNCHESS_{site}_URL", server.url)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        with contextlib.suppress(OSError):
            server.shutdown()
