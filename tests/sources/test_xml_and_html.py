"""The readers of PubMed XML, JATS and arXiv's pages."""

import gzip
import json

import pytest

from citewalk.core.document import Passage
from citewalk.core.paper import Paper, Reference
from citewalk.formats.articles.arxiv_html import article_from_html, read_arxiv_html
from citewalk.formats.articles.jats import read_jats
from citewalk.formats.bibliographic.pubmed_xml import read_pubmed_xml
from citewalk.formats.fields.citation_text import could_be_title, reference_from_text
from citewalk.formats.io.files import guarded
from citewalk.formats.io.markup import strip_tags
from citewalk.formats.reading import read_papers
from citewalk.formats.records import Deletion, Problem
from citewalk.sources.arxiv import parse_page

TITLE = "Sleep, dreams and memory in bees"


def read(reader, tmp_path, content):
    path = tmp_path / "file"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [getattr(record, "paper", record) for record in guarded(path, reader)]


def pubmed(*articles, doctype=""):
    records = "".join(
        f"<PubmedArticle><MedlineCitation><PMID>{pmid}</PMID><Article>{article}</Article>"
        "</MedlineCitation></PubmedArticle>"
        for pmid, article in enumerate(articles, 1)
    )
    return f"{doctype}<PubmedArticleSet>{records}</PubmedArticleSet>"


def page(body, items=()):
    entries = "".join(
        f'<li class="ltx_bibitem" id="bib.bibx{number}"><span class="ltx_tag_bibitem">[9]</span>'
        + "".join(f'<span class="ltx_bibblock">{block}</span>' for block in blocks)
        + "</li>"
        for number, blocks in enumerate(items, 1)
    )
    return (
        '<html><nav><cite class="ltx_cite"><a href="#bib.bibx1">1</a></cite></nav>'
        '<article class="ltx_document"><h1 class="ltx_title ltx_title_document">Bees</h1>'
        f"{body}<ul>{entries}</ul></article></html>"
    ).encode()


def test_real_files_give_their_papers_references_and_deletions(shared_data):
    expected = json.loads((shared_data / "exports" / "expected.json").read_bytes())
    names = [name for name in expected if "xml" in name]
    assert len(names) == 6
    for name in names:
        records = list(read_papers(shared_data / "exports" / name))
        papers = [record for record in records if isinstance(record, Paper)]
        found = {
            "records": len(papers),
            "first_title": papers[0].title,
            "references": sum(len(paper.references) for paper in papers),
            "deleted_pmids": sum(isinstance(record, Deletion) for record in records),
        }
        assert found == {key: expected[name].get(key, 0) for key in found}, name


def test_a_pubmed_record_in_full(shared_data):
    paper = next(read_papers(shared_data / "exports" / "pubmed-update-2026.xml.gz"))
    assert paper.ids == ("pmid:26228458", "doi:10.1038/ijo.2015.140", "pmcid:PMC4677453")
    assert (paper.volume, paper.issue, paper.pages, paper.language) == ("40", "1", "181-5", "en")
    assert paper.published == "2015-07-31"  # online, half a year before the print issue
    assert paper.abstract.startswith("BACKGROUND: ") and "Peru" in paper.keywords


def test_free_text_dates_translated_titles_and_retractions(tmp_path):
    article = (
        "<Journal><JournalIssue><PubDate><MedlineDate>1998 Dec-1999 Jan</MedlineDate></PubDate>"
        "</JournalIssue></Journal><ArticleTitle>[Not Available].</ArticleTitle>"
        "<VernacularTitle>Schlaf</VernacularTitle><Language>ger</Language><PublicationTypeList>"
        "<PublicationType>Retracted Publication</PublicationType></PublicationTypeList>"
    )
    paper, problem = read(read_pubmed_xml, tmp_path, pubmed(article, "<ArticleTitle/>"))
    assert (paper.title, paper.published, paper.language) == ("Schlaf", "1998", "de")
    assert paper.retracted and "pmid:2 has neither" in problem.message


