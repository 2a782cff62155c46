"""PaSa's action grammar: `[Search]a query[StopSearch]` and `[Expand]a section[StopExpand]`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

from citewalk.core.language_model import Completion
from citewalk.core.text import clean
from citewalk.models.language.forms import Choice, Form, Many, Words

Kind = Literal["Search", "Expand"]

_QUERY_CHARACTERS = 200
_MARKER = re.compile(r"\[\s*(search|expand|stop)\s*(?:search|expand)?\s*\]", re.IGNORECASE)


class Argument(NamedTuple):
    text: str
    end: int
    """The offset in the reply of the marker that follows it, where its reward belongs."""


@dataclass(frozen=True, slots=True)
class Session:
    arguments: tuple[Argument, ...]
    stop: int | None
    """The offset just past the stop marker, if there is one."""

    @property
    def parsed(self) -> bool:
        return bool(self.arguments) or self.stop is not None


def stop_marker(kind: Kind) -> str:
    return f"[Stop{kind}]"


def write_session(kind: Kind, arguments: Sequence[str]) -> str:
    """The reply that the released checkpoints would write for these actions."""
    ending = "\n" if kind == "Search" else ""
    return "".join(f"[{kind}]{argument}{ending}" for argument in arguments) + stop_marker(kind)


def search_form(count: int) -> Form:
    query = Words("searches", _QUERY_CHARACTERS, "[Search]", "\n", without="\n[")
    return Form((Many(query, count), stop_marker("Search")), partial(is_readable, "Search"))


def expand_form(sections: Sequence[str], is_offered: Callable[[str], object]) -> Form:
    def names_sections(reply: Completion) -> bool:
        named = read_session("Expand", reply.text, cut=reply.cut).arguments
        return is_readable("Expand", reply) and all(is_offered(each.text) for each in named)

    chosen = Many(Choice("sections", tuple(sections), "[Expand]"), len(sections), none="")
    return Form((chosen, stop_marker("Expand")), names_sections)


def is_readable(kind: Kind, reply: Completion) -> bool:
    # A server leaves out the stop string, so a bare stop marker arrives as an empty reply.
    stopped_at_once = kind == "Expand" and not (reply.text.strip() or reply.cut)
    return stopped_at_once or read_session(kind, reply.text, cut=reply.cut).parsed


def read_session(kind: Kind, reply: str, *, cut: bool = False) -> Session:
    """The actions of one kind, up to the first stop marker and after any thinking text.

    An argument runs to the next marker, so it may hold brackets. Servers leave out the stop
    string, so the last one may also end with its line, unless the reply was `cut` short there.
    """
    start = reply.rfind("</think>") + 1
    end = thinking if (thinking := reply.find("<think>", start)) >= 0 else len(reply)
    markers = list(_MARKER.finditer(reply, start, end))
    arguments: list[Argument] = []
    for marker, following in zip(markers, [*markers[1:], None], strict=False):
        if marker[1].lower() == "stop":
            return Session(tuple(arguments), marker.end())
        text = reply[marker.end() : following.start() if following else end].lstrip()
        if following is None:
            text, line_ended, _ = text.partition("\n")
            if cut and not line_ended:
                break
        if marker[1].lower() == kind.lower() and (text := _bare(text)):
            arguments.append(Argument(text, following.start() if following else end))
    return Session(tuple(arguments), None)


def _bare(argument: str) -> str:
    """Without the quotes and the next item's bullet, which chat models like to add."""
    argument = re.sub(r"\n[ \t]*(?:[-*]|\d+[.)])[ \t*]*\Z", "", argument)
    return clean(argument).strip("\"'`*: ")
