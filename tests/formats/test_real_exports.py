"""Files exactly as databases and reference managers saved them."""

import json
from dataclasses import replace

import pytest

from citewalk.core.authors import same_person
from citewalk.core.paper import Paper
from citewalk.formats.reading import read_papers
from citewalk.formats.records import Deletion, Problem
from citewalk.formats.writing import write_papers


@pytest.fixture(scope="module")
def expected(shared_data):
    return json.loads((shared_data / "exports" / "expected.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def records(shared_data, expected):
    return {name: [*read_papers(shared_data / "exports" / name)] for name in expected}


def test_every_file_gives_its_count_first_title_references_and_deletions(expected, records):
    for name, facts in expected.items():
        found = [record for record in records[name] if not isinstance(record, Deletion)]
        assert (len(found), found[0].title) == (facts["records"], facts["first_title"]), name
        assert len(records[name]) - len(found) == facts.get("deleted_pmids", 0), name
        if "references" in facts:
            assert sum(len(paper.references) for paper in found) == facts["references"], name


def test_only_entries_without_a_title_are_problems(records):
    problems = [r for found in records.values() for r in found if isinstance(r, Problem)]
    assert [problem.where.rpartition(":")[2] for problem in problems] == ["4049", "4255", "6023"]
    assert all("has no title" in problem.message for problem in problems)


@pytest.mark.parametrize(
    "names",
    [
        ("scopus.ris", "scopus.csv"),
        ("zotero.ris", "zotero.csv"),
        ("zotero.ris", "embase.ris"),
        ("pubmed.csv", "pubmed-medline-named-ris.ris"),
    ],
)
def test_two_exports_of_one_work_agree(records, names):
    others = {paper.id_in("doi"): paper for paper in records[names[1]]}
    for paper in records[names[0]]:
        other = others[paper.id_in("doi")]
        assert paper.title.rstrip(".") == other.title.rstrip(".")
        assert (paper.volume, paper.pages) == (other.volume, other.pages)
        assert len(paper.authors) == len(other.authors)
        assert all(map(same_person, paper.authors, other.authors))


def test_cited_works_are_kept_from_scopus_and_ovid(records):
    assert "Geographic gradients in body size: a clarification of Bergmann’s rule" in [
        reference.title for reference in records["scopus.csv"][0].references
    ]
    assert "doi:10.1002/aur.1963" in [
        cited.id for cited in records["ovid-psycinfo.ris"][0].references
    ]


@pytest.mark.parametrize(
    ("name", "doi", "year", "authors", "opening", "ending", "cited"),
    [
        ("bmc", "10.1186/1472-6963-14-1", 2014, 5, "Background:", "management.", "Tackling Malawi"),
        ("hindawi", "10.1155/2010/157939", 2010, 4, "Objectives.", "management.", "Shattuck"),
        ("acl", "", 2018, 23, "We describe", "scholar.org.", "Design challenges for entity"),
    ],
)
def test_pdfs(records, name, doi, year, authors, opening, ending, cited):
    [paper] = records[f"paper-{name}.pdf"]
    assert (paper.id_in("doi"), paper.year, len(paper.authors)) == (doi, year, authors)
    assert paper.abstract.startswith(opening)
    assert paper.abstract.endswith(ending)
    assert any(reference.title.startswith(cited) for reference in paper.references)


@pytest.mark.parametrize("format", ["bibtex", "ris", "csl-json", "csv"])
def test_every_real_paper_survives_an_export(records, read, format):
    papers = [r for found in records.values() for r in found if isinstance(r, Paper)]
    again = read(write_papers(format, [(paper, {}) for paper in papers]))
    for paper, copy in zip(papers, again, strict=True):
        assert len(copy.authors) == len(paper.authors)
        assert copy.url == (paper.url or copy.url)
        unexported = {"authors": (), "url": "", "references": (), "related_work": ""}
        assert replace(copy, **unexported) == replace(paper, **unexported)
