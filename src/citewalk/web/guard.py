"""Decides who may speak to the server, before any route sees a request."""

import base64
import ipaddress
import secrets
from contextlib import suppress

from fastapi import HTTPException
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from citewalk.web import limits

UPLOAD_PATHS = ("/api/imports", "/api/seeds")
_RESPONSE_HEADERS = {
    # Trusted types make the browser refuse to read any string as markup.
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; object-src 'none'; require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def is_loopback(host: str) -> bool:
    """No name is looked up: whoever controls a name controls where it points."""
    with suppress(ValueError):
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    return host.lower() == "localhost"


class Guard:
    """Without a token the server answers only under a loopback name, which defeats DNS rebinding.

    With one, any name will do, because a rebound page does not know the token.
    """

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        path, headers = scope["path"], Headers(scope=scope)
        try:
            self._admit(path, headers)
            receive = _limited(receive, headers, is_upload=path in UPLOAD_PATHS)
        except HTTPException as refusal:
            reply = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            return await reply(scope, receive, send_hardened)
        return await self._app(scope, receive, send_hardened)

    def _admit(self, path: str, headers: Headers) -> None:
        host = headers.get("host", "").lower()
        name, _, port = host.rpartition(":")
        if not (self._token or is_loopback(name if port.isdigit() else host)):
            raise HTTPException(
                403, "This server answers only as localhost. Other names need --token."
            )
        if path == "/" or path.startswith("/static/"):
            return  # the page's files hold nothing of the user's, and other sites may link to it
        origins = (None, f"http://{host}", f"https://{host}")
        site = headers.get("sec-fetch-site", "none")
        if headers.get("origin") not in origins or site not in ("none", "same-origin"):
            raise HTTPException(403, "Requests from other sites' pages are refused.")
        if self._token and not secrets.compare_digest(_token_in(headers), self._token):
            raise HTTPException(
                401,
                'This server needs its token. Send it as "Authorization: Bearer TOKEN".',
                {"WWW-Authenticate": "Bearer"},
            )


def _token_in(headers: Headers) -> bytes:
    """Also as a Basic password, for trainers that take nothing but a URL."""
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).partition(b":")[2]
    return value.strip().encode() if scheme.lower() == "bearer" else b""


def _limited(receive: Receive, headers: Headers, *, is_upload: bool) -> Receive:
    limit = limits.UPLOAD_BYTES if is_upload else limits.REQUEST_BYTES
    size = f"over {limit / limits.MEGABYTE:g} MB"
    too_large = HTTPException(
        413,
        f"The file is {size}. Use `citewalk import` for it."
        if is_upload
        else f"The request is {size}. Send less at a time.",
    )
    if int(headers.get("content-length", 0)) > limit:
        raise too_large
    received = 0

    async def receive_counted() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise too_large
        return message

    return receive_counted
