"""The Crawler's two sessions: from a request to a prompt, and from a reply to actions.

These are pure functions, so a search and a training rollout share them.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from citewalk.core.language_model import Message, Prompt
from citewalk.core.paper import SECTION_SEPARATOR, Paper, Reference
from citewalk.core.request import Request
from citewalk.core.text import content_words, shorten, title_key
from citewalk.models.language.forms import formed
from citewalk.models.language.templates import LONGEST_TITLE, Templates, fill, in_full, inert
from citewalk.search.crawling.grammar import Kind, expand_form, search_form, stop_marker
from citewalk.search.run.actions import Expand, Search
from citewalk.text.passages import excerpt

WHOLE_BIBLIOGRAPHY = "References"
_ABSTRACT_CHARACTERS = 2500
_LONGEST_QUERY = 300
_MOST_SECTIONS = 80
_LONGEST_SECTION_NAME = 200
_BACK_MATTER = re.compile(r"[\W\d]*(?:references|acknowledge?ments?|appendi(?:x|ces))\b", re.I)

Sections = Mapping[str, tuple[str, ...]]
"""The names that a model is offered, each with the `Expand.sections` that it stands for."""


@dataclass(frozen=True, slots=True)
class Sampling:
    temperature: float = 0.0
    top_p: float = 1.0
    seed: int | None = None
    reply_tokens: int = 512


def search_prompt(request: Request, count: int, templates: Templates, sampling: Sampling) -> Prompt:
    text = fill(templates.search, request=in_full(request), count=count)
    return formed(_prompt("Search", text, sampling), search_form(count))


def expand_prompt(
    request: Request, paper: Paper, sections: Sections, templates: Templates, sampling: Sampling
) -> Prompt:
    text = fill(
        templates.expand,
        request=in_full(request),
        title=shorten(paper.title, LONGEST_TITLE),
        abstract=excerpt(paper.abstract, request.topic, _ABSTRACT_CHARACTERS),
        sections=json.dumps(list(sections), ensure_ascii=False),
    )
    form = expand_form([*map(inert, sections)], partial(expansion, paper, sections))
    return formed(_prompt("Expand", text, sampling), form)


def offered_sections(bibliography: Sequence[Reference]) -> Sections:
    """As PaSa names them: two levels of headings joined by a space, and no back matter."""
    offered: dict[str, dict[str, None]] = {}
    for section in (section for entry in bibliography for section in entry.sections):
        if not _BACK_MATTER.match(section):
            headings = section.split(SECTION_SEPARATOR)[:2]
            name = shorten(" ".join(headings), _LONGEST_SECTION_NAME)
            offered.setdefault(name, {})[SECTION_SEPARATOR.join(headings)] = None
    if bibliography and not offered:
        return {WHOLE_BIBLIOGRAPHY: ()}
    return {name: tuple(offered[name]) for name in sorted(offered, key=_in_order)[:_MOST_SECTIONS]}


def search_for(request: Request, written: str, hits: int) -> Search | None:
    """The action for a query that a model wrote, if it has a word to search for."""
    if not content_words(written):
        return None
    return Search(shorten(written, _LONGEST_QUERY), hits, request.authors)


def expansion(paper: Paper, sections: Sections, named: str) -> Expand | None:
    """The action for a section's name, forgiving its case, punctuation and numbers."""
    for key in (str, title_key, _letters):
        matching = [name for name in sections if key(name) == key(named) != ""]
        if len(matching) == 1:
            return Expand(paper.id, sections[matching[0]])
    return None


def _prompt(kind: Kind, text: str, sampling: Sampling) -> Prompt:
    return Prompt(
        (Message("user", text.strip()),),
        sampling.reply_tokens,
        temperature=sampling.temperature,
        top_p=sampling.top_p,
        seed=sampling.seed,
        stop=(stop_marker(kind),),
    )


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name)).lower()


def _in_order(name: str) -> list[int]:
    """Numbered sections by their numbers; the others stay as they came."""
    return [int(number) for number in re.findall(r"\d{1,3}", name)] if name[0].isdigit() else []
