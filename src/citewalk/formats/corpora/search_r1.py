"""Search-R1 corpora: rows of `{"id", "contents"}`."""

import re
from typing import Any

from citewalk.core.paper import Paper, make_paper
from citewalk.formats.fields.assembling import pmid_in
from citewalk.formats.io.jsonl import text_of
from citewalk.formats.io.markup import strip_tags


def paper_from_corpus_row(row: dict[str, Any]) -> Paper:
    title, text = _title_and_text(strip_tags(text_of(row, "contents")).strip())
    id = text_of(row, "id").strip()
    paper = make_paper(
        own_id="" if id.isdigit() else id,  # a row number means nothing outside its file
        ids=[pmid_in(text_of(row, "pmid")), text_of(row, "doi")],
        title=title,
        abstract=text,
    )
    if not (paper.title or paper.abstract):
        raise ValueError('"contents" is empty.')
    return paper


def _title_and_text(contents: str) -> tuple[str, str]:
    if contents.startswith("TITLE:"):  # PaperSearchQA, which adds a full stop to the title
        title, _, abstract = contents.removeprefix("TITLE:").partition(" ABSTRACT:")
        return title.removesuffix("."), abstract
    first, newline, rest = contents.partition("\n")
    if quoted := re.fullmatch(r'"(.*)"', first.strip()):
        return quoted[1], rest
    return (first, rest) if newline else ("", first)
