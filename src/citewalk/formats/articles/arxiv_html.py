"""The pages that LaTeXML makes from a paper's TeX, as arxiv.org/html and ar5iv serve them."""

import re
from collections.abc import Iterator
from pathlib import Path

from citewalk.core.document import Document, Passage
from citewalk.core.ids import parse_id
from citewalk.core.paper import Reference, make_paper
from citewalk.formats.articles.full_text import (
    Article,
    Link,
    cited_by_section,
    is_related_work,
    lines_of,
    section_of,
)
from citewalk.formats.articles.table_rows import rows_of
from citewalk.formats.fields.arxiv_ids import month_of
from citewalk.formats.fields.citation_text import could_be_title, reference_from_text, trim_title
from citewalk.formats.fields.latex import from_latex
from citewalk.formats.fields.names import looks_like_a_person
from citewalk.formats.io.files import read_bytes
from citewalk.formats.io.markup import Element, parse_html, text_in
from citewalk.formats.records import Entry, Origin, Problem, Record

_MAX_MEGABYTES = 64
_SECTIONS = frozenset(
    f"ltx_{level}"
    for level in ("chapter", "section", "subsection", "subsubsection", "paragraph", "appendix")
)
_ASIDES = frozenset({"ltx_note", "ltx_bib_cited", "ltx_tag_bibitem", "ltx_ERROR", "ltx_pubnotes"})
_TEXTS = frozenset({"ltx_p", "ltx_caption", "ltx_tabular"})
_NOT_BODY = _ASIDES | {"ltx_abstract", "ltx_authors", "ltx_bibliography", "ltx_tabular"}
_STAMP = re.compile(r"arXiv:(\S+?)(?:v(\d+))? +(?:\[\S+\] +)?(\d\d? \w{3} \d{4})")
_WIDE_SPACE = re.compile("[\u2001-\u2003]|\xa0{2,}")  # TeX's \quad parts names too
_BETWEEN_NAMES = re.compile(r",|;|&|\band\b|\|")


def read_arxiv_html(path: Path) -> Iterator[Record]:
    page = read_bytes(path, _MAX_MEGABYTES)
    try:
        article = article_from_html(page)
        yield Entry(article.paper, Origin(str(path), format="arXiv HTML"), article.body)
    except ValueError as error:
        yield Problem(str(path), str(error))


def article_from_html(page: bytes) -> Article:
    """Raises `ValueError` for a page that holds no converted paper."""
    root = parse_html(page)
    document = _find(root, "ltx_document", "article")
    title = "" if document is None else text_in(_find(document, "ltx_title_document"), _running)
    abstract = "" if document is None else _abstract(document)
    if document is None or not (title or abstract) or title == "No content available":
        raise ValueError("no paper in this page. Save the one at arxiv.org/html/ID, or the PDF.")
    entries = {
        item.get("id") or str(number): _reference(item)
        for number, item in enumerate(_all(document, "ltx_bibitem", "li"))
    }
    links = (
        Link([_key(link)], link.tail or "", _headings(cite))
        for cite in _all(document, "ltx_cite", "cite")
        for link in cite.iter("a")
    )
    paragraphs = [(above, p) for p in _all(document, "ltx_p", "p") if (above := _headings(p))]
    related = [(above, text_in(p, _marked)) for above, p in paragraphs if is_related_work(above)]
    related_work = lines_of(related)
    id, published = _identity(root)
    paper = make_paper(
        ids=[id],
        title=title,
        abstract=abstract,
        authors=_authors(document),
        published=published,
        types=["preprint"],
        references=cited_by_section(entries, links, related_work),
        related_work=related_work,
    )
    return Article(paper, Document.of(_passages(document)))


def _passages(document: Element) -> Iterator[Passage]:
    for element in document.iter("p", "figcaption", "table"):
        around = {name for each in element.iterancestors() for name in _classes(each)}
        if _TEXTS.isdisjoint(_classes(element)) or not around.isdisjoint(_NOT_BODY):
            continue
        figure = next(element.iterancestors("figure"), None)
        label = "" if figure is None else text_in(_label(figure)).rstrip(":. ")
        section = section_of([*_headings(element), label])
        if element.tag == "table":
            yield from rows_of(element, section, lambda cell: text_in(cell, _running))
        else:
            yield Passage(text_in(element, _running), section)


