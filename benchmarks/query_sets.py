"""The labelled query sets, and which of their queries may be fitted on."""

import argparse
import os
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import citewalk
from citewalk.evaluation.queries import LabelledQuery, read_queries


@dataclass(frozen=True)
class QuerySet:
    name: str
    collection: str
    fitting: list[LabelledQuery]
    tested: list[LabelledQuery]

    @property
    def is_cross_validated(self) -> bool:
        """A small set has no queries to spare, so each is tested with weights fitted without it."""
        return self.fitting is self.tested


def arguments(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--libraries", type=Path, default=Path("build/libraries"))
    parser.add_argument("--kept", type=Path, default=Path("build/kept"), help="work to reuse")
    return parser


def query_sets(data: Path) -> list[QuerySet]:
    auto, litsearch, headings, real = (
        read_queries(data / "cs" / f"{name}.jsonl")
        for name in ("auto", "litsearch", "related-work", "real")
    )
    fibrosis = read_queries(data / "cystic-fibrosis" / "queries.jsonl")
    reviews = read_queries(data / "synergy" / "queries.jsonl")
    test_headings = headings[::44][:100]
    test_sources = {id for query in test_headings for id in query.scope.hidden}
    other_headings = [q for q in headings[22::33] if test_sources.isdisjoint(q.scope.hidden)]
    return [
        QuerySet("real", "cs", real, real),
        QuerySet("auto", "cs", auto[100::5], auto[:100]),
        QuerySet("litsearch", "cs", litsearch[100::2], litsearch[:100]),
        QuerySet("related-work", "cs", other_headings, test_headings),
        QuerySet("cystic-fibrosis", "cystic-fibrosis", fibrosis[1::2], fibrosis[::2]),
        QuerySet("synergy", "synergy", reviews, reviews),
    ]


def kept(file: Path, make: Callable[[], Any]) -> Any:
    """What `make` gives, from the file if it is there. Delete the files after a change."""
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        partial = file.with_suffix(f".{os.getpid()}")
        partial.write_bytes(pickle.dumps(make()))
        partial.replace(file)
    return pickle.loads(file.read_bytes())


def library_of(collection: str, options: argparse.Namespace) -> str:
    """The collection's library, imported with vectors if it is not there yet."""
    folder = options.libraries / collection
    if not folder.exists():
        citewalk.import_papers(sorted((options.data / collection).glob("papers*.xz")), folder)
    return str(folder.resolve())
