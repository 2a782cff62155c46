"""A `Store` in an index, with one document for each paper."""

from collections.abc import Iterable, Iterator, Sequence

from citewalk.core.dates import DateRange
from citewalk.core.errors import CitewalkError
from citewalk.core.paper import Paper, Reference
from citewalk.core.text import title_key
from citewalk.library.opensearch import documents
from citewalk.library.opensearch.cluster import Cluster, Json, hits
from citewalk.library.opensearch.documents import PAPERS, exact, paper_in, references_in
from citewalk.library.opensearch.lease import Lease
from citewalk.library.store import NAMESAKES, Change

_PAGE = 1_000
_CITERS = 300


class ClusterStore:
    def __init__(self, cluster: Cluster, lease: Lease) -> None:
        self._cluster = cluster
        self._lease = lease

    def count(self) -> int:
        return self._cluster.count(PAPERS)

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
        self, papers: Sequence[Paper], dates: DateRange
    ) -> list[list[tuple[int, Reference]]]:
        """A much-cited paper gives only its newest citers."""

        def body(paper: Paper) -> Json:
            cites = {"terms": {"cites": documents.names_of(*paper.ids, title=paper.title)}}
            return {
                "query": {"bool": {"filter": [cites, *documents.date_filters(dates)]}},
                "sort": [{"first_day": "desc"}, "key"],
                "size": _CITERS,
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

    def pages(self, query: Json, size: int) -> Iterator[list[Json]]:
        """All matching documents' records and versions, in the order of their keys."""
        body = {"query": query, "size": size, "sort": ["key"], "_source": ["record"]}
        body["seq_no_primary_term"] = True
        while page := hits(self._cluster.search(body)):
            yield page
            body["search_after"] = page[-1]["sort"]

    def write(self, changes: Sequence[Change]) -> None:
        """Removals go last: a crash in between leaves a double, which the next import merges."""
        if not self._lease.is_held:
            raise CitewalkError(
                "Another import took the library over while this one stalled. Run it again."
            )
        keyed = [(documents.key_for(p) if key is None else key, p) for key, p in changes if p]
        self._cluster.bulk([({"index": {"_id": k}}, documents.document(k, p)) for k, p in keyed])
        gone = {key for key, paper in changes if not paper} - {key for key, _ in keyed}
        self._cluster.bulk([({"delete": {"_id": key}},) for key in gone])

    def _pages_with(self, field: str, names: list[str], shown: str) -> list[list[Json]]:
        bodies = [
            {"query": {"terms": {field: names[start : start + _PAGE]}}, "size": 2 * _PAGE}
            | {"sort": ["key"], "_source": [shown]}
            for start in range(0, len(names), _PAGE)
        ]
        return [hits(reply) for reply in self._cluster.searches(bodies)]
