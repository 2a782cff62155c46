"""The contract of a library, first part: importing and searching. Each back end must pass it."""

import json
import subprocess
import sys

import pytest
from commands import citewalk, citewalk_process, ids, import_papers, search, write_jsonl
from hypothesis import given, settings
from hypothesis import strategies as st
from library.checks import TITLE, counts, found

import citewalk as api


def test_importing_again_adds_nothing_but_fills_gaps_and_the_index(library):
    papers = [{"id": "a", "title": TITLE, "authors": ["B Olshausen"]}, {"title": "No id at all"}]
    assert counts(import_papers(library, *papers, vectors=True)) == (2, 0, 0)
    again = import_papers(library, *papers)
    assert counts(again) == (0, 2, 0)
    filled = import_papers(
        library, {"id": "a", "abstract": "Receptive fields emerge."}, vectors=True
    )
    assert counts(filled) == (0, 1, 0) and filled["merges"][0].endswith("into a")
    paper = found("receptive fields", library)["papers"][0]
    assert (paper["title"], paper["authors"]) == (TITLE, ["B Olshausen"])


@pytest.mark.parametrize("citing_first", [True, False])
def test_a_title_reference_resolves_in_either_order_unless_ambiguous(library, citing_first):
    references = [{"title": TITLE.upper() + "."}, {"title": "Editorial"}]
    citing = [{"id": "citing", "title": "Zebrafish vision", "references": references}]
    cited = [{"id": "cited", "title": TITLE}, *({"id": n, "title": "Editorial"} for n in "xy")]
    for batch in (citing, cited) if citing_first else (cited, citing):
        import_papers(library, *batch)
    assert set(ids(found("zebrafish", library))) == {"citing", "cited"}
    assert set(ids(found("sparse coding", library))) == {"citing", "cited"}
    assert set(ids(found("editorial", library))) == {"x", "y"}


PARTS = [
    {"id": "pmid:7", "title": TITLE, "published": "1996", "references": [{"id": "r1"}]},
    {
        "doi": "10.5555/x",
        "title": TITLE,
        "abstract": "Fields emerge.",
        "references": [{"id": "r2"}],
    },
    {"id": "pmid:7", "doi": "10.5555/X", "title": TITLE, "published": "1996-06-13"},
    {"id": "r1", "title": "Alpha"},
    {"id": "r2", "title": "Beta"},
]


@settings(max_examples=4)
@given(st.permutations(PARTS))
def test_merging_in_any_order_keeps_every_id_field_and_link(new_library, records):
    import_papers(library := new_library(), *records[:3])
    import_papers(library, *records[3:])
    first, *cited = found("sparse coding", library)["papers"]
    assert set(first["ids"]) == {"pmid:7", "doi:10.5555/x"}
    assert (first["abstract"], first["published"]) == ("Fields emerge.", "1996-06-13")
    assert {paper["id"] for paper in cited} == {"r1", "r2"}


def test_files_that_both_count_from_one_keep_their_own_links(library):
    import_papers(library, {"id": "1", "title": "Lava flows"}, {"id": "2", "title": "Basalt"})
    citing = {"id": "1", "title": "Sleep", "references": [{"id": "2", "title": "Naps"}]}
    assert len(import_papers(library, citing, {"id": "2", "title": "Naps"})["warnings"]) == 2
    assert [paper["title"] for paper in found("sleep", library)["papers"]] == ["Sleep", "Naps"]
    assert ids(found("basalt", library)) == ["2"]


def test_the_vector_pass_goes_on_where_it_stopped(library, tmp_path):
    file = write_jsonl(tmp_path / "p.jsonl", ({"title": f"Item {n}"} for n in range(300)))
    totals = []

    def stop_after_a_batch(stage, done, total):
        if stage == "Making vectors":
            totals.append(total)
            if done and len(totals) == 2:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        api.import_papers(file, library, progress=stop_after_a_batch)
    api.import_papers(file, library, progress=stop_after_a_batch)
    assert 0 < totals[-1] < totals[0] == 300


