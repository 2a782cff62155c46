"""Semantic Scholar, which refuses everyone without a key."""

from sources.standin.boolean import Group, Term
from sources.standin.wire import as_json

from citewalk.core.text import words

_FIELDS = {"": "text", "title": "title", "day": "day"}


def api(standin, request):
    catalogue, params = standin.catalogue, request.params
    if "x-api-key" not in request.headers:
        return as_json({"message": "Too Many Requests.", "code": "429"}, 429)
    if request.headers["x-api-key"] != standin.key:
        return as_json({"message": "Forbidden"}, 403)
    fields, path = params.get("fields", "title").split(","), request.path.removeprefix("paper/")
    if path == "batch":
        return as_json([_paper(_find(catalogue, id), fields) for id in request.json["ids"]])
    if path.startswith("search"):
        return _search(catalogue, path, params, fields)
    id, _, kind = path.rpartition("/")
    if not (record := _find(catalogue, id)):
        return as_json({"error": f"Paper with id {id} not found"}, 404)
    if kind == "citations":
        rows = [{"citingPaper": _paper(citer, fields)} for citer in catalogue.citers(record)]
    elif record.key % 7 == 0:  # withheld by the publisher
        return as_json({"data": None})
    else:
        rows = [
            {"citedPaper": _paper(cited, fields) or {"paperId": None, "title": entry.title}}
            for entry, cited in catalogue.bibliography(record)
        ]
    return as_json({"offset": 0, "data": rows[: int(params.get("limit", 100))]})


def _search(catalogue, path, params, fields):
    size = 1000 if path == "search/bulk" else int(params.get("limit", 100))
    if path == "search" and size > 100:
        return as_json({"error": "Unacceptable query params: limit"}, 400)
    field = "title" if path == "search/match" else ""
    terms = tuple(Term(field, word) for word in words(params["query"]))
    low, _, high = params.get("publicationDateOrYear", ":").partition(":")
    text = Group("OR" if path == "search" else "AND", terms)
    query = Group("AND", (text, Term("day", low or "1000", high=high or "3000")))
    keys = [] if "-" in params["query"] else catalogue.matching(query, _FIELDS)
    start = int(params.get("token", 0))
    rows = [_paper(catalogue.record(key), fields) for key in keys[start : start + size]]
    if path == "search/match":
        return (
            as_json({"data": rows[:1]})
            if rows
            else as_json({"error": "Title match not found"}, 404)
        )
    token = {"token": str(start + size)} if size == 1000 and keys[start + size :] else {}
    return as_json({"total": len(keys), "offset": 0, **token} | ({"data": rows} if rows else {}))


def _find(catalogue, id):
    return catalogue.find(id.replace("PMCID:", "PMC") if ":" in id else f"s2:{id}")


def _paper(record, fields):
    if not record:
        return None
    paper = record.paper
    ids = {"ArXiv": record.arxiv, "PubMed": record.pmid, "DOI": record.doi.upper()}
    known = {
        "externalIds": {name: id for name, id in ids.items() if id},
        "title": paper.title,
        "abstract": paper.abstract if record.key % 3 else None,
        "authors": [{"authorId": None, "name": name} for name in paper.authors],
        "year": record.day.year,
        "publicationDate": paper.published if len(paper.published) == 10 else None,
        "venue": "",
        "journal": None,
        "publicationTypes": None,
    }
    return {"paperId": str(record.key)} | {name: known[name] for name in fields}
