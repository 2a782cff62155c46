"""The built-in Crawler. It reads only the run, so a resumed crawl goes on where it stopped.

The opening searches and what the user asks for are fixed. A learned policy chooses the rest.
"""

import asyncio
from collections.abc import Iterable, Sequence
from itertools import compress
from math import log1p

from citewalk.core.paper import Reference
from citewalk.core.request import BUILT_IN
from citewalk.search.crawling.boolean import boolean_actions
from citewalk.search.crawling.executor import Executor
from citewalk.search.crawling.learned.links import LEADERS, Links, sought_for_references
from citewalk.search.crawling.learned.offers import (
    LIVE_SEARCH_FACTOR,
    Chooser,
    Offer,
    bargain,
    is_certain,
    table,
)
from citewalk.search.crawling.learned.searches import search_like, search_offers
from citewalk.search.crawling.queries import parts_of
from citewalk.search.ranking.sparse import Array
from citewalk.search.run.actions import Action, Citing, Expand, Lookup, Search
from citewalk.search.run.effort import Effort
from citewalk.search.run.state import Run
from citewalk.search.run.values import Candidate
from citewalk.search.understanding.named_paper import as_reference, is_named, pasted_id
from citewalk.text.terms import terms

_DECIDED_IN_A_ROUND = 500


