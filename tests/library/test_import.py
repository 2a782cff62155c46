import gzip
import json
import lzma
import sqlite3
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest
from commands import citewalk, citewalk_process, ids, import_papers, search, write_jsonl
from hypothesis import given, settings
from hypothesis import strategies as st

import citewalk as api

TITLE = "Sparse coding of natural images"


def counts(report):
    assert report["read"] == report["added"] + report["merged"] + report["skipped"]
    return report["added"], report["merged"], report["skipped"]


def found(query, library):
    return search(query, library, "--top", 20, "--max-papers", 0)


@pytest.mark.parametrize(
    ("ending", "pack"), [("", bytes), (".gz", gzip.compress), (".xz", lzma.compress)]
)
def test_a_bad_line_is_named_and_the_rest_is_kept(tmp_path, ending, pack):
    lines = [
        b'{"title": "First"}',
        b"{broken",
        b"",
        b'{"id": "x"}',
        b'{"title": "\xff"}',
        b'{"title": "Last"}',
    ]
    file = tmp_path / f"papers.jsonl{ending}"
    file.write_bytes(pack(b"\r\n".join(lines)))
    ran = citewalk(
        "import", file, "--library", tmp_path / "lib", "--no-vectors", "--format", "json"
    )
    assert counts(ran.json) == (2, 0, 3)
    assert all(f"{file.name}:{line}:" in ran.err for line in (2, 4, 5))


def test_a_missing_file_imports_nothing(tmp_path):
    assert "no file" in citewalk("import", tmp_path / "x", "--library", tmp_path / "lib").error(1)
    assert not (tmp_path / "lib").exists()


def test_importing_again_adds_nothing_but_fills_gaps_and_the_index(tmp_path):
    library = tmp_path / "lib"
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


def test_vectors_find_a_paper_that_shares_no_word(tmp_path):
    library, paper = tmp_path / "lib", {"id": "a", "title": "Myocardial infarction"}
    import_papers(library, paper)
    assert ids(found("heart attack", library)) == []
    import_papers(library, paper, vectors=True)
    assert ids(found("heart attack", library)) == ["a"]
    import_papers(library, {"id": "b", "title": "Cardiac arrest"})
    assert (
        "1 paper in the library can be found by words only"
        in found("heart", library)["warnings"][0]
    )


@pytest.mark.parametrize("citing_first", [True, False])
def test_a_title_reference_resolves_in_either_order_unless_ambiguous(tmp_path, citing_first):
    references = [{"title": TITLE.upper() + "."}, {"title": "Editorial"}]
    citing = [{"id": "citing", "title": "Zebrafish vision", "references": references}]
    cited = [{"id": "cited", "title": TITLE}, *({"id": n, "title": "Editorial"} for n in "xy")]
    for batch in (citing, cited) if citing_first else (cited, citing):
        import_papers(tmp_path / "lib", *batch)
    assert set(ids(found("zebrafish", tmp_path / "lib"))) == {"citing", "cited"}
    assert set(ids(found("sparse coding", tmp_path / "lib"))) == {"citing", "cited"}
    assert set(ids(found("editorial", tmp_path / "lib"))) == {"x", "y"}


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
    records = [{"title": TITLE} | one, {"title": TITLE} | other]
    assert counts(import_papers(tmp_path / "lib", *records)) == ((1, 1, 0) if same else (2, 0, 0))
    assert counts(import_papers(tmp_path / "lib", *records)) == (0, 2, 0)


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


@settings(max_examples=6)
@given(st.permutations(PARTS))
def test_merging_in_any_order_keeps_every_id_field_and_link(records):
    with tempfile.TemporaryDirectory() as folder:
        import_papers(library := Path(folder) / "lib", *records)
        first, *cited = found("sparse coding", library)["papers"]
    assert set(first["ids"]) == {"pmid:7", "doi:10.5555/x"}
    assert (first["abstract"], first["published"]) == ("Fields emerge.", "1996-06-13")
    assert {paper["id"] for paper in cited} == {"r1", "r2"}


