"""Europe PMC, whose rejections come with status 200."""

from sources.standin.boolean import BadQueryError, parse, terms_in
from sources.standin.wire import Reply, as_json, tag

_FIELDS = {"": "text", "title": "title", "auth": "authors", "first_pdate": "day", "src": "any"} | {
    "ext_id": "pmid:",
    "pmcid": "pmcid:",
    "doi": "doi:",
}


def api(standin, request):
    catalogue, params = standin.catalogue, request.params
    *name, kind = request.path.split("/")
    if kind == "fullTextXML":
        record = catalogue.find(name[0])
        return Reply(_jats(catalogue, record)) if record and record.is_open else Reply(status=500)
    if params.get("format") != "json":
        return Reply("<responseWrapper/>")
    size = int(params.get("pageSize", 25))
    if size > 1000:
        return as_json({"errCode": 404, "errMsg": "Invalid page size provided"})
    if kind == "search":
        return _search(catalogue, params, size)
    record = catalogue.find(f"pmid:{name[1]}")
    if kind == "references":
        entries = catalogue.bibliography(record) if _has_references(catalogue, record) else []
        rows = [
            _row(catalogue, cited) if cited and cited.pmid else {"title": entry.title, "match": "N"}
            for entry, cited in entries
        ]
    else:
        citers = sorted(_citers(catalogue, record), key=lambda citer: citer.day, reverse=True)
        rows = [_row(catalogue, citer) for citer in citers]
    listed = {f"{kind[:-1]}List": {kind[:-1]: rows[:size]}} if rows else {}
    return as_json({"version": "6.9", "hitCount": len(rows), **listed})


def _search(catalogue, params, size):
    try:
        query = parse(params["query"], "AND")
    except BadQueryError:
        return as_json({"errCode": 404, "errMsg": "Invalid query"})
    finds_nothing = any(
        term.field not in _FIELDS or (term.field == "ext_id" and term.is_phrase)
        for term in terms_in(query)
    )
    keys = [] if finds_nothing else catalogue.matching(query, _FIELDS, "pmid")
    start = int(params.get("cursorMark", "*").strip("*+=") or 0)
    is_core = params.get("resultType") == "core"
    records = [_result(catalogue, catalogue.record(key), is_core) for key in keys[start:][:size]]
    page = {"version": "6.9", "hitCount": len(keys), "resultList": {"result": records}}
    page["request"] = {"queryString": params["query"]}
    return as_json(
        page | ({"nextCursorMark": f"+{start + size}=="} if keys[start + size :] else {})
    )


def _has_references(catalogue, record):
    """It has the references of seven papers in ten."""
    return (record.is_open or record.key % 10 < 7) and catalogue.has_references(record)


def _citers(catalogue, record):
    return [c for c in catalogue.citers(record) if c.pmid and (c.is_open or c.key % 10 < 7)]


def _row(catalogue, record):
    return {
        "source": "MED",
        "id": record.pmid,
        "title": f"{record.paper.title}.",
        "authorString": ", ".join(record.paper.authors) + ".",
        "pubYear": record.day.year,
        "citedByCount": len(_citers(catalogue, record)),
    }


def _result(catalogue, record, is_core):
    paper = record.paper
    types = ["Journal Article", *(["Retracted Publication"] if paper.retracted else [])]
    result = _row(catalogue, record) | {
        "pmid": record.pmid,
        "pmcid": record.pmcid,
        "doi": record.doi,
        "pubYear": str(record.day.year),
        "firstPublicationDate": str(record.day),
        "isOpenAccess": "NY"[record.is_open],
        "hasReferences": "NY"[_has_references(catalogue, record)],
    }
    if is_core:
        result["abstractText"] = paper.abstract and f"<p>{paper.abstract}</p>"
        result["pubTypeList"] = {"pubType": types}
        result["authorList"] = {"author": [{"fullName": name} for name in paper.authors]}
    return {name: value for name, value in result.items() if value != ""}


def _jats(catalogue, record):
    sections, references = {}, []
    for number, (entry, cited) in enumerate(catalogue.bibliography(record)):
        title = tag("article-title", cited.paper.title if cited else entry.title)
        has_id = cited and cited.pmid and number % 4  # a quarter give only a title
        id = f'<pub-id pub-id-type="pmid">{cited.pmid}</pub-id>' if has_id else ""
        references.append(
            f'<ref id="B{number}"><element-citation>{title}{id}</element-citation></ref>'
        )
        for section in entry.sections or ("Introduction" if number % 2 else "Discussion",):
            sections.setdefault(section, []).append(f'<xref ref-type="bibr" rid="B{number}"/>')
    body = "".join(
        f"<sec>{tag('title', name)}<p>Others report {', '.join(links)}.</p></sec>"
        for name, links in sections.items()
    )
    title = f"<title-group>{tag('article-title', record.paper.label)}</title-group>"
    return (
        f"<article><front><article-meta>{title}</article-meta></front><body>{body}</body>"
        f"<back><ref-list>{''.join(references)}</ref-list></back></article>"
    )
