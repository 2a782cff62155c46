"""PaperSearchQA's episode: the model thinks, searches and reads until it answers.

Actions are read from the model's own text alone. An episode keeps the model's pieces apart from
what was put in between, with the tokens as sampled, so it can serve as a rollout as it is.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from citewalk.core.language_model import Completion, LanguageModel, Message, Prompt
from citewalk.core.paper import Paper
from citewalk.core.text import clean, shorten
from citewalk.models.language.forms import Choice, Either, Form, Words, formed
from citewalk.models.language.templates import Templates, fill
from citewalk.qa.retrieval import Retrieve
from citewalk.text.passages import excerpt

STOPS = ("</search>", "</answer>")
_LONGEST_ARGUMENT = 500
_LONGEST_TITLE = 300
_THOUGHT = Words("think", 1000, "<think>", "</think>", without="", optional=True)
_SEARCH = Words("search", 200, "<search>", "</search>")
_ARGUMENT = r"<(search|answer)>((?:(?!</?(?:search|answer)(?:>|\Z)).)*+)"
# A small model may end its reply one character short of the closing tag.
_ACTION = re.compile(rf"{_ARGUMENT}(?:</\1(?:>|\Z)|\Z)", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Rules:
    """The defaults are the paper's."""

    searches: int = 2
    hits: int = 3
    reply_tokens: int = 500
    one_turn: bool = True
    """Continue a single assistant turn. Otherwise each observation is a message of the user's."""
    temperature: float = 0.0
    top_p: float = 1.0


class Action(NamedTuple):
    kind: Literal["search", "answer", "invalid"]
    argument: str = ""


@dataclass(frozen=True, slots=True)
class Step:
    reply: Message
    """What the model wrote, up to the end of its action."""
    action: Action
    observation: str = ""
    """What it was shown next. The last step has none."""
    papers: tuple[Paper, ...] = ()


@dataclass(slots=True)
class Episode:
    opening: Message
    steps: list[Step] = field(default_factory=list)

    @property
    def answer(self) -> str | None:
        last = self.steps[-1].action if self.steps else Action("invalid")
        return last.argument if last.kind == "answer" else None

    @property
    def searches(self) -> list[str]:
        """Those that were run."""
        run = (step.action for step in self.steps if step.observation)
        return [action.argument for action in run if action.kind == "search"]

    @property
    def papers(self) -> list[Paper]:
        return list({paper.id: paper for step in self.steps for paper in step.papers}.values())

    @property
    def invalid_actions(self) -> int:
        return sum(step.action.kind == "invalid" for step in self.steps)

    def messages(self, *, one_turn: bool) -> tuple[Message, ...]:
        messages = [self.opening]
        for step in self.steps:
            if one_turn:
                messages += [step.reply, Message("assistant", step.observation)]
            else:  # some servers refuse an empty message
                reply = step.reply if step.reply.text.strip() else Message("assistant", "…")
                messages += [reply, Message("user", step.observation.strip())]
        return tuple(messages)


async def run_episode(
    question: str,
    model: LanguageModel,
    retrieve: Retrieve,
    templates: Templates,
    rules: Rules,
    choices: Sequence[str] = (),
) -> Episode:
    question = question if question.endswith("?") else f"{question}?"
    opening = fill(templates.ask, question=question, searches=rules.searches)
    episode = Episode(Message("user", opening))
    for turns_left in range(rules.searches, -1, -1):
        prompt = Prompt(
            episode.messages(one_turn=rules.one_turn),
            rules.reply_tokens,
            temperature=rules.temperature,
            top_p=rules.top_p,
            stop=STOPS,
        )
        actions = (_SEARCH, answer_part(choices)) if turns_left else (answer_part(choices),)
        form = Form((_THOUGHT, Either("action", actions)), has_action if turns_left else has_answer)
        reply, action = read_action(await model.complete(formed(prompt, form)))
        if action.kind == "answer" or not turns_left:
            episode.steps.append(Step(reply, action))
            break
        if action.kind == "search":
            papers = await retrieve(action.argument, templates.documents or rules.hits)
            focus = f"{question} {action.argument}"
            shown = information(papers, focus, templates, templates.document_characters)
            episode.steps.append(Step(reply, action, f"\n\n{shown}\n\n", tuple(papers)))
        else:
            episode.steps.append(Step(reply, action, templates.invalid))
    return episode


def read_action(completion: Completion) -> tuple[Message, Action]:
    """The reply's first action, and the reply up to there. One that it only mused on is second."""
    text = completion.text
    # A server leaves out the stop string, so a tag that is open at the end counts, unless the
    # reply was cut.
    found = [match for match in _ACTION.finditer(text) if _closed(match) or not completion.cut]
    match = min(found, key=lambda match: _in_thought(text, match.start()), default=None)
    if match is None:
        return Message("assistant", text, completion.token_ids), Action("invalid")
    kind: Literal["search", "answer"] = "search" if match[1].lower() == "search" else "answer"
    kept = text[: match.end()] + ("" if _closed(match) else f"</{kind}>")
    kept += "" if kept.endswith(">") else ">"
    argument = clean(match[2])
    usable = 0 < len(argument) <= _LONGEST_ARGUMENT
    reply = Message("assistant", kept, completion.token_ids)
    return reply, Action(kind, argument) if usable else Action("invalid")


def answer_part(choices: Sequence[str] = ()) -> Words | Choice:
    if choices:
        return Choice("answer", (*choices, "unknown"), "<answer>", "</answer>")
    return Words("answer", _LONGEST_ARGUMENT, "<answer>", "</answer>")


def has_action(reply: Completion) -> bool:
    return read_action(reply)[1].kind != "invalid"


def has_answer(reply: Completion) -> bool:
    return read_action(reply)[1].kind == "answer"


def information(papers: list[Paper], focus: str, templates: Templates, length: int) -> str:
    """Each paper gets its own share, so none is lost and the tag is always closed."""
    documents = "".join(
        fill(
            templates.document,
            number=number,
            title=shorten(paper.title, _LONGEST_TITLE),
            abstract=excerpt(paper.abstract, focus, length),
        )
        + "\n"
        for number, paper in enumerate(papers, 1)
    )
    return f"<information>{documents or 'No papers were found.'}</information>"


def _closed(match: re.Match[str]) -> bool:
    return match.end() > match.end(2)


def _in_thought(text: str, place: int) -> bool:
    closing = text.find("</think>", place)
    return closing >= 0 and text.find("<think>", place, closing) < 0
