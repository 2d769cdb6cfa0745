import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from noisy_tables import gappy_table
from numpy.testing import assert_allclose
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GroupKFold
from sklearn.utils.estimator_checks import parametrize_with_checks

from gainratio import (
    BoostedC45Classifier,
    C45Classifier,
    CompactTreeClassifier,
    ID3Classifier,
    RiskTreeClassifier,
    load,
)

smoothed_trees = st.sampled_from([C45Classifier, CompactTreeClassifier, RiskTreeClassifier])


def rare_table(n, seed=0):
    """About a tenth are positive, by four of six columns. Returns the true chances too."""
    random = np.random.default_rng(seed)
    table = random.normal(size=(n, 6)).round(2)
    chances = 1 / (1 + np.exp(2.6 - table @ [0.7, 0.5, 0.4, 0.3, 0, 0]))
    return table, random.random(n) < chances, chances


def leaf_counts(model):
    tree = model.model_.predictor
    return np.array([tree.counts[node] for node in range(tree.size) if tree.is_leaf(node)])


@parametrize_with_checks([RiskTreeClassifier()])
def test_it_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n", [1500, 20_000], ids=["taught", "large"])
def test_it_ranks_a_rare_class(n):
    model = RiskTreeClassifier().fit(*rare_table(n)[:2])
    table, labels, chances = rare_table(20_000, seed=1)
    predicted = model.predict_proba(table)[:, 1]
    assert roc_auc_score(labels, predicted) > roc_auc_score(labels, chances) - 0.06
    assert log_loss(labels, predicted) < log_loss(labels, chances) + 0.02
    assert model.get_n_leaves() < 60


@pytest.mark.parametrize("seed", range(3))
def test_two_groups_of_one_class_are_two_segments(seed):
    random = np.random.default_rng(seed)
    table = {"group": ["a"] * 1000 + ["b"] * 1000, "noise": random.normal(size=2000)}
    labels = np.r_[np.arange(1000) < 10, np.arange(1000) < 400]
    model = RiskTreeClassifier().fit(table, labels)
    assert leaf_counts(model).tolist() == [[990, 10], [600, 400]]
    assert_allclose(model.predict_proba(table)[[0, -1], 1], [0.01, 0.4], atol=0.002)


def test_the_only_possible_test_needs_little_evidence():
    labels = list("nnnppppppp" + "nppppppppp")
    assert RiskTreeClassifier().fit({"g": ["a"] * 10 + ["b"] * 10}, labels).get_n_leaves() == 2


def test_noise_is_mostly_a_lone_leaf():
    randoms = map(np.random.default_rng, range(20))
    tables = [(random.normal(size=(400, 6)), random.random(400) < 0.2) for random in randoms]
    sizes = [RiskTreeClassifier().fit(*table).get_n_leaves() for table in tables]
    assert sizes.count(1) >= 15


@pytest.mark.parametrize("estimator", [RiskTreeClassifier, CompactTreeClassifier])
def test_it_finds_fifty_rows_in_a_million(estimator):
    values = np.arange(1000.0)[:, None]
    weights = np.where(values[:, 0] < 995, 1005, 10)
    assert estimator().fit(values, weights == 10, weights).predict(values).sum() == 5


@pytest.mark.parametrize("estimator", [RiskTreeClassifier, CompactTreeClassifier])
def test_it_finds_tests_among_hundreds_of_classes(estimator):
    random, labels = np.random.default_rng(0), np.repeat(np.arange(500), 10)
    table = np.c_[labels + 3 * random.normal(size=5000), random.normal(size=5000)]
    model = estimator().fit(table, labels)
    assert model.get_n_leaves() > 20 and model.feature_importances_[0] > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_it_does_not_memorise_by_a_column_of_many_values(seed):
    table, labels, _ = rare_table(1000, seed)
    batches = pl.Series([f"B{n}" for n in np.random.default_rng(seed).integers(0, 150, 1000)])
    model = RiskTreeClassifier().fit(pl.DataFrame(table).with_columns(batch=batches), labels)
    assert model.get_n_leaves() > 1 and model.feature_importances_[-1] == 0


