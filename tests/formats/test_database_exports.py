"""Each database's own layouts, beyond the one file that `cases/` has of it."""

import json

import pytest

from citewalk.core.paper import Reference

TITLE = "Moss cover slows soil erosion"
FACTS = (TITLE, 2020, "Example Ecology", "8", "6", "10-18")


def facts(paper):
    return (
        paper.title.rstrip("."),
        paper.year,
        paper.venue,
        paper.volume,
        paper.issue,
        paper.pages,
    )


@pytest.mark.parametrize(
    "source",
    [
        "Example Ecology. 8(6):10-18, 2020 03 15.",
        "Example Ecology. 8(6) (pp 10-18), 2020. Date of Publication: 01 Mar 2020.",
        "Example Ecology. Conference: 12th Moss Meeting. Oslo Norway. 8(6) (pp 10-18), 2020.",
        "Example Ecology. Vol.8(6), 2020, pp. 10-18.",
        "Example Ecology March/April 2020;8(6):10-18",
        "Example Ecology. v8 n6 p10-18 Mar 2020",
    ],
)
def test_each_ovid_databases_source(read, source):
    [paper] = read(f"<1>\nTitle\n  {TITLE}.  [Review] [12 refs]\nSource\n  {source}\n")
    assert facts(paper) == FACTS


@pytest.mark.parametrize(
    "content",
    [
        "Database: Ovid MEDLINE(R)\nSearch Strategy:\n1  moss.mp. (12)\n\n<1>\n"
        "Unique Identifier\n  123\nTitle\n  Moss cover slows\n  soil erosion.\nAuthors\n  Alder A\n"
        "Authors Full Name\n  Alder, Ann; Birch,\n  Ben\nSource\n  {source}\n"
        "MeSH Subject Headings\n  *Moss/gd [Growth]\n  Soil\n",
        "<1. >\nVN  - Ovid Technologies\nDB  - Ovid MEDLINE(R)\nUI  - 123\nTI  - {title}.\n"
        "AU  - Alder, Ann MD, PhD *\nAU  - Birch, Ben [Author; E-mail: b@example.org]\n"
        "IS  - 1234-5678\nSO  - {source}\nMH  - *Moss\nMH  - Soil\n",
        "ORN,DB,UI,TI,FA,IS,SO,MH\n"
        '1,Ovid MEDLINE(R),123,{title},"Alder, Ann\n\nBirch, Ben",'
        '1234-5678,"{source}","Moss\n\nSoil"',
    ],
    ids=["text", "tagged", "table"],
)
def test_ovid(read, content):
    [paper] = read(content.format(title=TITLE, source="Example Ecology. 8(6):10-18, 2020 Mar."))
    assert (facts(paper), paper.id) == (FACTS, "pmid:123")
    assert (paper.authors, paper.keywords) == (("Alder, Ann", "Birch, Ben"), ("Moss", "Soil"))


@pytest.mark.parametrize(
    "content",
    [
        f"RT Journal Article\nA1 Alder,Ann\nT1 {TITLE}\nJF Example Ecology\nYR 2020\nVO 8\nIS 6\n"
        "SP 10\nOP 18\nAB One.\nUK plots.\nAD Oslo\n",
        "<refworks><reference><rt>Journal Article</rt><a1>Alder,Ann</a1>"
        f"<t1>{TITLE}</t1><jf>Example Ecology</jf><yr>2020</yr><vo>8</vo><is>6</is><sp>10</sp>"
        "<op>18</op><ab>One. UK plots.</ab></reference></refworks>",
        f"SrcDatabase-来源库: 期刊\nTitle-题名: {TITLE}\nSource-文献来源: Example Ecology\n"
        "Summary-摘要: One. UK plots.\nYear-年: 2020\nVolume-卷: 8\nPeriod-期: 6\n"
        "PageCount-页码: 10-18\n",
        f"Document 1 of 1\n\n{TITLE}\n\nAuthor: Alder, Ann\n\nProQuest document link\n\n"
        "Publication info: Example Ecology ; Oslo Vol. 8, Iss. 6,  (Mar 2020): 10-18.\n\n"
        "https://example.org/1\n\nAbstract: One.\n\nUK plots.\n\nLinks: Check for full text\n",
        f"Record #1 of 1\nTI: {TITLE}\nSO: Example Ecology\nYR: 2020\nVL: 8\nNO: 6\nPG: 10‐18\n"
        "AB: One.\nUK plots.\n",
        "<xml><records><record><titles><title>Moss <style face='italic'>cover</style> slows soil "
        "erosion</title></titles><periodical><full-title>Example Ecology</full-title></periodical>"
        "<pages>10-18</pages><volume>8</volume><number>6</number><dates><year>2020</year></dates>"
        "<abstract>One.&#xD;UK plots.</abstract></record></records></xml>",
        f"%T {TITLE}\n%0 Journal Article\n%J Example Ecology\n%D 2020\n%V 8\n%N 6\n%P 10-18\n"
        "%X One. UK plots.\n",
        f"OWN - ERIC\nTI  - {TITLE}\nJT  - Example Ecology\nDP  - Mar 2020\nVI  - v8\nIP  - n6\n"
        "PG  - 10-18\nAB  - One. UK plots.\n",
    ],
    ids=["refworks", "refworks-xml", "cnki", "proquest", "cochrane", "endnote-xml", "enw", "eric"],
)
def test_two_exports_joined(read, content):
    papers = read(f"{content}\n{content}")
    assert [(facts(paper), paper.abstract) for paper in papers] == [(FACTS, "One. UK plots.")] * 2


