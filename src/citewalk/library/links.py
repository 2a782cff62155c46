"""Citation links, resolved from the stored bibliographies in both directions."""

from citewalk.core.identity import ids_conflict, unrelated_titles
from citewalk.core.ids import is_own_id
from citewalk.core.paper import Paper, Reference
from citewalk.library.store import Store


def cited_key(store: Store, reference: Reference) -> int | None:
    """The paper that a reference names: by id, or by a title that just one paper has."""
    if reference.id and (key := store.key_of(reference.id)) is not None:
        # Another file may have given its own id "2" to a different paper first.
        may_be_borrowed = reference.title and is_own_id(reference.id)
        named = Paper(reference.id, reference.title)
        if not (may_be_borrowed and unrelated_titles(store.papers([key])[key], named)):
            return key
    namesakes = store.titled(reference.title)
    if len(namesakes) != 1:
        return None
    [(key, paper)] = namesakes.items()
    return None if reference.id and ids_conflict([reference.id], paper.ids) else key


def citing_keys(store: Store, key: int, paper: Paper) -> list[int]:
    """The papers with a reference that resolves to this one."""
    mentions = store.mentions(paper)
    ours = {entry for entry in {entry for _, entry in mentions} if cited_key(store, entry) == key}
    return list(
        dict.fromkeys(citing for citing, entry in mentions if entry in ours and citing != key)
    )
