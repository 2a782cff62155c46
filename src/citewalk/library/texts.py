"""The papers' full texts. A record names its text by a digest, so a text follows its record."""

import hashlib
import json
import math
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from citewalk.core.document import Document, Passage
from citewalk.text.terms import terms

MAX_PAGES, MAX_CHARACTERS = 1_000, 3_000_000
_PART_TERMS = 80
_MOST_TERMS = 40


class Texts(Protocol):
    """It takes no room until the first text arrives."""

    def is_empty(self) -> bool: ...

    def put(self, id: str, body: Document) -> None:
        """Durable when it returns. The caller is the library's only writer."""

    def get(self, ids: Sequence[str]) -> dict[str, Document]: ...

    def search(self, wanted: Sequence[str], least: int, limit: int) -> list[str]:
        """The texts of the best parts by BM25, among those that hold `least` of the terms."""

    def every_id(self) -> Iterator[str]: ...

    def drop(self, ids: Sequence[str]) -> None: ...


def id_of(body: Document) -> str:
    """A paper with several texts takes the greatest id: marked-up text, then the longest."""
    digest = hashlib.sha256(_as_json(body)).hexdigest()[:16]
    return f"{0 if body.passages[0].page else 1}-{body.passages[-1].end:07}-{digest}"


def text_tag(id: str) -> str:
    return f"text:{id}"


def too_long(body: Document) -> str:
    """Why a text is not kept, or ""."""
    last = body.passages[-1]
    if (last.page or 0) <= MAX_PAGES and last.end <= MAX_CHARACTERS:
        return ""
    size = (
        f"{MAX_PAGES:,} pages" if last.end <= MAX_CHARACTERS else f"{MAX_CHARACTERS:,} characters"
    )
    return f"its full text is over {size}, so only its record is kept. Import it in parts."


def matching(texts: Texts, query: str, limit: int) -> list[str]:
    """One common word in a long text says nothing, so a part must hold half of the query."""
    wanted = list(dict.fromkeys(terms(query)))[:_MOST_TERMS]
    found = texts.search(wanted, math.ceil(len(wanted) / 2), limit) if wanted else []
    return list(dict.fromkeys(found))


def parts_of(body: Document) -> Iterator[str]:
    """What is indexed: the terms of a passage, or of a few short ones together."""
    part: list[str] = []
    for passage in body.passages:
        part += terms(passage.labelled or passage.text)
        if len(part) >= _PART_TERMS or passage is body.passages[-1]:
            yield " ".join(part)
            part = []


def packed(body: Document) -> bytes:
    return zlib.compress(_as_json(body))


def unpacked(stored: bytes) -> Document:
    rows: Iterable[tuple[str, str, int | None, int, str]] = json.loads(zlib.decompress(stored))
    return Document(tuple(Passage(*row) for row in rows))


def _as_json(body: Document) -> bytes:
    rows = [[p.text, p.section, p.page, p.start, p.labelled] for p in body.passages]
    return json.dumps(rows, ensure_ascii=False, separators=(",", ":")).encode()
