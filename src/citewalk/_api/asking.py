"""Answering questions."""

import asyncio
from collections.abc import Iterable
from datetime import date
from pathlib import Path

from citewalk._api.arguments import Location, blocking, several
from citewalk.core.dates import DateRange
from citewalk.qa.answer import Answer
from citewalk.qa.asking import answer_question, checked_question
from citewalk.workspace import Workspace, library_location


async def ask_async(
    question: str,
    *,
    library: Location | None = None,
    demo: bool = False,
    sources: Iterable[str] = (),
    before: str | date | None = None,
    after: str | date | None = None,
    model: str | None = None,
    base_url: str | None = None,
    templates: Location | None = None,
    max_tokens: int | None = None,
) -> Answer:
    """Answer a factual question from papers; the arguments are those of `citewalk ask`."""
    question, dates = checked_question(question), DateRange.parse(before, after)
    with await asyncio.to_thread(Workspace, library_location(library, demo)) as workspace:
        return await answer_question(
            question,
            workspace,
            sources=several(sources),
            dates=dates,
            model=model,
            base_url=base_url,
            templates=Path(templates) if templates else None,
            max_tokens=max_tokens,
        )


ask = blocking(ask_async)
