"""Kinds of fault that people have reported against other tree learners."""

import copy
import pickle
import signal
import subprocess
import sys
import threading
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.ensemble import AdaBoostClassifier

from gainratio import (
    C45Classifier,
    C45RulesClassifier,
    Consultation,
    GainratioError,
    GainratioWarning,
    ID3Classifier,
    load,
)

pytestmark = pytest.mark.filterwarnings(
    "error::gainratio.GainratioWarning", "ignore:.*counted as unknown"
)
trees = pytest.mark.parametrize("estimator", [C45Classifier, ID3Classifier])
trees_and_rules = pytest.mark.parametrize("estimator", [C45Classifier, C45RulesClassifier])


def fit(column, labels, **parameters):
    return C45Classifier(**parameters).fit(pd.DataFrame({"a": column}), labels)


def noisy_table(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "colour": rng.choice(["red", "green", "blue"], n_rows),
            "size": rng.integers(0, 12, n_rows),
            "mass": np.where(rng.random(n_rows) < 0.1, np.nan, rng.integers(0, 50, n_rows)),
        }
    )
    truth = (frame["colour"] == "red") ^ (frame["size"] > 7)
    return frame, np.where(truth ^ (rng.random(n_rows) < 0.05), "yes", "no")


def test_awkward_text_gives_the_same_tree_and_survives_saving(tmp_path):
    awkward = sorted(["a,b", "a:b", "a|b", 'a"b', "a\\b", "etc.", "(0, 5]", "a\nb", "?!", "日本"])
    plain = [f"v{place}" for place in range(10)]
    labels = [0, 1] * 15
    model, usual = fit(awkward * 3, labels), fit(plain * 3, labels)
    assert_array_equal(model.model_.predictor.counts, usual.model_.predictor.counts)
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert loaded.model_.schema.attributes[0].values == tuple(awkward)
    assert_array_equal(loaded.predict({"a": awkward}), labels[:10])


def test_none_nan_and_na_are_all_unknown():
    column = pd.Series(["x"] * 6 + ["y"] * 3 + [None, np.nan, pd.NA], dtype=object)
    model = fit(column, [0] * 6 + [1] * 3 + [0, 0, 1])
    assert model.model_.schema.attributes[0].values == ("x", "y")
    assert_allclose(model.predict_proba({"a": column[-3:]}), [[2 / 3, 1 / 3]] * 3)


@trees
def test_an_unseen_value_mixes_the_branches(estimator):
    model = estimator().fit({"a": ["red"] * 6 + ["blue"] * 4}, ["r"] * 6 + ["b"] * 4)
    assert_allclose(model.predict_proba({"a": ["green"]}), [[0.4, 0.6]])
    assert model.predict({"a": ["green"]}) == ["r"]


def test_values_match_by_label_never_by_code():
    frame, labels = noisy_table(200)
    model = C45Classifier().fit(frame.astype({"colour": "category"}), labels)
    expected = model.predict_proba(frame)
    reordered = frame.astype({"colour": pd.CategoricalDtype(["red", "grey", "green", "blue"])})
    assert_array_equal(model.predict_proba(reordered), expected)
    for row in range(20):
        one = frame.iloc[[row]]
        for table in (one, one.astype({"colour": "category"}), one.to_dict("records")):
            assert_array_equal(model.predict_proba(table), expected[[row]])


def test_columns_match_by_name():
    frame, labels = noisy_table(200)
    model = C45Classifier().fit(frame, labels)
    expected = model.predict_proba(frame)
    assert_array_equal(model.predict_proba(frame[["mass", "size", "colour"]]), expected)
    assert_array_equal(model.predict_proba(frame.assign(extra=timedelta(1))), expected)
    with pytest.raises(GainratioError, match="no column 'size'"):
        model.predict(frame.drop(columns="size"))
    with pytest.raises(GainratioError, match=r"no column 'size' \(it has 'Size'\)"):
        model.predict(frame.rename(columns={"size": "Size"}))
    with pytest.warns(GainratioWarning, match="by position"):
        assert_array_equal(model.predict_proba(frame.to_numpy()), expected)


