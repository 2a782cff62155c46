"""A `Store` in an index, with one document for each paper."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict

from citewalk.core.dates import DateRange
from citewalk.core.errors import CitewalkError
from citewalk.core.paper import Paper, Reference
from citewalk.core.text import title_key
from citewalk.library.holdings import Holding
from citewalk.library.opensearch import documents
from citewalk.library.opensearch.cluster import Cluster, Json, hits
from citewalk.library.opensearch.documents import PAPERS, exact, paper_in, references_in
from citewalk.library.opensearch.lease import Lease
from citewalk.library.report import Import
from citewalk.library.store import NAMESAKES, Change

_PAGE = 1_000
_CITERS = 300


class ClusterStore:
    def __init__(self, cluster: Cluster, lease: Lease) -> None:
        self._cluster = cluster
        self._lease = lease

    def count(self, tag: str = "") -> int:
        return self._cluster.count(_having(tag))

    def is_empty(self) -> bool:
        return not hits(self._cluster.search({"query": PAPERS, "size": 1, "_source": False}))

    def keys(self, ids: Iterable[str]) -> list[tuple[str, int]]:
        wanted = {exact(id): id for id in ids}
        return [
            (wanted[name], int(hit["_id"]))
            for page in self._pages_with("ids", list(wanted), "ids")
            for hit in page
            for name in hit["_source"]["ids"]
            if name in wanted
        ]

    def papers(self, keys: Sequence[int]) -> dict[int, Paper]:
        return {key: paper_in(source) for key, source in self._cluster.get(keys, "record").items()}

    def titled(self, title_keys: Iterable[str]) -> dict[int, Paper]:
        names = [exact(key) for key in title_keys if key]
        pages = self._pages_with("title_key", names, "record")
        found = [hit for page in pages for hit in page]
        if len(found) >= 2 * _PAGE:  # a common title may have crowded others out
            bodies = [
                {"query": {"term": {"title_key": name}}, "size": NAMESAKES, "sort": ["key"]}
                | {"_source": ["record"]}
                for name in names
            ]
            found = [hit for reply in self._cluster.searches(bodies) for hit in hits(reply)]
        return {int(hit["_id"]): paper_in(hit["_source"]) for hit in found}

    def references(self, keys: Sequence[int]) -> dict[int, tuple[Reference, ...]]:
        sources = self._cluster.get(keys, "references")
        return {key: cited for key, source in sources.items() if (cited := references_in(source))}

    def mentions(
        self, papers: Sequence[Paper], dates: DateRange, wanted: int = 0
    ) -> list[list[tuple[int, Reference]]]:
        """A much-cited paper gives only its newest citers, but no fewer than are `wanted`."""

        def body(paper: Paper) -> Json:
            cites = {"terms": {"cites": documents.names_of(*paper.ids, title=paper.title)}}
            return {
                "query": {"bool": {"filter": [cites, *documents.date_filters(dates)]}},
                "sort": [{"first_day": "desc"}, "key"],
                "size": max(_CITERS, min(wanted, 10 * _PAGE)),
                "_source": False,
            }

        citers = [
            [int(hit["_id"]) for hit in hits(reply)]
            for reply in self._cluster.searches([body(paper) for paper in papers])
        ]
        cited = self.references(sorted({key for keys in citers for key in keys}))
        return [
            [
                (key, Reference(entry.id, entry.title))
                for key in keys
                for entry in cited.get(key, ())
                if entry.id in paper.ids or title_key(entry.title) == title_key(paper.title) != ""
            ]
            for paper, keys in zip(papers, citers, strict=True)
        ]

    def every_paper(self, *, citing_only: bool = False) -> Iterator[Paper]:
        query = {"term": {"has_references": True}} if citing_only else PAPERS
        return (paper_in(hit["_source"]) for page in self.pages(query, _PAGE) for hit in page)

    def every_key(self, tag: str = "") -> Iterator[int]:
        return self._keys_of(_having(tag))

    def untagged(self) -> Iterator[int]:
        return self._keys_of(
            {"bool": {"filter": PAPERS, "must_not": {"exists": {"field": "tags"}}}}
        )

    def holdings(self, keys: Sequence[int]) -> dict[int, Holding]:
        sources = self._cluster.get(keys, "record", "references", "records", "tags")
        return {key: documents.holding_in(key, source) for key, source in sources.items()}

    def tagged(self, tags: Sequence[str], most: int) -> list[tuple[str, int]]:
        def body(part: Sequence[str]) -> Json:
            # The hint spares the cluster a table of all tags after every refresh.
            each = {"field": "tags", "include": part, "size": _PAGE, "execution_hint": "map"}
            keys = {"keys": {"terms": {"field": "key", "size": most}}}
            grouped = {"tags": {"terms": each, "aggs": keys}}
            return {"query": {"terms": {"tags": part}}, "size": 0, "aggs": grouped}

        bodies = [body(tags[start : start + _PAGE]) for start in range(0, len(tags), _PAGE)]
        return [
            (tag["key"], int(key["key"]))
            for reply in self._cluster.searches(bodies)
            for tag in reply["aggregations"]["tags"]["buckets"]
            for key in tag["keys"]["buckets"]
        ]

    def imports(self, *ids: str) -> list[Import]:
        query = {"terms": {"import_id": ids}} if ids else {"exists": {"field": "import_id"}}
        pages = self.pages(query, _PAGE, "summary", order="import_id")
        found = (Import(**json.loads(hit["_source"]["summary"])) for page in pages for hit in page)
        return sorted(found, key=lambda each: (each.at, each.file))

    def pages(
        self, query: Json, size: int, field: str = "record", order: str = "key"
    ) -> Iterator[list[Json]]:
        """One field of all matching documents, with their versions."""
        body = {"query": query, "size": size, "_source": [field], "seq_no_primary_term": True}
        body["sort"] = [{order: {"unmapped_type": "keyword"}}]
        while page := hits(self._cluster.search(body)):
            yield page
            body["search_after"] = page[-1]["sort"]

    def write(self, changes: Sequence[Change], imports: Sequence[Import] = ()) -> None:
        """Removals go last: a crash in between leaves a double, and never a gap."""
        if not self._lease.is_held:
            raise CitewalkError(
                "Another import took the library over while this one stalled. Run it again."
            )
        new_keys = iter(self._free_keys([h.paper for key, h in changes if h and key is None]))
        self._cluster.bulk(
            [
                *(
                    ({"index": {"_id": f"import-{each.id}"}}, _import_document(each))
                    for each in imports
                ),
                *(_action(next(new_keys) if key is None else key, h) for key, h in changes if h),
            ]
        )
        self._cluster.bulk([({"delete": {"_id": key}},) for key, held in changes if not held])

    def forget(self, import_id: str) -> None:
        self._cluster.bulk([({"delete": {"_id": f"import-{import_id}"}},)])

    def _free_keys(self, papers: Sequence[Paper]) -> list[int]:
        """A paper keeps its key when it loses the id that the key was made from."""
        keys = [documents.key_for(paper) for paper in papers]
        while taken := self._cluster.get(keys, "key"):
            keys = [key + (key in taken) for key in keys]
        return keys

    def _keys_of(self, query: Json) -> Iterator[int]:
        return (int(hit["_id"]) for page in self.pages(query, 5 * _PAGE, "key") for hit in page)

    def _pages_with(self, field: str, names: list[str], shown: str) -> list[list[Json]]:
        bodies = [
            {"query": {"terms": {field: names[start : start + _PAGE]}}, "size": 2 * _PAGE}
            | {"sort": ["key"], "_source": [shown]}
            for start in range(0, len(names), _PAGE)
        ]
        return [hits(reply) for reply in self._cluster.searches(bodies)]


def _having(tag: str) -> Json:
    return {"term": {"tags": tag}} if tag else PAPERS


def _action(key: int, holding: Holding) -> tuple[Json, Json]:
    origins = documents.origins(holding)
    if holding.paper == holding.stored:  # an update keeps the vector, which may be arriving now
        return {"update": {"_id": key, "retry_on_conflict": 5}}, {"doc": origins}
    return {"index": {"_id": key}}, documents.document(key, holding.paper) | origins


def _import_document(each: Import) -> Json:
    return {"import_id": each.id, "summary": json.dumps(asdict(each))}
