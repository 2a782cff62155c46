"""The way out: papers as BibTeX, RIS, CSL-JSON or CSV."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal

from citewalk.core.paper import Paper
from citewalk.core.text import content_words, fold
from citewalk.formats.bibliographic.bibtex import write_bibtex
from citewalk.formats.bibliographic.csl import csl_item
from citewalk.formats.bibliographic.ris import write_ris
from citewalk.formats.bibliographic.tables import write_csv
from citewalk.formats.fields.names import name_parts

ExportFormat = Literal["bibtex", "ris", "csl-json", "csv"]
_UNACCENTED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})  # noqa: RUF001


def write_papers(format: ExportFormat, papers: Sequence[tuple[Paper, Mapping[str, str]]]) -> str:
    """Each mapping holds a search's own columns. Outside CSV they become a note."""
    if format == "csv":
        return write_csv(papers)
    used: Counter[str] = Counter()
    keyed = []
    for paper, extras in papers:
        key = citation_key(paper)
        used[key] += 1
        keyed.append((paper, extras, key if used[key] == 1 else f"{key}-{used[key]}"))
    if format == "csl-json":
        items = [csl_item(*entry) for entry in keyed]
        return json.dumps(items, ensure_ascii=False, indent=2) + "\n"
    write = {"bibtex": write_bibtex, "ris": write_ris}[format]
    return "\n".join(write(*entry) for entry in keyed)


def citation_key(paper: Paper) -> str:
    """Such as `vaswani2017attention-3fa9c1`. It depends on no other paper in the export."""
    surname = name_parts(paper.authors[0])[0] if paper.authors else ""
    first_word = "".join(content_words(paper.title)[:1])
    stem = f"{_plain(surname)}{paper.published[:4]}{_plain(first_word)}" or "paper"
    return f"{stem}-{hashlib.sha256(paper.id.encode()).hexdigest()[:6]}"


def _plain(text: str) -> str:
    return re.sub("[^a-z0-9]", "", fold(text).translate(_UNACCENTED))[:20]
