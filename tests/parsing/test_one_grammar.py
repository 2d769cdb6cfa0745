"""A file, a consultation and a text cell in Python read a number or date alike."""

import subprocess
import sys
from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gainratio import GainratioError, load, read_table
from gainratio.cli.main import main
from gainratio.data.columns import from_list
from gainratio.data.continuous import as_floats
from gainratio.errors import Setting
from gainratio.io.formats import batches, joined
from gainratio.io.inference.by_schema import ContinuousReader
from gainratio.io.reading import Reading
from gainratio.io.source import opened
from gainratio.model.schema import Attribute, Kind
from gainratio.parsing.dates import plain_day
from gainratio.parsing.numbers import plain_number
from gainratio.predict.consult.answers import Interval, read_answer

COMMA, POINT, SHARE = {"decimal": "comma"}, {"decimal": "point"}, {"unit": "%"}
DAY_FIRST = {"date_order": "day-first"}


def in_a_file(attribute, text, folder):
    path = folder / "cell.csv"
    path.write_text(f'x,y\n"{text}",a\n', encoding="utf-8")
    reading = Reading(header_row=1, separator=",", encoding="utf-8")
    with opened(str(path), reading.encoding) as source:
        table = joined(list(batches(source, reading, None)))
    return ContinuousReader(reading).read(table, [(table.frame["x"], attribute)])[0][0]


def in_python(attribute, text, _=None):
    return as_floats(attribute.kind, from_list([text]), attribute.reading)[0]


def as_an_answer(attribute, text, _=None):
    answer = read_answer(attribute, text)
    assert answer is None or answer.low == answer.high
    return np.nan if answer is None else answer.low


def days(*year_month_day):
    return (date(*year_month_day) - date(1970, 1, 1)).days


everywhere = pytest.mark.parametrize("read", [in_a_file, in_python, as_an_answer])


@everywhere
@pytest.mark.parametrize(
    ("kind", "reading", "text", "value"),
    [
        (Kind.NUMBER, {}, "$1500", 1500),
        (Kind.NUMBER, {}, "$-5", -5),
        (Kind.NUMBER, {}, "(12.5)", -12.5),
        (Kind.NUMBER, {}, "12-", -12),
        (Kind.NUMBER, {}, "1e-3", 0.001),
        (Kind.NUMBER, {}, "1,5", 1.5),
        (Kind.NUMBER, {}, "12,34,567", 1234567),
        (Kind.NUMBER, {}, "n/a", np.nan),
        (Kind.NUMBER, POINT, "1,200", 1200),
        (Kind.NUMBER, COMMA, "1,200", 1.2),
        (Kind.NUMBER, COMMA | {"thousands": "point"}, "1.200", 1200),
        (Kind.NUMBER, {"unit": "kg"}, "70 kg", 70),
        (Kind.NUMBER, SHARE, "7.1 %", 0.071),
        (Kind.DATE, {}, "5 March 2024", days(2024, 3, 5)),
        (Kind.DATE, {}, "13/02/2024", days(2024, 2, 13)),
        (Kind.DATE, DAY_FIRST, "01/02/2024", days(2024, 2, 1)),
        (Kind.DATE, DAY_FIRST | {"first_year": "1930"}, "01/02/45", days(1945, 2, 1)),
        (Kind.DATE, {"unknown": ["9999-12-31"]}, "9999-12-31", np.nan),
        (Kind.TIMESTAMP, {}, "Jan 1, 1970 1:01 AM +01:00", 60e6),
    ],
)
def test_text_has_one_value(read, kind, reading, text, value, tmp_path):
    np.testing.assert_equal(read(Attribute("x", kind, reading=reading), text, tmp_path), value)


@everywhere
@pytest.mark.parametrize(
    ("kind", "reading", "text"),
    [
        (Kind.NUMBER, {}, "1_500"),
        (Kind.NUMBER, {}, "1,500"),
        (Kind.NUMBER, {}, "70 kg"),
        (Kind.NUMBER, COMMA, "1.500"),
        (Kind.NUMBER, SHARE, "7"),
        (Kind.DATE, {}, "01/02/2024"),
        (Kind.DATE, DAY_FIRST, "02/13/2024"),
        (Kind.DATE, DAY_FIRST, "01/02/45"),
    ],
)
def test_doubtful_text_is_refused(read, kind, reading, text, tmp_path):
    with pytest.raises(GainratioError):
        read(Attribute("x", kind, reading=reading), text, tmp_path)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(-(10**11), 10**11), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_amount_is_read_back(cents, marks):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks)) + " €"
    attribute = Attribute("x", Kind.NUMBER)
    assert in_python(attribute, text) == as_an_answer(attribute, text) == cents / 100


def test_a_typo_is_asked_again_where_a_file_would_pass_over_it():
    attribute = Attribute("x", Kind.NUMBER, reading={"others": "unknown"})
    assert np.isnan(in_python(attribute, "1o"))
    with pytest.raises(GainratioError, match="x must be a number"):
        read_answer(attribute, "1o")


@pytest.mark.parametrize("text", ["-5--1", "-5€--1€", "-50e-1 - -1", "(5) to (1)"])
def test_the_ends_of_a_range_are_numbers_like_any_other(text):
    assert read_answer(Attribute("x", Kind.NUMBER), text) == Interval(-5, -1)


def test_plain_forms():
    assert list(map(plain_number, [" -1.5e3", "1_5", "nan", "1,5"])) == [-1500, None, None, None]
    assert plain_day("2024/2/29").date() == date(2024, 2, 29)
    assert plain_day("2023-02-29") is plain_day("01/02/2024") is None


def test_plain_answers_need_no_polars():
    script = """
import sys
from gainratio.model.schema import Attribute, Kind
from gainratio.predict.consult.answers import read_answer
read_answer(Attribute("x", Kind.NUMBER), "1.5 - 2")
read_answer(Attribute("x", Kind.DATE), "2024-01-31")
assert "polars" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_error_carries_the_settings_that_settle_it(tmp_path):
    (tmp_path / "days.csv").write_text("day,y\n01/02/2024,a\n03/04/2024,b\n")
    with pytest.raises(GainratioError) as caught:
        read_table(tmp_path / "days.csv")
    orders = ["day-first", "month-first"]
    assert caught.value.settings == [Setting("date_order", order) for order in orders]


@pytest.mark.parametrize("n_rows", [1, 3])
def test_predict_reads_text_in_the_style_of_the_training_file(n_rows, tmp_path):
    (tmp_path / "rates.csv").write_text("rate;y\n" + "1,5%;low\n9,5%;high\n" * 5)
    main(["train", str(tmp_path / "rates.csv"), "-o", str(tmp_path / "model.json")])
    model = load(tmp_path / "model.json")
    for text, label in [("1,200%", "low"), ("8 %", "high"), ("0.08", "high")]:
        assert list(model.predict([{"rate": text}] * n_rows)) == [label] * n_rows
