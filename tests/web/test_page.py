import re
from concurrent.futures import ThreadPoolExecutor

from agents.scripted import make_library
from commands import search
from playwright.sync_api import expect
from web.browsing import (
    PHONE,
    browser,
    button,
    card,
    check,
    drop,
    listed,
    page,
    submit,
    wait_for_end,
)
from web.serving import REQUEST, TOKEN, paper, running

from citewalk.core.spec import Setup

__all__ = ["browser", "check", "page"]


def aside(function, *arguments):
    """The command line needs a thread without Playwright's event loop."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(function, *arguments).result()


def open_run(page, api, **options):
    run = api.search(**options)["run"]
    page.goto(f"{api.url}/#/runs/{run}")
    wait_for_end(page)
    return run


def test_an_example_leads_to_reasons_a_curve_and_a_map(serve, page, check):
    page.goto(serve(demo=True).url)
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
    expect(page.get_by_role("img", name=re.compile(r"\d+ selected after \d+"))).to_be_visible()
    check("result")
    title = best.locator("h3").inner_text()
    button(page, "Map").click()
    expect(page.get_by_text("Through citations")).to_be_visible()
    check("map")
    page.locator(".canvas").click(position={"x": 330, "y": 17})  # the first search's first paper
    expect(page.get_by_role("dialog").locator("h3")).to_have_text(title)
    check("paper")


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
    with page.expect_response("**/marks"):
        button(card(page, "barn"), "Maybe").click()
    page.reload()
    expect(button(card(page, "barn"), "Maybe")).to_have_attribute("aria-pressed", "true")
    button(page, "Stop").click()
    expect(page.locator(".activity")).to_have_text("Stopped")
    check("stopped")
    button(page, "Resume").click()
    expect(button(page, "Stop")).to_be_visible()
    gate.open()
    wait_for_end(page)
    expect(card(page, "survey")).to_contain_text("Selected. It fits.")
    button(page, "Edit").click()
    expect(page.get_by_label("Your request or question")).to_have_value(REQUEST)
    expect(button(page, "1 criterion")).to_be_visible()


def test_screening_by_keyboard_then_searching_on(api, page, check):
    run = open_run(page, api)
    order = listed(page)
    for key in "jnymku":
        page.keyboard.press(key)
    expect(page.get_by_text("2 new marks")).to_be_visible()
    assert listed(page) == order  # nothing moves under the user's hands
    page.keyboard.press("k")
    page.keyboard.press("Enter")
    page.get_by_label("Your note").fill("just my kind")
    check("marked")
    button(page, "Search on from them").click()
    expect(page.locator(".papers .paper").first).to_contain_text("You said yes. just my kind")
    wait_for_end(page)
    result = api.result(run)
    assert [paper(result, id)["mark"] for id in order[:3]] == ["no", "yes", None]
    assert listed(page)[-1] == order[0]
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Next and previous paper")


def test_filter_sort_export_and_why(api, page, check):
    open_run(page, api, depth=0)
    page.get_by_label("Filter the papers").fill("okafor HUNT")
    page.get_by_label("Sort by").select_option("Newest")
    page.reload()
    wait_for_end(page)
    assert listed(page) == ["captive", "survey"]
    button(page, "Export").click()
    page.get_by_label("The list as filtered (2)").check()
    check("export")
    with page.expect_download() as download:
        page.get_by_role("button", name="RIS").click()
    titles = re.findall(r"TI  - (\w+)", download.value.path().read_text(encoding="utf-8"))
    assert titles == ["Captive", "A"] and download.value.suggested_filename.endswith(".ris")
    page.get_by_label("Show", exact=True).select_option("Marked no")
    check("filtered-out")
    button(page, "Clear the filter").click()
    button(page, "Why is a paper missing?").click()
    page.get_by_label("The paper's title or id").fill("The avian cochlea")
    button(page, "Explain").click()
    expect(page.get_by_role("dialog")).to_contain_text("Never reached.")
    check("why")
    button(page, "Mark it yes").click()
    expect(card(page, "cochlea")).to_contain_text("Added by you")


def test_a_question_is_answered_kept_and_deleted(api, page, check):
    page.goto(api.url)
    submit(page, "What is the main prey of barn owls?")
    expect(page.locator(".answer-text")).to_contain_text("field vole")
    page.route("**/api/answers", lambda route: route.abort())
    page.reload()
    expect(page.locator("blockquote mark")).to_contain_text("field vole")
    check("answer")
    page.unroute("**/api/answers")
    page.get_by_role("link", name="New search").click()
    submit(page, "What is the capital of Peru?")
    expect(page.get_by_text("No paper gave an answer")).to_be_visible()
    page.get_by_role("button", name="Delete “What is the capital").click()
    button(page, "Delete").click()
    expect(page.locator(".past a")).to_have_text(["What is the main prey of barn owls?"])


def test_a_dropped_file_is_imported_and_its_markup_stays_text(serve, empty_library, page, check):
    markup = "<img src=x onerror=alert(1)> owls"
    record = (
        f'{{"id": "javascript:alert(2)", "title": "{markup}", "abstract": "<b>Owls</b> hunt.", '
        f'"authors": ["{markup}"], "url": "javascript:alert(3)", "retracted": true}}\n{{broken'
    )
    page.goto(serve(library=empty_library).url)
    expect(page.get_by_text("Your library is empty")).to_be_visible()
    check("empty-library")
    drop(page, f"{markup}.jsonl", record)
    check("dropped")
    page.get_by_role("button", name="Add to the library").click()
    expect(page.get_by_role("dialog")).to_contain_text(f"{markup}.jsonl:2")
    check("imported")
    button(page, "Done").click()
    expect(page.locator(".holdings")).to_contain_text("1 paper")

    def with_a_script_for_a_link(route):
        result = route.fetch().json()
        route.fulfill(json=result | {"papers": [p | {"link": p["id"]} for p in result["papers"]]})

    page.route("**/api/runs/*?top=*", with_a_script_for_a_link)
    submit(page, markup)
    wait_for_end(page)
    button(page, "Details").click()
    for place in ("h1", ".paper h3", ".byline", ".past a"):
        expect(page.locator(place)).to_contain_text(markup)
    expect(page.locator(".abstract")).to_have_text("<b>Owls</b> hunt.")
    expect(page.locator(".tag.retracted")).to_be_visible()
    assert page.locator("main img, .abstract b, [href^='javascript']").count() == 0
    check("retracted")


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
    check("phone-home")
    submit(page, REQUEST)
    wait_for_end(page)
    check("phone-result")
    button(page, "Coverage").click()
    check("phone-coverage")
    button(page, "Map").click()
    expect(page.get_by_text("What they found")).to_be_attached()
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
        check(f"token-{token}")
    page.get_by_role("link", name="Start a new search").click()
    submit(page, " ")
    expect(page.get_by_role("alert")).to_contain_text("The request is empty")
    button(page, "Sources").click()
    page.get_by_label("PubMed").uncheck()
    submit(page, "sleep and memory")
    expect(page.get_by_role("alert")).to_contain_text("No source answered")
    expect(page.locator(".source-states")).to_have_text("Europe PMC (failed)")
    check("failed")


def test_the_page_outlives_its_server(owls, server, gate, page, check):
    options = Setup(library=owls, selector_model="openai:scripted", base_url=server.url)
    with running(options) as api:
        page.goto(f"{api.url}/#/runs/{api.start()}")
        expect(card(page, "barn")).to_be_visible()
        page.route("**/api/runs/*?top=*", lambda route: route.abort())  # as if it were killed
    expect(page.locator(".activity")).to_have_text("Waiting for the server")
    check("offline")
    gate.open()
    with running(options, port=int(api.url.rpartition(":")[2])):
        page.unroute("**/api/runs/*?top=*")
        button(page, "Resume").click()
        wait_for_end(page)
        page.route("**/marks", lambda route: route.abort())
        button(card(page, "barn"), "No").click()
        expect(page.get_by_text("The mark was not saved")).to_be_visible()
        expect(button(card(page, "barn"), "No")).to_have_attribute("aria-pressed", "false")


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
    assert listed(page) == ["p1999"]