def test_a_deletion_leaves_the_store_and_both_indexes(tmp_path):
    library = tmp_path / "lib"
    import_papers(
        library, {"id": "pmid:7", "title": TITLE}, {"id": "b", "title": "Sparse"}, vectors=True
    )
    (tmp_path / "update.xml").write_text(
        "<PubmedArticleSet><DeleteCitation><PMID>7</PMID></DeleteCitation></PubmedArticleSet>"
    )
    assert api.import_papers(tmp_path / "update.xml", library, vectors=False).deleted == 1
    assert ids(found(TITLE, library)) == ["b"]


def test_files_that_both_count_from_one_keep_their_own_links(tmp_path):
    library = tmp_path / "lib"
    import_papers(library, {"id": "1", "title": "Lava flows"}, {"id": "2", "title": "Basalt"})
    citing = {"id": "1", "title": "Sleep", "references": [{"id": "2", "title": "Naps"}]}
    assert len(import_papers(library, citing, {"id": "2", "title": "Naps"})["warnings"]) == 2
    assert [paper["title"] for paper in found("sleep", library)["papers"]] == ["Sleep", "Naps"]
    assert ids(found("basalt", library)) == ["2"]


def test_a_store_that_is_made_anew_gets_new_vectors(tmp_path):
    papers = [{"id": "heart", "title": "Myocardial infarction"}, {"id": "lava", "title": "Basalt"}]
    import_papers(tmp_path / "lib", *papers, vectors=True)
    (tmp_path / "lib" / "papers.db").unlink()
    import_papers(tmp_path / "lib", *reversed(papers), vectors=True)
    assert ids(found("cardiac arrest", tmp_path / "lib"))[0] == "heart"


def stored(library):
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"file:{library}/papers.db?mode=ro", uri=True)) as db,
    ):
        return db.execute("SELECT count(*) FROM papers").fetchone()[0]
    return 0


def test_a_killed_import_keeps_its_work_and_running_it_again_finishes(tmp_path):
    total, library = 12_000, tmp_path / "lib"
    records = ({"id": f"p{n}", "title": f"Study of compound c{n}"} for n in range(total))
    command = (
        "import",
        write_jsonl(tmp_path / "p.jsonl", records),
        "--library",
        library,
        "--no-vectors",
    )
    process = citewalk_process(*command)
    while not stored(library) and process.poll() is None:
        time.sleep(0.005)
    process.kill()
    process.communicate()
    kept = stored(library)
    assert 0 < kept < total
    assert ids(found("c17", library))[0] == "p17"
    assert counts(citewalk(*command, "--format", "json").json) == (total - kept, kept, 0)
    assert ids(found(f"c{total - 1}", library))[0] == f"p{total - 1}"


def test_the_vector_pass_goes_on_where_it_stopped(tmp_path):
    file = write_jsonl(tmp_path / "p.jsonl", ({"title": f"Item {n}"} for n in range(300)))
    totals = []

    def stop_after_a_batch(stage, done, total):
        if stage == "Making vectors":
            totals.append(total)
            if done and len(totals) == 2:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        api.import_papers(file, tmp_path / "lib", progress=stop_after_a_batch)
    api.import_papers(file, tmp_path / "lib", progress=stop_after_a_batch)
    assert 0 < totals[-1] < totals[0] == 300


def test_two_imports_at_once_both_land(tmp_path):
    files = [
        write_jsonl(
            tmp_path / f"{name}.jsonl",
            ({"id": f"{name}{n}", "title": f"{name} {n}"} for n in range(1500)),
        )
        for name in ("left", "right")
    ]
    options = ("--library", tmp_path / "lib", "--no-vectors", "--format", "json")
    processes = [citewalk_process("import", file, *options) for file in files]
    assert [json.loads(process.communicate()[0])["added"] for process in processes] == [1500, 1500]
    assert all(
        ids(found(f"{name} 7", tmp_path / "lib"))[0] == f"{name}7" for name in ("left", "right")
    )


def test_a_library_from_a_newer_version_is_left_alone(tmp_path):
    import_papers(tmp_path / "lib", {"title": TITLE})
    with closing(sqlite3.connect(tmp_path / "lib" / "papers.db")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "newer citewalk" in citewalk("search", "x y", "--library", tmp_path / "lib").error(1)
