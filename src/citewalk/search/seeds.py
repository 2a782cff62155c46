"""Papers that the user already has: seeds to start from, and papers to check the search by."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from citewalk.core.errors import CitewalkError
from citewalk.core.identity import merge, same_work
from citewalk.core.paper import Paper, Reference
from citewalk.core.text import clean, shorten, title_key
from citewalk.formats.records import Problem
from citewalk.search.crawl import now
from citewalk.search.crawling.executor import Executor
from citewalk.search.crawling.queries import telling_words
from citewalk.search.run.actions import Hit, Outcome
from citewalk.search.run.state import SEEDS, Run
from citewalk.search.understanding.named_paper import as_reference

MAX_KNOWN_PAPERS = 5_000
_TOPIC_WORDS = 10

Known = Paper | Reference | Problem


def read_known(entries: Sequence[str | PathLike[str]]) -> list[Known]:
    """Each entry is a file or folder of papers, an id or a title."""
    from citewalk.formats.reading import read_papers

    known: list[Known] = []
    for entry in entries:
        if isinstance(entry, str) and not _exists(entry):
            known.append(as_reference(clean(entry)))
            continue
        for record in read_papers(Path(entry)):
            if isinstance(record, Paper | Problem):
                known.append(record)
            if len(known) > MAX_KNOWN_PAPERS:
                raise CitewalkError(
                    f"{entry} holds over {MAX_KNOWN_PAPERS:,} papers. Import it as a library."
                )
    return known


async def complete(
    run: Run, known: Sequence[Known], executor: Executor, *, keep_unknown: bool = False
) -> list[Paper]:
    """The papers, under their sources' ids and filled in from them where they are found."""
    for problem in (entry for entry in known if isinstance(entry, Problem)):
        run.warn(f"Skipped {problem}")
    entries = [entry for entry in known if not isinstance(entry, Problem)]
    references = [Reference(entry.id, entry.title) for entry in entries]
    papers, unknown = [], []
    for entry, found in zip(entries, await executor.resolve(references), strict=True):
        if isinstance(entry, Paper) and entry.text:
            is_it = found and (
                set(found.ids) & set(entry.ids) or same_work(found, entry) or not entry.authors
            )
            papers.append(merge(found, entry) if found and is_it else entry)
        elif found:
            papers.append(found)
        else:
            name = shorten(entry.id or entry.title, 80)
            run.warn(f'"{name}" is neither a file nor a paper that the sources know.')
            unknown.append(Paper(entry.id or name, entry.title))
    if known and not papers:
        raise CitewalkError(f"None of the given papers could be used. {run.header.warnings[-1]}")
    return papers + unknown if keep_unknown else papers


async def plant(
    run: Run, like: Sequence[Known], check: Sequence[Known], executor: Executor
) -> None:
    """Enter the seeds, except those held back as the check."""
    held_back = await complete(run, check, executor, keep_unknown=True)
    run.header.check = [replace(paper, references=()) for paper in held_back]
    held_ids = {id for paper in held_back for id in paper.ids}
    held_titles = {title_key(paper.title) for paper in held_back} - {""}
    seeds = []
    for paper in await complete(run, like, executor):
        if not replace(run.request.dates, after=None).admits(paper.published):
            run.warn(f'"{shorten(paper.label, 60)}" is past --before, so it was not used.')
        elif held_ids.isdisjoint(paper.ids) and title_key(paper.title) not in held_titles:
            seeds.append(paper)
    if seeds:
        [step] = run.plan([SEEDS], new_round=False)
        hits = (Hit(paper, "user", rank) for rank, paper in enumerate(seeds, 1))
        run.record(step, Outcome(tuple(hits)), now())
    if like and not run.request.topic:
        if not seeds:
            raise CitewalkError("No seed is left to start from. Add a request, or other papers.")
        topic = await asyncio.to_thread(_shared_topic, seeds)
        run.header.request = replace(run.request, topic=topic, keywords=topic)


def _shared_topic(seeds: list[Paper]) -> str:
    shared = telling_words(seeds, [], "", _TOPIC_WORDS) if len(seeds) > 2 else []
    return " ".join(shared) or "; ".join(paper.label for paper in seeds[:3])


def _exists(name: str) -> bool:
    try:
        return bool(name) and Path(name).exists()
    except (OSError, ValueError):  # a title can be too long to be a file's name
        return False
