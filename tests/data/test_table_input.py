"""Tables of every library become the same cases, or are refused in one clear line."""

import io
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from gainratio import GainratioError
from gainratio._runtime.threads import Workers
from gainratio.data.encode import encode_cases, encode_rows, training_cases
from gainratio.data.infer import UnsuitableTarget
from gainratio.data.weights import with_class_weight
from gainratio.model.schema import Attribute, Kind


def in_chunks(columns):
    table = pa.table(columns)
    return pa.concat_tables([table.slice(0, 1), table.slice(1)])


FORMS = {
    "dict": dict,
    "records": lambda c: [dict(zip(c, row, strict=True)) for row in zip(*c.values(), strict=True)],
    "pandas": pd.DataFrame,
    "pandas objects": lambda c: pd.DataFrame(c, dtype=object),
    "pandas nullable": lambda c: pd.DataFrame(c).convert_dtypes(),
    "pandas arrow": lambda c: pa.table(c).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "polars lazy": pl.LazyFrame,
    "polars categorical": lambda c: pl.DataFrame(c).cast({pl.String: pl.Categorical}),
    "arrow": pa.table,
    "arrow chunks": in_chunks,
    "arrow batch": pa.record_batch,
}
every_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
MIXED = {
    "text": ["b", None, "a", "b"],
    "real": [0.5, 2.0, None, -1.0],
    "whole": [3, None, -1, 7],
    "flag": [True, False, None, True],
    "day": [date(1970, 1, 3), None, date(1969, 12, 31), date(1970, 1, 1)],
    "moment": [datetime(1970, 1, 1, 0, 0, 1), None, datetime(1970, 1, 2), datetime(1970, 1, 1)],
    "price": [Decimal("0.10"), Decimal("2.50"), None, Decimal("0.10")],
}
ENCODED = [
    [1, -1, 0, 1],
    [0.5, 2, np.nan, -1],
    [3, np.nan, -1, 7],
    [1, 0, -1, 1],
    [2, np.nan, -1, 0],
    [1e6, np.nan, 86_400e6, 0],
    [0.1, 2.5, np.nan, 0.1],
]


def one_column(values, **options):
    cases = training_cases({"a": values}, np.arange(len(values)) % 2, **options)
    return cases.schema.attributes[0], cases.columns[0]


@every_form
@pytest.mark.parametrize("repeats", [1, 600, 2000])
def test_every_library_gives_the_same_cases(form, repeats):
    table = form({name: values * repeats for name, values in MIXED.items()})
    cases = training_cases(table, ["y", "n", "y", "n"] * repeats)
    kinds = [attribute.kind for attribute in cases.schema.attributes]
    assert kinds == ["category", "number", "number", "boolean", "date", "timestamp", "number"]
    assert cases.schema.attributes[0].values == ("a", "b")
    for columns in (cases.columns, encode_rows(cases.schema, table).columns):
        for column, expected in zip(columns, ENCODED, strict=True):
            assert_array_equal(column, expected * repeats)
            assert column.dtype == np.float64 or column.dtype.kind == "i"


@every_form
def test_a_row_of_gaps_is_unknown_whatever_type_its_columns_get(form):
    schema = training_cases(MIXED, [0, 1, 0, 1]).schema
    rows = encode_rows(schema, form({name: [None, None] for name in MIXED}))
    assert np.isnan(rows.values(range(len(MIXED)), 0, 2)).all()


@given(
    st.lists(st.none() | st.text(max_size=3), min_size=1, max_size=25), st.sampled_from([*FORMS])
)
def test_text_decodes_to_itself(texts, form):
    cases = training_cases(FORMS[form]({"a": [*texts, "x"]}), [0] * (len(texts) + 1))
    values = cases.schema.attributes[0].values
    assert [None if code < 0 else values[code] for code in cases.column(0)] == [*texts, "x"]
    assert list(values) == sorted(values)


@pytest.mark.parametrize("n_values", [127, 128, 129, 255, 256, 40_000])
@pytest.mark.parametrize("gap", [[], [None]])
def test_codes_are_wide_enough(n_values, gap):
    values = [f"{n:05}" for n in range(n_values)]
    for column in (pl.Series(values + gap, dtype=pl.Enum(values)), pd.Categorical(values + gap)):
        _, codes = one_column(column, categorical="a")
        assert_array_equal(codes, [*range(n_values), *[-1] * len(gap)])


