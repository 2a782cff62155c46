"""Drops the words with which people ask: "Could you list some papers that discuss"."""

from citewalk.search.understanding.phrases import ABOUT, PAPERS, either, pattern, tidy
from citewalk.text.sentences import sentences

_ASKING = either(
    "please give show find list provide recommend suggest name mention tell point direct share "
    "cite get search look(?:ing)? want need like interested know aware help locate refer identify "
    "could can would do does are is have has what which who where any there i i'm i'd we you"
)
_FILLER = either(
    "me us am after to for in of a an the all some few several with about on been exists? existing "
    "related relevant recent latest cutting.edge examples? good academic scientific such that"
)
_FILLER_IN_QUESTION = either("out scholarly prior previous early initial first")
_AUXILIARY = either("that which where who have has had been are is were was done conducted there")
_TREATING = either(
    "discuss show explor examin investigat propos describ address focus introduc present provid "
    "demonstrat analy[sz] us utili[sz] employ appl deal talk look stud suggest consider support"
)
# What stands between "papers" and the topic: "that have explored the use of".
_LEAD_IN = (
    rf"(?:{_AUXILIARY} )*(?:{_TREATING}(?:e|e?s|ed|ing|y|ie[sd])? )?(?:{ABOUT} )?"
    r"(?:the (?:topic|use|application) of |the (?:claim|idea) that |using )?(?:the )?"
)
# Asking for something other than papers: "Is there a dataset that", "Could you name some tools".
_SEEKING = (
    r"(?:(?:is|are) there|(?:has|have) there been|where can i find"
    r"|do you know(?: of| about)?(?= (?:an?|any|some) )"
    r"|(?:can|could|would) you (?:please )?(?:find|recommend|suggest|list|name|provide)(?: me)?)"
    r" (?:(?:any|some|such|a few|examples of) )*"
)
_OPENING = pattern(
    rf"(?:(?:in )?{_ASKING},? (?:(?:{_ASKING}|{_FILLER}|{_FILLER_IN_QUESTION}),? )*"
    rf"(?:{PAPERS} )+{_LEAD_IN}"
    rf"|(?:{_FILLER} )*(?:{PAPERS} )+(?=(?:{_AUXILIARY}|{ABOUT}|{_TREATING}ing) ){_LEAD_IN}"
    rf"|{_SEEKING}|(?:please |(?:can|could) you )*"
    r"(?:(?:give|show|find|tell) me(?: about)?|i(?: am|'m) (?:looking for|after)"
    r"|i (?:need|want)(?! to )) "
    r"|(?:any|every)thing (?:on|about|for) |what(?: is|'s| do we) known? about )"
)
# "RAG papers" asks for RAG, but "summarization of scientific papers" is about papers.
_CLOSING = pattern(r"^(\S+) papers$|,? please[.?!]?$")
# The work that the papers are wanted for is not their topic: its author needs studies, not rivals.
_SYNTHESIS = r"(?:(?:systematic|scoping|rapid) (?:literature )?review|(?:network )?meta.analysis)"
_SYNTHESES = rf"{_SYNTHESIS}(?: and {_SYNTHESIS})?"
_PROJECT = rf"(?:{_SYNTHESES}|(?:literature )?review|survey|thesis|dissertation|essay|paper)"
_AT_WORK = either("writing doing preparing conducting starting updating working_on")
_OWN_PROJECT = pattern(
    rf"(?:\b(?:i am|i['’]m|we are|we['’]re) {_AT_WORK} (?:an?|my|our)|\bfor (?:my|our)|^(?:my|our))"
    rf" {_PROJECT}(?: (?:on|of|about|into)\b|(?=[.,:;]|$))"
    rf"|(?<=[:.?–—-]) (?:an? )?(?:updated )?{_SYNTHESES}(?:(?: of the literature)?$| of\b)"
)
_NOTHING_ELSE = pattern(
    rf"(?:(?:{_ASKING}|{_FILLER}|{PAPERS}|thanks?|this|it|only|follow.up)(?:\W+|$))*+"
)


def without_framing(text: str) -> str:
    kept = []
    for sentence in sentences(tidy(_OWN_PROJECT.sub("", text))):
        if not _NOTHING_ELSE.fullmatch(sentence):
            frame = _OPENING.match(sentence)
            kept.append(sentence[frame.end() :].rstrip("?.") + "." if frame else sentence)
    return tidy(_CLOSING.sub(r"\1", tidy(" ".join(kept))))
