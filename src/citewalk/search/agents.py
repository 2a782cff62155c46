"""Chooses a run's Crawler and Selector: the built-in ones, or language models."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from citewalk.core.errors import UsageError
from citewalk.core.language_model import BudgetError
from citewalk.core.paper import Paper
from citewalk.core.request import Request, Selector
from citewalk.core.source import Source, full_texts
from citewalk.models.language.opening import Models, open_model
from citewalk.models.language.tally import Tally
from citewalk.search.crawling.built_in import BuiltInCrawler
from citewalk.search.crawling.crawler import Crawler
from citewalk.search.crawling.executor import Executor
from citewalk.search.crawling.learned.offers import Chooser
from citewalk.search.crawling.learned.policy import load_policy
from citewalk.search.crawling.model import ModelCrawler, Sessions
from citewalk.search.crawling.pasa import PasaCrawler
from citewalk.search.ranking.ranker import Say
from citewalk.search.ranking.weights import fitted_weights
from citewalk.search.run.options import Options
from citewalk.search.run.state import Run
from citewalk.search.selecting.built_in import BuiltInSelector
from citewalk.search.selecting.conditions import ConditionReader
from citewalk.search.selecting.model import ModelSelector
from citewalk.search.selecting.shortlist import Shortlist
from citewalk.search.understanding.named_paper import pasted_id
from citewalk.search.understanding.splitting import split_request
from citewalk.workspace import Workspace

PASA = "pasa"
_LARGEST_ENSEMBLE = 64


@dataclass(frozen=True, slots=True)
class Agents:
    crawler: Crawler
    selector: Selector
    request: Request
    """With a language model's reading of it added."""
    verdicts: Say = "advise"
    models: dict[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    tally: Tally = field(default_factory=Tally)
    usage: Callable[[], dict[str, int]] = dict


def built_in_selector(workspace: Workspace) -> BuiltInSelector:
    encoders = (workspace.cross_encoder, workspace.embedder)
    weights = fitted_weights()
    reader = ConditionReader(workspace.entailer, workspace.embedder, weights.condition)
    return BuiltInSelector(*encoders, workspace.vectors_of, reader, weights)


def is_pasa(preset: str | None) -> bool:
    if preset and preset.strip().lower() != PASA:
        raise UsageError(f'Unknown preset "{preset[:40]}". Known: {PASA}.')
    return bool(preset)


@asynccontextmanager
async def open_agents(
    run: Run, executor: Executor, workspace: Workspace, choose: Chooser | None
) -> AsyncIterator[Agents]:
    """A role that has no model stays with the built-in agent."""
    options, request = run.options, run.request
    shortlist = Shortlist(built_in_selector(workspace), executor.sources)
    choose = choose or load_policy(workspace.settings.crawler_policy).choose
    agents = Agents(BuiltInCrawler(executor, options.amounts, choose), shortlist, request)
    if not options.models:
        yield agents
        return
    pasa, tally, names = is_pasa(options.preset), agents.tally, agents.models
    crawler_spec, selector_spec = _specs(options)
    if run.is_listing or pasted_id(request.text) or not request.topic:
        unneeded = "The request says exactly which papers it means, so no model was needed."
        yield replace(agents, warnings=(unneeded,))
        return
    async with Models(options.base_url, options.max_tokens) as models:
        crawler, selector, verdicts = agents.crawler, agents.selector, agents.verdicts
        if crawler_spec:
            model, templates = await open_model(models, crawler_spec, options.templates)
            sessions, names["crawler"] = Sessions(model, templates, executor, tally), model.name
            if pasa:
                crawler = PasaCrawler(sessions, options.ensemble)
            else:
                crawler = ModelCrawler(sessions, crawler, options.ensemble)
        if selector_spec:
            model, templates = await open_model(models, selector_spec, options.templates)
            full_text = partial(_full_text, executor.sources)
            selector = ModelSelector(
                model, templates, tally, full_text=full_text, as_published=pasa
            )
            verdicts, names["selector"] = "decide" if pasa else "lead", model.name
            if templates.lists_criteria and not (pasa or run.rounds or run.header.leg):
                try:  # any other failure stops the search, since this is the model's first call
                    request = await split_request(request, model, templates, tally)
                except BudgetError as error:
                    tally.note_failure(error)
        usage = partial(tally.totals, models.budget.usage)
        yield Agents(crawler, selector, request, verdicts, names, (), tally, usage)


def _specs(options: Options) -> tuple[str | None, str | None]:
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


async def _full_text(sources: Sequence[Source], paper: Paper) -> str | None:
    (body,) = await full_texts(sources, [paper])  # in an outage, the verdict on the abstract stands
    return body.text if body else None
