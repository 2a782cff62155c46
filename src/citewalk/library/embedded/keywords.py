"""The BM25 index. It is derived from the store, and rebuilt if it is lost."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import tantivy
from tantivy import FieldType, Occur

from citewalk.core.dates import DateRange
from citewalk.core.errors import CitewalkError
from citewalk.core.paper import Paper
from citewalk.core.source import Query
from citewalk.library.boolean import Group, Needed
from citewalk.library.embedded.store import SqliteStore
from citewalk.library.embedded.watermark import Watermark
from citewalk.library.store import day_bounds
from citewalk.text.terms import (
    NAME_MARGIN,
    NAMES,
    PROSE,
    author_line,
    inverse_frequency,
    terms,
    weighted_terms,
    word_places,
)

_READ_BATCH = 2_000
_COMMIT_EVERY = 50_000
_WRITER_BYTES = 256 * 2**20
_SCHEMA = (
    tantivy.SchemaBuilder()
    .add_integer_field("key", indexed=True, fast=True)
    .add_integer_field("first_day", fast=True)
    .add_integer_field("last_day", fast=True)
    .add_boolean_field("has_references", indexed=True)
    .add_text_field("text", tokenizer_name="prose", index_option="position")
    .add_text_field("title", tokenizer_name="prose", index_option="freq")
    .add_text_field("related_work", tokenizer_name="prose", index_option="freq")
    .add_text_field("authors", tokenizer_name="names", index_option="position")
    .build()
)


class KeywordIndex:
    def __init__(self, library: Path) -> None:
        self._folder = library / "keywords-v1"
        self.watermark = Watermark(self._folder)
        self._index: tantivy.Index | None = None
        self._loaded_at = -1

    def is_readable(self) -> bool:
        try:
            self._searcher()
        except (ValueError, OSError):
            return False
        except BaseException as error:
            # A file that is cut very short makes Tantivy panic, and that class can't be imported.
            if type(error).__name__ != "PanicException":
                raise
            return False
        return True

    def reset(self) -> None:
        """Start from nothing. The caller holds the writer lock."""
        self._index = None
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir()
        tantivy.Index(_SCHEMA, str(self._folder))

    def catch_up(self, store: SqliteStore, advance: Callable[[int], None]) -> None:
        """Index every change since the watermark. The caller holds the writer lock."""
        done = self.watermark.read()
        try:
            # One thread keeps the documents in order, so that equal scores always tie alike.
            writer = self._opened().writer(_WRITER_BYTES, num_threads=1)
            while done < store.last_change():
                for _ in range(_COMMIT_EVERY // _READ_BATCH):
                    done = self._add_batch(writer, store, done, advance)
                writer.commit()
                self.watermark.write(done)
            writer.wait_merging_threads()
        except ValueError as error:
            raise CitewalkError(
                f"Can't write {self._folder}: {error}. Is the disk full?"
            ) from error

    def search(self, query: Query, dates: DateRange, limit: int) -> list[int]:
        """The best keys by BM25. Words become term queries, so no text is read as syntax."""
        filters = [*_date_filters(dates), *map(_by_author, query.authors)]
        if query.with_references:
            filters.append(tantivy.Query.term_query(_SCHEMA, "has_references", True))
        wanted = [
            (Occur.Should, tantivy.Query.boost_query(_term(field, term), weight))
            for field, term, weight in weighted_terms(query)
        ]
        if not wanted and not query.authors:
            return []
        matching = tantivy.Query.boolean_query(wanted)
        if filters:
            clauses = [(Occur.Must, tantivy.Query.const_score_query(f, 0.0)) for f in filters]
            matching = tantivy.Query.boolean_query(
                [(Occur.Should if query.authors else Occur.Must, matching), *clauses]
            )
        return self._best(matching, limit)

    def with_words(self, text: str) -> list[int]:
        clauses = [
            (Occur.Must, tantivy.Query.boolean_query([(Occur.Should, _term(*p)) for p in places]))
            for places in word_places(text)
        ]
        matching = tantivy.Query.boolean_query(clauses)
        return self._best(matching, self._count(matching) or 1)

    def holding(self, needed: Needed) -> list[int]:
        matching = _holding(needed)
        return self._best(matching, self._count(matching) or 1)

    def _best(self, matching: tantivy.Query, limit: int) -> list[int]:
        searcher = self._searcher()
        addresses = [address for _, address in searcher.search(matching, limit, count=False).hits]
        return [int(key or 0) for key in searcher.fast_field_values("key", addresses)]

    def rarity(self, wanted: Sequence[str]) -> list[float]:
        searcher = self._searcher()
        return [inverse_frequency(searcher.doc_freq("text", t), searcher.num_docs) for t in wanted]

    def is_author(self, name: str) -> bool:
        as_author = self._count(_phrase("authors", NAMES.analyze(name), slop=2))
        return as_author > NAME_MARGIN * self._count(_phrase("text", terms(name)))

    def _count(self, query: tantivy.Query) -> int:
        return int(self._searcher().search(query, 1).count)  # type: ignore[attr-defined]

    def _add_batch(
        self,
        writer: tantivy.IndexWriter,
        store: SqliteStore,
        since: int,
        advance: Callable[[int], None],
    ) -> int:
        changes = store.changes(since, _READ_BATCH)
        citing = store.with_references([key for _, key, _ in changes])
        if self._searcher().num_docs:
            writer.delete_documents_by_query(
                tantivy.Query.term_set_query(_SCHEMA, "key", [key for _, key, _ in changes])
            )
        for _, key, paper in changes:
            if paper:
                writer.add_document(_document(key, paper, has_references=key in citing))
        advance(len(changes))
        return changes[-1][0] if changes else since

    def _opened(self) -> tantivy.Index:
        if self._index is None:
            index = tantivy.Index.open(str(self._folder))
            index.register_tokenizer("prose", PROSE)
            index.register_tokenizer("names", NAMES)
            index.config_reader("manual")
            self._index = index
        return self._index

    def _searcher(self) -> tantivy.Searcher:
        index = self._opened()
        if (watermark := self.watermark.read()) != self._loaded_at:
            index.reload()
            self._loaded_at = watermark
        return index.searcher()


def _document(key: int, paper: Paper, *, has_references: bool) -> tantivy.Document:
    document = tantivy.Document()
    first, last = day_bounds(paper.published)
    for field, number in (("key", key), ("first_day", first), ("last_day", last)):
        document.add_integer(field, number)
    document.add_boolean("has_references", has_references)
    document.add_text("text", " ".join((paper.text, *paper.keywords)))
    document.add_text("title", paper.title)
    document.add_text("related_work", paper.related_work)
    document.add_text("authors", author_line(paper))
    return document


def _term(field: str, term: str) -> tantivy.Query:
    return tantivy.Query.term_query(_SCHEMA, field, term, "freq")


def _holding(needed: Needed) -> tantivy.Query:
    if isinstance(needed, Group):
        occur = Occur.Must if needed.needs_all else Occur.Should
        return tantivy.Query.boolean_query([(occur, _holding(part)) for part in needed.parts])
    choices = [tantivy.Query.term_set_query(_SCHEMA, needed.field, [*needed.terms])]
    if needed.prefix:
        choices.append(tantivy.Query.regex_query(_SCHEMA, needed.field, f"{needed.prefix}.*"))
    return tantivy.Query.boolean_query([(Occur.Should, choice) for choice in choices])


def _phrase(field: str, parts: list[str], slop: int = 0) -> tantivy.Query:
    if len(parts) < 2:
        return _term(field, parts[0]) if parts else tantivy.Query.empty_query()
    return tantivy.Query.phrase_query(_SCHEMA, field, [*parts], slop)


def _by_author(name: str) -> tantivy.Query:
    """Any spelling of the name: in full in either order, or as a surname with an initial."""
    parts = NAMES.analyze(name)
    spellings = [_phrase("authors", parts, slop=2)]
    if len(parts) > 1:
        initial, surname = parts[0][0], parts[-1]
        spellings.append(_phrase("authors", [initial, surname], slop=2))
        for order in ([f"{initial}.?", surname], [surname, f"{initial}.?"]):
            spellings.append(tantivy.Query.regex_phrase_query(_SCHEMA, "authors", [*order], 1))
        if len(parts[0]) == 1:  # too many first names share an initial to list them
            spellings.append(_term("authors", surname))
    return tantivy.Query.boolean_query([(Occur.Should, spelling) for spelling in spellings])


def _date_filters(dates: DateRange) -> list[tantivy.Query]:
    filters = []
    if dates.before:
        last = dates.before.toordinal() - 1
        filters.append(tantivy.Query.range_query(_SCHEMA, "first_day", FieldType.Integer, 0, last))
    if dates.after:
        first = dates.after.toordinal()
        filters.append(tantivy.Query.range_query(_SCHEMA, "last_day", FieldType.Integer, first))
    return filters
