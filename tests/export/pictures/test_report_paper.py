"""The report printed with real margins, and read back from the PDF."""

import subprocess
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest
from made_models import Split, X, chain, made_model
from pictured import halving, wide_model

from gainratio.export.report import to_html
from gainratio.model.evaluation import Evaluation

pytestmark = pytest.mark.usefixtures("pdftotext")

MARGIN = 0.4
POINTS_AN_INCH, LEAST_LETTER_HEIGHT = 72, 5.5
XHTML = "{http://www.w3.org/1999/xhtml}"


def printed(page, sheet="A4"):
    """The words on paper, once each is known to be legible and within the margins."""
    margins = dict.fromkeys(("top", "right", "bottom", "left"), f"{MARGIN}in")
    pdf = page.pdf(format=sheet, margin=margins)
    boxes = subprocess.run(["pdftotext", "-bbox", "-", "-"], input=pdf, capture_output=True)
    words, margin = [], MARGIN * POINTS_AN_INCH - 2
    for paper in ElementTree.fromstring(boxes.stdout).iter(f"{XHTML}page"):
        width, height = float(paper.get("width")), float(paper.get("height"))
        for word in paper:
            left, top, right, bottom = (
                float(word.get(it)) for it in ("xMin", "yMin", "xMax", "yMax")
            )
            assert margin < left < right < width - margin, word.text
            assert margin < top < bottom < height - margin, word.text
            assert bottom - top > LEAST_LETTER_HEIGHT, word.text
            words.append(word.text)
    return words


def assert_every_card_is_printed(page, model, sheet="A4"):
    tree, words = model.predictor, printed(page, sheet)
    text = f" {' '.join(words)} "
    for threshold in tree.tests.threshold[tree.tests.n_branches > 0]:
        assert f" x <= {threshold:g} " in text
        assert f" x > {threshold:g} " in text
    # A card's size is at its far end.
    assert Counter(words)["case"] + Counter(words)["cases"] >= tree.size
    assert "folded" not in words


@pytest.mark.parametrize(
    ("root", "sheet"),
    [(halving(0, 5), "A4"), (halving(0, 12), "Letter"), (halving(0, 64), "A4"), (chain(59), "A4")],
    ids=["5 leaves", "12 leaves", "64 leaves", "60 deep"],
)
def test_every_card_is_on_the_paper_whatever_the_view(visit_in_each, root, sheet):
    model = made_model([X], root)
    page = visit_in_each(to_html(model))
    page.evaluate("() => ['fold', 'zoom-in'].forEach((id) => document.getElementById(id).click())")
    assert_every_card_is_printed(page, model, sheet)


@pytest.mark.parametrize("leaves", [5, 40])
def test_every_card_is_on_the_paper_without_scripts(visit, leaves):
    model = made_model([X], halving(0, leaves))
    assert_every_card_is_printed(visit(to_html(model), java_script_enabled=False), model)


def test_a_large_tree_says_what_it_leaves_out(visit):
    text = " ".join(printed(visit(to_html(wide_model()))))
    assert "too large to print whole" in text
    assert "leaves folded away" in text
    assert "52 more branches of region" in text


@pytest.mark.parametrize(("n_classes", "least"), [(4, 10_000), (12, 100), (19, 10), (26, 10_000)])
def test_the_last_class_of_a_confusion_matrix_is_on_the_paper(visit_in_each, n_classes, least):
    classes = tuple(f"Customer is likely to choose plan {n}" for n in range(n_classes))
    confusion = np.full((n_classes, n_classes), least)
    confusion[0, -1] = 7 * least
    root = Split(0, np.eye(n_classes)[:2].tolist(), threshold=0)
    model = made_model([X], root, classes, training=Evaluation.from_confusion(confusion))
    words = printed(visit_in_each(to_html(model)))
    assert f"{7 * least:,}" in [word.strip("()") for word in words]
    assert "Precision" in words
