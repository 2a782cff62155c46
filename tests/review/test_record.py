"""One review of many searches, and the counts that its record gives."""

import random
import re

from commands import citewalk, ids, search, write_jsonl
from lxml import etree
from review.helpers import QUERY, do, mark, marks, papers, runs, table

import citewalk as api


def flow(report):
    rows = re.findall(r"^\| (Databases|Other)[^|]*\| ([^|]+) \| (\d+) \|$", report, re.MULTILINE)
    return {route: {stage: int(n) for of, stage, n in rows if of == route} for route, _, _ in rows}


def study(number):
    return {
        "doi": f"10.5555/{number}",
        "title": f"Sleep in cohort {number}",
        "published": str(2000 + number % 20),
    }


def test_the_counts_are_those_of_the_files_however_often_the_run_goes_on(tmp_path):
    files = [
        write_jsonl(tmp_path / "scopus.jsonl", map(study, range(100))),
        write_jsonl(tmp_path / "pubmed.jsonl", map(study, range(70, 120))),
    ]
    api.import_papers(files, tmp_path / "library", vectors=False)
    search(
        "sleep",
        tmp_path / "library",
        "--screen",
        "--after",
        2001,
        "--effort",
        "quick",
        "--max-papers",
        0,
    )
    runs("update", "last")
    runs("resume", "last", "--max-papers", 0)
    report = do("report", "last").out
    [counts] = flow(report).values()
    assert counts["Records identified"] == 150 and counts["Records identified: pubmed.jsonl"] == 50
    assert counts["Removed before screening: Duplicates"] == 30
    assert counts["Removed before screening: Outside the filters"] == 6
    assert "identified 150 records in scopus.jsonl (100) and pubmed.jsonl (50)" in report
    assert f"| {files[0].stat().st_size} | 100 |" in report and "| Update |" in report


def test_further_searches_and_files_share_one_pool_and_its_decisions(library, tmp_path):
    first = search(QUERY, library, "--name", "Sleep review", "--max-papers", 0)
    mark("mice", "no", "--note", "animals")
    assert "is named" in citewalk(
        "search", "x y", "--library", library, "--name", "sleep REVIEW"
    ).error(1)
    into = ("--into", "sleep review", "--max-papers", 0, "--top", 99, "--format", "json")
    second = citewalk("search", "corrosion of steel", *into).json
    assert (second["run"], second["query"]) == (first["run"], QUERY) and len(
        runs("list")["runs"]
    ) == 1
    assert [p["id"] for p in second["papers"] if "new" in p["flags"]] == ["steel"]
    records = [
        {"id": "mice", "title": "Bridges of Paris"},
        {"title": "Sleep", "doi": "10.5555/sleep.1"},
    ]
    records[1]["title"] = papers()["sleep"]["title"]
    export = write_jsonl(tmp_path / "embase.jsonl", records)
    assert "Added 1 new paper" in do("add", "last", export).err
    assert "already" in citewalk("runs", "add", "last", export).error(1)
    assert marks() == {"mice": ("no", "animals")} and "Bridges" not in papers()["mice"]["title"]
    report = do("report", "last").out
    counts = flow(report)
    assert counts["Databases"]["Records identified: embase.jsonl"] == 2
    assert counts["Databases"]["Removed before screening: Duplicates"] == 1
    assert counts["Other"]["Records identified: Citation searching"] > 0
    assert "Further search: corrosion of steel" in report and f"| {QUERY} | library" in report


def test_new_conditions_replace_a_review_s_own(library):
    assert "survey" in ids(search(QUERY, library, "--max-papers", 5, "--top", 5))
    result = citewalk(
        "search", "--into", "last", "--must-not", "surveys", "--max-papers", 0, "--format", "json"
    ).json
    assert result["understood"]["must_not"] == ["surveys"] and result["counts"]["judged"] == 5
    assert "survey" not in ids(result) != []


