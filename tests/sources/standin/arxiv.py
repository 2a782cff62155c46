"""The arXiv API, and the full texts of arxiv.org and ar5iv."""

import re
from html import escape

from sources.standin.boolean import BadQueryError, parse, terms_in
from sources.standin.wire import Reply, tag

from citewalk.core.paper import SECTION_SEPARATOR

_FIELDS = {"": "text", "all": "text", "abs": "text", "ti": "title", "au": "authors"} | {
    "submitteddate": "day",
    "cat": "any",
}
_ID = re.compile(r"(\d{4}\.\d{4,5}|(?:astro-ph|cs|math|hep-th|quant-ph)/\d{7})(v\d+)?")


def api(standin, request):
    catalogue, params = standin.catalogue, request.params
    if "accept" not in request.headers or request.headers.get("accept-encoding") != "gzip":
        return Reply(status=406)
    start, size = int(params.get("start", 0)), int(params.get("max_results", 10))
    if not size or size > 2000 or start + size > 10_000:
        return _error("internal error", 500)
    if ids := params.get("id_list"):
        for id in ids.split(","):
            if not _ID.fullmatch(id):
                return _error(f"incorrect id format for {id}")
        found = filter(None, (catalogue.find(f"arxiv:{id}") for id in ids.split(",")))
        keys = sorted(record.key for record in found)
    else:
        try:
            query = parse(params.get("search_query", ""), "OR", group_right=True)
        except BadQueryError:
            return _error("Invalid query string")
        for term in terms_in(query):
            if term.field not in _FIELDS or re.search(r"(^|\s)[?*]", term.text):
                return _error("Invalid query string")
            if term.field == "submitteddate" and not (term.text + term.high).isdigit():
                return _error("internal error", 500)
        keys = catalogue.matching(query, _FIELDS, "arxiv")
    entries = "".join(_entry(catalogue.record(key)) for key in keys[start : start + size])
    title = f"arXiv Query: search_query={params.get('search_query', '')}&id_list=&start={start}"
    return Reply(feed(entries, len(keys), start, title))


def feed(entries, total, start=0, title=""):
    return (
        '<feed xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/" '
        f'xmlns="http://www.w3.org/2005/Atom">{tag("title", title)}'
        f"<opensearch:totalResults>{total}</opensearch:totalResults>"
        f"<opensearch:startIndex>{start}</opensearch:startIndex>{entries}</feed>"
    )


def ar5iv(standin, request):
    """It lacks a quarter of the papers: the newest ones, and those without TeX."""
    record = standin.catalogue.find(f"arxiv:{request.path}")
    if not record or record.key % 4 == 0:
        return Reply(status=307, headers={"Location": f"{standin.address}/abs/{request.path}"})
    return Reply(_page(standin.catalogue, record))


def html(standin, request):
    record = standin.catalogue.find(f"arxiv:{request.path}")
    if not record or record.key % 12 == 0:
        return Reply("<html><body>No HTML for this paper</body></html>", 404)
    return Reply(_page(standin.catalogue, record))


def _error(message, status=400):
    entry = f"<id>https://arxiv.org/api/errors#x</id><title>Error</title>{tag('summary', message)}"
    return Reply(feed(f"<entry>{entry}</entry>", 1), status)


def _entry(record):
    paper = record.paper
    authors = "".join(f"<author>{tag('name', name)}</author>" for name in paper.authors)
    return (
        f"<entry><id>http://arxiv.org/abs/{record.arxiv}v2</id>{tag('title', paper.title)}"
        f"{tag('summary', paper.abstract)}<published>{record.day}T12:00:00Z</published>"
        f"{authors}</entry>"
    )


def _page(catalogue, record):
    """Untyped entries in several blocks, of which only a third give an arXiv id."""
    sections, items = {}, []
    for number, (entry, cited) in enumerate(catalogue.bibliography(record)):
        has_id = cited and cited.arxiv and number % 3 == 0
        venue = f"arXiv preprint arXiv:{cited.arxiv}" if has_id else "In Proceedings"
        blocks = (
            ("A. Author and B. Author.", f"{entry.title or cited.paper.title}.", f"{venue}, 2020.")
            if entry.title or cited
            else ()
        )
        spans = "".join(f'<span class="ltx_bibblock">{escape(block)}</span>' for block in blocks)
        items.append(f'<li class="ltx_bibitem" id="bib.bib{number}">{spans}</li>')
        for section in entry.sections or ("1 Introduction",):
            link = f'<cite class="ltx_cite">[<a href="#bib.bib{number}">0</a>]</cite>'
            sections.setdefault(section, []).append(link)
    body = "".join(
        _section(name.split(SECTION_SEPARATOR), links) for name, links in sections.items()
    )
    return (
        '<html><body><article class="ltx_document">'
        f'<h1 class="ltx_title ltx_title_document">{escape(record.paper.title)}</h1>{body}'
        f'<ul class="ltx_biblist">{"".join(items)}</ul></article></body></html>'
    )


def _section(headings, links, kind="ltx_section"):
    if not headings:
        return f'<p class="ltx_p">Earlier work includes {" and ".join(links)}.</p>'
    inner = _section(headings[1:], links, "ltx_subsection")
    return (
        f'<section class="{kind}"><h2 class="ltx_title">{escape(headings[0])}</h2>{inner}</section>'
    )
