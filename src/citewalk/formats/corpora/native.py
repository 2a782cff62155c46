"""The native paper format: one JSON object per line."""

from typing import Any

from citewalk.core.document import Document, Passage
from citewalk.core.paper import Paper, Reference, make_paper
from citewalk.formats.io.jsonl import text_of, texts_of
from citewalk.formats.io.markup import strip_tags

_TEXTS = (
    "title",
    "abstract",
    "related_work",
    "venue",
    "volume",
    "issue",
    "pages",
    "language",
    "url",
)
_LISTS = ("authors", "keywords", "types", "aliases", "distinct_from")


def paper_from_native(record: dict[str, Any]) -> Paper:
    texts: dict[str, Any] = {key: text_of(record, key) for key in _TEXTS if key in record}
    for key in texts.keys() & {"title", "abstract"}:
        texts[key] = strip_tags(texts[key])
    lists: dict[str, Any] = {key: texts_of(record, key) for key in _LISTS if key in record}
    paper = make_paper(
        own_id=text_of(record, "id"),
        ids=[text_of(record, "doi"), *texts_of(record, "ids")],
        published=text_of(record, "published") or text_of(record, "year"),
        retracted=record.get("retracted") is True,
        references=_references(record.get("references") or []),
        **texts,
        **lists,
    )
    if not (paper.title or paper.abstract):
        found = ", ".join(list(record)[:8]) or "nothing"
        raise ValueError(f'a paper needs a "title" or an "abstract" (found: {found}).')
    return paper


def body_from_native(record: dict[str, Any]) -> Document | None:
    """From a list of passages, or from a text with a paragraph on each line."""
    given = record.get("full_text")
    if not isinstance(given, list):
        return Document.of(map(Passage, given.splitlines())) if isinstance(given, str) else None
    if not all(isinstance(each, dict) for each in given):
        raise ValueError('"full_text" must be a text, or a list of objects with a "text".')
    return Document.of(
        Passage(
            text_of(each, "text"),
            text_of(each, "section"),
            int(page) if (page := text_of(each, "page")[:9]).isdecimal() else None,
            labelled=text_of(each, "labelled"),
        )
        for each in given
    )


def _references(entries: Any) -> list[Reference]:
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise ValueError('"references" must be a list of objects with an "id" or a "title".')
    lowered = ({key.lower(): value for key, value in entry.items()} for entry in entries)
    return [
        Reference(
            text_of(entry, "id"),
            strip_tags(text_of(entry, "title")),
            text_of(entry, "marker"),
            tuple(texts_of(entry, "sections")),
        )
        for entry in lowered
    ]
