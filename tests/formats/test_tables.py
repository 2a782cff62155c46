from datetime import date

import openpyxl
import pytest

from citewalk.core.paper import make_paper
from citewalk.formats.decisions import read_decisions
from citewalk.formats.reading import read_papers
from citewalk.formats.writing import write_papers

CSV = 'Title,Date,PMID\n"Sleep, again",2020-03-15,30922926\nCafé life,2019-11-02,\n'
PAPERS = [
    make_paper(title="Sleep, again", published="2020-03-15", ids=["pmid:30922926"]),
    make_paper(title="Café life", published="2019-11-02"),
]


def dated(first, second):
    return CSV.replace("2020-03-15", first).replace("2019-11-02", second)


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        "sep=;\nTITLE ; date;PubMed ID\nSleep, again;2020-03-15;30922926\nCafé life;2019-11-02\n",
        "PMID\tArticle Title\tDate\n30922926\tSleep, again\t2020-03-15\n\tCafé life\t2019-11-02",
        f"My review\nTitle:,search one\n\n{CSV},,\n\nTotal,,2\n",
        CSV.replace("\nCafé", "\nTitle,Date,PMID\nCafé"),
        CSV.replace("Sleep, again", "Sleep,\nagain"),
        CSV.replace("30922926", '"30,922,926"'),
        CSV.replace("30922926", "30922926.0"),
        CSV.replace("30922926", "3.0922926E+07"),
        dated("15/03/2020", "02/11/2019"),
        dated("3/15/2020", "11/2/2019"),
        dated("15.03.2020", "02.11.2019"),
        dated("43905", "43771"),
        CSV.encode("utf-8-sig"),
        CSV.encode("utf-16"),
        CSV.encode("cp1252"),
    ],
    ids=range(16),
)
def test_a_table_however_it_was_saved(read, content):
    assert read(content) == PAPERS


def test_what_is_uncertain_is_left_out(read):
    [paper] = read("Title,Date,PMID\nT,01/02/2020,3.09E+07\n")
    assert (paper.published, paper.id_in("pmid")) == ("2020", "")


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Hits")
    sheet.append(["My review"])
    sheet.append([None, "Title", "Date", "PMID", "arXiv"])
    sheet.append([None, "Sleep, again", date(2020, 3, 15), 30922926])
    sheet.append([None, "Café life", "2019-11-02", None, None, "a remark"])
    sheet.append([None, None, None, None, 1706.0376])
    sheet.append([None, None, 2001])
    book.save(tmp_path / "hits.xlsx")
    *papers, numbered, problem = read_papers(tmp_path / "hits.xlsx")
    assert (papers, numbered.id) == (PAPERS, "arxiv:1706.03760")
    assert problem.where.endswith("hits.xlsx:Hits:6")


@pytest.mark.parametrize(
    ("cell", "authors"),
    [
        ("Wu, Yi (5897); Li, X.", ("Wu, Yi", "Li, X.")),
        ("Wu Y, Li XK, O'Connor RE.", ("Wu Y", "Li XK", "O'Connor RE")),
        ("Wu, Y., Li, X. K., & van Dam, P.", ("Wu, Y.", "Li, X. K.", "van Dam, P.")),
        ("Yi Wu, Xin Li and Pia Dam", ("Yi Wu", "Xin Li", "Pia Dam")),
        ("Wu, Yi and Li, Xin", ("Wu, Yi", "Li, Xin")),
        ("van Dam, Pia Maria", ("van Dam, Pia Maria",)),
        ("['Yi Wu', 'Xin Li']", ("Yi Wu", "Xin Li")),
        ("Food and Drug Administration", ("Food and Drug Administration",)),
        ("[No author name available]", ()),
    ],
)
def test_lists_of_authors(read, cell, authors):
    assert read(f'title,authors\nT,"{cell}"\n')[0].authors == authors


def test_a_row_number_is_no_id(read):
    assert read("id,title\n1,T\n")[0].id.startswith("local:")


def test_a_table_without_titles_names_its_columns(read):
    [problem] = read("Name,Year\nSleep,2020\n", "refs.csv")
    assert problem.message == 'no title column (found: Name, Year). Rename one to "title".'


def test_a_slipped_row_is_named(read):
    problem, paper = read("title,year\nSleep, again,2020\nNext,2021\n")
    assert (problem.where[-2:], paper.title) == (":2", "Next")
    assert "3 cells under 2 headings" in problem.message


def test_a_stray_quote_swallows_no_row(read):
    papers = read('title,year\n"Open,2019\nNext,2020\n"Two\nlines",2021\n"Last,2022\nEnd,2023\n')
    assert [paper.year for paper in papers] == [2019, 2020, 2021, 2022, 2023]


def test_quotes_in_unquoted_tab_separated_text_stay(read):
    [paper] = read('PT\tAU\tTI\tPY\nJ\tWu, Y\t"Sleep" revisited\t2020\n')
    assert (paper.title, paper.year) == ('"Sleep" revisited', 2020)


@pytest.fixture
def decide(save):
    def decide(text):
        found = read_decisions(save(text, "marks.csv"))
        return [getattr(d, "message", None) or (d.paper, d.mark, d.note) for d in found]

    return decide


def test_decisions_as_people_write_them(decide):
    *decisions, unclear, nameless = decide(
        "Screening\nID;DOI;PMID;Title;Decision;Comment\n1;10.1000/A;;One;Include;fits\n"
        "2;;123;Two;0;\n3;;;Three;MAYBE;\n4;;;Four;;later\ncf:5;;;;FALSE;\n6;;;Six;0.1;\n;;;;yes;\n"
    )
    assert decisions == [
        ("doi:10.1000/a", "yes", "fits"),
        ("pmid:123", "no", ""),
        ("Three", "maybe", ""),
        ("cf:5", "no", ""),
    ]
    assert '"0.1" is not a decision' in unclear
    assert "names no paper" in nameless


def test_decisions_from_asreview(decide):
    text = "record_id,title,included,asreview_label\n0,One,0,1.0\n1,Two,1,-1\n2,Three,1,\n"
    assert decide(text) == [("One", "yes", "")]


def test_decisions_from_rayyan(decide):
    decisions = decide(
        'key,title,notes\nrayyan-1,One,"RAYYAN-INCLUSION: {""Ana""=>""Excluded""} | '
        'RAYYAN-EXCLUSION-REASONS: wrong design"\nrayyan-2,Two,Export Date: 2024\n'
        'rayyan-3,Three,"RAYYAN-INCLUSION: {""Ana""=>""Excluded"", ""Bo""=>""Included""}"\n'
    )
    assert decisions == [("One", "no", "wrong design"), ("Three", "no", ""), ("Three", "yes", "")]


def test_decisions_in_our_own_export_are_the_users_and_never_the_machines(decide):
    papers = [make_paper(own_id=id, title="Editorial") for id in ("7", "8")]
    machine = {"judgement": "yes", "reason": "On topic."}
    marked = [(papers[0], {**machine, "mark": "no"}), (papers[1], {**machine, "mark": ""})]
    assert decide(write_papers("csv", marked)) == [("7", "no", "")]
    [complaint] = decide(write_papers("csv", [(papers[0], machine)]))
    assert complaint.startswith("no mark column")