def test_threads_do_not_change_the_cases():
    codes = np.random.default_rng(0).integers(0, 9, (100_000, 10))
    frame = pl.DataFrame(codes).cast(pl.String)
    cases = training_cases(frame, codes[:, 0], workers=Workers(2))
    assert_array_equal(np.array(cases.columns).T, codes)


def test_doubles_and_category_codes_are_not_copied():
    matrix = np.random.default_rng(0).random((40, 3))
    assert np.shares_memory(training_cases(matrix, [0, 1] * 20).column(1), matrix)
    category = pd.Categorical(["a", "b"] * 20)
    assert np.shares_memory(one_column(category)[1], category.codes)


@pytest.mark.parametrize(
    "column",
    [
        pd.Categorical(["high", "low"], ["low", "mid", "high"]),
        pl.Series(["high", "low"], dtype=pl.Enum(["low", "mid", "high"])),
        pa.DictionaryArray.from_arrays(
            pa.array([2, 0], "uint8"), ["low", "mid", "high"], ordered=True
        ),
    ],
)
def test_a_declared_order_is_kept_for_values_but_classes_are_sorted(column):
    cases = training_cases({"a": column}, column)
    assert cases.schema.attributes[0].values == ("low", "mid", "high")
    assert cases.schema.classes == ("high", "low")
    assert_array_equal(cases.column(0), [2, 0])


def test_intervals_and_bytes_are_categories():
    assert one_column(pd.cut([1, 7], [0, 5, 10]))[0].values == ("(0, 5]", "(5, 10]")
    assert one_column(np.array([b"no", b"yes"]))[0].values == ("no", "yes")


def test_masked_and_structured_arrays():
    masked = np.ma.array([[1], [2], [3]], mask=[[0], [1], [0]])
    assert_array_equal(training_cases(masked, [0, 1, 0]).column(0), [1, np.nan, 3])
    records = np.array([("a", 1.5), ("b", 2.5)], [("name", "U1"), ("size", float)])
    attributes = training_cases(records, [0, 1]).schema.attributes
    assert [(a.name, a.kind) for a in attributes] == [("name", "category"), ("size", "number")]


def test_a_list_of_rows_keeps_its_numbers():
    schema = training_cases([["a", 1], ["b", 2.5]], [0, 1]).schema
    assert [(a.name, a.kind) for a in schema.attributes] == [("x0", "category"), ("x1", "number")]
    assert not schema.named


def test_midnights_are_dates_and_later_times_of_day_are_dropped():
    cases = training_cases({"a": pd.to_datetime(["1970-01-02", "1969-12-31"])}, [0, 1])
    assert cases.schema.attributes[0].kind is Kind.DATE
    later = ["1970-01-02 23:59", "1969-12-31 01:00"]
    for column in (later, pd.to_datetime(later), np.array(later, "M8[ns]")):
        assert_array_equal(encode_rows(cases.schema, {"a": column}).column(0), [1, -1])


@every_form
def test_zoned_times_are_taken_in_utc(form):
    noon = datetime(1970, 1, 1, 12, tzinfo=UTC).astimezone(timezone(timedelta(hours=9)))
    assert_array_equal(training_cases(form({"a": [noon, None]}), [0, 1]).column(0), [432e8, np.nan])


@every_form
@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([2**53, 2**53 + 1], "too long"),
        ([Decimal("0.1"), Decimal("0.100000000000000000001")], "too long"),
    ],
)
def test_what_has_no_exact_scale_is_refused_unless_categorical(form, values, cause):
    table = form({"a": values})
    with pytest.raises(GainratioError, match=f"column 'a' .*{cause}"):
        training_cases(table, [0, 1])
    assert training_cases(table, [0, 1], ignored=["a"]).columns == [None]
    cases = training_cases(table, [0, 1], categorical=["a"])
    assert_array_equal(cases.column(0), [0, 1])
    assert_array_equal(encode_rows(cases.schema, table).column(0), [0, 1])


@pytest.mark.parametrize("make", [pl.Series, pa.array, lambda v: pd.array(v, "Int64"), list])
def test_long_codes_beside_a_gap_stay_distinct(make):
    attribute, codes = one_column(make([2**60 + 1, None, 2**60]), categorical=[0])
    assert attribute.values == (2**60, 2**60 + 1)
    assert_array_equal(codes, [1, -1, 0])


