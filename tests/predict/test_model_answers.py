"""Everything that shows a leaf or a rule gives the answer that the model gives."""

import numpy as np
import polars as pl
import pytest
from made_models import COLOUR, Split, X, made_model, made_rules, made_tree

from gainratio._runtime.threads import Workers
from gainratio.data.encode import encode_rows
from gainratio.export.picture.dot import to_dot
from gainratio.export.report import to_html
from gainratio.export.text import model_text
from gainratio.model.conditions import Condition
from gainratio.model.fitted import Ensemble
from gainratio.predict.probabilities import probabilities

MISSING_YES_IS_DEAR = np.array([[0.0, 1.0], [10.0, 0.0]])


def test_a_rule_that_costs_overturn_has_one_confidence_everywhere():
    rules = made_rules(([Condition(0, up_to=1)], 0, 0.25))
    model = made_model([X], rules, costs=MISSING_YES_IS_DEAR)
    assert [(rule.label, rule.error) for rule in model.answers.rules] == [(1, 0.75), (1, 0.6)]
    assert "class yes  [25.0%]" in model_text(model)
    assert "confidence 25.0%" in to_dot(model)
    assert 'data-unit="confidence" data-key="0.25"' in to_html(model)


def test_the_leaves_of_boosted_trees_follow_the_costs():
    tree = made_tree(Split(0, [(3, 1), (20, 1)], threshold=1))
    model = made_model([X], Ensemble((tree, tree), (0.5, 0.5)), costs=MISSING_YES_IS_DEAR)
    assert model_text(model).count("x <= 1 : yes (4.0/3.0)\nx > 1 : no (21.0/1.0)") == 2


@pytest.mark.parametrize("groups", [None, [0, 1, 2]])
def test_the_value_of_an_empty_id3_branch_is_divided(groups):
    by_colour = Split(1, [(3, 0), (0, 0), (0, 1)], groups=groups)
    root = Split(0, [Split(1, [(1, 0), (0, 1)], groups=[0, 1, 1]), by_colour], threshold=1)
    tree = made_tree(root, skips_empty=True)
    model = made_model([X, COLOUR], tree)
    rows = pl.DataFrame({"x": [0, 2, 2, 2], "colour": ["green", *COLOUR.values]})
    found = probabilities(model, encode_rows(model.schema, rows), Workers(1))
    assert found.tolist() == [[0, 1], [1, 0], [0.75, 0.25], [0, 1]]
