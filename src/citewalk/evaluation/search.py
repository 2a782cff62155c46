"""Runs citewalk, its ablation and the standard baselines on labelled queries."""

import asyncio
import json
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

import numpy as np

from citewalk.core.errors import UsageError
from citewalk.core.paper import Paper
from citewalk.core.source import Query
from citewalk.core.spec import SearchSpec
from citewalk.evaluation.metrics import Estimate, estimate, retrieval_metrics
from citewalk.evaluation.queries import LabelledQuery
from citewalk.library.library import Retriever
from citewalk.search.crawling.learned.offers import Chooser
from citewalk.search.engine import Engine
from citewalk.search.results.tree import result_tree
from citewalk.search.run.options import Options
from citewalk.search.run.state import Run
from citewalk.workspace import Workspace

_RETRIEVERS: dict[str, Retriever] = {
    "bm25": "keywords",
    "vectors": "vectors",
    "hybrid": "hybrid",
    "hybrid-ce": "hybrid",
}
SYSTEMS = ("citewalk", "no-expand", *_RETRIEVERS)
_BASELINE_DEPTH = 100


@dataclass(frozen=True, slots=True)
class Attempt:
    """What one system did with one query. Papers are named as in the query's labels."""

    query: LabelledQuery
    ranked: list[str]
    selected: list[str] | None
    judged: int
    seconds: float
    tokens: int = 0
    """What the language models read and wrote."""
    problems: tuple[str, ...] = ()
    """What may have lowered the figures."""

    @property
    def metrics(self) -> dict[str, float]:
        costs = {"seconds": self.seconds, "judged": self.judged}
        return retrieval_metrics(self.ranked, self.selected, self.query.relevant) | costs


def check_system(system: str, workspace: Workspace) -> None:
    if system not in SYSTEMS:
        raise UsageError(f'Unknown system "{system}". Known: {", ".join(SYSTEMS)}.')
    library = workspace.library
    if system in _RETRIEVERS and not library:
        raise UsageError(f"The {system} baseline needs a library. Name one with --library.")
    if library and _RETRIEVERS.get(system, "keywords") != "keywords" and library.missing_vectors():
        raise UsageError(f"The {system} baseline needs vectors. Import again without --no-vectors.")


async def attempt(
    system: str,
    query: LabelledQuery,
    workspace: Workspace,
    options: Options,
    tree: Path | None = None,
) -> Attempt:
    """`tree` is a file for the crawl in the form of PaSa's result tree."""
    started = time.perf_counter()
    selected, tokens, problems = None, 0, list[str]()
    if system in _RETRIEVERS:
        papers = await asyncio.to_thread(_baseline, system, query, workspace)
        judged = len(papers) if system == "hybrid-ce" else 0
    else:
        run = await run_query(
            query, workspace, replace(options, depth=0) if system == "no-expand" else options
        )
        papers, judged = [candidate.paper for candidate in run.eligible()], len(run.judged)
        selected = query.label([c.paper for c in run.eligible() if c.is_selected])
        tokens = sum(run.header.usage.get(f"{kind}_tokens", 0) for kind in ("prompt", "completion"))
        problems = _problems(run)
        if tree:
            text = json.dumps(result_tree(run, query.gold_titles), indent=2)
            await asyncio.to_thread(tree.write_text, text, encoding="utf-8")
    ranked = list(dict.fromkeys(query.label(papers)))
    seconds = time.perf_counter() - started
    return Attempt(query, ranked, selected, judged, seconds, tokens, tuple(problems))


def _problems(run: Run) -> list[str]:
    header = run.header
    problems = [
        f"{each.name} was not fully searched" for each in header.sources if each.status != "ok"
    ]
    if header.usage.get("failed_calls"):
        problems.append("calls to the model failed")
    if header.state == "out of budget":
        problems.append("--max-tokens had run out")
    return problems


async def run_query(
    query: LabelledQuery, workspace: Workspace, options: Options, choose: Chooser | None = None
) -> Run:
    engine, dates = Engine(workspace, choose=choose), query.scope.dates
    options = replace(options, hidden=tuple(sorted(query.scope.hidden)))
    run = engine.new_run(SearchSpec(query.text, before=dates.before, after=dates.after), options)
    await engine.carry_out(run)
    return run


def summarise(attempts: Sequence[Attempt]) -> dict[str, Estimate]:
    """Plain means over the queries."""
    metrics = [attempt.metrics for attempt in attempts]
    return {name: estimate([row[name] for row in metrics]) for name in metrics[0]}


def caveats(system: str, attempts: Sequence[Attempt]) -> list[str]:
    met = Counter(problem for attempt in attempts for problem in attempt.problems)
    return [
        f"{system} may score too low: for {times} of {len(attempts)} queries, {problem}."
        for problem, times in met.items()
    ]


def write_trec(folder: Path, system: str, attempts: Sequence[Attempt]) -> None:
    """`SYSTEM.run` and `qrels`. Scores count down, since TREC tools break ties in their own way."""
    run = (
        f"{_field(a.query.id)} Q0 {_field(id)} {rank} {len(a.ranked) - rank + 1} {system}\n"
        for a in attempts
        for rank, id in enumerate(a.ranked, 1)
    )
    qrels = (
        f"{_field(a.query.id)} 0 {_field(id)} 1\n"
        for a in attempts
        for id in sorted(a.query.relevant)
    )
    (folder / f"{system}.run").write_text("".join(run), encoding="utf-8")
    (folder / "qrels").write_text("".join(qrels), encoding="utf-8")


def _field(text: str) -> str:
    return "".join(quote(character) if character.isspace() else character for character in text)


def _baseline(system: str, query: LabelledQuery, workspace: Workspace) -> list[Paper]:
    assert workspace.library
    papers = workspace.library.find(
        Query(query.text), query.scope, _BASELINE_DEPTH, _RETRIEVERS[system]
    )
    if system != "hybrid-ce":
        return papers
    scores = workspace.cross_encoder.scores(query.text, [paper.text for paper in papers])
    return [papers[place] for place in np.argsort(-scores, kind="stable")]
