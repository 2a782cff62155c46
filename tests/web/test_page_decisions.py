"""Marks, notes and deletions on the page: none may be lost, and none land on the wrong thing."""

import re

from playwright.sync_api import expect
from web.browsing import (
    browser,
    button,
    card,
    check,
    downloaded,
    expect_listed,
    expect_mark,
    link,
    listed,
    open_run,
    page,
    press,
    wait_for_end,
)
from web.serving import REQUEST, body_of

__all__ = ["browser", "check", "page"]


def saving(page):
    return page.expect_response(lambda reply: reply.status == 204)


def held(api, run):
    marks = body_of(api.get(f"/api/runs/{run}/marks"))["marks"]
    return {id: (each["mark"], each["note"]) for id, each in marks.items()}


def note(page, id):
    return card(page, id).get_by_label("Your note")


def test_the_run_that_was_clicked_is_deleted_and_can_be_brought_back(api, page, check):
    older = open_run(page, api)
    button(card(page, "barn"), "Yes").click()
    button(page, "Edit").click()
    page.get_by_label("Your request or question").fill(f"{REQUEST}, since 2020")
    press(page, "Enter")
    expect(page.locator(".past li")).to_have_count(2)
    wait_for_end(page)

    def delete_top_row():
        page.locator(".past li").first.get_by_role("button").click()
        button(page, "Delete").click()

    delete_top_row()
    expect(page.locator(".past a")).to_have_text([REQUEST])
    assert [each["run"] for each in body_of(api.get("/api/runs"))] == [older]
    delete_top_row()
    expect(page.locator(".past li")).to_have_count(0)
    button(page, "Deleted searches").click()
    marked = page.locator(".row").filter(has_text="1 mark")
    expect(marked).to_be_visible()
    check("deleted")
    button(marked, "Bring back").click()
    expect_mark(page, "barn", "Yes")


def test_u_undoes_the_last_decision_and_leaves_the_next_paper_alone(api, page):
    result = api.search()
    run, (first, second, *_) = result["run"], [paper["id"] for paper in result["papers"]]
    api.mark(run, second, "maybe", "ask Ben")
    page.goto(f"{api.url}/#/runs/{run}")
    expect_mark(page, second, "Maybe")
    above = listed(page)[listed(page).index(second) - 1] if listed(page)[0] != second else first
    card(page, above).focus()
    press(page, "y", "u")
    expect(page.get_by_text("Undone.")).to_be_visible()
    expect(card(page, above)).to_be_focused()
    expect_mark(page, above, None)
    assert held(api, run) == {second: ("maybe", "ask Ben")}


def test_screening_by_keyboard_then_searching_on(api, page, check):
    run = open_run(page, api)
    order = listed(page)
    press(page, *"jnykc")
    page.keyboard.type("just my kind")
    press(page, "Enter")
    expect(page.get_by_text("2 new marks")).to_be_visible()
    assert listed(page) == order  # nothing moves under the user's hands
    check("marked")
    press(page, "/")
    page.keyboard.type("my kind")
    expect_listed(page, [order[1]])
    page.go_back()
    button(page, "Search on from them").click()
    expect(page.locator(".news")).to_be_visible()
    expect(page.locator(".papers .paper").first).to_contain_text("Marked yes.")
    assert held(api, run) == {order[0]: ("no", ""), order[1]: ("yes", "just my kind")}
    assert listed(page)[-1] == order[0]
    press(page, "?")
    expect(page.get_by_role("dialog")).to_contain_text("Next and previous paper")


def test_a_mark_never_changes_a_note_and_every_tab_shows_what_the_server_holds(api, page):
    run = open_run(page, api)
    button(card(page, "barn"), "Yes").click()
    button(card(page, "barn"), "Note").click()
    page.keyboard.type("first thought")
    button(card(page, "barn"), "Yes").click()
    expect_mark(page, "barn", None)

    other = page.context.new_page()
    other.goto(page.url)
    expect(note(other, "barn")).to_have_value("first thought")
    with saving(page):
        note(page, "barn").fill("second thought")
        press(page, "Enter")
    note(other, "barn").focus()  # passing through an old note must not save it
    with saving(other):
        button(card(other, "barn"), "No").click()
    assert held(api, run) == {"barn": ("no", "second thought")}
    expect(note(other, "barn")).to_have_value("second thought")
    expect_mark(page, "barn", "No")

    note(page, "barn").fill("typed, then the page was left")
    link(page, "New search").dispatch_event("click")
    expect(note(other, "barn")).to_have_value("typed, then the page was left")


def test_a_filtered_export_holds_what_the_filter_says(api, page, check):
    run = api.search()["run"]
    for id in ("survey", "barn", "captive"):
        api.mark(run, id, "yes")
    page.goto(f"{api.url}/#/runs/{run}?show=yes&sort=newest")
    expect_listed(page, ["captive", "survey", "barn"])
    button(card(page, "survey"), "No").click()
    expect(button(page, "Update the list")).to_be_visible()
    button(page, "Export").click()
    expect(page.get_by_label("The list as filtered (2)")).to_be_checked()
    check("export")
    api.mark(run, "ears", "yes")  # in another tab, just now
    text = downloaded(page, page.get_by_role("button", name="RIS"))
    assert re.findall(r"TI  - (\w+)", text) == ["Captive", "Barn", "Asymmetric"]
