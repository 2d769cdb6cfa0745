"""Segments, gains, calibration, log loss and intervals, against plain arithmetic."""

import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import log_loss

from gainratio import (
    BoostedC45Classifier,
    C45Classifier,
    C45RulesClassifier,
    GainratioError,
    ID3Classifier,
    RiskTreeClassifier,
    read_table,
)


@pytest.fixture
def loans(examples):
    table = read_table(examples / "loans.csv")
    return table.drop("outcome", "opened"), table["outcome"].cast(pl.String).to_numpy()


def wilson(part, whole):
    return pytest.approx(tuple(binomtest(int(part), int(whole)).proportion_ci(method="wilson")))


def test_two_groups_are_two_segments_with_their_rates():
    X = {"group": ["a"] * 1000 + ["b"] * 1000}
    y = ["bad"] * 10 + ["good"] * 990 + ["bad"] * 400 + ["good"] * 600
    model = RiskTreeClassifier().fit(X, y)
    assert model.to_text() == "group = a: 1.0% bad of 1,000\ngroup = b: 40.0% bad of 1,000"
    high, low = model.evaluate(X, y).segments
    assert (high.conditions, high.rows, high.positives, high.rate) == ("group = b", 1000, 400, 0.4)
    assert (high.low, high.high) == wilson(400, 1000)
    assert (high.lift, high.share, high.captured) == pytest.approx((0.4 / 0.205, 0.5, 400 / 410))
    assert (low.rate, low.share, low.captured) == (0.01, 1, 1)
    assert model.evaluate(X, y, positive="GOOD").segments[0].conditions == "group = a"


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 2), st.integers(1, 4)), min_size=1))
def test_gains_are_those_of_rows_whose_ties_are_shared(rows):
    values, y, weights = np.array([(0, 1, 1), *rows]).T
    X = {"x": [f"v{value}" for value in values]}
    model = ID3Classifier().fit(X, y, weights)
    result = model.evaluate(X, y, weights, positive=1)
    chances = model.predict_proba(X)[:, list(model.classes_).index(1)].round(9)
    # Ten copies of each case, so that every decile is a whole number of them.
    chances, hits = (np.repeat(column, 10 * weights) for column in (chances, y == 1))
    shared = np.array([hits[chances == chance].mean() for chance in np.sort(chances)[::-1]])
    expected = shared.reshape(10, -1).sum(axis=1) / 10
    assert [band.positives for band in result.gains] == pytest.approx(expected)
    for bands in result.gains, result.calibration, result.segments:
        assert sum(band.rows for band in bands) == pytest.approx(weights.sum())
        assert bands[-1].captured == pytest.approx(1)
    # Raw shares are exactly calibrated on their own training rows.
    assert [band.predicted for band in result.calibration] == pytest.approx(
        [band.rate for band in result.calibration], abs=1e-8
    )


@pytest.mark.parametrize(
    "kind", [RiskTreeClassifier, C45Classifier, C45RulesClassifier, BoostedC45Classifier]
)
def test_figures_on_held_out_rows(kind, loans):
    X, y = loans
    model = kind(class_weight="balanced").fit(X[:1000], y[:1000])
    X, y = X[1000:], y[1000:]
    result = model.evaluate(X, y)
    assert result.positive == "bad"
    assert result.log_loss == pytest.approx(log_loss(y, model.predict_proba(X)))
    assert result.baseline_log_loss == pytest.approx(log_loss(y, [np.mean(y == "good")] * 1000))
    found = result.confusion[0, 0]
    assert tuple(result.recall_interval[0]) == wilson(found, result.confusion[0].sum())
    assert tuple(result.precision_interval[0]) == wilson(found, result.confusion[:, 0].sum())
    predicted = [round(segment.predicted, 9) for segment in result.segments]
    assert predicted == sorted(predicted, reverse=True)
    positives = sum(segment.positives for segment in result.segments)
    assert positives == pytest.approx(0 if kind is BoostedC45Classifier else sum(y == "bad"))


def test_the_leaves_of_a_large_tree_end_in_one_pooled_segment():
    random = np.random.default_rng(0)
    X, y = random.random((1500, 2)), random.integers(0, 2, 1500)
    *listed, rest = ID3Classifier().fit(X, y).evaluate(X, y).segments
    assert (len(listed), rest.number, rest.conditions) == (200, None, "all the others")
    assert rest.rows + sum(segment.rows for segment in listed) == 1500


def test_a_class_that_does_not_exist_is_one_line(loans):
    with pytest.raises(GainratioError, match="no class 'bda': they are bad, good; did you mean"):
        C45Classifier(positive="bda").fit(*loans)


def test_columns_of_0_and_1_read_as_no_and_yes(loans, tmp_path):
    from gainratio import load

    RiskTreeClassifier().fit(*loans).save(tmp_path / "model.json")
    text = load(tmp_path / "model.json").to_text()
    assert "paid_late = no:" in text
    assert "paid_late = yes:" in text
    assert "paid_late <= 0" in C45Classifier(pruning=None).fit(*loans).to_text()


def test_kept_evaluations_stay_small_with_many_classes(tmp_path):
    from gainratio.cli.main import main
    from gainratio.io.model_file import load_model

    labels = [f"c{number % 400}" for number in range(1600)]
    data, path = str(tmp_path / "many.csv"), tmp_path / "model.json"
    pl.DataFrame({"x": np.arange(1600) % 2, "y": labels}).write_csv(data)
    main(["train", data, "--target", "y", "--cv", "2", "--test", data, "-o", str(path)])
    document = json.loads(path.read_text())
    assert (
        len(json.dumps([document[key] for key in ("training", "cross_validation", "test")])) < 5e4
    )
    assert load_model(path).test.evaluation.confusion.sum() == 1600


def test_segments_hold_the_rows_that_predict_sends_there_at_either_float_width():
    X, y = np.repeat([0.1, 0.9], 10)[:, None], np.repeat([0, 1], 10)
    result = C45Classifier().fit(X, y).evaluate(X.astype(np.float32), y)
    assert result.error == 0
    assert [(it.rows, it.rate) for it in result.segments] == [(10, 1), (10, 0)]
