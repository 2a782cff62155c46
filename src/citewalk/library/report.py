"""What an import did."""

from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, Literal

Notes = Literal["problems", "merges", "differences", "deletions", "warnings"]


@dataclass(slots=True)
class ImportReport:
    """What an import did. The lists hold the first 10,000 entries."""

    _listed: ClassVar[int] = 10_000
    added: int = 0
    merged: int = 0
    skipped: int = 0
    deleted: int = 0
    full_texts: int = 0
    """The records that came with their full text."""
    problems: list[str] = field(default_factory=list)
    """Why each skipped record was skipped, with its file and place."""
    merges: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    """Where a merged record contradicts its paper, and which value the paper now has."""
    deletions: list[str] = field(default_factory=list)
    """The papers that PubMed has withdrawn, and whether each was deleted or kept."""
    warnings: list[str] = field(default_factory=list)

    @property
    def read(self) -> int:
        return self.added + self.merged + self.skipped

    def note(self, kind: Notes, text: str) -> None:
        if len(notes := getattr(self, kind)) < self._listed:
            notes.append(text)

    def to_dict(self) -> dict[str, Any]:
        return {"read": self.read} | asdict(self)


@dataclass(slots=True, kw_only=True)
class Import(ImportReport):
    """One file, as the library remembers it. The lists hold the first 1,000 entries."""

    _listed: ClassVar[int] = 1_000
    id: str
    """From the file's name and content, so importing it again counts nothing twice."""
    file: str
    at: str = ""
    """When it was first imported, in ISO 8601."""
    bytes: int = 0
