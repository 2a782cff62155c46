"""Messages and progress on standard error, results on standard output or in a file."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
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


@contextmanager
def activity(first: str) -> Iterator[Callable[[str], None]]:
    """A spinner with the latest step. Outside a terminal it shows nothing."""
    with messages.status(Text(first)) as status:
        yield lambda message: status.update(Text(clean(message)))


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
    stages: dict[str, progress.TaskID] = {}
    shown = messages.is_terminal
    with progress.Progress(*columns, console=messages, transient=True, disable=not shown) as bars:

        def report(stage: str, done: int, total: int | None) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage)
            bars.update(stages[stage], completed=done, total=total)

        yield report
