"""Lets in only the board's own page, with the token, and only requests of a reasonable size.

Any site that the user visits can send requests to loopback, or point its own name there. The first
carry a foreign Origin and the second a foreign Host. Other users of the machine lack the token.
"""

import ipaddress
import re
import socket
from collections.abc import Collection

import anyio
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from annchess.interface.web import limits
from annchess.interface.web.access import Access, Connection

_EVERY_INTERFACE = {"0.0.0.0", "::"}
_HOST_HEADER = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::[0-9]+)?")
_LOOPBACK_NAMES = {"localhost", "127.0.0.1", "::1"}
_MEGABYTES_BY_ROUTE = {
    "games": limits.UPLOAD_MEGABYTES,
    "uploads": limits.UPLOAD_MEGABYTES,
    "repertoire": limits.UPLOAD_MEGABYTES,
    "saved": limits.GAME_MEGABYTES,
    "export": limits.GAME_MEGABYTES,
    "tree": limits.GAME_MEGABYTES,
    "review": limits.GAME_MEGABYTES,
}
_SAFETY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    # A page of another site, or one that was served from this port earlier, keeps no handle on this one.
    "Cross-Origin-Opener-Policy": "same-origin",
    # Ask again each time, so that an upgrade never mixes old modules with new.
    "Cache-Control": "no-cache",
}
_NO_TOKEN = "This board needs its token. Open the address that `annchess serve` printed."


def _is_ip_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _host_name(host_header: str) -> str:
    """Return the name or IP address in a Host header, without its port, or "" if the header is malformed."""
    match = _HOST_HEADER.fullmatch(host_header)
    if match is None:
        return ""
    return match["ipv6"] or match["name"]


def _megabytes_allowed(path: str) -> int:
    """Return the limit on the body of a request to a URL's path, such as `/api/saved/1-2`."""
    route = path.removeprefix("/api/").partition("/")[0]
    return _MEGABYTES_BY_ROUTE.get(route, limits.REQUEST_MEGABYTES)


def _adding_headers(send: Send, headers: dict[str, str]) -> Send:
    """Return an ASGI `send` that gives the response each of `headers` that it does not have yet."""

    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            response_headers = MutableHeaders(scope=message)
            for name, value in headers.items():
                response_headers.setdefault(name, value)
        await send(message)

    return send_with_headers


class Guard:
    """ASGI middleware for a server that listens on `host`. Only `public_paths` need no token."""

    def __init__(self, app: ASGIApp, host: str, access: Access, public_paths: Collection[str]) -> None:
        self._app = app
        self._access = access
        self._public_paths = public_paths
        self._listens_everywhere = host in _EVERY_INTERFACE
        own_name = socket.gethostname() if self._listens_everywhere else host
        self._names = _LOOPBACK_NAMES | {own_name.lower()}

    def _objection(self, headers: Headers) -> str | None:
        """Return why a request's Host or Origin is refused, or None if both are this server's own."""
        host = headers.get("host", "").lower()
        name = _host_name(host)
        is_own_name = name in self._names or (self._listens_everywhere and _is_ip_address(name))
        if not is_own_name:
            return "This server does not answer to that name. Open the address that it printed."
        origin = headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return "Only the board's own page may use this server."
        return None

    async def _is_authorised(self, scope: Scope) -> bool:
        """Return whether a request's Authorization header holds the token, or something that buys it."""
        offered = Headers(scope=scope).get("authorization", "").removeprefix("Bearer ")
        if self._access.is_token(offered):
            return True
        connection = Connection(scope["client"], scope["server"])
        return await anyio.to_thread.run_sync(self._access.redeem, offered, connection)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        objection = self._objection(Headers(scope=scope))
        if objection:
            return await JSONResponse({"error": objection}, 403)(scope, receive, send)

        megabytes = _megabytes_allowed(scope["path"])
        headers = dict(_SAFETY_HEADERS)
        if scope["path"] not in self._public_paths:
            if not await self._is_authorised(scope):
                refusal = JSONResponse({"error": _NO_TOKEN}, 401, {"WWW-Authenticate": "Bearer"})
                return await refusal(scope, receive, send)
            headers["Cache-Control"] = "no-store"
            headers["X-Token"] = self._access.token  # The page sends this one from now on.
            headers["X-Limit-Megabytes"] = str(megabytes)  # Starlette's refusal does not name the limit.
        limited_app = RequestBodyLimitMiddleware(self._app, megabytes * 10**6)
        await limited_app(scope, receive, _adding_headers(send, headers))
