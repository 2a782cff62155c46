"""Which records become one paper. `tests/formats/cases` holds further small files."""

import json
import lzma
import re

import pytest
from commands import import_papers
from library.checks import TITLE, counts

import citewalk as api
from citewalk.core.identity import same_work, without_shared_dois
from citewalk.core.paper import make_paper

TEAM = {"title": "Tea drinking and anaemia among night shift workers", "year": 2020}
TEAM |= {"authors": ["Alder, Ann", "Birch, Bo", "Cedar, Cy"], "venue": "Journal of Example Ecology"}
ARTICLE = TEAM | {"volume": "8", "issue": "2", "pages": "110-118"}
BRIEF = ARTICLE | {"pages": "S12"}
COLUMN = {"title": "What is new in general practice medicine", "authors": ["Alder A"], "year": 2020}
COLUMN |= {"venue": "Practice"}
OTHER_TOPIC = {"title": "Coffee drinking and insomnia among night shift workers"}
SAME = {
    "abbreviated journal": (TEAM, {"venue": "J Ex Ecol"}),
    "swapped names": (ARTICLE, {"authors": ["Ann, Alder", "Bo, Birch"]}),
    "lost accent": (ARTICLE | {"authors": ["Łoś-Kowal, A."]}, {"authors": ["?o?-Kowal, A."]}),
    "no authors": (ARTICLE, {"authors": []}),
    "wrong issue, short pages": (ARTICLE, {"issue": "7", "pages": "110-8"}),
    "subtitle": (ARTICLE, {"title": TEAM["title"] + ": a cohort study"}),
    "translation": (ARTICLE, {"title": "Teekonsum und Blutarmut bei Nachtarbeit"}),
    "erratum note": (BRIEF, {"title": TEAM["title"] + ".[Erratum appears in J Ex. 2021;9:1]"}),
    "comment note": (BRIEF, {"title": TEAM["title"] + ".[comment]"}),
    "article number": (ARTICLE | {"pages": "1-12"}, {"pages": "e4326"}),
    "proceedings": (TEAM | {"pages": "337-353"}, {"venue": "FLOPS '10"}),
    "ahead of print": (ARTICLE, {"year": 2019, "volume": "", "issue": "", "pages": ""}),
    "preprint": (ARTICLE, {"venue": "CoRR", "volume": "abs/1801.1", "pages": "", "year": 2018}),
    "Chinese": (
        {"title": "夜班工人饮茶与贫血的关系", "authors": ["张三"], "year": 2020},
        {"volume": "8"},
    ),
    "corrected year and abstract": (
        {"title": TITLE, "doi": "10.5555/a", "year": 2020, "abstract": "Wrong text"},
        {"year": 2023, "abstract": "Fields emerge"},
    ),
}
DISTINCT = {
    "abstracts on one page": (BRIEF, OTHER_TOPIC),
    "hypo and hyper": (BRIEF | {"title": "Tea in hypotension"}, {"title": "Tea in hypertension"}),
    "parts": (ARTICLE | {"title": f"{TITLE}, part I"}, {"title": f"{TITLE}, part II"}),
    "micro and macro": (TEAM | {"title": f"Micro {TITLE}"}, {"title": f"Macro {TITLE}"}),
    "an online journal's pages": (ARTICLE | {"pages": "1-12"}, OTHER_TOPIC),
    "pages counted by issue": (ARTICLE | {"pages": "5-9"}, OTHER_TOPIC | {"issue": "3"}),
    "a supplement without pages": (ARTICLE, {"issue": "2 Suppl", "pages": ""}),
    "a thesis": (ARTICLE, {"types": ["thesis"], "venue": "", "volume": "", "pages": ""}),
    "two meetings": (TEAM, {"venue": "Annals of Tea"}),
    "a yearly column": (COLUMN, {"year": 2021}),
    "a column's page": (COLUMN | {"volume": "8", "issue": "1", "pages": "3"}, {"issue": "2"}),
    "a reply on the page": (BRIEF, {"title": TEAM["title"] + " - Authors' reply"}),
    "one team in a supplement": (
        BRIEF | {"doi": "10.5555/suppl", "abstract": "Ferritin fell."},
        OTHER_TOPIC | {"abstract": "Sleep shortened."},
    ),
    "a row number for a PMID": (
        ARTICLE | {"id": "pmid:1"},
        {"title": "Basalt", "authors": ["Roe, Al"], "year": 1975},
    ),
    "own ids and alike titles": (
        {"id": "1", "title": TEAM["title"]},
        OTHER_TOPIC,
    ),
}


