"""The evidence table, from the command line, Python, the HTTP API and MCP."""

import asyncio
import csv
import io
import json
import time

import pytest
from agents.scripted import PAPERS, Raw, make_library, prompt_of
from mcp import Client
from openpyxl import Workbook, load_workbook
from qa import trials as corpus
from web.serving import body_of, refusal, running

import citewalk
from citewalk.core.spec import Setup
from citewalk.mcp.server import create_server, open_session
from citewalk.qa.tables.columns import Column, read_columns

SIZE = "n: How many patients were enrolled?"
IDS = ("big", "small", "brief")


def run_of(library, ids=IDS):
    found = citewalk.find_papers("zelomab for gout", library=library, max_papers=0)
    run = citewalk.open_run(found.run)
    for id in ids:
        run.mark(id, "yes")
    return run.id


@pytest.fixture
def run(trials):
    return run_of(trials)


@pytest.fixture
def model(server):
    """Gives the number before "patients", if the passages have one."""

    def read(body):
        counts = {"212": "We enrolled 212 patients", "18": "18 patients were enrolled"}
        found = [(n, quote) for n, quote in counts.items() if quote in prompt_of(body)]
        return "<quote>{1}</quote><answer>{0}".format(*found[0]) if found else "<answer>unknown"

    server.replies["ask"] = read
    return {"model": "openai:scripted", "base_url": server.url}


def values(table, name="n"):
    rows = table["rows"] if isinstance(table, dict) else table.to_dict()["rows"]
    return {row["id"]: row["cells"][name].get("value") for row in rows}


def test_with_no_model_each_cell_has_its_quote_and_place_or_is_not_stated(command, run, tmp_path):
    outcome = command("extract", run, "--column", SIZE, "--format", "json")
    table = outcome.json
    assert table["columns"] == ["n"]
    assert values(table) == {"big": "212", "small": "18", "brief": None}
    rows = {row["id"]: row for row in table["rows"]}
    cell = rows["big"]["cells"]["n"]
    assert (cell["quote"], cell["section"], cell["page"]) == (corpus.ENROLLED, "Methods", 2)
    assert (cell["by"], rows["brief"]["read"]) == ("built-in", "abstract")
    assert "No full text was at hand for 1 paper of 3" in outcome.err
    assert "not stated" in command("extract", "last").out

    command(
        "extract",
        run,
        "--correct",
        "small|n|17",
        "--correct",
        "brief | N | =1+1",
        "--output",
        tmp_path / "t.xlsx",
    )
    sheet = load_workbook(tmp_path / "t.xlsx").active
    assert {cell.data_type for row in sheet for cell in row if cell.value} == {"s"}
    assert {cell.value for cell in sheet["C"]} == {"n", "212", "17", "=1+1"}
    text = command("extract", run, "--format", "csv").out
    lines = {line["id"]: line for line in csv.DictReader(io.StringIO(text))}
    assert (lines["brief"]["n"], lines["brief"]["n: by"]) == ("'=1+1", "user")
    assert (lines["big"]["n: place"], lines["small"]["title"][:2]) == ("Methods, p. 2", "'=")


def test_a_correction_outranks_and_survives_every_rerun(run, model, server):
    citewalk.extract(run, [SIZE], **model)
    stored = citewalk.open_table(run)
    stored.correct("big", "n", "210")
    stored.correct("small", "n", None)
    table = citewalk.extract(run, {"N": "How many patients took part?"}, **model)
    assert values(table, "N") == {"big": "210", "small": None, "brief": None}
    assert "keeps 2 corrections" in table.warnings[-1]
    stored.remove("n")
    assert values(citewalk.extract(run, SIZE))["big"] == "210"
    stored.reset("big", "n")
    [cell] = (row.cells["n"] for row in stored.read().rows if row.id == "big")
    assert (cell.value, cell.by) == ("212", "openai:scripted")  # no weaker tier has replaced it
    assert len(server.asked("ask")) == 3 + 1


def test_what_was_read_before_a_failure_is_kept_and_the_rest_resumed(run, model, server):
    server.gate = lambda body: "small trial" in prompt_of(body) and Raw("prompt too long", 400)
    table = citewalk.extract(run, [SIZE], **model)
    assert table.pending == 1 and "Not read yet: 1 cell" in table.warnings[-1]
    assert table.export("csv").count(b"not stated") == 1
    server.gate, asked = lambda body: None, len(server.requests)
    assert values(citewalk.extract(run, **model))["small"] == "18"
    assert len(server.requests) == asked + 1


