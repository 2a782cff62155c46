"""Native papers, CSL-JSON, the arXiv snapshot, Search-R1 corpora and PaSa's database."""

import json
import zipfile

import pytest

from citewalk.core.paper import Reference, make_paper
from citewalk.formats.reading import read_papers

ROWS = [{"id": "a", "title": "Café", "published": "2020-03"}, {"id": "b", "abstract": "Text"}]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        LINES.replace("\n", "\r"),
        LINES.encode("utf-16"),
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2),
        json.dumps({"run": "r", "papers": ROWS}),
        json.dumps({"run": "r", "papers": ROWS}, indent=2),
        "\n".join(json.dumps(row, indent=2) for row in ROWS),
    ],
    ids=range(8),
)
def test_native_papers_in_any_layout(read, content):
    assert read(content, "papers.jsonl") == [
        make_paper(own_id="a", title="Café", published="2020-03"),
        make_paper(own_id="b", abstract="Text"),
    ]


def test_bad_lines_are_named_and_reading_goes_on(read):
    bad = ['{"title": "cut', "[1]", '{"title": {}}', '{"id": "x"}', "[" * 100_000]
    *problems, one, other = read("\n".join([*bad, LINES]), "papers.jsonl")
    assert [problem.where[-2:] for problem in problems] == [":1", ":2", ":3", ":4", ":5"]
    assert (one.id, other.id) == ("a", "b")


def test_a_long_array_that_is_cut_short_gives_all_that_it_holds(read):
    rows = ",\n".join(json.dumps({"title": f"T{n}", "abstract": "x" * 30_000}) for n in range(80))
    *papers, problem = read(f"[{rows}"[:-10])
    assert [paper.title for paper in papers] == [f"T{n}" for n in range(79)]
    assert problem.where.endswith(":80")
    assert "cut short" in problem.message


def test_csl(read):
    item = {
        "id": "key1",
        "type": "paper-conference",
        "title": ["CO<sub>2</sub>"],
        "author": [
            {"family": "Dam", "non-dropping-particle": "van", "given": "P"},
            {"name": "WHO"},
        ],
        "issued": {"date-parts": [["2020", 3]]},
        "volume": 4,
        "note": "PMID: 12",
        "language": "en-GB",
    }
    paper, problem = read(json.dumps([item, {"id": "key2", "issued": {"raw": "2001"}}]))
    assert (paper.ids, paper.title, paper.authors) == (("pmid:12",), "CO2", ("van Dam, P", "WHO"))
    assert (paper.published, paper.volume, paper.language) == ("2020-03", "4", "en")
    assert '"key2" has no title' in problem.message


def test_the_arxiv_snapshot_dates_a_paper_by_its_first_version(read):
    row = {
        "id": 704.001,
        "title": "A\n  title",
        "doi": "10.1000/a 10.1000/erratum",
        "categories": "cs.CL cs.IR",
        "versions": [{"created": "Mon, 2 Apr 2007 19:18:42 GMT"}, {"created": "1 May 2009"}],
        "authors_parsed": [["Balázs", "C.", ""]],
    }
    [paper] = read(json.dumps(row))
    assert (paper.ids, paper.published) == (("arxiv:0704.0010", "doi:10.1000/a"), "2007-04-02")
    assert (paper.authors, paper.keywords) == (("Balázs, C.",), ("cs.CL", "cs.IR"))


@pytest.mark.parametrize(
    ("contents", "title"),
    [
        ("TITLE: Is it so?. ABSTRACT: It is.\nTruly.", "Is it so?"),
        ('"Is it "so"?"\nIt is.\nTruly.', 'Is it "so"?'),
        ("Is it so?\nIt is. Truly.", "Is it so?"),
        ("It is. Truly.", ""),
    ],
)
def test_search_r1_corpora(read, contents, title):
    rows = ({"id": id, "contents": contents} for id in (0, "0", "doc-7"))
    papers = read("\n".join(map(json.dumps, rows)))
    assert {(paper.title, paper.abstract) for paper in papers} == {(title, "It is. Truly.")}
    assert [paper.id[:5] for paper in papers] == ["local", "local", "doc-7"]


def test_pasa_database(tmp_path, save):
    titles = {"2005.14165": "GPT-3 report", "2303.08774": "GPT-4 report", "1706.03762": "Attention"}
    index = save(json.dumps(titles), "id2paper.json")
    sections = {
        "2 Related Work": ["GPT-3 Report"],
        "2 Related Work 2.1 Scale": ["GPT-3 report", "X"],
    }
    with zipfile.ZipFile(tmp_path / "cs_paper_2nd.zip", "w") as archive:
        paper = {"title": "GPT-4 report", "abstract": "Text.", "sections": sections}
        archive.writestr("gptreport", json.dumps(paper))
        archive.writestr("broken", "{")
    paper, problem, *listed = read_papers(tmp_path)
    assert (paper.id, paper.abstract, paper.published) == ("arxiv:2303.08774", "Text.", "2023-03")
    subsection = "2 Related Work > 2.1 Scale"
    assert paper.references == (
        Reference("arxiv:2005.14165", "GPT-3 Report", sections=("2 Related Work", subsection)),
        Reference("", "X", sections=(subsection,)),
    )
    assert problem.where.endswith(".zip:broken")
    assert [paper.title for paper in listed] == ["GPT-3 report", "Attention"]
    index.unlink()
    assert "put id2paper.json beside it" in next(read_papers(tmp_path)).message
