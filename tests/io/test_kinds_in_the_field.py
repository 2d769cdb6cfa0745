"""Gaps, spellings, codes, marks and classes as real files have them, and their hints."""

import html
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from saved_files import (
    attribute,
    columns_of,
    command,
    refusal,
    saved,
    scored,
    training,
    with_column,
)

from gainratio import C45Classifier, GainratioError, load


def table(separator=",", name="t.csv", **columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return saved("".join(separator.join(map(str, row)) + "\n" for row in rows), name)


def values(cells, separator=",", **options):
    return columns_of(with_column(cells, separator), **options)["x"]


@pytest.mark.parametrize("mark", ["none", "NA", "unknown", "-", "null"])
@pytest.mark.parametrize("n_strays", [1, 3])
def test_stray_gaps_erase_no_class_and_no_frequent_value(mark, n_strays):
    numbers = [mark] * n_strays + list(range(n_strays, 90))
    path = table(n=numbers, x=[mark, "EU", "AS"] * 30, y=["mild", mark, "bad"] * 30)
    cases = training(path).cases
    assert cases.n_rows == 90
    assert mark in cases.schema.classes
    assert mark in attribute(path).values
    assert columns_of(path)["n"].count(None) == n_strays


def test_a_word_is_a_class_however_many_gaps_it_marks():
    path = table(n=["none", 1, 2] * 30, y=["a", "b"] * 44 + ["none"] * 2)
    assert attribute(path, "y").values == ("a", "b", "none")


def test_a_word_among_numbered_classes_is_a_class():
    assert attribute(table(n=range(9), y=[1, 2, "none"] * 3), "y").values == ("1", "2", "none")
    assert attribute(table(n=range(9), y=[1, 2, "NA"] * 3), "y").values == (1, 2)


def test_a_few_rows_without_a_class_in_a_file_from_r():
    path = table(n=["NA"] * 5 + list(range(95)), y=["a", "b"] * 48 + ["NA"] * 4)
    assert training(path).cases.n_rows == 96


def test_a_frequent_class_that_marks_many_gaps_is_asked_about():
    path = table(n=["NA", 1, 2] * 30, y=["EU", "NA", "AS"] * 30)
    assert "give --known NA or --unknown NA" in refusal(path)
    assert attribute(path, "y", known=("NA",)).values == ("AS", "EU", "NA")
    assert attribute(path, "y", unknown=("NA",)).values == ("AS", "EU")


@pytest.mark.parametrize(
    "spellings",
    [
        ("male", "MALE "),
        ("No", "NO"),
        ("New York", "NEW  YORK"),
        ("McDonald", "MCDONALD"),
        ("Type A", "type a"),
        ("très bon", "TRÈS BON"),
        ("self_employed", "Self_Employed"),
        ("A 1", "A  1"),
    ],
)
@pytest.mark.parametrize("others", [[], ["other"] * 50])
def test_words_that_differ_in_case_are_one_value(spellings, others):
    usual, rival = spellings
    assert set(values([usual] * 40 + [rival] * 35 + others)) == {usual, *others}


@pytest.mark.parametrize(
    "codes", [("AA", "Aa"), ("AABB", "AaBb"), ("aabb", "AABB"), ("AAA", "Aaa"), ("x1abc", "X1ABC")]
)
def test_codes_that_differ_in_case_are_asked_about(codes):
    path = with_column([*codes, "other"] * 20)
    assert "--keep-spellings x" in refusal(path)
    assert set(attribute(path, keep_spellings=("x",)).values) == {*codes, "other"}


def test_words_in_a_frame_are_merged_too():
    frame = {"x": ["male"] * 30 + ["MALE "] * 10 + ["AA", "Aa"] * 20}
    classes = ["low"] * 40 + ["high"] * 40
    model = C45Classifier().fit(frame, classes)
    assert model.model_.schema.attributes[0].values == ("AA", "Aa", "male")
    assert model.evaluate(frame, ["low."] * 40 + ["high", "High"] * 20).error == 0
    kept = C45Classifier(categorical_features=["x"]).fit(frame, classes)
    assert len(kept.model_.schema.attributes[0].values) == 4


@pytest.mark.parametrize(("width", "repeats"), [(2, 1), (2, 30), (3, 1), (3, 30)])
def test_padded_counts_are_numbers(width, repeats):
    counts = list(range(51, 5, -1)) * repeats
    cells = [f"{count:0{width}}" for count in counts]
    assert values(cells) == counts
    assert "--categorical x reads codes" in attribute(with_column(cells)).note
    assert values(cells, categorical="x") == cells


@pytest.mark.parametrize(
    "cells", [["01", "02", "03"] * 20, [f"0{code}" for code in range(2100, 2130)] * 5]
)
def test_few_or_long_padded_codes_stay_codes(cells):
    assert values(cells) == cells
    assert values(cells, numeric="x") == list(map(int, cells))


@pytest.mark.parametrize("options", [{}, {"numeric": "x"}])
def test_flags_are_dropped(options):
    cells = ["26.5 p", ": ", "30.5 ", "1.5 be", ": c", "7.5*", "8 e", "9.5 (p)", "2.5 s", "3.5E"]
    assert values(cells, **options) == [26.5, None, 30.5, 1.5, None, 7.5, 8, 9.5, 2.5, 3.5]


def test_a_model_remembers_flags():
    path = table("\t", x=[f"{at}.5{' p' * (at % 2)}" for at in range(20)], y="a" * 10 + "b" * 10)
    command(f"train {path} -o m.json")
    assert scored(f"m.json {table(x=['3.5 e', '15 p'])}")["prediction"].to_list() == ["a", "b"]


def test_letters_that_are_no_flags():
    assert values(["1 b", "2 b", "1 e", "2 e", "3 a"] * 4)[:2] == ["1 b", "2 b"]
    assert attribute(with_column([f"{at} {'sd'[at % 2]}" for at in range(20)] * 3)).values
    assert attribute(with_column([f"{at} d" for at in range(20)])).reading == {"unit": "d"}


@pytest.mark.parametrize(
    "cells",
    [
        [*map(str, range(1, 17))] * 10 + ["deck", "raft"] * 8,
        ["0.5", *map(str, range(11))] * 10 + ["some"] * 40,
        [*"345678" * 5, *"AAAAABB"],
        [*map(str, range(1, 17))] * 10 + [*"ABC"] * 8,
        [*map(str, range(90210, 90240))] * 3 + ["90210-1234"],
        [*map(str, range(90210, 90240))] * 3 + [f"90210-{at}" for at in range(1000, 1012)],
        [f"{250 + at}.01" for at in range(20)] * 4 + ["V45", "V58", "E888"] * 2,
    ],
)
def test_many_codes_among_numbers_make_a_category(cells):
    assert values(cells) == cells
    assert "--numeric x takes such cells as unknown" in attribute(with_column(cells)).note


def test_amounts_with_a_word_among_them_are_still_asked_about():
    cells = [*map(str, range(20, 70))] + ["refused"] * 6
    assert "--numeric x takes it as unknown" in refusal(with_column(cells))
    assert values(cells, numeric="x") == [*range(20, 70), *[None] * 6]


@pytest.mark.parametrize(
    ("separator", "cells"),
    [(mark, ["950", "1.200", "12.500"]) for mark in "\t|,"] + [("\t", ["3.918", "1.200"])],
)
def test_points_that_may_group_thousands_are_asked_about(separator, cells):
    assert "1.2 with --decimal point" in refusal(with_column(cells[::-1][-2:] + cells, separator))
    assert values(cells, separator, decimal="comma")[1] == 1200
    assert values(cells, separator, decimal="point")[1] == 1.2


def test_decimals_between_tabs_are_read_and_predicted():
    path = table("\t", x=["0.125", "1.200", "2.500", "3.750"] * 3, y="aabb" * 3)
    command(f"train {path} -o m.json")
    assert scored("m.json " + table("\t", x=["1.200"], z=[1]))["prediction"].to_list() == ["a"]


@pytest.mark.parametrize("years_ahead", [1, 8])
def test_a_two_digit_year_still_to_come_is_asked_about(years_ahead):
    year = date.today().year + years_ahead
    cells = [f"14/03/{year % 100}", "15/03/85"]
    past = min(1930, year - 100)
    assert f"--first-year {past} or --first-year 2000" in refusal(with_column(cells))
    assert values(cells, first_year=past) == [date(year - 100, 3, 14), date(1985, 3, 15)]


@pytest.mark.parametrize(("trained", "tested"), [("low", "low."), ("low.", "low"), ("<5", " <5.")])
def test_a_period_after_a_class_does_not_matter(trained, tested):
    table(x=range(8), y=[trained] * 4 + ["high"] * 4)
    table(name="test.csv", x=[1, 7], y=[tested, "high."])
    out, err = command("train t.csv --test test.csv")
    assert "never seen" not in out + err
    assert "0.0%" in next(line for line in out.splitlines() if "test file" in line)
    mixed = table(x=range(6), y=[trained, tested.strip(), "high"] * 2)
    assert len(attribute(mixed, "y").values) == 2


@pytest.mark.parametrize("new", ["middle", "none", "<b>"])
def test_a_new_class_counts_as_an_error_everywhere(new):
    table(x=range(8), y="aaaabbbb")
    table(name="test.csv", x=[1, 7, 2, 3, 3], y=["a", "b", "a", new, "NA"])
    for line in ("train t.csv --test test.csv -o m.json", "evaluate m.json test.csv"):
        said = "".join(command(line))
        assert f"1 row of a class never seen in training ({new!r}), counted as errors" in said
        assert "25.0%" in said
    command("report m.json test.csv -o r.html")
    page = Path("r.html").read_text(encoding="utf-8")
    assert page.count("<b>25.0% error</b>: 1 of 4 cases") == 1  # the test file is shown once
    assert f"<bdi>{html.escape(new)}</bdi> (new)" in page
    assert "66.7% error" in load("m.json").to_html({"x": [1, 2, 3]}, ["a", new, new])
    assert load("m.json").evaluate({"x": [1, 2]}, ["a", new]).error == 0.5


def test_a_test_file_with_none_of_the_classes_is_refused():
    table(x=range(8), y="aaaabbbb")
    table(name="test.csv", x=[1, 7], y=["yes", "no"])
    assert "'yes' is not a class" in command("train t.csv --test test.csv", status=1)[1]


CELLS = ["1", "0", "-7", "07", "2.5", "1.200", "0.125", "1e3", "NA", "", "?", " 4", "nan", "inf"]
CELLS += ["red", "Red", "blue", "blue.", "red ", "true", "9:30", "2024-01-31", "1,5", "1" * 16]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from(CELLS), min_size=3, max_size=3), min_size=1, max_size=3),
    st.sampled_from(";\t"),
)
def test_columns_settled_together_are_as_if_read_alone(columns, separator):
    path = table(separator, **{f"x{at}": cells * 4 for at, cells in enumerate(columns)}, y="ab" * 6)

    def read():
        try:
            cases = training(path, separator=separator, header_row=1).cases
        except GainratioError as error:
            return str(error)
        return cases.schema, repr(cases.columns)

    alone = read()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gainratio.io.inference.plain.LEAST_COLUMNS", 1)
        assert read() == alone
