"""XML and HTML read without trusting them, and the plain text inside their markup."""

import html
import re
from collections.abc import Callable
from html.entities import html5

from lxml import etree

Element = etree._Element
Render = Callable[[Element], str | None]
"""Gives the text that stands for an element, or None to use the element's own."""

MAX_DEPTH = 200
_TOO_DEEP = f"nested over {MAX_DEPTH} levels deep"
_IS_TOO_DEEP = etree.XPath(f"boolean({'*/' * MAX_DEPTH}*)")
_BLOCKS = frozenset({"p", "title", "label", "br", "break", "div", "li", "list-item", "td", "th"})
_ANNOTATIONS = frozenset({"annotation", "annotation-xml"})  # a formula's second spelling

_UP, _DOWN = "\x0e", "\x0f"  # around raised text, until what precedes it is known
_FORMULAS = {
    "msup": f"{{}}{_UP}{{}}{_DOWN}",
    "msubsup": f"{{}}{{}}{_UP}{{}}{_DOWN}",
    "mfrac": "{}/{}",
}
_RAISED = re.compile(f"{_UP}([^{_UP}{_DOWN}]*){_DOWN}")
_SUPERSCRIPTS = str.maketrans("0123456789+-−–()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁽⁾")
_READS_WELL_LOWERED = re.compile(r"\W*|\d?[-+−–]|st|nd|rd|th|TM|\[.*")

_ENTITY = re.compile(r"&(?:amp;){0,3}(#\d{1,7}|#[xX][\da-fA-F]{1,6}|\w{2,32});")
_MATH = re.compile(r"<(?:mml:)?math\b(?:(?!<(?:mml:)?math\b).)*?</(?:mml:)?math>", re.DOTALL)
_HEADING = re.compile(
    r"<h\d>([^<]{1,80}?):?</h\d>"
    r'|<AbstractText[^<>]{0,80}? Label="(?!UNLABELLED)([^"]{1,80})"[^<>]{0,80}>',
    re.IGNORECASE,
)
_ATTRIBUTES = r"(?:\s[\w:-]+=[^<>]{0,500})?\s?/?>"
_BLOCK_TAG = re.compile(
    r"</?(?:jats:)?(?:p|br|div|li|ul|ol|sec|title|h\d|list(?:-item)?|abstract(?:text)?"
    rf"|copyrightinformation|table|tr|td){_ATTRIBUTES}",
    re.IGNORECASE,
)
_SUP = re.compile(rf"<(/?)(?:\w+:)?sup(?:erscript)?{_ATTRIBUTES}", re.IGNORECASE)
_INLINE_TAG = re.compile(
    r"</?(?:[a-z]+:[\w-]+|[abiu]|em|strong|sub(?:script)?|inf|scp?|span|italic|bold|underline|font"
    r"|small|monospace|emphasis|(?:inline-)?formula|tex(?:-math)?|ext-link|uri|xref|named-content)"
    + _ATTRIBUTES,
    re.IGNORECASE,
)


def parse_xml(content: bytes) -> Element:
    """Raises `ValueError` for what is not XML."""
    # No entity is expanded and no DTD is opened, so a file can neither swell nor reach out.
    parser = etree.XMLParser(
        resolve_entities=False,
        load_dtd=False,
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        return _shallow(etree.fromstring(content, parser))
    except etree.XMLSyntaxError as error:
        cause = error.msg.partition(", line ")[0]
        raise ValueError(_TOO_DEEP if "depth" in cause else f"not XML ({cause})") from None


def parse_html(page: bytes) -> Element:
    """Raises `ValueError` for a page that is too deep."""
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    root = etree.fromstring(page, parser)
    return etree.Element("html") if root is None else _shallow(root)


def text_in(element: Element | None, render: Render | None = None) -> str:
    """All the text below an element, on one line."""
    if element is None:
        return ""
    if not len(element):
        return " ".join((element.text or "").split())
    return " ".join(_with_exponents(_inner(element, render)).split())


def strip_tags(text: str) -> str:
    """Text from a field that may hold HTML or XML. "p<0.05 and n>3" is left as it is."""
    if "<" not in text and "&" not in text:
        return text
    text = _MATH.sub(_formula, text)
    text = _ENTITY.sub(_character, text)  # some publishers' tags arrive escaped
    text = _HEADING.sub(lambda heading: f" {heading[1] or heading[2]}: ", text)
    text = _SUP.sub(lambda tag: _DOWN if tag[1] else _UP, text)
    return _with_exponents(_INLINE_TAG.sub("", _BLOCK_TAG.sub(" ", text)))


def _shallow(root: Element) -> Element:
    if _IS_TOO_DEEP(root):
        raise ValueError(_TOO_DEEP)
    return root


def _character(entity: re.Match[str]) -> str:
    name = entity[1]
    return html.unescape(f"&{name};") if name[0] == "#" else html5.get(f"{name};", entity[0])


def _formula(math: re.Match[str]) -> str:
    try:
        return text_in(parse_html(math[0].replace("mml:", "").encode(errors="replace")))
    except ValueError:
        return math[0]


def _with_exponents(text: str) -> str:
    if _UP not in text:
        return text
    text = _RAISED.sub(_exponent, text.replace(_DOWN + _UP, ""))
    return text.replace(_UP, "^").replace(_DOWN, "")  # an exponent that has one itself


def _exponent(match: re.Match[str]) -> str:
    """10^5, m² and Ca2+. Search folds "10⁵" to "105", so after a digit it takes a caret."""
    raised, after_digit = (
        match[1].strip(),
        match.string[match.start() - 1 : match.start()].isdigit(),
    )
    if _READS_WELL_LOWERED.fullmatch(raised) and not (after_digit and raised[:1].isdigit()):
        return match[1]
    if not after_digit and re.fullmatch(r"[-+−–(),0-9 ]+", raised):
        return match[1].translate(_SUPERSCRIPTS)
    caret = f"^{raised}" if re.fullmatch(r"[-+−–]?[\w.]+[-+−–]?", raised) else f"^({raised})"
    return caret + " " * match[1].endswith(" ")


def _inner(element: Element, render: Render | None) -> str:
    pieces = [element.text or ""]
    for child in element:
        pieces += (_outer(child, render), child.tail or "")
    return "".join(pieces)


def _outer(element: Element, render: Render | None) -> str:
    if isinstance(element, etree._Entity):
        return html5.get(f"{element.name};", "")  # the DTDs declare HTML's names
    if render and (rendered := render(element)) is not None:
        return rendered
    name = str(element.tag).rpartition("}")[2]
    if name in _FORMULAS and len(element) == _FORMULAS[name].count("{}"):
        parts = [(_outer(part, None), name == "mfrac" and len(part) > 1) for part in element]
        return _FORMULAS[name].format(*(f"({text})" if wrap else text for text, wrap in parts))
    text = "" if name in _ANNOTATIONS else _inner(element, None if name == "math" else render)
    if name == "sup" or (name == "style" and "superscript" in element.get("face", "")):
        return f"{_UP}{text}{_DOWN}"
    if name == "math":
        return "".join(text.split())
    return f" {text} " if name in _BLOCKS else f"√({text})" if name == "msqrt" else text
