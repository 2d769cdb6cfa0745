from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from gainratio._runtime.threads import Workers
from gainratio.data.encode import training_cases
from gainratio.errors import GainratioError
from gainratio.learn.train import Training
from gainratio.model.answers import decide
from gainratio.model.options import Options
from gainratio.predict.evaluation import Evaluation, evaluate
from gainratio.predict.probabilities import probabilities
from gainratio.workflow.cross_validation import cross_validate

WORKERS = Workers()


def noisy_cases(seed, n_classes, n_rows=90, weighted=True):
    random = np.random.default_rng(seed)
    labels = np.arange(n_rows) % n_classes
    signal = (labels + random.normal(size=n_rows)).round(1)
    signal[random.random(n_rows) < 0.1] = np.nan
    table = pl.DataFrame({"signal": signal, "row": np.arange(n_rows) + 0.5})
    weights = random.uniform(0.5, 3, n_rows) if weighted else None
    return training_cases(table, labels, weights)


def stump(cases, workers):
    return Training(cases, Options(max_depth=1), workers).model()


@given(st.integers(0, 1000), st.integers(2, 4))
def test_figures_agree_with_scikit_learn(seed, n_classes):
    cases = noisy_cases(seed, n_classes)
    model = Training(cases, Options(), WORKERS).model()
    answers = probabilities(model, cases, WORKERS)
    true, predicted, weights = cases.classes, decide(answers), {"sample_weight": cases.weights}
    precision, recall, *_ = metrics.precision_recall_fscore_support(
        true, predicted, zero_division=np.nan, **weights
    )
    aucs = [
        metrics.roc_auc_score(true == label, answers[:, label].round(9), **weights)
        for label in range(n_classes)
    ]

    result = evaluate(model, cases, WORKERS)

    assert result.confusion == pytest.approx(metrics.confusion_matrix(true, predicted, **weights))
    assert result.error == pytest.approx(1 - metrics.accuracy_score(true, predicted, **weights))
    assert result.precision == pytest.approx(precision, nan_ok=True)
    assert result.recall == pytest.approx(recall)
    assert result.class_auc == pytest.approx(aucs)
    assert result.auc == pytest.approx(np.mean(aucs))


@pytest.mark.parametrize("n_classes", [2, 5])
def test_batches_do_not_change_the_figures(n_classes, monkeypatch):
    cases = noisy_cases(0, n_classes)
    model = Training(cases, Options(), WORKERS).model()
    whole = evaluate(model, cases, WORKERS)
    monkeypatch.setattr("gainratio.predict.evaluation._BATCH_CELLS", 8)
    by_row = evaluate(model, cases, WORKERS)
    assert by_row.confusion == pytest.approx(whole.confusion)
    assert by_row.class_auc == pytest.approx(whole.class_auc)


def test_figures_from_a_confusion_matrix():
    costs = np.array([[0, 1, 1], [10, 0, 1], [1, 1, 0]], float)
    result = Evaluation.from_confusion([[8, 0, 0], [2, 0, 0], [0, 0, 0]], costs)
    assert (result.error, result.baseline_error, result.majority_class) == (0.2, 0.2, 0)
    assert (result.average_cost, result.baseline_cost) == (2, 0.8)
    assert result.precision == pytest.approx([0.8, np.nan, np.nan], nan_ok=True)
    assert result.recall == pytest.approx([1, 0, np.nan], nan_ok=True)
    assert result.never_predicted == [1]
    assert result.auc is None
    assert repr(result) == (
        "Evaluation(weight=10, errors=2, error=0.2, baseline_error=0.2, average_cost=2)"
    )


def test_auc_leaves_out_classes_without_cases():
    cases = noisy_cases(0, 3)
    model = Training(cases, Options(), WORKERS).model()
    two = evaluate(model, cases.take(cases.classes < 2), WORKERS)
    assert np.isnan(two.class_auc[2])
    assert two.auc == pytest.approx(two.class_auc[:2].mean())
    assert evaluate(model, cases.take(cases.classes == 0), WORKERS).auc is None


def test_costs_move_the_decisions_but_not_the_auc():
    cases = noisy_cases(0, 2)
    model = stump(cases, WORKERS)
    costly = evaluate(replace(model, costs=np.array([[0, 1], [1000, 0]], float)), cases, WORKERS)
    assert costly.never_predicted == [0]
    assert costly.average_cost == pytest.approx(cases.class_weights()[0] / cases.weights.sum())
    assert costly.auc == evaluate(model, cases, WORKERS).auc


def test_each_row_is_held_out_once_and_never_learned_from_then():
    cases, learned_from = noisy_cases(0, 3, weighted=False), []

    def learn(part, workers):
        learned_from.extend(part.column(1))
        return stump(part, workers)

    folds = cross_validate(cases, learn, 5, 0, WORKERS)
    assert np.bincount(np.array(learned_from, int)).tolist() == [4] * 90
    assert [fold.class_weights.tolist() for fold in folds.evaluations] == [[6, 6, 6]] * 5
    errors, summary = [fold.error for fold in folds.evaluations], folds.summary()
    assert summary.error == pytest.approx(np.mean(errors))
    assert summary.standard_error == pytest.approx(np.std(errors, ddof=1) / 5**0.5)
    assert folds.pooled().auc == pytest.approx(np.mean([fold.auc for fold in folds.evaluations]))


@given(st.lists(st.integers(1, 40), min_size=6, max_size=6), st.integers(2, 6))
def test_repeats_are_dealt_evenly_among_the_folds(counts, n_folds):
    cases = replace(noisy_cases(0, 3, n_rows=6), weights=np.array(counts, float))
    folds = cross_validate(cases, stump, n_folds, 0, WORKERS, repeats=True)
    held = np.array([fold.class_weights for fold in folds.evaluations])
    assert held.sum(axis=0).tolist() == cases.class_weights().tolist()
    assert np.ptp(held, axis=0).max() <= 1
    assert np.ptp(held.sum(axis=1)) <= 1


def test_more_folds_than_rows_are_refused():
    with pytest.raises(GainratioError, match="cannot divide 6 into 7"):
        cross_validate(noisy_cases(0, 2, n_rows=6), stump, 7, 0, WORKERS)
