"""One vocabulary of publication types, and each format's words for it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from citewalk.core.paper import Paper
from citewalk.core.text import fold


class Codes(NamedTuple):
    bibtex: str
    ris: str
    csl: str


# A paper with several of these types is exported as the first.
_CODES = {
    "preprint": Codes("misc", "UNPB", "article"),
    "conference paper": Codes("inproceedings", "CPAPER", "paper-conference"),
    "book chapter": Codes("incollection", "CHAP", "chapter"),
    "journal article": Codes("article", "JOUR", "article-journal"),
    "book": Codes("book", "BOOK", "book"),
    "thesis": Codes("phdthesis", "THES", "thesis"),
    "report": Codes("techreport", "RPRT", "report"),
    "patent": Codes("misc", "PAT", "patent"),
    "dataset": Codes("misc", "DATA", "dataset"),
    "software": Codes("misc", "COMP", "software"),
    "web page": Codes("misc", "ELEC", "webpage"),
}
_UNKNOWN = Codes("misc", "GEN", "document")
_SPELLINGS = {
    spelling: kind
    for kind, spellings in {
        "journal article": "article jour ejour j journal articlejournal articleinpress "
        "journalarticles researcharticle peerreviewedjournal ieeejournals ieeemagazines "
        "ieeeearlyaccessarticles",
        "conference paper": "inproceedings conference conf cpaper c paperconference "
        "proceedingspaper proceedingsarticle conferenceproceedings ieeeconferences",
        "conference abstract": "meetingabstract",
        "preprint": "postedcontent",
        "review": "reviewarticle shortsurvey",
        "book": "ebook edbook editedbook mvbook collection proceedings monograph b",
        "book chapter": "chapter chap echap booksection inbook incollection",
        "thesis": "thes dissertationthesis phdthesis mastersthesis dissertation "
        "academicdissertation",
        "report": "rprt techreport technicalreport",
        "patent": "pat",
        "dataset": "data",
        "software": "comp computerprogram",
        "web page": "elec web online electronic www blog blogpost postweblog",
        "editorial": "editorialmaterial",
        "letter": "",
        "published erratum": "erratum correction",
        "retracted publication": "retracted",
    }.items()
    for spelling in (kind.replace(" ", ""), *spellings.split())
}
_MEANINGLESS = frozenset({"", "misc", "gen", "generic", "document", "other", "earlyaccess", "s"})


def known_types(spellings: Iterable[str]) -> list[str]:
    """For fields that also hold what is no type, such as a subject heading."""
    return [*dict.fromkeys(filter(None, (_SPELLINGS.get(_key(text)) for text in spellings)))]


def normal_types(spellings: Iterable[str]) -> list[str]:
    """Types outside the vocabulary, such as "randomized controlled trial", are kept."""
    meant = (text for text in spellings if _key(text) not in _MEANINGLESS)
    return [*dict.fromkeys(_SPELLINGS.get(_key(text), text.strip().lower()) for text in meant)]


def codes_for(paper: Paper) -> Codes:
    # A preprint that a journal has since published carries both types.
    published = paper.venue and {"journal article", "conference paper"} & set(paper.types)
    for kind, codes in _CODES.items():
        if kind in paper.types and not (kind == "preprint" and published):
            return codes
    if paper.venue:
        return _CODES["journal article"]
    return _CODES["preprint"] if paper.id_in("arxiv") else _UNKNOWN


def _key(text: str) -> str:
    return re.sub(r"[\W_]+", "", fold(text))
