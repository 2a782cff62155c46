"""The one policy under which every service is asked: cache, pace, limits, retries and giving up."""

import asyncio
import functools
import json
import os
import ssl
import zlib
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any, TypeVar

import httpx2
import stamina

from citewalk.core.cache import DAY, Cache, cache_key
from citewalk.core.database import Database
from citewalk.core.errors import CitewalkError, SourceError
from citewalk.core.settings import home
from citewalk.sources import pace
from citewalk.sources.failures import (
    Passing,
    Refused,
    Rejected,
    Silent,
    Unreachable,
    failure_of_status,
    failure_of_transport,
)
from citewalk.sources.pace import Lane, not_asked_for, open_ledger

CONNECT_SECONDS = 5.0
REPLY_SECONDS = 15.0
MAX_REPLY_BYTES = 32 * 2**20
_ATTEMPTS = 3
_FAILURES_BEFORE_GIVING_UP = 2
_REDIRECTS = 3
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)

_T = TypeVar("_T")
Judge = Callable[[httpx2.Response], SourceError | None]
"""A service's own reading of a status other than 200; None leaves it to the common one."""


@dataclass(frozen=True, slots=True)
class Web:
    """What the services of one search share."""

    client: httpx2.AsyncClient
    ledger: Database
    cache: Cache
    fresh: bool


@asynccontextmanager
async def open_web(cache: Cache, fresh: bool) -> AsyncIterator[Web]:
    stamina.instrumentation.set_on_retry_hooks([])  # by default it prints a line for each retry
    headers = {
        "User-Agent": f"citewalk/{version('citewalk')} (literature search)",
        "Accept": "*/*",
        "Accept-Encoding": "gzip",
    }
    try:
        tls = await asyncio.to_thread(_tls, *map(os.environ.get, ("SSL_CERT_FILE", "SSL_CERT_DIR")))
        timeout = httpx2.Timeout(None, connect=CONNECT_SECONDS)
        client = httpx2.AsyncClient(headers=headers, verify=tls, timeout=timeout)
    except OSError as error:
        raise CitewalkError(
            f"Can't read the certificates ({error}). Mend or unset SSL_CERT_FILE."
        ) from error
    except (ValueError, ImportError, httpx2.InvalidURL) as error:
        raise CitewalkError(
            "Can't use the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY. Write it as "
            "http://host:port; a SOCKS proxy also needs: pip install socksio"
        ) from error
    async with client:
        ledger = await asyncio.to_thread(open_ledger, home())
        try:
            yield Web(client, ledger, cache, fresh)
        finally:
            ledger.close()


@functools.cache
def _tls(*_variables: str | None) -> ssl.SSLContext:
    """The system's certificates, or those that the variables name. They are slow to load."""
    return httpx2.create_ssl_context()


@dataclass(frozen=True, slots=True)
class Call:
    path: str
    params: Mapping[str, Any] = field(default_factory=dict)
    form: Mapping[str, Any] | None = None
    json: Any = None
    days: float = 1
    """How long the reply is cached."""
    absent: tuple[int, ...] = ()
    """Statuses that mean "there is no such thing", which is an answer."""
    part: str = ""
    """Names a part of the service that can be down while the rest works."""
    lanes: tuple[Lane, ...] = ()
    """Limits beyond the service's own. A pause that the call earns closes only the first."""
    judge: Judge | None = None
    """In place of the service's."""


