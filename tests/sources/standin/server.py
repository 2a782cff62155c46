"""The stand-in's server: routing, latency, rate limits, and faults on demand."""

import contextlib
import gzip
import json
import threading
import time
from collections import defaultdict, deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from sources.standin import arxiv, europepmc, openalex, pubmed, semantic_scholar, serper
from sources.standin.wire import Reply, Request, as_json


class Habits(NamedTuple):
    answer: object
    latency: float
    requests: int
    per_seconds: float
    refusal: Reply


_TOO_MANY = as_json({"message": "Too many requests", "reason": "requests_per_second"}, 429)
# The latencies are guesses. The limits are the documented ones, where there are any.
SERVICES = {
    "arxiv": Habits(arxiv.api, 1.0, 1, 3, Reply(status=406)),
    "arxiv_html": Habits(arxiv.html, 1.0, 1, 15, Reply(status=403)),
    "ar5iv": Habits(arxiv.ar5iv, 1.0, 4, 1, Reply(status=429)),
    "openalex": Habits(openalex.api, 0.5, 10, 1, _TOO_MANY),
    "europepmc": Habits(europepmc.api, 0.6, 10, 1, Reply(status=429)),
    "pubmed": Habits(pubmed.api, 0.5, 3, 1, as_json({"error": "API rate limit exceeded"}, 429)),
    "semantic_scholar": Habits(semantic_scholar.api, 0.5, 1, 1, _TOO_MANY),
    "serper": Habits(serper.api, 1.0, 5, 1, _TOO_MANY),
}
FAULTS = ("down", "throttling", "hanging", "garbage")


class StandIn:
    """`second` scales its latencies and limits. Use it as a context manager."""

    key = "standin-key-123"

    def __init__(self, catalogue, second=1.0, tls=None):
        self.catalogue = catalogue
        self.second = second
        self.daily_credits = 1000
        self.shedding = None
        """The status and the Retry-After with which OpenAlex turns keyless word searches away."""
        self.takes_too_long = lambda params: False
        """Picks the requests that OpenAlex ends with 504."""
        self.serper_is_free = True
        self.faults = {}
        """A service's name, and one of `FAULTS`."""
        self.script = defaultdict(deque)
        """Replies that a service gives, one per request, before it goes back to its own."""
        self.requests = []
        self.over_limit = []
        self.credits = 0
        self._arrivals = defaultdict(list)
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.standin = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.address = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def environment(self):
        return {f"CITEWALK_{name.upper()}_URL": f"{self.address}/{name}" for name in SERVICES}

    def sent_to(self, service):
        return [request for request in self.requests if request.service == service]

    def charge(self, cost, budget):
        """The credits left, or None if this request can't be paid for."""
        with self._lock:
            if self.credits + cost > budget:
                return None
            self.credits += cost
            return budget - self.credits

    def answer(self, request):
        self.requests.append(request)
        if not (habits := SERVICES.get(request.service)):
            return Reply("<html><body>A page with no paper in it</body></html>")
        if script := self.script[request.service]:
            return script.popleft()
        fault = self.faults.get(request.service)
        if fault == "hanging":
            self._closing.wait()
        if fault == "throttling" or not self._is_within_limits(request, habits):
            return habits.refusal
        if fault in ("down", "hanging"):
            return Reply("<html><h1>502 Bad Gateway</h1></html>", 502)
        reply = Reply(b'\x89{"results": [<\xff') if fault else habits.answer(self, request)
        # The time that the stand-in itself needs counts towards the latency.
        time.sleep(max(0, request.at + habits.latency * self.second - time.monotonic()))
        return reply

    def _is_within_limits(self, request, habits):
        limits = {request.service: (habits.requests, habits.per_seconds)}
        if self.key in (
            request.params.get("api_key"),
            request.headers.get("authorization", "")[7:],
        ):
            limits[request.service] = ({"pubmed": 10, "openalex": 30}[request.service], 1)
        if request.service == "openalex" and openalex.is_heavy(request):
            limits["heavy searches"] = (1, 1)
        with self._lock:
            for name, (most, seconds) in limits.items():
                since = request.at - seconds * self.second
                if sum(at > since for at in self._arrivals[name][-most:]) >= most:
                    self.over_limit.append(request)
                    return False
            for name in limits:
                self._arrivals[name].append(request.at)
        return True


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):  # the client gave up waiting
            super().handle()

    def do_GET(self):
        arrived, address = time.monotonic(), urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        is_json = self.headers.get("Content-Type") == "application/json"
        service, _, path = address.path[1:].partition("/")
        reply = self.server.standin.answer(
            Request(
                service,
                self.command,
                unquote(path),
                self.path,
                parse_qs(address.query) | ({} if is_json else parse_qs(body)),
                {name.lower(): value for name, value in self.headers.items()},
                json.loads(body) if is_json else None,
                arrived,
            )
        )
        content = reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = dict(reply.headers)
        if len(content) > 100_000:
            content, headers["Content-Encoding"] = gzip.compress(content, 1), "gzip"
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass
