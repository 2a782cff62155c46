"""Searches a library directly and through the stand-in for the live services, at their real pace.

    python benchmarks/live_sources.py LIBRARY QUERIES --compare library
    python benchmarks/live_sources.py LIBRARY QUERIES --compare depth --every 440
    python benchmarks/live_sources.py LIBRARY QUERIES --compare faults --first 1

Every search starts with an empty cache and a new day's credits. No real service is contacted.
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import mean
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from sources.standin import Catalogue, StandIn
from sources.standin.server import FAULTS

import citewalk
from citewalk.core.settings import Settings, load
from citewalk.formats.io.jsonl import read_objects
from citewalk.library.embedded.library import EmbeddedLibrary
from citewalk.models.encoders import Embedder
from citewalk.search.crawling.asking import Asker

TOP = 50
KEYLESS = ("arxiv", "ar5iv", "openalex", "europepmc", "pubmed")


@contextmanager
def waiting_time():
    """Yields a list whose sum is the time for which any source was being asked."""
    spans, ask, active, since = [], Asker.ask, 0, 0.0

    async def timed(*arguments, **options):
        nonlocal active, since
        since, active = since if active else time.monotonic(), active + 1
        try:
            return await ask(*arguments, **options)
        finally:
            active -= 1
            if not active:
                spans.append(time.monotonic() - since)

    with patch.object(Asker, "ask", timed):
        yield spans


def search(catalogue, query, *, fault=None, repeat=False, **options):
    """One search's figures. The services do not know the papers that the query hides."""
    catalogue.hidden = set()
    gold = {record.key for record in map(catalogue.find, query["relevant"]) if record}
    catalogue.hidden = {
        record.key for record in map(catalogue.find, query.get("hidden", ())) if record
    }

    def run():
        return citewalk.find_papers(query["query"], before=query.get("before"), top=TOP, **options)

    with StandIn(catalogue) as standin, tempfile.TemporaryDirectory() as home:
        os.environ.update(standin.environment, CITEWALK_HOME=home)
        standin.faults = dict([fault] if fault else [])
        start, cpu = time.monotonic(), time.process_time()
        with waiting_time() as spans:
            result = run()
        row = {"seconds": time.monotonic() - start, "cpu": time.process_time() - cpu}
        row["waiting"] = sum(spans)
        found = (catalogue.find(paper["id"]) for paper in result.to_dict()["papers"])
        row["recall"] = len(gold & {record.key for record in found if record}) / len(
            query["relevant"]
        )
        row |= {"requests": len(standin.requests), "credits": standin.credits}
        row["over limit"] = len(standin.over_limit)
        if repeat:
            run()
            row["requests on repeat"] = len(standin.requests) - row["requests"]
    troubled = [
        f"{source.name} {source.status}" for source in result.sources if source.status != "ok"
    ]
    print(f"  {query['id'][:32]:32} {_shown(row)}", *troubled, flush=True)
    return row


def measure(name, catalogue, queries, **options):
    print(name, flush=True)
    rows = [search(catalogue, query, **options) for query in queries]
    for label, summary in (("mean", mean), ("most", max)):
        print(f"  {label:32} {_shown({key: summary(row[key] for row in rows) for key in rows[0]})}")
    return mean(row["recall"] for row in rows)


def _shown(row):
    return "  ".join(f"{name} {value:.3g}" for name, value in row.items())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("library", type=Path)
    parser.add_argument("queries", type=Path)
    parser.add_argument("--compare", choices=("library", "depth", "faults"), required=True)
    parser.add_argument("--every", type=int, default=1, help="Take every Nth query.")
    parser.add_argument("--first", type=int, help="Stop after this many queries.")
    parser.add_argument("--faults", nargs="+", choices=FAULTS, default=FAULTS)
    parser.add_argument("--services", nargs="+", choices=KEYLESS, default=KEYLESS)
    arguments = parser.parse_args()
    for name in [name for name in os.environ if name.endswith("_API_KEY")]:
        del os.environ[name]
    settings = load(Settings)
    os.environ["CITEWALK_MODELS_DIR"] = str(settings.models_dir)
    catalogue = Catalogue(
        EmbeddedLibrary(arguments.library, Embedder(settings.embedding_model, settings))
    )
    queries = [query for _, query in read_objects(arguments.queries)]
    queries = queries[:: arguments.every][: arguments.first]
    if arguments.compare == "faults":
        for service in arguments.services:
            for fault in arguments.faults:
                measure(f"{service} {fault}", catalogue, queries, fault=(service, fault))
        return
    live = measure("Through the stand-in", catalogue, queries, repeat=True)
    if arguments.compare == "library":
        other = measure("In the library", catalogue, queries, library=arguments.library)
    else:
        other = measure("Through the stand-in with --depth 0", catalogue, queries, depth=0)
    print(f"Recall@{TOP}: {live:.3f} against {other:.3f}, a ratio of {live / other:.2f}")


if __name__ == "__main__":
    main()
