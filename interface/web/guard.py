"""Lets in only the board's own page, and only requests of a reasonable size.

Any site that the user visits can send requests to loopback, or point its own name there. The first
carry a foreign Origin and the second a foreign Host.
"""

import ipaddress
import re
import socket

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from annchess.interface.web import limits

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::[0-9]+)?")
_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
_EVERY_INTERFACE = {"0.0.0.0", "::"}
_MEGABYTES = {
    **dict.fromkeys(("games", "uploads"), limits.UPLOAD_MEGABYTES),
    **dict.fromkeys(("saved", "export"), limits.GAME_MEGABYTES),
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    # Ask again each time, so that an upgrade never mixes old modules with new.
    "Cache-Control": "no-cache",
}


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


class Guard:
    """ASGI middleware for a server that listens on `host`."""

    def __init__(self, app: ASGIApp, host: str) -> None:
        self._app = app
        self._everywhere = host in _EVERY_INTERFACE
        self._names = _LOOPBACK | {(socket.gethostname() if self._everywhere else host).lower()}

    def _objection(self, headers: Headers) -> str | None:
        host = headers.get("host", "").lower()
        name = (found[1] or found[2]) if (found := _HOST.fullmatch(host)) else ""
        if name not in self._names and not (self._everywhere and _is_address(name)):
            return "This server does not answer to that name. Open the address that it printed."
        if headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            return "Only the board's own page may use this server."
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if objection := self._objection(Headers(scope=scope)):
            return await JSONResponse({"error": objection}, 403)(scope, receive, send)
        megabytes = _MEGABYTES.get(
            scope["path"].removeprefix("/api/").split("/")[0], limits.REQUEST_MEGABYTES
        )
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > megabytes * 10**6:
                raise HTTPException(413, f"That is larger than the limit of {megabytes} MB.")
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        await self._app(scope, receive_within_limit, send_with_headers)