def test_entities_are_not_expanded_and_no_file_is_opened(tmp_path):
    (secret := tmp_path / "secret").write_text("private", encoding="utf-8")
    (dtd := tmp_path / "own.dtd").write_text('<!ENTITY outer "from the DTD">', encoding="utf-8")
    doctype = (
        f'<!DOCTYPE PubmedArticleSet SYSTEM "{dtd.as_uri()}" '
        f'[<!ENTITY file SYSTEM "{secret.as_uri()}"><!ENTITY inner "swollen">]>'
    )
    title = "<ArticleTitle>Caf&eacute; &file;&inner;&outer;bees</ArticleTitle>"
    [paper] = read(read_pubmed_xml, tmp_path, pubmed(title, doctype=doctype))
    assert paper.title == "Café bees"


def test_nested_entities_do_not_swell(tmp_path):
    levels = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))
    doctype = f'<!DOCTYPE PubmedArticleSet [<!ENTITY e0 "ha">{levels}]>'
    [record] = read(
        read_pubmed_xml, tmp_path, pubmed("<ArticleTitle>A&e11;</ArticleTitle>", doctype=doctype)
    )
    assert isinstance(record, Problem) or record.title == "A"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_cut_short_keeps_its_first_records(tmp_path, pack):
    content = pack(pubmed(*(f"<ArticleTitle>{n**9}</ArticleTitle>" for n in range(9000))).encode())
    first, *_, last = read(read_pubmed_xml, tmp_path, content[:-500])
    assert first.id == "pmid:1" and "cut short" in last.message


@pytest.mark.parametrize("reader", [read_pubmed_xml, read_jats, read_arxiv_html])
@pytest.mark.parametrize("content", ["", "<other/>", "<article/>", "\x00\x01 words"])
def test_another_kind_of_file_is_one_problem(tmp_path, reader, content):
    assert [type(record) for record in read(reader, tmp_path, content)] == [Problem]


def test_jats_sections_ranges_and_related_work(tmp_path):
    def cite(number):
        return f'<xref ref-type="bibr" rid="R{number}">[{number}]</xref>'

    entries = "".join(
        f'<ref id="R{n}"><mixed-citation><pub-id pub-id-type="doi">10.1000/{n}</pub-id>'
        f"<year>2020</year></mixed-citation></ref>"
        for n in range(1, 6)
    )
    [paper] = read(
        read_jats,
        tmp_path,
        '<article xmlns="https://jats.nlm.nih.gov/ns/archiving/1.3/"><front><article-meta>'
        "<title-group><article-title>Bees</article-title></title-group></article-meta></front>"
        "<body><sec><label>2</label><title>Related work</title><sec><title>Hives</title>"
        f"<p>See {cite(1)}–{cite(3)}, {cite(5)}.</p></sec></sec></body>"
        f"<back><ref-list>{entries}</ref-list></back></article>",
    )
    cited = [
        entry.id for entry in paper.references if entry.sections == ("2 Related work > Hives",)
    ]
    assert cited == [f"doi:10.1000/{n}" for n in (1, 2, 3, 5)]
    assert paper.references[0].marker == "R1" and "See [R1]" in paper.related_work


def test_real_pages_of_each_bibliography_shape(shared_data):
    def paper(number):
        [path] = (shared_data / "recorded" / "arxiv_html").glob(f"*{number}*")
        return next(read_papers(path))

    typed = paper("2605.06663")
    assert (typed.id, typed.published) == ("arxiv:2605.06663", "2026-05-07")
    assert typed.authors == ("Ryan Wang", "Akshita Bhagia", "Sewon Min")
    second = typed.references[1]  # shown as [2], linked as bib.bib11
    assert (second.id, second.marker) == ("arxiv:2603.05806", "bib.bib11")
    assert second.sections == ("2 Related Work > Specialization and Modularity of Existing MoEs",)
    with_dois = paper("2605.06659").references
    assert all(entry.id for entry in with_dois) and with_dois[0].title == ""
    assert with_dois[1].title.endswith("Structural, Kinematic, and Integrated Properties")
    titles = [entry.title for entry in paper("2605.06666").references]
    assert titles[0] == "Quantum mechanical evolution towards thermal equilibrium"
    assert sum(map(could_be_title, titles)) >= 27


