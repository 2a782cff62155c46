"""Messages and progress on standard error, results on standard output or in a file."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stderr
from dataclasses import asdict
from pathlib import Path

from rich.console import Console
from rich.file_proxy import FileProxy
from rich.live import Live
from rich.text import Text

from citewalk.core.errors import UsageError
from citewalk.core.text import clean

_MAX_INPUT_BYTES = 2**20

# Markup is off, so that "[red]" in a title stays text.
messages = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str, style: str = "") -> None:
    messages.print(clean(message), style=style)


def warn(message: str) -> None:
    say(f"Warning: {message}", "yellow")


def text_argument(value: str) -> str:
    """The argument itself, or standard input for "-"."""
    if value != "-":
        return value
    return sys.stdin.buffer.read(_MAX_INPUT_BYTES).decode("utf-8-sig", errors="replace")


def check_output(output: Path | None) -> None:
    """Fail before the work, not after it."""
    if output and (output.is_dir() or not output.absolute().parent.is_dir()):
        raise UsageError(f"Can't write to {output}. Name a file in a folder that exists.")


def emit(text: str, output: Path | None) -> None:
    if output:
        output.write_text(text, encoding="utf-8", newline="")
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())  # as it is: Windows would double a CSV's line ends
        sys.stdout.buffer.flush()


def emit_json(value: object) -> None:
    emit(json.dumps(value, indent=2, ensure_ascii=False, default=asdict) + "\n", None)


@contextmanager
def activity(first: str) -> Iterator[Callable[[str], None]]:
    """A spinner with the latest step. Outside a terminal it shows nothing."""
    with messages.status(Text(first)) as status:

        def show(message: str) -> None:
            status.update(Text(clean(message), no_wrap=True))

        with _downloads_shown_by(show):
            yield show


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int | None], None]]:
    """One bar for each stage that is reported."""
    from rich import progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    bars = progress.Progress(*columns, console=messages)
    stages: dict[str, progress.TaskID] = {}
    with Live(bars, console=messages, transient=True, redirect_stdout=False) as live:

        def report(stage: str, done: int, total: int | None) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage)
            bars.update(stages[stage], completed=done, total=total)
            live.update(bars)

        with _downloads_shown_by(lambda frame: live.update(Text(clean(frame), no_wrap=True))):
            yield report


def _downloads_shown_by(show: Callable[[str], None]) -> AbstractContextManager[object]:
    """The model hub's client draws its own bar, which would fight a live display for the line."""

    class Frames(FileProxy):
        def write(self, text: str) -> int:
            if not text.startswith("\r"):
                return super().write(text) if text.strip() else len(text)
            show(text)
            return len(text)

        def isatty(self) -> bool:
            return True

    return (
        redirect_stderr(Frames(messages, messages.file)) if messages.is_terminal else nullcontext()
    )
