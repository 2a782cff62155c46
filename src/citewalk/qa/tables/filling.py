"""Reads a table's cells, and stores each one as soon as it is known."""

import asyncio
import hashlib
from collections.abc import Callable, Sequence

from citewalk.core.errors import CitewalkError
from citewalk.core.language_model import BudgetError, PromptRefusedError
from citewalk.core.paper import Paper
from citewalk.core.request import BUILT_IN
from citewalk.core.source import Scope, outages
from citewalk.core.text import fold
from citewalk.qa.answer import Answer
from citewalk.qa.asking import by_readers
from citewalk.qa.by_model import NO_ANSWER, ModelReader
from citewalk.qa.retrieval import Retrieval
from citewalk.qa.sentences import Text
from citewalk.qa.tables.columns import Column
from citewalk.qa.tables.store import Reading, TableStore
from citewalk.qa.tables.table import Cell
from citewalk.workspace import Workspace

_PAPERS_AT_ONCE = 8
_CELLS_AT_ONCE = 4
_HELD = "library:"


async def fill(
    store: TableStore,
    papers: Sequence[Paper],
    columns: Sequence[Column],
    workspace: Workspace,
    *,
    sources: Sequence[str],
    model: ModelReader | None,
    progress: Callable[[int, int], object],
) -> list[str]:
    """Read what is missing or out of date. Returns warnings. `progress` counts cells."""
    warnings: dict[str, None] = {}
    turns = asyncio.Semaphore(model.models.settings.concurrency if model else _CELLS_AT_ONCE)
    held: set[str] = set()
    done, total = 0, len(papers) * len(columns)

    async def read(text: Text, column: Column, earlier: Reading | None) -> None:
        nonlocal done
        is_corrected = fold(column.name) in store.corrections(text.paper)
        if not is_corrected and _is_due(earlier, text, model):
            async with turns:
                if answer := await _answer(column, text, workspace, model):
                    store.keep(text.paper, column, _reading(answer, text, text.paper.id in held))
        done += 1
        progress(done, total)

    for start in range(0, len(papers), _PAPERS_AT_ONCE):
        batch = papers[start : start + _PAPERS_AT_ONCE]
        # An opening allows only so many requests, while the services' pace holds across openings.
        async with workspace.sources(sources) as opened:
            retrieval = Retrieval(opened, Scope())
            texts = await retrieval.texts(batch, len(batch))
        warnings |= dict.fromkeys(outages(retrieval.statuses))
        if workspace.library:
            bodies = await workspace.library.full_text(batch)
            held.update(paper.id for paper, body in zip(batch, bodies, strict=True) if body)
        try:
            async with asyncio.TaskGroup() as group:
                for text in texts:
                    for column, earlier in zip(
                        columns, store.readings(text.paper, columns), strict=True
                    ):
                        group.create_task(read(text, column, earlier))
        except* CitewalkError as failures:
            raise failures.exceptions[0] from None
        if model and model.tally.counts["calls_over_budget"]:
            break
    return [*warnings, *(model.tally.warnings() if model else ())]


def _is_due(earlier: Reading | None, text: Text, model: ModelReader | None) -> bool:
    """An outage never replaces the full text's answer, nor the built-in tier a model's."""
    if earlier is None:
        return True
    if earlier.read == "full text" and not text.has_body:
        return earlier.digest.startswith(_HELD)  # a library's text is gone only if it was removed
    if model:
        return earlier.cell.by != model.model.name or not earlier.digest.endswith(_digest(text))
    return earlier.cell.by == BUILT_IN and not earlier.digest.endswith(_digest(text))


async def _answer(
    column: Column, text: Text, workspace: Workspace, model: ModelReader | None
) -> Answer | None:
    """None for a cell that could not be read, which is not the same as "not stated"."""
    if not model:
        return await by_readers(column.understood, [text], workspace, named=True)
    try:
        answer = await model.read(column.understood, [text], named=True)
    except (BudgetError, PromptRefusedError) as error:
        model.tally.note_failure(error)
        return None
    if answer.answer is None and answer.warnings:
        model.tally.note("unfounded_answers", NO_ANSWER not in answer.warnings)
    return None if NO_ANSWER in answer.warnings else answer


def _reading(answer: Answer, text: Text, is_held: bool) -> Reading:
    cell = Cell(by=answer.answered_by)
    if answer.answer is not None:
        first = answer.evidence[0]
        cell = Cell(
            answer.answer, first.quote, first.section, first.page, cell.by, answer.confidence
        )
    return Reading(
        cell, "full text" if text.has_body else "abstract", _HELD * is_held + _digest(text)
    )


def _digest(text: Text) -> str:
    return hashlib.sha256("\n".join(each.text for each in text.sentences).encode()).hexdigest()[:16]
