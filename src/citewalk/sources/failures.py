"""The ways in which a request fails, each with a message that names the cause and the fix."""

import json
import ssl
from collections.abc import Iterator
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2

from citewalk.core.errors import SourceError
from citewalk.core.text import clean, shorten

_LONGEST_WAIT = 5


class Passing(SourceError):
    """May work when tried again, after `wait` seconds if the service named a time."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class Rejected(SourceError):
    """The service is well but does not accept this one request."""


class TooCostly(Rejected):
    """The service gave the request up as too much work, and may answer a narrower one."""


class Refused(SourceError):
    """No request will be accepted: for `pause` seconds, or else for the rest of this search."""

    def __init__(self, message: str, pause: float = 0) -> None:
        super().__init__(message)
        self.pause = pause


class Unreachable(SourceError):
    """No connection was made, which points to this machine's network."""


class Silent(SourceError):
    """The reply did not come in time."""


def failure_of_transport(error: httpx2.HTTPError, host: str) -> SourceError:
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in _causes(error)):
        return Refused(
            f"The TLS certificate of {host} is not trusted. If your network inspects traffic, add "
            "its certificate to the system's store, or name the file in SSL_CERT_FILE."
        )
    if isinstance(error, httpx2.ProxyError):
        return Refused(
            f"The proxy did not pass the request on ({shorten(clean(str(error)), 80)}). "
            "Check HTTPS_PROXY, and the user name and password in it."
        )
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
        return Unreachable(
            f"Can't connect to {host}. Check the network, and HTTPS_PROXY if it needs a proxy."
        )
    return Passing(f"The reply broke off ({type(error).__name__}).")


def failure_of_status(reply: httpx2.Response) -> SourceError:
    status = reply.status_code
    if reply.is_redirect:
        return Rejected(
            "It redirects to an address outside the service, which is not followed. "
            "Sign in to this network if it asks for that, or mend the service's URL setting."
        )
    if status in (401, 403, 407):
        return Refused(f"Access is refused (HTTP {status}). Check the key, if you set one.")
    if status == 429 or status >= 500:
        # No body is quoted here: PubMed's repeats the key.
        cause = "It is limiting requests" if status == 429 else "It has a fault of its own"
        return for_a_while(f"{cause} (HTTP {status}).", reply)
    said = message_in(reply)
    return Rejected(f"It rejected the request (HTTP {status}{': ' + said if said else ''}).")


def for_a_while(message: str, reply: httpx2.Response) -> SourceError:
    """A short refusal is waited out, and a long one is not."""
    wait = retry_after(reply)
    return Refused(message, wait) if wait and wait > _LONGEST_WAIT else Passing(message, wait)


def retry_after(reply: httpx2.Response) -> float | None:
    value = reply.headers.get("Retry-After", "").strip()
    try:
        if value.isdecimal():
            return float(value)
        return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return None


def error_body(reply: httpx2.Response) -> dict[str, Any]:
    try:
        body = json.loads(reply.content)
    except (ValueError, RecursionError):
        return {}
    return body if isinstance(body, dict) else {}


def message_in(reply: httpx2.Response) -> str:
    body = error_body(reply)
    return quoted(body.get("message") or body.get("error") or body.get("errMsg") or "")


def quoted(said: object) -> str:
    """A service's own words, made fit to stand inside one of our sentences."""
    return shorten(clean(str(said)), 160).rstrip(".")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
