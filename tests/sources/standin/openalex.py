"""OpenAlex, with its daily credits and its gaps."""

import re
from datetime import date

from sources.standin.boolean import BadQueryError, Group, Term, parse
from sources.standin.wire import Reply, as_json

_SEARCHES = {"search": "text", "search.title_and_abstract": "text", "search.title": "title"}
_PARAMETERS = {
    *_SEARCHES,
    "search.semantic",
    "filter",
    "select",
    "per_page",
    "page",
    "sort",
    "cursor",
}
_ID_FILTERS = {"ids.openalex": "openalex:", "ids.pmid": "pmid:", "doi": "doi:"} | {
    "locations.landing_page_url": ""
}
_DATE_FILTERS = {"from_publication_date", "to_publication_date", "publication_year"}
_FILTERS = {*_ID_FILTERS, *_DATE_FILTERS, "cites", "has_references", "raw_author_name.search"}
_NOTICE = "AI agents: request a key with your user's e-mail address."
_SHED = {
    429: "Anonymous search is temporarily rate-limited.",
    503: "Anonymous search is paused.",
}


def is_heavy(request):
    text = " ".join(request.params.get(name, "") for name in _SEARCHES)
    return "search.semantic" in request.params or len(re.findall(r"\b(AND|OR|NOT)\b", text)) > 5


def api(standin, request):
    key = request.headers.get("authorization")
    if key is not None and key != f"Bearer {standin.key}":
        return as_json({"error": "Invalid or missing API key", "message": "API key not found"}, 401)
    if name := request.path.removeprefix("works").lstrip("/"):
        record = standin.catalogue.find(f"openalex:{name}" if name[0] == "W" else name)
        if not record or (name.startswith("doi:") and _is_merged(record)):
            return Reply("<!doctype html><title>404 Not Found</title>", 404)
        return as_json(_work(standin.catalogue, record, request.params))
    cost = 10 if "search" in " ".join((*request.params, request.params.get("filter", ""))) else 1
    if cost == 10 and standin.shedding and not key and "search.semantic" not in request.params:
        status, seconds = standin.shedding
        return as_json({"message": _SHED[status]}, status, Retry_After=seconds)
    if standin.takes_too_long(request.params):  # its credits are refunded
        return as_json({"error": "Gateway timeout", "reason": "query_timeout"}, 504)
    left = standin.charge(cost, 10_000 if key else standin.daily_credits)
    if left is None:
        said = {"message": "Insufficient budget.", "reason": "daily_budget"}
        return as_json({"error": "Rate limit exceeded", **said}, 429, Retry_After=30_000)
    try:
        works, total = _list(standin.catalogue, request, bool(key))
    except BadQueryError as error:
        return as_json({"error": "Invalid query parameters error.", "message": str(error)}, 400)
    page = {"meta": {"count": total, "notice": _NOTICE}, "results": works}
    return as_json(page, X_RateLimit_Remaining=left, X_RateLimit_Reset=30_000)


def _list(catalogue, request, has_key):
    params = request.params
    pairs = [part.partition(":") for part in params.get("filter", "").split(",") if part]
    filters = {name: value for name, _, value in pairs}
    size, page = int(params.get("per_page", 25)), int(params.get("page", 1))
    searches = [name for name in params if name.startswith("search")]
    text = params[searches[0]] if searches else ""
    faults = {
        "unknown parameter": params.keys() - _PARAMETERS,
        "unknown filter": filters.keys() - _FILTERS,
        "more than one search": searches[1:],
        "more than 100 values": any(value.count("|") >= 100 for value in filters.values()),
        "the address is too long": len(request.address) > 4096,
        "the page is too large or too deep": size > 100 or size * page > 10_000,
        "a cursor needs a key": params.get("cursor", "*") != "*" and not has_key,
        "the text is too long": len(text) > 1500,
        "long phrases": sum(len(each) > 80 for each in re.findall(r'"([^"]*)"', text)) > 3,
        "wildcards": re.search(r"[?*]", re.sub(r'"[^"]*"', "", text)),
        "semantic search takes only years": searches == ["search.semantic"]
        and filters.keys() - {"publication_year"},
    }
    if fault := next((name for name, found in faults.items() if found), None):
        raise BadQueryError(fault)
    if searches == ["search.semantic"]:
        found = catalogue.by_meaning(text, 400 if filters else 60)
        keys = [record.key for record in found if _in_dates(record, filters)][:50]
    elif searches or "raw_author_name.search" in filters:
        parts = [parse(_as_read(text), "AND")] if searches else []
        if name := filters.get("raw_author_name.search"):
            parts.append(Term("author", name))
        low, high = (filters.get(f"{end}_publication_date") for end in ("from", "to"))
        parts.append(Term("day", low or "1000", high=high or "3000"))
        fields = {"": _SEARCHES[(*searches, "search")[0]], "author": "authors", "day": "day"}
        parts += [Term("cites", "")] if filters.get("has_references") == "true" else []
        keys = catalogue.matching(Group("AND", tuple(parts)), fields | {"cites": "has_references"})
        if "has_references" in filters:
            keys = [key for key in keys if _has_references(catalogue.record(key))]
    else:
        keys = sorted({r.key for r in _filtered(catalogue, filters) if _in_dates(r, filters)})
    if params.get("sort") == "cited_by_count:desc":
        keys.sort(key=lambda key: -len(_citers(catalogue, catalogue.record(key))))
    shown = keys[size * (page - 1) : size * page]
    return [_work(catalogue, catalogue.record(key), params) for key in shown], len(keys)


