"""Runs the command line as a user would, in this process or in its own."""

import io
import json
import os
import subprocess
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import pytest

from citewalk.cli import main


def lacking(what):
    """Outside CI, a test may skip what is not installed."""
    pytest.fail(f"needs {what}") if os.environ.get("CI") else pytest.skip(f"needs {what}")


def need(*modules):
    if missing := [module for module in modules if not find_spec(module)]:
        lacking(f'{", ".join(missing)}: pip install ".[test-models]"')


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def error(self, status):
        """The one line that a failure ends in."""
        assert self.status == status, self.err
        [line] = self.err.splitlines()
        return line


def citewalk(*arguments):
    out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in "12")
    with redirect_stdout(out), redirect_stderr(err):
        status = main([*map(str, arguments)])
    return Ran(status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def citewalk_process(*arguments, **options):
    command = [sys.executable, "-m", "citewalk", *map(str, arguments)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, encoding="utf-8", **pipes | options)


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def search(query, library, *options):
    return citewalk("search", query, "--library", library, "--format", "json", *options).json


def import_papers(library, *records, vectors=False):
    flags = [] if vectors else ["--no-vectors"]
    with tempfile.TemporaryDirectory() as folder:
        file = write_jsonl(Path(folder) / "papers.jsonl", records)
        return citewalk("import", file, "--library", library, "--format", "json", *flags).json


def ids(result):
    return [paper["id"] for paper in result["papers"]]
