"""What the readers of whole articles share: which section cites which entry."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from citewalk.core.document import Document
from citewalk.core.paper import SECTION_SEPARATOR, Paper, Reference

_RANGE_DASH = re.compile(r"[\])]?\s*[-–—−‐]+\s*[\[(]?")
_RELATED_WORK = re.compile(
    r"\b(?:related|prior|previous) (?:work|research|literature|stud)|literature review", re.I
)


@dataclass(frozen=True, slots=True)
class Article:
    paper: Paper
    body: Document


@dataclass(frozen=True, slots=True)
class Link:
    """A citation in the running text."""

    keys: Sequence[str]
    following: str
    """The text up to the next element. A dash there makes a range with the next link."""
    headings: Sequence[str]


def cited_by_section(
    entries: Mapping[str, Reference], links: Iterable[Link], related_work: str
) -> tuple[Reference, ...]:
    """The bibliography, each entry with the sections that cite it. "[3]–[5]" cites 4 as well."""
    places = {key: place for place, key in enumerate(entries)}
    sections: list[dict[str, None]] = [{} for _ in entries]
    range_start = None
    for link in links:
        cited = [places[key] for key in link.keys if key in places]
        between = range(range_start, cited[0]) if cited and range_start is not None else ()
        for place in (*between, *cited) if link.headings else ():
            sections[place][SECTION_SEPARATOR.join(link.headings)] = None
        range_start = cited[-1] if cited and _RANGE_DASH.fullmatch(link.following.strip()) else None
    marked = set(re.findall(r"\[([^][]+)\]", related_work))
    return tuple(
        replace(reference, sections=tuple(cited_in), marker=key if key in marked else "")
        for (key, reference), cited_in in zip(entries.items(), sections, strict=True)
    )


def is_related_work(headings: Sequence[str]) -> bool:
    return any(map(_RELATED_WORK.search, headings))


def section_of(headings: Iterable[str]) -> str:
    return SECTION_SEPARATOR.join(filter(None, headings))


def lines_of(paragraphs: Iterable[tuple[Sequence[str], str]]) -> str:
    """Paragraphs, each given with the headings above it, as running text."""
    return "\n".join(_lines(paragraphs))


def _lines(paragraphs: Iterable[tuple[Sequence[str], str]]) -> Iterator[str]:
    above: Sequence[str] = ()
    for headings, text in paragraphs:
        if text:
            yield from (heading for heading in headings if heading not in above)
            yield text
            above = headings
