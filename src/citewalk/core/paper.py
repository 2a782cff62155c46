"""A paper and the works that it cites."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, NamedTuple
from urllib.parse import quote

from citewalk.core.dates import read_date
from citewalk.core.ids import GLOBAL_SCHEMES, canonical_id, link_for, parse_id, scheme_of
from citewalk.core.text import clean, shorten, title_key, words

SECTION_SEPARATOR = " > "


class Mention(NamedTuple):
    """What a paper says where it cites a work."""

    sentence: str
    opening: str
    """The first sentence of that paragraph, which tends to name its topic."""


@dataclass(frozen=True, slots=True)
class Reference:
    """An entry in a bibliography. It has an id, a title or both."""

    id: str = ""
    title: str = ""
    marker: str = ""
    """How the citing paper's `related_work` text refers to it."""
    sections: tuple[str, ...] = ()
    """Where it is cited, each as "2 Related Work > 2.1 Pruning"."""
    mentions: tuple[Mention, ...] = ()
    """Filled in by a source that has the citing paper's `related_work`."""


@dataclass(frozen=True, slots=True, repr=False)
class Paper:
    """One work. Unknown fields are empty."""

    id: str
    title: str = ""
    abstract: str = ""
    authors: tuple[str, ...] = ()
    published: str = ""
    """`YYYY`, `YYYY-MM` or `YYYY-MM-DD`."""
    aliases: tuple[str, ...] = ()
    venue: str = ""
    volume: str = ""
    issue: str = ""
    pages: str = ""
    keywords: tuple[str, ...] = ()
    language: str = ""
    """An ISO 639-1 code such as "en"."""
    types: tuple[str, ...] = ()
    """Publication types in lower case, such as "journal article" or "review"."""
    url: str = ""
    retracted: bool = False
    references: tuple[Reference, ...] = ()
    related_work: str = ""
    distinct_from: tuple[str, ...] = ()
    """Ids of look-alikes that the library's owner has said are other works."""
    text_id: str = ""
    """Names its full text, in a library that holds one."""

    def __repr__(self) -> str:
        return f"<Paper {self.id} ({self.year or 'undated'}) {shorten(self.label, 70)!r}>"

    @property
    def ids(self) -> tuple[str, ...]:
        return (self.id, *self.aliases)

    def id_in(self, scheme: str) -> str:
        """The paper's bare id in one scheme: `id_in("doi")` gives "10.1000/x", or ""."""
        return next((id.partition(":")[2] for id in self.ids if scheme_of(id) == scheme), "")

    @property
    def year(self) -> int | None:
        return int(self.published[:4]) if self.published else None

    @property
    def label(self) -> str:
        """The title, or the abstract's opening where there is none."""
        return self.title or shorten(self.abstract, 100) or self.id

    @property
    def text(self) -> str:
        """What the encoders read."""
        title = self.title and self.title.rstrip(".") + "."
        return f"{title} {self.abstract}".strip()

    @property
    def link(self) -> str:
        """An http(s) address for the paper; a search for its title if it has no other."""
        for scheme in ("arxiv", "doi", *GLOBAL_SCHEMES):
            if value := self.id_in(scheme):
                return link_for(f"{scheme}:{value}")
        if self.url.lower().startswith(("http://", "https://")):
            return quote(self.url, safe="/:?=&#%+~@,;")
        return f"https://scholar.google.com/scholar?q={'+'.join(map(quote, words(self.label)[:8]))}"


_TEXT_FIELDS = ("title", "abstract", "venue", "volume", "issue", "pages", "language", "url")
_LIST_FIELDS = ("authors", "keywords", "types", "aliases", "distinct_from")
_FIELD_NAMES = tuple(field.name for field in fields(Paper))


def make_paper(*, own_id: str = "", ids: Iterable[str] = (), **given: Any) -> Paper:
    """Build a paper from a file's or a service's raw values: the way in for all outside text.

    `own_id` is a native file's id. `ids` are global ids in any spelling; others are dropped.
    The remaining arguments are `Paper` fields, with `published` in any usual spelling.
    """
    values = {name: value for name, value in given.items() if value}
    for name in values.keys() & _TEXT_FIELDS:
        values[name] = clean(values[name])
    for name in values.keys() & _LIST_FIELDS:
        values[name] = tuple(filter(None, map(clean, values[name])))
    values["published"] = read_date(values.get("published", ""))
    values["related_work"] = "\n".join(map(clean, values.get("related_work", "").splitlines()))
    values["references"] = _cleaned_references(values.get("references", ()))
    global_ids = sorted(filter(None, (parse_id(clean(id)) for id in ids if id)), key=_preference)
    aliases = map(canonical_id, values.pop("aliases", ()))
    known = [*dict.fromkeys(filter(None, [canonical_id(clean(own_id)), *global_ids, *aliases]))]
    known = known or [local_id(Paper(id="", **values))]
    return Paper(id=known[0], aliases=tuple(known[1:]), **values)


def local_id(paper: Paper) -> str:
    """An id from the content, so that reading the same record again finds the same paper."""
    authors = "".join(paper.authors[:1])
    parts = (paper.title, authors, paper.published, paper.abstract, paper.venue, paper.pages)
    return "local:" + hashlib.sha256("|".join(map(title_key, parts)).encode()).hexdigest()[:12]


def paper_to_dict(paper: Paper) -> dict[str, Any]:
    """The stored form: filled fields only, without the bibliography."""
    values = ((name, getattr(paper, name)) for name in _FIELD_NAMES if name != "references")
    return {name: value for name, value in values if value}


def paper_from_dict(stored: dict[str, Any]) -> Paper:
    values: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()
    }
    return Paper(**values)


def _preference(identifier: str) -> int:
    return GLOBAL_SCHEMES.index(scheme_of(identifier))


def _cleaned_references(references: Iterable[Reference]) -> tuple[Reference, ...]:
    cleaned = (
        Reference(
            canonical_id(clean(reference.id)) if reference.id else "",
            clean(reference.title),
            clean(reference.marker),
            tuple(filter(None, map(clean, reference.sections))),
        )
        for reference in references
    )
    return tuple(reference for reference in cleaned if reference.id or reference.title)