class Service:
    """One base address. It is given up for the rest of the search once it keeps failing."""

    def __init__(
        self,
        web: Web,
        base: str,
        interval: float,
        *,
        one_at_a_time: bool = False,
        key: str = "",
        headers: Mapping[str, str] | None = None,
        form: Mapping[str, str] | None = None,
        judge: Judge = lambda _: None,
        observe: Callable[[httpx2.Response], Awaitable[None]] | None = None,
    ) -> None:
        """`headers` and `form` go with every request but are no part of the cache's key."""
        self._web = web
        self._base = base
        self._key = key
        self._headers = headers
        self._form = form or {}
        self._judge = judge
        self._observe = observe
        self._lane = self.lane("", interval, REPLY_SECONDS if one_at_a_time else 0)
        self.has_answered = False
        """Whether any reply has come, from the cache or the network."""
        self._was_reached = False
        self._failures: Counter[str | None] = Counter()
        self._given_up: dict[str | None, SourceError] = {}

    def lane(self, name: str, interval: float, lease: float = 0) -> Lane:
        # Limits belong to a key, so adding one lifts a pause that was earned without.
        return Lane(self._web.ledger, cache_key(self._base, self._key, name).hex(), interval, lease)

    async def ask(self, call: Call, parse: Callable[[bytes], _T]) -> _T:
        """The parsed reply. `parse` gets b"" for one of the call's `absent` statuses."""
        key = cache_key("reply", self._base, call.path, call.params, call.form, call.json)
        if not self._web.fresh:
            try:
                if kept := await asyncio.to_thread(self._recall, key, parse):
                    self.has_answered = True
                    return kept[0]
            except (*_MALFORMED, zlib.error, SourceError):
                pass  # kept by another version, which read it differently
        try:
            async for attempt in stamina.retry_context(
                on=_when_to_retry,
                attempts=_ATTEMPTS,
                timeout=REPLY_SECONDS,
                wait_initial=pace.SECOND,
                wait_jitter=pace.SECOND / 2,
            ):
                with attempt:
                    body = await self._fetch(call)
                    value = await asyncio.to_thread(self._keep, key, call, body, parse)
        except SourceError as error:
            if self._key:  # an error's body may repeat it
                error.args = (str(error).replace(self._key, "…"),)
            self._count_failure(call, error)
            raise
        self.has_answered = self._was_reached = True
        self._failures[call.part] = self._failures[None] = 0
        return value

    def _recall(self, key: bytes, parse: Callable[[bytes], _T]) -> list[_T]:
        return [parse(zlib.decompress(kept)) for kept in self._web.cache.get([key]) if kept]

    def _keep(self, key: bytes, call: Call, body: bytes, parse: Callable[[bytes], _T]) -> _T:
        try:
            value = parse(body)  # first, because failures also come with status 200
        except _MALFORMED as error:
            raise Passing("Its reply makes no sense. It may be down or have changed.") from error
        days = call.days if body else min(call.days, 1)
        self._web.cache.put({key: zlib.compress(body, 1)}, days * DAY)
        return value

    async def _fetch(self, call: Call) -> bytes:
        request = self._web.client.build_request(
            "GET" if call.form is None and call.json is None else "POST",
            f"{self._base}/{call.path}",
            params=call.params,
            data=None if call.form is None else {**call.form, **self._form},
            json=call.json,
            headers=self._headers,
        )

        def check() -> None:
            if error := self._given_up.get(None) or self._given_up.get(call.part):
                raise _again(error)

        async with AsyncExitStack() as turns:
            for lane in (*call.lanes, self._lane):
                await turns.enter_async_context(lane.turn(check))
            return await self._body(call, await self._send(request))

    async def _send(self, request: httpx2.Request) -> httpx2.Response:
        try:
            async with asyncio.timeout(REPLY_SECONDS):
                for _ in range(_REDIRECTS + 1):
                    reply, onward = await _download(self._web.client, request)
                    if onward is None or not str(onward.url).startswith(f"{self._base}/"):
                        break
                    request = onward
        except TimeoutError:
            raise Silent(f"It did not answer within {REPLY_SECONDS:g} s.") from None
        except httpx2.HTTPError as error:
            raise failure_of_transport(error, request.url.host) from error
        return reply

    async def _body(self, call: Call, reply: httpx2.Response) -> bytes:
        if self._observe:
            await self._observe(reply)
        if reply.status_code in call.absent:
            return b""
        if reply.status_code == 200:
            if not reply.content:
                raise Passing("Its reply is empty.")
            return reply.content
        error = (call.judge or self._judge)(reply) or failure_of_status(reply)
        if isinstance(error, Refused) and error.pause:
            await (*call.lanes, self._lane)[0].pause(error.pause, str(error))
            raise SourceError(f"{error} {not_asked_for(error.pause)}")
        raise error

    def _count_failure(self, call: Call, error: SourceError) -> None:
        is_mute = isinstance(error, Unreachable | Silent)
        part = call.part if isinstance(error, Passing) else None
        self._failures[part] += is_mute or isinstance(error, Passing)
        if (
            isinstance(error, Refused)
            or (is_mute and not self._was_reached)
            or self._failures[part] >= _FAILURES_BEFORE_GIVING_UP
        ):
            self._given_up.setdefault(part, error)


def _again(error: SourceError) -> SourceError:
    """The same news for a request that is not sent, in a form that is not retried."""
    return (Unreachable if isinstance(error, Unreachable) else SourceError)(str(error))


def _when_to_retry(error: BaseException) -> bool | float:
    if not isinstance(error, Passing):
        return False
    return error.wait * pace.SECOND if error.wait else True


async def _download(
    client: httpx2.AsyncClient, request: httpx2.Request
) -> tuple[httpx2.Response, httpx2.Request | None]:
    """The reply with its decoded body, and the request that it redirects to."""
    stream = await client.send(request, stream=True)
    try:
        body = bytearray()
        async for piece in stream.aiter_bytes():
            body += piece
            if len(body) > MAX_REPLY_BYTES:
                raise Rejected(f"Its reply is over {MAX_REPLY_BYTES >> 20} MB and was dropped.")
    finally:
        await stream.aclose()
    stream.headers.pop("Content-Encoding", None)
    whole = httpx2.Response(stream.status_code, headers=stream.headers, content=bytes(body))
    return whole, stream.next_request


def parse_object(body: bytes) -> dict[str, Any]:
    value = json.loads(body)
    if not isinstance(value, dict):
        raise TypeError("not a JSON object")
    return value
