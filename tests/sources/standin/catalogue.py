"""A library as the services would hold it, each with its own part and its own gaps."""

import re
from dataclasses import dataclass
from datetime import date
from functools import cache

import tantivy
from sources.standin.boolean import Term
from tantivy import FieldType, Occur

from citewalk.core.dates import DateRange, first_day
from citewalk.core.ids import parse_id
from citewalk.core.paper import Paper
from citewalk.core.source import Query, Scope
from citewalk.library import links
from citewalk.library.directory import Directory
from citewalk.library.embedded import keywords
from citewalk.text.terms import NAMES, terms

_MADE_UP_IDS = re.compile(r"openalex:W(\d+)|pmcid:PMC(\d+)|doi:10\.5555/standin\.(\d+)|s2:(\d+)")
_DEEPEST = 12_000


@dataclass(frozen=True)
class Record:
    key: int
    paper: Paper

    @property
    def arxiv(self):
        return self.paper.id_in("arxiv")

    @property
    def pmid(self):
        return self.paper.id_in("pmid")

    @property
    def doi(self):
        if self.arxiv:
            return f"10.48550/arxiv.{self.arxiv}"
        return self.paper.id_in("doi") or f"10.5555/standin.{self.key}"

    @property
    def pmcid(self):
        """A third of PubMed's papers have a full text, and only those have links in PubMed."""
        return f"PMC{self.key}" if self.pmid and self.key % 3 == 0 else ""

    @property
    def is_open(self):
        return bool(self.pmcid) and self.key % 2 == 0

    @property
    def day(self):
        return first_day(self.paper.published or "2000")


class Catalogue:
    def __init__(self, library):
        self.library = library
        self.hidden = set()
        self._store = library.store
        self.record = cache(self._record)
        self._citers = cache(self._find_citers)
        self._members = cache(self._find_members)

    def _record(self, key):
        paper = self._store.papers([key]).get(key)
        return paper and Record(key, paper)

    def find(self, spelling):
        id = parse_id(spelling) or spelling
        made_up = _MADE_UP_IDS.fullmatch(id)
        key = int(made_up[made_up.lastindex]) if made_up else dict(self._store.keys([id])).get(id)
        return None if key is None or key in self.hidden else self.record(key)

    def bibliography(self, record):
        """Each entry, with the record that it names if the library holds that."""
        entries = self._store.references([record.key]).get(record.key, ())
        keys = links.cited_keys(Directory(self._store), entries)
        return [
            (entry, None if key is None or key in self.hidden else self.record(key))
            for entry, key in zip(entries, keys, strict=True)
        ]

    def cited(self, record):
        return [cited for _, cited in self.bibliography(record) if cited]

    def has_references(self, record):
        return bool(self._store.with_references([record.key]))

    def citers(self, record):
        return [self.record(key) for key in self._citers(record.key) if key not in self.hidden]

    def _find_citers(self, key):
        return links.citing_keys(self._store, {key: self.record(key).paper}, DateRange())[key]

    def _find_members(self, scheme):
        sql = "SELECT key FROM aliases WHERE id > ? AND id < ?"
        return {key for (key,) in self._store.database.rows(sql, f"{scheme}:", f"{scheme};")}

    def by_meaning(self, text, limit):
        retriever = "vectors" if self.library.vectors.done else "keywords"
        papers = self.library.find(Query(text), Scope(), limit, retriever)
        return [*filter(None, (self.find(paper.id) for paper in papers))]

    def matching(self, node, fields, scheme=""):
        """The keys that match, best first by BM25. `fields` maps a service's names to ours."""
        searcher = self.library.keywords._searcher()
        hits = searcher.search(self._query(node, fields), _DEEPEST, count=False).hits
        keys = searcher.fast_field_values("key", [address for _, address in hits])
        members = self._members(scheme) if scheme else None
        return [k for k in keys if k not in self.hidden and (members is None or k in members)]

    def knows_word(self, text):
        searcher = self.library.keywords._searcher()
        return all(searcher.doc_freq("text", term) for term in terms(text))

    def _query(self, node, fields):
        if not isinstance(node, Term):
            first, *rest = (self._query(part, fields) for part in node.parts)
            occur = {"AND": Occur.Must, "OR": Occur.Should, "NOT": Occur.MustNot}[node.operator]
            opening = Occur.Must if node.operator == "NOT" else occur
            return tantivy.Query.boolean_query([(opening, first), *((occur, q) for q in rest)])
        field = fields[node.field]
        if field == "day":
            low, high = (_day(text).toordinal() for text in (node.text, node.high))
            span = tantivy.Query.range_query(
                keywords._SCHEMA, "first_day", FieldType.Integer, low, high
            )
            return tantivy.Query.const_score_query(span, 0.0)
        if field == "any":
            return tantivy.Query.const_score_query(tantivy.Query.all_query(), 0.0)
        if field == "has_references":
            held = tantivy.Query.term_query(keywords._SCHEMA, field, True)
            return tantivy.Query.const_score_query(held, 0.0)
        if field.endswith(":"):
            record = self.find(field + node.text)
            key = record.key if record else -1
            return tantivy.Query.term_set_query(keywords._SCHEMA, "key", [key])
        if field == "authors":
            return keywords._by_author(node.text)
        stems = terms(node.text)
        if not stems:
            return tantivy.Query.const_score_query(tantivy.Query.all_query(), 0.0)
        # The index keeps no positions for titles, and leaves gaps where stop words stood.
        in_title = Occur.Must if field == "title" else Occur.Should
        clauses = [(in_title, keywords._term("title", stem)) for stem in stems]
        words = enumerate(NAMES.analyze(node.text))
        placed = [(place, stem) for place, word in words for stem in terms(word)]
        text = keywords._phrase("text", placed if len(stems) > 1 else stems)
        return tantivy.Query.boolean_query([(Occur.Must, text), *clauses])


def _day(text):
    digits = re.sub("[-/]", "", text)
    return date(int(digits[:4]), int(digits[4:6] or 1), int(digits[6:8] or 1))
