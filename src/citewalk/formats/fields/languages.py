"""Languages as databases spell them, reduced to ISO 639-1 codes."""

import re
import unicodedata
from functools import lru_cache

# What databases, reference managers and LaTeX's babel write where ISO 639 says otherwise.
# English is here so that the usual case loads no tables.
_SPELLINGS = {
    spelling: code
    for code, spellings in {
        "en": "en eng english american british usenglish ukenglish australian anglais "
        "englisch 英文",
        "de": "ngerman deutsch",
        "el": "greek",
        "es": "español espanol",
        "fa": "farsi",
        "fr": "français francais",
        "hr": "scr",
        "pt": "brazilian português portugues",
        "sl": "slovene",
        "sr": "scc",
        "zh": "mandarin 中文",
    }.items()
    for spelling in spellings.split()
}


@lru_cache(maxsize=1024)
def language_code(text: str) -> str:
    """The code for "English", "eng" or "en-US". Of several, the first; empty if unknown."""
    first = re.search(r"[^\W\d_]+", unicodedata.normalize("NFKC", text).lower())
    if first is None:
        return ""
    return _SPELLINGS.get(first[0]) or _look_up(first[0])


def _look_up(word: str) -> str:
    from iso639 import Lang, is_language

    # Codes are in lower case and names are capitalised.
    name = word if len(word) <= 3 else word.capitalize()
    if not is_language(name):
        return ""
    language = Lang(name)
    macro = language.macro()
    return str(language.pt1 or (macro.pt1 if macro else ""))
