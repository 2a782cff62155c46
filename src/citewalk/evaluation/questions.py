"""Reads files of questions: native, PaperSearchQA's (Parquet or JSON Lines) and BioASQ's."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from citewalk.core.errors import CitewalkError
from citewalk.core.ids import canonical_id
from citewalk.core.text import clean, title_key
from citewalk.formats.io.jsonl import every_object, text_of, texts_of
from citewalk.qa.effects import HIGHER, LOWER, SAME
from citewalk.qa.question import checked_choices, checked_question

_MAX_JSON_BYTES = 512 * 2**20
_EFFECT = "How does {} with {} compare with {}?"
_EFFECT_FIELDS = ("outcome", "intervention", "comparator")
_Row = tuple[str, dict[str, Any]]


@dataclass(frozen=True, slots=True)
class Question:
    id: str
    text: str
    answers: tuple[str, ...]
    """Synonyms, of which any is right."""
    evidence: tuple[str, ...] = ()
    category: str = ""
    paraphrased: bool | None = None
    model_labelled: bool = False
    items: tuple[tuple[str, ...], ...] = ()
    """For a list, in the place of `answers`: each item's synonyms."""
    choices: tuple[str, ...] = ()
    paper: str = ""
    """The one paper that it is put to."""

    @property
    def kind(self) -> str:
        is_polar = {each.lower() for each in self.answers} in ({"yes"}, {"no"})
        return (
            "list"
            if self.items
            else "choice"
            if self.choices
            else "yes-no"
            if is_polar
            else "factoid"
        )


def read_questions(path: Path, kinds: Collection[str] = ()) -> list[Question]:
    """A bad row stops the reading, since a score on a part of a benchmark would mislead.

    With no `kinds` all are read, but from BioASQ's own files the factoid ones alone.
    """
    try:
        questions = [
            _question(where, row, str(number))
            for number, (where, row) in enumerate(_rows(path, bool(kinds)), 1)
        ]
        questions = [each for each in questions if not kinds or each.kind in kinds]
    except OSError as error:
        raise CitewalkError(f"Can't read {path}: {error.strerror}. Check the name.") from None
    if not questions:
        raise CitewalkError(
            f"{path} holds no {' or '.join(kinds) or 'factoid'} question. Choose another file."
        )
    return questions


def _rows(path: Path, every_kind: bool) -> Iterator[_Row]:
    with path.open("rb") as file:
        opening = file.read(4)
    if opening == b"PAR1":
        yield from _parquet_rows(path)
    elif (document := _whole_document(path)) is not None:
        for number, row in enumerate(document, 1):
            if not isinstance(row, dict):
                raise CitewalkError(f"{path}, question {number}: expected a JSON object.")
            row = {key.strip().lower(): value for key, value in row.items()}
            skipped = ("summary",) if every_kind else ("summary", "yesno", "list")
            if "body" not in row or title_key(str(row.get("type"))) not in skipped:
                yield f"{path}, question {number}", row
    else:
        yield from every_object(path)


def _whole_document(path: Path) -> list[Any] | None:
    """The questions of a file that is one JSON value, as BioASQ's are; None for JSON Lines."""
    if path.stat().st_size > _MAX_JSON_BYTES:
        raise CitewalkError(f"{path} is over 512 MB, too large for a file of questions. Split it.")
    try:
        document = json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        if path.suffix.lower() == ".json" and error.msg != "Extra data":
            raise CitewalkError(
                f"{path}:{error.lineno}: not JSON ({error.msg}). Mend it."
            ) from None
        return None
    except (ValueError, RecursionError):
        return None
    questions = document.get("questions") if isinstance(document, dict) else document
    return questions if isinstance(questions, list) else None


def _parquet_rows(path: Path) -> Iterator[_Row]:
    try:
        import pyarrow
        from pyarrow.parquet import read_table
    except ImportError:
        raise CitewalkError(
            f'{path} needs the "parquet" extra. In citewalk\'s folder: pip install ".[parquet]"'
        ) from None
    try:
        rows = read_table(path).to_pylist()
    except (pyarrow.ArrowException, OSError):
        raise CitewalkError(f"{path} is cut short or damaged. Download it again.") from None
    for number, row in enumerate(rows, 1):
        yield f"{path}, row {number}", {key.strip().lower(): value for key, value in row.items()}


def _question(where: str, row: dict[str, Any], number: str) -> Question:
    try:
        if "question" not in row and row.keys() >= set(_EFFECT_FIELDS):
            asked = _EFFECT.format(*(text_of(row, name) for name in _EFFECT_FIELDS))
            row = row | {"question": asked, "choices": [HIGHER, LOWER, SAME], "evidence": []}
        if not (text := text_of(row, "question") or text_of(row, "body")):
            raise ValueError(f'no "question" (found: {", ".join(list(row)[:8])}). Add one.')
        items = _items(row)
        if not (answers := () if items else _answers(row)) and not items:
            raise ValueError('no "answers". Add a list of the accepted ones.')
        pmids = [f"pmid:{pmid.removeprefix('pmid:')}" for pmid in texts_of(row, "pmid")]
        evidence = (*texts_of(row, "evidence"), *texts_of(row, "documents"), *pmids)
        return Question(
            clean(text_of(row, "id") or number),
            checked_question(text),
            answers,
            tuple(dict.fromkeys(map(canonical_id, evidence))),
            clean(text_of(row, "category") or text_of(row, "cat") or text_of(row, "cat_num")),
            read_flag(row.get("paraphrased", row.get("is_paraphrased"))),
            row.get("model_labelled") is True,
            items,
            checked_choices(texts_of(row, "choices")),
            clean(text_of(row, "paper")),
        )
    except ValueError as error:
        raise CitewalkError(f"{where}: {clean(str(error))}") from None


def _answers(row: dict[str, Any]) -> tuple[str, ...]:
    given = row.get("reward_model")  # a row as Search-R1's trainer reads it
    for key in ("ground_truth", "target"):
        given = given.get(key) if isinstance(given, dict) else given
    keys = ("answers", "golden_answers", "exact_answer")
    given = next((row[key] for key in keys if row.get(key)), given or row.get("answer"))
    groups = given if isinstance(given, list) else [given]
    flat = [item for group in groups for item in (group if isinstance(group, list) else [group])]
    return tuple(dict.fromkeys(map(clean, texts_of({"answers": flat}, "answers"))))


def _items(row: dict[str, Any]) -> tuple[tuple[str, ...], ...]:
    is_list = title_key(str(row.get("type"))) == "list"
    given = row.get("exact_answer") if is_list else row.get("items")
    items = (_answers({"answers": item}) for item in (given if isinstance(given, list) else ()))
    return tuple(filter(None, items))


def read_flag(value: object) -> bool | None:
    spelt = str(value).strip().lower()
    return {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}.get(
        spelt
    )
