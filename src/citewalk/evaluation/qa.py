"""Runs the reader, the agent and PaperSearchQA's baselines on questions with known answers."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from citewalk.core.language_model import LanguageModel, Message, ModelError, Prompt
from citewalk.core.paper import Paper
from citewalk.core.source import Scope
from citewalk.evaluation.metrics import Estimate, estimate
from citewalk.evaluation.questions import Question
from citewalk.models.language.forms import Form, formed
from citewalk.models.language.tally import Tally
from citewalk.models.language.templates import Templates, fill
from citewalk.qa import built_in
from citewalk.qa.by_model import worded
from citewalk.qa.episode import (
    Rules,
    answer_part,
    has_answer,
    information,
    read_action,
    run_episode,
)
from citewalk.qa.grounding import items_in
from citewalk.qa.matching import exact_match, list_f1, macro_f1, token_f1
from citewalk.qa.question import understand
from citewalk.qa.retrieval import PAPERS, Retrieval, Retrieve
from citewalk.workspace import Workspace

_SHORT = "Write the answer as one short name or phrase, like this: <answer>insulin</answer>."
_BASELINES = {
    "direct": f"Answer the question at once, with no reasoning. {_SHORT}",
    "cot": f"Reason about the question step by step, and then answer it. {_SHORT}",
    "rag": f"Answer the question from the papers below. {_SHORT}",
}
_BASELINE_TOKENS = 1024
_WHOLE_ABSTRACT = 20_000


class Agent(NamedTuple):
    model: LanguageModel
    templates: Templates
    rules: Rules
    tally: Tally
    concurrency: int


@dataclass(frozen=True, slots=True)
class Reply:
    question: Question
    answer: str | None
    papers: Sequence[Paper] | None
    """All that the method read; None if it never retrieves."""
    withheld: bool = False
    """Whether `ask` is too unsure of this answer to give it."""

    @property
    def given(self) -> str | None:
        return None if self.withheld else self.answer

    @property
    def metrics(self) -> dict[str, float]:
        accepted = self.question.answers
        if self.question.items:
            metrics = {"list_f1": list_f1(items_in(self.given or ""), self.question.items)}
        else:
            metrics = {
                "exact_match": exact_match(self.answer, accepted),
                "token_f1": token_f1(self.answer, accepted),
            }
            if self.given is not None:
                metrics["exact_match_if_answered"] = metrics["exact_match"]
        metrics["answered"] = float(self.given is not None)
        if self.papers is not None and (gold := set(self.question.evidence)):
            read = {id for paper in self.papers for id in paper.ids}
            metrics["evidence_recall"] = len(gold & read) / len(gold)
        return metrics


async def evaluate(
    method: str,
    questions: Sequence[Question],
    retrieve: Retrieve,
    workspace: Workspace,
    agent: Agent | None,
    advance: Callable[[int, int], None],
) -> dict[str, Any]:
    """A question that the model could not be asked is left out and counted, never scored as 0."""
    waiting = enumerate(questions)
    replies: dict[int, Reply] = {}
    failures: list[ModelError] = []

    async def work() -> None:
        for place, question in waiting:
            try:
                replies[place] = await _reply(method, question, retrieve, workspace, agent)
            except ModelError as error:
                assert agent
                agent.tally.note_failure(error)
                failures.append(error)
            advance(len(replies) + len(failures), len(questions))

    started = time.perf_counter()
    await asyncio.gather(*(work() for _ in range(agent.concurrency if agent else 1)))
    seconds = time.perf_counter() - started
    if not replies:
        raise failures[0]
    ordered = [replies[place] for place in sorted(replies)]
    return {
        **_summary(ordered),
        "failed": len(questions) - len(ordered),
        "seconds_per_question": seconds / len(ordered),
        "by_kind": _split(ordered, lambda question: question.kind),
        "by_category": _split(ordered, lambda question: question.category),
        "by_paraphrase": _split(ordered, _wording),
        "answers": {reply.question.id: reply.answer for reply in ordered},
    }


async def _reply(
    method: str, question: Question, retrieve: Retrieve, workspace: Workspace, agent: Agent | None
) -> Reply:
    if agent is None:
        return await _read(question, retrieve, workspace)
    asked = worded(understand(question.text, question.choices))
    if method == "agent":
        episode = await run_episode(asked, agent.model, retrieve, agent.templates, agent.rules)
        agent.tally.note("unparsed_replies", episode.invalid_actions)
        return Reply(question, episode.answer, episode.papers)
    papers = await retrieve(question.text, agent.rules.hits) if method == "rag" else None
    parts = [_BASELINES[method], fill("Question: {question}", question=asked)]
    if papers is not None:
        parts.insert(1, information(papers, question.text, agent.templates, _WHOLE_ABSTRACT))
    prompt = Prompt((Message("user", "\n\n".join(parts)),), _BASELINE_TOKENS, stop=("</answer>",))
    form = None if method == "cot" else Form((answer_part(),), has_answer)
    _, action = read_action(await agent.model.complete(formed(prompt, form)))
    agent.tally.note("unparsed_replies", action.kind != "answer")
    return Reply(question, action.argument if action.kind == "answer" else None, papers)


async def _read(question: Question, retrieve: Retrieve, workspace: Workspace) -> Reply:
    asked, named = understand(question.text, question.choices), bool(question.paper)
    library = Retrieval([workspace.library] if workspace.library else [], Scope())
    papers = await (library.named([question.paper]) if named else retrieve(asked.plain, PAPERS))
    texts = await library.texts(papers)
    found = await asyncio.to_thread(built_in.attempt, asked, texts, workspace, named=named)
    return Reply(question, found.answer.answer, papers, withheld=found.gated().answer is None)


def _summary(replies: Sequence[Reply]) -> dict[str, Estimate | float]:
    values: dict[str, list[float]] = {}
    for reply in replies:
        for name, value in reply.metrics.items():
            values.setdefault(name, []).append(value)
    figures: dict[str, Estimate | float] = {name: estimate(each) for name, each in values.items()}
    if {reply.question.kind for reply in replies} in ({"yes-no"}, {"choice"}):
        figures["macro_f1"] = macro_f1([(each.given, each.question.answers[0]) for each in replies])
    return {"questions": len(replies), **figures}


def _split(replies: Sequence[Reply], group_of: Callable[[Question], str]) -> dict[str, Any]:
    groups: dict[str, list[Reply]] = {}
    for reply in replies:
        groups.setdefault(group_of(reply.question), []).append(reply)
    return {group: _summary(groups[group]) for group in sorted(groups) if group}


def _wording(question: Question) -> str:
    return {True: "paraphrased", False: "original", None: ""}[question.paraphrased]
