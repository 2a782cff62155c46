"""Answers one question, with the built-in readers or with a language model."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from citewalk.core.dates import DateRange
from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.paper import Paper
from citewalk.core.source import Scope, outages
from citewalk.models.language.opening import refuse_without_model
from citewalk.qa import built_in
from citewalk.qa.answer import Answer
from citewalk.qa.by_model import open_reader
from citewalk.qa.question import Question
from citewalk.qa.retrieval import PAPERS, Retrieval
from citewalk.qa.sentences import Text
from citewalk.workspace import DEMO, DEMO_WARNING, Workspace

MOST_PAPERS = 200
_ANY_DATE = DateRange()


async def answer_question(
    question: Question,
    workspace: Workspace,
    *,
    sources: Sequence[str] = (),
    dates: DateRange = _ANY_DATE,
    papers: Sequence[str] = (),
    among: Sequence[Paper] = (),
    model: str | None = None,
    base_url: str | None = None,
    templates: str | Path | None = None,
    max_tokens: int | None = None,
) -> Answer:
    """With `papers`, which are ids, or `among`, a search's results, nothing else is read."""
    if not model:
        refuse_without_model(base_url=base_url, templates=templates, max_tokens=max_tokens)
    if len(papers) > MOST_PAPERS:
        raise UsageError(f"Name up to {MOST_PAPERS} papers. `citewalk extract` reads more.")
    if papers and dates:
        raise UsageError("--paper names what to read, so leave out --before and --after.")
    if workspace.library and not (sources or among) and workspace.library.store.is_empty():
        raise CitewalkError(f"The library {workspace.location} is empty. Import papers into it.")
    async with workspace.sources(sources) as opened:
        retrieval, named = Retrieval(opened, Scope(dates)), bool(papers)
        chosen = await retrieval.named(papers) if papers else [*filter(Scope(dates).admits, among)]
        texts = await retrieval.texts(chosen[:MOST_PAPERS], PAPERS)
        if model:
            async with open_reader(workspace, model, base_url, templates, max_tokens) as reader:
                if papers or among:
                    answer = await reader.read(question, texts, named=named)
                else:
                    answer = await reader.search(question, retrieval)
            usage = reader.tally.totals(reader.models.budget.usage)
            answer = replace(
                answer, warnings=(*answer.warnings, *reader.tally.warnings()), usage=usage
            )
        elif papers or among:
            answer = await by_readers(question, texts, workspace, named=named)
        else:
            found = await retrieval.texts(await retrieval(question.plain, PAPERS))
            answer = replace(
                await by_readers(question, found, workspace), searches=(question.plain,)
            )
    warnings = [*answer.warnings, *outages(retrieval.statuses), *_cautions(answer, texts * named)]
    if workspace.location == DEMO:
        warnings.append(DEMO_WARNING)
    return replace(answer, sources=retrieval.statuses, warnings=tuple(warnings))


async def by_readers(
    question: Question, texts: Sequence[Text], workspace: Workspace, *, named: bool = False
) -> Answer:
    found = await asyncio.to_thread(built_in.attempt, question, texts, workspace, named=named)
    return found.gated()


def _cautions(answer: Answer, named: Sequence[Text]) -> list[str]:
    cited = (*answer.evidence, *answer.against, *(e for i in answer.items for e in i.evidence))
    retracted = dict.fromkeys(each.id for each in cited if each.retracted)
    cautions = [f"{id} has been retracted." for id in retracted]
    if answer.answer is None and (unread := [t.paper.id for t in named if not t.has_body]):
        cautions.append(f"Only the abstract of {', '.join(unread[:5])} was at hand.")
    return cautions
