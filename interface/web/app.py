"""The web application: the page, its pieces and the API."""

import mimetypes
from pathlib import Path

import chess
import chess.svg
from fastapi import FastAPI
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from annchess.interface.web.failures import HANDLERS
from annchess.interface.web.guard import Guard
from annchess.interface.web.routes import accounts, advice, coach, games, partners, puzzles, records, reviews
from annchess.interface.web.services import Services

_PAGE = Path(__file__).parent / "page"
_PIECES = {
    f"{'w' if symbol.isupper() else 'b'}{symbol.upper()}.svg": chess.svg.piece(
        chess.Piece.from_symbol(symbol)
    )
    for symbol in "KQRBNPkqrbnp"
}


async def _piece(name: str) -> Response:
    if name not in _PIECES:
        raise HTTPException(404)
    return Response(_PIECES[name], media_type="image/svg+xml", headers={"Cache-Control": "max-age=86400"})


def create_app(services: Services, host: str) -> FastAPI:
    # Windows takes these from its registry, where they are often wrong, and browsers then refuse the files.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    # FastAPI's own documentation pages load scripts from the internet.
    app = FastAPI(openapi_url=None, exception_handlers=HANDLERS)
    app.state.services = services
    app.add_middleware(Guard, host=host)
    for routes in (games, records, advice, reviews, partners, accounts, coach, puzzles):
        app.include_router(routes.router, prefix="/api")
    app.add_api_route("/pieces/{name}", _piece)
    app.mount("/", StaticFiles(directory=_PAGE, html=True))
    return app
