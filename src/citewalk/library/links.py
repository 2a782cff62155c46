"""Citation links, resolved from the stored bibliographies in both directions."""

from collections.abc import Sequence

from citewalk.core.dates import DateRange
from citewalk.core.identity import ids_conflict, unrelated_titles
from citewalk.core.ids import is_own_id
from citewalk.core.paper import Paper, Reference
from citewalk.library.directory import Directory
from citewalk.library.store import Store


def cited_keys(directory: Directory, references: Sequence[Reference]) -> list[int | None]:
    """The paper that each reference names: by id, or by a title that just one paper has."""
    directory.fetch_ids(entry.id for entry in references)
    by_id = [_by_id(directory, entry) for entry in references]
    pairs = list(zip(references, by_id, strict=True))
    directory.fetch_titles(entry.title for entry, key in pairs if key is None)
    return [_by_title(directory, entry) if key is None else key for entry, key in pairs]


def citing_keys(
    store: Store, papers: dict[int, Paper], dates: DateRange, wanted: int = 0
) -> dict[int, list[int]]:
    """For each paper, those within the dates that have a reference that resolves to it."""
    mentions = dict(zip(papers, store.mentions(list(papers.values()), dates, wanted), strict=True))
    entries = list({entry: None for each in mentions.values() for _, entry in each})
    target = dict(zip(entries, cited_keys(Directory(store), entries), strict=True))
    return {
        key: [*dict.fromkeys(citing for citing, entry in each if target[entry] == key != citing)]
        for key, each in mentions.items()
    }


def _by_id(directory: Directory, reference: Reference) -> int | None:
    for key in directory.keys_of(reference.id):
        # Another file may have given its own id "2" to a different paper first.
        may_be_borrowed = reference.title not in ("", reference.id) and is_own_id(reference.id)
        paper = directory.papers[key]
        if not may_be_borrowed or paper.title == reference.title:
            return key
        if not unrelated_titles(paper, Paper(reference.id, reference.title)):
            return key
    return None


def _by_title(directory: Directory, reference: Reference) -> int | None:
    if len(namesakes := directory.titled(reference.title)) != 1:
        return None
    has_id = reference.id not in ("", reference.title)  # a typed name stands as both
    clashes = has_id and ids_conflict([reference.id], directory.papers[namesakes[0]].ids)
    return None if clashes else namesakes[0]
