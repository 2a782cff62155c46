"""A served language model beside the built-in tier, on the same small samples.

    llama-server -m SmolLM2-1.7B-Instruct-Q4_0.gguf -c 8192
    python benchmarks/model_tier.py --model openai:smollm2 --base-url http://localhost:8080/v1

Name the parts to measure, or none for all. Replies are cached, so a stopped run goes on, and a
larger `--scale` pays only for its further items.
"""

import argparse
import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from query_sets import arguments, library_of

import citewalk
from citewalk.core.dates import DateRange
from citewalk.core.language_model import Completion, LanguageModel, Prompt
from citewalk.core.paper import Paper, Reference
from citewalk.core.source import Query
from citewalk.evaluation import qa, search
from citewalk.evaluation.metrics import estimate
from citewalk.evaluation.pairs import read_pairs
from citewalk.evaluation.queries import LabelledQuery, read_queries
from citewalk.evaluation.questions import read_questions
from citewalk.evaluation.retrievers import open_retriever
from citewalk.evaluation.selector import judge_pairs, summarise
from citewalk.models.language.opening import Models
from citewalk.models.language.tally import Tally
from citewalk.models.language.templates import Templates
from citewalk.qa.by_model import rules_for
from citewalk.qa.matching import exact_match, normalise
from citewalk.search.agents import built_in_selector
from citewalk.search.crawling.grammar import read_session
from citewalk.search.crawling.sessions import Sampling, expand_prompt, expansion, offered_sections
from citewalk.search.run.options import Options
from citewalk.search.selecting.model import ModelSelector
from citewalk.search.understanding import understand
from citewalk.workspace import Workspace

PAIRS, QUERIES, BIBLIOGRAPHIES, QUESTIONS = 12, 4, 4, 6


@dataclass
class Counted:
    """Counts the tokens of cached replies too."""

    model: LanguageModel
    name: str = "model"
    replies: list[Completion] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)

    async def complete(self, prompt: Prompt) -> Completion:
        self.replies.append(reply := await self.model.complete(prompt))
        return reply

    def cost(self, items: int) -> str:
        read = sum(each.prompt_tokens for each in self.replies) / items
        written = sum(each.completion_tokens for each in self.replies) / items
        calls = f"{len(self.replies)} calls, {dict(+self.tally.counts)}"
        return f"{read:.0f} tokens read and {written:.0f} written for each; {calls}"


def show(name: str, values: Sequence[float], built_in: Sequence[float] = ()) -> None:
    gains = [a - b for a, b in zip(values, built_in, strict=True)] if built_in else []
    paired = f", against the built-in tier {estimate(gains)}" if gains else ""
    print(f"    {name}: {estimate(values)}{paired}", flush=True)