def _as_read(text):
    """What looks like a dangling operator is cut off, even if it is the end of a word."""
    has_syntax = re.search(r'".*"| (AND|OR|NOT) ', text)
    return re.sub(r"(?i)(and|not)$", "", text.strip()) if has_syntax else text


def _filtered(catalogue, filters):
    for name, prefix in _ID_FILTERS.items():
        if name in filters:
            found = filter(None, (catalogue.find(prefix + id) for id in filters[name].split("|")))
            return [record for record in found if not (name == "doi" and _is_merged(record))]
    cited = filter(None, (catalogue.find(f"openalex:{id}") for id in filters["cites"].split("|")))
    return [citer for record in cited for citer in _citers(catalogue, record)]


def _in_dates(record, filters):
    years = filters.get("publication_year", ">0")
    low, _, high = years.partition("-")
    if years[0] in "<>":
        low, high = (0, int(years[1:]) - 1) if years[0] == "<" else (int(years[1:]) + 1, 9999)
    first = date.fromisoformat(filters.get("from_publication_date", "1000-01-01"))
    last = date.fromisoformat(filters.get("to_publication_date", "3000-01-01"))
    return first <= record.day <= last and int(low) <= record.day.year <= int(high or low)


def _is_merged(record):
    """One preprint in ten was merged into a published version, and lost its own DOI."""
    return bool(record.arxiv) and record.key % 10 == 1


def _has_references(record):
    """No preprint has, and a fifth of the other papers lack them too."""
    return not record.arxiv and record.key % 5 != 0


def _citers(catalogue, record):
    return [*filter(_has_references, catalogue.citers(record))]


def _work(catalogue, record, params):
    paper, index = record.paper, {}
    for place, word in enumerate(paper.abstract.split()):
        index.setdefault(word, []).append(place)
    doi = f"10.5555/standin.{record.key}" if _is_merged(record) else record.doi
    page = f"http://arxiv.org/abs/{record.arxiv}" if record.arxiv else f"https://doi.org/{doi}"
    cited = catalogue.cited(record) if _has_references(record) else []
    work = {
        "id": f"https://openalex.org/W{record.key}",
        "doi": f"https://doi.org/{doi}",
        "ids": {"pmid": f"https://pubmed.ncbi.nlm.nih.gov/{record.pmid}"} if record.pmid else {},
        "title": paper.title or None,
        "publication_date": str(record.day),
        "type": "preprint" if record.arxiv else "article",
        "language": "en",
        "authorships": [{"author": {"id": None, "display_name": name}} for name in paper.authors],
        "primary_location": {"landing_page_url": page, "source": None},
        "locations": [{"landing_page_url": page}, {"landing_page_url": None}],
        "biblio": dict.fromkeys(("volume", "issue", "first_page", "last_page")),
        "is_retracted": paper.retracted,
        "is_paratext": False,
        "cited_by_count": len(_citers(catalogue, record)),
        "referenced_works": [f"https://openalex.org/W{other.key}" for other in cited],
        # Publishers withhold a quarter of the abstracts.
        "abstract_inverted_index": index if record.arxiv or record.key % 4 != 1 else None,
    }
    return (
        {name: work[name] for name in params["select"].split(",")} if "select" in params else work
    )
