"""Turns what a user wants to import into records: files, folders, dicts and papers."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any

from citewalk._api.arguments import Location, blocking
from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.identity import merge
from citewalk.core.paper import Paper, Reference
from citewalk.core.source import Scope, outages
from citewalk.formats.corpora.native import body_from_native, paper_from_native
from citewalk.formats.reading import files_in, read_records
from citewalk.formats.records import Entry, Origin, Problem, Record
from citewalk.library.exporting import native_record
from citewalk.library.importing import Feed
from citewalk.library.report import ImportReport
from citewalk.library.shelf import batches
from citewalk.search.crawling.executor import Executor
from citewalk.search.results.result import RankedPaper
from citewalk.workspace import Workspace

Importable = Location | Mapping[str, Any] | Paper | RankedPaper
_LOOKUP_BATCH = 100


def listed(given: Importable | Iterable[Importable]) -> list[Importable]:
    """Checked before anything is made or written."""
    is_one = isinstance(given, str | PathLike | Mapping | bytes) or not isinstance(given, Iterable)
    items: list[Any] = [given] if is_one else list(given)  # type: ignore[arg-type]
    if not items:
        raise UsageError("Name the files to import.")
    items = [item.paper if isinstance(item, RankedPaper) else item for item in items]
    for item in items:
        if not isinstance(item, str | PathLike | Mapping | Paper):
            raise UsageError(f"Import paths, dicts or Papers, not {type(item).__name__}.")
        if isinstance(item, str | PathLike) and not Path(item).exists():
            raise CitewalkError(f"There is no file {item}. Nothing was imported.")
    return items


def feeds_of(items: Sequence[Importable], name: str | None = None) -> Iterator[Feed]:
    for are_paths, group in groupby(items, lambda item: isinstance(item, str | PathLike)):
        given: list[Any] = list(group)
        if not are_paths:
            yield Feed(name or "Python", _records_of(given, name or "Python"))
            continue
        for file in (file for path in map(Path, given) for file in [*files_in(path)] or [path]):
            if isinstance(file, Problem):
                yield Feed(file.where, [file])
            else:
                yield Feed(name or str(file), read_records(file, name), file)


def papers_in(path: Path, name: str) -> Iterator[Paper | str]:
    """A file's papers, and a message for each record that can't be read."""
    for record in read_records(path, name):
        if isinstance(record, Entry | Problem):
            yield record.paper if isinstance(record, Entry) else str(record)


def with_ids_looked_up(
    feeds: Iterable[Feed], workspace: Workspace, services: Sequence[str], report: ImportReport
) -> Iterator[Feed]:
    async def look_up(papers: list[Paper]) -> dict[Paper, Paper]:
        async with workspace.sources(services) as sources:
            executor = Executor(sources, Scope(), {p.id: p for p in papers}.__getitem__)
            found = await executor.resolve([Reference(paper.id) for paper in papers])
            down = outages(executor.statuses())
        report.warnings += [each for each in down if each not in report.warnings]
        return {bare: merge(full, bare) for bare, full in zip(papers, found, strict=True) if full}

    def filled(records: Iterable[Record]) -> Iterator[Record]:
        for batch in batches(records):
            bare = [each.paper for each in batch if isinstance(each, Entry) and not each.paper.text]
            full: dict[Paper, Paper] = {}
            for start in range(0, len(bare), _LOOKUP_BATCH):
                full |= blocking(look_up)(bare[start : start + _LOOKUP_BATCH])
            for each in batch:
                if isinstance(each, Entry) and each.paper in full:
                    each = replace(each, paper=full[each.paper])
                yield each

    return (feed._replace(records=filled(feed.records)) for feed in feeds)


def _records_of(items: Sequence[Mapping[str, Any] | Paper], name: str) -> Iterator[Record]:
    for number, item in enumerate(items, 1):
        origin = Origin(name, number)
        given = native_record(item) if isinstance(item, Paper) else item
        try:
            # Through JSON, so that tuples, dates and the like are read as a file's values are.
            text = json.dumps({str(key).lower(): given[key] for key in given}, default=str)
            plain = json.loads(text, parse_constant=lambda _: None)  # NaN is a table's empty cell
            yield Entry(paper_from_native(plain), origin, body_from_native(plain))
        except (ValueError, TypeError, RecursionError) as error:
            yield Problem(str(origin), str(error))
