"""Telling a store's outages, which are waited out, from the failures that waiting cannot repair.

Only exceptions' classes and codes are read. Their texts differ between servers, versions and languages.
"""

import errno
import socket
from http import HTTPStatus

from annchess.support.causes import is_instance_of
from annchess.support.files import DISK_FULL

_OUTAGE_ERRNO_NAMES = (
    "EAGAIN EBUSY EHOSTDOWN EHOSTUNREACH EIO ENETDOWN ENETRESET ENETUNREACH ENODEV ENOTCONN ESTALE"
)
_OUTAGE_ERRNOS = {getattr(errno, name) for name in _OUTAGE_ERRNO_NAMES.split()}
"""What a network or a mount that is away gives."""
_OUTAGE_WINDOWS_ERRORS = {53, 59, 64, 121}
"""Windows's codes for a network path that is not found, has failed, is gone, or has timed out."""
_OUTAGE_STATUSES = {
    HTTPStatus.REQUEST_TIMEOUT,
    HTTPStatus.CONFLICT,
    HTTPStatus.TOO_MANY_REQUESTS,
    HTTPStatus.INTERNAL_SERVER_ERROR,
    HTTPStatus.BAD_GATEWAY,
    HTTPStatus.SERVICE_UNAVAILABLE,
    HTTPStatus.GATEWAY_TIMEOUT,
}
_S3_QUOTA_CODES = {"QuotaExceeded", "XMinioAdminBucketQuotaExceeded", "XMinioStorageFull"}

# The libraries behind fsspec are optional, so their classes are named here and never imported.
_OUTAGE_CLASSES = (
    "aiohttp.ClientConnectionError",
    "aiohttp.ClientPayloadError",
    "botocore.exceptions.ConnectionError",
    "botocore.exceptions.HTTPClientError",
    "botocore.exceptions.IncompleteReadError",
    "botocore.parsers.ResponseParserError",
    "ftplib.error_temp",
    "http.client.IncompleteRead",
    "paramiko.ssh_exception.NoValidConnectionsError",
    "requests.ConnectionError",
    "requests.Timeout",
    "urllib3.exceptions.IncompleteRead",
)
_CREDENTIAL_CLASSES = (
    "botocore.exceptions.CredentialRetrievalError",
    "botocore.exceptions.NoCredentialsError",
    "botocore.exceptions.PartialCredentialsError",
    "paramiko.ssh_exception.AuthenticationException",
)


def _s3_answer(error: Exception) -> tuple[int | None, str | None]:
    """Return the HTTP status and the S3 error code behind an exception of s3fs, or None for each."""
    if not is_instance_of(error.__cause__, "botocore.exceptions.ClientError"):
        return None, None
    response = getattr(error.__cause__, "response", {})
    return response.get("ResponseMetadata", {}).get("HTTPStatusCode"), response.get("Error", {}).get("Code")


def is_outage(error: Exception) -> bool:
    """Return whether the exception means that a server, a network or a mount is away for now."""
    if isinstance(error, ConnectionError | TimeoutError | EOFError | socket.gaierror):
        return True
    status, _ = _s3_answer(error)
    if status is not None:  # s3fs turns every answer that it does not know into EIO
        return status in _OUTAGE_STATUSES
    if isinstance(error, OSError) and error.errno in _OUTAGE_ERRNOS:
        return True
    return getattr(error, "winerror", None) in _OUTAGE_WINDOWS_ERRORS or is_instance_of(
        error, *_OUTAGE_CLASSES
    )


def _is_full(error: Exception) -> bool:
    """Return whether the exception means that a disk or a quota has no room left."""
    status, code = _s3_answer(error)
    if status == HTTPStatus.INSUFFICIENT_STORAGE or code in _S3_QUOTA_CODES:
        return True
    return isinstance(error, OSError) and error.errno in DISK_FULL


def remedy_for(error: Exception, is_folder: bool) -> str:
    """Return a sentence on what to do about a failure, in a folder or behind a URL, that is no outage."""
    if _is_full(error):
        return "The disk is full. Free some space and run the command again; finished work is kept."
    if isinstance(error, NotADirectoryError | FileExistsError | IsADirectoryError):
        return "A store is a folder of its own, and a file is in the way."
    if is_folder:
        return "Choose a folder that you may read and write."
    if isinstance(error, PermissionError) or is_instance_of(error, *_CREDENTIAL_CLASSES):
        return (
            "The credentials are wrong, missing or do not allow it. For S3, check AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY, here and on every worker."
        )
    if isinstance(error, FileNotFoundError):
        return "Create the bucket first."
    return "Check its address and settings."
