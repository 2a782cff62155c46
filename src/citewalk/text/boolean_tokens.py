"""The terms, operators and field tags of PubMed, Ovid, Embase, Scopus and Web of Science."""

import re
from typing import NamedTuple

from citewalk.core.text import clean
from citewalk.text.boolean import ANY_TEXT, AUTHORS
from citewalk.text.terms import NAMES

OPERATORS = ("AND", "OR", "NOT")
TERMS = ("word", "quoted")
NEAR = re.compile(
    r"(?i:(?P<name>NEAR|NEXT|PRE|W)/|(?P<ovid>adj)|(?=near\d))(?i:near)?(?P<size>[0-9]{1,4})"
    r"|NEAR|(?P<next>NEXT|(?i:adj))"
)
_HEADINGS = "mh|mesh|mesh terms|mesh:noexp|mh:noexp|majr|mesh major topic|sh|hw|/|/exp|/de|/mj"
_FIELDS = {
    name: fields
    for names, fields in (
        ("ti|title", ("title",)),
        ("ab|abs|abstract", ("abstract",)),
        ("tiab|title/abstract|title-abs|title_abs", ("title", "abstract")),
        ("tw|text word|all|all fields|mp|af|ts|title-abs-key", ANY_TEXT),
        (f"kw|kf|ak|key|authkey|keywords|ot|{_HEADINGS}", ("keywords",)),
        ("au|auth|author|fau", AUTHORS),
    )
    for name in names.split("|")
}
_NAME = "|".join(sorted(filter(re.compile(r"\w[^ :]+").fullmatch, _FIELDS), key=len, reverse=True))
_CODES = r"[a-z]{2}(?:,[a-z]{2}){0,9}"
_SUFFIX = rf"(?i:[.:](?:{_NAME})(?:,[a-z]{{2}}){{0,9}}\.?|\.{_CODES}\.|/(?:exp|de|mj)?)(?![^\s)])"
_TOKEN = re.compile(
    rf"""(?P<quoted>["“”][^"“”]*["“”]|(?<!\w)'[^'()]+'(?!\w)|\{{[^{{}}]+\}})
    | (?P<suffix>\[[^\[\]]*\]|(?<=\S){_SUFFIX})
    | (?P<prefix>(?i:{_NAME})[ ]?[:=]|(?:{_NAME.upper()})[ ]?(?=[("“])
        | [A-Z]{{2}}[ ]?= | PUBYEAR | MeSH[ ]descriptor:
        | (?:LIMIT-TO|EXCLUDE|DOCTYPE|SRCTITLE|LANGUAGE|AFFIL)[ ]?(?=\())
    | (?P<bracket>[()])
    | (?P<word>(?:(?!{_SUFFIX})[^\s()\[\]"“”])+)
    | (?P<stray>\S)""",
    re.VERBOSE,
)


class Token(NamedTuple):
    kind: str
    text: str

    @property
    def tag(self) -> str:
        return self.text.strip("[].:= ").lower() if self.kind in ("prefix", "suffix") else ""

    @property
    def fields(self) -> tuple[str, ...]:
        """Those that a tag names; none if one of them is unknown."""
        named = [_FIELDS.get(name.strip(), ()) for name in self.tag.split(",")]
        every = (*ANY_TEXT, *AUTHORS)
        fields = tuple(field for field in every if any(field in each for each in named))
        return fields if all(named) and (fields == AUTHORS or "authors" not in fields) else ()

    @property
    def is_heading(self) -> bool:
        return self.tag in _HEADINGS.split("|")

    @property
    def is_from_ovid(self) -> bool:
        is_tag = self.kind == "suffix" and (self.text[0] == "." or self.text == "/")
        return is_tag or (self.kind == "NEAR" and self.text.lower().startswith("adj"))


NOTHING = Token("", "")


def tokens_of(text: str) -> list[Token]:
    """Operators count in any case, except inside a heading: "Wounds and Injuries[mh]"."""
    found = [Token(match.lastgroup or "", match[0]) for match in _TOKEN.finditer(clean(text))]
    has_capitals = any(token.text in OPERATORS for token in found)
    read: list[Token] = []
    in_heading = False
    for at, token in reversed(list(enumerate(found))):
        before, after = found[at - 1] if at else NOTHING, read[-1] if read else NOTHING
        kind = token.kind
        is_in_name = token.text == "and" and in_heading and before.kind == after.kind == "word"
        is_in_name &= has_capitals or (before.text.istitle() and after.text.istitle())
        if kind == "bracket" or (token.text.upper() in OPERATORS and not is_in_name):
            kind = token.text.upper()
        elif NEAR.fullmatch(token.text) and (
            not token.text.isalpha() or (before.text not in ("", "(", *OPERATORS) and after.text)
        ):
            kind = "NEAR"
        in_heading = token.is_heading or (in_heading and kind == "word")
        read.append(Token(kind, token.text))
    return read[::-1]


def words_of(text: str, *, is_ovid: bool = False) -> tuple[str, ...]:
    """Spelt as the index spells them, with each database's wildcards as a `Phrase` has them."""
    text = re.sub(r"(?<=\w)\$(?![\w$])", "*", text)
    text = re.sub(r"(?<=\w)[$*]([1-9])\b", lambda most: "$" * int(most[1]), text)
    if is_ovid:
        text = text.replace("?", "$").replace("#", "?")
    else:  # a last mark is no wildcard in "C#" or in a question
        text = re.sub(r"\?(?![\w?*])", "", re.sub(r"(?<=\w)#(?=[\w*])", "?", text))
    chunks = re.findall(r"(?:[^\W_]|[*?])(?:[^\W_]|[*?$])*", text)
    return tuple(
        re.sub(r"[^*?$]+", lambda letters: "".join(NAMES.analyze(letters[0])), chunk)
        for chunk in chunks
    )
