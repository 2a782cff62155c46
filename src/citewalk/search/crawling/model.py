"""A language model as the Crawler."""

import asyncio
from collections.abc import Sequence
from typing import TypeVar

from citewalk.core.language_model import BudgetError, LanguageModel, ModelError, Prompt
from citewalk.core.paper import Paper
from citewalk.core.request import Request
from citewalk.models.language.tally import Tally
from citewalk.models.language.templates import Templates
from citewalk.search.crawling.crawler import Crawler
from citewalk.search.crawling.executor import Executor
from citewalk.search.crawling.grammar import Kind, is_readable, read_session
from citewalk.search.crawling.sessions import (
    Sampling,
    Sections,
    expand_prompt,
    expansion,
    offered_sections,
    search_for,
    search_prompt,
)
from citewalk.search.run.actions import Action, Expand, Search
from citewalk.search.run.state import Run

QUERIES = 5
PAPERS_PER_LAYER = 20
_HITS = 40
_Item = TypeVar("_Item")


class Sessions:
    """Plays the Crawler's sessions on a model. A session that fails brings no action."""

    def __init__(
        self, model: LanguageModel, templates: Templates, executor: Executor, tally: Tally
    ) -> None:
        self.name = model.name
        self._model = model
        self._templates = templates
        self._executor = executor
        self._tally = tally

    async def searches(self, request: Request, hits: int, sampling: Sampling) -> list[Search]:
        """Raises `ModelError`, since a model that is down from the start should stop the search."""
        try:
            written = await self._play(
                "Search", search_prompt(request, QUERIES, self._templates, sampling)
            )
        except BudgetError as error:
            self._tally.note_failure(error)
            return []
        return [*filter(None, (search_for(request, query, hits) for query in written))][:QUERIES]

    async def expansions(
        self, request: Request, papers: Sequence[Paper], sampling: Sampling
    ) -> list[Expand]:
        offers = map(offered_sections, await self._executor.bibliographies(papers))
        chosen = await asyncio.gather(
            *(
                self._expand(request, paper, sections, sampling)
                for paper, sections in zip(papers, offers, strict=True)
                if sections
            )
        )
        return united(chosen)

    async def _expand(
        self, request: Request, paper: Paper, sections: Sections, sampling: Sampling
    ) -> list[Expand]:
        prompt = expand_prompt(request, paper, sections, self._templates, sampling)
        try:
            actions = [
                expansion(paper, sections, name) for name in await self._play("Expand", prompt)
            ]
        except ModelError as error:
            self._tally.note_failure(error)
            return []
        self._tally.note("unknown_sections", actions.count(None))
        return [action for action in actions if action]

    async def _play(self, kind: Kind, prompt: Prompt) -> list[str]:
        reply = await self._model.complete(prompt)
        session = read_session(kind, reply.text, cut=reply.cut)
        self._tally.note("unparsed_replies", not is_readable(kind, reply))
        return list(dict.fromkeys(argument.text for argument in session.arguments))


class ModelCrawler:
    """The model adds its searches to the built-in Crawler's, and decides every Expand.

    The built-in one brings what PaSa's grammar can't say: citing papers, and searching by likeness.
    """

    def __init__(self, sessions: Sessions, built_in: Crawler, ensemble: int) -> None:
        self.name = f"{sessions.name} + {built_in.name}"
        self.reads = built_in.reads
        self._sessions = sessions
        self._built_in = built_in
        self._members = members(ensemble, temperature=1.0, top_p=0.95)
        self._offered: set[str] = set()

    async def next_actions(self, run: Run) -> list[Action]:
        proposed = await self._built_in.next_actions(run)
        waiting = [
            a.paper for a in proposed if isinstance(a, Expand) and a.paper not in self._offered
        ]
        papers = [run.paper(id) for id in waiting[:PAPERS_PER_LAYER]]
        self._offered.update(waiting[:PAPERS_PER_LAYER])
        opening = not run.rounds and any(isinstance(action, Search) for action in proposed)

        async def play(sampling: Sampling) -> list[Action]:
            searches = (
                await self._sessions.searches(run.request, _HITS, sampling) if opening else []
            )
            return [*searches, *await self._sessions.expansions(run.request, papers, sampling)]

        done = {step.action for step in run.steps}
        chosen = united(await asyncio.gather(*map(play, self._members)))
        kept = [action for action in proposed if not isinstance(action, Expand)]
        return [*kept, *(action for action in chosen if action not in done)]


def members(ensemble: int, *, temperature: float, top_p: float) -> list[Sampling]:
    """One crawl is greedy. Several are sampled, each from its own seed, so they can be repeated."""
    if ensemble == 1:
        return [Sampling()]
    return [Sampling(temperature, top_p, seed) for seed in range(ensemble)]


def united(groups: Sequence[Sequence[_Item]]) -> list[_Item]:
    return list(dict.fromkeys(item for group in groups for item in group))
