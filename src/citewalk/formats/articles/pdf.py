"""A paper's title, authors, abstract, ids and bibliography, read off its PDF."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise, takewhile
from pathlib import Path

from citewalk.core.ids import parse_id, scheme_of
from citewalk.core.paper import make_paper
from citewalk.core.text import clean, title_key
from citewalk.formats.articles.pdf_bibliography import (
    YEAR,
    cited_works,
    find_bibliography,
    running_lines,
)
from citewalk.formats.articles.pdf_body import body_of_pdf
from citewalk.formats.fields.arxiv_ids import month_of
from citewalk.formats.fields.assembling import split_list
from citewalk.formats.fields.citation_text import ids_in
from citewalk.formats.fields.names import looks_like_a_person
from citewalk.formats.io.files import UnreadableError, read_bytes
from citewalk.formats.io.pdf_text import Line, joined, read_document
from citewalk.formats.records import Entry, Origin, Record

_MAX_MEGABYTES = 256
_MAX_ABSTRACT = 5000
_BANNER = re.compile(
    r"(?:original|research|review|regular|full(?:length)?)?(?:article|paper|research|review)s?"
    r"(?:openaccess)?|openaccess|abstract|.*publicaccess|authormanuscript|arxiv\d.*|\d*"
)
_ABSTRACT = re.compile(
    r"(?:(?i:a ?b ?s ?t ?r ?a ?c ?t|summary)(?: ?[.:—–-]+ ?|$)|(?:Abstract|ABSTRACT) (?=[A-Z]))"
)
_OPENING_LABEL = re.compile(r"(?:background|objectives?|aims?|purpose|motivation)[.:] ", re.I)
_PART = re.compile(r"(?:(?:materials and )?methods?|design|results?|findings|conclusions?)\b", re.I)
_KEYWORDS = re.compile(r"(?:key ?words|index terms)(?: and phrases)?\b[ .:—–-]*", re.IGNORECASE)
_AFTER_ABSTRACT = re.compile(
    r"(?:(?:1|I)\.? ?)?(?i:i ?ntroduction|background)$|(?:1|I)\.? [A-Z][^.]{2,50}$"
    r"|©|[\u2217*†]\s?[A-Z]"
    r"|(?i:ccs concepts|acm reference format|categories and subject|citation:|copyright )"
)
_JOURNAL = re.compile(
    r"\b(?:journal|letters|reviews?|proceedings|transactions|annals|bulletin|reports|bmc|plos"
    r"|frontiers|ieee|access|communications?|advances|archives|acta|nature|sciences?|research"
    r"|editorial|perspective|commentary|case report|chapter)\b",
    re.IGNORECASE,
)
_BETWEEN_NAMES = re.compile(r"[,;·•&\d\u2217*†‡§¶|]|\band\b")
_STAMP = re.compile(r"arXiv:(\S+?)v\d+ \[")
_DATED = re.compile(r"©|copyright|published|proceedings|\bvol(?:ume)?\b|\d{4}[,;] ?\d+[:(]", re.I)


def read_pdf(path: Path) -> Iterator[Record]:
    document = read_document(read_bytes(path, _MAX_MEGABYTES))
    pages = [page for page in document.pages if page]
    if not pages:
        raise UnreadableError("the PDF has no text, as in a scan. Run OCR on it, or give its DOI.")
    title, title_end = _title(pages, document.metadata.get("Title", ""))
    front = [*pages[0][title_end:], *(line for page in pages[1:2] for line in page)]
    lines = running_lines(document.pages)
    texts = [text for _, text in lines]
    end, bibliography = find_bibliography(texts)
    ids = _own_ids(pages, texts[:end], document.metadata)
    paper = make_paper(
        ids=ids,
        title=title,
        abstract=_abstract(front),
        authors=_authors(front),
        published=month_of("".join(ids[:1])) or _year(pages[0]),
        keywords=_keywords(front),
        references=cited_works(texts[bibliography], ids),
    )
    if not (paper.title or paper.abstract or ids):
        raise UnreadableError("no title found in the PDF. Give its DOI or arXiv id instead.")
    body = body_of_pdf(lines[:end] + lines[bibliography.stop :])
    yield Entry(paper, Origin(str(path), format="PDF"), body)


def _title(pages: list[list[Line]], stated: str) -> tuple[str, int]:
    """The title and the index of the line after it."""
    page, body_size = pages[0], _body_size(pages[0])
    if len(stated.split()) > 2:  # metadata is often a file's name, so the page must confirm it
        wanted, keys = title_key(stated), [title_key(line.text) for line in page[:60]]
        for start in range(len(keys)):
            for end in range(start + 1, min(start + 8, len(keys)) + 1):
                if "".join(keys[start:end]) == wanted and page[start].size > body_size:
                    return _unglued(stated, page[start:end]), end
    blocks = []
    for size, group in groupby(enumerate(page), key=lambda item: item[1].size):
        lines = [item for item in group if not _BANNER.fullmatch(title_key(item[1].text))]
        lines = lines if len(lines) <= 8 else lines[:1]
        text = joined([line.text for _, line in lines]).rstrip("\u2217*†‡ ")
        if sum(map(str.isalpha, text)) > 3:
            # A journal's name may be larger, but is short.
            is_long = len(text.split()) > 3 and size > body_size * 1.15
            is_long = is_long and (size > body_size * 1.4 or len(_people(text)) < 2)
            blocks.append((is_long, size, -lines[-1][0] - 1, lines[0][0], text))
    _, _, end, start, title = max(blocks, default=(False, 0, 0, 0, ""))
    if start and _is_main_title(page[start - 1], page[start], pages[:3]):
        main = page[start - 1].text
        title = f"{main}{':' * main[-1].isalnum()} {title}"
    return title, -end


def _unglued(stated: str, lines: list[Line]) -> str:
    """Metadata may lack the space where the printed title breaks."""
    for above, below in pairwise(line.text.split() for line in lines):
        if not above[-1].endswith(("-", "–", "—", "/")):
            glued = f"({re.escape(above[-1])})({re.escape(below[0])})"
            stated = re.sub(glued, r"\1 \2", stated, flags=re.IGNORECASE)
    return stated


def _is_main_title(line: Line, subtitle: Line, pages: list[list[Line]]) -> bool:
    """Unlike a journal's name, it stands close above the rest, and in no imprint."""
    key = title_key(line.text)
    is_close = line.size > subtitle.size and 0 < line.y - subtitle.y < line.size * 2
    dated = (other.text for page in pages for other in page if YEAR.search(other.text))
    is_journal = _JOURNAL.search(line.text) or any(key in title_key(text) for text in dated)
    return is_close and len(key) > 2 and not (is_journal or _BANNER.fullmatch(key))