@pytest.mark.parametrize("name", [*SAME, *DISTINCT])
def test_a_pair_in_either_order_and_again(name, tmp_path):
    one, change = (SAME | DISTINCT)[name]
    with api.open_library(tmp_path, create=True) as library:
        for records in ([one, one | change], [one | change, one]):
            for _ in range(2):
                library.import_papers(records, vectors=False)
                assert library.count() == (1 if name in SAME else 2)
            library.remove(*(paper.id for paper in library.papers().papers))


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (
            {"doi": "10.5555/A"},
            {"doi": "https://doi.org/10.5555/a", "title": "Sparse coding"},
            True,
        ),
        ({"doi": "10.5555/book"}, {"doi": "10.5555/book", "title": "Another chapter"}, False),
        ({"authors": ["Qi Li"]}, {"authors": ["Wen Li"]}, False),
        ({"authors": ["A Li"], "pages": "1-9"}, {"authors": ["A Li"], "pages": "511"}, False),
        ({"authors": ["Hoiby N"]}, {"authors": ["Niels Høiby"]}, True),
        ({"id": "arXiv:2101.00001v1"}, {"doi": "10.48550/arXiv.2101.00001"}, True),
        ({"authors": ["Olshausen, Bruno"], "year": 1996}, {"authors": ["Olshausen BA"]}, True),
        (
            {"doi": "10.1101/1", "authors": ["A Li"]},
            {"doi": "10.5555/1", "authors": ["A Li"]},
            True,
        ),
        (
            {"doi": "10.5555/1", "authors": ["A Li"]},
            {"doi": "10.5555/2", "authors": ["A Li"]},
            False,
        ),
        ({"authors": ["A Li"]}, {"authors": ["A Li"], "title": f"{TITLE} 2"}, False),
        ({"doi": "10.5555/1"}, {"id": "pmid:1"}, False),
        ({"id": "1"}, {"id": "1", "title": "An unrelated paper from another file"}, False),
    ],
)
def test_what_makes_two_records_one_work(tmp_path, one, other, same):
    library = tmp_path / "lib"
    records = [{"title": TITLE} | one, {"title": TITLE} | other]
    assert counts(import_papers(library, *records)) == ((1, 1, 0) if same else (2, 0, 0))
    assert counts(import_papers(library, *records)) == (0, 2, 0)


def test_a_sparse_record_that_fits_two_works_joins_neither(tmp_path):
    two = [ARTICLE, ARTICLE | {"pages": "900-905", "issue": "9"}]
    assert api.import_papers([*two, TEAM], tmp_path, vectors=False).added == 3
    with api.open_library(tmp_path) as library:
        assert len(library.duplicates()) == 3


def test_replace_reclaims_a_correction_that_was_taken_for_another_work(tmp_path):
    old = TEAM | {"doi": "10.5555/a"}
    (file := tmp_path / "new.jsonl").write_text(json.dumps(old | {"title": "Iron and infusions"}))
    with api.open_library(tmp_path / "library", create=True) as library:
        assert library.import_papers([old, file], vectors=False).added == 2
        library.import_papers(file, vectors=False, replace=True)
        assert [paper.title for paper in library.papers().papers] == ["Iron and infusions"]


def test_services_records_of_a_letter_and_its_reply_stay_two():
    letter, double, reply = (
        make_paper(ids=[f"pmid:{number}", "10.5555/a"], title=TITLE, authors=[author])
        for number, author in enumerate(["Wu Y", "Yi Wu", "Roe A"], 1)
    )
    assert without_shared_dois(double, [letter]) == double
    assert without_shared_dois(reply, [letter]).ids == ("pmid:3",)
    assert not same_work(letter, reply)


@pytest.mark.parametrize("step", [1, -1], ids=["forwards", "backwards"])
@pytest.mark.parametrize(("name", "least"), [("stroke", 0.99), ("respiratory", 0.94)])
def test_real_duplicates_are_found_with_no_false_merge(shared_data, tmp_path, name, least, step):
    """A record's keyword is its row id, so a paper's keywords tell what went into it."""
    folder = shared_data / "duplicates"
    text = lzma.decompress((folder / f"{name}.ris.xz").read_bytes()).decode()
    records = re.findall(r"(?ms)^TY  - .*?^ER  -", text)
    (tmp_path / "all.ris").write_text("\n\n".join(records[::step]) + "\n", encoding="utf-8")
    twins = json.loads((folder / f"{name}.twins.json").read_text())
    work = {row: group[0] for group in twins for row in group}
    with api.open_library(tmp_path / "library", create=True) as library:
        report = library.import_papers(tmp_path / "all.ris", vectors=False)
        papers = library.papers().papers
    assert (report.read, report.added) == (len(records), len(papers))
    assert all(len({work.get(row, row) for row in paper.keywords}) == 1 for paper in papers)
    assert report.merged / (len(work) - len(twins)) >= least
