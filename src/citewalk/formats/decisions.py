"""Screening decisions in a table, as people, ASReview and Rayyan save them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from citewalk.core.ids import parse_id
from citewalk.core.text import clean, shorten, title_key
from citewalk.formats.bibliographic.columns import COLUMNS, ids_of
from citewalk.formats.bibliographic.tables import NAMING_COLUMNS
from citewalk.formats.fields.notes import split_items
from citewalk.formats.io.files import guarded
from citewalk.formats.io.rows import Layout, Row, read_rows
from citewalk.formats.records import Problem

Mark = Literal["yes", "no", "maybe"]

# The first that a file has is the decision. An export's `judgement` is the machine's, not one.
_MARK_COLUMNS = (
    *("mark", "decision", "screeningdecision", "finaldecision", "asreviewlabel", "finalincluded"),
    *("included", "labelincluded", "include", "includeexclude", "inclusion", "relevant", "label"),
    "notes",  # where Rayyan keeps it
)
_NOTE_COLUMNS = ("note", "notes", "asreviewnote", "exportednotes1", "comment", "comments")
_LAYOUT = Layout(
    known=NAMING_COLUMNS.union(_MARK_COLUMNS, _NOTE_COLUMNS),
    needed=[(NAMING_COLUMNS | {"paper"}, "id"), (_MARK_COLUMNS, "mark")],
)
_WORDS: dict[Mark, str] = {
    "yes": "yes y 1 true include included in relevant keep accept accepted",
    "no": "no n 0 false exclude excluded out irrelevant notrelevant reject rejected",
    "maybe": "maybe m ? unsure uncertain unclear",
}
_MARKS = {word: mark for mark, words in _WORDS.items() for word in words.split()}
_UNDECIDED = ("", "-1", "-1.0", "-", "na", "n/a", "nan", "undecided")  # ASReview writes -1
_RAYYAN_VOTE = re.compile(r'"([^"]{1,200})" ?=> ?"(Included|Excluded|Maybe)"')
_REASON_COLUMNS = ("exclusionreason", "reasonforexclusion")
_STAGES = {"abstract": "abstract", "titleabstract": "abstract"}
_STAGES |= {"titleandabstract": "abstract", "fulltext": "full-text"}


@dataclass(frozen=True, slots=True)
class Decision:
    where: str
    paper: str
    """An id, or a title where the row has none."""
    mark: Mark
    note: str = ""
    other_names: tuple[str, ...] = ()
    """The row's further ids and its title, best first, in case `paper` names nothing."""
    screener: str = ""
    stage: str = ""
    """Empty where the row does not say."""
    reason: str = ""
    from_rayyan: bool = False


def read_decisions(path: Path) -> Iterator[Decision | Problem]:
    """Rows that nobody has decided yet yield nothing."""
    return guarded(path, _decisions)


def _decisions(path: Path) -> Iterator[Decision | Problem]:
    only_notes, decided = False, False
    for row in read_rows(path, _LAYOUT):
        if isinstance(row, Problem):
            yield row
            continue
        column = next(name for name in _MARK_COLUMNS if name in row.cells)
        only_notes = column == "notes"
        try:
            for decision in _rayyan(row) if only_notes else _stated(row, column):
                paper, *others = _names(row)
                decided = True
                yield replace(decision, paper=paper, other_names=tuple(others))
        except ValueError as error:
            yield Problem(row.where, str(error))
    if only_notes and not decided:
        yield Problem(str(path), 'no decisions. Add a column "mark" with yes, no or maybe.')


def _stated(row: Row, column: str) -> Iterator[Decision]:
    cell = row.cells[column].lower()
    if cell in _UNDECIDED:
        return
    mark = _MARKS.get(re.sub(r"[.,]0+$|[.!]$| ", "", cell))
    if mark is None:
        shown = shorten(clean(row.cells[column]), 40)
        raise ValueError(f'"{shown}" is not a decision. Write yes, no or maybe, or leave it blank.')
    # In an export, `reason` is the machine's, and `exclusion_reason` stands beside the note.
    own = () if "judgement" in row.cells else ("reason", *_REASON_COLUMNS)
    stage = title_key(row.first(("stage", "screeningstage")))
    yield Decision(
        row.where,
        "",
        mark,
        clean(row.first((*_NOTE_COLUMNS, *own))),
        screener=clean(row.first(("screener", "reviewer", "screenedby"))),
        stage=_STAGES.get(stage, ""),
        reason=clean(row.first(_REASON_COLUMNS)) * (mark == "no"),
    )


def _rayyan(row: Row) -> Iterator[Decision]:
    """Reads `RAYYAN-INCLUSION: {"Ana"=>"Excluded"} | RAYYAN-EXCLUSION-REASONS: wrong design`."""
    found = re.search(r"RAYYAN-EXCLUSION-REASONS:([^|]*)", row.cells["notes"])
    for name, vote in _RAYYAN_VOTE.findall(row.cells["notes"]):
        mark = _MARKS[vote.lower()]
        reason = clean(found[1]) if found and mark == "no" else ""
        yield Decision(
            row.where, "", mark, reason, screener=clean(name), reason=reason, from_rayyan=True
        )


def _names(row: Row) -> list[str]:
    title, own = row.first(COLUMNS["title"]), row.first(("id", "paperid", "identifier", "paper"))
    ids = [*split_items(row.first(COLUMNS["own_ids"])), *filter(None, ids_of(row))]
    # Beside another name, a number in an id column is a row number.
    own = "" if own.isdigit() and (title or ids) else parse_id(own) or own
    names = [*dict.fromkeys(filter(None, map(clean, (*ids, own, title))))]
    if not names:
        raise ValueError("this decision names no paper. Fill in its id, DOI, PMID or title.")
    return names
