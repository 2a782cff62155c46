"""Tells from its English wording what kind of answer a question wants."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from citewalk.core.errors import UsageError
from citewalk.core.text import STOP_WORDS, clean, content_words, fold, words

Kind = Literal["factoid", "yes-no", "list", "choice"]

MAX_QUESTION_CHARACTERS = 2000
MAX_CHOICES = 20
MAX_CHOICE_CHARACTERS = 200
NUMBER, DATE = "number", "date"
NUMERALS = "one two three four five six seven eight nine ten".split()  # noqa: SIM905

_AUXILIARY = (
    r"(?:is|are|was|were|do|does|did|has|have|had|can|could|should|would|will|may|might|must)"
)
_ASKING = r"\b(?:what|which|who|whom|whose|when|where|why|how)\b"
_OPENS_WITH_AUXILIARY = re.compile(rf"(?:[^?]*[,:.] )?{_AUXILIARY}(?:n['’]t)? ", re.I)
_OPENS_WITH_ASKING = re.compile(
    rf"(?:\w+ )?{_ASKING}[^,:.]*$|(?:what|which|who|where|why|how)\b", re.I
)
_TAG = re.compile(
    r"^(?:yes or no|true or false)\W+|\W+(?:yes ?(?:or|/) ?no|true or false)\W*$", re.I
)
_COMMAND = re.compile(
    r"(?:please,? |(?:can|could|would) you (?:please )?)*"
    r"(?:(list|enumerate)|name|give(?: me)?|tell me|identify)\b:? (?!of )",
    re.I,
)
_WANTS_NUMBER = re.compile(
    r"\bhow (?:many|much|old|large|big|tall|high|far)\b|\bwhat (?:percent|proportion|fraction)",
    re.I,
)
_WANTS_DATE = re.compile(r"^when (?:was|were|did) |\b(?:what|which) (?:year|date)\b", re.I)
_QUANTITIES = frozenset(
    """number count size amount percentage proportion rate ratio prevalence incidence mortality
    frequency dose dosage age temperature accuracy sensitivity specificity concentration weight
    length duration cost half-life""".split()  # noqa: SIM905
)
_SORTS = ("type", "kind", "sort", "class", "part", "one")
_AFTER_A_SUBJECT = frozenset(
    """of for affect bind cause contain contribute exist improve increase inhibit interact make
    participate play predict reduce regulate show support target use""".split()  # noqa: SIM905
)
_OPPOSITES = re.compile(
    r"\b(increase\w*|raise\w*|higher|more|better|longer|faster|larger|up-?regulate\w*)"
    r" or (decrease\w*|reduce\w*|lower\w*|less|fewer|worse|shorter|slower|smaller|down-?\w+)\b",
    re.I,
)
_ALTERNATIVES = re.compile(
    r"(?:is|are|was|were) (?!there )(?:(?! or ).)+? "
    r"(?:an? (?:(?:[\w-]+ )?([\w-]+), (?:an? )?)?([\w-]+),? or (?:an? )?|"
    r"(?<! of )(?<! in )(?<! to )(?<! by )(?<! for )(?<! with )([\w-]+) or )([\w-]+)\W*$",
    re.I,
)


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    """As it was asked."""
    plain: str
    """As a direct question, which is what the readers know: "List X" is "What are X?"."""
    kind: Kind
    choices: tuple[str, ...] = ()
    wants: str = ""
    """`NUMBER`, `DATE`, the noun that names the kind of answer ("drug"), or ""."""
    count: int | None = None
    """How many items a list should have."""


def understand(text: str, choices: Iterable[str] = ()) -> Question:
    text, options = checked_question(text), checked_choices(choices)
    plain = _TAG.sub("", text).rstrip(" ?.!")
    last = plain.rpartition(". ")[2]
    command = _COMMAND.match(plain := last if _COMMAND.match(last) else plain)
    if command and not re.match(_ASKING, rest := plain[command.end() :], re.I):
        is_plural = command[1] or _is_plural(_head(rest)) or _count(rest)
        plain = f"What {'are' if is_plural else 'is'} {rest}"
    elif command:
        plain = rest
    plain += "?"
    if {*map(fold, options)} == {"yes", "no"}:
        return Question(text, plain, "choice", options)
    is_polar = _OPENS_WITH_AUXILIARY.match(plain) and not _OPENS_WITH_ASKING.match(plain)
    if options := options or (_alternatives(plain) if is_polar and not _TAG.search(text) else ()):
        return Question(text, plain, "choice", options)
    if _TAG.search(text) or (is_polar and not re.search(r"\b(?:what|which \w+)\?$", plain, re.I)):
        return Question(text, plain, "yes-no", ("yes", "no"))
    if command and command[1]:
        return Question(text, plain, "list", count=_count(rest))
    return _open_question(text, plain)


def checked_question(question: str) -> str:
    if not isinstance(question, str):
        raise UsageError(f"A question is a text, not {type(question).__name__}.")
    if len(question) > MAX_QUESTION_CHARACTERS:
        raise UsageError(
            f"The question is over {MAX_QUESTION_CHARACTERS:,} characters. Shorten it."
        )
    if not content_words(question):
        raise UsageError("The question names no topic. Ask for a fact that papers state.")
    return clean(question)


def checked_choices(choices: Iterable[str]) -> tuple[str, ...]:
    given = [choices] if isinstance(choices, str) else list(choices)
    if not all(isinstance(each, str) and clean(each) for each in given):
        raise UsageError("A choice is empty. Give each as a word or a short phrase.")
    distinct = tuple({fold(each): each for each in map(clean, given)}.values())
    if given and not 2 <= len(distinct) <= MAX_CHOICES:
        raise UsageError(f"Give 2 to {MAX_CHOICES} different choices, each on its own.")
    if any(len(each) > MAX_CHOICE_CHARACTERS for each in distinct):
        raise UsageError(f"A choice is over {MAX_CHOICE_CHARACTERS} characters. Shorten it.")
    return distinct


def _open_question(text: str, plain: str) -> Question:
    if _WANTS_NUMBER.search(plain):
        return Question(text, plain, "factoid", wants=NUMBER)
    if _WANTS_DATE.search(plain):
        return Question(text, plain, "factoid", wants=DATE)
    bare = re.sub(r" \([^()]*\)", "", plain.replace("(s)", "s"))
    asked = re.search(r"\b(what|which) (?:(is|was|are|were) )?(.*)", bare, re.I)
    if not asked:
        return Question(text, plain, "factoid")
    word, verb, rest = (fold(part or "") for part in asked.groups())
    head = _head(rest) if verb else _subject(word, rest)
    if verb and not rest.startswith("the "):  # "What is X?" names no kind
        several = verb in ("are", "were") and len(content_words(rest)) > 1
        return Question(text, plain, "list" if several else "factoid", count=_count(rest))
    # In "Which GPUs were used?" the verb tells the number, which the noun's ending may hide.
    passive = re.match(
        r"(?:(?!that |which )[\w/-]+ )*?(is|was|has been|are|were|have been) \w+ed\b", rest
    )
    is_plural = not verb and (
        passive[1] in ("are", "were", "have been") if passive else _is_plural(head)
    )
    if is_plural or verb in ("are", "were"):
        noun = "" if verb else re.sub("ies$", "y", head).removesuffix("s")
        return Question(text, plain, "list", (), "" if noun in _SORTS else noun, _count(rest))
    if head in _QUANTITIES:
        return Question(text, plain, "factoid", wants=NUMBER)
    return Question(text, plain, "factoid", wants="" if verb or head in _SORTS else head)


def _phrase(text: str) -> tuple[list[str], str]:
    """The words that `text` opens with, up to a function word, and that word."""
    tokens = re.findall(r"[\w'’/-]+", re.sub(r"^(?:of )?(?:the|an?|some|all) ", "", fold(text)))
    run = list(takewhile(lambda word: word not in STOP_WORDS - {"most"}, tokens))
    return run, "".join(tokens[len(run) :][:1])


def _head(text: str) -> str:
    run, _ = _phrase(text)
    nouns = run[:1] + list(takewhile(lambda word: not word.endswith(("ed", "ing")), run[1:]))
    return "".join(nouns[-1:])


def _subject(asking: str, text: str) -> str:
    """The noun after "which" or "what". Where no auxiliary follows, a verb hides among them."""
    run, following = _phrase(text)
    if not run or re.fullmatch(_AUXILIARY, following) or (len(run) <= 2 and not following):
        return "".join(run[-1:]) if following or asking == "which" or len(run) == 1 else ""
    place = next((at for at, word in enumerate(run) if _is_plural(word)), None)
    if place == 0:  # "What causes gout?", but "What types of…" and "Which genes cause…"
        return run[0] if asking == "which" or (len(run), following) == (1, "of") else ""
    if place and [*run, following][place + 1] in _AFTER_A_SUBJECT:
        return run[place]
    return run[place - 1] if place else run[0]


def _is_plural(noun: str) -> bool:
    regular = noun.endswith("s") and not noun.endswith(("ss", "us", "is", "'s", "species"))
    return regular or noun in ("criteria", "phenomena", "loci", "fungi", "children")


def _count(text: str) -> int | None:
    first = next((word for word in words(text)[:2] if word != "the"), "")
    number = (
        NUMERALS.index(first) + 1 if first in NUMERALS else first.isdecimal() and int(first[:3])
    )
    return number if 1 < number <= MAX_CHOICES else None


def _alternatives(plain: str) -> tuple[str, ...]:
    """ "Is it an agonist or an antagonist?" is not answered by "yes"."""
    found = _OPPOSITES.search(plain) or _ALTERNATIVES.match(plain)
    options = tuple(dict.fromkeys(filter(None, found.groups()))) if found else ()
    return options if len(options) > 1 and "not" not in options else ()
