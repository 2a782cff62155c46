"""Full text in a library, on each back end: kept, found, and following its record."""

import asyncio
import json
from pathlib import Path

import pytest
from formats.test_pdf_reading import BACK, FRONT, pdf_of

import citewalk
from citewalk.core.dates import DateRange
from citewalk.core.paper import Paper
from citewalk.core.source import Query, Scope
from citewalk.library import texts
from citewalk.text.documents import document_of, sentences_of
from citewalk.workspace import Workspace

RECORD = {"id": "owl", "doi": "10.1000/owl", "title": "How barn owls hunt", "published": "2019"}
OTHER = {"id": "kite", "title": "How red kites hunt", "abstract": "Kites hunt by day."}
ARTICLE = """<article><front><article-meta><article-id pub-id-type="doi">10.1000/owl</article-id>
<title-group><article-title>How barn owls hunt</article-title></title-group></article-meta></front>
<body><sec><title>Methods</title><p>We watched owls. Each carried a titanium logger.</p></sec>
<sec><title>Results</title><p>Most caught voles.<table-wrap><label>Table 1</label>
<caption><p>Catches</p></caption>
<table><thead><tr><th rowspan="2">Prey</th><th colspan="2">Season</th></tr>
<tr><th>Summer</th><th>Winter</th></tr></thead><tbody><tr><td>Vole</td><td>12</td><td>30</td></tr>
</tbody></table></table-wrap></p></sec></body>
<back><ref-list><ref><mixed-citation>Ng A. On zebras. 2001.</mixed-citation></ref></ref-list></back>
</article>"""


def add(library, *files):
    return citewalk.import_papers(list(files), library, vectors=False)


def body_in(library, id):
    with Workspace(str(library)) as workspace:
        return asyncio.run(workspace.library.full_text([Paper(id)]))[0]


def found_in(library, words, **dates):
    with Workspace(str(library)) as workspace:
        scope = Scope(DateRange.parse(**dates))
        return [paper.id for paper in workspace.library.find(Query(words), scope, 5)]


@pytest.fixture
def article(tmp_path):
    (file := tmp_path / "owl.nxml").write_text(ARTICLE, encoding="utf-8")
    return file


def test_an_article_attaches_to_its_record_and_leaves_with_its_import(library, article):
    add(library, RECORD, OTHER)
    assert body_in(library, "owl") is None and found_in(library, "titanium logger") == []
    assert not isinstance(library, Path) or not (library / "texts.db").exists()
    report = add(library, article)
    assert (report.added, report.merged, report.full_texts) == (0, 1, 1)
    assert [(p.section, p.text, p.labelled) for p in body_in(library, "owl").passages] == [
        ("Methods", "We watched owls. Each carried a titanium logger.", ""),
        ("Results", "Most caught voles.", ""),
        ("Results > Table 1", "Catches", ""),
        ("Results > Table 1", "Vole 12 30", "Vole; Season Summer: 12; Season Winter: 30"),
    ]
    assert found_in(library, 'titanium "loggers" OR* (NEAR') == ["owl"]
    assert found_in(library, "titanium loggers", before="2015") == found_in(library, "zebras") == []
    with citewalk.open_library(library) as stored:
        stored.remove_import(article.name)
    assert body_in(library, "owl") is None and found_in(library, "titanium logger") == []
    with Workspace(str(library)) as workspace:
        assert list(workspace.library.texts.every_id()) == []


def test_an_export_brings_the_text_along(library, new_library, article, tmp_path):
    add(library, article)
    with citewalk.open_library(library) as stored:
        (file := tmp_path / "all.jsonl").write_text(stored.export(), encoding="utf-8")
    add(copy := new_library(), file)
    assert body_in(copy, "doi:10.1000/owl") == body_in(library, "doi:10.1000/owl") is not None
    assert "text_id" not in json.loads(file.read_text(encoding="utf-8"))


def test_marked_up_text_outranks_a_pdfs_and_each_stays_with_its_record(library, article):
    paged = [{"text": "A longer text, read off the printed page. " * 9, "page": 2}]
    add(library, RECORD | {"full_text": paged}, article)
    assert body_in(library, "owl").passages[0].section == "Methods"
    with citewalk.open_library(library) as stored:
        parts = stored.split("owl")
    assert {body_in(library, part.id).passages[0].page for part in parts} == {2, None}


def test_a_pdfs_sentences_know_their_page_and_bad_files_spoil_no_other(tmp_path, monkeypatch):
    results = [
        (11, "2 Results"),
        (10, "Tired readers missed a third of the refer-"),
        (10, "ences."),
        (10, "Table 1: Misses by hour"),
        (10, "Noon 3 4%"),
        (10, "Midnight 25 33%"),
    ]
    whole = pdf_of(FRONT, [], results, BACK)
    files = {"good": whole, "scan": pdf_of([]), "cut": whole[:300]}
    files["book"] = pdf_of([(16, "A very long book on owls"), *FRONT[5:]], *[[]] * 9, results)
    for name, content in files.items():
        (tmp_path / "pdfs").mkdir(exist_ok=True)
        (tmp_path / "pdfs" / f"{name}.pdf").write_bytes(content)
    monkeypatch.setattr(texts, "MAX_PAGES", 10)
    report = add(library := tmp_path / "library", tmp_path / "pdfs")
    assert (report.added, report.skipped, report.full_texts) == (2, 2, 1)
    assert "book.pdf: its full text is over 10 pages" in report.warnings[0]
    [id] = found_in(library, "midnight")
    with citewalk.open_library(library) as stored:
        document = document_of(stored.paper(id), body_in(library, id))
    places = {each.text: (each.section, each.page) for each in sentences_of(document)}
    assert places["Tired readers missed a third of the references."] == ("2 Results", 3)
    assert places["Midnight 25 33%"] == ("2 Results > Table 1", 3)
    assert document.passages[1].page == 1 and "Reading without any sleep" not in document.text


@pytest.mark.parametrize(
    ("file", "section", "words"),
    [
        ("exports/paper-bmc.pdf", "Table 1", "Privacy given 99 1 97"),
        ("exports/paper-acl.pdf", "4.3 Knowledge Bases", "UMLS"),
        ("recorded/arxiv_html/arxiv_2605.06663v1_authoryear_typed.html", "Table 1", "Dense 130B"),
    ],
)
def test_real_articles(shared_data, tmp_path, file, section, words):
    add(library := tmp_path / "library", shared_data / file)
    body = body_in(library, *found_in(library, words))
    assert any(p.section.endswith(section) and words in p.text for p in body.passages)
