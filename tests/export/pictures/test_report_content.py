"""What the report says and what it keeps to itself."""

import html
import re

import numpy as np
import polars as pl
import pytest
from made_models import X, chain, made_model
from pictured import mixed_table

from gainratio import C45Classifier
from gainratio.cli.main import main
from gainratio.export.report import to_html
from gainratio.model.evaluation import Evaluation


def words(page, section=None):
    """The visible text, of one section if it is named."""
    if section:
        page = re.search(f'<section id="{section}".*?</section>', page, re.S)[0]
    bare = re.sub(r"<(script|style|noscript)\b.*?</\1>|<[^>]*>", " ", page, flags=re.S)
    return " ".join(html.unescape(bare).split())


@pytest.fixture
def report(tmp_path, monkeypatch):
    """Trains on customers.csv by the command line, and returns the page."""
    monkeypatch.chdir(tmp_path)
    random, n = np.random.default_rng(0), 80
    pl.DataFrame(
        {
            "email": [f"person{row}@example.org" for row in range(n)],
            "agent": ["Ann Quill", "Bob Quill", "Bob Quill", "Ann Quill"] * 19 + ["ann quill "] * 4,
            "balance": [f"7310{row:02}.25" for row in random.permutation(n)],
            "weight": [f"{50 + row % 2 * 30} kg" for row in range(n)],
            "churn": ["stays", "leaves"] * (n // 2),
        }
    ).write_csv("customers.csv")

    def report(*flags, training=()):
        assert main(["train", "customers.csv", "-o", "model.json", *training]) == 0
        assert main(["report", "model.json", *flags]) == 0
        return (tmp_path / "report.html").read_text("utf-8")

    return report


def test_no_training_rows_are_in_the_page(report):
    page = report("customers.csv")
    assert not re.search("person|example.org|quill|7310", page, re.I)
    assert "agent category not used" in words(page, "columns")


def test_the_page_does_not_grow_with_the_rows():
    table, classes = mixed_table(0, 100)
    model = C45Classifier().fit(table, classes)
    many = model.to_html(*mixed_table(1, 250))
    assert len(many) - len(model.to_html(table, classes)) < 50


def test_the_columns_say_how_they_were_read(report):
    page = report()
    assert "weight number used tested at 50 in kg" in words(page, "columns")
    assert "email ignored left out" in words(page, "columns")
    assert "weight (kg)" in words(page, "try")
    assert words(page, "importance").endswith("weight 100.0%")


def test_the_most_telling_evaluation_comes_first(report):
    page = report("customers.csv", "--title", "Churn in May", training=["--cv", "3"])
    assert "<h1>Churn in May</h1>" in page
    headings = re.findall("<summary>(.*?) <span", page)
    assert headings == ["On customers.csv", "By 3-fold cross-validation", "On the training cases"]


def test_the_confusion_matrix_is_that_of_predict():
    model = C45Classifier().fit(*mixed_table(0, 100))
    table, classes = mixed_table(1, 100)
    text, predicted = words(model.to_html(table, classes), "evaluation"), model.predict(table)
    for actual in model.classes_:
        answers = predicted[classes.to_numpy() == actual]
        cells = " ".join(str((answers == answer).sum()) for answer in model.classes_)
        assert f"{actual} {cells} {(answers == actual).mean():.1%}" in text


def test_many_classes_are_listed_in_place_of_a_matrix():
    table, classes = pl.DataFrame({"x": np.arange(90)}), np.arange(90) // 3
    text = words(C45Classifier().fit(table, classes).to_html(table, classes), "evaluation")
    assert "Most often taken for" in text


def test_with_costs_the_cost_leads():
    costs, confusion = np.array([[0.0, 1], [10, 0]]), ((5, 3), (0, 2))
    text = words(
        to_html(
            made_model(
                [X], chain(1), costs=costs, training=Evaluation.from_confusion(confusion, costs)
            )
        )
    )
    assert "cases 0.300 cost of the cheapest fixed answer 0.800 error on" in text
    assert "error of always answering" not in text


def test_the_curve_marks_the_chosen_size():
    curve = ((1, 0.5), (2, 0.31), (4, 0.2), (9, 0.24))
    page = to_html(made_model([X], chain(3), size_curve=curve))
    assert "The ring marks this tree: 20.0% with 4 leaves" in words(page, "curve")
    assert 'id="curve"' not in to_html(made_model([X], chain(3)))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["-o", "model.json"], "model.json"), (["missing.csv"], "missing.csv")],
)
def test_a_refused_report_says_why_in_one_line(report, capsys, flags, cause):
    report()
    capsys.readouterr()
    assert main(["report", "model.json", *flags]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
