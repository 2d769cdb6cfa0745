"""What the report says and what it keeps to itself."""

import html
import re

import numpy as np
import polars as pl
import pytest
from made_models import Split, X, chain, made_model
from pictured import mixed_table

import gainratio
from gainratio import C45Classifier
from gainratio.cli.main import main
from gainratio.export.report import to_html
from gainratio.model.evaluation import CrossValidation, Evaluation
from gainratio.model.wording import amount, percent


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
    assert len(many) < 1.02 * len(model.to_html(*mixed_table(2, 100)))


def test_the_columns_say_how_they_were_read(report):
    page = report()
    assert "weight number used tested at 50 in kg" in words(page, "columns")
    assert "email ignored left out" in words(page, "columns")
    assert "weight (kg)" in words(page, "try")
    assert words(page, "importance").endswith("weight more likely where weight is lower 100.0%")


def test_the_most_telling_evaluation_comes_first(report):
    page = report("customers.csv", "--title", "Churn in May", training=["--cv", "3"])
    assert "<h1>Churn in May</h1>" in page
    headings = re.findall("<summary>(.*?) <span", page)
    assert headings == ["By 3-fold cross-validation", "On the training cases, customers.csv"]
    assert "error by cross-validation" in words(page)
    assert "only training figures" not in words(page)


def test_other_data_leads_and_a_stored_test_file_is_shown_once(report):
    report()
    pl.read_csv("customers.csv").head(30).write_csv("later.csv")
    headings = re.findall("<summary>(.*?) <span", report("later.csv", training=["--cv", "3"]))
    assert headings == ["On later.csv", "By 3-fold cross-validation", "On the training cases"]
    page = report("later.csv", training=["--test", "later.csv"])
    headings = re.findall("<summary>(.*?) <span", page)
    assert headings == ["On the test file, later.csv", "On the training cases"]


def test_figures_far_better_than_the_held_out_ones_do_not_lead():
    folds = CrossValidation(10, 0.01, 2, Evaluation.from_confusion(((400, 100), (150, 350))))
    model = made_model([X], chain(1), cross_validation=folds)
    page = to_html(model, Evaluation.from_confusion(((480, 20), (20, 400))))
    assert "wrong 25.0% of the time" in words(page, "summary")
    assert "may have learned these" in words(page, "evaluation")


@pytest.mark.parametrize("name", ["C45Classifier", "C45RulesClassifier", "BoostedC45Classifier"])
def test_an_estimator_recognises_its_training_table(name):
    table, classes = mixed_table(0, 100)
    model = getattr(gainratio, name)().fit(table, classes)
    assert "only training figures" in words(model.to_html(table, classes), "summary")
    assert words(model.to_html(*mixed_table(1, 100)), "summary").endswith("none of this data.")
    assert "has not been evaluated" in words(model.to_html(), "summary")


def test_an_equal_half_of_a_table_is_not_taken_for_the_training_table():
    classes = ["a", "b"] * 10
    model = C45Classifier().fit(pl.DataFrame({"x": [0, 5] * 10}), classes)
    page = model.to_html(pl.DataFrame({"x": [0, 5] * 9 + [5, 5]}), classes)
    assert "only training figures" not in words(page)


@pytest.mark.parametrize(
    ("confusion", "ending"),
    [
        (((650, 50), (50, 250)), "10.0% of the time, against 30.0% for always guessing “no”."),
        (((7, 0), (2, 1)), "a lead small enough to be chance."),
        (((6, 1), (3, 0)), "so its answers are no better than that guess."),
    ],
)
def test_the_summary_compares_the_model_with_guessing(confusion, ending):
    page = to_html(made_model([X], chain(1)), Evaluation.from_confusion(confusion))
    assert ending in words(page, "summary")


@pytest.mark.parametrize(
    "name", ["C45Classifier", "C45RulesClassifier", "RiskTreeClassifier", "BoostedC45Classifier"]
)
def test_the_summary_says_in_which_direction_columns_drive_the_class(name):
    random, n = np.random.default_rng(0), 400
    table = pl.DataFrame({"pay": random.integers(0, 50, n), "home": random.choice([*"ABC"], n)})
    classes = np.where((table["pay"] < 25) & (table["home"] == "B"), "bad", "good")
    text = words(getattr(gainratio, name)().fit(table, classes).to_html(), "summary")
    assert "“bad” is more likely where" in text
    assert "where pay is lower" in text
    assert "where home = B" in text


def test_a_column_that_acts_both_ways_is_given_no_direction():
    root = Split(0, [(0, 9), Split(0, [(30, 0), (0, 9)], threshold=2)], threshold=1)
    page = to_html(made_model([X], root))
    assert "x no single direction" in words(page, "importance")


def test_segments_gains_and_calibration_are_those_of_evaluate():
    model, rows = C45Classifier(positive="high").fit(*mixed_table(0, 150)), mixed_table(1, 200)
    page, result = model.to_html(*rows), model.evaluate(*rows)
    text = words(page, "ranking")
    for band in result.segments:
        figures = amount(band.rows), percent(band.predicted), percent(band.rate)
        assert f"{band.conditions} {' '.join(figures)}" in text
    for band in result.gains:
        assert f"The top {band.share:.0%} hold {percent(band.captured)}" in text
    for band in result.calibration:
        assert f"Predicted {percent(band.predicted)}, found {percent(band.rate)}" in text
    assert f"hold {result.gains[1].captured:.0%} of all that are" in words(page, "summary")


def test_data_without_the_class_of_interest_has_no_ranking():
    table, classes = mixed_table(0, 100)
    model, others = C45Classifier(positive="high").fit(table, classes), classes != "high"
    page = model.to_html(table.filter(others), classes.filter(others))
    assert 'id="ranking"' not in page
    assert "nan" not in words(page).lower()


@pytest.mark.parametrize(
    ("cost", "average", "in_full"),
    [(1234567, "370,370", "1,234,567"), (2e-5, "0.000006", "0.00002")],
)
def test_costs_of_any_size_are_readable(cost, average, in_full):
    costs = np.array([[0, cost], [cost, 0]])
    training = Evaluation.from_confusion(((5, 3), (0, 2)), costs)
    page = to_html(made_model([X], chain(1), costs=costs, training=training))
    assert f"cost {average} a case" in words(page, "summary")
    assert f"no 0 {in_full} yes {in_full} 0" in words(page, "evaluation")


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
    assert "cases 0.3 cost of the cheapest fixed answer 0.8 error on" in text
    assert "error of always answering" not in text


def test_the_curve_marks_the_chosen_size():
    curve = ((1, 0.5), (2, 0.31), (4, 0.2), (9, 0.24))
    page = to_html(made_model([X], chain(3), size_curve=curve))
    assert "The ring marks this tree: 20.0% with 4 leaves" in words(page, "curve")
    assert "picked on these very folds" in words(page, "curve")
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
