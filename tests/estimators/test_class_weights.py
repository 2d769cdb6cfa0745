"""Class weights shift the answers, while every count and rate stays that of real rows."""

import numpy as np
import pytest

from gainratio import C45Classifier, C45RulesClassifier, CompactTreeClassifier, load

ESTIMATORS = [C45Classifier, CompactTreeClassifier, C45RulesClassifier]
X = {"group": ["a"] * 300 + ["b"] * 100}
Y = ["bad"] * 6 + ["good"] * 294 + ["bad"] * 34 + ["good"] * 66


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("costs", [None, {("bad", "good"): 1.5}])
def test_counts_and_rates_are_real_and_the_weighting_is_stated(estimator, costs, tmp_path):
    estimator(class_weight="balanced", costs=costs).fit(X, Y).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert model.predict({"group": ["a", "b"]}).tolist() == ["good", "bad"]
    [risky] = model.to_frame().filter(conditions="group = b").to_dicts()
    assert (risky["cases"], risky["rate_bad"], risky["lift"]) == pytest.approx((100, 0.34, 3.4))
    text = str(model.explain({"group": "b"}))
    assert "66 good, 34 bad" in text and "classes weighted" in text
    assert "default settings" not in model.to_html()


def test_the_probabilities_are_those_of_the_weighted_classes():
    model = C45Classifier(class_weight="balanced", smoothing=False).fit(X, Y)
    odds = np.array([34 / 40, 66 / 360])
    assert model.predict_proba({"group": "b"})[0] == pytest.approx(odds / odds.sum())
