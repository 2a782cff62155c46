"""Citation links, resolved from the stored bibliographies in both directions."""

from citewalk.core.identity import ids_conflict
from citewalk.core.paper import Paper, Reference
from citewalk.library.store import Store


def cited_key(store: Store, reference: Reference) -> int | None:
    """The paper that a reference names: by id, or by a title that just one paper has."""
    if reference.id and (key := store.key_of(reference.id)) is not None:
        return key
    namesakes = store.titled(reference.title)
    if len(namesakes) != 1:
        return None
    [(key, paper)] = namesakes.items()
    return None if reference.id and ids_conflict([reference.id], paper.ids) else key


def citing_keys(store: Store, key: int, paper: Paper) -> list[int]:
    """The papers with a reference that resolves to this one."""
    mentions = store.mentions(paper)
    cited_ids = {id for _, id in mentions}
    ours = {id for id in cited_ids if cited_key(store, Reference(id, paper.title)) == key}
    return list(dict.fromkeys(citing for citing, id in mentions if id in ours and citing != key))
