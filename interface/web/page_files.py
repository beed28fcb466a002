"""The page's files and the pieces' images, which are the same for every user.

A tab asks for dozens of them at once, so they are kept in memory and answered ahead of the API's routes.
"""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import chess
import chess.svg
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

_PAGE_FOLDER = Path(__file__).parent / "page"
# Python's `mimetypes` takes these from Windows's registry, where they are often wrong.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


class PageFile(NamedTuple):
    """What a request for one file is answered with."""

    content: bytes
    media_type: str
    headers: dict[str, str]


def read_page_files() -> dict[str, PageFile]:
    """Return the files by their URLs' paths, such as `/main.js`, or `/pieces/wK.svg` for the white king."""
    files = {}
    for file in _PAGE_FOLDER.rglob("*.*"):
        if file.suffix in _MEDIA_TYPES:
            content = file.read_bytes()
            version = {"ETag": f'"{hashlib.sha256(content).hexdigest()}"'}
            path = file.relative_to(_PAGE_FOLDER).as_posix()
            files[f"/{path}"] = PageFile(content, _MEDIA_TYPES[file.suffix], version)
    files["/"] = files["/index.html"]

    for piece in map(chess.Piece.from_symbol, "KQRBNPkqrbnp"):
        colour = "w" if piece.color == chess.WHITE else "b"
        image = PageFile(chess.svg.piece(piece).encode(), "image/svg+xml", {"Cache-Control": "max-age=86400"})
        files[f"/pieces/{colour}{piece.symbol().upper()}.svg"] = image
    return files


class PageFiles:
    """ASGI middleware that answers the requests for `files`, and passes all others on."""

    def __init__(self, app: ASGIApp, files: Mapping[str, PageFile]) -> None:
        self._app = app
        self._files = files

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") not in ("GET", "HEAD") or scope["path"] not in self._files:
            return await self._app(scope, receive, send)
        file = self._files[scope["path"]]
        version_in_browser = Headers(scope=scope).get("If-None-Match", "")
        if version_in_browser == file.headers.get("ETag"):
            response = Response(status_code=304, headers=file.headers)
        else:
            response = Response(file.content, headers=file.headers, media_type=file.media_type)
        await response(scope, receive, send)
