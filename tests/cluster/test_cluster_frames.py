"""Dask frames and arrays in the estimators: how they are read, what is refused, and predicting."""

from datetime import date, time
from decimal import Decimal

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from made_tables import assert_same_fit, assert_same_model, fitted, mixed_table, partitioned

import gainratio
from gainratio import C45Classifier, GainratioError, GainratioWarning

pytestmark = pytest.mark.usefixtures("in_this_process")
N = 90


@pytest.fixture(autouse=True)
def objects_stay_objects():
    with dask.config.set({"dataframe.convert-string": False}):
        yield


def with_class(column):
    return pd.DataFrame({"x": column, "class": np.arange(len(column)) % 3 == 0})


COLUMNS = {
    "text that starts with gaps": pd.Series([None] * 40 + ["a", "b"] * 25, dtype=object),
    "flags with gaps": pd.Series([True, False, None] * 30, dtype=object),
    "declared order": pd.Categorical(["z", "a", "a"] * 30, ["z", "unused", "a"]),
    "one time of day": pd.Series(pd.date_range("2020", periods=N)).mask(
        np.arange(N) == 70, pd.Timestamp("2020-02-02 12:00")
    ),
    "zoned times": pd.date_range("2020", periods=N, freq="h", tz="Asia/Tokyo"),
    "local midnights": pd.date_range("2020", periods=N, tz="Europe/Berlin"),
    "durations": pd.to_timedelta(np.arange(N) % 3 * 15, unit="h"),
    "times of day": [time(k % 3) for k in range(N)],
    "date objects": [date(2020, 1, 1 + k % 3) for k in range(N)],
    "decimals": [Decimal(k % 3) / 4 for k in range(N)],
    "whole numbers with gaps": pd.array([*range(N - 1), None], "Int64"),
    "single precision": np.arange(N, dtype=np.float32) % 3 / 10,
    "no known number": np.full(N, np.nan),
    "no known text": pd.array([None] * N, "str"),
    "distinct only within a partition": [f"v{k % 30}" for k in range(N)],
}


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
def test_a_column_is_judged_by_all_its_rows(column):
    assert_same_fit(C45Classifier(), with_class(column), [0, 30, 60], 40)


def test_rows_of_weight_zero_are_absent():
    frame = with_class(["only here"] * 30 + ["a", "b", "b"] * 20)
    frame["weight"] = np.repeat([0, 1], [30, 60])
    found = assert_same_fit(C45Classifier(), frame, [30], 40, weighted=True)
    assert found.model_.schema.attributes[0].values == ("a", "b")


def test_numbers_declared_categorical():
    estimator = C45Classifier(categorical_features=["count"])
    assert_same_fit(estimator, mixed_table(300), [100], 200)