async def selector(options: argparse.Namespace, model: LanguageModel, _: Models) -> None:
    """One relevant paper a query, and its neighbour in the ranking. Scored by one token."""
    file = options.data / "cystic-fibrosis" / "queries.jsonl"
    with Workspace(library_of("cystic-fibrosis", options)) as workspace:
        by_query: dict[str, list] = {}
        for pair in read_pairs(file, workspace.library, 1, round(PAIRS * options.scale / 2)):
            by_query.setdefault(pair.request, []).append(pair)
        middles = ((each, len(each) // 4 * 2) for each in by_query.values())
        pairs = [pair for each, middle in middles for pair in each[middle : middle + 2]]
        counted = Counted(model)
        by_model = ModelSelector(counted, Templates(), counted.tally, as_published=True)
        for judge in (built_in_selector(workspace), by_model):
            figures = summarise(pairs, await judge_pairs(judge, pairs, lambda _: None))
            print(f"  {judge.name}, {figures['pairs']} pairs")
            for name in ("precision", "recall", "f1", "auc"):
                print(f"    {name}: {figures[name]}", flush=True)
        print(f"    {counted.cost(len(pairs))}")


async def crawler(options: argparse.Namespace, _: LanguageModel, __: Models) -> None:
    """What the model's searches add to the built-in ones. No link is followed, no paper judged."""
    queries = read_queries(options.data / "cs" / "real.jsonl")[: round(QUERIES * options.scale)]
    plain = Options(library=library_of("cs", options), depth=0, max_papers=0)
    served = replace(plain, crawler_model=options.model, base_url=options.base_url)
    with Workspace(plain.library) as workspace:
        play = partial(search.attempt, "citewalk", workspace=workspace)
        before = [await play(query, options=plain) for query in queries]
        after = await asyncio.gather(*(play(query, options=served) for query in queries))
    for name, attempts in (("built-in", before), ("model", after)):
        print(f"  {name}, {len(queries)} queries", *search.caveats(name, attempts))
        for metric in ("crawler_recall", "recall@50"):
            values, others = ([a.metrics[metric] for a in each] for each in (attempts, before))
            show(metric, values, others if attempts is after else ())


async def sections(options: argparse.Namespace, model: LanguageModel, _: Models) -> None:
    """For each query, the best hit that cites a gold paper and has sections to choose from."""
    counted, cases = Counted(model), []
    with Workspace(library_of("cs", options)) as workspace:
        for query in read_queries(options.data / "cs" / "real.jsonl"):
            hits = workspace.library.find(Query(query.text, with_references=True), query.scope, 10)
            cases += [
                (query, paper, entries)
                for paper, entries in zip(
                    hits, await workspace.library.bibliographies(hits), strict=True
                )
                if len(offered_sections(entries or ())) > 2
                if query.relevant & {entry.id for entry in entries}
            ][:1]
            if len(cases) == round(BIBLIOGRAPHIES * options.scale):
                break

    async def shares(query: LabelledQuery, paper: Paper, entries: Sequence[Reference]) -> tuple:
        request, offered = understand(query.text, DateRange()), offered_sections(entries)
        reply = await counted.complete(
            expand_prompt(request, paper, offered, Templates(), Sampling())
        )
        named = read_session("Expand", reply.text, cut=reply.cut).arguments
        actions = [expansion(paper, offered, each.text) for each in named]
        counted.tally.note("unknown_sections", actions.count(None))
        chosen = tuple(name for action in actions if action for name in action.sections)
        fetched = [e for e in entries if any(place.startswith(chosen) for place in e.sections)]
        found, gold = (query.relevant & {e.id for e in each} for each in (fetched, entries))
        return len(found) / len(gold), len(fetched) / len(entries)

    gold, fetched = zip(*await asyncio.gather(*(shares(*case) for case in cases)), strict=True)
    show("share of the cited gold that is fetched", gold)
    show("share of the bibliography that is fetched, which is what chance would give", fetched)
    print(f"    {counted.cost(len(cases))}")


async def questions(options: argparse.Namespace, model: LanguageModel, models: Models) -> None:
    """BioASQ's factoids that the built-in tier was not fitted on, spread over the file."""
    every = read_questions(options.data / "bioasq" / "questions.jsonl")
    spread = (place * 97 % len(every) for place in range(len(every)))
    chosen = [every[place] for place in spread if place % 4][: round(QUESTIONS * options.scale)]
    rules, built_in = await rules_for(model, models), []
    with Workspace(str(bioasq(options))) as workspace:
        async with open_retriever("bm25", workspace, (), print, {}) as retrieve:
            for system in ("reader", *options.systems):
                counted = Counted(model)
                agent = qa.Agent(
                    counted, Templates(), rules, counted.tally, models.settings.concurrency
                )
                using = None if system == "reader" else agent
                figures = await qa.evaluate(
                    system, chosen, retrieve, workspace, using, lambda *_: None
                )
                answers = [(figures["answers"][each.id], each.answers) for each in chosen]
                matches = [exact_match(*each) for each in answers]
                print(f"  {system}, {len(chosen)} questions: {[given for given, _ in answers]}")
                show("exact match", matches, built_in)
                show("holds the answer", [holds(*each) for each in answers])
                print(f"    token F1: {figures['token_f1']}\n    {counted.cost(len(chosen))}")
                built_in = built_in or matches


def holds(given: str | None, accepted: Sequence[str]) -> float:
    """A chat model likes to answer in a sentence, which never matches exactly."""
    return float(any(f" {normalise(each)} " in f" {normalise(given or '')} " for each in accepted))


def bioasq(options: argparse.Namespace) -> Path:
    if not (folder := options.libraries / "bioasq").exists():
        files = [options.data / "pubmed", *options.data.glob("bioasq/*papers.jsonl.xz")]
        citewalk.import_papers(files, folder, vectors=False)
    return folder


async def main() -> None:
    parts = {part.__name__: part for part in (selector, crawler, sections, questions)}
    parser = arguments(__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--model", required=True)
    parser.add_argument("--base-url")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the samples' sizes")
    parser.add_argument("--systems", nargs="*", default=["direct", "rag", "agent"])
    options = parser.parse_args()
    async with Models(options.base_url) as models:
        model = await models.open(options.model)
        for name in options.parts or parts:
            print(name, flush=True)
            await parts[name](options, model, models)


if __name__ == "__main__":
    asyncio.run(main())
