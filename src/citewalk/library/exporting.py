"""A whole library as a file."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any, Literal

from citewalk.core.document import Document
from citewalk.core.ids import GLOBAL_SCHEMES, scheme_of
from citewalk.core.paper import Paper, paper_to_dict
from citewalk.formats.writing import ExportFormat, write_papers
from citewalk.library.directory import Directory
from citewalk.library.holdings import JSON
from citewalk.library.library import Library
from citewalk.library.links import cited_keys
from citewalk.library.shelf import batches
from citewalk.library.store import Store

LibraryFormat = Literal["jsonl", ExportFormat]


def exported(library: Library, format: LibraryFormat) -> Iterator[str]:
    """In parts, so that the native format needs little memory at any size."""
    store = library.store
    if format != "jsonl":
        yield write_papers(format, [(paper, {}) for paper in store.every_paper()])
        return
    for keys in batches(store.every_key()):
        papers = list(_with_resolved_references(store, keys))
        bodies = library.texts.get([paper.text_id for paper in papers if paper.text_id])
        yield "".join(JSON.encode(native_record(p, bodies.get(p.text_id))) + "\n" for p in papers)


def native_record(paper: Paper, body: Document | None = None) -> dict[str, Any]:
    record = paper_to_dict(paper)
    record |= {
        "doi": paper.id_in("doi"),
        "ids": [id for scheme in GLOBAL_SCHEMES for id in paper.aliases if scheme_of(id) == scheme],
        "aliases": [id for id in paper.aliases if scheme_of(id) not in GLOBAL_SCHEMES],
        "references": [
            {name: value for name, value in asdict(entry).items() if value}
            for entry in paper.references
        ],
        "text_id": "",
        "full_text": [
            {name: value for name, value in asdict(passage).items() if value and name != "start"}
            for passage in (body.passages if body else ())
        ],
    }
    return {name: value for name, value in record.items() if value}


def _with_resolved_references(store: Store, keys: list[int]) -> Iterator[Paper]:
    cited, directory = store.references(keys), Directory(store)
    entries = list({entry: None for references in cited.values() for entry in references})
    resolved = {
        entry: entry if key is None else replace(entry, id=directory.papers[key].id)
        for entry, key in zip(entries, cited_keys(directory, entries), strict=True)
    }
    for key, paper in store.papers(keys).items():
        yield replace(paper, references=tuple(resolved[entry] for entry in cited.get(key, ())))
