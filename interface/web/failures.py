"""One form for every failure: a status, and `{"error": reason}` in words for the user."""

import logging
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, Response

from annchess.games.sources.local import Content
from annchess.support.causes import cause_of
from annchess.support.credentials import redact
from annchess.support.errors import AnnchessError, InputError, UsageError


class Stopping(HTTPException):
    """Ends a request because the server is shutting down. The page sends it again when one is back."""

    def __init__(self) -> None:
        super().__init__(503, "The server is stopping.")


class PlayerGone(UsageError):
    """A request names a player whom the server does not offer, perhaps since a restart or a deletion."""


def for_page(message: str) -> str:
    """Return a message fit for the page: valid Unicode, with no URL's secrets and no name for an upload."""
    message = message.replace(f"{Content.name}:", "line ")
    return redact(message).encode(errors="replace").decode()


def reason_of(error: BaseException) -> str:
    """Return the sentence that tells the user what went wrong."""
    if isinstance(error, HTTPException):
        return for_page(error.detail)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"][1:]))
        return for_page(f"{field or 'The request'}: {first['msg']}.")
    if isinstance(error, AnnchessError):
        return for_page(str(error))
    if isinstance(error, OSError):
        return for_page(f"Cannot use {error.filename or 'a file or a connection'}: {cause_of(error)}.")
    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other programs, or use fewer games."
    return for_page(f"Unexpected {type(error).__name__}: {error}")


def _status_of(error: Exception) -> int:
    """Return the HTTP status for an error: 400 if the request is at fault, and 500 if the server is."""
    if isinstance(error, HTTPException):
        return error.status_code
    if isinstance(error, RequestValidationError | UsageError | InputError):
        return 400
    return 500


async def _error_response(_request: Request, error: Exception) -> Response:
    """Answer a request that raised `error` with a status and the reason as JSON."""
    body: dict[str, Any] = {"error": reason_of(error)}
    if isinstance(error, PlayerGone):
        body["gone"] = True
    return JSONResponse(body, _status_of(error))


# Only what falls through to `Exception` is also logged.
HANDLERS: dict[int | type[Exception], Any] = dict.fromkeys(
    (HTTPException, RequestValidationError, ClientDisconnect, AnnchessError, OSError, Exception),
    _error_response,
)


def drop_traceback(record: logging.LogRecord) -> bool:
    """A logging filter that replaces a record's traceback with its reason. It keeps every record."""
    error = record.exc_info[1] if record.exc_info else None
    if error is not None:
        record.msg = "%s. Run again with --debug for the traceback."
        record.args = (reason_of(error),)
        record.exc_info = None
    return True