def test_a_mixed_column_is_refused_unless_categorical():
    with pytest.raises(GainratioError, match=r"'a' mixes numbers \(1\) and text \('n/a'\)"):
        one_column([1, "n/a", 2])
    assert one_column([10, "n/a", 2.0], categorical=[True])[0].values == (2, 10, "n/a")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (pd.DataFrame([[1, 2], [3, 4]], columns=["a", "a"]), "2 columns are named 'a'"),
        (pl.DataFrame({"a": [[1], [2]]}), "column 'a' holds a list"),
        ({"a": np.array(["12000-01-01", "2000-01-01"], "M8[D]")}, "years 1 to 9999"),
        ({"a": [1, 2], "b": [1]}, "columns differ in length"),
        ([[1, 2], [1]], "rows differ in length"),
        ({"a": "x", "b": [1, 2]}, "a list for each column"),
        (pd.Series([1, 2]), "Reshape your data"),
        (["a", "b"], "Reshape your data"),
        ("data.csv", "not str; gainratio.read_table reads a file"),
        (io.StringIO(), "not StringIO"),
        ([[1], [2], [3]], "2 labels for 3 rows"),
        (pl.DataFrame({"a": []}), "no rows"),
    ],
)
def test_what_is_not_a_usable_table_is_refused(table, cause):
    with pytest.raises(GainratioError, match=cause):
        training_cases(table, [0, 1])


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [(["regoin"], "no column 'regoin' .*'region'"), ([1], "no column 1"), ([True] * 2, "2 flags")],
)
def test_a_wrong_choice_of_columns_is_refused(chosen, cause):
    with pytest.raises(GainratioError, match=cause):
        training_cases({"region": [1, 2]}, [0, 1], categorical=chosen)


def test_money_as_text_with_two_readings_is_refused():
    schema = training_cases({"price": [1.5, 2.5]}, ["a", "b"]).schema
    with pytest.raises(GainratioError, match=r"could be \$1200 or \$1.200"):
        encode_rows(schema, {"price": ["$1,200"]})


@pytest.mark.parametrize(
    "rows_of", [lambda frame: [row for _, row in frame.iterrows()], lambda f: list(f.itertuples())]
)
def test_rows_that_have_names_are_matched_by_them(rows_of):
    frame = pd.DataFrame({"a": [1.0, 2.0], "b": [3.0, 4.0]})
    schema = training_cases(frame, ["x", "y"]).schema
    rows = encode_rows(schema, rows_of(frame[["b", "a"]]))
    assert [rows.column(at).tolist() for at in (0, 1)] == [[1, 2], [3, 4]]


@pytest.mark.parametrize("cells", [[1, True, 2], [True, 1, 2]])
def test_booleans_among_numbers_are_refused_in_any_order(cells):
    with pytest.raises(GainratioError, match="mixes booleans"):
        training_cases({"a": cells}, ["x", "y", "x"])


@every_form
def test_times_of_day_and_durations_are_on_a_scale(form):
    cases = training_cases(form({"a": [time(9), None], "b": [timedelta(seconds=2), None]}), [0, 1])
    assert [each.kind for each in cases.schema.attributes] == [Kind.TIME, Kind.DURATION]
    assert_array_equal(cases.columns, [[324e8, np.nan], [2e6, np.nan]])


def test_the_id_rule():
    names = [f"n{row}" for row in range(100)]
    assert one_column(names)[0].kind is Kind.IGNORED
    assert one_column(names[:40] + [None] * 60)[0].kind is Kind.IGNORED
    assert one_column(pd.Categorical(names))[0].kind is Kind.IGNORED
    assert one_column(names, categorical="a")[0].kind is Kind.CATEGORY
    assert one_column(names[:65] + names[:35])[0].kind is Kind.IGNORED
    assert one_column(names[:24])[0].kind is Kind.IGNORED
    assert one_column(names[:18] + names[:6])[0].kind is Kind.CATEGORY
    assert one_column(names[:50] * 2)[0].kind is Kind.CATEGORY
    assert one_column(pd.Categorical(names[:2] * 20, names))[0].kind is Kind.CATEGORY


@pytest.mark.parametrize(
    "labels",
    [np.arange(40) % 2 + 0.5, np.arange(40), [1, "a"] * 20, [date(2020, 1, 1)] * 40, [np.inf] * 40],
)
def test_a_target_without_classes_is_refused(labels):
    with pytest.raises(UnsuitableTarget, match="the target 'price'"):
        training_cases(np.zeros((40, 1)), labels, target_name="price")


