"""Encodings, and records that are too large, too deep or damaged among sound ones."""

import gzip
import json

import pytest

from citewalk.formats.io.files import MAX_RECORD_SIZE
from citewalk.formats.io.markup import MAX_DEPTH

PUBMED = (
    "<PubmedArticle><MedlineCitation><PMID>1</PMID><Article><ArticleTitle>{}</ArticleTitle>"
    "<Abstract><AbstractText>{}</AbstractText></Abstract></Article></MedlineCitation>"
    "</PubmedArticle>\n"
)
OBJECT = '{{"title": "{}", "abstract": "{}"}}'
# A file's opening, one record, what stands between records, and the file's end.
SHAPES = {
    "csv": ("title,abstract\n", '{},"{}"\n', "", ""),
    "ris": ("", "TY  - JOUR\nTI  - {}\nAB  - {}\nER  -\n", "", ""),
    "bibtex": ("", "@misc{{k, title = {{{}}}, abstract = {{{}}}}}\n", "", ""),
    "xml": ("<PubmedArticleSet>", PUBMED, "", "</PubmedArticleSet>"),
    "array": ("[", OBJECT, ",\n", "]"),
    "listed": ('{"run": {"a": ["]"]}, "papers": [', OBJECT, ",", '], "more": {"b": [1]}}'),
    "jsonl": ("", OBJECT + "\n", "", ""),
}


def file_of(shape, *records):
    opening, record, between, end = SHAPES[shape]
    return opening + between.join(record.format(*each) for each in records) + end


def among_sound_ones(read, shape, abstract):
    first, middle, last = read(file_of(shape, ("A", "a"), ("B", abstract), ("C", "c")))
    assert (first.title, last.title, last.abstract) == ("A", "C", "c")
    return middle


@pytest.mark.parametrize("shape", SHAPES)
def test_a_record_that_is_too_large_costs_no_other(read, shape):
    assert "over 16 MB" in among_sound_ones(read, shape, "x" * (MAX_RECORD_SIZE + 99)).message


@pytest.mark.parametrize("shape", ["csv", "ris", "array"])
def test_nor_does_one_of_many_lines(read, shape):
    lines = ("x, ]}" * 2000 + "\n") * 1700
    assert "over 16 MB" in among_sound_ones(read, shape, lines).message


def test_xml_has_the_same_limit_as_the_rest(read):
    assert len(among_sound_ones(read, "xml", "x" * 16_000_000).abstract) == 16_000_000


@pytest.mark.parametrize(
    ("shape", "abstract", "cause"),
    [
        ("xml", "<b>" * MAX_DEPTH + "</b>" * MAX_DEPTH, "nested over 200"),
        ("xml", "<b>" * 9000 + "</b>" * 9000, "nested over 200"),
        ("xml", "a & b", "not XML"),
        ("array", '", "x": ' + "[" * 99_000 + "]" * 99_000 + ', "y": "\\"]', "too deeply"),
        ("listed", '", "x": ' + '{"a":' * 20_000 + "1" + "}" * 20_000 + ', "y": "', "too deeply"),
        ("array", '", "x": ' + "1" * 9000 + ', "y": "', "endless number"),
    ],
    ids=range(6),
)
def test_a_record_that_is_too_deep_or_damaged_costs_no_other(read, shape, abstract, cause):
    assert cause in among_sound_ones(read, shape, abstract).message


@pytest.mark.parametrize("tag", ["sup", "msqrt"])
def test_the_deepest_xml_allowed_is_read(read, tag):
    depth = MAX_DEPTH - 10
    assert (
        "x"
        in among_sound_ones(read, "xml", f"<{tag}>" * depth + "x" + f"</{tag}>" * depth).abstract
    )


def test_a_stray_quote_in_a_large_table_swallows_no_row(read):
    rows = "".join(f"T{number},{'x' * 99_999}\n" for number in range(180))
    assert len(read(f'title,notes\n"Open,a\n{rows}')) == 181


def test_xml_that_is_cut_between_records_says_so(read):
    paper, problem = read("<PubmedArticleSet>" + PUBMED.format("A", "a") + "<Pubm")
    assert (paper.title, "cut short" in problem.message) == ("A", True)


def test_a_records_tag_in_a_comment_or_a_listing_opens_none(read):
    text = "<!-- <PubmedArticle> -->a <![CDATA[<PubmedArticle>]]>\x0bb"
    assert among_sound_ones(read, "xml", text).abstract == "a <PubmedArticle> b"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("shape", ["csv", "xml", "jsonl"])
def test_the_first_accent_may_come_late(read, shape, encoding):
    title = "Sjögren’s “dry” eye – 5 µg"
    content = file_of(shape, *[("A", "a" * 99_999)] * 12, (title, "c")).encode(encoding)
    assert read(gzip.compress(content, 1))[-1].title == title


@pytest.mark.parametrize(
    ("declared", "actual", "title"),
    [
        ("ISO-8859-2", "iso8859-2", "Dvořák in Łódź"),
        ("windows-1251", "cp1251", "Сон и память"),
        ("Shift_JIS", "shift_jis", "睡眠と記憶"),
        ("ISO-8859-1", "cp1252", "A “café” study"),
        ("ISO-8859-2", "utf-8", "Dvořák in Łódź"),
        ("UTF-8", "cp1252", "Sjögren’s “dry” eye"),
        ("UTF-8", "utf-16", "Dvořák in Łódź"),
    ],
)
def test_xml_is_read_as_it_declares_unless_it_was_saved_otherwise(read, declared, actual, title):
    xml = f'<?xml version="1.0" encoding="{declared}"?>' + file_of("xml", (title, "c"))
    assert read(xml.encode(actual))[0].title == title


@pytest.mark.parametrize("shape", ["csv", "ris", "xml", "jsonl"])
def test_a_stray_byte_after_the_opening_spoils_one_character(read, shape):
    content = file_of(shape, *[("Sjögren", "a" * 999)] * 30, ("Caf# in Zürich", "c"))
    papers = read(content.encode().replace(b"#", b"\xe9"))
    assert [each.title for each in papers] == [*["Sjögren"] * 30, "Caf\ufffd in Zürich"]


def test_chinese_as_windows_saves_it(read):
    title = "城市绿地与居民睡眠质量研究"
    assert read(json.dumps({"title": title}, ensure_ascii=False).encode("gbk"))[0].title == title
