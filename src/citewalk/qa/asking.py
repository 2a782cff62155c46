"""Answers one question, with the built-in reader or with a language model."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from citewalk.core.dates import DateRange
from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.language_model import LanguageModel
from citewalk.core.paper import Paper
from citewalk.core.request import BUILT_IN
from citewalk.core.source import Scope, outages
from citewalk.core.text import clean, content_words, shorten
from citewalk.models.language.opening import (
    Models,
    continues_turns,
    open_model,
    refuse_without_model,
)
from citewalk.models.language.tally import Tally
from citewalk.models.reader import Reader
from citewalk.qa.answer import Answer
from citewalk.qa.episode import Episode, Rules, run_episode
from citewalk.qa.extraction import PAPERS, extract
from citewalk.qa.grounding import declines, find_evidence
from citewalk.qa.retrieval import Retrieval, Retrieve
from citewalk.workspace import DEMO, DEMO_WARNING, Workspace

MAX_QUESTION_CHARACTERS = 2000
CHAT_TURNS = "This server can't continue an assistant turn, so the episode used chat turns."
_ANY_DATE = DateRange()


async def answer_question(
    question: str,
    workspace: Workspace,
    *,
    sources: Sequence[str] = (),
    dates: DateRange = _ANY_DATE,
    model: str | None = None,
    base_url: str | None = None,
    templates: str | Path | None = None,
    max_tokens: int | None = None,
) -> Answer:
    question = checked_question(question)
    if not model:
        refuse_without_model(base_url=base_url, templates=templates, max_tokens=max_tokens)
    if workspace.library and not sources and workspace.library.store.is_empty():
        raise CitewalkError(f"The library {workspace.location} is empty. Import papers into it.")
    async with workspace.sources(sources) as opened:
        retrieval = Retrieval(opened, Scope(dates))
        if model:
            async with Models(base_url, max_tokens) as models:
                answer = await _by_model(question, retrieval, models, model, templates)
        else:
            answer, _ = await by_reader(question, retrieval, workspace)
    warnings = [
        *answer.warnings,
        *outages(retrieval.statuses),
        *(f"{each.id} has been retracted." for each in answer.evidence if each.retracted),
    ]
    if workspace.location == DEMO:
        warnings.append(DEMO_WARNING)
    return replace(answer, sources=retrieval.statuses, warnings=tuple(warnings))


def checked_question(question: str) -> str:
    if len(question) > MAX_QUESTION_CHARACTERS:
        raise UsageError(
            f"The question is over {MAX_QUESTION_CHARACTERS:,} characters. Shorten it."
        )
    if not content_words(question):
        raise UsageError("The question names no topic. Ask for a fact that papers state.")
    return clean(question)


async def by_reader(
    question: str, retrieve: Retrieve, workspace: Workspace
) -> tuple[Answer, list[Paper]]:
    """The answer, and all the papers that were read for it."""
    papers = await retrieve(question, PAPERS)
    reader = Reader(workspace.settings.reader_model, workspace.settings)
    text, found = await asyncio.to_thread(
        extract, question, papers, workspace.cross_encoder, reader
    )
    return Answer(question, text, tuple(found), BUILT_IN, (question,)), papers


async def rules_for(model: LanguageModel, models: Models) -> Rules:
    settings = models.settings
    one_turn = model.name in models.folders or await continues_turns(model)
    return Rules(settings.searches_per_question, settings.papers_per_search, one_turn=one_turn)


async def _by_model(
    question: str, retrieve: Retrieve, models: Models, spec: str, templates: str | Path | None
) -> Answer:
    model, wording = await open_model(models, spec, templates)
    rules = await rules_for(model, models)
    episode = await run_episode(question, model, retrieve, wording, rules)
    answer = await _grounded(question, episode, retrieve, model.name)
    tally = Tally()
    tally.note("unparsed_replies", episode.invalid_actions)
    warnings = (*([] if rules.one_turn else [CHAT_TURNS]), *tally.warnings(), *answer.warnings)
    return replace(answer, warnings=warnings, usage=tally.totals(models.budget.usage))


async def _grounded(question: str, episode: Episode, retrieve: Retrieve, model: str) -> Answer:
    """The model's answer stands only if a paper gives it."""
    proposed, searches = episode.answer, tuple(episode.searches)
    if proposed is None:
        return Answer(question, None, (), model, searches, warnings=("The model gave no answer.",))
    if declines(proposed):
        return Answer(question, None, (), model, searches)
    evidence = find_evidence(question, proposed, episode.papers)
    if not evidence:  # it may have answered from memory, and be right
        searches += (f"{question} {proposed}",)
        evidence = find_evidence(question, proposed, await retrieve(searches[-1], PAPERS))
    if evidence:
        return Answer(question, proposed, tuple(evidence), model, searches)
    warning = f'The model answered "{shorten(proposed, 120)}", but no paper found says so.'
    return Answer(question, None, (), model, searches, warnings=(warning,))
