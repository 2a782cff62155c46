"""`citewalk mcp`."""

from typing import Any

from citewalk.cli import options
from citewalk.core.spec import Setup


@options.flags(Setup)
def mcp(**chosen: Any) -> None:
    """Offer search, answers and citations to an assistant, over standard input and output."""
    from citewalk.mcp.server import serve

    serve(Setup(**chosen))
