"""Scripted search-then-answer episodes, which teach a model the form before GRPO."""

from citewalk.core.language_model import Completion, Prompt
from citewalk.core.source import Scope
from citewalk.core.text import STOP_WORDS
from citewalk.evaluation.questions import Question
from citewalk.models.language.templates import Templates, inert
from citewalk.qa.episode import Rules, run_episode
from citewalk.qa.matching import exact_match
from citewalk.qa.retrieval import Retrieval
from citewalk.text.passages import find_words
from citewalk.training.data.building import Builder, Made


class _Teacher:
    """Searches for the question's words, and answers only with what it was then shown."""

    name = "rules"

    def __init__(self, question: Question) -> None:
        self._question = question

    async def complete(self, prompt: Prompt) -> Completion:
        if not (pieces := prompt.split()[1]):
            spoken = self._question.text.rstrip("?.").split()
            keywords = " ".join(word for word in spoken if word.lower() not in STOP_WORDS)
            return Completion(f"<search>{inert(keywords)}</search>")
        answers = self._question.answers
        shown = (find_words(answer, pieces[-1].text) for answer in answers)
        answer = next((each for each in shown if exact_match(each, answers)), "unknown")
        return Completion(f"<answer>{answer}</answer>")


async def episode_for(question: Question, templates: Templates, builder: Builder) -> Made:
    retrieve, rules = Retrieval([builder.library], Scope()), Rules(builder.recipe.grpo.searches)
    episode = await run_episode(question.text, _Teacher(question), retrieve, templates, rules)
    if not exact_match(episode.answer, question.answers):
        return Made(dropped=["the search did not show the answer"])
    messages: list[dict[str, object]] = [{"role": "user", "content": episode.opening.text}]
    for step in episode.steps:
        messages.append({"role": "assistant", "content": step.reply.text})
        if step.observation:
            messages.append({"role": "assistant", "content": step.observation, "weight": 0})
    about = {"query": question.text, "source": min(question.evidence, default="")}
    origin = builder.origin(inherited=question.model_labelled)
    return Made([{"messages": messages, **about, **origin}])
