"""`citewalk doctor`: what works on this machine, and how to mend what does not."""

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from citewalk.cli import options
from citewalk.cli.terminal import activity
from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.text import clean

if TYPE_CHECKING:
    from citewalk.core.source import SourceStatus

Row = tuple[str, str, str]
"""What was checked, its state, and what there is to say."""

_STYLES = {"ok": "green", "partial": "yellow", "failed": "red"}
_KEYS = {
    "openalex_api_key": "A free key gives OpenAlex ten times the daily credits.",
    "ncbi_api_key": "A free key lets PubMed answer three times as fast.",
    "semantic_scholar_api_key": "A free key adds Semantic Scholar.",
    "serper_api_key": "A paid key from serper.dev adds Google.",
}

Thorough = Annotated[
    bool,
    options.option(
        "--thorough",
        help="Also try every kind of request. It takes a minute and 50 OpenAlex credits.",
        panel=options.WHERE,
    ),
]


def doctor(
    source: options.Sources = None,
    thorough: Thorough = False,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
) -> None:
    """Check the services, keys and models, and fetch the models that are missing."""
    if base_url and not model:
        raise UsageError("--base-url needs a model. Add --model openai:NAME.")
    with activity("Asking the services") as tell:
        groups = {"Services": _services(source or (), thorough), "Keys and network": [*_setup()]}
        tell("Loading the models, and downloading any that is missing")
        groups["Models"] = [*_encoders(), *([_language_model(model, base_url)] if model else [])]
    console = Console(markup=False, highlight=False, emoji=False)
    for heading, rows in groups.items():
        console.print(heading, style="bold")
        console.print(_table(rows))
    if any(state in ("failed", "partial") for rows in groups.values() for _, state, _ in rows):
        raise typer.Exit(1)


def _services(names: Sequence[str], thorough: bool) -> list[Row]:
    import asyncio
    from contextlib import closing

    from citewalk.core.cache import Cache
    from citewalk.core.settings import home
    from citewalk.sources.checks import check_sources

    try:
        with closing(Cache(home())) as cache:
            return [*map(_row, asyncio.run(check_sources(names, cache, thorough)))]
    except UsageError:
        raise
    except CitewalkError as error:
        return [("all", "failed", str(error))]


def _setup() -> Iterator[Row]:
    from urllib.request import getproxies

    from citewalk.core.settings import home, load
    from citewalk.sources.settings import SourceSettings

    settings = load(SourceSettings, "sources")
    for name, benefit in _KEYS.items():
        yield (
            (name.upper(), "set", "")
            if getattr(settings, name)
            else (name.upper(), "not set", benefit)
        )
    proxies = getproxies()
    if proxy := proxies.get("https") or proxies.get("all"):
        yield "proxy", "set", proxy.rpartition("@")[2]  # without the password
    else:
        yield "proxy", "not set", "If this network needs one, put its address in HTTPS_PROXY."
    own = os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")
    yield "certificates", "set" if own else "not set", own or "The system's are used."
    file = home() / "settings.toml"
    yield "settings file", "set" if file.is_file() else "not set", str(file)


def _encoders() -> Iterator[Row]:
    from citewalk.core.settings import Settings, load
    from citewalk.models.checker import Checker
    from citewalk.models.encoders import CrossEncoder, Embedder
    from citewalk.models.entailer import Entailer
    from citewalk.models.reader import Reader

    settings = load(Settings)
    encoders = {
        "vectors": Embedder(settings.embedding_model, settings),
        "judging": CrossEncoder(settings.cross_encoder, settings),
        "answering": Reader(settings.reader_model, settings),
        "conditions": Entailer(settings.condition_model, settings),
        "checking": Checker(settings.checker_model, settings),
    }
    for purpose, encoder in encoders.items():
        try:
            encoder.tokens("sleep and memory")  # fetches, prepares and loads it
            yield purpose, "ok", encoder.name
        except CitewalkError as error:
            yield purpose, "failed", str(error)
    offline = "To work offline, run this on a connected machine and copy its models folder to"
    yield "folder", "", f"{offline} {settings.models_dir}"


def _language_model(spec: str, base_url: str | None) -> Row:
    import asyncio

    from citewalk.models.language.opening import check_model

    return _row(asyncio.run(check_model(spec, base_url)))


def _row(status: "SourceStatus") -> Row:
    return status.name, status.status, status.detail


def _table(rows: Sequence[Row]) -> Table:
    table = Table(box=None, show_header=False)
    table.add_column(width=24, overflow="fold")
    table.add_column(width=7)
    table.add_column(overflow="fold")
    for name, state, detail in rows:
        table.add_row(
            Text(clean(name)), Text(state, _STYLES.get(state, "dim")), Text(clean(detail))
        )
    return table
