"""Which columns are numbers, dates or categories, what is unknown, and what is never guessed."""

from datetime import date, datetime

import pytest
from saved_files import attribute, columns_of, refusal, saved, training, with_column

from gainratio import C45Classifier, read_table
from gainratio.model.schema import Kind
from gainratio.workflow.loading import Reading, load_labelled


def values(cells, separator=",", **options):
    return columns_of(with_column(cells, separator), **options)["x"]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "7"], [1234.5, 7]),
        (["1.234,5", "7"], [1234.5, 7]),
        (["1,234", "2,5"], [1.234, 2.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["1 234", "1\u00a0000,5", "2'000"], [1234, 1000.5, 2000]),
        (["12,34,567", "5"], [1234567, 5]),
        (["$1,200.50", "-$4", "($5.00)", "6"], [1200.5, -4, -5, 6]),
        (["3,5 €", "4 €"], [3.5, 4]),
        (["45%", "7.1%", "0"], [0.45, 0.071, 0]),
        (["5 kg", "6.5 kg"], [5, 6.5]),
        (["\u22122", "+3", "4-", "1e3", ".5"], [-2, 3, -4, 1000, 0.5]),
        (["1", "n/a", "NULL", "-", "?", "#DIV/0!", "", "NaN", "2"], [1, *[None] * 7, 2]),
    ],
)
def test_numbers(cells, numbers):
    assert values(cells) == numbers


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-14", "2024/3/14", "14/03/2024", "3/14/2024", "14.03.2024", "3/14/24"),
        *("14-Mar-24", "March 14, 2024", "Thu, 14th Mar 2024", "14. März 2024", "14MAR2024"),
        *("14 de marzo de 2024", "2024年3月14日", "2024-03-14 00:00:00"),
    ],
)
def test_dates(cell):
    assert values([cell, "n/a", cell]) == [date(2024, 3, 14), None, date(2024, 3, 14)]


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-14T15:04:00", "2024-03-14 17:04+02:00", "2024-03-14T15:04:00.000Z"),
        *("3/14/2024 3:04 PM", "Thu Mar 14 15:04:00 2024", "14MAR24:15:04:00"),
    ],
)
def test_times(cell):
    assert values([cell, cell]) == [datetime(2024, 3, 14, 15, 4)] * 2


@pytest.mark.parametrize(
    "cells",
    [
        ["00501", "02134", "90210"],
        ["4111111111111111111", "4111111111111111112"],
        ["1", "2", "3+", "3+", "3+"],
        ["10-19", "20-29"],
        ["1.2.3", "1.2.10"],
        ["4th", "5th", "1st"],
        ["10am", "11am", "1pm"],
    ],
)
def test_text_that_looks_like_numbers(cells):
    assert values(cells) == cells


def test_flags():
    assert values(["TRUE", "false", "", "True"]) == [True, False, None, True]


@pytest.mark.parametrize(
    ("cells", "separator", "message", "options", "first"),
    [
        (
            ["1,234", "5"],
            ",",
            "'1,234' is ambiguous: 1234 with --decimal point",
            {"decimal": "comma"},
            1.234,
        ),
        (["1.234", "5"], ";", "1234 with --decimal comma", {"decimal": "comma"}, 1234),
        (
            ["01/02/2024"],
            ",",
            "--date-order day-first or",
            {"date_order": "month-first"},
            date(2024, 1, 2),
        ),
        (
            ["21-01-24"],
            ",",
            "--date-order year-first",
            {"date_order": "year-first"},
            date(2021, 1, 24),
        ),
        (["1/13/65"], ",", "is in 1965 or 2065", {"first_year": 1930}, date(1965, 1, 13)),
        (
            ["12O", "1", "2"],
            ",",
            "'12O' is not a number; correct it, or --numeric x",
            {"numeric": "x"},
            None,
        ),
        (["7 lb", "5 kg", "6 kg"], ",", "is not a number in kg", {"categorical": "x"}, "7 lb"),
        (["45", "4%", "5%"], ",", "is not a number in %", {"unknown": "45"}, None),
        (["1,5", "2.5", "3.5"], ",", "not a number with a decimal point", {"numeric": "x"}, None),
        (
            ["2024-02-30", "2024-01-01", "2024-01-02"],
            ",",
            "is not a date",
            {"unknown": "2024-02-30"},
            None,
        ),
        (
            ["1/13/2024", "13/1/2024", "14/1/2024"],
            ",",
            "not a day-first date",
            {"ignore": "y", "categorical": "x"},
            "1/13/2024",
        ),
    ],
)
def test_doubt_names_the_cell_and_an_option_settles_it(cells, separator, message, options, first):
    said = refusal(with_column(cells, separator))
    assert said.startswith("t.csv, row 2, column 'x': ")
    assert message in said
    assert values(cells, separator, **options)[0] == first


def test_another_column_settles_the_style():
    columns = columns_of(saved("a\tb\tc\td\n1.234\t2,5\t01/02/2024\t13/02/2024\n"), header_row=1)
    assert (columns["a"], columns["c"]) == ([1234], [date(2024, 2, 1)])


def test_a_wrong_decimal_mark_is_an_error_not_a_category():
    assert "with a decimal comma" in refusal(with_column(["1.5", "2.5"]), decimal="comma")


