"""Full texts in the papers' index: one document for each text, and one for each of its parts."""

import time
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from functools import partial

from citewalk.core.document import Document
from citewalk.library.opensearch.cluster import Cluster, Json, hits
from citewalk.library.texts import packed, parts_of, unpacked

# They have no `key`, so no search for papers meets them.
_FIELDS = {
    "text_id": {"type": "keyword"},
    "part_of": {"type": "keyword"},
    "part": {"type": "text", "analyzer": "whitespace", "index_options": "freqs"},
}
_RECHECK_SECONDS = 30
_PAGE = 1_000


class ClusterTexts:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._is_mapped = False
        self._checked = float("-inf")

    def is_empty(self) -> bool:
        """Asked before every search, so a "yes" is remembered for a while."""
        if not self._is_mapped and time.monotonic() - self._checked > _RECHECK_SECONDS:
            self._is_mapped = self._cluster.count({"exists": {"field": "text_id"}}) > 0
            self._checked = time.monotonic()
        return not self._is_mapped

    def put(self, id: str, body: Document) -> None:
        cluster, mapping = self._cluster, {"properties": _FIELDS}
        if not self._is_mapped:
            cluster.call(
                lambda: cluster.client.indices.put_mapping(index=cluster.index, body=mapping)
            )
            self._is_mapped = True
        whole: Json = {"text_id": id, "body": b64encode(packed(body)).decode()}
        actions = [({"index": {"_id": f"text:{id}"}}, whole)] + [
            ({"index": {"_id": f"text:{id}:{number}"}}, {"part_of": id, "part": part})
            for number, part in enumerate(parts_of(body))
        ]
        cluster.bulk(actions, refresh=False)  # writing its record does that

    def get(self, ids: Sequence[str]) -> dict[str, Document]:
        searches = [{"query": {"term": {"text_id": id}}, "size": 1} for id in ids]
        found = (
            hit["_source"] for reply in self._cluster.searches(searches) for hit in hits(reply)
        )
        return {each["text_id"]: unpacked(b64decode(each["body"])) for each in found}

    def search(self, wanted: Sequence[str], least: int, limit: int) -> list[str]:
        should = [{"term": {"part": term}} for term in wanted]
        query = {"bool": {"should": should, "minimum_should_match": least}}
        body = {"query": query, "size": min(limit, 10 * _PAGE), "_source": ["part_of"]}
        found = hits(self._cluster.search(body | {"track_total_hits": False}))
        found.sort(key=lambda hit: (-hit["_score"], hit["_id"]))
        return [hit["_source"]["part_of"] for hit in found]

    def every_id(self) -> Iterator[str]:
        ids = [""]
        while ids:
            query = {"range": {"text_id": {"gt": ids[-1]}}}
            body = {"query": query, "sort": ["text_id"], "size": _PAGE, "_source": False}
            yield from (ids := [hit["sort"][0] for hit in hits(self._cluster.search(body))])

    def drop(self, ids: Sequence[str]) -> None:
        cluster = self._cluster
        for field in ("part_of", "text_id"):  # in this order, a drop that is cut short is repeated
            body = {"query": {"terms": {field: list(ids)}}}
            options = {"index": cluster.index, "refresh": True, "conflicts": "proceed"}
            cluster.call(partial(cluster.client.delete_by_query, body=body, **options))