def _label(figure: Element) -> Element | None:
    caption = figure.find("figcaption")
    return None if caption is None else _find(caption, "ltx_tag")


def _classes(element: Element) -> list[str]:
    return element.get("class", "").split()


def _all(parent: Element, name: str, tag: str = "*") -> Iterator[Element]:
    return (element for element in parent.iter(tag) if name in _classes(element))


def _find(parent: Element, name: str, tag: str = "*") -> Element | None:
    return next(_all(parent, name, tag), None)


def _key(link: Element) -> str:
    """The visible number is no guide: `bib.bib11` may be shown as [2]."""
    return link.get("href", "").partition("#")[2]


def _identity(root: Element) -> tuple[str, str]:
    """The arXiv id and the date of version 1. A later version's page tells only the month."""
    stamp = _STAMP.search(text_in(root.find(".//*[@id='watermark-tr']")))
    if stamp and stamp[2] == "1":
        return stamp[1], stamp[3]
    addresses = root.xpath(
        "head/base/@href | head/link[@rel='canonical']/@href"
        " | head/meta[@property='og:url']/@content"
    )
    own = [stamp[1]] if stamp else [address.rpartition("/html/")[2] for address in addresses]
    id = next((id for id in map(parse_id, own) if id.startswith("arxiv:")), "")
    return id, month_of(id)


def _abstract(document: Element) -> str:
    abstract = _find(document, "ltx_abstract")
    return text_in(abstract, lambda part: "" if "ltx_title" in _classes(part) else _running(part))


def _authors(document: Element) -> list[str]:
    def render(part: Element) -> str | None:
        if part.tag == "br":
            return "\0"
        return "|" if part.tag in ("math", "sup") or _ASIDES.intersection(_classes(part)) else None

    authors: list[str] = []
    for block in _all(document, "ltx_personname"):
        for element in block.iter():
            element.text = _WIDE_SPACE.sub("&", element.text or "")
            element.tail = _WIDE_SPACE.sub("&", element.tail or "")
        first, *others = (line.strip() for line in text_in(block, render).strip("\0 ").split("\0"))
        names = [name for name in _names(first) if 1 < len(name.split()) < 6 and "@" not in name]
        for line in others:
            # An affiliation's mark stands before it, and a person's after. One person with no
            # mark is followed by an address, which may well look like a name.
            goes_on = "|" in line or min(len(_names(line)), len(names)) > 1 or first.endswith(",")
            if line.startswith("|") or not (
                goes_on and all(map(looks_like_a_person, _names(line)))
            ):
                break
            names += _names(line)
        authors += names
    return authors


def _names(line: str) -> list[str]:
    return [*filter(None, (name.strip(" *†‡") for name in _BETWEEN_NAMES.split(line)))]


def _headings(element: Element) -> list[str]:
    headings = (
        text_in(
            next((child for child in section if "ltx_title" in _classes(child)), None), _running
        )
        for section in reversed([*element.iterancestors()])
        if _SECTIONS.intersection(_classes(section))
    )
    return [heading.rstrip(".:") for heading in headings if heading]


def _reference(item: Element) -> Reference:
    links = [link.get("href", "") for link in item.iter("a")]
    links += map(text_in, _all(item, "ltx_bib_external"))  # an arXiv number may stand bare there
    blocks = [text for block in _all(item, "ltx_bibblock") if (text := text_in(block, _running))]
    title = text_in(_find(item, "ltx_bib_title"), _running)
    if not title and len(blocks) > 1 and _find(item, "ltx_bib_author") is None:
        second = trim_title(blocks[1])  # authors, title, venue
        title = second if could_be_title(second) and not second.startswith("In Proc") else ""
    return reference_from_text(text_in(item, _spaced), links, title)


def _running(part: Element) -> str | None:
    if part.tag == "math":
        return from_latex(part.get("alttext", ""))
    return "" if _ASIDES.intersection(_classes(part)) else None


def _spaced(part: Element) -> str | None:
    is_block = "ltx_bibblock" in _classes(part) and "ltx_bib_cited" not in _classes(part)
    return f" {text_in(part, _running)} " if is_block else _running(part)


def _marked(part: Element) -> str | None:
    if "ltx_cite" in _classes(part):
        return " ".join(f"[{_key(link)}]" for link in part.iter("a"))
    return _running(part)
