"""Serper, whose free accounts refuse Google's operators."""

from sources.standin.boolean import Group, Term
from sources.standin.wire import as_json

from citewalk.core.text import shorten, words


def api(standin, request):
    if request.headers.get("x-api-key") != standin.key:
        return as_json({"message": "Unauthorized.", "statusCode": 403}, 403)
    text, size, page = request.json["q"], request.json.get("num", 10), request.json.get("page", 1)
    if standin.serper_is_free and ("site:" in text or '"' in text or size > 10):
        message = "Query pattern not allowed for free accounts"
        return as_json({"message": message, "statusCode": 400}, 400)
    plain = " ".join(part for part in text.split() if ":" not in part)  # it only guesses at dates
    query = Group("OR", tuple(Term("", word) for word in words(plain)))
    keys = standin.catalogue.matching(query, {"": "text"}, "arxiv")[size * (page - 1) :][:size]
    hits = [
        {
            "title": f"[{record.arxiv}] {shorten(record.paper.title, 40)} - arXiv",
            "link": f"https://arxiv.org/{('abs', 'pdf', 'html')[record.key % 3]}/{record.arxiv}v1",
            "snippet": shorten(record.paper.abstract, 80),
        }
        for record in map(standin.catalogue.record, keys)
    ]
    blog = {"title": "A blog post", "link": "https://example.org/post", "snippet": ""}
    return as_json({"searchParameters": request.json, "organic": [*hits, blog], "credits": 1})