def test_two_imports_at_once_both_land(library, tmp_path):
    files = [
        write_jsonl(
            tmp_path / f"{name}.jsonl",
            ({"id": f"{name}{n}", "title": f"{name} {n}"} for n in range(1100)),
        )
        for name in ("left", "right")
    ]
    options = ("--library", library, "--no-vectors", "--format", "json")
    processes = [citewalk_process("import", file, *options) for file in files]
    assert [json.loads(process.communicate()[0])["added"] for process in processes] == [1100, 1100]
    assert all(ids(found(f"{name} 7", library))[0] == f"{name}7" for name in ("left", "right"))


def test_words_dates_authors_and_links_both_ways(library):
    cited = {"id": "old", "title": "Pigment cells", "published": "1990"}
    papers = [
        {"id": "a", "title": "Zebrafish stripes", "published": "2010-05", "authors": ["Ada Okafor"]}
        | {"references": [{"id": "old", "sections": ["1 Introduction"]}]},
        {
            "id": "b",
            "title": "A zebrafish atlas (v2) OR *:*",
            "published": "2020",
            "authors": ["Okafor A"],
        },
        {"id": "c", "title": "Zebrafish fins", "authors": ["Ben Okafor"]},
        {"id": "new", "title": "Turing patterns", "published": "2022"}
        | {"references": [{"title": "Zebrafish stripes"}]},
    ]
    import_papers(library, cited, *papers)

    def shown(query, *options):
        return ids(search(query, library, "--top", 9, "--max-papers", 0, *options))

    assert shown("striped zebrafish", "--depth", 0)[0] == "a"
    trails = {p["id"]: p["found_by"][0] for p in found("stripes", library)["papers"]}
    assert (trails["old"]["action"], trails["old"]["sections"]) == ("expand", ["1 Introduction"])
    assert (trails["new"]["action"], trails["new"]["paper"]) == ("citing", "a")
    assert set(shown("zebrafish", "--before", "2010-05-02")) == {"a", "c", "old"}
    assert set(shown("zebrafish", "--after", "2020-12-31")) == {"b", "c"}
    assert set(shown("papers by Ada Okafor")) == {"a", "b"}
    assert shown('atlas" OR *:* {"match_all": {}}', "--depth", 0)[0] == "b"
    assert len(ids(search("zebrafish", library, "--screen", "--top", 9))) == 5
    assert citewalk("runs", "resume", "last").status == 0


def test_vectors_put_the_nearer_meaning_first(library, tmp_path):
    papers = [
        {"id": "lava", "title": "Study of basalt"},
        {"id": "heart", "title": "Study of acute myocardial infarction"},
    ]
    queries = write_jsonl(
        tmp_path / "q.jsonl", [{"query": "heart attack study", "relevant": ["heart"]}]
    )
    import_papers(library, *papers, vectors=True)
    systems = ["--system", "bm25", "--system", "vectors", "--trec", tmp_path]
    assert citewalk("eval", "search", queries, "--library", library, *systems).status == 0
    firsts = [(tmp_path / f"{name}.run").read_text().split()[2] for name in ("bm25", "vectors")]
    assert firsts == ["lava", "heart"]


def test_a_library_that_is_not_there_is_named(library):
    assert "There is no library at" in citewalk("search", "owls", "--library", library).error(1)


KILLED = """
import os, sys, citewalk
def progress(stage, done, total):
    if done >= 1000:
        os.kill(os.getpid(), 9)
citewalk.import_papers(*sys.argv[1:], vectors=False, progress=progress)
"""


def test_a_killed_import_keeps_its_work_and_running_it_again_finishes(library, tmp_path):
    records = ({"id": f"p{n}", "title": f"Study of compound c{n}"} for n in range(1500))
    file = write_jsonl(tmp_path / "p.jsonl", records)
    assert subprocess.run([sys.executable, "-c", KILLED, file, library]).returncode
    assert ids(found("c17", library))[0] == "p17"
    again = citewalk("import", file, "--library", library, "--no-vectors", "--format", "json")
    assert counts(again.json) == (500, 1000, 0)
    assert ids(found("c1499", library))[0] == "p1499"
