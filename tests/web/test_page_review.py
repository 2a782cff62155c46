"""A review on the page: its conditions and searches, screening, a team, and its record."""

import re

from agents.scripted import PAPERS, make_library
from playwright.sync_api import expect
from web.browsing import (
    PHONE,
    browser,
    button,
    card,
    check,
    downloaded,
    expect_mark,
    link,
    open_run,
    page,
    press,
    submit,
    wait_for_end,
)
from web.serving import REQUEST, body_of

__all__ = ["browser", "check", "page"]


def screen(page, *keys):
    """Gives the title of the paper that each key decided on."""
    titles = []
    for key in keys:
        titles.append(page.locator(".focused h3").inner_text())
        press(page, key)
        expect(page.locator(".focused h3").filter(has_text=titles[-1])).to_have_count(0)
    return titles


def test_conditions_are_edited_and_a_further_search_keeps_the_marks(serve, page, check, tmp_path):
    api = serve(library=make_library(tmp_path, PAPERS))
    page.goto(api.url)
    submit(page, f"{REQUEST}, excluding surveys")
    wait_for_end(page)
    expect(page.locator(".understood")).to_contain_text("Not surveys")
    expect(card(page, "survey")).to_contain_text("Not selected.")
    button(card(page, "barn"), "Yes").click()
    button(page, "Edit the conditions").click()
    page.get_by_label("Condition 1", exact=True).fill("captive owls")
    check("conditions")
    button(page, "Judge again").click()
    expect(card(page, "captive").locator(".checks .no")).to_contain_text("captive owls (fails)")
    expect(card(page, "captive")).to_have_attribute("data-verdict", "no")
    wait_for_end(page)

    link(page, "Review").click()
    button(page, "Add a search").click()
    submit(page, "quiet feathers")
    expect(card(page, "feathers")).to_be_visible()
    expect_mark(page, "barn", "Yes")
    assert len(body_of(api.get("/api/runs"))) == 1
    wait_for_end(page)
    api.upload("imports", "new.jsonl", '{"id": "snowy", "title": "How snowy owls hunt"}')
    link(page, "Review").click()
    button(page, "Look for newer papers").click()
    link(page, "Show only these").click()
    expect(card(page, "snowy").locator(".tag.new")).to_be_visible()


def test_filters_are_given_beneath_the_box(api, page):
    page.goto(api.url)
    button(page, "Filters").click()
    page.get_by_label("Is cited by").fill("A survey of how owls hunt")
    submit(page, "ears")
    wait_for_end(page)
    expect(page.locator(".understood")).to_contain_text("Cited by")
    expect(card(page, "ears")).to_be_visible()
    expect(card(page, "cochlea")).to_have_count(0)


def test_two_screeners_decide_blind_and_the_owner_settles_their_conflict(api, page, check):
    run = open_run(page, api, depth=0)
    link(page, "Review").click()
    page.get_by_label("Name", exact=True).fill("Owl review")
    page.get_by_label("Reasons for exclusion").fill("not wild\nno data")
    button(page, "Save").click()
    expect(page.locator("h1")).to_have_text("Owl review")
    expect(link(page, "Conflicts")).to_have_count(0)

    def invite(name):
        page.get_by_label("A screener's name").fill(name)
        press(page, "Enter")
        tab = page.context.new_page()
        tab.goto(page.get_by_label("The link").input_value())
        press(page, "Escape")
        expect(tab.locator(".focused")).to_be_visible()
        assert "screener_" not in tab.url
        expect(tab.locator(".sidebar")).to_contain_text(f"Screening as {name}")
        return tab

    ada, ben = invite("Ada"), invite("Ben")
    ben.set_viewport_size(PHONE)
    expect(button(ada, "Search on")).to_have_count(0)
    [disputed] = screen(ada, "y")
    expect(ada.locator(".progress")).to_contain_text("1 decided")
    link(ben, "Papers").click()
    expect(ben.locator(".papers .paper").first).to_be_visible()
    expect(ben.locator(".papers [aria-pressed=true]")).to_have_count(0)
    link(ben, "Screen").click()
    expect(ben.locator(".focused h3")).to_have_text(disputed)
    check("phone-screen", ben)
    button(ben, "Not wild").tap()

    link(page, "Conflicts 1").click()
    expect(page.locator(".votes li")).to_have_text(["Ada: yes", "Ben: no, not wild"])
    expect(page.locator(".agreement")).to_contain_text("0% agreed, 0 of 1")
    check("conflicts")
    button(page, "No").click()
    expect(page.get_by_text("No conflicts")).to_be_visible()
    [mark] = body_of(api.get(f"/api/runs/{run}/marks"))["marks"].values()
    assert (mark["mark"], mark["reason"]) == ("no", "not wild")

    link(page, "Review").click()
    diagram = page.locator(".diagram img")
    expect(diagram).to_have_attribute("alt", re.compile(r"not wild \(n\s=\s1\)"))
    expect(diagram).not_to_have_js_property("naturalWidth", 0)
    check("review")
    button(page.locator("li").filter(has_text="Ben"), "Revoke the link").click()
    expect(ben.get_by_text("has been revoked").first).to_be_visible()


def test_one_person_screens_both_stages_and_moves_the_review(api, page, check, tmp_path):
    run = open_run(page, api, depth=0)
    link(page, "Screen").click()
    kept, mistake = screen(page, "y", "y")
    press(page, "u")
    expect(page.locator(".focused h3")).to_have_text(mistake)
    press(page, "c")
    page.keyboard.type("off topic")
    press(page, "Enter")
    screen(page, "n")
    expect(page.locator(".progress")).to_contain_text("2 decided · 1 included")
    expect(page.locator(".stopping")).to_contain_text("not of the literature")
    check("screen")
    button(page, "Full text").click()
    assert screen(page, "y") == [kept]
    expect(page.get_by_text("Nothing is left to screen")).to_be_visible()
    marks = body_of(api.get(f"/api/runs/{run}/marks"))["marks"].values()
    assert {(each["mark"], each["stage"], each["note"]) for each in marks} == {
        ("yes", "full-text", ""),
        ("no", "abstract", "off topic"),
    }
    button(page, "Export").click()
    page.get_by_label("Included by people").check()
    text = downloaded(page, page.get_by_role("button", name="RIS"))
    assert re.findall(r"TI  - (.*\S)", text) == [kept]

    link(page, "Review").click()
    with page.expect_download() as download:
        button(page, "Whole review").click()
    download.value.save_as(file := tmp_path / download.value.suggested_filename)
    link(page, "New search").click()
    with page.expect_file_chooser() as chooser:
        button(page, "Import a file").click()
    chooser.value.set_files(file)
    button(page, "Open the review").click()
    expect(page.locator(".paper[data-mark=yes]")).to_contain_text("yes on its full text")
