"""A library's paper is the union of its records, each of which is kept as it came."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any
from zlib import crc32

from citewalk.core.authors import surname
from citewalk.core.identity import merge
from citewalk.core.ids import link_for, scheme_of
from citewalk.core.likeness import place_of, title_words
from citewalk.core.paper import Paper, Reference, paper_from_dict, paper_to_dict
from citewalk.library.texts import text_tag

EARLIER = "earlier"
"""The import that stands for all those of a version that kept no records."""
DOUBTED = "doubted"
"""The tag of a paper that may be another's duplicate."""
CORRECTABLE = (
    *("title", "abstract", "authors", "published", "venue", "volume", "issue", "pages"),
    *("language", "types", "url", "references", "related_work", "text_id"),
)
JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
_SHORT_TITLE = 9
_OPENING = 14
_VOWELS = re.compile("[aeiouy]")


@dataclass(frozen=True, slots=True)
class ImportedRecord:
    """A paper as one file gave it."""

    paper: Paper
    import_id: str
    number: int = 0
    """Its place among the file's records."""
    where: str = ""
    """The file and the line."""
    format: str = ""
    ids: Sequence[str] = ()
    """The ids that it goes by, if some of its own name another paper."""
    replaces: int = 0
    """Above 0 for a correction, whose values outrank those of records with a lower number."""

    @property
    def key(self) -> tuple[str, int]:
        return self.import_id, self.number

    @property
    def tags(self) -> list[str]:
        text = self.paper.text_id
        return [import_tag(self.import_id), *([text_tag(text)] if text else ())]

    @property
    def contribution(self) -> Paper:
        if not self.ids:
            return self.paper
        doi = self.paper.id_in("doi")  # though shared, it leads to the paper
        url = self.paper.url or (doi and link_for(f"doi:{doi}"))
        return replace(self.paper, id=self.ids[0], aliases=tuple(self.ids[1:]), url=url)


@dataclass(slots=True)
class Holding:
    paper: Paper
    """With its bibliography."""
    records: dict[tuple[str, int], ImportedRecord]
    """By their keys. The first one brought the paper in."""
    tags: set[str] = field(default_factory=set)
    """What the store finds it by: its imports, `DOUBTED`, and what a duplicate would share."""
    stored: Paper | None = None
    """The paper that the indexes were made from."""

    @classmethod
    def of(cls, records: Iterable[ImportedRecord], distinct_from: Iterable[str] = ()) -> "Holding":
        kept = list(records)
        paper = reduce(merge, (record.contribution for record in kept))
        for record in sorted(kept, key=lambda record: record.replaces):
            if record.replaces:
                values = ((name, getattr(record.paper, name)) for name in CORRECTABLE)
                paper = replace(paper, **{name: value for name, value in values if value})
        paper = _settled(paper, distinct_from)
        tags = {tag for record in kept for tag in record.tags}
        tags.update(likeness_tags(paper))
        if len(kept) > 1:
            tags.update(tag for record in kept for tag in likeness_tags(record.paper))
        return cls(paper, {record.key: record for record in kept}, tags)

    def remade(
        self, records: Iterable[ImportedRecord], distinct_from: Iterable[str] = ()
    ) -> "Holding":
        """The same holding with other records."""
        new = Holding.of(records, (*self.paper.distinct_from, *distinct_from))
        return replace(new, tags=new.tags | (self.tags & {DOUBTED}), stored=self.stored)

    def joined(self, record: ImportedRecord) -> "Holding":
        """`remade` with one more record, for which the others need not be merged again."""
        paper = merge(self.paper, record.contribution)
        is_corrected = paper != self.paper and any(r.replaces for r in self.records.values())
        self.records[record.key] = record
        if record.replaces or is_corrected:
            return self.remade(self.records.values())
        tags = {*record.tags, *likeness_tags(record.paper), *likeness_tags(paper)}
        return replace(self, paper=_settled(paper), tags=self.tags | tags)

    def records_json(self) -> str:
        """Most papers have one record, which then is not stored a second time."""
        return JSON.encode(
            [
                [None if r.paper == self.paper else _packed(r.paper), *r.key, r.where, r.format]
                + ([r.ids, r.replaces] if r.ids or r.replaces else [])
                for r in self.records.values()
            ]
        )

    @classmethod
    def from_stored(
        cls, key: int, paper: Paper, records_json: str | None, tags: Iterable[str]
    ) -> "Holding":
        """A paper that an earlier version stored is its own one record."""
        rows: list[Any] = json.loads(records_json) if records_json else [[None, EARLIER, key]]
        records = (ImportedRecord(_unpacked(row[0]) if row[0] else paper, *row[1:]) for row in rows)
        return cls(paper, {record.key: record for record in records}, set(tags), paper)


def import_tag(import_id: str) -> str:
    return f"import:{import_id}"


def likeness_tags(paper: Paper) -> list[str]:
    """Two records are compared if they share one of these. Each survives other differences."""
    parts = title_words(paper.title)
    if not (title := "".join(parts)):
        return []
    author = surname(paper.authors[0]) if paper.authors else ""
    tags = [title]
    if author:
        tags.append(f"{author} {_VOWELS.sub('', title)[:_OPENING]}".replace("z", "s"))
    if paper.pages and (place := place_of(paper)).first:
        tags.append(f"{place.volume} {place.first} {author[:2]}")
    if author and len(parts) < _SHORT_TITLE:  # "Editorial" is too common a title to narrow much
        tags.append(f"{title} {author} {paper.published[:4]} {paper.issue}")
    return [f"{crc32(tag.encode()):08x}" for tag in tags]


def _settled(paper: Paper, distinct_from: Iterable[str] = ()) -> Paper:
    """A made-up id gives way to a real one, and lives on as an alias."""
    if not (paper.aliases or paper.distinct_from or distinct_from):
        return paper
    id, *aliases = sorted(paper.ids, key=lambda id: scheme_of(id) == "local")
    others = dict.fromkeys((*paper.distinct_from, *distinct_from)).keys() - paper.ids
    return replace(paper, id=id, aliases=tuple(aliases), distinct_from=tuple(sorted(others)))


def packed_references(paper: Paper) -> list[Any]:
    return [[each.id, each.title, each.marker, each.sections] for each in paper.references]


def unpacked_references(entries: list[Any]) -> tuple[Reference, ...]:
    return tuple(Reference(id, title, marker, tuple(at)) for id, title, marker, at in entries)


def _packed(paper: Paper) -> list[Any]:
    return [paper_to_dict(paper), packed_references(paper)]


def _unpacked(packed: list[Any]) -> Paper:
    return replace(paper_from_dict(packed[0]), references=unpacked_references(packed[1]))
