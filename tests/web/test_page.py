"""The page, from a request to an export."""

import re

from agents.scripted import make_library
from commands import search
from playwright.sync_api import expect
from web.browsing import (
    PHONE,
    aside,
    browser,
    button,
    card,
    check,
    drop,
    expect_listed,
    expect_mark,
    link,
    listed,
    open_run,
    page,
    press,
    submit,
    wait_for_end,
)
from web.serving import REQUEST, TOKEN, body_of, running

from citewalk.core.spec import Setup

__all__ = ["browser", "check", "page"]


def test_an_example_leads_to_reasons_a_curve_and_a_map_of_every_citation(serve, page, check):
    api = serve(demo=True)
    page.goto(api.url)
    example = page.locator(".example").first
    expect(example).to_be_visible()
    check("home")
    example.click()
    wait_for_end(page)
    best = page.locator(".papers .paper").first
    quote = best.locator("mark").inner_text()
    button(best, "Details").click()
    expect(best.locator(".abstract mark")).to_have_text(quote)
    expect(best).to_contain_text(re.compile(r"How it was found.*Hit \d+ in Library"))
    expect(best.get_by_role("link", name="PDF")).to_have_attribute("href", re.compile("arxiv.org"))
    expect(page.get_by_role("img", name=re.compile(r"\d+ on topic after \d+"))).to_be_visible()
    check("result")

    link(page, "Map").click()
    links = body_of(api.get("/api/runs/last/links"))["links"]
    expect(page.locator(".drawing path")).to_have_count(len(links))
    ends = [id for pair in links for id in pair]
    hub = max(ends, key=ends.count)
    assert len(links) > 100 and ends.count(hub) > 10
    node = page.locator(f'.node[data-id="{hub}"]')
    node.tap()
    expect(page.locator(".drawing path.lit")).to_have_count(ends.count(hub))
    expect(page.locator(".pane .linked a")).to_have_count(ends.count(hub))
    check("map")
    press(page, "Escape")
    expect(node).to_be_focused()
    press(page, "ArrowDown")
    below = page.locator(".node:focus")
    assert below.bounding_box()["y"] > node.bounding_box()["y"]
    id = below.get_attribute("data-id")
    press(page, "Enter", "m")
    expect(page.locator(".pane .paper")).to_have_attribute("data-id", id)
    expect(page.locator(f'.node.maybe[data-id="{id}"]')).to_be_visible()


def test_papers_stream_in_and_a_stop_or_a_reload_loses_nothing(slow_api, gate, page, check):
    page.goto(slow_api.url)
    page.get_by_label("Your request or question").fill(REQUEST)
    button(page, "Dates").click()
    page.get_by_label("From").fill("2019")
    button(page, "Criteria").click()
    page.get_by_label("A paper must not").fill("robotic mice")
    check("options")
    page.reload()
    button(page, "Search").click()
    expect(card(page, "barn")).to_contain_text("Not judged yet")
    expect(page.locator(".understood")).to_contain_text(re.compile("From 2019.*Not robotic mice"))
    check("running")
    with page.expect_response(lambda reply: reply.status == 204):
        button(card(page, "barn"), "Maybe").click()
    page.reload()
    expect_mark(page, "barn", "Maybe")
    button(page, "Stop").click()
    expect(page.locator(".activity")).to_have_text("Stopped")
    button(page, "Resume").click()
    expect(button(page, "Stop")).to_be_visible()
    gate.open()
    wait_for_end(page)
    expect(card(page, "survey")).to_contain_text("Selected. It fits.")
    button(page, "Edit").click()
    expect(page.get_by_label("Your request or question")).to_have_value(REQUEST)
    expect(button(page, "1 criterion")).to_be_visible()


def test_a_live_search_is_stopped_resumed_and_searched_on(serve, standin, server, gate, page):
    api = serve(sources=("pubmed",), selector_model="openai:scripted", base_url=server.url)
    run = api.start("sleep deprivation and memory", depth=0, max_papers=3)
    page.goto(f"{api.url}/#/runs/{run}")
    expect(page.locator(".papers .paper").first).to_contain_text("Not judged yet")
    button(page, "Stop").click()
    expect(page.locator(".activity")).to_have_text("Stopped")
    gate.open()
    button(page, "Resume").click()
    wait_for_end(page)
    expect(page.locator(".tally")).to_contain_text("3 selected")
    selected = set(listed(page)[:3])

    gate.close()
    place = button(page, "Search on").bounding_box()
    page.mouse.click(place["x"] + 40, place["y"] + 10)
    expect(button(page, "Stop")).to_be_visible()
    page.mouse.click(place["x"] + 40, place["y"] + 10)  # the second half of a slow double click
    gate.open()
    wait_for_end(page)
    result = api.result(run)
    new = [p["id"] for p in result["papers"] if {"new", "newly selected"} & set(p["flags"])]
    expect(page.locator(".news")).to_contain_text(f"selected {result['news']['selected']} more")
    link(page, "Show only these").click()
    expect_listed(page, new[:30])
    expect(card(page, new[0]).locator(".tag.newly-selected")).to_be_visible()
    assert not selected & set(new)


