"""Requests to one index, with one policy for nodes that are down and for errors."""

import logging
from base64 import b64encode
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import stamina
from opensearchpy import OpenSearch, exceptions

from citewalk.core.errors import CitewalkError, SourceError
from citewalk.core.settings import load
from citewalk.core.text import clean, shorten
from citewalk.library.address import Address
from citewalk.library.opensearch.settings import ClusterSettings

Json = dict[str, Any]
_Reply = TypeVar("_Reply")
_BUSY = (429, 502, 503, 504)
_CONFLICT, _MISSING = 409, 404
_REPLY_SECONDS = 120
_CONNECTIONS = 32
_SEARCHES_AT_ONCE = 200
_BULK_BYTES = 8 * 2**20

logging.getLogger("opensearch").addHandler(logging.NullHandler())


class Cluster:
    def __init__(self, address: Address) -> None:
        self.address, self.index = address, address.index
        self.settings = settings = load(ClusterSettings, "opensearch")
        self._has_answered = False
        nodes = [f"{address.scheme}://{node}" for node in address.nodes.split(",")]
        # The client would send it in Latin-1, and the server reads UTF-8.
        login = f"{settings.user}:{settings.password.get_secret_value()}".encode(errors="replace")
        self.client: Any = OpenSearch(
            nodes,
            headers={"authorization": f"Basic {b64encode(login).decode()}"}
            if settings.user
            else {},
            ca_certs=settings.ca_file and str(settings.ca_file),
            client_cert=settings.client_certificate and str(settings.client_certificate),
            timeout=_REPLY_SECONDS,
            pool_maxsize=_CONNECTIONS,
            max_retries=len(nodes) - 1,
        )

    def call(self, request: Callable[[], _Reply]) -> _Reply:
        """Every request here can be repeated without harm, and is while the cluster recovers."""
        patience = self.settings.patience_seconds
        try:
            for attempt in stamina.retry_context(self._may_pass, attempts=None, timeout=patience):
                with attempt:
                    reply = request()
        except (exceptions.OpenSearchException, LookupError, TypeError, AttributeError) as error:
            raise self._explained(error) from error
        self._has_answered = True
        return reply

    def search(self, body: Json) -> Json:
        return self.searches([body])[0]

    def searches(self, bodies: Sequence[Json]) -> list[Json]:
        """A search that some shard did not answer is an outage, never a shorter list."""

        def ask(part: Sequence[Json]) -> list[Json]:
            # With scores from the whole index, it does not matter which shard holds a paper.
            header = {"index": self.index, "search_type": "dfs_query_then_fetch"}
            lines = [line for body in part for line in (header, body)]
            replies: list[Json] = self.client.msearch(body=lines)["responses"]
            for reply in replies:
                if "error" in reply:
                    raise _failure(reply["status"], reply["error"])
                shards = reply["_shards"]
                if reply["timed_out"] or shards["successful"] < shards["total"]:
                    raise _failure(503, "some shards did not answer")
            return replies

        size = _SEARCHES_AT_ONCE
        parts = (bodies[start : start + size] for start in range(0, len(bodies), size))
        return [reply for part in parts for reply in self.call(lambda: ask(part))]  # noqa: B023

    def count(self, query: Json) -> int:
        return total(self.search(counting(query)))

    def get(self, keys: Sequence[int], *fields: str) -> dict[int, Json]:
        """These fields of the documents that exist, in the order asked."""

        def ask() -> list[Json]:
            ids = {"ids": [str(key) for key in keys]}
            found: list[Json] = self.client.mget(index=self.index, body=ids, _source=fields)["docs"]
            if failed := [document["error"] for document in found if "error" in document]:
                raise _failure(503, failed[0])
            return found

        documents = self.call(ask) if keys else []
        return {int(each["_id"]): each["_source"] for each in documents if each["found"]}

    def bulk(self, actions: Sequence[Sequence[Json]], *, refresh: bool = True) -> None:
        """Returns once every copy has each action on disk. One on a stale version is dropped."""
        part: list[str] = []
        size = 0
        for action in actions:
            part += (lines := [self.client.transport.serializer.dumps(line) for line in action])
            if (size := size + sum(map(len, lines))) > _BULK_BYTES or action is actions[-1]:
                self.call(lambda: self._send(part))  # noqa: B023
                part, size = [], 0
        if actions and refresh:
            self.refresh()

    def refresh(self) -> None:
        def ask() -> None:
            if self.client.indices.refresh(index=self.index)["_shards"]["failed"]:
                raise _failure(503, "some shards could not be refreshed")

        self.call(ask)

    def _send(self, lines: list[str]) -> None:
        for item in self.client.bulk(index=self.index, body="\n".join(lines) + "\n")["items"]:
            [outcome] = item.values()
            if "error" in outcome and outcome["status"] not in (_CONFLICT, _MISSING):
                raise _failure(outcome["status"], outcome["error"])

    def _may_pass(self, error: BaseException) -> bool:
        """A cluster that has never answered is more likely a wrong address."""
        if isinstance(error, exceptions.SSLError):
            return False
        if isinstance(error, exceptions.ConnectionError):
            return self._has_answered
        if not isinstance(error, exceptions.TransportError):
            return False
        return error.status_code in _BUSY or "node_" in str(error.error)

    def _explained(self, error: Exception) -> CitewalkError:
        where = f"OpenSearch at {self.address.nodes}"
        if isinstance(error, exceptions.SSLError):
            return CitewalkError(
                f"No secure connection to {where}. If its certificate is private, set "
                "CITEWALK_OPENSEARCH_CA_FILE; if it has no TLS, write http://."
            )
        if isinstance(error, exceptions.ConnectionError):
            return SourceError(f"Can't reach {where}. Check the address, and that it is running.")
        if isinstance(error, exceptions.AuthenticationException):
            return CitewalkError(
                f"{where} refused the login. "
                "Set CITEWALK_OPENSEARCH_USER and CITEWALK_OPENSEARCH_PASSWORD."
            )
        if isinstance(error, exceptions.TransportError):
            cause = shorten(clean(str(error.error)), 200)
            return SourceError(f"{where} failed ({error.status_code}: {cause}). See its log.")
        return CitewalkError(f"The server at {self.address.nodes} does not reply as OpenSearch.")


def counting(query: Json) -> Json:
    return {"query": query, "size": 0, "track_total_hits": True}


def total(reply: Json) -> int:
    return int(reply["hits"]["total"]["value"])


def hits(reply: Json) -> list[Json]:
    return list(reply["hits"]["hits"])


def _failure(status: int, error: Json | str) -> Exception:
    if isinstance(error, dict):
        error = (error.get("root_cause") or [error])[0]
    cause = f"{error.get('type')}: {error.get('reason')}" if isinstance(error, dict) else error
    failure: Exception = exceptions.TransportError(status, cause, None)
    return failure