def _body_size(page: list[Line]) -> float:
    letters: Counter[float] = Counter()
    for line in page:
        letters[line.size] += len(line.text)
    return letters.most_common(1)[0][0]


def _abstract(lines: list[Line]) -> str:
    texts = [line.text for line in lines]
    starts = (
        index
        for opening in (_ABSTRACT, _OPENING_LABEL)
        for index, text in enumerate(texts)
        if opening.match(text)
    )
    start = next(starts, None)
    if start is None:
        return _first_paragraph(lines)
    heading = _ABSTRACT.match(texts[start])
    taken = [texts[start][heading.end() if heading else 0 :]]
    for above, line in pairwise(lines[start:]):
        in_another_type = abs(line.size - above.size) > 0.4 and above.text.endswith(".")
        # The parts of a structured abstract may have headings in a type of their own.
        ended = in_another_type and not _PART.match(line.text)
        ended = ended or bool(_AFTER_ABSTRACT.match(line.text) or _KEYWORDS.match(line.text))
        if ended and len(" ".join(taken)) > 50:
            break
        taken.append(line.text)
    return joined(taken)[:_MAX_ABSTRACT].strip()


def _first_paragraph(lines: list[Line]) -> str:
    """Many journals print the abstract with no heading, in a type of its own."""
    for _, group in groupby(lines, key=lambda line: line.size):
        text = joined([line.text for line in group])
        words = text.split()
        if len(words) > 50 and sum(word.islower() for word in words) > len(words) * 0.7:
            return text[:_MAX_ABSTRACT]
    return ""


