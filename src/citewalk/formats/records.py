"""What a reader yields."""

from dataclasses import dataclass
from typing import NamedTuple

from citewalk.core.document import Document
from citewalk.core.paper import Paper

PUBMED_XML = "PubMed XML"


class Origin(NamedTuple):
    """Where a record stands. It prints as "refs.ris:12" or "hits.xlsx:Sheet1:6"."""

    file: str
    line: int = 0
    """Its first line, or a workbook's row. 0 where the whole file or part is one record."""
    format: str = ""
    part: str = ""
    """A sheet, an archive's member, or "record 7" where records share a line."""

    def __str__(self) -> str:
        return ":".join(str(piece) for piece in (self.file, self.part, self.line) if piece)


@dataclass(frozen=True, slots=True)
class Entry:
    """A paper as one file gives it."""

    paper: Paper
    origin: Origin
    body: Document | None = None
    """Its full text, if the file has that."""


@dataclass(frozen=True, slots=True)
class Problem:
    """A record that could not be read."""

    where: str
    """The file and the place in it, such as "refs.jsonl:12"."""
    message: str

    def __str__(self) -> str:
        return f"{self.where}: {self.message}"


@dataclass(frozen=True, slots=True)
class Deletion:
    """A publisher's notice that a record is withdrawn from its database."""

    id: str
    origin: Origin


Record = Entry | Problem | Deletion
