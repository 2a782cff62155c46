"""The records of an XML file, each parsed alone, so that a bad one spoils no other."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from citewalk.formats.io.files import MAX_RECORD_SIZE, TOO_LARGE, UnreadableError, open_text
from citewalk.formats.io.markup import Element, parse_xml
from citewalk.formats.records import Origin, Problem

_BLOCK = 2**16
_LONGEST_TAG = 100
_ROOT = re.compile(r"<!--.*?(?:-->|\Z)|<([^\W\d][\w:.-]*)", re.DOTALL)
_PREFIX = re.compile(r"""\s(xmlns:\w+)=("[^"]{0,500}"|'[^']{0,500}')""")
# XML forbids these, but reference managers pass on what was pasted into them.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


def read_elements(
    path: Path, tags: Sequence[str], format: str
) -> Iterator[tuple[Origin, Element] | Problem]:
    """Each element with one of these tags."""
    chunks = _chunks(path, tags)
    _, _, prologue = next(chunks)
    root = next(filter(None, _ROOT.findall(prologue)), "")
    prefixes = " ".join(map("=".join, dict(_PREFIX.findall(prologue)[:50]).items()))
    # With a DTD named, an entity such as &eacute; is no error. It is never opened.
    opening = f'<!DOCTYPE record SYSTEM "unread"><record {prefixes}>'
    last_line, is_sound, rest = 0, False, ""
    for number, (line, tag, text) in enumerate(chunks, 1):
        origin = Origin(str(path), line, format, f"record {number}" if line == last_line else "")
        inner, closing, rest = text.rpartition(f"</{tag}>")
        last_line, is_sound = line, False
        if len(text) > MAX_RECORD_SIZE:
            yield Problem(str(origin), TOO_LARGE)
        elif not closing:
            yield Problem(str(origin), "this record is cut short. Export or download it again.")
        else:
            try:
                content = _CONTROLS.sub(" ", f"{opening}{inner}</{tag}></record>")
                element, is_sound = parse_xml(content.encode())[0], True
            except ValueError as error:
                yield Problem(str(origin), f"this record is {error}.")
            else:
                yield origin, element
    if not last_line:
        raise UnreadableError(f"it holds no <{tags[0]}>, so it has no papers.")
    if is_sound and root and f"</{root}" not in rest:
        raise UnreadableError(
            "the file is cut short after this record. Download it again.", last_line
        )


def _chunks(path: Path, tags: Sequence[str]) -> Iterator[tuple[int, str, str]]:
    """The text cut before each of these tags, with its line and its tag.

    The first has no tag. Of one over `MAX_RECORD_SIZE` comes only enough to show that it is.
    """
    opening = re.compile(
        rf"<(?:!--.*?(?:-->|\Z)|!\[CDATA\[.*?(?:\]\]>|\Z)|((?:\w+:)?(?:{'|'.join(tags)}))[\s>])",
        re.DOTALL,
    )
    first, line, tag, size = 1, 1, "", 0
    parts: list[str] = []
    for block in _blocks(path):
        cuts = [match for match in opening.finditer(block) if match[1]]
        start = 0
        for cut in (*cuts, None):
            part = block[start : cut and cut.start()]
            if size <= MAX_RECORD_SIZE:
                parts.append(part)
            start, size, line = start + len(part), size + len(part), line + part.count("\n")
            if cut:
                yield first, tag, "".join(parts)
                first, tag, size, parts = line, cut[1], 0, []
    yield first, tag, "".join(parts)


def _blocks(path: Path) -> Iterator[str]:
    """None ends inside a tag's name."""
    carried = ""
    with open_text(path, is_xml=True) as file:
        while block := file.read(_BLOCK):
            block = carried + block
            cut = block.rfind("<", -_LONGEST_TAG)
            block, carried = (block, "") if cut < 0 else (block[:cut], block[cut:])
            yield block
    yield carried
