"""A Boolean query as the Crawler's actions."""

from collections.abc import Iterator
from heapq import nsmallest

from citewalk.core.paper import Paper
from citewalk.core.source import Query, Scope
from citewalk.core.text import count
from citewalk.library.boolean import matching
from citewalk.library.library import Library
from citewalk.search.run.actions import Action, Hit, Outcome, Search, Verbatim
from citewalk.search.run.state import Run
from citewalk.text.boolean import plain_search, wanted_words
from citewalk.text.boolean_syntax import parse_boolean

_FROM_A_SERVICE = 1_000
_FROM_A_LIBRARY = 5_000
_PLAIN_SEARCHES = 4
_PLAIN_HITS = 100


def boolean_actions(run: Run) -> list[Action]:
    """Services that were not asked verbatim get plain words, and the run filters their hits."""
    options, request = run.options, run.request
    most = max(options.max_papers or 0, _FROM_A_LIBRARY if options.library else _FROM_A_SERVICE)
    actions: list[Action] = [Verbatim(request.text, most)] * bool(
        options.library or options.verbatim
    )
    if not options.verbatim and (options.sources or not options.library):
        query = parse_boolean(request.text)
        searches = (plain_search(query, choice) for choice in range(_PLAIN_SEARCHES))
        actions += [Search(text, _PLAIN_HITS) for text in searches if text]
    return actions


def run_in_library(action: Verbatim, library: Library, scope: Scope) -> Outcome:
    """Every hit is counted. If there are too many to keep, the best by their words stay."""
    query, total = parse_boolean(action.query), 0
    keys = library.by_keywords(Query(" ".join(wanted_words(query))), scope.dates, 2 * action.limit)
    places = {key: place for place, key in enumerate(keys)}

    def placed() -> Iterator[tuple[int, str, Paper]]:
        nonlocal total
        for key, paper in matching(library, query, scope):
            total += 1
            yield places.get(key, len(places)), paper.id, paper

    best = nsmallest(action.limit, placed(), key=lambda each: each[:2])
    hits = tuple(Hit(paper, library.name, rank) for rank, (*_, paper) in enumerate(best, 1))
    note = f"The library has {count(total, 'hit')} for the Boolean query"
    if total > len(hits):
        note += f"; {len(hits):,} were kept, and --max-papers {total} keeps them all"
    return Outcome(hits, note=f"{note}. It was read as: {query}", total=total)
