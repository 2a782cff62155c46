"""Answers and the evidence table on the page."""

import csv
import io

from filelock import FileLock
from playwright.sync_api import expect
from web.browsing import browser, button, check, downloaded, link, open_run, page, submit

from citewalk.core.settings import Settings, load
from citewalk.models.checkpoints import prepared_folder

__all__ = ["browser", "check", "page"]

PREY = "What is the main prey of barn owls?"


def test_a_question_is_answered_kept_and_deleted(api, page, check):
    page.goto(api.url)
    submit(page, PREY)
    expect(page.locator(".answer-text")).to_contain_text("field vole")
    page.route("**/api/answers", lambda route: route.abort())
    page.reload()
    expect(page.locator("blockquote mark").first).to_contain_text("field vole")
    expect(page.get_by_role("meter")).to_be_visible()
    expect(page.locator(".source").first).to_contain_text("Abstract")
    check("answer")
    page.unroute("**/api/answers")
    link(page, "New search").click()
    submit(page, "How many owls hunt by day?")
    expect(page.get_by_text("No sure answer was found")).to_be_visible()
    expect(page.get_by_text("Nearest passages")).to_be_visible()
    page.get_by_role("button", name="Delete “How many").click()
    button(page, "Delete").click()
    expect(page.locator(".past a")).to_have_text([PREY])
    submit(page, "Do barn owls hunt in darkness?")
    expect(page.locator(".answer-text")).to_have_text("Yes")
    expect(page.locator(".evidence.for")).to_contain_text("darkness")


def test_a_model_that_is_not_ready_is_named_and_holds_up_no_search(
    serve, owls, page, tmp_path, monkeypatch
):
    reader = str(tmp_path / "reader")
    (tmp_path / "reader").mkdir()
    monkeypatch.setenv("CITEWALK_READER_MODEL", reader)
    api = serve(library=owls)
    with FileLock(prepared_folder(reader, "span", load(Settings).models_dir) / "lock"):
        page.goto(api.url)
        submit(page, PREY)
        expect(page.get_by_text(f"Preparing the model {reader}.")).to_be_visible()
        assert api.search()["papers"]
    expect(page.get_by_role("alert")).to_contain_text("lacks config.json")
    assert api.get("/api/preparations").json() == []


def test_each_item_of_a_list_has_its_own_evidence(serve, owls, server, page):
    server.replies["ask"] = "<answer>field vole; robotic mice</answer>"
    page.goto(serve(library=owls, model="openai:scripted", base_url=server.url).url)
    button(page, "Answer a question").click()
    submit(page, "List the animals that owls hunt.")
    expect(page.locator(".answer-items li")).to_have_text(["field vole", "robotic mice"])
    expect(page.locator(".evidence").last).to_contain_text("Captive owls hunt robotic mice")


def test_a_cell_of_the_table_is_corrected_and_survives_a_rerun(api, page, check):
    run = open_run(page, api, depth=0)
    for id in ("barn", "survey"):
        api.mark(run, id, "yes")
    link(page, "Table").click()
    button(page, "Add a column").click()
    page.get_by_label("Name").fill("Prey")
    page.get_by_label("Question").fill(PREY)
    button(page, "Read the papers").click()
    cell = page.get_by_role("row").filter(has_text="Barn owls hunt voles").locator(".cell")
    expect(cell.locator("b")).to_contain_text("field vole")
    expect(cell.locator("q")).to_contain_text("The main prey")
    cell.click()
    page.get_by_label("Value").fill("Microtus agrestis")
    check("cell")
    button(page, "Save").click()
    expect(cell).to_contain_text("Corrected by you")
    button(page, "Edit Prey").click()
    page.get_by_label("Question").fill("What do barn owls eat?")
    button(page, "Read the papers").click()
    expect(page.get_by_role("columnheader").last).to_contain_text("What do barn owls eat?")
    expect(page.get_by_text("Not read yet")).to_have_count(0)
    check("table")
    rows = csv.DictReader(io.StringIO(downloaded(page, button(page, "CSV")).lstrip("\ufeff")))
    assert {row["id"]: row["Prey"] for row in rows}["barn"] == "Microtus agrestis"

    api.mark(run, "barn", "no")
    link(page, "Papers").click()
    button(page, "Ask the selected papers").click()
    submit(page, PREY)
    expect(page.locator(".answer")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text("field vole")
