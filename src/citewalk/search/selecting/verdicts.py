"""Reads a Selector model's reply: the decision, its probability, the reason and the criteria."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from citewalk.core.language_model import label_of, without_thinking
from citewalk.core.text import clean, shorten

LABELS = ("True", "False")
Finding = Literal["met", "not met", "not stated"]

_LONGEST_REASON = 400
_FINDINGS: dict[str, Finding] = {"met": "met", "notmet": "not met", "notstated": "not stated"}
_DECISION = re.compile(
    r"\W*(?:(?:verdict|decision|answer)\W+)?(true|false|yes|no(?=\s*$|[^\w\s]|[ \t]*\n))\b"
    r"(?![ /]*(?:or )?false)\W*",
    re.IGNORECASE,
)
_CRITERION = re.compile(
    r"^[\W_]{0,6}(?:criterion )?(\d{1,3})[.):](?:[^\n\"“]{0,300}?\W)??"
    r"(not[ _]met|not[ _]stated|met)\b(.*)$",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class Verdict:
    accepted: bool | None
    """None when the reply opens with no decision."""
    reason: str
    findings: Mapping[int, tuple[Finding, str]]
    """The finding and the unchecked quote, by the criterion's number."""


def write_verdict(accepted: bool, reason: str) -> str:
    """The reply that the released checkpoint would write."""
    return f"{LABELS[not accepted]}\nReason: {reason}"


def read_verdict(reply: str) -> Verdict:
    text = without_thinking(reply)
    decision = _DECISION.match(text)
    lines = [line for line in _CRITERION.finditer(text) if not line[3].startswith(", not met")]
    reason = text[decision.end() if decision else 0 : lines[0].start() if lines else len(text)]
    reason = re.sub(r"^.*?\breason(?:ing)?\W*:\W*", "", clean(reason), flags=re.IGNORECASE)
    findings = {
        int(line[1]): (_FINDINGS[label_of(line[2])], _quoted(line[3])) for line in reversed(lines)
    }
    accepted = decision[1].lower() in ("true", "yes") if decision else None
    return Verdict(accepted, shorten(reason, _LONGEST_REASON), findings)


def probability_of_true(opening: Mapping[str, float], *, renormalise: bool = True) -> float | None:
    """P(True) / (P(True) + P(False)), or as in PaSa the bare P(True). None without either."""
    true, false = (_mass(opening, label) for label in LABELS)
    if not true + false:
        return None
    return true / (true + false) if renormalise else min(opening.get(LABELS[0], true), 1.0)


def _mass(opening: Mapping[str, float], label: str) -> float:
    return sum(share for token, share in opening.items() if label_of(token) == label_of(label))


def _quoted(rest: str) -> str:
    """What stands between the outermost quotation marks, or all of it if there are none."""
    marks = [place for place, letter in enumerate(rest) if letter in '"“”']
    return rest[marks[0] + 1 : marks[-1]] if len(marks) > 1 else rest.strip(" :*.-–—")
