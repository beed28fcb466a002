"""Downloads. requests and urllib3 follow redirects, retry, honour `Retry-After` and the proxy variables."""

import io
import logging
from collections.abc import Mapping
from typing import Any

import requests
import urllib3

import annchess
from annchess.support.causes import cause_of
from annchess.support.credentials import redact
from annchess.support.errors import InputError

log = logging.getLogger(__name__)

_TIMEOUTS = (30, 120)
"""Seconds to connect, and between two packets. A whole dump may take hours."""
_USUAL_WAIT = 60
"""Seconds after a 429 that names none, as Lichess asks."""
_LONGEST_WAIT = 600
_SERVER_TROUBLES = (500, 502, 503, 504)
_RESUMES = 3
"""In a row, with no byte gained."""
_LATER = "Try again later"
USER_AGENT = f"annchess/{annchess.__version__}"


class DownloadError(InputError):
    """A URL that cannot be read."""

    status: int | None = None
    """The server's answer, if it gave one."""
    reason = ""
    """What went wrong, as a clause that names no URL."""


class BusyError(DownloadError):
    """The server has had too many requests, and asks for a pause of `seconds`."""

    status = 429
    seconds: float = _USUAL_WAIT


def _seconds_to_wait(status: int, asked: float | None) -> float | None:
    """Return the pause that an answer's status and Retry-After call for.

    Raises InputError if it is too long.
    """
    if asked is None:
        return _USUAL_WAIT if status == 429 else None
    if asked > _LONGEST_WAIT:
        raise InputError(f"The server asks for a wait of {asked / 60:.0f} minutes. {_LATER}.")
    return asked


class _Retry(urllib3.Retry):
    """urllib3's retries, but only for the statuses in `status_forcelist`, and saying when they wait."""

    RETRY_AFTER_STATUS_CODES = frozenset()

    def get_retry_after(self, response: urllib3.BaseHTTPResponse) -> float | None:
        """Return the seconds to pause before the next try, or None for the usual backoff, and log them."""
        wait = _seconds_to_wait(response.status, super().get_retry_after(response))
        if wait:
            log.warning("The server is busy. Waiting %.0f s, as it asks.", wait)
        return wait


class _Session(requests.Session):
    """Sends no credentials but those in the URL or the headers that it is given.

    requests would add those of ~/.netrc, whose `default` entry then goes to every server.
    """

    def prepare_request(self, request: requests.Request) -> requests.PreparedRequest:
        """Return the request ready to send, with its URL's login or with an `auth` that adds nothing."""
        user, password = requests.utils.get_auth_from_url(str(request.url))
        request.auth = (user, password) if user or password else lambda prepared: prepared
        return super().prepare_request(request)

    def rebuild_auth(self, prepared_request: requests.PreparedRequest, response: requests.Response) -> None:
        """After a redirect to another server, drop the Authorization header, and add none in its place."""
        if self.should_strip_auth(str(response.request.url), str(prepared_request.url)):
            prepared_request.headers.pop("Authorization", None)


def _version(response: requests.Response) -> str | None:
    """Return the header by which a server tells versions of a file apart, if it sent one."""
    return response.headers.get("ETag") or response.headers.get("Last-Modified")


class Body(io.RawIOBase):
    """The bytes at a URL. If the connection breaks, it goes on from there where the server serves ranges."""

    def __init__(
        self, url: str, headers: Mapping[str, str] | None = None, waits_if_busy: bool = True
    ) -> None:
        """Send the request, and raise DownloadError unless it succeeds.

        A 429 is waited out, or without `waits_if_busy` raised as BusyError.
        """
        self._url = url
        self._position = 0
        self._session = _Session()
        # Lichess refuses the default user agents. Ranges count the bytes as they are sent.
        self._session.headers.update({"User-Agent": USER_AGENT, "Accept-Encoding": "identity"})
        self._session.headers.update(headers or {})
        statuses = (*_SERVER_TROUBLES, 429) if waits_if_busy else _SERVER_TROUBLES
        retry = _Retry(
            total=5, connect=2, backoff_factor=0.5, status_forcelist=statuses, raise_on_status=False
        )
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        self._response = requests.Response()  # for `close`, should the request fail
        self._response = response = self._get({})
        if not response.ok:
            self.close()
            raise self._refusal(response)
        self.size: int | None = response.raw.length_remaining
        self.version = _version(response)
        self.status = response.status_code
        self.headers = response.headers

    def _failure(self, reason: str, remedy: str) -> DownloadError:
        """Return the error that says why this URL cannot be read, and what to do."""
        failure = DownloadError(f"Cannot read {redact(self._url)}: {reason}. {remedy}.")
        failure.reason = reason
        return failure

    def _refusal(self, response: requests.Response) -> DownloadError:
        """Return the error for an answer whose status is not a success."""
        status = response.status_code
        may_pass = status == 429 or status in _SERVER_TROUBLES
        remedy = _LATER if may_pass else "Check the URL and your access to it"
        failure = self._failure(f"the server answers {status} {response.reason}", remedy)
        failure.status = status
        if status != 429:
            return failure
        busy = BusyError(*failure.args)
        busy.reason = failure.reason
        asked = response.headers.get("Retry-After", "")
        busy.seconds = _seconds_to_wait(status, int(asked) if asked.isdecimal() else None) or 0
        return busy

    def _get(self, headers: dict[str, Any]) -> requests.Response:
        """Send a GET with further headers, and return the answer before its body is read."""
        try:
            return self._session.get(self._url, headers=headers, stream=True, timeout=_TIMEOUTS)
        except requests.RequestException as error:
            if isinstance(error, requests.exceptions.ProxyError):
                reason = f"at the proxy in HTTP_PROXY or HTTPS_PROXY, {cause_of(error)}"
                raise self._failure(reason, "Check that setting") from error
            raise self._failure(cause_of(error), "Check the URL and your connection") from error

    def _resume(self) -> bool:
        """Ask for the missing bytes, and return whether the server sends them, and from the same file."""
        self._response.close()
        if self.size is None:  # made as it is sent, so it may differ each time
            return False
        self._response = response = self._get({"Range": f"bytes={self._position}-"})
        rest = f"bytes {self._position}-{self.size - 1}/{self.size}"
        return response.headers.get("Content-Range") == rest and _version(response) == self.version

    def read(self, size: int = -1) -> bytes:
        """Return up to `size` bytes as soon as any have arrived, or b"" at the end. Raises DownloadError."""
        for _ in range(_RESUMES + 1):
            try:
                block = self._response.raw.read1(None if size < 0 else size, decode_content=False)
            except urllib3.exceptions.HTTPError:
                if not self._resume():
                    break
            else:
                self._position += len(block)
                return block
        raise self._failure(
            f"the connection broke after {self._position:,} bytes and cannot be resumed", _LATER
        )

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        if self._response.raw:
            self._response.close()
        self._session.close()
        super().close()
