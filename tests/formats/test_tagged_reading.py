"""RIS, MEDLINE, Web of Science's plain text and EndNote's tagged format."""

import gzip

import pytest

from citewalk.core.paper import Reference, make_paper

RIS = """\
TY  - JOUR
T1  - Sleep in Zürich
A1  - Müller, A.
A1  - Li, B.
A2  - Editor, E.
Y1  - 2020/03/15/
N2  - A trial that was
UK - wide.
JF  - Sleep
SP  - 1
EP  - 9
KW  - rest
night
LA  - English
DO  - https://dx.doi.org/10.1000/ABC
ID  - 7
ER  -
"""
PAPER = make_paper(
    ids=["10.1000/abc"],
    title="Sleep in Zürich",
    authors=["Müller, A.", "Li, B."],
    published="2020-03-15",
    abstract="A trial that was UK - wide.",
    venue="Sleep",
    pages="1-9",
    keywords=["rest", "night"],
    language="en",
    types=["journal article"],
)


@pytest.mark.parametrize(
    "content",
    [
        RIS * 2,
        f"Provider: Ovid\n\n<1>\n{RIS}\nLink to the full text: x\n2.\n{RIS}\x1a",
        f"\ufeff{RIS}\ufeff{RIS}",
        (RIS * 2).replace("\n", "\r\n"),
        (RIS * 2).replace("\n", "\r"),
        (RIS * 2).replace("\n", "\r\r\n"),
        (RIS * 2).replace("  -", " -").replace("A2 - Editor, E.\n", ""),
        (RIS * 2).replace("  -", "\u00a0 –"),
        (RIS * 2).replace("ER  -\n", ""),
        (RIS * 2).rstrip(),
        (RIS * 2).encode("utf-16"),
        (RIS * 2).encode("cp1252"),
        gzip.compress((RIS * 2).encode()),
    ],
    ids=range(13),
)
def test_ris_however_it_was_saved(read, content):
    assert read(content) == [PAPER, PAPER]


def test_a_ris_record_that_is_empty_or_cut_short_is_named(read):
    empty, paper, cut = read(f"TY  - JOUR\nAU  - Wu, Y\nER  -\n{RIS}TY  - JOUR\nTI  - Half a ti")
    assert paper == PAPER
    assert (empty.where[-2:], cut.where[-3:]) == (":1", ":21")
    assert '"Wu, Y" has no title' in empty.message
    assert "ends in the middle" in cut.message


@pytest.mark.parametrize(
    ("lines", "pmid"),
    [
        ("DB  - Scopus\nC2  - 123", "123"),
        ("DB  - Embase\nC5  - 123", "123"),
        ("DP  - NLM\nAN  - 123", "123"),
        ("AN  - PUBMED:123", "123"),
        ("DB  - Embase\nMedline\nAN  - 123", ""),
        ("DB  - CINAHL\nAN  - 123\nC2  - 2019", ""),
    ],
)
def test_a_number_is_a_pmid_only_where_its_database_says_so(read, lines, pmid):
    assert read(f"TY  - JOUR\nTI  - T\n{lines}\nER  -\n")[0].id_in("pmid") == pmid


def test_markup_placeholders_and_retractions(read):
    [paper] = read(
        "TY  - JOUR\nTI  - RETRACTED: <i>E. coli</i> &amp; p<0.05\nAB  - [No abstract available]\n"
        "M3  - Conference Paper\nER  -\n"
    )
    assert (paper.title, paper.abstract) == ("RETRACTED: E. coli & p<0.05", "")
    assert (paper.retracted, paper.types) == (True, ("conference paper",))


def test_medline(read):
    first, second = read(
        "PMID- 11\nDP  - 2020 Feb\nTI  - A long\n      title.\nLID - 10.1000/a [doi]\n"
        "AID - S1 [pii]\nFAU - Wu, Yi\nAU  - Wu Y\nCN  - Trial Group\nLA  - ger\nDEP - 20190325\n"
        "PT  - Randomized Controlled Trial\nMH  - *Sleep/drug effects\nRIN - Sleep. 2021\n\n"
        "DP  - 1999 Winter\nTI  - Lost its PMID\n",
        "named.ris",
    )
    assert (first.ids, first.title) == (("pmid:11", "doi:10.1000/a"), "A long title.")
    assert (first.authors, first.published) == (("Wu, Yi", "Trial Group"), "2019-03-25")
    assert (first.language, first.keywords, first.retracted) == ("de", ("Sleep",), True)
    assert first.types == ("randomized controlled trial",)
    assert (second.title, second.published) == ("Lost its PMID", "1999")


def test_web_of_science_plain_text(read):
    [paper] = read(
        "FN Clarivate Analytics Web of Science\nVR 1.0\nPT J\nAU Wu, Y\n   Li, X\nTI A long\n"
        "   title\nDT Article; Proceedings Paper\nCR Ng A, 2001, NATURE, V1, P2, DOI 10.1000/c\n"
        "   Ho B, 1999, BOOK\nPD SEP 22\nPY 2010\nDI 10.1000/a\nPM 12\nER\n\nEF"
    )
    assert (paper.ids, paper.title) == (("pmid:12", "doi:10.1000/a"), "A long title")
    assert (paper.authors, paper.published) == (("Wu, Y", "Li, X"), "2010-09-22")
    assert paper.types == ("journal article", "conference paper")
    assert paper.references == (Reference("doi:10.1000/c"),)


def test_endnote_tagged(read):
    papers = read("%0 Journal Article\n%T One\n%A Wu, Yi\n%D 2020\n\n%0 Book\n%T Two\n")
    assert [(p.title, p.authors, p.types) for p in papers] == [
        ("One", ("Wu, Yi",), ("journal article",)),
        ("Two", (), ("book",)),
    ]