def test_a_full_text_that_arrives_later_is_read_and_an_invention_is_not_stated(
    tmp_path, model, server
):
    big = corpus.PAPERS[0]
    library = make_library(tmp_path, [big | {"full_text": []}, PAPERS[1]])
    run, read = run_of(library, ["big"]), server.replies["ask"]
    server.replies["ask"] = "<quote>We had 77 patients.</quote><answer>77</answer>"
    table = citewalk.extract(run, [SIZE], **model)
    assert values(table) == {"big": None} and "does not bear out" in table.warnings[0]
    server.replies["ask"] = read
    citewalk.import_papers([big], library, vectors=False)
    assert values(citewalk.extract(run, **model)) == {"big": "212"}
    with citewalk.open_library(library) as stored:
        stored.remove_import(next(each.id for each in stored.imports() if each.full_texts))
    assert values(citewalk.extract(run, **model)) == {"big": None}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--column", "n"], '"n" has no question'),
        (["--column", "n:  ?"], '"n" has no question'),
        (["--column", "How many patients?"], "has no name"),
        (["--column", SIZE, "--column", "N: Which drug?"], "Two columns"),
        (["--column", "d: Which design? [open | open]"], "different choices"),
        (["--column", SIZE, "--format", "xlsx"], "--output"),
        (["--column", SIZE, "--output", "t.xls"], ".xlsx"),
        (["--remove", "n"], 'no column "n"'),
        ([], "no column yet"),
    ],
)
def test_wrong_usage(command, run, options, message):
    outcome = command("extract", run, *options)
    assert outcome.status == 2 and message in outcome.err


ROWS = [["n", "How many: in all?", ""], ["design", "Which design?", "open | blind"]]
FILES = {
    "lines": "# mine\r\nn: How many: in all?\r\n\r\ndesign:Which design? [open|blind]\r\n",
    "csv": "My columns\nName;Question;Choices\n" + "".join(";".join(row) + "\n" for row in ROWS),
    "json": json.dumps({"n": ROWS[0][1], "design": "Which design? [open | blind]"}),
}


@pytest.mark.parametrize("kind", [*FILES, "xlsx"])
def test_a_file_of_columns(tmp_path, kind):
    if kind == "xlsx":
        book = Workbook()
        for row in [["name", "question", "choices"], *ROWS]:
            book.active.append(row)
        book.save(tmp_path / "columns")
    else:
        (tmp_path / "columns").write_text(FILES[kind], "utf-16" if kind == "lines" else "utf-8-sig")
    assert read_columns(tmp_path / "columns") == [
        Column("n", "How many: in all?"),
        Column("design", "Which design?", ("open", "blind")),
    ]


def test_over_http(run, trials, model):
    path = f"/api/runs/{run}/table"
    with running(Setup(library=trials, **model)) as api:
        assert "no question" in refusal(
            api.post(path, json={"columns": [{"name": "n", "question": ""}]}), 400
        )
        body_of(api.post(path, json={"columns": [{"name": "n", "question": SIZE[3:]}]}), 202)
        while (table := body_of(api.get(path)))["running"]:
            time.sleep(0.02)
        assert (values(table)["big"], table["pending"], table["error"]) == ("212", 0, None)
        cell = {"paper": "brief", "column": "n", "value": "40"}
        assert values(body_of(api.post(f"{path}/cells", json=cell)))["brief"] == "40"
        file = api.get(f"{path}/export", params={"format": "xlsx"})
        assert load_workbook(io.BytesIO(file.content)).active.max_row == 4
        answer = body_of(api.post("/api/answers", json={"question": SIZE[3:], "run": run}))
        assert answer["evidence"][0]["page"] == 2
        assert body_of(api.post(f"{path}/remove", json={"column": "n"}))["columns"] == []


def test_over_mcp_where_a_persons_correction_stays(run, trials, model):
    async def use(session):
        async with Client(create_server(session)) as client:
            await client.call_tool("extract_table", {"run": run, "columns": [SIZE]})
            citewalk.open_table(run).correct("big", "n", "210")
            cells = ({"run": run, "paper": id, "column": "n", "value": "5"} for id in IDS[:2])
            refused = [(await client.call_tool("correct_cell", each)).is_error for each in cells]
            return refused, await client.call_tool("extract_table", {"run": run})

    with open_session(Setup(library=trials, **model)) as session:
        refused, table = asyncio.run(use(session))
    assert refused == [True, False]
    assert values(table.structured_content) == {"big": "210", "small": "5", "brief": None}
