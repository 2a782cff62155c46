"""Lists of ids, folders, and files that hold no papers."""

import bz2
import gzip
import lzma
import os
import threading

import pytest

from citewalk.formats.fields.languages import language_code
from citewalk.formats.reading import read_papers, read_records

ENTRY = "@misc{{k, title = {{{}}}}}\n".format


def test_a_list_of_ids(read):
    *papers, problem = read(
        "# seeds\n1. https://doi.org/10.1000/A\n- arXiv: 1706.03762v2\n\n11, 12;13\nPMID: 14 # ok\n"
        "10.1002/(SICI)1096(1996)23:1<1::AID>3.0.CO;2-P\n"
        "Wu Y. Sleep. 2020;3:45. doi: 10.1000/b. PMID: 15.\nthe one from 2020\n"
    )
    assert [" ".join(paper.ids) for paper in papers] == [
        *("doi:10.1000/a", "arxiv:1706.03762", "pmid:11", "pmid:12", "pmid:13", "pmid:14"),
        *("doi:10.1002/(sici)1096(1996)23:1<1::aid>3.0.co;2-p", "pmid:15 doi:10.1000/b"),
    ]
    assert not any(paper.title for paper in papers)
    assert problem.where.endswith(":9")


@pytest.mark.parametrize("text", ["DOI\n10.1000/a\n", "id\n10.1000/a\n", '"10.1000/a",\n'])
def test_a_column_of_ids(read, text):
    assert [paper.id for paper in read(text, "ids.csv")] == ["doi:10.1000/a"]


def test_a_folder_is_read_in_order_without_its_clutter(tmp_path, save):
    save(bz2.compress(ENTRY("Second").encode()), "b/deep.bib.bz2")
    save(lzma.compress(ENTRY("First").encode()), "a.bib.xz")
    save(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", "c.png")
    for clutter in (".DS_Store", "~$open.xlsx", "a.bib.xz.md5", ".git/x.bib"):
        save("clutter", clutter)
    first, second, picture = read_papers(tmp_path)
    assert (first.title, second.title) == ("First", "Second")
    assert picture.where.endswith("c.png")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[ENTRY("One") + ENTRY("")]).start()
    paper, problem = read_papers(pipe)
    assert (paper.title, problem.where) == ("One", f"{pipe}:2")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("[]", "no records"),
        ("Dear reader,\nhello.", "no papers found"),
        ("<rss><item/></rss>", "not PubMed's"),
        ("<!DOCTYPE html><html><p>Log in</p></html>", "no paper in this page"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Save it as .xlsx"),
        (b"PK\x03\x04 cut", "cut short"),
        (gzip.compress(b"TY  - JOUR")[:-12], "cut short"),
        ('[{"title": ' + "[" * 100_000, "nested too deeply"),
    ],
    ids=range(9),
)
def test_a_file_without_papers_says_why(read, content, cause):
    [problem] = read(content)
    assert cause in problem.message


def test_each_paper_says_where_it_came_from(tmp_path, save):
    save(f"\n{ENTRY('One')}{ENTRY('Two')}", "a.bib")
    save("year,title\n\n2020,Three\n", "b.csv")
    assert [entry.origin[:3] for entry in read_records(tmp_path, "in")] == [
        (f"in{os.sep}a.bib", 2, "BibTeX"),
        (f"in{os.sep}a.bib", 3, "BibTeX"),
        (f"in{os.sep}b.csv", 3, "CSV"),
    ]


def test_a_missing_file(tmp_path):
    assert "no such file" in next(read_papers(tmp_path / "gone.ris")).message


def test_language_codes():
    spellings = ["English", "eng", "en-US", "ger", "fra", "Japanese; English", "zh_CN", "Greek"]
    assert [*map(language_code, spellings)] == ["en", "en", "en", "de", "fr", "ja", "zh", "el"]
    assert {*map(language_code, ["", "und", "unknown", "42"])} == {""}


def test_text_that_mentions_the_pdf_signature_is_no_pdf(read):
    assert read("title,year\nOn %PDF-1.7 parsers,2020\n")[0].title == "On %PDF-1.7 parsers"


@pytest.mark.parametrize(
    "damaged",
    [
        gzip.compress(b"")[:10] + b"\xff" * 30,
        lzma.compress(b"")[:12] + b"\xff" * 30,
        b"BZh9" + b"\xff" * 30,
        b"\x28\xb5\x2f\xfd" + b"\xff" * 30,
    ],
    ids=["gzip", "xz", "bzip2", "zstd"],
)
def test_each_decompressors_own_error_becomes_a_problem(read, damaged):
    [problem] = read(damaged)
    assert "cut short or damaged" in problem.message
