import shutil
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest
from hypothesis import settings

from counterplay.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process."""

    def run(*arguments):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        return Outcome(code, *capsys.readouterr())

    return run


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium. Playwright holds the thread's event loop, so it is stopped after each test file."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("browser test: chromium is not on PATH (on Debian: apt-get install chromium)")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()


class PageOpener:
    """Opens pages and collects their console errors, uncaught exceptions and outside requests."""

    def __init__(self, browser):
        self.browser = browser
        self.contexts = []
        self.problems = []

    def __call__(self, address, **options):
        """`address` is a URL or a Path; `options` go to Playwright's `new_context` (viewport, has_touch...).

        A served page may ask its own origin for more. A file must be self-contained.
        """
        url = address if isinstance(address, str) else address.resolve().as_uri()
        home = url if url.startswith("file:") else f"http://{urlsplit(url).netloc}/"

        def refuse(route):
            self.problems.append(f"outside request: {route.request.url}")
            route.abort()

        def note_error(message):
            if message.type == "error":
                self.problems.append(f"console error: {message.text}")

        context = self.browser.new_context(**options)
        self.contexts.append(context)
        context.set_default_timeout(120_000)  # A page may wait for the compiler.
        context.route(lambda asked: not asked.startswith((home, "data:", "blob:")), refuse)
        context.on("console", note_error)
        context.on("weberror", lambda failure: self.problems.append(f"uncaught: {failure.error}"))
        page = context.new_page()
        page.goto(url)
        return page


@pytest.fixture
def open_page(browser):
    """`open_page(url_or_path)` gives a Playwright page. Anything left in `.problems` fails the test."""
    opener = PageOpener(browser)
    yield opener
    for context in opener.contexts:
        context.close()
    assert not opener.problems


@pytest.fixture
def check_legible():
    """Asserts that a page, all unfolded, fits screens of several widths with no plot's text under 10 px."""
    smallest = """texts => Math.min(99, ...texts.filter((text) => text.checkVisibility()).map((text) => {
      const { a, b } = text.getScreenCTM();
      return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
    }))"""

    def check(page):
        page.locator("details").evaluate_all("all => all.forEach((one) => (one.open = true))")
        for width in (320, 667, 800):
            page.set_viewport_size({"width": width, "height": 600})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.locator(".plot text").evaluate_all(smallest) >= 10

    return check
