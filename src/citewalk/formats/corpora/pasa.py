"""PaSa's paper database: a zip with one JSON member per paper, and `id2paper.json` beside it."""

import json
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from citewalk.core.identity import merge_references
from citewalk.core.ids import parse_id
from citewalk.core.paper import SECTION_SEPARATOR, Paper, Reference, make_paper
from citewalk.core.text import clean, shorten, title_key
from citewalk.formats.fields.arxiv_ids import month_of
from citewalk.formats.fields.latex import without_styles
from citewalk.formats.io.files import MAX_RECORD_SIZE, UnreadableError, open_text
from citewalk.formats.io.jsonl import text_of
from citewalk.formats.records import Entry, Origin, Problem, Record

INDEX_NAME = "id2paper.json"
_MAX_INDEX_SIZE = 512 * 2**20
# A subsection's name is its parent's heading and its own, with only a space between them.
_SUBSECTION = re.compile(
    r"(?P<parent>(?:Appendix )?(?P<n>\w+)\.? .+?) (?P<own>(?P=n)[.-]\w+\.? .+)"
)


def read_pasa_database(path: Path) -> Iterator[Record]:
    """Papers that only the index lists come last, with a title and no abstract."""
    index = path.with_name(INDEX_NAME)
    if not index.is_file():
        raise UnreadableError(
            f"unpack this archive first. If it is PaSa's database, put {INDEX_NAME} beside it."
        )
    titles = _read_index(index)
    by_title, by_letters = defaultdict(list), defaultdict(list)
    for id, title in titles.items():
        by_title[title_key(title)].append(id)
        by_letters[_letters(title)].append(id)
    cited = {key: ids[0] for key, ids in by_title.items() if len(ids) == 1}
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if member.is_dir() or member.filename.startswith("__MACOSX/"):
                continue
            origin = Origin(str(path), 0, "PaSa", shorten(clean(member.filename), 80))
            try:
                content = _read_member(archive, member)
                # A member's name has no digits, so "GPT-3" and "GPT-4" share one.
                ids = by_title.get(title_key(text_of(content, "title")))
                ids = ids or by_letters.get(member.filename.rpartition("/")[2], [])
                id = ids[0] if len(ids) == 1 else ""
                yield Entry(_paper(id, content, titles.pop(id, ""), cited), origin)
            except ValueError as error:
                yield Problem(str(origin), str(error))
    yield from _titled_papers(index, titles)


def read_pasa_index(path: Path) -> Iterator[Record]:
    return _titled_papers(path, _read_index(path))


def _read_index(path: Path) -> dict[str, str]:
    try:
        with open_text(path) as file:
            text = file.read(_MAX_INDEX_SIZE)
        if len(text) == _MAX_INDEX_SIZE:
            raise UnreadableError(f"{INDEX_NAME} is over 512 MB.")
        titles = json.loads(text)
    except (ValueError, RecursionError):
        titles = None
    if not (isinstance(titles, dict) and all(isinstance(title, str) for title in titles.values())):
        raise UnreadableError(f"{INDEX_NAME} must be one JSON object of arXiv ids and titles.")
    return titles


def _titled_papers(index: Path, titles: dict[str, str]) -> Iterator[Record]:
    for id, title in titles.items():
        origin = Origin(str(index), 0, "PaSa", shorten(clean(id), 40))
        try:
            yield Entry(_paper(id, {}, title, {}), origin)
        except ValueError as error:
            yield Problem(str(origin), str(error))


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> dict[str, Any]:
    if member.file_size > MAX_RECORD_SIZE:
        raise ValueError("this member is over 16 MB.")
    try:
        with archive.open(member) as file:
            content = json.loads(file.read(MAX_RECORD_SIZE))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise ValueError(f"this member is damaged or not JSON ({error}).") from None
    if not isinstance(content, dict):
        raise ValueError('expected a JSON object with "title", "abstract" and "sections".')
    return content


def _paper(id: str, content: dict[str, Any], listed_title: str, cited: dict[str, str]) -> Paper:
    sections = content.get("sections") or {}
    if not (isinstance(sections, dict) and all(isinstance(t, list) for t in sections.values())):
        raise ValueError('"sections" must give each section a list of titles.')
    references = (
        Reference(parse_id(cited.get(title_key(title), "")), title, sections=(_heading(name),))
        for name, titles in sections.items()
        for title in titles
        if isinstance(title, str)
    )
    paper = make_paper(
        ids=[id],
        title=text_of(content, "title") or listed_title,
        abstract=without_styles(text_of(content, "abstract")),
        published=month_of(parse_id(id)),
        references=merge_references(references),
    )
    if not (paper.title or paper.abstract):
        raise ValueError('a paper needs a "title" or an "abstract".')
    return paper


def _heading(name: str) -> str:
    parts = _SUBSECTION.fullmatch(clean(name[:500]))
    return SECTION_SEPARATOR.join(parts.group("parent", "own")) if parts else name


def _letters(title: str) -> str:
    return "".join(filter(str.isalpha, title)).lower()
