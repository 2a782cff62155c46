"""`citewalk serve`."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from citewalk.cli import options
from citewalk.cli.options import option
from citewalk.cli.terminal import activity, progress_bars, say

if TYPE_CHECKING:
    from citewalk.search.run.options import Options

_SERVER = "Server"


def serve(
    library: options.Library = None,
    demo: options.Demo = False,
    source: options.Sources = None,
    port: Annotated[
        int,
        typer.Option(
            min=0, max=65535, help="0 takes any free one.", rich_help_panel=_SERVER, metavar="N"
        ),
    ] = 8000,
    host: Annotated[
        str,
        typer.Option(
            help="Any but a loopback address needs a token.",
            rich_help_panel=_SERVER,
            metavar="ADDRESS",
        ),
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        typer.Option(
            envvar="CITEWALK_TOKEN",
            help="A secret that callers must send.",
            rich_help_panel=_SERVER,
            metavar="TEXT",
        ),
    ] = None,
    retriever: Annotated[
        options.Retriever | None,
        option(help="What POST /retrieve uses. Default: words and vectors.", panel=_SERVER),
    ] = None,
    model: options.Model = None,
    crawler_model: options.CrawlerModel = None,
    selector_model: options.SelectorModel = None,
    base_url: options.BaseUrl = None,
    templates: options.Templates = None,
    max_tokens: options.MaxTokens = None,
) -> None:
    """Serve the web page, the HTTP API and Search-R1's retrieval endpoint."""
    from citewalk.web import server

    models = (model, crawler_model, selector_model)
    chosen = served_options(library, demo, source, models, base_url, templates, max_tokens)
    with (
        server.listen(host, port, token or "") as listener,
        ExitStack() as starting,
        suppress(KeyboardInterrupt),  # the usual way to stop a server
    ):

        def ready(_: object) -> None:
            starting.close()
            say(f"citewalk is at {server.address_of(listener)} (Ctrl-C stops it)", "bold")

        starting.enter_context(activity("Loading the encoders"))
        server.serve(
            chosen,
            listener,
            token=token or "",
            retriever=retriever,
            progress=starting.enter_context(progress_bars()),
            ready=ready,
        )


def served_options(
    library: str | None,
    demo: bool,
    sources: list[str] | None,
    models: tuple[str | None, str | None, str | None],
    base_url: str | None,
    templates: Path | None,
    max_tokens: int | None,
) -> "Options":
    """What every search of a server starts from, checked now and not at the first request."""
    from citewalk.core.settings import load
    from citewalk.models.language.opening import split_spec
    from citewalk.models.language.templates import load_templates
    from citewalk.search.run.options import Options
    from citewalk.sources import chosen_names
    from citewalk.sources.settings import SourceSettings
    from citewalk.workspace import library_location

    for spec in filter(None, models):
        split_spec(spec)
    if templates:
        load_templates(templates)
    return Options(
        library=library_location(library, demo),
        sources=tuple(chosen_names(sources, load(SourceSettings, "sources"))) if sources else (),
        model=models[0] or "",
        crawler_model=models[1] or "",
        selector_model=models[2] or "",
        base_url=base_url or "",
        templates=str(templates.resolve()) if templates else "",
        max_tokens=max_tokens,
    )
