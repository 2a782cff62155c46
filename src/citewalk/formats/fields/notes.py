"""The note on an exported record: a search's verdict, and what the format has no field for."""

import re
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import quote, unquote

from citewalk.core.ids import canonical_id
from citewalk.core.paper import Paper
from citewalk.core.text import clean

_IDS, _TYPES = "citewalk-ids", "citewalk-types"
_RETRACTED = "Retracted: yes"
# Zotero takes these two from a note into its own fields.
_NOTED_IDS = {"pmid": "PMID", "pmcid": "PMCID"}


def note_lines(paper: Paper, extras: Mapping[str, str]) -> list[str]:
    return [
        *(f"{name}: {id}" for scheme, name in _NOTED_IDS.items() if (id := paper.id_in(scheme))),
        *([_RETRACTED] if paper.retracted else []),
        *(clean(f"{name}: {value}") for name, value in extras.items() if clean(value)),
        *([f"{_TYPES}: {join_items(paper.types)}"] if paper.types else []),
        f"{_IDS}: {join_items(paper.ids)}",
    ]


def is_own_export(note: str) -> bool:
    return bool(_noted(note, _IDS))


def restored(paper: Paper, note: str) -> Paper:
    """The paper with exactly the ids and types that it had when it was exported."""
    id, *aliases = dict.fromkeys(map(canonical_id, _noted(note, _IDS)))
    added_since = [known for known in paper.ids if not known.startswith("local:")]
    return replace(
        paper,
        id=id,
        aliases=tuple(alias for alias in dict.fromkeys(aliases + added_since) if alias != id),
        types=tuple(_noted(note, _TYPES)),
        retracted=_RETRACTED in map(str.strip, note.splitlines()),
    )


def table_note(ids: str, types: tuple[str, ...], retracted: bool) -> str:
    """The note that a table's own columns for these things amount to."""
    return f"{_IDS}: {ids}\n{_TYPES}: {join_items(types)}\n{_RETRACTED if retracted else ''}"


def join_items(items: tuple[str, ...]) -> str:
    """One word, so that it survives a tool that wraps lines."""
    return ",".join(quote(item, safe=" :/()").replace(" ", "+") for item in items)


def split_items(text: str) -> list[str]:
    return [*filter(None, (clean(unquote(item.replace("+", " "))) for item in text.split(",")))]


def _noted(note: str, name: str) -> list[str]:
    found = re.findall(rf"^[ \t]*{name}: (\S+)", note, re.MULTILINE)
    return split_items(found[-1]) if found else []
