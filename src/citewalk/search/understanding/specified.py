"""A search's specification as a request: its query, read in the way that fits it, and its flags."""

import re
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from citewalk.core.errors import UsageError
from citewalk.core.request import Filter, Request
from citewalk.core.spec import SearchSpec
from citewalk.core.text import clean, content_words, title_key, words
from citewalk.search.understanding import require_short, understand
from citewalk.search.understanding.named_paper import pasted_id
from citewalk.text.boolean import wanted_words
from citewalk.text.boolean_intent import is_boolean
from citewalk.text.boolean_lines import joined_lines
from citewalk.text.boolean_syntax import fault_in, parse_boolean

if TYPE_CHECKING:
    from citewalk.library.library import Library

# In a service's own syntax: field tags, and the term or group after NOT.
_TAGS_AND_EXCLUSIONS = re.compile(r'\[[^\[\]]*\]|\b(?:AND ?)?NOT +(?:\([^()]*\)|"[^"]*"|\S+)')


def request_of(spec: SearchSpec, library: "Library | None") -> Request:
    require_short(spec.query)
    text = clean(spec.query)
    is_title = partial(_is_title, library) if library else None
    read = partial(
        understand,
        dates=spec.dates,
        must=spec.must,
        must_not=spec.must_not,
        prefer=spec.prefer,
        conditions=spec.conditions,
        filters=_filters(spec),
    )

    def as_it_stands(topic: str) -> Request:
        flags = read("")
        keywords = f"{topic} {flags.keywords}".strip()
        return replace(flags, text=text, topic=topic, keywords=keywords)

    if spec.verbatim and not library:
        request = as_it_stands(" ".join(content_words(_TAGS_AND_EXCLUSIONS.sub(" ", text))))
    elif id := pasted_id(text):
        request = replace(as_it_stands(" ".join(content_words(text))), named=id)
    elif not spec.verbatim and is_title and is_title(text):
        request = as_it_stands(text)  # a title's "without", years and names are no conditions
    elif (lines := joined_lines(spec.query)) or spec.verbatim or _is_query(text):
        text = lines or text
        query = parse_boolean(text)
        return replace(as_it_stands(" ".join(wanted_words(query))), boolean=str(query))
    else:
        request = read(
            spec.query, is_author=library.is_author if library else None, is_title=is_title
        )
    leads = (f for f in request.filters if not f.negated and (f.is_link or f.field == "author"))
    if not (words(request.keywords) or request.authors or spec.like or any(leads)):
        raise UsageError("The request names no topic. Describe the papers that you need.")
    return request


def _is_query(text: str) -> bool:
    return is_boolean(text) and not fault_in(text)


def _is_title(library: "Library", text: str) -> bool:
    return bool(library.store.titled([title_key(text)]))


def _filters(spec: SearchSpec) -> list[Filter]:
    """A paper has one venue, so one of several is enough. It must have every link."""
    venues = tuple(filter(None, map(clean, spec.venue)))
    return [
        *([Filter("venue", venues)] if venues else []),
        *(Filter("cites", (name,)) for name in map(clean, spec.cites) if name),
        *(Filter("cited_by", (name,)) for name in map(clean, spec.cited_by) if name),
    ]
