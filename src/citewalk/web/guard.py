"""Decides who may speak to the server, before any route sees a request."""

import asyncio
import base64
import ipaddress
import re
import secrets
from collections.abc import Callable
from contextlib import suppress

from fastapi import HTTPException
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from citewalk._api import TOKEN_PREFIX
from citewalk.web import limits

UPLOAD_PATHS = ("/api/imports", "/api/seeds", "/api/reviews")
# What a screener's token allows, on their one run.
_SCREENING = re.compile(
    r"GET /api/(?:server|preparations|runs)"
    r"|GET /api/runs/([^/]+)(?:/(?:events|marks|links|why|next|review|conflicts|table))?"
    r"|POST /api/runs/([^/]+)/(?:marks|undo|export)"
)
_RESPONSE_HEADERS = {
    # Trusted types make the browser refuse to read any string as markup.
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; object-src 'none'; "
    "require-trusted-types-for 'script'",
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

    def __init__(
        self, app: ASGIApp, token: str, invited: Callable[[str], tuple[str, str] | None]
    ) -> None:
        self._app = app
        self._invited = invited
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
            scope["screener"] = await self._admit(scope["method"], path, headers)
            receive = _limited(receive, headers, is_upload=path in UPLOAD_PATHS)
        except HTTPException as refusal:
            reply = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            return await reply(scope, receive, send_hardened)
        return await self._app(scope, receive, send_hardened)

    async def _admit(self, method: str, path: str, headers: Headers) -> tuple[str, str] | None:
        """A screener's run and name, or None for the owner."""
        host = headers.get("host", "").lower()
        name, _, port = host.rpartition(":")
        if not (self._token or is_loopback(name if port.isdigit() else host)):
            raise HTTPException(
                403, "This server answers only as localhost. Other names need --token."
            )
        if path == "/" or path.startswith("/static/"):
            return (
                None  # the page's files hold nothing of the user's, so other sites may link to it
            )
        origins = (None, f"http://{host}", f"https://{host}")
        site = headers.get("sec-fetch-site", "none")
        if headers.get("origin") not in origins or site not in ("none", "same-origin"):
            raise HTTPException(403, "Requests from other sites' pages are refused.")
        token = _token_in(headers)
        if token.startswith(TOKEN_PREFIX.encode()) and token != self._token:
            return await self._screener(token.decode(errors="replace"), f"{method} {path}")
        if self._token and not secrets.compare_digest(token, self._token):
            raise _unknown('This server needs its token. Send it as "Authorization: Bearer TOKEN".')
        return None

    async def _screener(self, token: str, asked: str) -> tuple[str, str]:
        if not (screener := await asyncio.to_thread(self._invited, token)):
            raise _unknown("This screener's token has been revoked. Ask for a new one.")
        allowed = _SCREENING.fullmatch(asked)
        if not allowed or (allowed[1] or allowed[2]) not in (None, screener[0]):
            raise HTTPException(403, "A screener's token is for screening its own review alone.")
        return screener


def _unknown(detail: str) -> HTTPException:
    return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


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
