"""The searches on offer once the first papers are in."""

from collections.abc import Iterator, Sequence
from math import log1p

from citewalk.core.paper import Paper
from citewalk.search.crawling.learned.offers import Offer, starting_from
from citewalk.search.crawling.queries import sub_queries, telling_words, with_acronyms_swapped
from citewalk.search.run.actions import Search
from citewalk.search.run.effort import Effort
from citewalk.search.run.state import Run
from citewalk.search.run.values import Candidate
from citewalk.text.terms import terms

_TELLING_WORDS, _BACKGROUND = 6, 60
_FURTHER_PARTS, _DEEPER = 2, 3


def search_offers(
    run: Run, best: Sequence[Candidate], effort: Effort, hits: int
) -> Iterator[Offer]:
    request, authors = run.request, run.request.authors
    if not (best and effort.examples):
        return
    examples = [candidate.paper for candidate in best[: effort.examples]]
    yield Offer(search_like(run, examples, hits), {"feedback": 1})
    for place, candidate in enumerate(best[: effort.examples]):
        paper = candidate.paper
        near = Search(f"{request.keywords} {paper.title}", effort.part_hits, authors, (paper.id,))
        yield Offer(near, {"neighbours": 1} | starting_from(candidate, place))
    if run.rounds > 1:
        return
    swapped = with_acronyms_swapped(request.keywords, [c.paper for c in best[:_BACKGROUND]])
    if terms(swapped) != terms(request.keywords):
        yield Offer(Search(swapped, effort.hits // 2, authors), {"acronyms": 1})
    for place, part in enumerate(sub_queries(request.keywords, effort.parts + _FURTHER_PARTS)):
        yield Offer(Search(part, effort.part_hits, authors), {"part": 1, "place": log1p(place)})
    yield Offer(Search(request.keywords, _DEEPER * hits, authors), {"deeper": 1})


def search_like(run: Run, papers: Sequence[Paper], limit: int) -> Search:
    """The request, with the words that set these papers apart from the weaker candidates."""
    request = run.request
    background = [c.paper for c in run.candidates[len(run.candidates) // 2 :][:_BACKGROUND]]
    avoid = " ".join((request.text, *request.must_not))
    query = " ".join((request.keywords, *telling_words(papers, background, avoid, _TELLING_WORDS)))
    return Search(query, limit, request.authors, tuple(paper.id for paper in papers))
