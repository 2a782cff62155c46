"""XML read without trusting it, and the plain text inside marked-up titles and abstracts."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from lxml import etree
from xopen import xopen

from citewalk.formats.io.files import DAMAGE
from citewalk.formats.records import Problem

Element = etree._Element
Render = Callable[[Element], str | None]
"""Gives the text that stands for an element, or None to use the element's own."""

# No entity is expanded and no DTD is opened, so a file can neither swell nor reach out.
_UNTRUSTED: dict[str, Any] = {
    "resolve_entities": False,
    "load_dtd": False,
    "no_network": True,
    "remove_comments": True,
    "remove_pis": True,
}
_BLOCKS = frozenset({"p", "title", "label", "br", "break", "div", "li", "list-item", "td", "th"})
_ANNOTATIONS = frozenset({"annotation", "annotation-xml"})  # a formula's second spelling
_HEADING = re.compile(r"<h\d>([^<]{1,80}?):?</h\d>", re.IGNORECASE)
_BLOCK_TAG = re.compile(r"</?(?:jats:)?(?:p|br|div|li|ul|ol|sec|title|h\d)\b[^<>]{0,200}>", re.I)
_INLINE_TAG = re.compile(
    r"</?(?:[a-z]+:[\w-]+|[abiu]|em|strong|su[bp]|scp?|span|italic|bold)"
    r"(?: [\w:-]+=[^<>]{0,300})?/?>",
    re.IGNORECASE,
)


def parse_xml(content: bytes) -> Element:
    """Raises `ValueError` for what is not XML."""
    try:
        root: Element = etree.fromstring(content, etree.XMLParser(**_UNTRUSTED))
    except etree.XMLSyntaxError as error:
        raise ValueError(f"not XML ({error.msg})") from None
    return root


def stream_elements(path: Path, tags: Sequence[str]) -> Iterator[Element | Problem]:
    """Each element with one of these tags, freed once the next is asked for."""
    with xopen(path, "rb", threads=0) as file:
        try:
            for _, element in etree.iterparse(file, tag=tags, **_UNTRUSTED):
                yield element
                element.clear()
                while (parent := element.getparent()) is not None and parent[0] is not element:
                    del parent[0]
        except etree.XMLSyntaxError as error:
            yield Problem(
                f"{path}:{error.lineno}",
                f"the XML is cut short or damaged ({error.msg}). Export or download it again.",
            )
        except DAMAGE as error:
            yield Problem(str(path), f"the file is cut short or damaged ({error}).")


def text_in(element: Element | None, render: Render | None = None) -> str:
    """All the text below an element, on one line."""
    if element is None:
        return ""
    if not len(element):
        return " ".join((element.text or "").split())
    return " ".join("".join(_pieces(element, render)).split())


def strip_tags(text: str) -> str:
    """Text from a JSON field that may hold HTML. "p<0.05 and n>3" is left as it is."""
    text = html.unescape(text)  # some publishers' tags arrive escaped
    return _INLINE_TAG.sub("", _BLOCK_TAG.sub(" ", _HEADING.sub(r" \1: ", text)))


def _pieces(element: Element, render: Render | None) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if isinstance(child, etree._Entity):
            character = html.unescape(child.text or "")  # the DTDs declare HTML's names
            yield "" if character == child.text else character
        elif isinstance(child.tag, str):
            name = child.tag.rpartition("}")[2]
            if render and (rendered := render(child)) is not None:
                yield rendered
            elif name == "math":
                yield "".join("".join(_pieces(child, None)).split())
            elif name in _BLOCKS:
                yield from (" ", *_pieces(child, render), " ")
            elif name not in _ANNOTATIONS:
                yield from _pieces(child, render)
        yield child.tail or ""