@pytest.mark.parametrize("classes", [[0, 1], [3, 10, 200], [False, True], [1.0, 2.0], ["a", "b"]])
@pytest.mark.parametrize("holder", [list, np.array, pd.Series, pl.Series])
def test_predictions_have_the_labels_own_type(classes, holder, tmp_path):
    column = {"a": [f"v{label}" for label in classes] * 4}
    model = C45Classifier().fit(column, holder(classes * 4))
    model.save(tmp_path / "model.json")
    for fitted in (model, load(tmp_path / "model.json")):
        predicted = fitted.predict(column).tolist()
        assert predicted == classes * 4
        assert type(predicted[0]) is type(classes[0])


@pytest.mark.parametrize("dtype", ["int8", "int64", "Int64", "float64", "object"])
def test_codes_declared_categorical(dtype):
    model = fit(pd.Series([1, 2, 3] * 4, dtype=dtype), list("aba") * 4, categorical_features=["a"])
    as_text = fit(pd.Categorical(list("123") * 4), list("aba") * 4)
    assert model.to_text().split() == as_text.to_text().split()
    assert model.predict({"a": [2, 2.0, 3, None]}).tolist() == list("bbaa")


@pytest.mark.parametrize("dtype", ["Int64", "float64"])
def test_codes_with_a_gap(dtype):
    column = pd.Series([1, 2, 3] * 4 + [None], dtype=dtype)
    model = fit(column, [*"aba" * 4, "a"], categorical_features=["a"])
    assert [repr(value) for value in model.model_.schema.attributes[0].values] == ["1", "2", "3"]
    assert model.get_n_leaves() == 3


@pytest.mark.parametrize(("dtype", "last"), [(bool, True), ("boolean", None), (object, None)])
def test_a_flag_prints_true_and_false(dtype, last):
    text = fit(pd.Series([True, False] * 5 + [last], dtype=dtype), [1, 0] * 5 + [1]).to_text()
    assert "a = true" in text and "a = false" in text


def test_dates_and_timestamps_keep_their_form():
    labels = [0] * 10 + [1] * 10
    days = [date(2024, 3, 1) + timedelta(days) for days in range(20)]
    for column in (days, pd.to_datetime(days)):
        assert "a <= 2024-03-10 " in fit(column, labels).to_text()
    moments = [datetime(2024, 3, 1, 12) + timedelta(seconds=seconds) for seconds in range(20)]
    model = fit(moments, labels)
    assert "a <= 2024-03-01 12:00:09 " in model.to_text()
    assert model.predict(pl.DataFrame({"a": moments})).tolist() == labels


@pytest.mark.parametrize("estimator", [C45Classifier, ID3Classifier, C45RulesClassifier])
def test_empty_constant_and_infinite_columns(estimator, tmp_path):
    frame = pd.DataFrame(
        {
            "no numbers": np.nan,
            "no text": pd.Series([None] * 12, dtype="str"),
            "one number": [1, None] * 6,
            "one text": ["x", None] * 6,
            "endless": [-np.inf] * 4 + [0.0] * 4 + [np.inf] * 4,
        }
    )
    labels = [0] * 4 + [1] * 4 + [2] * 4
    model = estimator().fit(frame, labels)
    assert_array_equal(model.feature_importances_, [0, 0, 0, 0, 1])
    model.save(tmp_path / "model.json")
    for fitted in (model, load(tmp_path / "model.json")):
        assert fitted.predict(frame).tolist() == labels
        assert_allclose(fitted.predict_proba(frame).sum(axis=1), 1)


@trees_and_rules
@pytest.mark.parametrize("n_rows", [1, 5])
def test_one_class_gives_a_model_that_does_everything(estimator, n_rows, tmp_path):
    frame = noisy_table(n_rows)[0]
    model = estimator().fit(frame, ["only"] * n_rows)
    assert model.get_n_leaves() == (estimator is C45Classifier)
    assert_array_equal(model.predict_proba(frame), [[1]] * n_rows)
    assert_array_equal(model.feature_importances_, [0, 0, 0])
    shown = [model.to_text(), model.to_sql("t"), model.to_python(), model.to_html()]
    shown += [model.to_svg(), model.to_dot(), str(model.explain(frame)), str(model.to_frame())]
    assert all("only" in text for text in shown)
    assert Consultation(model).question is None
    model.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").predict(frame).tolist() == ["only"] * n_rows


