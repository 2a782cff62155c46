import csv
import io
import json
from dataclasses import replace

import bibtexparser
import pybtex.database
import pytest
import rispy
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pylatexenc.latex2text import LatexNodes2Text

from citewalk.core.paper import make_paper
from citewalk.formats.writing import write_papers

FORMATS = ["bibtex", "ris", "csl-json", "csv"]
PAPER = make_paper(
    own_id="my list, no. 7",
    ids=["10.1000/a_b;c<1>", "pmid:123", "PMC9", "arXiv:2101.00001", "openalex:W1", "s2:ab"],
    title='50% of "Gödel" & C#: $5 -- a_b {x} in 東京 <i>',
    abstract="First, p<0.05; then @article{x, y} and \\input{z} ER  - end.",
    authors=["García Márquez, Gabriel", "Food and Drug Administration", "Høiby, N."],
    published="2021-03-09",
    venue="Mind & Language",
    volume="12",
    issue="3",
    pages="45-67",
    keywords=["Models, Biological", "sleep"],
    language="en",
    types=["journal article", "research support, non-u.s. gov't"],
    url="https://example.org/~a/b_c?d=1&e=%20--",
    retracted=True,
)
EXTRAS = {"score": "0.91", "reason": "Says so.\nER  - \n100% sure}", "mark": ""}


@pytest.mark.parametrize("format", FORMATS)
def test_our_readers_get_back_exactly_the_paper(read, format):
    assert read(write_papers(format, [(PAPER, EXTRAS)])) == [PAPER]


def test_independent_parsers_read_the_bibtex():
    text = write_papers("bibtex", [(PAPER, EXTRAS)])
    assert not bibtexparser.parse_string(text).failed_blocks
    [entry] = pybtex.database.parse_string(text, "bibtex").entries.values()
    plain = LatexNodes2Text().latex_to_text
    assert entry.type == "article"
    assert plain(entry.fields["title"]) == PAPER.title
    assert plain(entry.fields["abstract"]) == PAPER.abstract
    assert plain(entry.fields["journal"]) == PAPER.venue
    assert [plain(str(person)) for person in entry.persons["author"]] == [*PAPER.authors]
    assert (entry.fields["year"], entry.fields["month"]) == ("2021", "March")
    assert (entry.fields["doi"], entry.fields["url"]) == (PAPER.id_in("doi"), PAPER.url)
    assert "score: 0.91 reason: Says so." in entry.fields["annote"]


def test_an_independent_parser_reads_the_ris():
    [entry] = rispy.loads(write_papers("ris", [(PAPER, EXTRAS)]))
    assert (entry["title"], entry["abstract"]) == (PAPER.title, PAPER.abstract)
    assert (entry["authors"], entry["keywords"]) == ([*PAPER.authors], [*PAPER.keywords])
    assert (entry["start_page"], entry["end_page"], entry["date"]) == ("45", "67", "2021/03/09/")
    assert (entry["doi"], entry["secondary_title"]) == (PAPER.id_in("doi"), PAPER.venue)
    assert "score: 0.91" in entry["notes"]


def test_csl_has_the_standard_variables():
    [item] = json.loads(write_papers("csl-json", [(PAPER, EXTRAS)]))
    assert (item["type"], item["issued"]) == ("article-journal", {"date-parts": [[2021, 3, 9]]})
    assert item["author"][:2] == [
        {"family": "García Márquez", "given": "Gabriel"},
        {"literal": "Food and Drug Administration"},
    ]


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("Ashish Vaswani", "Vaswani, Ashish"),
        ("Griffin DK", "Griffin, D. K."),
        ("Dos Santos H.B.", "Dos Santos, H. B."),
        ("Madeleine van Zuylen", "van Zuylen, Madeleine"),
        ("Roger Pielke Jr", "Pielke Jr, Roger"),
        ("J. LI", "LI, J."),
        ("OpenAI", "OpenAI"),
        ("The ATLAS Collaboration", "The ATLAS Collaboration"),
    ],
)
def test_surnames_come_first(name, written):
    paper = make_paper(title="T", authors=[name])
    assert rispy.loads(write_papers("ris", [(paper, {})]))[0]["authors"] == [written]


def test_bibtex_keys_are_unique_and_depend_on_no_other_paper():
    def keys(papers):
        text = write_papers("bibtex", [(paper, {}) for paper in papers])
        return [*pybtex.database.parse_string(text, "bibtex").entries]

    twins = [
        make_paper(ids=[f"pmid:{n}"], title="The Editorial", authors=["Høiby N"], published="2020")
        for n in (1, 2, 3)
    ]
    assert keys(twins) == [key for paper in twins for key in keys([paper])]
    assert keys(twins[::-1]) == keys(twins)[::-1]
    assert keys(twins)[0].startswith("hoiby2020editorial-")
    assert len(set(keys([*twins, twins[0], make_paper(title="東京")]))) == 5


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "'=1", "\uff1d1"])
def test_no_csv_cell_is_a_formula(read, text):
    paper = make_paper(own_id=text, title=text, authors=[text], venue=text, keywords=[text])
    written = write_papers("csv", [(paper, {"reason": text, text: text})])
    cells = [cell for row in csv.reader(io.StringIO(written)) for cell in row]
    assert not [cell for cell in cells if cell.startswith((*"=+-@\t\r\uff1d",))]
    assert read(written) == [paper]


def test_a_reason_cannot_change_a_papers_ids(read):
    paper = make_paper(title="T", ids=["pmid:1"])
    extras = {"reason": "x\ncitewalk-ids: pmid:2\nPMID: 3\nRetracted: yes"}
    for format in FORMATS:
        [copy] = read(write_papers(format, [(paper, extras)]))
        assert (copy.ids, copy.retracted) == (("pmid:1",), False)


def test_an_empty_export_is_valid():
    assert json.loads(write_papers("csl-json", [])) == []
    assert write_papers("csv", []).startswith("id,title,")
    assert write_papers("bibtex", []) == write_papers("ris", []) == ""


TEXT = st.text("ab Zé東{}\\$%&#_^~-'`\"<>;,@=!?:/+–", min_size=1, max_size=15).filter(str.strip)


@pytest.mark.parametrize("format", FORMATS)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(texts=st.lists(TEXT, min_size=7, max_size=7))
def test_any_text_survives(read, format, texts):
    names = ("own_id", "title", "abstract", "venue", "volume")
    paper = make_paper(
        **dict(zip(names, texts, strict=False)),
        keywords=dict.fromkeys(" ".join(t.split()) for t in texts[5:]),
    )
    written = write_papers(format, [(paper, {"reason": texts[0]})])
    assert [replace(copy, url="") for copy in read(written)] == [paper]
    if format == "bibtex":
        assert len(pybtex.database.parse_string(written, "bibtex").entries) == 1
