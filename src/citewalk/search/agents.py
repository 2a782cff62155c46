"""Chooses a run's Crawler and Selector."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from citewalk.core.request import Selector
from citewalk.search.crawl import Crawler
from citewalk.search.crawling.built_in import BuiltInCrawler
from citewalk.search.crawling.executor import Executor
from citewalk.search.ranking.weights import fitted_weights
from citewalk.search.run.state import Run
from citewalk.search.selecting.built_in import BuiltInSelector
from citewalk.workspace import Workspace


def built_in_selector(workspace: Workspace) -> BuiltInSelector:
    encoders = (workspace.cross_encoder, workspace.embedder)
    return BuiltInSelector(*encoders, workspace.vectors_of, fitted_weights())


@asynccontextmanager
async def open_agents(
    run: Run, executor: Executor, workspace: Workspace
) -> AsyncIterator[tuple[Crawler, Selector]]:
    built_in = BuiltInCrawler(executor, run.options.amounts), built_in_selector(workspace)
    if not run.options.uses_model:
        yield built_in
        return
    from citewalk.search.model_agents import open_model_agents

    async with open_model_agents(run, executor, *built_in) as agents:
        yield agents