def test_a_column_with_much_text_among_numbers_says_so():
    note = attribute(with_column([*map(str, range(9)), "low", "high", "mid", "top"] * 2)).note
    assert note == "text, as it has cells like 'high' (--numeric x takes such cells as unknown)"


def test_codes_that_are_declared_categorical():
    assert attribute(with_column(["1", "2.0", "2"]), categorical=("x",)).values == (1, 2)
    assert attribute(with_column(["1.1", "1.10"]), categorical=("x",)).values == ("1.1", "1.10")


def test_a_number_that_means_unknown():
    assert values(["-999", "3", "-999.0"], unknown=-999) == [None, 3, None]


def test_a_dominant_spelling_takes_in_the_others():
    merged = attribute(with_column(["Sunny"] * 3 + ["sunny", "sunny ", "Rain"]))
    assert merged.values == ("Rain", "Sunny")
    assert merged.aliases == {"sunny": 1, "sunny ": 1}
    assert "merged spellings: 'sunny' as 'Sunny'" in merged.note


def test_differences_that_cannot_be_seen_are_no_values():
    cells = ["café", "cafe\u0301", "café\0", "\u200bcafé", "café\u00a0", "tea"]
    assert attribute(with_column(cells * 2)).values == ("café", "tea")


@pytest.mark.parametrize("counts", [(5, 10, 5), (90, 8, 2)])
def test_genotypes_are_never_merged_unasked(counts):
    path = with_column(["AA"] * counts[0] + ["Aa"] * counts[1] + ["aa"] * counts[2])
    assert "--merge-spellings x if they are one value, or --keep-spellings x" in refusal(path)
    assert attribute(path, keep_spellings=("x",)).values == ("AA", "Aa", "aa")
    assert len(attribute(path, merge_spellings=("x",)).values) == 1


def test_two_common_spellings_of_a_code_are_ambiguous():
    assert "row 8, column 'x': 'mb' (4 rows) and 'MB' (6)" in refusal(
        with_column(["MB"] * 6 + ["mb"] * 4 + ["GB"] * 5)
    )


def test_rare_rival_spellings_stay_apart():
    rare = attribute(with_column(["Rome"] * 300 + ["aB", "aB", "Ab", "Ab"]))
    assert rare.values == ("Ab", "Rome", "aB")
    assert "--merge-spellings x" in rare.note


def test_a_stray_period_is_pointed_out():
    assert "'Weak' and 'Weak.' stay apart" in attribute(with_column(["Weak", "Weak", "Weak."])).note


def test_none_and_na_are_answers_in_text():
    garage = attribute(with_column(["None", "NA", "Brick", ""]))
    assert garage.values == ("Brick", "NA", "None")
    assert "--unknown NA makes it unknown" in garage.note


@pytest.mark.parametrize("rows_above", [0, 300])
@pytest.mark.parametrize("spelling", ["NA", '"NA"'])
def test_a_gap_in_the_numbers_is_a_gap_in_the_text(spelling, rows_above):
    path = saved("n,x,y\n" + "1,EU,a\n" * rows_above + f"{spelling},EU,a\n2,NA,b\n3,None,a\n")
    region = attribute(path)
    assert region.values == ("EU", "None")
    assert "'NA' is unknown, as in the number columns (--known NA keeps it)" in region.note
    assert attribute(path, known=("NA",)).values == ("EU", "NA", "None")


@pytest.mark.parametrize("n_values", [255, 256, 257])
def test_a_gap_stays_one_beside_as_many_values_as_a_byte_holds(n_values):
    cells = [f"v{at}" for at in range(n_values)] * 2 + ["v1"]
    path = saved("x,y\n" + "".join(f"{cell},a\n" for cell in [*cells, ""]))
    cases = training(path, merge_spellings=("x",)).cases
    assert load_labelled(path, cases.schema, Reading()).cases.column(0)[-2:].tolist() == [1, -1]
    assert cases.column(0)[-2:].tolist() == [1, -1]


def test_ids_are_left_out_unless_declared():
    path = with_column([f"user{at}" for at in range(40)])
    assert attribute(path).kind is Kind.IGNORED
    assert len(attribute(path, categorical=("x",)).values) == 40


def test_row_numbers():
    rows = "".join(f"{at},{at % 3},{'ab'[at // 10]}\n" for at in range(20))
    assert attribute(saved(",x,y\n" + rows), "column_1").kind is Kind.IGNORED
    assert attribute(saved(rows), "column_1").kind is Kind.IGNORED
    assert "--numeric Id" in attribute(saved("Id,x,y\n" + rows), "Id").note


def test_an_estimator_takes_what_read_table_gives():
    path = saved("zip,n,day,y\n" + "00501,1,2024-01-01,a\n02134,,2024-01-02,b\n" * 3)
    frame = read_table(path, categorical="n")
    model = C45Classifier().fit(frame.drop("y"), frame["y"])
    kinds = [each.kind for each in training(path, categorical=("n",)).cases.schema.attributes]
    assert [each.kind for each in model.model_.schema.attributes] == kinds
    assert list(model.predict(frame)) == frame["y"].to_list()
