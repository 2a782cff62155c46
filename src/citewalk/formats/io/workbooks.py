"""The cells of Excel's files, as text."""

import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any

from citewalk.core.text import clean, shorten
from citewalk.formats.io.files import UnreadableError, open_text, read_bytes
from citewalk.formats.io.markup import parse_html, text_in
from citewalk.formats.records import Origin

OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_MAX_XLSX_BYTES = 2**30
_MAX_XLS_MEGABYTES = 256
_MAX_SHEET_ROWS = 2**20

Cells = tuple[Origin, list[str]]
_Sheet = tuple[str, Iterable[Iterable[Any]]]


def read_sheets(path: Path) -> Iterator[Iterator[Cells]] | None:
    """The filled rows of each visible sheet. None for a file that is no workbook."""
    with path.open("rb") as file:
        start = file.read(100)
    if zipfile.is_zipfile(path):
        sheets = _xlsx(path)
    elif start.startswith(OLD_OFFICE):
        sheets = _xls(path)
    elif path.suffix.lower() == ".xls" and start.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<"):
        sheets = _html(path)
    else:
        return None
    return (_rows(Origin(str(path), 0, "Excel", clean(name)), rows) for name, rows in sheets)


def _xlsx(path: Path) -> Iterator[_Sheet]:
    from openpyxl import load_workbook

    with path.open("rb") as file:
        with _faults():
            size = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
            if size > _MAX_XLSX_BYTES:
                raise UnreadableError("the workbook unpacks to over 1 GB. Save it as CSV.")
            book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some programs state them wrongly
                yield sheet.title, sheet.iter_rows(values_only=True)


def _xls(path: Path) -> Iterator[_Sheet]:
    import xlrd

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE and 0 < cell.value < 10**6:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        return None if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    content = read_bytes(path, _MAX_XLS_MEGABYTES)
    with _faults():
        book = xlrd.open_workbook(file_contents=content, logfile=io.StringIO(), ragged_rows=True)
    for sheet in book.sheets():
        if sheet.visibility == 0:
            yield sheet.name, (map(value, row) for row in sheet.get_rows())


def _html(path: Path) -> Iterator[_Sheet]:
    """What CNKI and other sites name .xls is a web page with a table."""
    with open_text(path) as file, _faults():
        page = file.read(_MAX_XLS_MEGABYTES * 2**20)
        if file.read(1):
            raise UnreadableError(f"the file is over {_MAX_XLS_MEGABYTES} MB. Save it as CSV.")
        rows = parse_html(page.encode()).iter("tr")
    yield "", (map(text_in, row.iterchildren("td", "th")) for row in rows)


def _rows(origin: Origin, values: Iterable[Iterable[Any]]) -> Iterator[Cells]:
    rows = enumerate(islice(values, _MAX_SHEET_ROWS), 1)
    while True:
        with _faults():
            batch = [(number, [*map(_cell_text, row)]) for number, row in islice(rows, 1000)]
        if not batch:
            return
        yield from ((origin._replace(line=number), cells) for number, cells in batch if any(cells))


@contextmanager
def _faults() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and charts
            yield
    except UnreadableError:
        raise
    except Exception as error:  # both libraries let any error through
        reason = shorten(clean(str(error)), 80)
        raise UnreadableError(
            f"a damaged or locked workbook, or another Office file ({reason}). Save it as .xlsx."
        ) from None


def _cell_text(value: Any) -> str:
    if isinstance(value, date):
        return value.isoformat()[:10]
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return "" if value is None else str(value).replace("_x000D_", "")
