"""The words by which a request's clauses are known. To teach a new wording, add it here."""

from citewalk.core.text import STOP_WORDS
from citewalk.search.understanding.tokens import Phrases


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


PAPERS = word_set(
    """paper papers work works study studies research article articles publication publications
    literature preprint preprints trial trials survey surveys review reviews rcts anything ones
    those everything results records"""
)
METHODS = word_set(
    """method methods approach approaches model models system systems technique techniques
    algorithm algorithms framework frameworks tool tools architecture architectures solutions
    dataset datasets benchmark benchmarks agents interventions treatments therapies"""
)
PEOPLE = word_set(
    """patient patients people adults children women men participants subjects individuals infants
    adolescents students persons survivors"""
)
RELATIVES = word_set("that which who where whose")
PREPOSITIONS = word_set(
    "about at by for from in into of on regarding concerning to with within among during across"
)
# To do any of these to a thing is to use it.
USING = word_set("use employ utilise utilize apply adopt leverage rely depend require need")

# What may follow a year or a venue. After any other word, these are part of the topic.
AFTER_A_FILTER = (
    STOP_WORDS
    | PAPERS
    | word_set("please since excluding except preferably ideally published regarding concerning")
    | word_set("citing cited using")
)

_KIND = (
    "systematic/literature/scoping/narrative/umbrella? review/reviews articles/papers?, "
    "survey/surveys papers/articles?, overviews, meta-analysis/meta-analyses, tutorials, "
    "editorials, letters, commentaries, protocols, case report/reports/series, position papers"
)
KINDS = Phrases(_KIND)
# "Surveys of nurses" and "reviews of hotels" may be the subject rather than the kind of paper.
DOUBTFUL_KINDS = Phrases("survey/surveys/review/reviews of/in/for")
WANTED_KINDS = Phrases(
    "systematic/literature/scoping review/reviews, review/survey article/articles/paper/papers, "
    "survey/surveys/review/reviews, meta-analysis/meta-analyses, case reports/series, rct/rcts, "
    "randomised/randomized controlled/clinical? trial/trials, "
    "cohort/case-control/qualitative/observational/longitudinal/cross-sectional studies"
)

# These rule something out wherever they stand,
EXCLUDING = Phrases(
    "excluding, except for?, excepting, apart/aside from, with the exception/exclusion of, "
    "not including/counting, leaving out/aside, unrelated to, nothing to do with, "
    "anything/everything but/except for?, using/with neither, "
    "not about/involving/using/concerning/covering, "
    "not related to, not based/focused/focusing on, "
    "as/so long as it/they 's/is/are/does/do not, unless it/they 's/is/are?, "
    "provided/if that? it/they 's/is/are/does/do not, but not/no/never/nothing/none/without"
)
# these only at the head of a clause,
REFUSING = Phrases(
    "no, not, nothing, none, never, neither, nor, minus, sans, barring, besides, without, "
    "exclude/excluded/exclusion/exclusions/skip/ignore/omit/avoid/drop/remove/discard/disregard, "
    "ignoring/omitting/skipping/avoiding, leave/filter/keep/rule/throw/weed out, leave aside, "
    "steer/stay/keep clear/away of/from, spare me, forget about?, get rid of, no need for, "
    "i/we? do? not want/need/like to? see/read?, i/we? do not care about/for, "
    "do not include/show/give/list/return/send/bother me/with?, "
    "i/we? am/are? not interested/looking/after/asking in/for/about?, "
    "i/we have no interest/use/need in/for, i/we would? rather/prefer not to? see/have/get?, "
    "i/we want/need/would like? to exclude/avoid/skip/omit/ignore, "
    "i/we want/need/would like? to leave out, i/we want/need no/nothing, "
    "i/we already know/have about?, i/we have already seen/read/covered"
)
# and these after what they speak of.
UNWANTED = Phrases(
    "should/must/can/may be excluded/ignored/omitted/skipped/dropped/removed, "
    "should/must/can be left/filtered out, should/must not be included, is/are? excluded, "
    "is/are not needed/wanted/relevant/useful/eligible/allowed/welcome, "
    "is/are not/of of/no interest, is/are not what i am/need/want after/looking? for?, "
    "is/are irrelevant/off-topic/ineligible/out, is/are out/outside of/the/my scope, "
    "does/do/will not count/qualify/help, does/do not interest me"
)
NOT_EXCLUDING = Phrases(
    "not only/just/necessarily/sure, not limited/restricted to, no matter, but not only/just, "
    "but not limited/restricted/necessarily, skip connection/connections, drop out/in, "
    "no more/less/fewer than, with or/and without, without or/and with, without loss of"
)
LACKING = Phrases("without, rather than, instead of, as opposed to, with no")
DENYING = Phrases(
    "do/does/did/must/should/can/will not/never, never, neither, "
    "avoid/avoids/lack/lacks/exclude/excludes"
)
NOT_BEING = Phrases("is/are/was/were/'s not/neither/never, have/has not been")

PREFERRING = Phrases(
    "preferably, ideally, if/where possible, with a? preference for, bonus points? if/for, "
    "i/we would? prefer, prefer/preferred/prioritise/prioritize/favour/favor, nice to have, "
    "it would be nice/great/good/ideal/better if, even? better if, extra points if/for"
)
WELCOME = Phrases(
    "is/are? preferred/preferable, if possible, is/are a plus/bonus, "
    "would be a? plus/bonus/nice/great/ideal/best/welcome/good"
)
LIMITING = Phrases(
    "only, exclusively, i/we only want/need, i/we am/are only interested in, required, "
    "limit/restrict/limited/restricted it/this/results? to, include/show/give me? only"
)
OBLIGING = Phrases("must/should, has/have/had/need/needs to")
WITH_PAPERS_AS_SUBJECT = Phrases(
    "it/they/each, the/each/all/every? paper/papers/study/studies/trial/trials/work/articles, "
    "the/each/all/every? method/methods/model/models/approach/approaches"
)

POLITE = Phrases("please, also, just, and, but, so, though, however")
# One thing, though it holds an "and".
PAIRS = Phrases(
    "head and neck, nose and throat, foot and mouth/ankle, hand and foot, skin and soft, "
    "bone and joint, oral and maxillofacial, research and development, question and answer, "
    "vision and language, supply and demand, mergers and acquisitions, oil and gas, "
    "health and safety, low and middle, trial and error, divide and conquer, branch and bound"
)
