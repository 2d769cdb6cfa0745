import math
import warnings
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_models import Split, made_model
from random_models import SHAPES, Maker

import gainratio
from gainratio import C45Classifier, GainratioError, read_table
from gainratio._runtime.jit import forced
from gainratio.data.encode import encode_rows
from gainratio.model.schema import Attribute, Kind
from gainratio.model.tree import Tree
from gainratio.predict import contributions as module
from gainratio.predict.routing import share_below

pytestmark = pytest.mark.filterwarnings("ignore::gainratio.GainratioWarning")
TREE_SHAPES = [shape for shape in SHAPES if shape != "rules"]


def fitted(model, **parameters):
    return C45Classifier(**parameters)._adopt(model)


@pytest.fixture(scope="module")
def loans(examples):
    table = read_table(examples / "loans.csv")
    return table[:, :-1], table[:, -1]


def parts(tree, node, value):
    """The part of a value that takes each branch, from the conditions as they are printed."""
    children = list(tree.children(node))
    if tree.soft_bounds is not None and tree.soft_bounds[node, 0] < value:
        lower, upper = tree.soft_bounds[node]
        below = share_below(value, lower, tree.tests.threshold[node], upper)
        return np.array([below, 1 - below])
    holds = np.array([condition.holds(value) for condition in tree.conditions(node)])
    if tree.skips_empty and math.isnan(tree.tests.threshold[node]):
        holds &= tree.weight[children] > 0
    if not holds.any():
        holds = np.array([condition.or_unknown for condition in tree.conditions(node)])
    return holds.astype(float) if holds.any() else tree.share[children]


def worth(voter, row, is_present, node=0):
    """The answer for every coalition at once."""
    tree = voter.predictor
    if tree.is_leaf(node):
        return np.tile(voter.probabilities[node], (len(is_present), 1))
    tested = tree.tests.attribute[node]
    return sum(
        np.where(is_present[:, [tested]], part, tree.share[child])
        * worth(voter, row, is_present, child)
        for child, part in zip(tree.children(node), parts(tree, node, row[tested]), strict=True)
    )


def brute_force(model, row):
    n = len(row)
    coalitions = [frozenset(c) for size in range(n + 1) for c in combinations(range(n), size)]
    is_present = np.array([[column in each for column in range(n)] for each in coalitions])
    answers = sum(voter.vote * worth(voter, row, is_present) for voter in model.voters)
    of = dict(zip(coalitions, answers, strict=True))
    return [
        sum(
            (of[others | {column}] - of[others]) / (n * math.comb(n - 1, len(others)))
            for others in coalitions
            if column not in others
        )
        for column in range(n)
    ]


@given(st.integers(0, 10**6), st.sampled_from(TREE_SHAPES), st.booleans())
def test_contributions_are_the_shapley_values(seed, shape, is_weighted):
    maker = Maker(seed)
    model = maker.model(shape)
    model = replace(model, schema=replace(model.schema, has_twins=False))
    if is_weighted and isinstance(model.predictor, Tree):
        factors = tuple(range(1, maker.n_classes + 1))
        model = replace(
            model, predictor=replace(model.predictor, smoothing=2), class_factors=factors
        )
    frame, estimator = maker.rows(40), fitted(model)
    with forced("compiled"):
        found = estimator.contributions(frame)
    total = found.sum(axis=1) + estimator.baseline()
    np.testing.assert_allclose(total, estimator.predict_proba(frame), atol=1e-12)
    order = [model.schema.classes.index(label) for label in estimator.classes_]
    rows = encode_rows(model.schema, frame).values(range(frame.width), 0, 3).T
    for row, own in zip(rows, found, strict=False):
        np.testing.assert_allclose(own, np.array(brute_force(model, row))[:, order], atol=1e-12)


def test_threads_short_calls_and_the_interpreter_change_nothing(loans, monkeypatch):
    model = gainratio.BoostedC45Classifier(n_estimators=3).fit(*loans)
    expected = model.set_params(n_jobs=1).contributions(loans[0])
    monkeypatch.setattr(module, "STEPS_PER_CALL", 1)
    assert np.array_equal(model.set_params(n_jobs=2).contributions(loans[0]), expected)
    with forced("interpreted"):
        assert np.array_equal(model.contributions(loans[0][:2]), expected[:2])


