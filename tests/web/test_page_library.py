"""Files that are dropped on the page, and the Library view."""

import json

from playwright.sync_api import expect
from web.browsing import browser, button, check, drop, link, page, submit, wait_for_end

__all__ = ["browser", "check", "page"]

PUBMED = """<?xml version="1.0"?><PubmedArticleSet>{}</PubmedArticleSet>"""
ARTICLE = """<PubmedArticle><MedlineCitation><PMID>{}</PMID><Article>
<ArticleTitle>{}</ArticleTitle></Article></MedlineCitation></PubmedArticle>"""
DELETIONS = "<DeleteCitation><PMID>11</PMID><PMID>12</PMID></DeleteCitation>"


def lines(*records):
    return "\n".join(map(json.dumps, records))


def add(page, name, text):
    drop(page, name, text)
    page.get_by_role("button", name="Add to the library").click()
    expect(button(page, "Done")).to_be_visible()
    return page.get_by_role("dialog")


def titles(page):
    return page.locator(".rows h3")


def test_a_dropped_file_is_imported_and_its_markup_stays_text(serve, empty_library, page, check):
    markup = "<img src=x onerror=alert(1)> owls"
    paper = {"id": "javascript:alert(2)", "title": markup, "abstract": "<video>Owls</video> hunt."}
    paper |= {"authors": [markup], "url": "javascript:alert(3)", "retracted": True}
    record = lines(paper) + "\n{broken"
    page.goto(serve(library=empty_library).url)
    expect(page.get_by_text("Your library is empty")).to_be_visible()
    drop(page, f"{markup}.jsonl", record)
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
    expect(page.locator(".abstract")).to_have_text("<video>Owls</video> hunt.")
    expect(page.locator(".tag.retracted")).to_be_visible()
    assert page.locator("main img, video, [href^='javascript']").count() == 0


def test_a_deletion_by_pubmed_is_shown_and_spares_the_users_own(serve, empty_library, page):
    api = serve(library=empty_library)
    api.upload("imports", "mine.jsonl", lines({"id": "pmid:11", "title": "Owls that I keep"}))
    api.upload("imports", "base.xml", PUBMED.format(ARTICLE.format(12, "Withdrawn owl study")))
    page.goto(f"{api.url}/#/library")
    expect(titles(page)).to_have_count(2)
    report = add(page, "pubmed-update-2022.xml", PUBMED.format(DELETIONS))
    expect(report.locator(".figures")).to_contain_text("1 deleted")
    expect(report.locator(".deletions").get_by_text("Withdrawn owl study")).to_be_visible()
    button(page, "Done").click()
    expect(titles(page)).to_have_text(["Owls that I keep"])


def test_the_library_is_browsed_and_mended(serve, empty_library, page, check):
    api = serve(library=empty_library)
    barn = {"doi": "10.1000/barn", "title": "Barn owls hunt voles", "published": "2019"}
    ears = {"title": "Asymmetric ears locate rustling in the dark", "authors": ["Ada Okafor"]}
    api.upload("imports", "first.jsonl", lines(barn, ears | {"doi": "10.1000/a"}))
    page.goto(f"{api.url}/#/library")
    report = add(
        page, "second.jsonl", lines(barn | {"published": "2020"}, ears | {"doi": "10.1000/b"})
    )
    expect(report.locator(".differences")).to_contain_text("2020")
    button(page, "Take the file's values").click()
    button(page, "Done").click()
    page.get_by_label("Search the library").fill("voles")
    expect(titles(page)).to_have_text([barn["title"]])
    link(page, barn["title"]).click()
    expect(page.locator(".pane .byline").first).to_have_text("2020")
    expect(page.locator(".records")).to_contain_text("first.jsonl:1")
    check("library")
    button(page.locator(".pane"), "Remove").click()
    button(page.get_by_role("dialog"), "Remove").click()
    expect(page.get_by_text("No paper fits")).to_be_visible()

    link(page, "Possible duplicates").click()
    expect(page.locator(".pair h3")).to_have_text([ears["title"]] * 2)
    check("duplicates")
    button(page, "Merge them").click()
    expect(page.get_by_text("No possible duplicates")).to_be_visible()
    link(page, "Papers").click()
    expect(titles(page)).to_have_count(1)
    link(page, ears["title"]).click()
    button(page, "Split into its records").click()
    expect(page.locator(".pane")).to_have_count(0)
    expect(titles(page)).to_have_count(2)

    link(page, "Imports").click()
    first = page.locator(".card").last
    expect(first).to_contain_text("2 added")
    check("imports")
    button(first, "Remove first.jsonl").click()
    button(page.get_by_role("dialog"), "Remove").click()
    expect(page.locator(".holdings")).to_contain_text("1 paper")
