import os
import shutil

import pytest
from firefox import running_firefox

from gainratio import C45Classifier, read_table


def installed(program):
    if (path := shutil.which(program)) is None:
        give_up = pytest.fail if os.environ.get("GAINRATIO_TEST_BROWSER") else pytest.skip
        give_up(f"{program} is not on PATH")
    return path


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    with running_firefox(installed("firefox-esr"), tmp_path_factory.mktemp("firefox")) as page:
        yield page


@pytest.fixture(scope="module")
def browser():
    """Playwright's event loop ends with each file, as other tests start loops of their own."""
    chromium = installed("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page from a file. The test fails if it logs anything or asks for anything else."""
    contexts, complaints = [], []

    def visit(html, width=1366, height=900, **settings):
        path = tmp_path / f"page{len(contexts)}.html"
        path.write_text(html, "utf-8")
        size = {"width": width, "height": height}
        contexts.append(browser.new_context(viewport=size, offline=True, **settings))
        page = contexts[-1].new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda sent: sent.url == path.as_uri() or complaints.append(sent.url))
        page.goto(path.as_uri())
        return page

    yield visit
    for context in contexts:
        context.close()
    assert complaints == []


@pytest.fixture
def visit_in_firefox(firefox, tmp_path):
    def visit(html, width=1366, height=900):
        path = tmp_path / "page.html"
        path.write_text(html, "utf-8")
        firefox.open(path.as_uri(), {"width": width, "height": height})
        return firefox

    firefox.complaints.clear()
    yield visit
    assert firefox.complaints == []


@pytest.fixture(params=["visit", "visit_in_firefox"], ids=["chromium", "firefox"])
def visit_in_each(request):
    """`visit` in each browser. Its page offers only what firefox.py does."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def pdftotext():
    return installed("pdftotext")


@pytest.fixture
def golf(examples):
    table = read_table(examples / "golf.data")
    return C45Classifier().fit(table.drop("class"), table["class"])
