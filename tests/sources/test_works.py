"""Which records count as papers."""

import pytest

from citewalk.core.paper import Reference, make_paper
from citewalk.sources.works import papers_among, work_titled


@pytest.mark.parametrize(
    "fields",
    [
        {"title": "Figure 3 from: Smith A (2020) New beetles of Peru"},
        {"title": "Additional file 1 of Sleep and memory"},
        {"title": "Author Correction: Sleep and memory"},
        {"title": "Corrigendum to “Sleep and memory”"},
        {"title": "Retraction Note: Sleep and memory"},
        {"title": "Decision letter: Sleep and memory"},
        {"title": 'Review for "Sleep and memory"'},
        {"title": "Reviewer #2 (Public Review): Sleep and memory"},
        {"title": "Sleep and memory", "types": ["peer review"]},
        {"title": "Recall by group.", "ids": ["10.1371/journal.pone.0000030.g002"]},
    ],
)
def test_parts_and_notices_are_not_papers(fields):
    assert papers_among([make_paper(**fields)]) == []


@pytest.mark.parametrize(
    "title",
    [
        "Correction of motion artefacts in MRI",
        "Correction for multiple testing in genetics",
        "Retraction of the eyelid in Graves' disease",
        "Table 2 fallacy: presenting and interpreting coefficients",
        "Peer review in the age of preprints",
        "Figure-ground segregation in infants",
    ],
)
def test_papers_with_such_words_in_their_titles_are(title):
    assert papers_among([make_paper(title=title)])


def test_a_retracted_title_becomes_a_flag():
    [paper] = papers_among([make_paper(title="RETRACTED ARTICLE: Sleep and memory")])
    assert (paper.title, paper.retracted) == ("Sleep and memory", True)


def test_a_preprint_and_its_journal_version_are_one_match():
    shared = {"title": "Sleep and memory in bees", "authors": ["Ada Okafor"]}
    versions = [
        make_paper(ids=["10.1101/2020.01.01.1"], published="2020", **shared),
        make_paper(ids=["10.1000/BEES"], published="2022", **shared),
    ]
    found = work_titled(Reference(title=shared["title"]), versions)
    assert found.ids == ("doi:10.1101/2020.01.01.1", "doi:10.1000/bees")
