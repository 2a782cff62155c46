"""A paper's text as passages, each of which knows where it stands."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from citewalk.core.text import clean

TITLE, ABSTRACT = "Title", "Abstract"


@dataclass(frozen=True, slots=True)
class Passage:
    """A paragraph or a table's row, or a part of one. Its text is the paper's own."""

    text: str
    section: str = ""
    """Such as "3 Results > 3.1 Pain"; "" where the paper has no headings."""
    page: int | None = None
    """Of a PDF, counted from 1."""
    start: int = 0
    """Where it begins in `Document.text`."""
    labelled: str = ""
    """A table's row with each cell after its column's heading. It is for reading, not quoting."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_body(self) -> bool:
        return self.section not in (TITLE, ABSTRACT)


@dataclass(frozen=True, slots=True)
class Document:
    passages: tuple[Passage, ...] = ()

    @classmethod
    def of(cls, passages: Iterable[Passage]) -> Self:
        """The way in for outside text: it is cleaned, and each passage gets its offset."""
        placed: list[Passage] = []
        for each in passages:
            if text := clean(each.text):
                start = placed[-1].end + 1 if placed else 0
                placed.append(
                    Passage(text, clean(each.section), each.page, start, clean(each.labelled))
                )
        return cls(tuple(placed))

    def __bool__(self) -> bool:
        return bool(self.passages)

    def __add__(self, other: "Document") -> "Document":
        shift = self.passages[-1].end + 1 if self else 0
        moved = (replace(each, start=each.start + shift) for each in other.passages)
        return Document((*self.passages, *moved))

    @property
    def text(self) -> str:
        """Each passage on a line of its own."""
        return "\n".join(each.text for each in self.passages)


def place_of(section: str, page: int | None) -> str:
    return ", ".join(filter(None, (section, f"p. {page}" if page else "")))
