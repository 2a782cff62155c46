"""Times whole commands, each in an empty home so that nothing is cached. Needs Linux or macOS."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from unittest.mock import patch

from citewalk.core.settings import Settings, load


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    gigabytes: float


@contextmanager
def empty_home() -> Iterator[None]:
    models = str(load(Settings).models_dir)
    with (
        tempfile.TemporaryDirectory() as home,
        patch.dict(os.environ, CITEWALK_HOME=home, CITEWALK_MODELS_DIR=models),
    ):
        yield


def python(*arguments: object) -> Cost:
    """A child's peak memory starts from its parent's, so call this before loading anything big."""
    with empty_home():
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or torch would be compiled every time
        words, started = [sys.executable, *map(str, arguments)], time.perf_counter()
        process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    if status:
        raise SystemExit(f"failed: {words}")
    unit = 1e9 if sys.platform == "darwin" else 1e6
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit)


def command(*arguments: object) -> Cost:
    return python("-m", "citewalk", *arguments)
