"""Literature search that follows citations and says why each paper is there.

The names in `__all__` are the public API. Every submodule is internal.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

if _TYPE_CHECKING:
    from citewalk._api import (
        Answer,
        CitewalkError,
        ImportReport,
        Paper,
        RankedPaper,
        Result,
        StoredLibrary,
        StoredRun,
        StoredTable,
        Table,
        UsageError,
        ask,
        ask_async,
        export,
        extract,
        extract_async,
        find_papers,
        find_papers_async,
        import_papers,
        import_papers_async,
        list_runs,
        open_library,
        open_run,
        open_table,
        unpack_run,
    )

__all__ = [
    "Answer",
    "CitewalkError",
    "ImportReport",
    "Paper",
    "RankedPaper",
    "Result",
    "StoredLibrary",
    "StoredRun",
    "StoredTable",
    "Table",
    "UsageError",
    "ask",
    "ask_async",
    "export",
    "extract",
    "extract_async",
    "find_papers",
    "find_papers_async",
    "import_papers",
    "import_papers_async",
    "list_runs",
    "open_library",
    "open_run",
    "open_table",
    "unpack_run",
]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `citewalk --help` imports nothing heavy.
    if name in __all__:
        return getattr(_import_module("citewalk._api"), name)
    raise AttributeError(f"module 'citewalk' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