def test_the_flow_adds_up_whatever_is_decided(library):
    result = api.find_papers(QUERY, library=library, max_papers=4, languages="en", like="solver")
    chance, pool = random.Random(0), [paper.id for paper in result.candidates] + ["steel"]
    for step in range(120):
        run = api.open_run(result.run, by=chance.choice(["", "Ana", "Ben"]) if step > 40 else "")
        verdict = chance.choice(["yes", "yes", "no", "no", "maybe", None])
        reason = chance.choice(["", "animals", "not retrieved"]) if verdict == "no" else ""
        stage = "full-text" if step > 15 and chance.random() < 0.4 else "abstract"
        run.mark(chance.choice(pool), verdict, stage=stage, reason=reason)
        distinct = 0
        for counts in flow(run.report(diagram=False)).values():
            stages = {stage: n for stage, n in counts.items() if ":" not in stage}
            left = stages.pop("Records identified")
            distinct += left - counts.get("Removed before screening: Duplicates", 0)
            for stage, number in stages.items():
                if re.search("screened by|sought|assessed for|[Ii]ncluded", stage):
                    assert number == left, (step, counts)
                else:
                    left -= number
                parts = [n for name, n in counts.items() if name.startswith(f"{stage}: ")]
                assert sum(parts) == number or not parts
        assert distinct == len(run.load().candidates)


def test_the_diagram_is_svg_in_which_a_reason_stays_text(run, tmp_path):
    rows = [("sleep", "yes", "abstract", ""), ("mice", "no", "full text", "<b>Rats & mice</b>")]
    mark("--file", table(tmp_path / "d.csv", ("id", "mark", "stage", "exclusion reason"), *rows))
    do("report", "last", "--output", tmp_path / "flow.svg")
    texts = [
        " ".join(text.split()) for text in etree.parse(tmp_path / "flow.svg").getroot().itertext()
    ]
    assert {
        "<b>Rats & mice</b> (n = 1)",
        "Records identified (n = 12)",
        "Not yet assessed (n = 1)",
    } <= set(texts)
    assert "[flow]: data:image/svg+xml;base64," in do("report", "last").out


def test_a_supplement_s_abstracts_stay_apart_and_a_corrected_file_counts_once(tmp_path):
    names = [
        ("Owls at night", "Okafor, A"),
        ("Steel in seawater", "Rossi, M"),
        ("Naps in pilots", "Li, X"),
    ]
    abstracts = [{"doi": "10.5555/suppl", "title": t, "authors": [a]} for t, a in names]
    for year in ("2001", "2002"):
        file = write_jsonl(tmp_path / "a.jsonl", [study(1) | {"published": year}, study(2)])
        api.import_papers(file, tmp_path / "library", vectors=False, replace=True)
    search("sleep", tmp_path / "library", "--screen", "--max-papers", 0)
    assert (
        "Added 3 new papers" in do("add", "last", write_jsonl(tmp_path / "b.jsonl", abstracts)).err
    )
    assert "5 records in b.jsonl (3) and a.jsonl (2), and removed 0" in do("report", "last").out


def test_greek_letters_and_umlauts_may_be_spelt_out(tmp_path):
    place = {"published": "2015", "volume": "12", "issue": "3", "venue": "Cytokine"}
    records = [
        {"title": f"TNF-{sign} and sleep loss in shift workers", "authors": [name], **place}
        for sign, name in (("α", "Müller, Jörg"), ("alpha", "Mueller J."))
    ]
    assert api.import_papers(records, tmp_path / "library", vectors=False).merged == 1


def test_a_review_that_began_with_a_boolean_query_is_judged_by_its_first_plain_request(library):
    assert "steel" in ids(search("corrosion OR seawater", library))
    result = citewalk("search", QUERY, "--into", "last", "--top", 50, "--format", "json").json
    verdicts = {paper["id"]: paper["judgement"] for paper in result["papers"]}
    assert verdicts["steel"] == "no" != verdicts["sleep"]
