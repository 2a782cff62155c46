"""Keyword searches as OpenSearch queries. Words become term queries, so no text is syntax."""

from citewalk.core.dates import DateRange
from citewalk.core.source import Query
from citewalk.library.boolean import Group, Needed
from citewalk.library.opensearch.cluster import Json
from citewalk.library.opensearch.documents import PAPERS, date_filters
from citewalk.text.terms import NAMES, weighted_terms

_MOST_CLAUSES = 900  # a cluster takes 1,024 unless told otherwise


def keyword_query(query: Query, dates: DateRange) -> Json | None:
    """None if there is nothing to search for."""
    weightiest = sorted(weighted_terms(query), key=lambda each: -each[2])[:_MOST_CLAUSES]
    wanted = [
        {"term": {field: {"value": term, "boost": weight}}} for field, term, weight in weightiest
    ]
    if not wanted and not query.authors:
        return None
    filters = [*date_filters(dates), *map(_by_author, query.authors)]
    if query.with_references:
        filters.append({"term": {"has_references": True}})
    least = 0 if query.authors else 1
    return {"bool": {"should": wanted, "filter": filters, "minimum_should_match": least}}


def holding_query(needed: Needed) -> Json:
    """Past the clauses that a cluster takes, it narrows less."""
    while _clauses(needed) > _MOST_CLAUSES:
        if not (isinstance(needed, Group) and needed.needs_all):
            return PAPERS
        needed = min(needed.parts, key=_clauses)
    if isinstance(needed, Group):
        parts = [holding_query(part) for part in needed.parts]
        return {"bool": {"filter" if needed.needs_all else "should": parts}}
    prefixed = [{"prefix": {needed.field: needed.prefix}}] if needed.prefix else []
    return {"bool": {"should": [{"terms": {needed.field: needed.terms}}, *prefixed]}}


def _clauses(needed: Needed) -> int:
    return sum(map(_clauses, needed.parts)) if isinstance(needed, Group) else 2


def phrase(field: str, parts: list[str], slop: int = 0) -> Json:
    return {"match_phrase": {field: {"query": " ".join(parts), "slop": slop}}}


def _by_author(name: str) -> Json:
    """In full in either order, or as the surname beside a word with the right initial."""
    parts = NAMES.analyze(name)
    spellings = [phrase("authors", parts, slop=2)]
    if len(parts) > 1:
        initial = parts[0][0]
        near = [{"match": {"query": parts[-1]}}, {"regexp": {"pattern": f"{initial}.?"}}]
        spellings.append({"intervals": {"authors": {"all_of": {"intervals": near, "max_gaps": 1}}}})
        if len(parts[0]) == 1:  # too many first names share an initial to list them
            spellings.append(phrase("authors", parts[-1:]))
    return {"bool": {"should": spellings}}
