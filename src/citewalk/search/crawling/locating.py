"""Finds the papers that a request speaks of: the one that it names, and those that it links to."""

import asyncio
from dataclasses import dataclass, replace

from citewalk.core.identity import names_author
from citewalk.core.paper import Paper, make_paper
from citewalk.core.request import Request
from citewalk.core.source import Scope
from citewalk.core.text import shorten, words
from citewalk.library.boolean import matching
from citewalk.library.library import Library
from citewalk.search.crawling.executor import Executor
from citewalk.search.run.actions import Action, Citing, Expand, Hit, Outcome
from citewalk.search.understanding.named_paper import as_reference, pasted_id
from citewalk.search.understanding.naming import is_coined, papers_named
from citewalk.text.boolean import Phrase
from citewalk.text.terms import NAMES

MOST_CITERS = 5_000
_NAMESAKES = 100


@dataclass(frozen=True, slots=True)
class Link:
    """The paper of a citation filter, and the action that finds the papers at its other end."""

    name: str
    paper: Paper
    action: Action
    outcome: Outcome | None = None
    """Already known for a paper that no source holds."""


async def locate_links(request: Request, executor: Executor, library: Library | None) -> list[Link]:
    links = []
    for wanted in filter(lambda each: each.is_link, request.filters):
        for name in wanted.values:
            paper, outcome = next(iter(await _find(name, executor, library)), None), None
            if paper is None:
                paper = make_paper(own_id=pasted_id(name), title=name)
                within = library if wanted.field == "cites" else None
                outcome = await asyncio.to_thread(_citing_absent, paper, within, executor.scope)
            action = Citing(paper.id, MOST_CITERS) if wanted.field == "cites" else Expand(paper.id)
            links.append(Link(name, paper, action, outcome))
    return links


async def locate_named(
    request: Request, executor: Executor, library: Library | None
) -> tuple[Request, str]:
    """The request with the ids of its papers that a source holds, and what the user should know."""
    located = [await _locate(name, request, executor, library) for name in request.names]
    note = " ".join(note for _, note in located if note)
    if ids := tuple(dict.fromkeys(id for id, _ in located if id)):
        return replace(request, named_id=ids[0], also_named_ids=ids[1:]), note
    if not any(map(is_coined, request.names)):
        return replace(request, named="", also_named=()), ""
    return request, note


async def _locate(
    name: str, request: Request, executor: Executor, library: Library | None
) -> tuple[str, str]:
    found = [
        paper
        for paper in await _find(name, executor, library)
        if executor.scope.admits(paper) and all(names_author(a, paper) for a in request.authors)
    ]
    if found:
        namesakes = [p for p in found[1:] if words(p.title.partition(":")[0]) == words(name)]
        others = "; ".join(f"{shorten(paper.label, 60)} ({paper.id})" for paper in namesakes[:3])
        return found[0].id, others and f"It might also be: {others}."
    within = " that passes the filters" * bool(request.dates or request.authors)
    return "", (
        f'The paper "{shorten(name, 80)}" is missing: no source holds one{within} that has this '
        "title or id, or introduces this name. Try its exact title or DOI, or another source."
    )


def _citing_absent(paper: Paper, library: Library | None, scope: Scope) -> Outcome:
    """A library's bibliographies may list a paper that it does not hold."""
    note = f'The paper "{shorten(paper.label, 80)}" is missing: no source holds it.'
    if library:
        [mentions] = library.store.mentions([paper], scope.dates, MOST_CITERS)
        citers = library.store.papers([*dict.fromkeys(key for key, _ in mentions)]).values()
        if hits := tuple(
            Hit(p, library.name, n) for n, p in enumerate(citers, 1) if scope.admits(p)
        ):
            return Outcome(hits, note=f"{note} The library's bibliographies list it.")
    return Outcome(note=f"{note} Its citations are unknown. Try its exact title or DOI.")


async def _find(name: str, executor: Executor, library: Library | None) -> list[Paper]:
    """The papers that an id, a title or a name may stand for, likeliest first."""
    if exact := (await executor.resolve([as_reference(name)]))[0]:
        return [exact]
    if pasted_id(name) or not words(name):
        return []
    found = await asyncio.to_thread(_in_library, name, library) if library else []
    return found or papers_named(name, await executor.mentioning(name, _NAMESAKES))


def _in_library(name: str, library: Library) -> list[Paper]:
    """Thousands may use a name, and the one that coined it need not rank well for it."""
    phrase = Phrase(tuple(NAMES.analyze(name)), ("title", "abstract"))
    papers = dict(matching(library, phrase, Scope())) if phrase.words else {}
    cited = library.store.references(list(papers))
    return papers_named(name, (replace(p, references=cited.get(k, ())) for k, p in papers.items()))
