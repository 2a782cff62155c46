"""Compares checkpoints on held-out examples, each with the one before it, example by example."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from citewalk.core.errors import CitewalkError
from citewalk.evaluation.metrics import estimate
from citewalk.models.encoders import CrossEncoder
from citewalk.training.data.splits import Item, Splits, query_splits, question_splits, shuffled
from citewalk.training.recipe import Recipe
from citewalk.training.rivals import contest_splits, two_sided
from citewalk.workspace import Workspace

if TYPE_CHECKING:  # cross-encoders are compared without torch
    from citewalk.training.policy import Policy

Examiner = Callable[[str], list[dict[str, float]]]
"""A model's figures on each example."""


def compare(models: Sequence[str], examine: Examiner) -> list[dict[str, Any]]:
    results = []
    previous: list[dict[str, float]] = []
    for model in models:
        rows = examine(model)
        figures = {name: estimate([row[name] for row in rows]) for name in rows[0]}
        pairs = list(zip(rows, previous, strict=True)) if previous else []
        gains = {name: estimate([a[name] - b[name] for a, b in pairs]) for name in figures if pairs}
        results.append({"model": model, "examples": len(rows), "figures": figures, "gains": gains})
        previous = rows
    return results


def cross_encoder_examiner(
    data: Path, limit: int | None, recipe: Recipe, workspace: Workspace
) -> Examiner:
    splits = {"test": two_sided(contest_splits(data, recipe.data)["test"])}
    contests = _held_out(data, splits, lambda contest: contest.request)[:limit]

    def examine(model: str) -> list[dict[str, float]]:
        encoder = CrossEncoder(model, workspace.settings, workspace.cache)
        return [each.figures(encoder.scores(each.request, each.texts)) for each in contests]

    return examine


def crawler_examiner(
    data: Path, limit: int | None, recipe: Recipe, workspace: Workspace
) -> Examiner:
    from citewalk.training.ppo.loop import open_selector
    from citewalk.training.ppo.reach import with_gold
    from citewalk.training.ppo.rollouts import Rollouts

    settings, library = recipe.ppo, workspace.library
    assert library
    splits = {"test": asyncio.run(with_gold(query_splits(data, recipe.data)["test"], library))}
    queries = _held_out(data, splits, lambda query: query.text)[:limit]

    async def examine(model: str) -> list[dict[str, float]]:
        async with open_selector(settings.selector, workspace) as selector:
            policy = _served(model, settings.generation_batch)
            crawls = await Rollouts(policy, library, selector, settings).play(queries, None)
        return [crawl.figures for crawl in crawls]

    return lambda model: asyncio.run(examine(model))


def qa_examiner(data: Path, limit: int | None, recipe: Recipe, workspace: Workspace) -> Examiner:
    from citewalk.training.qa_rollouts import examine

    settings, library = recipe.grpo, workspace.library
    assert library
    questions = _held_out(data, question_splits(data, recipe.data), lambda each: each.text)[:limit]
    return lambda model: examine(
        questions, _served(model, settings.generation_batch), library, settings
    )


def _held_out(data: Path, splits: Splits[Item], key: Callable[[Item], str]) -> list[Item]:
    if not splits["test"]:
        raise CitewalkError(f"{data} has no usable test example. Add some, or raise test_share.")
    return shuffled(splits["test"], key)


def _served(model: str, batch: int) -> "Policy":
    """A checkpoint as `--model` would load it."""
    from citewalk.core.settings import load
    from citewalk.models.language import weights
    from citewalk.models.language.settings import LanguageModelSettings
    from citewalk.models.language.templates import load_templates
    from citewalk.training.policy import Policy

    settings, folders = load(LanguageModelSettings, "language_model"), weights.locate(model)
    loaded = weights.load(folders, weights.version(folders), settings.device, settings.dtype)
    return Policy(*loaded, load_templates(None, folders[-1]), batch)