def test_its_counts_are_real_rows():
    table, labels, _ = rare_table(1500)
    model = RiskTreeClassifier(smoothing=False).fit(table, labels)
    rates, segment = np.unique(model.predict_proba(table)[:, 1], return_inverse=True)
    assert len(rates) > 8
    assert_allclose(np.bincount(segment, labels) / np.bincount(segment), rates)
    assert leaf_counts(model).sum() == 1500


@given(
    st.sampled_from([RiskTreeClassifier, CompactTreeClassifier]),
    st.integers(0, 100),
    st.integers(1, 9),
    st.integers(1, 60),
)
def test_limits_on_leaves_and_cases_hold(estimator, seed, max_leaves, min_cases):
    model = estimator(max_leaves=max_leaves, min_cases=min_cases).fit(*gappy_table(seed=seed))
    assert model.get_n_leaves() <= max_leaves
    assert leaf_counts(model).sum(axis=1).min() >= min_cases - 1e-6


@given(st.integers(0, 1000))
def test_weights_are_repeats_and_the_order_of_rows_is_nothing(seed):
    (table, labels), random = gappy_table(150, seed), np.random.default_rng(seed)
    weights = random.integers(0, 4, 150)
    rows = random.permutation(np.repeat(np.arange(150), weights))
    weighted = RiskTreeClassifier().fit(table, labels, weights)
    repeated = RiskTreeClassifier().fit(table[rows], labels[rows])
    assert_allclose(weighted.predict_proba(table), repeated.predict_proba(table))


def test_folds_by_patient_cut_back_what_only_knows_the_patients():
    random, patients = np.random.default_rng(0), np.repeat(np.arange(100), 10)
    table, labels = random.normal(size=(100, 5))[patients], (random.random(100) < 0.3)[patients]
    folds = list(GroupKFold(5).split(table, groups=patients))
    assert RiskTreeClassifier().fit(table, labels).get_n_leaves() > 10
    assert RiskTreeClassifier(cv=folds).fit(table, labels).get_n_leaves() <= 3
    assert RiskTreeClassifier().fit(table, labels, groups=patients).get_n_leaves() <= 3


def test_costs_choose_only_the_classes():
    table, labels, _ = rare_table(1500)
    plain = RiskTreeClassifier().fit(table, labels)
    costly = RiskTreeClassifier(costs={(True, False): 9}).fit(table, labels)
    assert leaf_counts(costly).tolist() == leaf_counts(plain).tolist()
    assert (costly.predict(table) == (costly.predict_proba(table)[:, 1] > 0.1)).all()


@given(smoothed_trees, st.integers(0, 1000), st.booleans())
def test_smoothing_changes_no_test_and_no_class(estimator, seed, has_costs):
    table, labels = gappy_table(seed=seed)
    table = table.fill_null(strategy="forward").fill_null(strategy="backward")
    costs = {("high", "low"): 4, ("middle", "low"): 2} if has_costs else None
    smooth, raw = (estimator(smoothing=s, costs=costs).fit(table, labels) for s in (True, False))
    assert smooth.to_text() == raw.to_text()
    assert (smooth.predict(table) == raw.predict(table)).all()
    assert_allclose(smooth.predict_proba(table).sum(axis=1), 1)
    assert has_costs or smooth.predict_proba(table).min() > 0


def test_a_smoothed_leaf_lies_between_its_own_rate_and_its_parents():
    table, labels = pl.DataFrame({"g": ["a"] * 180 + ["b"] * 8}), ["no"] * 180 + ["yes"] * 8
    expected = 8 / 188 + (1 - 8 / 188) * 188 / (188 + 12)
    assert C45Classifier().fit(table, labels).predict_proba(table)[-1, 1] == pytest.approx(expected)
    for raw in C45Classifier(smoothing=False), ID3Classifier():
        assert raw.fit(table, labels).predict_proba(table)[-1, 1] == 1


@pytest.mark.parametrize("estimator", [C45Classifier, RiskTreeClassifier, BoostedC45Classifier])
def test_probabilities_can_be_believed_after_saving(estimator, tmp_path):
    estimator().fit(*rare_table(2000)[:2]).save(tmp_path / "model.json")
    table, labels, _ = rare_table(10_000, seed=1)
    predicted = load(tmp_path / "model.json").predict_proba(table)[:, 1]
    assert predicted.mean() == pytest.approx(labels.mean(), abs=0.02)
    assert log_loss(labels, predicted) < log_loss(labels, np.full(10_000, labels.mean())) + 0.02
