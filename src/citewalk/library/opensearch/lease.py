"""Lets one import write at a time, from whichever machine, and outlives none that is killed."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from citewalk.core.errors import CitewalkError
from citewalk.library.opensearch.cluster import Cluster, Json

_ID = "writer"
_RENEWAL_SECONDS = 1.0
_STALE_SECONDS = 10.0


class Lease:
    """A document that its holder keeps rewriting. No clocks are compared: it is free once a
    waiting process has seen it stand still."""

    def __init__(self, cluster: Cluster) -> None:
        self.is_held = False
        self._cluster = cluster
        self._name = secrets.token_hex(8)
        self._own_turn = threading.Lock()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._own_turn:
            self._acquire()
            done = threading.Event()
            renewing = threading.Thread(target=self._renew, args=(done,), daemon=True)
            renewing.start()
            try:
                self._cluster.refresh()  # what a killed import wrote last must be seen
                yield
            finally:
                done.set()
                renewing.join()
                with suppress(CitewalkError):  # then it lapses
                    if self.is_held and (current := self._read()).get("holder") == self._name:
                        self._replace(current, "")
                self.is_held = False

    def _acquire(self) -> None:
        seen, since = {"holder": "nobody yet"}, time.monotonic()
        while (current := self._read()).get("holder") != self._name:
            if current != seen:
                seen, since = current, time.monotonic()
            if not current.get("holder") or time.monotonic() - since > _STALE_SECONDS:
                self._replace(current, self._name)
            else:
                time.sleep(_RENEWAL_SECONDS / 2)
        self.is_held = True

    def _renew(self, done: threading.Event) -> None:
        while self.is_held and not done.wait(_RENEWAL_SECONDS):
            with suppress(CitewalkError):  # an outage, which the import itself will report
                self.is_held = (current := self._read()).get("holder") == self._name
                if self.is_held:
                    self._replace(current, self._name)

    def _read(self) -> Json:
        """The holder and the document's version; empty if there has never been one."""
        cluster = self._cluster
        found = cluster.call(lambda: cluster.client.get(index=cluster.index, id=_ID, ignore=404))
        if not found.get("found"):
            return {}
        version = {"if_seq_no": found["_seq_no"], "if_primary_term": found["_primary_term"]}
        return {"holder": found["_source"]["holder"], "version": version}

    def _replace(self, current: Json, holder: str) -> None:
        """Does nothing if another process has written since `current` was read."""
        action = (
            {"index": {"_id": _ID, **current["version"]}} if current else {"create": {"_id": _ID}}
        )
        self._cluster.bulk([(action, {"holder": holder})], refresh=False)
