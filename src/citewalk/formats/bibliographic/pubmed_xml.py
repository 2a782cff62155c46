"""PubMed's XML: baseline and update files, exports, and the replies of E-utilities."""

from collections.abc import Iterator
from pathlib import Path

from citewalk.core.dates import last_day, read_date
from citewalk.core.paper import Paper, Reference, make_paper
from citewalk.formats.fields.citation_text import best_id, reference_from_text
from citewalk.formats.fields.languages import language_code
from citewalk.formats.io.markup import Element, text_in
from citewalk.formats.io.xml_records import read_elements
from citewalk.formats.records import PUBMED_XML, Deletion, Entry, Problem, Record

ARTICLE_TAGS = ("PubmedArticle", "PubmedBookArticle")
_DELETION_TAGS = ("DeleteCitation", "DeleteDocument")
_ID_PREFIXES = {"pubmed": "pmid:", "doi": "", "pmc": "", "pmcid": "PMC", "arxiv": ""}
_NO_TITLE = ("", "[Not Available].", "[Not Available]")


def read_pubmed_xml(path: Path) -> Iterator[Record]:
    for found in read_elements(path, (*ARTICLE_TAGS, *_DELETION_TAGS), PUBMED_XML):
        if isinstance(found, Problem):
            yield found
            continue
        origin, element = found
        if element.tag in _DELETION_TAGS:
            yield from (Deletion(f"pmid:{text_in(pmid)}", origin) for pmid in element.iter("PMID"))
        elif (paper := paper_from_pubmed(element)).text:
            yield Entry(paper, origin)
        else:
            yield Problem(str(origin), f"{paper.id} has neither a title nor an abstract.")


def paper_from_pubmed(record: Element) -> Paper:
    """A `PubmedArticle` or a `PubmedBookArticle`."""
    citation = _first(record, "MedlineCitation", "BookDocument")
    article = _first(citation, "Article")
    titles = (article.find(path) for path in ("ArticleTitle", "VernacularTitle", "Book/BookTitle"))
    types = [text_in(kind).lower() for kind in article.iter("PublicationType")]
    keywords = citation.xpath("MeshHeadingList/*/DescriptorName | KeywordList/Keyword")
    return make_paper(
        ids=[
            f"pmid:{text_in(citation.find('PMID'))}",
            # Not a deep search: the reference list holds other papers' ids.
            *_ids(record, "*/ArticleIdList/ArticleId"),
            *map(text_in, article.xpath("ELocationID[@EIdType='doi' and not(@ValidYN='N')]")),
        ],
        title=next((title for title in map(text_in, titles) if title not in _NO_TITLE), ""),
        abstract=_abstract(article, "Abstract") or _abstract(citation, "OtherAbstract"),
        authors=_authors(article) or _authors(_first(article, "Book")),
        published=_first_appearance(article),
        venue=text_in(article.find("Journal/Title")) or text_in(article.find("Book/BookTitle")),
        volume=text_in(article.find("Journal/JournalIssue/Volume")),
        issue=text_in(article.find("Journal/JournalIssue/Issue")),
        pages=text_in(article.find("Pagination/MedlinePgn")),
        keywords=[*dict.fromkeys(map(text_in, keywords))],
        language=language_code(text_in(article.find("Language"))),
        types=[*types, "book chapter" if article.find("ArticleTitle") is not None else "book"]
        if record.tag == "PubmedBookArticle"
        else types,
        retracted="retracted publication" in types
        or citation.find("CommentsCorrectionsList/*[@RefType='RetractionIn']") is not None,
        references=[_reference(entry) for entry in record.iter("Reference")],
    )


def _first(parent: Element, *tags: str) -> Element:
    """The child with one of these tags. Books lack some levels, so the parent stands in."""
    return next(parent.iterchildren(*tags), parent)


def _ids(parent: Element, path: str) -> list[str]:
    return [
        _ID_PREFIXES[kind] + text_in(id)
        for id in parent.iterfind(path)
        if (kind := id.get("IdType", "pubmed")) in _ID_PREFIXES
    ]


def _abstract(parent: Element, tag: str) -> str:
    parts = (
        (part.get("Label", "UNLABELLED"), text_in(part))
        for part in parent.iterfind(f"{tag}[1]/AbstractText")
    )
    return " ".join(
        text if label in ("UNLABELLED", "") else f"{label}: {text}" for label, text in parts if text
    )


def _authors(parent: Element) -> list[str]:
    names = []
    for author in parent.iterfind("AuthorList/Author"):
        parts = {part.tag: text_in(part) for part in author if part.tag != "AffiliationInfo"}
        person = (parts.get("LastName"), parts.get("ForeName") or parts.get("Initials"))
        if author.get("ValidYN") != "N":
            names.append(", ".join(filter(None, person)) or parts.get("CollectiveName", ""))
    return names


def _first_appearance(article: Element) -> str:
    """The earlier of the online and the print date. A chapter's beats its book's."""
    places = article.xpath("Journal/JournalIssue/PubDate | ArticleDate | ContributionDate")
    dates = (
        read_date(" ".join(text_in(part) for part in place if part.tag != "Season"))
        for place in places or article.findall("Book/PubDate")
    )
    return min(filter(None, dates), key=last_day, default="")


def _reference(entry: Element) -> Reference:
    if id := best_id(_ids(entry, "ArticleIdList/ArticleId")):
        return Reference(id)
    return reference_from_text(text_in(entry.find("Citation")))
