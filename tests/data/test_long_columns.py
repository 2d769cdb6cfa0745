"""Long columns and single rows take ways of their own, which must end where the plain way does."""

from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from gainratio import C45Classifier, GainratioError
from gainratio.data.columns import LONG_COLUMN
from gainratio.data.encode import training_cases

N = LONG_COLUMN + 3
HOLDERS = {
    "arrow": lambda v: pa.array(v, pa.string()),
    "arrow view": lambda v: pa.array(v, pa.string_view()),
    "arrow slice": lambda v: pa.array(["before", None, "x", *v, "after"], pa.large_string())[3:-1],
    "arrow chunks": lambda v: pa.chunked_array([v[:5], [], v[5:]], pa.string()),
    "pandas": lambda v: pd.Series(v, dtype="str"),
    "objects": lambda v: np.array(v, object),
    "strided objects": lambda v: np.array([v, v], object).T.copy()[:, 1],
    "polars": lambda v: pl.Series(v, dtype=pl.String),
    "polars categorical": lambda v: pl.Series(v, dtype=pl.Categorical),
}
# Texts that differ in one place only, at every distance from either end.
near_twins = st.builds(
    lambda before, middle, after: "a" * before + middle + "a" * after,
    st.integers(0, 45),
    st.sampled_from(["", "b", "\0", "é"]),
    st.integers(0, 20),
)


def decoded(column, **options):
    cases = training_cases({"a": column}, np.zeros(len(column), int), **options)
    values = cases.schema.attributes[0].values
    assert list(values) == sorted(values)
    return [None if code < 0 else values[code] for code in cases.column(0).tolist()]


@pytest.mark.parametrize("holder", HOLDERS.values(), ids=HOLDERS)
@given(texts=st.lists(st.none() | near_twins, min_size=1, max_size=60))
@example(texts=[""])
def test_text_decodes_to_itself(holder, texts):
    column = (["", *texts] * N)[: N - len(texts)] + texts
    assert decoded(holder(column)) == column


@pytest.mark.parametrize("holder", HOLDERS.values(), ids=HOLDERS)
def test_many_values_ids_and_no_values(holder):
    column = [f"a long way to say the number {row % 2500}" for row in range(N)]
    assert decoded(holder(column)) == column
    ids = [f"id {row}" for row in range(N)]
    for column in (ids, [*ids, ids[-1]]):
        assert decoded(holder(column), categorical="a") == column
    for useless in (ids, [None, *map(str, range(N))], [None] * N):
        cases = training_cases({"a": holder(useless)}, np.zeros(len(useless), int))
        assert cases.columns[0] is None or np.isnan(cases.column(0)).all()


@pytest.mark.parametrize(
    "values",
    [np.array(["no", "yes", "", "日本"]), np.array([10**12, -5, 7]), np.array([0.0, -0.0, 2.5])],
)
def test_arrays_of_categories(values):
    column = np.resize(values, N)
    assert decoded(column, categorical="a") == column.tolist()


def test_objects_of_any_type():
    table = {
        "number": np.resize(np.array([1, 2.5, None], object), N),
        "text": np.resize(np.array(["x", np.nan, pd.NA], object), N),
    }
    cases = training_cases(table, np.zeros(N, int))
    assert_array_equal(cases.values([0, 1], 0, 3), [[1, 2.5, np.nan], [0, np.nan, np.nan]])


@pytest.mark.parametrize("dtype", ["f8", "f4", "i8", "i1"])
def test_a_matrix_gives_the_same_in_any_layout(dtype):
    matrix = np.random.default_rng(0).integers(-3, 3, (N, 9)).astype(dtype)
    labels = (matrix[:, 1] == -1) ^ (matrix[:, 7] > 0)
    frame = pd.DataFrame(matrix.astype(float))
    expected = C45Classifier().fit(frame, labels)
    assert expected.score(frame, labels) == 1
    for table in (matrix, np.asfortranarray(matrix), pd.DataFrame(matrix)):
        assert C45Classifier().fit(table, labels).to_text() == expected.to_text()
        for stop in (1, 100, N):
            assert_array_equal(expected.predict(table[:stop]), labels[:stop])


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_one_row_gets_what_it_gets_among_others(library):
    columns = {
        "text": ["a", "b"],
        "whole": [1, 2],
        "real": [0.1, 0.2],
        "flag": [False, True],
        "day": [date(2024, 1, 1), date(2024, 1, 2)],
        "moment": [datetime(2024, 1, 1, 9), datetime(2024, 1, 1, 9, 0, 1)],
        "price": [Decimal("1.10"), Decimal("1.20")],
    }
    for name, (low, high) in columns.items():
        model = C45Classifier(smoothing=False).fit(
            library({name: [low] * 6 + [high] * 4}), [0] * 6 + [1] * 4
        )
        for value, expected in [(low, [1, 0]), (high, [0, 1]), (None, [0.6, 0.4])]:
            for row in (library({name: [value, low]})[:1], [{name: value}], {name: value}):
                assert model.predict_proba(row).tolist() == [expected]
    with pytest.raises(GainratioError, match="column 'price' must hold numbers, but has 'dear'"):
        model.predict(library({"price": ["dear"]}))


