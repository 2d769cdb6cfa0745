"""`rules_` says what `predict` does."""

import numpy as np
import pytest

from gainratio import C45RulesClassifier


@pytest.mark.parametrize("seed", range(12))
def test_each_rule_names_the_class_that_it_predicts_under_costs(seed):
    random = np.random.default_rng(seed)
    X = random.integers(0, 4, (150, 3))
    y = (X[:, 0] + random.integers(0, 3, 150)) // 2
    costs = {(a, b): float(random.integers(1, 9)) for a in range(3) for b in range(3) if a != b}
    model = C45RulesClassifier(costs=costs).fit(X, y)
    named = {rule.number: rule.prediction for rule in [*model.rules_, model.rules_.default]}
    assert [named[number] for number in model.deciding_rules(X)] == model.predict(X).tolist()
