"""The `citewalk` command. Commands import what they need when they run, so help is quick."""

import io
import os
import sys

import typer

from citewalk.cli import (
    ask,
    data,
    doctor,
    eval_qa,
    eval_search,
    eval_selector,
    extract,
    importing,
    library,
    mcp,
    runs,
    search,
    serve,
    train,
    train_policy,
)
from citewalk.cli.terminal import say
from citewalk.core.errors import CitewalkError, UsageError

_INTERRUPTED = 130

app = typer.Typer(
    help="Describe the papers you need. citewalk searches, follows citations and says why.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
evaluations = typer.Typer(help="Measure quality on labelled data.", no_args_is_help=True)
evaluations.command("search")(eval_search.eval_search)
evaluations.command("selector")(eval_selector.eval_selector)
evaluations.command("qa")(eval_qa.eval_qa)
app.command()(search.search)
app.command()(ask.ask)
app.command()(extract.extract)
app.command("import")(importing.import_files)
app.add_typer(library.app, name="library")
app.add_typer(runs.app, name="runs")
app.command()(serve.serve)
app.command()(mcp.mcp)
app.command()(doctor.doctor)
app.add_typer(evaluations, name="eval")
app.add_typer(data.app, name="data")
train.app.command()(train_policy.policy)
app.add_typer(train.app, name="train")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"citewalk {version('citewalk')}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Show the version."
    ),
) -> None:
    pass


def main(arguments: list[str] | None = None) -> int:
    """Run a command. Every failure that a user can mend ends in one line."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # The encoders take a core each; a second pool of threads would only fight them for it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        status = app(arguments, prog_name="citewalk", standalone_mode=False)
    except (KeyboardInterrupt, typer.Abort):
        status = _INTERRUPTED
    except typer.TyperException as error:
        if message := error.format_message():
            say(f"Error: {message.rstrip('.')}. See --help.", "red")
        return 2
    except CitewalkError as error:
        say(f"Error: {error}", "red")
        return 2 if isinstance(error, UsageError) else 1
    except OSError as error:
        say(
            f"Error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}.",
            "red",
        )
        return 1
    if status == _INTERRUPTED:
        say("Interrupted. Finished work is kept: run it again, or `citewalk runs resume last`.")
    return status or 0
