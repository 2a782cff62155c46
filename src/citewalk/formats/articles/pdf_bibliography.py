"""Where a PDF's bibliography is, and where each of its entries starts."""

import re
from collections import Counter
from dataclasses import replace
from itertools import takewhile

from citewalk.core.identity import merge_references
from citewalk.core.ids import parse_id
from citewalk.core.paper import Reference
from citewalk.core.text import title_key
from citewalk.formats.fields.citation_text import ids_in, reference_from_text
from citewalk.formats.io.pdf_text import Line, joined

# As `title_key` spells a heading, so that ornaments and spaced letters don't matter.
_HEADING = re.compile(
    r"(?:\d{1,2}|[ivx]{1,4}|[a-oq-z])?(?:(?:notesand|listof|cited)?references(?:andnotes|cited)?"
    r"|referencelist|bibliogra(?:phy|phie|fia)|(?:literature|works)cited|referencias"
    r"|literatur(?:verzeichnis)?|参考文献)"
)
_AFTER_BIBLIOGRAPHY = re.compile(
    r"\W{0,2}(?i:appendi(?:x|ces)\b|supp(?:lementary|orting) (?:material|information)"
    r"|cite this article|publisher.s note|acknowledge?ments?\b|(?:data|code) availability"
    r"|author contributions|competing interests|figure legends)"
    r"|A\.? [A-Z][A-Za-z]+(?: [A-Za-z]+){0,5}$"
)
_NUMBER = re.compile(
    r"[\[(](\d{1,3})[\])] ?|\[(\d{4})\] ?|(\d{1,4})\.? (?=\D)|(\d{1,4})\.(?=[A-Z])"
)
_STARTS_WITH_AUTHOR = re.compile(
    r"\[[\w+ .,]{2,30}\] |(?!In )(?:(?:van|von|de|der) )*[^\W\d_a-z][\w'’.\xad-]*,?"
    r"(?: (?:[^\W\d_a-z][\w'’.\xad-]*|[a-z]{2,4}(?= [A-Z]))){0,4}?"
    r"(?:,| and | &|\. \(?\d{4}| \(?\d{4}| et al|\. [A-Z])"
)
YEAR = re.compile(r"(?<![\d./-])(?:19|20)\d\d(?![\d/–-])")
_TITLE_AFTER_YEAR = re.compile(r"^\D+\. (?:19|20)\d\d[a-z]?\. (\w.{10,300}?[^.A-Z])\. ")


def running_lines(pages: list[list[Line]]) -> list[tuple[int, str]]:
    """With their pages' numbers. Running heads would land in the middle of a sentence or entry."""

    def shape(line: Line) -> str:
        return re.sub(r"[\d ]+", "", line.text)

    edges = Counter(key for page in pages for key in {*map(shape, page[:2] + page[-2:])})
    first = next(number for number, page in enumerate(pages, 1) if page)
    return [
        (number, line.text)
        for number, page in enumerate(pages, 1)
        for index, line in enumerate(page)
        if number == first or 2 <= index < len(page) - 2 or (shape(line) and edges[shape(line)] < 3)
    ]


def find_bibliography(texts: list[str]) -> tuple[int, slice]:
    """Where the body ends, and the bibliography's lines."""
    headings = [index for index, text in enumerate(texts) if _is_heading(text)]
    # Some journals print no heading, and just start counting.
    ones = [index for index, text in enumerate(texts) if _number(text) == 1]
    for start in [index + 1 for index in headings[-1:]] or ones[:-6:-1]:
        listed = [*takewhile(lambda text: not _AFTER_BIBLIOGRAPHY.match(text), texts[start:])]
        if headings or _is_bibliography(_entries(listed)):
            return start - bool(headings), slice(start, start + len(listed))
    return len(texts), slice(len(texts), len(texts))


def cited_works(bibliography: list[str], own_ids: list[str]) -> tuple[Reference, ...]:
    """The paper's own DOI, printed under the last entry, is not that entry's."""
    references = []
    for entry in map(joined, _entries(bibliography)):
        after_year = _TITLE_AFTER_YEAR.search(entry[:1000])
        found = reference_from_text(entry, title=after_year[1] if after_year else "")
        references.append(replace(found, id="") if found.id in own_ids else found)
        # A second DOI shows that entries have run together.
        dois = [id for id in map(parse_id, ids_in(entry)) if id.startswith("doi:")]
        references += (Reference(id) for id in dois[1:] if id not in own_ids)
    return merge_references(references)


def _is_heading(text: str) -> bool:
    is_sentence_end = text.endswith(".") and text[0].islower()
    return len(text) < 50 and not is_sentence_end and bool(_HEADING.fullmatch(title_key(text)))


def _is_bibliography(entries: list[list[str]]) -> bool:
    """Unlike numbered sections or steps, most entries are short and have a year."""
    dated = sum(len(entry) < 8 and bool(YEAR.search(" ".join(entry))) for entry in entries)
    return dated >= max(2, len(entries) * 0.6)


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
        dated = dated or bool(YEAR.search(line))
    return entries


def _number(line: str) -> int:
    label = _NUMBER.match(line)
    return int(label[label.lastindex or 0]) if label else 0
