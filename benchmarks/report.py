"""Writing the report of a large tree, and using it in headless Chromium."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks import tables
from benchmarks.harness import Table, best_of, seconds
from gainratio import C45Classifier

DATA_SETS = ("adult", "letter", "flights")
# A frame is on the screen once the one after it begins.
PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def run() -> Iterator[Table]:
    table = Table(
        "The report, in seconds",
        ["Tree", "Nodes", "kB", "`to_svg`", "`to_html`", "`gainratio report`", "Open", "Answer"],
        note="The command's time includes starting Python and loading the model. Open runs from "
        "asking for the file to the painted tree. Answer runs from filling in the form's first "
        "field, with the others unknown, to the painted path.",
    )
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        table.rows = [_row(name, Path(folder), browser) for name in DATA_SETS]
    yield table


def _row(name: str, folder: Path, browser: Browser) -> list[object]:
    model = C45Classifier().fit(*tables.load(name))
    saved, page = folder / "model.json", folder / "report.html"
    model.save(saved)
    command = [sys.executable, "-m", "gainratio", "report", saved, "-o", page]
    writing = seconds(lambda: subprocess.run(command, check=True, capture_output=True))
    return [
        name,
        model.model_.predictor.size,
        page.stat().st_size // 1000,
        seconds(model.to_svg),
        seconds(model.to_html),
        writing,
        best_of(lambda: _opening(browser, page)),
        _answering(browser, page),
    ]


def _opening(browser: Browser, path: Path) -> float:
    """Each run has a fresh profile, and so no cache."""
    with browser.new_page() as page:

        def open_page() -> None:
            page.goto(path.as_uri())
            page.locator(".card").first.wait_for()
            page.evaluate(PAINTED)

        return seconds(open_page, repeats=1)


def _answering(browser: Browser, path: Path) -> float:
    """The first field of each of these trees takes a number."""
    with browser.new_page() as page:
        page.goto(path.as_uri())

        def answer() -> None:
            page.locator("#case input").first.fill("0")
            page.locator(".card.lit").first.wait_for()
            page.evaluate(PAINTED)

        return seconds(answer, repeats=1)