BIG = 2**53 + 1


@pytest.mark.parametrize("beside", ["float64", "Float64", "double[pyarrow]", "uint64", "bool"])
@pytest.mark.parametrize("dtype", ["int64", "Int64", "int64[pyarrow]", "category"])
def test_a_cell_of_one_pandas_row_is_not_cast_to_its_neighbours_type(dtype, beside):
    frame = pd.DataFrame({"code": [BIG, BIG - 1] * 4, "other": [1] * 8})
    frame = frame.astype({"code": dtype, "other": beside})
    model = C45Classifier(categorical_features=["code"]).fit(frame, [0, 1] * 4)
    assert [model.predict(frame[row : row + 1])[0] for row in (0, 1)] == [0, 1]


def test_more_values_than_remainders_stay_apart():
    numbers = np.random.default_rng(0).integers(0, 30_000, 70_000) * 10**9
    for column in (numbers, numbers.astype("U"), numbers.astype("U").astype(object)):
        assert decoded(column, categorical="a") == column.tolist()


@pytest.mark.parametrize("null_encoding", ["mask", "encode"])
def test_arrow_chunks_with_dictionaries_of_their_own(null_encoding):
    parts = [[None, *(f"v{n}" for n in range(start, start + 100))] * 3 for start in (0, 90)]
    narrow = pa.dictionary(pa.int8(), pa.string())
    chunks = [pa.array(part).dictionary_encode(null_encoding).cast(narrow) for part in parts]
    assert decoded(pa.chunked_array(chunks)) == parts[0] + parts[1]


@pytest.mark.parametrize("holder", [sparse.csr_matrix, sparse.coo_array, sparse.dok_array])
def test_a_sparse_matrix_gives_what_the_dense_one_gives(holder):
    dense, labels = np.tile(np.eye(3), (5, 1)), [0, 1, 2] * 5
    model = C45Classifier().fit(holder(dense), labels)
    assert model.to_text() == C45Classifier().fit(dense, labels).to_text()
    assert model.predict(holder(dense)).tolist() == labels
    with pytest.raises(GainratioError, match="more than 500,000,000 cells"):
        model.predict(holder((10**5, 10**5)))


@pytest.mark.parametrize("labels", [[("a", "x"), ("a", "y")], [1, 0], ["a", 7], [0.5, np.nan]])
def test_pandas_columns_with_labels_of_any_kind(labels):
    frame = pd.DataFrame({"text": ["p", "q"] * 4, "number": 1.5})
    frame = frame.set_axis(pd.Index(labels), axis=1)
    model = C45Classifier().fit(frame, [0, 1] * 4)
    assert model.predict(frame[:2]).tolist() == [0, 1]
    assert model.predict(frame[1:2]).tolist() == [1]


@pytest.mark.parametrize("rare", [[], [None], [f"rare {n}" for n in range(300)] + [None, ""]])
def test_a_long_polars_column_of_few_texts_keeps_its_rare_ones(rare):
    values = np.random.default_rng(0).choice(["a", "b", "a rather long text"], 40_000).tolist()
    values[1 : 1 + len(rare)] = rare
    cases = training_cases(pl.DataFrame({"a": values}), np.arange(len(values)) % 2)
    labels = [*cases.schema.attributes[0].values, None]
    assert labels[:-1] == sorted(set(values) - {None})
    assert [labels[code] for code in cases.column(0)] == values
