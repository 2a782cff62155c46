"""JATS, the XML of full articles in PubMed Central, Europe PMC and most publishers' archives."""

from collections.abc import Iterator
from pathlib import Path

from citewalk.core.dates import last_day, read_date
from citewalk.core.document import Document, Passage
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
from citewalk.formats.fields.citation_text import reference_from_text
from citewalk.formats.fields.languages import language_code
from citewalk.formats.fields.publication_types import normal_types
from citewalk.formats.io.markup import Element, text_in
from citewalk.formats.io.xml_records import read_elements
from citewalk.formats.records import Entry, Problem, Record

_HREF = "{http://www.w3.org/1999/xlink}href"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_ASIDES = frozenset({"fn", "fig", "table-wrap", "object-id", "supplementary-material"})
_ASIDE_NAMES = {"table-wrap": "Table", "fig": "Figure", "ack": "Acknowledgements"}
_TEXTS = (
    "(body | back | floats-group | floats-wrap)//*[self::p or self::table or "
    "self::title[parent::caption]][not(ancestor::ref-list or ancestor::table)]"
)
_CITATIONS = ("element-citation", "mixed-citation", "citation", "nlm-citation")
_NOT_PUBLICATION = ("pmc-release", "nihms-submitted", "update", "corrected", "retracted")


def read_jats(path: Path) -> Iterator[Record]:
    for found in read_elements(path, ("article",), "JATS"):
        if isinstance(found, Problem):
            yield found
            continue
        origin, element = found
        try:
            article = article_from_jats(element)
            yield Entry(article.paper, origin, article.body)
        except ValueError as error:
            yield Problem(str(origin), str(error))


def article_from_jats(article: Element) -> Article:
    """Raises `ValueError` for an element that describes no article."""
    if namespace := str(article.tag).removesuffix("article"):  # as PMC's harvesting service sends
        for element in article.iter(f"{namespace}*"):
            element.tag = str(element.tag).removeprefix(namespace)
    meta = article.find("front/article-meta")
    if meta is None or not meta.xpath("title-group/article-title | abstract"):
        raise ValueError("the article has no title or abstract in <front><article-meta>.")
    entries = {
        entry.get("id") or str(number): _reference(entry)
        for number, entry in enumerate(article.xpath("body//ref | back//ref"))
    }
    links = (
        Link(link.get("rid", "").split(), link.tail or "", _headings(link))
        for link in article.xpath("body//xref | back//xref")
    )
    paragraphs = [(_headings(p), p) for p in article.xpath("body//p[not(ancestor::p)]")]
    related = [(above, text_in(p, _marked)) for above, p in paragraphs if is_related_work(above)]
    related_work = lines_of(related)
    titles = meta.xpath("title-group/article-title | title-group/subtitle")
    pages = [
        *dict.fromkeys(map(text_in, meta.xpath("fpage | lpage") or meta.xpath("elocation-id")))
    ]
    paper = make_paper(
        ids=map(_id, meta.iterfind("article-id")),
        title=": ".join(filter(None, (text_in(title, _title_part) for title in titles))),
        abstract=_abstract(meta),
        authors=map(_name, meta.xpath("*/contrib[@contrib-type='author' or not(@contrib-type)]")),
        published=_first_appearance(meta),
        venue=text_in(article.find("front/journal-meta//journal-title")),
        volume=text_in(meta.find("volume")),
        issue=text_in(meta.find("issue")),
        pages="-".join(pages),
        keywords=map(text_in, meta.iterfind("kwd-group/kwd")),
        language=language_code(article.get(_LANGUAGE, "")),
        types=normal_types([article.get("article-type", "").replace("-", " ")]),
        retracted=meta.find("*[@related-article-type='retraction-forward']") is not None,
        references=cited_by_section(entries, links, related_work),
        related_work=related_work,
    )
    return Article(paper, Document.of(_passages(article)))


