"""`citewalk serve`."""

from contextlib import ExitStack, suppress
from typing import Annotated, Any

import typer

from citewalk.cli import options
from citewalk.cli.options import option
from citewalk.cli.terminal import activity, progress_bars, say
from citewalk.core.spec import Setup

_SERVER = "Server"


@options.flags(Setup)
def serve(
    *,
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
    by: options.By = None,
    **chosen: Any,
) -> None:
    """Serve the web page, the HTTP API and Search-R1's retrieval endpoint."""
    from citewalk.web import server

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
            Setup(**chosen),
            listener,
            token=token or "",
            retriever=retriever,
            screener=by or "",
            progress=starting.enter_context(progress_bars()),
            ready=ready,
        )
