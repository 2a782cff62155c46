"""Puts language models in the place of a run's Crawler, its Selector or both."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial

from citewalk.core.errors import UsageError
from citewalk.core.language_model import BudgetError, LanguageModel
from citewalk.core.paper import Paper
from citewalk.core.request import Selector
from citewalk.core.source import Source, full_texts
from citewalk.models.language.opening import Models, open_model
from citewalk.models.language.tally import OVER_BUDGET, Tally
from citewalk.models.language.templates import Templates
from citewalk.search.crawl import Crawler
from citewalk.search.crawling.executor import Executor
from citewalk.search.crawling.model import ModelCrawler, Sessions
from citewalk.search.crawling.pasa import PasaCrawler
from citewalk.search.run.options import Options
from citewalk.search.run.state import Run
from citewalk.search.selecting.model import ModelSelector
from citewalk.search.understanding.named_paper import pasted_id
from citewalk.search.understanding.splitting import split_request

PASA = "pasa"
_LARGEST_ENSEMBLE = 64


def is_pasa(preset: str | None) -> bool:
    if preset and preset.strip().lower() != PASA:
        raise UsageError(f'Unknown preset "{preset[:40]}". Known: {PASA}.')
    return bool(preset)


@asynccontextmanager
async def open_model_agents(
    run: Run, executor: Executor, crawler: Crawler, selector: Selector
) -> AsyncIterator[tuple[Crawler, Selector]]:
    """`crawler` and `selector` are the built-in ones, which keep a role that has no model.

    On the way in the request is split, and on the way out the run learns what the models used.
    """
    options, tally = run.options, Tally()
    pasa = is_pasa(options.preset)
    crawler_spec, selector_spec = _specs(options)
    if pasted_id(run.request.text) or not run.request.topic:
        run.warn("The request names only a paper or an author, so no language model was needed.")
        yield crawler, selector
        return
    async with Models(options.base_url, options.max_tokens) as models:
        if crawler_spec:
            model, templates = await open_model(models, crawler_spec, options.templates)
            sessions = Sessions(model, templates, executor, tally)
            if pasa:
                crawler = PasaCrawler(sessions, options.ensemble)
            else:
                crawler = ModelCrawler(sessions, crawler, options.ensemble)
            run.header.models["crawler"] = model.name
        if selector_spec:
            model, templates = await open_model(models, selector_spec, options.templates)
            full_text = partial(_full_text, executor.sources)
            selector = ModelSelector(
                model, templates, tally, full_text=full_text, as_published=pasa
            )
            run.header.models["selector"] = model.name
            if templates.lists_criteria and not (pasa or run.rounds or run.header.leg):
                await _split(run, executor, model, templates, tally)
        try:
            yield crawler, selector
        finally:
            _account(run, models, tally)


def _specs(options: Options) -> tuple[str, str]:
    crawler, selector = (
        each or options.model for each in (options.crawler_model, options.selector_model)
    )
    if options.preset and not (crawler and selector):
        raise UsageError("The pasa preset needs --model, or --crawler-model and --selector-model.")
    if options.ensemble > 1 and not crawler:
        raise UsageError("--ensemble samples the Crawler. Add --model or --crawler-model.")
    if options.ensemble > _LARGEST_ENSEMBLE:
        raise UsageError(f"--ensemble takes up to {_LARGEST_ENSEMBLE} crawls.")
    return crawler, selector


async def _split(
    run: Run, executor: Executor, model: LanguageModel, templates: Templates, tally: Tally
) -> None:
    """Any failure but the budget's stops the search: this is the model's first call."""
    try:
        run.header.request = await split_request(run.request, model, templates, tally)
    except BudgetError as error:
        tally.note_failure(error)
    executor.scope = run.scope


async def _full_text(sources: Sequence[Source], paper: Paper) -> str | None:
    (body,) = await full_texts(sources, [paper])  # in an outage, the verdict on the abstract stands
    return body.text if body else None


def _account(run: Run, models: Models, tally: Tally) -> None:
    header = run.header
    for name, number in tally.totals(models.budget.usage).items():
        header.usage[name] = header.usage.get(name, 0) + number
    # A resume has made the calls that the budget held back.
    header.warnings = [each for each in header.warnings if not each.startswith(OVER_BUDGET)]
    for warning in tally.warnings():
        run.warn(warning)
    if tally.counts["calls_over_budget"] and header.state == "finished":
        header.state = "out of budget"
