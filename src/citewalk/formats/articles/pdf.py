"""A paper's title, authors, abstract, ids and bibliography, read off its PDF."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, takewhile
from pathlib import Path

from xopen import xopen

from citewalk.core.identity import merge_references
from citewalk.core.ids import parse_id, scheme_of
from citewalk.core.paper import Reference, make_paper
from citewalk.core.text import clean, title_key
from citewalk.formats.corpora.arxiv_snapshot import month_of
from citewalk.formats.fields.assembling import split_list
from citewalk.formats.fields.citation_text import ids_in, reference_from_text
from citewalk.formats.fields.names import is_organisation
from citewalk.formats.io.files import UnreadableError
from citewalk.formats.io.pdf_text import Line, read_document
from citewalk.formats.records import Entry, Origin, Record

_MAX_BYTES = 256 * 2**20
_MAX_ABSTRACT = 5000
_BANNER = re.compile(
    r"(?:original|research|review|regular|full(?:length)?)?(?:article|paper|research|review)s?"
    r"(?:openaccess)?|openaccess|abstract|.*publicaccess|authormanuscript|arxiv\d.*|\d*"
)
_ABSTRACT = re.compile(
    r"(?:(?i:a ?b ?s ?t ?r ?a ?c ?t|summary)(?: ?[.:—–-]+ ?|$)|(?:Abstract|ABSTRACT) (?=[A-Z]))"
)
_OPENING_LABEL = re.compile(r"(?:background|objectives?|aims?|purpose|motivation)[.:] ", re.I)
_KEYWORDS = re.compile(r"(?:key ?words|index terms)(?: and phrases)?\b[ .:—–-]*", re.IGNORECASE)
_AFTER_ABSTRACT = re.compile(
    r"(?:(?:1|I)\.? ?)?(?i:i ?ntroduction|background)$|(?:1|I)\.? [A-Z][^.]{2,50}$"
    r"|©|[\u2217*†]\s?[A-Z]"
    r"|(?i:ccs concepts|acm reference format|categories and subject|citation:|copyright )"
)
_BIBLIOGRAPHY = re.compile(
    r"(?:[\dIVX]+\.? )?"
    r"(?:r ?eferences(?: and notes| cited)?|bibliography|(?:literature|works) cited):?",
    re.IGNORECASE,
)
_AFTER_BIBLIOGRAPHY = re.compile(
    r"(?i:appendi(?:x|ces)\b|supplementary (?:material|information)|cite this article"
    r"|publisher.s note)"
    r"|A\.? [A-Z][A-Za-z]+(?: [A-Za-z]+){0,5}$"
)
_NUMBER = re.compile(r"\[(\d{1,4})\] ?|(\d{1,4})\.? (?=\D)|(\d{1,4})\.(?=[A-Z])")
_STARTS_WITH_AUTHOR = re.compile(
    r"\[[\w+ .,]{2,30}\] |(?!In )(?:(?:van|von|de|der) )*[^\W\d_a-z][\w'’.\xad-]*,?"
    r"(?: (?:[^\W\d_a-z][\w'’.\xad-]*|[a-z]{2,4}(?= [A-Z]))){0,4}?"
    r"(?:,| and | &|\. \(?\d{4}| \(\d{4}|\. [A-Z])"
)
_LOOSE_ACCENT = re.compile(
    "(?<=[a-zA-Z]) [\xa8\xb4\u02dc\u02c7] (?=[a-z])"
)  # as older TeX sets them
_YEAR = re.compile(r"(?<![\d./-])(?:19|20)\d\d(?![\d/–-])")
_TITLE_AFTER_YEAR = re.compile(r"^\D+\. (?:19|20)\d\d[a-z]?\. (\w.{10,300}?[^.A-Z])\. ")
_STAMP = re.compile(r"arXiv:(\S+?)v\d+ \[")
_DATED = re.compile(r"©|copyright|published|proceedings|\bvol(?:ume)?\b|\d{4}[,;] ?\d+[:(]", re.I)


def read_pdf(path: Path) -> Iterator[Record]:
    with xopen(path, "rb", threads=0) as file:
        content = file.read(_MAX_BYTES)
    if len(content) == _MAX_BYTES:
        raise UnreadableError("the PDF is over 256 MB.")
    document = read_document(content)
    pages = [page for page in document.pages if page]
    if not pages:
        raise UnreadableError("the PDF has no text, as in a scan. Run OCR on it, or give its DOI.")
    title, title_end = _title(pages[0], document.metadata.get("Title", ""))
    front = [*pages[0][title_end:], *(line for page in pages[1:2] for line in page)]
    body, bibliography = _body_and_bibliography(pages)
    ids = _own_ids(pages, body, document.metadata)
    arxiv_id = next((id.partition(":")[2] for id in ids if scheme_of(id) == "arxiv"), "")
    entries = [_reference(_joined(entry), ids) for entry in _entries(bibliography)]
    elsewhere = map(parse_id, ids_in(_joined([line.text for page in pages for line in page])))
    references = merge_references(entries, (Reference(id) for id in elsewhere if id))
    paper = make_paper(
        ids=ids,
        title=title,
        abstract=_abstract(front),
        authors=_authors(front),
        published=month_of(arxiv_id) or _year(pages[0]),
        keywords=_keywords(front),
        references=[reference for reference in references if reference.id not in ids],
    )
    if not (paper.title or paper.abstract or ids):
        raise UnreadableError("no title found in the PDF. Give its DOI or arXiv id instead.")
    yield Entry(paper, Origin(str(path), format="PDF"))


def _title(page: list[Line], stated: str) -> tuple[str, int]:
    """The title and the index of the line after it."""
    wanted = title_key(stated)
    if len(stated.split()) > 2:  # metadata is often a file's name, so the page must confirm it
        keys = [title_key(line.text) for line in page[:60]]
        for start in range(len(keys)):
            for end in range(start + 1, min(start + 8, len(keys)) + 1):
                if "".join(keys[start:end]) == wanted and page[start].size > _body_size(page):
                    return stated, end
    blocks = []
    for size, group in groupby(enumerate(page), key=lambda item: item[1].size):
        lines = [item for item in group if not _BANNER.fullmatch(title_key(item[1].text))]
        lines = lines if len(lines) <= 8 else lines[:1]
        text = _joined([line.text for _, line in lines]).rstrip("\u2217*†‡ ")
        if sum(map(str.isalpha, text)) > 3:
            # A journal's name may be larger, but is short.
            is_long = len(text.split()) > 3 and size > _body_size(page) * 1.15
            blocks.append((is_long, size, -lines[-1][0] - 1, text))
    _, _, end, title = max(blocks, default=(False, 0, 0, ""))
    return title, -end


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
    for line in lines[start + 1 :]:
        ended = _AFTER_ABSTRACT.match(line.text) or _KEYWORDS.match(line.text)
        if ended and len(" ".join(taken)) > 50:
            break
        taken.append(line.text)
    return _joined(taken)[:_MAX_ABSTRACT].strip()


def _first_paragraph(lines: list[Line]) -> str:
    """Many journals print the abstract with no heading, in a type of its own."""
    for _, group in groupby(lines, key=lambda line: line.size):
        text = _joined([line.text for line in group])
        words = text.split()
        if len(words) > 50 and sum(word.islower() for word in words) > len(words) * 0.7:
            return text[:_MAX_ABSTRACT]
    return ""


def _authors(lines: list[Line]) -> list[str]:
    """The lines under the title, for as long as they hold nothing but names."""
    authors: list[str] = []
    for line in lines[:20]:
        parts = re.split(r"[,;·•&\d\u2217*†‡§¶]|\band\b", line.text.replace("\xad", "-"))
        names = [name for part in parts if len(name := clean(part)) > 1]
        if not all(map(_looks_like_a_name, names)):
            break
        authors += names
    return authors


def _looks_like_a_name(text: str) -> bool:
    words = text.split()
    capitalised = text[0].isupper() and words[-1][0].isupper()
    return 2 <= len(words) <= 5 and capitalised and not (is_organisation(text) or ":" in text)


def _keywords(lines: list[Line]) -> list[str]:
    for index, line in enumerate(lines):
        if label := _KEYWORDS.match(line.text):
            more = takewhile(
                lambda other: other.size == line.size and not _AFTER_ABSTRACT.match(other.text),  # noqa: B023
                lines[index + 1 : index + 2],
            )
            text = _joined([line.text[label.end() :], *(other.text for other in more)])
            return [
                word for word in split_list(text.rstrip(".").replace("·", ";")) if len(word) < 80
            ]
    return []


def _year(page: list[Line]) -> str:
    dated = (line.text for line in page if _DATED.search(line.text))
    return max((year for text in dated for year in _YEAR.findall(text)[:1]), default="")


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


def _body_and_bibliography(pages: list[list[Line]]) -> tuple[list[str], list[str]]:
    def shape(line: Line) -> str:
        return re.sub(r"[\d ]+", "", line.text)

    edges = Counter(key for page in pages for key in {*map(shape, page[:2] + page[-2:])})
    texts = [
        line.text
        for number, page in enumerate(pages)
        for index, line in enumerate(page)
        # Running heads and page numbers would land in the middle of an entry.
        if number == 0 or 2 <= index < len(page) - 2 or (shape(line) and edges[shape(line)] < 3)
    ]
    headings = [index for index, text in enumerate(texts) if _BIBLIOGRAPHY.fullmatch(text)]
    if not headings:
        return texts, []
    listed = takewhile(lambda text: not _AFTER_BIBLIOGRAPHY.match(text), texts[headings[-1] + 1 :])
    return texts[: headings[-1]], [*listed]


def _entries(lines: list[str]) -> list[list[str]]:
    numbered = any(_number(line) == 1 for line in lines[:3])
    entries: list[list[str]] = []
    dated = False
    for line in lines:
        if numbered:
            # Only the next number counts: a line may also start with a volume or a year.
            starts = _number(line) == len(entries) + 1
        else:
            ended = not entries or (dated and re.search(r"[.\d/)]$", entries[-1][-1]))
            starts = bool(ended and _STARTS_WITH_AUTHOR.match(line))
        if starts:
            entries.append([_NUMBER.sub("", line, count=1) if numbered else line])
            dated = False
        elif entries:
            entries[-1].append(line)
        dated = dated or bool(_YEAR.search(line))
    return entries


def _reference(entry: str, own_ids: list[str]) -> Reference:
    """The paper's own DOI, printed under the last entry, is not that entry's."""
    after_year = _TITLE_AFTER_YEAR.search(entry[:1000])
    reference = reference_from_text(entry, title=after_year[1] if after_year else "")
    return replace(reference, id="") if reference.id in own_ids else reference


def _number(line: str) -> int:
    label = _NUMBER.match(line)
    return int(label[label.lastindex or 0]) if label else 0


def _joined(lines: list[str]) -> str:
    """Running text, with the words and the ids that were broken across lines made whole."""
    text = _LOOSE_ACCENT.sub("", "\n".join(lines))
    text = re.sub(r"(?<=doi\.org/10\.)\n|(?<=doi:10\.)\n|(?<=arXiv:\d{4}\.)\n", "", text)
    text = re.sub(r"(\b10\.\d{4,9}/(?:\S{0,200}[/_(-])?)\n", r"\1", text)
    text = re.sub(
        r"(\b10\.\d{4,9}/\S{0,200}\.)\n(?=[a-z\d][^\s:]*\d\S*[^\s.]\.?(?:\s|$))", r"\1", text
    )
    text = re.sub(r"\b10\.\d{4,9}/\S+", lambda doi: doi[0].replace("\xad", "-"), text)
    return (
        re.sub(r"(\w{1,40})\xad(\w{1,40})", _unbroken, text).replace("\xad", "-").replace("\n", " ")
    )


def _unbroken(word: re.Match[str]) -> str:
    return word[1] + ("" if word[2][0].islower() else "-") + word[2]
