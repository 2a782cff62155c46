"""Answers with a language model. What it says stands only with a paper's words behind it."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from citewalk.core.language_model import LanguageModel, Message, Prompt, without_thinking
from citewalk.core.paper import Paper
from citewalk.core.text import clean, shorten
from citewalk.models.language.forms import Choice, Form, Many, Words, formed
from citewalk.models.language.opening import Models, continues_turns, open_model
from citewalk.models.language.tally import Tally
from citewalk.models.language.templates import Templates, fill
from citewalk.qa import built_in, effects, grounding
from citewalk.qa.answer import ITEM_SEPARATOR, NEAREST, Answer, Evidence, Item, one_each
from citewalk.qa.episode import Rules, answer_part, has_answer, read_action, run_episode
from citewalk.qa.question import Question
from citewalk.qa.retrieval import PAPERS, Retrieval
from citewalk.qa.sentences import Sentence, Text
from citewalk.workspace import Workspace

CHAT_TURNS = "This server can't continue an assistant turn, so the episode used chat turns."
NO_ANSWER = "The model gave no answer."
_UNSORTED = "The model did not say which passages back its answer, so the built-in reader did."
_SORTED = 8
_READING_CHARACTERS = 7_000
_READING_TOKENS, _SORTING_TOKENS = 400, 60
_QUOTES = Many(Words("quotes", 400, "<quote>", "</quote>"), 2, none="")
_QUOTE = re.compile(r"<quote>(.*?)</quote>", re.DOTALL | re.IGNORECASE)


async def rules_for(model: LanguageModel, models: Models) -> Rules:
    settings = models.settings
    one_turn = model.name in models.folders or await continues_turns(model)
    return Rules(settings.searches_per_question, settings.papers_per_search, one_turn=one_turn)


@dataclass(frozen=True, slots=True)
class ModelReader:
    model: LanguageModel
    templates: Templates
    models: Models
    workspace: Workspace
    tally: Tally = field(default_factory=Tally)

    async def search(self, question: Question, retrieval: Retrieval) -> Answer:
        """PaperSearchQA's episode, in which the model looks for its own papers."""
        read: dict[str, Text] = {}

        async def retrieve(search: str, limit: int) -> list[Paper]:
            texts = await retrieval.texts(await retrieval(search, limit))
            read.update((text.paper.id, text) for text in texts)
            return [*map(_with_body_in_abstract, texts)]

        rules = await rules_for(self.model, self.models)
        episode = await run_episode(
            worded(question), self.model, retrieve, self.templates, rules, question.choices
        )
        self.tally.note("unparsed_replies", episode.invalid_actions)
        searches, said = tuple(episode.searches), episode.answer
        answer = await self._grounded(question, said, [*read.values()])
        if said and answer.answer is None and not grounding.declines(said):
            searches += (f"{question.text} {said}",)  # it may be right from memory
            await retrieve(searches[-1], PAPERS)
            answer = await self._grounded(question, said, [*read.values()])
        warnings = (*([] if rules.one_turn else [CHAT_TURNS]), *answer.warnings)
        return replace(answer, searches=searches, warnings=warnings)

    async def read(self, question: Question, texts: Sequence[Text], *, named: bool) -> Answer:
        """One call, on the abstract and the passages that bear on the question."""
        nearest = await asyncio.to_thread(self._nearest, question, texts, named)
        front = [each for first in nearest[:1] if len(texts) == 1 for each in first.in_abstract()]
        passages = _in_order([*nearest[:_SORTED], *front, *nearest[_SORTED:]])
        if not passages:
            return Answer(question.text, None, (), self.model.name, kind=question.kind)
        text = fill(self.templates.read, question=worded(question), passages=passages)
        prompt = Prompt((Message("user", text),), _READING_TOKENS, stop=("</answer>",))
        form = Form((_QUOTES, answer_part(question.choices)), has_answer)
        reply = await self.model.complete(formed(prompt, form))
        _, action = read_action(reply)
        self.tally.note("unparsed_replies", action.kind != "answer")
        claims = _QUOTE.findall(without_thinking(reply.text))[:_SORTED]
        quotes = [found for each in claims if (found := grounding.quoted(clean(each), texts))]
        said = action.argument if action.kind == "answer" else None
        return await self._grounded(question, said, texts, quotes, named)

    async def _grounded(
        self,
        question: Question,
        said: str | None,
        texts: Sequence[Text],
        quotes: Sequence[Evidence] = (),
        named: bool = False,
    ) -> Answer:
        blank = Answer(question.text, None, (), self.model.name, kind=question.kind)
        choice = said and question.choices and grounding.choice_in(said, question.choices)
        if said is None:
            answer = replace(blank, warnings=(NO_ANSWER,))
        elif choice and quotes and len(texts) == 1:
            answer = replace(blank, answer=choice, evidence=one_each(quotes, by_paper=False))
        elif choice:
            answer = await self._with_sides(blank, question, choice, texts, named)
        elif grounding.declines(said):
            answer = blank
        elif question.choices:
            answer = replace(blank, warnings=(f"{_told(said)}, which is none of the choices.",))
        else:
            answer = await asyncio.to_thread(_stated, blank, question, said, texts, quotes, named)
        if answer.answer is not None:
            return answer
        nearest = await asyncio.to_thread(self._nearest, question, texts, named)
        return replace(answer, nearest=built_in.cited(nearest, named)[:NEAREST])

    async def _with_sides(
        self, blank: Answer, question: Question, choice: str, texts: Sequence[Text], named: bool
    ) -> Answer:
        """ "Yes" is in no paper, so the model is asked which sentences speak for and against it."""
        shown = (await asyncio.to_thread(self._nearest, question, texts, named))[:_SORTED]
        unfounded = replace(blank, warnings=(f"{_told(choice)}, but no paper found says so.",))
        if not shown:
            return unfounded
        passages = "\n".join(
            f"{number}. ({shorten(each.paper.label, 120)}) {each.reading}"
            for number, each in enumerate(shown, 1)
        )
        text = fill(self.templates.sides, question=question.plain, answer=choice, passages=passages)
        prompt = Prompt((Message("user", text),), _SORTING_TOKENS)
        reply = await self.model.complete(formed(prompt, _sides_form(shown)))
        backing, opposing = (_listed(side, reply.text, shown) for side in ("for", "against"))
        if backing is None:
            self.tally.note("unparsed_replies")
            blank = replace(blank, warnings=(_UNSORTED,))
            backing, opposing = await asyncio.to_thread(
                built_in.sides, question, choice, shown, self.workspace
            )
        against = built_in.cited([each for each in opposing or () if each not in backing], named)
        if not backing:
            return replace(unfounded, against=against)
        return replace(
            blank, answer=choice, evidence=built_in.cited(backing, named), against=against
        )

    def _nearest(self, question: Question, texts: Sequence[Text], named: bool) -> list[Sentence]:
        if effects.directions_of(question.choices):
            return [s for s, _ in effects.findings(question, texts, self.workspace.cross_encoder)]
        return built_in.bearing_sentences(question, texts, self.workspace, named=named)


