"""LaTeX in a BibTeX field to plain text, and back."""

import re
import unicodedata
from functools import cache

_ACCENTS = dict(
    zip(
        "`'^~=u.\"rHvdckb",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0328\u0331",
        strict=True,
    )
)
_LETTER = r"(?:\\(?:ae|AE|[ijoO])(?![a-zA-Z]) ?|[^\W\d_])"
# One pass and no recursion, so that no nesting or length makes a field slow.
_TOKEN = re.compile(
    rf"""\\(?P<accent>[`'^~=."]|[uHvrdckb](?![a-zA-Z]))\ ?
            (?:\{{(?P<braced>{_LETTER})\}}|(?P<bare>{_LETTER}))
      | \\(?:noopsort|cite[pt]?|href|label|index|hspace)\{{[^{{}}]{{0,500}}\}}
      | \\url\{{(?P<url>[^{{}}]{{0,500}})\}}
      | (?:\^|\\textsuperscript)\{{(?P<raised>[^{{}}]{{1,100}})\}}
      | \\frac\{{(?P<above>[^{{}}]{{0,100}})\}}\{{(?P<below>[^{{}}]{{0,100}})\}}
      | \\(?P<word>[a-zA-Z]+)(?P<space>\ ?)(?P<argument>\{{(?!\}}))?
      | \\(?P<sign>.)
      | \$(?P<math>(?:[^$\\]|\\.){{1,500}})\$(?!(?<=[\s(/-]\$)\d)
      | --- | -- | `` | '' | [{{}}~]""",
    re.VERBOSE | re.DOTALL,
)
_STYLED = re.compile(
    r"(?:\\(?:emph|text(?:it|bf|tt|sc|sf|rm)|underline|url)\{|\{\\(?:em|it|bf|tt|sc) )"
    r"([^{}]{0,500})\}"
)
_PLAIN = {"---": "—", "--": "–", "``": "“", "''": "”", "~": " "}
_SIGNS = {**dict.fromkeys("\\,;: ", " "), **dict.fromkeys("-/@!()[]", "")}
_SWITCHES = (
    "em it bf rm sc sf sl tt cal itshape bfseries scshape upshape normalfont relax protect left "
    "right small large footnotesize xspace unskip displaystyle emph textit textbf mbox hbox text "
    "mathrm ensuremath"
)
_EXTRA_WORDS = {
    **dict.fromkeys(_SWITCHES.split(), ""),
    **dict.fromkeys(("par", "newline", "quad", "qquad", "space"), " "),
    **dict(zip(("aa", "AA", "le", "ge", "ne", "to", "dots", "ldots"), "åÅ≤≥≠→……", strict=True)),
    **dict(zip(("mu", "Omega", "Delta", "sim", "circ", "cdot", "slash"), "μΩΔ~°·/", strict=True)),
    **dict(zip(("textbraceleft", "textbraceright", "lbrace", "rbrace"), "{}{}", strict=True)),
    **dict(zip(("textbar", "textunderscore", "textdollar", "backslash"), "|_$\\", strict=True)),
    **dict(zip(("textless", "textgreater", "textquotedbl", "hyphen"), '<>"-', strict=True)),
    **dict(zip(("textbackslash", "textasciitilde", "textasciicircum"), "\\~^", strict=True)),
}
_ESCAPES = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
}
# BibTeX counts a brace even after a backslash.
_LONE_BRACES = {"{": r"\textbraceleft{}", "}": r"\textbraceright{}"}
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=')(?=')|(?<=[`!?])(?=`)")


def from_latex(text: str) -> str:
    return _TOKEN.sub(_as_text, text)


def without_styles(text: str) -> str:
    """For text that is not LaTeX, but was pasted from it, as arXiv's abstracts are."""
    return _STYLED.sub(lambda styled: styled[1], text) if "\\" in text else text


def verbatim(text: str) -> str:
    """A DOI or an address, in which "--" and "~" mean themselves."""
    return re.sub(r"\\url(?=\{)|[{}]|\\-|\\(?=[_%&#~])", "", text.replace("\\textunderscore", "_"))


def to_latex(text: str) -> str:
    """Text that LaTeX prints as it stands, and never runs."""
    escapes = _ESCAPES if braces_balance(text) else _ESCAPES | _LONE_BRACES
    return _LIGATURE.sub("{}", text.translate(str.maketrans(escapes)))


def braces_balance(text: str) -> bool:
    depth = 0
    for brace in re.findall("[{}]", text):
        depth += 1 if brace == "{" else -1
        if depth < 0:
            return False
    return depth == 0


def _as_text(token: re.Match[str]) -> str:
    if token["accent"]:
        letter = (token["braced"] or token["bare"]).strip()
        letter = letter[1] if letter in ("\\i", "\\j") else from_latex(letter)
        return unicodedata.normalize("NFC", letter + _ACCENTS[token["accent"]])
    if word := token["word"]:
        # An unknown command is a style if it has an argument, and else a name, as \LaTeX is.
        unknown = "" if token["argument"] else word + token["space"]
        symbol = _symbols().get(word)
        spaced = symbol and token["space"] and len(word) > 2 and not word.startswith("text")
        return unknown if symbol is None else symbol + (" " if spaced else "")
    if token["sign"]:
        return _SIGNS.get(token["sign"], token["sign"])
    if token["math"]:
        return from_latex(re.sub(r"(?<!\\)_|\^(?=\\circ)", "", token["math"]))
    if token["raised"]:
        raised = from_latex(token["raised"])
        if raised in ("°", "st", "nd", "rd", "th", "+", "®"):
            return raised
        return f"^{raised}" if re.fullmatch(r"[-+]?[\w.]+[-+]?|.", raised) else f"^({raised})"
    if token["above"]:
        return f"{from_latex(token['above'])}/{from_latex(token['below'])}"
    return verbatim(token["url"]) if token["url"] else _PLAIN.get(token[0], "")


@cache
def _symbols() -> dict[str, str]:
    from pylatexenc.latexencode import get_builtin_uni2latex_dict

    symbols: dict[str, str] = {}
    for code, latex in sorted(get_builtin_uni2latex_dict().items()):
        if command := re.fullmatch(r"(?:\\ensuremath\{)?\\([a-zA-Z]+)\}?", latex):
            symbols.setdefault(command[1], chr(code))
    return symbols | _EXTRA_WORDS
