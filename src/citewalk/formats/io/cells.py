"""What spreadsheets do to a cell's text, undone, and what they must not do to ours."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, timedelta
from decimal import Decimal

_FORMULA = re.compile("'*[=+@\\-\uff1d\uff0b\uff0d\uff20]")  # also in full width
_GROUPED = re.compile(r"\d{1,3}(?:[,. '’]\d{3})+")
_EXPONENT = re.compile(r"\d(?:[.,](\d{1,15}))?[eE]\+0?(\d)")
_NUMERIC_DATE = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d{4})\b")
_FIRST_SERIAL_DAY = date(1899, 12, 30)


def inert(cell: str) -> str:
    """A cell that a spreadsheet shows as text and never runs."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def uncovered(cell: str) -> str:
    """Without the marks that keep a cell text: our apostrophe, or others' `="…"`."""
    if cell.startswith("'") and _FORMULA.match(cell):
        return cell[1:]
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell


def whole_number(cell: str) -> str:
    """1084 from "1,084", "1084.0" or "1.084E+03". Any other text stays as it is."""
    text = re.sub(r"(?<=\d)[.,]00?$", "", unicodedata.normalize("NFKC", cell[:40]))
    if _GROUPED.fullmatch(text):
        return re.sub(r"\D", "", text)
    # 3.09E+07 has lost digits, and would name another paper.
    if (parts := _EXPONENT.fullmatch(text)) and len(parts[1] or "") == int(parts[2]):
        return str(int(Decimal(text.replace(",", "."))))
    return text if text.isdigit() else cell


def day_comes_first(cells: Iterable[str]) -> bool | None:
    """What a column's dates, such as 31/01/2024, show of their order. None if nothing."""
    dates = filter(None, map(_NUMERIC_DATE.match, cells))
    orders = {int(found[1]) > 12 for found in dates if max(int(found[1]), int(found[3])) > 12}
    return orders.pop() if len(orders) == 1 else None


def plain_date(cell: str, day_first: bool | None) -> str:
    """A serial number, or a date in a known order, as ISO text. Any other text stays."""
    if serial := re.fullmatch(r"([1-5]\d{4})(?:\.\d+)?", cell):
        return (_FIRST_SERIAL_DAY + timedelta(int(serial[1]))).isoformat()
    found = _NUMERIC_DATE.match(cell)
    if found and (day_first or found[2] == "."):
        return f"{found[4]}-{found[3]}-{found[1]}"
    return f"{found[4]}-{found[1]}-{found[3]}" if found and day_first is False else cell