@asynccontextmanager
async def open_reader(
    workspace: Workspace,
    model: str,
    base_url: str | None = None,
    templates: str | Path | None = None,
    max_tokens: int | None = None,
) -> AsyncIterator[ModelReader]:
    async with Models(base_url, max_tokens) as models:
        yield ModelReader(*await open_model(models, model, templates), models, workspace)


def _stated(
    blank: Answer,
    question: Question,
    said: str,
    texts: Sequence[Text],
    quotes: Sequence[Evidence],
    named: bool,
) -> Answer:
    """A phrase, or each item of a list, with the sentences that hold it."""
    items, warnings = [], []
    for part in grounding.items_in(said) if question.kind == "list" else [said]:
        own = [each for each in quotes if grounding.holds(part, each.quote)]
        if found := [*own, *grounding.stating(question, part, texts, named=named)]:
            items.append(Item(part, one_each(found)))
        else:
            warnings.append(f"{_told(part)}, but no paper found says so.")
    answer = replace(blank, warnings=tuple(warnings))
    if not items:
        return answer
    if question.kind != "list":
        return replace(answer, answer=said, evidence=items[0].evidence)
    return replace(
        answer,
        answer=ITEM_SEPARATOR.join(item.answer for item in items),
        evidence=one_each((item.evidence[0] for item in items), by_paper=False),
        items=tuple(items),
    )


def worded(question: Question) -> str:
    """A plain question stays as it is, since checkpoints were trained on such."""
    if question.kind == "choice":
        return f"(Answer with one of: {' | '.join(question.choices)}.) {question.plain}"
    if question.kind == "list":
        return f"(Put a semicolon between the items.) {question.plain}"
    return f"(Answer yes or no.) {question.plain}" if question.choices else question.text


def _with_body_in_abstract(text: Text) -> Paper:
    """The episode shows the part of an abstract that is nearest to the search."""
    body = (each.labelled or each.text for each in text.sentences if each.is_body)
    return replace(text.paper, abstract="\n".join((text.paper.abstract, *body)).strip())


def _in_order(sentences: Sequence[Sentence]) -> str:
    """As many as fit, under their papers' titles and as the papers have them."""
    kept: dict[tuple[int, int], Sentence] = {}
    for each in sentences:
        if sum(len(other.reading) for other in kept.values()) < _READING_CHARACTERS:
            kept.setdefault((each.rank, each.place), each)
    lines, above = [], None
    for _, each in sorted(kept.items()):
        if each.paper is not above:
            lines.append(f"Paper: {shorten(each.paper.label, 300)}")
        lines.append(f"({shorten(each.passage.section or 'Text', 60)}) {each.reading}")
        above = each.paper
    return "\n".join(lines)


def _sides_form(shown: Sequence[Sentence]) -> Form:
    numbers = tuple(str(number) for number in range(1, len(shown) + 1))
    backing, opposing = (
        Many(Choice(side, numbers), len(shown), ", ", "none") for side in ("for", "against")
    )
    return Form(
        ("For: ", backing, "\nAgainst: ", opposing),
        lambda reply: _listed("for", reply.text, shown) is not None,
    )


def _listed(side: str, reply: str, shown: Sequence[Sentence]) -> list[Sentence] | None:
    line = re.search(rf"^\W*{side}\W*?:(.*)", without_thinking(reply), re.I | re.MULTILINE)
    numbers = {int(each) for each in re.findall(r"\d{1,3}", line[1])} if line else None
    return None if numbers is None else [s for at, s in enumerate(shown, 1) if at in numbers]


def _told(said: str) -> str:
    return f'The model answered "{shorten(said, 120)}"'
