"""The built-in Crawler. It reads only the run, so a resumed crawl goes on where it stopped."""

import asyncio
from collections import defaultdict

from citewalk.core.paper import Paper, Reference
from citewalk.core.request import BUILT_IN
from citewalk.core.text import title_key
from citewalk.search.crawling.boolean import boolean_actions
from citewalk.search.crawling.executor import Executor
from citewalk.search.crawling.queries import sub_queries, telling_words, with_acronyms_swapped
from citewalk.search.run.actions import Action, Citing, Expand, Lookup, Search
from citewalk.search.run.effort import Effort
from citewalk.search.run.state import Run
from citewalk.search.run.values import Candidate
from citewalk.search.understanding.named_paper import as_reference, is_named, pasted_id
from citewalk.text.terms import terms

_DECIDED_IN_A_ROUND = 500


class BuiltInCrawler:
    name = BUILT_IN

    def __init__(self, executor: Executor, effort: Effort) -> None:
        self.reads = effort.steering
        self._executor = executor
        self._effort = effort

    async def next_actions(self, run: Run) -> list[Action]:
        done = {step.action for step in run.steps}
        if run.options.verbatim or run.request.boolean:
            return [action for action in boolean_actions(run) if action not in done]
        if not run.rounds and not run.header.leg:
            return self._opening(run)
        if run.rounds >= self._effort.rounds or self._has_run_dry(run):
            return []
        best = [c for c in run.candidates if _is_promising(c)]
        searches = await asyncio.to_thread(self._follow_up, run, best)
        actions = [*searches, *await self._links(run, best)]
        return [action for action in actions if action not in done]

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
            Search(f"{request.keywords} {wish}", effort.sub_query_hits, request.authors)
            for wish in request.prefer[: effort.sub_queries]
        ]
        actions += [
            Search(query, effort.sub_query_hits, request.authors)
            for query in sub_queries(request.keywords, effort.sub_queries)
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

    def _has_run_dry(self, run: Run) -> bool:
        if run.request.named or pasted_id(run.request.text) or not run.request.keywords:
            return True
        if run.rounds < 2:
            return False
        latest = (run.header.leg, run.rounds)
        firsts = (c.findings[0].step for c in run.candidates[: self._effort.followed] if c.findings)
        return sum((step.leg, step.round) == latest for step in firsts) < self._effort.least_yield

    def _follow_up(self, run: Run, best: list[Candidate]) -> list[Search]:
        """Search again in the words of the best papers, and of each that the user said yes to."""
        request = run.request
        examples = [candidate.paper for candidate in best[: self._effort.examples]]
        if not examples:
            return []
        background = [c.paper for c in run.candidates[len(run.candidates) // 2 :][:100]]
        avoid = " ".join((request.text, *request.must_not))

        def like(papers: list[Paper], limit: int) -> Search:
            query = " ".join((request.keywords, *telling_words(papers, background, avoid, 6)))
            return Search(query, limit, request.authors, tuple(paper.id for paper in papers))

        searches = [like(examples, self._hits(run))]
        used = {
            id for step in run.steps if isinstance(step.action, Search) for id in step.action.like
        }
        chosen = [c.paper for c in best if c.user_verdict == "yes" and c.paper.id not in used]
        if fresh := [paper for paper in chosen if paper not in examples][: self._effort.examples]:
            searches.append(like(fresh, self._effort.hits))
        if run.rounds == 1 and self._effort.acronyms:
            swapped = with_acronyms_swapped(request.keywords, [c.paper for c in best[:100]])
            if terms(swapped) != terms(request.keywords):
                searches.append(Search(swapped, self._effort.hits // 2, request.authors))
        return searches

    async def _links(self, run: Run, best: list[Candidate]) -> list[Action]:
        effort = self._effort
        reachable = [c for c in best if c.depth < run.options.depth]
        decided = sum(c.user_verdict == "yes" or is_named(run.request, c.paper) for c in reachable)
        followed = {step.action.paper for step in run.steps if isinstance(step.action, Citing)}
        fresh = [c for c in reachable[:decided] if followed.isdisjoint(c.paper.ids)]
        later = set(fresh[_DECIDED_IN_A_ROUND:])
        leaders = [c for c in reachable[: effort.followed + decided] if c not in later]
        rest = reachable[effort.followed + decided :]
        expanded = {step.action.paper for step in run.steps if isinstance(step.action, Expand)}
        papers = [
            candidate.paper
            for candidate in (*leaders, *filter(_has_bibliography, rest))
            if expanded.isdisjoint(candidate.paper.ids)
        ]
        bibliographies = await self._executor.bibliographies(papers)
        chooser = _SectionChooser(run.request.keywords, leaders, effort.references)
        wanted_whole = {c.paper.id for c in leaders if c.user_verdict == "yes"}
        expansions = await asyncio.to_thread(
            lambda: [
                Expand(paper.id, () if paper.id in wanted_whole else chooser.choose(bibliography))
                for paper, bibliography in zip(papers, bibliographies, strict=True)
                if bibliography
            ]
        )
        return [*expansions, *(Citing(c.paper.id, effort.citing) for c in leaders if effort.citing)]


class _SectionChooser:
    """Prefers sections that echo the request in their heading and citations, or cite leaders."""

    def __init__(self, keywords: str, leaders: list[Candidate], room: int) -> None:
        self._asked = set(terms(keywords))
        self._good = {
            name for c in leaders for name in (*c.paper.ids, title_key(c.paper.title))
        } - {""}
        self._room = room

    def choose(self, bibliography: tuple[Reference, ...]) -> tuple[str, ...]:
        cited: defaultdict[str, dict[int, float]] = defaultdict(dict)
        for place, entry in enumerate(bibliography):
            good = entry.id in self._good or title_key(entry.title) in self._good
            said = (entry.title, *(mention.sentence for mention in entry.mentions))
            promise = self._echo(" ".join(said)) + good
            for section in entry.sections or ("",):
                cited[section][place] = promise
        if list(cited) == [""]:
            return ()
        worth = {
            section: self._echo(section) + 2 * sum(entries.values()) / (len(entries) + 2)
            for section, entries in cited.items()
        }
        chosen: list[str] = []
        fetched: set[int] = set()
        for section in sorted(worth, key=lambda section: -worth[section]):
            if chosen and (len(fetched) >= self._room or not worth[section]):
                break
            chosen.append(section)
            fetched |= cited[section].keys()
        return tuple(chosen)

    def _echo(self, text: str) -> float:
        return len(self._asked.intersection(terms(text))) / max(min(len(self._asked), 5), 1)


def _is_promising(candidate: Candidate) -> bool:
    """Not turned down by the user, and not something that the request excludes."""
    if candidate.user_verdict:
        return candidate.user_verdict != "no"
    return not (candidate.judgement and candidate.judgement.is_excluded)


def _is_capitalised(text: str) -> bool:
    long_words = [word for word in text.split() if len(word) > 3]
    return 1 < len(long_words) <= 30 and 2 * sum(w.istitle() for w in long_words) > len(long_words)


def _has_bibliography(candidate: Candidate) -> bool:
    return any(
        isinstance(action := finding.step.action, Search) and action.with_references
        for finding in candidate.findings
    )
