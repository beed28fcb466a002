"""The web application: the page, its pieces and the API."""

from fastapi import FastAPI

from annchess.interface.web.access import Access
from annchess.interface.web.failures import HANDLERS
from annchess.interface.web.guard import Guard
from annchess.interface.web.page_files import PageFiles, read_page_files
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


def create_app(services: Services, host: str, access: Access) -> FastAPI:
    """Return the application of a server that listens on `host`, with all but its static files guarded."""
    # FastAPI's own documentation pages load scripts from the internet.
    app = FastAPI(openapi_url=None, exception_handlers=HANDLERS, redirect_slashes=False)
    app.state.services = services
    files = read_page_files()
    app.add_middleware(PageFiles, files=files)
    # Added last, the guard sees each request first.
    app.add_middleware(Guard, host=host, access=access, public_paths=files.keys())
    playing = (games, openings, records, advice, feedback, reviews, partners, accounts)
    for routes in (*playing, coach, preparations, repairs, puzzles):
        app.include_router(routes.router, prefix="/api")
    return app
