"""What compact trees and boosting share: value groups, gaps, inner folds and the estimator API."""

from datetime import date, datetime
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from noisy_tables import gappy_table, noisy_table
from numpy.testing import assert_allclose
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.utils.estimator_checks import parametrize_with_checks

from gainratio import (
    BoostedC45Classifier,
    CompactTreeClassifier,
    GainratioError,
    information_gain,
    load,
)
from gainratio._runtime import threads
from gainratio.data.encode import encode_cases
from gainratio.predict.probabilities import class_weights_by_leaf

both = pytest.mark.parametrize("estimator", [CompactTreeClassifier, BoostedC45Classifier])


@parametrize_with_checks([CompactTreeClassifier(), BoostedC45Classifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.usefixtures("each_kernel_form")
@given(st.lists(st.tuples(st.integers(1, 40), st.integers(1, 40)), min_size=3, max_size=6))
def test_two_classes_get_the_best_of_all_divisions(counts):
    names = "abcdef"[: len(counts)]
    rows = [
        (n, c)
        for n, pair in zip(names, counts, strict=True)
        for c in (0, 1)
        for _ in range(pair[c])
    ]
    values, classes = (np.array(column) for column in zip(*rows, strict=True))
    every_row = np.arange(len(rows))
    model = CompactTreeClassifier(max_depth=1, max_leaves=2, cv=[(every_row, every_row)])
    tree = model.fit(pl.DataFrame({"value": values}), classes).model_.predictor
    assume(tree.size > 1)

    def gain(group):
        return information_gain(np.isin(values, group), classes)

    groups = (group for size in range(1, len(names)) for group in combinations(names, size))
    chosen = [names[code] for code in tree.conditions(0)[0].values]
    assert gain(chosen) == pytest.approx(max(map(gain, groups)))


@pytest.mark.usefixtures("each_kernel_form")
def test_many_classes_are_divided_into_groups_of_values():
    values = np.repeat(list("abcdef"), 10)
    classes = np.repeat(["x", "y", "z", "x", "y", "z"], 10)
    model = CompactTreeClassifier().fit(pl.DataFrame({"value": values}), classes)
    conditions = sorted(model.to_frame()["conditions"])
    assert conditions == ["value in {a, d}", "value in {b, e}", "value in {c, f}"]


def test_a_column_of_many_meaningless_values_loses_to_a_weak_true_one():
    random = np.random.default_rng(0)
    flag = random.random(600) < 0.5
    table = pl.DataFrame({"postcode": random.integers(0, 200, 600).astype(str), "flag": flag})
    model = CompactTreeClassifier().fit(table, flag ^ (random.random(600) < 0.3))
    assert model.feature_importances_.tolist() == [0, 1]


@both
@pytest.mark.parametrize(
    ("known", "later"),
    [
        ([1.5, 2.5, 3.5], 1e300),
        ([7], 8),
        ([date(2020, 1, 1), date(2020, 1, 2)], date(2031, 1, 1)),
        ([datetime(2020, 1, 1, 12), datetime(2020, 1, 2)], datetime(2031, 1, 1)),
        (["a", "b", "c"], "b"),
        (["a"], "a"),
        ([True, False], True),
    ],
    ids=str,
)
def test_gaps_alone_can_decide(estimator, known, later, tmp_path):
    table = pl.DataFrame({"closed": known * (30 // len(known)) + [None] * 20})
    estimator().fit(table, ["gone"] * 30 + ["here"] * 20).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert model.predict(pl.DataFrame({"closed": [later, None]})).tolist() == ["gone", "here"]
    assert "closed is unknown" in model.to_text()
    assert "closed is" in model.to_html() or estimator is BoostedC45Classifier


@pytest.mark.parametrize(("like", "text"), [(0, "x <= 9 or unknown"), (1, "x > 9 or unknown")])
@pytest.mark.usefixtures("each_kernel_form")
def test_gaps_join_the_side_that_they_resemble(like, text):
    table = pl.DataFrame({"x": [*range(20)] * 2 + [None] * 20})
    model = CompactTreeClassifier().fit(table, ([0] * 10 + [1] * 10) * 2 + [like] * 20)
    assert model.get_n_leaves() == 2
    assert text in model.to_text()


@pytest.mark.usefixtures("each_kernel_form")
def test_gaps_that_say_nothing_divide_a_row():
    table = pl.DataFrame({"x": [*range(20)] * 2 + [None] * 10})
    model = CompactTreeClassifier().fit(table, ([0] * 10 + [1] * 10) * 2 + [0, 1] * 5)
    assert "unknown" not in model.to_text()
    assert_allclose(model.predict_proba(table[-1]), [[0.5, 0.5]])


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.usefixtures("each_kernel_form")
def test_the_training_rows_reach_the_leaves_that_count_them(seed):
    table, labels = gappy_table(seed=seed)
    model = CompactTreeClassifier(max_leaves=30).fit(table, labels).model_
    tree, leaves = model.predictor, model.predictor.tests.attribute < 0
    reached = class_weights_by_leaf(tree, encode_cases(model.schema, table, labels))
    assert_allclose(reached[leaves], tree.counts[leaves], atol=1e-6)


@both
def test_neither_row_order_nor_threads_change_the_model(estimator, monkeypatch):
    table, labels = gappy_table()
    expected = estimator(n_jobs=1).fit(table, labels).to_text()
    monkeypatch.setattr(threads, "THREADED_STEPS", 0)
    order = np.random.default_rng(0).permutation(len(labels))
    assert estimator(n_jobs=3).fit(table[order], labels[order]).to_text() == expected


@both
@pytest.mark.parametrize(
    "cv", [3, np.int64(3), KFold(3), StratifiedKFold(4, shuffle=True, random_state=0)], ids=str
)
def test_the_inner_folds_can_be_set(estimator, cv):
    model = estimator(cv=cv).fit(*noisy_table())
    assert model.score(*noisy_table(seed=1, flipped=0)) > 0.9


def test_given_folds_skip_the_rows_that_do_not_count():
    table, labels = noisy_table()
    labels[:30], weights = "odd", np.arange(300) % 7 > 0
    kept = weights & (labels != "odd")

    def halves(n_rows, first):
        return [(np.flatnonzero(first), np.setdiff1d(np.arange(n_rows), np.flatnonzero(first)))]

    first = np.arange(300) < 150
    weighted = CompactTreeClassifier(cv=halves(300, first), class_weight={"odd": 0})
    weighted.fit(table, labels, weights * 1.0)
    plain = CompactTreeClassifier(cv=halves(kept.sum(), first[kept]))
    plain.fit(table.filter(kept), labels[kept], np.full(kept.sum(), weights.sum() / kept.sum()))
    assert weighted.size_curve_ == pytest.approx(plain.size_curve_)


@both
@pytest.mark.parametrize("cv", [1, "five", 2.5, 1000, [([0], [5000])], [([], [1])]], ids=str)
def test_impossible_folds_are_refused(estimator, cv):
    with pytest.raises(GainratioError, match=r"cv|folds"):
        estimator(cv=cv).fit(*noisy_table(40))


@both
@pytest.mark.parametrize(
    "settings", [{}, {"class_weight": "balanced"}, {"costs": {(1, 0): 2}}], ids=str
)
def test_a_table_of_counts_is_learned_as_its_cases_would_be(estimator, settings):
    table = pl.DataFrame({"a": ["x", "x", "y", "y"], "b": ["u", "v", "u", "v"]})
    model = estimator(**settings).fit(table, [1, 0, 0, 1], sample_weight=[10, 90, 40, 60])
    assert model.predict(table).tolist() == [1, 0, 0, 1]


@both
@pytest.mark.parametrize(
    ("column", "labels"),
    [
        ([1.0], ["a"]),
        ([1.0, 2.0, 3.0, 4.0, 5.0], ["a"] * 5),
        ([1.0, 1.0], ["a", "b"]),
        ([np.nan] * 4, ["a", "a", "a", "b"]),
    ],
    ids=["one row", "one class", "equal rows", "nothing known"],
)
def test_a_table_with_nothing_to_learn_gives_one_leaf(estimator, column, labels, tmp_path):
    table = pl.DataFrame({"x": column})
    estimator().fit(table, labels).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert (type(model), model.get_n_leaves(), model.predict(table)[0]) == (estimator, 1, "a")
    assert "</html>" in model.to_html()


@both
def test_infinities_are_not_gaps(estimator):
    table = pl.DataFrame({"x": [-np.inf, 0.0, np.inf, None] * 20})
    model = estimator().fit(table, ["low", "zero", "high", "zero"] * 20)
    assert model.predict(table[:3]).tolist() == ["low", "zero", "high"]


def test_very_many_classes_are_halved_and_not_peeled_off():
    codes = np.repeat(np.arange(256), 4)
    table = pl.DataFrame({"code": [f"c{code:03}" for code in codes]})
    model = CompactTreeClassifier().fit(table, codes % 128)
    assert (model.get_n_leaves(), model.score(table, codes % 128)) == (128, 1)
    assert model.get_depth() < 40