def test_a_path_through_200_columns_loses_no_digits():
    node = (0, 5)
    for column in range(200):
        node = Split(column, [(1 + column % 3, 1), node], threshold=0)
    model = fitted(made_model([Attribute(f"x{at}", Kind.NUMBER) for at in range(200)], node))
    frame = pl.DataFrame({f"x{at}": [1.0, -1.0, 1.0 if at > 20 else None] for at in range(200)})
    total = model.contributions(frame).sum(axis=1) + model.baseline()
    np.testing.assert_allclose(total, model.predict_proba(frame), atol=1e-12)


def test_a_lone_leaf_and_an_empty_table(loans):
    leaf = C45Classifier().fit([[1], [2]], ["a", "a"])
    assert leaf.contributions([[1]]).tolist() == [[[0]]]
    assert leaf.baseline().tolist() == [1]
    assert leaf.apply([[1]]).tolist() == [0]
    assert leaf.decision_path([[1]]).toarray().tolist() == [[1]]
    model, nothing = C45Classifier().fit(*loans), loans[0][:0]
    assert model.contributions(nothing).shape == (0, nothing.width, 2)
    assert model.apply(nothing).shape == (0,)
    assert model.decision_path(nothing).shape[0] == 0


def test_a_rule_set_has_rule_numbers_but_no_contributions_or_paths(loans):
    X, y = loans[0][:300], loans[1][:300]
    rules = gainratio.C45RulesClassifier().fit(X, y)
    assert rules.apply(X).tolist() == rules.explain(X).to_frame()["rule"].to_list()
    for method in rules.contributions, rules.decision_path:
        with pytest.raises(GainratioError, match=r"^a rule set has no [^\n]*$"):
            method(X)


@given(st.integers(0, 10**6), st.sampled_from(TREE_SHAPES[:6]))
def test_leaves_and_paths_are_those_of_the_explanations(seed, shape):
    maker = Maker(seed)
    model, frame = fitted(maker.model(shape)), maker.rows(8)
    tree, explanations = model.model_.predictor, model.explain(frame)
    expected = np.zeros((8, tree.size))
    for row, explanation in enumerate(explanations):
        for path in explanation.paths:
            node = path["leaf"]
            while node >= 0:
                expected[row, node] += path["weight"]
                node = tree.parent[node]
    found = model.decision_path(frame).toarray()
    np.testing.assert_allclose(found, expected)
    assert (found[:, 0] == 1).all()
    assert model.apply(frame).tolist() == [each.paths[0]["leaf"] for each in explanations]


def test_boosted_trees_stand_side_by_side_as_in_a_forest():
    maker = Maker(1)
    model, frame = fitted(maker.model("boosted")), maker.rows(8)
    paths, starts = model.decision_path(frame)
    for at, tree in enumerate(model.model_.predictor.trees):
        one = fitted(replace(model.model_, predictor=tree))
        assert np.array_equal(model.apply(frame)[:, at], one.apply(frame))
        assert not (paths[:, starts[at] : starts[at + 1]] != one.decision_path(frame)).nnz


def test_shap_draws_them(loans):
    pytest.importorskip("matplotlib").use("agg")
    with warnings.catch_warnings(action="ignore"):
        shap = pytest.importorskip("shap")
        from matplotlib import pyplot

        model, X = C45Classifier().fit(*loans), loans[0][:50]
        values = shap.Explanation(
            model.contributions(X),
            np.tile(model.baseline(), (len(X), 1)),
            np.array(X.rows(), object),
            feature_names=X.columns,
        )[:, :, 1]
        largest = X.columns[np.abs(values.values).mean(axis=0).argmax()]
        for plot, shown in ("waterfall", values[0]), ("beeswarm", values), ("bar", values):
            getattr(shap.plots, plot)(shown, show=False)
            labels = [it.get_text() for axes in pyplot.gcf().axes for it in axes.get_yticklabels()]
            assert any(largest in label for label in labels)
            pyplot.close("all")