def _authors(lines: list[Line]) -> list[str]:
    """The lines of names under the title. A subtitle or an affiliation has another size."""
    authors: list[str] = []
    size = 0.0
    for index, line in enumerate(lines[:80]):
        if _ABSTRACT.match(line.text) or (index > 2 and not authors):
            break
        if not authors or abs(line.size - size) < 0.2:
            names = _people(line.text)
            if authors and not names and len(line.text) > 5:
                break
            authors, size = authors + names, line.size
        elif sum(word.islower() for word in line.text.split()) > 7:
            break
    return authors


def _people(text: str) -> list[str]:
    """Nobody, unless the text holds nothing but names."""
    parts = _BETWEEN_NAMES.split(text.replace("\xad", "-"))
    names = [name for part in parts if len(name := clean(part)) > 1]
    return names if all(map(looks_like_a_person, names)) else []


def _keywords(lines: list[Line]) -> list[str]:
    for index, line in enumerate(lines):
        if label := _KEYWORDS.match(line.text):
            more = takewhile(
                lambda other: other.size == line.size and not _AFTER_ABSTRACT.match(other.text),  # noqa: B023
                lines[index + 1 : index + 2],
            )
            text = joined([line.text[label.end() :], *(other.text for other in more)])
            return [
                word for word in split_list(text.rstrip(".").replace("·", ";")) if len(word) < 80
            ]
    return []


def _year(page: list[Line]) -> str:
    dated = (line.text for line in page if _DATED.search(line.text))
    return max((year for text in dated for year in YEAR.findall(text)[:1]), default="")


def _own_ids(pages: list[list[Line]], body: list[str], metadata: dict[str, str]) -> list[str]:
    """A wrong id would merge two papers, so one that a sentence merely mentions doesn't count."""
    first = [line.text for line in pages[0]]
    ids = [parse_id(stamp[1]) for text in first if (stamp := _STAMP.match(text))]
    uncited = set(body)
    # Some journals print their DOI only under the bibliography, beside "Cite this article".
    everything = [line.text for page in pages for line in page]
    beside_citation = [
        everything[index - 1]
        for index, text in enumerate(everything)
        if text.lower().startswith("cite this article")
    ]
    candidates = [
        metadata.get("Subject", ""),
        *(text for text in first if text in uncited and _is_imprint(text)),
        *beside_citation,
    ]
    dois = (parse_id(id) for text in candidates for id in ids_in(text.replace("\xad", "-")))
    doi = next((id for id in dois if scheme_of(id) == "doi" and not _is_not_a_paper(id)), "")
    return [*filter(None, (*ids[:1], doi))]


def _is_imprint(text: str) -> bool:
    before = text.partition("10.")[0]
    in_a_sentence = (
        len(re.findall(r"(?<!\S)[a-z]{2,}(?= )", before)) > 2 or "(doi" in before.lower()
    )
    return not in_a_sentence or bool(re.match(r"(?i)(?:to )?(?:cite|link|citation)", text))


def _is_not_a_paper(doi: str) -> bool:
    """Data sets at Zenodo, Dryad, Figshare and OSF, and the stand-in in ACM's template."""
    return bool(re.match(r"doi:10\.(?:5281|5061|6084|17605)/|.*(?:nnnn|xxxx)", doi))
