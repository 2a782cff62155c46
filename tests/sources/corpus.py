"""Made-up papers for the stand-in to serve. A paper's number is its key, which sets its gaps."""

from citewalk.core.document import Document, Passage
from citewalk.core.paper import Reference, make_paper

SLEEP, SEPSIS, PRUNING = range(1, 41), range(41, 61), range(61, 91)
MEDICAL_CLASSIC, ARXIV_CLASSIC, RETRACTED, ERRATUM, EDITORIALS = 91, 92, 93, 94, (95, 96)
LONG_TITLED = 97
_SURNAMES = ("Okafor", "Lindqvist", "Tanaka", "Moreau", "Castillo")


def id_of(number):
    is_preprint = number in PRUNING or number == ARXIV_CLASSIC
    return f"arxiv:2101.{number:05}" if is_preprint else f"pmid:{9000 + number}"


def _paper(number, title, abstract, references=(), **fields):
    defaults = {
        "authors": [f"Ada {_SURNAMES[number % 5]}", "Ben Ostrowski"],
        "published": f"{2015 + number % 8}-06-15",
    }
    return make_paper(
        ids=[id_of(number)],
        title=title,
        abstract=abstract,
        references=references,
        **defaults | fields,
    )


def _cites(number, classic, group):
    return [
        Reference(id_of(classic), sections=("2 Related Work > 2.1 Origins",)),
        Reference(id_of(group[(number + 1) % len(group)]), sections=("3 Method",)),
    ]


PAPERS = [
    *(
        _paper(
            n,
            f"Sleep deprivation impairs memory consolidation in cohort {n}",
            f"We kept {n + 20} adults awake for a night. Sleep deprivation impaired their memory.",
            _cites(n, MEDICAL_CLASSIC, SLEEP),
        )
        for n in SLEEP
    ),
    *(
        _paper(
            n,
            f"Machine learning predicts sepsis from IL-6 in hospital {n}",
            f"A machine learning model read T cell counts of {n}0 patients and predicted sepsis.",
            _cites(n, ERRATUM, SEPSIS),
        )
        for n in SEPSIS
    ),
    *(
        _paper(
            n,
            f"Pruning neural networks with method {n}",
            f"Pruning makes machine learning cheap. We remove {n}% of a neural network's weights.",
            _cites(n, ARXIV_CLASSIC, PRUNING),
        )
        for n in PRUNING
    ),
    _paper(
        MEDICAL_CLASSIC,
        "Forgetting while awake: a first account",
        "Wakeful students forgot more syllables than rested ones.",
        published="1990-03-02",
    ),
    _paper(
        ARXIV_CLASSIC,
        "Removing connections by their saliency",
        "Second derivatives tell which connections a perceptron can lose.",
        published="2010-05-04",
    ),
    _paper(
        RETRACTED,
        "Melatonin cures sleep deprivation",
        "Melatonin restored memory in England.",
        retracted=True,
    ),
    _paper(
        ERRATUM,
        "Correction to: Sleep deprivation impairs memory consolidation",
        "A table was wrong.",
    ),
    _paper(EDITORIALS[0], "Looking back on a year of change", "The editors thank our readers."),
    _paper(EDITORIALS[1], "Looking back on a year of change", "Our society has moved house."),
    _paper(
        LONG_TITLED,
        "Herring gulls that follow fishing boats lay larger eggs than those that feed on "
        "rubbish tips: a comparison of colonies",
        "We weighed eggs on six islands.",
    ),
]


BODIES = {id_of(62): Document.of([Passage("We prune by magnitude.", "3 Method")])}
"""What the library itself holds. The stand-in makes up the services' texts."""


def paper(number):
    return PAPERS[number - 1]
