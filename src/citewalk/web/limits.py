"""What one caller may ask of the server."""

from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import HTTPException

MEGABYTE = 10**6
REQUEST_BYTES = 8 * MEGABYTE
UPLOAD_BYTES = 200 * MEGABYTE
UNPACKED_BYTES = 1000 * MEGABYTE
RUNS = 16
QUESTIONS = 8
WITH_LOCAL_MODEL = 1, 1
"""Runs and questions, when each would load its own copy of the weights."""
UPLOADS = 4
RETRIEVALS = 64
SEEDS = 500
QUERIES = 10_000
TOPK = 100
DOCUMENTS = 100_000


class Slots:
    """Refuses work past a number of jobs at once. Used from the event loop only."""

    def __init__(self, limit: int, jobs: str) -> None:
        self._free = limit
        self._refusal = (
            f"Too many {jobs} at once: the limit is {limit}. Try again when one has ended."
        )

    def take(self) -> None:
        if not self._free:
            raise HTTPException(429, self._refusal, {"Retry-After": "5"})
        self._free -= 1

    def release(self) -> None:
        self._free += 1

    @contextmanager
    def held(self) -> Iterator[None]:
        self.take()
        try:
            yield
        finally:
            self.release()