def test_the_address_holds_the_list_and_back_undoes_one_step(api, page, check):
    open_run(page, api, depth=0)
    everything = listed(page)
    press(page, "/")
    page.keyboard.type("okafor HUNT")
    page.get_by_label("Sort by").select_option("oldest")
    button(card(page, "captive"), "Details").click()
    with page.context.new_page() as copy:
        copy.goto(page.url)
        expect_listed(copy, ["survey", "captive"])
        expect(button(card(copy, "captive"), "Less")).to_be_visible()
    page.go_back()
    expect(button(card(page, "captive"), "Details")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Sort by")).to_have_value("best")
    expect(page.get_by_label("Filter the papers")).to_have_value("okafor HUNT")
    page.go_back()
    expect_listed(page, everything)

    page.get_by_label("Show", exact=True).select_option("no")
    expect(page.get_by_text("Nothing passes this filter")).to_be_visible()
    button(page, "Why is a paper missing?").click()
    page.get_by_label("The paper's title or id").fill("The avian cochlea")
    button(page, "Explain").click()
    expect(page.get_by_role("dialog")).to_contain_text("Never reached.")
    check("why")
    button(page, "Mark it yes").click()
    expect(card(page, "cochlea")).to_be_focused()
    expect(card(page, "cochlea")).to_contain_text("Added by you")


def test_a_request_that_matches_nothing_shows_no_scores(api, page):
    open_run(page, api, query="zymurgy of owls on Jupiter", max_papers=0)
    expect(page.locator(".group")).to_have_text("None was selected. These came nearest")
    ranks = [f"Rank {place + 1}" for place in range(len(listed(page)))]
    expect(page.locator(".rank")).to_have_text(ranks)


def test_a_dropped_file_can_seed_a_search(api, page):
    page.goto(api.url)
    drop(page, "mine.ris", "TY  - JOUR\nTI  - A survey of how owls hunt\nER  - \n")
    page.get_by_role("button", name="Use as seed papers").click()
    expect(page.locator(".seeds")).to_contain_text("A survey of how owls hunt")
    button(page, "Search").click()
    wait_for_end(page)
    expect(card(page, "survey")).to_contain_text("Your seed")
    expect(card(page, "ears")).to_contain_text("Cited by “A survey of how owls hunt” in 2.1")


def test_a_phone_in_the_dark(api, page, check):
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    page.goto(api.url)
    button(page, "Seed papers").click()
    submit(page, REQUEST)
    wait_for_end(page)
    check("phone-result")
    link(page, "Coverage").click()
    expect(page.get_by_text("Discovery curve")).to_be_visible()
    link(page, "Map").click()
    page.locator('.node[data-id="survey"]').tap()
    expect(page.locator(".pane .linked")).to_contain_text("Asymmetric ears")
    check("phone-map")
    button(page, "Past searches").click()
    check("phone-menu")
    background = "getComputedStyle(document.documentElement).backgroundColor"
    dark = page.evaluate(background)
    button(page, "Switch between light and dark").click()
    page.reload()
    wait_for_end(page)
    assert page.evaluate(background) != dark


def test_failures_say_what_happened(serve, standin, page, check):
    api = serve(sources=("europepmc", "pubmed"), token=TOKEN)
    standin.faults["europepmc"] = "down"
    page.goto(f"{api.url}/#/runs/gone")
    for token, outcome in {"wrong": "That is not the token", TOKEN: "This search is not"}.items():
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_text(outcome)).to_be_visible()
    page.get_by_role("link", name="Start a new search").click()
    submit(page, " ")
    expect(page.get_by_role("alert")).to_contain_text("is empty")
    button(page, "Sources").click()
    page.get_by_label("PubMed").uncheck()
    submit(page, "sleep and memory")
    expect(page.get_by_role("alert")).to_contain_text("No source answered")
    expect(page.locator(".source-states")).to_have_text("Europe PMC (failed)")
    check("failed")


def test_the_page_outlives_its_server(owls, page, check):
    with running(Setup(library=owls)) as api:
        open_run(page, api, depth=0)
    button(page, "Search on").click()
    expect(page.locator(".activity")).to_have_text("Waiting for the server")
    button(card(page, "barn"), "No").click()
    expect(page.get_by_text("The mark was not saved")).to_be_visible()
    expect_mark(page, "barn", None)
    button(card(page, "barn"), "Note").click()
    page.keyboard.type("voles")
    press(page, "Enter")
    expect(card(page, "barn")).to_contain_text("The note was not saved")
    check("offline")
    with running(Setup(library=owls), port=int(api.url.rpartition(":")[2])) as api:
        wait_for_end(page)
        with page.expect_response(lambda reply: reply.status == 204):
            button(page, "Try again").click()
        assert body_of(api.get("/api/runs/last/marks"))["marks"]["barn"]["note"] == "voles"
        api.post("/api/runs/last/resume")  # as another tab would
        expect(page.locator(".news")).to_have_text(re.compile("found no new paper"))


def test_two_thousand_papers_are_drawn_a_screenful_at_a_time(serve, page, tmp_path):
    papers = [{"id": f"p{n}", "title": f"Owls of site{n:04}"} for n in range(2000)]
    library = make_library(tmp_path, papers)
    run = aside(search, "owls", library, "--screen", "--max-papers", 0)["run"]
    page.goto(f"{serve(library=library).url}/#/runs/{run}")
    expect(page.locator(".total")).to_have_text("2,000 papers")
    first = len(listed(page))
    page.keyboard.press("End")
    expect(page.locator(".papers .paper").nth(first)).to_be_attached()
    assert first < len(listed(page)) < 200
    page.get_by_label("Filter the papers").fill("site1999")
    expect_listed(page, ["p1999"])
