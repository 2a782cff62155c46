"""A labelled query's view of a library: what exists for it, and what actions bring."""

from collections.abc import Sequence

from citewalk.core.paper import Paper, Reference
from citewalk.core.source import Scope
from citewalk.evaluation.queries import LabelledQuery
from citewalk.library.library import Library
from citewalk.search.crawling.executor import Executor
from citewalk.search.crawling.sessions import Sections, offered_sections
from citewalk.search.run.actions import Action, Search
from citewalk.search.understanding import understand


class World:
    """Acts through the executor that `search` uses, within the query's dates and hidden papers."""

    def __init__(self, query: LabelledQuery, library: Library) -> None:
        self.query = query
        self.request = understand(query.text, query.scope.dates)
        self.scope = Scope(self.request.dates, query.scope.hidden)
        self._seen: dict[str, Paper] = {}
        self._executor = Executor([library], self.scope, self._seen.__getitem__)

    async def act(self, actions: Sequence[Action]) -> list[list[Paper]]:
        """The papers that each action brings."""
        outcomes = await self._executor.execute(list(dict.fromkeys(actions)))
        found = dict(zip(dict.fromkeys(actions), outcomes, strict=True))
        self._seen |= {hit.paper.id: hit.paper for outcome in outcomes for hit in outcome.hits}
        return [[hit.paper for hit in found[action].hits] for action in actions]

    async def plain_search(self, limit: int, *, with_references: bool = False) -> list[Paper]:
        request = self.request
        search = Search(request.keywords, limit, request.authors, with_references=with_references)
        return (await self.act([search]))[0]

    async def expandable(self, papers: Sequence[Paper]) -> list[tuple[Paper, Sections]]:
        """Those of the papers that have sections to choose from."""
        offers = map(offered_sections, await self._executor.bibliographies(papers))
        return [(paper, offer) for paper, offer in zip(papers, offers, strict=True) if offer]

    async def gold(self) -> list[Paper]:
        """The relevant papers that the library has and the query may see."""
        found = await self._executor.resolve([Reference(g.id, g.title) for g in self.query.gold])
        return [paper for paper in found if paper and self.scope.admits(paper)]

    async def cited_by_source(self) -> set[str]:
        """The ids of all that the hidden papers cite, which is too near to count as irrelevant."""
        sources = await self._executor.resolve([Reference(id) for id in sorted(self.scope.hidden)])
        cited = await self._executor.bibliographies([paper for paper in sources if paper])
        papers = await self._executor.resolve([entry for entries in cited for entry in entries])
        return {paper.id for paper in papers if paper}

    def gold_among(self, papers: Sequence[Paper]) -> list[bool]:
        relevant = self.query.relevant
        return [name in relevant for name in self.query.label(list(papers))]