@pytest.mark.parametrize("n_rows", [N, 240_000])
def test_an_id_is_left_out_with_a_warning(n_rows):
    frame = with_class([f"customer {k}" for k in range(n_rows)]).assign(z=1)
    with pytest.warns(GainratioWarning, match="'x' is left out"):
        assert_same_fit(C45Classifier(), frame, [n_rows // 3, n_rows // 2], n_rows)


def test_too_many_categories_are_refused():
    frame = with_class([f"v{k // 2}" for k in range(420_000)])
    with pytest.raises(GainratioError, match="column 'x' has more than 200,000 categories"):
        fitted(C45Classifier(), partitioned(frame, [200_000]))


FAULTY = {
    "continuous target": {"class": np.arange(N) / 7},
    "id as target": {"class": [f"c{k}" for k in range(N)]},
    "unknown labels": {"class": ["a", "b", None] * 30},
    "mixed labels": {"class": ["a"] * 45 + [1] * 45},
    "mixed column": {"x": ["a"] * 45 + [1] * 45},
    "long numbers": {"x": [0] * (N - 1) + [2**60]},
    "lists": {"x": [[1]] * N},
    "no weight": {"weight": 0.0},
    "unknown weight": {"weight": [1] * (N - 1) + [np.nan]},
}


@pytest.mark.parametrize("change", FAULTY.values(), ids=FAULTY)
def test_a_fault_gets_the_message_of_one_machine(change):
    frame = with_class(np.arange(N)).assign(**{"weight": 1, **change})
    messages = []
    for table in frame, partitioned(frame, [45]):
        with pytest.raises(GainratioError) as error:
            fitted(C45Classifier(), table, weighted=True)
        messages.append(str(error.value))
    assert messages[0] == messages[1]


def test_no_rows():
    with pytest.raises(GainratioError, match="the table has no rows"):
        fitted(C45Classifier(), partitioned(mixed_table(5)[:0], [0]))


@pytest.mark.parametrize(
    ("name", "settings", "named"),
    [
        ("C45Classifier", {"soft_thresholds": True}, "soft_thresholds=True"),
        ("C45Classifier", {"pruning": "reduced_error"}, "pruning='reduced_error'"),
        ("C45Classifier", {"trials": 3}, "trials=3"),
        ("ID3Classifier", {"window": 10}, "window=10"),
        ("C45RulesClassifier", {}, "C45RulesClassifier"),
        ("CompactTreeClassifier", {}, "CompactTreeClassifier"),
        ("BoostedC45Classifier", {}, "BoostedC45Classifier"),
    ],
)
def test_an_unsupported_option_is_refused_by_name(name, settings, named):
    with pytest.raises(GainratioError, match=f"^{named} is not supported on a cluster"):
        fitted(getattr(gainratio, name)(**settings), partitioned(mixed_table(20), [10]))


def test_labels_must_be_partitioned_like_the_table():
    frame = with_class(np.arange(N))
    X = partitioned(frame, [30])[["x"]]
    for y, message in (
        (frame["class"], "y must be too"),
        (partitioned(frame, [])["class"], "X has 2 partitions and y has 1"),
        (partitioned(frame, [40])["class"], "labels for [36]0 rows"),
    ):
        with pytest.raises(GainratioError, match=message):
            C45Classifier().fit(X, y)


def test_small_parquet_files_keep_rows_and_labels_together(tmp_path):
    """Dask joins small files by the columns that are read, so X and y could differ."""
    frame = mixed_table(400)
    dd.from_pandas(frame, 8).to_parquet(tmp_path)
    found = fitted(C45Classifier(), dd.read_parquet(tmp_path), weighted=True)
    assert_same_model(found, fitted(C45Classifier(), frame, weighted=True))


def test_arrays():
    X = np.random.default_rng(0).random((300, 4))
    y = (X[:, 0] + X[:, 3] > 1).astype(np.int8)
    lazy_X = da.from_array(X, (100, 3))
    model = C45Classifier().fit(lazy_X, da.from_array(y, 100), sample_weight=2)
    assert_same_model(model, C45Classifier().fit(X, y, sample_weight=2))
    for predict in model.predict, model.predict_proba:
        assert predict(lazy_X).chunks[0] == lazy_X.chunks[0]
        np.testing.assert_array_equal(predict(lazy_X).compute(), predict(X), strict=True)


@pytest.mark.parametrize(
    "name",
    [
        "C45Classifier",
        "ID3Classifier",
        "C45RulesClassifier",
        "CompactTreeClassifier",
        "BoostedC45Classifier",
    ],
)
def test_predictions_keep_the_partitions_and_the_index(name):
    frame = mixed_table(60).set_axis(range(100, 160))
    model, parts = fitted(getattr(gainratio, name)(), frame), partitioned(frame, [0, 25])
    classes, shares = model.predict(parts), model.predict_proba(parts)
    for lazy in classes, shares:
        assert lazy.map_partitions(len).compute().tolist() == [0, 25, 35]
    expected = pd.Series(model.predict(frame), frame.index, name="prediction")
    pd.testing.assert_series_equal(classes.compute(), expected)
    expected = pd.DataFrame(model.predict_proba(frame), frame.index, list(model.classes_))
    pd.testing.assert_frame_equal(shares.compute(), expected)


def test_predicting_is_lazy_and_unmoved_by_a_later_fit():
    frame, read = with_class(np.arange(N) % 3), []

    def partition(place):
        read.append(place)
        return frame

    model = fitted(C45Classifier(), frame)
    lazy = model.predict(dd.from_map(partition, [0], meta=frame[:0]))
    model.fit(frame[["x"]], ~frame["class"])
    assert lazy.dtype == bool and not read
    assert lazy.compute().tolist() == frame["class"].tolist()


def test_a_missing_column_is_refused_at_once():
    frame = with_class(np.arange(N) % 3)
    with pytest.raises(GainratioError, match="no column 'x'"):
        fitted(C45Classifier(), frame).predict(partitioned(frame[["class"]], [10]))


def test_other_methods_ask_for_rows_in_memory():
    frame = with_class(np.arange(N) % 3)
    with pytest.raises(GainratioError, match=r"call compute\(\) on it first"):
        fitted(C45Classifier(), frame).explain(partitioned(frame, [10]))
