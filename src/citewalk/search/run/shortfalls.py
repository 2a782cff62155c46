"""What a finished search could not do of what its request asked."""

from collections import Counter
from collections.abc import Iterator

from citewalk.core.text import shorten
from citewalk.search.run.actions import Citing, Expand, Lookup
from citewalk.search.run.filters import is_unknown
from citewalk.search.run.state import Run
from citewalk.text.boolean_intent import doubts

_SHORTEST_TITLE = 4


def shortfalls(run: Run) -> Iterator[str]:
    if run.only_new:
        return
    request, eligible = run.request, run.eligible()
    if not eligible:
        yield from _of_an_empty_result(run)
    for each in request.filters:
        if eligible and all(is_unknown(each, candidate.paper) for candidate in eligible):
            yield f'No paper shown records its {each.field}, so "{each}" could not be checked.'
    if request.boolean and (run.options.sources or not run.options.library):
        yield (
            "Live services were searched by plain words, and their hits checked against the "
            "Boolean query, so some are missing. For all of them: --verbatim --source NAME."
        )
    if request.boolean or not run.options.verbatim:
        yield from doubts(request.text, was_boolean=bool(request.boolean))
    yield from _of_single_steps(run)


def _of_an_empty_result(run: Run) -> Iterator[str]:
    papers = [candidate.paper for candidate in run.candidates]
    causes = Counter(map(run.filtered_by, papers))
    if authors := " and ".join(run.request.authors):
        yield f'No paper by "{authors}" was found. If that is no author, leave out "by".'
    elif causes["publication type"] or causes["type"]:
        seen = sorted({kind for paper in papers for kind in paper.types})
        yield f"No paper has that type. The papers found have: {', '.join(seen)}."
    elif causes["venue"]:
        venues = Counter(paper.venue for paper in papers if paper.venue).most_common(5)
        yield f"No paper has that venue. Most are from: {'; '.join(name for name, _ in venues)}."
    elif run.request.filters and len(papers) > len(run.header.linked):
        yield f"No paper found passes the filters: {'; '.join(map(str, run.request.filters))}."


def _of_single_steps(run: Run) -> Iterator[str]:
    found = Counter(finding.step.number for c in run.candidates for finding in c.findings)
    linked = {paper.id: shorten(paper.label, 60) for paper in run.header.linked.values()}
    for step in (step for step in run.steps if step.state == "done"):
        action, number = step.action, found[step.number]
        if isinstance(action, Lookup) and not number and _is_a_title(action.title):
            title = shorten(action.title, 80)
            yield f'No source holds a paper titled "{title}". It was searched as a topic.'
        if (
            step.round
            or step.note
            or not (isinstance(action, Citing | Expand) and action.paper in linked)
        ):
            continue
        title = linked[action.paper]
        if isinstance(action, Expand) and not number:
            yield f'No source holds the papers that "{title}" cites.'
        elif isinstance(action, Citing) and (number >= action.limit or not run.options.library):
            yield f'{number:,} papers that cite "{title}" were fetched. There may be more.'


def _is_a_title(text: str) -> bool:
    long_words = [word for word in text.split() if len(word) > 3]
    is_short = len(text.split()) < _SHORTEST_TITLE or len(long_words) < 2
    return not is_short and all(word[0].isupper() for word in long_words)