def test_proquest_keeps_a_title_with_a_colon_and_the_parts_of_an_abstract(read):
    [paper] = read(
        "Document 1 of 1\n\nGreen armour: moss\n\nAbstract: Why.\n\nResults: Less loss.\n\n"
        "Full text: Long.\n\nSubject: Moss; Soil\n"
    )
    assert (paper.title, paper.abstract) == ("Green armour: moss", "Why. Results: Less loss.")


def test_a_web_page_named_xls(read):
    table = (
        "<tr><td>Title-题名</td><td>Author-作者</td></tr><tr><td>绿地</td><td>张甲;李乙;</td></tr>"
    )
    [paper] = read(f"<html><body><table>{table}</table></body></html>", "CNKI.xls")
    assert (paper.title, paper.authors) == ("绿地", ("张甲", "李乙"))


@pytest.mark.parametrize(
    "cited",
    [
        "Alder, A.B., van Birch, C., Moss; a cover, and its use (2020) J. Ecol., 8, pp. 1-9; "
        "Dorn, D., (2019) Tea at night, , Oslo: Press",
        "Alder A.B., Et al., Moss; a cover, and its use, J. Ecol, 8, pp. 1-9, (2020); "
        "Dorn D., Tea at night, (2019)",
        "Alder A.B.; van Birch C., Moss; a cover, and its use, J Ecol, 8, 6, pp. 1-9; "
        "Dorn D.; Fir F.-G., Tea at night, Proceedings of Sleep, (2019)",
        "Alder, Ann B., Moss; a cover, and its use, Ecology, 8, 6, pp. 1-9, (2020); "
        "Dorn, Dan, Tea at night, (2019)",
    ],
)
@pytest.mark.parametrize(
    "record",
    [
        'Title,References\nT,"{}"\n',
        "TY  - JOUR\nTI  - T\nN1  - References: {}\nER  -\n",
        "@article{{k, title={{T}}, references={{{}}}}}",
    ],
    ids=["csv", "ris", "bibtex"],
)
def test_scopus_cited_works_of_each_vintage(read, record, cited):
    titles = [entry.title for entry in read(record.format(cited))[0].references]
    assert titles == ["Moss; a cover, and its use", "Tea at night"]


@pytest.mark.parametrize(
    ("item", "ids", "cited"),
    [
        (
            {
                "id": "https://openalex.org/W1",
                "display_name": TITLE,
                "publication_date": "2020-03-01",
                "ids": {"pmid": "https://pubmed.ncbi.nlm.nih.gov/123"},
                "primary_location": None,
                "abstract_inverted_index": {"moss": [1, 3], "More": [0], "and": [2]},
                "referenced_works": ["https://openalex.org/W2"],
            },
            ("pmid:123", "openalex:W1"),
            "openalex:W2",
        ),
        (
            {
                "lens_id": "000-000-000-000-01X",
                "title": TITLE,
                "year_published": 2020,
                "abstract": "More moss and moss",
                "external_ids": [{"type": "doi", "value": "10.5555/moss"}],
                "references": [{"lens_id": "000-000-000-000-022"}],
            },
            ("doi:10.5555/moss", "lens:000-000-000-000-01X"),
            "lens:000-000-000-000-022",
        ),
        (
            {
                "protocolSection": {
                    "identificationModule": {"nctId": "NCT00000001", "briefTitle": TITLE},
                    "statusModule": {"startDateStruct": {"date": "2020-03"}},
                    "descriptionModule": {"briefSummary": "More moss and moss"},
                    "referencesModule": {"references": [{"pmid": "123"}, {"citation": "A book"}]},
                }
            },
            ("nct:NCT00000001",),
            "pmid:123",
        ),
    ],
    ids=["openalex", "lens", "clinicaltrials"],
)
def test_services_json(read, item, ids, cited):
    [paper] = read(json.dumps({"meta": {}, "results": [item]}))
    assert (paper.title, paper.year, paper.abstract) == (TITLE, 2020, "More moss and moss")
    assert (paper.ids, paper.references) == (ids, (Reference(cited),))


