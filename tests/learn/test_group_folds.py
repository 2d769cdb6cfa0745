"""No fold, inner or outer, divides a group or tests on earlier rows."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import sklearn
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate

from gainratio import (
    BoostedC45Classifier,
    C45Classifier,
    CompactTreeClassifier,
    GainratioError,
    RiskTreeClassifier,
)
from gainratio.data.encode import training_cases
from gainratio.learn import folds

ROWS = st.lists(st.tuples(st.integers(0, 8), st.integers(0, 1)), min_size=2, max_size=28)
quick = settings(max_examples=60, deadline=None, derandomize=True)


def cases_of(rows):
    keys, y = np.array(rows).T
    return training_cases({"size": np.arange(len(y)) / 3}, y), keys


@quick
@given(ROWS, st.integers(2, 4))
def test_each_group_is_held_out_once_and_whole(rows, n_folds):
    cases, groups = cases_of(rows)
    assume(len(set(groups)) >= n_folds)
    dealt = list(folds.dealt_folds(replace(cases, groups=groups), n_folds, 0))
    assert (sum(fold.held_out for fold in dealt) == 1).all()
    assert all(fold.is_usable for fold in dealt)
    for grown, held_out in [*dealt, folds.one_fold(replace(cases, groups=groups), 0.25, 0)]:
        assert not set(groups[grown > 0]) & set(groups[held_out > 0])
    backwards = replace(cases, groups=100 - groups).take(slice(None, None, -1))
    for fold, same in zip(dealt, folds.dealt_folds(backwards, n_folds, 0), strict=True):
        assert np.array_equal(fold.held_out, same.held_out[::-1])


@quick
@given(ROWS, st.integers(2, 4))
def test_folds_by_time_test_only_on_later_rows(rows, n_folds):
    cases, times = cases_of(rows)
    assume(len(set(times)) > n_folds)
    cases = replace(cases, times=times * 1.0)
    dealt = list(folds.dealt_folds(cases, n_folds, 0))
    assert (dealt[0].grown + sum(fold.held_out for fold in dealt) == 1).all()
    for grown, held_out in [*dealt, folds.one_fold(cases, 0.25, 0)]:
        assert times[grown > 0].max() < times[held_out > 0].min()


@pytest.fixture
def visits():
    """A patient's height gives away who it is, and says nothing else of the class."""
    random, patient = np.random.default_rng(0), np.arange(400) // 10
    X = pl.DataFrame({"height": random.normal(size=40)[patient]})
    return X, random.integers(0, 2, 40)[patient], np.array([f"p{each}" for each in patient])


@pytest.mark.parametrize(
    "model", [CompactTreeClassifier(), RiskTreeClassifier(), C45Classifier(pruning="reduced_error")]
)
def test_groups_keep_a_tree_from_memorising_patients(model, visits):
    X, y, patients = visits
    assert model.fit(X, y, groups=patients).get_n_leaves() < model.fit(X, y).get_n_leaves() * 0.7


@pytest.mark.parametrize(
    "model",
    [
        BoostedC45Classifier(),
        CompactTreeClassifier(min_recall=0.1),
        C45Classifier(pruning="reduced_error", min_recall=0.1),
    ],
)
def test_every_inner_division_obeys_the_groups_and_times(model, visits, monkeypatch):
    X, y, patients = visits
    made, holding_out = [], folds._holding_out

    def recorded(cases, held_out):
        made.append((fold := holding_out(cases, held_out)).divide(cases))
        return fold

    monkeypatch.setattr(folds, "_holding_out", recorded)
    X = X.with_columns(day=np.arange(400) // 7, signal=y + np.arange(400) % 3 / 2)
    sklearn.clone(model).set_params(time="day").fit(X, y, groups=patients)
    assert len(made) >= 5
    for grown, held_out in made:
        assert not set(grown.groups) & set(held_out.groups)
        assert grown.times.max() < held_out.times.min(initial=np.inf)


def test_a_group_column_is_not_learned_from_or_needed_later(visits):
    X, y, patients = visits
    by_column = CompactTreeClassifier(group="id").fit(X.with_columns(id=patients), y)
    by_argument = CompactTreeClassifier().fit(X, y, groups=patients)
    assert by_column.to_text() == by_argument.to_text()
    assert np.array_equal(by_column.predict(X), by_argument.predict(X))


def test_group_splitters_work_inside_a_search(visits):
    X, y, patients = visits
    inner, grid, outer = CompactTreeClassifier(cv=GroupKFold(3)), {"max_depth": [9]}, GroupKFold(2)
    given_by_hand = cross_validate(
        inner, X, y, groups=patients, cv=outer, params={"groups": patients}, error_score="raise"
    )
    expected = pytest.approx(given_by_hand["test_score"].mean())
    search = GridSearchCV(inner, grid, cv=outer, error_score="raise")
    with sklearn.config_context(enable_metadata_routing=True):
        assert search.fit(X, y, groups=patients).best_score_ == expected
    with pytest.raises(GainratioError, match="name their column with `group`"):
        search.fit(X, y, groups=patients)
    search.set_params(estimator__group="id")
    assert search.fit(X.with_columns(id=patients), y, groups=patients).best_score_ == expected


def test_rows_without_weight_take_their_groups_with_them(visits):
    X, y, patients = visits
    weights, model = np.arange(400) >= 50, CompactTreeClassifier()
    text = model.fit(X, y, weights * 1, groups=patients).to_text()
    assert text == model.fit(X[50:], y[50:], groups=patients[50:]).to_text()


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([1, 2], "groups has 2 values for 400 rows"),
        ([None, *range(399)], "groups must be known in every row"),
        ([1, 2] * 200, "3 folds need as many groups, and there are only 2"),
    ],
)
def test_bad_groups(groups, message, visits):
    with pytest.raises(GainratioError, match=message):
        CompactTreeClassifier(cv=3).fit(*visits[:2], groups=groups)


def test_row_numbers_and_text_dates_serve_as_times(visits):
    X, y, _ = visits
    days = (np.datetime64("2024-01-01") + np.arange(400)).astype(str)
    model = CompactTreeClassifier(time="id")
    by_number = model.fit(X.select(id=np.arange(400), height="height"), y).to_text()
    assert by_number == model.fit(X.with_columns(id=days), y).to_text()
