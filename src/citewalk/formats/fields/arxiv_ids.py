"""What an arXiv number tells, and what spreadsheets do to one."""

import re


def month_of(id: str) -> str:
    """When a paper was first announced, which its arXiv id spells out; "" for other ids."""
    month = re.match(r"arxiv:(?:.*/)?(\d\d)(\d\d)", id)
    return f"{19 if month[1] > '90' else 20}{month[1]}-{month[2]}" if month else ""


def arxiv_number(text: str) -> str:
    """Restores the zeros that 0704.0010 loses when a tool takes it for a number."""
    month, dot, serial = text.partition(".")
    if not (dot and month.isdigit() and serial.isdigit()):
        return text
    month = month.zfill(4)
    return f"{month}.{serial.ljust(5 if month >= '1501' else 4, '0')}"
