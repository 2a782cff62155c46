"""Papers that go by a name: which name a request gives, and which paper gave it to the world."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable

from citewalk.core.paper import Paper
from citewalk.core.text import STOP_WORDS, fold, title_key, words
from citewalk.search.understanding.tokens import Phrases, Tokens
from citewalk.text.sentences import sentences

_ASKING = Phrases(
    "please, can/could you, find/show/get/give/fetch me?, i want/need, i am? looking for, "
    "where/what/which is/'s/was, where can i find"
)
_THE = Phrases("the original/seminal/famous/classic/first/well-known?, original")
_PAPER = Phrases("paper/article/preprint/publication")
_TITLED = Phrases("titled/entitled/called/named, with the title")
_INTRODUCING = Phrases(
    "that/which first? introduced/introduces/proposed/proposes the?, introducing the?, behind"
)
_RELATIVE = frozenset(
    {"best", "latest", "last", "newest", "recent", "most", "top", "right", "survey"}
)
_LONGEST_NAME = 4
_MOST_NAMES = 10
_NO_CLAIM = 9
_FEW = 3
_MANY = 5
_CITING_SHARE = 0.4
_EARLIER_SHARE = 0.01
_PRESENTING = r"\b(?:introduc|propos|present|develop|releas|describ|creat|train|buil)\w*"
_COINING = (
    r"\b(?:call|name|dub|term|coin|denote)(?:e?d)?(?: it| this \w+| as|(?: [\w-]+){1,4} or)?"
    r"|\brefer to as"
)
_OWN = re.compile(
    rf"\b(?:we|our|resulting|this (?:paper|work|study|article))\b|^{_PRESENTING}", re.IGNORECASE
)
_OWN_THING = r"\b(?:our|resulting|proposed)(?: [\w-]+){1,3},(?: the)?"
_LEADING_AWAY = r" (?:using|on|with|to|from|than|that|which|like|as|by|in|including) "
_APPOSITION = rf"(?:(?!{_LEADING_AWAY})[^.()]){{1,120}}?"


def asked_names(text: str) -> tuple[str, ...]:
    """Also of several: "the BERT paper and the GPT-3 paper", "the BERT and GPT-3 papers"."""
    text = text.rstrip(" .?!")
    pieces = re.split(r",? (?:and|or|&|plus) |, ", text.removesuffix(" please").rstrip(","))
    if 1 < len(pieces) <= _MOST_NAMES:
        if pieces[-1].endswith(" papers") and re.search(r"\b[Tt]he ", pieces[0]):
            pieces[-1] = pieces[-1].removesuffix(" papers")
            pieces = [pieces[0], *(f"the {each.removeprefix('the ')}" for each in pieces[1:])]
            names = [_asked_name(f"{each} paper") for each in pieces]
            names = [name if re.search(r".[A-Z0-9]", name) else "" for name in names]
        else:
            names = [*map(_asked_name, pieces)]
        if all(names):
            return tuple(dict.fromkeys(names))
    return tuple(filter(None, [_asked_name(text)]))


def _asked_name(text: str) -> str:
    """The name in "the BERT paper", "the paper that introduced LoRA" or "the paper titled X"."""
    tokens = Tokens(text.rstrip(" .?!").removesuffix(" please").rstrip(","))
    at = tokens.skip(_ASKING, 0)
    start, end = tokens.past(_THE, at) or at, len(tokens)
    is_acronym = any(map(str.isupper, tokens.spelt(at)[1:]))
    if paper := tokens.past(_PAPER, start):
        if title := tokens.past(_TITLED, paper) or paper * tokens.is_quoted(paper):
            return tokens.spelt(title + (tokens[title] == ":"), end).strip('"“”')
        if not (start := tokens.past(_INTRODUCING, paper)):
            return ""
    elif tokens.past(_PAPER, end - 1) and (start > at or (end == at + 2 and is_acronym)):
        end -= 1
    else:
        return ""
    if tokens.is_quoted(start) and end == start + 1:
        return tokens.spelt(start).strip('"“”')
    name = tokens.words[start:end]
    is_short = 0 < len(name) <= _LONGEST_NAME and STOP_WORDS.isdisjoint((name[0], name[-1]))
    is_title = len(name) > 2 and tokens.is_capitalised(start) and not paper
    is_name = (is_short or is_title) and _RELATIVE.isdisjoint(name) and "paper" not in name[1:]
    return tokens.spelt(start, end) if is_name else ""


def is_coined(name: str) -> bool:
    """Whether it is a proper name. "The scaling laws paper" only describes one."""
    return not name.islower() or " " not in name


def papers_named(name: str, papers: Iterable[Paper]) -> list[Paper]:
    """Those with this title, or that may have given this name to the others, likeliest first.

    Many papers claim a good name. The likeliest is the one that the name's other users cite, and
    failing that the first, unless the name was already common.
    """
    key, spelt = title_key(name), re.compile(rf"\b{_spelling(words(name))}\b(?!-\d)", re.IGNORECASE)
    users = [paper for paper in papers if key and spelt.search(fold(paper.text))]
    citing = [{n for r in p.references for n in (r.id, title_key(r.title))} for p in users]
    cited = Counter(each for names in citing for each in names if each)
    enough = max(_MANY, sum(map(bool, citing)) * _CITING_SHARE)
    days = sorted(p.published for p in users if p.published and (name.islower() or name in p.text))
    ranked, latecomers = [], []
    for paper in users:
        votes = max(cited[each] for each in (*paper.ids, title_key(paper.title)))
        is_early = bisect_left(days, paper.published[:4]) <= _FEW + len(days) * _EARLIER_SHARE
        claim = _claim(name, paper) if is_early or votes >= _FEW or spelt.match(paper.title) else 0
        is_credited = is_early and votes >= enough and key not in title_key(paper.title)
        if claim > 1 and not (is_early or votes >= _FEW):
            latecomers.append(paper)
        elif claim or is_credited:
            standing = (claim != 1, -votes * (votes >= _FEW), claim or _NO_CLAIM)
            ranked.append(((*standing, paper.published or "9", paper.id), paper))
    likeliest = [paper for _, paper in sorted(ranked, key=lambda each: each[0])]
    return likeliest and [*likeliest, *latecomers]


def _claim(name: str, paper: Paper) -> int:
    """From 1, the strongest; 0 for none. To mention a name or to build on it is no claim."""
    key, parts = title_key(name), words(name)
    head, *subtitles = re.split(r"[:?] | [-–—] ", paper.title)
    if key == title_key(paper.title):
        return 1
    # "LoRA" is not "LoRa", but some records have lost their capitals.
    is_exact = name.islower() or name in paper.text
    if key in (title_key(head), *map(title_key, re.findall(r"\(([^()]+)\)", head))):
        return 2 if is_exact else 4
    if _introduces(parts, paper.abstract) or key in map(title_key, subtitles):
        return 3 if is_exact else 5
    return 6 if len(parts) > 1 and words(paper.title)[: len(parts)] == parts else 0


def _introduces(parts: list[str], abstract: str) -> bool:
    name = _spelling(parts)
    said = re.compile(
        rf"(?:{_COINING}|{_OWN_THING}|{_PRESENTING}(?: the)?"
        rf"|{_PRESENTING}{_APPOSITION}(?:,(?: the)?| ?(?=\()))"
        rf" ?[(\"“]?{name}[\"”]?(?=[.,:;)]| [(—–-]| (?:for|to|which|that|an?|models)\b)"
        r"(?!,(?: \S+,)* (?:and|or) (?-i:[A-Z]))",
        re.IGNORECASE,
    )
    return any(said.search(text) for text in sentences(abstract) if _OWN.search(text))


def _spelling(parts: list[str]) -> str:
    return r"[\W_]{0,2}".join(map(re.escape, parts))