def _passages(article: Element) -> Iterator[Passage]:
    """Paragraphs, captions and rows, also from the appendices and the closing statements."""
    for element in article.xpath(_TEXTS):
        aside = next(element.iterancestors("table-wrap", "fig", "ack"), None)
        name = "" if aside is None else text_in(aside.find("label")).rstrip(".:")
        section = section_of(
            [*_headings(element), name or _ASIDE_NAMES.get(getattr(aside, "tag", ""), "")]
        )
        if element.tag == "table":
            yield from rows_of(element, section, lambda cell: text_in(cell, _title_part))
        elif aside is not None or next(element.iterancestors("p"), None) is None:
            yield Passage(text_in(element, _running), section)


def _id(element: Element) -> str:
    kind, value = element.get("pub-id-type"), text_in(element)
    if kind in ("pmc", "pmcid"):
        return "PMC" + value.removeprefix("PMC")
    return {"pmid": f"pmid:{value}", "doi": value, "arxiv": value}.get(kind or "", "")


def _name(contributor: Element) -> str:
    name = next(contributor.iter("name", "string-name", "collab"), None)
    if name is None or name.find("surname") is None:
        return text_in(name, lambda part: "" if part.tag in ("contrib-group", "xref") else None)
    return ", ".join(filter(None, (text_in(name.find(tag)) for tag in ("surname", "given-names"))))


def _abstract(meta: Element) -> str:
    # Those with a type are teasers, graphical abstracts and lay summaries.
    abstracts = meta.xpath("abstract[not(@abstract-type)]") or meta.findall("abstract")

    def render(part: Element) -> str | None:
        if part.tag != "title":
            return _running(part)
        return "" if part.getparent() is abstracts[0] else f" {text_in(part).rstrip(':.')}: "

    return text_in(abstracts[0], render) if abstracts else ""


def _first_appearance(meta: Element) -> str:
    dates = (
        read_date(" ".join(text_in(date.find(part)) for part in ("year", "month", "day")))
        for date in meta.iterfind("pub-date")
        if date.get("pub-type", date.get("date-type")) not in _NOT_PUBLICATION
    )
    return min(filter(None, dates), key=last_day, default="")


def _reference(entry: Element) -> Reference:
    links = [*map(_id, entry.iter("pub-id")), *(e.get(_HREF, "") for e in entry.iter("ext-link"))]
    title = text_in(next(entry.iter("article-title", "chapter-title", "data-title"), None))
    citation = next(entry.iter(*_CITATIONS), entry)
    if not title and citation.get("publication-type", citation.get("citation-type")) == "book":
        title = text_in(citation.find("source"))
    # Tagged parts often touch, and a DOI would run into the PMID after it.
    text = text_in(citation, lambda part: f" {text_in(part)} " if _is_field(part) else None)
    return reference_from_text(text.replace(" ,", ",").replace(" .", "."), links, title.rstrip("."))


def _is_field(part: Element) -> bool:
    return part.tag not in ("italic", "bold", "sub", "sup", "sc", "name", "person-group")


def _headings(element: Element) -> list[str]:
    sections = reversed([*element.iterancestors("sec", "app")])
    headings = (
        f"{text_in(section.find('label'))} {text_in(section.find('title'), _title_part)}".strip()
        for section in sections
    )
    return [*filter(None, headings)]


def _running(part: Element) -> str | None:
    """Leaves out what interrupts a sentence, and the TeX twin of a MathML formula."""
    if _is_raised_citation(part):
        return f" [{text_in(part, text_in)}]"  # or it would pass for a power
    return "" if part.tag in _ASIDES or _is_tex_document(part) else None


def _is_raised_citation(part: Element) -> bool:
    if part.tag == "xref":
        return part.get("ref-type") == "bibr" and part.find("sup") is not None
    return part.tag == "sup" and part.find("xref[@ref-type='bibr']") is not None


def _is_tex_document(part: Element) -> bool:
    return part.tag == "tex-math" and "\\documentclass" in (part.text or "")


def _title_part(part: Element) -> str | None:
    return "" if part.tag == "xref" or _is_raised_citation(part) else _running(part)


def _marked(part: Element) -> str | None:
    if part.tag == "xref" and part.get("ref-type") == "bibr":
        return " ".join(f"[{key}]" for key in part.get("rid", "").split())
    return None if part.tag == "sup" else _running(part)
