"""Opens the port and the library, and serves until interrupted."""

import asyncio
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import uvicorn

from citewalk._api import Progress, Session
from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.spec import Setup
from citewalk.web.app import create_app
from citewalk.web.guard import is_loopback
from citewalk.web.service import Service

_SHORTEST_TOKEN = 16
# Searches spend their threads waiting for the encoders, and must leave some for the page.
_THREADS = 128
_SECONDS_TO_STOP = 3


def listen(host: str, port: int, token: str) -> socket.socket:
    if not (token or is_loopback(host)):
        raise UsageError(
            f"Other machines could reach {host or 'that address'}, so it needs a token. "
            "Put one in CITEWALK_TOKEN."
        )
    if token and not (len(token) >= _SHORTEST_TOKEN and all("!" <= sign <= "~" for sign in token)):
        raise UsageError(
            f"A token is {_SHORTEST_TOKEN} or more ASCII letters, digits or signs, with no space."
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), port), family=family)
    except OSError as error:
        cause = str(error.strerror or error).partition(" (")[0]
        raise CitewalkError(
            f"Can't listen on {host}, port {port}: {cause}. Choose another --port or --host."
        ) from None
    # asyncio sets this only on sockets of its own making. Without it, a reply's body waits 40 ms
    # for the client to acknowledge the headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class Server(uvicorn.Server):
    def __init__(self, service: Service, token: str) -> None:
        config = uvicorn.Config(
            create_app(service, token),
            log_level="warning",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_SECONDS_TO_STOP,
        )
        super().__init__(config)
        self._service = service

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._service.close()  # first, or open event streams would hold the server up
        await super().shutdown(sockets)


def serve(
    setup: Setup,
    listener: socket.socket,
    *,
    token: str = "",
    retriever: str | None = None,
    screener: str = "",
    progress: Progress = lambda *_: None,
    ready: Callable[[Server], None] = lambda _: None,
) -> None:
    """`ready` is called when the server is warm."""

    async def run(service: Service) -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
        with ExitStack() as stack:
            if retriever or service.session.library_name:
                opened = service.session.retriever(retriever, progress)
                service.retriever = retriever or "hybrid", stack.enter_context(opened)
            server = Server(service, token)
            ready(server)
            await server.serve([listener])

    with Session(setup, served=True, caller=screener) as session:
        session.open(create=True)
        session.warm_up()
        asyncio.run(run(Service(session)))
