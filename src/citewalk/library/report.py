"""What an import did."""

from dataclasses import dataclass, field
from typing import Any

_LISTED = 10_000


@dataclass(slots=True)
class ImportReport:
    """What an import did. The lists hold the first 10,000 entries."""

    added: int = 0
    merged: int = 0
    skipped: int = 0
    deleted: int = 0
    problems: list[str] = field(default_factory=list)
    """Why each skipped record was skipped, with its file and place."""
    merges: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def read(self) -> int:
        return self.added + self.merged + self.skipped

    def to_dict(self) -> dict[str, Any]:
        counts = ("read", "added", "merged", "skipped", "deleted")
        return {name: getattr(self, name) for name in (*counts, "problems", "merges", "warnings")}


def note(notes: list[str], text: str) -> None:
    if len(notes) < _LISTED:
        notes.append(text)
