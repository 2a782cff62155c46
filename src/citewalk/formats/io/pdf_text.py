"""A PDF's lines, with the type size that tells a title from the text around it."""

import math
import threading
from dataclasses import dataclass
from typing import Any

import pypdfium2 as pdfium

from citewalk.formats.io.files import UnreadableError

MAX_PAGES = 2000
_SIZED_PAGES = 3
_SOFT_HYPHENS = "\ufffe\x02\xad"  # PDFium's marks for a word broken at the end of a line
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_PDFIUM = threading.Lock()  # it is not thread-safe, even across documents


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    """A hyphen that ended a printed line is a soft hyphen here."""
    size: float = 0
    """Known on the first pages, and 0 for text that runs up the margin."""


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


def _metadata(pdf: Any) -> dict[str, str]:
    try:
        return dict(pdf.get_metadata_dict())
    except UnicodeError:
        return {}


def _lines(page: Any, sized: bool) -> list[Line]:
    text_page = page.get_textpage()
    lines, start = [], 0
    for text in text_page.get_text_range().split("\r\n"):
        length = len(text.encode("utf-16-le", "surrogatepass")) // 2
        if text.strip():
            size = _size(text_page, start, length) if sized else 0
            for hyphen in _SOFT_HYPHENS:
                text = text.replace(hyphen, "\xad")
            lines.append(Line(" ".join(text.translate(_LIGATURES).split()), size))
        start += length + 2
    text_page.close()
    page.close()
    return lines


def _size(text_page: Any, start: int, length: int) -> float:
    """The median over some of a line's characters, so that a footnote mark can't sway it."""
    raw, sizes = pdfium.raw, []
    for offset in range(0, length, max(1, length // 12)):
        index = raw.FPDFText_GetCharIndexFromTextIndex(text_page, start + offset)
        matrix = raw.FS_MATRIX()
        printed = index >= 0 and chr(min(raw.FPDFText_GetUnicode(text_page, index), 0xFFFF)).strip()
        if printed and raw.FPDFText_GetMatrix(text_page, index, matrix):
            scale = math.hypot(matrix.c, matrix.d) if abs(matrix.a) > abs(matrix.b) else 0
            sizes.append(abs(raw.FPDFText_GetFontSize(text_page, index)) * scale)
    return round(sorted(sizes)[len(sizes) // 2], 1) if sizes else 0
