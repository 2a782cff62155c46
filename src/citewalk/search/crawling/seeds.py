"""Papers that the user already has: seeds to start from, and papers to check the search by."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from citewalk.core.errors import CitewalkError
from citewalk.core.identity import merge, same_work
from citewalk.core.paper import Paper, Reference
from citewalk.core.request import Request
from citewalk.core.spec import Known
from citewalk.core.text import clean, shorten, title_key
from citewalk.formats.records import Problem
from citewalk.search.crawling.executor import Executor
from citewalk.search.crawling.queries import telling_words
from citewalk.search.understanding.named_paper import as_reference

MAX_KNOWN_PAPERS = 5_000
_TOPIC_WORDS = 10

Named = Paper | Reference | Problem


@dataclass(frozen=True, slots=True)
class GivenPapers:
    seeds: list[Paper]
    check: list[Paper]
    topic: str
    """What the seeds share, for a request that has none."""
    warnings: list[str]


def read_known(entries: Iterable[Known], *, files: bool) -> list[Named]:
    """Without `files`, as for a server's callers, text is never taken for a file's name."""
    known: list[Named] = []
    for entry in entries:
        if isinstance(entry, Paper | Reference):
            known.append(entry)
        elif not files or (isinstance(entry, str) and not _exists(entry)):
            known.append(as_reference(clean(str(entry))))
        else:
            from citewalk.formats.reading import read_papers

            records = (r for r in read_papers(Path(entry)) if isinstance(r, Paper | Problem))
            known += islice(records, MAX_KNOWN_PAPERS + 1)
        if len(known) > MAX_KNOWN_PAPERS:
            raise CitewalkError(
                f"That is over {MAX_KNOWN_PAPERS:,} given papers. Import them as a library."
            )
    return known


async def given_papers(
    request: Request, like: Sequence[Named], check: Sequence[Named], executor: Executor
) -> GivenPapers:
    """A paper that is held back as the check is no seed."""
    found, unknown, warnings = await _looked_up(check, executor)
    held_back = [replace(paper, references=()) for paper in (*found, *unknown)]
    held_ids = {id for paper in held_back for id in paper.ids}
    held_titles = {title_key(paper.title) for paper in held_back} - {""}
    found, _, more = await _looked_up(like, executor)
    seeds, usable = [], replace(request.dates, after=None)
    for paper in found:
        if not usable.admits(paper.published):
            more.append(f'"{shorten(paper.label, 60)}" is past --before, so it was not used.')
        elif held_ids.isdisjoint(paper.ids) and title_key(paper.title) not in held_titles:
            seeds.append(paper)
    needs_topic = like and not request.topic
    if needs_topic and not seeds:
        raise CitewalkError("No seed is left to start from. Add a request, or other papers.")
    topic = await asyncio.to_thread(_shared_topic, seeds) if needs_topic else ""
    return GivenPapers(seeds, held_back, topic, warnings + more)


async def _looked_up(
    known: Sequence[Named], executor: Executor
) -> tuple[list[Paper], list[Paper], list[str]]:
    """The papers, filled in from their sources; those that no source knows; and warnings."""
    warnings = [f"Skipped {entry}" for entry in known if isinstance(entry, Problem)]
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
            warnings.append(f'"{name}" is neither a file nor a paper that the sources know.')
            unknown.append(Paper(entry.id or name, entry.title))
    if known and not papers:
        raise CitewalkError(f"None of the given papers could be used. {warnings[-1]}")
    return papers, unknown, warnings


def _shared_topic(seeds: list[Paper]) -> str:
    shared = telling_words(seeds, [], "", _TOPIC_WORDS) if len(seeds) > 2 else []
    return " ".join(shared) or "; ".join(paper.label for paper in seeds[:3])


def _exists(name: str) -> bool:
    try:
        return bool(name) and Path(name).exists()
    except (OSError, ValueError):  # a title can be too long to be a file's name
        return False
