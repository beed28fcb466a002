"""The web application: the page, its pieces and the API."""

import mimetypes
from pathlib import Path

import chess
import chess.svg
from fastapi import FastAPI
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from annchess.interface.web.access import Access
from annchess.interface.web.failures import HANDLERS
from annchess.interface.web.guard import Guard
from annchess.interface.web.routes import (
    accounts,
    advice,
    coach,
    feedback,
    games,
    openings,
    partners,
    preparations,
    puzzles,
    records,
    repairs,
    reviews,
)
from annchess.interface.web.services import Services

PAGE_FOLDER = Path(__file__).parent / "page"


def _piece_images() -> dict[str, str]:
    """Return each piece's SVG by the name of its file, such as `wK.svg` for the white king."""
    images = {}
    for symbol in "KQRBNP":
        images[f"w{symbol}.svg"] = chess.svg.piece(chess.Piece.from_symbol(symbol))
        images[f"b{symbol}.svg"] = chess.svg.piece(chess.Piece.from_symbol(symbol.lower()))
    return images


_PIECE_IMAGES = _piece_images()


async def _piece_image(name: str) -> Response:
    """Answer with the piece whose file has this name."""
    if name not in _PIECE_IMAGES:
        raise HTTPException(404)
    headers = {"Cache-Control": "max-age=86400"}
    return Response(_PIECE_IMAGES[name], media_type="image/svg+xml", headers=headers)


def _static_paths() -> set[str]:
    """Return the URL paths of the page's files and its pieces, which are the same for every user."""
    files = {f"/{file.relative_to(PAGE_FOLDER).as_posix()}" for file in PAGE_FOLDER.rglob("*.*")}
    pieces = {f"/pieces/{name}" for name in _PIECE_IMAGES}
    return {"/", *files, *pieces}


def create_app(services: Services, host: str, access: Access) -> FastAPI:
    """Return the application of a server that listens on `host`, with all but its static files guarded."""
    # Windows takes these from its registry, where they are often wrong, and browsers then refuse the files.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    # FastAPI's own documentation pages load scripts from the internet.
    app = FastAPI(openapi_url=None, exception_handlers=HANDLERS)
    app.state.services = services
    app.add_middleware(Guard, host=host, access=access, public_paths=_static_paths())
    playing = (games, openings, records, advice, feedback, reviews, partners, accounts)
    for routes in (*playing, coach, preparations, repairs, puzzles):
        app.include_router(routes.router, prefix="/api")
    app.add_api_route("/pieces/{name}", _piece_image)
    app.mount("/", StaticFiles(directory=PAGE_FOLDER, html=True))
    return app
