"""Papers that enter a run in bulk, from a whole library or from files, and their count."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from citewalk.core.errors import CitewalkError
from citewalk.core.paper import Paper
from citewalk.core.text import clean
from citewalk.formats.records import Problem
from citewalk.library.library import Library
from citewalk.search.run.history import Census, RecordFile
from citewalk.search.run.state import Run
from citewalk.search.run.values import WHOLE_LIBRARY, now

MAX_SCREENED = 100_000
_PROBLEMS_SHOWN = 100
_BATCH = 1_000


def take_census(library: Library, run: Run) -> tuple[list[Paper], Census]:
    """The papers that exist for the run, and the count of records behind all of them."""
    store = library.store
    if store.count() > MAX_SCREENED:
        raise CitewalkError(
            f"Screening takes up to {MAX_SCREENED:,} papers. Search this library instead."
        )
    records, keys = Counter[str](), iter(list(store.every_key()))
    imports = sorted(store.imports(), key=lambda each: each.at)
    paths = {each.id: each.file for each in imports}
    while batch := list(islice(keys, _BATCH)):
        for held in store.holdings(batch).values():
            # A file that was edited and imported again counts as it was the last time.
            latest = {paths.get(id): id for id, _ in held.records}
            records.update(id for id, _ in held.records if id in latest.values())
    files = [RecordFile(Path(i.file).name, records.pop(i.id, 0), i.at, i.bytes) for i in imports]
    files.append(RecordFile("earlier imports", records.total()))
    papers = list(store.every_paper())
    inside = [paper for paper in papers if run.scope.admits(paper)]
    present = {run.find(id) for paper in inside for id in paper.ids}
    gone = sum(c.came_by(WHOLE_LIBRARY) and c not in present for c in run.candidates)
    return inside, Census(tuple(f for f in files if f.records), len(papers) - len(inside), gone)


def read_files(
    paths: Sequence[Path], run: Run
) -> tuple[list[tuple[RecordFile, list[Paper]]], list[str]]:
    """The records of those files that are new to the run, and what was skipped."""
    from citewalk.formats.reading import read_papers

    known = {file.id for sequel in run.header.sequels for file in sequel.files}
    read, problems, room = [], [], MAX_SCREENED - len(run.candidates)
    for path in paths:
        with path.open("rb") as content:
            digest = hashlib.file_digest(content, "sha256").hexdigest()
        if digest in known:
            problems.append(f"{path.name} is in this run already.")
            continue
        records = list(islice(read_papers(path), max(room, 0) + 1))
        if (room := room - len(records)) < 0:
            raise CitewalkError(f"A run holds up to {MAX_SCREENED:,} papers. Nothing was added.")
        problems += [f"Skipped {record}" for record in records if isinstance(record, Problem)]
        if papers := [record for record in records if isinstance(record, Paper)]:
            file = RecordFile(clean(path.name), len(papers), now(), path.stat().st_size, digest)
            read.append((file, papers))
            known.add(digest)
    if not read:
        raise CitewalkError(f"Nothing was added. {''.join(problems[:1])}".strip())
    return read, problems[:_PROBLEMS_SHOWN]
