"""Plays the episodes of `ask` for training, and lays them out as tokens with a mask."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from citewalk.core.language_model import Completion, Prompt
from citewalk.core.source import Scope
from citewalk.evaluation.questions import Question
from citewalk.library.library import Library
from citewalk.models.language.generation import encode
from citewalk.qa.episode import Episode, Rules, run_episode
from citewalk.qa.matching import exact_match, token_f1
from citewalk.qa.retrieval import Retrieval
from citewalk.training.policy import Policy
from citewalk.training.reading import Sample
from citewalk.training.recipe import Grpo


class Trace(NamedTuple):
    sample: Sample
    log_probs: list[float]
    """Of the model's own tokens, when they were sampled."""


def play(
    questions: Sequence[str], policy: Policy, library: Library, settings: Grpo, *, sampled: bool
) -> list[tuple[Episode, list[Completion]]]:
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
        for question, (episode, _) in zip(questions, episodes, strict=True)
    ]


def is_valid(episode: Episode) -> bool:
    return episode.answer is not None and not episode.invalid_actions


def trace_of(episode: Episode, replies: Sequence[Completion], tokenizer: Any) -> Trace:
    """The very tokens that the model read before its last reply, and then that reply."""
    messages = episode.messages(one_turn=True)
    own: list[int] = []
    log_probs: list[float] = []
    for turn, reply in enumerate(replies):
        ids = encode(tokenizer, Prompt(messages[: 2 * turn + 1], 0))
        for token, log_prob in zip(reply.token_ids, reply.log_probs, strict=True):
            if token != tokenizer.eos_token_id or reply is replies[-1]:  # else the turn went on
                own.append(len(ids))
                ids.append(token)
                log_probs.append(log_prob)
    return Trace(Sample(ids, own), log_probs)
