"""The labelled query sets, and which of their queries may be fitted on."""

import argparse
from dataclasses import dataclass
from pathlib import Path

import citewalk
from citewalk.evaluation.queries import LabelledQuery, read_queries


@dataclass(frozen=True)
class QuerySet:
    name: str
    collection: str
    fitting: list[LabelledQuery]
    held_out: list[LabelledQuery]


def arguments(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--libraries", type=Path, default=Path("build/libraries"))
    return parser


def query_sets(data: Path) -> list[QuerySet]:
    auto, litsearch, headings, real = (
        read_queries(data / "cs" / f"{name}.jsonl")
        for name in ("auto", "litsearch", "related-work", "real")
    )
    fibrosis = read_queries(data / "cystic-fibrosis" / "queries.jsonl")
    test_headings = headings[::44][:100]
    test_sources = {id for query in test_headings for id in query.scope.hidden}
    other_headings = [q for q in headings[22::55] if test_sources.isdisjoint(q.scope.hidden)]
    return [
        QuerySet("real", "cs", [], real),
        QuerySet("auto", "cs", auto[100::13], auto[:100]),
        QuerySet("litsearch", "cs", litsearch[100::2], litsearch[:100]),
        QuerySet("related-work", "cs", other_headings, test_headings),
        QuerySet("cystic-fibrosis", "cystic-fibrosis", fibrosis[1::2], fibrosis[::2]),
        QuerySet("synergy", "synergy", [], read_queries(data / "synergy" / "queries.jsonl")),
    ]


def library_of(collection: str, options: argparse.Namespace) -> str:
    """The collection's library, imported with vectors if it is not there yet."""
    folder = options.libraries / collection
    if not folder.exists():
        citewalk.import_papers(sorted((options.data / collection).glob("papers*.xz")), folder)
    return str(folder.resolve())
