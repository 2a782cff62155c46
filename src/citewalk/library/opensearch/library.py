"""A library in an OpenSearch index, for a lab or for a corpus that outgrows one machine."""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from contextlib import AbstractContextManager

import numpy as np
from opensearchpy.exceptions import RequestError

from citewalk.core.dates import DateRange
from citewalk.core.errors import CitewalkError
from citewalk.core.source import Query
from citewalk.library.address import Address
from citewalk.library.boolean import Needed
from citewalk.library.library import Advance, Library, absent
from citewalk.library.opensearch import documents
from citewalk.library.opensearch.cluster import Cluster, Json, counting, hits, total
from citewalk.library.opensearch.keywords import holding_query, keyword_query, phrase
from citewalk.library.opensearch.lease import Lease
from citewalk.library.opensearch.store import ClusterStore
from citewalk.library.opensearch.texts import ClusterTexts
from citewalk.models.encoders import Embedder, Floats, Vectors, quantise
from citewalk.text.terms import NAME_MARGIN, NAMES, inverse_frequency, terms, word_places

_DEEPEST = 10_000  # the most hits that an index gives unless told otherwise
_VECTOR_BATCH = 256
_KNN_PLUGIN = "opensearch-knn"


class ClusterLibrary(Library):
    """It holds the vectors of one embedding model at a time."""

    store: ClusterStore

    def __init__(self, address: Address, embedder: Embedder, *, create: bool = False) -> None:
        self.location, self.embedder = str(address), embedder
        self._cluster = Cluster(address)
        self._lease = Lease(self._cluster)
        self.store = ClusterStore(self._cluster, self._lease)
        self.texts = ClusterTexts(self._cluster)
        self._about = self._open(create)
        self._has_knn = bool(self._about["knn"])
        self._embedded = {"term": {"vector_model": embedder.fingerprint}}
        self._unembedded = {"bool": {"filter": documents.PAPERS, "must_not": self._embedded}}

    def close(self) -> None:
        self._cluster.client.close()

    def writing(self) -> AbstractContextManager[None]:
        """An earlier version's index is upgraded here, since readers may have no right to."""
        if self._about["citewalk"] < documents.FORMAT:
            about = self._about | {"citewalk": documents.FORMAT}
            self._map({"_meta": about, "properties": documents.SINCE_FORMAT_2})
            self._about = about
        return self._lease.held()

    def unindexed(self) -> int:
        return 0

    def index_keywords(self, advance: Advance = lambda _: None) -> None:
        """The cluster indexes each paper as it is written."""

    def by_keywords(self, query: Query, dates: DateRange, limit: int) -> list[int]:
        matching = keyword_query(query, dates)
        return self._best(matching, limit) if matching else []

    def with_words(self, text: str) -> list[int]:
        clauses = [
            {"bool": {"should": [{"term": {field: term}} for field, term in places]}}
            for places in word_places(text)
        ]
        return self._best({"bool": {"must": clauses}}, _DEEPEST) if clauses else []

    def holding(self, needed: Needed) -> list[int]:
        pages = self.store.pages(holding_query(needed), _DEEPEST, "key")
        return [int(hit["_id"]) for page in pages for hit in page]

    def rarity(self, terms: Sequence[str]) -> list[float]:
        queries = [documents.PAPERS, *({"term": {"text": term}} for term in terms)]
        papers, *holders = self._counts(queries)
        return [inverse_frequency(each, papers) for each in holders]

    def is_author(self, name: str) -> bool:
        queries = [phrase("authors", NAMES.analyze(name), slop=2), phrase("text", terms(name))]
        as_author, in_text = self._counts(queries)
        return as_author > NAME_MARGIN * in_text

    def has_vectors(self) -> bool:
        return self._cluster.count(self._embedded) > 0

    def missing_vectors(self) -> int:
        return self._cluster.count(self._unembedded)

    def index_vectors(self, advance: Advance = lambda _: None) -> None:
        if self._has_knn:
            self._map_knn_field()
        for page in self.store.pages(self._unembedded, _VECTOR_BATCH):
            rows = self.embedder.papers([documents.paper_in(hit["_source"]).text for hit in page])
            self._cluster.bulk([self._update(*each) for each in zip(page, rows, strict=True)])
            advance(len(page))

    def _vectors(self, keys: Sequence[int | None]) -> list[Vectors | None]:
        sources = self._cluster.get([k for k in keys if k is not None], "vector", "vector_model")
        rows: dict[int | None, Vectors] = {
            key: np.frombuffer(b64decode(source["vector"]), np.int8)
            for key, source in sources.items()
            if source.get("vector_model") == self.embedder.fingerprint
        }
        return [rows.get(key) for key in keys]

    def _nearest(self, target: Floats, dates: DateRange, limit: int) -> list[int] | None:
        if not self._has_knn:
            return None
        embedded, unembedded = self._counts([self._embedded, self._unembedded])
        if embedded < unembedded:
            return None
        wanted = {
            "vector": quantise(target).tolist(),
            "k": min(limit, _DEEPEST),
            "filter": {"bool": {"filter": [self._embedded, *documents.date_filters(dates)]}},
        }
        return self._best({"knn": {self._knn_field: wanted}}, limit)

    def _best(self, query: Json, limit: int) -> list[int]:
        body = {"query": query, "size": min(limit, _DEEPEST), "_source": False}
        found = hits(self._cluster.search(body | {"track_total_hits": False}))
        return [int(hit["_id"]) for hit in sorted(found, key=lambda h: (-h["_score"], h["_id"]))]

    def _counts(self, queries: Sequence[Json]) -> list[int]:
        return [total(reply) for reply in self._cluster.searches([*map(counting, queries)])]

    def _update(self, hit: Json, row: Vectors) -> tuple[Json, Json]:
        """Only of the version that was read, since an import may have changed its text."""
        version = {"if_seq_no": hit["_seq_no"], "if_primary_term": hit["_primary_term"]}
        fields: Json = {"vector": b64encode(row.tobytes()).decode()}
        fields["vector_model"] = self.embedder.fingerprint
        if self._has_knn:
            fields[self._knn_field] = row.tolist()
        return {"update": {"_id": hit["_id"], **version}}, {"doc": fields}

    @property
    def _knn_field(self) -> str:
        return f"knn_{self.embedder.dimensions}"

    def _map_knn_field(self) -> None:
        field = {
            "type": "knn_vector",
            "dimension": self.embedder.dimensions,
            "data_type": "byte",
            "method": {"name": "hnsw", "engine": "lucene", "space_type": "cosinesimil"},
        }
        self._map({"properties": {self._knn_field: field}})

    def _map(self, body: Json) -> None:
        cluster = self._cluster
        cluster.call(lambda: cluster.client.indices.put_mapping(index=cluster.index, body=body))

    def _open(self, create: bool) -> Json:
        """What the index says of itself. Someone else's index is never written to."""
        cluster, indices = self._cluster, self._cluster.client.indices
        if not cluster.call(lambda: indices.exists(index=cluster.index)):
            if not create:
                raise absent(self.location)
            cluster.call(self._create)
        mapping, *_ = cluster.call(
            lambda: [each["mappings"] for each in indices.get_mapping(index=cluster.index).values()]
        )
        if "citewalk" not in (about := mapping.get("_meta", {})):
            raise CitewalkError(
                f"{self.location} is an index of something else. Choose another name."
            )
        if about["citewalk"] > documents.FORMAT:
            raise CitewalkError(
                f"{self.location} was made by a newer citewalk. Upgrade to open it."
            )
        return dict(about)

    def _create(self) -> None:
        cluster = self._cluster
        plugins = cluster.client.cat.plugins(format="json")
        knn = any(plugin["component"] == _KNN_PLUGIN for plugin in plugins)
        body = documents.index_body(cluster.settings.shards, knn=knn)
        try:
            cluster.client.indices.create(index=cluster.index, body=body)
        except RequestError as error:
            if error.error != "resource_already_exists_exception":  # another import was quicker
                raise
