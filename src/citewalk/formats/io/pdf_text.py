"""A PDF's lines, with the type size that tells a title from the text around it."""

import math
import re
import threading
from ctypes import c_double
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pypdfium2 as pdfium

from citewalk.formats.io.files import UnreadableError

MAX_PAGES = 2000
_SIZED_PAGES = 3
_SPELLINGS = str.maketrans(
    dict.fromkeys("\ufffe\x02", "\xad")  # PDFium's marks for a word broken at the end of a line
    | {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
)
# As older TeX sets them.
_LOOSE_ACCENT = re.compile("(?<=[a-zA-Z]) [\xa8\xb4\u02dc\u02c7] (?=[a-z])")
_MAY_BE_A_POWER = re.compile(r"(?<=10)(?=[-−–]?\d)|(?<=\d)(?=[−–]\d)")
_PDFIUM = threading.Lock()  # it is not thread-safe, even across documents


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    """A hyphen that ended a printed line is a soft hyphen here."""
    size: float = 0
    """Known on the first pages, and 0 for text that runs up the margin."""
    y: float = 0
    """How far above the page's foot it stands."""


class _Letter(NamedTuple):
    size: float
    """0 for a space, and for text that runs up the margin."""
    x: float
    y: float


@dataclass(frozen=True, slots=True)
class Document:
    metadata: dict[str, str]
    pages: list[list[Line]]


def read_document(content: bytes) -> Document:
    with _PDFIUM:
        try:
            with pdfium.PdfDocument(content) as pdf:
                if len(pdf) > MAX_PAGES:
                    raise UnreadableError(f"the PDF has over {MAX_PAGES:,} pages.")
                pages = [_lines(pdf[index], index < _SIZED_PAGES) for index in range(len(pdf))]
                return Document(_metadata(pdf), pages)
        except pdfium.PdfiumError as error:
            if "password" in str(error).lower():
                raise UnreadableError(
                    "the PDF needs a password. Save a copy without one."
                ) from None
            raise UnreadableError("the PDF is cut short or damaged. Download it again.") from None


def joined(lines: list[str]) -> str:
    """Running text, with the words and the ids that were broken across lines made whole."""
    text = _LOOSE_ACCENT.sub("", "\n".join(lines))
    text = re.sub(r"(?<=doi\.org/10\.)\n|(?<=doi:10\.)\n|(?<=arXiv:\d{4}\.)\n", "", text)
    text = re.sub(r"(\b10\.\d{4,9}/(?:\S{0,200}[/_(-])?)\n", r"\1", text)
    text = re.sub(
        r"(\b10\.\d{4,9}/\S{0,200}\.)\n(?=[a-z\d][^\s:]*\d\S*[^\s.]\.?(?:\s|$))", r"\1", text
    )
    text = re.sub(r"\b10\.\d{4,9}/\S+", lambda doi: doi[0].replace("\xad", "-"), text)
    return (
        re.sub(r"(\w{1,40})\xad(\w{1,40})", _unbroken, text).replace("\xad", "-").replace("\n", " ")
    )


def _unbroken(word: re.Match[str]) -> str:
    return word[1] + ("" if word[2][0].islower() else "-") + word[2]


def _metadata(pdf: Any) -> dict[str, str]:
    try:
        return dict(pdf.get_metadata_dict())
    except UnicodeError:
        return {}


def _lines(page: Any, sized: bool) -> list[Line]:
    text_page = page.get_textpage()
    lines: list[Line] = []
    start, last = 0, None
    for text in text_page.get_text_range().split("\r\n"):
        length = len(text.encode("utf-16-le", "surrogatepass")) // 2
        if text.strip():
            first = _letter(text_page, start + len(text) - len(text.lstrip()))
            line = Line(_plain(_with_powers(text_page, text, start)), 0, first.y)
            if sized:
                line = replace(line, size=_size(text_page, start, length))
            # PDFium starts a line where a superscript is set high, and another after it.
            if lines and last and _continues(last, first):
                is_power = first.size < last.size and re.search(r"\d$", lines[-1].text)
                is_word = first.size > last.size and re.match(r"\w{2}", line.text)
                gap = "^" if is_power else " " if is_word or text[0] == " " else ""
                longer = max(lines[-1], line, key=lambda each: len(each.text))
                lines[-1] = replace(longer, text=lines[-1].text + gap + line.text)
            else:
                lines.append(line)
            last = _letter(text_page, start + length - 1 - len(text) + len(text.rstrip()))
        start += length + 2
    text_page.close()
    page.close()
    return lines


def _plain(text: str) -> str:
    return " ".join(text.translate(_SPELLINGS).split())


def _continues(last: _Letter, following: _Letter) -> bool:
    small, large = sorted((last.size, following.size))
    is_beside = 0 < following.x - last.x < large * 2 and abs(following.y - last.y) < large * 0.9
    return is_beside and small < large * 0.85


def _with_powers(text_page: Any, text: str, start: int) -> str:
    """A small 5 after 10 makes 10^5, not 105."""

    def caret(place: re.Match[str]) -> str:
        base, power = (_letter(text_page, start + place.start() + step) for step in (-1, 0))
        return "^" if 0 < power.size < base.size * 0.85 and power.y > base.y else ""

    return _MAY_BE_A_POWER.sub(caret, text)


def _size(text_page: Any, start: int, length: int) -> float:
    """The median over some of a line's characters, so that a footnote mark can't sway it."""
    letters = (_letter(text_page, start + at) for at in range(0, length, max(1, length // 12)))
    sizes = sorted(letter.size for letter in letters if letter.size)
    return round(sizes[len(sizes) // 2], 1) if sizes else 0


def _letter(text_page: Any, offset: int) -> _Letter:
    raw = pdfium.raw
    index, matrix = raw.FPDFText_GetCharIndexFromTextIndex(text_page, offset), raw.FS_MATRIX()
    printed = index >= 0 and chr(min(raw.FPDFText_GetUnicode(text_page, index), 0xFFFF)).strip()
    if not (printed and raw.FPDFText_GetMatrix(text_page, index, matrix)):
        return _Letter(0, 0, 0)
    x, y = c_double(), c_double()
    raw.FPDFText_GetCharOrigin(text_page, index, x, y)
    scale = math.hypot(matrix.c, matrix.d) if abs(matrix.a) > abs(matrix.b) else 0
    return _Letter(abs(raw.FPDFText_GetFontSize(text_page, index)) * scale, x.value, y.value)
