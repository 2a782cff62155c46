"""Identifiers, written `scheme:value` with one spelling each."""

import re
from urllib.parse import quote, unquote

# In the order in which one is chosen to name a paper.
_LINKS = {
    "arxiv": "https://arxiv.org/abs/{}",
    "pmid": "https://pubmed.ncbi.nlm.nih.gov/{}/",
    "doi": "https://doi.org/{}",
    "openalex": "https://openalex.org/{}",
    "s2": "https://www.semanticscholar.org/paper/{}",
    "pmcid": "https://pmc.ncbi.nlm.nih.gov/articles/{}/",
}
GLOBAL_SCHEMES = tuple(_LINKS)

_SITE = r"(?:https?://)?(?:www\.)?"
_TAIL = r"/?(?:[?#]\S*)?"
_ARXIV_PREFIX = (
    rf"arxiv: ?|{_SITE}(?:\w+\.)*arxiv\.org/(?:abs|pdf|html)/"
    rf"|(?:doi: ?|{_SITE}(?:dx\.)?doi\.org/)?10\.48550/arxiv\."
)
_ARXIV_NUMBER = r"\d\d(?:0[1-9]|1[0-2])\.\d{4,5}|[a-z-]{2,16}(?:\.[a-z]{2})?/\d{7}"
_PATTERNS = {
    scheme: re.compile(pattern, re.IGNORECASE | re.ASCII)
    for scheme, pattern in {
        "arxiv": rf"(?:{_ARXIV_PREFIX})?({_ARXIV_NUMBER})(?:v\d+)?(?:\.pdf)?{_TAIL}",
        "doi": rf"(?:doi:? ?|{_SITE}(?:dx\.)?doi\.org/)?(10\.\d{{4,9}}/\S+)",
        "pmid": rf"(?:pmid:? ?|{_SITE}(?:pubmed\.ncbi\.nlm\.nih\.gov|ncbi\.nlm\.nih\.gov/pubmed)/)"
        rf"0*([1-9]\d{{0,8}}){_TAIL}",
        "pmcid": rf"(?:pmcid: ?|{_SITE}(?:pmc\.)?ncbi\.nlm\.nih\.gov/(?:pmc/)?articles/)?"
        rf"(pmc\d+){_TAIL}",
        "openalex": rf"(?:openalex:|{_SITE}openalex\.org/(?:works/)?)(w\d+)",
        "s2": r"s2:(\w+)",
    }.items()
}


def parse_id(text: str) -> str:
    """The global id that `text` spells, bare, prefixed or as a URL; "" if it is none.

    A bare number is not taken for a PMID: pass `f"pmid:{number}"`.
    """
    text = text.strip()
    if text.lower().startswith("http"):
        text = unquote(text)
    for scheme, pattern in _PATTERNS.items():
        if match := pattern.fullmatch(text):
            value = match[1].upper() if scheme in ("pmcid", "openalex") else match[1].lower()
            if scheme == "arxiv":
                value = re.sub(r"\.[a-z]{2}/", "/", value)  # math.GT/0309136 is math/0309136
            return f"{scheme}:{value.rstrip('.,;')}"
    return ""


def canonical_id(text: str) -> str:
    """A global id in its one spelling, or the user's own id as it stands."""
    return parse_id(text) or text.strip()


def scheme_of(identifier: str) -> str:
    scheme, colon, _ = identifier.partition(":")
    return scheme if colon else ""


def is_own_id(identifier: str) -> bool:
    """Whether the user chose this id, so that it means something only in their files."""
    return scheme_of(identifier) not in (*GLOBAL_SCHEMES, "local")


def link_for(identifier: str) -> str:
    scheme, _, value = identifier.partition(":")
    return _LINKS[scheme].format(quote(value, safe="/:")) if scheme in _LINKS else ""
