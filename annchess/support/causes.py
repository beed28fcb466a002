"""Why a download or a file operation failed, in words for the user.

Network libraries wrap one failure in several of their own, whose texts read like
`('Connection aborted.', RemoteDisconnected(…))` and repeat the URL's query, which may be a secret.
"""

import sys
from collections.abc import Iterator

from annchess.support.credentials import redact

_CLOSED = "the server closed the connection"
_NOT_HTTP = "the server's answer is not HTTP"
_TOO_SLOW = "the server took too long to answer"
_REDIRECTS = "the server redirects without end"
# The first that fits is taken. Classes are named, since some are optional and others slow to import.
_NETWORK_CAUSES = {
    "socket.gaierror": "the server's name was not found, as happens with no internet connection",
    "ssl.SSLCertVerificationError": "the server's certificate cannot be trusted",
    "ssl.SSLError": "no secure connection could be made",
    "builtins.ConnectionRefusedError": "the connection was refused",
    "builtins.ConnectionError": _CLOSED,
    "http.client.IncompleteRead": _CLOSED,
    "aiohttp.ServerDisconnectedError": _CLOSED,
    "aiohttp.ClientPayloadError": _CLOSED,
    "builtins.TimeoutError": _TOO_SLOW,
    "http.client.BadStatusLine": _NOT_HTTP,
    "http.client.LineTooLong": _NOT_HTTP,
    "aiohttp.http_exceptions.BadHttpMessage": _NOT_HTTP,
    "requests.TooManyRedirects": _REDIRECTS,
    "aiohttp.TooManyRedirects": _REDIRECTS,
}


def is_instance_of(error: BaseException | None, *class_names: str) -> bool:
    """Return whether `error` is of one of the classes with these full names. Nothing is imported for it."""
    for full_name in class_names:
        module, _, name = full_name.rpartition(".")
        if isinstance(error, getattr(sys.modules.get(module), name, ())):
            return True
    return False


def _wrapped(error: BaseException) -> Iterator[BaseException]:
    """Yield an exception and those that it wraps, the outermost first."""
    inner: BaseException | None = error
    while inner:
        yield inner
        # requests and urllib3 pass the inner exception as an argument.
        argument = next((each for each in inner.args if isinstance(each, BaseException)), None)
        inner = inner.__cause__ or argument


def cause_of(error: BaseException) -> str:
    """Return why an operation failed, as a clause with no full stop, no exception's name and no secret."""
    chain = list(_wrapped(error))
    for class_name, cause in _NETWORK_CAUSES.items():
        if any(is_instance_of(each, class_name) for each in chain):
            return cause
    innermost = chain[-1]
    if is_instance_of(innermost, "aiohttp.ClientResponseError"):
        return f"the server answers {innermost.status} {innermost.message}"  # type: ignore[attr-defined]
    text = getattr(innermost, "strerror", None) or str(innermost) or "no reason was given"
    return redact(text).rstrip(".")