@pytest.mark.parametrize(
    ("marked", "plain"),
    [
        ("10<sup>5</sup> and 10<sup>-</sup><sup>3</sup>", "10^5 and 10^-3"),
        ("kg/m<sup>2</sup>, <sup>18</sup>F, L<sup>-1</sup>", "kg/m², ¹⁸F, L⁻¹"),
        ("Ca<sup>2+</sup>, CD4<sup>+</sup>, the 1<sup>st</sup>", "Ca2+, CD4+, the 1st"),
        ("2<sup><i>n</i>+1</sup> in H<sub>2</sub>O", "2^(n+1) in H2O"),
        (
            '<mml:math xmlns:mml="m"><mml:mfrac><mml:mn>1</mml:mn><mml:msup><mml:mn>10</mml:mn>'
            "<mml:mn>5</mml:mn></mml:msup></mml:mfrac></mml:math>",
            "1/(10^5)",
        ),
        ("R&amp;D, p &lt; 0.05", "R&D, p < 0.05"),
    ],
)
def test_an_exponent_stays_one_and_no_markup_is_kept(read, marked, plain):
    for content in (
        f"TY  - JOUR\nAB  - {marked}\nER  -\n",
        json.dumps({"abstract": marked}),
        json.dumps({"id": 1, "contents": marked}),
        f"<article><front><article-meta><abstract>{marked}</abstract></article-meta></front></article>",
    ):
        assert read(content)[0].abstract == plain


def test_exponents_in_endnote_latex_and_beside_a_citation(read):
    raised = "10<style face='superscript'>5</style>"
    assert (
        read(f"<records><record><abstract>{raised}</abstract></record></records>")[0].abstract
        == "10^5"
    )
    title = r"10\textsuperscript{5}, $2^{n+1}$, 1\textsuperscript{st}, 5$^{\circ}$"
    assert read(f"@misc{{k, title = {{{title}}}}}")[0].title == "10^5, 2^(n+1), 1st, 5°"
    cited = "<abstract>In 2010<sup><xref ref-type='bibr'>2</xref></sup>.</abstract>"
    [paper] = read(f"<article><front><article-meta>{cited}</article-meta></front></article>")
    assert paper.abstract == "In 2010 [2]."


@pytest.mark.parametrize(
    ("table", "column"),
    [
        ("name,title,salary\nAnn,Senior Vice President of Engineering,1\n", "salary"),
        ("First name;Title;Year\nAnn;Dr;2020\n", "firstname"),
        ("title,genre,rating\n" + "Up,comedy,5\n" * 5, "genre"),
    ],
)
def test_a_table_of_other_things_is_refused(read, table, column):
    [problem] = read(table)
    assert f'not a table of papers: it has a column "{column}"' in problem.message


@pytest.mark.parametrize(
    "table",
    [
        "title,notes,read\nDropout,good,no\n",
        "title,authors,price\nSPSS,Wu Y,9\n",
        f"name,title\nAnn,{TITLE}\n",
    ],
)
def test_a_reading_list_is_not(read, table):
    assert read(table)[0].title


def test_source_is_the_venue_unless_it_names_a_database(read):
    assert [paper.venue for paper in read("Title,Source\nA,Scopus\nB,Sleep\n")] == ["", "Sleep"]


@pytest.mark.parametrize(
    "content",
    [
        "Record #1 of 1\nTI:\xa0Moss\nAU: M&uuml;ller A\nAU: Wu Y\n",
        "RT\xa0Journal Article\nT1 Moss\nA1 M&uuml;ller A;Wu Y\n",
        "TY  - JOUR\nTI  - Moss\nAU  - M&uuml;ller A; Wu Y\nER  -\n",
        '```json\n[{"title": "Moss", "authors": ["Müller A", "Wu Y"]}]\n```\n',
    ],
)
def test_text_copied_from_a_web_page(read, content):
    [paper] = read(content)
    assert (paper.title, paper.authors) == ("Moss", ("Müller A", "Wu Y"))