def test_untyped_blocks_absolute_links_formulas_and_footnotes():
    body = (
        '<section class="ltx_appendix"><h5 class="ltx_title"><span>A </span>Extra</h5>'
        '<p class="ltx_p">Bees<span class="ltx_note">a note</span> need '
        '<math alttext="x^2"><mi>x</mi><annotation>x^2</annotation></math> hours '
        '<cite class="ltx_cite"><a href="https://arxiv.org/html/2501.00001v1#bib.bibx2">1</a></cite>'
        "</p></section>"
    )
    items = [
        ("Ada Okafor and Ben Moreau. 2020.", f"{TITLE}.", "<em>CoRR</em>, abs/2001.01234."),
        ("Ada Okafor.", "Hives at night, 2021."),
        ("A. Okafor,", "Phys. Rev. D 12, 345 (1975)."),
    ]
    article = article_from_html(page(body, items))
    assert article.paper.references[:2] == (
        Reference("arxiv:2001.01234", TITLE),
        Reference(title="Hives at night", sections=("A Extra",)),
    )
    assert not could_be_title(article.paper.references[2].title)
    assert article.body.passages == (Passage("Bees need x^2 hours 1", "A Extra"),)


def test_failed_conversions_have_no_references_and_a_stranger_is_an_error():
    missing = '<cite class="ltx_cite"><span class="ltx_missing_citation">okafor20</span></cite>'
    assert parse_page(page(missing)).paper.references == ()
    assert parse_page(b"<html><title>No content available</title></html>") is None
    with pytest.raises(ValueError, match="no paper"):
        parse_page(b"<html><body>Sign in to use the hotel's network</body></html>")


@pytest.mark.parametrize(
    "entry",
    [
        f"Okafor AB, van der Berg C, et al. {TITLE}. J Apic Res. 2018;72:91-9.",
        f"Okafor, A. B., & Moreau, C. (2018). {TITLE}. Journal of Bees, 7(2), 91-99.",
        f"Okafor, A. & Moreau, C. {TITLE}. Nature 14, 1–13 (2018).",
        f"Ada Okafor, Ben C. Moreau, and Yu Li. 2018. {TITLE}. In Proceedings of Bees.",
        f"A. Okafor and B. Moreau, “{TITLE},” in Proc. Bees, 2018, pp. 1–9.",
        f"A. Okafor, B. Moreau, and Y. Li, {TITLE}, Phys. Rev. E 79, 061103 (2018).",
        f"Okafor, A., & Li, Y. 2018, {TITLE}, ApJ, 836, 152",
    ],
)
def test_the_title_in_each_citation_style(entry):
    assert reference_from_text(entry) == Reference(title=TITLE)


@pytest.mark.parametrize(
    ("entry", "id"),
    [
        ("A. Li, Phys. Rev. D 12, 345 (1975) [hep-th/9711200].", "arxiv:hep-th/9711200"),
        (
            "A. Li, Lancet 1, 2 (doi:10.1016/S0140-6736(24)02600-X).",
            "doi:10.1016/s0140-6736(24)02600-x",
        ),
        ("A. Li, Phys. Rev. D 12, 2001.0123 (2001).", ""),
    ],
)
def test_only_announced_ids_are_taken(entry, id):
    assert reference_from_text(entry).id == id


def test_tags_go_and_inequalities_stay():
    text = "<h4>Results</h4>CO<sub>2</sub> &lt;i&gt;fell&lt;/i&gt; (p<0.05, a<b and n>3)"
    assert strip_tags(text).strip() == "Results: CO2 fell (p<0.05, a<b and n>3)"
