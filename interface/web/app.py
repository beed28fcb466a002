"""The web application: the page, its pieces, the API, and one form for every failure."""

import mimetypes
from pathlib import Path

import chess
import chess.svg
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, Response
from starlette.staticfiles import StaticFiles

from annchess.errors import AnnchessError, InputError, UsageError
from annchess.interface.web.guard import Guard
from annchess.interface.web.routes import advice, games, partners, reviews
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


async def _failure(_request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, reason = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status, reason = 400, f"{'.'.join(map(str, first['loc'][1:])) or 'The request'}: {first['msg']}."
    elif isinstance(error, UsageError | InputError | ClientDisconnect):
        status, reason = 400, str(error)
    else:
        expected = isinstance(error, AnnchessError | OSError)
        status, reason = 500, str(error) if expected else f"Unexpected {type(error).__name__}: {error}"
    return JSONResponse({"error": reason.encode(errors="replace").decode()}, status)


def create_app(services: Services, host: str) -> FastAPI:
    # Windows takes these from its registry, where they are often wrong, and browsers then refuse the files.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    failures = (HTTPException, RequestValidationError, ClientDisconnect, AnnchessError, OSError, Exception)
    # FastAPI's own documentation pages load scripts from the internet.
    app = FastAPI(openapi_url=None, exception_handlers=dict.fromkeys(failures, _failure))
    app.state.services = services
    app.add_middleware(Guard, host=host)
    for routes in (games, advice, reviews, partners):
        app.include_router(routes.router, prefix="/api")
    app.add_api_route("/pieces/{name}", _piece)
    app.mount("/", StaticFiles(directory=_PAGE, html=True))
    return app
