"""Plays the episodes of `ask` for training, and lays them out as tokens with a mask."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from citewalk.core.language_model import Prompt
from citewalk.core.source import Scope
from citewalk.evaluation.questions import Question
from citewalk.library.library import Library
from citewalk.models.language.generation import encode
from citewalk.qa.episode import Episode, Rules, run_episode
from citewalk.qa.matching import exact_match, token_f1
from citewalk.qa.retrieval import Retrieval
from citewalk.training.policy import Policy
from citewalk.training.recipe import Grpo


class Trace(NamedTuple):
    prompt: list[int]
    completion: list[int]
    own: list[int]
    """1 where the model wrote the completion's token, and 0 within an observation."""


def play(
    questions: Sequence[str], policy: Policy, library: Library, settings: Grpo, *, sampled: bool
) -> list[Episode]:
    rules = Rules(settings.searches, reply_tokens=settings.reply_tokens)
    if sampled:
        rules = replace(rules, temperature=settings.temperature, top_p=settings.top_p)
    setting = {"retrieve": Retrieval([library], Scope()), "templates": policy.templates}
    games = [partial(run_episode, text, rules=rules, **setting) for text in questions]  # type: ignore[arg-type]
    return asyncio.run(policy.play_together(games))


def examine(
    questions: Sequence[Question], policy: Policy, library: Library, settings: Grpo
) -> list[dict[str, float]]:
    """Each question's figures, with greedy decoding."""
    episodes = play([each.text for each in questions], policy, library, settings, sampled=False)
    return [
        {
            "exact_match": exact_match(episode.answer, question.answers),
            "token_f1": token_f1(episode.answer, question.answers),
            "valid": float(is_valid(episode)),
            "searches": len(episode.searches),
        }
        for question, episode in zip(questions, episodes, strict=True)
    ]


def is_valid(episode: Episode) -> bool:
    return episode.answer is not None and not episode.invalid_actions


def trace_of(episode: Episode, tokenizer: Any) -> Trace:
    """The very tokens that the model read before its last reply, and then that reply."""
    messages = episode.messages(one_turn=True)[:-1]  # the last step has no observation
    prompt = ids = encode(tokenizer, Prompt(messages[:1], 0))
    own: list[int] = []
    for end in range(2, len(messages)):
        known, ids = len(ids), encode(tokenizer, Prompt(messages[:end], 0))
        own += [int(end % 2 == 0)] * (len(ids) - known)
    last = messages[-1].token_ids
    return Trace(prompt, [*ids[len(prompt) :], *last], own + [1] * len(last))
