"""Headless Chromium. Each checked state leaves a screenshot in the test's temporary folder."""

import os
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
DESKTOP, PHONE = {"width": 1360, "height": 860}, {"width": 360, "height": 740}


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)


# By module: while Playwright runs, this thread has an event loop, which other tests can't share.
@pytest.fixture(scope="module")
def browser():
    if not (program := find_chromium()):
        if os.environ.get("CI"):
            pytest.fail("CI must run the page's tests, and chromium is not on the PATH")
        pytest.skip("needs chromium on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def page(browser):
    """A test fails on any script error, broken security policy or request to another server."""
    faults = []

    def note(message):
        if message.type in ("error", "warning") and "Failed to load resource" not in message.text:
            faults.append(message.text)

    with browser.new_context(viewport=DESKTOP, reduced_motion="reduce") as context:
        page = context.new_page()
        page.on("console", note)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
        yield page
    assert faults == []


@pytest.fixture
def check(page, tmp_path):
    """Asserts that the page as it stands is accessible and fits its window."""
    axe = Axe()

    def check(state):
        page.screenshot(path=tmp_path / f"{state}.png")
        found = axe.run(page)
        assert not found.violations_count, f"{state}: {found.generate_report()}"
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), state

    return check


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def card(page, id):
    return page.locator(f'.papers [data-id="{id}"]')


def listed(page):
    return page.locator(".papers .paper").evaluate_all("all => all.map(one => one.dataset.id)")


def submit(page, text):
    page.get_by_label("Your request or question").fill(text)
    page.keyboard.press("Enter")


def wait_for_end(page):
    expect(page.locator(".activity")).to_contain_text("Finished in")


def drop(page, name, text):
    files = page.evaluate_handle(
        """([name, text]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], name));
            return transfer;
        }""",
        [name, text],
    )
    page.dispatch_event("main", "dragover", {"dataTransfer": files})
    expect(page.get_by_text("Drop to import")).to_be_visible()
    page.dispatch_event("main", "drop", {"dataTransfer": files})