@pytest.mark.parametrize("group_values", [False, True])
@pytest.mark.parametrize("n_ids", [50_000, 49_990])
def test_an_id_is_left_out_with_a_notice(group_values, n_ids):
    frame, labels = noisy_table(50_000)
    frame["postcode"] = np.random.default_rng(1).integers(0, 2000, 50_000).astype(str)
    model = C45Classifier(group_values=group_values)
    expected = model.fit(frame, labels).to_text()
    with pytest.warns(GainratioWarning, match="'customer' is left out") as caught:
        model.fit(frame.assign(customer=[f"c{row % n_ids}" for row in range(50_000)]), labels)
    assert caught[0].filename == __file__
    assert model.to_text() == expected and model.get_n_leaves() > 1


@trees
def test_parity_and_contradictions_end_with_the_same_tree(estimator):
    parity = {"a": list("0011") * 2, "b": list("0101") * 2, "same": ["x"] * 8}
    for table, labels in [(parity, [0, 1, 1, 0] * 2), ({"a": [1, 1]}, [0, 1])]:
        first, second = (estimator().fit(table, labels) for _ in range(2))
        assert first.to_text() == second.to_text()
        assert_allclose(first.predict_proba(table).sum(axis=1), 1)
    assert_array_equal(first.predict_proba(table), [[0.5, 0.5]] * 2)


def test_a_chain_3000_tests_deep(tmp_path):
    table, labels = {"a": np.arange(3001)}, np.arange(3001) % 2
    model = ID3Classifier().fit(table, labels)
    assert model.get_depth() == 3000
    model.save(tmp_path / "model.json")
    copies = [
        copy.deepcopy(model),
        pickle.loads(pickle.dumps(model)),
        load(tmp_path / "model.json"),
    ]
    for fitted in (model, *copies):
        assert_array_equal(fitted.predict(table), labels)
    assert model.to_text().count("a <=") == 3000
    assert "<svg" in model.to_svg() and "digraph" in model.to_dot()
    compile(model.to_python(), "model.py", "exec")


def test_row_order_twin_columns_and_threads_do_not_matter():
    frame, labels = noisy_table(300)
    frame["twin"] = frame["size"]
    expected = C45Classifier().fit(frame, labels).to_text()
    assert "size" in expected and "twin" not in expected
    for seed in range(20):
        order = np.random.default_rng(seed).permutation(300)
        assert C45Classifier().fit(frame.iloc[order], labels[order]).to_text() == expected
    frame, labels = noisy_table(100_000)
    one, two = (C45Classifier(pruning=None, n_jobs=n).fit(frame, labels) for n in (1, 2))
    assert one.to_text() == two.to_text()


@pytest.mark.parametrize("pair", [(1e-9, 3e-9), (2**24, 2**24 + 1), (-999, 0), (-1, 0)])
def test_close_or_special_numbers_are_told_apart(pair):
    table, labels = np.repeat(pair, 5)[:, None], [0] * 5 + [1] * 5
    assert C45Classifier().fit(table, labels).predict(table).tolist() == labels


UNGUARDED_SCRIPT = """
import os
import numpy as np
from sklearn.model_selection import GridSearchCV
from gainratio import C45Classifier

X = np.random.default_rng(0).random((60_000, 5))
y = X[:, 0] + X[:, 1] > 1
expected = C45Classifier().fit(X, y).to_text()
if hasattr(os, "fork"):
    if (child := os.fork()) == 0:
        os._exit(C45Classifier().fit(X, y).to_text() != expected)
    assert os.waitpid(child, 0)[1] == 0
search = GridSearchCV(C45Classifier(), {"min_cases": [2]}, cv=2, n_jobs=2, error_score="raise")
assert search.fit(X, y).best_estimator_.to_text() == expected
"""


