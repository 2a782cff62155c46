"""Headless Chromium. Each checked state leaves a picture in the folder that SCREENSHOTS names."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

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
# Chromium's own toolbar would cost a CPU second in every test. This flag replaces Playwright's, so
# it repeats the features that reach for the network.
LEAN = [
    "--disable-features=InitialWebUI,PreloadTopChromeWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,"
    "WebUIReloadButton,SpareRendererForSitePerProcess,PaintHolding,DialMediaRouteProvider,"
    "GlobalMediaControls,HttpsUpgrades,MediaRouter,OptimizationHints,Translate,LensOverlay,"
    "NetworkTimeServiceQuerying,AimEnabled,HttpsFirstBalancedModeAutoEnable",
    "--disable-software-rasterizer",
]
VIOLATIONS = """axe.run({resultTypes: ["violations"]}).then(({violations}) =>
    violations.flatMap(({help, nodes}) => nodes.map(({html}) => `${help}: ${html}`)))"""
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
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE + LEAN)


@pytest.fixture
def page(browser):
    """A test fails on any script error, and on anything that the security policy refuses."""
    faults = []

    def note(message):
        if message.type in ("error", "warning") and "Failed to load resource" not in message.text:
            faults.append(message.text)

    with browser.new_context(viewport=DESKTOP, reduced_motion="reduce", has_touch=True) as context:
        context.on("console", note)
        context.on("weberror", lambda error: faults.append(error.error.stack))
        yield context.new_page()
    assert faults == []


@pytest.fixture
def check(page):
    """Asserts that the page as it stands is accessible and fits its window."""
    axe = Axe()

    def check(state, page=page):
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{state}.png")
        if not page.evaluate("'axe' in window"):
            page.evaluate(axe.axe_script)
        assert page.evaluate(VIOLATIONS) == [], state
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), state

    return check


def aside(function, *arguments):
    """The command line needs a thread without Playwright's event loop."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(function, *arguments).result()


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def link(within, name):
    return within.get_by_role("link", name=name, exact=True)


def card(page, id):
    return page.locator(f'.papers [data-id="{id}"]')


def listed(page):
    return page.locator(".papers .paper").evaluate_all("all => all.map(one => one.dataset.id)")


def expect_listed(page, ids):
    page.wait_for_function(
        """ids => [...document.querySelectorAll(".papers .paper")]
            .map(one => one.dataset.id).join() === ids.join()""",
        arg=ids,
    )


def expect_mark(page, id, name):
    expect(card(page, id).locator("[aria-pressed=true]")).to_have_text([name] if name else [])


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def open_run(page, api, **options):
    run = api.search(**options)["run"]
    page.goto(f"{api.url}/#/runs/{run}")
    wait_for_end(page)
    return run


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path().read_text(encoding="utf-8")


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