class BuiltInCrawler:
    name = BUILT_IN

    def __init__(self, executor: Executor, effort: Effort, choose: Chooser) -> None:
        self.reads = effort.steering
        self._executor = executor
        self._effort = effort
        self._choose = choose

    async def next_actions(self, run: Run) -> list[Action]:
        request, done = run.request, {step.action for step in run.steps}
        if run.options.verbatim or request.boolean:
            return [action for action in boolean_actions(run) if action not in done]
        if not run.rounds and not run.header.leg:
            return self._opening(run)
        is_exact = request.named or pasted_id(request.text) or not request.keywords
        if run.rounds >= self._effort.rounds or is_exact:
            return []
        best = [c for c in run.candidates if _is_promising(c)]
        decided, open_papers = self._starting_points(run, best)
        read = await self._executor.bibliographies([c.paper for c in (*decided, *open_papers)])
        cited = dict(zip((*decided, *open_papers), read, strict=True))
        offers, rows = await asyncio.to_thread(self._offers, run, best, open_papers, cited)
        chosen = (await self._choose(run, offers, rows) > 0) | is_certain(rows)
        taken = [offer.action for offer in compress(offers, chosen)]
        asked_for = await asyncio.to_thread(self._asked_for, run, best, decided, cited)
        return [action for action in _joined([*asked_for, *taken]) if action not in done]

    def _opening(self, run: Run) -> list[Action]:
        request, effort = run.request, self._effort
        if request.named_id:
            return [Lookup(id=id) for id in request.named_ids]
        bylines = [
            (*request.authors, name)
            for each in request.filters
            if each.field == "author" and not each.negated
            for name in each.values
        ]
        actions: list[Action] = [
            Search(request.keywords, self._hits(run), authors)
            for authors in bylines or [request.authors]
            if request.keywords or authors
        ]
        if not request.keywords:
            return actions
        actions += [
            Search(part, effort.part_hits, request.authors)
            for part in parts_of(request, effort.parts)
        ]
        if run.options.depth and effort.bibliography_hits and not request.authors:
            actions.append(Search(request.keywords, effort.bibliography_hits, with_references=True))
        # A title lookup costs a service's search, so there it needs a text that reads like one.
        is_free = run.options.library and not run.options.sources
        if request.text and (is_free or _is_capitalised(request.text)):
            named = as_reference(request.text)
            actions.append(Lookup(named.id, named.title))
        return actions

    def _hits(self, run: Run) -> int:
        """More for a larger judging budget, for filters that will drop some, and on each resume."""
        options = run.options
        filtered = 3 if options.languages or options.types or run.request.filters else 1
        if options.library and any(
            f.field == "venue" and not f.negated for f in run.request.filters
        ):
            filtered = 15
        usual = max(self._effort.judged, Effort().judged)
        budget = max(options.max_papers or 0, usual) + len(run.judged) * bool(run.header.leg)
        return min(self._effort.hits * filtered * budget // usual, 5000)

    def _starting_points(
        self, run: Run, best: list[Candidate]
    ) -> tuple[list[Candidate], list[Candidate]]:
        """The papers whose links may be followed: those that the user wants, and the open ones."""
        reachable = [c for c in best if c.depth < run.options.depth]
        wanted = {
            c: None for c in reachable if c.user_verdict == "yes" or is_named(run.request, c.paper)
        }
        followed = {step.action.paper for step in run.steps if isinstance(step.action, Citing)}
        fresh = [c for c in wanted if followed.isdisjoint(c.paper.ids)]
        rest, leaders = [c for c in reachable if c not in wanted], self._followed
        return fresh[:_DECIDED_IN_A_ROUND], [
            *rest[:leaders],
            *filter(sought_for_references, rest[leaders:]),
        ]

    @property
    def _followed(self) -> int:
        """A library gives bibliographies for nothing, so there the policy gets to see more."""
        return self._effort.followed * (1 if self._executor.is_live else 2)

    def _offers(
        self,
        run: Run,
        best: list[Candidate],
        open_papers: list[Candidate],
        cited: dict[Candidate, tuple[Reference, ...]],
    ) -> tuple[list[Offer], Array]:
        effort, links = self._effort, Links(run, best, cited)
        done = {step.action for step in run.steps}
        expanded = {action.paper for action in done if isinstance(action, Expand)}
        unexpanded = [c for c in open_papers if expanded.isdisjoint(c.paper.ids)]
        offers = [
            *search_offers(run, best, effort, self._hits(run)),
            *(offer for candidate in unexpanded for offer in links.sections(candidate)),
            *(links.citing(candidate, effort) for candidate in open_papers[: self._followed]),
        ]
        offers = [offer for offer in offers if offer.action not in done]
        rows = table(offers, links.overview() | _progress(run, best[:LEADERS]))
        bargain(rows, effort.worth, LIVE_SEARCH_FACTOR if self._executor.is_live else 1)
        return offers, rows

    def _asked_for(
        self,
        run: Run,
        best: list[Candidate],
        decided: list[Candidate],
        cited: dict[Candidate, tuple[Reference, ...]],
    ) -> list[Action]:
        """Searching on means a further search, and a yes means more like it, and all its links."""
        effort, actions = self._effort, list[Action]()
        examples = [candidate.paper for candidate in best[: effort.examples]]
        if examples and (decided or not run.rounds):
            actions.append(search_like(run, examples, self._hits(run)))
        used = {
            id for step in run.steps if isinstance(step.action, Search) for id in step.action.like
        }
        chosen = [c.paper for c in best if c.user_verdict == "yes" and c.paper.id not in used]
        if fresh := [paper for paper in chosen if paper not in examples][: effort.examples]:
            actions.append(search_like(run, fresh, effort.hits))
        actions += [Expand(c.paper.id) for c in decided if cited[c]]
        return [*actions, *(Citing(c.paper.id, effort.citing) for c in decided)]


def _progress(run: Run, leaders: Sequence[Candidate]) -> dict[str, float]:
    firsts = (c.findings[0].step for c in leaders if c.findings)
    fresh = sum((step.leg, step.round) == (run.header.leg, run.rounds) for step in firsts)
    is_later = run.rounds > 1
    return {
        "round": is_later,
        "fresh_leaders": log1p(fresh) * is_later,
        "request_length": log1p(min(len(terms(run.request.keywords)), 30)),
    }


def _joined(actions: Iterable[Action]) -> list[Action]:
    """With one Expand for all of a paper's sections."""
    joined: dict[Action | str, Action] = {}
    for action in actions:
        if isinstance(action, Expand):
            earlier = joined.get(action.paper)
            sections = earlier.sections if isinstance(earlier, Expand) else ()
            joined[action.paper] = Expand(action.paper, (*sections, *action.sections))
        else:
            joined[action] = action
    return list(joined.values())


def _is_promising(candidate: Candidate) -> bool:
    """Not turned down by the user, and not something that the request excludes."""
    if candidate.user_verdict:
        return candidate.user_verdict != "no"
    return not (candidate.judgement and candidate.judgement.is_excluded)


def _is_capitalised(text: str) -> bool:
    long_words = [word for word in text.split() if len(word) > 3]
    return 1 < len(long_words) <= 30 and 2 * sum(w.istitle() for w in long_words) > len(long_words)