def test_an_unguarded_script_a_fork_and_a_parallel_search(tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    ran = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, timeout=600)
    assert ran.returncode == 0, ran.stderr.decode()


def test_ctrl_c_stops_a_long_fit_and_leaves_no_threads():
    frame, labels = noisy_table(100_000)
    expected = C45Classifier().fit(frame, labels).to_text()
    threads, endless = set(threading.enumerate()), C45Classifier(trials=100_000)
    timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        endless.fit(frame, labels)
    for thread in set(threading.enumerate()) - threads:
        thread.join(10)
    assert set(threading.enumerate()) <= threads and not hasattr(endless, "classes_")
    assert C45Classifier().fit(frame, labels).to_text() == expected


@trees_and_rules
def test_weights_are_repeats_and_zero_is_absent(estimator):
    frame = pd.DataFrame({"a": list("xxyyz"), "b": [1, 4, 1, 4, 2]})
    labels, weights = np.array(list("pqqqr")), [90, 30, 10, 60, 0]
    expanded = np.repeat(np.arange(5), weights)
    weighted = estimator().fit(frame, labels, sample_weight=weights)
    repeated = estimator().fit(frame.iloc[expanded], labels[expanded])
    assert weighted.to_text() == repeated.to_text() and weighted.get_n_leaves() > 1
    assert_allclose(weighted.predict_proba(frame), repeated.predict_proba(frame))


@trees_and_rules
def test_fractional_weights_are_relative(estimator):
    table = noisy_table(200)
    assert (
        estimator().fit(*table, np.full(200, 1 / 200)).to_text()
        == estimator().fit(*table).to_text()
    )
    weights = np.random.default_rng(0).uniform(0.5, 1.5, 200)
    small, large = (estimator().fit(*table, weights * scale) for scale in (1e-3, 2000))
    assert small.get_n_leaves() == large.get_n_leaves()
    assert sum(large.model_.class_weights) == pytest.approx(200)


def test_adaboost_can_boost_a_tree():
    X, y = load_iris(return_X_y=True)
    assert AdaBoostClassifier(C45Classifier(), n_estimators=5).fit(X, y).score(X, y) > 0.95


def test_the_criterion_may_have_scikit_learns_name():
    X, y = load_iris(return_X_y=True)
    assert C45Classifier(criterion="entropy").fit(X, y).model_.options.criterion == "gain"


@trees_and_rules
def test_probabilities_follow_the_order_of_classes(estimator):
    table, labels = {"a": [1] * 9 + [2] * 9 + [3] * 9}, ["mid"] * 9 + ["top"] * 9 + ["low"] * 9
    model = estimator().fit(table, pd.Categorical(labels, ["top", "low", "mid"]))
    assert model.classes_.tolist() == ["low", "mid", "top"]
    assert model.classes_[model.predict_proba(table).argmax(axis=1)].tolist() == labels
    assert model.predict(table).tolist() == labels


def test_a_column_that_is_pruned_away_has_no_importance():
    table = [["x", "p"], ["x", "p"], ["x", "q"], ["x", "q"], ["y", "p"], ["y", "q"]]
    rows = table, ["yes", "no", "yes", "no", "no", "no"], [12, 5, 2, 3, 20, 6]
    assert C45Classifier(pruning=None).fit(*rows).feature_importances_[1] > 0
    assert_array_equal(C45Classifier().fit(*rows).feature_importances_, [1, 0])


def test_a_rule_does_not_fire_on_a_gap():
    model = C45RulesClassifier().fit({"a": ["x"] * 10 + ["y"] * 20}, ["p"] * 10 + ["q"] * 20)
    asked = {"a": ["x", "y", None, "unseen"]}
    assert model.deciding_rules(asked).tolist() == [1, 2, 0, 0]
    assert model.predict(asked).tolist() == ["p", "q", *[model.rules_.default.prediction] * 2]
    assert_array_equal(
        model.classes_[model.predict_proba(asked).argmax(axis=1)], model.predict(asked)
    )