@pytest.mark.parametrize(
    "labels", [["a", None], [1.0, np.nan], pl.Series([True, None]), [None] * 2]
)
def test_unknown_labels_are_refused_unless_they_weigh_nothing(labels):
    with pytest.raises(GainratioError, match=r"unknown in . of 2 rows"):
        training_cases([[1], [2]], labels)
    if labels[0] is not None:
        assert training_cases([[1], [2]], labels, [1, 0]).n_rows == 1


@pytest.mark.parametrize("weights", [[1, -1], [1, np.nan], [1, np.inf], [0, 0], [1], ["a", "b"]])
def test_unusable_weights_are_refused(weights):
    with pytest.raises(GainratioError, match="the weight"):
        training_cases([[1], [2]], [0, 1], weights)


def test_too_many_classes_are_refused():
    with pytest.raises(UnsuitableTarget, match="5,001 classes, and the limit is 5,000"):
        training_cases(np.zeros((10_002, 1)), np.arange(10_002) // 2)


def test_declared_attributes_are_used_as_they_are():
    sky = Attribute("sky", Kind.CATEGORY, ("sunny", "rain"), {"Sunny": 0})
    target = Attribute("play", Kind.CATEGORY, ("yes", "no", "maybe"))
    code = Attribute("code", Kind.CATEGORY, reading={"gaps": ["?"]})
    table = {"sky": ["rain", "Sunny"], "code": ["7", "007"]}
    declared = {"sky": sky, "play": target, "code": code}
    cases = training_cases(table, ["no", "yes"], declared=declared, target_name="play")
    assert cases.schema.attributes[0] is sky and cases.schema.target is target
    assert cases.schema.attributes[1] == Attribute(
        "code", "category", ("007", "7"), {}, code.reading
    )
    assert_array_equal([cases.column(0), cases.classes], [[1, 0], [1, 0]])


def test_codes_match_as_numbers_and_as_text():
    for trained, asked in [
        ([1, 2], ["2", "1"]),
        (["1", "2"], [2.0, 1]),
        (["False", "True"], [True, False]),
    ]:
        schema = training_cases({"a": trained}, [0, 1], categorical="a").schema
        assert_array_equal(encode_rows(schema, {"a": asked}).column(0), [1, 0])


@pytest.mark.parametrize(("name", "wrong"), [("real", "high"), ("real", date.min), ("day", 3)])
def test_a_value_of_the_wrong_kind_is_refused_in_prediction(name, wrong):
    schema = training_cases(MIXED, [0, 1, 0, 1]).schema
    with pytest.raises(GainratioError, match=f"column '{name}' must hold"):
        encode_rows(schema, MIXED | {name: [wrong] * 4})


def test_numbered_pandas_columns_match_by_their_numbers():
    frame = pd.DataFrame([[1, 2, 3], [4, 5, 6]])
    schema = training_cases(frame, [0, 1]).schema
    assert_array_equal(encode_rows(schema, frame[[2, 0, 1]]).column(0), [1, 4])


def test_unseen_classes_are_refused():
    schema = training_cases({"a": ["x", "y"], "b": ["x", "y"]}, ["p", "q"]).schema
    table = {"a": ["z", None, "z"], "b": ["x", "y", None]}
    with pytest.raises(GainratioError, match="the class 'r' is not one"):
        encode_cases(schema, table, ["p", "q", "r"])
    cases = encode_cases(schema, table, ["p", "q", "r"], [1, 2, 0])
    assert_array_equal([cases.column(1), cases.classes, cases.weights], [[0, 1], [0, 1], [1, 2]])


def test_class_weights_keep_the_total():
    cases = training_cases([[1]] * 4, ["a", "a", "a", "b"])
    assert_array_equal(with_class_weight(cases, "balanced").class_weights(), [2, 2])
    assert_array_equal(with_class_weight(cases, {"b": 5}).class_weights(), [1.5, 2.5])
    assert_array_equal(with_class_weight(cases, {"a": 0}).weights, [4])
    for wrong in ({"c": 2}, {"a": -1}, {"a": 0, "b": 0}):
        with pytest.raises(GainratioError, match="class_weight"):
            with_class_weight(cases, wrong)
